//! One instance in the plan representation.

use std::fmt::Write;
use std::ops::Range;

use tflive_engine::Value;
use tflive_queries::address::InstanceKey;
use tflive_queries::config::{Mode, PartName, Symbol};
use tflive_queries::{Summary, View};

use super::json::{self, Members};
use crate::Entry;

/// The `resource_changes` entries of a run of instances. `planned_values` repeats parts of each.
pub(super) struct Batch {
    pub text: String,
    pieces: Vec<Pieces>,
}

struct Pieces {
    identity: Range<usize>,
    values: Range<usize>,
    sensitive: Range<usize>,
}

/// The JSON text that the instances of one block share.
#[derive(Default)]
struct Shared {
    /// Up to the instance key in the address.
    before_key: String,
    after_key: String,
    module: String,
    provider: String,
}

impl Shared {
    fn fill(&mut self, view: &View, summary: &Summary) {
        let Symbol::Resource { mode, kind, name } = &summary.symbol else {
            unreachable!("a batch holds instances")
        };
        let Self { before_key, after_key, module, provider } = self;
        [&mut *before_key, after_key, module, provider].into_iter().for_each(String::clear);
        before_key.push_str("\"address\":\"");
        if !summary.module.is_root() {
            let address = summary.module.to_string();
            field(module, ",\"module_address\":", &address);
            json::escaped(before_key, &address);
            before_key.push('.');
        }
        [mode.prefix(), kind, ".", name].into_iter().for_each(|text| json::escaped(before_key, text));
        field(after_key, "\",\"mode\":", if *mode == Mode::Managed { "managed" } else { "data" });
        field(after_key, ",\"type\":", kind);
        field(after_key, ",\"name\":", name);
        field(after_key, ",\"provider_name\":", &view.provider_source(summary));
        if let Some(address) = view.provider(summary) {
            field(provider, ",\"provider\":", &address);
        }
    }

    fn identity(&self, out: &mut String, key: &InstanceKey) {
        out.push_str(&self.before_key);
        match key {
            InstanceKey::Key(_) => json::escaped(out, &key.to_string()),
            _ => drop(write!(out, "{key}")),
        }
        out.push_str(&self.after_key);
        match key {
            InstanceKey::Index(index) => drop(write!(out, ",\"index\":{index}")),
            InstanceKey::Key(key) => field(out, ",\"index\":", key),
            InstanceKey::None | InstanceKey::Placeholder => {}
        }
    }
}

fn field(out: &mut String, label: &str, text: &str) {
    out.push_str(label);
    json::string(out, text);
}

impl Batch {
    /// `entries` are instances of resources or data sources. The text is built in `scratch`, so that the
    /// batch keeps no spare capacity.
    pub fn of(view: &View, entries: &[&Entry], scratch: &mut String) -> Self {
        scratch.clear();
        let mut batch = Self { text: std::mem::take(scratch), pieces: Vec::with_capacity(entries.len()) };
        let mut shared = Shared::default();
        for block in entries.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.summary, &b.summary)) {
            shared.fill(view, &block[0].summary);
            block.iter().for_each(|entry| batch.push(entry, &shared));
        }
        *scratch = batch.text;
        Self { text: scratch.clone(), pieces: batch.pieces }
    }

    fn piece(&mut self, before: &str, write: impl FnOnce(&mut String)) -> Range<usize> {
        self.text.push_str(before);
        let start = self.text.len();
        write(&mut self.text);
        start..self.text.len()
    }

    fn push(&mut self, entry: &Entry, shared: &Shared) {
        let attributes = entry.summary.attributes(entry.instance());
        let members = Members { entries: &attributes, is_open: entry.summary.schema.is_none() };
        let opening = if self.text.is_empty() { "{" } else { ",{" };
        let identity = self.piece(opening, |out| shared.identity(out, &entry.instance().key));
        self.text.push_str(&shared.module);
        let values = self.piece(",\"change\":{\"actions\":[\"create\"],\"before\":null,\"after\":", |out| {
            members.after(out)
        });
        self.piece(",\"after_unknown\":", |out| members.unknown(out));
        let sensitive =
            self.piece(",\"before_sensitive\":false,\"after_sensitive\":", |out| members.sensitive(out));
        self.text.push('}');
        self.text.push_str(&shared.provider);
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
