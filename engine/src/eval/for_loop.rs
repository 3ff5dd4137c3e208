//! `for` expressions.

use tflive_syntax::{Code, Expr, ExprId, For, Name};

use super::sharing::Turns;
use super::{Evaluated, Evaluator, Scale, within_limits};
use crate::memo::LARGE;
use crate::{Error, Marks, Operation, Type, Value, quote};

/// What the turns of a loop have given so far.
#[derive(Default)]
pub(super) struct Harvest {
    items: Vec<Value>,
    entries: Vec<(Name, Value)>,
    marks: Marks,
    unknown: bool,
    scale: Scale,
    /// The condition, key and value of each turn that may or may not count, after how many turns that do.
    undecided: Vec<(usize, [Value; 3])>,
}

impl Harvest {
    pub fn add(&mut self, id: ExprId, key: Option<Name>, value: Value) -> Evaluated<()> {
        self.scale.add(id, &value)?;
        match key {
            Some(key) => {
                self.scale.add(id, &Value::String(key.clone()))?;
                self.entries.push((key, value));
            }
            None => self.items.push(value),
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.items.len() + self.entries.len()
    }

    pub fn last(&self) -> Option<(Option<Name>, Value)> {
        let entry = self.entries.last().map(|(key, value)| (Some(key.clone()), value.clone()));
        entry.or_else(|| Some((None, self.items.last()?.clone())))
    }

    /// Whether every key and condition so far was known and unmarked.
    pub fn is_plain(&self) -> bool {
        !self.unknown && self.marks.is_empty()
    }

    /// The operands of `Operation::Entries`.
    fn all_turns(&self) -> Vec<Value> {
        let items = self.items.iter().map(|item| (Value::null(), item));
        let entries = self.entries.iter().map(|(key, value)| (Value::String(key.clone()), value));
        let decided = items.chain(entries).map(|(key, value)| [Value::Bool(true), key, value.clone()]);
        let mut turns: Vec<_> = self.undecided.iter().cloned().chain(decided.enumerate()).collect();
        turns.sort_by_key(|(position, _)| *position);
        turns.into_iter().flat_map(|(_, turn)| turn).collect()
    }
}

impl<'a> Evaluator<'a> {
    #[inline(never)]
    pub(super) fn for_loop(&mut self, id: ExprId, each: &'a For) -> Evaluated {
        let collection = self.value(each.collection)?;
        let (at, marks) = (each.collection, collection.marks());
        match collection.unmarked() {
            Value::Null(_) => {
                return Ok(self.report(Code::NullValue, at, format_args!("cannot iterate over null")));
            }
            Value::Open(_) => {
                return self.result_of_loop(Value::dynamic().with_marks(marks), each, &collection);
            }
            // Terraform drops the marks here.
            value if value.has_type(&Type::Dynamic) => {
                return self.result_of_loop(value.clone().with_term(None), each, &collection);
            }
            value if value.items().is_none() && value.entries().is_none() && value.ty().is_primitive() => {
                let noun = value.noun();
                return Ok(self.report(Code::TypeMismatch, at, format_args!("cannot iterate over {noun}")));
            }
            _ => {}
        }

        if collection.length_range().0 < LARGE || !collection.is_known() || !self.can_share() {
            return self.loop_over(id, &collection, None);
        }
        match self.host.memo_owner().filter(|_| self.scope.is_empty()) {
            Some(owner) => self.resumed_loop(owner, id, &collection),
            None => self
                .extended_loop(id, each, &collection)?
                .map_or_else(|| self.shared_loop(id, each, &collection), Ok),
        }
    }

    pub(super) fn loop_over(
        &mut self,
        id: ExprId,
        collection: &Value,
        earlier: Option<&mut Turns>,
    ) -> Evaluated {
        let Expr::For(each) = &self.expression[id] else { unreachable!("it is a loop") };
        let marks = collection.marks();
        let (depth, errors, outer_marks) = (self.scope.len(), self.errors.len(), self.loop_marks);
        self.scope.extend(each.symbols().map(|symbol| (symbol, Value::dynamic())));
        self.loop_marks |= marks;
        let harvest = self.turns(id, each, collection.unmarked(), earlier)?;
        self.scope.truncate(depth);
        let turns = (!harvest.undecided.is_empty()).then(|| harvest.all_turns());
        let result = self.gather(each, harvest);
        self.loop_marks = outer_marks;
        let result = match turns {
            Some(turns) => self.made_by(result, Operation::Entries { groups: each.groups }, turns, &[]),
            None if !collection.is_known() => self.result_of_loop(result, each, collection)?,
            None => result,
        };
        if !marks.is_empty() {
            self.errors[errors..].iter_mut().for_each(withhold_values);
        }
        within_limits(id, result.with_marks(marks))
    }

