use insta::assert_snapshot;

use super::findings;

const SCHEMA: &str = r#"
-- schema.json
{"format_version": "1.0", "provider_schemas": {"example.org/a/box": {"resource_schemas": {
  "box_server": {"block": {
    "attributes": {
      "id": {"type": "string", "computed": true},
      "image": {"type": "string", "required": true},
      "rules": {"type": ["list", ["object", {"port": "number"}]], "optional": true}},
    "block_types": {
      "disk": {"nesting_mode": "list", "min_items": 1, "max_items": 1,
               "block": {"attributes": {"size": {"type": "number", "required": true}}}}}}},
  "box_script": {"block": {
    "attributes": {"connection": {"type": "string", "optional": true}},
    "block_types": {"locals": {"nesting_mode": "list", "block": {"attributes": {"a": {"type": "number", "optional": true}}}}}}}
}}}}"#;

#[test]
fn against_a_schema() {
    let text = r#"
resource "box_server" "wrong" {
  id    = "x"
  imag  = "x"
  rules { port = 1 }
  disk { sise = 1 }
  disk { size = 2 }
  lifecycle { ignore_changes = [tags] }
  connection { usr = "x" }
  provisioner "local-exec" {}
  provisioner "chef" {}
}
resource "box_server" "forms" {
  image {}
  disk = []
}
resource "box_server" "no_disk" { image = "x" }
resource "box_script" "owns_these_names" {
  connection = "x"
  locals { a = 1 }
}"#;
    assert_snapshot!(findings(&format!("{text}{SCHEMA}")));
}

#[test]
fn a_schema_decides_what_locals_means() {
    let text = "\nresource \"box_script\" \"a\" {\n  locals { a = 1 }\n}";
    assert!(findings(text).contains("scoped-locals"));
    assert_eq!(findings(&format!("{text}{SCHEMA}")), "");
}
