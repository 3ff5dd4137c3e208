//! Lowering into another folder: which files go there and where, and how that folder is written.

mod gitignore;
mod inventory;
mod layout;
mod manifest;
mod output;
mod relocation;
mod state;
mod trial;

use tflive_config::finding::{Finding, Place};
use tflive_config::supplied::Settings;
use tflive_queries::View;

pub use self::gitignore::ignored_by_git;
pub use self::inventory::Inventory;
use self::layout::Layout;
pub use self::output::Output;
use self::state::StateFiles;
use super::source::Units;
use super::{Refusal, if_valid, refusal, remove_extensions, traced};

/// Gives the output and warnings. The error is the configuration's own errors, or else a refusal.
pub fn lower_to_folder(view: &View, settings: &Settings) -> Result<(Inventory, Vec<Finding>), Vec<Finding>> {
    if_valid(view, settings, |view, settings| {
        let mut pass_text = remove_extensions(view)?;
        let state = StateFiles::of(view)?;
        let planned = Layout::plan(view, &Units::of(pass_text.config())).and_then(|(layout, edits)| {
            relocation::changes_nothing(view, &Units::with_downloaded(pass_text.config()), &layout, &state)?;
            Ok((layout, edits))
        });
        let (layout, edits) = planned.map_err(|it| traced(&pass_text, *it))?;
        let rewritten = pass_text.finish(edits);
        let inventory = Inventory::take(view, &layout, state, &rewritten)?;
        let mut warnings = inventory.warnings();
        if !rewritten.is_empty() || !view.paths_read().is_empty() {
            warnings.extend(trial::evaluates_as_plain(view, settings, &inventory, &pass_text)?);
        }
        Ok((inventory, warnings))
    })
}

/// Refuses something whose meaning depends on the folder that Terraform runs in.
fn depends_on_folder(what: &str, place: Option<Place>) -> Refusal {
    let detail = format!(
        "{what}, so the output could plan differently.\n\
         Lower in place instead: give files with extensions the ending `.tfx`, and leave out `--out`."
    );
    refusal("cannot lower this into another folder", detail, place)
}
