//! Follows a value out of its root module: into Terragrunt's files, and into the roots whose outputs it reads.

use std::collections::HashMap;

use tflive_config::supplied::Link;
use tflive_config::terragrunt::Binding;
use tflive_queries::Purpose;
use tflive_queries::explain::Origin;

use super::{Explanation, Step};
use crate::location::Locator;
use crate::{Project, Snapshot, Value};

/// How many roots in a row are entered.
const MAX_ROOTS: usize = 4;
/// How many outputs of one root are followed.
const MAX_OUTPUTS: usize = 8;

impl Explanation {
    /// For an address such as `inputs.name`.
    pub(super) fn of_input(snapshot: &Snapshot, address: &str, depth: usize) -> Option<Self> {
        let mut explanation = Self { steps: Vec::new() };
        explanation.add_binding(
            snapshot,
            snapshot.input_binding(address.strip_prefix("inputs.")?)?,
            &mut HashMap::new(),
        );
        explanation.go_beyond(snapshot, depth);
        Some(explanation)
    }

    pub(super) fn go_beyond(&mut self, snapshot: &Snapshot, depth: usize) {
        let mut known = HashMap::new();
        for position in 0..self.steps.len() {
            let step = &self.steps[position];
            let binding = step.address.strip_prefix("var.").and_then(|name| snapshot.input_binding(name));
            if let Some(binding) =
                binding.filter(|it| step.location.as_ref().is_some_and(|own| own.place == it.name))
            {
                let input = self.add_binding(snapshot, binding, &mut known);
                self.steps[position].inputs.push(input);
            }
        }
        for position in (0..self.steps.len()).filter(|_| depth < MAX_ROOTS) {
            if let Origin::Link(link) = self.steps[position].origin.clone() {
                self.add_outputs(snapshot, position, &link, depth);
            }
        }
    }

    /// `known` has the position of each binding that is there already, by its address in memory.
    fn add_binding(
        &mut self,
        snapshot: &Snapshot,
        binding: &Binding,
        known: &mut HashMap<usize, usize>,
    ) -> usize {
        let (position, identity) = (self.steps.len(), std::ptr::from_ref(binding).addr());
        if *known.entry(identity).or_insert(position) != position {
            return known[&identity];
        }
        let value = snapshot.shown_binding(binding);
        let origin = match &binding.unit {
            Some(unit) => Origin::Link(Link {
                values: binding.value.clone(),
                root: unit.as_path().into(),
                environment: None,
            }),
            None if binding.reads.is_empty() && binding.value.is_wholly_known() => Origin::Literal,
            None => Origin::Expression,
        };
        let mut place = binding.name.clone();
        place.range.end = binding.end;
        let location = Some(Locator::new(snapshot).locate(&place));
        self.steps.push(Step {
            address: binding.address.clone(),
            value: Some(value),
            location,
            origin,
            inputs: Vec::new(),
        });
        for read in binding
            .reads
            .iter()
            .filter_map(|(reference, place)| snapshot.binding_named(reference, &place.path))
        {
            let input = tflive_engine::with_stack(|| self.add_binding(snapshot, read, known));
            if !self.steps[position].inputs.contains(&input) {
                self.steps[position].inputs.push(input);
            }
        }
        position
    }

    /// Nothing records which outputs are used, so it takes those that the readers of the step name.
    fn add_outputs(&mut self, snapshot: &Snapshot, position: usize, link: &Link, depth: usize) {
        let readers = self.steps.iter().filter(|step| step.inputs.contains(&position));
        let text = |step: &Step| {
            step.location.as_ref().map_or(step.address.clone(), |it| it.source()[it.range()].to_owned())
        };
        let texts: Vec<_> = readers.map(text).collect();
        let words: Vec<_> = texts
            .iter()
            .flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it)))
            .collect();
        let outputs =
            self.steps[position].value.as_ref().and_then(|Value(all)| all.entries()).unwrap_or_default();
        let names: Vec<_> = outputs
            .iter()
            .map(|(name, _)| name.clone())
            .filter(|name| words.contains(&name.as_str()))
            .collect();
        let seat = snapshot
            .setting
            .seat
            .of_other(&(link.root.to_path_buf(), link.environment.clone()), Purpose::OneShot);
        let Some(other) =
            (!names.is_empty()).then(|| Project::at(seat).ok()).flatten().map(|it| it.snapshot())
        else {
            return;
        };
        let own = &snapshot.setting.seat.folder;
        for explanation in names
            .iter()
            .take(MAX_OUTPUTS)
            .filter_map(|name| other.explain(&format!("output.{name}"), depth + 1).ok())
        {
            let start = self.steps.len();
            self.steps[position].inputs.push(start);
            self.steps.extend(explanation.steps.into_iter().map(|step| Step {
                location: step.location.map(|location| location.seen_from(own)),
                inputs: step.inputs.iter().map(|input| input + start).collect(),
                ..step
            }));
        }
    }
}
