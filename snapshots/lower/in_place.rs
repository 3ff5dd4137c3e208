//! `.tfx` files, and `tflive lower` with no `--out`.

use std::fs;

use insta::assert_snapshot;
use tflive::{Edit, Options, Project};

use super::{names, succeeds, untouched};
use crate::live::watch::Running;
use crate::support::{Folder, in_repository, listing, tflive_in};

const SITE: &str = r#"resource "terraform_data" "site" {
  locals {
    name = "${nameof(self)}-one"
  }
      input=local.name
}
output "name" {
  value = terraform_data.site.input
}
"#;

const POOL: &str = r#"
# file: app/main.tfx
module "pool" {
  source = "../pool"
  config = { size = 2, banner = join(",", module.pool.names) }
}
# file: pool/nodes.tf
variable "config" {
  type = object({ size = number, banner = string })
}
output "names" {
  value = [for index in range(var.config.size) : "node-${index}"]
}
"#;

fn site() -> Folder {
    Folder::named(&format!("# file: main.tfx\n{SITE}"))
}

fn rename(folder: &Folder, from: &str, to: &str) {
    fs::rename(folder.path().join(from), folder.path().join(to)).unwrap();
}

#[test]
fn a_file_is_generated_beside_each_source() {
    let call = "module \"site\" {\n  source = \"../modules/site\"\n}\n";
    let folder = Folder::named(&format!("# file: app/main.tf\n{call}# file: modules/site/main.tfx\n{SITE}"));
    let values = succeeds(&folder, &["eval", "app", "--json"]);
    assert!(values.contains("site-one") && values.contains("\"diagnostics\":[]"), "{values}");
    let mut seen = vec![untouched(&folder, &["lower", "app", "--check"]), folder.run(&["lower", "app"])];
    seen.extend([untouched(&folder, &["lower", "app", "--check"]), untouched(&folder, &["lower", "app"])]);
    assert_eq!(names(&folder, ""), ["app/main.tf", "modules/site/main.tf", "modules/site/main.tfx"]);
    assert_eq!(succeeds(&folder, &["eval", "app", "--json"]), values);
    // The header is stored in users' repositories, so this text must be understood for ever.
    assert_snapshot!(format!("{}\n\n{}", seen.join("\n"), folder.read("modules/site/main.tf")));
}

#[test]
fn a_file_that_was_edited_or_written_by_hand_is_replaced_only_by_force() {
    let folder = site();
    folder.write("gone.tfx", "locals {}\n");
    succeeds(&folder, &["lower"]);
    folder.replace("main.tf", "-one", "-hotfix");
    folder.replace("gone.tf", "{}", "{\n  mine = 1\n}");
    fs::remove_file(folder.path().join("gone.tfx")).unwrap();
    for name in ["a.tfx", "b.tfx", "b.tf"] {
        folder.write(name, "locals {}\n");
    }
    assert_snapshot!([untouched(&folder, &["lower"]), folder.run(&["lower", "--force"])].join("\n"));
    assert!(folder.read("main.tf").contains("-one"));
}

#[test]
fn the_file_of_a_renamed_source_goes_and_a_link_to_one_stays() {
    let folder = site();
    succeeds(&folder, &["lower"]);
    folder.write("app/main.tf", "module \"copy\" {\n  source = \"./copy\"\n}\n");
    folder.write("app/copy/main.tf", folder.read("main.tf"));
    assert!(untouched(&folder, &["lower", "app"]).ends_with("status 0"), "a copied module is kept");
    fs::remove_dir_all(folder.path().join("app")).unwrap();

    rename(&folder, "main.tfx", "site.tfx");
    assert!(folder.run(&["check"]).contains("`main.tf` was generated from a file that is gone"));
    assert!(succeeds(&folder, &["lower"]).contains("removed main.tf"));
    assert_eq!(names(&folder, ""), ["site.tf", "site.tfx"]);
    #[cfg(unix)]
    {
        folder.write("other/main.tf", "");
        std::os::unix::fs::symlink("../site.tf", folder.path().join("other/site.tf")).unwrap();
        assert!(untouched(&folder, &["lower", "other"]).ends_with("status 0"));
    }
}

