//! `templatefile` and `templatestring`.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tflive_syntax::{Code, Expr, ExprId, Expression, Name, Parsed, Span, is_identifier, parse_template};

use super::{ANY, STRING, files};
use crate::functions::{Builtin, Call, CallError, Outcome, Param};
use crate::{Dialect, Limit, Type, convert};

const VARIABLES: Param = Param::any("vars");
const STRING_DOC: &str = "Renders a template that a string holds, with the given variables.";

pub(super) const ALL: &[Builtin] = &[
    Builtin::new(
        "templatefile",
        "Renders a template file with the given variables.",
        &[Param::string("path"), VARIABLES],
        ANY,
        |call| {
            let bytes = files::read(call)?;
            render(call, files::text_of(call, &bytes)?)
        },
    )
    .nullable(),
    Builtin::new(
        "templatestring",
        STRING_DOC,
        &[Param::any("template").allow_dynamic().allow_marked(), VARIABLES],
        STRING,
        |call| {
            let text = call.string(0)?;
            let result = call.without_files(|call| render(call, text))?;
            let text = convert(&result, &Type::String).map_err(|error| CallError::conversion(0, error))?;
            Ok(text.with_marks(call.args[0].marks()))
        },
    )
    .only(Dialect::Terraform),
    Builtin::new(
        "templatestring",
        STRING_DOC,
        &[Param::string("template").allow_marked(), VARIABLES.allow_marked()],
        ANY,
        |call| Ok(render(call, call.string(0)?)?.with_marks(call.args[0].marks() | call.args[1].marks())),
    )
    .only(Dialect::OpenTofu)
    .nullable(),
];

/// The text of the templates that one thread keeps parsed.
const CACHE_BYTES: usize = 1 << 20;

struct Template {
    parsed: Parsed,
    /// Every use of a variable, in a branch that is taken or not.
    variables: Vec<(Name, ExprId)>,
}

#[derive(Default)]
struct Cache {
    templates: FxHashMap<Box<str>, Rc<Template>>,
    bytes: usize,
}

thread_local! {
    /// Each instance of a block renders the same template.
    static TEMPLATES: RefCell<Cache> = RefCell::default();
}

fn parse(call: &Call, text: &str) -> Outcome<Rc<Template>> {
    TEMPLATES.with_borrow_mut(|Cache { templates, bytes }| {
        if let Some(template) = templates.get(text) {
            return Ok(template.clone());
        }
        let parsed = parse_template(text).map_err(|error| match error.code {
            Code::Limit => Limit::Syntax.into(),
            _ => CallError::argument(0, format!("{}: {}", place(call, text, error.place), error.summary)),
        })?;
        let mut variables = Vec::new();
        collect_variables(&parsed.expression, parsed.expression.root(), &mut Vec::new(), &mut variables);
        *bytes += text.len();
        if *bytes > CACHE_BYTES {
            templates.clear();
            *bytes = text.len();
        }
        Ok(templates.entry(text.into()).or_insert(Rc::new(Template { parsed, variables })).clone())
    })
}

fn collect_variables<'a>(
    expression: &'a Expression,
    id: ExprId,
    bound: &mut Vec<&'a Name>,
    found: &mut Vec<(Name, ExprId)>,
) {
    let outer = bound.len();
    for child in expression[id].children() {
        if let Expr::For(each) = &expression[id]
            && child != each.collection
        {
            bound.extend(each.key_symbol.iter().chain([&each.value_symbol]));
        }
        collect_variables(expression, child, bound, found);
        bound.truncate(outer);
    }
    if let Expr::Symbol(name) = &expression[id]
        && !bound.contains(&name)
    {
        found.push((name.clone(), id));
    }
}

/// Names a line of the template, and its file if it has one.
fn place(call: &Call, text: &str, span: Span) -> String {
    let line = 1 + text.bytes().take(span.start as usize).filter(|&byte| byte == b'\n').count();
    let path = call.args[0].as_str().filter(|path| !std::ptr::eq(*path, text));
    format!("on line {line} of {}", path.map_or_else(|| "the template".into(), crate::quote))
}

fn render(call: &mut Call, text: &str) -> Outcome {
    let is_terraform = call.dialect() == Dialect::Terraform;
    if is_terraform && call.template_depth() > 0 {
        return Err(CallError::failed("a template cannot render another"));
    }
    // Even when it is parsed already, since that depends on the thread.
    call.spend(text.len() / crate::limits::BYTES_PER_WEIGHT + 10 * text.matches('{').count())?;
    let (template, variables) = (parse(call, text)?, &call.entries(1)?.to_vec());
    let place = |call: &Call, id| place(call, text, template.parsed.map.span(id));
    if let Some((name, _)) = variables.iter().find(|(name, _)| !is_identifier(name)) {
        let message = format!("the key {} cannot be the name of a variable", crate::quote(name));
        return Err(CallError::argument(1, message));
    }
    if let Some((name, id)) = template.variables.iter().find(|(name, _)| call.args[1].get(name).is_none()) {
        return Err(CallError::argument(1, format!("it lacks `{name}`, which is used {}", place(call, *id))));
    }
    match call.render_template(&template.parsed.expression, variables)? {
        Ok(result) if is_terraform && result.is_null() => Err(CallError::failed("the template gives null")),
        Ok(result) => Ok(result),
        Err(errors) => {
            let reasons =
                errors.iter().map(|error| format!("{}: {}", place(call, error.place), error.summary));
            Err(CallError::failed(reasons.take(3).collect::<Vec<_>>().join("; ")))
        }
    }
}
