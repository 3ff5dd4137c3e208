//! Turns each match into its changes.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use tflive_config::address::{Key, without_last_key};
use tflive_config::{PartName, Symbol};
use tflive_engine::Value;

use super::comparison::{Comparison, Matching, Side};
use super::matching::{Match, Object, Obstacle};
use super::settings::{arguments, package};
use super::values::{Differences, without_equal_members};
use super::{Action, Certainty, Change, FEW_MATCHES, Totals};
use crate::Entry;
use crate::entry::cover;

const TASKS_PER_THREAD: usize = 6;
const UNKNOWN_INSTANCES: &str = "its instances are unknown, so they cannot be compared";
const UNINSTALLED: &str = "the module is not installed for both sides, so its contents cannot be compared";

/// The changes of one comparison so far.
#[derive(Default)]
pub(super) struct Report {
    pub changes: Vec<Change>,
    pub totals: Totals,
}

impl Report {
    /// Marks the changes from `start` on as standing for instances that cannot be seen.
    fn not_compared(&mut self, start: usize, note: &str) {
        if let Some(first) = self.changes.get_mut(start) {
            (first.note, first.destruction) = (Some(note.to_owned()), Some(Certainty::Possible));
            self.totals.not_compared += 1;
        }
    }
}

/// The value of an entry, with what either side of its match calls secret hidden.
fn shown(object: Object, found: &Match) -> Option<crate::Value> {
    let secrets: Arc<[_]> =
        [found.old, found.new].into_iter().flatten().map(|it| it.secrets.clone()).collect();
    Entry::at(object.summary, object.index, &secrets)?.value()
}

impl<'a> Matching<'a> {
    pub fn report(&'a self) -> Report {
        let (comparison, count) = (Comparison::new(self), self.matches.len());
        let mut report = Report { changes: comparison.foundations(), totals: Totals::default() };
        report.changes.extend(comparison.inputs());
        if count <= FEW_MATCHES {
            return comparison.extend(report, 0..count);
        }
        let parts: Vec<_> = self.snapshots[1].reader.in_parallel(|| {
            // Each task works out the meanings of shared terms for itself, so there are few.
            let length = count.div_ceil(TASKS_PER_THREAD * rayon::current_num_threads()).max(FEW_MATCHES);
            let part = |start: usize| {
                Comparison::new(self).extend(Report::default(), start..count.min(start + length))
            };
            (0..count).into_par_iter().step_by(length).with_max_len(1).map(part).collect()
        });
        report.changes.reserve(parts.iter().map(|part| part.changes.len()).sum());
        for mut part in parts {
            report.changes.append(&mut part.changes);
            report.totals = report.totals.plus(part.totals);
        }
        report
    }
}

impl<'a> Comparison<'a> {
    fn extend(&self, mut report: Report, positions: Range<usize>) -> Report {
        for (position, found) in positions.clone().zip(&self.matches[positions]) {
            match (&found.latest().summary.symbol, found.old.zip(found.new)) {
                (_, Some((old, new))) if found.obstacle.is_some() => {
                    let movement = new.summary.symbol.is_managed().then(|| self.movement(found, &mut report));
                    report.changes.extend(movement.flatten());
                    self.unknown_instances(old, new, &mut report)
                }
                (Symbol::Resource { .. }, Some((old, new))) if found.obstacle.is_none() => {
                    self.kept_instance(position, old, new, &mut report)
                }
                (Symbol::Resource { .. }, _) => self.lone_instance(found, &mut report),
                (Symbol::Module(_) | Symbol::Provider(_), Some((old, new))) => {
                    self.kept_block(found, old, new, &mut report)
                }
                (Symbol::Module(_) | Symbol::Provider(_), None) => self.lone_block(found, &mut report),
                _ => self.value(found, &mut report),
            }
        }
        report
    }