    fn turns(
        &mut self,
        id: ExprId,
        each: &For,
        collection: &Value,
        mut remembered: Option<&mut Turns>,
    ) -> Evaluated<Harvest> {
        let (items, entries) =
            (collection.items().unwrap_or_default(), collection.entries().unwrap_or_default());
        let length = items.len() + entries.len();
        let mut harvest = Harvest { unknown: !collection.is_known(), ..Harvest::default() };
        let start = self.errors.len();

        // A condition is checked even when there is nothing to filter.
        if let (0, Some(condition)) = (length, each.condition) {
            let observed = self.observed.take();
            let keep = self.value(condition)?;
            self.observed = observed;
            if harvest.unknown {
                harvest.marks = keep.marks();
            }
            self.required(&keep, &Type::Bool, condition, "condition")?;
            harvest.unknown |= self.errors.len() > start;
        }

        match (each.condition, each.key) {
            (Some(_), _) => {}
            (None, Some(_)) => harvest.entries.reserve_exact(length),
            (None, None) => harvest.items.reserve_exact(length),
        }
        let value_slot = self.scope.len() - 1;
        let keyed = entries.iter().map(|(key, value)| (Some(key), value));
        let members = items.iter().map(|item| (None, item)).chain(keyed);
        for (index, (key, member)) in members.enumerate() {
            self.spend(id, 1)?;
            self.scope[value_slot].1 = member.clone();
            if each.key_symbol.is_some() {
                self.scope[value_slot - 1].1 = match (key, collection) {
                    (Some(key), _) => Value::String(key.clone()),
                    (None, Value::Set(_)) => member.clone(),
                    (None, _) => index.into(),
                };
            }
            let earlier = self.errors.len();
            match &mut remembered {
                Some(turns) => self.remembered_turn(id, each, &mut harvest, turns)?,
                None => self.turn(id, each, &mut harvest)?,
            }
            // A node that goes wrong in every turn is reported once.
            for position in (earlier..self.errors.len()).rev() {
                if self.errors[start..earlier].iter().any(|error| error.place == self.errors[position].place)
                {
                    self.errors.remove(position);
                }
            }
        }
        Ok(harvest)
    }

    pub(super) fn turn(&mut self, id: ExprId, each: &For, harvest: &mut Harvest) -> Evaluated<()> {
        if let Some(condition) = each.condition {
            let keep = self.control(condition, &Type::Bool, "condition", harvest)?;
            match keep.as_bool() {
                Some(true) => {}
                Some(false) => return Ok(()),
                None => return self.undecided_turn(each, keep, None, harvest),
            }
        }
        let key = match each.key {
            Some(key) => match self.control(key, &Type::String, "key", harvest)? {
                key if key.is_known() => key.as_name().cloned(),
                key => return self.undecided_turn(each, Value::Bool(true), Some(key), harvest),
            },
            None => None,
        };
        let value = self.value(each.value)?;
        harvest.add(id, key, value)
    }

    fn undecided_turn(
        &mut self,
        each: &For,
        keep: Value,
        key: Option<Value>,
        harvest: &mut Harvest,
    ) -> Evaluated<()> {
        if self.wants_terms {
            let key = key.map_or_else(|| each.key.map_or(Ok(Value::null()), |key| self.aside(key)), Ok)?;
            let turn = [keep, key, self.aside(each.value)?];
            harvest.undecided.push((harvest.count(), turn));
        }
        Ok(())
    }

    /// A condition or key, which shapes the result: its marks and unknownness go to the whole.
    fn control(&mut self, id: ExprId, ty: &Type, role: &str, harvest: &mut Harvest) -> Evaluated {
        let mut value = self.value(id)?;
        harvest.marks |= value.marks();
        // An unknown key passes whatever its type.
        let unchecked = !value.is_known() && *ty == Type::String;
        if value.is_null() || !(unchecked || value.has_type(ty)) {
            let errors = self.errors.len();
            value = self.required(&value, ty, id, role)?.unwrap_or(Value::dynamic());
            // Terraform stops checking these once the result is unknown.
            if harvest.unknown {
                self.errors.truncate(errors);
            }
        }
        harvest.unknown |= !value.is_known();
        Ok(value)
    }

    fn gather(&mut self, each: &For, harvest: Harvest) -> Value {
        let Harvest { items, mut entries, marks, unknown, .. } = harvest;
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        if let (Some(at), false) = (each.key, each.groups)
            && let Some([(key, _), _]) = entries.array_windows().find(|[a, b]| a.0 == b.0)
        {
            self.report_with(at, || {
                let shown =
                    if marks.is_empty() { format!("the key `{}`", quote(key)) } else { "one key".into() };
                Error::new(Code::DuplicateKey, at, format!("more than one element gives {shown}"))
                    .detail("Write `...` after the value to group the elements that share a key.")
            });
            entries.dedup_by(|a, b| a.0 == b.0);
        }
        let result = match each.key {
            _ if unknown => Value::dynamic(),
            None => Value::tuple(items),
            Some(_) if each.groups => Value::object((entries.chunk_by(|a, b| a.0 == b.0)).map(|group| {
                (group[0].0.clone(), Value::tuple(group.iter().map(|(_, value)| value.clone())))
            })),
            Some(_) => Value::object(entries),
        };
        result.with_marks(marks)
    }
}

/// The members of a marked collection are unmarked inside its loop, so any message there could show one.
fn withhold_values(error: &mut Error) {
    if matches!(error.code, Code::UndeclaredFunction | Code::ArgumentCount | Code::NullValue)
        || error.summary.is_empty()
    {
        return;
    }
    error.summary = format!("{} in a loop over a sensitive value", error.code.as_str().replace('-', " "));
    error.detail = "The details are hidden, since they could show that value.".into();
}
