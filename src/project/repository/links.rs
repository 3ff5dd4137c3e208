//! Gives `terraform_remote_state` and `tfe_outputs` the outputs of the root whose state they name.

use std::collections::BTreeMap;
use std::sync::Arc;

use tflive_config::address::ModuleAddress;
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
    blocks: BTreeMap<(ModuleAddress, Symbol), Arc<BlockSummary>>,
    seen: BlockSummaries,
}

fn reads_state(summary: &BlockSummary) -> bool {
    matches!(&summary.symbol, Symbol::Resource { mode: Mode::Data, kind, .. } if kind == "terraform_remote_state" || kind == "tfe_outputs")
}

impl StateReaders {
    /// It costs what has changed since the last call.
    pub fn update(&mut self, results: &BlockSummaries) {
        let [old, new] = self.seen.diff(results).map(|side| side.into_iter().filter(|it| reads_state(it)));
        let address = |summary: &BlockSummary| (summary.module.clone(), summary.symbol.clone());
        old.for_each(|summary| drop(self.blocks.remove(&address(summary))));
        self.blocks.extend(new.map(|summary| (address(summary), summary.clone())));
        self.seen = results.clone();
    }

    /// `linked` gets the outputs of each root that is read.
    pub fn links(
        &self,
        seat: &Seat,
        visit: &mut Visit,
        linked: &mut Vec<Arc<Outputs>>,
    ) -> BTreeMap<String, Link> {
        let instances = self
            .blocks
            .values()
            .flat_map(|block| block.instances.iter().map(move |instance| (block, instance)));
        let link = |(block, instance): (&Arc<BlockSummary>, &InstanceValues)| {
            let argument = |name: &str| match block.part(instance, &PartName::Argument(name.into())) {
                Some(value) => value.cloned().unwrap_or(Value::dynamic()),
                None => Value::null(),
            };
            let (backend, workspace) = (argument("backend"), argument("workspace"));
            let state = match backend.is_null() {
                true => StateName::hosted(argument("organization").as_str()?, workspace.as_str()?),
                false => {
                    let workspace = if workspace.is_null() { "default" } else { workspace.as_str()? };
                    StateName::of(backend.as_str()?, &argument("config"), workspace, &seat.folder)?
                }
            };
            let key = seat.repository.owner(&state, &seat.folder, seat.options.top(), &seat.files)?;
            let outputs = visit.outputs(key.clone(), seat);
            linked.push(outputs.clone());
            let named = |all: bool| {
                outputs
                    .values
                    .iter()
                    .flatten()
                    .filter(move |it| all || !it.2)
                    .map(|it| (it.0.clone(), it.1.clone()))
            };
            let attributes = match (backend.is_null(), argument("defaults")) {
                (_, defaults) if outputs.values.is_none() || !defaults.is_known() => return None,
                (true, _) => vec![
                    ("values".into(), Value::object(named(true))),
                    ("nonsensitive_values".into(), Value::object(named(false))),
                ],
                (false, defaults) => {
                    vec![(
                        "outputs".into(),
                        Value::object(
                            defaults.entries().unwrap_or_default().iter().cloned().chain(named(true)),
                        ),
                    )]
                }
            };
            Some((
                block.address(instance),
                Link { values: Value::object(attributes), root: key.0.into(), environment: key.1 },
            ))
        };
        instances.filter_map(link).collect()
    }
}
