//! Rewrites the extended language as plain Terraform that plans the same for all variables.
//!
//! Each pass edits text by span, and the next one reads the result afresh: `hygiene`, `blocks`, `hoist`,
//! `ordering`, and the layout of the `folder`. No pass looks at the variables' present values.

mod blocks;
mod folder;
mod hoist;
mod hygiene;
mod ordering;
mod source;
mod verify;

use std::path::Path;

use tflive_queries::finding::{Finding, Level, Place};
use tflive_queries::supplied::Settings;
use tflive_queries::{Purpose, Session, View};

use self::folder::{Inventory, Layout, Output};
use self::source::{Drafts, Edits, Knots, Names, Units};
use crate::{Diagnostic, Error, ErrorKind, Project};

/// A configuration in plain Terraform, with every file that it needs. It is not yet written anywhere.
///
/// ```
/// use tflive::{Options, Project};
///
/// let text = "resource \"terraform_data\" \"web\" {\n  input = nameof(self)\n}\n";
/// let lowered = Project::in_memory([("main.tf", text)], Options::new())?.lower().unwrap();
/// assert_eq!(lowered.read("main.tf")?, text.replace("nameof(self)", "\"web\"").as_bytes());
/// # Ok::<(), tflive::Error>(())
/// ```
pub struct Lowered {
    inventory: Inventory,
    warnings: Vec<Diagnostic>,
}

impl Project {
    /// Rewrites the language extensions as plain Terraform, with the same addresses and the same plan for
    /// every value of the variables.
    ///
    /// # Errors
    /// The configuration's own errors, or else the place that has no plain equivalent, with the reason.
    pub fn lower(&self) -> Result<Lowered, Vec<Diagnostic>> {
        let (view, snapshot) = (self.session.view().clone(), self.snapshot());
        let settings = Settings { strict: Some(false), ..self.session.settings().clone() };
        match self.session.reader().in_parallel(move || lower_leniently(&view, settings)) {
            Ok((inventory, warnings)) => {
                Ok(Lowered { inventory, warnings: Diagnostic::all(&snapshot, &warnings) })
            }
            Err(errors) => Err(Diagnostic::all(&snapshot, &errors)),
        }
    }
}

impl Lowered {
    /// What the user should know of the result. The configuration's own warnings are not among these.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The files' paths within the output, with forward slashes, sorted.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.inventory.files.keys().map(String::as_str)
    }

    /// The contents of one of the [`files`](Self::files).
    ///
    /// # Errors
    /// If it is not among them, or is a copy of a file that cannot be read.
    pub fn read(&self, file: &str) -> Result<Vec<u8>, Error> {
        let content = (self.inventory.files.get(file))
            .ok_or_else(|| Error::new(ErrorKind::InvalidRequest, format!("the output has no file {file}")))?;
        let bytes = self.inventory.contents(content).map_err(|error| {
            Error::new(ErrorKind::Io, format!("cannot read {}: {error}", content.source.display()))
        })?;
        Ok(bytes.to_vec())
    }

    /// The absolute paths of the folders and files that the output is made from.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.inventory.sources()
    }

    /// The files that [`write`](Self::write) would add, change or remove, sorted.
    ///
    /// # Errors
    /// If `write` would refuse the folder.
    pub fn differences(&self, folder: impl AsRef<Path>) -> Result<Vec<String>, Error> {
        Ok(Output::survey(folder.as_ref(), &self.inventory)?.differences())
    }

    /// Brings a folder up to date, and gives the files that it added, changed or removed. It changes and
    /// removes only what an earlier call wrote, so state and `.terraform` stay.
    ///
    /// # Errors
    /// If the folder holds an input, has other contents and was not written by this function, or cannot be
    /// written. It is then as it was before.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<Vec<String>, Error> {
        let output = Output::survey(folder.as_ref(), &self.inventory)?;
        output.write().map(|()| output.differences())
    }
}

