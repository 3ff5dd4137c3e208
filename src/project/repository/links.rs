//! Gives `terraform_remote_state` and `tfe_outputs` the outputs of the root whose state they name.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use tflive_config::repository::StateName;
use tflive_config::supplied::Link;
use tflive_config::{Mode, PartName, Symbol};
use tflive_engine::Value;
use tflive_queries::{BlockSummaries, BlockSummary, InstanceValues};

use super::{Outputs, Visit};
use crate::project::Seat;

/// The data sources of a project that read a state.
#[derive(Default)]
pub(crate) struct StateReaders {
    /// For each state, its readers by their addresses.
    by_state: BTreeMap<StateName, BTreeMap<String, Reader>>,
    seen: BlockSummaries,
}

enum Reader {
    RemoteState { defaults: Value },
    HostedOutputs,
}

fn reads_state(summary: &BlockSummary) -> bool {
    matches!(&summary.symbol, Symbol::Resource { mode: Mode::Data, kind, .. } if kind == "terraform_remote_state" || kind == "tfe_outputs")
}

/// `None` if it is not known which state the instance reads.
fn reader(block: &BlockSummary, instance: &InstanceValues, folder: &Path) -> Option<(StateName, Reader)> {
    let argument = |name: &str| match block.part(instance, &PartName::Argument(name.into())) {
        Some(value) => value.cloned().unwrap_or(Value::dynamic()),
        None => Value::null(),
    };
    let (backend, workspace) = (argument("backend"), argument("workspace"));
    if backend.is_null() {
        return Some((
            StateName::hosted(argument("organization").as_str()?, workspace.as_str()?),
            Reader::HostedOutputs,
        ));
    }
    let workspace = if workspace.is_null() { "default" } else { workspace.as_str()? };
    let state = StateName::of(backend.as_str()?, &argument("config"), workspace, folder)?;
    Some((state, Reader::RemoteState { defaults: argument("defaults") }))
}

impl Reader {
    fn attributes(&self, outputs: &Outputs) -> Option<Value> {
        let values = outputs.values.as_ref()?;
        let named =
            |all: bool| values.iter().filter(move |it| all || !it.2).map(|it| (it.0.clone(), it.1.clone()));
        Some(match self {
            Self::HostedOutputs => Value::object([
                ("values".into(), Value::object(named(true))),
                ("nonsensitive_values".into(), Value::object(named(false))),
            ]),
            Self::RemoteState { defaults } if !defaults.is_known() => return None,
            Self::RemoteState { defaults } => {
                let defaults = defaults.entries().unwrap_or_default().iter().cloned();
                Value::object([("outputs".into(), Value::object(defaults.chain(named(true))))])
            }
        })
    }
}

impl StateReaders {
    /// It costs what has changed since the last call.
    pub fn update(&mut self, results: &BlockSummaries, folder: &Path) {
        let [old, new] = self.seen.diff(results).map(|side| {
            let blocks = side.into_iter().filter(|it| reads_state(it));
            let instances =
                blocks.flat_map(|block| block.instances.iter().map(move |instance| (block, instance)));
            instances.filter_map(|(block, instance)| {
                Some((reader(block, instance, folder)?, block.address(instance)))
            })
        });
        for ((state, _), address) in old {
            self.by_state.entry(state).or_default().remove(&address);
        }
        for ((state, reader), address) in new {
            self.by_state.entry(state).or_default().insert(address, reader);
        }
        self.by_state.retain(|_, readers| !readers.is_empty());
        self.seen = results.clone();
    }

    /// `linked` gets the outputs of each root that is read.
    pub fn links(
        &self,
        seat: &Seat,
        visit: &mut Visit,
        linked: &mut Vec<Arc<Outputs>>,
    ) -> BTreeMap<String, Link> {
        let mut links = BTreeMap::new();
        for (state, readers) in &self.by_state {
            let Some(key) = seat.repository.owner(state, &seat.folder, seat.options.top(), &seat.files)
            else {
                continue;
            };
            let outputs = visit.outputs(key.clone(), seat);
            for (address, reader) in readers {
                let link = |values| Link { values, root: key.0.as_path().into(), environment: key.1.clone() };
                links.extend(reader.attributes(&outputs).map(|values| (address.clone(), link(values))));
            }
            linked.push(outputs);
        }
        links
    }
}
