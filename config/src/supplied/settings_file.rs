//! The stored settings: a root's own `.tflive.hcl`, the `root` blocks of those above it, and its environments.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use tflive_engine::{Dialect, Halt, Value, evaluate, traverse};
use tflive_syntax::{Attribute, Block, Code, Expr, Item, Name, Span};

use super::environments::found_environments;
use super::reader::InputReader;
use super::settings::{Color, Preferences, SETTINGS_FILE};
use super::source::{InputFile, invalid_value, suggestion};
use crate::ConstantHost;
use crate::files::{FileSystem, glob, normalized, relative, repository_top};
use crate::finding::{Finding, Level, Place};

pub const SETTING_NAMES: &[&str] = &[
    "backend_config",
    "color",
    "dialect",
    "environments",
    "mock_providers",
    "mocks",
    "schemas",
    "show_sensitive",
    "state",
    "strict",
    "threads",
    "var_files",
    "variables",
    "version",
    "workspace",
];

/// Whose settings are wanted.
#[derive(Clone, PartialEq)]
pub(super) struct Request {
    pub root: PathBuf,
    pub top: Option<PathBuf>,
    pub chosen: Option<String>,
}

impl Request {
    pub fn plain(root: &Path, top: Option<&Path>) -> Self {
        Self { root: root.to_owned(), top: top.map(Path::to_owned), chosen: None }
    }
}

/// Values for variables, of which later ones win.
#[derive(Clone, PartialEq)]
pub(super) enum Stored {
    File(PathBuf),
    Value(Name, Value, Place),
}

/// What the settings files say of one root in one environment.
#[derive(Default)]
pub struct SettingsFile {
    pub(super) variables: Vec<Stored>,
    pub workspace: Option<String>,
    pub mocks: Vec<PathBuf>,
    pub mock_providers: Option<bool>,
    pub state: Option<PathBuf>,
    pub schemas: Vec<PathBuf>,
    pub dialect: Option<Dialect>,
    pub strict: Option<bool>,
    pub preferences: Preferences,
    pub backend_config: BTreeMap<Name, Value>,
    /// The layers of each, if any file states environments.
    environments: Option<BTreeMap<String, Vec<Layer>>>,
}

/// Settings that are laid over others together. Each has the place of its value.
type Layer = Vec<(Name, Value, Written)>;

/// Where a value is written, and the keys within it, as far as they are written out.
#[derive(Clone)]
struct Written {
    place: Place,
    members: BTreeMap<Name, Written>,
}

impl Written {
    fn of(attribute: &Attribute, id: tflive_syntax::ExprId, span: Span, source: &InputFile) -> Self {
        let Attribute { expression, map, .. } = attribute;
        let items = if let Expr::Object(object) = &expression[id] { &object.items[..] } else { &[] };
        let member = |item: &tflive_syntax::ObjectItem| {
            Some((
                expression[item.key].as_str()?.into(),
                Self::of(attribute, item.value, map.span(item.key), source),
            ))
        };
        Self { place: source.place(span), members: items.iter().filter_map(member).collect() }
    }

    fn member(&self, name: &str) -> Self {
        self.members
            .get(name)
            .cloned()
            .unwrap_or_else(|| Self { place: self.place.clone(), members: BTreeMap::new() })
    }
}

/// The names of a root's environments, sorted.
pub fn environments(root: &Path, top: Option<&Path>, files: &dyn FileSystem) -> Vec<String> {
    let reader = &mut InputReader::new(root, &[], files);
    SettingsFile::load(&Request::plain(root, top), reader).environment_names(root, reader)
}

/// The pattern of each `root` block in a settings file, with its place.
pub fn root_patterns(path: &Path, files: &dyn FileSystem) -> Vec<(Name, Place)> {
    let reader = &mut InputReader::new(path, &[], files);
    let Some(source) = reader.optional_text(path).map(|text| InputFile::parse(path, text, reader)) else {
        return Vec::new();
    };
    let labels = root_blocks(&source).filter_map(|block| block.labels.first());
    labels.map(|label| (label.text.clone(), source.place(label.span))).collect()
}

