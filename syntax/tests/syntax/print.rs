//! Prints trees compactly, and compares tables of them.

use tflive_syntax::{Body, Expr, ExprId, Expression, File, Item, Parsed, SyntaxError};

/// Reports every row whose input does not print as expected.
#[track_caller]
pub fn table(print: impl Fn(&str) -> String, rows: &[(&str, &str)]) {
    let wrong: Vec<_> = rows
        .iter()
        .map(|(input, expected)| (input, expected, print(input)))
        .filter(|(_, expected, actual)| actual != *expected)
        .map(|(input, expected, actual)| format!("{input:?}\n  expected {expected}\n  actual   {actual}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

pub fn node(tree: &Expression, id: ExprId) -> String {
    let children: Vec<_> = tree[id].children().map(|child| node(tree, child)).collect();
    let all = children.join(" ");
    match &tree[id] {
        Expr::Invalid => "<invalid>".into(),
        Expr::Null => "null".into(),
        Expr::Bool(value) => value.to_string(),
        Expr::Int(value) => value.to_string(),
        Expr::Number(digits) => format!("#{digits}"),
        Expr::String(text) => format!("'{}'", text.replace('\n', "⏎").replace('\r', "␍")),
        Expr::Symbol(name) => name.to_string(),
        Expr::SplatItem => "@".into(),
        Expr::Template(_) => format!("(template {all})"),
        Expr::Interpolation(_) => format!("${{{all}}}"),
        Expr::Join(_) => format!("(join {all})"),
        Expr::Parenthesized(_) => format!("({all})"),
        Expr::Tuple(_) => format!("[{all}]"),
        Expr::Object(_) => format!("{{{all}}}"),
        Expr::Attribute { name, .. } => format!("{all}.{name}"),
        Expr::Index { .. } => format!("{}[{}]", children[0], children[1]),
        Expr::Splat { .. } => format!("(splat {all})"),
        Expr::Call(call) => format!("{}({all}{})", call.name, if call.expands { "..." } else { "" }),
        Expr::Unary { operator, .. } => format!("({operator:?} {all})"),
        Expr::Binary { operator, .. } => format!("({operator:?} {all})"),
        Expr::Conditional { .. } => format!("(if {all})"),
        Expr::For(each) => {
            let key = each.key_symbol.as_ref().map(|key| format!("{key},")).unwrap_or_default();
            format!("(for {key}{} {all}{})", each.value_symbol, if each.groups { " grouped" } else { "" })
        }
    }
}

/// The tree, or the error's code and the text that it points at.
pub fn standalone(text: &str, result: Result<Parsed, SyntaxError>) -> String {
    match result {
        Ok(parsed) => node(&parsed.expression, parsed.expression.root()),
        Err(error) => {
            format!("{} at `{}`", error.code, &text[error.place.start as usize..error.place.end as usize])
        }
    }
}

fn body(items: &Body) -> String {
    let item = |item: &Item| match item {
        Item::Attribute(attribute) => {
            format!("{}={}", attribute.name.text, node(&attribute.expression, attribute.expression.root()))
        }
        Item::Block(block) => {
            let labels: String = block.labels.iter().map(|label| format!(":{}", label.text)).collect();
            format!(
                "{}{labels}{} <{}>",
                block.kind.text,
                if block.broken { "!" } else { "" },
                body(&block.body)
            )
        }
    };
    items.items.iter().map(item).collect::<Vec<_>>().join(" ")
}

/// The items, with `!` after a broken block, and then each error's code, line and column.
pub fn file(file: &File) -> String {
    let items = file.chunks.iter().map(|placed| body(&placed.chunk.body)).filter(|text| !text.is_empty());
    let errors = file.errors().map(|error| {
        let before = &file.text[..file.range(error.place).unwrap().start];
        let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
        format!("| {} {}:{column}", error.code, before.matches('\n').count() + 1)
    });
    items.chain(errors).collect::<Vec<_>>().join(" ")
}

pub fn native(text: &str) -> String {
    file(&tflive_syntax::parse_native(text.into(), None))
}

/// The value of an attribute, where line breaks matter. Or the first error's message.
pub fn value(text: &str) -> String {
    let file = tflive_syntax::parse_native(format!("x = {text}\n").into(), None);
    match file.errors().next() {
        Some(error) => error.summary.clone(),
        None => self::file(&file)[2..].into(),
    }
}
