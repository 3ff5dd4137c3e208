use std::sync::Arc;

use tflive_engine::Type;
use tflive_providers::{BlockSchema, Mode, connection_schema, provisioner_schema};

use super::*;

const SCHEMA: &str = include_str!("schema.json");

fn with_schema(bytes: &[u8]) -> Supplied {
    let mut files = Overlay::default();
    files.write(path("schema"), bytes.to_vec());
    Supplied::load(ROOT.as_ref(), &Settings { schemas: vec![path("schema")], ..Settings::default() }, &files)
}

pub(super) fn thing() -> Arc<BlockSchema> {
    with_schema(SCHEMA.as_bytes()).schemas.resource(Mode::Managed, "p_thing").unwrap()
}

/// An empty text stands for nothing written, or nothing supplied.
fn planned(name: &str, written: &str, supplied: &str) -> String {
    let [written, supplied] = [written, supplied].map(|text| (!text.is_empty()).then(|| value(text)));
    planned_value(name, written, supplied)
}

fn planned_value(name: &str, written: Option<Value>, supplied: Option<Value>) -> String {
    let thing = thing();
    let field = thing.field(name).unwrap();
    match written.map(|written| field.convert(&written)).transpose() {
        Ok(configured) => shown(&field.planned(configured.as_ref(), supplied.as_ref())),
        Err(error) => error.to_string(),
    }
}

#[test]
fn types_are_found_by_mode_and_name() {
    let schemas = with_schema(SCHEMA.as_bytes()).schemas;
    assert_eq!(schemas.kinds(Mode::Managed, []), ["p_thing", "terraform_data"]);
    assert_eq!(schemas.resource(Mode::Data, "p_thing"), None);
    assert_eq!(schemas.resource(Mode::Data, "p_malformed"), None);
    assert!(schemas.resource(Mode::Data, "terraform_remote_state").unwrap().field("outputs").is_some());
    assert_eq!(schemas.provider("p").unwrap().field("region").unwrap().ty(), Type::String);
    assert_eq!(connection_schema().field("bastion_port").unwrap().ty(), Type::Number);
    assert!(provisioner_schema("local-exec").unwrap().field("command").is_some());
}

#[test]
fn a_byte_order_mark_or_utf16_changes_nothing() {
    for bytes in [format!("\u{feff}{SCHEMA}").into_bytes(), utf16(SCHEMA)] {
        assert_eq!(with_schema(&bytes).schemas.resource(Mode::Managed, "p_thing"), Some(thing()));
    }
}

