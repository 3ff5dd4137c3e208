//! `tflive watch`, through the real binary and the system's file watcher.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{Folder, chain};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A running command, with both of its outputs in one stream of lines.
pub struct Running {
    pub child: Child,
    lines: Receiver<String>,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().try_for_each(|line| sender.send(line.ok()?).ok())
        });
        Self { child: command.spawn().unwrap(), lines }
    }

    pub fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("the command prints another line")
    }

    fn watching(folder: &Folder, arguments: &[&str]) -> Self {
        let running = Self::start(folder.command(&[&["watch", "--json"], arguments].concat()));
        assert_eq!(running.revision()["revision"], 0);
        running
    }

    fn revision(&self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    /// On a busy machine the steps of one edit may be seen apart, so earlier revisions are passed over.
    fn sees(&self, address: &str, after: impl Into<Value>) {
        let after = after.into();
        let is_wanted = |change: &Value| change["address"] == address && change["after"] == after;
        while !self.revision()["changes"].as_array().unwrap().iter().any(is_wanted) {}
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// As careful editors do, so that no half-written file is ever seen.
fn save(folder: &Folder, name: &str, text: impl AsRef<[u8]>) {
    let temporary = format!("{name}.tmp");
    folder.write(&temporary, text);
    fs::rename(folder.path().join(temporary), folder.path().join(name)).unwrap();
}

const SERVERS: &str = r#"resource "terraform_data" "a" {
  count = 2
  input = { name = "x${count.index}" }
}
"#;

#[test]
fn a_comment_costs_nothing_and_other_files_are_no_revision() {
    let folder = Folder::new(SERVERS);
    let watch = Running::watching(&folder, &[]);
    folder.write("notes.log", "text");
    folder.write(".main.tf.swp", "text");
    save(&folder, "main.tf", format!("# A comment.\n{SERVERS}"));
    let revision = watch.revision();
    assert_eq!(json!([revision["revision"], revision["evaluated"], revision["changes"]]), json!([1, 0, []]));

    save(&folder, "main.tf", SERVERS.replace("\"x${count.index}\"", "[\"y\", \"x1\"][count.index]"));
    let change = json!({"address": "terraform_data.a[0].input.name", "action": "update", "before": "x0", "after": "y"});
    assert_eq!(watch.revision()["changes"], json!([change]));
}

#[test]
fn text_shows_one_error_for_a_half_typed_block_and_then_compares_with_the_last_good_values() {
    let folder = Folder::new(SERVERS);
    let watch = Running::start(folder.command(&["watch"]));
    let mut text = String::new();
    let mut read_revision = || loop {
        let line = watch.line();
        let totals = line.rsplit_once(" (").filter(|_| line.ends_with(" ms)")).map(|(totals, _)| totals);
        text += &format!("{}\n", totals.unwrap_or(&line));
        if totals.is_some() {
            break;
        }
    };
    read_revision();
    save(&folder, "main.tf", SERVERS.replace("\" \"a\" {", "\" \"a {"));
    read_revision();
    save(&folder, "main.tf", SERVERS.replace("= 2", "= 3").replace("\"x", "\"y"));
    read_revision();
    save(&folder, "main.tf", "locals { key = sensitive(\"hunter2\") }");
    read_revision();
    assert_snapshot!(text);
}

#[test]
fn every_kind_of_input_is_watched() {
    let folder = Folder::new(
        r#"
# file: root/main.tf
variable "size" { default = 0 }
module "m" { source = "../team/m" }
data "a_b" "c" {}
output "all" {
  value = {
    size  = var.size
    m     = module.m.value
    text  = templatefile("templates/t.tftpl", {})
    files = length(fileset("assets", "**"))
    data  = data.a_b.c.id
  }
}
# file: root/templates/t.tftpl
# file: team/m/main.tf
output "value" { value = 1 }
# file: mocks/a.tfmock.hcl
"#,
    );
    let watch = Running::watching(&folder, &["root", "--mocks", "mocks/a.tfmock.hcl"]);
    folder.write("root/new.auto.tfvars", "size = 1");
    watch.sees("output.all.size", 1);
    fs::remove_file(folder.path().join("root/new.auto.tfvars")).unwrap();
    watch.sees("output.all.size", 0);
    folder.write("team/m/main.tf", "output \"value\" { value = 2 }");
    watch.sees("output.all.m", 2);
    folder.write("root/templates/t.tftpl", "hello");
    watch.sees("output.all.text", "hello");
    folder.write("root/assets/deep/er/a.txt", "");
    watch.sees("output.all.files", 1);
    folder.write("root/assets/deep/er/b.txt", "");
    watch.sees("output.all.files", 2);
    folder.write("mocks/a.tfmock.hcl", "mock_data \"a_b\" {\n  defaults = { id = \"i\" }\n}");
    watch.sees("output.all.data", "i");
}

const CALLER: &str =
    "module \"m\" { source = \"./modules/m\" }\n# file: modules/m/main.tf\nlocals { a = 1 }\n";

#[test]
fn a_folder_that_is_replaced_is_still_watched() {
    let folder = Folder::new(CALLER);
    let (watch, path) = (Running::watching(&folder, &[]), |name| folder.path().join(name));
    folder.write("next/m/main.tf", "locals { a = 2 }");
    fs::rename(path("modules"), path("old")).unwrap();
    fs::rename(path("next"), path("modules")).unwrap();
    watch.sees("module.m.local.a", 2);
    fs::remove_dir_all(path("modules")).unwrap();
    while watch.revision()["diagnostics"] == json!([]) {}
    folder.write("modules/m/main.tf", "locals { a = 3 }");
    watch.sees("module.m.local.a", 3);
    folder.write("modules/m/main.tf", "locals { a = 4 }");
    watch.sees("module.m.local.a", 4);
}

#[test]
fn a_checkout_is_seen() {
    let folder = Folder::new("locals { a = 0 }");
    folder.git(&["init -b main", "add .", "commit -m one", "switch -c other"]);
    crate::support::files(CALLER).iter().for_each(|(name, text)| folder.write(name, text));
    folder.git(&["add .", "commit -m two"]);
    let watch = Running::watching(&folder, &[]);
    for _ in 0..2 {
        folder.git(&["checkout main"]);
        watch.sees("local.a", 0);
        folder.git(&["checkout other"]);
        watch.sees("module.m.local.a", 1);
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_may_be_pointed_elsewhere() {
    let folder = Folder::new(
        r#"
# file: root/main.tf
module "m" { source = "./m" }
# file: team/common.tf
locals { common = 1 }
# file: v1/main.tf
locals { a = 1 }
# file: v2/main.tf
locals { a = 3 }
"#,
    );
    let link = |target, name| std::os::unix::fs::symlink(target, folder.path().join(name)).unwrap();
    link("../team/common.tf", "root/common.tf");
    link("../v1", "root/m");
    let watch = Running::watching(&folder, &["root"]);
    save(&folder, "team/common.tf", "locals { common = 2 }");
    watch.sees("local.common", 2);
    save(&folder, "v1/main.tf", "locals { a = 2 }");
    watch.sees("module.m.local.a", 2);
    link("../v2", "root/next");
    fs::rename(folder.path().join("root/next"), folder.path().join("root/m")).unwrap();
    watch.sees("module.m.local.a", 3);
    save(&folder, "v2/main.tf", "locals { a = 4 }");
    watch.sees("module.m.local.a", 4);
}

#[test]
#[ignore = "slow in a debug build"]
fn a_chain_of_a_hundred_thousand_locals_is_watched() {
    let folder = Folder::new(&chain(100_000, " + 1", "0"));
    let watch = Running::watching(&folder, &[]);
    save(&folder, "main.tf", chain(100_000, " + 1", "7"));
    watch.sees("local.a0", 100_007);
}
