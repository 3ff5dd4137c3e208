//! `lower --out` keeps the plan, or refuses what depends on the folder.

use insta::assert_snapshot;

use super::{succeeds, untouched};
use crate::support::Folder;

const LOWER: [&str; 4] = ["lower", "src", "--out", "out"];

fn with(text: &str) -> Folder {
    let state = r#"{"serial": 1, "lineage": "l"}"#;
    Folder::named(&format!(
        "# file: src/main.tf\n{text}\n# file: src/a.txt\na\n# file: src/net.json\n{state}\n# file: b.txt\nb\n\
         # file: src/name.tftpl\n${{basename(abspath(\".\"))}}\n"
    ))
}

fn output(value: &str) -> String {
    format!("locals {{\n  here = path.cwd\n}}\noutput \"o\" {{\n  value = {value}\n}}")
}

#[test]
fn what_depends_on_the_folder_is_refused_with_its_place() {
    let values = [
        "basename(path.cwd)",
        "{ stack = abspath(path.root) }",
        "local.here",
        "try(file(\"${basename(local.here)}.txt\"), \"\")",
        "\"${path.module}/../b.txt\"",
        "\"../build.zip\"",
        "fileexists(\"../missing.txt\")",
        "file(join(\"/\", [\"..\", \"b.txt\"]))",
        "try(file(\"${substr(\"...\", 0, 2)}/b.txt\"), \"\")",
        "length(file(\"net.json\"))",
        "fileset(path.module, \"**\")",
        "templatefile(\"name.tftpl\", {})",
    ];
    let blocks = [
        "variable \"v\" {}\n# file: src/terraform.tfvars\nv = [\"../lambda\"]",
        "locals {\n  m = path.module\n}\noutput \"o\" {\n  value = \"${local.m}/../f.zip\"\n}",
        "module \"m\" {\n  source = \"../m\"\n}\n# file: m/main.tf\noutput \"o\" {\n  value = path.module\n}",
        "terraform {\n  backend \"local\" {\n    path = \"../live\"\n  }\n}",
        "data \"terraform_remote_state\" \"n\" {\n  backend = \"local\"\n  config = { path = \"net.json\" }\n}",
        "resource \"terraform_data\" \"a\" {\n  provisioner \"local-exec\" {\n    command = \"cd ${path.module}; sh '../run'\"\n  }\n}",
    ];
    let refusal = |text: String| {
        let seen = untouched(&with(&text), &LOWER);
        assert!(seen.ends_with("status 1") && seen.contains("Lower in place instead"), "{text}\n{seen}");
        let says = |line: &&str| line.contains("-->") || line.contains("could plan");
        seen.lines().filter(says).map(|line| format!("{}\n", line.trim())).collect::<String>()
    };
    assert_snapshot!(
        values.map(output).into_iter().chain(blocks.map(String::from)).map(refusal).collect::<String>()
    );
}

#[test]
fn a_path_that_only_leads_to_a_copied_file_is_kept() {
    let values = [
        "file(\"${path.cwd}/a.txt\")",
        "file(format(\"%s/a.txt\", local.here))",
        "file(abspath(\"${path.root}/a.txt\"))",
        "file(\"${path.module}/../b.txt\")",
        "[fileset(path.module, \"*.txt\"), { rule = \"../\" }, format(\"%s/a/../b\", path.module)]",
        "[path.module, abspath(\"/srv/../x\"), split(\"..\", \"1..2\"), fileexists(\"no/such\")]",
    ];
    for value in values {
        let folder = with(&output(value));
        succeeds(&folder, &LOWER);
        let [source, lowered] =
            ["src", "out"].map(|root| succeeds(&folder, &["eval", root, "--only", "output"]));
        assert_eq!(source, lowered);
    }
}

#[test]
fn a_file_behind_an_absolute_path_gives_a_warning() {
    let folder = with("");
    folder.write("src/main.tf", output(&format!("file({:?})", folder.path().join("b.txt"))));
    assert!(succeeds(&folder, &LOWER).contains("warning[file-not-copied]: `../b.txt`"));
}
