//! Copies what the configuration declares into salsa inputs, and says which of them changed.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::{Durability, Setter};
use tflive_config::supplied::{Supplied, SuppliedResults};
use tflive_config::{
    Changes, Configuration, Declaration, Definition, FolderId, Mode, ModuleId, PartName, Symbol,
};
use tflive_engine::Type;
use tflive_providers::written_file;

use super::{
    Assigned, Database, Db, Def, Environment, EnvironmentInput, FileInput, FolderInterface,
    FolderInterfaceInput, FolderTable, Heading, Interface, ModuleFacts, PartInterface, ResultInput, Slot,
    Slots,
};

/// What the inputs are copied from.
#[derive(Clone, Copy)]
pub(crate) struct Loaded<'a> {
    pub config: &'a Configuration,
    pub supplied: &'a Supplied,
}

/// The inputs that an edit changed.
#[derive(Clone, Default)]
pub(crate) struct Touched {
    /// Slots with another expression or assignment.
    pub edited: Vec<Slot>,
    /// Slots with another interface, which their readers depend on as well, each with the one that it had.
    pub with_new_interface: Vec<(Slot, Option<Interface>)>,
    pub listings: Vec<FolderId>,
    pub files: Vec<FileInput>,
    pub results: Vec<ResultInput>,
    pub environment: bool,
    /// The tree of module calls.
    pub modules: bool,
}

impl Touched {
    pub fn absorb(&mut self, later: &Self) {
        fn join<T: Clone, K: Eq + std::hash::Hash>(own: &mut Vec<T>, more: &[T], key: impl Fn(&T) -> K) {
            let known: FxHashSet<_> = own.iter().map(&key).collect();
            own.extend(more.iter().filter(|it| !known.contains(&key(it))).cloned());
        }
        join(&mut self.edited, &later.edited, |slot| *slot);
        join(&mut self.with_new_interface, &later.with_new_interface, |(slot, _)| *slot);
        join(&mut self.listings, &later.listings, |folder| *folder);
        join(&mut self.files, &later.files, |file| *file);
        join(&mut self.results, &later.results, |result| *result);
        self.environment |= later.environment;
        self.modules |= later.modules;
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.edited.iter().chain(self.with_new_interface.iter().map(|(slot, _)| slot)).copied()
    }

    /// Counts a slot whose interface has come back to what it was as only edited.
    pub fn cancel_out(&mut self, db: &dyn Db) {
        let restored = self.with_new_interface.extract_if(.., |(slot, former)| slot.interface(db) == former);
        self.edited.extend(restored.map(|(slot, _)| slot));
    }

    pub fn is_empty(&self) -> bool {
        let Self { edited, with_new_interface, listings, files, results, environment, modules } = self;
        edited.len() + with_new_interface.len() + listings.len() + files.len() + results.len() == 0
            && !environment
            && !modules
    }
}

type FactsByModule = FxHashMap<(FolderId, Symbol), FxHashMap<ModuleId, ModuleFacts>>;