/// Why there is no plain equivalent.
type Refusal = Box<Finding>;

fn refusal(summary: &str, detail: impl Into<String>, place: Option<Place>) -> Refusal {
    Box::new(Finding::error("cannot-lower", summary).detail(detail).at(place))
}

/// Strict mode rejects the very extensions that are to be lowered, so it is set aside.
fn lower_leniently(view: &View, settings: Settings) -> Result<(Inventory, Vec<Finding>), Vec<Finding>> {
    let lenient = view
        .supplied
        .strict
        .then(|| Session::open(&view.root, view.files.clone(), settings.clone(), 0, Purpose::Reading));
    let lenient =
        lenient.transpose().map_err(|error| vec![Finding::error("unreadable-file", error.to_string())])?;
    let view = lenient.as_ref().map_or(view, |(session, _)| session.view());
    let errors: Vec<_> =
        view.findings.iter().filter(|finding| finding.level == Level::Error).cloned().collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    lower(view, settings).map_err(|refusal| vec![*refusal])
}

fn lower(view: &View, settings: Settings) -> Result<(Inventory, Vec<Finding>), Refusal> {
    verify::no_downloaded_extensions(&view.config)?;
    let (mut drafts, knots) = (Drafts::new(view), Knots::of(&view.config));
    let is_extended = !knots.is_empty() || verify::extensions(&view.config).next().is_some();
    let mut warnings = if is_extended { remove_extensions(view, &knots, &mut drafts)? } else { Vec::new() };

    let (layout, edits) =
        Layout::plan(view, &Units::of(drafts.config())).map_err(|it| traced(&drafts, *it))?;
    let rewritten = drafts.finish(edits);
    let inventory = Inventory::take(view, &layout, &rewritten)?;
    warnings.extend(match is_extended || !layout.outside.is_empty() {
        true => verify::evaluates_as_plain(view, settings, &inventory, &drafts)?,
        false => verify::files_left_behind(view, &inventory),
    });
    Ok((inventory, warnings))
}

/// Gives warnings.
fn remove_extensions(view: &View, knots: &Knots, drafts: &mut Drafts) -> Result<Vec<Finding>, Refusal> {
    let (mut names, mut warnings) = (Names::new(&view.config), Vec::new());
    run(drafts, |_, units| Ok(hygiene::edits(units, knots, &mut names)))?;
    run(drafts, |_, units| blocks::edits(view, units, &mut names))?;
    run(drafts, |drafts, units| {
        let (edits, found) = hoist::edits(view, units, knots, &mut names)?;
        warnings.extend(found.into_iter().map(|warning| traced(drafts, warning)));
        Ok(edits)
    })?;
    run(drafts, |_, units| {
        verify::no_cycles(units.config, &names)?;
        Ok(ordering::edits(&Units::of(&view.config), units, knots, &names))
    })?;
    Ok(warnings)
}

fn run(
    drafts: &mut Drafts,
    pass: impl FnOnce(&Drafts, &Units) -> Result<Edits, Refusal>,
) -> Result<(), Refusal> {
    let units = Units::of(drafts.config());
    let edits =
        pass(drafts, &units).and_then(|edits| units.permit(edits)).map_err(|it| traced(drafts, *it))?;
    drop(units);
    drafts.advance(edits);
    Ok(())
}

/// Moves a finding from the text of a pass to the user's own.
fn traced(drafts: &Drafts, finding: Finding) -> Finding {
    let related = finding.related.into_iter().map(|(place, note)| (drafts.origin(place), note));
    // An added block stands for no text at all.
    let mut related = related.filter(|(place, _)| !place.range.is_empty());
    let place = finding.place.map(|place| drafts.origin(place));
    let place = place.clone().filter(|it| !it.range.is_empty()).or_else(|| Some(related.next()?.0)).or(place);
    Finding { place, related: related.collect(), ..finding }
}
