//! Where a unit's module comes from, and where Terragrunt would copy it.

use std::path::{Path, PathBuf};

use base64::Engine;
use sha1::{Digest, Sha1};
use tflive_engine::{Type, Value, forward_slashes};
use tflive_syntax::{Code, Expr};

use super::folder::{CopyFilter, Module, WorkingFolder};
use super::merge::Config;
use super::{Applied, Request, Run, UNIT_FILE};
use crate::files::{FileKind, FileSystem, Overlay, normalized};
use crate::finding::{Finding, Level, Place};

const VERSION_FILE: &str = ".terragrunt-source-version";

fn hashed(text: &str) -> String {
    base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(Sha1::digest(text))
}

/// A source as `PACKAGE//INNER?QUERY`.
struct Address<'a> {
    package: &'a str,
    inner: &'a str,
    query: &'a str,
}

impl<'a> Address<'a> {
    fn of(source: &'a str) -> Self {
        let (whole, query) = source.split_once('?').unwrap_or((source, ""));
        let start = whole.find("://").map_or(0, |at| at + 3);
        let split = whole[start..].find("//").map(|at| (&whole[..start + at], &whole[start + at + 2..]));
        let (package, inner) = split.unwrap_or((whole, ""));
        Self { package, inner: inner.trim_start_matches('/'), query }
    }

    fn local(&self, unit: &Path) -> Option<PathBuf> {
        let path = self.package.strip_prefix("file://").unwrap_or(self.package);
        let is_host =
            path.split_once('/').is_some_and(|(first, _)| first.contains('.') && !first.starts_with('.'));
        (Path::new(path).is_absolute() || !path.contains(':') && !is_host)
            .then(|| normalized(&unit.join(path)))
    }

    /// The package with what Terragrunt's downloader would add to a short form.
    fn url(&self) -> String {
        let (forced, rest) = self.package.split_once("::").unwrap_or(("", self.package));
        match (rest.strip_prefix("git@").and_then(|it| it.split_once(':')), forced) {
            (Some((host, path)), _) => format!("git::ssh://git@{host}/{path}"),
            (None, "") if !rest.contains("://") => {
                format!("git::https://{}.git", rest.trim_end_matches(".git"))
            }
            _ => self.package.to_owned(),
        }
    }

    fn version(&self) -> String {
        let mut pairs: Vec<_> = form_urlencoded::parse(self.query.as_bytes()).collect();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        hashed(&form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
    }
}

impl Run<'_> {
    /// `None` if it is unknown.
    fn source(&self, config: &Config) -> Option<String> {
        let written = config.terraform("source").map_or(Some("."), Value::as_str);
        let mapped = |written: &str| {
            let Address { package, inner, query } = Address::of(written);
            let mut pairs =
                self.variable("TG_SOURCE_MAP")?.split(',').filter_map(|pair| pair.split_once('='));
            let (_, to) = pairs.find(|(from, _)| *from == package)?;
            Some(format!(
                "{to}//{inner}{}",
                if to.contains(':') && !query.is_empty() { format!("?{query}") } else { String::new() }
            ))
        };
        self.variable("TG_SOURCE")
            .map(str::to_owned)
            .or_else(|| Some(mapped(written?).unwrap_or(written?.to_owned())))
    }

    pub(super) fn working_folder(&self, config: &Config) -> WorkingFolder {
        let (unit, source) = (self.request.folder, self.source(config));
        let place = config.source_place.clone().unwrap_or_else(|| Place::start_of(&unit.join(UNIT_FILE)));
        let chosen =
            self.variable("TG_DOWNLOAD_DIR").or(config.settings.get("download_dir").and_then(Value::as_str));
        let cache = normalized(&unit.join(chosen.unwrap_or(".terragrunt-cache")))
            .join(hashed(&forward_slashes(unit)));
        let address = Address::of(source.as_deref().unwrap_or("unknown:"));
        let local = address.local(unit);
        let top = cache.join(hashed(
            &local.as_ref().map_or_else(|| address.url(), |path| format!("file://{}", forward_slashes(path))),
        ));
        let version = top.join(VERSION_FILE);
        let module = match local {
            Some(path) if self.kind(&normalized(&path.join(address.inner))) == Some(FileKind::Folder) => {
                Module::Local(path)
            }
            Some(_) => {
                self.report(Finding::error(Code::MissingModule, "`source` leads to no folder").at(place));
                Module::Absent
            }
            None if self
                .files_at(&version)
                .read(&version)
                .is_ok_and(|it| **it == *address.version().as_bytes()) =>
            {
                Module::Downloaded
            }
            None => {
                let (summary, detail) = match source {
                    Some(_) => (
                        "the unit's module is not downloaded, so only its inputs are shown",
                        "Run `terragrunt init` here.",
                    ),
                    None => ("the unit's `source` is unknown, so only its inputs are shown", ""),
                };
                self.report(
                    Finding::error(Code::ModuleNotInstalled, summary)
                        .level(Level::Notice)
                        .detail(detail)
                        .at(place),
                );
                Module::Absent
            }
        };
        let patterns = |name| {
            Vec::from_iter(
                config.terraform(name).and_then(Value::items).into_iter().flatten().filter_map(Value::as_str),
            )
        };
        let filter = CopyFilter::new(&patterns("include_in_copy"), &patterns("exclude_from_copy"));
        WorkingFolder::new(self.request.files.clone(), unit, module, (&top, address.inner), filter)
    }

    /// `get_working_dir`, which reads the unit again. There it gives an empty string, as in Terragrunt.
    pub(super) fn working_path(&self) -> Value {
        const IS_NESTED: &str = "\0nested";
        if self.variable(IS_NESTED).is_some() {
            return Value::string("");
        }
        let environment = &self
            .request
            .environment
            .clone()
            .into_iter()
            .chain([(IS_NESTED.to_owned(), "true".to_owned())])
            .collect();
        let request = Request { environment, ..*self.request };
        let run = Run::new(&request);
        let folder = run.working_folder(&run.config(&request.folder.join(UNIT_FILE)));
        if folder.has_module() {
            Value::string(forward_slashes(folder.root()))
        } else {
            Value::unknown(Type::String)
        }
    }
}

/// The other `terragrunt.hcl` files that a unit includes, and the local folders that its module may be in.
pub fn named_files(path: &Path, files: &Overlay) -> Vec<PathBuf> {
    let folder = path.parent().unwrap_or(path);
    let request = Request {
        folder,
        files,
        environment: &Default::default(),
        command: "plan",
        applied: &|_| Applied::Unknown,
    };
    let run = Run::new(&request);
    let config = run.config(path);
    // Where the source is unknown, any string in its expression may be the one.
    let text = config.source_place.as_ref().map_or("", |place| &place.text[place.range.clone()]);
    let written = tflive_syntax::parse_expression(text).ok().filter(|_| run.source(&config).is_none());
    let literals =
        written.iter().flat_map(|it| it.expression.nodes()).filter_map(|(_, node)| Expr::as_str(node));
    let sources = literals.filter(|text| text.contains('/')).map(str::to_owned).chain(run.source(&config));
    let modules = sources.filter_map(|source| {
        Some(normalized(&Address::of(&source).local(folder)?.join(Address::of(&source).inner)))
    });
    let included = run.watched.take().into_iter().filter(|it| {
        it.ends_with(UNIT_FILE) && it.parent().is_some_and(|above| folder.starts_with(above)) && it != path
    });
    modules.chain(included).collect()
}
