//! Uses the host's memo for loops and calls on large values.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use tflive_syntax::{Expr, ExprId, Expression, For, Name, Object};

use super::for_loop::Harvest;
use super::{Evaluated, Evaluator, Scale, within_limits};
use crate::Value;
use crate::limits::REFERENCE_STEPS;
use crate::memo::{Circumstances, Exchange, Loop, Outcome, Recorder, Task, Trace, Turn};

/// The turns of a loop while it runs, beside those of its last run.
pub(super) struct Turns<'a> {
    trace: &'a RefCell<Trace>,
    earlier: Option<&'a Loop>,
    /// For each earlier exchange that has been asked again: its new position, if it still holds.
    verdicts: Vec<Option<Option<u32>>>,
    /// The earlier turn that is likely to come next.
    expected: usize,
    /// The earlier turns by their first symbol that is not null, made when the order is first broken.
    index: Option<FxHashMap<&'a Value, usize>>,
    taken: Vec<Turn>,
}

fn label(symbols: &[Value; 2]) -> &Value {
    &symbols[usize::from(symbols[0].is_null())]
}

fn names(expression: &Expression, id: ExprId, symbol: &Name) -> bool {
    match &expression[id] {
        Expr::Symbol(name) => name == symbol,
        node => node.children().any(|child| names(expression, child, symbol)),
    }
}

impl<'a> Evaluator<'a> {
    fn circumstances(&self) -> Circumstances {
        Circumstances { wants_terms: self.wants_terms, is_quiet: self.quiet, lacks_schema: self.lacks_schema }
    }

    pub(super) fn can_share(&mut self) -> bool {
        let is_ordinary = self.observed.is_none() && self.variables.is_none() && self.unknown_loops == 0;
        is_ordinary && self.host.memo().is_some() && {
            let is_aside = self.host.look_aside(false);
            self.host.look_aside(is_aside);
            !is_aside
        }
    }

    /// Gives what `work` gives, or what it gave for the same node and operands if its host still answers the same.
    pub(super) fn shared(
        &mut self,
        id: ExprId,
        operands: impl IntoIterator<Item = Value>,
        work: impl FnOnce(&mut Evaluator) -> Evaluated,
    ) -> Evaluated {
        let task = Task::new(&self.expression[id], self.circumstances(), operands);
        if let Some(known) = self.host.memo().and_then(|memo| memo.recall(&task))
            && known.exchanges.iter().all(|exchange| exchange.holds(self.host))
        {
            self.lacks_schema |= known.lacks_schema;
            self.spend(id, 1 + REFERENCE_STEPS * known.exchanges.len())?;
            return Ok(known.value.clone());
        }
        let (errors, spent, trace) = (self.errors.len(), self.budget.work, RefCell::default());
        let value = self.recording(&trace, work)?;
        let Trace { exchanges, is_incomplete, .. } = trace.into_inner();
        let Some(memo) =
            self.host.memo().filter(|_| !is_incomplete && !self.failed && self.errors.len() == errors)
        else {
            return Ok(value);
        };
        let built = value.weight().min(value.own_length() + self.budget.work - spent);
        let _place = (Some(self.expression.clone()), None);
        Ok(memo.keep(task, Outcome { value, exchanges, lacks_schema: self.lacks_schema, _place }, built))
    }

    /// Runs a loop once for all who pass the same collection, and the same for the outer symbols that its turns name.
    pub(super) fn shared_loop(&mut self, id: ExprId, each: &For, collection: &Value) -> Evaluated {
        let is_named = |symbol| {
            each.key
                .into_iter()
                .chain([each.value])
                .chain(each.condition)
                .any(|id| names(self.expression, id, symbol))
        };
        let outer = self.scope.iter().filter(|(symbol, _)| is_named(symbol)).map(|(_, value)| value);
        let operands = Vec::from_iter(outer.chain([collection]).cloned());
        self.shared(id, operands, |inner| inner.loop_over(id, collection, None))
    }

