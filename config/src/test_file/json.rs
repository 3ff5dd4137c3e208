//! Rewrites a `.tftest.json` file in the native syntax.

use tflive_syntax::{Expr, ExprId, Expression, File, Item};

/// The types of block, each with its number of labels.
const BLOCKS: [(&str, usize); 14] = [
    ("assert", 0),
    ("mock_data", 1),
    ("mock_provider", 1),
    ("mock_resource", 1),
    ("module", 0),
    ("override_data", 0),
    ("override_module", 0),
    ("override_resource", 0),
    ("plan_options", 0),
    ("provider", 1),
    ("run", 1),
    ("test", 0),
    ("variable", 1),
    ("variables", 0),
];
/// Their strings hold expressions with no `${`.
const BARE: [&str; 8] =
    ["command", "expect_failures", "mode", "override_during", "providers", "replace", "target", "type"];

pub(super) fn translated(file: &File) -> String {
    let attributes =
        file.items().filter_map(|item| if let Item::Attribute(it) = item { Some(it) } else { None });
    attributes.map(|it| item(&it.name.text, &it.expression, it.expression.root(), true)).collect()
}

fn members(expression: &Expression, id: ExprId) -> Vec<(&str, ExprId)> {
    match &expression[id] {
        Expr::Object(object) => object
            .items
            .iter()
            .map(|it| (expression[it.key].as_str().unwrap_or_default(), it.value))
            .collect(),
        _ => Vec::new(),
    }
}

fn item(name: &str, expression: &Expression, id: ExprId, knows_names: bool) -> String {
    match BLOCKS.iter().find(|(kind, _)| *kind == name && knows_names) {
        _ if name == "//" => String::new(),
        Some((kind, labels)) => blocks(kind, *labels, expression, id),
        None => format!("{name} = {}\n", value(expression, id, knows_names && BARE.contains(&name))),
    }
}

fn blocks(header: &str, labels: usize, expression: &Expression, id: ExprId) -> String {
    match (&expression[id], members(expression, id).into_iter()) {
        (Expr::Tuple(items), _) => items.iter().map(|id| blocks(header, labels, expression, *id)).collect(),
        (_, members) if labels > 0 => members
            .map(|(label, id)| blocks(&format!("{header} {label:?}"), labels - 1, expression, id))
            .collect(),
        (_, members) => format!(
            "{header} {{\n{}}}\n",
            String::from_iter(members.map(|(name, id)| item(name, expression, id, header != "variables")))
        ),
    }
}

fn value(expression: &Expression, id: ExprId, is_bare: bool) -> String {
    let inner = |id: &ExprId| value(expression, *id, is_bare);
    match &expression[id] {
        Expr::String(text) if is_bare => text.to_string(),
        Expr::String(text) if !text.contains("${") && !text.contains("%{") => tflive_engine::quote(text),
        Expr::String(text) => match text
            .strip_prefix("${")
            .and_then(|it| it.strip_suffix('}'))
            .filter(|it| tflive_syntax::parse_expression(it).is_ok())
        {
            Some(only) => format!("({only})"),
            None => format!("trimsuffix(<<END_OF_JSON\n{text}\nEND_OF_JSON\n, \"\\n\")"),
        },
        Expr::Tuple(items) => format!("[{}]", Vec::from_iter(items.iter().map(inner)).join(", ")),
        Expr::Object(object) => format!(
            "{{ {} }}",
            Vec::from_iter(object.items.iter().map(|it| format!(
                "{} = {}",
                inner(&it.key),
                inner(&it.value)
            )))
            .join(", ")
        ),
        Expr::Bool(flag) => flag.to_string(),
        Expr::Int(number) => number.to_string(),
        Expr::Number(number) => number.to_string(),
        Expr::Unary { operand, .. } => format!("-{}", inner(operand)),
        _ => "null".to_owned(),
    }
}
