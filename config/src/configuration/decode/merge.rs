//! Lays the blocks of override files over the block that they override.

use std::sync::Arc;

use tflive_syntax::{Block, Code, Expr, Item};

use crate::configuration::problem::Problem;

pub(super) fn merge(base: &mut Block, over: &Block, problems: &mut Vec<Problem>) {
    base.broken |= over.broken;
    let items: Vec<_> = over.body.items.iter().filter(|item| may_override(over, item, problems)).collect();
    let is_lifecycle = |item: &Item| matches!(item, Item::Block(block) if block.kind.text == "lifecycle");
    base.body.items.retain(|old| is_lifecycle(old) || !items.iter().any(|new| key(new) == key(old)));
    for item in items {
        match (item, base.body.items.iter_mut().find(|old| is_lifecycle(old))) {
            (Item::Block(new), Some(Item::Block(old))) if is_lifecycle(item) => {
                merge(Arc::make_mut(old), new, problems);
            }
            (Item::Block(new), None) if is_lifecycle(item) => {
                let mut lifecycle = Block { body: Default::default(), ..Block::clone(new) };
                merge(&mut lifecycle, new, problems);
                base.body.items.push(Item::Block(Arc::new(lifecycle)));
            }
            _ => base.body.items.push(item.clone()),
        }
    }
}

/// Items with the same key replace each other.
fn key(item: &Item) -> &str {
    match item {
        Item::Block(block) if block.kind.text == "dynamic" && block.labels.len() == 1 => {
            &block.labels[0].text
        }
        _ => &item.name().text,
    }
}

fn may_override(parent: &Block, item: &Item, problems: &mut Vec<Problem>) -> bool {
    let span = match item {
        Item::Attribute(attribute) if attribute.name.text == "depends_on" => {
            let value = &attribute.expression[attribute.expression.root()];
            if matches!(value, Expr::Tuple(items) if items.is_empty()) {
                return false;
            }
            attribute.name.span
        }
        Item::Block(block)
            if matches!(
                (parent.kind.text.as_str(), block.kind.text.as_str()),
                ("variable", "validation") | ("output" | "lifecycle", "precondition" | "postcondition")
            ) =>
        {
            block.kind.span
        }
        _ => return true,
    };
    problems.push(Problem::new(Code::InvalidOverride, span, format!("`{}` cannot be overridden", key(item))));
    false
}
