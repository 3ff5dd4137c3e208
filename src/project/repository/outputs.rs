//! What the state of a root would hold, were it applied as it is written.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use tflive_config::Symbol;
use tflive_engine::{Marks, Value};
use tflive_queries::Purpose;
use tflive_syntax::Name;

use super::{Footprint, Key};
use crate::project::Seat;
use crate::{Entry, Project, Snapshot};

/// A chain of roots that read each other is followed this far.
const MAX_CHAIN: usize = 64;

#[derive(Default)]
pub(crate) struct Outputs {
    /// Those that are not null, each with whether it is sensitive. `None` if the root cannot be evaluated.
    pub values: Option<Vec<(Name, Value, bool)>>,
    pub footprint: Footprint,
    /// The roots on a way from this one back to one that waits for it.
    pub cycle: Vec<Key>,
}

/// One evaluation of a root, with all that it reads.
#[derive(Default)]
pub(crate) struct Visit {
    chain: Vec<Key>,
    /// What was worked out while some root had to count as unknown, and so holds only here.
    provisional: HashMap<Key, Arc<Outputs>>,
    /// How often that has happened.
    doubts: usize,
}

impl Visit {
    pub fn starting_at(seat: &Seat) -> Self {
        Self { chain: vec![seat.key()], ..Self::default() }
    }

    pub fn outputs(&mut self, key: Key, reader: &Seat) -> Arc<Outputs> {
        if let Some(known) =
            reader.repository.known().outputs.get(&key).filter(|_| !self.chain.contains(&key))
        {
            return known.clone();
        }
        if self.chain.contains(&key) || self.provisional.contains_key(&key) || self.chain.len() > MAX_CHAIN {
            self.doubts += 1;
            let cycle = self.chain.iter().skip_while(|it| **it != key).cloned().collect();
            return self
                .provisional
                .get(&key)
                .cloned()
                .unwrap_or_else(|| Arc::new(Outputs { cycle, ..Outputs::default() }));
        }
        let (doubts, seat) = (self.doubts, reader.of_other(&key, Purpose::OneShot));
        self.chain.push(key.clone());
        let project = tflive_engine::with_stack(|| Project::load(seat.clone(), self));
        self.chain.pop();
        let snapshot = project.ok().map(|project| project.snapshot());
        let footprint = snapshot
            .as_ref()
            .map_or_else(|| Footprint::of([key.0.clone()], &seat.files), Snapshot::footprint);
        let linked = snapshot.iter().flat_map(|snapshot| &snapshot.setting.linked);
        let cycle = linked
            .map(|it| it.cycle.clone())
            .find(|cycle| cycle.first().is_some_and(|first| self.chain.contains(first)));
        let outputs = Arc::new(Outputs {
            values: snapshot.as_ref().and_then(values),
            footprint,
            cycle: cycle.unwrap_or_default(),
        });
        match self.doubts == doubts {
            true => reader.repository.known().outputs.insert(key, outputs.clone()),
            false => self.provisional.insert(key, outputs.clone()),
        };
        outputs
    }
}

fn values(snapshot: &Snapshot) -> Option<Vec<(Name, Value, bool)>> {
    if snapshot.has_errors() || snapshot.setting.lacks_module() {
        return None;
    }
    let outputs =
        snapshot.results.iter().filter(|it| it.module.is_root() && matches!(it.symbol, Symbol::Output(_)));
    let secrets = [snapshot.secrets.clone()].into();
    let values = outputs.filter_map(|summary| {
        let (name, value) = (summary.symbol.name(), Entry::at(summary, 0, &secrets)?.value()?.0);
        let stored =
            foreign(&value, &format!("{} {name}", snapshot.setting.seat.folder.display())).concealed();
        (!value.is_null()).then(|| (name.clone(), stored, summary.outline.sensitive))
    });
    Some(values.collect())
}

/// The terms of another root name its blocks, so they are only compared, by a hash.
fn foreign(value: &Value, place: &str) -> Value {
    let mut position = 0;
    match value.unmarked() {
        plain if plain.is_wholly_known() => return value.clone(),
        plain @ (Value::Unknown(_) | Value::Open(_)) => {
            let identity = (plain, plain.has_anonymous().then_some(place));
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(identity);
            let unknown = if plain.is_known() { Value::dynamic() } else { plain.clone() };
            unknown.following(&Value::string(hash.to_string()))
        }
        plain => plain.map_members(|member| {
            position += 1;
            foreign(member, &format!("{place} {position}"))
        }),
    }
    .with_marks(if value.has_marks() && !value.is_known() { Marks::CONCEALED } else { value.marks() })
}
