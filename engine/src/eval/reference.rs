//! Symbols, and the steps written after them.

use smallvec::SmallVec;
use tflive_syntax::{Expr, ExprId, Expression, Name};

use super::{Evaluated, Evaluator, Stop};
use crate::limits::CHEAP_STEPS;
use crate::traverse::{is_only_wrong_in_terraform, walk};
use crate::{Dialect, Error, Halt, Step, StepKind, Value, closest, code};

pub(super) type Steps = SmallVec<[Step; 4]>;

/// The node that a step or a wrapper applies to.
fn base(node: &Expr) -> Option<ExprId> {
    match *node {
        Expr::Attribute { base, .. }
        | Expr::Index { base, .. }
        | Expr::Splat { base, .. }
        | Expr::Parenthesized(base)
        | Expr::Interpolation(base) => Some(base),
        _ => None,
    }
}

fn chain(expression: &Expression, id: ExprId) -> impl Iterator<Item = ExprId> {
    std::iter::successors(Some(id), |id| base(&expression[*id]))
}

/// The node from which the chain of steps that ends at `id` starts.
pub(super) fn root(expression: &Expression, id: ExprId) -> ExprId {
    chain(expression, id).last().unwrap_or(id)
}

impl<'a> Evaluator<'a> {
    pub(super) fn reference(&mut self, id: ExprId) -> Evaluated {
        let expression = self.expression;
        let root = root(expression, id);
        if let Some(observed) = self.observed
            && chain(expression, id).skip(1).any(|link| link == observed)
            && (observed != root || matches!(expression[root], Expr::Symbol(_)))
        {
            self.observe_aside(observed);
        }

        let Expr::Symbol(name) = &expression[root] else {
            let value = self.value(root)?;
            let steps = self.steps(id)?;
            return self.take_steps(id, &value, &steps);
        };
        let steps = self.steps(id)?;
        if let Some(value) = self.bound(name).cloned() {
            return self.take_steps(id, &value, &steps);
        }
        if let Some(variables) = self.variables {
            let names = variables.iter().map(|(name, _)| name.as_str());
            return Ok(self.report_with(root, || {
                Error::new(
                    code::UNDECLARED_SYMBOL,
                    root,
                    format!("the template has no variable named `{name}`"),
                )
                .suggesting(closest(name, names))
            }));
        }
        let answer = self.host.reference(name, root, &steps);
        let value = self.accept(answer)?;
        self.spend_on_splats(id, &steps, &value)?;
        Ok(value)
    }

    /// The middle of a chain has no value of its own, so one is made for the observer alone.
    fn observe_aside(&mut self, id: ExprId) {
        let (failed, errors) = (self.failed, std::mem::take(&mut self.errors));
        let (depth, marks) = (self.scope.len(), self.loop_marks);
        // The whole may be in a cycle or past a limit where the member is not.
        _ = self.attempt(id);
        self.scope.truncate(depth);
        (self.failed, self.errors, self.loop_marks) = (failed, errors, marks);
    }

    pub(super) fn bound(&self, name: &Name) -> Option<&Value> {
        let symbol = self.scope.iter().rev().find(|(symbol, _)| *symbol == name).map(|(_, value)| value);
        symbol
            .or_else(|| self.variables?.iter().find(|(variable, _)| variable == name).map(|(_, value)| value))
    }

    /// The steps from the root of a chain up to `id`.
    pub(super) fn steps(&mut self, id: ExprId) -> Evaluated<Steps> {
        let expression = self.expression;
        let mut steps = Steps::new();
        let links: SmallVec<[ExprId; 8]> = chain(expression, id).collect();
        for &at in links.iter().rev() {
            let kind = match &expression[at] {
                Expr::Attribute { name, .. } => StepKind::Attribute(name.clone()),
                Expr::Index { key, .. } => StepKind::Index(self.value(*key)?),
                Expr::Splat { each, .. } => StepKind::Splat(self.steps(*each)?.into_vec()),
                _ => continue,
            };
            steps.push(Step { at, kind });
        }
        Ok(steps)
    }

    fn take_steps(&mut self, id: ExprId, value: &Value, steps: &[Step]) -> Evaluated {
        let value = walk(value, steps).unwrap_or_else(|miss| {
            if self.host.dialect() == Dialect::OpenTofu && is_only_wrong_in_terraform(&miss.error()) {
                return Value::dynamic();
            }
            self.report_with(miss.at(), || miss.error());
            Value::unknown(miss.placeholder)
        });
        self.spend_on_splats(id, steps, &value)?;
        Ok(value)
    }

    fn spend_on_splats(&mut self, id: ExprId, steps: &[Step], result: &Value) -> Evaluated<()> {
        if steps.iter().any(|step| matches!(step.kind, StepKind::Splat(_))) {
            self.spend(id, result.items().map_or(0, <[_]>::len) / CHEAP_STEPS)?;
            super::within_limits(id, result.clone())?;
        }
        Ok(())
    }

    /// Takes the host's answer, or records why there is none.
    pub(super) fn accept(&mut self, answer: Result<Value, Halt>) -> Evaluated {
        match answer {
            Ok(value) => return Ok(value),
            Err(Halt::Poison) => return Err(Stop::Poison),
            Err(Halt::Errors(errors)) if errors.iter().any(|error| error.code == code::LIMIT) => {
                self.errors = errors;
                return Err(Stop::HostLimit);
            }
            Err(Halt::Errors(mut errors)) if !errors.is_empty() => {
                if self.host.dialect() == Dialect::OpenTofu {
                    errors.retain(|error| !is_only_wrong_in_terraform(error));
                }
                self.errors.append(&mut errors);
            }
            Err(_) => self.failed = true,
        }
        Ok(Value::dynamic())
    }
}
