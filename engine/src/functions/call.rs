//! What happens around the body of every built-in function.

use tflive_syntax::{Expression, Name};

use super::{Builtin, Returns};
use crate::convert::conversion_work;
use crate::limits::{Budget, CHEAP_STEPS, MAX_TEMPLATE_DEPTH};
use crate::{
    ConvertError, Dialect, Entries, Error, Host, Limit, Marks, Number, NumberError, Type, Value, convert,
};

pub(crate) type Outcome<T = Value> = Result<T, CallError>;

/// Evaluates a template with some variables. The caller of a function lends it, so functions need not know it.
type Interpreter =
    fn(&Expression, &[(Name, Value)], &mut dyn Host, &mut Budget) -> Result<Result<Value, Vec<Error>>, Limit>;

/// A message is one lower-case clause. It may quote arguments: it is withheld when any of them is marked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CallError {
    Argument(usize, String),
    Failed(String),
    Limit(Limit),
    /// It needs a file that is not written yet. This is no mistake.
    Unknown,
}

impl CallError {
    pub fn argument(index: usize, message: impl ToString) -> CallError {
        CallError::Argument(index, message.to_string())
    }

    pub fn failed(message: impl ToString) -> CallError {
        CallError::Failed(message.to_string())
    }

    /// The argument at this position, or a part of it, did not convert.
    pub fn conversion(index: usize, error: ConvertError) -> CallError {
        error.limit().map_or_else(|| CallError::argument(index, error), CallError::Limit)
    }
}

impl From<Limit> for CallError {
    fn from(limit: Limit) -> CallError {
        CallError::Limit(limit)
    }
}

impl From<NumberError> for CallError {
    fn from(error: NumberError) -> CallError {
        match error {
            NumberError::NotANumber => CallError::failed("the result is not a number"),
            NumberError::OutOfRange => Limit::Exponent.into(),
        }
    }
}

/// One call, as its body sees it.
pub(crate) struct Call<'a> {
    pub args: &'a [Value],
    /// What `Returns::Computed` gave, and otherwise `Dynamic`.
    pub result: Type,
    pub host: &'a mut dyn Host,
    name: &'static str,
    budget: &'a mut Budget,
    interpreter: Interpreter,
}

impl<'a> Call<'a> {
    fn expect<T>(&self, index: usize, wanted: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Outcome<T> {
        let argument = &self.args[index];
        read(argument).ok_or_else(|| {
            CallError::argument(index, format!("expected {wanted}, found {}", argument.noun()))
        })
    }

    pub fn string(&self, index: usize) -> Outcome<&'a str> {
        self.expect(index, "a string", Value::as_str)
    }

    pub fn number(&self, index: usize) -> Outcome<&'a Number> {
        self.expect(index, "a number", Value::as_number)
    }

    pub fn integer(&self, index: usize) -> Outcome<i64> {
        self.number(index)?
            .as_i64()
            .ok_or_else(|| CallError::argument(index, "expected a whole number of at most 64 bits"))
    }

    pub fn items(&self, index: usize) -> Outcome<&'a [Value]> {
        self.expect(index, "a list, set or tuple", Value::items)
    }

    pub fn entries(&self, index: usize) -> Outcome<&'a Entries> {
        self.expect(index, "a map or object", Value::entries)
    }

    pub fn dialect(&self) -> Dialect {
        self.host.dialect()
    }

    /// Whether to behave as that dialect's next release does.
    pub fn is_next_release(&self, dialect: Dialect) -> bool {
        self.budget.is_next_release && self.dialect() == dialect
    }

    /// Call it before work or memory that can far exceed the size of the arguments: one unit for each value.
    pub fn spend(&mut self, work: usize) -> Result<(), Limit> {
        self.budget.spend(work, self.host)
    }

    pub fn allows_files(&self) -> bool {
        !self.budget.files_forbidden
    }

    /// Runs `work` with the functions that read files switched off.
    pub fn without_files<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.budget.files_forbidden, true);
        let result = work(self);
        self.budget.files_forbidden = before;
        result
    }

    /// The result of a function that only gives one when applying, such as `uuid`.
    pub fn defer(&mut self, ty: Type) -> Value {
        if let Some(result) = self.host.invented_result(self.name) {
            return result;
        }
        self.host.deferred_call(&Name::new_static(self.name));
        Value::unknown(ty)
    }

    /// The number of templates being rendered around this call.
    pub fn template_depth(&self) -> usize {
        self.budget.template_depth
    }

    /// Evaluates a template that sees only these variables. The inner errors are at nodes of the template.
    pub fn render_template(
        &mut self,
        template: &Expression,
        variables: &[(Name, Value)],
    ) -> Result<Result<Value, Vec<Error>>, Limit> {
        if self.budget.template_depth == MAX_TEMPLATE_DEPTH {
            return Err(Limit::TemplateDepth);
        }
        self.budget.template_depth += 1;
        let result = (self.interpreter)(template, variables, self.host, self.budget);
        self.budget.template_depth -= 1;
        result
    }
}

