//! Resolves a reference to the narrowest node on its path.

use smallvec::SmallVec;
use tflive_config::address::{InstanceKey, Key, named_symbol};
use tflive_config::{PartName, Symbol, path_value};
use tflive_engine::{Dialect, Halt, Marks, Step, StepKind, Type, Value, traverse};
use tflive_syntax::{ExprId, Name};

use super::{Evaluator, Found, UnknownCause};
use crate::db::{Instance, Kind, NodeKey, PartInterface, Slot, Unit};

pub(super) type Path = SmallVec<[Key; 4]>;

/// The member that a step names. A sensitive key names none, so that it never shows in an address.
pub(crate) fn key_of(step: &Step) -> Option<Key> {
    match &step.kind {
        StepKind::Attribute(name) | StepKind::Index(Value::String(name)) => Some(Key::Name(name.clone())),
        StepKind::Index(key) if !key.is_known() => Some(Key::Outline),
        StepKind::Index(key @ Value::Number(number)) => {
            let index = key.as_i64().and_then(|index| index.try_into().ok());
            Some(index.map_or_else(|| Key::Name(number.to_string().into()), Key::Index))
        }
        StepKind::Index(_) | StepKind::Splat(_) => None,
    }
}

pub(super) fn path_of(steps: &[Step]) -> Path {
    let mut path: Path = steps.iter().map_while(key_of).collect();
    if let Some(outline) = path.iter().position(|key| *key == Key::Outline) {
        path.truncate(outline + 1);
    }
    path
}

/// The place of a step that continues a reference on behalf of another node. No written step has it,
/// since the first node of an expression has no children.
pub(super) const MADE_UP: ExprId = ExprId::FIRST;

/// An index step, which tells it from an attribute that the user wrote.
pub(super) fn step_of(key: &Key, at: ExprId) -> Step {
    Step { at, kind: StepKind::Index(key.to_value()) }
}

/// The node of a part, which all instances share if it cannot differ between them.
pub(crate) fn shared_if_possible(instance: &Instance, part: &PartInterface, kind: Kind) -> NodeKey {
    let instance = if part.varies { instance.clone() } else { instance.unit().shared() };
    NodeKey { instance, kind, path: None }
}

pub(super) fn name_at(steps: &[Step], position: usize) -> Result<&Name, Halt> {
    match steps.get(position).map(|step| &step.kind) {
        Some(StepKind::Attribute(name)) => Ok(name),
        // The static checks report a malformed reference.
        _ => Err(Halt::Failed),
    }
}

/// The resource or module call that a reference starts with, and the number of steps that name it.
pub(crate) fn block_named(root: &Name, steps: &[Step]) -> Result<(Symbol, usize), Halt> {
    let name = |position: usize| position.checked_sub(1).map_or(Some(root), |step| name_at(steps, step).ok());
    match named_symbol(name) {
        Some((block @ (Symbol::Module(_) | Symbol::Resource { .. }), length)) => Ok((block, length - 1)),
        _ => Err(Halt::Failed),
    }
}

