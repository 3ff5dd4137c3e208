//! What the user asked for, and its stored form, `.tflive.hcl`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_engine::{Dialect, Value};
use tflive_syntax::{Attribute, Code, Expr, Item, Name, Word};

use super::reader::InputReader;
use super::source::{InputFile, suggestion};
use crate::files::{FileSystem, normalized};
use crate::finding::{Finding, Level, Place};

/// The name of the settings file in the root module.
pub const SETTINGS_FILE: &str = ".tflive.hcl";

const NAMES: &[&str] = &[
    "color",
    "dialect",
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

/// What the user asked for. Paths are absolute and normalized.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Settings {
    pub assignments: Vec<Assignment>,
    pub workspace: Option<String>,
    pub mocks: Vec<PathBuf>,
    pub mock_providers: Option<bool>,
    pub state: Option<PathBuf>,
    pub schemas: Vec<PathBuf>,
    pub dialect: Option<Dialect>,
    pub strict: Option<bool>,
    /// The process's own is never read here.
    pub environment: BTreeMap<String, String>,
    /// By the addresses of instances.
    pub kept: Arc<BTreeMap<String, Kept>>,
}

/// What an instance keeps from an earlier revision that is taken to have been applied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kept {
    /// The arguments whose changes it ignores.
    pub arguments: BTreeMap<Name, Value>,
    /// What mocks, state or an import gave it: an object, or null for nothing.
    pub results: Option<Value>,
}

/// A `--var` or a `--var-file`.
#[derive(Clone, PartialEq, Eq)]
pub enum Assignment {
    Value(String, String),
    File(PathBuf),
}

/// The stored settings that change no value. Each front end decides whether to honour them: a file in a
/// repository must not be able to reveal secrets in an editor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Preferences {
    pub threads: Option<NonZeroUsize>,
    pub color: Option<Color>,
    pub show_sensitive: Option<bool>,
}

impl Preferences {
    /// They are needed before anything else is loaded.
    pub fn read(root: &Path, files: &dyn FileSystem) -> Self {
        SettingsFile::load(&mut InputReader::new(root, &[], files)).preferences
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Color {
    Auto,
    Always,
    Never,
}

/// What `.tflive.hcl` says.
#[derive(Default)]
pub(super) struct SettingsFile {
    pub variables: Vec<(Name, Value, Place)>,
    pub var_files: Vec<PathBuf>,
    pub workspace: Option<String>,
    pub mocks: Vec<PathBuf>,
    pub mock_providers: Option<bool>,
    pub state: Option<PathBuf>,
    pub schemas: Vec<PathBuf>,
    pub dialect: Option<Dialect>,
    pub strict: Option<bool>,
    pub preferences: Preferences,
}

impl SettingsFile {
    pub fn load(reader: &mut InputReader) -> Self {
        let mut settings = Self::default();
        let path = reader.root.join(SETTINGS_FILE);
        let Some(text) = reader.optional_text(&path) else { return settings };
        let source = InputFile::parse(&path, text, reader);
        if !has_known_version(&source, reader) {
            return settings;
        }
        for item in source.file.items() {
            match item {
                Item::Attribute(attribute) if NAMES.contains(&attribute.name.text.as_str()) => {
                    let value = source.constant(attribute, reader).filter(|value| !value.is_null());
                    let Some(value) = value else { continue };
                    if let Err(expected) = settings.set(attribute, &value, &source, reader.root) {
                        let summary = format!("`{}` must be {expected}", attribute.name.text);
                        let place = source.place(attribute.map.whole());
                        reader.report(Finding::error(Code::InvalidSetting, summary).at(place));
                    }
                }
                Item::Attribute(attribute) => reader.report(unknown_setting(&attribute.name, &source)),
                Item::Block(block) if NAMES.contains(&block.kind.text.as_str()) => {
                    let summary = format!("`{}` is set with `=`, not as a block", block.kind.text);
                    reader.report(
                        Finding::error(Code::InvalidSetting, summary).at(source.place(block.header())),
                    );
                }
                Item::Block(block) => reader.report(unknown_setting(&block.kind, &source)),
            }
        }
        settings
    }

    /// Fails with what the value should have been.
    fn set(
        &mut self,
        attribute: &Attribute,
        value: &Value,
        source: &InputFile,
        root: &Path,
    ) -> Result<(), &str> {
        let path =
            |value: &Value| Some(normalized(&root.join(value.as_str().filter(|text| !text.is_empty())?)));
        let paths = || {
            let items = value.items().unwrap_or(std::slice::from_ref(value));
            items.iter().map(path).collect::<Option<_>>().ok_or("a path or a list of paths")
        };
        let flag = || value.as_bool().ok_or("`true` or `false`");
        match attribute.name.text.as_str() {
            "variables" => self.variables = variables(attribute, value, source).ok_or("an object")?,
            "var_files" => self.var_files = paths()?,
            "mocks" => self.mocks = paths()?,
            "schemas" => self.schemas = paths()?,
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

fn variables(attribute: &Attribute, value: &Value, source: &InputFile) -> Option<Vec<(Name, Value, Place)>> {
    let Attribute { expression, map, .. } = attribute;
    let mut keys = BTreeMap::new();
    if let Expr::Object(object) = &expression[expression.root()] {
        for item in &object.items {
            if let Expr::String(key) = &expression[item.key] {
                keys.insert(key, map.span(item.key));
            }
        }
    }
    let place = |name| source.place(keys.get(name).copied().unwrap_or(attribute.name.span));
    Some(value.entries()?.iter().map(|(name, value)| (name.clone(), value.clone(), place(name))).collect())
}

/// Only a warning, so that a file written for a later release still opens.
fn unknown_setting(name: &Word, source: &InputFile) -> Finding {
    Finding::error(Code::UnknownSetting, format!("there is no setting named `{}`", name.text))
        .level(Level::Warning)
        .detail(suggestion(&name.text, NAMES))
        .at(source.place(name.span))
}
