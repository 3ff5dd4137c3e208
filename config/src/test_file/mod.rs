//! Terraform's test files, decoded and checked as far as that needs no values.

mod json;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tflive_engine::{Constraint, Value};
use tflive_syntax::{Attribute, Block, Code, Expr, ExprId, Expression, Item, Name, Span, parse_native};

use crate::address::{Address, ProviderName, Symbol};
use crate::files::{FileKind, FileSystem};
use crate::finding::Finding;
use crate::supplied::{InputFile, InputReader, Mocks, suggestion};

const SUFFIXES: &[&str] = &[".tftest.hcl", ".tftest.json"];
const OVERRIDES: [&str; 3] = ["override_resource", "override_data", "override_module"];

pub struct TestFile {
    pub source: InputFile,
    pub variables: Vec<Attribute>,
    /// The `variable` blocks.
    pub declared: Vec<Declared>,
    pub mocks: Mocks,
    pub runs: Vec<Run>,
}

pub struct Declared {
    pub name: Name,
    pub header: Span,
    pub constraint: Option<Constraint>,
    pub default: Option<Attribute>,
    pub is_sensitive: bool,
}

pub struct Run {
    pub name: Name,
    pub header: Span,
    pub span: Span,
    pub applies: bool,
    pub is_parallel: bool,
    /// The `source` of its `module` block.
    pub module: Option<Name>,
    pub state_key: Name,
    pub variables: Vec<Attribute>,
    /// Each with its condition and its message.
    pub assertions: Vec<[Attribute; 2]>,
    /// Each address, or `None` for what cannot be expected to fail.
    pub expected: Vec<(Option<String>, Span)>,
    /// The module's name for each, and the file's.
    pub providers: Option<Vec<(ProviderName, ProviderName)>>,
    pub overrides: Mocks,
    pub replaced: Vec<String>,
    /// It has `target`, or only refreshes.
    pub is_partial: bool,
}

/// The test files of a root module, sorted, with what is malformed in them and all paths that were read.
pub struct TestFiles {
    pub files: Vec<TestFile>,
    pub findings: Vec<Finding>,
    pub watched: Vec<PathBuf>,
}

pub fn is_test_file(path: &Path) -> bool {
    SUFFIXES.iter().any(|suffix| path.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes()))
}

impl TestFiles {
    pub fn load(root: &Path, directory: &Path, files: &dyn FileSystem) -> Self {
        let mut reader = InputReader::new(root, &[], files);
        let mut paths = BTreeSet::from_iter(reader.list(root, SUFFIXES));
        if reader.kind(directory) == Some(FileKind::Folder) {
            paths.extend(reader.list(directory, SUFFIXES));
        }
        let mut paths = Vec::from_iter(paths);
        paths.sort_by_cached_key(|path| crate::files::relative(root, path));
        let decode = |path: PathBuf| {
            let mut source = InputFile::parse(&path, reader.text(&path)?, &mut reader);
            if path.extension().is_some_and(|it| it == "json") {
                (source.file, source.is_translated) =
                    (parse_native(json::translated(&source.file).into(), None), true);
                source.file.errors().for_each(|it| {
                    reader.report(Finding::error(it.code, it.summary.clone()).at(source.place(it.place)))
                });
            }
            let (variables, declared, mocks, runs) = Decoder { source: &source, reader: &mut reader }.file();
            Some(TestFile { source, variables, declared, mocks, runs })
        };
        let files = paths.into_iter().filter_map(decode).collect();
        let (findings, watched) = reader.finish();
        Self { files, findings, watched }
    }
}

/// The names after `root.` in an expression, each with its node.
pub fn names_after<'a>(
    expression: &'a Expression,
    root: &'a str,
) -> impl Iterator<Item = (&'a Name, ExprId)> {
    expression.nodes().filter_map(move |(id, node)| match node {
        Expr::Attribute { base, name } if matches!(&expression[*base], Expr::Symbol(own) if own == root) => {
            Some((name, id))
        }
        _ => None,
    })
}

struct Decoder<'a, 'b> {
    source: &'a InputFile,
    reader: &'a mut InputReader<'b>,
}

fn blocks<'a>(items: &[&'a Item], kind: &str) -> Vec<&'a Block> {
    items
        .iter()
        .filter_map(|item| if let Item::Block(it) = item { Some(&**it) } else { None })
        .filter(|it| kind.is_empty() || it.kind.text == kind)
        .collect()
}

