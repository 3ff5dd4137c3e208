//! One instance in the plan representation.

use std::io::{self, Write};
use std::ops::Range;

use tflive_config::address::InstanceKey;
use tflive_config::{PartName, Symbol};
use tflive_engine::{Value, quote};
use tflive_providers::UnknownTypes;
use tflive_queries::{BlockSummary, View};
use tflive_syntax::Name;

use super::json;
use super::masks::Masked;
use super::sections::Item;

/// The `resource_changes` entries of a run of instances. `planned_values` repeats parts of each.
pub(super) struct Batch {
    pub text: String,
    pieces: Vec<Pieces>,
}

struct Pieces {
    identity: Range<usize>,
    values: Range<usize>,
    sensitive: Range<usize>,
    schema_version: u64,
}

/// The JSON text that neighbouring instances share.
#[derive(Default)]
struct Shared<'a> {
    block: Option<&'a BlockSummary>,
    /// Up to the block's name in the address.
    before_name: String,
    before_key: String,
    after_key: String,
    module: String,
    provider_source: String,
    provider: String,
    schema_version: u64,
}

impl<'a> Shared<'a> {
    fn enter(&mut self, view: &View, block: &'a BlockSummary) {
        let Symbol::Resource { mode, kind, name } = &block.symbol else {
            unreachable!("a batch holds instances")
        };
        let neighbour = self.block.replace(block).filter(|previous| previous.is_beside(block));
        if neighbour.is_none() {
            self.enter_module(block);
        }
        if neighbour.is_none_or(|previous| previous.outline.provider != block.outline.provider) {
            self.enter_provider(view, block);
        }
        self.schema_version = view.lazy_type(block).map_or(0, |lazy| lazy.version);
        let Self { before_key, after_key, .. } = self;
        before_key.clone_from(&self.before_name);
        [mode.prefix(), kind, ".", name].into_iter().for_each(|text| json::escaped(before_key, text));
        after_key.clear();
        field(after_key, "\",\"mode\":", mode.name());
        field(after_key, ",\"type\":", kind);
        field(after_key, ",\"name\":", name);
        after_key.push_str(&self.provider_source);
    }

    fn enter_module(&mut self, block: &BlockSummary) {
        self.before_name.replace_range(.., "\"address\":\"");
        self.module.clear();
        if !block.module.is_root() {
            let address = block.module.to_string();
            field(&mut self.module, ",\"module_address\":", &address);
            json::escaped(&mut self.before_name, &address);
            self.before_name.push('.');
        }
    }

    fn enter_provider(&mut self, view: &View, block: &BlockSummary) {
        self.provider_source.clear();
        field(&mut self.provider_source, ",\"provider_name\":", &view.provider_source(block));
        self.provider.clear();
        if let Some(address) = view.provider(block) {
            field(&mut self.provider, ",\"provider\":", &address);
        }
    }

    fn identity(&self, out: &mut String, key: &InstanceKey) {
        out.push_str(&self.before_key);
        match key {
            InstanceKey::None => out.push_str(&self.after_key),
            InstanceKey::Placeholder => out.extend(["[*]", &self.after_key]),
            InstanceKey::Index(index) => {
                let mut buffer = itoa::Buffer::new();
                let index = buffer.format(*index);
                out.extend(["[", index, "]", &self.after_key, ",\"index\":", index]);
            }
            InstanceKey::Key(key) => {
                out.push('[');
                json::escaped(out, &quote(key));
                out.extend(["]", &self.after_key]);
                field(out, ",\"index\":", key);
            }
        }
    }
}

fn field(out: &mut String, label: &str, text: &str) {
    out.push_str(label);
    json::string(out, text);
}

/// Buffers that a thread keeps between batches, so that a batch has no spare capacity.
#[derive(Clone, Default)]
pub(super) struct Scratch {
    text: String,
    masked: Masked,
}

