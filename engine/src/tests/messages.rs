//! The words of errors.

use super::*;
use crate::closest;

fn message(source: &str) -> String {
    let error = errors(source).remove(0);
    format!("{} | {}", error.summary, error.detail)
}

#[test]
fn an_error_names_its_cause() {
    for (source, expected) in [
        ("{ name = 1 }.nmae", "the object has no attribute `nmae` | Did you mean `name`?"),
        ("uper(1)", "no function is named `uper` | Did you mean `upper`?"),
        ("[1, 2][2]", "the tuple of length 2 has no index 2 | "),
        (r#"map["\u001b"]"#, r#"the object has no key "\u001b" | "#),
        (
            "[map].a",
            "cannot read the attribute `a` of a tuple | Write `[*].a` to read it from every element.",
        ),
        ("abs(1, 2)", "`abs` takes 1 argument, not 2 | Its signature is `abs(number number)`."),
        (
            "true ? 1 : [true]",
            "the two branches have no type in common | The first is `number` and the second is `tuple([bool])`.",
        ),
    ] {
        assert_eq!(message(source), expected);
    }
}

#[test]
fn a_bad_argument_is_blamed() {
    let expression = parse("max(1, true, 3)");
    assert_eq!(expression[errors("max(1, true, 3)")[0].place], tflive_syntax::Expr::Bool(true));
}

#[test]
fn no_error_shows_a_sensitive_value() {
    for source in [
        "map[secret]",
        "secret + 1",
        "parseint(secret, 10)",
        "{ (secret) = 1 }.hash",
        "true ? { (secret) = 1 } : 1",
        "convert({ (secret) = [] }, map(string))",
        "{ for x in [secret, secret] : x => 1 }",
        r#"{ for x in sensitive(["hush", "hush"]) : x => 1 }"#,
        r#"[for x in sensitive(["hush"]) : map[x]]"#,
        r#"[for x in sensitive(["hush"]) : parseint(x, 10)]"#,
        r#"[for x in sensitive([{ hush = 1 }]) : x.hash]"#,
    ] {
        let shown = format!("{:?}", errors(source));
        assert!(!shown.contains("hush"), "{source}: {shown}");
    }
}

#[test]
fn a_suggestion_is_near_and_independent_of_order() {
    assert_eq!(closest("zome", ["zone", "home"]), closest("zome", ["home", "zone"]));
    assert_eq!(closest("regoin", ["legion", "region"]), Some("region"));
    assert_eq!(closest("NAME", ["name"]), Some("name"));
    assert_eq!(closest("a", ["b"]), None);
    assert_eq!(closest("subnet", ["socket"]), None);
}