impl Evaluator<'_> {
    pub(super) fn resolve(&mut self, root: &Name, at: ExprId, steps: &[Step]) -> Result<Value, Halt> {
        let splat = steps.iter().enumerate().find_map(|(position, step)| match &step.kind {
            StepKind::Splat(each) => Some((position, each)),
            _ => None,
        });
        match splat {
            Some((position, each)) => self.resolve_splat(root, at, steps, position, each),
            None => match self.locate(root, at, steps)? {
                found if found.is_outline => {
                    self.picked_by_unknown_key(finish(found, steps)?, (root, at), steps)
                }
                found => finish(found, steps),
            },
        }
    }

    #[inline(never)]
    fn resolve_splat(
        &mut self,
        root: &Name,
        at: ExprId,
        steps: &[Step],
        position: usize,
        each: &[Step],
    ) -> Result<Value, Halt> {
        let (before, after) = (&steps[..position], &steps[position + 1..]);
        if let Some(all) = self.memoized_splat(root, before, each)? {
            return Ok(traverse(&all, after)?);
        }
        let mut path = before.to_vec();
        path.push(step_of(&Key::Outline, steps[position].at));
        let source = self.locate(root, at, &path)?;
        if !source.is_outline
            || source.depth() < position
            || source.value.items().is_some_and(<[_]>::is_empty)
        {
            let (is_outline, result) = (source.is_outline, finish(source, steps)?);
            return if is_outline {
                self.picked_by_unknown_key(result, (root, at), steps)
            } else {
                Ok(result)
            };
        }
        let mut element = |index: Option<usize>| {
            path.truncate(position);
            path.extend(index.map(|index| step_of(&Key::Index(index as u32), steps[position].at)));
            path.extend_from_slice(each);
            self.resolve(root, at, &path)
        };
        let elements = match source.value.items() {
            Some(items) => (0..items.len()).map(|index| element(Some(index))).collect::<Result<_, _>>()?,
            None => vec![element(None)?],
        };
        Ok(traverse(&like(&source.value, elements), after)?)
    }

    /// Follows the steps as far as nodes reach. It never consumes a splat or an unknown key.
    pub(super) fn locate(&mut self, root: &Name, at: ExprId, steps: &[Step]) -> Result<Found, Halt> {
        if let Some(iteration) = self.iterations.iter().rfind(|iteration| iteration.iterator == root) {
            return Ok(Found::whole(iteration.element.clone()));
        }
        if self.test_names.is_some()
            && let Some(found) = self.locate_in_test(root, steps)?
        {
            return Ok(found);
        }
        let value = match root.as_str() {
            "var" => return self.locate_variable(steps),
            "local" => return self.locate_local(steps),
            "self" => return self.locate_self(at, steps),
            "count" | "each" => self.repetition_value(root, name_at(steps, 0)?),
            "path" => path_value(name_at(steps, 0)?, &self.scope.path, &self.db.environment().shown_root)
                .ok_or(Halt::Failed),
            "terraform" => self.terraform_value(name_at(steps, 0)?),
            "tofu" if self.db.tables().dialect == Dialect::OpenTofu => {
                self.terraform_value(name_at(steps, 0)?)
            }
            "caller" if self.symbol.is_action() => return Ok(Found::whole(Value::dynamic())),
            _ => return self.locate_block(root, steps),
        };
        Ok(Found::whole(value?).below(1))
    }

    #[inline(never)]
    fn locate_block(&mut self, root: &Name, steps: &[Step]) -> Result<Found, Halt> {
        let (symbol, used) = block_named(root, steps)?;
        let unit = self.unit_beside(self.db.slot(self.scope.folder, &symbol));
        let found = match symbol {
            Symbol::Module(_) => self.locate_in_module(unit, &steps[used..]),
            _ => self.locate_in_resource(unit, &steps[used..]),
        };
        Ok(found?.below(used))
    }

    pub(super) fn unit_beside(&self, slot: Slot) -> Unit {
        Unit { scope: self.instance.scope, slot }
    }

    /// The first `used` steps lead to `whole`.
    pub(crate) fn narrow(
        &mut self,
        whole: &NodeKey,
        splits: bool,
        steps: &[Step],
        used: usize,
    ) -> Result<Found, Halt> {
        let node = match &steps[used..] {
            rest @ [_, ..] if splits => whole.member(self.db, &path_of(rest)),
            _ => whole.member(self.db, &[]),
        };
        let found = self.ask(node)?;
        Ok(Found { value: found.value.clone(), depth: found.depth + used as u32, ..*found })
    }

    #[inline(never)]
    fn locate_local(&mut self, steps: &[Step]) -> Result<Found, Halt> {
        let name = name_at(steps, 0)?;
        if !self.iterations.is_empty()
            && let Some(value) = self.iteration_local(name)?
        {
            return Ok(Found::whole(value).below(1));
        }
        let outer = |this: &Self| this.unit_beside(this.db.local_slot(this.scope.folder, name));
        if let Some(part) = self.interface.scoped_local(name) {
            let shadowed = (self.part == Some(&part.name)).then(|| outer(self));
            if shadowed.is_none_or(|unit| self.interface_of(unit).is_err()) {
                let whole = shared_if_possible(self.instance, part, Kind::Part(part.def));
                return self.narrow(&whole, part.splits, steps, 1);
            }
        }
        let unit = outer(self);
        let part = self.value_part(unit)?;
        let whole = NodeKey { instance: unit.shared(), kind: Kind::Part(part.def), path: None };
        self.narrow(&whole, part.splits, steps, 1)
    }

    fn repetition_value(&mut self, root: &Name, name: &Name) -> Result<Value, Halt> {
        let repetition = self.interface.repetition().map(|part| &part.name);
        let ty = match (repetition, root.as_str(), name.as_str()) {
            (Some(PartName::Count), "count", "index") => Type::Number,
            (Some(PartName::ForEach), "each", "key") => Type::String,
            (Some(PartName::ForEach), "each", "value") => Type::Dynamic,
            _ => return Err(Halt::Failed),
        };
        match &self.instance.key {
            InstanceKey::None => Err(Halt::Failed),
            InstanceKey::Placeholder => {
                self.unknown_cause(UnknownCause::UnknownInstance);
                Ok(self.named(Value::unknown(ty), || format!("{root}.{name}")))
            }
            InstanceKey::Index(_) if root == "each" => self
                .read(self.instance.node(self.db, Kind::EachValue))?
                .get(name)
                .cloned()
                .ok_or(Halt::Failed),
            InstanceKey::Index(index) => Ok(Value::from(i64::from(*index))),
            InstanceKey::Key(key) if name == "key" => Ok(Value::String(key.clone())),
            InstanceKey::Key(_) => self.read(self.instance.node(self.db, Kind::EachValue)),
        }
    }

    fn terraform_value(&self, name: &Name) -> Result<Value, Halt> {
        match name.as_str() {
            "workspace" if self.is_checking() => Ok(Value::unknown(Type::String)),
            "workspace" => Ok(Value::String(self.db.environment().workspace.clone())),
            "applying" => Ok(Value::from(false).with_marks(Marks::EPHEMERAL)),
            _ => Err(Halt::Failed),
        }
    }
}

impl<'db> Evaluator<'db> {
    /// The expression of a local or an output.
    pub(super) fn value_part(&mut self, unit: Unit) -> Result<&'db PartInterface, Halt> {
        self.interface_of(unit)?.part(&PartName::Value).ok_or(Halt::Failed)
    }
}

#[inline(always)]
pub(crate) fn finish(found: Found, steps: &[Step]) -> Result<Value, Halt> {
    match &steps[found.depth()..] {
        [] => Ok(found.value),
        rest => Ok(traverse(&found.value, rest)?),
    }
}

/// The result of a splat: a list if its source was one, and otherwise a tuple.
pub(super) fn like(source: &Value, elements: Vec<Value>) -> Value {
    let element_type =
        elements.first().filter(|_| matches!(source.unmarked(), Value::List(..))).map(Value::ty);
    let result = match element_type {
        Some(ty) if elements.iter().all(|element| element.ty() == ty) => Value::list(ty, elements),
        _ => Value::tuple(elements),
    };
    result.with_marks(source.marks())
}
