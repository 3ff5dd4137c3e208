//! Terraform's plan representation, with this project's additions.

mod checks;
mod configuration;
mod expressions;
pub(crate) mod json;
mod masks;
mod resource;
mod sections;

use std::io::{self, BufWriter, Write};

use rayon::prelude::*;
use tflive_config::address::ModuleAddress;
use tflive_engine::{Marks, Value};
use tflive_queries::View;

use self::configuration::ConfigurationText;
use self::masks::Masked;
use self::resource::{Batch, Scratch};
use self::sections::{Item, Sections};
use crate::{Diagnostic, Filter, Snapshot};

const INSTANCES_PER_BATCH: usize = 64;
/// Left to itself, rayon keeps tasks so long that one thread finishes well after the others.
const MAX_BATCHES_PER_TASK: usize = 4;
const LOCALS_PER_BATCH: usize = 32;
const LOCALS_WEIGHT_AT_ONCE: usize = 1_000_000;
/// A file system takes long writes faster, as long as they stay in the processor's cache.
const WRITE_BYTES: usize = 256 * 1024;

/// All of a plan but its instances.
struct Rest {
    variables: String,
    outputs: String,
    output_changes: String,
    /// How many of the locals come first, and their text.
    locals: (usize, Vec<String>),
    diagnostics: Vec<Diagnostic>,
}

impl Rest {
    fn of(snapshot: &Snapshot, sections: &Sections) -> Self {
        Self {
            variables: by_name(&sections.variables, variable),
            outputs: by_name(&sections.outputs, planned_output),
            output_changes: by_name(&sections.outputs, output_change),
            locals: first_locals(&sections.locals),
            diagnostics: snapshot.diagnostics(),
        }
    }
}

pub(crate) fn write(snapshot: &Snapshot, filter: &Filter, out: impl Write) -> io::Result<()> {
    let (sections, ([changes, deferred, data, read], rest), (configuration, checks), version) = snapshot
        .read(|view| {
            let (sections, own, other) =
                (Sections::of(&snapshot.results, filter), view.clone(), view.clone());
            let rest = || Rest::of(snapshot, &sections);
            let Sections { planned, deferred, data, read, .. } = &sections;
            let lists = [
                (planned, INSTANCES_PER_BATCH),
                (deferred, 1),
                (data, INSTANCES_PER_BATCH),
                (read, INSTANCES_PER_BATCH),
            ];
            let (texts, whole) = rayon::join(
                move || rayon::join(move || lists.map(|(items, size)| batches(&own, items, size)), rest),
                move || {
                    filter.takes_all().then(|| (ConfigurationText::of(&other), checks::all(&other))).unzip()
                },
            );
            (sections, texts, whole, view.supplied.dialect.version())
        })
        .map_err(io::Error::other)?;
    let Rest { variables, outputs, output_changes, locals, diagnostics } = rest;

    let mut out = BufWriter::with_capacity(WRITE_BYTES, out);
    write!(
        out,
        "{{\"format_version\":\"1.2\",\"terraform_version\":\"{version}\",\"variables\":{variables},"
    )?;
    write!(out, "\"planned_values\":{{\"outputs\":{outputs},\"root_module\":")?;
    module_tree(&mut out, &sections.planned, &changes)?;
    out.write_all(b"},\"resource_changes\":")?;
    list(&mut out, &changes, ["", ""])?;
    out.write_all(b",\"deferred_changes\":")?;
    list(&mut out, &deferred, ["{\"reason\":\"instance_count_unknown\",\"resource_change\":", "}"])?;
    out.write_all(b",\"data_sources\":")?;
    list(&mut out, &data, ["", ""])?;
    write!(out, ",\"output_changes\":{output_changes}")?;
    if !read.is_empty() {
        write!(out, ",\"prior_state\":{{\"format_version\":\"1.0\",\"terraform_version\":\"{version}\",")?;
        out.write_all(b"\"values\":{\"root_module\":")?;
        module_tree(&mut out, &sections.read, &read)?;
        out.write_all(b"}}")?;
    }
    if let Some(configuration) = configuration {
        out.write_all(b",\"configuration\":")?;
        configuration.write(&mut out)?;
    }
    if let Some(checks) = checks.filter(|checks| !checks.is_empty()) {
        out.write_all(b",\"checks\":")?;
        serde_json::to_writer(&mut out, &checks)?;
    }
    if let Some(unit) = &snapshot.setting.unit {
        let (mut text, mut masked) = (String::new(), Masked::default());
        json::object(
            &mut text,
            unit.inputs.iter().map(|(name, value, _)| (name.as_str(), value)),
            |out, value| masked.entry(out, Some(value)),
        );
        write!(out, ",\"inputs\":{text}")?;
    }
    out.write_all(b",\"locals\":{")?;
    let ((mut done, mut texts), mut separator) = (locals, "");
    while !texts.is_empty() {
        for members in texts {
            write!(out, "{}{members}", std::mem::replace(&mut separator, ","))?;
        }
        let (count, later) = match &sections.locals[done..] {
            [] => break,
            rest => snapshot.reader.in_parallel(|| first_locals(rest)),
        };
        (done, texts) = (done + count, later);
    }
    out.write_all(b"},\"diagnostics\":")?;
    serde_json::to_writer(&mut out, &diagnostics)?;
    writeln!(out, ",\"errored\":{}}}", snapshot.has_errors())?;
    out.flush()
}

