//! Meta-arguments: repetition, dependencies and providers.

use tflive_syntax::{Attribute, Block, Code, Expr, ExprId};

use super::Decoder;
use super::requirements::invalid_local_name;
use crate::address::{Address, Segment};
use crate::configuration::problem::Problem;
use crate::configuration::{Mention, MentionKind, PartName, ProviderName, Symbol};

impl Decoder<'_> {
    pub(super) fn repetition(&mut self, block: &Block) {
        match (block.body.attribute("count"), block.body.attribute("for_each")) {
            (Some(count), None) => self.formula_part(PartName::Count, count),
            (None, Some(for_each)) => self.formula_part(PartName::ForEach, for_each),
            (Some(count), Some(for_each)) => {
                self.formula_part(PartName::Count, count);
                let summary = "`count` and `for_each` cannot both be set";
                let problem = Problem::new(Code::ConflictingArguments, for_each.name.span, summary);
                self.fail(problem.related(count.name.span, "`count` is set here"));
            }
            (None, None) => {}
        }
    }

    pub(super) fn enabled(&mut self, lifecycle: &Block) {
        let Some(enabled) = lifecycle.body.attribute("enabled") else { return };
        if self.parts.iter().any(|part| matches!(part.name, PartName::Count | PartName::ForEach)) {
            let summary = "`enabled` cannot be set together with `count` or `for_each`";
            return self.fail(Problem::new(Code::ConflictingArguments, enabled.name.span, summary));
        }
        self.formula_part(PartName::Enabled, enabled);
    }

    /// An address whose instance keys may be computed.
    pub(super) fn keyed_address(&mut self, attribute: &Attribute, id: ExprId) -> Option<Address> {
        let address = self.reader.address(attribute, id)?;
        for key in address.computed_keys() {
            self.meta().keys.push((attribute.clone(), key));
        }
        Some(address)
    }

    pub(super) fn depends_on(&mut self, block: &Block) {
        let Some(attribute) = block.body.attribute("depends_on") else { return };
        for &item in self.reader.list(attribute) {
            let span = attribute.map.span(item);
            let address = self.reader.address(attribute, item).filter(Address::is_literal);
            if address.as_ref().is_some_and(|to| matches!(to.root(), "path" | "terraform" | "count" | "each"))
            {
                continue;
            }
            let (symbol, output) = match address.as_ref().and_then(Address::symbol) {
                Some((symbol, _)) if symbol.is_action() => {
                    self.reader.error(Code::InvalidAddress, span, "nothing can depend on an action");
                    continue;
                }
                Some((symbol, [])) => (symbol, None),
                Some((symbol @ Symbol::Module(_), [Segment::Name(output)])) => (symbol, Some(output.clone())),
                Some((symbol, _)) => {
                    let summary = format!("`depends_on` takes the whole of `{symbol}`, not a part of it");
                    self.reader.error(Code::InvalidAddress, span, summary);
                    continue;
                }
                None => {
                    let summary = "`depends_on` takes addresses, not expressions";
                    self.reader.error(Code::InvalidAddress, span, summary);
                    continue;
                }
            };
            self.outline.depends_on.push(symbol.clone());
            self.meta().mentions.push(Mention { kind: MentionKind::DependsOn, symbol, output, span });
        }
    }

    fn provider_name(&mut self, attribute: &Attribute, id: ExprId) -> Option<ProviderName> {
        let keyed = self.reader.is_tofu();
        let name = self.keyed_address(attribute, id).and_then(|address| address.provider(keyed));
        if name.is_none() {
            let summary = "a provider configuration is written as `name` or `name.alias`";
            self.reader.error(Code::InvalidAddress, attribute.map.span(id), summary);
        }
        self.reader
            .problems
            .extend(name.as_ref().and_then(|it| invalid_local_name(&it.name, attribute.map.span(id))));
        name
    }

    pub(super) fn provider_argument(&mut self, block: &Block) {
        let Some(attribute) = block.body.attribute("provider") else { return };
        self.outline.provider = self.provider_name(attribute, attribute.expression.root());
        self.meta().provider = Some(attribute.map.whole());
    }

    pub(super) fn providers_argument(&mut self, attribute: &Attribute) {
        let expression = &attribute.expression;
        let literal = |key, value| {
            let child = Address::read(expression, key)?.provider(false)?;
            let given = Address::read(expression, value)?;
            // `local` is also the name of a provider.
            let is_value = matches!(given.root(), "var" | "local" | "each" | "module" | "data");
            let is_provider = !is_value || given.root() == child.name;
            (is_provider && given.provider(self.reader.is_tofu()).is_some()).then_some((child, key, value))
        };
        let entries = match &expression[expression.root()] {
            Expr::Object(object) => object.items.iter().map(|item| literal(item.key, item.value)).collect(),
            _ => None,
        };
        let Some(entries): Option<Vec<_>> = entries else {
            let what = "`providers` from a value";
            self.reader.report(Problem::extension(Code::ProvidersFromValue, attribute.name.span, what));
            return self.formula_part(PartName::Providers, attribute);
        };
        let mut passed: Vec<(ProviderName, ProviderName)> = Vec::new();
        for (child, key, value) in entries {
            let spans = (attribute.map.span(key), attribute.map.span(value));
            if passed.iter().any(|(earlier, _)| *earlier == child) {
                let summary = format!("the provider `{child}` is passed twice");
                self.reader.error(Code::DuplicateArgument, spans.0, summary);
            } else if let Some(given) = self.provider_name(attribute, value) {
                passed.push((child, given));
                self.meta().providers.push(spans);
            }
        }
        self.outline.providers = Some(passed);
    }
}
