//! The blocks that declare no name: `terraform` and `language` here, and `moved` and `removed` in `refactoring`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflive_engine::Dialect;
use tflive_providers::ProviderSource;
use tflive_syntax::{Block, BodyKind, Code, Item, Level, Name, Span};

use super::body::blocks_of;
use super::requirements::{Requirement, invalid_constraint};
use super::shape::{BlockReader, unknown_field};
use crate::address::Address;
use crate::configuration::declared_names::Occurrence;
use crate::configuration::moves::{Move, Removal};
use crate::configuration::problem::Problem;
use crate::configuration::sources::SourceFiles;
use crate::configuration::{ProviderName, Symbol, version};

/// Those of both dialects. Terraform has `oci` too.
const BACKENDS: [&str; 12] =
    ["azurerm", "consul", "cos", "gcs", "http", "inmem", "kubernetes", "local", "oss", "pg", "remote", "s3"];

/// What all such blocks of a folder come to.
#[derive(Clone, Default)]
pub(in crate::configuration) struct Statements {
    /// The provider configurations that every caller must pass.
    pub aliases: Vec<ProviderName>,
    /// The required providers, by their local names.
    pub providers: BTreeMap<Name, Requirement>,
    /// The `backend` or `cloud` block that counts.
    pub backend: Option<Arc<Block>>,
    /// Its constraints allow the next release, and not the current one.
    pub requires_next_release: bool,
    pub moves: Vec<Move>,
    pub removals: Vec<Removal>,
    pub problems: Vec<Problem>,
}

/// Reads the statements of one folder.
pub(super) struct StatementReader<'a> {
    pub reader: BlockReader,
    pub is_declared: &'a dyn Fn(&Symbol) -> bool,
    pub found: Statements,
    /// Where each block that a module may have only once was first seen. An override file has its own.
    seen: FxHashMap<(String, Option<Arc<Path>>), Span>,
    /// For each end of a move, its other end.
    pub ends: FxHashMap<(&'static str, Address), (Address, Span)>,
}

impl Statements {
    /// `occurrences` are in the order in which they apply.
    pub fn of(
        occurrences: &[Occurrence],
        dialect: Dialect,
        is_root: bool,
        sources: &SourceFiles,
        is_declared: &dyn Fn(&Symbol) -> bool,
    ) -> Self {
        let (found, seen, ends) = Default::default();
        let mut this = StatementReader { reader: BlockReader::new(dialect), is_declared, found, seen, ends };
        let sets_version =
            |occurrence: &Occurrence| occurrence.block.body.attribute("required_version").is_some();
        let version_override =
            occurrences.iter().rposition(|occurrence| occurrence.overrides && sets_version(occurrence));
        for (index, occurrence) in occurrences.iter().enumerate() {
            let reported = this.reader.problems.len();
            match occurrence.block.kind.text.as_str() {
                "moved" => this.moved(&occurrence.block),
                "removed" => this.removed(&occurrence.block),
                "language" => this.language(&occurrence.block),
                _ => {
                    let file = sources
                        .position(occurrence.header())
                        .filter(|_| occurrence.overrides)
                        .map(|(path, _)| path);
                    this.settings(&occurrence.block, file, version_override.is_none_or(|last| last == index));
                }
            }
            if occurrence.block.broken {
                this.reader.problems.truncate(reported);
            }
        }
        // Terraform ignores the backend of a called module.
        if let Some(backend) = this.found.backend.clone().filter(|backend| is_root && !backend.broken) {
            this.backend(&backend);
        }
        Self { problems: this.reader.problems, ..this.found }
    }

    /// The provider that a local name stands for.
    pub fn source(&self, name: &str) -> ProviderSource {
        self.providers
            .get(name)
            .map_or_else(|| ProviderSource::parse(name), |required| required.source.clone())
    }
}

