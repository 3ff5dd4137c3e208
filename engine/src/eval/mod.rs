//! The expression interpreter.
//!
//! A node with a mistake records an error and still gives a placeholder, as in HCL: the placeholder of an
//! untaken branch helps decide a conditional's type. Only a cycle or a limit stops evaluation.

mod call;
mod conditional;
mod constant;
mod constructor;
mod for_loop;
mod operator;
mod reference;
mod sharing;
mod template;
mod terms;

pub use constant::evaluate_constant;
use tflive_syntax::{Code, Expr, ExprId, Expression, Name};

use crate::limits::{Budget, ERROR_STEPS, FLOAT_STEPS, MAX_WEIGHT};
use crate::{Error, Halt, Host, Limit, Marks, Number, Release, Step, Type, Value, convert};

pub fn evaluate(expression: &Expression, id: ExprId, host: &mut dyn Host) -> Result<Value, Halt> {
    Evaluator::new(expression, host, &mut Budget::default()).run(|evaluator| evaluator.value(id))
}

/// If `id` is a symbol followed by steps: the symbol, its node and the steps, with their keys evaluated.
pub fn evaluate_steps(
    expression: &Expression,
    id: ExprId,
    host: &mut dyn Host,
) -> Result<Option<(Name, ExprId, Vec<Step>)>, Halt> {
    let root = reference::root(expression, id);
    let Expr::Symbol(name) = &expression[root] else { return Ok(None) };
    let steps =
        Evaluator::new(expression, host, &mut Budget::default()).run(|evaluator| evaluator.steps(id))?;
    Ok(Some((name.clone(), root, steps.into_vec())))
}

/// A computed key of an object constructor: a string or an unknown, perhaps marked.
pub fn evaluate_key(expression: &Expression, id: ExprId, host: &mut dyn Host) -> Result<Value, Halt> {
    Evaluator::new(expression, host, &mut Budget::default()).run(|evaluator| evaluator.key(id))
}

pub(crate) fn evaluate_template(
    template: &Expression,
    variables: &[(Name, Value)],
    host: &mut dyn Host,
    budget: &mut Budget,
) -> Result<Result<Value, Vec<Error>>, Limit> {
    let mut evaluator = Evaluator::new(template, host, budget);
    evaluator.variables = Some(variables);
    evaluator.observed = None;
    match evaluator.value(template.root()) {
        Err(Stop::Limit(_, limit)) => Err(limit),
        Ok(value) if evaluator.errors.is_empty() && !evaluator.failed => Ok(Ok(value)),
        _ => Ok(Err(evaluator.errors)),
    }
}

enum Stop {
    Limit(ExprId, Limit),
    /// A limit that the host met, which is now the only error.
    HostLimit,
    Poison,
}

type Evaluated<T = Value> = Result<T, Stop>;

struct Evaluator<'a> {
    expression: &'a Expression,
    host: &'a mut dyn Host,
    budget: &'a mut Budget,
    /// The symbols that enclosing loops bind, innermost last.
    scope: Vec<(&'a Name, Value)>,
    /// In a template these stand in for the host's references.
    variables: Option<&'a [(Name, Value)]>,
    errors: Vec<Error>,
    /// Errors are sure to be dropped, so they need no words.
    quiet: bool,
    /// It read something that had failed.
    failed: bool,
    /// It met an open object, so a schema might decide any type that is still dynamic.
    lacks_schema: bool,
    /// The marks of the collections that enclosing loops walk. Their symbols do not carry them.
    loop_marks: Marks,
    observed: Option<ExprId>,
    wants_terms: bool,
    /// The number of enclosing loops over unknown collections.
    unknown_loops: u32,
    /// The number of enclosing branches that are evaluated only for their type.
    untaken: u32,
}