impl Decoder<'_, '_> {
    fn mistake(&mut self, summary: impl Into<String>, detail: String, span: Span) {
        self.reader
            .report(Finding::error(Code::InvalidTest, summary).detail(detail).at(self.source.place(span)));
    }

    /// Reports what does not belong, and what is repeated. Gives the items.
    fn body<'i>(
        &mut self,
        items: impl IntoIterator<Item = &'i Item>,
        arguments: &[&str],
        kinds: &[&str],
    ) -> Vec<&'i Item> {
        let (items, mut seen) = (Vec::from_iter(items), BTreeSet::new());
        for item in &items {
            let (word, allowed, noun) = match item {
                Item::Attribute(it) => (&it.name, arguments, "argument"),
                Item::Block(it) => (&it.kind, kinds, "block"),
            };
            if !allowed.contains(&word.text.as_str()) {
                self.mistake(
                    format!("no {noun} named `{}` is expected here", word.text),
                    suggestion(&word.text, allowed),
                    word.span,
                );
            } else if let Item::Block(block) = item {
                let (kind, labels) = (
                    word.text.trim_start_matches("mock_"),
                    Vec::from_iter(block.labels.iter().map(|it| it.text.clone())),
                );
                let alias = block
                    .body
                    .attribute("alias")
                    .filter(|_| kind == "provider")
                    .and_then(|it| self.constant(it)?.as_name().cloned());
                if labels.len() != usize::from(matches!(kind, "run" | "provider" | "variable")) {
                    self.mistake(
                        format!("`{}` has the wrong number of labels", word.text),
                        String::new(),
                        block.header(),
                    );
                } else if kind != "assert"
                    && !OVERRIDES.contains(&kind)
                    && !seen.insert((kind, labels, alias))
                {
                    self.mistake(
                        format!("there is such a `{}` block already", word.text),
                        String::new(),
                        block.header(),
                    );
                }
            }
        }
        items
    }

    fn constant(&mut self, attribute: &Attribute) -> Option<Value> {
        self.source.constant(attribute, self.reader)
    }

    fn flag(&mut self, block: &Block, name: &str) -> Option<bool> {
        self.constant(block.body.attribute(name)?)?.as_bool()
    }

    fn keyword<'w>(&mut self, attribute: Option<&Attribute>, words: [&'w str; 2]) -> &'w str {
        let Some(Attribute { expression, name, map, .. }) = attribute else { return words[0] };
        let written =
            if let Expr::Symbol(word) = &expression[expression.root()] { word.as_str() } else { "" };
        words.into_iter().find(|word| *word == written).unwrap_or_else(|| {
            self.mistake(
                format!("`{}` must be `{}` or `{}`, without quotes", name.text, words[0], words[1]),
                String::new(),
                map.whole(),
            );
            words[0]
        })
    }

    fn addresses(&mut self, attribute: Option<&Attribute>) -> Vec<(Address, Span)> {
        let Some(Attribute { expression, name, map, .. }) = attribute else { return Vec::new() };
        let read = |id: &ExprId| Some((Address::read(expression, *id)?, map.span(*id)));
        let all = if let Expr::Tuple(items) = &expression[expression.root()] {
            items.iter().map(read).collect()
        } else {
            None
        };
        all.unwrap_or_else(|| {
            self.mistake(format!("`{}` must be a list of addresses", name.text), String::new(), map.whole());
            Vec::new()
        })
    }

    fn file(&mut self) -> (Vec<Attribute>, Vec<Declared>, Mocks, Vec<Run>) {
        let kinds =
            [&["run", "variables", "variable", "provider", "mock_provider", "test"][..], &OVERRIDES].concat();
        let items = self.body(self.source.file.items(), &[], &kinds);
        let is_parallel =
            blocks(&items, "test").first().and_then(|test| self.flag(test, "parallel")).unwrap_or(false);
        let variables = variables(&items);
        let declared =
            Vec::from_iter(blocks(&items, "variable").into_iter().filter_map(|block| self.declared(block)));
        for both in declared.iter().filter(|it| variables.iter().any(|other| other.name.text == it.name)) {
            self.mistake(format!("`{}` is also set in `variables`", both.name), String::new(), both.header);
        }
        let mocks = Mocks::of_test(blocks(&items, "").into_iter(), self.source, self.reader);
        (
            variables,
            declared,
            mocks,
            blocks(&items, "run").into_iter().filter_map(|block| self.run(block, is_parallel)).collect(),
        )
    }

    fn declared(&mut self, block: &Block) -> Option<Declared> {
        let constraint = block.body.attribute("type").and_then(|it| {
            Constraint::parse(&it.expression)
                .map_err(|error| self.mistake(error.summary, error.detail, it.map.span(error.place)))
                .ok()
        });
        let (default, is_sensitive) =
            (block.body.attribute("default").cloned(), self.flag(block, "sensitive") == Some(true));
        Some(Declared {
            name: block.labels.first()?.text.clone(),
            header: block.header(),
            constraint,
            default,
            is_sensitive,
        })
    }

    fn run(&mut self, block: &Block, is_parallel: bool) -> Option<Run> {
        let kinds = [&["assert", "variables", "module", "plan_options"][..], &OVERRIDES].concat();
        let items = self.body(
            &block.body.items,
            &["command", "expect_failures", "providers", "state_key", "parallel"],
            &kinds,
        );
        let module = blocks(&items, "module").first().and_then(|module| {
            self.body(&module.body.items, &["source", "version"], &[]);
            let source = module.body.attribute("source").and_then(|it| self.constant(it)?.as_name().cloned());
            source.or_else(|| {
                self.mistake("`module` needs a `source`", String::new(), module.header());
                None
            })
        });
        let options = blocks(&items, "plan_options").first().copied();
        options
            .iter()
            .for_each(|it| drop(self.body(&it.body.items, &["mode", "refresh", "replace", "target"], &[])));
        let option = |name| options.and_then(|it| it.body.attribute(name));
        let expected =
            self.addresses(block.body.attribute("expect_failures")).into_iter().map(|(address, span)| {
                let is_checkable = matches!(address.root(), "var" | "output" | "check")
                    || matches!(address.symbol(), Some((Symbol::Resource { .. }, _)));
                (is_checkable.then(|| address.without_resource_keyword().to_string()), span)
            });
        let state_key =
            block.body.attribute("state_key").and_then(|it| self.constant(it)?.as_name().cloned());
        Some(Run {
            name: block.labels.first()?.text.clone(),
            header: block.header(),
            span: block.span,
            applies: self.keyword(block.body.attribute("command"), ["apply", "plan"]) == "apply",
            is_parallel: self.flag(block, "parallel").unwrap_or(is_parallel),
            state_key: state_key.or(module.clone()).unwrap_or_default(),
            module,
            variables: variables(&items),
            assertions: blocks(&items, "assert").into_iter().filter_map(|it| self.assertion(it)).collect(),
            expected: expected.collect(),
            providers: block.body.attribute("providers").map(|it| self.providers(it)),
            overrides: Mocks::of_test(blocks(&items, "").into_iter(), self.source, self.reader),
            replaced: self.addresses(option("replace")).into_iter().map(|(it, _)| it.to_string()).collect(),
            is_partial: option("target").is_some()
                | (self.keyword(option("mode"), ["normal", "refresh-only"]) != "normal"),
        })
    }

    fn assertion(&mut self, block: &Block) -> Option<[Attribute; 2]> {
        self.body(&block.body.items, &["condition", "error_message"], &[]);
        let Some((condition, message)) =
            block.body.attribute("condition").zip(block.body.attribute("error_message"))
        else {
            if !block.broken {
                self.mistake(
                    "`assert` needs a `condition` and an `error_message`",
                    String::new(),
                    block.header(),
                );
            }
            return None;
        };
        if !condition.expression.nodes().any(|(_, node)| matches!(node, Expr::Symbol(_) | Expr::Invalid)) {
            self.mistake(
                "this condition refers to nothing, so it tests nothing",
                String::new(),
                condition.map.whole(),
            );
        }
        Some([condition.clone(), message.clone()])
    }

    fn providers(
        &mut self,
        Attribute { expression, map, .. }: &Attribute,
    ) -> Vec<(ProviderName, ProviderName)> {
        let name = |id| Address::read(expression, id)?.provider(false);
        let pair = |item: &tflive_syntax::ObjectItem| name(item.key).zip(name(item.value));
        let pairs = if let Expr::Object(object) = &expression[expression.root()] {
            object.items.iter().map(pair).collect()
        } else {
            None
        };
        pairs.unwrap_or_else(|| {
            self.mistake(
                "`providers` must map the module's providers to those of this file",
                String::new(),
                map.whole(),
            );
            Vec::new()
        })
    }
}

fn variables(items: &[&Item]) -> Vec<Attribute> {
    blocks(items, "variables").into_iter().flat_map(|block| block.body.attributes()).cloned().collect()
}