    /// Takes the turns of an extended map's base from others who extend it. `None` where the order of turns may matter.
    pub(super) fn extended_loop(
        &mut self,
        id: ExprId,
        each: &For,
        collection: &Value,
    ) -> Evaluated<Option<Value>> {
        let is_sum = |(base, added): &(Value, &[_])| {
            base.length_range().0 + added.len() == collection.length_range().0
        };
        let Some((base, added)) =
            collection.layers().filter(|layers| each.key.is_some() && !each.groups && is_sum(layers))
        else {
            return Ok(None);
        };
        let (errors, lacks_schema) = (self.errors.len(), self.lacks_schema);
        let shared = self.shared_loop(id, each, &base)?;
        let own = self.loop_over(id, &Value::object(added.iter().cloned()), None)?;
        let whole = match own {
            Value::Object(own) if (errors, lacks_schema) == (self.errors.len(), self.lacks_schema) => own
                .iter()
                .all(|(key, _)| shared.get(key).is_none())
                .then(|| shared.extended(own.to_vec()))
                .flatten(),
            _ => None,
        };
        self.errors.truncate(errors);
        self.lacks_schema = lacks_schema;
        whole.map(|whole| within_limits(id, whole)).transpose()
    }

    fn recording<T>(&mut self, trace: &RefCell<Trace>, work: impl FnOnce(&mut Evaluator) -> T) -> T {
        let mut host = Recorder { host: self.host, trace, is_aside: false };
        let (scope, errors) = (self.scope.clone(), std::mem::take(&mut self.errors));
        let mut inner = Evaluator { host: &mut host, budget: self.budget, scope, errors, ..*self };
        let result = work(&mut inner);
        (self.errors, self.failed, self.lacks_schema) = (inner.errors, inner.failed, inner.lacks_schema);
        result
    }

    /// Builds a large object whose keys are different constants, taking over the data that an edit has not reached.
    pub(super) fn resumed_object(&mut self, owner: u64, id: ExprId, object: &Object) -> Evaluated {
        let (is_unchanged, earlier) = match self.host.memo().and_then(|memo| memo.take_object(owner, id)) {
            Some((expression, value)) => (self.expression.unchanged_data(&expression, object), value),
            None => (vec![false; object.items.len()], Value::object([])),
        };
        let expression = self.expression;
        let member = |position: &u32| {
            let item = object.items[*position as usize];
            let Expr::String(key) = &expression[item.key] else { unreachable!("the key is a constant") };
            (key, item.value)
        };
        let is_kept = |position: &&u32| is_unchanged[**position as usize];
        let (errors, mut entries, mut scale) = (self.errors.len(), Vec::new(), Scale::default());
        for (key, node) in object.constant.iter().filter(|position| !is_kept(position)).map(member) {
            let value = self.value(node)?;
            scale.add(id, &value)?;
            entries.push((key.clone(), value));
        }
        self.budget.work += earlier.weight();
        let is_complete = |whole: &Value| whole.length_range().0 == object.items.len();
        let extended = is_unchanged.contains(&true).then(|| earlier.extended(entries.clone())).flatten();
        let value = extended.filter(is_complete).unwrap_or_else(|| {
            let kept = object.constant.iter().filter(is_kept).map(member);
            entries.extend(kept.filter_map(|(key, _)| Some((key.clone(), earlier.get(key)?.clone()))));
            Value::object(entries)
        });
        let value = within_limits(id, value)?;
        if let Some(memo) = self.host.memo().filter(|_| self.errors.len() == errors) {
            memo.keep_object(owner, id, self.expression.clone(), value.clone());
        }
        Ok(value)
    }

