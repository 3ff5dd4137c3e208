use super::*;
use crate::supplied::State;

fn read(text: &str) -> State {
    State::from_bytes(text.as_bytes()).unwrap()
}

fn recorded(state: &State, address: &str) -> String {
    shown(&state.instance(address, None).unwrap())
}

fn version_4(instances: &str) -> String {
    let resource = format!(r#"{{"mode": "managed", "type": "t", "name": "n", "instances": [{instances}]}}"#);
    format!(r#"{{"version": 4, "resources": [{resource}]}}"#)
}

/// Reads `key=text` pairs, separated by spaces, as flat attributes.
fn flat(pairs: &str) -> Result<String, String> {
    let pairs: serde_json::Value = pairs.split(' ').filter_map(|pair| pair.split_once('=')).collect();
    let state = State::from_bytes(version_4(&format!(r#"{{"attributes_flat": {pairs}}}"#)).as_bytes())
        .map_err(|why| why.cause)?;
    Ok(recorded(&state, "t.n"))
}

const VERSION_4: &str = r#"{"version": 4, "resources": [
  {"module": "module.m[\"a.b\"]", "mode": "managed", "type": "t", "name": "n", "instances": [
    {"index_key": "é\"", "attributes": {"big": 18446744073709551617, "m": {"a.b": 1, "c": [1, 2]}},
     "sensitive_attributes": [[
       {"type": "get_attr", "value": "m"},
       {"type": "index", "value": {"value": "c", "type": "string"}},
       {"type": "index", "value": {"value": 1, "type": "number"}}]]},
    {"index_key": "é\"", "deposed": "00000001", "attributes": {}},
    {"index_key": "broken", "status": "tainted", "attributes": {}}]},
  {"mode": "data", "type": "t", "name": "n", "instances": [{"index_key": 0, "attributes": {"id": "x"}}]}]}"#;

#[test]
fn version_4_keeps_keys_numbers_and_marks() {
    let state = read(VERSION_4);
    let address = r#"module.m["a.b"].t.n["é\""]"#;
    assert_eq!(state.addresses().collect::<Vec<_>>(), ["data.t.n[0]", address]);
    assert_eq!(recorded(&state, address), "{big=18446744073709551617 m={a.b=1 c=[1 !2]}}");
    assert_eq!(recorded(&state, "data.t.n"), r#"{id="x"}"#);
    assert!(state.exists("module.m.t.n") && !state.exists("t.n"));
}

#[test]
fn a_byte_order_mark_or_utf16_changes_nothing() {
    for bytes in [format!("\u{feff}{VERSION_4}").into_bytes(), utf16(VERSION_4)] {
        assert!(State::from_bytes(&bytes).unwrap() == read(VERSION_4));
    }
}

#[test]
fn values_of_no_fixed_type_are_unwrapped() {
    let state = read(&version_4(
        r#"{"attributes": {
          "anything": {"value": {"a": ["y", "x"], "b": 1}, "type": ["object", {"a": ["set", "string"], "b": "number"}]},
          "labels": {"value": "x", "type": "string"},
          "other": [{"value": "x", "type": "string"}]},
        "sensitive_attributes": [[{"type": "get_attr", "value": "anything"}, {"type": "get_attr", "value": "b"}]]}"#,
    ));
    let (anything, look_alike) = (r#"anything={a=<"x" "y"> b=!1}"#, r#"{type="string" value="x"}"#);
    let typed = state.instance("t.n", Some(&schema::thing())).unwrap();
    assert_eq!(shown(&typed), format!("{{{anything} labels={look_alike} other=[{look_alike}]}}"));
    assert_eq!(recorded(&state, "t.n"), format!(r#"{{{anything} labels="x" other=[{look_alike}]}}"#));
}

#[test]
fn version_3_has_modules_and_indexes_in_its_keys() {
    let state = read(
        r#"{"version": 3, "backend": {"type": "s3"}, "modules": [{"path": ["root", "m"], "resources": {
          "t.n.1": {"primary": {"id": "one", "attributes": {}}, "deposed": [{"id": "old"}]},
          "t.single": {"primary": {"id": "two"}},
          "data.t.n": {"primary": {"attributes": {"m.%": "1", "m.a.b": "x"}}}}}]}"#,
    );
    assert_eq!(recorded(&state, "module.m.t.n[1]"), r#"{id="one"}"#);
    assert_eq!(recorded(&state, "module.m.t.single[0]"), r#"{id="two"}"#);
    assert_eq!(recorded(&state, "module.m.data.t.n"), r#"{m={a.b="x"}}"#);
}

#[test]
fn flat_keys_stay_whole() {
    for (pairs, expected) in [
        ("m.%=3 m.a=1 m.a.b=2 m.c.#=3", r#"{m={a="1" a.b="2" c.#="3"}}"#),
        ("m.%=1 m.a.b.#=1 m.a.b.0=x", r#"{m={a.b=["x"]}}"#),
        ("m.#=1 m.a.b=x", r#"{m={a.b="x"}}"#),
        ("l.#=1 l.0.name=x l.0.tags.%=1 l.0.tags.a.b=y", r#"{l=[{name="x" tags={a.b="y"}}]}"#),
        ("s.#=2 s.1234=b s.99=a", r#"{s=<"a" "b">}"#),
        ("l.#=0 l.0=stale m.%=0", "{l=[] m={}}"),
        ("l.#=99999999999 l.0=x", "{l=?}"),
        ("a=74D93920-ED26-11E3-AC10-0800200C9A66 l.#=74D93920-ED26-11E3-AC10-0800200C9A66", "{a=? l=?}"),
    ] {
        assert_eq!(flat(pairs).unwrap(), expected);
    }
    let eleven: String = (0..11).map(|index| format!(" l.{index}={index}")).collect();
    assert!(flat(&format!("l.#=11{eleven}")).unwrap().ends_with(r#""9" "10"]}"#));
}

#[test]
fn a_shown_state_has_masks() {
    let state = read(
        r#"{"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": [
          {"address": "module.m.t.n", "mode": "managed", "values": {"a": [1, 2], "b": 3},
           "sensitive_values": {"a": [false, true]}},
          {"address": "module.m.t.n", "mode": "managed", "deposed_key": "1", "values": {}}]}]}}}"#,
    );
    assert_eq!(recorded(&state, "module.m.t.n"), "{a=[1 !2] b=3}");
    assert!(read(r#"{"format_version": "1.0"}"#).addresses().next().is_none());
}

#[test]
fn a_plan_gives_planned_values_and_the_data_it_read() {
    let state = read(
        r#"{"format_version": "1.2",
        "prior_state": {"values": {"root_module": {"resources": [
          {"address": "data.t.n", "mode": "data", "values": {"id": 1}},
          {"address": "t.deleted", "mode": "managed", "values": {"id": 2}}]}}},
        "planned_values": {"root_module": {"resources": [
          {"address": "t.kept", "mode": "managed", "values": {"id": 3}},
          {"address": "t.new", "mode": "managed", "values": {"l": [null, null], "m": {"a": 1}}}]}},
        "resource_changes": [{"address": "t.new", "change": {"actions": ["create"],
          "after_unknown": {"id": true, "l": [true, false], "m": {"b": true}},
          "after_sensitive": {"m": {"a": true}}}}]}"#,
    );
    assert_eq!(state.addresses().collect::<Vec<_>>(), ["data.t.n", "t.kept", "t.new"]);
    assert_eq!(recorded(&state, "t.new"), "{l=[? null] m={a=!1 b=?}}");
    assert!(state.exists("t.kept") && !state.exists("t.new"));
}

#[test]
fn a_wrong_file_is_named_for_what_it_is() {
    for (text, cause) in [
        (" \n", "it is empty"),
        (r#"{"version": 4, "resources": [{"name": "hunter2"#, "cut short"),
        ("password = \"hunter2\"", "not valid JSON at line 1"),
        ("PK\u{3}\u{4}hunter2", "binary plan"),
        (r#"{"version": 5}"#, "version 5 is not supported"),
        (r#"{"format_version": "2.0"}"#, "not supported"),
        (r#"{"version": 4, "resources": "hunter2"}"#, "another shape at line 1"),
        (r#"["hunter2"]"#, "another shape"),
        (r#"{"hunter2": 1}"#, "no `version`"),
        (r#"{"format_version": "1.0", "provider_schemas": {}}"#, "provider schemas"),
        (r#"{"version": 3, "backend": {"type": "s3"}}"#, "state pull"),
        (r#"{"encrypted_data": "hunter2"}"#, "encrypted"),
        (&version_4(r#"{"attributes": "hunter2"}"#), "not an object"),
    ] {
        let message = State::from_bytes(text.as_bytes()).err().unwrap().cause;
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn deep_nesting_is_an_error() {
    let deep = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
    let modules = format!("{}{}", r#"{"child_modules": ["#.repeat(10_000), "]}".repeat(10_000));
    for text in [
        version_4(&format!(r#"{{"attributes": {{"a": {deep}}}}}"#)),
        format!(r#"{{"format_version": "1.0", "values": {{"root_module": {modules}}}}}"#),
    ] {
        assert!(State::from_bytes(text.as_bytes()).is_err());
    }
    assert!(flat(&format!("{}=x", "a.".repeat(10_000))).unwrap_err().contains("limit"));
}

#[test]
fn a_state_cut_anywhere_is_an_error() {
    assert!((0..VERSION_4.len()).all(|end| State::from_bytes(&VERSION_4.as_bytes()[..end]).is_err()));
}