impl Loaded<'_> {
    pub fn folder_of(&self, module: ModuleId) -> Option<FolderId> {
        self.config.module(module)?.folder()
    }

    fn links(&self) -> FactsByModule {
        let mut links = FactsByModule::default();
        for (child, module) in self.config.modules() {
            let Some((caller, call)) = &module.caller else { continue };
            let Some(folder) = self.folder_of(*caller) else { continue };
            let of_call = links.entry((folder, Symbol::Module(call.clone()))).or_default();
            let link = of_call.entry(*caller).or_default();
            (link.child, link.package) = (Some((child, module.source.clone())), module.package.clone());
        }
        for (module, symbol, graph_facts) in self.config.all_graph_facts() {
            let Some(folder) = self.folder_of(module) else { continue };
            let link = links.entry((folder, symbol.clone())).or_default().entry(module).or_default();
            link.graph_cycle.clone_from(&graph_facts.graph_cycle);
            link.imports = graph_facts
                .imports
                .iter()
                .map(|(at, name)| (self.config.calls_to(*at).len(), name.clone()))
                .collect();
            link.waits_for = graph_facts.waits_for.clone();
        }
        links
    }

    fn assigned(&self, folder: FolderId, declaration: &Declaration) -> Assigned {
        let Symbol::Variable(name) = &declaration.symbol else { return None };
        if self.folder_of(Configuration::ROOT) != Some(folder) {
            return None;
        }
        let value = self.supplied.variables.value(name, declaration.outline.constraint.as_ref())?;
        Some(value.map_err(drop))
    }

    fn interface(
        &self,
        results: &SuppliedResults,
        folder: FolderId,
        declaration: &Declaration,
        defs: impl Iterator<Item = Def>,
        links: Option<FxHashMap<ModuleId, ModuleFacts>>,
    ) -> Interface {
        let has_locals = declaration.parts.iter().any(|part| matches!(part.name, PartName::Local(_)));
        let parts = declaration.parts.iter().zip(defs);
        let parts: Box<[_]> = parts
            .map(|(part, def)| PartInterface::new(part.name.clone(), def, &part.definition, has_locals))
            .collect();
        Interface {
            heading: Heading::new(folder, &declaration.symbol, &parts),
            outline: declaration.outline.clone(),
            has_locals,
            is_supplied: results.concern(&declaration.symbol)
                || declaration.symbol.is_managed() && !self.supplied.settings().kept.is_empty(),
            parts,
            lazy_type: self.config.resource_type(folder, declaration, &self.supplied.schemas),
            links: links.map(Box::new),
        }
    }

    fn listing(&self, folder: FolderId, links: &FactsByModule) -> FolderInterface {
        let is_output = |declaration: &&Arc<Declaration>| matches!(declaration.symbol, Symbol::Output(_));
        let outputs: Vec<_> = self.config.declarations(folder).filter(is_output).collect();
        let types = outputs.iter().map(|output| {
            let ty = output.outline.constraint.as_ref()?.ty();
            (!ty.has_dynamic()).then(|| (output.symbol.name().clone(), ty.clone()))
        });
        let in_graph_cycle = links.iter().filter(|((at, symbol), links)| {
            *at == folder
                && matches!(symbol, Symbol::Resource { .. } | Symbol::Module(_))
                && links.values().any(|link| link.graph_cycle.is_some())
        });
        let configured =
            self.config.declarations(folder).filter_map(|declaration| match &declaration.symbol {
                Symbol::Provider(provider) => Some(provider),
                _ => None,
            });
        let writes_file = |declaration: &&Arc<Declaration>| matches!(&declaration.symbol, Symbol::Resource { mode: Mode::Data, kind, .. } if written_file(kind).is_some());
        let mut listing = FolderInterface {
            providers: self
                .config
                .required_providers(folder)
                .map(|(name, source)| (name.clone(), source.clone()))
                .collect(),
            file_writers: self
                .config
                .declarations(folder)
                .filter(writes_file)
                .map(|it| it.symbol.clone())
                .collect(),
            provider_aliases: configured.chain(self.config.provider_aliases(folder)).cloned().collect(),
            outputs: outputs.iter().map(|output| output.symbol.name().clone()).collect(),
            typed_outputs: types.collect::<Option<Vec<_>>>().map(Type::object),
            in_graph_cycle: in_graph_cycle.map(|((_, symbol), _)| symbol.clone()).collect(),
        };
        listing.outputs.sort_unstable();
        listing.provider_aliases.sort_unstable();
        listing.providers.sort_unstable();
        listing.in_graph_cycle.sort_unstable();
        listing.file_writers.sort_unstable();
        listing
    }

    fn environment(&self) -> Environment {
        let supplied = self.supplied;
        Environment {
            strict: supplied.strict,
            validates: supplied.validates(),
            release: self.config.release(supplied.validates()),
            shown_root: supplied.shown_root.clone(),
            workspace: supplied.workspace.clone(),
            home: supplied.home.clone(),
            kept: supplied.settings().kept.clone(),
        }
    }
}

