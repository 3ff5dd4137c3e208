//! Carries part of a value across a module's boundary, in a variable or output of its own.
//!
//! The added one has the shape of the original, so Terraform itself applies the same conversions and defaults.

use tflive_config::{Access, AccessKind, ModuleId, Symbol, Target};
use tflive_engine::quote;
use tflive_syntax::{Expr, Name, is_identifier};

use super::Hoister;
use super::narrow::{Reader, within_instance};
use super::site::{Key, Node, Site, labelled};
use super::types::{convertible, pruned_type};
use crate::Refusal;
use crate::source::{Term, Text, Unit, Use, accessor, key_text, text};

/// The lines that say the same of an added variable or output as of the original.
fn declaration_lines(original: &Unit, path: &[Key], copied: &[&str]) -> Text {
    let ty = original.argument("type").map(|ty| text!["type = ", pruned_type(ty, path), "\n"]);
    let line = |name: &&str| Some(text![*name, " = ", original.argument(name)?.span(), "\n"]);
    Text::joined(ty.into_iter().chain(copied.iter().filter_map(line)), "")
}

fn pruned_default(default: Term, path: &[Key]) -> Text {
    match (default.unwrapped().expr(), path) {
        (Expr::Object(object), [Key::Name(name), rest @ ..]) if object.computed.is_empty() => {
            let member = |member| text!["{ ", key_text(name), " = ", pruned_default(member, rest), " }"];
            default.member(name).map_or("{}".into(), member)
        }
        _ => default.span().into(),
    }
}

