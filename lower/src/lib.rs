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

use tflive_config::finding::{Finding, Level, Place};
use tflive_config::supplied::Settings;
use tflive_queries::View;
use tflive_syntax::Code;

pub use self::disk::{lock, private_folder};
pub use self::folder::{Inventory, Output, lower_to_folder};
pub use self::in_place::{GeneratedFiles, judge_generated_files, lower_in_place, orphan_warnings};
pub use self::skeleton::skeleton;
use self::source::{Edits, FalseCycles, Names, PassText, Units};

/// Why there is no plain equivalent.
type Refusal = Box<Finding>;

fn refusal(summary: &str, detail: impl Into<String>, place: Option<Place>) -> Refusal {
    Box::new(Finding::error(Code::CannotLower, summary).detail(detail).at(place))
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

/// Runs every pass. Plain Terraform comes out unchanged.
fn remove_extensions(view: &View) -> Result<PassText<'_>, Refusal> {
    verify::no_downloaded_extensions(&view.config)?;
    let (mut pass_text, false_cycles) = (PassText::new(view), FalseCycles::of(&view.config));
    if false_cycles.is_empty() && verify::extensions(&view.config).next().is_none() {
        return Ok(pass_text);
    }
    let mut names = Names::new(&view.config);
    run(&mut pass_text, |units| Ok(hygiene::edits(units, &false_cycles, &mut names)))?;
    run(&mut pass_text, |units| blocks::edits(view, units, &mut names))?;
    run(&mut pass_text, |units| hoist::edits(view, units, &false_cycles, &mut names))?;
    run(&mut pass_text, |units| {
        verify::no_cycles(units.config, &names)?;
        Ok(ordering::edits(&Units::of(&view.config), units, &false_cycles, &names))
    })?;
    Ok(pass_text)
}

fn run(pass_text: &mut PassText, pass: impl FnOnce(&Units) -> Result<Edits, Refusal>) -> Result<(), Refusal> {
    let units = Units::of(pass_text.config());
    let edits = pass(&units).and_then(|edits| units.permit(edits)).map_err(|it| traced(pass_text, *it))?;
    drop(units);
    pass_text.advance(edits);
    Ok(())
}

/// Moves a finding from the text of a pass to the user's own.
fn traced(pass_text: &PassText, finding: Finding) -> Finding {
    let related = finding.related.into_iter().map(|(place, note)| (pass_text.origin(place), note));
    // An added block stands for no text at all.
    let mut related = related.filter(|(place, _)| !place.range.is_empty());
    let place = finding.place.map(|place| pass_text.origin(place));
    let place = place.clone().filter(|it| !it.range.is_empty()).or_else(|| Some(related.next()?.0)).or(place);
    Finding { place, related: related.collect(), ..finding }
}
