//! Why a value is what it is: the recorded reads, told as the references that the user wrote.

mod member;
mod origin;
mod text;

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use tflive_config::address::{InstanceKey, Key};
use tflive_config::files::relative;
use tflive_config::finding::Place;
use tflive_config::{PartName, Symbol};
use tflive_engine::{Step as Access, StepKind, Value, traverse};
use tflive_syntax::ExprId;

pub use self::origin::Origin;
use crate::db::{Db, Kind, Node, NodeKey};
use crate::eval::{Evaluated, Found, ReadTarget, keys_of, value};
use crate::inspect::ad_hoc::NoAnswer;
use crate::report::Reporter;
use crate::view::View;

/// One value on the way from the one asked about to its sources.
pub struct Step {
    pub address: String,
    /// Absent after an error, and for a file.
    pub value: Option<Value>,
    pub place: Option<Place>,
    pub origin: Origin,
    /// Positions in the list of steps.
    pub inputs: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Input<'a> {
    Node(Node),
    File(&'a Path),
}

struct Explainer<'a> {
    view: &'a View,
    db: &'a dyn Db,
}

impl View {
    /// The first step is the address itself. Each value is one step, however many others read it.
    pub fn explain(&self, address: &str) -> Result<Vec<Step>, NoAnswer> {
        let (explainer, (evaluated, cover)) =
            (Explainer { view: self, db: &self.db }, self.evaluate_address(address)?);
        let value = match self.outcome(&evaluated) {
            Err(refusal @ NoAnswer::Invalid(_)) => return Err(refusal),
            outcome => outcome.ok().map(|value| cover.hide(&value)),
        };
        let (mut steps, mut queue) = (Vec::new(), explainer.inputs(None, &evaluated));
        if !matches!(queue[..], [only] if explainer.step(only).address == address) {
            let (origin, inputs) = (Origin::Expression, (1..=queue.len()).collect());
            steps.push(Step { address: address.to_owned(), value, place: None, origin, inputs });
        }
        let first = steps.len();
        let mut positions: FxHashMap<_, _> = queue.iter().copied().zip(first..).collect();
        while let Some(&next) = queue.get(steps.len() - first) {
            let mut step = explainer.step(next);
            let inputs = match next {
                Input::Node(node) => explainer.inputs(Some(node), self::value(explainer.db, node)),
                Input::File(_) => Vec::new(),
            };
            if step.origin == Origin::Literal && !inputs.is_empty() {
                step.origin = Origin::Expression;
            }
            for input in inputs {
                step.inputs.push(*positions.entry(input).or_insert_with(|| {
                    queue.push(input);
                    first + queue.len() - 1
                }));
            }
            steps.push(step);
        }
        explainer.add_members(&mut steps, &queue);
        Ok(steps)
    }
}

/// What becomes of a node that was read.
enum Role {
    Shown,
    /// Its own reads take its place.
    Passed,
    Dropped,
}

impl<'a> Explainer<'a> {
    /// Adds a step for the member that is used of each file. `inputs` are what the last steps stand for.
    fn add_members(&self, steps: &mut Vec<Step>, inputs: &[Input]) {
        /// Each file is parsed again, and a value that reads more of them than this is about no single member.
        const MAX_FILES: usize = 2_000;
        let first = steps.len() - inputs.len();
        let mut readers = vec![None; steps.len()];
        for (reader, step) in steps.iter().enumerate() {
            step.inputs
                .iter()
                .filter(|input| **input > reader)
                .for_each(|input| _ = readers[*input].get_or_insert(reader));
        }
        let files = (first..steps.len())
            .filter(|at| matches!(steps[*at].origin, Origin::File | Origin::VariableFile));
        let members = files.take(MAX_FILES).filter_map(|source| {
            let way = std::iter::successors(readers[source], |at| readers[*at]);
            let way: Vec<_> =
                way.map(|at| (at.checked_sub(first).map(|at| inputs[at]), &steps[at])).collect();
            Some((source, self.member_used((inputs[source - first], &steps[source]), &way)?))
        });
        let mut members: Vec<_> = members.collect();
        // Where a loop reads a folder, the same member of many files may fit.
        if members.iter().filter(|(_, member)| member.origin == Origin::Literal).count() > 1 {
            let keys = inputs.iter().filter_map(|input| match input {
                Input::Node(node) => Some(node.key(self.db).instance.address(self.db)),
                Input::File(_) => None,
            });
            let addresses = String::from_iter(keys);
            let is_keyed = |path: &Path| {
                path.file_stem().is_some_and(|stem| addresses.contains(&format!("{}\"", stem.display())))
            };
            members.retain(|(_, member)| {
                member.origin != Origin::Literal || member.place.as_ref().is_some_and(|it| is_keyed(&it.path))
            });
        }
        for (source, member) in members {
            let position = steps.len();
            steps[source].inputs.push(position);
            steps.push(member);
        }
    }

