//! Rewrites the extended language as plain Terraform that plans the same for all variables.
//!
//! Each pass edits text by span, and the next one reads the result afresh: `hygiene`, `blocks`, `hoist` and
//! `ordering`. No pass looks at the variables' present values. The result goes beside its sources
//! (`in_place`), or with a copy of all that it needs into another `folder`.

mod blocks;
mod disk;
mod folder;
mod hoist;
mod hygiene;
mod in_place;
mod ordering;
mod skeleton;
mod source;
mod verify;

use tflive_queries::View;
use tflive_queries::finding::{Finding, Level, Place};
use tflive_queries::supplied::Settings;

pub use self::disk::{lock, private_folder};
pub use self::folder::{Inventory, Output, lower_to_folder};
pub use self::in_place::{GeneratedFiles, judge_generated_files, lower_in_place, orphan_warnings};
pub use self::skeleton::skeleton;
use self::source::{Drafts, Edits, Knots, Names, Units};

/// Why there is no plain equivalent.
type Refusal = Box<Finding>;

fn refusal(summary: &str, detail: impl Into<String>, place: Option<Place>) -> Refusal {
    Box::new(Finding::error("cannot-lower", summary).detail(detail).at(place))
}

/// Runs `lower` if the configuration has no errors. Strict mode rejects the very extensions that are to be
/// lowered, so it is set aside.
fn if_valid<T>(
    view: &View,
    settings: &Settings,
    lower: impl FnOnce(&View, &Settings) -> Result<T, Refusal>,
) -> Result<T, Vec<Finding>> {
    let settings = Settings { strict: Some(false), ..settings.clone() };
    let lenient = view.supplied.strict.then(|| verify::evaluate(&view.root, view.files.clone(), &settings));
    let lenient = lenient.transpose().map_err(|refusal| vec![*refusal])?;
    let view = lenient.as_ref().unwrap_or(view);
    let errors: Vec<_> = errors(view).cloned().collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    lower(view, &settings).map_err(|refusal| vec![*refusal])
}

fn errors(view: &View) -> impl Iterator<Item = &Finding> {
    view.findings.iter().filter(|finding| finding.level == Level::Error)
}

/// Runs every pass. Plain Terraform gives drafts with no change.
fn remove_extensions(view: &View) -> Result<Drafts<'_>, Refusal> {
    verify::no_downloaded_extensions(&view.config)?;
    let (mut drafts, knots) = (Drafts::new(view), Knots::of(&view.config));
    if knots.is_empty() && verify::extensions(&view.config).next().is_none() {
        return Ok(drafts);
    }
    let mut names = Names::new(&view.config);
    run(&mut drafts, |units| Ok(hygiene::edits(units, &knots, &mut names)))?;
    run(&mut drafts, |units| blocks::edits(view, units, &mut names))?;
    run(&mut drafts, |units| hoist::edits(view, units, &knots, &mut names))?;
    run(&mut drafts, |units| {
        verify::no_cycles(units.config, &names)?;
        Ok(ordering::edits(&Units::of(&view.config), units, &knots, &names))
    })?;
    Ok(drafts)
}

fn run(drafts: &mut Drafts, pass: impl FnOnce(&Units) -> Result<Edits, Refusal>) -> Result<(), Refusal> {
    let units = Units::of(drafts.config());
    let edits = pass(&units).and_then(|edits| units.permit(edits)).map_err(|it| traced(drafts, *it))?;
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