fn batches(view: &View, items: &[Item], size: usize) -> Vec<Batch> {
    let batch = |(view, scratch): &mut (View, Scratch), items| Batch::of(view, items, scratch);
    let batches = items.par_chunks(size).with_max_len(MAX_BATCHES_PER_TASK);
    batches.map_with((view.clone(), Scratch::default()), batch).collect()
}

fn list(out: &mut impl Write, batches: &[Batch], [before, after]: [&str; 2]) -> io::Result<()> {
    out.write_all(b"[")?;
    for (position, batch) in batches.iter().enumerate() {
        write!(out, "{}{before}{}{after}", if position > 0 { "," } else { "" }, batch.text)?;
    }
    out.write_all(b"]")
}

/// Instances are sorted by module, so a module's own come first and its descendants follow at once.
fn module_tree(out: &mut impl Write, items: &[Item], batches: &[Batch]) -> io::Result<()> {
    const CHILDREN: &str = "],\"child_modules\":[";
    let mut texts = batches.iter().flat_map(Batch::planned_values);
    let mut open = vec![(ModuleAddress::default(), false)];
    out.write_all(b"{\"resources\":[")?;
    for group in items.chunk_by(|a, b| a.summary.is_beside(b.summary)) {
        let calls = group[0].summary.module.calls();
        while open.pop_if(|(module, _)| !calls.starts_with(module.calls())).is_some() {
            out.write_all(b"]}")?;
        }
        for (call, key) in &calls[open.len() - 1..] {
            let (parent, has_children) = open.last_mut().expect("the root is never closed");
            let (child, mut address) = (parent.child(call.clone(), key.clone()), String::new());
            json::string(&mut address, &child.to_string());
            let separator = if std::mem::replace(has_children, true) { "," } else { CHILDREN };
            write!(out, "{separator}{{\"address\":{address},\"resources\":[")?;
            open.push((child, false));
        }
        for (position, write) in texts.by_ref().take(group.len()).enumerate() {
            out.write_all(if position > 0 { b"," } else { b"" })?;
            write(out)?;
        }
    }
    open.iter().try_for_each(|_| out.write_all(b"]}"))
}

fn by_name(items: &[Item], write: fn(&mut String, &Value)) -> String {
    let (mut out, failed) = (String::new(), Value::dynamic());
    let named =
        items.iter().map(|item| (item.summary.symbol.name().as_str(), item.value().unwrap_or(&failed)));
    json::object(&mut out, named, write);
    out
}

fn variable(out: &mut String, value: &Value) {
    out.push('{');
    if value.is_wholly_known() {
        out.push_str("\"value\":");
        out.push_str(&Masked::of(value).after);
    }
    out.push('}');
}

fn is_secret(output: &Value) -> bool {
    output.deep_marks().contains(Marks::SENSITIVE)
}

fn planned_output(out: &mut String, value: &Value) {
    out.push_str(&format!("{{\"sensitive\":{}", is_secret(value)));
    if value.is_wholly_known() {
        out.push_str(&format!(",\"type\":{},\"value\":", serde_json::json!(value.ty())));
        out.push_str(&Masked::of(value).after);
    }
    out.push('}');
}

fn output_change(out: &mut String, value: &Value) {
    let Masked { after, unknown, .. } = &Masked::of(value);
    out.extend(["{\"actions\":[\"create\"],\"before\":null,\"after\":", after]);
    out.extend([",\"after_unknown\":", if value.is_wholly_known() { "false" } else { unknown }]);
    out.push_str(&format!(",\"before_sensitive\":false,\"after_sensitive\":{}}}", is_secret(value)));
}

/// Module instances share large values, so the text of all their locals may not fit in memory.
fn first_locals(items: &[Item]) -> (usize, Vec<String>) {
    let mut weight = 0;
    let has_room = |item: &&Item| {
        let before = weight;
        weight += item.value().map_or(1, Value::weight);
        before < LOCALS_WEIGHT_AT_ONCE
    };
    let count = items.iter().take_while(has_room).count();
    (count, items[..count].par_chunks(LOCALS_PER_BATCH).map(locals).collect())
}

/// Members of an object, without its braces.
fn locals(items: &[Item]) -> String {
    let (mut out, mut masked) = (String::new(), Masked::default());
    for in_module in items.chunk_by(|a, b| a.summary.is_beside(b.summary)) {
        let module = &in_module[0].summary.module;
        let mut opening = String::from("\"");
        let prefix = if module.is_root() { "local.".into() } else { format!("{module}.local.") };
        json::escaped(&mut opening, &prefix);
        for item in in_module {
            out.push_str(if out.is_empty() { "" } else { "," });
            out.push_str(&opening);
            json::escaped(&mut out, item.summary.symbol.name());
            out.push_str("\":");
            masked.entry(&mut out, item.value());
        }
    }
    out
}