    /// Runs a loop of a value that the host has evaluated before, taking over the turns that an edit has not reached.
    pub(super) fn resumed_loop(&mut self, owner: u64, id: ExprId, collection: &Value) -> Evaluated {
        let earlier = self.host.memo().and_then(|memo| memo.take_loop(owner, id));
        let earlier = earlier.filter(|earlier| earlier.expression == *self.expression);
        let (trace, length) = (RefCell::default(), collection.length_range().0);
        let verdicts = vec![None; earlier.as_ref().map_or(0, |earlier| earlier.exchanges.len())];
        let taken = Vec::with_capacity(length);
        let mut turns =
            Turns { trace: &trace, earlier: earlier.as_ref(), verdicts, expected: 0, index: None, taken };
        let value = self.recording(&trace, |inner| inner.loop_over(id, collection, Some(&mut turns)))?;
        let (turns, Trace { exchanges, is_incomplete, .. }) = (turns.taken, trace.take());
        if let Some(memo) = self.host.memo().filter(|_| !is_incomplete) {
            memo.keep_loop(owner, id, Loop { expression: self.expression.clone(), exchanges, turns });
        }
        Ok(value)
    }

    /// A turn that is taken over counts for the steps that it took, so limits do not depend on earlier edits.
    pub(super) fn remembered_turn(
        &mut self,
        id: ExprId,
        each: &For,
        harvest: &mut Harvest,
        turns: &mut Turns,
    ) -> Evaluated<()> {
        let symbols = match &self.scope[..] {
            [(_, key), (_, value)] => [key.clone(), value.clone()],
            only => [Value::null(), only[0].1.clone()],
        };
        let (circumstances, spent, errors) = (self.circumstances(), self.budget.work, self.errors.len());
        let (count, had_failed) = (harvest.count(), std::mem::take(&mut self.failed));
        let earlier =
            turns.find(&symbols).filter(|turn| turn.circumstances == circumstances && harvest.is_plain());
        let asked = match earlier.and_then(|turn| Some((turn, turns.ask_again(turn, self)?))) {
            Some((turn, asked)) => {
                self.lacks_schema = turn.lacks_schema;
                self.spend(id, turn.work)?;
                turn.member.clone().map_or(Ok(()), |(key, value)| harvest.add(id, key, value))?;
                asked
            }
            None => {
                turns.trace.borrow_mut().recent.clear();
                self.turn(id, each, harvest)?;
                turns.trace.borrow().recent.as_slice().into()
            }
        };
        if harvest.is_plain() && !self.failed && self.errors.len() == errors {
            let (member, work) =
                (harvest.last().filter(|_| harvest.count() > count), self.budget.work - spent);
            turns.taken.push(Turn {
                symbols,
                circumstances,
                asked,
                work,
                lacks_schema: self.lacks_schema,
                member,
            });
        }
        self.failed |= had_failed;
        Ok(())
    }
}

impl<'a> Turns<'a> {
    fn find(&mut self, symbols: &[Value; 2]) -> Option<&'a Turn> {
        let earlier = &self.earlier?.turns;
        if earlier.get(self.expected).is_none_or(|turn| label(&turn.symbols) != label(symbols)) {
            let all = || {
                earlier.iter().enumerate().map(|(position, turn)| (label(&turn.symbols), position)).collect()
            };
            self.expected = *self.index.get_or_insert_with(all).get(label(symbols))?;
        }
        self.expected += 1;
        Some(&earlier[self.expected - 1]).filter(|turn| turn.symbols == *symbols)
    }

    /// The new positions of what a turn asked, if all answers are the same.
    fn ask_again(&mut self, turn: &Turn, evaluator: &mut Evaluator) -> Option<Box<[u32]>> {
        let exchanges: &[Exchange] = &self.earlier?.exchanges;
        let position = |earlier: &u32| {
            *self.verdicts[*earlier as usize].get_or_insert_with(|| {
                let holds = exchanges[*earlier as usize].holds(evaluator.host);
                self.trace.borrow_mut().recent.pop().filter(|_| holds)
            })
        };
        turn.asked.iter().map(position).collect()
    }
}
