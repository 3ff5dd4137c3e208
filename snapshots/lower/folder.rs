//! The output folder, through the real command.

use std::fs;

use insta::assert_snapshot;

use super::{names, untouched};
use crate::live::watch::Running;
use crate::support::Folder;

const MAIN: &str = "resource \"terraform_data\" \"a\" {\n  input = nameof(self)\n}\n";

fn source() -> Folder {
    Folder::new(&format!("# file: src/main.tf\n{MAIN}# file: src/files/a.txt\na\n"))
}

fn lower(folder: &Folder, flags: &[&str]) -> String {
    folder.run(&[&["lower", "src", "--out", "out"], flags].concat())
}

#[test]
fn only_what_it_wrote_is_replaced_or_removed() {
    let folder = source();
    for left_out in ["src/terraform.tfstate.backup", "src/.terraform/plugin", "src/.git/HEAD"] {
        folder.write(left_out, "");
    }
    let mut seen = vec![lower(&folder, &["--check"])];
    assert!(!folder.path().join("out").exists());
    seen.extend([lower(&folder, &[]), lower(&folder, &["--check"])]);
    folder.write("out/terraform.tfstate", "state");
    folder.write("out/.terraform/plugin", "");
    // A folder becomes a file.
    fs::remove_dir_all(folder.path().join("src/files")).unwrap();
    folder.write("src/files", "");
    folder.write("src/main.tf", MAIN.replace("\"a\"", "\"b\""));
    seen.extend([lower(&folder, &["--check"]), lower(&folder, &[])]);
    assert_snapshot!(seen.join("\n"));
    assert_eq!(
        names(&folder, "out"),
        [".terraform/plugin", ".tflive-lowered.json", "files", "main.tf", "terraform.tfstate"]
    );
    assert_eq!(folder.read("out/terraform.tfstate"), "state");
    assert!(
        folder.read("src/main.tf").contains("nameof") && folder.read("out/main.tf").contains("input = \"b\"")
    );
}

