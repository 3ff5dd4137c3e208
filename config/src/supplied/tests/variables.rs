use tflive_engine::Constraint;

use super::*;
use crate::finding::Level;
use crate::supplied::{AssignedBy, Assignment};

fn assigned(supplied: &Supplied, name: &str) -> String {
    shown(&supplied.variables.value(name, None).unwrap().unwrap())
}

fn flag(name: &str, text: &str) -> Assignment {
    Assignment::Value(name.to_owned(), text.to_owned())
}

fn constraint(text: &str) -> Constraint {
    Constraint::parse(&tflive_syntax::parse_expression(text).unwrap().expression).unwrap()
}

#[test]
fn each_source_wins_over_those_before_it() {
    let mut settings = environment(&[("TF_VAR_a", "0"), ("TF_VAR_b", "0")]);
    settings.assignments = vec![flag("h", "7"), flag("i", "7"), Assignment::File(path("last.tfvars"))];
    let supplied = load(
        &[
            ("terraform.tfvars", "b = 1\nc = 1"),
            ("terraform.tfvars.json", r#"{"c": 2, "d": 2}"#),
            ("a.auto.tfvars.json", r#"{"d": 3, "e": 3}"#),
            ("b.auto.tfvars", "\u{feff}e = 4\r\nf = 4\r\n"),
            ("stored.tfvars", "f = 5\ng = 5"),
            (".tflive.hcl", "variables = { g = 6, h = 6 }\nvar_files = [\"stored.tfvars\"]"),
            ("last.tfvars", "i = 8"),
            ("other.tfvars", "a = 9"),
            ("child/terraform.tfvars", "a = 9"),
        ],
        &settings,
    );
    let values: Vec<_> = supplied.variables.names().map(|name| assigned(&supplied, name)).collect();
    assert_eq!(values.join(" "), r#""0" 1 2 3 4 5 6 "7" 8"#);
    assert_eq!(supplied.variables.origin("a"), Some(AssignedBy::Environment));
    assert_eq!(supplied.variables.origin("h"), Some(AssignedBy::Flag));
    assert!(supplied.findings().is_empty() && supplied.errors().is_empty());
}

#[test]
fn the_type_decides_whether_text_is_an_expression() {
    let supplied = load(&[], &environment(&[("TF_VAR_a", "[1]")]));
    let with = |ty| shown(&supplied.variables.value("a", Some(&constraint(ty))).unwrap().unwrap());
    assert_eq!(assigned(&supplied, "a"), r#""[1]""#);
    assert_eq!([with("string"), with("any"), with("list(string)")], [r#""[1]""#, "[1]", "[1]"]);
}

#[test]
fn json_strings_are_not_templates() {
    let supplied = load(&[("terraform.tfvars.json", r#"{"a": "${b}"}"#)], &Settings::default());
    assert_eq!(supplied.variables.value("a", None), Some(Ok(Value::string("${b}"))));
}

#[test]
fn a_mistake_is_reported_once_and_spares_the_other_assignments() {
    let text = "a = 1\nb = var.x\nc = upper(\"x\")\nd {\n}\ne = 1 +* 2\nf = 2\n";
    let supplied = load(&[("terraform.tfvars", text)], &environment(&[("TF_VAR_e", "0")]));
    assert_eq!([assigned(&supplied, "a"), assigned(&supplied, "f")], ["1", "2"]);
    for name in ["b", "c", "d", "e"] {
        assert_eq!(supplied.variables.value(name, None), Some(Err(None)), "{name}");
    }
    let line = |place: crate::finding::Place| text[..place.range.start].matches('\n').count() + 1;
    let mut lines: Vec<_> =
        supplied.findings().into_iter().map(|finding| line(finding.place.unwrap())).collect();
    lines.sort();
    assert_eq!(lines, [2, 3, 4, 6]);
}

#[test]
fn what_broken_json_may_have_assigned_fails_quietly() {
    let texts = [
        ("terraform.tfvars", "earlier = 1"),
        ("terraform.tfvars.json", r#"{"read": 2, oops, "earlier": 3, "lost": 3}"#),
        ("z.auto.tfvars", "later = 4"),
    ];
    let supplied = load(&texts, &Settings::default());
    assert_eq!(supplied.findings().len(), 1);
    assert_eq!([assigned(&supplied, "read"), assigned(&supplied, "later")], ["2", "4"]);
    for name in ["earlier", "lost"] {
        assert_eq!(supplied.variables.value(name, None), Some(Err(None)), "{name}");
    }
}

#[test]
fn a_name_cannot_be_assigned_twice_in_a_file() {
    let supplied = load(&[("terraform.tfvars", "a = 1\nb = 1\na = 2\n")], &Settings::default());
    assert_eq!(findings(&supplied), ["Error duplicate-argument a"]);
}

#[test]
fn no_message_quotes_a_value() {
    for text in ["hunter2", "{ a = 1 }[\"hunter2\"]", "\"hunter2\" + 1", "[\"hunter2\"", "hunter2()"] {
        let supplied =
            load(&[("terraform.tfvars", &format!("a = {text}"))], &environment(&[("TF_VAR_b", text)]));
        let mut findings = supplied.findings();
        findings.extend(supplied.variables.value("b", Some(&constraint("any"))).unwrap().unwrap_err());
        assert_eq!(findings.len(), 2, "{text}");
        assert!(
            findings.iter().all(|one| !format!("{}{}", one.summary, one.detail).contains("hunter2")),
            "{text}"
        );
    }
}

#[test]
fn how_bad_an_undeclared_variable_is_depends_on_its_source() {
    let settings = Settings { assignments: vec![flag("b", "")], ..environment(&[("TF_VAR_c", "")]) };
    let supplied = load(&[("terraform.tfvars", "a = 1\ndeclared = 1")], &settings);
    let findings = supplied.variables.undeclared(&|name| name == "declared");
    assert_eq!(
        findings.iter().map(|finding| finding.level).collect::<Vec<_>>(),
        [Level::Warning, Level::Error]
    );
}

#[test]
fn a_missing_file_is_an_input_error() {
    let settings =
        Settings { assignments: vec![Assignment::File(path("gone.tfvars"))], ..Settings::default() };
    let supplied = load(&[("terraform.tfvars", "a = 1")], &settings);
    assert_eq!(
        supplied.errors().into_iter().map(|error| error.path).collect::<Vec<_>>(),
        [path("gone.tfvars")]
    );
    assert!(supplied.watched().contains(&path("gone.tfvars")));
    assert_eq!(assigned(&supplied, "a"), "1");
}
