//! Expressions as a plan's `configuration` has them: a constant value, or else what they refer to.

use std::fmt::Write;

use smallvec::SmallVec;
use tflive_config::{Definition, NestedBlock};
use tflive_engine::{evaluate_constant, quote};
use tflive_providers::{BlockSchema, Field, Nesting};
use tflive_syntax::{Expr, ExprId, Expression, Name};

use super::json;
use super::masks::Masked;

/// Writes expressions, and keeps its buffers between them.
#[derive(Default)]
pub(super) struct ExpressionWriter {
    masked: Masked,
    reference: String,
}

impl ExpressionWriter {
    /// An object of the fields. `dynamic` blocks are left out, as Terraform leaves them.
    pub fn fields<'a, 's>(
        &mut self,
        out: &mut String,
        fields: impl Iterator<Item = (&'a Name, &'a Definition)>,
        schema: &dyn Fn() -> Option<&'s BlockSchema>,
    ) {
        let is_written = |(_, definition): &(_, &Definition)| match definition {
            Definition::Blocks(blocks) => blocks.iter().any(|block| block.dynamic.is_none()),
            _ => true,
        };
        let fields = fields.filter(is_written).map(|(name, definition)| (name.as_str(), (name, definition)));
        json::object(out, fields, |out, (name, definition)| match definition {
            Definition::Formula(formula) => self.expression(out, &formula.expression),
            Definition::Blocks(blocks) => {
                self.blocks(out, blocks, schema().and_then(|schema| schema.field(name)))
            }
            _ => unreachable!("a field is a formula or nested blocks"),
        });
    }

    fn blocks(&mut self, out: &mut String, blocks: &[NestedBlock], field: Option<&Field>) {
        let (schema, blocks) =
            (field.and_then(Field::block_schema), blocks.iter().filter(|block| block.dynamic.is_none()));
        let mut body = |out: &mut String, block: &NestedBlock| {
            self.fields(out, block.fields.iter().map(|(name, field)| (name, field)), &|| schema.as_deref());
        };
        match field.and_then(Field::nested).map(|nested| nested.nesting) {
            Some(Nesting::Single | Nesting::Group) => blocks.take(1).for_each(|block| body(out, block)),
            Some(Nesting::Map) => {
                json::object(
                    out,
                    blocks.map(|block| (block.labels.first().map_or("", Name::as_str), block)),
                    body,
                );
            }
            _ => json::array(out, blocks, body),
        }
    }

    pub fn expression(&mut self, out: &mut String, expression: &Expression) {
        let start = out.len();
        out.push_str("{\"references\":[");
        self.references(out, expression, expression.root(), &mut Vec::new());
        if out.pop() == Some(',') {
            return out.push_str("]}");
        }
        out.truncate(start + 1);
        let has_call = expression.nodes().any(|(_, node)| matches!(node, Expr::Call(_)));
        if let Some(value) =
            (!has_call).then(|| evaluate_constant(expression, expression.root()).ok()).flatten()
        {
            out.extend(["\"constant_value\":", self.masked.known_part(&value)]);
        }
        out.push('}');
    }

    /// Each is followed by a comma.
    fn references<'a>(
        &mut self,
        out: &mut String,
        expression: &'a Expression,
        id: ExprId,
        bound: &mut Vec<&'a Name>,
    ) {
        let mut steps = SmallVec::<[&Expr; 8]>::new();
        let mut start = id;
        loop {
            match &expression[start] {
                Expr::Symbol(root) if bound.contains(&root) => return,
                Expr::Symbol(root) => return self.reference(out, expression, root, &steps),
                step @ Expr::Attribute { base, .. } => {
                    steps.push(step);
                    start = *base;
                }
                step @ Expr::Index { base, key }
                    if matches!(expression[*key], Expr::Int(_) | Expr::String(_)) =>
                {
                    steps.push(step);
                    start = *base;
                }
                _ => break,
            }
        }
        let depth = bound.len();
        for child in expression[start].children() {
            if let Expr::For(each) = &expression[start]
                && child != each.collection
            {
                bound.extend(each.symbols());
            }
            self.references(out, expression, child, bound);
            bound.truncate(depth);
        }
    }

    /// The reference, and each shorter one down to the name of its block. `steps` start with the last.
    fn reference(&mut self, out: &mut String, expression: &Expression, root: &str, steps: &[&Expr]) {
        let (text, mut ends) = (&mut self.reference, SmallVec::<[usize; 8]>::new());
        text.replace_range(.., root);
        ends.push(text.len());
        for step in steps.iter().rev() {
            match step {
                Expr::Attribute { name, .. } => text.extend([".", name]),
                Expr::Index { key, .. } => match &expression[*key] {
                    Expr::Int(index) => drop(write!(text, "[{index}]")),
                    key => text.extend(["[", &quote(key.as_str().unwrap_or_default()), "]"]),
                },
                _ => {}
            }
            ends.push(text.len());
        }
        let (skipped, names) = match root {
            "self" => (0, 0),
            "data" | "ephemeral" | "action" => (0, 2),
            "resource" => ("resource.".len(), 2),
            _ => (0, 1),
        };
        let mut ends = ends.get(names..).unwrap_or_default();
        // After an output of a module instance, Terraform names that instance but not the call.
        if root == "module" && ends.len() > 2 && text[ends[0]..].starts_with('[') {
            ends = &ends[1..];
        }
        for &end in ends.iter().rev() {
            json::string(out, &text[skipped..end]);
            out.push(',');
        }
    }
}