    /// Those of a Terragrunt unit that has no variables to show them.
    fn inputs(&self) -> Vec<Change> {
        if !self.snapshots.iter().any(|snapshot| snapshot.lacks_module()) {
            return Vec::new();
        }
        let [old, new] = self.snapshots.map(|snapshot| {
            let inputs = snapshot.inputs().into_iter().flatten().map(|(name, value)| (name.into(), value.0));
            let source = snapshot.setting.unit.as_ref().map_or(Value::null(), |unit| unit.source.clone());
            [Value::object(inputs), source]
        });
        let compare = |(position, owner)| {
            let mut differences = Differences::new(self, owner);
            differences.outcomes(Some(Some(&old[position])), Some(Some(&new[position])));
            let note =
                Some("the unit's module is not at hand, so its instances cannot be compared".to_owned());
            differences.changes().enumerate().map(move |(at, change)| {
                let holder_length = Some(
                    change.address[owner.len()..]
                        .trim_start_matches('.')
                        .find(['.', '['])
                        .map_or(change.address.len(), |end| owner.len() + 1 + end),
                );
                Change {
                    holder_length,
                    note: note.clone().filter(|_| at == 0),
                    destruction: Some(Certainty::Possible),
                    ..change
                }
            })
        };
        [(0, "inputs"), (1, "terraform.source")].into_iter().flat_map(compare).collect()
    }

    fn value(&self, found: &Match, report: &mut Report) {
        let written = [found.old, found.new]
            .map(|it| it.and_then(|it| it.summary.part(it.instance(), &PartName::Value)?));
        let is_output = matches!(found.latest().summary.symbol, Symbol::Output(_));
        let is_in_placeholder = is_output && !found.latest().summary.module.is_root();
        match written {
            [Some(old), Some(new)] if self.is_same(old, new, false) => return,
            _ if is_in_placeholder && found.old.zip(found.new).is_none() => return,
            _ => {}
        }
        let address = found.address();
        let secrets = [found.old, found.new].into_iter().flatten().map(|it| it.secrets.clone());
        let cover = cover(&Vec::from_iter(secrets), found.latest().summary, &PartName::Value);
        let [old, new] = match written {
            [Some(old), Some(new)] if !cover.is_whole() => {
                without_equal_members(self, &cover, old, new).map(|it| Some(Some(cover.hide(&it))))
            }
            _ => [found.old, found.new].map(|it| it.map(|it| shown(it, found).map(|value| value.0))),
        };
        let mut differences = Differences::new(self, &address);
        differences.outcomes(old.as_ref().map(Option::as_ref), new.as_ref().map(Option::as_ref));
        let holder_length = (!is_output).then_some(address.len());
        report.changes.extend(differences.changes().map(|change| Change { holder_length, ..change }));
    }

    fn movement(&self, found: &Match, report: &mut Report) -> Option<Change> {
        let [from, to] = &**found.movement.as_ref()?;
        report.totals.moves += 1;
        let change = Change::new(&to.to_string(), &[], Action::Move);
        Some(Change { is_instance: true, previous_address: Some(from.to_string()), ..change })
    }

    fn kept_instance(&self, position: usize, old: Object, new: Object, report: &mut Report) {
        let (found, is_managed) = (&self.matches[position], new.summary.symbol.is_managed());
        if is_managed {
            let movement = self.movement(found, report);
            report.changes.extend(movement);
            if self.unknown_instances_differ(old, new) {
                self.unknown_instances(old, new, report);
            }
        }
        let Some(verdict) = self.verdict(position) else { return };
        report.changes.extend_from_slice(&verdict.changes);
        match verdict.changes.iter().filter_map(Change::replacement).max() {
            Some(Certainty::Certain) => report.totals.replace += 1,
            possible => {
                report.totals.change += usize::from(verdict.is_updated());
                report.totals.may_replace += usize::from(possible.is_some());
            }
        }
        if old.summary.outline != new.summary.outline || found.movement.is_some() {
            let address = new.address();
            let mut differences = Differences::new(self, &address);
            self.compare_meta(&mut differences, old, new);
            report.changes.extend(differences.changes());
        }
    }

    fn lone_instance(&self, found: &Match, report: &mut Report) {
        let (object, address) = (found.latest(), found.address());
        let is_managed = object.summary.symbol.is_managed();
        let movement = if is_managed { self.movement(found, report) } else { None };
        if found.obstacle == Some(Obstacle::UninstalledModule) {
            let note = Some("its other side is in a module that is not installed".to_owned());
            return report.changes.extend(movement.map(|change| Change { note, ..change }));
        }
        let mut change = movement.unwrap_or_else(|| Change::new(&address, &[], Action::Create));
        let (value, totals) = (shown(object, found), &mut report.totals);
        change.is_instance = true;
        if found.new.is_some() {
            change.written_after =
                value.as_ref().map(|it| crate::Value(object.summary.named_part(object.instance(), &it.0)));
            change.after = value;
            change.is_import = self.is_imported(object);
            totals.import += usize::from(change.is_import);
            totals.add += usize::from(is_managed && !change.is_import);
        } else if is_managed && self.is_forgotten(found) {
            (change.action, change.before) = (Action::Forget, value);
            totals.forget += 1;
        } else {
            (change.action, change.before) = (Action::Delete, value);
            let certainty = if object.is_placeholder() { Certainty::Possible } else { Certainty::Certain };
            change.destruction = is_managed.then_some(certainty);
            totals.destroy += usize::from(is_managed);
        }
        report.changes.push(change);
    }