impl Database {
    /// Fills a new database.
    pub fn load(&mut self, sources: Loaded) {
        let environment = EnvironmentInput::builder(sources.environment());
        let environment = environment.durability(self.tables.durability()).new(self);
        self.tables_mut().environment = Some(environment);
        self.refresh_results(sources);
        let links = sources.links();
        let folders: Vec<_> = sources.config.folders().collect();
        let tables =
            folders.into_par_iter().map_with(self.clone(), |db, id| (id, db.new_folder(sources, id, &links)));
        let tables = tables.collect();
        self.tables_mut().folders = tables;
        self.tables_mut().linked = links.into_keys().collect();
    }

    fn new_folder(&self, sources: Loaded, folder: FolderId, links: &FactsByModule) -> FolderTable {
        let declarations = sources.config.in_dependency_order(folder);
        let slots = declarations.par_iter().with_min_len(256).map_with(self.clone(), |db, declaration| {
            let db: &dyn Db = db;
            let defs = declaration.parts.iter().map(|part| new_def(db, &part.name, &part.definition));
            let symbol = &declaration.symbol;
            let interface = sources.interface(
                &db.tables().results,
                folder,
                declaration,
                defs,
                links.get(&(folder, symbol.clone())).cloned(),
            );
            (symbol, db.new_slot(folder, symbol, Some(interface), sources.assigned(folder, declaration)))
        });
        let listing = FolderInterfaceInput::builder(sources.listing(folder, links));
        FolderTable {
            listing: listing.durability(self.tables.durability()).new(self),
            slots: Slots::of(&slots.collect::<Vec<_>>()),
        }
    }

    /// `changes` must also name every declaration whose schema or assignment may have changed.
    pub fn sync(&mut self, sources: Loaded, changes: Changes) -> Touched {
        let mut touched = Touched { modules: !changes.modules.is_empty(), ..Touched::default() };
        let environment = sources.environment();
        if *(self as &dyn Db).environment() != environment {
            self.tables.environment.expect("loaded").set_value(self).to(environment);
            touched.environment = true;
            self.tables_mut().memo = Default::default();
        }
        let mut names: FxHashSet<_> = changes.declarations.into_iter().collect();
        let old = self.tables.results.clone();
        touched.results = self.refresh_results(sources);
        let new = &self.tables.results.clone();
        if !Arc::ptr_eq(&old, new) {
            for folder in sources.config.folders().filter(|_| !old.concern_the_same(new)) {
                let symbols = sources.config.declarations(folder).map(|declaration| &declaration.symbol);
                names.extend(
                    symbols.filter(|it| old.concern(it) != new.concern(it)).map(|it| (folder, it.clone())),
                );
            }
        }
        // Any module's requirements can change which version describes the resources of all.
        if touched.modules || !changes.requirements.is_empty() {
            for folder in sources.config.folders() {
                let symbols = sources.config.declarations(folder).map(|declaration| &declaration.symbol);
                let resources = symbols.filter(|symbol| matches!(symbol, Symbol::Resource { .. }));
                names.extend(resources.map(|symbol| (folder, symbol.clone())));
            }
        }
        let relinks = touched.modules
            || !changes.graph_facts.is_empty()
            || !changes.requirements.is_empty()
            || names.iter().any(|(folder, symbol)| self.changes_listing(sources, *folder, symbol));
        let links = relinks.then(|| sources.links());
        if let Some(links) = &links {
            self.sync_listings(sources, links, &mut touched);
            names.extend(links.keys().cloned());
            names.extend(self.tables.linked.iter().cloned());
            self.tables_mut().linked = links.keys().cloned().collect();
        }
        for (folder, symbol) in names {
            self.sync_slot(sources, folder, symbol, links.as_ref(), &mut touched);
        }
        touched
    }

