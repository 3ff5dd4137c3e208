//! What only an exact schema can judge: functions, actions, deprecations and the number of dynamic blocks.

use serde_json::json;
use tflive::Options;

use super::{schema_file, strings};
use crate::support::project;

fn diagnostics(text: &str) -> Vec<String> {
    let thing = json!({"block": {
        "attributes": {"old": {"type": "string", "optional": true, "deprecated": true}},
        "block_types": {"runtime": {"nesting_mode": "list", "max_items": 1, "block": {}}},
    }});
    let acme = json!({
        "resource_schemas": {"acme_thing": thing},
        "action_schemas": {"acme_notify": strings(&["channel"])},
        "functions": {"shout": {"parameters": [{"name": "text", "type": "string"}], "return_type": "string"}},
    });
    let required = "terraform {\n  required_providers {\n    acme = {}\n  }\n}";
    let fixture =
        format!("{text}\n{required}\n# file: schema.json\n{}", schema_file([("hashicorp/acme", acme)]));
    let snapshot = project(&fixture, Options::new().schema("schema.json")).snapshot();
    snapshot.diagnostics().iter().map(|it| format!("{:?} {}", it.severity(), it.code())).collect()
}

#[test]
fn functions_are_checked_by_name_and_number_of_arguments() {
    let call = |call: &str| diagnostics(&format!("locals {{ a = provider::acme::{call} }}"));
    assert_eq!(call("shout(\"a\")"), [""; 0]);
    assert_eq!(call("shout()"), ["Error argument-count"]);
    assert_eq!(call("whisper(\"a\")"), ["Error undeclared-function"]);
}

#[test]
fn actions_are_checked_by_type_and_arguments() {
    let action = |kind: &str, name: &str| {
        diagnostics(&format!("action \"{kind}\" \"a\" {{\n  config {{ {name} = 1 }}\n}}"))
    };
    assert_eq!(action("acme_notify", "channel"), [""; 0]);
    assert_eq!(action("acme_notify", "chanel"), ["Error unknown-argument"]);
    assert_eq!(action("acme_page", "channel"), ["Error unknown-block"]);
}

#[test]
fn a_deprecated_argument_warns_unless_it_is_null() {
    assert_eq!(diagnostics("resource \"acme_thing\" \"a\" { old = \"x\" }"), ["Warning deprecated-argument"]);
    assert_eq!(diagnostics("resource \"acme_thing\" \"a\" { old = null }"), [""; 0]);
}

#[test]
fn dynamic_blocks_count_towards_the_maximum() {
    let block = "resource \"acme_thing\" \"a\" {\n  dynamic \"runtime\" {\n    for_each = ITEMS\n    content {}\n  }\n}";
    assert_eq!(diagnostics(&block.replace("ITEMS", "[1]")), [""; 0]);
    assert_eq!(diagnostics(&block.replace("ITEMS", "[1, 2]")), ["Error block-count"]);
}
