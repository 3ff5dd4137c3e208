//! The blocks that declare no name: `terraform`, `moved` and `removed`.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tflive_engine::{Dialect, Type, convert};
use tflive_providers::ProviderSource;
use tflive_syntax::{Attribute, Block, BodyKind, Code, Expr, ExprId, Name, Span};

use super::body::blocks_of;
use super::shape::{BlockReader, unknown_field};
use crate::address::{Address, Segment};
use crate::configuration::declared_names::Occurrence;
use crate::configuration::problem::Problem;
use crate::configuration::{Mode, ProviderName, Symbol, version};

/// What all such blocks of a folder come to.
#[derive(Clone, Default)]
pub(in crate::configuration) struct Statements {
    /// The provider configurations that every caller must pass.
    pub aliases: Vec<ProviderName>,
    /// The required providers, by their local names.
    pub providers: BTreeMap<Name, Requirement>,
    pub problems: Vec<Problem>,
}

/// One entry of `required_providers`.
#[derive(Clone, PartialEq)]
pub(in crate::configuration) struct Requirement {
    pub source: ProviderSource,
    /// Its version constraints.
    pub versions: Option<Name>,
}

struct Checker<'a> {
    reader: BlockReader,
    is_declared: &'a dyn Fn(&Symbol) -> bool,
    aliases: Vec<ProviderName>,
    providers: BTreeMap<Name, Requirement>,
    /// Where each block that a module may have only once was first seen.
    seen: FxHashMap<&'static str, Span>,
    /// For each end of a move, its other end.
    moves: FxHashMap<(&'static str, Address), (Address, Span)>,
}

impl Statements {
    /// `occurrences` are in the order in which they apply.
    pub fn of(occurrences: &[Occurrence], dialect: Dialect, is_declared: &dyn Fn(&Symbol) -> bool) -> Self {
        let (aliases, providers, seen, moves) = Default::default();
        let mut checker =
            Checker { reader: BlockReader::new(dialect), is_declared, aliases, providers, seen, moves };
        let sets_version =
            |occurrence: &Occurrence| occurrence.block.body.attribute("required_version").is_some();
        let version_override =
            occurrences.iter().rposition(|occurrence| occurrence.overrides && sets_version(occurrence));
        for (index, occurrence) in occurrences.iter().enumerate() {
            let reported = checker.reader.problems.len();
            match occurrence.block.kind.text.as_str() {
                "moved" => checker.moved(&occurrence.block),
                "removed" => checker.removed(&occurrence.block),
                _ => checker.settings(occurrence, version_override.is_none_or(|last| last == index)),
            }
            if occurrence.block.broken {
                checker.reader.problems.truncate(reported);
            }
        }
        Self { aliases: checker.aliases, providers: checker.providers, problems: checker.reader.problems }
    }

    /// The provider that a local name stands for.
    pub fn source(&self, name: &str) -> ProviderSource {
        self.providers
            .get(name)
            .map_or_else(|| ProviderSource::parse(name), |required| required.source.clone())
    }
}