    fn changes_listing(&self, sources: Loaded, folder: FolderId, symbol: &Symbol) -> bool {
        let old = self.tables.declared(folder, symbol).and_then(|slot| slot.interface(self).as_ref());
        match (old, sources.config.declaration(folder, symbol)) {
            (Some(old), Some(new)) => {
                matches!(symbol, Symbol::Output(_)) && old.outline != new.outline
                    || old.outline.provider != new.outline.provider
            }
            (old, new) => old.is_some() || new.is_some(),
        }
    }

    fn sync_listings(&mut self, sources: Loaded, links: &FactsByModule, touched: &mut Touched) {
        for folder in sources.config.folders() {
            let listing = sources.listing(folder, links);
            match self.tables.folders.get(&folder).map(|table| table.listing) {
                Some(input) if *input.value(self) == listing => {}
                Some(input) => {
                    input.set_value(self).to(listing);
                    touched.listings.push(folder);
                }
                None => {
                    let listing = FolderInterfaceInput::new(self, listing);
                    let table = FolderTable { listing, slots: Slots::default() };
                    self.tables_mut().folders.insert(folder, table);
                }
            }
        }
        // A folder that fell out of use may have been edited unseen before it came back.
        let in_use: FxHashSet<_> = sources.config.folders().collect();
        let unused = self.tables.folders.iter().filter(|(folder, _)| !in_use.contains(folder));
        for slot in unused.flat_map(|(_, table)| table.slots.ordered.clone()).collect::<Vec<_>>() {
            if slot.interface(self).is_some() {
                touched.with_new_interface.push((slot, slot.set_interface(self).to(None)));
            }
        }
    }

    /// With no `links`, the slot keeps those it has.
    fn sync_slot(
        &mut self,
        sources: Loaded,
        folder: FolderId,
        symbol: Symbol,
        links: Option<&FactsByModule>,
        touched: &mut Touched,
    ) {
        let slot = (self as &dyn Db).slot(folder, &symbol);
        let key = (folder, symbol);
        let (mut interface, mut assigned, mut edited) = (None, None, false);
        if let Some(declaration) = sources.config.declaration(folder, &key.1) {
            let mut defs = Vec::with_capacity(declaration.parts.len());
            for part in &declaration.parts {
                let old = slot.interface(self).as_ref().and_then(|interface| interface.part(&part.name));
                let def = old.map_or_else(|| new_def(self, &part.name, &part.definition), |old| old.def);
                if *def.definition(self) != part.definition {
                    def.set_definition(self).to(part.definition.clone());
                    edited = true;
                }
                defs.push(def);
            }
            let links = match links {
                Some(links) => links.get(&key).cloned(),
                None => {
                    slot.interface(self).as_ref().and_then(|interface| interface.links.as_deref().cloned())
                }
            };
            interface =
                Some(sources.interface(&self.tables.results, folder, declaration, defs.into_iter(), links));
            assigned = sources.assigned(folder, declaration);
            let tables = self.tables_mut();
            tables.absent.get_mut().remove(&key);
            let table = tables.folders.get_mut(&folder).expect("a folder in use has a table");
            table.slots.insert(&key.1, slot);
        }
        if *slot.assigned(self) != assigned {
            slot.set_assigned(self).to(assigned);
            edited = true;
        }
        if *slot.interface(self) != interface {
            touched.with_new_interface.push((slot, slot.set_interface(self).to(interface)));
        } else if edited {
            touched.edited.push(slot);
        }
    }
}

fn new_def(db: &dyn Db, name: &PartName, definition: &Arc<Definition>) -> Def {
    Def::builder(name.clone(), definition.clone())
        .durability(db.tables().durability())
        .name_durability(Durability::NEVER_CHANGE)
        .new(db)
}
