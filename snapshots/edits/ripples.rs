//! Which queries an edit executes.

use std::collections::BTreeMap;

use tflive::{Edit, Options, Project};

use crate::support::{files, listing};

struct Live {
    files: BTreeMap<String, String>,
    project: Project,
}

impl Live {
    fn new(fixture: &str) -> Self {
        let files: BTreeMap<_, _> = files(fixture).into_iter().collect();
        let mut project = Project::in_memory(&files, Options::new()).unwrap();
        project.trace();
        Self { files, project }
    }

    /// Replaces text in the file that has it, and returns the queries that were executed.
    #[track_caller]
    fn replace(&mut self, old: &str, new: &str) -> Vec<String> {
        let (name, text) =
            self.files.iter_mut().find(|(_, text)| text.contains(old)).expect("no file has that text");
        *text = text.replacen(old, new, 1);
        let revision = self.project.apply(Edit::new().write(name, text)).unwrap();
        let fresh = Project::in_memory(&self.files, Options::new()).unwrap();
        assert_eq!(listing(&self.project.snapshot()), listing(&fresh.snapshot()));
        assert_eq!(revision.evaluated(), revision.executed().count());
        revision.executed().map(str::to_owned).collect()
    }

    fn show(&self, address: &str) -> String {
        self.project
            .snapshot()
            .value_at(address)
            .map_or_else(|error| error.to_string(), |value| value.abridged(200))
    }
}

const CHAIN: &str =
    "locals {\n  a = 1 + 2\n  b = local.a * 10\n}\noutput \"c\" {\n  value = local.b + local.nope\n}\n";

#[test]
fn a_comment_or_a_reformat_executes_nothing() {
    let mut live = Live::new(CHAIN);
    assert_eq!(live.replace("locals {", "# A note.\n\nlocals { // Another.\n"), [""; 0]);
    assert_eq!(live.replace("a = 1 + 2", "a   =   1+2"), [""; 0]);
}

#[test]
fn an_equal_result_stops_the_ripple() {
    let mut live = Live::new(CHAIN);
    assert_eq!(live.replace("1 + 2", "2 + 1"), ["local.a"]);
    assert_eq!(live.replace("2 + 1", "2 + 2"), ["local.a", "local.b", "output.c"]);
    assert_eq!(live.show("local.b"), "40");
}

#[test]
fn declaring_a_missing_name_wakes_its_readers() {
    let mut live = Live::new(CHAIN);
    assert_eq!(live.replace("  a =", "  nope = 1\n  a ="), ["local.nope", "output.c"]);
    assert_eq!(live.show("output.c"), "31");
}

#[test]
fn the_readers_of_other_members_are_left_alone() {
    let mut live = Live::new("locals {\n  m = { a = 1, b = 2 }\n  x = local.m.a\n  y = local.m.b\n}\n");
    assert_eq!(live.replace("b = 2", "b = 3"), ["local.m", "local.m.a", "local.m.b", "local.y"]);
}

const USERS: &str = r#"
locals {
  users = { ann = "red", bob = "blue" }
}
resource "terraform_data" "user" {
  for_each = local.users
  locals {
    team = upper(each.value)
  }
  input            = "${each.key}: ${local.team}"
  triggers_replace = md5(each.key)
}
"#;

