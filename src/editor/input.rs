//! The files around a configuration: variables, settings, mocks, tests and those of Terragrunt.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tflive_config::files::{FileKind, FileSystem, normalized};
use tflive_config::finding::Place;
use tflive_config::supplied::{SETTING_NAMES, SETTINGS_FILE, Settings, Supplied, is_variables_file};
use tflive_config::test_file::is_test_file;
use tflive_config::{Configuration, Mode, Symbol};
use tflive_engine::Type;
use tflive_queries::View;
use tflive_syntax::{File, parse_native};

use super::completion::narrowed;
use super::fixes::correction;
use super::test_names::addresses;
use super::typed::{attribute_completions, variable_completions};
use super::typing::{Typing, is_name_letter};
use super::{CodeAction, Completion, CompletionKind, Document};
use crate::location::Locator;
use crate::{Diagnostic, Error, Location, Snapshot};

const MOCK_BLOCKS: [&str; 5] =
    ["mock_data", "mock_resource", "override_data", "override_module", "override_resource"];

/// A file that supplies something to a root module, in one revision. Positions are as in a [`Document`].
#[derive(Clone)]
pub struct Input {
    pub(super) snapshot: Snapshot,
    pub(super) path: Arc<Path>,
    pub(super) file: Arc<File>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Variables,
    Settings,
    Mocks,
    Test,
    Terragrunt,
}

impl Kind {
    fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        match () {
            _ if is_variables_file(path) => Some(Self::Variables),
            _ if is_test_file(path) => Some(Self::Test),
            _ if name == SETTINGS_FILE => Some(Self::Settings),
            _ if name.ends_with(".tfmock.hcl") => Some(Self::Mocks),
            _ => (name.ends_with(".hcl") && !name.starts_with('.')).then_some(Self::Terragrunt),
        }
    }

    /// What follows the place where variables are set, in a path of [`Typing::containers`].
    fn within_variables<'p, 't>(self, path: &'p [Option<&'t str>]) -> Option<&'p [Option<&'t str>]> {
        let holder = match self {
            Self::Variables => return Some(path),
            Self::Settings | Self::Test => "variables",
            Self::Terragrunt => "inputs",
            Self::Mocks => return None,
        };
        Some(&path[path.iter().position(|step| *step == Some(holder))? + 1..])
    }
}

/// Whether [`Snapshot::input`] takes a file of this name.
pub fn is_input(path: &Path) -> bool {
    Kind::of(path).is_some()
}

impl Snapshot {
    /// A file of variables, settings, mocks or tests, or one of Terragrunt's, taken to be for this root module.
    /// `None` if it is none of those, or cannot be read.
    pub fn input(&self, path: impl AsRef<Path>) -> Option<Input> {
        let path = normalized(&self.setting.seat.folder.join(path));
        let kind = Kind::of(&path).filter(|kind| *kind != Kind::Terragrunt || self.setting.unit.is_some())?;
        let text = str::from_utf8(&self.setting.seat.files.read(&path).ok()?).ok()?.into();
        Some(Input {
            snapshot: self.clone(),
            path: path.into(),
            file: Arc::new(parse_native(text, None)),
            kind,
        })
    }
}

