//! Unary and binary operators.

use std::cmp::Ordering;
use std::ops::{Bound, Range};

use smallvec::SmallVec;
use tflive_syntax::{BinaryOperator, Code, Expr, ExprId, UnaryOperator};

use super::{Evaluated, Evaluator, Stop};
use crate::limits::{CHEAP_STEPS, FLOAT_STEPS};
use crate::{Dialect, Limit, Marks, Number, NumberError, Operation, Release, Type, Value};

struct Operand {
    at: ExprId,
    value: Value,
    /// Its own, among the evaluator's.
    errors: Range<usize>,
}

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: ExprId) -> Evaluated {
        let ty = if operator == UnaryOperator::Not { Type::Bool } else { Type::Number };
        let errors = self.errors.len();
        let value = self.value(operand)?;
        let value = self.required(&value, &ty, operand, "operand")?;
        let Some(value) = value.filter(|_| self.errors.len() == errors) else {
            return Ok(Value::unknown(ty));
        };
        let result = match value.unmarked() {
            Value::Bool(value) => Value::Bool(!value),
            Value::Number(number) => number.negate().into(),
            // Terraform drops the marks here.
            _ => {
                return Ok(self.made_by(
                    Value::unknown(ty).not_null(),
                    Operation::Unary(operator),
                    [value],
                    &[],
                ));
            }
        };
        Ok(result.with_marks(value.marks()))
    }

    /// A long chain of operators leans left, so it is walked without recursion.
    #[inline(never)]
    pub(super) fn binary(&mut self, id: ExprId) -> Evaluated {
        let mut pending: SmallVec<[_; 4]> = SmallVec::new();
        let mut at = id;
        while let Expr::Binary { operator, left, right } = self.expression[at]
            && (at == id || self.observed != Some(at))
        {
            pending.push((at, operator, right));
            at = left;
        }
        let start = self.errors.len();
        let mut value = self.value(at)?;
        for (node, operator, right) in pending.into_iter().rev() {
            let middle = self.errors.len();
            let left = Operand { at, value, errors: start..middle };
            let right = Operand { at: right, value: self.value(right)?, errors: middle..self.errors.len() };
            let is_known = left.value.is_wholly_known() && right.value.is_wholly_known();
            let operands =
                (!is_known).then(|| ([left.value.clone(), right.value.clone()], [left.at, right.at]));
            (at, value) = (node, self.operate(node, operator, left, right)?);
            if let Some((operands, nodes)) = operands {
                value = match (operator, operands.each_ref().map(Value::as_bool)) {
                    // An operand that does not decide the result leaves it to the other.
                    (BinaryOperator::And | BinaryOperator::Or, [Some(_), None]) => {
                        value.same_as(&operands[1])
                    }
                    (BinaryOperator::And | BinaryOperator::Or, [None, Some(_)]) => {
                        value.same_as(&operands[0])
                    }
                    _ => self.made_by(value, Operation::Binary(operator), operands, &nodes),
                };
            }
        }
        Ok(value)
    }

    fn operate(
        &mut self,
        id: ExprId,
        operator: BinaryOperator,
        mut left: Operand,
        mut right: Operand,
    ) -> Evaluated {
        use BinaryOperator::*;
        let (takes, gives) = match operator {
            Add | Subtract | Multiply | Divide | Modulo => (Type::Number, Type::Number),
            Less | LessOrEqual | Greater | GreaterOrEqual => (Type::Number, Type::Bool),
            And | Or => (Type::Bool, Type::Bool),
            Equal | NotEqual => (Type::Dynamic, Type::Bool),
        };
        for operand in [&mut left, &mut right] {
            if takes != Type::Dynamic
                && !operand.value.has_type(&takes)
                && let Some(value) = self.converted(&operand.value, &takes, operand.at, "operand")?
            {
                operand.value = value;
            }
        }
        if self.errors.len() > right.errors.end {
            return Ok(Value::unknown(gives));
        }

        let marks = left.value.marks() | right.value.marks();
        if matches!(operator, And | Or)
            && let Some(result) = self.short_circuit(operator == Or, &left, &right)
        {
            return Ok(result.with_marks(marks));
        }
        if self.errors.len() > left.errors.start {
            return Ok(Value::unknown(gives).with_marks(marks));
        }
        let (a, b) = (&left.value, &right.value);
        if takes != Type::Dynamic
            && let Some(null) = [&left, &right].into_iter().find(|operand| operand.value.is_null())
        {
            self.report(Code::NullValue, null.at, format_args!("the operand is null"));
            return Ok(Value::unknown(gives));
        }

        let answer = match operator {
            Equal | NotEqual => {
                self.spend(id, a.weight().min(b.weight()) / CHEAP_STEPS)?;
                let equal = a.equality(b).map(|equal| equal == (operator == Equal));
                return Ok(truth(equal).with_marks(self.marks_of_comparison(a, b)));
            }
            And | Or => Some(operator == And),
            Less => less(a, b),
            Greater => less(b, a),
            LessOrEqual => either(less(a, b), a.equality(b)),
            GreaterOrEqual => either(less(b, a), a.equality(b)),
            Add => return self.arithmetic(id, Number::add, a, b),
            Subtract => return self.arithmetic(id, Number::subtract, a, b),
            Multiply => return self.arithmetic(id, Number::multiply, a, b),
            Divide => return self.arithmetic(id, Number::divide, a, b),
            Modulo => return self.arithmetic(id, Number::modulo, a, b),
        };
        Ok(truth(answer).with_marks(marks))
    }

    /// From OpenTofu 1.12, comparing with null takes no marks from the members of a value.
    fn marks_of_comparison(&self, a: &Value, b: &Value) -> Marks {
        let (own, all) = (a.marks() | b.marks(), a.deep_marks() | b.deep_marks());
        if own == all || !a.is_null() && !b.is_null() || self.host.dialect() != Dialect::OpenTofu {
            return all;
        }
        match self.host.release() {
            Release::Current => all,
            Release::Either => own | Marks::CONCEALED,
            Release::Next => own,
        }
    }

    /// An operand that controls the result silences the errors of the other. Here null counts as false.
    fn short_circuit(&mut self, decisive: bool, left: &Operand, right: &Operand) -> Option<Value> {
        let read =
            |operand: &Operand| operand.value.is_known().then(|| operand.value.as_bool() == Some(true));
        let (result, silenced) = match (read(left), read(right)) {
            (Some(value), _) if value == decisive => (Some(decisive), right),
            (_, Some(value)) if value == decisive => (Some(decisive), left),
            (None, None) if !left.errors.is_empty() => return None,
            (None, _) => (None, right),
            (_, None) => (None, left),
            (Some(_), Some(_)) => return None,
        };
        self.errors.drain(silenced.errors.clone());
        Some(truth(result))
    }

    fn arithmetic(
        &mut self,
        id: ExprId,
        operation: fn(&Number, &Number) -> Result<Number, NumberError>,
        a: &Value,
        b: &Value,
    ) -> Evaluated {
        let result = match a.as_number().zip(b.as_number()).map(|(a, b)| operation(a, b)) {
            None => Value::unknown(Type::Number).not_null(),
            Some(Ok(number)) => {
                if number.as_i64().is_none() {
                    self.spend(id, FLOAT_STEPS)?;
                }
                number.into()
            }
            Some(Err(NumberError::OutOfRange)) => return Err(Stop::Limit(id, Limit::Exponent)),
            Some(Err(NumberError::NotANumber)) => {
                self.report(Code::InvalidOperation, id, format_args!("the result is not a number"));
                return Ok(Value::unknown(Type::Number));
            }
        };
        Ok(result.with_marks(a.marks() | b.marks()))
    }
}

fn truth(answer: Option<bool>) -> Value {
    answer.map_or_else(|| Value::unknown(Type::Bool).not_null(), Value::Bool)
}

fn either(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(true) || b == Some(true) { Some(true) } else { a.and(b) }
}

/// The bounds of unknown numbers can decide it too.
fn less(a: &Value, b: &Value) -> Option<bool> {
    if let (Some(a), Some(b)) = (a.as_number(), b.as_number()) {
        return Some(a < b);
    }
    let order = |a: Bound<&Number>, b: Bound<&Number>| match (a, b) {
        (Bound::Included(a) | Bound::Excluded(a), Bound::Included(b) | Bound::Excluded(b)) => Some(a.cmp(b)),
        _ => None,
    };
    let ((a_low, a_high), (b_low, b_high)) = (a.number_range(), b.number_range());
    if order(a_high, b_low) == Some(Ordering::Less) {
        Some(true)
    } else {
        (order(a_low, b_high) == Some(Ordering::Greater)).then_some(false)
    }
}
