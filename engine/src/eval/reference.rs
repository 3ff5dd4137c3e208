//! Symbols, and the steps written after them.

use smallvec::SmallVec;
use tflive_syntax::{Code, Expr, ExprId, Expression, Name};

use super::{Evaluated, Evaluator, Stop, within_limits};
use crate::limits::{CHEAP_STEPS, ERROR_STEPS, REFERENCE_STEPS};
use crate::traverse::{is_only_wrong_in_terraform, walk};
use crate::{Dialect, Error, Halt, Step, StepKind, Value};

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
    #[inline(never)]
    pub(super) fn reference(&mut self, id: ExprId) -> Evaluated {
        let expression = self.expression;
        // A loop's symbol, and a name with one attribute such as `var.x`, are most of all references.
        match &expression[id] {
            Expr::Symbol(name) if let Some(value) = self.bound(name) => Ok(value.clone()),
            Expr::Attribute { base, name }
                if let Expr::Symbol(root) = &expression[*base]
                    && self.observed.is_none()
                    && self.variables.is_none()
                    && self.bound(root).is_none() =>
            {
                self.ask_host(root, *base, &[Step { at: id, kind: StepKind::Attribute(name.clone()) }], None)
            }
            _ => self.chain_of_steps(id),
        }
    }

    #[inline(never)]
    fn chain_of_steps(&mut self, id: ExprId) -> Evaluated {
        let expression = self.expression;
        let root = root(expression, id);
        if let Some(observed) = self.observed
            && chain(expression, id).skip(1).any(|link| link == observed)
            && (observed != root || matches!(expression[root], Expr::Symbol(_)))
        {
            self.observe_aside(observed);
        }

        let errors_before = self.errors.len();
        let start = match &expression[root] {
            Expr::Symbol(name) => self.bound(name).cloned().ok_or(name),
            _ => Ok(self.value(root)?),
        };
        let start_has_errors = self.errors.len() > errors_before;
        let mut steps = Steps::new();
        let last_step_errors = self.gather_steps(id, &mut steps)?;
        let splat = steps.iter().position(|step| matches!(step.kind, StepKind::Splat(_)));
        let value = match (start, self.variables) {
            // A splat makes nothing of a source with errors, not even a type for an untaken branch.
            (Ok(_), _) if start_has_errors && splat.is_some() => Value::dynamic(),
            (Ok(value), _) => self.take_steps(&value, &steps),
            (Err(name), Some(variables)) => self.report_with(root, || {
                let summary = format!("the template has no variable named `{name}`");
                let known = variables.iter().map(|(name, _)| name.as_str());
                Error::new(Code::UndeclaredSymbol, root, summary).suggest(name, known)
            }),
            (Err(name), None) => self.ask_host(name, root, &steps, splat)?,
        };
        if splat.is_none() {
            return Ok(value);
        }
        // Terraform evaluates the keys in a splat once for each element, so not at all for none.
        if matches!(expression[id], Expr::Splat { .. })
            && matches!(value.unmarked(), Value::Tuple(items) if items.is_empty())
        {
            self.errors.truncate(last_step_errors);
        }
        self.spend(id, splat_work(&value, &steps))?;
        within_limits(id, value)
    }

    /// A splat that fails still has a type, which counts in an untaken branch. Only its whole source tells.
    fn ask_host(&mut self, name: &Name, root: ExprId, steps: &[Step], splat: Option<usize>) -> Evaluated {
        self.budget.work += REFERENCE_STEPS;
        match (self.host.reference(name, root, steps), splat) {
            (Ok(value), _) => Ok(value),
            (Err(Halt::Errors(_)), Some(splat)) if !self.host.looks_up_by_member(name) => {
                let source = self.host.reference(name, root, &steps[..splat]);
                let source = self.accept(source)?;
                Ok(self.take_steps(&source, &steps[splat..]))
            }
            (answer, _) => self.accept(answer),
        }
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
        let mut steps = Steps::new();
        self.gather_steps(id, &mut steps)?;
        Ok(steps)
    }

    /// Tells where the errors of the last step start.
    fn gather_steps(&mut self, at: ExprId, steps: &mut Steps) -> Evaluated<usize> {
        let node = &self.expression[at];
        if let Some(base) = base(node) {
            self.gather_steps(base, steps)?;
        }
        let errors = self.errors.len();
        let kind = match node {
            Expr::Attribute { name, .. } => StepKind::Attribute(name.clone()),
            Expr::Index { key, .. } => StepKind::Index(self.value(*key)?),
            Expr::Splat { each, .. } => StepKind::Splat(self.steps(*each)?.into_vec()),
            _ => return Ok(errors),
        };
        steps.push(Step { at, kind });
        Ok(errors)
    }

    fn take_steps(&mut self, value: &Value, steps: &[Step]) -> Value {
        walk(value, steps).unwrap_or_else(|miss| {
            if self.host.dialect() == Dialect::OpenTofu && is_only_wrong_in_terraform(&miss.error()) {
                return Value::dynamic();
            }
            self.report_with(miss.at(), || miss.error());
            Value::unknown(miss.placeholder)
        })
    }

    /// Takes the host's answer, or records why there is none.
    pub(super) fn accept(&mut self, answer: Result<Value, Halt>) -> Evaluated {
        match answer {
            Ok(value) => return Ok(value),
            Err(Halt::Poison) => return Err(Stop::Poison),
            Err(Halt::Errors(errors)) if errors.iter().any(|error| error.code == Code::Limit) => {
                self.errors = errors;
                return Err(Stop::HostLimit);
            }
            Err(Halt::Errors(mut errors)) if !errors.is_empty() => {
                if self.host.dialect() == Dialect::OpenTofu {
                    errors.retain(|error| !is_only_wrong_in_terraform(error));
                }
                self.budget.work += ERROR_STEPS;
                self.errors.append(&mut errors);
            }
            Err(_) => self.failed = true,
        }
        Ok(Value::dynamic())
    }
}

/// The steps that the splats among these count for, judging by their result.
fn splat_work(result: &Value, steps: &[Step]) -> usize {
    let items = result.items().unwrap_or_default();
    match steps.last().map(|step| &step.kind) {
        Some(StepKind::Splat(each)) if matches!(each.last(), Some(Step { kind: StepKind::Splat(_), .. })) => {
            items.iter().map(|item| 1 + splat_work(item, each)).sum()
        }
        _ => items.len() / CHEAP_STEPS,
    }
}
