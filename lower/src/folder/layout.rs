//! The last pass: brings what lies outside the root module into the output, and corrects the paths to it.
//!
//! All of it goes under one folder and keeps its arrangement, so paths within it stay as they are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tflive_config::files::{FileSystem, normalized, relative};
use tflive_config::{FolderId, ModuleSource, Symbol, Target};
use tflive_engine::quote;
use tflive_queries::View;
use tflive_syntax::{Expr, Span};

use crate::source::{Edits, Term, Unit, Units};
use crate::{Refusal, refusal};

const OUTSIDE: &str = "external";

/// Where each file goes in the output.
pub struct Layout {
    root: PathBuf,
    /// The files and folders outside the root that are needed.
    pub outside: BTreeSet<PathBuf>,
    /// The literals that name some of those, and that are corrected.
    pub mentions: Vec<Span>,
    /// The folder that holds the root and all that is needed outside it.
    pub ancestor: PathBuf,
    /// Where that folder's contents go, as if the output were the root.
    annex: PathBuf,
}

/// The literal start of a relative path.
struct Mention {
    span: Span,
    /// What it is relative to.
    base: PathBuf,
    target: PathBuf,
}

impl Layout {
    pub fn plan(view: &View, units: &Units) -> Result<(Self, Edits), Refusal> {
        let (root, config) = (&*view.root, units.config);
        let mut mentions = Vec::new();
        for unit in units.all.iter().filter(|unit| !matches!(unit.symbol(), Symbol::Variable(_))) {
            let editable = unit.attributes().into_iter().filter(|attribute| !attribute.from_json);
            let terms = editable.flat_map(|attribute| Term::from(attribute).descendants());
            mentions.extend(terms.filter_map(|term| mention(view, units, unit, term)));
        }
        let modules = config.local_folders().into_iter().map(|folder| config.folder_path(folder).to_owned());
        let needed = modules.chain(mentions.iter().map(|mention| mention.target.clone()));
        let outside: BTreeSet<_> = needed.filter(|path| !path.starts_with(root)).collect();
        let holds_all = |ancestor: &&Path| outside.iter().all(|path| path.starts_with(ancestor));
        let ancestor = root.ancestors().find(holds_all).unwrap_or(root).to_owned();
        let mut annex = root.join(OUTSIDE);
        while view.files.kind(&annex).is_some() {
            annex.as_mut_os_string().push("_");
        }
        let spans = mentions.iter().map(|mention| mention.span).collect();
        let layout = Self { root: root.to_owned(), outside, mentions: spans, ancestor, annex };

        let mut edits = Edits::default();
        for Mention { span, base, target } in mentions {
            if let Some(path) = layout.changed_path(&base, &target) {
                let quoted = quote(&path);
                edits.replace(span, &quoted[1..quoted.len() - 1]);
            }
        }
        layout.correct_sources(units, &mut edits)?;
        Ok((layout, edits))
    }

    /// Where a file goes, as if the output were the root.
    pub fn placed(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.ancestor) {
            Ok(inner) if !path.starts_with(&self.root) => normalized(&self.annex.join(inner)),
            _ => path.to_owned(),
        }
    }

    /// The new way from a folder to a file, unless the old one still leads there.
    fn changed_path(&self, base: &Path, target: &Path) -> Option<String> {
        Some(relative(&self.placed(base), &self.placed(target))).filter(|new| *new != relative(base, target))
    }

    fn correct_sources(&self, units: &Units, edits: &mut Edits) -> Result<(), Refusal> {
        let config = units.config;
        let mut done: BTreeSet<(FolderId, &Symbol)> = BTreeSet::new();
        for (id, module) in config.modules() {
            let (ModuleSource::Folder { folder, downloaded: false, .. }, Some((_, call))) =
                (&module.source, units.caller(id))
            else {
                continue;
            };
            let Some(source) = call.declaration.meta.as_ref().and_then(|meta| meta.source.as_ref()) else {
                continue;
            };
            let (base, target) = (config.folder_path(call.folder), config.folder_path(*folder));
            let written = Term::from(source).expr().as_str();
            // A path may also leave a folder and come back into it by name.
            let still_leads = |path: &str| {
                normalized(&self.placed(base).join(path)) == self.placed(target) && !self.escapes(base, path)
            };
            if written.map_or(self.changed_path(base, target).is_none(), still_leads)
                || !done.insert((call.folder, call.symbol()))
            {
                continue;
            }
            if written.is_none() {
                let detail = "The module has to move into the output folder, so its `source` must be a literal string.";
                let place = units.place(call, source.map.whole());
                return Err(refusal("cannot lower this module source", detail, place));
            }
            let path = relative(&self.placed(base), &self.placed(target));
            let path = match path.as_str() {
                ".." => "../".to_owned(),
                up if up.starts_with("../") => path,
                _ => format!("./{path}"),
            };
            edits.replace(source.map.whole(), quote(&path));
        }
        Ok(())
    }

    /// Whether a path from a folder passes through the parent of the output.
    fn escapes(&self, base: &Path, path: &str) -> bool {
        Path::new(path)
            .ancestors()
            .any(|start| !normalized(&self.placed(base).join(start)).starts_with(&self.root))
    }
}

/// Whether a function reads the file or folder that its first argument names.
pub fn reads_files(function: &str) -> bool {
    function.starts_with("file") || function == "templatefile"
}

/// A path that is written as `"${path.module}/../x"`, or as `"../x"` in the call of a file function.
fn mention(view: &View, units: &Units, unit: &Unit, term: Term) -> Option<Mention> {
    let (base, parts, separator) = match term.expr() {
        Expr::Template(parts) => {
            let start =
                unit.alias(term.at(*parts.first()?)).filter(|used| used.reference.target == Target::Path)?;
            let is_module = start.reference.attribute()? == "module";
            (if is_module { units.config.folder_path(unit.folder) } else { &view.root }, &parts[1..], "/")
        }
        Expr::Call(call) if reads_files(&call.name) => match term.at(*call.arguments.first()?).expr() {
            Expr::Template(parts) => (&*view.root, &parts[..], ""),
            _ => (&*view.root, &call.arguments[..1], ""),
        },
        _ => return None,
    };
    let literal = term.at(*parts.first()?);
    let text = literal.expr().as_str()?.strip_prefix(separator).filter(|text| text.starts_with("../"))?;
    // Of a path that goes on with an interpolation, any file in the last whole folder may be meant.
    let path = if parts.len() > 1 { &text[..text.rfind('/')?] } else { text.trim_end_matches('/') };
    let target = normalized(&base.join(path));
    let start = literal.span().start + unit.text(literal.span()).find(path)? as u32;
    let is_input = !view.root.starts_with(&target) && view.files.kind(&target).is_some();
    let span = Span { start, end: start + path.len() as u32, ..literal.span() };
    is_input.then(|| Mention { span, base: base.to_owned(), target })
}
