//! Text that gives a secret its value is as secret as the value, although evaluation marks it only later.

use tflive_engine::Marks;
use tflive_providers::Field;
use tflive_queries::config::{Declaration, Outline, PartName, Symbol};
use tflive_syntax::Name;

use super::page::Page;

fn declared_marks(outline: &Outline) -> Marks {
    match (outline.sensitive, outline.ephemeral) {
        (true, _) => Marks::SENSITIVE,
        (_, true) => Marks::EPHEMERAL,
        _ => Marks::NONE,
    }
}

/// The line that makes a variable sensitive may be the one that cannot be read.
fn variable_marks(variable: &Declaration) -> Marks {
    if variable.outline.broken { Marks::SENSITIVE } else { declared_marks(&variable.outline) }
}

fn is_secret(field: &Field) -> bool {
    matches!(field, Field::Attribute(attribute) if attribute.sensitive || attribute.write_only)
}

/// Whether the field at the end of the path is secret, lies in one that is, or holds one.
fn leads_to_secret(field: &Field, path: &[&Name]) -> bool {
    let inner = field.nested().map_or(&[][..], |nested| &nested.block.fields);
    is_secret(field)
        || match path {
            [] => inner.iter().any(|(_, field)| leads_to_secret(field, &[])),
            [next, rest @ ..] => {
                inner.iter().any(|(name, field)| name == *next && leads_to_secret(field, rest))
            }
        }
}

impl Page<'_> {
    /// The marks of the place that a part, or the field within it, gives its value to.
    pub fn destination_marks(&self, declaration: &Declaration, part: &PartName, fields: &[&Name]) -> Marks {
        let (config, schemas) = (&self.view.config, &self.view.supplied.schemas);
        let (schema, name) = match (&declaration.symbol, part) {
            (Symbol::Variable(_), PartName::Value) => return variable_marks(declaration),
            (Symbol::Output(_), PartName::Value) => return declared_marks(&declaration.outline),
            (Symbol::Module(call), PartName::Argument(name)) => {
                let child = config.called_folder(self.folder, call);
                let variable =
                    child.and_then(|child| config.declaration(child, &Symbol::Variable(name.clone())));
                return variable.map_or(Marks::NONE, |variable| variable_marks(variable));
            }
            (Symbol::Resource { mode, kind, .. }, PartName::Argument(name)) => {
                (schemas.resource(*mode, kind), name)
            }
            (Symbol::Provider(provider), PartName::Argument(name)) => {
                (schemas.provider(&provider.name), name)
            }
            _ => return Marks::NONE,
        };
        match schema.as_ref().and_then(|schema| schema.field(name)) {
            Some(field) if leads_to_secret(field, fields) => Marks::SENSITIVE,
            _ => Marks::NONE,
        }
    }
}
