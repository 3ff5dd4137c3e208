//! Carries secrets from one revision to the next, since judging them takes time in proportion to the project.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashSet;
use tflive_config::{Changes, Configuration, FolderId, Symbol};
use tflive_providers::Schemas;

use super::Secrets;

/// The secrets that are worked out and may serve a later revision.
#[derive(Default)]
pub(crate) struct SecretsKeeper {
    latest: Option<Secrets>,
    /// Those from before a syntax error, with the declarations that were edited since.
    displaced: Option<(Secrets, FxHashSet<(FolderId, Symbol)>)>,
}

impl SecretsKeeper {
    /// Takes those of the revision that is ending.
    ///
    /// A snapshot that is still kept may ask later, and until then holds the configuration, which the edit would have to
    /// copy. So the verdict is reached now, unless the text is half typed and the verdict would hardly last.
    pub fn take(&mut self, secrets: Secrets, config: &Configuration) {
        let is_pending = || LazyLock::get(&secrets.0).is_none();
        if is_pending() && Arc::strong_count(&secrets.0) > 1 && !config.has_syntax_errors() {
            secrets.prepare();
        }
        self.latest = (!is_pending()).then_some(secrets);
    }

    /// Drops what no longer holds. It costs what the edits changed.
    pub fn follow(&mut self, config: &Configuration, changes: &Changes) {
        if !changes.modules.is_empty() {
            return *self = Self::default();
        }
        let outdated = self.latest.take_if(|latest| !latest.0.holds_after(config, &changes.declarations));
        let is_half_typed = config.has_syntax_errors();
        if is_half_typed && self.displaced.is_none() {
            self.displaced = outdated.map(|secrets| (secrets, FxHashSet::default()));
        }
        if let Some((_, edited)) = &mut self.displaced {
            edited.extend(changes.declarations.iter().cloned());
        }
        if let Some((secrets, edited)) = self.displaced.take_if(|_| !is_half_typed)
            && secrets.0.holds_after(config, &edited)
        {
            self.latest = Some(secrets);
        }
    }

    /// Those of the revision that begins.
    pub fn give(&mut self, config: &Arc<Configuration>, schemas: &Arc<Schemas>) -> Secrets {
        self.latest.take().unwrap_or_else(|| Secrets::new(config.clone(), schemas.clone()))
    }
}
