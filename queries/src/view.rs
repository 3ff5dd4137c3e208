//! Everything about one revision, for as long as no write has begun.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_config::address::{InstanceKey, Key};
use tflive_config::files::Overlay;
use tflive_config::finding::Finding;
use tflive_config::supplied::Supplied;
use tflive_config::{Configuration, FolderId, Mode, ModuleSource, PartName, Symbol};
use tflive_engine::{Dialect, Type};
use tflive_providers::LazyType;
use tflive_syntax::Name;

use crate::db::{Database, Db, Kind, Loaded};
use crate::eval::{resolved_provider, value};
use crate::secrets::Secrets;
use crate::summaries::{BlockSummaries, BlockSummary};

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
    // Dropped last, so that a writer that has waited for the database owns the rest alone.
    pub(crate) db: Database,
}

/// Something that would make more values known if it were supplied.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Variable(Name),
    /// The address of a module call, without instance keys.
    Module(String),
    /// A type of data source, and an attribute of it unless the whole is used.
    Data {
        kind: Name,
        attribute: Option<Name>,
    },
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

    /// Every file and folder that was looked at or for.
    pub fn watched(&self) -> BTreeSet<PathBuf> {
        [self.config.watched(), self.supplied.watched(), self.db.tables().paths_read()]
            .concat()
            .into_iter()
            .collect()
    }

    pub fn needs(&self) -> BTreeSet<Need> {
        let (db, sources): (&dyn Db, _) = (&self.db, self.sources());
        let root = sources.folder_of(Configuration::ROOT).into_iter();
        let variables = root.flat_map(|folder| self.config.declarations(folder)).filter_map(|declaration| {
            let Symbol::Variable(name) = &declaration.symbol else { return None };
            let is_set =
                declaration.outline.default.is_some() || self.supplied.variables.origin(name).is_some();
            (!is_set && !declaration.outline.broken).then(|| Need::Variable(name.clone()))
        });
        let modules = self
            .config
            .modules()
            .filter(|(_, module)| module.source == ModuleSource::NotInstalled)
            .map(|(id, _)| Need::Module(self.config.prefix(id).trim_end_matches('.').to_owned()));
        let data = self.results.iter().flat_map(|summary| &summary.unread).filter_map(|node| {
            let key = node.key(db);
            let Symbol::Resource { kind, .. } = key.instance.slot.symbol(db) else { return None };
            let attribute = match key.path() {
                [Key::Name(name)] => Some(name.clone()),
                _ => None,
            };
            Some(Need::Data { kind: kind.clone(), attribute })
        });
        variables.chain(modules).chain(data).collect()
    }

    /// The type of a data source's attribute, if a schema gives it.
    pub fn data_attribute_type(&self, kind: &str, attribute: &str) -> Option<Type> {
        Some(self.supplied.schemas.resource(Mode::Data, kind)?.field(attribute)?.ty())
    }
}
