use std::sync::Arc;

use tflive_syntax::{File, parse_native};

use crate::print::{file, native, table};

#[test]
fn blocks_and_attributes() {
    table(
        native,
        &[
            ("", ""),
            ("# a\n/* b\n*/ // c", ""),
            ("a \"b.c\" d {\n  e = 1\n  f {}\n  g { h = 2 }\n}", "a:b.c:d <e=1 f <> g <h=2>>"),
            ("\u{feff}a {\r\n  b = 1 # c\r\n}\r\nd = 2\r\n", "a <b=1> d=2"),
            ("a {\nb {\nc = 1\n}\n}\nd {}", "a <b <c=1>> d <>"),
            ("a {\n  b = <<E\nc \"d\" {\nE\n}", "a <b='c \"d\" {⏎'>"),
            ("a = \"}${\"{\"}\" # {\nb = 1", "a=(template '}' '{') b=1"),
        ],
    );
}

#[test]
fn a_duplicate_is_reported_at_the_second() {
    table(
        native,
        &[
            ("a {\n  b = 1\n  b = 2\n  c = 3\n}", "a <b=1 c=3> | duplicate-argument 3:3"),
            ("a = 1\nb = 2\na = 1", "a=1 b=2 a=1 | duplicate-argument 3:1"),
        ],
    );
}

#[test]
fn a_broken_attribute_keeps_its_name_and_its_neighbours() {
    let around =
        |text: &str| native(&format!("locals {{\n  a = 1\n  x = {text}\n  b = 2\n}}\n\nnext {{}}\n"));
    for (text, place) in [
        ("local.", "3:13"),
        ("", "3:7"),
        ("1 +", "3:10"),
        ("\"abc", "3:7"),
        ("\"${a", "4:3"),
        ("f(1,", "4:5"),
        ("[1, 2", "4:3"),
        ("1)", "3:8"),
        ("{", "3:7"),
        ("{\n    k = 1", "3:7"),
        ("{\n    k = \n    l = 2\n  }", "4:9"),
        ("<<E\n    text", "3:7"),
        ("é § é", "3:9"),
    ] {
        assert_eq!(around(text), format!("locals! <a=1 x=<invalid> b=2> next <> | syntax {place}"), "{text}");
    }
}

#[test]
fn a_broken_block_gives_one_error_and_spares_the_others() {
    table(
        native,
        &[
            ("a {\n  b = 1\n\nc {\n  d = 2\n}", "a! <b=1> c <d=2> | syntax 1:3"),
            ("a {\n  b {\n    c = 1\n  d = 2\n}\ne {}", "a! <b! <c=1> d=2> e <> | syntax 2:5"),
            ("a {\n  b = 1\n  }\n  c = 2\n}\nd {}", "a! <b=1 c=2> d <> | syntax 5:1"),
            ("a \"b\"\n  c = 1\n}\nd {}", "a:b! <c=1> d <> | syntax 1:6"),
            ("a \"b\" \"c {\n  d = 1\n}\ne {}", "a:b! <d=1> e <> | syntax 1:7"),
            ("a \"${b}\" {\n  c = 1\n}", "a! <c=1> | syntax 1:4"),
            ("a {\n  b\n  c = .\n  d = 1\n}", "a! <c=<invalid> d=1> | syntax 2:4"),
            ("a {\n  b {\n    c =\n  }\n  d {}\n}", "a! <b! <c=<invalid>> d <>> | syntax 3:8"),
            ("a { b = 1, c = 2 }\nd {}", "a! <b=<invalid>> d <> | syntax 1:10"),
            ("a { b {} }", "a! <b! <>> | syntax 1:7"),
            ("a {\n  b = 1 }", "a! <b=<invalid>> | syntax 2:9"),
            ("a {} b {}", "a! <b <>> | syntax 1:6"),
            ("a \"b\"\n{\n  c = 1\n}\nd {}", "a:b! <c=1> d <> | syntax 2:1"),
            ("reso\na {}", "a <> | syntax 1:5"),
            ("}\na {}", "a <> | syntax 1:1"),
            ("a = [1,\nb = 2", "a=<invalid> b=2 | syntax 1:5"),
        ],
    );
}

