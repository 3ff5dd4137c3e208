//! Function calls, and the functions that decide for themselves how their arguments are evaluated.

use smallvec::SmallVec;
use tflive_syntax::{Call, Code, Expr, ExprId};

use super::{Evaluated, Evaluator, Stop, reference, within_limits};
use crate::convert::conversion_work;
use crate::functions::CallError;
use crate::limits::CHEAP_STEPS;
use crate::{
    Builtin, Constraint, Error, Halt, Marks, Operation, Step, StepKind, Type, Value, closest, function,
    functions,
};

type Arguments = SmallVec<[Value; 4]>;

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn call(&mut self, id: ExprId, call: &Call) -> Evaluated {
        let name = call.name.as_str();
        if !self.host.allows_functions() {
            return Ok(self.report(
                Code::NotConstant,
                id,
                format_args!("a constant is needed here, so `{name}` cannot be called"),
            ));
        }
        if self.variables.is_none() && self.host.has_function(name) {
            return self.host_call(id, call);
        }
        let dialect = self.host.dialect();
        let provided = name.strip_prefix("provider::").and_then(|rest| rest.split_once("::"));
        let is_required = provided.is_none_or(|(provider, _)| self.host.requires_provider(provider));
        let builtin = match provided {
            None => function(name, dialect),
            Some(_) if !is_required => None,
            Some((provider, own)) if self.host.is_built_in_provider(provider) => {
                function(&format!("provider::terraform::{own}"), dialect)
            }
            Some(_) => return self.provider_call(call),
        };
        let Some(builtin) = builtin else {
            return Ok(self.report_with(id, || {
                let error =
                    Error::new(Code::UndeclaredFunction, id, format!("no function is named `{name}`"));
                if !is_required {
                    return Error {
                        detail: "Its provider must be in this module's `required_providers`.".into(),
                        ..error
                    };
                }
                error.suggesting(closest(name, functions(dialect).map(|builtin| builtin.name)))
            }));
        };

        match (builtin.name, &*call.arguments, call.expands) {
            ("try", [_, ..], _) => return self.first_success(id, call, builtin),
            ("can", [argument], false) => {
                let (value, erred) = self.attempt(*argument)?;
                return if erred { Ok(false.into()) } else { self.apply(id, call, builtin, &mut [value]) };
            }
            ("convert", [value, ty], false) => return self.convert_to(id, *value, *ty),
            ("nameof", [argument], false) => return self.name_of(id, call, builtin, *argument),
            ("templatestring", [template, ..], _)
                if dialect == crate::Dialect::Terraform && !self.is_bare_reference(*template) =>
            {
                let summary =
                    "`templatestring` takes its template from a reference, such as `local.greeting`";
                return Ok(self.report(Code::InvalidArgument, *template, format_args!("{summary}")));
            }
            ("lookup", [map, key, default], false) => {
                if let Some(value) = self.look_up_member(id, call, builtin, [*map, *key, *default])? {
                    return Ok(value);
                }
            }
            _ => {}
        }

        let errors = self.errors.len();
        let mut arguments = Arguments::new();
        if !self.gather_arguments(call, &mut arguments)? {
            return Ok(self.made_by(
                Value::dynamic(),
                Operation::Call(call.name.clone()),
                arguments,
                &call.arguments,
            ));
        }
        let (given, needed) = (arguments.len(), builtin.params.len());
        if given < needed || (given > needed && builtin.variadic.is_none()) {
            let at = if given > needed { argument_node(call, needed).unwrap_or(id) } else { id };
            return Ok(self.report_with(at, || wrong_count(at, builtin, given)));
        }
        if self.errors.len() > errors {
            return Ok(Value::dynamic());
        }
        if builtin.is_worth_sharing(&arguments) && self.can_share() {
            return self
                .shared(id, arguments.clone(), |inner| inner.apply(id, call, builtin, &mut arguments));
        }
        self.apply(id, call, builtin, &mut arguments)
    }

    /// False if the argument to expand is unknown or wrong.
    fn gather_arguments(&mut self, call: &Call, arguments: &mut Arguments) -> Evaluated<bool> {
        let (plain, expanded) = match call.arguments.split_last() {
            Some((last, plain)) if call.expands => match self.expansion(*last)? {
                Ok(expanded) => (plain, Some(expanded)),
                Err(unexpanded) => {
                    // Their errors do not count, but they are read all the same.
                    for argument in plain {
                        arguments.push(self.attempt(*argument)?.0);
                    }
                    arguments.push(unexpanded);
                    return Ok(false);
                }
            },
            _ => (&*call.arguments, None),
        };
        for argument in plain {
            arguments.push(self.value(*argument)?);
        }
        if let Some(expanded) = expanded {
            let items = expanded.items().unwrap_or_default();
            arguments.extend(items.iter().map(|item| item.clone().with_marks(expanded.marks())));
        }
        Ok(true)
    }

    /// The known sequence that `...` follows, or else what stands in its place.
    fn expansion(&mut self, at: ExprId) -> Evaluated<Result<Value, Value>> {
        let errors = self.errors.len();
        let value = self.value(at)?;
        let sequence =
            |ty: &Type| matches!(ty, Type::Dynamic | Type::List(_) | Type::Set(_) | Type::Tuple(_));
        match value.unmarked() {
            _ if self.errors.len() > errors => {}
            Value::List(items) | Value::Set(items) | Value::Tuple(items) => {
                self.spend(at, items.len() / CHEAP_STEPS)?;
                return Ok(Ok(value));
            }
            Value::Unknown(unknown) if sequence(unknown.ty()) => {}
            other => {
                let noun = other.noun();
                self.report(
                    Code::InvalidArgument,
                    at,
                    format_args!("`...` expands a list, set or tuple, not {noun}"),
                );
            }
        }
        Ok(Err(value))
    }

    fn apply(&mut self, id: ExprId, call: &Call, builtin: &Builtin, arguments: &mut [Value]) -> Evaluated {
        let name = builtin.name;
        self.budget.is_next_release = builtin.differs_next && self.is_next_release();
        // A call converts its arguments in place, and takes their marks off.
        let may_change = |argument: &Value| argument.has_marks() || !argument.is_wholly_known();
        let written =
            (self.wants_terms && arguments.iter().any(may_change)).then(|| Arguments::from(&*arguments));
        let outcome = builtin.call(arguments, self.host, self.budget, super::evaluate_template);
        // A call that fails may have read all of its arguments first.
        let spent = self.spend(id, builtin.work(arguments, outcome.as_ref().unwrap_or(&Value::Bool(false))));
        match outcome {
            Ok(value) if value.has_unknown() => {
                let value = spent.and_then(|()| within_limits(id, value))?;
                Ok(self.result_of_call(value, call, name, written.as_deref().unwrap_or(arguments)))
            }
            Ok(value) => spent.and_then(|()| within_limits(id, value)),
            Err(CallError::Limit(limit)) => Err(Stop::Limit(id, limit)),
            Err(CallError::Unknown) => spent.map(|()| {
                self.result_of_call(Value::dynamic(), call, name, written.as_deref().unwrap_or(arguments))
            }),
            Err(_) if spent.is_err() => spent.map(|()| Value::dynamic()),
            Err(CallError::Failed(cause)) => {
                Ok(self.report(Code::FunctionFailed, id, format_args!("`{name}` failed: {cause}")))
            }
            Err(CallError::Argument(index, cause)) => {
                let param = builtin.param(index).map_or("", |param| param.name);
                let at = argument_node(call, index).unwrap_or(id);
                Ok(self.report(
                    Code::InvalidArgument,
                    at,
                    format_args!("invalid `{param}` for `{name}`: {cause}"),
                ))
            }
        }
    }

    fn host_call(&mut self, id: ExprId, call: &Call) -> Evaluated {
        let (errors, mut arguments) = (self.errors.len(), Arguments::new());
        let is_known = self.gather_arguments(call, &mut arguments)? && arguments.iter().all(Value::is_known);
        let result = match is_known && self.errors.len() == errors {
            true => {
                let plain: Arguments = arguments.iter().map(Value::deeply_unmarked).collect();
                let answer = self.host.call_function(&call.name, id, &plain, self.quiet);
                self.accept(answer)?
            }
            false => Value::dynamic(),
        };
        let marks = arguments.iter().fold(Marks::NONE, |marks, argument| marks | argument.deep_marks());
        Ok(self
            .made_by(result, Operation::Call(call.name.clone()), arguments, &call.arguments)
            .with_marks(marks))
    }

    /// Most of these only the provider could run.
    fn provider_call(&mut self, call: &Call) -> Evaluated {
        let mut arguments = Arguments::new();
        self.gather_arguments(call, &mut arguments)?;
        let marks = arguments.iter().fold(Marks::NONE, |marks, argument| marks | argument.deep_marks());
        let names = call.name.strip_prefix("provider::").and_then(|rest| rest.split_once("::"));
        let names = names.filter(|_| marks.is_empty() && arguments.iter().all(Value::is_wholly_known));
        let result =
            names.and_then(|(provider, function)| self.host.call_provider(provider, function, &arguments));
        Ok(result.unwrap_or_else(|| {
            self.host.deferred_call(&call.name);
            self.made_by(Value::unwritten(), Operation::Call(call.name.clone()), arguments, &call.arguments)
                .with_marks(marks)
        }))
    }

    /// `try`. When nothing succeeds, the errors are those of the last attempt.
    fn first_success(&mut self, id: ExprId, call: &Call, builtin: &Builtin) -> Evaluated {
        let last = call.arguments.len() - 1;
        let mut expanded = None;
        if call.expands {
            match self.expansion(call.arguments[last])? {
                Ok(sequence) => expanded = Some(sequence),
                Err(other) => {
                    return Ok(self.made_by(
                        Value::dynamic(),
                        Operation::Call(call.name.clone()),
                        [other],
                        &[],
                    ));
                }
            }
        }
        for (position, argument) in call.arguments[..last].iter().enumerate() {
            if let (value, false) = self.attempt(*argument)? {
                let result = self.apply(id, call, builtin, &mut [value.clone()])?;
                return self.result_of_try(result, &value, &call.arguments[position + 1..]);
            }
        }
        let errors = self.errors.len();
        let value = match &expanded {
            None => self.value(call.arguments[last])?,
            Some(expanded) => match expanded.items() {
                Some([first, ..]) => first.clone().with_marks(expanded.marks()),
                _ => self.report(
                    Code::FunctionFailed,
                    id,
                    format_args!("no expression given to `try` succeeds"),
                ),
            },
        };
        if self.errors.len() > errors {
            Ok(Value::dynamic())
        } else {
            self.apply(id, call, builtin, &mut [value])
        }
    }

    /// A symbol and its steps, with no parentheses or quotes around any part.
    fn is_bare_reference(&self, id: ExprId) -> bool {
        match self.expression[id] {
            Expr::Attribute { base, .. } | Expr::Index { base, .. } | Expr::Splat { base, .. } => {
                self.is_bare_reference(base)
            }
            ref other => matches!(other, Expr::Symbol(_)),
        }
    }

    /// `convert`, whose second argument is a type.
    fn convert_to(&mut self, id: ExprId, at: ExprId, ty: ExprId) -> Evaluated {
        let errors = self.errors.len();
        let value = self.value(at)?;
        let constraint = match Constraint::parse_node(self.expression, ty) {
            Ok(_) if self.errors.len() > errors => return Ok(Value::dynamic()),
            Ok(constraint) => constraint,
            Err(error) => return Ok(self.report_with(ty, || error)),
        };
        self.spend(id, conversion_work(&value, constraint.ty()))?;
        let marks = value.deep_marks();
        if !value.is_known() {
            return Ok(Value::unknown(constraint.ty().clone()).same_as(&value).with_marks(marks));
        }
        match constraint.apply(&value) {
            Ok(converted) => within_limits(id, converted.deeply_unmarked().with_marks(marks)),
            Err(error) => match error.limit() {
                Some(limit) => Err(Stop::Limit(id, limit)),
                None => Ok(self.report(
                    Code::InvalidArgument,
                    at,
                    format_args!("invalid `value` for `convert`: {error}"),
                )),
            },
        }
    }

    fn name_of(&mut self, id: ExprId, call: &Call, builtin: &Builtin, argument: ExprId) -> Evaluated {
        match &self.expression[self.expression.unwrapped(argument)] {
            Expr::Symbol(name)
                if name == "self" && self.bound(name).is_none() && self.variables.is_none() =>
            {
                self.apply(id, call, builtin, &mut [])
            }
            _ => Ok(self.report(
                Code::InvalidArgument,
                argument,
                format_args!("`nameof` takes only a block's `self`"),
            )),
        }
    }

    /// `lookup` that reads one member of a reference. `None` if the host does not want that.
    fn look_up_member(
        &mut self,
        id: ExprId,
        call: &Call,
        builtin: &Builtin,
        nodes: [ExprId; 3],
    ) -> Evaluated<Option<Value>> {
        let [map, key, default] = nodes;
        let root = reference::root(self.expression, map);
        let Expr::Symbol(name) = &self.expression[root] else { return Ok(None) };
        if self.variables.is_some() || self.bound(name).is_some() || !self.host.looks_up_by_member(name) {
            return Ok(None);
        }
        let errors = self.errors.len();
        let (key, default) = (self.value(key)?, self.value(default)?);
        let result = match crate::convert(&key, &Type::String) {
            Ok(key) if key.as_str().is_some() => {
                let marks = key.marks();
                let mut steps = self.steps(map)?;
                // No step is at the call's own node, so an error there can only come from this one.
                steps.push(Step { at: id, kind: StepKind::Index(key) });
                let absent = |error: &Error| error.place == id && error.code == Code::MissingKey;
                match self.host.reference(name, root, &steps) {
                    Err(Halt::Errors(errors)) if !errors.is_empty() && errors.iter().all(absent) => default,
                    answer => self.accept(answer)?,
                }
                .with_marks(marks)
            }
            _ => {
                let map = self.value(map)?;
                if self.errors.len() > errors {
                    return Ok(Some(Value::dynamic()));
                }
                self.apply(id, call, builtin, &mut [map, key, default])?
            }
        };
        Ok(Some(if self.errors.len() > errors { Value::dynamic() } else { result }))
    }
}

/// Expanded arguments all come from the last node.
fn argument_node(call: &Call, index: usize) -> Option<ExprId> {
    call.arguments.get(index).or(call.arguments.last().filter(|_| call.expands)).copied()
}

fn wrong_count(at: ExprId, builtin: &Builtin, given: usize) -> Error {
    let needed = builtin.params.len();
    let least = if builtin.variadic.is_some() { "at least " } else { "" };
    let plural = if needed == 1 { "" } else { "s" };
    let summary = format!("`{}` takes {least}{needed} argument{plural}, not {given}", builtin.name);
    Error::new(Code::ArgumentCount, at, summary).detail(format!("Its signature is `{builtin}`."))
}
