//! Compares each revision with the last good values.

use std::collections::HashSet;

use tflive_config::Symbol;

use super::pairs::{Pair, Pairs, join};
use super::{Changes, FEW_MATCHES, KeptValues};
use crate::{Error, Snapshot};

/// The last good values of a project that someone is typing in.
///
/// [`Snapshot::changes_since`] takes a mistake at its word, so one missing brace may delete a thousand
/// instances. A baseline reports the error alone, and compares the values once it is mended.
///
/// ```
/// use tflive::{Baseline, Edit, Options, Project};
///
/// let mut project = Project::in_memory([("main.tf", "locals { size = 1 }")], Options::new())?;
/// let mut baseline = Baseline::new(project.snapshot());
///
/// project.apply(Edit::new().write("main.tf", "locals { size = 1 + }"))?;
/// let changes = baseline.advance(project.snapshot())?;
/// assert_eq!((changes.values().len(), changes.appeared().len()), (0, 1));
///
/// project.apply(Edit::new().write("main.tf", "locals { size = 1 + 2 }"))?;
/// let changes = baseline.advance(project.snapshot())?;
/// assert_eq!(changes.values()[0].before().and_then(|value| value.as_i64()), Some(1));
/// # Ok::<(), tflive::Error>(())
/// ```
pub struct Baseline {
    latest: Snapshot,
    /// The last revision whose files could all be read.
    compared: Snapshot,
    /// The declarations that had failed there, each with its last good summary.
    held: Pairs,
}

impl Baseline {
    /// Starts from a snapshot's values, whatever errors it has.
    pub fn new(snapshot: Snapshot) -> Self {
        // Otherwise the first edit would pay for it.
        snapshot.secrets.prepare();
        Self { compared: snapshot.clone(), latest: snapshot, held: Pairs::new() }
    }

    /// Moves on to a later snapshot. While a file has a syntax error, no values are compared. Any other
    /// error holds back only the declarations that fail because of it.
    ///
    /// # Errors
    /// If that snapshot is cancelled. The baseline stays as it was.
    pub fn advance(&mut self, snapshot: Snapshot) -> Result<Changes, Error> {
        Ok(self.compare(snapshot)?.0)
    }

    pub(super) fn compare(&mut self, snapshot: Snapshot) -> Result<(Changes, KeptValues), Error> {
        let has_errors = snapshot.has_errors();
        let is_unreadable = has_errors && snapshot.read(|view| view.has_unreadable_text())?;
        let (mut pairs, earlier, mut displaced) = (Pairs::new(), self.compared.clone(), 0);
        if !is_unreadable {
            pairs = std::mem::take(&mut self.held);
            displaced = join(&mut pairs, &self.compared, &snapshot);
            if has_errors {
                self.held = take_failed(&mut pairs);
            }
            self.compared = snapshot.clone();
        }
        let changes = Changes::new(
            [&self.latest, if is_unreadable { &snapshot } else { &earlier }, &snapshot],
            pairs,
            is_unreadable || !self.held.is_empty(),
        );
        self.latest = snapshot;
        if displaced > FEW_MATCHES {
            self.latest.reader.discard(earlier.results);
        }
        Ok(changes)
    }
}

/// Takes out what has newly failed, and what has gone with a module call that has.
fn take_failed(pairs: &mut Pairs) -> Pairs {
    let mut failed_calls = HashSet::new();
    // A module sorts before those that it calls.
    let failed = pairs.extract_if(.., |(module, symbol), Pair { old, new, .. }| {
        let Some(new) = new else {
            let calls = module.calls();
            return (0..calls.len())
                .any(|depth| failed_calls.contains(&(calls[..depth].to_vec(), calls[depth].0.clone())));
        };
        if let Symbol::Module(name) = symbol
            && new.has_failed()
        {
            failed_calls.insert((module.calls().to_vec(), name.clone()));
        }
        new.has_failed() && !old.as_ref().is_some_and(|old| old.has_failed())
    });
    failed.collect()
}
