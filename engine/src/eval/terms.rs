//! Gives the unknown result of each operation its term.

use tflive_syntax::{Call, Expr, ExprId, For, Name};

use super::{Evaluated, Evaluator, Stop};
use crate::limits::TERM_STEPS;
use crate::{Operation, Term, Type, Value, absolute_path, convert};

impl<'a> Evaluator<'a> {
    /// `nodes` are where the first operands are written.
    pub(super) fn made_by(
        &mut self,
        result: Value,
        operation: Operation,
        operands: impl IntoIterator<Item = Value>,
        nodes: &[ExprId],
    ) -> Value {
        if !self.lacks_term(&result) {
            return result;
        }
        self.budget.work += TERM_STEPS;
        let is_literal =
            |id: &ExprId| matches!(self.expression[*id], Expr::String(_) | Expr::Int(_) | Expr::Number(_));
        let literals = nodes.iter().zip(0..u32::BITS).map(|(id, bit)| u32::from(is_literal(id)) << bit).sum();
        result.standing_for(Term::with_literals(operation, operands, literals))
    }

    pub(super) fn lacks_term(&self, result: &Value) -> bool {
        self.wants_terms && result.has_anonymous()
    }

    /// Evaluates a node that Terraform would leave alone for now, only to say what an unknown stands for.
    pub(super) fn aside(&mut self, id: ExprId) -> Evaluated {
        let before = (self.failed, self.lacks_schema, self.observed.take(), self.loop_marks);
        let (depth, errors, was_aside) = (self.scope.len(), self.errors.len(), self.host.look_aside(true));
        let result = self.attempt(id);
        self.host.look_aside(was_aside);
        self.scope.truncate(depth);
        (self.failed, self.lacks_schema, self.observed, self.loop_marks) = before;
        match result {
            Err(Stop::Limit(..)) => {
                self.errors.truncate(errors);
                Ok(Value::dynamic())
            }
            other => other.map(|(value, _)| value),
        }
    }

    /// `arguments` are as they were before the function converted them.
    pub(super) fn result_of_call(
        &mut self,
        result: Value,
        call: &Call,
        name: &str,
        arguments: &[Value],
    ) -> Value {
        let operation = Operation::Call(name.into());
        let result = match (name, arguments) {
            // Its terms may have been made where the marks were off.
            ("nonsensitive", [secret]) if !secret.marks().is_empty() => result.with_hidden_terms(),
            _ if !self.lacks_term(&result) => return result,
            ("try" | "tostring", [value]) => return result.same_as(value),
            ("format" | "join", _) if let Some(parts) = parts_of_text(name, arguments) => {
                return self.made_by(result, Operation::Template, parts, &[]);
            }
            ("templatefile", [Value::String(path), variables]) if !variables.is_known() => {
                let file = self.host.read_file(&absolute_path(self.host, path)).unwrap_or_default();
                let text = Value::string(String::from_utf8_lossy(&file));
                result.following(&Term::new(operation.clone(), [text, variables.clone()]).into())
            }
            _ => result,
        };
        self.made_by(result, operation, arguments.iter().cloned(), &call.arguments)
    }

    /// The arguments of `try` after the one that succeeded count only if that may yet fail.
    pub(super) fn result_of_try(&mut self, result: Value, first: &Value, rest: &[ExprId]) -> Evaluated {
        let may_fail = first.term().is_some_and(|term| match term.path() {
            _ if first.is_known() => false,
            (start, keys) if matches!(start.operation(), Operation::Object(_)) => keys.len() > 1,
            (start, keys) => {
                !keys.is_empty()
                    || !matches!(
                        start.operation(),
                        Operation::Input(_) | Operation::Alias | Operation::Annotated | Operation::Template
                    )
            }
        });
        if !may_fail || !self.wants_terms {
            return Ok(result);
        }
        let mut operands = vec![first.clone()];
        for id in rest {
            operands.push(self.aside(*id)?);
        }
        let nodes = [&rest[..1], rest].concat();
        Ok(self.made_by(result.with_term(None), Operation::Call("try".into()), operands, &nodes))
    }

    /// Takes one turn with symbols that stand for any member.
    pub(super) fn result_of_loop(&mut self, result: Value, each: &'a For, collection: &Value) -> Evaluated {
        if !self.lacks_term(&result) {
            return Ok(result);
        }
        let (depth, level) = (self.scope.len(), self.unknown_loops);
        let symbol = |name: &Name, is_key| Value::symbol(name, level, is_key);
        let (key_symbol, value_symbol) =
            (each.key_symbol.as_ref().map(|name| symbol(name, true)), symbol(&each.value_symbol, false));
        self.scope.extend(each.symbols().zip(key_symbol.iter().chain([&value_symbol]).cloned()));
        self.unknown_loops += 1;
        let turn = [
            (each.condition, Value::Bool(true)),
            (each.key, Value::null()),
            (Some(each.value), Value::null()),
        ]
        .map(|(id, absent)| id.map_or(Ok(absent), |id| self.aside(id)));
        self.unknown_loops = level;
        self.scope.truncate(depth);
        let [condition, key, value] = turn;
        let (condition, key, value) = (condition?, key?, value?);

        let path = value.term().filter(|_| !value.is_known() && !value.has_marks()).map(Term::path);
        if let (None, None, Some((start, keys))) = (each.condition, each.key, path)
            && Some(start) == value_symbol.term()
            && keys.iter().all(|key| key.is_known())
        {
            let operands = [collection].into_iter().chain(keys).cloned();
            return Ok(self.made_by(result, Operation::Splat, operands, &[]));
        }
        let operands =
            [collection.clone(), condition, key, value, key_symbol.unwrap_or(Value::null()), value_symbol];
        Ok(self.made_by(result, Operation::For { groups: each.groups }, operands, &[]))
    }
}

/// The pieces that `format` or `join` puts together, if it does no more than a template would.
fn parts_of_text(name: &str, arguments: &[Value]) -> Option<Vec<Value>> {
    let text = |value: &Value| {
        if value.is_known() { convert(value, &Type::String).ok() } else { Some(value.clone()) }
    };
    let (pattern, rest) = arguments.split_first().filter(|(pattern, _)| pattern.marks().is_empty())?;
    let mut parts = Vec::new();
    if name == "join" {
        let [list @ (Value::List(_) | Value::Tuple(_))] = rest else { return None };
        for item in list.items()? {
            parts.extend([text(item)?, text(pattern)?]);
        }
        parts.pop();
        return Some(parts);
    }
    let mut rest = rest.iter();
    for (position, piece) in pattern.as_str()?.split('%').enumerate() {
        if position > 0 {
            parts.push(text(rest.next()?)?);
        }
        parts.push(Value::string(if position > 0 { piece.strip_prefix('s')? } else { piece }));
    }
    Some(parts)
}
