//! Renames in every root, and keeps what exists with a `moved` block.

use std::cell::RefCell;
use std::collections::BTreeMap;

use tflive_config::Symbol;

use super::names::Item;
use super::proof::Allowance;
use super::replacement::is_json;
use super::{Document, Replacement, WorkspaceSnapshot, real_path};
use crate::location::Locator;
use crate::{Error, ErrorKind};

impl WorkspaceSnapshot {
    /// The edits that rename what a document names at an offset, in every root, environment, variables file, test
    /// file and linked copy. A resource or a module call gets a `moved` block.
    ///
    /// # Errors
    /// As [`Document::rename`] in any root, or with the place if the result would change a value, bring a
    /// diagnostic or change the verdict of a test.
    pub fn rename(
        &self,
        document: &Document,
        offset: usize,
        new_name: &str,
    ) -> Result<Vec<Replacement>, Error> {
        let moves = RefCell::new(BTreeMap::new());
        let found = self.follow(document, offset, &|document, offset| {
            let found = document.renamed(offset, new_name)?;
            let moved = document.moved_block(offset, new_name)?;
            moves.borrow_mut().extend(moved.map(|it| (real_path(it.location.path()), it)));
            Ok(found)
        })?;
        let item = document.read(|page| page.item_at(offset))?.map(|(item, _)| item);
        let Some(item) = item.filter(|item| item.name() != new_name) else { return Ok(Vec::new()) };
        // A linked file is edited under one of its names.
        let mut files = BTreeMap::new();
        let renamed = found.into_iter().map(|it| Replacement::new(it.location, new_name));
        let mut replacements = Vec::from_iter(renamed.chain(moves.into_inner().into_values()));
        for Replacement { location, .. } in &mut replacements {
            *location = location
                .in_file_of(files.entry(real_path(location.path())).or_insert_with(|| location.clone()));
        }
        let symbol = if let Item::Declared(_, symbol) = &item { Some(symbol) } else { None };
        self.compare(
            document,
            &replacements,
            &Allowance::Renamed { old: item.name(), new: new_name, symbol },
        )
        .map_err(|error| Error::new(error.kind(), format!("cannot rename `{}`: {error}", item.name())))?;
        Ok(replacements)
    }
}

impl Document {
    /// It comes right after the renamed block.
    fn moved_block(&self, offset: usize, new_name: &str) -> Result<Option<Replacement>, Error> {
        let found = self.read(|page| {
            let (item, _) = page.item_at(offset)?;
            let (Item::Declared(folder, from), Item::Declared(_, to)) = (&item, item.renamed(new_name))
            else {
                return None;
            };
            let declaration = page
                .view
                .config
                .declaration(*folder, from)
                .filter(|_| from.is_managed() || matches!(from, Symbol::Module(_)))?;
            let mut place = page.view.config.place(*folder, declaration.span)?;
            let line_end = place.text[place.range.end..]
                .find(['\r', '\n'])
                .map_or(place.text.len(), |at| place.range.end + at);
            place.range = line_end..line_end;
            Some((place, format!("\n\nmoved {{\n  from = {from}\n  to   = {to}\n}}")))
        })?;
        match found {
            Some((place, _)) if is_json(&place.path) => Err(Error::new(
                ErrorKind::InvalidRequest,
                "it is declared in JSON, where no `moved` block can be added",
            )),
            _ => Ok(found
                .map(|(place, text)| Replacement::new(Locator::new(&self.snapshot).locate(&place), &text))),
        }
    }
}
