//! Pairs each declaration with its syntax.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use tflive_config::finding::Place;
use tflive_config::{
    Configuration, Declaration, FolderId, ModuleId, ModuleSource, PartName, Reference, Symbol, Target,
};
use tflive_syntax::{Attribute, Block, ChunkId, Expr, File, Span};

use super::edits::{Edits, Piece};
use super::{Dynamic, StepKind, Term, Unit, Use};
use crate::{Refusal, refusal};

/// The declarations of the modules that are not downloaded.
pub struct Units<'a> {
    pub config: &'a Configuration,
    /// In source order.
    pub all: Vec<Unit<'a>>,
    positions: HashMap<(FolderId, &'a Symbol), usize>,
    modules: HashMap<FolderId, Vec<ModuleId>>,
    /// The chunks that cannot be edited or copied from, each with the reason.
    frozen: HashMap<ChunkId, (FolderId, &'static str)>,
}

const IN_JSON: &str = "It is written in JSON. Move the block to a `.tf` file.";
const OVERRIDDEN: &str = "An override file has a part in it. Merge the override into the block.";

impl<'a> Units<'a> {
    pub fn of(config: &'a Configuration) -> Self {
        Self::of_modules(config, false)
    }

    /// For a check that edits nothing.
    pub fn with_downloaded(config: &'a Configuration) -> Self {
        Self::of_modules(config, true)
    }

    fn of_modules(config: &'a Configuration, takes_downloaded: bool) -> Self {
        let (all, positions, modules, frozen) = <_>::default();
        let mut units = Self { config, all, positions, modules, frozen };
        for (id, module) in config.modules() {
            if let ModuleSource::Folder { folder, downloaded, .. } = module.source
                && (takes_downloaded || !downloaded)
            {
                let modules = units.modules.entry(folder).or_default();
                modules.push(id);
                if modules.len() == 1 {
                    units.add_folder(folder);
                }
            }
        }
        units.positions =
            units.all.iter().enumerate().map(|(at, unit)| ((unit.folder, unit.symbol()), at)).collect();
        units
    }

    pub fn get(&self, folder: FolderId, symbol: &Symbol) -> Option<&Unit<'a>> {
        let positions: &HashMap<(FolderId, &Symbol), usize> = &self.positions;
        positions.get(&(folder, symbol)).map(|at| &self.all[*at])
    }

    /// The declaration that a reference names.
    pub fn named(&self, unit: &Unit, used: &Use) -> Option<&Unit<'a>> {
        self.get(unit.folder, used.symbol()?)
    }

    /// The definition of the local that a reference names, scoped or not.
    pub fn local<'u>(&'u self, unit: &'u Unit<'a>, used: &Use) -> Option<(&'u Unit<'a>, Term<'a>)> {
        match &used.reference.target {
            Target::Symbol(Symbol::Local(_)) => {
                self.named(unit, used).and_then(|local| Some((local, local.value()?)))
            }
            _ => Some((unit, unit.scoped_local(&used.reference)?.into())),
        }
    }

    /// The chains of calls that lead to a folder.
    pub fn modules(&self, folder: FolderId) -> &[ModuleId] {
        self.modules.get(&folder).map_or(&[], Vec::as_slice)
    }

    /// The call that leads to a module, and the module that makes it.
    pub fn caller(&self, module: ModuleId) -> Option<(ModuleId, &Unit<'a>)> {
        let (caller, name) = self.config.caller(module)?;
        Some((caller, self.get(self.config.module(caller)?.folder()?, &Symbol::Module(name.clone()))?))
    }

    /// The one folder that a call leads to.
    pub fn called(&self, call: &Unit) -> Option<FolderId> {
        let child = |module: &ModuleId| {
            self.config.module(self.config.child(*module, call.symbol().name())?)?.folder()
        };
        let mut folders = self.modules(call.folder).iter().map(child);
        folders.next()?.filter(|first| folders.all(|other| other == Some(*first)))
    }

    pub fn place(&self, unit: &Unit, span: Span) -> Option<Place> {
        self.config.place(unit.folder, span)
    }

    /// Refuses edits to text whose meaning is not all in that text, or not in native syntax.
    pub fn permit(&self, edits: Edits) -> Result<Edits, Refusal> {
        let mut spans: Vec<_> = edits.list.iter().map(|edit| edit.span).collect();
        let mut texts: Vec<_> = edits.list.iter().map(|edit| &edit.text).collect();
        while let Some(text) = texts.pop() {
            for piece in &text.0 {
                match piece {
                    Piece::Copy(span) | Piece::Former(span) => spans.push(*span),
                    Piece::Hoisted(inner) => texts.push(inner),
                    Piece::New(_) | Piece::Either(..) => {}
                }
            }
        }
        match spans.into_iter().find_map(|span| Some((span, self.frozen.get(&span.chunk)?))) {
            Some((span, (folder, reason))) => {
                Err(refusal("cannot rewrite this block", *reason, self.config.place(*folder, span)))
            }
            None => Ok(edits),
        }
    }

    fn add_folder(&mut self, folder: FolderId) {
        let config = self.config;
        // A local is found by the attribute that counts, which may be in an override file.
        let key = |declaration: &Declaration| match (&declaration.symbol, declaration.parts.first()) {
            (Symbol::Local(_), Some(part)) => part.sites[0].name,
            _ => declaration.header,
        };
        let declarations: HashMap<_, _> =
            self.config.declarations(folder).map(|it| (key(it), &**it)).collect();
        let tops: Vec<_> = self.config.files(folder).flat_map(top_blocks).collect();
        let overrides: Vec<_> =
            tops.iter().filter(|(path, ..)| config.is_override(path)).map(|(.., top)| *top).collect();
        for &(path, source, top) in &tops {
            let is_locals = top.kind.text == "locals";
            let patches: Vec<_> =
                overrides.iter().copied().filter(|it| !is_locals && has_same_header(it, top)).collect();
            if path.extension().is_some_and(|extension| extension == "json") {
                self.frozen.insert(top.span.chunk, (folder, IN_JSON));
            } else if config.is_override(path) || !patches.is_empty() {
                self.frozen.insert(top.span.chunk, (folder, OVERRIDDEN));
            }
            let mut add = |key: Span, block: &'a Block, local: Option<&'a Attribute>| {
                let Some(&declaration) = declarations.get(&key) else { return };
                let (uses, dynamics) = (Vec::new(), Vec::new());
                let unit = Unit { folder, declaration, block, local, top, source, uses, dynamics };
                let references = declaration.references().into_iter().map(|it| resolved(config, folder, it));
                let references = references.map(|it| ((it.span.chunk, it.span.start), it)).collect();
                let mut walker = Walker { unit, references, loops: Vec::new() };
                match local {
                    Some(attribute) => walker.term(attribute.into(), None),
                    None => [block].iter().chain(&patches).for_each(|block| walker.block(block)),
                }
                walker.unit.uses.sort_by_key(|used| used.reference.span.start);
                self.all.push(walker.unit);
            };
            match top.kind.text.as_str() {
                "locals" => top.body.attributes().for_each(|local| add(local.name.span, top, Some(local))),
                "check" => top.body.blocks().for_each(|inner| add(inner.header(), inner, None)),
                _ => {}
            }
            add(top.header(), top, None);
        }
    }
}

