//! What the folder, the shell and git around a run decide.

use tflive::Options;

use crate::support::{Folder, assert_values, transcript, valid};

#[test]
fn a_folder_with_no_configuration_does_not_pass() {
    let folder = Folder::named("# file: README.md\nStacks.\n# file: app/main.tf\n");
    assert!(folder.run(&["check"]).contains("there is no configuration in `.`"));
    assert!(
        folder.run(&["eval"]).ends_with("status 2") && folder.run(&["check", "app"]).ends_with("status 0")
    );
}

#[test]
fn files_and_the_lock_file_choose_the_dialect() {
    let tofu = "# file: main.tofu\nlocals { a = tofu.workspace }\n";
    assert!(Folder::named(tofu).run(&["eval"]).starts_with("local.a = \"default\""));
    let both = Folder::new(&format!("locals {{ a = 1 }}\n{tofu}"));
    let shown = both.run(&["eval"]);
    assert!(
        shown.starts_with("local.a = 1") && shown.contains("Terraform does not read `main.tofu`"),
        "{shown}"
    );
    both.write(
        ".terraform.lock.hcl",
        "provider \"registry.opentofu.org/acme/acme\" {\n  version = \"1.0.0\"\n}\n",
    );
    assert_eq!(both.run(&["eval"]), "local.a = \"default\"\n--- exit status 0");
}

#[test]
fn terraforms_flags_in_the_environment_set_variables_under_the_commands_own() {
    let fixture =
        "variable \"a\" {}\nvariable \"b\" {}\nvariable \"c\" {}\n# file: prod.tfvars\na = \"file\"\n";
    let flags = [("TF_CLI_ARGS_plan", "-lock=false -var-file=prod.tfvars -var 'b=two words' -var=c=1")];
    let snapshot = valid(fixture, Options::new().environment(flags).var("c", "own"));
    assert_values(&snapshot, &[("[var.a, var.b, var.c]", r#"["file","two words","own"]"#)]);
}

#[cfg(unix)]
#[test]
fn the_working_folder_keeps_the_link_that_led_there() {
    let text =
        "locals { names = [basename(path.cwd), basename(abspath(\".\")), file(\"${path.cwd}/note\")] }";
    let folder = Folder::named(&format!("# file: common/main.tf\n{text}\n# file: common/note\nhi"));
    let link = folder.path().join("staging");
    std::os::unix::fs::symlink("common", &link).unwrap();
    let shown = transcript(
        crate::support::tflive_in(&link, &["console", "-e", "join(\" \", local.names)"]).env("PWD", &link),
    );
    assert!(shown.starts_with("\"staging staging hi\""), "{shown}");
}

#[cfg(target_os = "linux")]
#[test]
fn two_gigabytes_of_address_space_are_enough() {
    let folder = Folder::new("locals { a = 1 + 2 }");
    let script = "ulimit -v 2000000 && exec \"$0\" eval --threads 4";
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_tflive")]).current_dir(folder.path());
    assert_eq!(transcript(&mut command), "local.a = 3\n--- exit status 0");
}

#[cfg(unix)]
#[test]
fn a_touched_file_that_git_stores_filtered_is_no_change() {
    let folder = Folder::new(
        "output \"hash\" { value = filemd5(\"code.zip\") }\n# file: code.zip\npayload\n# file: .gitattributes\n*.zip filter=pack\n",
    );
    folder.git(&["init"]);
    folder.git(&["config filter.pack.clean base64"]);
    folder.git(&["config filter.pack.smudge cat"]);
    folder.commit();
    let file = std::fs::File::options().write(true).open(folder.path().join("code.zip")).unwrap();
    file.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    assert!(folder.run(&["diff", "--base", "HEAD", "--exit-code"]).ends_with("status 0"));
}
