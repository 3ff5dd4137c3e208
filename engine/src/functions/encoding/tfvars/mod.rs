//! The functions of Terraform's built-in provider, which read and write HCL.

mod write;

use tflive_syntax::{Attribute, Code, Item, Span, is_identifier, parse_native};
use write::Writer;

use super::json::unknown_encoding;
use super::{ANY, STRING};
use crate::functions::{Builtin, Call, CallError, Outcome, Param};
use crate::{Dialect, Limit, Type, Value, evaluate_constant, quote};

const VALUE: &[Param] = &[Param::any("value").allow_unknown().allow_dynamic()];

pub(in crate::functions) const ALL: &[Builtin] = &[
    Builtin::new(
        "provider::terraform::decode_tfvars",
        "Reads the text of a variables file into an object.",
        &[Param::string("tfvars")],
        ANY,
        decode,
    ),
    Builtin::new(
        "provider::terraform::encode_expr",
        "Writes a value as an expression.",
        VALUE,
        STRING,
        |call| {
            let value = &call.args[0];
            if !value.is_wholly_known() {
                return Ok(unknown_encoding(value));
            }
            let mut writer = Writer::default();
            writer.value(value);
            writer.finish()
        },
    ),
    Builtin::new(
        "provider::terraform::encode_tfvars",
        "Writes an object as the text of a variables file.",
        VALUE,
        STRING,
        encode,
    ),
];

fn encode(call: &mut Call) -> Outcome {
    if !call.args[0].is_wholly_known() {
        return Ok(Value::unknown(Type::String));
    }
    if call.dialect() == Dialect::OpenTofu && matches!(call.args[0], Value::Map(_)) {
        return Err(CallError::argument(0, "expected an object, found a map"));
    }
    let mut writer = Writer::default();
    for (name, value) in call.entries(0)? {
        if !is_identifier(name) {
            let message = format!("the key {} cannot be the name of a variable", quote(name));
            return Err(CallError::argument(0, message));
        }
        writer.attribute(name, value);
    }
    writer.finish()
}

fn decode(call: &mut Call) -> Outcome {
    let file = parse_native(call.string(0)?.into(), None);
    let invalid = |span: Span, reason: &str| {
        let before = &file.text[..file.range(span).map_or(0, |range| range.start)];
        CallError::argument(0, format!("on line {}, {reason}", before.split('\n').count()))
    };
    if let Some(error) = file.errors().next() {
        let is_limit = error.code == Code::Limit;
        return Err(if is_limit { Limit::Syntax.into() } else { invalid(error.place, &error.summary) });
    }
    let mut entries = Vec::new();
    for item in file.items() {
        let Attribute { name, expression, .. } = match item {
            Item::Attribute(attribute) => attribute,
            Item::Block(block) => return Err(invalid(block.span, "there is a block")),
        };
        let value = evaluate_constant(expression, expression.root())
            .map_err(|errors| invalid(name.span, errors.first().map_or("", |error| &error.summary)))?;
        call.spend(value.weight())?;
        entries.push((name.text.clone(), value));
    }
    Ok(Value::object(entries))
}
