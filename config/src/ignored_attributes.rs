//! Finds the attributes of a written object that the type of a variable drops.

use tflive_engine::Type;
use tflive_syntax::{Code, Diagnostic, Expr, ExprId, Expression, Level};

/// A warning at the key of each. It does not quote the key, which may be a part of a secret.
pub(crate) fn ignored_attributes(
    expression: &Expression,
    variable: &str,
    ty: &Type,
) -> Vec<Diagnostic<ExprId>> {
    let (mut warnings, mut pending) = (Vec::new(), vec![(expression.root(), ty)]);
    while let Some((id, ty)) = pending.pop() {
        match (&expression[expression.unwrapped(id)], ty) {
            (Expr::Conditional { then, otherwise, .. }, _) => pending.extend([(*then, ty), (*otherwise, ty)]),
            (Expr::For(each), Type::List(element) | Type::Set(element) | Type::Map(element)) => {
                pending.push((each.value, element))
            }
            (Expr::Tuple(items), Type::List(element) | Type::Set(element)) => {
                pending.extend(items.iter().map(|item| (*item, &**element)))
            }
            (Expr::Tuple(items), Type::Tuple(types)) => {
                pending.extend(items.iter().copied().zip(types.iter()))
            }
            (Expr::Object(object), Type::Map(element)) => {
                pending.extend(object.items.iter().map(|item| (item.value, &**element)))
            }
            (Expr::Object(object), Type::Object(attributes)) => {
                for item in &object.items {
                    let Some(key) = expression[item.key].as_str() else { continue };
                    if let Some((_, inner)) = attributes.iter().find(|(name, _)| name == key) {
                        pending.push((item.value, inner));
                        continue;
                    }
                    let unset = attributes
                        .iter()
                        .map(|(name, _)| name.as_str())
                        .filter(|name| object.constant_item(expression, name).is_none());
                    let summary = format!(
                        "the type of the variable `{variable}` has no such attribute, so it is dropped"
                    );
                    warnings.push(
                        Diagnostic::new(Code::IgnoredAttribute, item.key, summary)
                            .level(Level::Warning)
                            .suggest(key, unset),
                    );
                }
            }
            _ => {}
        }
    }
    warnings
}