#[test]
fn each_attribute_of_each_instance_is_a_query() {
    let mut live = Live::new(USERS);
    let executed = live.replace("md5", "sha1");
    assert_eq!(
        executed,
        [r#"terraform_data.user["ann"].triggers_replace"#, r#"terraform_data.user["bob"].triggers_replace"#]
    );
    insta::assert_snapshot!(live.replace("blue", "green").join("\n"), @r#"
    local.users
    terraform_data.user (its instances)
    terraform_data.user.for_each
    terraform_data.user["ann"].each.value
    terraform_data.user["bob"].each.value
    terraform_data.user["bob"].input
    terraform_data.user["bob"].local.team
    "#);
}

#[test]
fn an_argument_reaches_only_its_own_module_instance() {
    let mut live = Live::new(
        r#"
module "a" {
  source = "./child"
  name   = "first"
}
module "b" {
  source = "./child"
  name   = "second"
}
# file: child/main.tf
variable "name" {}
output "loud" {
  value = upper(var.name)
}
"#,
    );
    assert_eq!(
        live.replace("first", "third"),
        ["module.a.name", "module.a.output.loud", "module.a.var.name"]
    );
}

#[test]
fn a_healthy_member_beside_a_cycle_stays_live() {
    let mut live = Live::new("locals {\n  m = { a = local.m.a, b = local.n }\n  n = 1\n  x = local.m.b\n}\n");
    live.replace("n = 1", "n = 2");
    assert_eq!([live.show("local.x"), live.show("local.m")], ["2", "it depends on a cycle"]);
    live.replace("a = local.m.a", "a = local.m.b");
    assert_eq!(live.show("local.m.a"), "2");
}

#[test]
fn an_edit_ripples_through_a_module_with_no_instances() {
    let mut live = Live::new(
        r#"
module "unused" {
  source = "./child"
  count  = 0
}
# file: child/main.tf
locals {
  names = ["a"]
}
output "first" {
  value = local.names[0]
}
"#,
    );
    live.replace("[\"a\"]", "[]");
    assert!(live.project.snapshot().has_errors());
}

#[test]
fn breaking_and_mending_a_variables_file_reaches_the_variables_that_it_does_not_name() {
    let mut live = Live::new(
        "variable \"a\" { default = 1 }\nvariable \"b\" {}\n# file: terraform.tfvars.json\n{\"b\": 2}\n",
    );
    live.replace("2}", "2,,}");
    assert_eq!(live.show("var.a"), "it depends on a value that has an error");
    live.replace(",,", "");
    assert_eq!(live.show("var.a"), "1");
}

#[test]
fn the_outputs_of_a_call_with_no_instance_still_give_its_type() {
    let mut live = Live::new(
        r#"
module "none" {
  source = "./child"
  count  = 0
}
locals {
  ids = module.none[*].id
}
# file: child/main.tf
output "id" {
  type  = string
  value = 1
}
"#,
    );
    let ids = |live: &Live| live.project.snapshot().value_at("local.ids").unwrap().type_name();
    assert_eq!(ids(&live), "list(string)");
    live.replace("type  = string", "type  = number");
    let entries = live.project.snapshot().entries(&tflive::Filter::only(["local.ids"]));
    assert_eq!(entries[0].value().unwrap().type_name(), "list(number)");
}

#[test]
fn mending_a_line_executes_none_of_its_readers() {
    let written_out =
        String::from_iter((0..40).map(|at| format!("resource \"q\" \"r{at}\" {{ a = local.name }}\n")));
    let counted = "resource \"q\" \"r\" {\n  count = 40\n  a = \"${local.name}${count.index}\"\n}\n";
    for readers in [&written_out, counted] {
        let mut live = Live::new(&format!("{readers}locals {{\n  name = upper(\"web\")\n}}\n"));
        assert!(live.replace("upper(\"web\")", "upper(").len() > 40);
        assert_eq!(live.replace("upper(", "upper(\"web\")"), ["local.name"]);
        live.replace("upper(\"web\")", "upper(");
        assert!(live.replace("upper(", "upper(\"db\")").len() > 40);
    }
}

#[test]
fn a_template_is_an_input() {
    let mut live =
        Live::new("locals {\n  a = templatefile(\"t.tftpl\", {})\n  b = 1\n}\n# file: t.tftpl\nold");
    assert_eq!(live.replace("old", "new"), ["local.a"]);
    assert_eq!(live.show("local.a"), "\"new\"");
}

#[test]
fn a_database_full_of_dead_keys_is_replaced() {
    let mut live =
        Live::new("resource \"terraform_data\" \"a\" {\n  count = 1500\n}\nlocals {\n  kept = 1\n}\n");
    assert_eq!(live.replace("1500", "1").len(), 2);
    let revision = live.project.apply(Edit::new()).unwrap();
    assert_eq!(revision.evaluated(), 3, "everything is evaluated again");
    assert_eq!(live.replace("kept = 1", "kept = 2"), ["local.kept"]);
}

#[test]
fn a_mock_or_a_record_reaches_only_what_reads_it() {
    let record = |index| format!(r#"{{"index_key": {index}, "attributes": {{"id": "disk-{index}"}}}}"#);
    let records = Vec::from_iter((0..50).map(record)).join(",");
    let mut live = Live::new(&format!(
        r#"
resource "acme_disk" "a" {{
  count = 50
}}
resource "acme_net" "b" {{}}
data "acme_zone" "z" {{}}
output "zone" {{
  value = data.acme_zone.z.name
}}
# file: .tflive.hcl
mocks = "a.tfmock.hcl"
state = "state.json"
# file: a.tfmock.hcl
mock_data "acme_zone" {{
  defaults = {{ name = "north" }}
}}
# more
# file: state.json
{{"version": 4, "resources": [{{"mode": "managed", "type": "acme_disk", "name": "a", "instances": [{records}]}}]}}
"#
    ));
    let zone = ["data.acme_zone.z (its result)", "data.acme_zone.z.name", "output.zone"];
    assert_eq!(live.replace("north", "south"), zone);
    assert_eq!(live.replace("disk-7", "disk-seven"), ["acme_disk.a[7] (its result)"]);
    let mock = "mock_resource \"acme_net\" {\n  defaults = { id = \"n\" }\n}";
    assert_eq!(live.replace("# more", mock), ["acme_net.b (its result)"]);
}

#[test]
fn editing_a_value_never_replaces_the_database() {
    let text = |n| format!("variable \"a\" {{\n  default = {n}\n}}\nlocals {{\n  b = {n}\n  c = 1\n}}\n");
    let mut project = Project::in_memory([("main.tf", text(0))], Options::new()).unwrap();
    for n in 1..1200 {
        assert_eq!(project.apply(Edit::new().write("main.tf", text(n))).unwrap().evaluated(), 2, "edit {n}");
    }
}

#[test]
fn a_module_source_follows_the_workspace_in_opentofu() {
    let mut live = Live::new(
        "module \"env\" {\n  source = \"./${terraform.workspace}\"\n}\n\
         # file: .tflive.hcl\ndialect = \"opentofu\"\nworkspace = \"dev\"\n\
         # file: dev/main.tf\noutput \"size\" {\n  value = 1\n}\n\
         # file: prod/main.tf\noutput \"size\" {\n  value = 9\n}\n",
    );
    assert_eq!(live.show("module.env.size"), "1");
    live.replace("\"dev\"", "\"prod\"");
    assert_eq!(live.show("module.env.size"), "9");
}

#[test]
fn one_member_of_a_large_map_reaches_one_instance_and_one_reader() {
    let members: String = (0..600).map(|number| format!("k{number} = \"v{number}\"\n")).collect();
    let mut live = Live::new(&format!(
        r#"locals {{
  m = {{
{members}}}
}}
resource "terraform_data" "each" {{
  for_each = local.m
  input    = each.value
}}
module "reader" {{
  source   = "./reader"
  for_each = toset(["k1", "k2", "k3"])
  name     = each.key
  m        = local.m
}}
# file: reader/main.tf
variable "name" {{}}
variable "m" {{ type = map(string) }}
output "own" {{ value = var.m[var.name] }}
"#
    ));
    let before = live.project.snapshot();
    let executed = live.replace("\"v2\"", "\"edited\"");
    let reached: Vec<_> =
        executed.iter().filter(|it| it.contains("each[") || it.contains("output")).collect();
    assert_eq!(
        reached,
        [
            "module.reader[\"k2\"].output.own",
            "terraform_data.each[\"k2\"].each.value",
            "terraform_data.each[\"k2\"].input"
        ]
    );
    assert!(!executed.iter().any(|it| it.contains("k1") && it.contains("m.k1")), "{executed:?}");
    let changes = live.project.snapshot().changes_since(&before);
    let addresses: Vec<_> = changes.values().iter().map(|change| change.address()).collect();
    assert_eq!(addresses, ["local.m.k2", "terraform_data.each[\"k2\"].input"]);
}

#[test]
fn a_replacement_reaches_its_readers_among_thousands_of_changes() {
    let mut live = Live::new(
        r#"locals { tag = "old" }
resource "terraform_data" "source" {
  count            = 1500
  input            = local.tag
  triggers_replace = count.index == 1400 ? local.tag : "same"
}
resource "terraform_data" "reader" {
  count = 1500
  input = terraform_data.source[count.index].id
}
"#,
    );
    let before = live.project.snapshot();
    live.replace("old", "new");
    let changes = live.project.snapshot().changes_since(&before);
    let of_readers: Vec<_> =
        changes.values().iter().map(|it| it.address()).filter(|it| it.contains("reader")).collect();
    assert_eq!(of_readers, ["terraform_data.reader[1400].input"]);
    assert_eq!((changes.totals().change, changes.totals().replace), (1500, 1));
}

#[test]
fn another_provider_configuration_reaches_the_readers_of_a_data_source() {
    let fixture = r#"provider "cloud" { alias = "far" }
module "zone" {
  source = "./zone"
  # Passed here.
}
resource "terraform_data" "reader" { input = module.zone.name }
# file: zone/main.tf
# Configured here.
data "cloud_zone" "here" {}
output "name" { value = data.cloud_zone.here.name }
"#;
    for (place, text) in [
        ("# Passed here.", "providers = { cloud = cloud.far }"),
        ("# Configured here.", "provider \"cloud\" { region = \"near\" }"),
    ] {
        let mut live = Live::new(fixture);
        let before = live.project.snapshot();
        live.replace(place, text);
        let changes = live.project.snapshot().changes_since(&before);
        assert!(
            changes.values().iter().any(|it| it.address() == "terraform_data.reader.input"),
            "{changes:?}"
        );
    }
}
