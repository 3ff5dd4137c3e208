//! Headless Neovim, set up exactly as `docs/editors.md` says.

use std::path::Path;
use std::process::Command;

use crate::support::{Folder, in_repository, transcript};

const FIXTURE: &str = r#"
locals {
  size  = 2
  names = ["é😀", "pool-${local.size * 2}"]
}
resource "terraform_data" "node" {
  count = local.size
  input = "node-${count.index}"
}
"#;

#[test]
#[ignore = "needs Neovim 0.12 or later as `nvim` on PATH"]
fn neovim_shows_live_values() {
    let manual = std::fs::read_to_string(in_repository("docs/editors.md")).unwrap();
    let set_up = manual.split("```lua\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let (folder, home) = (Folder::new(""), Folder::new(""));
    folder.write("main.tfx", FIXTURE.trim_start());
    home.write(".config/nvim/init.lua", set_up);
    let ours = Path::new(env!("CARGO_BIN_EXE_tflive")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap_or_default();

    let mut neovim = Command::new("nvim");
    neovim.args(["--headless", "-n", "main.tfx", "-S"]).arg(in_repository("snapshots/lsp/neovim.lua"));
    neovim.current_dir(folder.path()).env_clear().env("HOME", home.path());
    neovim.env("PATH", std::env::join_paths([ours].into_iter().chain(std::env::split_paths(&path))).unwrap());
    insta::assert_snapshot!(transcript(&mut neovim));
    assert!(std::fs::read_to_string(folder.path().join("main.tfx")).unwrap().contains("size  = 2"));
}
