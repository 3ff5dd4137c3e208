//! Terraform's `*.tfmock.hcl` format.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tflive_engine::{Dialect, Halt, Host, Step, Value, evaluate};
use tflive_providers::Mode;
use tflive_syntax::{Attribute, Block, Code, Expr, ExprId, Expression, Item, Name, Span};

use super::reader::{InputReader, has_suffix};
use super::source::{InputFile, invalid_value, suggestion};
use crate::address::{Address, ProviderName, Symbol, without_keys, without_last_key};
use crate::files::{FileKind, normalized};
use crate::finding::{Finding, Place};

const BLOCKS: &[&str] =
    &["mock_resource", "mock_data", "override_resource", "override_data", "override_module", "mock_provider"];

/// The blocks of all mock files, by the provider configuration whose `mock_provider` holds them, if any.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Mocks(pub BTreeMap<Option<ProviderName>, MockGroup>);

#[derive(Clone, Default, PartialEq, Eq)]
pub struct MockGroup {
    pub defaults: BTreeMap<(Mode, Name), Mock>,
    /// By address.
    pub overrides: BTreeMap<String, Mock>,
}

#[derive(Clone)]
pub struct Mock {
    /// An object.
    pub values: Value,
    pub place: Place,
    /// A test fills a resource in while planning.
    pub during_plan: bool,
    /// Why its values cannot be evaluated, in a test.
    pub mistakes: Vec<Finding>,
}

impl PartialEq for Mock {
    fn eq(&self, other: &Self) -> bool {
        (&self.values, self.during_plan, self.mistakes.len())
            == (&other.values, other.during_plan, other.mistakes.len())
    }
}

impl Eq for Mock {}

impl Mocks {
    /// Each path is a file or a folder of them. Later files win.
    pub(super) fn load(paths: &[PathBuf], dialect: Dialect, reader: &mut InputReader) -> Self {
        let mut loader = Loader {
            mocks: Self::default(),
            dialect,
            reader,
            open: Vec::new(),
            provider: None,
            during_plan: false,
            held: None,
        };
        paths.iter().for_each(|path| loader.add_path(path));
        loader.mocks
    }

    /// The mock blocks among those of a test file, or of one of its runs.
    pub(crate) fn of_test<'a>(
        blocks: impl Iterator<Item = &'a Block>,
        source: &InputFile,
        reader: &mut InputReader,
    ) -> Self {
        let (open, held) = (vec![PathBuf::new()], Some(Vec::new()));
        let mut loader = Loader {
            mocks: Self::default(),
            dialect: Dialect::default(),
            reader,
            open,
            provider: None,
            during_plan: false,
            held,
        };
        let mut seen = BTreeSet::new();
        for block in blocks {
            match block.kind.text.as_str() {
                "mock_provider" => loader.add_provider(block, source),
                kind if kind.starts_with("override_") => loader.add_block(block, source, &mut seen),
                _ => {}
            }
        }
        loader.mocks
    }

    /// As in Terraform, an override replaces the type's defaults, and one of the file wins over one of a provider.
    pub fn instance(
        &self,
        provider: &Option<ProviderName>,
        mode: Mode,
        kind: &str,
        address: &str,
    ) -> Option<&Mock> {
        let groups = || [&None, provider].into_iter().filter_map(|provider| self.0.get(provider));
        let defaults = || groups().rev().find_map(|group| group.defaults.get(&(mode, kind.into())));
        groups().find_map(|group| group.overriding(address)).or_else(defaults)
    }

    pub fn module(&self, address: &str) -> Option<&Mock> {
        self.0.values().find_map(|group| group.overriding(address))
    }
}

impl MockGroup {
    /// A target without keys stands for every instance. The narrowest wins.
    fn overriding(&self, address: &str) -> Option<&Mock> {
        if self.overrides.is_empty() {
            return None;
        }
        let get = |address: &str| self.overrides.get(address);
        get(address).or_else(|| get(without_last_key(address))).or_else(|| get(&without_keys(address)))
    }
}

struct Loader<'a, 'b> {
    mocks: Mocks,
    dialect: Dialect,
    reader: &'a mut InputReader<'b>,
    /// The files being read: one, or also the one that its `source` names.
    open: Vec<PathBuf>,
    /// That of the `mock_provider` block being read.
    provider: Option<ProviderName>,
    /// Its `override_during`.
    during_plan: bool,
    /// In a test, a mistake in the values counts only where they are used.
    held: Option<Vec<Finding>>,
}

