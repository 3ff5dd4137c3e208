//! What a program can learn of entries and values.

use tflive::{Filter, InstanceKey, Options, Type};

use crate::support::{Folder, project};

const FIXTURE: &str = r#"
module "net" {
  source   = "./net"
  for_each = toset(["blue"])
}
locals {
  mixed = { ports = toset([1]), login = sensitive({ planted = "planted" }), pair = [true, null] }
}
# file: net/main.tf
resource "cloud_subnet" "private" {
  count = 1
  range = "10.0.0.0/24"
}
"#;

#[test]
fn an_entry_has_a_type_a_name_keys_and_places() {
    let snapshot = project(FIXTURE, Options::new()).snapshot();
    let entry = &snapshot.entries(&Filter::only(["module.net"]))[0];
    assert_eq!((entry.resource_type(), entry.name()), (Some("cloud_subnet"), "private"));
    assert_eq!(entry.key(), Some(InstanceKey::Index(0)));
    assert_eq!(Vec::from_iter(entry.module_path()), [("net", Some(InstanceKey::Name("blue")))]);
    assert_eq!(snapshot.location(entry).unwrap().to_string(), "net/main.tf:1:1");
    let argument = |name| snapshot.argument_location(entry, name).unwrap().map(|place| place.to_string());
    assert_eq!((argument("range").as_deref(), argument("id")), (Some("net/main.tf:3:3"), None));
}

#[test]
fn a_type_is_data_and_neither_it_nor_debug_shows_a_secret() {
    let options = Options::new().environment([("TF_VAR_key", "planted")]);
    let project = project(FIXTURE, options.clone());
    let members = [
        ("login", Type::Any),
        ("pair", Type::Tuple(vec![Type::Bool, Type::Any])),
        ("ports", Type::Set(Box::new(Type::Number))),
    ];
    let snapshot = project.snapshot();
    assert_eq!(
        snapshot.value_at("local.mixed").unwrap().ty(),
        Type::Object(members.map(|(name, ty)| (name.into(), ty)).into())
    );
    let shown = format!("{:?}", (&project, &snapshot, &options, snapshot.entries(&Filter::all())));
    assert!(shown.contains("local.mixed") && !shown.contains("planted"), "{shown}");
}

#[test]
fn every_output_takes_the_same_spellings_of_an_address() {
    let block =
        |name| format!("resource \"terraform_data\" \"{name}\" {{\n  for_each = toset([\"a\"])\n}}\n");
    let folder = Folder::new(&(block("wanted") + &block("other")));
    let run = |address| {
        [&["eval"][..], &["eval", "--json"], &["graph"]]
            .map(|form| folder.run(&[form, &["--only", address]].concat()))
    };
    for address in
        ["resource.terraform_data.wanted", "terraform_data.wanted.a", " terraform_data.wanted[ \"a\" ]"]
    {
        for seen in run(address) {
            assert!(
                seen.contains("wanted") && !seen.contains("other") && seen.ends_with("status 0"),
                "{address}: {seen}"
            );
        }
    }
    assert!(run("terraform_data.wantd").iter().all(|seen| seen.ends_with("status 2")));
}
