//! What may start a line: the arguments and blocks that the enclosing block takes.

use std::sync::Arc;

use tflive_config::Mode;
use tflive_providers::{BlockSchema, Field, connection_schema, provisioner_schema};
use tflive_syntax::{Block, BodyKind};

use super::completion::{Completion, CompletionKind};
use super::page::Page;
use super::typed::{detail, variable_completions};
use super::typing::{OpenBlock, Typing};

/// This one is accepted with a warning, and so is not offered.
const DEPRECATED: (BodyKind, &str) = (BodyKind::Provider, "version");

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
        let argument = |name: &str| Completion::argument(name, &word);
        match typing.header()[..] {
            [] => {}
            [kind] => {
                let (config, supplied) = (&self.view.config, &self.view.supplied);
                let named = self.file.text[word.clone()].split('_').next().filter(|name| !name.is_empty());
                let providers = config
                    .providers_in_use(self.folder)
                    .chain(named.map(|name| config.provider_source(self.folder, name)));
                let kinds = mode_of(kind).map(|mode| supplied.schemas.kinds(mode, providers));
                return kinds.into_iter().flatten().map(block).collect();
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
            found.extend(variable_completions(&self.view.config, child, &[], typing));
        }
        let inner = |body: BodyKind, open: &OpenBlock| {
            open.words.first().and_then(|kind| body.block(kind)).map_or(BodyKind::Open, |(_, inner)| inner)
        };
        let body = typing.blocks.iter().fold(BodyKind::File, inner);
        for member in body.members(self.view.supplied.dialect).filter(|it| (body, it.name) != DEPRECATED) {
            match member.is_block() {
                true => found.push(block(member.name)),
                // Where a name has both forms, the block is the plain one.
                false => found.extend(body.block(member.name).is_none().then(|| argument(member.name))),
            }
        }
        found.extend(matches!(body, BodyKind::Resource | BodyKind::Data).then(|| block("dynamic")));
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
