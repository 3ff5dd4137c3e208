//! Conversion as the rest of the program relies on it.

use tflive_syntax::Code;

use super::*;
use crate::Constraint;

fn constraint(source: &str) -> Constraint {
    Constraint::parse(&parse(source)).expect(source)
}

#[test]
fn a_value_that_fits_is_not_copied() {
    let original = value("{ a = tolist([1]), b = [true] }");
    let converted = constraint("object({ a = list(number), b = any })").apply(&original).unwrap();
    assert_eq!(original.allocation().unwrap(), converted.allocation().unwrap());
}

#[test]
fn an_error_gives_the_path() {
    let error = constraint("list(map(object({ n = number })))").apply(&value(r#"[{ "a.b" = { n = "x" } }]"#));
    assert_eq!(
        error.unwrap_err().to_string(),
        r#"expected a number, found a string that is not one at `[0]["a.b"].n`"#
    );
}

#[test]
fn members_convert_alone_unless_any_is_unified() {
    let member = |source, key| {
        let whole = constraint(source);
        whole.member(&value(key)).map(|(part, default)| (part.ty().to_string(), default.map(line)))
    };
    assert_eq!(
        member(r#"object({ a = optional(number, "5") })"#, r#""a""#),
        Some(("number".into(), Some("5".into())))
    );
    assert_eq!(member("tuple([bool, any])", "1"), Some(("any".into(), None)));
    assert_eq!(member("map(list(bool))", r#""k""#), Some(("list(bool)".into(), None)));
    assert_eq!(member("any", "0"), Some(("any".into(), None)));
    for source in
        ["list(any)", "map(object({ a = any }))", "set(string)", "string", "tuple([])", "object({})"]
    {
        assert_eq!(member(source, "0"), None, "{source}");
    }
}

#[test]
fn a_bare_collection_is_a_type_only_on_its_own() {
    assert_eq!(constraint("list"), constraint("list(any)"));
    assert_eq!(constraint("map"), constraint("map(any)"));
    for source in [
        "set",
        "list(map)",
        "optional(bool)",
        "object({ a = bool, a = bool })",
        "object({ a = optional(bool, []) })",
    ] {
        assert_eq!(Constraint::parse(&parse(source)).unwrap_err().code, Code::InvalidType, "{source}");
    }
}

#[test]
fn exact_equality_sees_what_the_language_does_not() {
    for (a, b) in [("1", "length([0])"), ("0", "-0"), ("null", "tostring(null)"), ("1", "sensitive(1)")] {
        assert_ne!(value(a), value(b));
        assert_eq!(value(a).equality(&value(b)), Some(true));
    }
}