/// A scoped local that shadows nothing reads its own members.
fn resolved<'a>(config: &Configuration, folder: FolderId, reference: Reference<'a>) -> Reference<'a> {
    match (&reference.target, reference.part.map(|part| &part.name)) {
        (Target::Symbol(outer), Some(PartName::Local(own)))
            if reference.may_name_own_local() && config.declaration(folder, outer).is_none() =>
        {
            Reference { target: Target::ScopedLocal(own, None), ..reference }
        }
        _ => reference,
    }
}

fn top_blocks<'a>(
    (path, file): (&'a Arc<Path>, &'a File),
) -> impl Iterator<Item = (&'a Path, &'a str, &'a Block)> {
    file.chunks.iter().flat_map(move |placed| {
        placed.chunk.body.blocks().map(move |block| (&**path, &file.text[placed.range.start..], &**block))
    })
}

fn has_same_header(first: &Block, second: &Block) -> bool {
    first.kind.text == second.kind.text
        && first.labels.iter().map(|label| &label.text).eq(second.labels.iter().map(|label| &label.text))
}

/// Finds the syntax of the references that the static layer has resolved.
struct Walker<'a> {
    unit: Unit<'a>,
    references: HashMap<(ChunkId, u32), Reference<'a>>,
    loops: Vec<Term<'a>>,
}

impl<'a> Walker<'a> {
    fn block(&mut self, block: &'a Block) {
        self.unit.dynamics.extend(Dynamic::of(block));
        block.body.attributes().for_each(|attribute| self.term(attribute.into(), None));
        block.body.blocks().for_each(|inner| self.block(inner));
    }

    fn term(&mut self, term: Term<'a>, looked_up: Option<Term<'a>>) {
        let mut steps = Vec::new();
        let is_name_of = matches!(term.expr(), Expr::Call(call) if call.name == "nameof");
        let (root, is_whole) = term.chain(&mut steps);
        // The outermost term of a chain comes first, and takes the reference.
        if (is_name_of || matches!(root.expr(), Expr::Symbol(_)))
            && let Some(reference) = self.references.remove(&(root.span().chunk, root.span().start))
        {
            steps.retain(|step| step.span.start >= reference.span.end);
            let is_path = is_whole && !steps.iter().any(|step| matches!(step.kind, StepKind::Splat));
            let (looked_up, loops) = (looked_up.filter(|_| is_path), self.loops.clone());
            self.unit.uses.push(Use { reference, whole: term, steps, is_path, looked_up, loops });
        }
        for child in term.expr().children().map(|id| term.at(id)) {
            match term.expr() {
                Expr::For(each) if each.collection != child.id => {
                    self.loops.push(term);
                    self.term(child, None);
                    self.loops.pop();
                }
                Expr::Call(call)
                    if call.name == "lookup" && !call.expands && call.arguments[0] == child.id =>
                {
                    self.term(child.unwrapped(), call.arguments.get(1).map(|key| term.at(*key)));
                }
                _ => self.term(child, None),
            }
        }
    }
}
