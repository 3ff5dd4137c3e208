//! `lower --out` loses nothing and gives nothing away.

use std::process::Stdio;

use insta::assert_snapshot;

use super::{names, succeeds, untouched};
use crate::live::watch::Running;
use crate::support::Folder;

const LOWER: [&str; 4] = ["lower", "src", "--out", "out"];
const FORCE: [&str; 5] = ["lower", "src", "--out", "out", "--force"];
const CHECK: [&str; 5] = ["lower", "src", "--out", "out", "--check"];

fn source() -> Folder {
    Folder::named(
        "# file: src/site.tfx\nresource \"terraform_data\" \"a\" {\n  input = \"${nameof(self)}-one\"\n}\n",
    )
}

fn state(serial: usize) -> String {
    format!(r#"{{"version": 4, "terraform_version": "1.15.5", "serial": {serial}, "lineage": "l"}}"#)
}

#[test]
fn state_is_never_copied_replaced_or_removed() {
    let folder = source();
    folder.write("src/backend.tf", "terraform {\n  backend \"local\" {\n    path = \"state/live\"\n  }\n}\n");
    let files = [("state/live", String::new()), ("pulled.json", state(1)), ("old.tfstate", "{".into())];
    files.iter().for_each(|(name, text)| folder.write(format!("src/{name}"), text));
    folder.write("src/placeholder.json", "{}");
    assert_snapshot!(succeeds(&folder, &LOWER));
    assert_eq!(names(&folder, "out"), [".tflive-lowered.json", "backend.tf", "placeholder.json", "site.tf"]);

    for name in ["out/state/live", "out/placeholder.json"] {
        folder.write(name, state(2));
    }
    assert!(untouched(&folder, &FORCE).contains("placeholder.json holds state"));
    std::fs::remove_file(folder.path().join("src/placeholder.json")).unwrap();
    succeeds(&folder, &FORCE);
    assert_eq!([folder.read("out/state/live"), folder.read("out/placeholder.json")], [state(2), state(2)]);
}

#[test]
fn an_edited_file_is_replaced_or_removed_only_by_force() {
    let folder = source();
    folder.write("src/notes.txt", "notes\n");
    succeeds(&folder, &LOWER);
    folder.replace("out/site.tf", "-one", "-hotfix");
    folder.replace("out/notes.txt", "notes", "mine");
    std::fs::remove_file(folder.path().join("src/notes.txt")).unwrap();
    assert_snapshot!([untouched(&folder, &LOWER), untouched(&folder, &CHECK)].join("\n"));
    succeeds(&folder, &FORCE);
    assert!(folder.read("out/site.tf").contains("-one") && names(&folder, "out").len() == 2);
}

#[test]
fn a_lock_file_that_terraform_updated_is_kept() {
    let folder = source();
    folder.write("src/.terraform.lock.hcl", "# 1\n");
    succeeds(&folder, &LOWER);
    folder.write("out/.terraform.lock.hcl", "# 2\n");
    folder.replace("src/site.tfx", "-one", "-two");
    succeeds(&folder, &LOWER);
    assert!(folder.read("out/site.tf").contains("-two") && folder.read("out/.terraform.lock.hcl") == "# 2\n");
    folder.write("src/.terraform.lock.hcl", "# 3\n");
    assert!(untouched(&folder, &LOWER).contains(".terraform.lock.hcl has been edited"));
}

#[cfg(unix)]
#[test]
fn what_is_not_in_git_in_the_source_is_not_in_the_output() {
    let (folder, home) = (source(), Folder::named("# file: deploy.pem\nplanted\n"));
    folder.write(
        ".gitignore",
        "src/.env\n/src/private/\nsrc/terraform.tfstate\nsrc/.terraform/\n/keys\nsrc/a*\n",
    );
    folder.write("src/.gitignore", "!.keep\n*.tfvars");
    let secrets = [".env", "prod.tfvars", "private/key", "private/.keep", "a [b]* ", "../keys/key"];
    secrets.iter().for_each(|name| folder.write(format!("src/{name}"), "planted\n"));
    for (target, link) in [(home.path(), "src/home"), ("../keys/key".as_ref(), "src/key")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    folder.git(&["init"]);
    succeeds(&folder, &LOWER);
    for name in ["out/terraform.tfstate", "out/.terraform/key"] {
        folder.write(name, "planted");
    }
    folder.git(&["add --all"]);
    let staged =
        std::process::Command::new("git").args(["ls-files", "out"]).current_dir(folder.path()).output();
    let staged = String::from_utf8(staged.unwrap().stdout).unwrap();
    assert_eq!(staged, "out/.gitignore\nout/.tflive-lowered.json\nout/site.tf\n");
    assert!(
        !folder.read("out/.tflive-lowered.json").contains(".env") && folder.read("out/.env") == "planted\n"
    );

    // A clone has none of those files, and is up to date.
    folder.git(&["clean -dfX"]);
    drop(home);
    succeeds(&folder, &CHECK);
}

#[test]
fn runs_at_once_and_beside_a_watcher_leave_a_whole_output() {
    let folder = source();
    let _watcher = Running::start(folder.command(&["lower", "src", "--out", "out", "--watch"]));
    for round in 0..5 {
        let files = (0..40 + round)
            .map(|n| (format!("{n}.tf"), format!("output \"o{n}\" {{\n  value = {round}\n}}\n")));
        files.clone().for_each(|(name, text)| folder.write(format!("src/{name}"), text));
        let runs = [(); 3].map(|()| folder.command(&LOWER).stdout(Stdio::null()).spawn().unwrap());
        assert!(runs.map(|mut run| run.wait().unwrap().success()) == [true; 3]);
        assert!(files.into_iter().all(|(name, text)| folder.read(&format!("out/{name}")) == text));
    }
}