impl Checker<'_> {
    fn settings(&mut self, occurrence: &Occurrence, version_applies: bool) {
        let block = &occurrence.block;
        self.reader.only(block, BodyKind::Settings);
        if let Some(required) = block.body.attribute("required_version").filter(|_| version_applies) {
            self.required_version(block, required.map.whole());
        }
        for nested in block.body.blocks() {
            let (once, labels): (_, &[&str]) = match nested.kind.text.as_str() {
                "required_providers" => {
                    nested.body.attributes().for_each(|requirement| self.requirement(requirement));
                    for inner in nested.body.blocks() {
                        let owner = "a `required_providers` block";
                        self.reader.report(unknown_field(owner, &inner.kind.text, inner.kind.span, true));
                    }
                    ("`required_providers`", &[])
                }
                "backend" => ("the backend", &["type"]),
                "cloud" => ("the backend", &[]),
                _ => continue,
            };
            self.reader.has_labels(nested, labels);
            let first = *self.seen.entry(once).or_insert(nested.header());
            if first != nested.header() && !occurrence.overrides {
                self.reader.report(Problem::duplicate(Code::DuplicateBlock, nested.header(), first, once));
            }
        }
    }

    fn required_version(&mut self, block: &Block, span: Span) {
        let Some(constraints) = self.reader.text(block, "required_version") else { return };
        let (tool, release) = version::release(self.reader.dialect);
        match version::allows(&constraints, release) {
            Some(true) => {}
            Some(false) => self.reader.report(
                Problem::new(
                    Code::UnsupportedVersion,
                    span,
                    format!("`required_version` rules out {release}"),
                )
                .detail(format!("tflive follows the language of {tool} {release}.")),
            ),
            None => self.reader.report(invalid_constraint(span)),
        }
    }

    fn requirement(&mut self, attribute: &Attribute) {
        let (name, expression) = (&attribute.name.text, &attribute.expression);
        // An override replaces all of an earlier requirement.
        self.aliases.retain(|alias| alias.name != *name);
        self.providers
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
                    if let Some((required, text)) = self.providers.get_mut(name).zip(source.as_str()) {
                        required.source = ProviderSource::parse(text);
                    }
                    let is_address =
                        |text: &str| text.split('/').count() <= 3 && !text.split('/').any(str::is_empty);
                    if !source.as_str().is_some_and(is_address) {
                        let summary =
                            "a provider's source is written as `namespace/name` or `host/namespace/name`";
                        self.reader.error(Code::InvalidArgument, attribute.map.span(item.value), summary);
                    }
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
        } else if let Some(required) = self.providers.get_mut(&attribute.name.text) {
            required.versions = convert(&value, &Type::String).ok().and_then(|text| text.as_name().cloned());
        }
    }

    fn alias(&mut self, requirement: &Attribute, id: ExprId) {
        let name = &requirement.name.text;
        match Address::read(&requirement.expression, id).and_then(|address| address.provider(false)) {
            Some(alias) if alias.name == *name => self.aliases.push(alias),
            _ => {
                let summary =
                    format!("an alias of this provider is written as `{}.ALIAS`", name.escape_debug());
                self.reader.error(Code::InvalidAddress, requirement.map.span(id), summary);
            }
        }
    }

    /// The address in an argument, and whether it names a module call.
    fn endpoint(&mut self, block: &Block, name: &str) -> Option<(Address, bool)> {
        let attribute = self.reader.required(block, name)?;
        let address = self.reader.address(attribute, attribute.expression.root()).filter(Address::is_literal);
        let Some((endpoint, address)) = address.and_then(|address| Some((address.endpoint()?, address)))
        else {
            let summary = format!("`{name}` must be the address of a resource or a module call");
            self.reader.error(Code::InvalidAddress, attribute.map.whole(), summary);
            return None;
        };
        Some((address, matches!(endpoint, Symbol::Module(_))))
    }

    fn moved(&mut self, block: &Block) {
        self.reader.only(block, BodyKind::Moved);
        let ends = (self.endpoint(block, "from"), self.endpoint(block, "to"));
        let (Some((from, from_call)), Some((to, to_call))) = ends else { return };
        let span = block.header();
        if from_call != to_call {
            return self.reader.error(
                Code::InvalidMove,
                span,
                "`from` and `to` must be both resources or both module calls",
            );
        }
        if from == to {
            return self.reader.error(Code::InvalidMove, span, format!("`{from}` is moved to itself"));
        }
        // With a key on either side one instance moves, and its block may well stay.
        let is_whole = |address: &Address| matches!(address.0.last(), Some(Segment::Name(_)));
        if is_whole(&from) && is_whole(&to) && !to.0.starts_with(&from.0) && self.still_declared(&from) {
            self.reader.error(Code::InvalidMove, span, format!("`{from}` is moved away but still declared"));
        }
        for (direction, end, other) in [("from", &from, &to), ("to", &to, &from)] {
            let (first, at) = self.moves.entry((direction, end.clone())).or_insert((other.clone(), span));
            if first != other {
                let problem = Problem::new(
                    Code::InvalidMove,
                    span,
                    format!("two different moves lead {direction} `{end}`"),
                );
                self.reader.problems.push(problem.related(*at, "the other move"));
            }
        }
    }

    fn removed(&mut self, block: &Block) {
        self.reader.only(block, BodyKind::Removed);
        if let Some(lifecycle) = self.reader.single(block, "lifecycle") {
            self.reader.only(lifecycle, BodyKind::RemovedLifecycle);
            self.reader.flag(lifecycle, "destroy");
        }
        for provisioner in blocks_of(block, "provisioner") {
            if let Some(when) = self.reader.required(provisioner, "when") {
                self.reader.keyword(when, when.expression.root(), &["destroy"]);
            }
        }
        let Some((from, _)) = self.endpoint(block, "from") else { return };
        let summary = if from.has_keys() {
            "`removed` takes a whole resource or module call, with no instance keys".to_owned()
        } else if matches!(from.endpoint(), Some(Symbol::Resource { mode: Mode::Data, .. })) {
            "a data source needs no `removed` block".to_owned()
        } else if self.still_declared(&from) {
            format!("`{from}` is removed but still declared")
        } else {
            return;
        };
        self.reader.error(Code::InvalidRemoval, block.header(), summary);
    }

    fn still_declared(&self, address: &Address) -> bool {
        matches!(address.symbol(), Some((symbol, [])) if (self.is_declared)(&symbol))
    }
}

pub(in crate::configuration) fn invalid_constraint(span: Span) -> Problem {
    Problem::new(Code::InvalidArgument, span, "this is not a version constraint")
        .detail("Write constraints such as `>= 1.2, < 2.0` or `~> 1.2`.")
}
