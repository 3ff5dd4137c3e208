//! Which instances a file stands for, and which of them is shown.

use std::ops::Range;

use tflive_config::{Declaration, Symbol};
use tflive_queries::InstanceView;

use super::Document;
use super::page::Page;
use crate::Error;

/// The instances of a block with `count` or `for_each`, in the module instance that is shown.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lens {
    /// The block's header.
    pub range: Range<usize>,
    /// Its address within the module, such as `aws_subnet.private`.
    pub block: String,
    /// How many instances it has, unless that is unknown or an error.
    pub count: Option<usize>,
    /// The address of the one that hints show, such as `aws_subnet.private[2]`.
    pub shown: String,
}

impl Document {
    /// One for each block with `count` or `for_each`.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn lenses(&self) -> Result<Vec<Lens>, Error> {
        self.read(|page| {
            let Some(module) = page.modules().next() else { return Vec::new() };
            let repeated = page.declarations_in(0..usize::MAX).filter(|(block, _)| block.is_repeated());
            let lens = |(block, header): (&Declaration, _)| {
                Some(Lens {
                    range: page.range(header)?,
                    block: block.symbol.to_string(),
                    count: module.count(&block.symbol),
                    shown: page.instances(&module, &block.symbol).next()?.local_address(),
                })
            };
            repeated.filter_map(lens).collect()
        })
    }

    /// The addresses of up to `limit` instances of this file's module, the one that is shown first.
    /// The root module has none.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn callers(&self, limit: usize) -> Result<Vec<String>, Error> {
        self.read(|page| {
            let addresses = page.modules().map(|module| module.module_address());
            addresses.filter(|address| !address.is_empty()).take(limit).collect()
        })
    }

    /// The addresses of up to `limit` instances of a [`Lens::block`], the one that is shown first.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn instances(&self, block: &str, limit: usize) -> Result<Vec<String>, Error> {
        self.read(|page| {
            let mut symbols = page.declarations_in(0..usize::MAX).map(|(declaration, _)| &declaration.symbol);
            let found = symbols.find(|symbol| symbol.to_string() == block).zip(page.modules().next());
            let instances = found.iter().flat_map(|(symbol, module)| page.instances(module, symbol));
            instances.take(limit).map(|instance| instance.local_address()).collect()
        })
    }
}

fn chosen_first<'v>(
    chosen: Option<InstanceView<'v>>,
    all: impl Iterator<Item = InstanceView<'v>>,
) -> impl Iterator<Item = InstanceView<'v>> {
    chosen.clone().into_iter().chain(all.filter(move |other| Some(other) != chosen.as_ref()))
}

impl<'v> Page<'v> {
    pub fn modules(&self) -> impl Iterator<Item = InstanceView<'v>> + use<'v> {
        let chosen =
            self.choice.caller.as_ref().and_then(|address| self.view.module_instance(self.folder, address));
        chosen_first(chosen, self.view.module_instances(self.folder))
    }

    pub fn instances(
        &self,
        module: &InstanceView<'v>,
        symbol: &Symbol,
    ) -> impl Iterator<Item = InstanceView<'v>> + use<'v> {
        let chosen = self.choice.instances.iter().rev().find_map(|address| module.instance(symbol, address));
        chosen_first(chosen, module.instances(symbol))
    }
}