impl<'a> Evaluator<'a> {
    fn new(expression: &'a Expression, host: &'a mut dyn Host, budget: &'a mut Budget) -> Evaluator<'a> {
        Evaluator {
            expression,
            observed: host.observed(),
            wants_terms: host.wants_terms(),
            unknown_loops: 0,
            untaken: 0,
            host,
            budget,
            scope: Vec::new(),
            variables: None,
            errors: Vec::new(),
            quiet: false,
            failed: false,
            lacks_schema: false,
            loop_marks: Marks::NONE,
        }
    }

    fn run<T>(mut self, work: impl FnOnce(&mut Self) -> Evaluated<T>) -> Result<T, Halt> {
        let result = work(&mut self);
        self.budget.report(self.host);
        match result {
            Err(Stop::Poison) => Err(Halt::Poison),
            Err(Stop::Limit(at, limit)) => Err(limit.error_at(at).into()),
            Ok(_) if self.errors.is_empty() && self.failed => Err(Halt::Failed),
            Ok(result) if self.errors.is_empty() => Ok(result),
            Ok(_) | Err(Stop::HostLimit) => Err(Halt::Errors(self.errors)),
        }
    }

    fn value(&mut self, id: ExprId) -> Evaluated {
        self.budget.work += 1;
        let errors = self.errors.len();
        let mut result = self.bare_value(id);
        if let Ok(value) = &mut result
            && (self.lacks_schema || self.observed.is_some() || value.has_open())
        {
            self.follow_up(id, value, errors);
        }
        result
    }

    #[inline(never)]
    fn follow_up(&mut self, id: ExprId, value: &mut Value, earlier_errors: usize) {
        self.lacks_schema |= value.has_open();
        if self.lacks_schema && !value.is_known() {
            *value = value.clone().into_unwritten();
        }
        if self.observed == Some(id) && self.errors.len() == earlier_errors {
            self.host.observe(&value.clone().with_marks(self.loop_marks));
        }
    }

    /// Its arms are never inlined, so that each level of an expression takes only the stack that it needs.
    fn bare_value(&mut self, id: ExprId) -> Evaluated {
        match &self.expression[id] {
            Expr::Invalid | Expr::SplatItem => {
                self.failed = true;
                Ok(Value::dynamic())
            }
            Expr::Null => Ok(Value::null()),
            Expr::Bool(value) => Ok(Value::Bool(*value)),
            Expr::Int(int) => Ok(Number::literal(*int).into()),
            Expr::Number(text) => {
                self.budget.work += FLOAT_STEPS;
                Number::parse(text).map(Value::from).map_err(|_| Stop::Limit(id, Limit::Exponent))
            }
            Expr::String(text) => Ok(Value::String(text.clone())),
            Expr::Parenthesized(inner) | Expr::Interpolation(inner) => self.value(*inner),
            Expr::Symbol(_) | Expr::Attribute { .. } | Expr::Index { .. } | Expr::Splat { .. } => {
                self.reference(id)
            }
            Expr::Template(parts) => self.template(id, parts),
            Expr::Join(tuple) => self.join(id, *tuple),
            Expr::Tuple(items) => self.tuple(id, items),
            Expr::Object(object) => self.object(id, object),
            Expr::Call(call) => self.call(id, call),
            Expr::Unary { operator, operand } => self.unary(*operator, *operand),
            Expr::Binary { .. } => self.binary(id),
            Expr::Conditional { condition, then, otherwise } => {
                self.conditional(id, *condition, *then, *otherwise)
            }
            Expr::For(each) => self.for_loop(id, each),
        }
    }

    /// Evaluates a node whose errors do not count, and tells whether it had any.
    fn attempt(&mut self, id: ExprId) -> Evaluated<(Value, bool)> {
        let (errors, quiet) = (self.errors.len(), std::mem::replace(&mut self.quiet, true));
        let value = self.value(id);
        self.quiet = quiet;
        let value = value?;
        let erred = self.errors.len() > errors;
        self.errors.truncate(errors);
        Ok((value, erred))
    }

    /// Where an error would be caught, the current release gives a value too, and that one counts.
    fn is_next_release(&self) -> bool {
        match self.host.release() {
            Release::Current => false,
            Release::Either => !self.quiet,
            Release::Next => true,
        }
    }

    /// Records an error, and gives the usual placeholder.
    fn report_with(&mut self, at: ExprId, error: impl FnOnce() -> Error) -> Value {
        self.budget.work += ERROR_STEPS;
        self.errors.push(if self.quiet { Error::new(Code::InvalidOperation, at, "") } else { error() });
        Value::dynamic()
    }

    fn report(&mut self, code: Code, at: ExprId, summary: std::fmt::Arguments) -> Value {
        self.report_with(at, || Error::new(code, at, summary.to_string()))
    }

    /// Converts the value of node `at`, which `role` names. `None` once an error is recorded.
    fn converted(&mut self, value: &Value, ty: &Type, at: ExprId, role: &str) -> Evaluated<Option<Value>> {
        match convert(value, ty) {
            Ok(value) => Ok(Some(value)),
            Err(error) => match error.limit() {
                Some(limit) => Err(Stop::Limit(at, limit)),
                None => {
                    self.report(Code::TypeMismatch, at, format_args!("invalid {role}: {error}"));
                    Ok(None)
                }
            },
        }
    }

    /// As [`converted`](Self::converted), where null is an error too.
    fn required(&mut self, value: &Value, ty: &Type, at: ExprId, role: &str) -> Evaluated<Option<Value>> {
        if value.is_null() {
            self.report(Code::NullValue, at, format_args!("the {role} is null"));
            return Ok(None);
        }
        self.converted(value, ty, at, role)
    }

    fn spend(&mut self, at: ExprId, work: usize) -> Evaluated<()> {
        self.budget.spend(work, self.host).map_err(|limit| Stop::Limit(at, limit))
    }
}

/// A value that node `at` has just built.
fn within_limits(at: ExprId, value: Value) -> Evaluated {
    Limit::check(&value).map(|()| value).map_err(|limit| Stop::Limit(at, limit))
}

/// Stops a collection that is too heavy while it is still being built.
#[derive(Default)]
struct Scale(usize);

impl Scale {
    fn add(&mut self, at: ExprId, member: &Value) -> Evaluated<()> {
        self.0 += member.weight();
        if self.0 > MAX_WEIGHT { Err(Stop::Limit(at, Limit::Weight)) } else { Ok(()) }
    }
}
