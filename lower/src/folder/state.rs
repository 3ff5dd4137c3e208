//! Recognises state, which lowering never copies, replaces or removes.

use std::path::{Path, PathBuf};

use tflive_config::files::{normalized, relative};
use tflive_config::supplied::State;
use tflive_config::{Configuration, is_configuration};
use tflive_queries::View;

use super::depends_on_folder;
use super::relocation::{LEAVES_THE_ROOT, leaves};
use crate::Refusal;
use crate::source::Term;

/// Where a root module's backend keeps state on the disk.
#[derive(Clone)]
pub struct StateFiles {
    /// Files and folders, from the root module. They need not exist yet.
    pub names: Vec<String>,
}

impl StateFiles {
    pub fn of(view: &View) -> Result<Self, Refusal> {
        let mut names = vec!["terraform.tfstate".to_owned()];
        let chunks = view.config.files(Configuration::ROOT_FOLDER).flat_map(|(_, file)| &file.chunks);
        let settings = chunks.flat_map(|it| it.chunk.body.blocks()).filter(|it| it.kind.text == "terraform");
        let backends = settings.flat_map(|it| it.body.blocks()).filter(|it| it.kind.text == "backend");
        for backend in backends.filter(|it| it.labels.first().is_some_and(|kind| kind.text == "local")) {
            for term in backend.body.attributes().map(Term::from) {
                let Some(written) = term.expr().as_str() else { continue };
                if leaves(&view.root, &view.root, written) {
                    let place = view.config.place(Configuration::ROOT_FOLDER, term.span());
                    return Err(depends_on_folder(LEAVES_THE_ROOT, place));
                }
                let path: PathBuf = normalized(&view.root.join(written));
                names.extend(path.starts_with(&view.root).then(|| relative(&view.root, &path)));
            }
        }
        let backups: Vec<_> = names.iter().map(|name| format!("{name}.backup")).collect();
        names.extend(backups.into_iter().chain(["terraform.tfstate.d".to_owned()]));
        Ok(Self { names })
    }

    /// Whether a path from the root module is state, a backup of it or its lock, whatever it holds.
    pub fn has_name(&self, name: &str) -> bool {
        let last = name.rsplit('/').next().unwrap_or(name);
        self.names.iter().any(|known| Path::new(name).starts_with(known))
            || last.ends_with(".tfstate")
            || last.contains(".tfstate.") && last.ends_with(".backup")
            || last.starts_with('.') && last.ends_with(".lock.info")
            || last.starts_with("terraform.tfstate") && !is_configuration(last.as_ref())
    }

    pub fn holds(&self, name: &str, contents: &[u8]) -> bool {
        // A saved plan is a zip archive that holds the state, and lists its members at the end.
        let listing = &contents[contents.len().saturating_sub(1 << 20)..];
        let is_plan = contents.starts_with(b"PK") && listing.windows(12).any(|part| part == b"tfstate-prev");
        self.has_name(name) || is_plan || State::is_stored_in(contents)
    }
}