#[test]
fn spans_are_offsets_into_the_original_text() {
    let text = "\u{feff}# é\r\na = 1 # one\r\n\r\nb \"c\" {\r\n  d = e.f\r\n} # end\r\n";
    let parsed = parse_native(text.into(), None);
    let at = |span| &text[parsed.range(span).unwrap()];
    let chunks: Vec<_> = parsed.chunks.iter().map(|placed| &text[placed.range.clone()]).collect();
    assert_eq!(chunks, ["a = 1", "b \"c\" {\r\n  d = e.f\r\n}"]);
    let block = parsed.chunks[1].chunk.body.blocks().next().unwrap();
    let attribute = block.body.attribute("d").unwrap();
    let spans =
        [block.span, block.header(), block.labels[0].span, attribute.name.span, attribute.map.whole()];
    assert_eq!(spans.map(at), [chunks[1], "b \"c\"", "\"c\"", "d", "e.f"]);
    assert_eq!(parse_native(text.into(), None).range(block.span), None);
}

/// For each chunk of `after`, its position in `before` if it was reused.
fn reused(before: &str, after: &str) -> Vec<Option<usize>> {
    let before = parse_native(before.into(), None);
    let edited = parse_native(after.into(), Some(&before));
    assert_eq!(file(&edited), native(after));
    let position = |chunk| before.chunks.iter().position(|old| Arc::ptr_eq(&old.chunk, chunk));
    edited.chunks.iter().map(|placed| position(&placed.chunk)).collect()
}

#[test]
fn unchanged_items_keep_their_chunks() {
    assert_eq!(
        reused("a {}\nb {}\nc {}", "# new\na {}\nb { x = 1 }\n\nc {} # why"),
        [Some(0), None, Some(2)]
    );
    assert_eq!(reused("a {}\nb {}\nc {}", "c {}\nb {}\na {}"), [Some(2), Some(1), Some(0)]);
    assert_eq!(reused("a = 1", "a = 1\na = 1"), [Some(0), None]);
    assert_eq!(reused("x {}\na {}\ny {}", "a {}\na {}"), [Some(1), None]);
    assert_eq!(reused("a {}\nb {}", "a {\nb {}"), [None, Some(1)]);
}

#[test]
fn a_large_file_keeps_its_order() {
    let text: String = (0..5000).map(|index| format!("block \"b{index}\" {{ x = {index} }}\n")).collect();
    let parsed: File = parse_native(text.into(), None);
    let expected: Vec<_> = (0..5000).map(|index| format!("block:b{index} <x={index}>")).collect();
    assert_eq!(file(&parsed), expected.join(" "));
}

#[test]
fn a_long_file_parses_the_same_with_and_without_an_earlier_one() {
    let facts = |parsed: File| {
        let ranges: Vec<_> = parsed.chunks.iter().map(|placed| placed.range.clone()).collect();
        (file(&parsed), ranges)
    };
    let padding = "  # padding\n".repeat(1000);
    for item in [
        "b {\n¤  c = 1\n} # d\n",
        "b {\r\n¤  c = \"e\u{301}\"\r\n}\r\n",
        "b {\n¤c {\n}\n}\n",
        "b {\n  c = <<E\n¤d {\n}\nE\n}\n",
        "/*\n¤b {\n}\n*/\n",
        "b {} /*\n¤c {\n}\n*/\n",
        "b {} /*\n¤*/ c {}\n",
        "b {\n  c = 1\n  c = 2\n}\n¤",
        "b {\n}\n¤  c = 1\n}\n",
        "b {\n¤",
        "¤b = 1\n",
    ] {
        let text = format!("\u{feff}a {{}}\n{}z {{ y = 1 }}", item.replace('¤', &padding).repeat(3));
        let scanned = parse_native(text.as_str().into(), Some(&File::default()));
        assert_eq!(facts(parse_native(text.into(), None)), facts(scanned), "{item}");
    }
}
