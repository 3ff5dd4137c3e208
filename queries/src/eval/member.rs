//! Evaluates one member of a value without the rest.
//!
//! Invariant: wherever the whole has a value, a member equals that part of it. A member reports no
//! problems, since the whole meets the same ones.

use tflive_config::address::Key;
use tflive_config::{Definition, Formula, NestedBlock, Symbol};
use tflive_engine::{Constraint, Halt, Marks, Memo, StepKind, Type, Value, evaluate_key, evaluate_steps};
use tflive_syntax::{Expr, ExprId, Name, Object};

use super::blocks::Reading;
use super::reference::{MADE_UP, finish, key_of, step_of};
use super::{Evaluator, Found};
use crate::db::{Def, NodeKey};

/// The text that a prefix of the path leads to.
#[derive(Clone, Copy)]
enum Cursor<'db> {
    Expr(&'db Formula, ExprId),
    Blocks(&'db [NestedBlock]),
    Block(&'db NestedBlock),
}

enum Descent<'db> {
    Into(Cursor<'db>),
    Outline(Value),
    Absent,
    /// A computed key is unknown, and so the whole object is.
    Unknown(&'db Formula, ExprId),
    /// It is not a constructor.
    Opaque,
}

impl<'db> From<&'db Definition> for Cursor<'db> {
    fn from(definition: &'db Definition) -> Self {
        match definition {
            Definition::Formula(formula) => Self::Expr(formula, formula.expression.root()),
            Definition::Blocks(blocks) => Self::Blocks(blocks),
            _ => unreachable!("only formulas and nested blocks split"),
        }
    }
}

impl<'db> Evaluator<'db> {
    pub(super) fn part_member(&mut self, node: &NodeKey, def: Def) -> Result<Found, Halt> {
        let start = Cursor::from(self.enter(def));
        let found = match self.symbol {
            Symbol::Output(_) => self.output_member(node, start),
            _ => self.walk(node, start),
        };
        self.notes.problems.clear();
        self.notes.reached.clear();
        found
    }

    fn output_member(&mut self, node: &NodeKey, start: Cursor<'db>) -> Result<Found, Halt> {
        let constraint = self.interface.outline.constraint.as_ref();
        if let Some(wider) = convertible_instead(constraint, node.path()) {
            return self.find(node.member(self.db, &wider));
        }
        // Converting a member that is already converted changes nothing.
        let found = self.walk(node, start)?;
        Ok(convert_member(constraint, node.path(), found, &self.db.tables().memo)?
            .map(|value| value.with_marks(self.declared_marks())))
    }

    fn walk(&mut self, node: &NodeKey, mut cursor: Cursor<'db>) -> Result<Found, Halt> {
        let (path, mut marks) = (node.path(), Marks::NONE);
        for (depth, key) in path.iter().enumerate() {
            let found = match self.descend(cursor, key, &mut marks)? {
                Descent::Into(inner) => {
                    cursor = inner;
                    continue;
                }
                Descent::Outline(outline) => Found::outline(outline).below(depth),
                // The outline is a node of its own, so that many missing keys share one.
                Descent::Absent => {
                    self.find(node.member(self.db, &[&path[..depth], &[Key::Outline]].concat()))?
                }
                Descent::Unknown(formula, id) => {
                    let whole = self.aside(|this| this.subexpression(formula, id))?;
                    Found::whole(Value::dynamic().same_as(&whole)).below(depth)
                }
                Descent::Opaque => match self.through_reference(cursor, &path[depth..])? {
                    Some(found) => found.below(depth),
                    None => self.find(node.member(self.db, &path[..depth]))?,
                },
            };
            return Ok(found.map(|value| value.with_marks(marks)));
        }
        let value = match cursor {
            Cursor::Expr(formula, id) => self.subexpression(formula, id),
            Cursor::Blocks(blocks) => self.nested_blocks(blocks, Reading::Closed),
            Cursor::Block(block) => self.block_body(block, Reading::Closed),
        };
        Ok(Found::whole(value?.with_marks(marks)).below(path.len()))
    }

    fn descend(&mut self, cursor: Cursor<'db>, key: &Key, marks: &mut Marks) -> Result<Descent<'db>, Halt> {
        Ok(match cursor {
            Cursor::Expr(formula, id) => match &formula.expression[formula.expression.unwrapped(id)] {
                Expr::Tuple(items) => element(items.len(), key, |index| Cursor::Expr(formula, items[index])),
                Expr::Object(object) => self.descend_object(formula, (id, object), key, marks)?,
                _ => Descent::Opaque,
            },
            Cursor::Blocks(blocks) if blocks.iter().any(|block| block.dynamic.is_some()) => Descent::Opaque,
            Cursor::Blocks(blocks) => element(blocks.len(), key, |index| Cursor::Block(&blocks[index])),
            Cursor::Block(block) => {
                match block.fields.iter().find(|(name, _)| Some(name) == attribute_name(key).as_ref()) {
                    Some((_, definition)) => Descent::Into(definition.into()),
                    None => object_outline(key, block.fields.iter().map(|(name, _)| name.clone())),
                }
            }
        })
    }

    /// Any computed key may turn out to be the one wanted, so all of them are read first.
    fn descend_object(
        &mut self,
        formula: &'db Formula,
        (id, object): (ExprId, &'db Object),
        key: &Key,
        marks: &mut Marks,
    ) -> Result<Descent<'db>, Halt> {
        let expression = &formula.expression;
        let mut computed = Vec::with_capacity(object.computed.len());
        for item in object.computed.iter().map(|position| object.items[*position as usize]) {
            let name = self.within(formula, |this| evaluate_key(expression, item.key, this))?;
            *marks |= name.marks();
            computed.push((name.as_name().cloned(), item));
        }
        if computed.iter().any(|(name, _)| name.is_none()) {
            return Ok(Descent::Unknown(formula, id));
        }
        let wanted = attribute_name(key);
        let constant = wanted.as_ref().and_then(|name| object.constant_item(expression, name));
        let matching = computed.iter().filter(|(name, _)| *name == wanted).map(|(_, item)| *item);
        // Nodes are numbered in source order, and the last of equal keys wins.
        if let Some(item) = matching.chain(constant).max_by_key(|item| item.value) {
            return Ok(Descent::Into(Cursor::Expr(formula, item.value)));
        }
        let constants =
            object.constant.iter().filter_map(|at| match &expression[object.items[*at as usize].key] {
                Expr::String(name) => Some(name.clone()),
                _ => None,
            });
        Ok(object_outline(key, constants.chain(computed.into_iter().filter_map(|(name, _)| name))))
    }

    /// If the text is a reference, the rest of the path continues it.
    fn through_reference(&mut self, cursor: Cursor<'db>, rest: &[Key]) -> Result<Option<Found>, Halt> {
        let Cursor::Expr(formula, id) = cursor else { return Ok(None) };
        self.within(formula, |this| {
            let Some((root, at, mut steps)) = evaluate_steps(&formula.expression, id, this)? else {
                return Ok(None);
            };
            if steps
                .iter()
                .any(|step| matches!(step.kind, StepKind::Splat(_)) || key_of(step) == Some(Key::Outline))
            {
                return Ok(None);
            }
            let written = steps.len();
            steps.extend(rest.iter().map(|key| step_of(key, MADE_UP)));
            this.reference = Some(id);
            let found = this.locate(&root, at, &steps);
            this.reference = None;
            let found = found?;
            Ok(Some(match found.depth().checked_sub(written) {
                Some(depth) => Found { depth: depth as u32, ..found },
                None => Found::whole(finish(found, &steps[..written])?),
            }))
        })
    }
}

fn attribute_name(key: &Key) -> Option<Name> {
    match key {
        Key::Name(name) => Some(name.clone()),
        Key::Index(index) => Some(index.to_string().into()),
        Key::Splat | Key::Outline => None,
    }
}

fn element<'db>(length: usize, key: &Key, cursor_at: impl FnOnce(usize) -> Cursor<'db>) -> Descent<'db> {
    match key.position().filter(|position| *position < length) {
        Some(position) => Descent::Into(cursor_at(position)),
        None if *key == Key::Outline => {
            Descent::Outline(Value::tuple(std::iter::repeat_n(Value::dynamic(), length)))
        }
        None => Descent::Absent,
    }
}

fn object_outline<'db>(key: &Key, names: impl Iterator<Item = Name>) -> Descent<'db> {
    match key {
        Key::Outline => Descent::Outline(Value::object(names.map(|name| (name, Value::dynamic())))),
        _ => Descent::Absent,
    }
}

/// What to read instead of a path that a type constraint does not convert member by member.
pub(super) fn convertible_instead(mut constraint: Option<&Constraint>, path: &[Key]) -> Option<Vec<Key>> {
    for (depth, key) in path.iter().enumerate() {
        let Some(outer) = constraint else { break };
        if *key == Key::Outline {
            let unifies = outer.ty().element().is_some_and(Type::has_dynamic);
            return (unifies || matches!(outer.ty(), Type::Set(_))).then(|| path[..depth].to_vec());
        }
        match outer.member(&key.to_value()) {
            Some((inner, _)) => constraint = Some(inner),
            // That an object has no such attribute is plain from its outline.
            None if matches!(outer.ty(), Type::Object(_)) => {
                return Some([&path[..depth], &[Key::Outline]].concat());
            }
            None => return Some(path[..depth].to_vec()),
        }
    }
    None
}

/// Converts what was found on a convertible path, as converting the whole would.
pub(super) fn convert_member(
    constraint: Option<&Constraint>,
    path: &[Key],
    found: Found,
    memo: &Memo,
) -> Result<Found, Halt> {
    let Some(mut constraint) = constraint else { return Ok(found) };
    let mut default = None;
    for key in &path[..found.depth()] {
        (constraint, default) = constraint.member(&key.to_value()).ok_or(Halt::Failed)?;
    }
    let value = match default.filter(|_| found.value.is_null()) {
        Some(default) => constraint.apply(&default.clone().with_marks(found.value.marks())),
        None => constraint.apply_sharing(&found.value, memo, &mut 0),
    };
    Ok(Found { value: value.map_err(|_| Halt::Failed)?, ..found })
}