fn root_blocks(source: &InputFile) -> impl Iterator<Item = &Block> {
    source
        .file
        .chunks
        .iter()
        .flat_map(|placed| placed.chunk.body.blocks())
        .map(|block| &**block)
        .filter(|block| block.kind.text == "root")
}

impl SettingsFile {
    /// Mistakes are left for the root's own diagnostics.
    pub fn read(root: &Path, top: Option<&Path>, chosen: Option<&str>, files: &dyn FileSystem) -> Self {
        let request = Request { chosen: chosen.map(str::to_owned), ..Request::plain(root, top) };
        Self::load(&request, &mut InputReader::new(root, &[], files))
    }

    pub(super) fn load(Request { root, top, chosen }: &Request, reader: &mut InputReader) -> Self {
        let top = repository_top(reader.files, root)
            .or(top.as_deref().filter(|top| root.starts_with(top)))
            .unwrap_or(root);
        let mut settings = Self::default();
        for folder in
            Vec::from_iter(root.ancestors().take_while(|folder| folder.starts_with(top))).into_iter().rev()
        {
            let path = folder.join(SETTINGS_FILE);
            let Some(source) = reader.optional_text(&path).map(|text| InputFile::parse(&path, text, reader))
            else {
                continue;
            };
            if !has_known_version(&source, reader) {
                continue;
            }
            let way = relative(folder, root);
            let blocks: Vec<_> =
                root_blocks(&source).filter(|block| is_match(block, &way, &source, reader)).collect();
            let own = source
                .file
                .items()
                .filter(|item| !matches!(item, Item::Block(block) if block.kind.text == "root"));
            let bodies = blocks
                .iter()
                .map(|block| Vec::from_iter(&block.body.items))
                .chain((folder == root).then(|| own.collect()));
            for items in bodies {
                let layer = items
                    .into_iter()
                    .filter_map(|item| setting(item, (root, &way), &source, reader))
                    .collect();
                settings.lay(layer, root, reader);
            }
        }
        if let Some(name) = chosen {
            settings.choose(name, root, reader);
        }
        settings
    }

