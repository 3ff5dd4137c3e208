//! Any sequence of edits gives the values and diagnostics of a fresh evaluation, while other threads read.

use std::collections::BTreeMap;
use std::sync::mpsc;

use fastrand::Rng;
use tflive::{Edit, ErrorKind, Filter, Options, Project, Snapshot};

use super::generator::{EDITED_DECLARATIONS, Generator, MODULE_FILES, ROOT_FILES};
use crate::oracle::seeds;
use crate::support::{Folder, listing};

const REVISIONS_PER_SEED: u64 = 50;

const SCHEMA: &str = r#"{"format_version": "1.0", "provider_schemas": {"example/cloud": {"resource_schemas": {
  "cloud_net": {"block": {"attributes": {"label": {"type": "string", "optional": true, "computed": true}},
    "block_types": {"rule": {"nesting_mode": "list", "block": {"attributes": {"port": {"type": "string", "optional": true}}}}}}}}}}}"#;

/// Large collections, loops over them and their instances, which `rows.tf` and `r2.yaml` change by one member.
const LARGE: [(&str, &str); 3] = [
    ("large.tf", include_str!("large.tf")),
    ("rows.tf", "locals {\n  edited = {}\n  suffix = \"\"\n}\n"),
    (
        "row/main.tf",
        r#"variable "note" {}
variable "shared" { type = object({ rows = map(object({ note = string, tier = optional(string, "web") })) }) }
output "notes" { value = [for row in values(var.shared.rows) : row.note == "a" ? var.note : row.tier] }
resource "terraform_data" "twice" {
  count = 2
  input = var.note
}
"#,
    ),
];

const ROWS: &[&str] = &[
    "locals {\n  edited = { r1 = { size = 1, note = \"¤\" } }\n  suffix = \"\"\n}\n",
    "locals {\n  edited = { r1 = { size = 7, note = \"¤\" }, s = { size = 0, note = \"¤\" } }\n  suffix = \"\"\n}\n",
    "locals {\n  edited = { r3 = { size = 3, note = sensitive(\"¤\") } }\n  suffix = \"¤\"\n}\n",
    "locals {\n  edited = { r39 = { size = 39, note = local.s } }\n  suffix = terraform_data.one.id\n}\n",
    "locals {\n  edited = { r1 = { size = 1, note = } }\n  suffix = \"¤\"\n}\n",
    "locals {\n  edited = local.half\n  suffix = \"\"\n}\n",
];

/// Readers of a map that is written out, and is long enough to be parsed, built and summarized in parts.
const TABLE: [(&str, &str); 2] = [
    ("table.tf", include_str!("table.tf")),
    (
        "entry/main.tf",
        r#"variable "name" {}
variable "table" { type = map(object({ note = string, tier = optional(string, "web") })) }
variable "extended" { type = map(object({ note = string })) }
output "own" { value = try(var.table[var.name], "none") }
output "renamed" { value = [{ for key, row in var.extended : "<${key}>" => row.note }["<${var.name}>"]] }
"#,
    ),
];
const TABLE_LENGTH: usize = 270;

const MEMBERS: &[&str] = &[
    "KEY = { note = \"¤\" }\n",
    "KEY = { note = \"¤\" }\n",
    "KEY = { note = \"¤\" }\n",
    "KEY = { note = \"¤\" }\n",
    "KEY = { note = 1, tier = \"¤\" }\n",
    "KEY = { note = \"¤\" }\nadded = { note = \"¤\" }\n",
    "KEY = { note = local.s }\n",
    "KEY = { note = terraform_data.one.id }\n",
    "KEY = { note = sensitive(\"¤\") }\n",
    "KEY = { note = [] }\n",
    "KEY = { note = \n",
    "\n",
];

const STATES: &[&str] = &[
    r#"{"version": 4, "resources": [{"mode": "managed", "type": "terraform_data", "name": "one", "instances": [{"attributes": {"id": "¤"}}]}]}"#,
    r#"{"version": 4, "resources": [{"mode": "managed", "type": "terraform_data", "name": "counted", "instances": [{"index_key": 0, "attributes": {"id": "¤"}}]},
        {"mode": "data", "type": "cloud_zone", "name": "here", "instances": [{"attributes": {"name": "¤"}}]}]}"#,
    r#"{"version": 4, "resources": [{"module": "module.single", "mode": "managed", "type": "cloud_net", "name": "main", "instances": [{"attributes": {"label": "¤"}}]}]}"#,
    r#"{"version": 4, "resources": [{"mode": "managed", "type": "terraform_data", "name": "old_¤", "instances": [{"attributes": {"id": "i", "input": {"a": "¤", "b": "a"}}}]}]}"#,
    r#"{"version": 4}"#,
];

