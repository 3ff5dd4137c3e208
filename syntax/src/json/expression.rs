//! Lowers JSON values to expressions.

use std::mem;

use rustc_hash::FxHashSet;

use super::value::{Kind, Member, Text, Value};
use crate::language::Strings;
use crate::parser::{Parser, Result};
use crate::token::normalized;
use crate::{Code, Expr, ExprId, ObjectItem, SyntaxError, UnaryOperator};

pub(super) fn lower(parser: &mut Parser, value: Value, strings: Strings) -> Result<ExprId> {
    let node = match value.kind {
        Kind::Scalar(node) => node,
        Kind::Negative(node) => {
            let operand = parser.arena.push(node, value.range.start + 1..value.range.end);
            Expr::Unary { operator: UnaryOperator::Negate, operand }
        }
        Kind::String(text) => return string(parser, &text, strings),
        Kind::Array(items) => {
            Expr::Tuple(items.into_iter().map(|item| lower(parser, item, strings)).collect::<Result<_>>()?)
        }
        Kind::Object(members) => {
            check_keys(parser, &members, strings)?;
            let items =
                members.into_iter().map(|member| item(parser, member, strings)).collect::<Result<_>>()?;
            return Ok(parser.arena.push_object(items, value.range));
        }
    };
    Ok(parser.arena.push(node, value.range))
}

/// Unlike the native syntax, JSON does not let a later key replace an earlier one.
fn check_keys(parser: &Parser, members: &[Member], strings: Strings) -> Result<()> {
    let mut seen = FxHashSet::default();
    let keys = members.iter().map(|member| &member.key);
    match keys.filter(|key| !is_template(key, strings)).find(|key| !seen.insert(normalized(&key.decoded))) {
        Some(key) => Err(SyntaxError {
            code: Code::DuplicateArgument,
            ..parser.error("this object already has this key", key.range.clone())
        }),
        None => Ok(()),
    }
}

fn item(parser: &mut Parser, Member { key, value }: Member, strings: Strings) -> Result<ObjectItem> {
    let inner = match strings {
        Strings::Requirement if key.decoded == "configuration_aliases" => Strings::Expression,
        _ => strings,
    };
    let key = string(parser, &key, strings)?;
    if let Expr::Symbol(name) = &parser.arena.nodes[key.index()] {
        parser.arena.nodes[key.index()] = Expr::String(name.clone());
    }
    Ok(ObjectItem { key, value: lower(parser, value, inner)? })
}

fn is_template(text: &Text, strings: Strings) -> bool {
    strings == Strings::Template && (text.decoded.contains("${") || text.decoded.contains("%{"))
}

fn string(parser: &mut Parser, text: &Text, strings: Strings) -> Result<ExprId> {
    if strings != Strings::Expression && !is_template(text, strings) {
        return Ok(parser.arena.push(Expr::String(normalized(&text.decoded)), text.range.clone()));
    }
    let first = parser.arena.ranges.len();
    let mut inner = Parser::new(&text.decoded, parser.chunk);
    inner.arena = mem::take(&mut parser.arena);
    let result =
        if strings == Strings::Expression { inner.whole_expression() } else { inner.bare_template() };
    parser.arena = inner.arena;
    for (start, end) in &mut parser.arena.ranges[first..] {
        (*start, *end) = (text.source_offset(*start), text.source_offset(*end));
    }
    let root = result.map_err(|mut error| {
        (error.place.start, error.place.end) =
            (text.source_offset(error.place.start), text.source_offset(error.place.end));
        error
    })?;
    if strings == Strings::Template {
        parser.arena.set_range(root, text.range.clone());
    }
    Ok(root)
}
