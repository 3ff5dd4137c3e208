use tflive_providers::Mode;

use super::*;
use crate::supplied::{GivenBy, ResultKey};

fn mocked(text: &str) -> Supplied {
    load(&[("a.tfmock.hcl", text)], &Settings { mocks: vec![path("a.tfmock.hcl")], ..Settings::default() })
}

fn given(supplied: &Supplied, mode: Mode, address: &str) -> String {
    supplied
        .results
        .get(&ResultKey::Instance(
            Some(crate::ProviderName { name: "p".into(), alias: None }),
            mode,
            "t".into(),
            address.into(),
        ))
        .values(None)
        .map(|it| shown(&it))
        .unwrap_or_default()
}

#[test]
fn the_narrowest_override_wins_and_replaces_the_defaults() {
    let supplied = mocked(
        r#"
mock_resource "t" { defaults = { id = 0, arn = "a" } }
mock_data "t" { defaults = { "a.b" = 1 } }
override_resource {
  target = module.m.t.n
  values = { id = 1 }
}
override_resource {
  target = module.m["a]\"."].t.n
  values = { id = 2 }
}
override_resource {
  target = module.m["a]\"."].t.n[1]
  values = { id = 3 }
}
override_module {
  target  = module.m.module.inner
  outputs = { name = coalesce("", "X") }
}
"#,
    );
    assert_eq!(findings(&supplied), [""; 0]);
    assert_eq!(given(&supplied, Mode::Managed, "t.n"), r#"{arn="a" id=0}"#);
    assert_eq!(given(&supplied, Mode::Data, "data.t.n"), "{a.b=1}");
    assert_eq!(given(&supplied, Mode::Managed, r#"module.m["]"].t.n[1]"#), "{id=1}");
    assert_eq!(given(&supplied, Mode::Managed, r#"module.m["a]\"."].t.n[0]"#), "{id=2}");
    assert_eq!(given(&supplied, Mode::Managed, r#"module.m["a]\"."].t.n[1]"#), "{id=3}");
    let outputs = |address: &str| supplied.results.get(&ResultKey::Module(address.into())).values(None);
    assert_eq!(shown(&outputs("module.m[0].module.inner").unwrap()), r#"{name="X"}"#);
    assert_eq!(outputs("module.m"), None);
}

#[test]
fn a_test_file_gives_its_mock_providers_and_their_sources() {
    let test = r#"
mock_provider "p" {
  source = "./mocks"
  mock_data "t" { defaults = { id = "inline" } }
}
run "ignored" {}
"#;
    let texts = [
        ("tests/a.tftest.hcl", test),
        ("mocks/a.tfmock.hcl", "mock_resource \"t\" { defaults = { id = 1 } }\nmock_data \"t\" {}"),
        ("mocks/b.tfmock.hcl", "mock_resource \"t\" { defaults = { id = 2 } }"),
        ("mocks/notes.txt", "not HCL"),
    ];
    let supplied = load(&texts, &Settings { mocks: vec![path("tests/a.tftest.hcl")], ..Settings::default() });
    assert_eq!(findings(&supplied), [""; 0]);
    assert_eq!(given(&supplied, Mode::Managed, "t.n"), "{id=2}");
    assert_eq!(given(&supplied, Mode::Data, "data.t.n"), r#"{id="inline"}"#);
}

#[test]
fn mistakes_have_places() {
    for (text, place) in [
        ("mock_dta \"t\" {}", "mock_dta"),
        ("mock_data {}", "mock_data"),
        ("mock_data \"t\" { default = {} }", "default"),
        ("mock_data \"t\" { defaults = [] }", "[]"),
        ("mock_data \"t\" { defaults = { a = b } }", "b"),
        ("mock_data \"t\" {}\nmock_data t {}", "mock_data t"),
        ("override_data { target = t.n }", "t.n"),
        ("override_data { target = \"data.t.n\" }", "\"data.t.n\""),
        ("override_resource { target = t.n.id }", "t.n.id"),
        ("override_module {}", "override_module"),
        ("mock_provider \"p\" { source = \".\" }", "\".\""),
    ] {
        assert_eq!(findings(&mocked(text)), [format!("Error invalid-mock {place}")]);
    }
}

#[test]
fn moving_a_mock_changes_no_result() {
    let text = "mock_data \"t\" { defaults = { id = 1 } }";
    assert!(mocked(text).results == mocked(&format!("# A comment.\n{text}")).results);
    assert!(mocked(text).results != mocked(&text.replace('1', "2")).results);
}

#[test]
fn state_fills_in_what_a_mock_leaves_out() {
    let state = r#"{"version": 4, "resources": [
        {"mode": "managed", "type": "t", "name": "n", "instances": [{"attributes": {"a": 1, "b": 1}}]}]}"#;
    let texts = [
        (".tflive.hcl", "state = \"state\"\nmocks = \"mocks\""),
        ("state", state),
        ("mocks", "mock_resource \"t\" { defaults = { b = 2 } }"),
    ];
    let supplied = load(&texts, &Settings::default());
    assert_eq!(given(&supplied, Mode::Managed, "t.n"), "{a=1 b=2}");
    let key = ResultKey::Instance(None, Mode::Managed, "t".into(), "t.n".into());
    let origins = ["a", "b"].map(|name| supplied.results.origin(&key, Some(name)).unwrap());
    assert!(matches!(origins, [GivenBy::State(_), GivenBy::Mock(_)]));
}