#[test]
fn a_wrong_file_is_named_for_what_it_is() {
    for (text, cause) in [
        ("", "it is empty"),
        (&SCHEMA[..200], "cut short"),
        (r#"{"version": 4, "lineage": "hunter2"}"#, "it is a state or a plan"),
        (r#"{"format_version": "2.0", "provider_schemas": {}}"#, "not supported"),
        (r#"{"provider_schemas": "hunter2"}"#, "another shape at line 1"),
        (r#"{"hunter2": 1}"#, "no `provider_schemas`"),
    ] {
        let message = with_schema(text.as_bytes()).errors()[0].to_string();
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn attributes_are_converted_computed_or_null() {
    assert_eq!(planned("size", "\"3\"", "4"), "3");
    assert_eq!(planned("size", "", "4"), "null");
    assert_eq!(planned("id", "", ""), "?");
    assert_eq!(planned("id", "null", "4"), "\"4\"");
    assert_eq!(planned("id", "3", "4"), "\"3\"");
    assert_eq!(planned("id", "", "[]"), "?");
    assert_eq!(planned("password", "1", ""), "!\"1\"");
    assert_eq!(planned("password", "", ""), "!null");
    assert_eq!(planned("route", "", "[{ from = 1 }]"), r#"<{from="1" to=?}>"#);
}

#[test]
fn a_write_only_attribute_is_null_and_not_ephemeral() {
    let field = thing();
    let written = Value::string("x").with_marks(Marks::EPHEMERAL);
    assert_eq!(field.field("token").unwrap().planned(Some(&written), None), Value::Null(Type::String));
}

#[test]
fn absent_blocks_are_empty_or_null() {
    assert_eq!(["disk", "rule", "timeouts"].map(|name| planned(name, "", "")), ["[]", "<>", "null"]);
}

#[test]
fn blocks_may_be_grouped_labelled_or_of_no_fixed_type() {
    let rare = with_schema(SCHEMA.as_bytes()).schemas.resource(Mode::Ephemeral, "p_rare").unwrap();
    let planned = |name, written| {
        let field = rare.field(name).unwrap();
        shown(&field.planned(Some(&field.convert(&value(written)).unwrap()), None))
    };
    assert_eq!(planned("group", "null"), "{id=?}");
    assert_eq!(planned("labelled", r#"{ "a.b" = { n = "1" }, c = {} }"#), "{a.b={n=1} c={n=null}}");
    assert_eq!(planned("loose", "[{ v = 1 }, { v = [true] }]"), "[{v=1} {v=[true]}]");
}

#[test]
fn one_mocked_object_stands_for_every_nested_block() {
    assert_eq!(planned("disk", "[{ size = 1 }, {}]", ""), "[{id=? size=1} {id=? size=null}]");
    assert_eq!(
        planned("disk", "[{}, {}]", "{ id = 7, size = 9 }"),
        r#"[{id="7" size=null} {id="7" size=null}]"#
    );
    assert_eq!(planned("users", "{ a = { name = 1 } }", "{ uid = 7 }"), r#"{a={key=!null name="1" uid=7}}"#);
}

#[test]
fn recorded_blocks_are_matched_by_position_content_or_key() {
    assert_eq!(planned("disk", "[{}, {}]", "[{ id = 7 }]"), r#"[{id="7" size=null} {id=? size=null}]"#);
    let recorded = r#"[{ port = "80", id = "a" }, { port = "443", id = "b" }]"#;
    assert_eq!(planned("rule", "{ port = 443 }", recorded), r#"<{id="b" port=443}>"#);
    assert_eq!(planned("rule", "{ port = 22 }", recorded), "<{id=? port=22}>");
    assert_eq!(
        planned("users", "{ a = { name = 1 } }", "{ a = { uid = 7 } }"),
        r#"{a={key=!null name="1" uid=7}}"#
    );
}

#[test]
fn a_nested_attribute_computed_as_a_whole_hides_its_secrets() {
    assert_eq!(planned("users", "", "{ a = { key = 1 } }"), r#"{a={key=!"1" name=? uid=?}}"#);
}

#[test]
fn a_list_of_objects_can_be_written_as_blocks() {
    let thing = thing();
    let route = thing.field("route").unwrap();
    let block = route.block_schema().unwrap().configured(vec![("from".into(), Value::string("a"))]);
    let configured = route.gather(vec![(None, block.clone()), (None, block)]);
    assert_eq!(shown(&route.planned(Some(&configured), None)), r#"<{from="a" to=null}>"#);
    assert_eq!(shown(&route.planned(Some(&route.gather(Vec::new())), None)), "?");
    assert_eq!(thing.field("labels").unwrap().block_schema(), None);
}

#[test]
fn mistakes_in_nested_objects_are_named() {
    assert!(planned("users", "{ a = {} }", "").contains("`name`"));
    let written = value(r#"[{ "//" = "a comment", size = 1 }, { sise = 1 }]"#);
    assert_eq!(thing().field("disk").unwrap().unexpected(&written).unwrap(), "sise");
    assert!(planned("disk", "{ size = [] }", "").contains("size"));
    assert_eq!(planned("timeouts", r#"[{ "//" = "a comment", create = 1 }]"#, ""), r#"{create="1"}"#);
}

#[test]
fn marks_unknowns_and_open_objects_pass_through() {
    let secret = |name: &str| Value::object([(name.into(), value("1").with_marks(Marks::SENSITIVE))]);
    assert_eq!(planned_value("disk", Some(secret("size")), None), "[{id=? size=!1}]");
    assert_eq!(planned_value("rule", Some(secret("port")), None), "!<{id=? port=1}>");
    assert_eq!(planned_value("id", Some(Value::null().with_marks(Marks::SENSITIVE)), None), "!?");
    assert_eq!(planned_value("disk", Some(Value::dynamic()), Some(value("[]"))), "?");
    let open = Value::object([("a".into(), Value::open([("uid".into(), value("1"))]))]);
    assert_eq!(planned_value("users", Some(open), None), "{a={key=!? name=? uid=1}}");
}