    /// The variables files that it names, of which later ones win.
    pub fn var_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.variables.iter().filter_map(|it| if let Stored::File(path) = it { Some(path) } else { None })
    }

    /// Where `variables` gives a value to this name.
    pub fn assignments<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Place> {
        self.variables.iter().filter_map(move |it| match it {
            Stored::Value(own, _, place) if own == name => Some(place),
            _ => None,
        })
    }

    pub fn states_environments(&self) -> bool {
        self.environments.is_some()
    }

    fn environment_names(&self, root: &Path, reader: &mut InputReader) -> Vec<String> {
        match &self.environments {
            Some(stated) => stated.keys().cloned().collect(),
            None => found_environments(root, reader).into_keys().collect(),
        }
    }

    fn choose(&mut self, name: &str, root: &Path, reader: &mut InputReader) {
        let names = self.environment_names(root, reader);
        if !names.iter().any(|known| known == name) {
            return reader.refuse(match &names[..] {
                [] => format!("there is no environment named `{name}`, nor any other"),
                _ => format!("there is no environment named `{name}`; choose one of {}", names.join(", ")),
            });
        }
        match self.environments.as_ref().map(|stated| stated[name].clone()) {
            Some(layers) => layers.into_iter().for_each(|layer| self.lay(layer, root, reader)),
            None => self.variables.extend(
                found_environments(root, reader).remove(name).into_iter().flatten().map(Stored::File),
            ),
        }
    }

    /// Lists and maps are added to, and other settings replaced.
    fn lay(&mut self, mut layer: Layer, root: &Path, reader: &mut InputReader) {
        layer.sort_by_key(|(name, ..)| name == "variables");
        for (name, value, written) in layer.into_iter().filter(|(_, value, _)| !value.is_null()) {
            if let Err(expected) = self.set(&name, &value, &written, root, reader) {
                reader.report(
                    Finding::error(Code::InvalidSetting, format!("`{name}` must be {expected}"))
                        .at(written.place),
                );
            }
        }
    }

    fn add_environments(
        &mut self,
        all: &Value,
        written: &Written,
        root: &Path,
        reader: &mut InputReader,
    ) -> Option<()> {
        let stated = self.environments.get_or_insert_default();
        for (name, entry) in all.entries()? {
            let (written, mut layer) = (written.member(name), Layer::new());
            for (key, value) in entry.entries()? {
                match SETTING_NAMES.contains(&key.as_str()) && key != "environments" {
                    true => layer.push((key.clone(), value.clone(), written.member(key))),
                    false => reader.report(unknown_setting(key, written.member(key).place)),
                }
            }
            // Its mistakes are reported whichever environment is chosen.
            Self::default().lay(layer.clone(), root, reader);
            stated.entry(name.to_string()).or_default().push(layer);
        }
        Some(())
    }

    /// Fails with what the value should have been.
    fn set(
        &mut self,
        name: &str,
        value: &Value,
        written: &Written,
        root: &Path,
        reader: &mut InputReader,
    ) -> Result<(), &'static str> {
        let path =
            |value: &Value| Some(normalized(&root.join(value.as_str().filter(|text| !text.is_empty())?)));
        let paths = || {
            let items = value.items().unwrap_or(std::slice::from_ref(value));
            items.iter().map(path).collect::<Option<Vec<_>>>().ok_or("a path or a list of paths")
        };
        let flag = || value.as_bool().ok_or("`true` or `false`");
        match name {
            "variables" => {
                let stored = |(name, member): &(Name, Value)| {
                    Stored::Value(
                        name.clone(),
                        member.clone().with_marks(value.marks()),
                        written.member(name).place,
                    )
                };
                self.variables.extend(value.entries().ok_or("an object")?.iter().map(stored));
            }
            "environments" => self
                .add_environments(value, written, root, reader)
                .ok_or("an object with an object of settings for each name")?,
            "backend_config" => {
                self.backend_config.extend(value.entries().ok_or("an object")?.iter().cloned())
            }
            "var_files" => self.variables.extend(paths()?.into_iter().map(Stored::File)),
            "mocks" => self.mocks.extend(paths()?),
            "schemas" => self.schemas.extend(paths()?),
            "state" => self.state = Some(path(value).ok_or("a path")?),
            "workspace" => {
                self.workspace =
                    Some(value.as_str().filter(|name| !name.is_empty()).ok_or("a name")?.to_owned());
            }
            "mock_providers" => self.mock_providers = Some(flag()?),
            "strict" => self.strict = Some(flag()?),
            "show_sensitive" => self.preferences.show_sensitive = Some(flag()?),
            "dialect" => {
                self.dialect = Some(match value.as_str() {
                    Some("terraform") => Dialect::Terraform,
                    Some("opentofu") => Dialect::OpenTofu,
                    _ => return Err("`\"terraform\"` or `\"opentofu\"`"),
                });
            }
            "color" => {
                self.preferences.color = Some(match value.as_str() {
                    Some("auto") => Color::Auto,
                    Some("always") => Color::Always,
                    Some("never") => Color::Never,
                    _ => return Err("`\"auto\"`, `\"always\"` or `\"never\"`"),
                });
            }
            "threads" => {
                let count = value.as_i64().and_then(|count| NonZeroUsize::new(count.try_into().ok()?));
                self.preferences.threads = Some(count.ok_or("a whole number above zero")?);
            }
            _ => {}
        }
        Ok(())
    }
}

