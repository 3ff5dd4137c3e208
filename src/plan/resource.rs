//! One instance in the plan representation.

use std::fmt::Write;
use std::ops::Range;

use tflive_engine::Value;
use tflive_queries::View;
use tflive_queries::address::InstanceKey;
use tflive_queries::config::{Mode, PartName, Symbol};

use super::json::{self, Members};
use crate::Entry;

/// The `resource_changes` entries of a run of instances. `planned_values` repeats parts of each.
#[derive(Default)]
pub(super) struct Batch {
    pub text: String,
    pieces: Vec<Pieces>,
}

struct Pieces {
    identity: Range<usize>,
    values: Range<usize>,
    sensitive: Range<usize>,
}

impl Batch {
    /// `entries` are instances of resources or data sources.
    pub fn of(view: &View, entries: &[&Entry]) -> Self {
        let mut batch = Self::default();
        for block in entries.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.summary, &b.summary)) {
            let summary = &block[0].summary;
            let (module, provider) = (summary.module.to_string(), view.provider(summary));
            let source = view.provider_source(summary);
            for entry in block {
                batch.push(entry, &module, provider.as_deref(), &source);
            }
        }
        batch
    }

    fn piece(&mut self, before: &str, write: impl FnOnce(&mut String)) -> Range<usize> {
        self.text.push_str(before);
        let start = self.text.len();
        write(&mut self.text);
        start..self.text.len()
    }

    fn push(&mut self, entry: &Entry, module: &str, provider: Option<&str>, source: &str) {
        let attributes = entry.summary.attributes(entry.instance());
        let members = Members { entries: &attributes, is_open: entry.summary.schema.is_none() };
        let opening = if self.text.is_empty() { "{" } else { ",{" };
        let identity = self.piece(opening, |out| identity(out, entry, module, source));
        if !module.is_empty() {
            self.piece(",\"module_address\":", |out| json::string(out, module));
        }
        let values = self.piece(",\"change\":{\"actions\":[\"create\"],\"before\":null,\"after\":", |out| {
            members.after(out)
        });
        self.piece(",\"after_unknown\":", |out| members.unknown(out));
        let sensitive =
            self.piece(",\"before_sensitive\":false,\"after_sensitive\":", |out| members.sensitive(out));
        self.text.push('}');
        if let Some(provider) = provider {
            self.piece(",\"provider\":", |out| json::string(out, provider));
        }
        additions(&mut self.text, entry);
        self.text.push('}');
        self.pieces.push(Pieces { identity, values, sensitive });
    }

    /// Each instance as `planned_values` has it.
    pub fn planned_values(&self) -> impl Iterator<Item = [&str; 7]> {
        self.pieces.iter().map(|pieces| {
            let piece = |range: &Range<usize>| &self.text[range.clone()];
            let (identity, values, sensitive) =
                (piece(&pieces.identity), piece(&pieces.values), piece(&pieces.sensitive));
            ["{", identity, ",\"values\":", values, ",\"sensitive_values\":", sensitive, "}"]
        })
    }
}

fn identity(out: &mut String, entry: &Entry, module: &str, source: &str) {
    let (symbol, key) = (&entry.summary.symbol, &entry.instance().key);
    let Symbol::Resource { mode, kind, name } = symbol else { unreachable!("a batch holds instances") };
    let address = format!("{module}{}{symbol}{key}", if module.is_empty() { "" } else { "." });
    let mode = if *mode == Mode::Managed { "managed" } else { "data" };
    let fields = [
        ("\"address\":", address.as_str()),
        (",\"mode\":", mode),
        (",\"type\":", kind),
        (",\"name\":", name),
        (",\"provider_name\":", source),
    ];
    for (label, text) in fields {
        out.push_str(label);
        json::string(out, text);
    }
    match key {
        InstanceKey::Index(index) => drop(write!(out, ",\"index\":{index}")),
        InstanceKey::Key(key) => {
            out.push_str(",\"index\":");
            json::string(out, key);
        }
        InstanceKey::None | InstanceKey::Placeholder => {}
    }
}

pub(super) fn masked(out: &mut String, value: Option<&Value>) {
    out.push('{');
    json::with_masks(out, value);
    out.push('}');
}

fn additions(out: &mut String, entry: &Entry) {
    let locals = entry.summary.parts(entry.instance()).filter_map(|(part, value)| match part {
        PartName::Local(name) => Some((name.as_str(), value)),
        _ => None,
    });
    let mut locals = locals.peekable();
    if locals.peek().is_some() {
        out.push_str(",\"locals\":");
        json::object(out, locals, masked);
    }
    if let Some(connection) =
        entry.part(&PartName::Connection).filter(|value| !value.is_some_and(Value::is_null))
    {
        out.push_str(",\"connection\":");
        masked(out, connection);
    }
    if let Some(provisioners) = entry.part(&PartName::Provisioners).flatten().and_then(Value::items) {
        out.push_str(",\"provisioners\":");
        json::array(out, provisioners, provisioner);
    }
}

fn provisioner(out: &mut String, provisioner: &Value) {
    out.push_str("{\"type\":");
    json::string(out, provisioner.get("type").and_then(Value::as_str).unwrap_or_default());
    out.push(',');
    json::with_masks(out, provisioner.get("values"));
    if let Some(connection) = provisioner.get("connection").filter(|connection| !connection.is_null()) {
        out.push_str(",\"connection\":");
        masked(out, Some(connection));
    }
    out.push('}');
}
