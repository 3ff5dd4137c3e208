//! Resources, module calls, provider configurations, imports and actions.

use tflive_providers::implied_provider;
use tflive_syntax::{Block, BodyKind, Code, Item, Name, is_identifier};

use super::Decoder;
use super::body::blocks_of;
use super::requirements::invalid_local_name;
use super::shape::unknown_field;
use crate::configuration::declared_names::invalid_name;
use crate::configuration::problem::Problem;
use crate::configuration::{Mention, MentionKind, Mode, PartName, ProviderName};

impl Decoder<'_> {
    pub(super) fn resource(&mut self, mode: Mode, kind: &str, name: &str, block: &Block) {
        // Where a provider has a field with the name of an extension, the provider's is meant.
        let schemas = self.schemas;
        let extends =
            |name: &str| schemas.resource(mode, kind).is_none_or(|schema| schema.field(name).is_none());
        let is_managed = mode == Mode::Managed;
        let (body, dialect) =
            (if is_managed { BodyKind::Resource } else { BodyKind::Data }, self.reader.dialect);
        let is_meta = |item: &Item| {
            let member = body.member(dialect, &item.name().text, item.is_block());
            member.is_some_and(|member| !member.is_extension || extends(member.name))
        };
        let items = self.own_items(block, is_meta);
        self.arguments(items);
        self.repetition(block);
        self.depends_on(block);
        self.provider_argument(block);
        let implied = || ProviderName { name: Name::new(implied_provider(kind)), alias: None };
        self.outline.provider.get_or_insert_with(implied);
        if blocks_of(block, "locals").next().is_some() && extends("locals") {
            self.local_parts(block);
        }
        if is_managed {
            self.provisioning(block, is_meta);
            self.outline.provisions_peers = self.provisions_peers(kind, name);
        }
        if let Some(lifecycle) = self.reader.single(block, "lifecycle") {
            self.lifecycle(mode, lifecycle);
        }
        let repetition = block.body.attribute("count").or(block.body.attribute("for_each"));
        if let Some(repetition) = repetition.filter(|_| self.outline.in_check) {
            let summary = format!("a data source in a `check` block cannot have `{}`", repetition.name.text);
            self.fail(Problem::new(Code::UnknownArgument, repetition.name.span, summary));
        }
    }

    fn local_parts(&mut self, block: &Block) {
        for local in self.scoped_locals(block) {
            self.formula_part(PartName::Local(local.name.text.clone()), local);
        }
    }

    pub(super) fn module(&mut self, block: &Block) {
        let dialect = self.reader.dialect;
        let is_meta = |item: &Item| BodyKind::Module.takes(dialect, item);
        let mut items = self.own_items(block, is_meta);
        items.retain(|item| {
            let Item::Block(nested) = item else { return true };
            let problem = unknown_field("a `module` block", &nested.kind.text, nested.kind.span, true);
            self.fail(problem.detail(format!("To set a variable, write `{} = ...`.", nested.kind.text)));
            false
        });
        self.arguments(items);
        self.repetition(block);
        self.depends_on(block);
        self.local_parts(block);
        self.meta().source = self.reader.required(block, "source").cloned();
        self.meta().version = block.body.attribute("version").cloned();
        self.outline.broken |= self.meta().source.is_none();
        if let Some(providers) = block.body.attribute("providers") {
            self.providers_argument(providers);
        }
        if !self.reader.is_tofu() {
            self.outline.ignores_nested_deprecations =
                self.reader.flag(block, "ignore_nested_deprecations") == Some(true);
        } else if let Some(lifecycle) = self.reader.single(block, "lifecycle") {
            self.reader.only(lifecycle, BodyKind::ModuleLifecycle);
            self.enabled(lifecycle);
        }
    }

    pub(super) fn provider(&mut self, name: &ProviderName, block: &Block) {
        const RESERVED: &[&str] = &["count", "for_each", "depends_on", "source"];
        self.reader.problems.extend(invalid_local_name(&name.name, block.labels[0].span));
        let dialect = self.reader.dialect;
        let items = self.own_items(block, |item| match item.name().text.as_str() {
            name if item.is_block() => matches!(name, "lifecycle" | "locals"),
            name => BodyKind::Provider.takes(dialect, item) || RESERVED.contains(&name),
        });
        self.arguments(items);
        for attribute in block.body.attributes() {
            let (word, span) = (attribute.name.text.as_str(), attribute.name.span);
            match word {
                "for_each" if self.reader.is_tofu() && name.alias.is_some() => {
                    self.formula_part(PartName::ForEach, attribute);
                }
                "for_each" if self.reader.is_tofu() => {
                    let summary = "a provider with `for_each` needs an `alias`";
                    self.fail(Problem::new(Code::MissingArgument, span, summary));
                }
                "version" => {
                    let summary = "`version` in a `provider` block is deprecated";
                    self.reader.deprecated(span, summary, "Give the constraint in `required_providers`.");
                }
                "alias" => {
                    if let Some(alias) = self.reader.text(block, "alias").filter(|it| !is_identifier(it)) {
                        self.reader.report(invalid_name(&alias, attribute.map.whole()));
                    }
                }
                _ if RESERVED.contains(&word) => {
                    self.fail(unknown_field("a `provider` block", word, span, false))
                }
                _ => {}
            }
        }
        for nested in blocks_of(block, "lifecycle").chain(blocks_of(block, "locals")) {
            self.fail(unknown_field("a `provider` block", &nested.kind.text, nested.kind.span, true));
        }
    }

    pub(super) fn import(&mut self, block: &Block) {
        self.reader.only(block, BodyKind::Import);
        if let Some(for_each) = block.body.attribute("for_each") {
            self.formula_part(PartName::ForEach, for_each);
        }
        self.provider_argument(block);
        match (block.body.attribute("id"), block.body.attribute("identity")) {
            (Some(given), None) | (None, Some(given)) => {
                self.formula_part(PartName::Argument(given.name.text.clone()), given);
            }
            (Some(_), Some(identity)) => {
                let summary = "`id` and `identity` cannot both be set";
                self.reader.error(Code::ConflictingArguments, identity.name.span, summary);
            }
            (None, None) => {
                let summary = "this `import` block needs `id` or `identity`";
                self.reader.error(Code::MissingArgument, block.header(), summary);
            }
        }
        let Some(to) = self.reader.required(block, "to") else { return };
        let address = self.keyed_address(to, to.expression.root());
        let address = address.filter(|to| to.endpoint().is_some_and(|symbol| symbol.is_managed()));
        let span = to.map.whole();
        let Some((symbol, _)) = address.as_ref().and_then(|address| address.symbol()) else {
            let summary = "`to` must be the address of a managed resource";
            return self.reader.error(Code::InvalidAddress, span, summary);
        };
        self.meta().mentions.push(Mention { kind: MentionKind::ImportTarget, symbol, output: None, span });
        self.outline.target = address.and_then(|address| address.path());
        self.formula_part(PartName::IMPORT_TARGET, to);
    }

    pub(super) fn action(&mut self, block: &Block) {
        self.reader.only(block, BodyKind::Action);
        self.repetition(block);
        self.provider_argument(block);
        if let Some(config) = self.reader.single(block, "config") {
            self.arguments(config.body.items.iter().collect());
        }
    }
}
