//! Sorts what a filter takes into the sections of a plan.

use tflive_config::PartName;
use tflive_engine::Value;
use tflive_queries::{BlockSummaries, BlockSummary, InstanceValues};

use crate::entry::kind_of;
use crate::{EntryKind, Filter};

/// An `Entry` that borrows its summary.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub summary: &'a BlockSummary,
    pub instance: &'a InstanceValues,
}

impl<'a> Item<'a> {
    pub fn part(self, name: &PartName) -> Option<Option<&'a Value>> {
        self.summary.part(self.instance, name)
    }

    pub fn value(self) -> Option<&'a Value> {
        self.part(&PartName::Value).flatten()
    }
}

#[derive(Default)]
pub(super) struct Sections<'a> {
    pub variables: Vec<Item<'a>>,
    pub outputs: Vec<Item<'a>>,
    pub locals: Vec<Item<'a>>,
    pub planned: Vec<Item<'a>>,
    pub deferred: Vec<Item<'a>>,
    pub data: Vec<Item<'a>>,
    /// The data sources that Terraform would read while it plans. It lists the others among the `planned`.
    pub read: Vec<Item<'a>>,
}

impl<'a> Sections<'a> {
    pub fn of(results: &'a BlockSummaries, filter: &Filter) -> Self {
        let is_shown = |summary: &BlockSummary| match kind_of(&summary.symbol) {
            Some(EntryKind::Variable | EntryKind::Output) => summary.module.is_root(),
            _ => !summary.instances.is_empty(),
        };
        let mut sections = Self::default();
        for summary in results.sorted(is_shown) {
            // A placeholder is the only instance of its block, unless its whole module is one.
            let is_placeholder = summary.instances.first().is_some_and(|first| summary.is_placeholder(first));
            let section = match (kind_of(&summary.symbol), is_placeholder) {
                (Some(EntryKind::Variable), false) => &mut sections.variables,
                (Some(EntryKind::Output), false) => &mut sections.outputs,
                (Some(EntryKind::Local), false) => &mut sections.locals,
                (Some(EntryKind::Resource), false) => &mut sections.planned,
                (Some(EntryKind::Resource), true) => &mut sections.deferred,
                (Some(EntryKind::Data), false) => &mut sections.data,
                _ => continue,
            };
            let taken =
                summary.instances.iter().filter(|instance| filter.takes(|| summary.address(instance)));
            let start = section.len();
            section.extend(taken.map(|instance| Item { summary, instance }));
            if kind_of(&summary.symbol) == Some(EntryKind::Data) {
                for item in &sections.data[start..] {
                    let is_deferred = item.instance.given.as_ref().is_none_or(|given| !given.is_known());
                    (if is_deferred { &mut sections.planned } else { &mut sections.read }).push(*item);
                }
            }
        }
        sections
    }
}
