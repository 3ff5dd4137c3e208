//! Definitions, references and renaming.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tflive_config::finding::Place;

use tflive_config::{
    Configuration, Declaration, Definition, FolderId, Formula, ModuleSource, PartName, Reference, Symbol,
    Target, declared_in,
};
use tflive_queries::View;
use tflive_syntax::{Expr, Name, Span, is_identifier};

use super::Document;
use super::assignments::assignments;
use super::names::{Item, Naming, Role, namings};
use super::page::Page;
use super::test_names::{addresses, in_test_files};
use crate::location::Locator;
use crate::{Error, ErrorKind, Location, Snapshot};

/// A `module` block's own arguments, which no variable may be named after.
const META_ARGUMENTS: &[&str] =
    &["source", "version", "providers", "provider", "count", "for_each", "depends_on", "lifecycle", "locals"];

/// One place where a name is written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Occurrence {
    /// The name alone: `a` in `var.a`.
    pub location: Location,
    /// Whether it is declared or overridden there, rather than used.
    pub is_definition: bool,
}

impl Document {
    /// Where the name at an offset is, if [`references`](Self::references) knows it.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn name_at(&self, offset: usize) -> Result<Option<Range<usize>>, Error> {
        self.read(|page| page.item_at(offset).map(|(_, name)| name))
    }

    /// Where the variable, local, resource, argument, module call or output named at an offset is declared.
    /// A module call's argument stands for the variable that it sets. A key after the name leads into the
    /// object that is written there, as far as its keys are literal. A `source` leads into its module.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn definition(&self, offset: usize) -> Result<Option<Location>, Error> {
        self.read(|page| {
            if let Some(start) = page.called_module(offset) {
                return Some(Locator::new(&self.snapshot).locate(&start));
            }
            let (config, (item, keys)) = (&page.view.config, page.member_at(offset)?);
            let place = match key_span(config, &item, &keys) {
                Some(key) => config.place(item.folder(), key)?,
                None => place_of(config, &item)?,
            };
            Some(Locator::new(&self.snapshot).locate(&place))
        })
    }

    /// Every place in the project that names the same thing, sorted. For a root variable, that includes
    /// the variables files and settings of all environments. Test files count too.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn references(&self, offset: usize) -> Result<Vec<Occurrence>, Error> {
        self.read(|page| {
            let found = page.item_at(offset).map(|(item, _)| Search::run(page.view, &item, None));
            found.map(|found| found.occurrences(&self.snapshot)).unwrap_or_default()
        })
    }

    /// The places in this project to write `new_name` in, to rename what is named at an offset.
    /// [`WorkspaceSnapshot::rename`](super::WorkspaceSnapshot::rename) also reaches other roots, and proves the result.
    ///
    /// # Errors
    /// If that would not keep the configuration's meaning: the name is invalid or taken, a provider or a
    /// downloaded module fixes the old one, or a syntax error may hide a reference.
    pub fn rename(&self, offset: usize, new_name: &str) -> Result<Vec<Location>, Error> {
        Ok(self.renamed(offset, new_name)?.into_iter().map(|occurrence| occurrence.location).collect())
    }

    pub(super) fn renamed(&self, offset: usize, new_name: &str) -> Result<Vec<Occurrence>, Error> {
        let renamed = self.read(|page| {
            let (view, shown) = (page.view, new_name.escape_debug());
            let (item, _) = page.item_at(offset).ok_or("there is nothing to rename here")?;
            definition(&view.config, &item).ok_or_else(|| format!("`{}` is not declared", item.name()))?;
            let is_argument = matches!(
                item,
                Item::Declared(_, Symbol::Variable(_)) | Item::Part(.., PartName::Argument(_))
            );
            if !is_identifier(new_name) || is_argument && META_ARGUMENTS.contains(&new_name) {
                return Err(format!("`{shown}` is not a valid name here"));
            }
            if let Some(reason) = why_fixed(view, &item) {
                return Err(format!("cannot rename `{}`: {reason}", item.name()));
            }
            let renamed = item.renamed(new_name);
            let found = Search::run(view, &item, Some(&renamed));
            if renamed != item && (found.clashes || definition(&view.config, &renamed).is_some()) {
                return Err(format!("the name `{shown}` is already in use"));
            }
            if let Some(place) = &found.indirect_use {
                let at = Locator::new(&self.snapshot).locate(place);
                return Err(format!(
                    "cannot rename `{}`: {at} may read it through a loop or a function",
                    item.name()
                ));
            }
            if found.is_incomplete {
                return Err(format!("cannot rename `{}`: it is written with escapes somewhere", item.name()));
            }
            Ok(found.occurrences(&self.snapshot))
        });
        renamed?.map_err(|reason: String| Error::new(ErrorKind::InvalidRequest, reason))
    }
}