    fn reporter(&self) -> Reporter<'a> {
        Reporter { db: self.db, sources: self.view.sources() }
    }

    fn inputs(&self, reader: Option<Node>, evaluated: &'a Evaluated) -> Vec<Input<'a>> {
        let db = self.db;
        let (mut inputs, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), Vec::new());
        let mut open = |node: Option<Node>, evaluated: &'a Evaluated, pending: &mut Vec<_>| {
            // The name of a file may be made from a secret.
            let names_files = evaluated.value().is_some_and(|value| !value.has_marks());
            let reads = evaluated.reads.iter().filter_map(|read| match read.target {
                ReadTarget::Node(node) => Some(Input::Node(node)),
                ReadTarget::File(file) if names_files => Some(Input::File(file.path(db))),
                _ => None,
            });
            let repetition = node.and_then(|node| self.repetition_behind(node)).map(Input::Node);
            let fresh: Vec<_> = reads.chain(repetition).filter(|input| seen.insert(*input)).collect();
            pending.extend(fresh.into_iter().rev());
        };
        open(reader, evaluated, &mut pending);
        while let Some(input) = pending.pop() {
            match input {
                Input::File(_) => inputs.push(input),
                Input::Node(node) => match self.role(reader, node) {
                    Role::Shown => inputs.push(input),
                    Role::Passed => open(Some(node), value(db, node), &mut pending),
                    Role::Dropped => {}
                },
            }
        }
        inputs
    }

    fn role(&self, reader: Option<Node>, node: Node) -> Role {
        let (db, key, evaluated) = (self.db, node.key(self.db), value(self.db, node));
        let is_settled = evaluated.value().is_some_and(Value::is_known);
        let found = evaluated.outcome.as_ref().ok();
        let reads_all = reader.map(|reader| reader.key(db)).is_some_and(|reader| {
            reader.kind == Kind::Whole && reader.instance.unit() == key.instance.unit()
        });
        let defers_to_whole = || {
            let is_whole = |other: &NodeKey| {
                (&other.instance, other.kind) == (&key.instance, key.kind)
                    && other.path().len() < key.path().len()
            };
            !evaluated.is_poisoned() && evaluated.nodes_read().any(|read| is_whole(read.key(db)))
        };
        match key.kind {
            // Which instances there are says nothing about the one that a reference picks.
            Kind::Expansion if is_settled && !reads_all => match evaluated.value().map(keys_of) {
                Some(keys) if keys.is_empty() => Role::Passed,
                _ => Role::Dropped,
            },
            Kind::Given if self.is_read_locally(key) => Role::Passed,
            Kind::Given | Kind::Exists if is_settled => Role::Dropped,
            Kind::Expansion | Kind::Given | Kind::Exists | Kind::Settings => Role::Passed,
            _ if self.is_module_argument(key) || key.path().last() == Some(&Key::Outline) => Role::Passed,
            Kind::Whole if !key.path().is_empty() && found.is_some_and(|found| found.depth == 0) => {
                Role::Passed
            }
            Kind::Part(_) | Kind::Written(_) | Kind::Variable if defers_to_whole() => Role::Passed,
            _ => Role::Shown,
        }
    }

    /// The result of such a data source is computed from its arguments, so those are its sources.
    fn is_read_locally(&self, key: &NodeKey) -> bool {
        key.instance.slot.interface(self.db).as_ref().is_some_and(|interface| interface.reads_locally())
    }

    /// The variable that receives it stands for it.
    fn is_module_argument(&self, key: &NodeKey) -> bool {
        matches!(key.instance.slot.symbol(self.db), Symbol::Module(_))
            && matches!(key.part(self.db), Some(PartName::Argument(_)))
    }

    /// `count.index` and `each.key` read no node, but the block's `count` or `for_each` is their source.
    fn repetition_behind(&self, node: Node) -> Option<Node> {
        let (db, key) = (self.db, node.key(self.db));
        let part = key.instance.slot.interface(db).as_ref()?.repetition()?;
        let (Kind::Part(def) | Kind::Written(def)) = key.kind else { return None };
        let is_used = text::at(def.definition(db), key.path())?
            .names_instance_key(key.instance.key == InstanceKey::Placeholder);
        is_used.then(|| key.instance.unit().shared().node(db, Kind::Part(part.def)))
    }

    /// Without its inputs.
    fn step(&self, input: Input) -> Step {
        let node = match input {
            Input::Node(node) => node,
            Input::File(path) => {
                let address = relative(&self.view.root, path);
                return Step { address, value: None, place: None, origin: Origin::File, inputs: Vec::new() };
            }
        };
        let (mut key, evaluated) = (node.key(self.db).clone(), value(self.db, node));
        let (origin, place) = self.origin(&key, evaluated);
        let value = match &evaluated.outcome {
            Ok(found) if key.kind == Kind::Unwritten => Some(found.value.clone()),
            Ok(found) => Some(member(found, key.path()).unwrap_or_else(|| {
                key.path = Some(key.path()[..found.depth()].into());
                found.value.clone()
            })),
            Err(_) => None,
        };
        let value = value.map(|value| self.view.cover_of_node(&key).hide(&value));
        let repetition =
            key.instance.slot.interface(self.db).as_ref().and_then(|interface| interface.repetition());
        let is_shared = key.instance.key == InstanceKey::None
            && repetition.is_some_and(|part| part.name != PartName::Enabled)
            && matches!(key.part(self.db), Some(PartName::Argument(_) | PartName::Local(_)));
        if is_shared {
            key.instance.key = InstanceKey::Placeholder;
        }
        Step { address: key.address(self.db), value, place, origin, inputs: Vec::new() }
    }
}

/// A node may stop short of its path, and leave the last steps to its reader.
fn member(found: &Found, path: &[Key]) -> Option<Value> {
    let access = |key: &Key| Access { at: ExprId::FIRST, kind: StepKind::Index(key.to_value()) };
    traverse(&found.value, &path.get(found.depth()..)?.iter().map(access).collect::<Vec<_>>()).ok()
}
