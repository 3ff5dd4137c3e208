//! `condition ? then : otherwise`.

use std::cmp::Ordering;
use std::ops::Bound;

use tflive_syntax::{Code, ExprId};

use super::{Evaluated, Evaluator, within_limits};
use crate::convert::conversion_work;
use crate::limits::CHEAP_STEPS;
use crate::{Error, Number, Operation, Type, Value, convert, unify};

/// How the types of the two branches meet.
enum Meeting {
    /// They are the same.
    Same,
    /// One is not decided, so neither branch is converted.
    Undecided,
    At(Type),
}

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn conditional(
        &mut self,
        id: ExprId,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    ) -> Evaluated {
        let mut test = self.value(condition)?;
        let marks = test.marks();
        let mut valid = true;
        if test.is_known() && test.as_bool().is_none() {
            let converted = self.required(&test, &Type::Bool, condition, "condition")?;
            valid = converted.is_some();
            test = converted.unwrap_or(Value::dynamic());
        }
        let choice = test.as_bool();
        if let Some(choice) = choice.filter(|_| self.untaken == 0) {
            self.host.took_branch(self.expression, if choice { then } else { otherwise });
        }
        let mut branch = |id, taken| {
            if taken {
                return self.value(id);
            }
            self.untaken += 1;
            let attempt = self.attempt(id);
            self.untaken -= 1;
            attempt.map(|(value, _)| value)
        };
        let (a, b) = (branch(then, choice == Some(true))?, branch(otherwise, choice == Some(false))?);
        let marks = marks | a.marks() | b.marks();
        let nodes = [condition, then, otherwise];
        let undecided = |this: &mut Self, result: Value| match choice {
            Some(choice) => result.same_as(if choice { &a } else { &b }),
            None => this.made_by(result, Operation::Conditional, [&test, &a, &b].map(Value::clone), &nodes),
        };
        let hidden = |this: &mut Self| {
            undecided(this, Value::dynamic()).with_marks(marks | a.deep_marks() | b.deep_marks())
        };
        // Types that rest on open objects may well agree once a schema gives them.
        let curable = a.has_open() || b.has_open();

        let Some(meeting) = self.meet(id, &a, &b)? else {
            return Ok(if curable { hidden(self) } else { self.report_with(id, || mismatch(id, &a, &b)) });
        };
        let Some(choice) = choice else {
            let ty = match meeting {
                Meeting::Same => a.ty(),
                Meeting::Undecided => Type::Dynamic,
                Meeting::At(ty) => ty,
            };
            return Ok(if valid {
                undecided(self, either(&a, &b, ty)).with_marks(marks)
            } else {
                Value::unknown(ty)
            });
        };
        let (chosen, at) = if choice { (&a, then) } else { (&b, otherwise) };
        if let Meeting::At(ty) = &meeting {
            self.spend(id, conversion_work(chosen, ty))?;
        }
        let result = match meeting {
            Meeting::Same | Meeting::Undecided => chosen.clone(),
            Meeting::At(ty) => match convert(chosen, &ty) {
                Ok(value) => within_limits(id, value)?,
                Err(_) if curable => hidden(self),
                Err(error) => {
                    self.report(
                        Code::TypeMismatch,
                        at,
                        format_args!("this branch does not fit the other's type: {error}"),
                    );
                    Value::unknown(ty)
                }
            },
        };
        Ok(result.with_marks(marks))
    }

    fn meet(&mut self, id: ExprId, a: &Value, b: &Value) -> Evaluated<Option<Meeting>> {
        let size = |value: &Value| value.facts().type_size as usize;
        if a.has_type_of(b) {
            self.spend(id, size(a).min(a.weight()) / CHEAP_STEPS)?;
            return Ok(Some(Meeting::Same));
        }
        let untyped_null = |value: &Value| matches!(value, Value::Null(Type::Dynamic));
        if !untyped_null(a) && !untyped_null(b) && (a.has_type(&Type::Dynamic) || b.has_type(&Type::Dynamic))
        {
            return Ok(Some(Meeting::Undecided));
        }
        self.spend(id, size(a).min(a.weight()) + size(b).min(b.weight()))?;
        Ok(match (untyped_null(a), untyped_null(b)) {
            (true, _) => Some(b.ty()),
            (_, true) => Some(a.ty()),
            _ => unify([&a.ty(), &b.ty()]),
        }
        .map(Meeting::At))
    }
}

/// What is known of a value that will be one of these two.
fn either(a: &Value, b: &Value, ty: Type) -> Value {
    if a.is_null() && b.is_null() {
        return Value::Null(ty);
    }
    let (number, collection) = (ty == Type::Number, ty.element().is_some());
    let mut result = Value::unknown(ty);
    if a.is_never_null() && b.is_never_null() {
        result = result.not_null();
    }
    if number && a.has_type_of(b) {
        let ((a_low, a_high), (b_low, b_high)) = (a.number_range(), b.number_range());
        result.with_range(outer(a_low, b_low, Ordering::Less), outer(a_high, b_high, Ordering::Greater))
    } else if collection && a.has_type_of(b) {
        let ((a_min, a_max), (b_min, b_max)) = (a.length_range(), b.length_range());
        result.with_length(a_min.min(b_min), a_max.max(b_max))
    } else {
        result
    }
}

/// The bound that lies further in this direction.
fn outer(a: Bound<&Number>, b: Bound<&Number>, direction: Ordering) -> Bound<Number> {
    let (Bound::Included(x) | Bound::Excluded(x), Bound::Included(y) | Bound::Excluded(y)) = (a, b) else {
        return Bound::Unbounded;
    };
    if x.cmp(y) == direction || (x == y && matches!(b, Bound::Excluded(_))) { a.cloned() } else { b.cloned() }
}

fn mismatch(id: ExprId, a: &Value, b: &Value) -> Error {
    let error = Error::new(Code::TypeMismatch, id, "the two branches have no type in common");
    // An object's type shows its keys.
    let describe = |value: &Value| {
        const LONGEST: usize = 12;
        let shown = !value.has_marks() && value.facts().type_size as usize <= LONGEST;
        if shown { format!("`{}`", value.ty()) } else { value.ty().noun().to_owned() }
    };
    error.detail(format!("The first is {} and the second is {}.", describe(a), describe(b)))
}
