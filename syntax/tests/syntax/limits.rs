//! Input that is huge, deep or mangled. Work that is quadratic or exponential would not finish here.

use tflive_syntax::{
    Body, Code, Expr, File, Item, JsonKind, MAX_DEPTH, MAX_NESTING, parse_expression, parse_json,
    parse_native,
};

use crate::print::value;

const MANY: usize = 100_000;

fn codes(file: &File) -> Vec<Code> {
    file.errors().map(|error| error.code).collect()
}

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

#[test]
fn nesting_stops_at_the_limit() {
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("{a=", "}"),
        ("f(", ")"),
        ("a[", "]"),
        ("[for a in ", " : a]"),
        ("\"${", "}\""),
        ("!", ""),
        ("a ? b : ", ""),
        ("", "[*]"),
    ] {
        let code = |depth| parse_expression(&nest(open, "a", close, depth)).err().map(|error| error.code);
        assert_eq!(
            [MAX_NESTING, MAX_NESTING + 1, MANY].map(code),
            [None, Some(Code::Limit), Some(Code::Limit)],
            "{open}"
        );
    }
    let directives = format!("a = \"{}\"", nest("%{if a}", "", "%{endif}", MANY));
    for text in [directives, nest("a {\n", "", "}\n", MANY)] {
        assert_eq!(codes(&parse_native(text.into(), None)), [Code::Limit]);
    }
    assert_eq!(
        codes(&parse_json(nest("{\"a\":", "1", "}", MANY).into(), JsonKind::Variables)),
        [Code::Limit]
    );
}

#[test]
fn chains_stop_at_the_limit() {
    for step in [" + 1", ".b", "[0]"] {
        let code = |steps| parse_expression(&nest("", "a", step, steps)).err().map(|error| error.code);
        assert_eq!(
            [MAX_DEPTH - 1, MAX_DEPTH, MANY].map(code),
            [None, Some(Code::Limit), Some(Code::Limit)],
            "{step}"
        );
    }
}

#[test]
fn the_deepest_mixtures_fit_on_a_default_stack() {
    let inner = format!("{}a{}", "!".repeat(MAX_NESTING), " + a".repeat(100));
    for (open, close) in [("{a=", "}"), ("\"${", "}\""), ("1 + f(", ")"), ("{for a in b : a => ", "}")] {
        let result = parse_expression(&nest(open, &inner, close, MAX_NESTING));
        assert!(result.err().is_none_or(|error| error.code == Code::Limit), "{open}");
    }
}

#[test]
fn long_chains_keep_their_precedence() {
    let text = format!("c ? x || 0{} == y : z", " - a * b".repeat(200));
    let sum = nest("(Subtract ", "0", " (Multiply a b))", 200);
    assert_eq!(value(&text), format!("(if c (Or x (Equal {sum} y)) z)"));
}

#[test]
fn invalid_nesting_is_rejected_at_once() {
    for inner in ["\"x", "1 & 2", "1 | 2", "1 ! 2", "1 = 2", "1, 2", "", "a[]", "a...", "[for a in b]"] {
        assert_eq!(
            parse_expression(&nest("1+1+(", inner, ")", 40)).unwrap_err().code,
            Code::Syntax,
            "{inner}"
        );
    }
}

#[test]
fn wide_objects_and_blocks_parse() {
    let items: String = (0..MANY).map(|index| format!("  k{index} = {index}\n")).collect();
    let tree = parse_expression(&format!("{{\n{items}}}")).unwrap().expression;
    let Expr::Object(object) = &tree[tree.root()] else { panic!("not an object") };
    assert_eq!(tree[object.constant_item(&tree, "k77777").unwrap().value], Expr::Int(77777));

    let file = parse_native(format!("locals {{\n  broken = [\n{items}}}").into(), None);
    assert_eq!(file.chunks[0].chunk.body.blocks().next().unwrap().body.items.len(), MANY + 1);
    assert_eq!(codes(&file), [Code::Syntax]);
}

#[test]
fn endless_mistakes_are_not_reread_endlessly() {
    for line in ["a {\n", "a = [\n", "a = <<E\n", "a = \"${\n", "}\n", "/*\n", "a = ) ", "a {} "] {
        for text in [line.repeat(MANY / 20), format!("b {{\n{}", format!("  {line}").repeat(MANY / 20))] {
            assert!(parse_native(text.into(), None).errors().next().is_some(), "{line}");
        }
    }
}

fn check_spans(file: &File, body: &Body) {
    let check = |span| assert!(file.text.get(file.range(span).unwrap()).is_some(), "{:?}", file.text);
    for item in &body.items {
        match item {
            Item::Attribute(attribute) => {
                attribute.expression.nodes().for_each(|(id, _)| check(attribute.map.span(id)))
            }
            Item::Block(block) => {
                [block.span, block.header()].into_iter().for_each(check);
                check_spans(file, &block.body);
            }
        }
    }
    file.errors().for_each(|error| check(error.place));
}

#[test]
fn every_single_edit_leaves_spans_inside_the_text() {
    let native = "a \"é\" {\n  b = [for c in d[*].e : f(c.0, 1.5...)]\n  g {\n    h = <<-E\n    é%{if i~}${j}%{endif}\n    E\n  }\n}\nk = {l = \"\\u00e9\"}";
    let json = r#"{"resource":{"é":{"n":[{"a":"\u00e9${b}","c":[-1.5,{"d":null}],"depends_on":["e.f"]}]}}}"#;
    type Parse = fn(String) -> File;
    let parsers: [(&str, Parse); 2] = [
        (native, |text| parse_native(text.into(), None)),
        (json, |text| parse_json(text.into(), JsonKind::Configuration)),
    ];
    for (text, parse) in parsers {
        for (at, letter) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + letter.len_utf8()..]);
            let replaced = "{}[]()\"\\\n\r$.,:=#é§ ".chars().map(|new| format!("{before}{new}{after}"));
            for edited in replaced.chain([before.into(), [before, after].concat()]) {
                let file = parse(edited);
                file.chunks.iter().for_each(|placed| check_spans(&file, &placed.chunk.body));
            }
        }
    }
}