impl Loader<'_, '_> {
    fn add_path(&mut self, path: &Path) {
        match self.reader.kind(path) {
            Some(FileKind::Folder) => {
                self.reader.list(path, &[".tfmock.hcl"]).iter().for_each(|path| self.add_file(path));
            }
            _ => self.add_file(path),
        }
    }

    fn add_file(&mut self, path: &Path) {
        let Some(text) = self.reader.text(path) else { return };
        let source = InputFile::parse(path, text, self.reader);
        let is_test = has_suffix(path, &[".tftest.hcl", ".tofutest.hcl"]);
        self.open.push(path.to_owned());
        let mut seen = BTreeSet::new();
        for item in source.file.items() {
            match item {
                Item::Block(block) if block.kind.text == "mock_provider" => self.add_provider(block, &source),
                Item::Block(block) if is_test && !BLOCKS.contains(&block.kind.text.as_str()) => {}
                Item::Block(block) => self.add_block(block, &source, &mut seen),
                Item::Attribute(attribute) => self.unexpected(attribute, &[], &source),
            }
        }
        self.open.pop();
    }

    fn add_provider(&mut self, provider: &Block, source: &InputFile) {
        let alias = provider
            .body
            .attribute("alias")
            .and_then(|alias| source.constant(alias, self.reader)?.as_name().cloned());
        let name = provider.labels.first().map(|label| ProviderName { name: label.text.clone(), alias });
        let outer = std::mem::replace(&mut self.provider, name);
        self.mocks.0.entry(self.provider.clone()).or_default();
        self.during_plan = during_plan(provider).unwrap_or(false);
        for attribute in provider.body.attributes() {
            match attribute.name.text.as_str() {
                "source" => self.add_source(attribute, source),
                "alias" | "override_during" | "for_each" => {}
                _ => self.unexpected(attribute, &["alias", "override_during", "source"], source),
            }
        }
        let mut seen = BTreeSet::new();
        provider.body.blocks().for_each(|block| self.add_block(block, source, &mut seen));
        (self.provider, self.during_plan) = (outer, false);
    }

    fn add_source(&mut self, attribute: &Attribute, source: &InputFile) {
        let Some(value) = source.constant(attribute, self.reader) else { return };
        let summary = match value.as_str() {
            Some(path) if self.open.len() == 1 => {
                return self.add_path(&normalized(&self.reader.root.join(path)));
            }
            Some(_) => "a file that `source` names cannot have a `source` of its own",
            None => "`source` must be a path",
        };
        self.mistake(summary, "", attribute.map.whole(), source);
    }

    /// `seen` holds what the other blocks beside this one are for.
    fn add_block(&mut self, block: &Block, source: &InputFile, seen: &mut BTreeSet<String>) {
        let kind = block.kind.text.as_str();
        let arguments: &[&str] = match kind {
            "mock_resource" | "mock_data" => &["defaults", "override_during"],
            "override_resource" | "override_data" => &["values", "override_during", "target"],
            "override_module" => &["outputs", "override_during", "target"],
            _ => {
                let summary = format!("a `{kind}` block is not expected here");
                return self.mistake(summary, &suggestion(kind, &BLOCKS[..5]), block.kind.span, source);
            }
        };
        for item in &block.body.items {
            match item {
                Item::Attribute(attribute) if arguments.contains(&attribute.name.text.as_str()) => {}
                Item::Attribute(attribute) => self.unexpected(attribute, arguments, source),
                Item::Block(inner) => {
                    let detail = format!("Write the values as `{} = {{ ... }}`.", arguments[0]);
                    self.mistake(format!("`{kind}` cannot hold blocks"), &detail, inner.header(), source);
                }
            }
        }
        let Some(subject) = self.subject(block, source) else { return };
        if !seen.insert(format!("{kind} {subject}")) {
            let summary = format!("`{subject}` already has a `{kind}` block");
            return self.mistake(summary, "", block.header(), source);
        }
        let values = block.body.attribute(arguments[0]).and_then(|attribute| self.object(attribute, source));
        let mock = Mock {
            values: values.unwrap_or_else(|| Value::object([])),
            place: source.place(block.header()),
            during_plan: during_plan(block).unwrap_or(self.during_plan),
            mistakes: self.held.as_mut().map(std::mem::take).unwrap_or_default(),
        };
        let group = self.mocks.0.entry(self.provider.clone()).or_default();
        match kind {
            "mock_resource" => group.defaults.insert((Mode::Managed, subject.into()), mock),
            "mock_data" => group.defaults.insert((Mode::Data, subject.into()), mock),
            _ => group.overrides.insert(subject, mock),
        };
    }

