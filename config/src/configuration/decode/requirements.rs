//! The entries of `required_providers`, and the rules for the names of providers.

use tflive_engine::{Type, convert};
use tflive_providers::ProviderSource;
use tflive_syntax::{Attribute, Code, Expr, ExprId, Name, Span};

use super::shape::unknown_field;
use super::statements::StatementReader;
use crate::address::Address;
use crate::configuration::problem::Problem;
use crate::configuration::version;

/// One entry of `required_providers`.
#[derive(Clone, PartialEq)]
pub(in crate::configuration) struct Requirement {
    pub source: ProviderSource,
    /// Its version constraints.
    pub versions: Option<Name>,
}

impl StatementReader<'_> {
    pub(super) fn requirement(&mut self, attribute: &Attribute) {
        let (name, expression) = (&attribute.name.text, &attribute.expression);
        self.reader.problems.extend(invalid_local_name(name, attribute.name.span));
        // An override replaces all of an earlier requirement.
        self.found.aliases.retain(|alias| alias.name != *name);
        self.found
            .providers
            .insert(name.clone(), Requirement { source: ProviderSource::parse(name), versions: None });
        let Expr::Object(object) = &expression[expression.root()] else {
            return self.provider_version(attribute, expression.root());
        };
        for item in &object.items {
            let Some(key) = self.reader.constant(attribute, item.key) else { continue };
            match (key.as_str().unwrap_or_default(), &expression[item.value]) {
                ("version", _) => self.provider_version(attribute, item.value),
                ("source", _) => {
                    let Some(source) = self.reader.constant(attribute, item.value) else { continue };
                    if let Some((required, text)) = self.found.providers.get_mut(name).zip(source.as_str()) {
                        required.source = ProviderSource::parse(text);
                    }
                    self.source(source.as_str().unwrap_or_default(), attribute.map.span(item.value));
                }
                ("configuration_aliases", Expr::Tuple(aliases)) => {
                    aliases.iter().for_each(|alias| self.alias(attribute, *alias));
                }
                ("configuration_aliases", _) => {
                    let summary = "`configuration_aliases` must be a list written out in brackets";
                    self.reader.error(Code::InvalidArgument, attribute.map.span(item.value), summary);
                }
                (key, _) => self.reader.report(
                    unknown_field("a provider requirement", key, attribute.map.span(item.key), false)
                        .suggest(key, ["source", "version", "configuration_aliases"]),
                ),
            }
        }
    }

    fn provider_version(&mut self, attribute: &Attribute, id: ExprId) {
        let Some(value) = self.reader.constant(attribute, id) else { return };
        if value.as_number().is_none() && !value.as_str().is_some_and(version::is_valid) {
            self.reader.report(invalid_constraint(attribute.map.span(id)));
        } else if let Some(required) = self.found.providers.get_mut(&attribute.name.text) {
            required.versions = convert(&value, &Type::String).ok().and_then(|text| text.as_name().cloned());
        }
    }

    fn alias(&mut self, requirement: &Attribute, id: ExprId) {
        let name = &requirement.name.text;
        match Address::read(&requirement.expression, id).and_then(|address| address.provider(false)) {
            Some(alias) if alias.name == *name => self.found.aliases.push(alias),
            _ => {
                let summary =
                    format!("an alias of this provider is written as `{}.ALIAS`", name.escape_debug());
                self.reader.error(Code::InvalidAddress, requirement.map.span(id), summary);
            }
        }
    }

    fn source(&mut self, address: &str, span: Span) {
        let words: Vec<_> = address.split('/').collect();
        let (name, namespace) =
            (words[words.len() - 1], words.iter().nth_back(1).copied().unwrap_or("hashicorp"));
        let summary = if words.len() > 3 || words.contains(&"") {
            "a provider's source is written as `namespace/name` or `host/namespace/name`"
        } else if name.to_lowercase().starts_with("terraform-") {
            "a provider's name does not start with `terraform-`, though its repository's may"
        } else if !is_provider_word(name)
            || namespace != "-" && !is_provider_word(&namespace.replace('_', "a"))
        {
            "a provider's namespace and name have only letters, digits and single dashes between them"
        } else if namespace.contains('_') && !self.reader.is_tofu() {
            return self.reader.report(Problem::next_release(
                span,
                "`_` in a namespace",
                self.reader.dialect,
            ));
        } else {
            return;
        };
        self.reader.error(Code::InvalidArgument, span, summary);
    }
}

fn is_provider_word(word: &str) -> bool {
    word.split('-').all(|piece| !piece.is_empty() && piece.chars().all(char::is_alphanumeric))
}

pub(super) fn invalid_local_name(name: &str, span: Span) -> Option<Problem> {
    (!is_provider_word(name) || name.contains(char::is_uppercase)).then(|| {
        Problem::new(
            Code::InvalidName,
            span,
            format!("`{}` is not a valid name for a provider", name.escape_debug()),
        )
        .detail("It has lower-case letters, digits, and single dashes between them.")
    })
}

pub(in crate::configuration) fn invalid_constraint(span: Span) -> Problem {
    Problem::new(Code::InvalidArgument, span, "this is not a version constraint")
        .detail("Write constraints such as `>= 1.2, < 2.0` or `~> 1.2`.")
}