impl Scratch {
    fn push(&mut self, item: Item, shared: &Shared) -> Pieces {
        let Self { text, masked } = self;
        let is_open = item.summary.resource_type.is_none();
        masked.object(|masked| {
            let write = |name: &Name, value: &Value| masked.member(name, value, is_open);
            item.summary.visit_attributes(item.instance, UnknownTypes::Unneeded, write);
        });
        text.push_str(if text.is_empty() { "{" } else { ",{" });
        let start = text.len();
        shared.identity(text, &item.instance.key);
        let identity = start..text.len();
        text.push_str(&shared.module);
        let opening = match item.summary.symbol.is_managed() {
            true => ",\"change\":{\"actions\":[\"create\"],\"before\":null,\"after\":",
            false => ",\"change\":{\"actions\":[\"read\"],\"before\":null,\"after\":",
        };
        let values = piece(text, opening, &masked.after);
        piece(text, ",\"after_unknown\":", &masked.unknown);
        let sensitive = piece(text, ",\"before_sensitive\":false,\"after_sensitive\":", &masked.sensitive);
        text.push('}');
        text.push_str(&shared.provider);
        additions(text, item, masked);
        text.push('}');
        Pieces { identity, values, sensitive, schema_version: shared.schema_version }
    }
}

#[inline]
fn piece(out: &mut String, label: &str, text: &str) -> Range<usize> {
    out.push_str(label);
    out.push_str(text);
    out.len() - text.len()..out.len()
}

impl Batch {
    /// `items` are instances of resources or data sources.
    pub fn of(view: &View, items: &[Item], scratch: &mut Scratch) -> Self {
        scratch.text.clear();
        let (mut shared, mut pieces) = (Shared::default(), Vec::with_capacity(items.len()));
        for block in items.chunk_by(|a, b| std::ptr::eq(a.summary, b.summary)) {
            shared.enter(view, block[0].summary);
            pieces.extend(block.iter().map(|item| scratch.push(*item, &shared)));
        }
        Self { text: scratch.text.clone(), pieces }
    }

    /// Each instance as `planned_values` and a state have it.
    pub fn planned_values<W: Write>(&self) -> impl Iterator<Item = impl Fn(&mut W) -> io::Result<()>> {
        self.pieces.iter().map(|pieces| {
            |out: &mut W| {
                let (piece, mut version) =
                    (|range: &Range<usize>| &self.text[range.clone()], itoa::Buffer::new());
                let texts = [
                    "{",
                    piece(&pieces.identity),
                    ",\"schema_version\":",
                    version.format(pieces.schema_version),
                    ",\"values\":",
                    piece(&pieces.values),
                    ",\"sensitive_values\":",
                    piece(&pieces.sensitive),
                    "}",
                ];
                texts.iter().try_for_each(|text| out.write_all(text.as_bytes()))
            }
        })
    }
}

fn additions(out: &mut String, item: Item, masked: &mut Masked) {
    let locals = item.summary.parts(item.instance).filter_map(|(part, value)| match part {
        PartName::Local(name) => Some((name.as_str(), value)),
        _ => None,
    });
    let mut locals = locals.peekable();
    if locals.peek().is_some() {
        out.push_str(",\"locals\":");
        json::object(out, locals, |out, value| masked.entry(out, value));
    }
    if let Some(connection) =
        item.part(&PartName::Connection).filter(|value| !value.is_some_and(Value::is_null))
    {
        out.push_str(",\"connection\":");
        masked.entry(out, connection);
    }
    if let Some(provisioners) = item.part(&PartName::Provisioners).flatten().and_then(Value::items) {
        out.push_str(",\"provisioners\":");
        json::array(out, provisioners, |out, each| provisioner(out, each, masked));
    }
}

fn provisioner(out: &mut String, provisioner: &Value, masked: &mut Masked) {
    out.push_str("{\"type\":");
    json::string(out, provisioner.get("type").and_then(Value::as_str).unwrap_or_default());
    out.push(',');
    masked.fields(out, provisioner.get("values"));
    if let Some(connection) = provisioner.get("connection").filter(|connection| !connection.is_null()) {
        out.push_str(",\"connection\":");
        masked.entry(out, Some(connection));
    }
    out.push('}');
}