    /// The type that a block mocks, or the address that it overrides.
    fn subject(&mut self, block: &Block, source: &InputFile) -> Option<String> {
        let kind = block.kind.text.as_str();
        let (complaint, span) =
            match (kind.starts_with("mock_"), &block.labels[..], block.body.attribute("target")) {
                (true, [label], _) => return Some(label.text.to_string()),
                (false, [], Some(target)) => match target_address(&target.expression) {
                    Some((address, overridden_by)) if overridden_by == kind => return Some(address),
                    Some((_, other)) => {
                        (format!("cannot have this target, which needs `{other}`"), target.map.whole())
                    }
                    None => {
                        ("needs an address as its `target`, without quotes".to_owned(), target.map.whole())
                    }
                },
                (true, ..) => ("takes one label, the type".to_owned(), block.header()),
                (false, [], None) => ("needs a `target`".to_owned(), block.header()),
                (false, ..) => ("takes no label".to_owned(), block.header()),
            };
        if !block.broken {
            self.mistake(format!("`{kind}` {complaint}"), "", span, source);
        }
        None
    }

    fn object(&mut self, attribute: &Attribute, source: &InputFile) -> Option<Value> {
        let Attribute { expression, name, map, .. } = attribute;
        if expression.is_broken() {
            return None;
        }
        let mut host = FunctionsOnly { dialect: self.dialect, root: self.reader.root };
        match evaluate(expression, expression.root(), &mut host) {
            Ok(value) => match value.entries() {
                Some(entries) => {
                    let marked = |(name, member): &(Name, Value)| {
                        (name.clone(), member.clone().with_marks(value.marks()))
                    };
                    return Some(Value::object(entries.iter().map(marked)));
                }
                None => {
                    let finding =
                        Finding::error(Code::InvalidMock, format!("`{}` must be an object", name.text));
                    self.bad_value(finding.at(source.place(map.whole())));
                }
            },
            Err(Halt::Errors(errors)) => {
                for error in &errors {
                    let mut finding = invalid_value(&name.text, expression, error);
                    if matches!(expression[error.place], Expr::Call(_)) && error.code != Code::Limit {
                        finding.detail =
                            "This call fails, or needs a file, which a mock cannot read.".to_owned();
                    }
                    self.bad_value(finding.at(source.place(map.span(error.place))));
                }
            }
            Err(Halt::Failed | Halt::Poison) => {}
        }
        None
    }

    fn bad_value(&mut self, finding: Finding) {
        match &mut self.held {
            Some(held) => held.push(finding),
            None => self.reader.report(finding),
        }
    }

    fn unexpected(&mut self, attribute: &Attribute, expected: &[&str], source: &InputFile) {
        let name = &attribute.name;
        let summary = format!("an argument named `{}` is not expected here", name.text);
        self.mistake(summary, &suggestion(&name.text, expected), name.span, source);
    }

    fn mistake(&mut self, summary: impl Into<String>, detail: &str, span: Span, source: &InputFile) {
        self.reader.report(Finding::error(Code::InvalidMock, summary).detail(detail).at(source.place(span)));
    }
}

fn during_plan(block: &Block) -> Option<bool> {
    let expression = &block.body.attribute("override_during")?.expression;
    Some(matches!(&expression[expression.root()], Expr::Symbol(word) | Expr::String(word) if word == "plan"))
}

/// The address that a `target` names, and the kind of block that can override it.
fn target_address(expression: &Expression) -> Option<(String, &'static str)> {
    let is_quoted = expression[expression.root()].as_str().is_some();
    let address = Address::read(expression, expression.root()).filter(|it| it.is_literal() && !is_quoted)?;
    let kind = match address.endpoint()? {
        Symbol::Module(_) => "override_module",
        Symbol::Resource { mode: Mode::Data, .. } => "override_data",
        Symbol::Resource { mode: Mode::Managed, .. } => "override_resource",
        _ => return None,
    };
    Some((address.without_resource_keyword().to_string(), kind))
}

/// Mocks may call functions such as `jsonencode`, but see no configuration and no files.
struct FunctionsOnly<'a> {
    dialect: Dialect,
    root: &'a Path,
}

impl Host for FunctionsOnly<'_> {
    fn reference(&mut self, _: &Name, at: ExprId, _: &[Step]) -> Result<Value, Halt> {
        let summary = "a mock cannot refer to anything".to_owned();
        Err(tflive_engine::Error::new(Code::InvalidMock, at, summary).into())
    }

    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn working_folder(&self) -> &Path {
        self.root
    }
}
