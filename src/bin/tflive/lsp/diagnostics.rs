//! Keeps the client's diagnostics equal to those of the loaded roots and tests.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use gen_lsp_types::{self as lsp, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Uri};
use serde_json::{Value as Json, json};
use tflive::editor::real_path;
use tflive::{Diagnostic, Severity};

use super::Server;
use super::files::Files;

#[derive(Default)]
pub struct Published(HashMap<Uri, Vec<Json>>);

impl Server {
    /// A buffer that was edited is always answered, so that the client knows its version has been seen.
    pub(super) fn publish(&mut self, edited: &BTreeSet<PathBuf>) {
        let new = self.gather();
        let (old, new, buffers) =
            (std::mem::replace(&mut self.published.0, new), &self.published.0, self.files.buffers());
        let edited =
            BTreeSet::from_iter(buffers.iter().filter(|it| edited.contains(&it.real)).map(|it| &it.uri));
        let uris = BTreeSet::from_iter(old.keys().chain(new.keys()).chain(edited.iter().copied()));
        for uri in uris.into_iter().filter(|uri| edited.contains(uri) || old.get(*uri) != new.get(*uri)) {
            let mut params =
                json!({ "uri": uri, "diagnostics": new.get(uri).map_or(&[][..], Vec::as_slice) });
            if let Some(buffer) = buffers.iter().find(|buffer| buffer.uri == *uri) {
                params["version"] = buffer.version.into();
            }
            self.client.notify("textDocument/publishDiagnostics", params);
        }
    }

    fn gather(&self) -> HashMap<Uri, Vec<Json>> {
        let (files, mut all, mut seen) = (&self.files, HashMap::<_, Vec<_>>::new(), HashSet::new());
        let mut add = |uri: Uri, converted: Json| {
            if seen.insert((uri.clone(), converted.to_string())) {
                all.entry(uri).or_default().push(converted);
            }
        };
        let mut placed = Vec::from_iter(self.suites.diagnostics().cloned());
        for snapshot in self.roots.snapshots() {
            for diagnostic in snapshot.diagnostics() {
                // One that concerns no file goes to the top of every open file that it affects.
                let affected = files.buffers().iter().filter(|it| {
                    diagnostic.location().is_none() && matches!(snapshot.document(&it.real), Ok(Some(_)))
                });
                affected.for_each(|buffer| add(buffer.uri.clone(), json!(convert(&diagnostic, files))));
                placed.push(diagnostic);
            }
        }
        let inputs = files.buffers().iter().filter_map(|it| self.roots.reader(&it.real)?.input(&it.real));
        for diagnostic in placed.into_iter().chain(inputs.flat_map(|input| input.diagnostics())) {
            let Some(real) = diagnostic.location().map(|location| real_path(location.path())) else {
                continue;
            };
            let names =
                files.buffers().iter().filter(|buffer| buffer.real == real).map(|buffer| buffer.uri.clone());
            names.chain([files.uri(&real)]).for_each(|uri| add(uri, json!(convert(&diagnostic, files))));
        }
        for buffer in files.buffers() {
            for lint in self.lints(&buffer.real) {
                let (severity, tags) =
                    (Some(DiagnosticSeverity::Hint), Some(vec![DiagnosticTag::Unnecessary]));
                add(buffer.uri.clone(), json!(lsp::Diagnostic { severity, tags, ..convert(&lint, files) }));
            }
        }
        all
    }

    /// Those on which all roots agree. A linked file may be read by a root that is not loaded.
    fn lints(&self, real: &std::path::Path) -> Vec<Diagnostic> {
        let each =
            self.roots.documents(real).into_iter().map(|(_, document)| document.lints().unwrap_or_default());
        let mut agreed = each
            .reduce(|mut all, own| {
                all.retain(|lint| own.iter().any(|it| it.summary() == lint.summary()));
                all
            })
            .unwrap_or_default();
        agreed.retain(|lint| {
            self.roots.others(real).is_empty() || lint.location().is_some_and(|it| it.path() == real)
        });
        agreed
    }
}

fn convert(diagnostic: &Diagnostic, files: &Files) -> lsp::Diagnostic {
    let step = |(location, note): (_, &str)| DiagnosticRelatedInformation {
        location: files.location(location),
        message: note.to_owned(),
    };
    lsp::Diagnostic {
        range: diagnostic.location().map(|location| files.location(location).range).unwrap_or_default(),
        severity: Some(match diagnostic.severity() {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            _ => DiagnosticSeverity::Information,
        }),
        code: Some(diagnostic.code().to_owned().into()),
        source: Some("tflive".to_owned()),
        message: format!("{}\n{}", diagnostic.summary(), diagnostic.detail()).trim_end().to_owned().into(),
        related_information: (diagnostic.related().len() > 0)
            .then(|| diagnostic.related().map(step).collect()),
        code_description: None,
        tags: None,
        data: None,
    }
}
