//! Open objects give neither a guess nor a false error.

use tflive_syntax::Code;

use super::*;

#[test]
fn only_written_attributes_are_known() {
    assert_shows(&[
        (r#"[open.name, open["name"], open.block[0].size]"#, r#"["web", "web", 8]"#),
        (
            "[open.id, open.unset, open.id.a[0], open.block[0].other]",
            "[(unknown), (unknown), (unknown), (unknown)]",
        ),
        ("[try(open.name, 0), try(open.id, 0), can(open.id)]", r#"["web", (unknown), (unknown)]"#),
    ]);
}

#[test]
fn they_stay_open_when_moved() {
    for source in [
        "[for x in [open] : x][0]",
        "(open[*])[0]",
        "tolist([open, open])[1]",
        "true ? open : null",
        "true ? open : {}",
        "(true ? [open] : [])[0]",
        "(true ? { a = open } : {}).a",
        "convert({ a = open }, map(any)).a",
    ] {
        assert_eq!(value(source), value("open"), "{source}");
    }
    assert_shows(&[
        ("false ? open : null", "null"),
        ("false ? open : {}", "{}"),
        ("tolist([open, open.block[0]])[*].name", r#"["web", (unknown)]"#),
    ]);
}

#[test]
fn what_needs_all_attributes_is_unknown() {
    for source in [
        "[for k, v in open : k]",
        "open == open",
        r#"open == { name = "web" }"#,
        "[open] == [open]",
        "convert(open, map(string))",
        "toset([open, open.block[0]])",
        "unknown ? open : null",
    ] {
        assert!(!value(source).is_known(), "{source}");
    }
    assert_shows(&[(r#"[open == null, open == "a", [open] == []]"#, "[false, false, false]")]);
}

#[test]
fn conversion_takes_what_is_written_and_no_default() {
    assert_shows(&[(
        r#"convert(open, object({ name = string, id = string, unset = optional(string, "d") }))"#,
        r#"{ id = (unknown), name = "web", unset = (unknown) }"#,
    )]);
}

#[test]
fn an_error_that_a_schema_could_cure_is_unknown() {
    for form in [
        r#"true ? [@, ["a"]] : []"#,
        "tolist([@, { a = 1 }])",
        "tolist([merge(@, { a = 1 }), { a = 2 }])",
        "toset([[for x in @ : x], [1]])",
    ] {
        assert!(!value(&form.replace('@', "open.id")).is_known(), "{form}");
        assert!(run(&form.replace('@', "untyped")).is_err(), "{form}");
    }
    for source in
        ["open.block.size", r#"open.block["size"]"#, "convert(open.block, object({ size = number }))"]
    {
        assert!(!value(source).is_known(), "{source}");
    }
}

#[test]
fn an_error_that_no_schema_could_cure_stays() {
    assert_eq!(codes(r#""a${open}""#), [Code::TypeMismatch]);
    assert_eq!(codes("open + 1"), [Code::TypeMismatch]);
    assert_eq!(codes("upper(open)"), [Code::InvalidArgument]);
}
