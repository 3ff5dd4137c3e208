//! What stops lowering before it starts, and the proof that its result is plain Terraform.

use std::collections::HashSet;
use std::path::Path;

use tflive_config::files::Overlay;
use tflive_config::finding::{Finding, Level, Place};
use tflive_config::supplied::Settings;
use tflive_config::{Configuration, GraphCycle, ModuleSource, Symbol};
use tflive_queries::{Purpose, Session, View};
use tflive_syntax::Code;

use super::source::Names;
use super::{Refusal, refusal};

pub fn extensions(config: &Configuration) -> impl Iterator<Item = Finding> {
    config.findings().into_iter().filter(|finding| finding.level == Level::Extension)
}

/// Terraform downloads such a module again, so no change to it would last.
pub fn no_downloaded_extensions(config: &Configuration) -> Result<(), Refusal> {
    let folders: HashSet<_> = (config.modules())
        .filter_map(|(_, module)| match module.source {
            ModuleSource::Folder { folder, downloaded: true, .. } => Some(config.folder_path(folder)),
            _ => None,
        })
        .collect();
    let places = extensions(config).filter_map(|finding| finding.place);
    let downloaded =
        places.filter(|place| place.path.parent().is_some_and(|folder| folders.contains(folder)));
    match downloaded.min_by_key(|place| (place.path.clone(), place.range.start)) {
        Some(place) => {
            let detail = "Terraform downloads the module as it is. Publish it lowered, or call a local copy.";
            Err(refusal("cannot lower an extension in a downloaded module", detail, Some(place)))
        }
        None => Ok(()),
    }
}

/// A cycle that is left once every reference is as narrow as it can be has no plain equivalent.
pub fn no_cycles(config: &Configuration, names: &Names) -> Result<(), Refusal> {
    let Some(GraphCycle { members, path, .. }) = config.graph_cycles().into_iter().next() else {
        return Ok(());
    };
    let source = |module| config.module(module).map(|module| &module.source);
    let is_downloaded =
        |module| matches!(source(module), Some(ModuleSource::Folder { downloaded: true, .. }));
    let is_added = |module, symbol: &Symbol| matches!(source(module), Some(ModuleSource::Folder { folder, .. }) if names.is_given(*folder, symbol.name()));
    let detail = if members.iter().any(|(module, _)| is_downloaded(*module)) {
        "It runs through a downloaded module, whose variables and outputs cannot be split."
    } else if path.iter().any(|(_, symbol, _)| matches!(symbol, Symbol::Module(_))) {
        "It needs a whole module call. Terraform tells a module's outputs apart only after a literal instance key."
    } else if path.iter().all(|(module, symbol, _)| is_added(*module, symbol)) {
        "A value depends on itself in another instance or under another key, and Terraform computes all at once."
    } else {
        "Each of these blocks needs the next one as a whole, so Terraform would have no order for them."
    };
    let mut places = path.into_iter().filter_map(|(.., place)| place);
    let mut refusal = refusal("cannot lower this false cycle", detail, places.next());
    refusal.related = places.map(|place| (place, "it goes on here".to_owned())).collect();
    Err(refusal)
}

/// Evaluates another version of the project, once.
pub fn evaluate(root: &Path, files: Overlay, settings: &Settings) -> Result<View, Refusal> {
    let (session, _) = Session::open(root, files, settings.clone(), 0, Purpose::OneShot)
        .map_err(|error| refusal("cannot check the lowered configuration", error.to_string(), None))?;
    Ok(session.view().clone())
}

/// `origin` finds the user's own text for a place in the result.
pub fn is_plain(lowered: &View, origin: impl FnOnce(Place) -> Option<Place>) -> Result<(), Refusal> {
    let errors = lowered.findings.iter().filter(|it| it.level == Level::Error || it.code == Code::FalseCycle);
    match errors.cloned().chain(extensions(&lowered.config)).next() {
        Some(Finding { summary, place, .. }) => {
            Err(refusal("cannot lower this", format!("In the result, {summary}."), place.and_then(origin)))
        }
        None => Ok(()),
    }
}
