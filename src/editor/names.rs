//! What each name in a declaration stands for.

use std::ops::Range;

use tflive_config::{
    Configuration, Declaration, FolderId, Mention, PartName, Reference, SiteId, Symbol, Target,
};
use tflive_syntax::{Name, Span};

use super::page::Page;

/// Something that can be referred to by name.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Item {
    Declared(FolderId, Symbol),
    /// A scoped local or an argument of a block.
    Part(FolderId, Symbol, PartName),
    /// A local of the `dynamic` block whose `for_each` has this span.
    TurnLocal(FolderId, Symbol, Span, Name),
}

impl Item {
    pub fn folder(&self) -> FolderId {
        let (Self::Declared(folder, _) | Self::Part(folder, ..) | Self::TurnLocal(folder, ..)) = self;
        *folder
    }

    pub fn name(&self) -> &Name {
        match self {
            Self::Part(.., PartName::Local(name) | PartName::Argument(name)) | Self::TurnLocal(.., name) => {
                name
            }
            Self::Declared(_, symbol) | Self::Part(_, symbol, _) => symbol.name(),
        }
    }

    pub fn renamed(&self, new: &str) -> Self {
        let mut item = self.clone();
        match &mut item {
            Self::Declared(_, Symbol::Variable(name) | Symbol::Local(name) | Symbol::Output(name))
            | Self::Declared(_, Symbol::Module(name) | Symbol::Resource { name, .. })
            | Self::Part(.., PartName::Local(name) | PartName::Argument(name))
            | Self::TurnLocal(.., name) => *name = new.into(),
            _ => {}
        }
        item
    }
}

/// One place where an item is named.
pub(super) struct Naming {
    pub item: Item,
    /// Text whose last name is the item's, or whose first address ends in it.
    pub span: Span,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Definition,
    Use,
    /// An address that may go on after the name, as in `replace_triggered_by`.
    Address,
}

impl Naming {
    /// The name itself, within the range that the span covers. `None` if escapes spell it.
    pub fn name_within(&self, text: &str, range: Range<usize>) -> Option<Range<usize>> {
        let (written, name) = (text.get(range.clone())?, self.item.name().as_str());
        let at = match (&self.item, self.role) {
            (Item::Declared(_, symbol), Role::Address) => {
                let address = symbol.to_string();
                written.find(&address)? + address.len() - name.len()
            }
            _ => written.rfind(name)?,
        };
        Some(range.start + at..range.start + at + name.len())
    }
}

/// Every name in a declaration that is written with this header.
pub(super) fn namings(
    config: &Configuration,
    folder: FolderId,
    declaration: &Declaration,
    header: Span,
) -> Vec<Naming> {
    let mut finder = Finder { config, folder, declaration, found: Vec::new() };
    if !matches!(declaration.symbol, Symbol::Provider(_) | Symbol::Check(_) | Symbol::Unnamed(..)) {
        finder.add(Item::Declared(folder, declaration.symbol.clone()), header, Role::Definition);
    }
    finder.parts();
    declaration.visit_references(&mut |reference| finder.reference(&reference));
    declaration.mentions().iter().for_each(|mention| finder.mention(mention));
    for (name, span) in declaration.meta.iter().flat_map(|meta| &meta.ignored) {
        let span = Span { end: span.end.min(span.start + name.len() as u32 + 1), ..*span };
        finder.member(declaration, name, span);
    }
    finder.found
}

struct Finder<'a> {
    config: &'a Configuration,
    folder: FolderId,
    declaration: &'a Declaration,
    found: Vec<Naming>,
}