impl StatementReader<'_> {
    /// `overriding` is the block's file, if that is an override file.
    fn settings(&mut self, block: &Block, overriding: Option<&Arc<Path>>, version_applies: bool) {
        self.reader.only(block, BodyKind::Settings);
        if version_applies {
            self.required_version(block, "required_version");
        }
        self.edition(block, "language", &["TF2021"]);
        for nested in block.body.blocks() {
            let (once, labels): (_, &[&str]) = match nested.kind.text.as_str() {
                "required_providers" => {
                    nested.body.attributes().for_each(|requirement| self.requirement(requirement));
                    for inner in nested.body.blocks() {
                        let owner = "a `required_providers` block";
                        self.reader.report(unknown_field(owner, &inner.kind.text, inner.kind.span, true));
                    }
                    ("`required_providers`".to_owned(), &[])
                }
                kind @ ("backend" | "cloud") => {
                    self.found.backend = Some(nested.clone());
                    ("the backend".to_owned(), if kind == "cloud" { &[] } else { &["type"] })
                }
                "provider_meta" => {
                    self.constants_in(nested);
                    let provider = nested.labels.first().map_or("", |label| &label.text);
                    (format!("`provider_meta` of `{}`", provider.escape_debug()), &["provider"])
                }
                _ => continue,
            };
            self.reader.has_labels(nested, labels);
            let first = *self.seen.entry((once.clone(), overriding.cloned())).or_insert(nested.header());
            if first != nested.header() {
                self.reader.report(Problem::duplicate(Code::DuplicateBlock, nested.header(), first, once));
            }
        }
    }

    fn language(&mut self, block: &Block) {
        if !self.reader.is_tofu() {
            return self.reader.error(
                Code::UnknownBlock,
                block.kind.span,
                "only OpenTofu has a `language` block",
            );
        }
        self.reader.only(block, BodyKind::Language);
        self.reader.report(Problem::next_release(block.kind.span, "`language`", self.reader.dialect));
        self.edition(block, "edition", &["tofu2024"]);
        blocks_of(block, "compatible_with").for_each(|tools| self.required_version(tools, "opentofu"));
    }

    /// Released versions have one edition of the language, and no experiments.
    fn edition(&mut self, block: &Block, name: &str, editions: &[&'static str]) {
        match block.body.attribute(name) {
            Some(edition)
                if !edition.from_json && edition.expression[edition.expression.root()].as_str().is_some() =>
            {
                self.reader.error(
                    Code::InvalidArgument,
                    edition.map.whole(),
                    format!("`{name}` takes no quotes"),
                );
            }
            Some(edition) => drop(self.reader.keyword(edition, edition.expression.root(), editions)),
            None => {}
        }
        if let Some(list) = block.body.attribute("experiments")
            && !(self.reader.is_tofu() && self.reader.list(list).is_empty())
        {
            let summary = format!("no release of {} has language experiments", self.reader.dialect.tool());
            let problem = Problem::new(Code::UnsupportedVersion, list.name.span, summary);
            self.reader.report(
                problem
                    .detail("One that has ended is now part of the language, or gone.")
                    .level(Level::Strict),
            );
        }
    }

    fn required_version(&mut self, block: &Block, name: &str) {
        let Some((constraints, written)) = self.reader.text(block, name).zip(block.body.attribute(name))
        else {
            return;
        };
        let (dialect, span) = (self.reader.dialect, written.map.whole());
        let [current, next] = dialect.releases();
        if !version::is_valid(&constraints) {
            self.reader.report(invalid_constraint(span));
        } else if version::allows_series(&constraints, next) {
            self.found.requires_next_release |= !version::allows_series(&constraints, current);
        } else if !version::allows_series(&constraints, current) {
            let summary = format!("`{name}` rules out {} {current} and {next}", dialect.tool());
            let detail = "tflive follows the language of those releases, and another may differ in details.";
            self.reader.report(
                Problem::new(Code::UnsupportedVersion, span, summary).detail(detail).level(Level::Strict),
            );
        }
    }

    fn backend(&mut self, block: &Block) {
        let is_tofu = self.reader.is_tofu();
        if let Some(kind) = block.labels.first()
            && !BACKENDS.contains(&kind.text.as_str())
            && (is_tofu || kind.text != "oci")
        {
            let summary =
                format!("{} has no backend `{}`", self.reader.dialect.tool(), kind.text.escape_debug());
            let problem = Problem::new(Code::InvalidBackend, kind.span, summary);
            self.reader.report(problem.suggest(&kind.text, BACKENDS).level(Level::Strict));
        }
        if !is_tofu {
            let reported = self.reader.problems.len();
            self.constants_in(block);
            self.reader.problems[reported..].iter_mut().for_each(|problem| problem.level = Level::Strict);
        }
    }

    fn constants_in(&mut self, block: &Block) {
        for item in &block.body.items {
            match item {
                Item::Attribute(attribute) => {
                    drop(self.reader.constant(attribute, attribute.expression.root()))
                }
                Item::Block(inner) => self.constants_in(inner),
            }
        }
    }
}
