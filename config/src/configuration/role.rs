//! What a file's name says of its part in a module.

use std::path::{Path, PathBuf};

use tflive_engine::Dialect;

/// How a configuration file is read.
#[derive(Clone, Copy)]
pub(super) struct Role {
    pub is_json: bool,
    pub overrides: bool,
    is_tofu: bool,
}

impl Role {
    /// `None` for a file that is no part of the configuration.
    pub fn of(path: &Path, dialect: Dialect) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy();
        let native = name.strip_suffix(".json");
        let (stem, extension) = native.unwrap_or(&name).rsplit_once('.')?;
        let is_tofu = extension == "tofu" && dialect == Dialect::OpenTofu;
        let overrides = stem == "override" || stem.ends_with("_override");
        let counts = (is_tofu || extension == "tf" || is_extended(path)) && !name.starts_with('.');
        counts.then_some(Self { is_json: native.is_some(), overrides, is_tofu })
    }

    /// The files that are not read where this one exists. A downloaded module is read as Terraform reads it,
    /// so there a generated file hides its source.
    pub fn hidden_files(self, path: &Path, is_downloaded: bool) -> Vec<PathBuf> {
        match (self.is_tofu, self.is_json) {
            (true, true) => vec![path.with_extension("").with_extension("tf.json")],
            (true, false) => vec![path.with_extension("tf"), path.with_extension("tfx")],
            (false, false) if is_extended(path) != is_downloaded => {
                vec![path.with_extension(if is_downloaded { "tfx" } else { "tf" })]
            }
            (false, _) => Vec::new(),
        }
    }
}

/// Whether it is a `.tfx` file, which holds the extended language.
pub fn is_extended(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "tfx")
}

/// Whether a file of this name is part of a module, in any dialect.
pub fn is_configuration(path: &Path) -> bool {
    Role::of(path, Dialect::OpenTofu).is_some()
}

/// The file that Terraform reads for one that tflive reads: `NAME.tf` for `NAME.tfx`, and else the same.
pub fn plain_file(path: &Path) -> PathBuf {
    if is_extended(path) { path.with_extension("tf") } else { path.to_owned() }
}

/// The `.tfx` file that a plain one would be generated from.
pub fn extended_file(path: &Path) -> PathBuf {
    path.with_extension("tfx")
}