#[test]
fn a_checkout_with_other_line_endings_is_up_to_date() {
    let folder = site();
    folder.write("main.tfx", format!("\u{feff}{SITE}"));
    succeeds(&folder, &["lower"]);
    for name in ["main.tf", "main.tfx"] {
        folder.replace(name, "\n", "\r\n");
        succeeds(&folder, &["lower", "--check"]);
    }
    folder.replace("main.tfx", "-one", "-two");
    succeeds(&folder, &["lower"]);
    assert!(!folder.read("main.tf").replace("\r\n", "").contains(['\n', '\u{feff}']));
}

#[test]
fn a_source_that_git_ignores_is_not_published() {
    let folder = site();
    folder.git(&["init"]);
    folder.write(".gitignore", "main.tfx\n");
    assert!(untouched(&folder, &["lower"]).contains("main.tf would be seen by git"));
    folder.write(".gitignore", "main.tf*\n");
    succeeds(&folder, &["lower"]);
}

#[test]
fn strict_mode_rejects_a_stale_file_after_each_edit() {
    let folder = site();
    let mut project = Project::open(folder.path(), Options::new().strict(true)).unwrap();
    let is_stale = |project: &Project| listing(&project.snapshot()).contains("Error[stale-generated-file]");
    assert!(is_stale(&project));
    succeeds(&folder, &["lower"]);
    project.apply(Edit::new().refresh("main.tf")).unwrap();
    assert!(project.snapshot().diagnostics().is_empty());
    project.apply(Edit::new().write("main.tfx", SITE.replace("-one", "-two"))).unwrap();
    assert!(is_stale(&project));
    assert_eq!(project.snapshot().value_at("output.name").unwrap().as_str(), Some("site-two"));
    project.apply(Edit::new().delete("main.tfx")).unwrap();
    assert!(is_stale(&project));
}

#[test]
fn a_plain_file_or_a_shared_module_is_not_rewritten() {
    let folder = Folder::named(POOL);
    let mut seen = vec![untouched(&folder, &["lower", "app"])];
    rename(&folder, "pool/nodes.tf", "pool/nodes.tfx");
    folder.write("other/main.tf", "module \"pool\" {\n  source = \"../pool\"\n}\n");
    seen.push(untouched(&folder, &["lower", "app"]));
    fs::remove_dir_all(folder.path().join("other")).unwrap();
    seen.extend([folder.run(&["lower", "app"]), folder.run(&["check", "app", "--strict"])]);
    assert_snapshot!(seen.join("\n"));
}

#[test]
fn a_downloaded_module_is_read_as_terraform_reads_it() {
    let folder = site();
    succeeds(&folder, &["lower"]);
    folder.write("app/main.tf", "module \"site\" {\n  source = \"acme/site/any\"\n}\n");
    let record = r#"{"Modules": [{"Key": "site", "Dir": ".terraform/modules/site"}]}"#;
    folder.write("app/.terraform/modules/modules.json", record);
    folder.write("app/.terraform/modules/site/main.tf", folder.read("main.tf"));
    folder.write("app/.terraform/modules/site/main.tfx", SITE.replace("-one", "-unpublished"));
    assert!(succeeds(&folder, &["eval", "app", "--strict"]).contains("site-one"));
    assert!(untouched(&folder, &["lower", "app"]).ends_with("status 0"));
}

#[test]
fn watching_follows_edits() {
    let folder = site();
    let running = Running::start(folder.command(&["lower", "--watch"]));
    for (old, new) in [("-one", "-two"), ("-two", "-three")] {
        while !running.line().contains("up to date") || !folder.read("main.tf").contains(old) {}
        folder.replace("main.tfx", old, new);
    }
    while !running.line().contains("up to date") || !folder.read("main.tf").contains("-three") {}
}

#[test]
fn the_example_is_up_to_date() {
    let mut check = tflive_in(&in_repository("examples/network"), &["check", "--strict"]);
    assert!(check.output().unwrap().status.success());
}