impl<'u, 'a> Hoister<'u, 'a, '_> {
    /// The name of a variable that holds what a path reads of another, if that is less than all.
    pub(super) fn split_variable(
        &mut self,
        variable: &'u Unit<'a>,
        path: &[Key],
        reader: &Reader,
    ) -> Result<Option<String>, Refusal> {
        let (units, own, path) = (self.units, variable.symbol().name(), convertible(variable, path));
        let mut arguments: Vec<(Site, bool)> = Vec::new();
        for &module in units.modules(variable.folder) {
            let Some((_, call)) = units.caller(module) else { continue };
            let Some(term) = call.argument(own) else { continue };
            let is_tied = self.false_cycles.hold_in(module, variable);
            match arguments.iter_mut().find(|(known, _)| known.span() == term.span()) {
                Some((_, known)) => *known |= is_tied,
                None => {
                    arguments.push((Site::new(call, Node::Term(term)).inner(own, Node::Term(term)), is_tied))
                }
            }
        }
        let mut narrowed = Vec::new();
        for (site, is_tied) in &arguments {
            let through_call = |&(module, home): &(ModuleId, ModuleId)| {
                let (caller, call) = units.caller(module)?;
                (call.block.span == site.unit.block.span).then_some((caller, home))
            };
            let reader = reader.elsewhere(reader.modules.iter().filter_map(through_call).collect());
            narrowed.push(if *is_tied { self.pruned(site, path, &reader)? } else { None });
        }
        if narrowed.iter().all(Option::is_none) {
            return Ok(None);
        }
        // Other callers pass the whole value twice. The new type drops what it does not name.
        let mut values = Vec::new();
        for ((site, _), text) in arguments.iter().zip(narrowed) {
            values.push(text.map_or_else(|| self.part(site, &[], reader), Ok)?);
        }
        let key = (variable.block.span, path.to_vec(), values);
        if let Some(name) = self.splits.get(&key) {
            return Ok(Some(name.clone()));
        }
        let name = self.names.fresh(variable.folder, &labelled(own, path));
        for ((site, _), value) in arguments.iter().zip(&key.2) {
            self.edits.append(site.unit, site.unit.block, text![name.as_str(), " = ", value.clone()]);
        }
        let default =
            variable.argument("default").map(|it| text!["default = ", pruned_default(it, path), "\n"]);
        self.edits.follow(variable, text![
            format!("variable \"{name}\" {{\ndescription = \"Part of var.{own}, passed apart to break a cycle.\"\n"),
            declaration_lines(variable, path, &["nullable", "sensitive", "ephemeral"]),
            default.unwrap_or_default(),
            "}",
        ]);
        Ok(Some(self.splits.entry(key).or_insert(name).clone()))
    }

    /// New text for a reference to a module call.
    pub(super) fn narrowed_output(
        &mut self,
        call: &'u Unit<'a>,
        used: &Use<'a>,
        path: &[Key],
        reader: &Reader,
    ) -> Result<Option<Text>, Refusal> {
        let Some([Key::Name(output), rest @ ..]) = within_instance(call, path) else { return Ok(None) };
        let instance_steps = path.len() - rest.len() - 1;
        // Terraform makes a reference with any other instance key wait for the whole module.
        let steps = &used.reference.steps;
        if !steps.get(..instance_steps).is_some_and(|steps| steps.iter().all(|step| step.is_static)) {
            return Ok(None);
        }
        let added = self.split_output(call, output, rest, reader)?;
        let is_attribute = |step: &Access| step.is_static && matches!(step.kind, AccessKind::Attribute(_));
        let is_plain = steps.get(instance_steps).is_some_and(is_attribute);
        if is_plain && added.is_none() || !is_identifier(output) {
            return Ok(None);
        }
        let (whole, step) = (used.whole.span(), accessor(added.as_deref().unwrap_or(output)));
        let (child, symbol) = (self.units.called(call), Symbol::Output(output.clone()));
        let declared = child.and_then(|folder| self.units.config.declaration(folder, &symbol));
        Ok(match used.steps.get(instance_steps) {
            Some(written) => Some(Text::spliced(whole, vec![(written.span, step.into())])),
            None if declared.is_none() => None,
            None => {
                let start = Text::from(call.symbol().to_string());
                let instance = used.steps.iter().fold(start, |all, it| all.then(it.span));
                Some(text!["{ ", key_text(output), " = ", instance, step, " }"])
            }
        })
    }

    fn split_output(
        &mut self,
        call: &'u Unit<'a>,
        own: &Name,
        path: &[Key],
        reader: &Reader,
    ) -> Result<Option<String>, Refusal> {
        let units = self.units;
        let output = units.called(call).and_then(|folder| units.get(folder, &Symbol::Output(own.clone())));
        let Some((output, value)) = output.and_then(|output| Some((output, output.value()?))) else {
            return Ok(None);
        };
        if !self.false_cycles.hold(output.folder, output.symbol()) {
            return Ok(None);
        }
        let inside = |&(module, home): &_| Some((units.config.child(module, call.symbol().name())?, home));
        let modules = reader.modules.iter().filter(|_| !call.declaration.is_repeated()).filter_map(inside);
        let path = convertible(output, path);
        let site = Site::new(output, Node::Term(value));
        let Some(value) = self.pruned(&site, path, &reader.elsewhere(modules.collect()))? else {
            return Ok(None);
        };
        let key = (output.block.span, path.to_vec(), vec![value]);
        if let Some(name) = self.splits.get(&key) {
            return Ok(Some(name.clone()));
        }
        let name = self.names.fresh(output.folder, &labelled(own, path));
        let mut waits = output.declaration.outline.depends_on.iter();
        let waits_in_cycle =
            waits.any(|symbol| self.false_cycles.tie(output.folder, output.symbol(), symbol));
        let copied = ["sensitive", "ephemeral", "deprecated", "depends_on"];
        self.edits.follow(output, text![
            format!("output \"{name}\" {{\ndescription = \"Part of output.{own}, passed apart to break a cycle.\"\n"),
            declaration_lines(output, path, &copied[..copied.len() - usize::from(waits_in_cycle)]),
            "value = ",
            key.2[0].clone(),
            "\n}",
        ]);
        self.added_outputs.entry(output.folder).or_default().push(quote(&name));
        Ok(Some(self.splits.entry(key).or_insert(name).clone()))
    }

    /// Makes a reference to a whole module see only the outputs that it had.
    pub(super) fn hide_added_outputs(&mut self, unit: &'u Unit<'a>, used: &Use<'a>) -> Option<()> {
        let Target::Symbol(symbol @ Symbol::Module(name)) = &used.reference.target else { return None };
        let is_whole = |call: &&Unit| used.reference.member(call.declaration).is_none();
        let call = self.units.named(unit, used).filter(is_whole)?;
        let added = self.added_outputs.get(&self.units.called(call)?)?.join(", ");
        let of = |instance: &str| {
            format!("{{ for name, value in {instance} : name => value if !contains([{added}], name) }}")
        };
        let value = match call.repetition().map(|(_, term)| term.attribute.name.text.as_str()) {
            Some("count") => format!("[for instance in {symbol} : {}]", of("instance")),
            Some("for_each") => format!("{{ for key, instance in {symbol} : key => {} }}", of("instance")),
            Some(_) => format!("{symbol} == null ? null : {}", of(&symbol.to_string())),
            None => of(&symbol.to_string()),
        };
        let key = (call.block.span, Text::from(value));
        if !self.views.contains_key(&key) {
            let local = self.define(call, &format!("{name}_outputs"), &[], key.1.clone());
            self.views.insert(key.clone(), local);
        }
        self.edits.replace(used.reference.span, format!("local.{}", self.views[&key]));
        Some(())
    }
}
