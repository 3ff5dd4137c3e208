//! Configurations that combine the extensions, and the text that they become.

use insta::assert_snapshot;
use tflive::{Options, Project};

use super::{assert_equivalent, lowered, means_the_same, plan_of, shown};
use crate::conformance::sorted_entries;
use crate::support::{Folder, in_repository, project};

/// Each with its name.
pub fn all() -> Vec<(String, String)> {
    let read = |path: std::path::PathBuf| {
        (path.file_stem().unwrap().to_str().unwrap().to_owned(), std::fs::read_to_string(path).unwrap())
    };
    sorted_entries(&in_repository("snapshots/lower/examples")).into_iter().map(read).collect()
}

#[test]
fn they_keep_their_meaning() {
    for (name, fixture) in all() {
        assert_snapshot!(name, shown(&assert_equivalent(&fixture)));
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_are_kept() {
    for (name, fixture) in all() {
        let saved = format!("\u{feff}{}", fixture.trim_end().replace('\n', "\r\n"));
        let (clean, odd) = (lowered(&fixture), lowered(&saved));
        assert_eq!(means_the_same(&saved, &odd, Options::new()), Ok(()), "{name}");
        for ((file, clean), (_, odd)) in clean.iter().zip(&odd) {
            let odd = str::from_utf8(odd).unwrap();
            assert_eq!(odd.starts_with('\u{feff}'), file == "main.tf");
            let expected = str::from_utf8(clean).unwrap().trim_end().replace('\n', "\r\n");
            assert_eq!(odd.trim_start_matches('\u{feff}').trim_end(), expected, "{name}");
        }
    }
}

#[test]
fn text_without_an_extension_is_left_unformatted() {
    let fixture = "locals   {\n\ta=1 // one\n}\nresource \"terraform_data\" \"a\" {\n      count=1\n\n      input = nameof(self)\n}";
    let expected = fixture.replace("      input = nameof(self)", "  input = \"a\"");
    assert_eq!(shown(&assert_equivalent(fixture)), format!("# file: main.tf\n{expected}"));
}

#[test]
fn lowering_again_changes_nothing() {
    for (name, fixture) in all() {
        let once = lowered(&fixture);
        assert!(
            super::lower(&Project::in_memory(once.clone(), Options::new()).unwrap()) == Ok(once),
            "{name}"
        );
    }
}

#[test]
fn a_count_may_pass_the_limit_of_range() {
    let fixture = "variable \"n\" {\n  default = 1\n}\nresource \"terraform_data\" \"a\" {\n  count = var.n\n  locals { at = count.index }\n  input = local.at\n}\n";
    let large = Project::in_memory(lowered(fixture), Options::new().var("n", "1030").strict(true))
        .unwrap()
        .snapshot();
    assert_eq!(large.value_at("terraform_data.a[1029].input").unwrap().as_i64(), Some(1029));
}

#[test]
fn the_output_grows_linearly() {
    let size = |length: usize| {
        let chain = |name: &str| -> String {
            (1..=length).map(|at| format!("a{at} = max({name}.a{0}, {name}.a{0})\n", at - 1)).collect()
        };
        let (locals, members) = (chain("local"), chain("self.input"));
        let fixture = format!(
            "resource \"terraform_data\" \"a\" {{\ncount = 1\nlocals {{\na0 = count.index\n{locals}}}\n\
             input = {{\na0 = 1\n{members}}}\n\
             provisioner \"local-exec\" {{\nwhen = destroy\ncommand = local.a{length}\n}}\n}}\n"
        );
        shown(&assert_equivalent(&fixture)).len()
    };
    assert!(size(40) < size(20) * 21 / 10);
}

#[test]
fn a_connection_whose_keys_vary_rejects_unknown_ones() {
    for host in ["\"vm\"", "self.id"] {
        let fixture = format!(
            "variable \"extra\" {{\n  default = {{}}\n  type = map(string)\n}}\n\
             resource \"terraform_data\" \"a\" {{\n  connection = merge(var.extra, {{ host = {host} }})\n}}\n"
        );
        let plan = |extra| {
            plan_of(&Project::in_memory(lowered(&fixture), Options::new().var("extra", extra)).unwrap())
        };
        assert_eq!(plan("{ user = \"me\" }").has_no_errors(), Ok(()));
        assert_eq!(plan("{ usr = \"me\" }").has_error("main.tf", &[], &["not an argument"]), Ok(()));
    }
}

#[test]
fn strict_mode_does_not_stand_in_the_way() {
    let fixture = "variable \"unset\" {}\nresource \"terraform_data\" \"a\" {\n  input = nameof(self)\n}\n";
    assert_eq!(super::lower(&project(fixture, Options::new().strict(true))), Ok(lowered(fixture)));
}

#[test]
fn a_hoisted_argument_that_a_schema_marks_stays_sensitive() {
    let fixture = r#"
resource "db_user" "a" {
  password = "hunter2"
  comment  = "${length(self.password)} letters for ${self.name}"
  name     = "a"
}
# file: schema.json
{"format_version": "1.0", "provider_schemas": {"registry.terraform.io/hashicorp/db": {"resource_schemas": {"db_user": {"block": {"attributes": {
  "password": {"type": "string", "optional": true, "sensitive": true},
  "name": {"type": "string", "optional": true},
  "comment": {"type": "string", "optional": true}}}}}}}}
"#;
    let folder = Folder::new(fixture);
    assert!(folder.run(&["lower", "--out", "out", "--schema", "schema.json"]).ends_with("status 0"));
    let [source, lowered] = [".", "out"].map(|root| {
        let plan = folder.command(&["eval", root, "--json", "--schema", "schema.json"]).output().unwrap();
        serde_json::from_slice::<serde_json::Value>(&plan.stdout).unwrap()["resource_changes"][0]["change"]
            .take()
    });
    assert_eq!(lowered["after_sensitive"], serde_json::json!({ "comment": true, "password": true }));
    assert_eq!(source, lowered);
}

#[test]
fn the_manual_shows_what_is_written() {
    let page = include_str!("../../docs/language.md");
    let blocks: Vec<_> =
        page.split("```hcl\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert!(!blocks.is_empty());
    for pair in blocks.chunks(2) {
        let written = shown(&assert_equivalent(pair[0]));
        assert_eq!(written.trim_start_matches("# file: main.tf\n"), pair[1]);
    }
}