    pub fn is_imported(&self, new: Object) -> bool {
        new.summary.is_import_target && self.directory(Side::New).imported.contains(&*new.address())
    }

    pub fn is_forgotten(&self, found: &Match) -> bool {
        let lifecycle = found.latest().summary.outline.lifecycle.as_ref();
        self.snapshots[1].moves.forget(&found.path()) || lifecycle.is_some_and(|it| it.is_kept)
    }

    /// One change of `count` or `for_each`, in place of instances that would be invented.
    fn unknown_instances(&self, old: Object, new: Object, report: &mut Report) {
        let secrets = [old.secrets.clone(), new.secrets.clone()];
        let [before, after] = [old, new].map(|it| match (&it.summary.repetition, &it.summary.repeats_by) {
            (Some(value), Some(part)) => cover(&secrets, it.summary, part).hide(value),
            _ => Value::null(),
        });
        let is_keyed =
            new.summary.repeats_by.as_ref().or(old.summary.repeats_by.as_ref()) == Some(&PartName::ForEach);
        let (path, marks) =
            ([Key::Name(if is_keyed { "for_each" } else { "count" }.into())], before.marks() | after.marks());
        let [before, after] = [before, after].map(|value| Some(crate::Value(value.with_marks(marks))));
        let start = report.changes.len();
        report.changes.push(Change {
            before,
            after,
            ..Change::new(without_last_key(&new.address()), &path, Action::Update)
        });
        if new.summary.symbol.is_managed() || new.summary.package.is_some() {
            report.not_compared(start, UNKNOWN_INSTANCES);
        }
    }

    /// A provider configuration or a module call. What the arguments of an installed module do shows inside it.
    fn kept_block(&self, found: &Match, old: Object, new: Object, report: &mut Report) {
        let (is_call, is_unseen) =
            (new.summary.package.is_some(), old.summary.is_uninstalled || new.summary.is_uninstalled);
        if is_unseen {
            let movement = self.movement(found, report);
            report.changes.extend(movement);
        }
        if self.unknown_instances_differ(old, new) {
            self.unknown_instances(old, new, report);
        }
        let (address, start) = (new.address(), report.changes.len());
        let mut differences = Differences::new(self, &address);
        self.compare_packages(&mut differences, old, new);
        if is_unseen || !is_call {
            self.compare_arguments(&mut differences, old, new);
        }
        self.compare_meta(&mut differences, old, new);
        report.changes.extend(differences.changes());
        if old.summary.is_uninstalled != new.summary.is_uninstalled && report.changes.len() == start {
            let [before, after] =
                [old, new].map(|it| Some(crate::Value((!it.summary.is_uninstalled).into())));
            report.changes.push(Change {
                before,
                after,
                ..Change::new(&address, &[Key::Name("installed".into())], Action::Update)
            });
        }
        if is_unseen {
            report.not_compared(start, UNINSTALLED);
        }
    }

    fn lone_block(&self, found: &Match, report: &mut Report) {
        let object = found.latest();
        let is_call = matches!(object.summary.symbol, Symbol::Module(_));
        if is_call && !object.summary.is_uninstalled {
            return;
        }
        let arguments = arguments(object, object)
            .into_iter()
            .map(|(name, value)| (name, value.unwrap_or(Value::dynamic())));
        let value = Some(crate::Value(Value::object(package(object).chain(arguments))));
        let mut change =
            Change { is_instance: is_call, ..Change::new(&found.address(), &[], Action::Create) };
        match found.new {
            Some(_) => change.after = value,
            None if is_call && self.is_forgotten(found) => {
                (change.action, change.before) = (Action::Forget, value)
            }
            None => (change.action, change.before) = (Action::Delete, value),
        }
        if is_call {
            change.note = Some("the module is not installed, so its contents are unknown".to_owned());
            change.destruction = (change.action == Action::Delete).then_some(Certainty::Possible);
            report.totals.not_compared += 1;
        }
        report.changes.push(change);
    }
}