/// The format is stored in users' folders, so this text must be understood for ever.
#[test]
fn the_first_version_of_the_manifest_is_migrated() {
    let (folder, state) = (source(), r#"{"version": 4, "serial": 7, "lineage": "l"}"#);
    let list = r#"{"version": 1, "files": ["main.tf", "old.tf", "state/prod"], "added-later": true}"#;
    for (name, text) in
        [(".tflive-lowered.json", list), ("main.tf", "# any"), ("old.tf", ""), ("state/prod", state)]
    {
        folder.write(format!("out/{name}"), text);
    }
    assert!(lower(&folder, &[]).ends_with("status 0"));
    assert_eq!(names(&folder, "out"), [".tflive-lowered.json", "files/a.txt", "main.tf", "state/prod"]);
    assert_eq!(folder.read("out/state/prod"), state);
    // This is the second version, which is stored too.
    assert_snapshot!(folder.read("out/.tflive-lowered.json"));
}

#[test]
fn a_refusal_changes_nothing() {
    let manifest = "out/.tflive-lowered.json";
    let trials: [(&[(&str, &str)], &str); 8] = [
        (&[("out/mine.tf", "")], "out"),
        (&[], "src"),
        (&[], "src/files"),
        (&[], "."),
        (&[(manifest, r#"{"version": 3}"#)], "out"),
        (&[(manifest, r#"{"version": 1, "files": ["../src/main.tf"]}"#)], "out"),
        (&[(manifest, r#"{"version": 1}"#), ("out/main.tf", "# mine")], "out"),
        // This is found only after `main.tf` has been replaced.
        (
            &[
                (manifest, r#"{"version": 1, "files": ["main.tf"]}"#),
                ("out/main.tf", ""),
                ("src/z/a", ""),
                ("out/z", ""),
            ],
            "out",
        ),
    ];
    let trial = |(files, out): (&[(&str, &str)], &str)| {
        let folder = source();
        files.iter().for_each(|(name, text)| folder.write(name, text));
        untouched(&folder, &["lower", "src", "--out", out])
    };
    assert_snapshot!(trials.map(trial).join("\n"));
}

#[test]
fn an_output_inside_the_root_is_not_copied_into_itself() {
    let folder = Folder::new(MAIN);
    for _ in 0..2 {
        assert!(folder.run(&["lower", "--out", "build"]).ends_with("status 0"));
        assert_eq!(names(&folder, "build"), [".tflive-lowered.json", "main.tf"]);
    }
}

#[test]
fn modules_and_files_outside_the_root_move_in() {
    let folder = Folder::new(
        r#"
# file: src/main.tf
variable "which" {
  default = "a"
}
module "net" {
  source = "../modules/net"
}
output "all" {
  value = [module.net.all, file("${path.module}/../keys/${var.which}.pub"), file("../notes.txt")]
}
# file: src/inner/main.tf
# file: modules/net/main.tf
module "sibling" {
  source = "../tags"
}
module "back" {
  source = "../../src/inner"
}
output "all" {
  value = file("${path.module}/../team.txt")
}
# file: modules/tags/main.tf
# file: modules/unused/main.tf
# file: modules/team.txt
shared
# file: keys/a.pub
a
# file: keys/b.pub
b
# file: notes.txt
notes
"#,
    );
    let values = |root| folder.run(&["eval", root, "--var", "which=b", "--only", "output"]);
    let (seen, before) = (lower(&folder, &[]), values("src"));
    for input in ["src", "modules", "keys"] {
        fs::remove_dir_all(folder.path().join(input)).unwrap();
    }
    assert!(before.ends_with("status 0") && values("out") == before, "{before}");
    let sources = [folder.read("out/main.tf"), folder.read("out/external/modules/net/main.tf")];
    assert_snapshot!(format!("{seen}\n{}\n\n{}", names(&folder, "out").join("\n"), sources.join("\n")));
}

#[cfg(unix)]
#[test]
fn permissions_are_kept_and_links_are_followed() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, mode) = (source(), fs::Permissions::from_mode);
    let at = |name: &str| folder.path().join(name);
    folder.write("elsewhere/b.txt", "b");
    for (target, link) in
        [("../elsewhere", "src/linked"), ("..", "src/files/loop"), ("nothing", "src/dangling")]
    {
        symlink(target, at(link)).unwrap();
    }
    for wanted in [0o750, 0o400] {
        fs::set_permissions(at("src/files/a.txt"), mode(wanted)).unwrap();
        lower(&folder, &[]);
        assert_eq!(fs::metadata(at("out/files/a.txt")).unwrap().permissions().mode() & 0o777, wanted);
    }
    assert_eq!(names(&folder, "out/linked"), ["b.txt"]);
    fs::set_permissions(at("src/files"), mode(0o710)).unwrap();
    lower(&folder, &[]);
    assert_eq!(fs::metadata(at("out/files")).unwrap().permissions().mode() & 0o777, 0o710);
    assert!(!at("out/linked").is_symlink());

    // Nothing is written through a link in the output.
    fs::remove_dir_all(at("out/files")).unwrap();
    symlink("../elsewhere", at("out/files")).unwrap();
    assert!(lower(&folder, &[]).ends_with("status 2"));
    assert_eq!(names(&folder, "elsewhere"), ["b.txt"]);
}

#[test]
fn watching_keeps_the_folder_current() {
    let folder = source();
    let running = Running::start(folder.command(&["lower", "src", "--out", "out", "--watch"]));
    let becomes = |name: &str, part: &str| loop {
        running.line();
        if fs::read_to_string(folder.path().join(name)).is_ok_and(|text| text.contains(part)) {
            break;
        }
    };
    becomes("out/main.tf", "input = \"a\"");
    // Evaluation never reads this file.
    folder.write("src/files/new/b.txt", "b");
    becomes("out/files/new/b.txt", "b");
    folder.write("src/main.tf", MAIN.replace("self", "other"));
    while !running.line().contains("`nameof` takes") {}
    folder.write("src/main.tf", MAIN.replace("\"a\"", "\"c\""));
    becomes("out/main.tf", "input = \"c\"");
}
