//! A false cycle through a module adds variables and outputs to it, which would break callers in other roots.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tflive_config::files::{FileKind, FileSystem, relative};
use tflive_config::{Configuration, FolderId, Symbol, git, is_configuration, repository::called_folders};
use tflive_queries::View;

use crate::{Refusal, refusal};

/// Past this many folders, callers are not looked for.
const MAX_FOLDERS: usize = 100_000;

pub fn keep_their_interface(view: &View, lowered: &Configuration) -> Result<(), Refusal> {
    let config = &view.config;
    let interface = |config: &Configuration, folder: FolderId| {
        let symbols = config.declarations(folder).map(|declaration| &declaration.symbol);
        symbols.filter(|symbol| matches!(symbol, Symbol::Variable(_) | Symbol::Output(_))).count()
    };
    let own = config.local_folders();
    let is_changed = |folder: &&FolderId| interface(config, **folder) != interface(lowered, **folder);
    let changed: Vec<_> = own.iter().filter(is_changed).map(|folder| config.folder_path(*folder)).collect();
    if changed.is_empty() {
        return Ok(());
    }
    let holds_all = |folder: &&Path| changed.iter().all(|module| module.starts_with(folder));
    let common = view.root.ancestors().find(holds_all).unwrap_or(&view.root);
    let own = own.iter().map(|folder| config.folder_path(*folder)).collect();
    let Some((caller, module)) =
        other_caller(view, git::enclosing_tree(common).unwrap_or(common), &own, &changed)
    else {
        return Ok(());
    };
    let [caller, name] = [&caller, &module].map(|path| relative(&view.root, path).escape_debug().to_string());
    let detail = format!(
        "It needs another variable or output in `{name}`, and `{caller}` calls that module too.\n\
         Declare one there yourself, or lower with `--out`."
    );
    let is_in_module =
        |id| config.module(id).and_then(|it| it.folder()).is_some_and(|it| config.folder_path(it) == module);
    let cycle =
        config.graph_cycles().into_iter().find(|cycle| cycle.members.iter().any(|(id, _)| is_in_module(*id)));
    let place = cycle.and_then(|cycle| cycle.path.into_iter().find_map(|(.., place)| place));
    Err(refusal("cannot lower a false cycle through a shared module in place", detail, place))
}

/// A file outside the project's `own` folders that calls one of the modules, and that module.
fn other_caller(
    view: &View,
    top: &Path,
    own: &BTreeSet<&Path>,
    modules: &[&Path],
) -> Option<(PathBuf, PathBuf)> {
    let mut waiting = vec![top.to_owned()];
    for _ in 0..MAX_FOLDERS {
        let folder = waiting.pop()?;
        for (name, kind) in view.files.list(&folder).unwrap_or_default() {
            let path = folder.join(&name);
            if kind == FileKind::Folder && !name.as_encoded_bytes().starts_with(b".") && !path.is_symlink() {
                waiting.push(path);
            } else if is_configuration(&path) && !own.contains(&*folder) {
                let text = view.files.read(&path).unwrap_or_default();
                let mut called = called_folders(&path, &String::from_utf8_lossy(&text)).into_iter();
                if let Some(module) = called.find(|called| modules.contains(&called.as_path())) {
                    return Some((path, module));
                }
            }
        }
    }
    None
}
