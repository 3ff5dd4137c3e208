//! What the place of a run says of it: the dialect of its files, the name of its folder, and Terraform's flags.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tflive_engine::Dialect;
use tflive_syntax::Code;

use super::lock::{LOCK_FILE, LockedProvider};
use super::reader::InputReader;
use super::settings::Assignment;
use crate::files::{FileSystem, normalized};
use crate::finding::{Finding, Level, Place};

/// The dialect that the root module's files ask for, unless one is `chosen`.
pub(super) fn dialect(chosen: &Option<Dialect>, reader: &mut InputReader) -> Dialect {
    let mut listed = |suffixes| {
        let mut paths = reader.list(reader.root, suffixes);
        paths.retain(|path| crate::is_configuration(path));
        paths
    };
    // Only a folder with such files is listed again whenever a `.tf` file is edited.
    let tofu = listed(&[".tofu", ".tofu.json"]);
    let is_all_tofu = !tofu.is_empty() && listed(&[".tf", ".tf.json", ".tfx"]).is_empty();
    let locked =
        reader.quiet_text(&reader.root.join(LOCK_FILE)).map(LockedProvider::all_in).unwrap_or_default();
    let is_tofu =
        is_all_tofu || locked.iter().any(|provider| provider.address.starts_with("registry.opentofu.org/"));
    let dialect = chosen.unwrap_or(if is_tofu { Dialect::OpenTofu } else { Dialect::Terraform });
    if let Some(first) = tofu.first().filter(|_| dialect == Dialect::Terraform) {
        let names =
            tofu.iter().map(|path| format!("`{}`", crate::files::relative(reader.root, path).escape_debug()));
        let summary = format!("Terraform does not read {}", names.collect::<Vec<_>>().join(", "));
        let finding =
            Finding::error(Code::IgnoredFiles, summary).level(Level::Notice).at(Place::start_of(first));
        reader.report(finding.detail("To evaluate as OpenTofu does, pass `--dialect opentofu`."));
    }
    dialect
}

/// The root module as the shell names it. Terraform trusts `PWD` where that leads to its working folder.
pub(super) fn shown_root(root: &Path, shell: Option<&String>, files: &dyn FileSystem) -> PathBuf {
    let through_link = || {
        let shell = normalized(Path::new(shell?));
        let real = files.resolve(&shell).filter(|_| shell.is_absolute())?;
        Some(shell.iter().chain(root.strip_prefix(real).ok()?).collect())
    };
    through_link().unwrap_or_else(|| root.to_owned())
}

/// The texts that Terraform puts before the flags of `terraform plan`, in order, each with its variable's name.
pub(super) fn flags_in(environment: &BTreeMap<String, String>) -> Vec<(&'static str, String)> {
    let flags = |name| Some((name, environment.get(name)?.clone()));
    ["TF_CLI_ARGS_plan", "TF_CLI_ARGS"].into_iter().filter_map(flags).collect()
}

/// The `-var` and `-var-file` among such flags.
pub(super) fn assignments((name, flags): &(&str, String), reader: &mut InputReader) -> Vec<Assignment> {
    let Some(words) = shlex::split(flags) else {
        reader.report(Finding::error(Code::Syntax, format!("`{name}` has a quote that is not closed")));
        return Vec::new();
    };
    assignments_in(words.iter().map(String::as_str), reader.root)
}

/// The same among words that are split already. A relative path starts from `root`.
pub(crate) fn assignments_in<'a>(mut words: impl Iterator<Item = &'a str>, root: &Path) -> Vec<Assignment> {
    let mut found = Vec::new();
    while let Some(word) = words.next() {
        let (flag, attached) = word.split_once('=').map_or((word, None), |(flag, text)| (flag, Some(text)));
        let mut text = || attached.or_else(|| words.next());
        found.extend(match flag.trim_start_matches('-') {
            "var" => text()
                .and_then(|text| text.split_once('='))
                .map(|(name, value)| Assignment::Value(name.into(), value.into())),
            "var-file" => text().map(|path| Assignment::File(normalized(&root.join(path)))),
            _ => None,
        });
    }
    found
}
