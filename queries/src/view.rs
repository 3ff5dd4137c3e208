//! Everything about one revision, for as long as no write has begun.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tflive_config::address::InstanceKey;
use tflive_config::files::Overlay;
use tflive_config::finding::Finding;
use tflive_config::supplied::Supplied;
use tflive_config::{Configuration, FolderId, Notices, PartName};
use tflive_engine::Dialect;
use tflive_providers::LazyType;

use crate::db::{Database, Db, Kind, Loaded, Phase};
use crate::eval::{resolved_provider, value};
use crate::secrets::Secrets;
use crate::summaries::{BlockSummaries, BlockSummary, Dependency, Readers};

/// One revision: its files, declarations, values and diagnostics. Cloning it is cheap.
#[derive(Clone)]
pub struct View {
    pub root: Arc<Path>,
    pub files: Overlay,
    pub config: Arc<Configuration>,
    pub supplied: Arc<Supplied>,
    pub results: BlockSummaries,
    pub secrets: Secrets,
    /// Sorted by place. Each is an error, a warning or a notice.
    pub findings: Arc<[Finding]>,
    /// The uses of extensions in `.tf` files, which `findings` has only in strict mode, as errors.
    pub notices: Arc<Notices>,
    pub(crate) readers: Arc<Readers>,
    // Dropped last, so that a writer that has waited for the database owns the rest alone.
    pub(crate) db: Database,
}

impl View {
    pub(crate) fn sources(&self) -> Loaded<'_> {
        Loaded { config: &self.config, supplied: &self.supplied }
    }

    /// The address of the provider configuration that a resource uses, unless that is unknown.
    pub fn provider(&self, resource: &BlockSummary) -> Option<String> {
        resolved_provider(&self.db, resource.unit.scope, resource.outline.provider.as_ref()?)
    }

    /// The full source address of a resource's provider.
    pub fn provider_source(&self, resource: &BlockSummary) -> String {
        let name = resource.outline.provider.as_ref().map_or("terraform", |provider| &provider.name);
        self.qualified_provider(resource.folder, name)
    }

    /// The same for a provider's local name in a folder.
    pub fn qualified_provider(&self, folder: FolderId, name: &str) -> String {
        let registry = match self.supplied.dialect {
            Dialect::Terraform => "registry.terraform.io",
            Dialect::OpenTofu => "registry.opentofu.org",
        };
        self.config.provider_source(folder, name).qualified(registry)
    }

    pub fn module_of(&self, block: &BlockSummary) -> tflive_config::ModuleId {
        block.unit.scope.key(&self.db).module
    }

    pub fn lazy_type(&self, resource: &BlockSummary) -> Option<&LazyType> {
        resource.unit.slot.interface(&self.db).as_ref()?.lazy_type.as_ref()
    }

    /// The messages of an instance's conditions that are false.
    pub fn failed_conditions(&self, block: &BlockSummary, key: &InstanceKey) -> Vec<String> {
        let (db, instance): (&dyn Db, _) = (&self.db, block.unit.instance(key.clone()));
        let part = block.unit.slot.interface(db).as_ref().and_then(|it| it.part(&PartName::Conditions));
        let problems =
            part.map_or(&[][..], |part| value(db, instance.node(db, Kind::Part(part.def))).problems());
        let failures = problems.iter().filter(|problem| problem.code.is_failed_condition());
        failures.map(|problem| self.discreet(&instance, problem).detail).collect()
    }

    /// The blocks that may mean something else once the results of these have changed, at any distance.
    pub fn downstream<'a>(
        &'a self,
        blocks: impl IntoIterator<Item = &'a BlockSummary>,
    ) -> Vec<&'a Arc<BlockSummary>> {
        let mut pending = Vec::from_iter(blocks);
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(block) = pending.pop() {
            let sources = Dependency::all_on(block.unit, Some(block));
            let readers =
                sources.filter_map(|source| self.readers.get(&source)).flat_map(|readers| readers.iter());
            for reader in
                readers.filter(|reader| seen.insert(*reader)).filter_map(|unit| self.results.get(unit))
            {
                if reader.phase != Phase::Check && reader.follows_results() {
                    pending.push(reader);
                    found.push(reader);
                }
            }
        }
        found
    }

    pub fn is_read(&self, block: &BlockSummary) -> bool {
        Dependency::all_on(block.unit, Some(block)).any(|source| self.readers.contains_key(&source))
    }

    /// The blocks that read one, and may have it among their `replace_triggered_by`.
    pub fn triggered_by(&self, block: &BlockSummary) -> impl Iterator<Item = &Arc<BlockSummary>> {
        let readers =
            self.readers.get(&Dependency::Unit(block.unit)).into_iter().flat_map(|readers| readers.iter());
        readers
            .filter_map(|unit| self.results.get(unit))
            .filter(|it| it.phase != Phase::Check && it.has_triggers())
    }

    /// Every file and folder that was looked at or for.
    pub fn watched(&self) -> BTreeSet<PathBuf> {
        [self.config.watched(), self.supplied.watched(), self.db.tables().paths_read()]
            .concat()
            .into_iter()
            .collect()
    }
}
