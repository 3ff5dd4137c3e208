//! Bodies whose arguments a provider defines: attributes, nested and `dynamic` blocks, and scoped locals.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tflive_syntax::{Attribute, Block, BodyKind, Code, Item, Name, Word};

use super::Decoder;
use crate::address::Address;
use crate::configuration::declared_names::block_in_locals;
use crate::configuration::problem::Problem;
use crate::configuration::{Definition, Dynamic, Formula, NestedBlock, PartName, Site, SiteId};

/// The sites of one part.
#[derive(Default)]
pub(super) struct Sites(pub SmallVec<[Site; 1]>);

impl Sites {
    pub fn formula(&mut self, attribute: &Attribute) -> Formula {
        let site = self.add(Site { name: attribute.name.span, map: Some(attribute.map.clone()) });
        Formula { expression: attribute.expression.clone(), site, from_json: attribute.from_json }
    }

    pub fn block(&mut self, block: &Block) -> SiteId {
        self.add(Site { name: block.header(), map: None })
    }

    fn add(&mut self, site: Site) -> SiteId {
        self.0.push(site);
        SiteId(self.0.len() as u32 - 1)
    }
}

/// The name of the field that an item gives a value to.
fn field_name(item: &Item) -> &Word {
    match item {
        Item::Block(block) if block.kind.text == "dynamic" => block.labels.first().unwrap_or(&block.kind),
        _ => item.name(),
    }
}

impl Decoder<'_> {
    /// The items that are not meta-arguments, with those of the escaping block `_`.
    pub(super) fn own_items<'b>(
        &mut self,
        block: &'b Block,
        is_meta: impl Fn(&Item) -> bool,
    ) -> Vec<&'b Item> {
        let is_escape = |item: &Item| matches!(item, Item::Block(block) if block.kind.text == "_");
        let escaped = self.reader.single(block, "_").into_iter().flat_map(|escape| &escape.body.items);
        block.body.items.iter().filter(|item| !is_escape(item) && !is_meta(item)).chain(escaped).collect()
    }

    /// Makes a part of each field.
    pub(super) fn arguments(&mut self, mut items: Vec<&Item>) {
        items.sort_by_key(|item| &field_name(item).text);
        self.parts.reserve_exact(items.len());
        for group in items.chunk_by(|a, b| field_name(a).text == field_name(b).text) {
            let mut sites = Sites::default();
            if let Some(definition) = self.field(group, &mut sites) {
                self.part(PartName::Argument(field_name(group[0]).text.clone()), definition, sites);
            }
        }
    }

    fn fields(&mut self, block: &Block, sites: &mut Sites) -> Vec<(Name, Definition)> {
        let mut items: Vec<_> = block.body.items.iter().collect();
        items.sort_by_key(|item| &field_name(item).text);
        let mut fields = Vec::with_capacity(items.len());
        for group in items.chunk_by(|a, b| field_name(a).text == field_name(b).text) {
            fields.extend(self.field(group, sites).map(|field| (field_name(group[0]).text.clone(), field)));
        }
        fields
    }

    fn field(&mut self, group: &[&Item], sites: &mut Sites) -> Option<Definition> {
        let first = field_name(group[0]);
        let mut blocks = Vec::with_capacity(if matches!(group[0], Item::Block(_)) { group.len() } else { 0 });
        for (index, item) in group.iter().enumerate() {
            match (group[0], item) {
                (Item::Block(_), Item::Block(block)) => blocks.extend(self.nested(block, sites)),
                _ if index == 0 => {}
                _ => {
                    let summary = format!("`{}` is set twice", first.text.escape_debug());
                    let problem = Problem::new(Code::DuplicateArgument, field_name(item).span, summary);
                    self.fail(problem.related(first.span, "first set here"));
                }
            }
        }
        match group[0] {
            Item::Attribute(attribute) => Some(Definition::Formula(sites.formula(attribute))),
            Item::Block(_) => (!blocks.is_empty()).then_some(Definition::Blocks(blocks)),
        }
    }

    fn nested(&mut self, block: &Block, sites: &mut Sites) -> Option<NestedBlock> {
        if block.kind.text == "dynamic" {
            let nested = self.dynamic(block, sites);
            self.outline.broken |= nested.is_none();
            return nested;
        }
        let labels = block.labels.iter().map(|label| label.text.clone()).collect();
        let site = sites.block(block);
        Some(NestedBlock { site, labels, dynamic: None, fields: self.fields(block, sites) })
    }

    fn dynamic(&mut self, block: &Block, sites: &mut Sites) -> Option<NestedBlock> {
        self.reader.has_labels(block, &["block type"]).then_some(())?;
        self.reader.only(block, BodyKind::Dynamic);
        let for_each = self.reader.required(block, "for_each")?;
        let Some(content) = self.reader.single(block, "content") else {
            let summary = "this `dynamic` block needs a `content` block";
            self.reader.error(Code::MissingBlock, block.header(), summary);
            return None;
        };
        let iterator = match block.body.attribute("iterator") {
            None => block.labels[0].text.clone(),
            Some(iterator) => match Address::read(&iterator.expression, iterator.expression.root()) {
                Some(name) if name.0.len() == 1 => Name::new(name.root()),
                _ => {
                    let summary = "`iterator` must be a single name";
                    self.reader.error(Code::InvalidArgument, iterator.map.whole(), summary);
                    return None;
                }
            },
        };
        let site = sites.block(block);
        let for_each = sites.formula(for_each);
        let labels = block.body.attribute("labels").map(|labels| sites.formula(labels));
        let locals = self.scoped_locals(block).into_iter();
        let locals = locals.map(|local| (local.name.text.clone(), sites.formula(local))).collect();
        let dynamic = Some(Dynamic { site, for_each, iterator, labels, locals });
        Some(NestedBlock { site, labels: Vec::new(), dynamic, fields: self.fields(content, sites) })
    }

    /// The locals of all `locals` blocks in a block, sorted by name.
    pub(super) fn scoped_locals<'b>(&mut self, parent: &'b Block) -> Vec<&'b Attribute> {
        let mut locals: FxHashMap<&Name, &Attribute> = FxHashMap::default();
        for block in blocks_of(parent, "locals") {
            self.reader.has_labels(block, &[]);
            let what = "`locals` inside a block";
            self.reader.report(Problem::extension(Code::ScopedLocals, block.header(), what));
            block.body.blocks().for_each(|nested| self.fail(block_in_locals(nested)));
            for local in block.body.attributes() {
                let first = *locals.entry(&local.name.text).or_insert(local);
                if !std::ptr::eq(first, local) {
                    let what = format!("`local.{}`", local.name.text.escape_debug());
                    let (span, first) = (local.name.span, first.name.span);
                    self.reader.report(Problem::duplicate(Code::DuplicateDeclaration, span, first, what));
                }
            }
        }
        let mut locals: Vec<_> = locals.into_values().collect();
        locals.sort_by_key(|local| &local.name.text);
        locals
    }
}

pub(super) fn blocks_of<'b>(parent: &'b Block, kind: &str) -> impl Iterator<Item = &'b Arc<Block>> {
    parent.body.blocks().filter(move |block| block.kind.text == kind)
}
