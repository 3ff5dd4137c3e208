//! Nothing shows a sensitive value unasked.

mod excerpts;
mod judging;
mod planted;

pub use self::planted::{COMMANDS, run};

const SECRET: &str = "hunter";

const SCHEMA: &str = r#"
# file: schema.json
{"format_version": "1.0", "provider_schemas": {"registry.terraform.io/hashicorp/p": {
  "provider": {"block": {"attributes": {"token": {"type": "string", "optional": true, "sensitive": true}}}},
  "data_source_schemas": {
    "p_zone": {"block": {"attributes": {"name": {"type": "string", "computed": true}}}},
    "p_vault": {"block": {"attributes": {"text": {"type": "string", "computed": true, "sensitive": true}}}}},
  "resource_schemas": {"p_db": {"block": {
    "attributes": {
      "size": {"type": "number", "optional": true},
      "password": {"type": "string", "optional": true, "sensitive": true},
      "once": {"type": "string", "optional": true, "write_only": true},
      "issued": {"type": "string", "computed": true},
      "key": {"type": "string", "computed": true, "sensitive": true}},
    "block_types": {"user": {"nesting_mode": "list", "block": {"attributes": {
      "pin": {"type": "number", "optional": true, "sensitive": true}}}}}}}}}}}
"#;
