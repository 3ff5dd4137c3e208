//! `tflive console` and `tflive completions`.

use std::io::Write;

use insta::assert_snapshot;

use super::watch::Running;
use crate::support::{Folder, transcript};

const FIXTURE: &str = r#"
locals { key = sensitive("hunter2") }
module "m" {
  source = "./m"
  count  = 2
  name   = "m${count.index}"
}
# file: m/main.tf
variable "name" {}
resource "a_b" "c" {
  for_each = { x = 80 }
  locals { label = "${var.name}-${each.key}" }
  port = "p${each.value}"
}
"#;

#[test]
fn expressions_work_in_any_instance() {
    let folder = Folder::new(FIXTURE);
    let run = |scope| {
        folder.run(&["console", "--scope", scope, "-e", "[local.label, self.port]", "-e", "-each.value"])
    };
    assert_snapshot!(["module.m[1].a_b.c[\"x\"]", "module.m[2]"].map(run).join("\n"));
}

#[test]
fn piped_input_may_span_lines_and_goes_on_after_a_mistake() {
    let folder = Folder::new(FIXTURE);
    let lines = "\u{feff}local.key\r\n\r\n# A comment.\nlocal.kye\nmax(\n  1,\n  2,\n)\n<<E\ntext\nE\ntype([1])\n\
                 :scope module.m[0]\nvar.name\n:why module.m[0].var.name\n:nothing\n[1,";
    folder.write("input", lines);
    let input = std::fs::File::open(folder.path().join("input")).unwrap();
    assert_snapshot!(transcript(folder.command(&["console"]).stdin(input)));
}

#[test]
fn a_saved_file_counts_without_a_restart() {
    let folder = Folder::new("locals { a = 1 }");
    let mut console = Running::start(folder.command(&["console"]));
    let mut ask = || {
        writeln!(console.child.stdin.as_mut().unwrap(), "local.a").unwrap();
        console.line()
    };
    assert_eq!(ask(), "1");
    folder.write("main.tf", "locals { a = 2 }");
    // A busy machine may report the save late.
    assert!((0..500).any(|_| ask() == "2"));
}

#[test]
fn completion_scripts_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Folder::new("").run(&["completions", shell]);
        assert!(
            script.contains("watch") && script.contains("exit-code") && script.ends_with("status 0"),
            "{shell}"
        );
    }
}