impl Page<'_> {
    /// The start of the main file of the module whose `source` is at an offset.
    fn called_module(self, offset: usize) -> Option<Place> {
        let (call, _) = self.declaration_at(offset)?;
        call.meta.as_ref()?.source.as_ref().filter(|source| self.touches(source.span(), offset))?;
        let child = self.view.config.called_folder(self.folder, call.symbol.name())?;
        let (path, file) = self
            .view
            .config
            .files(child)
            .min_by_key(|(path, _)| path.file_stem().is_none_or(|it| it != "main"))?;
        Some(Place { text: file.text.clone(), ..Place::start_of(path) })
    }
}

/// The name in an item's declaration.
pub(super) fn place_of(config: &Configuration, item: &Item) -> Option<Place> {
    let naming = definition(config, item)?;
    config.place(item.folder(), naming.span).map(|place| narrowed(&naming, &place).unwrap_or(place))
}

fn definition(config: &Configuration, item: &Item) -> Option<Naming> {
    let (Item::Declared(folder, owner) | Item::Part(folder, owner, _) | Item::TurnLocal(folder, owner, ..)) =
        item;
    let declaration = config.declaration(*folder, owner)?;
    let mut namings = namings(config, *folder, declaration, declaration.header).into_iter();
    namings.find(|naming| naming.role == Role::Definition && naming.item == *item)
}

/// The last of these keys that is written out in the item's expression.
fn key_span(config: &Configuration, item: &Item, keys: &[Name]) -> Option<Span> {
    let part = match item {
        Item::Declared(folder, symbol) => config.declaration(*folder, symbol)?.part(&PartName::Value)?,
        Item::Part(folder, owner, part) => config.declaration(*folder, owner)?.part(part)?,
        Item::TurnLocal(..) => return None,
    };
    let Definition::Formula(Formula { expression, site, .. }) = &*part.definition else { return None };
    let mut value = expression.root();
    let written = keys.iter().map_while(|key| {
        let Expr::Object(object) = &expression[expression.unwrapped(value)] else { return None };
        let item = object.constant_item(expression, key)?;
        value = item.value;
        Some(part.span(*site, item.key))
    });
    written.last()
}

fn narrowed(naming: &Naming, place: &Place) -> Option<Place> {
    Some(Place { range: naming.name_within(&place.text, place.range.clone())?, ..place.clone() })
}

fn why_fixed(view: &View, item: &Item) -> Option<&'static str> {
    let config = &view.config;
    let mut modules = config.modules_in(item.folder()).filter_map(|id| config.module(id));
    if modules.any(|module| matches!(module.source, ModuleSource::Folder { downloaded: true, .. })) {
        return Some("it belongs to a downloaded module");
    }
    if let Item::Part(folder, owner @ Symbol::Resource { mode, kind, .. }, part @ PartName::Argument(name)) =
        item
    {
        let is_blocks =
            matches!(*config.declaration(*folder, owner)?.part(part)?.definition, Definition::Blocks(_));
        if is_blocks
            || view
                .supplied
                .schemas
                .resource(*mode, kind)
                .is_some_and(|schema| schema.is_exact() || schema.field(name).is_some())
        {
            return Some("its provider fixes the name");
        }
    }
    config.has_syntax_errors().then_some("a syntax error may hide some of its uses")
}

