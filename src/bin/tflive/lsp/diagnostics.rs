//! Keeps the client's diagnostics equal to those of the loaded root modules.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use serde_json::{Value as Json, json};
use tflive::{Diagnostic, Severity};

use super::client::Client;
use super::workspace::{News, Workspace};

#[derive(Default)]
pub struct Published(BTreeMap<PathBuf, Vec<Json>>);

impl Published {
    /// A buffer that was edited is always answered, so that the client knows its version has been seen.
    pub fn update(&mut self, workspace: &Workspace, news: &News, client: &Client) {
        let old = std::mem::replace(&mut self.0, gather(workspace, client));
        let paths: BTreeSet<_> = old.keys().chain(self.0.keys()).chain(&news.edited).collect();
        let is_news = |path: &&PathBuf| news.edited.contains(*path) || old.get(*path) != self.0.get(*path);
        for path in paths.into_iter().filter(is_news) {
            let diagnostics = self.0.get(path).map_or(&[][..], Vec::as_slice);
            let mut params = json!({ "uri": workspace.uri(path), "diagnostics": diagnostics });
            if let Some(buffer) = workspace.buffer(path) {
                params["version"] = buffer.version.into();
            }
            client.notify("textDocument/publishDiagnostics", params);
        }
    }
}

fn gather(workspace: &Workspace, client: &Client) -> BTreeMap<PathBuf, Vec<Json>> {
    let mut files: BTreeMap<PathBuf, Vec<Json>> = BTreeMap::new();
    for project in workspace.roots() {
        let snapshot = project.snapshot();
        for diagnostic in snapshot.diagnostics() {
            let converted = convert(&diagnostic, workspace, client);
            if let Some(location) = diagnostic.location() {
                files.entry(location.path().to_owned()).or_default().push(converted);
                continue;
            }
            // One that concerns no file goes to the top of every open file that it affects.
            for (path, _) in
                workspace.buffers().filter(|(path, _)| matches!(snapshot.document(path), Ok(Some(_))))
            {
                files.entry(path.clone()).or_default().push(converted.clone());
            }
        }
    }
    if workspace.roots().len() > 1 {
        for diagnostics in files.values_mut() {
            let mut seen = HashSet::new();
            diagnostics.retain(|diagnostic| seen.insert(diagnostic.to_string()));
        }
    }
    files
}

fn convert(diagnostic: &Diagnostic, workspace: &Workspace, client: &Client) -> Json {
    let start = json!({ "line": 0, "character": 0 });
    let range =
        diagnostic.location().map(|location| workspace.location(location, client.encoding)["range"].take());
    let mut converted = json!({
        "range": range.unwrap_or_else(|| json!({ "start": start, "end": start })),
        "severity": match diagnostic.severity() {
            Severity::Error => 1,
            Severity::Warning => 2,
            _ => 3,
        },
        "code": diagnostic.code(),
        "source": "tflive",
        "message": format!("{}\n{}", diagnostic.summary(), diagnostic.detail()).trim_end(),
    });
    if diagnostic.related().len() > 0 {
        let step = |(location, note)| json!({ "location": workspace.location(location, client.encoding), "message": note });
        converted["relatedInformation"] = diagnostic.related().map(step).collect();
    }
    converted
}
