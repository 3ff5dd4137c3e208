//! Which provider a name stands for in a module, and so which type a resource has.

use tflive_providers::{LazyType, ProviderSource, Schemas, implied_provider, measured_major};
use tflive_syntax::Name;

use super::{Configuration, Declaration, FolderId, ModuleId, Part, PartName, ProviderName, Symbol, version};

impl Configuration {
    /// A folder's `required_providers`, by their local names.
    pub fn required_providers(&self, folder: FolderId) -> impl Iterator<Item = (&Name, &ProviderSource)> {
        let required =
            self.folders.loaded.get(&folder).into_iter().flat_map(|folder| &folder.statements.providers);
        required.map(|(name, requirement)| (name, &requirement.source))
    }

    pub fn provider_source(&self, folder: FolderId, name: &str) -> ProviderSource {
        let loaded = self.folders.loaded.get(&folder);
        loaded.map_or_else(|| ProviderSource::parse(name), |folder| folder.statements.source(name))
    }

    /// The providers that a folder requires, configures or has resources of. Some may repeat.
    pub fn providers_in_use(&self, folder: FolderId) -> impl Iterator<Item = ProviderSource> {
        let named = self.declarations(folder).filter_map(|declaration| match &declaration.symbol {
            Symbol::Provider(provider) => Some(&provider.name),
            _ => Some(&declaration.outline.provider.as_ref()?.name),
        });
        let names = named.chain(self.required_providers(folder).map(|(name, _)| name));
        let names: std::collections::BTreeSet<_> = names.collect();
        names.into_iter().map(move |name| self.provider_source(folder, name))
    }

    /// `None` if the declaration is no resource.
    pub fn resource_type(
        &self,
        folder: FolderId,
        declaration: &Declaration,
        schemas: &Schemas,
    ) -> Option<LazyType> {
        let Symbol::Resource { mode, kind, .. } = &declaration.symbol else { return None };
        let source = self.folders.loaded.get(&folder)?.statements.source(provider_name(declaration)?);
        let is_usual = !self.ruled_out.contains(&source) && next_release_part(declaration).is_none();
        Some(schemas.resource_type(&source, is_usual, *mode, kind))
    }

    /// The module whose `provider` block a name stands for in another, and the name there: its own block, a passed
    /// or an inherited one. The root's may be implied. `None` if only evaluation can tell, or nothing is passed.
    pub fn provider_configuration<'a>(
        &'a self,
        mut module: ModuleId,
        mut name: &'a ProviderName,
    ) -> Option<(ModuleId, &'a ProviderName)> {
        loop {
            let own = self.declaration(self.tree.folder(module)?, &Symbol::Provider(name.clone()));
            let Some((caller, call)) =
                self.caller(module).filter(|_| own.is_none_or(|own| own.parts.is_empty()))
            else {
                return Some((module, name));
            };
            let call = self.declaration(self.tree.folder(caller)?, &Symbol::Module(call.clone()))?;
            match call.outline.providers.iter().flatten().find(|(child, _)| child == name) {
                Some((_, given)) => name = given,
                None if name.alias.is_none() && call.part(&PartName::Providers).is_none() => {}
                None => return None,
            }
            module = caller;
        }
    }

    /// The version constraints that a folder gives for one of its providers.
    pub fn provider_versions(&self, folder: FolderId, name: &str) -> Option<&Name> {
        self.folders.loaded.get(&folder)?.statements.providers.get(name)?.versions.as_ref()
    }

    /// Terraform installs one version of a provider, which has to suit every module.
    pub(super) fn find_ruled_out(&self) -> Vec<ProviderSource> {
        let required = self.folders().flat_map(|folder| self.folders[folder].statements.providers.values());
        let ruling_out = required.filter(|requirement| {
            let constraints = requirement.versions.as_ref().zip(measured_major(&requirement.source));
            constraints
                .is_some_and(|(constraints, major)| !version::allows_series(constraints, &major.to_string()))
        });
        let mut sources: Vec<_> = ruling_out.map(|requirement| requirement.source.clone()).collect();
        sources.sort_unstable();
        sources.dedup();
        sources
    }
}

/// The local name of the provider of a resource or a `provider` block.
pub(super) fn provider_name(declaration: &Declaration) -> Option<&str> {
    match (&declaration.symbol, &declaration.outline.provider) {
        (Symbol::Provider(provider), _) | (_, Some(provider)) => Some(&provider.name),
        (action, None) if action.is_action() => Some(implied_provider(action.name())),
        (Symbol::Resource { kind, .. }, None) => Some(implied_provider(kind)),
        _ => None,
    }
}

/// The `store` block of a `terraform_data`, which only the schema of the next release has.
pub(super) fn next_release_part(declaration: &Declaration) -> Option<&Part> {
    let is_data = matches!(&declaration.symbol, Symbol::Resource { kind, .. } if kind == "terraform_data");
    is_data.then(|| declaration.part(&PartName::Argument(Name::new_static("store"))))?
}