impl Builtin {
    /// There is a parameter for each argument, and an argument for each of `params`.
    pub(crate) fn call(
        &self,
        args: &mut [Value],
        host: &mut dyn Host,
        budget: &mut Budget,
        interpreter: Interpreter,
    ) -> Outcome {
        let is_ready =
            |(index, argument)| self.param(index).is_some_and(|param| param.takes_as_it_is(argument));
        if args.iter().enumerate().all(is_ready) {
            return self.run(args, false, host, budget, interpreter).map(|value| self.promised(value));
        }
        let params = || self.params.iter().chain(self.variadic.iter().cycle());
        for (index, (argument, param)) in args.iter_mut().zip(params()).enumerate() {
            if argument.is_open() && !param.open && matches!(param.kind, super::Kind::Any) {
                *argument = Value::unwritten().with_marks(argument.deep_marks());
            }
            let ty = param.kind.ty();
            if !matches!((&*argument, &ty), (_, Type::Dynamic) | (Value::String(_), Type::String)) {
                budget.spend(conversion_work(argument, &ty), host)?;
                *argument = convert(argument, &ty).map_err(|error| CallError::conversion(index, error))?;
            }
        }

        let seeks_null =
            budget.is_next_release && self.name == "contains" && host.dialect() == Dialect::Terraform;
        let secret = args.iter().any(Value::has_marks);
        let (mut marks, mut unknown, mut dynamic) = (Marks::NONE, false, false);
        for (index, (argument, param)) in args.iter_mut().zip(params()).enumerate() {
            let is_sought_null = seeks_null && index == 1 && argument.is_null();
            if argument.is_null() && !param.null && !dynamic && !is_sought_null {
                return Err(CallError::argument(index, "it must not be null"));
            }
            dynamic |=
                !param.dynamic && !is_sought_null && !argument.is_open() && argument.has_type(&Type::Dynamic);
            unknown |= !param.unknown && !argument.is_known();
            if argument.has_marks() && !param.marked {
                budget.spend(argument.length_range().0 / CHEAP_STEPS, host)?;
                marks |= argument.deep_marks();
                *argument = argument.deeply_unmarked();
            }
        }

        let result =
            if dynamic { Ok(Value::dynamic()) } else { self.run(args, unknown, host, budget, interpreter) };
        const WITHHELD: &str = "the reason is hidden, since it could show a sensitive value";
        match result {
            Ok(value) => Ok(self.promised(value).with_marks(marks)),
            Err(CallError::Unknown) => Ok(Value::dynamic().not_null().with_marks(marks)),
            Err(CallError::Argument(index, _)) if secret => Err(CallError::argument(index, WITHHELD)),
            Err(CallError::Failed(_)) if secret => Err(CallError::failed(WITHHELD)),
            Err(error) => Err(error),
        }
    }

    fn promised(&self, result: Value) -> Value {
        if self.nullable || result.is_known() { result } else { result.not_null() }
    }

    fn run(
        &self,
        args: &[Value],
        unknown: bool,
        host: &mut dyn Host,
        budget: &mut Budget,
        interpreter: Interpreter,
    ) -> Outcome {
        let result = match self.returns {
            Returns::Fixed(kind) if unknown => kind.ty(),
            Returns::WhenUnknown(compute) if unknown => compute(args)?,
            Returns::Computed(compute) => compute(args)?,
            _ => Type::Dynamic,
        };
        if unknown {
            return Ok(Value::unknown(result));
        }
        (self.body)(&mut Call { args, result, host, name: self.name, budget, interpreter })
    }
}
