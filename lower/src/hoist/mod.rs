//! The third pass: scoped locals, `self` and false cycles become locals of the module.
//!
//! All three are one rewrite. A value is moved into a local that holds it for each instance and iteration
//! (`instance_locals`), and each reference that Terraform would misread is pointed at the narrowest such local
//! (`narrow`), through added variables and outputs where it crosses a module's boundary (`boundary`).

mod boundary;
mod instance_locals;
mod narrow;
mod needs;
mod site;
mod types;

use std::collections::{BTreeMap, HashMap, HashSet};

use tflive_config::{FolderId, Region, components};
use tflive_queries::View;
use tflive_syntax::{Attribute, Span};

use self::site::Key;
use super::Refusal;
use super::source::{Constants, Edits, FalseCycles, Names, Term, Text, Unit, Units, Use, text};

struct Hoister<'u, 'a, 'n> {
    view: &'u View,
    units: &'u Units<'a>,
    false_cycles: &'u FalseCycles,
    names: &'u mut Names<'n>,
    constants: Constants<'u, 'a>,
    edits: Edits,
    /// The lines of the `locals` block that follows a declaration, by its header.
    lines: HashMap<Span, Vec<Text>>,
    /// The local that holds each hoisted term.
    holders: HashMap<Span, String>,
    /// The locals that hold parts of a value, by that value and their text.
    views: HashMap<(Span, Text), String>,
    /// The local that lists a block's instances or iterations, and the symbol for an iteration's position.
    turns: HashMap<Span, (String, String)>,
    /// The added variables and outputs, by the block that they split.
    splits: HashMap<(Span, Vec<Key>, Vec<Text>), String>,
    added_outputs: BTreeMap<FolderId, Vec<String>>,
    /// The scoped locals that have one value for all instances, by the span of their names.
    shared: HashSet<Span>,
    /// The scoped locals that may lead back to themselves, so that they are read by member.
    by_member: HashSet<Span>,
}

pub fn edits(
    view: &View,
    units: &Units,
    false_cycles: &FalseCycles,
    names: &mut Names,
) -> Result<Edits, Refusal> {
    let (edits, lines, holders, views, turns, splits, added_outputs, shared, by_member) = <_>::default();
    let constants = Constants::new(view, units);
    let mut hoister = Hoister {
        view,
        units,
        false_cycles,
        names,
        constants,
        edits,
        lines,
        holders,
        views,
        turns,
        splits,
        added_outputs,
        shared,
        by_member,
    };
    units.all.iter().for_each(|unit| hoister.classify_locals(unit));
    units.all.iter().for_each(|unit| hoister.move_locals(unit));
    let mut untouched = Vec::new();
    for unit in &units.all {
        for used in &unit.uses {
            match hoister.rewritten(unit, used)? {
                Some(text) => hoister.edits.replace(used.whole.span(), text),
                None => untouched.push((unit, used)),
            }
        }
    }
    untouched.into_iter().for_each(|(unit, used)| _ = hoister.hide_added_outputs(unit, used));
    for unit in &units.all {
        if let Some(lines) = hoister.lines.remove(&unit.declaration.header) {
            let heading = format!("# Lowered from {}.\nlocals {{\n", unit.symbol());
            hoister.edits.follow(unit, text![heading, Text::joined(lines, "\n").hoisted(), "\n}"]);
        }
    }
    Ok(hoister.edits)
}

impl<'u, 'a> Hoister<'u, 'a, '_> {
    /// Names the scoped locals of a block, and finds those that are shared or must be read by member.
    fn classify_locals(&mut self, unit: &'u Unit<'a>) {
        let locals: Vec<&Attribute> =
            unit.locals_blocks().into_iter().flat_map(|block| block.body.attributes()).collect();
        let positions: HashMap<_, _> = locals.iter().map(|local| local.name.span).zip(0..).collect();
        let position = |used: &Use| positions.get(&unit.scoped_local(&used.reference)?.name.span).copied();
        let uses = |local: &Attribute| unit.uses_in(local.map.whole());
        let edges: Vec<Vec<u32>> =
            locals.iter().map(|local| uses(local).filter_map(position).collect()).collect();
        let name_at = |at: u32| locals[at as usize].name.span;

        let deciding = unit.uses.iter().filter(|used| used.reference.region == Region::Expansion);
        let mut shared: Vec<_> = deciding.filter_map(position).collect();
        while let Some(at) = shared.pop() {
            if self.shared.insert(name_at(at)) {
                shared.extend(&edges[at as usize]);
            }
        }
        if self.false_cycles.hold(unit.folder, unit.symbol())
            || locals.iter().flat_map(|it| uses(it)).any(Use::is_written_self)
        {
            self.by_member.extend(positions.keys());
        }
        self.by_member.extend(components(&edges).into_iter().flatten().map(name_at));

        for local in locals {
            let (own, owner) =
                (&local.name.text, unit.dynamics.iter().rfind(|it| it.repeats(local.name.span)));
            let owner = owner.map(|dynamic| format!("{}_", dynamic.block.labels[0].text)).unwrap_or_default();
            let name = match self.names.is_given(unit.folder, own) {
                true => own.to_string(),
                false => self.names.fresh(unit.folder, &format!("{}_{owner}{own}", unit.symbol().name())),
            };
            self.holders.insert(local.map.whole(), name);
        }
    }

    /// Moves what is in a block's `locals` blocks, so that comments go with it.
    fn move_locals(&mut self, unit: &'u Unit<'a>) {
        for block in unit.locals_blocks() {
            for local in block.body.attributes() {
                let term = Term::from(local);
                let frames = self.frames(unit, term.span());
                self.edits.replace(local.name.span, self.holders[&term.span()].as_str());
                if !frames.is_empty() {
                    let value = instance_locals::repeated(&frames, unit.value_text(term));
                    self.edits.replace_value(term.span(), value);
                }
            }
            self.edits.remove(unit, block.span);
            let inside = unit.inside(block);
            let written = unit.text(inside);
            let start = inside.end - written.trim_start().len() as u32;
            let trimmed = Span { start, end: start + written.trim().len() as u32, ..inside };
            if trimmed.start < trimmed.end {
                self.lines.entry(unit.declaration.header).or_default().push(trimmed.into());
            }
        }
    }
}
