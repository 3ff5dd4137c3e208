//! Values and types as text.

use super::*;
use crate::{Constraint, from_json, quote};

#[test]
fn a_value_is_laid_out_over_lines() {
    let shown =
        render(&value("{ a = tolist([1]), b = {}, c = tostring(null), d = unknown }"), Style::default());
    let lines = [
        "{",
        r#"  "a" = tolist(["#,
        "    1,",
        "  ])",
        r#"  "b" = {}"#,
        r#"  "c" = tostring(null)"#,
        r#"  "d" = (unknown)"#,
        "}",
    ];
    assert_eq!(shown, lines.join("\n"));
}

#[test]
fn a_known_value_reads_back() {
    for source in [
        r#"{ "a.b" = ["$${x}", "%%{y}", "\u0007\"\\é\u202e"], "for" = toset([0.1, -2]), "" = tomap({ k = true }) }"#,
        r#""one\n  $${two}\n""#,
        r#""EOT\n""#,
        r#""a\nb""#,
        r#""${"$"}$${a}""#,
        "[1 / 3, 1 / 0, 1e40]",
    ] {
        let original = value(source);
        for max_width in [None, Some(1000)] {
            let shown = render(&original, Style { max_width, ..Style::default() });
            assert_eq!(value(&format!("{shown}\n")), original, "{shown}");
        }
    }
}

#[test]
fn marked_parts_are_hidden_unless_asked_for() {
    let marked = Value::tuple([value("secret"), Value::from(true).with_marks(Marks::EPHEMERAL)]);
    assert_eq!(line(&marked), "[(sensitive value), (ephemeral value)]");
    assert_eq!(
        render(&marked, Style { show_sensitive: true, max_width: Some(80), terms: None }),
        r#"["hush", true]"#
    );
    assert_eq!(render(&value(r#"sensitive("a\n")"#), Style::default()), "(sensitive value)");
}

#[test]
fn a_long_value_is_abridged() {
    let short = |source| render(&value(source), Style { max_width: Some(16), ..Style::default() });
    assert_eq!(short("range(100)"), "tolist([0, 1, 2, 3, …])");
    assert_eq!(short(r#"format("%099d", 0)"#), r#""0000000000000000…""#);
    assert_eq!(short("open.block[0]"), "{ size = 8, … }");
}

#[test]
fn quoted_text_holds_nothing_that_a_terminal_acts_on() {
    assert_eq!(quote("\x1b[2J\u{9b}\u{202e}\r e\u{301}"), "\"\\u001b[2J\\u009b\\u202e\\r e\u{301}\"");
}

#[test]
fn a_type_reads_back_from_both_notations() {
    let written = r#"object({ a = list(any), "b.c" = tuple([bool, set(number)]), d = map(string) })"#;
    let ty = Constraint::parse(&parse(written)).unwrap().ty().clone();
    assert_eq!(ty.to_string(), written);
    assert_eq!(Type::from_json(&serde_json::to_value(&ty).unwrap()), Some(ty));
}

#[test]
fn json_keeps_every_digit() {
    let decoded = from_json(r#"{"a": [0.1, 12345678901234567890123, null], "b": "\ud800"}"#).unwrap();
    assert_eq!(decoded, value(r#"{ a = [0.1, 12345678901234567890123, null], b = "\ufffd" }"#));
}
