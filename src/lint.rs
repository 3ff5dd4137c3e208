//! Declarations that nothing reads.

use std::collections::HashMap;
use std::path::Path;

use tflive_config::finding::{Finding, Level};
use tflive_config::{Configuration, FolderId, Mode, Symbol, Target};
use tflive_syntax::Code;

use crate::{Diagnostic, Error, Snapshot};

impl Snapshot {
    /// A warning for each variable, local and data source that nothing reads, outside downloaded modules.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn lints(&self) -> Result<Vec<Diagnostic>, Error> {
        self.lints_beside(None)
    }

    /// Only those in one file, if it is given.
    pub(crate) fn lints_beside(&self, file: Option<&Path>) -> Result<Vec<Diagnostic>, Error> {
        let mut findings = self.read(|view| {
            let mut folders = view.config.local_folders();
            // A line that does not parse may be the one that reads it.
            folders
                .retain(|folder| view.config.files(*folder).all(|(_, file)| file.errors().next().is_none()));
            folders.retain(|folder| {
                file.is_none_or(|path| view.config.file(path).is_some_and(|(own, _)| own == *folder))
            });
            Vec::from_iter(folders.into_iter().flat_map(|folder| unused(&view.config, folder, file)))
        })?;
        findings.sort_by_key(|it| it.place.as_ref().map(|place| (place.path.clone(), place.range.start)));
        Ok(Diagnostic::all(self, &findings))
    }
}

fn unused(config: &Configuration, folder: FolderId, file: Option<&Path>) -> Vec<Finding> {
    let candidates = config.declarations(folder).filter(|it| {
        // Those that are constant may be read by a `source` or a backend.
        matches!(
            it.symbol,
            Symbol::Variable(_) | Symbol::Local(_) | Symbol::Resource { mode: Mode::Data, .. }
        ) && !it.outline.constant
    });
    let mut unread: HashMap<_, _> = (candidates
        .filter_map(|it| Some((&it.symbol, config.place(folder, it.header)?))))
    .filter(|(_, place)| file.is_none_or(|path| *place.path == *path))
    .collect();
    for declaration in config.declarations(folder) {
        if unread.is_empty() {
            break;
        }
        declaration.visit_references(&mut |reference| {
            if let Target::Symbol(symbol) = reference.target
                && symbol != declaration.symbol
            {
                unread.remove(&symbol);
            }
        });
        declaration.mentions().iter().for_each(|mention| drop(unread.remove(&mention.symbol)));
    }
    let warning = |(symbol, place)| {
        Finding::error(Code::UnusedDeclaration, format!("nothing reads `{symbol}`"))
            .level(Level::Warning)
            .at(place)
    };
    unread.into_iter().map(warning).collect()
}