/// A project's files, each as a list of blocks.
struct Workspace {
    generator: Generator,
    files: BTreeMap<&'static str, Vec<(usize, String)>>,
    options: Options,
}

fn sources_for(file: &str) -> &'static [&'static str] {
    match file.rsplit_once('/') {
        None => &["./one", "./one", "./two", "./two", "./one", "./missing", "example/remote/cloud"],
        Some(("two", _)) => &["./inner", "./inner", "../one"],
        Some(_) => &["example/remote/cloud"],
    }
}

impl Workspace {
    fn new(seed: u64) -> Self {
        let mut generator = Generator(Rng::with_seed(seed));
        let module = |file| {
            (
                file,
                (0..EDITED_DECLARATIONS)
                    .map(|which| (which, generator.declaration(which, sources_for(file))))
                    .collect(),
            )
        };
        let mut files: BTreeMap<_, _> =
            ["main.tf", "one/main.tf", "two/main.tf", "two/inner/main.tf"].map(module).into();
        files.insert("schema.json", vec![(0, SCHEMA.to_owned())]);
        files.insert("data.tfmock.hcl", Vec::new());
        files.insert("state.json", vec![(0, r#"{"version": 4}"#.to_owned())]);
        files.extend(
            LARGE
                .iter()
                .filter(|_| seed.is_multiple_of(3))
                .map(|(name, text)| (*name, vec![(0, text.to_string())])),
        );
        if seed % 6 == 1 {
            files.extend(TABLE.map(|(name, text)| (name, vec![(0, text.to_owned())])));
            let members = (0..TABLE_LENGTH).map(|number| format!("t{number} = {{ note = \"a\" }}\n"));
            let lines =
                ["locals {\ntable = {\n".to_owned()].into_iter().chain(members).chain(["}\n}\n".to_owned()]);
            files.insert("members.tf", lines.enumerate().collect());
        }
        let supplied = Options::new().mocks("data.tfmock.hcl").state("state.json");
        Self { generator, files, options: if seed.is_multiple_of(2) { Options::new() } else { supplied } }
    }

    fn text(&self, file: &str) -> String {
        self.files[file].iter().map(|(_, block)| block.as_str()).collect()
    }

    fn open(&self, threads: usize) -> Project {
        let files = self.files.keys().map(|file| (file, self.text(file)));
        Project::in_memory(files, self.options.clone().threads(threads)).unwrap()
    }

    /// With nothing kept for edits.
    fn read_once(&self) -> Snapshot {
        let folder = Folder::named("");
        self.files.keys().for_each(|file| folder.write(file, self.text(file)));
        Snapshot::open(folder.path(), self.options.clone().threads(2)).unwrap()
    }

    fn any_file(&mut self) -> &'static str {
        let choices = if self.generator.0.usize(..3) > 0 { ROOT_FILES } else { MODULE_FILES };
        let present: Vec<_> = choices.into_iter().filter(|file| self.files.contains_key(file)).collect();
        let fallback = choices[self.generator.0.usize(..choices.len())];
        self.generator.0.choice(present).unwrap_or(fallback)
    }

    /// Another file of the same module.
    fn sibling(&mut self, file: &str) -> &'static str {
        let folder = |file: &str| file.rsplit_once('/').map(|(folder, _)| folder.to_owned());
        let siblings: Vec<_> = ROOT_FILES
            .into_iter()
            .chain(MODULE_FILES)
            .filter(|other| folder(other) == folder(file))
            .collect();
        self.generator.0.choice(siblings).unwrap()
    }

    fn write(&self, edit: Edit, file: &'static str) -> Edit {
        edit.write(file, self.text(file))
    }

    fn change(&mut self, edit: Edit) -> Edit {
        let (file, which) = (self.any_file(), self.generator.0.usize(..EDITED_DECLARATIONS));
        let (sibling, block) = (self.sibling(file), self.generator.declaration(which, sources_for(file)));
        let is_wanted = |(known, _): &(usize, String)| *known == which;
        let found = self.files.entry(file).or_default().iter().position(is_wanted);
        let edit = self.write(edit, file);
        match (self.generator.0.usize(..100), found) {
            (0..3, Some(at)) => drop(self.files.get_mut(file).unwrap().remove(at)),
            (3..8, Some(at)) => {
                let moved = self.files.get_mut(file).unwrap().remove(at);
                self.files.entry(sibling).or_default().insert(0, moved);
                return self.write(self.write(edit, file), sibling);
            }
            (8..11, _) if !self.files.contains_key(sibling) => {
                let blocks = self.files.remove(file).unwrap();
                self.files.insert(sibling, blocks);
                return edit.rename(file, sibling);
            }
            (11, _) if file != "main.tf" => {
                self.files.remove(file);
                return edit.delete(file);
            }
            (12..26, _) => return self.change_input(edit),
            (26..29, _) => return self.change_options(edit),
            (29..70, _) if self.files.contains_key("large.tf") => return self.change_row(edit),
            (29..90, _) if self.files.contains_key("members.tf") => return self.change_member(edit),
            (_, Some(at)) => self.files.get_mut(file).unwrap()[at].1 = block,
            (_, None) => self.files.get_mut(file).unwrap().push((which, block)),
        }
        self.write(edit, file)
    }

    fn change_input(&mut self, edit: Edit) -> Edit {
        let (file, forms): (_, &[_]) = match self.generator.0.usize(..9) {
            7 => ("own.tofu", &["locals {\n  own = \"¤\"\n}\n"]),
            8 => (
                "versions.tf",
                &[
                    "terraform {\n  required_version = \">= 1.16\"\n}\n",
                    "terraform {\n  backend \"local\" {\n    path = \"¤\"\n  }\n}\n",
                ],
            ),
            3 => ("state.json", STATES),
            6 => (
                "aws.tf",
                &[
                    "provider \"aws\" {\n  region = local.s\n}\nresource \"aws_sqs_queue\" \"q\" {\n  tags = local.m\n}\n",
                    "data \"aws_iam_policy_document\" \"p\" {\n  statement {\n    sid = local.t\n  }\n}\n",
                ],
            ),
            0 => (
                "terraform.tfvars",
                &["s = \"¤\"\n", "s = \"c\"\nm = { a = \"¤\" }\n", "s = [\n", "other = 1\n"],
            ),
            1 => ("text.tftpl", &["<${x}>", "¤", "${"]),
            2 => (".tflive.hcl", &["workspace = \"¤\"\n", "strict = true\n", "dialect = \"opentofu\"\n"]),
            _ => (
                "data.tfmock.hcl",
                &[
                    "mock_data \"cloud_zone\" {\n  defaults = { name = \"¤\" }\n}\n",
                    "mock_resource \"cloud_net\" {\n  defaults = { label = \"¤\" }\n}\n",
                    "override_resource {\n  target = terraform_data.keyed[\"¤\"]\n  values = { id = \"¤\" }\n}\n",
                    "override_data {\n  target = module.single.data.cloud_zone.here\n  values = { name = \"¤\" }\n}\n",
                    "mock_provider \"cloud\" {\n  mock_data \"cloud_zone\" {\n    defaults = { name = \"¤\" }\n  }\n}\n",
                    "override_module {\n  target = module.single\n  outputs = { s = \"¤\" }\n}\n",
                    "",
                ],
            ),
        };
        if !matches!(file, "data.tfmock.hcl" | "state.json") && self.generator.0.usize(..3) == 0 {
            self.files.remove(file);
            return edit.delete(file);
        }
        let text = self.generator.fill(forms, 0);
        self.files.insert(file, vec![(0, text)]);
        self.write(edit, file)
    }

    fn change_row(&mut self, edit: Edit) -> Edit {
        let (file, forms) = match self.generator.0.bool() {
            true => ("rows.tf", ROWS),
            false => ("r2.yaml", &["size: 2\nnote: ¤\n", "size: 9\nnote: ¤\n", "size: [", "note: ¤\n"][..]),
        };
        let text = self.generator.fill(forms, 0);
        self.files.insert(file, vec![(0, text)]);
        self.write(edit, file)
    }

    /// Most edits leave no other member odd, since a map with a mistake is not evaluated in parts.
    fn change_member(&mut self, edit: Edit) -> Edit {
        let lines = self.files.get_mut("members.tf").unwrap();
        let (edited, mends) =
            (self.generator.0.choice([0, 1, 150, 269]).unwrap(), self.generator.0.usize(..4) > 0);
        for number in [0, 1, 150, 269] {
            let line = &mut lines[number + 1].1;
            if number == edited || mends && !line.ends_with("\" }\n") {
                let forms = if number == edited { MEMBERS } else { &MEMBERS[..1] };
                *line = self.generator.fill(forms, 0).replace("KEY", &format!("t{number}"));
            }
        }
        self.write(edit, "members.tf")
    }

    fn change_options(&mut self, edit: Edit) -> Edit {
        self.options = match self.generator.0.usize(..7) {
            0 => Options::new(),
            6 => self
                .options
                .clone()
                .environment([("TF_CLI_ARGS_plan", self.generator.fill(&["-var s=¤"], 0))]),
            3 => self.options.clone().state("state.json"),
            1 => self.options.clone().var("s", self.generator.fill(&["¤"], 0)),
            2 => self.options.clone().schema("schema.json"),
            _ => self.options.clone().mocks("data.tfmock.hcl"),
        };
        edit.options(self.options.clone())
    }
}

pub fn everything(snapshot: &Snapshot) -> String {
    let mut plan = Vec::new();
    snapshot.write_plan_json(&Filter::all(), &mut plan).unwrap();
    format!("{}{:?}\n{}", listing(snapshot), snapshot.needs().unwrap(), String::from_utf8(plan).unwrap())
}

fn differences(earlier: &Snapshot, later: &Snapshot) -> String {
    let changes = later.changes_since(earlier);
    let diagnostics =
        changes.appeared().iter().chain(changes.resolved()).map(|it| format!("{}\n", it.summary()));
    changes.values().iter().map(|change| format!("{change:?}\n")).chain(diagnostics).collect()
}

/// A reader sees its own revision or is cancelled, and nothing in between.
fn read_until_cancelled(snapshot: &Snapshot) {
    for entry in snapshot.entries(&Filter::only(["local", "var", "output"])).iter().cycle().take(40) {
        match snapshot.value_at(&entry.address()) {
            Err(error) if error.kind() == ErrorKind::Cancelled => return,
            found => assert_eq!(found.ok(), entry.value(), "{}", entry.address()),
        }
        // A question that no file asks makes nodes of its own.
        drop(snapshot.evaluate("", "[local.m.a, local.n[\"b\"], terraform_data.counted[*].id, module.many]"));
    }
}

/// Returns how many revisions held a cycle.
fn check(seed: u64) -> u64 {
    let mut workspace = Workspace::new(seed);
    let (mut project, mut with_cycles) = (workspace.open(2), 0);
    std::thread::scope(|scope| {
        let (sender, snapshots) = mpsc::sync_channel(0);
        scope.spawn(move || snapshots.iter().for_each(|snapshot| read_until_cancelled(&snapshot)));
        for revision in 1..=REVISIONS_PER_SEED {
            let changes = workspace.generator.0.usize(1..=3);
            let edit = (0..changes).fold(Edit::new(), |edit, _| workspace.change(edit));
            sender.send(project.snapshot()).expect("the reader has failed");
            let earlier = project.snapshot();
            project.apply(edit).unwrap();
            let fresh = if revision % 2 == 0 { workspace.open(1).snapshot() } else { workspace.read_once() };
            let [edited, fresh] =
                [project.snapshot(), fresh].map(|it| everything(&it) + &differences(&earlier, &it));
            if let Some((edited, fresh)) =
                edited.lines().zip(fresh.lines()).find(|(edited, fresh)| edited != fresh)
            {
                let files: String = workspace
                    .files
                    .keys()
                    .map(|file| format!("# file: {file}\n{}", workspace.text(file)))
                    .collect();
                panic!("{files}\nseed {seed}, revision {revision}\nedited: {edited}\n fresh: {fresh}");
            }
            with_cycles += u64::from(edited.contains("Error[cycle]"));
        }
    });
    with_cycles
}

fn check_seeds(default: std::ops::Range<u64>) {
    let seeds = seeds(default);
    let revisions = (seeds.end - seeds.start) * REVISIONS_PER_SEED;
    let with_cycles: u64 = seeds.map(check).sum();
    println!("{revisions} revisions, {with_cycles} with a cycle");
    assert!((1..revisions).contains(&with_cycles), "the generator must both make cycles and break them");
}

#[test]
fn edits_equal_a_fresh_evaluation() {
    check_seeds(0..6);
}

#[test]
#[ignore = "takes minutes, even with --release"]
fn edits_equal_a_fresh_evaluation_for_100_000_revisions() {
    check_seeds(0..100_000 / REVISIONS_PER_SEED);
}
