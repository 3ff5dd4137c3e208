//! What may start a line: the arguments and blocks that the enclosing block takes.

use std::sync::Arc;

use tflive_providers::{BlockSchema, Field, connection_schema, provisioner_schema};
use tflive_queries::config::{Mode, Symbol};
use tflive_syntax::Block;

use super::completion::{Completion, CompletionKind};
use super::page::Page;
use super::typing::{OpenBlock, Typing};

/// The language's own arguments and blocks, inside the blocks of these kinds.
fn built_in(kinds: &[&str]) -> (&'static str, &'static str) {
    match kinds {
        [] => (
            "",
            "check data ephemeral import locals module moved output provider removed resource terraform variable",
        ),
        ["variable"] => ("default deprecated description ephemeral nullable sensitive type", "validation"),
        ["output"] => ("depends_on deprecated description ephemeral sensitive value", "precondition"),
        ["module"] => ("count depends_on for_each providers source version", "locals"),
        ["resource"] => {
            ("count depends_on for_each provider", "connection dynamic lifecycle locals provisioner")
        }
        ["data" | "ephemeral"] => ("count depends_on for_each provider", "dynamic lifecycle locals"),
        ["provider"] => ("alias", ""),
        ["check"] => ("", "assert data"),
        ["import"] => ("for_each id provider to", ""),
        ["moved"] => ("from to", ""),
        ["removed"] => ("from", "lifecycle"),
        ["terraform"] => ("required_version", "backend cloud required_providers"),
        ["resource", "lifecycle"] => (
            "create_before_destroy ignore_changes prevent_destroy replace_triggered_by",
            "postcondition precondition",
        ),
        ["data" | "ephemeral", "lifecycle"] => ("", "postcondition precondition"),
        ["resource", "provisioner"] => ("on_failure when", "connection"),
        [.., "validation" | "precondition" | "postcondition" | "assert"] => ("condition error_message", ""),
        [.., "dynamic"] => ("for_each iterator labels", "content locals"),
        _ => ("", ""),
    }
}

fn mode_of(kind: &str) -> Option<Mode> {
    match kind {
        "resource" => Some(Mode::Managed),
        "data" => Some(Mode::Data),
        "ephemeral" => Some(Mode::Ephemeral),
        _ => None,
    }
}

impl<'v> Page<'v> {
    pub fn body_completions(&self, typing: &Typing) -> Vec<Completion> {
        let word = typing.word();
        let block = |name: &str| Completion::new(name, CompletionKind::Block, &word);
        let argument = |name: &str| Completion {
            text: format!("{name} = "),
            ..Completion::new(name, CompletionKind::Argument, &word)
        };
        match typing.header()[..] {
            [] => {}
            [kind] => {
                let kinds = mode_of(kind).into_iter().flat_map(|mode| self.view.supplied.schemas.kinds(mode));
                let mut kinds: Vec<_> = kinds.collect();
                kinds.sort_unstable();
                return kinds.into_iter().map(block).collect();
            }
            _ => return Vec::new(),
        }
        let (schema, provisioning) =
            (self.schema_inside(&typing.blocks), provisioning_schema(&typing.blocks));
        let fields = schema.as_deref().or(provisioning).into_iter().flat_map(|schema| &schema.fields);
        let mut found: Vec<_> = fields
            .filter_map(|(name, field)| match field {
                Field::Blocks(nested) => {
                    Some(Completion { description: nested.block.description.clone(), ..block(name) })
                }
                Field::Attribute(attribute) => {
                    (attribute.required || attribute.optional).then(|| Completion {
                        detail: Some(detail(&attribute.ty, attribute.required)),
                        description: attribute.description.clone(),
                        ..argument(name)
                    })
                }
            })
            .collect();
        if let [OpenBlock { words, .. }] = &typing.blocks[..]
            && let ["module", call] = words[..]
            && let Some(child) = self.view.config.called_folder(self.folder, call)
        {
            for variable in self.view.config.declarations(child) {
                let (Symbol::Variable(name), outline) = (&variable.symbol, &variable.outline) else {
                    continue;
                };
                let ty =
                    outline.constraint.as_ref().map_or(&tflive_engine::Type::Dynamic, |written| written.ty());
                found.push(Completion {
                    detail: Some(detail(ty, outline.default.is_none())),
                    description: outline.description.as_ref().map(ToString::to_string),
                    ..argument(name)
                });
            }
        }
        let kinds: Vec<_> = typing.blocks.iter().filter_map(|open| open.words.first().copied()).collect();
        let (arguments, blocks) = built_in(&kinds);
        found.extend(arguments.split_whitespace().map(argument).chain(blocks.split_whitespace().map(block)));
        if let Some(written) = self.innermost_block(&typing.blocks) {
            found.retain(|completion| written.body.attribute(&completion.label).is_none());
        }
        found
    }

    fn schema_inside(&self, blocks: &[OpenBlock]) -> Option<Arc<BlockSchema>> {
        let (schemas, (top, nested)) = (&self.view.supplied.schemas, blocks.split_first()?);
        let mut schema = match top.words[..] {
            ["provider", name] => schemas.provider(name)?,
            [kind, name, _] => schemas.resource(mode_of(kind)?, name)?,
            _ => return None,
        };
        let mut nested = nested.iter();
        while let Some(open) = nested.next() {
            let name = match open.words[..] {
                ["dynamic", name] => {
                    nested.next().filter(|inner| inner.words == ["content"]).map(|_| name)?
                }
                _ => open.words.first()?,
            };
            schema = schema.field(name)?.block_schema()?;
        }
        Some(schema)
    }

    fn innermost_block(&self, blocks: &[OpenBlock]) -> Option<&'v Block> {
        let (top, nested) = blocks.split_first()?;
        let starts_at = |block: &Block, open: &OpenBlock| {
            self.range(block.span).is_some_and(|own| own.start == open.start)
        };
        let mut tops =
            self.chunks_in(&(top.start..top.start)).iter().flat_map(|placed| placed.chunk.body.blocks());
        let top = tops.find(|block| starts_at(block, top))?;
        let found = nested
            .iter()
            .try_fold(top, |outer, open| outer.body.blocks().find(|block| starts_at(block, open)));
        found.map(|block| &**block)
    }
}

fn provisioning_schema(blocks: &[OpenBlock]) -> Option<&'static BlockSchema> {
    match blocks.last()?.words[..] {
        ["connection"] => Some(connection_schema()),
        ["provisioner", kind] => provisioner_schema(kind),
        _ => None,
    }
}

fn detail(ty: &tflive_engine::Type, is_required: bool) -> String {
    format!("{ty}, {}", if is_required { "required" } else { "optional" })
}