impl Finder<'_> {
    fn add(&mut self, item: Item, span: Span, role: Role) {
        self.found.push(Naming { item, span, role });
    }

    fn own(&self, part: PartName) -> Item {
        Item::Part(self.folder, self.declaration.symbol.clone(), part)
    }

    fn turn_local(&self, for_each: Span, name: &Name) -> Item {
        Item::TurnLocal(self.folder, self.declaration.symbol.clone(), for_each, name.clone())
    }

    fn parts(&mut self) {
        for part in &self.declaration.parts {
            let span = part.site(SiteId::default()).name;
            match (&self.declaration.symbol, &part.name) {
                (Symbol::Module(call), PartName::Argument(name)) => {
                    if let Some(child) = self.config.called_folder(self.folder, call) {
                        self.add(Item::Declared(child, Symbol::Variable(name.clone())), span, Role::Use);
                    }
                }
                (Symbol::Resource { .. }, PartName::Argument(_)) | (_, PartName::Local(_)) => {
                    self.add(self.own(part.name.clone()), span, Role::Definition);
                }
                _ => {}
            }
            for nested in part.formulas() {
                if let Some((position, dynamic)) = nested.defines.zip(nested.dynamics.last()) {
                    let item =
                        self.turn_local(part.site(dynamic.for_each.site).name, &dynamic.locals[position].0);
                    self.add(item, part.site(nested.formula.site).name, Role::Definition);
                }
            }
        }
    }

    fn reference(&mut self, reference: &Reference) {
        match (&reference.target, reference.part) {
            (Target::Symbol(symbol), _) => {
                self.add(Item::Declared(self.folder, symbol.clone()), reference.span, Role::Use);
                if let Some(owner) = self.config.declaration(self.folder, symbol)
                    && let Some((name, span)) = reference.member(owner)
                {
                    self.member(owner, name, span);
                }
            }
            (Target::ScopedLocal(name, None), _) => {
                self.add(self.own(PartName::Local((*name).clone())), reference.span, Role::Use);
            }
            // A `dynamic` block's `for_each` has the site after the block's own.
            (Target::ScopedLocal(name, Some(block)), Some(part)) => {
                let item = self.turn_local(part.site(SiteId(block.0 + 1)).name, name);
                self.add(item, reference.span, Role::Use);
            }
            (Target::Own, _)
                if let Some(step) = reference.steps.first()
                    && let Some(name) = step.name() =>
            {
                self.member(self.declaration, name, step.span);
            }
            _ => {}
        }
    }

    fn mention(&mut self, mention: &Mention) {
        self.add(Item::Declared(self.folder, mention.symbol.clone()), mention.span, Role::Address);
        if let Some((output, call)) =
            mention.output.as_ref().zip(self.config.declaration(self.folder, &mention.symbol))
        {
            self.member(call, output, mention.span);
        }
    }

    /// An output of a module call, or an argument that a resource sets.
    fn member(&mut self, owner: &Declaration, name: &Name, span: Span) {
        let argument = PartName::Argument(name.clone());
        let item = match &owner.symbol {
            Symbol::Module(call) => (self.config.called_folder(self.folder, call))
                .map(|child| Item::Declared(child, Symbol::Output(name.clone()))),
            Symbol::Resource { .. } if owner.part(&argument).is_some() => {
                Some(Item::Part(self.folder, owner.symbol.clone(), argument))
            }
            _ => None,
        };
        item.into_iter().for_each(|item| self.add(item, span, Role::Use));
    }
}

impl Page<'_> {
    /// The item that is named at an offset or earlier in the same reference, and the keys from there on.
    pub fn member_at(self, offset: usize) -> Option<(Item, Vec<Name>)> {
        if let Some((item, _)) = self.item_at(offset) {
            return Some((item, Vec::new()));
        }
        let (declaration, header) = self.declaration_at(offset)?;
        let references = declaration.references();
        let around = references.iter().filter_map(|reference| {
            let last = reference.steps.iter().position(|step| self.touches(step.span, offset))?;
            Some(&reference.steps[..=last]).filter(|_| !self.touches(reference.span, offset))
        });
        let steps = around.max_by_key(|steps| steps[0].span.start)?;
        let whole = steps.last()?.span;
        let is_prefix =
            |span: Span| (span.chunk, span.start) == (whole.chunk, whole.start) && span.end < whole.end;
        let namings = namings(&self.view.config, self.folder, declaration, header).into_iter();
        let named = namings.filter(|naming| is_prefix(naming.span)).max_by_key(|naming| naming.span.end)?;
        let keys =
            steps.iter().filter(|step| step.span.end > named.span.end).map_while(|step| step.name().cloned());
        Some((named.item, keys.collect()))
    }

    /// The item that is named at an offset, and where its name is. `var` in `var.a` counts as naming `a`.
    pub fn item_at(self, offset: usize) -> Option<(Item, Range<usize>)> {
        let (declaration, header) = self.declaration_at(offset)?;
        let namings = namings(&self.view.config, self.folder, declaration, header).into_iter();
        let named = namings.filter(|naming| self.touches(naming.span, offset)).filter_map(|naming| {
            let name = naming.name_within(&self.file.text, self.range(naming.span)?)?;
            (offset <= name.end).then_some((naming.item, name))
        });
        named.min_by_key(|(_, name)| name.end)
    }
}
