//! Any text scans, parses and lowers with its spans in bounds, and parsing again after an edit
//! gives what a fresh parse does.

#![no_main]

use std::ops::Range;

use tflive_syntax::{
    Body, Expression, File, Item, JsonKind, Parsed, Span, SyntaxError, is_incomplete, parse_expression,
    parse_json, parse_native, parse_template,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    is_incomplete(text);
    check_standalone(text, parse_expression(text));
    check_standalone(text, parse_template(text));
    facts(&parse_json(text.into(), JsonKind::Configuration));
    facts(&parse_json(text.into(), JsonKind::Variables));

    let (third, half) = (text.floor_char_boundary(text.len() / 3), text.floor_char_boundary(text.len() / 2));
    let earlier = parse_native([&text[half..], &text[..third]].concat().into(), None);
    assert_eq!(facts(&parse_native(text.into(), Some(&earlier))), facts(&parse_native(text.into(), None)));
});

fn check_standalone(text: &str, parsed: Result<Parsed, SyntaxError>) {
    let check = |span: Span| assert!(text.get(span.start as usize..span.end as usize).is_some(), "{span:?}");
    match parsed {
        Ok(parsed) => parsed.expression.nodes().for_each(|(id, _)| check(parsed.map.span(id))),
        Err(error) => check(error.place),
    }
}

#[derive(Debug, PartialEq)]
enum Fact<'a> {
    Text(&'a str),
    Range(Range<usize>),
    Expression(&'a Expression),
    Broken(bool),
}

/// All that a parse tells, in a form that does not depend on the identities of its chunks.
fn facts(file: &File) -> Vec<Fact<'_>> {
    let mut facts = Vec::new();
    file.chunks.iter().for_each(|placed| add_body(file, &placed.chunk.body, &mut facts));
    facts.extend(file.errors().flat_map(|error| [Fact::Text(&error.summary), range(file, error.place)]));
    facts
}

fn add_body<'a>(file: &File, body: &'a Body, facts: &mut Vec<Fact<'a>>) {
    for item in &body.items {
        match item {
            Item::Attribute(attribute) => {
                facts.extend([Fact::Text(&attribute.name.text), range(file, attribute.name.span)]);
                // The ids in a large object depend on earlier edits.
                facts.extend(
                    (!attribute.expression.is_paged()).then_some(Fact::Expression(&attribute.expression)),
                );
                facts.extend(attribute.expression.nodes().map(|(id, _)| range(file, attribute.map.span(id))));
            }
            Item::Block(block) => {
                for word in [&block.kind].into_iter().chain(&block.labels) {
                    facts.extend([Fact::Text(&word.text), range(file, word.span)]);
                }
                facts.extend([range(file, block.span), Fact::Broken(block.broken)]);
                add_body(file, &block.body, facts);
            }
        }
    }
}

fn range(file: &File, span: Span) -> Fact<'static> {
    let range = file.range(span).expect("the span belongs to the file");
    assert!(file.text.get(range.clone()).is_some(), "{range:?} is not a part of the text");
    Fact::Range(range)
}