/// Another version may give the same names another meaning, so none of its settings is used.
fn has_known_version(source: &InputFile, reader: &mut InputReader) -> bool {
    let version = source.file.items().find_map(|item| match item {
        Item::Attribute(attribute) if attribute.name.text == "version" => Some(attribute),
        _ => None,
    });
    let Some(Attribute { expression, map, .. }) = version else { return true };
    if matches!(expression[expression.root()], Expr::Int(1) | Expr::Invalid) {
        return true;
    }
    let finding =
        Finding::error(Code::InvalidSetting, format!("this version of `{SETTINGS_FILE}` is not supported"))
            .detail("This release of tflive reads `version = 1`. None of the file's settings is used.");
    reader.report(finding.at(source.place(map.whole())));
    false
}

fn is_match(block: &Block, way: &str, source: &InputFile, reader: &mut InputReader) -> bool {
    let pattern = if let [label] = &block.labels[..] { glob(&label.text) } else { None };
    if pattern.is_none() {
        let summary = "`root` takes one label, a pattern such as `\"stacks/*\"`";
        reader.report(Finding::error(Code::InvalidSetting, summary).at(source.place(block.header())));
    }
    pattern.is_some_and(|pattern| pattern.is_match(way))
}

/// `root` is the root's folder, and the way to it from the settings file.
fn setting(
    item: &Item,
    root: (&Path, &str),
    source: &InputFile,
    reader: &mut InputReader,
) -> Option<(Name, Value, Written)> {
    let finding = match item {
        Item::Attribute(attribute) if SETTING_NAMES.contains(&attribute.name.text.as_str()) => {
            let written = Written::of(attribute, attribute.expression.root(), attribute.map.whole(), source);
            return Some((attribute.name.text.clone(), value_of(attribute, root, source, reader)?, written));
        }
        Item::Attribute(attribute) => {
            unknown_setting(&attribute.name.text, source.place(attribute.name.span))
        }
        Item::Block(block) if SETTING_NAMES.contains(&block.kind.text.as_str()) => {
            let summary = format!("`{}` is set with `=`, not as a block", block.kind.text);
            Finding::error(Code::InvalidSetting, summary).at(source.place(block.header()))
        }
        Item::Block(block) => unknown_setting(&block.kind.text, source.place(block.kind.span)),
    };
    reader.report(finding);
    None
}

fn value_of(
    attribute: &Attribute,
    (root, way): (&Path, &str),
    source: &InputFile,
    reader: &mut InputReader,
) -> Option<Value> {
    let Attribute { expression, name, map, .. } = attribute;
    let own_name = root.file_name().unwrap_or_default().to_string_lossy();
    let facts =
        Value::object([("name".into(), Value::string(own_name)), ("path".into(), Value::string(way))]);
    let mut host =
        ConstantHost::in_folder(root, reader.files, |name: &Name, at, steps: &[_]| match name.as_str() {
            "root" => Ok(traverse(&facts, steps)?),
            _ => Err(tflive_engine::Error::new(Code::NotConstant, at, "").into()),
        });
    let result = evaluate(expression, expression.root(), &mut host);
    host.paths_read.iter().for_each(|path| _ = reader.kind(path));
    let findings = match result {
        Ok(value) if value.is_wholly_known() => return Some(value),
        Ok(_) => {
            let summary = format!("`{}` must be the same in every run", name.text);
            vec![Finding::error(Code::InvalidSetting, summary).at(source.place(map.whole()))]
        }
        Err(Halt::Errors(errors)) => errors
            .iter()
            .map(|it| invalid_value(&name.text, expression, it).at(source.place(map.span(it.place))))
            .collect(),
        Err(_) => Vec::new(),
    };
    findings.into_iter().for_each(|finding| reader.report(finding));
    None
}

/// Only a warning, so that a file written for a later release still opens.
fn unknown_setting(name: &str, place: Place) -> Finding {
    Finding::error(Code::UnknownSetting, format!("there is no setting named `{name}`"))
        .level(Level::Warning)
        .detail(suggestion(name, SETTING_NAMES))
        .at(place)
}