impl Input {
    /// The mistakes in a file of mocks, whether or not the root uses it. Those of other files are the snapshot's.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let seat = &self.snapshot.setting.seat;
        let settings =
            Settings { mocks: vec![self.path.to_path_buf()], ..seat.options.settings_for(&seat.folder) };
        let mut findings = if self.kind == Kind::Mocks {
            Supplied::load(&seat.folder, &settings, &seat.files).findings()
        } else {
            Vec::new()
        };
        findings.retain(|finding| finding.place.as_ref().is_some_and(|place| place.path == self.path));
        Diagnostic::all(&self.snapshot, &findings)
    }

    /// The corrections of misspelt names in a range.
    pub fn actions(&self, range: Range<usize>) -> Vec<CodeAction> {
        let findings = self.snapshot.findings_in(&self.path, &range);
        self.snapshot.offered(findings.filter_map(|(finding, place)| correction(finding, place)).collect())
    }

    /// The names of variables, their attributes, settings, or what a mock can hold.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn completions(&self, offset: usize) -> Result<Vec<Completion>, Error> {
        let Some(typing) = Typing::at(&self.file, offset).filter(|typing| !typing.in_comment) else {
            return Ok(Vec::new());
        };
        let (path, word) = (typing.containers(), typing.word());
        let mut found = self.snapshot.read(|view| match (self.kind, path.as_deref()) {
            (kind, Some(path)) if let Some(inner) = kind.within_variables(path) => {
                variable_completions(&view.config, Configuration::ROOT_FOLDER, inner, &typing)
            }
            (Kind::Settings, Some([] | [Some("root")] | [.., Some("environments"), _])) => {
                SETTING_NAMES.iter().map(|name| Completion::argument(name, &word)).collect()
            }
            (Kind::Mocks | Kind::Test, _) => {
                mock_completions(view, &typing, path.as_deref()).unwrap_or_default()
            }
            _ => Vec::new(),
        })?;
        if typing.blocks.is_empty() && typing.groups.is_empty() {
            found.retain(|completion| {
                self.file.items().all(|item| item.is_block() || item.name().text != completion.label)
            });
        }
        Ok(narrowed(found, &self.file.text[word]))
    }

    /// The name at an offset, and where in which document the root module declares what it names.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn declaration(&self, offset: usize) -> Result<Option<(Range<usize>, Document, usize)>, Error> {
        let Some((symbol, range)) = self.snapshot.read(|view| self.symbol_at(view, offset))? else {
            return Ok(None);
        };
        Ok(self.snapshot.declaring(&symbol)?.map(|(document, at)| (range, document, at)))
    }

    /// Where what is named at an offset is declared. A path leads to its file.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn definition(&self, offset: usize) -> Result<Option<Location>, Error> {
        if let Some(found) = self.binding_definition(offset)? {
            return Ok(Some(found));
        }
        match self.declaration(offset)? {
            Some((_, document, at)) => document.definition(at),
            None => Ok(self
                .snapshot
                .read(|view| self.quoted_target(view, offset))?
                .map(|place| Locator::new(&self.snapshot).locate(&place))),
        }
    }

    fn symbol_at(&self, view: &View, offset: usize) -> Option<(Symbol, Range<usize>)> {
        let text = &self.file.text;
        let typing = Typing::at(
            &self.file,
            text.len() - text.get(offset..)?.trim_start_matches(is_name_letter).len(),
        )?;
        if typing.containers().is_some_and(|path| self.kind.within_variables(&path) == Some(&[])) {
            return Some((Symbol::Variable(text[typing.word()].into()), typing.word()));
        }
        let mut all = addresses(text).into_iter().filter(|_| matches!(self.kind, Kind::Mocks | Kind::Test));
        let (words, ranges) =
            all.find(|(_, ranges)| ranges.iter().any(|it| it.start <= offset && offset <= it.end))?;
        view.config.declarations(Configuration::ROOT_FOLDER).find_map(|it| {
            let length = (2..=words.len().min(3))
                .find(|length| words[..*length].join(".") == it.symbol.to_string())?;
            Some((it.symbol.clone(), ranges[length - 1].clone()))
        })
    }

    /// The file that a string names, or the first block of the type that it names.
    fn quoted_target(&self, view: &View, offset: usize) -> Option<Place> {
        let (text, config, seat) = (&self.file.text, &view.config, &self.snapshot.setting.seat);
        let quoted = &text[text.get(..offset)?.rfind('"')? + 1..offset + text[offset..].find('"')?];
        let path = normalized(&seat.folder.join(quoted));
        if seat.files.kind(&path) == Some(FileKind::File) {
            return Some(Place::start_of(&path));
        }
        let mut all =
            config.folders().flat_map(|folder| config.declarations(folder).map(move |it| (folder, it)));
        let (folder, block) =
            all.find(|(_, it)| matches!(&it.symbol, Symbol::Resource { kind, .. } if kind == quoted))?;
        config.place(folder, block.header)
    }
}

fn mock_completions(view: &View, typing: &Typing, path: Option<&[Option<&str>]>) -> Option<Vec<Completion>> {
    let (word, config) = (typing.word(), &view.config);
    let mode_of = |block: &str| {
        [("mock_resource", Mode::Managed), ("mock_data", Mode::Data)]
            .into_iter()
            .find(|it| it.0 == block)
            .map(|it| it.1)
    };
    let blocks = |names: &[&str]| {
        names.iter().map(|name| Completion::new(name, CompletionKind::Block, &word)).collect()
    };
    let Some(path) = path else {
        let wanted = mode_of(typing.header().first().filter(|_| typing.groups.is_empty())?)?;
        let all = config.folders().flat_map(|folder| config.declarations(folder));
        let kinds = all.filter_map(|it| match &it.symbol {
            Symbol::Resource { mode, kind, .. } if *mode == wanted => Some(kind.as_str()),
            _ => None,
        });
        return Some(blocks(&Vec::from_iter(std::collections::BTreeSet::from_iter(kinds))));
    };
    let arguments: &[&str] =
        match (typing.blocks.last().map_or(&[][..], |block| &block.words), &path[typing.blocks.len()..]) {
            ([] | ["mock_provider", ..], []) => return Some(blocks(&MOCK_BLOCKS)),
            ([block, kind], [Some("defaults"), keys @ ..]) => {
                let schema = view.supplied.schemas.resource(mode_of(block)?, kind)?;
                let ty = Type::object(schema.fields.iter().map(|(name, field)| (name.clone(), field.ty())));
                return Some(attribute_completions(&ty, keys, typing));
            }
            (["mock_data" | "mock_resource", _], []) => &["defaults", "override_during"],
            (["override_module"], []) => &["outputs", "target"],
            (["override_data" | "override_resource"], []) => &["override_during", "target", "values"],
            _ => return None,
        };
    Some(arguments.iter().map(|name| Completion::argument(name, &word)).collect())
}
