//! Evaluates with every variable, resource and instance unknown, so that what is known holds for all of them.

use std::collections::HashMap;

use tflive_config::files::relative;
use tflive_config::{ConstantHost, Context, Symbol, Target, path_value};
use tflive_engine::{Halt, Step, Type, Value, evaluate, traverse};
use tflive_queries::{MAX_INSTANCES, View};
use tflive_syntax::{Expr, Name, Span};

use super::{Term, Unit, Units};

/// A longer chain of locals counts as unknown.
const MAX_DEPTH: usize = 200;

/// Finds the values that are the same for all variables and instances.
pub struct Constants<'u, 'a> {
    view: &'u View,
    units: &'u Units<'a>,
    locals: HashMap<Span, Value>,
    depth: usize,
    /// Whether `path.module` is known. It is not in a value that is written down, since modules may move.
    knows_paths: bool,
}

impl<'u, 'a> Constants<'u, 'a> {
    pub fn new(view: &'u View, units: &'u Units<'a>) -> Self {
        Self { view, units, locals: HashMap::new(), depth: 0, knows_paths: true }
    }

    pub fn without_paths(self) -> Self {
        Self { knows_paths: false, ..self }
    }

    pub fn value(&mut self, unit: &'u Unit<'a>, term: Term<'a>) -> Value {
        if self.depth == MAX_DEPTH {
            return Value::dynamic();
        }
        self.depth += 1;
        let context = Context::new(&self.view.files, &self.view.supplied);
        let resolve = |_: &Name, at, steps: &[Step]| self.reference(unit, term.at(at), steps);
        let value = evaluate(&term.attribute.expression, term.id, &mut ConstantHost::new(&context, resolve));
        self.depth -= 1;
        value.unwrap_or_else(|_| Value::dynamic())
    }

    /// The member that a key names, if that is always the same.
    pub fn key(&mut self, unit: &'u Unit<'a>, term: Term<'a>) -> Option<Name> {
        name_of(&self.value(unit, term))
    }

    /// The members that a key inside some `for` expressions can name, if they are known.
    pub fn choices(&mut self, unit: &'u Unit<'a>, term: Term<'a>, loops: &[Term<'a>]) -> Option<Vec<Name>> {
        if let Some(only) = self.key(unit, term) {
            return Some(vec![only]);
        }
        let (collection, is_key) = match term.unwrapped().expr() {
            Expr::Conditional { then, otherwise, .. } => {
                let [then, otherwise] = [then, otherwise].map(|id| term.at(*id));
                let first = self.choices(unit, then, loops)?;
                return Some([first, self.choices(unit, otherwise, loops)?].concat());
            }
            Expr::Symbol(symbol) => loops.iter().rev().find_map(|outer| {
                let Expr::For(each) = outer.expr() else { return None };
                let is_key = each.key_symbol.as_ref() == Some(symbol);
                (is_key || each.value_symbol == *symbol).then(|| (outer.at(each.collection), is_key))
            })?,
            _ => {
                let used = unit.alias(term).filter(|it| {
                    matches!(it.reference.target, Target::Count | Target::Each) && it.steps.len() == 1
                })?;
                (unit.repetition()?.1, used.reference.attribute()? != "value")
            }
        };
        let positions = |count: usize| Some((0..count).map(|index| index.to_string().into()).collect());
        let collection = self.value(unit, collection);
        match (collection.items(), collection.entries()) {
            (Some(items), _) if is_key && !matches!(collection.unmarked(), Value::Set(_)) => {
                positions(items.len())
            }
            (Some(items), _) => items.iter().map(name_of).collect(),
            (_, Some(entries)) if is_key => Some(entries.iter().map(|(key, _)| key.clone()).collect()),
            (_, Some(entries)) => entries.iter().map(|(_, value)| name_of(value)).collect(),
            _ => {
                positions(usize::try_from(collection.as_i64()?).ok().filter(|count| *count <= MAX_INSTANCES)?)
            }
        }
    }

    /// Whether a repeated block has an instance for all variables.
    pub fn has_instances(&mut self, unit: &'u Unit<'a>) -> bool {
        let Some((_, term)) = unit.repetition() else { return true };
        let value = self.value(unit, term);
        value.as_i64().is_some_and(|count| count > 0)
            || value.items().is_some_and(|items| !items.is_empty())
            || value.entries().is_some_and(|entries| !entries.is_empty())
    }

    fn reference(&mut self, unit: &'u Unit<'a>, root: Term, steps: &[Step]) -> Result<Value, Halt> {
        let (Some(used), [_, rest @ ..]) = (unit.uses_in(root.span()).next(), steps) else {
            return Ok(Value::dynamic());
        };
        let value = match (&used.reference.target, self.units.local(unit, used)) {
            (_, Some((owner, term))) => self.local(owner, term),
            (Target::Symbol(Symbol::Variable(_)), _) => {
                let constraint =
                    self.units.named(unit, used).and_then(|it| it.declaration.outline.constraint.as_ref());
                Value::unknown(constraint.map_or(Type::Dynamic, |constraint| constraint.ty().clone()))
            }
            (Target::Path, _) if self.knows_paths => {
                let module = relative(&self.view.root, self.units.config.folder_path(unit.folder));
                let name = used.reference.attribute().filter(|name| *name != "cwd");
                name.and_then(|name| path_value(name, &module, &self.view.supplied.shown_root))
                    .unwrap_or_else(Value::dynamic)
            }
            _ => return Ok(Value::dynamic()),
        };
        Ok(traverse(&value, rest)?)
    }

    fn local(&mut self, unit: &'u Unit<'a>, term: Term<'a>) -> Value {
        if let Some(known) = self.locals.get(&term.span()) {
            return known.clone();
        }
        // A local that uses its own members finds them unknown.
        self.locals.insert(term.span(), Value::dynamic());
        let value = self.value(unit, term);
        self.locals.insert(term.span(), value.clone());
        value
    }
}

fn name_of(key: &Value) -> Option<Name> {
    match key {
        Value::String(name) => Some(name.clone()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}