#[derive(Default)]
struct Search {
    /// By path and offset, each with whether it is a definition.
    places: BTreeMap<(Arc<Path>, usize), (Place, bool)>,
    /// A block that names the item also names another local of the new name.
    clashes: bool,
    is_incomplete: bool,
    /// A declaration that reads a whole module call, and seems to pick the output from what it makes of that.
    indirect_use: Option<Place>,
}

impl Search {
    fn run(view: &View, item: &Item, renamed: Option<&Item>) -> Self {
        let (config, mut search) = (&view.config, Self::default());
        let mut folders = HashSet::from([item.folder()]);
        if let Item::Declared(folder, Symbol::Variable(_) | Symbol::Output(_)) = item {
            let callers =
                config.modules_in(*folder).filter_map(|id| config.module(config.caller(id)?.0)?.folder());
            folders.extend(callers);
        }
        for folder in folders {
            let chunks = config.files(folder).flat_map(|(_, file)| &file.chunks);
            for (symbol, header, _) in chunks.flat_map(|placed| declared_in(&placed.chunk)) {
                let Some(declaration) = config.declaration(folder, &symbol) else { continue };
                search.visit(config, (folder, declaration, header), item, renamed);
            }
        }
        if let Item::Declared(folder, Symbol::Variable(name)) = item
            && config.folder_path(*folder) == &*view.root
        {
            assignments(view, name).into_iter().for_each(|place| search.add(place, false));
        }
        if let Item::Declared(folder, symbol) = item {
            in_test_files(view, *folder, symbol).into_iter().for_each(|place| search.add(place, false));
        }
        search
    }

    fn visit(
        &mut self,
        config: &Configuration,
        (folder, declaration, header): (FolderId, &Declaration, Span),
        item: &Item,
        renamed: Option<&Item>,
    ) {
        let (own, others): (Vec<_>, Vec<_>) =
            namings(config, folder, declaration, header).into_iter().partition(|naming| naming.item == *item);
        let is_local = |item: &Item| {
            matches!(
                item,
                Item::Declared(_, Symbol::Local(_))
                    | Item::Part(.., PartName::Local(_))
                    | Item::TurnLocal(..)
            )
        };
        if let Some(renamed) = renamed.filter(|renamed| is_local(renamed) && !own.is_empty()) {
            self.clashes |=
                others.iter().any(|other| is_local(&other.item) && other.item.name() == renamed.name());
        }
        if let Item::Declared(child, Symbol::Output(name)) = item
            && let Some(place) = config.place(folder, declaration.span)
        {
            let is_whole_call = |reference: &Reference| match &reference.target {
                Target::Symbol(symbol @ Symbol::Module(call))
                    if config.called_folder(folder, call) == Some(*child) =>
                {
                    config.declaration(folder, symbol).is_some_and(|owner| reference.member(owner).is_none())
                }
                _ => false,
            };
            let picks = addresses(&place.text[place.range.clone()])
                .iter()
                .filter(|(words, _)| words[1..].contains(&name.as_str()))
                .count();
            if picks > own.len() && declaration.references().iter().any(is_whole_call) {
                self.indirect_use = Some(place);
            }
        }
        for naming in own {
            match config.place(folder, naming.span).and_then(|place| narrowed(&naming, &place)) {
                Some(place) => self.add(place, naming.role == Role::Definition),
                None => self.is_incomplete = true,
            }
        }
    }

    fn add(&mut self, place: Place, is_definition: bool) {
        self.places.insert((place.path.clone(), place.range.start), (place, is_definition));
    }

    fn occurrences(self, snapshot: &Snapshot) -> Vec<Occurrence> {
        let mut locator = Locator::new(snapshot);
        let occurrence =
            |(place, is_definition)| Occurrence { location: locator.locate(&place), is_definition };
        self.places.into_values().map(occurrence).collect()
    }
}
