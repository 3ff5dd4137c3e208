//! Which provider a name stands for in a module, and so which type a resource has.

use tflive_providers::{LazyType, ProviderSource, Schemas, implied_provider, measured_major};
use tflive_syntax::Name;

use super::{Configuration, Declaration, FolderId, Symbol, version};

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
        Some(schemas.resource_type(&source, !self.ruled_out.contains(&source), *mode, kind))
    }

    /// Terraform installs one version of a provider, which has to suit every module.
    pub(super) fn find_ruled_out(&self) -> Vec<ProviderSource> {
        let required = self.folders().flat_map(|folder| self.folders[folder].statements.providers.values());
        let ruling_out = required.filter(|requirement| {
            let constraints = requirement.versions.as_ref().zip(measured_major(&requirement.source));
            constraints.is_some_and(|(constraints, major)| !version::allows_major(constraints, major))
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
        (Symbol::Provider(provider), _) | (Symbol::Resource { .. }, Some(provider)) => Some(&provider.name),
        (Symbol::Resource { kind, .. }, None) => Some(implied_provider(kind)),
        _ => None,
    }
}
