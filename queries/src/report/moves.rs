//! The `moved` blocks that lead away from something that the configuration still makes.

use tflive_config::PlacedMove;
use tflive_config::address::{InstanceKey, Symbol};
use tflive_config::finding::Finding;
use tflive_syntax::Code;

use super::Reporter;
use crate::db::{Phase, Scope};
use crate::summaries::SummaryStore;

impl Reporter<'_> {
    pub(super) fn moves_from_instances(&self, store: &SummaryStore) -> Vec<Finding> {
        let (config, Some(root)) = (self.sources.config, store.root(self.db)) else { return Vec::new() };
        // The static checks report a whole block of the same module.
        let is_static = |one: &PlacedMove| one.from.is_whole && one.from.path.0.len() == one.depth + 1;
        let wrong =
            config.moves().all().iter().filter(|one| {
                !is_static(one) && self.makes(store, root, &one.from.path.0, one.from.is_whole)
            });
        let finding = |one: &PlacedMove| {
            Finding::error(Code::InvalidMove, "this moves away what the configuration still declares")
                .at(config.place(one.folder, one.span))
        };
        wrong.map(finding).collect()
    }

    fn makes(
        &self,
        store: &SummaryStore,
        scope: Scope,
        path: &[(Symbol, InstanceKey)],
        is_whole: bool,
    ) -> bool {
        let [(symbol, key), rest @ ..] = path else { return false };
        let Some(summary) =
            store.results.get(scope.unit(self.db, symbol)).filter(|it| it.phase == Phase::Plan)
        else {
            return false;
        };
        let found = match key {
            InstanceKey::Placeholder => 0..summary.instances.len(),
            _ => summary.instances.position(key).map_or(0..0, |at| at..at + 1),
        };
        match rest {
            [] => !summary.outline.broken && (is_whole || !found.is_empty()),
            _ => summary
                .children()
                .get(found)
                .unwrap_or_default()
                .iter()
                .any(|child| self.makes(store, *child, rest, is_whole)),
        }
    }
}
