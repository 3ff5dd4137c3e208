//! What is secret about a holder before anything is passed to it or from it.

use rustc_hash::FxHashMap;
use tflive_config::{Configuration, FolderId, Mode, PartName, Symbol};
use tflive_engine::Type;
use tflive_providers::{BlockSchema, Field, Nesting, Schemas};
use tflive_syntax::Name;

use super::cover::{Cover, Secrecy, Step};
use super::flows::{Holder, Piece};
use super::names::{CONNECTION_CREDENTIALS, PAYLOADS, is_secret_type};

/// What a holder is known or guessed to keep secret.
#[derive(Clone, Default)]
pub(crate) struct Rule {
    /// What a declaration or a schema calls sensitive. Evaluation marks it, and so all that is made from it.
    pub marked: Cover,
    /// What only the judge hides.
    pub hidden: Cover,
}

/// Gives each holder its rule, and reads the schema of each type once.
pub(crate) struct Rules<'a> {
    config: &'a Configuration,
    schemas: &'a Schemas,
    by_type: FxHashMap<(Mode, Name), Rule>,
}

impl<'a> Rules<'a> {
    pub fn new(config: &'a Configuration, schemas: &'a Schemas) -> Self {
        Self { config, schemas, by_type: FxHashMap::default() }
    }

    pub fn of(&mut self, folder: FolderId, Holder { symbol, piece }: &Holder) -> Rule {
        let hidden = |hidden| Rule { hidden, ..Rule::default() };
        let credentials = || listed(CONNECTION_CREDENTIALS, Secrecy::Certain);
        match (symbol, piece) {
            (Symbol::Variable(_) | Symbol::Output(_), Piece::Value) => {
                // The line that makes a variable sensitive may be the one that cannot be read.
                let is_marked = self.config.declaration(folder, symbol).is_some_and(|declared| {
                    let (outline, is_variable) = (&declared.outline, matches!(symbol, Symbol::Variable(_)));
                    outline.sensitive || outline.ephemeral || outline.broken && is_variable
                });
                let marked = Cover::all(if is_marked { Secrecy::Certain } else { Secrecy::None });
                Rule { marked, ..Rule::default() }
            }
            (Symbol::Resource { mode, kind, .. }, Piece::Value) => {
                let of_type = || {
                    let payloads = is_secret_type(kind).then(|| listed(PAYLOADS, Secrecy::Likely));
                    Rule::of_block(
                        self.schemas.resource(*mode, kind).as_deref(),
                        payloads.unwrap_or_default(),
                    )
                };
                self.by_type.entry((*mode, kind.clone())).or_insert_with(of_type).clone()
            }
            (Symbol::Provider(provider), Piece::Value) => {
                Rule::of_block(self.schemas.provider(&provider.name).as_deref(), Cover::default())
            }
            // The outputs of a module that is not installed come from mocks.
            (Symbol::Module(call), Piece::Value) if self.config.called_folder(folder, call).is_none() => {
                hidden(Cover::by_name())
            }
            (_, Piece::Part(PartName::Argument(name))) => hidden(Cover::by_name().member(name)),
            (_, Piece::Part(PartName::Connection)) => hidden(credentials()),
            (_, Piece::Part(PartName::Provisioners)) => {
                let path = [Step::Element, Step::Name("connection".into())];
                hidden(credentials().below(&path).or(&Cover::by_name()))
            }
            (_, Piece::Encoded) => hidden(Cover::all(Secrecy::Likely)),
            _ => Rule::default(),
        }
    }
}

/// Hides the members whose names are in a list.
fn listed(names: &str, secrecy: Secrecy) -> Cover {
    let members = names.split(' ').map(|name| (Step::Name(name.into()), Cover::all(secrecy).into()));
    Cover { members: members.collect(), ..Cover::default() }
}

impl Rule {
    /// Names count unless the schema is exact, since another version of the provider may have other secrets.
    fn of_block(schema: Option<&BlockSchema>, payloads: Cover) -> Self {
        let rule = schema.map(Self::of_schema).unwrap_or_default();
        match schema {
            Some(schema) if schema.is_exact() => rule,
            Some(_) => Self { hidden: rule.hidden.or(&Cover::by_name()), ..rule },
            None => Self { hidden: payloads.or(&Cover::by_name()), ..rule },
        }
    }

    pub fn of_schema(schema: &BlockSchema) -> Self {
        let mut rule = Self::default();
        for (name, field) in &schema.fields {
            let mut path = vec![Step::named(name)];
            let inner = match (field, field.nested()) {
                (Field::Attribute(attribute), _) if attribute.sensitive || attribute.write_only => {
                    Self { marked: Cover::all(Secrecy::Certain), ..Self::default() }
                }
                (_, Some(nested)) => {
                    path.push(if nested.nesting == Nesting::Map { Step::Any } else { Step::Element });
                    Self::of_schema(&nested.block)
                }
                // A schema says nothing about the keys of a map, or about a value of any type.
                _ if matches!(field.ty(), Type::Dynamic | Type::Map(_)) => {
                    Self { hidden: Cover::by_name(), ..Self::default() }
                }
                _ => continue,
            };
            rule.marked.absorb(&inner.marked.below(&path));
            rule.hidden.absorb(&inner.hidden.below(&path));
        }
        rule
    }
}
