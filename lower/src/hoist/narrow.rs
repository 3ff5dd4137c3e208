//! Points a reference at only what it needs.
//!
//! Invariant: the new target equals the old one along the reference's path, and has the same shape there, so
//! the steps that remain, and any `try`, `lookup` or splat around them, mean what they did.

use tflive_config::{ModuleId, PartName, Region, Symbol, Target};
use tflive_syntax::{Expr, Name, Object, Span};

use super::Hoister;
use super::site::{Key, Node, Site, labelled};
use crate::source::{Dynamic, StepKind, Term, Text, Unit, Use, key_text, text};
use crate::{Refusal, refusal};

/// Through how many other references one is followed. Only members that name each other get this far.
const MAX_HOPS: usize = 256;

/// The reference on whose behalf a value is narrowed.
#[derive(Clone)]
pub struct Reader {
    pub span: Span,
    /// For each chain of calls to the folder being looked at: that module, and the reader's. It is empty
    /// once the path has gone into what may be another instance.
    pub modules: Vec<(ModuleId, ModuleId)>,
    /// Its keys are the same in every instance of its block.
    pub is_uniform: bool,
    hops: usize,
}

impl Reader {
    pub fn elsewhere(&self, modules: Vec<(ModuleId, ModuleId)>) -> Self {
        Self { modules, ..*self }
    }
}

/// Whether a reference to a repeated block reads the instance that it stands in, alone or with all others.
pub fn includes_own_instance(unit: &Unit, used: &Use, target: &Unit) -> bool {
    match used.steps.first().map(|step| step.kind) {
        _ if !target.declaration.is_repeated() => true,
        None | Some(StepKind::Splat) => true,
        Some(StepKind::Index(key)) => {
            unit.symbol() == target.symbol()
                && unit
                    .alias(key)
                    .is_some_and(|key| key.reference.is_each_key() || key.reference.target == Target::Count)
        }
        Some(StepKind::Attribute(_)) => false,
    }
}

/// The part of a path that is inside one instance of a block.
pub fn within_instance<'p>(block: &Unit, path: &'p [Key]) -> Option<&'p [Key]> {
    match (block.repetition(), path) {
        // A splat takes a map of instances for one object.
        (Some((PartName::ForEach, _)), [Key::Splat, ..]) => None,
        (Some((PartName::Count | PartName::ForEach, _)), _) => path.get(1..),
        _ => Some(path),
    }
}

fn object_text(items: Vec<Text>) -> Text {
    match items.len() {
        0 => "{}".into(),
        1 => text!["{ ", Text::joined(items, ""), " }"],
        _ => text!["{\n", Text::joined(items, "\n"), "\n}"],
    }
}

fn tuple_text(items: Vec<Text>) -> Text {
    text!["[", Text::joined(items, ", "), "]"]
}

/// The first key of a path into an object, and the rest. A splat takes an object as its one element.
fn into_object(path: &[Key]) -> (Option<&Key>, &[Key]) {
    match path {
        [Key::Splat, rest @ ..] => into_object(rest),
        [first, rest @ ..] => (Some(first), rest),
        [] => (None, path),
    }
}

impl<'u, 'a> Hoister<'u, 'a, '_> {
    /// New text for a reference, if it needs any.
    pub(super) fn rewritten(&mut self, unit: &'u Unit<'a>, used: &Use<'a>) -> Result<Option<Text>, Refusal> {
        if !self.is_misread(unit, used) {
            return Ok(None);
        }
        let modules = self.units.modules(unit.folder).iter().map(|module| (*module, *module)).collect();
        let looked_up: Vec<_> = used.looked_up.iter().map(|key| self.key(unit, used, *key)).collect();
        let keys = used.steps.iter().map(|step| step.span).chain(used.looked_up.map(Term::span));
        let is_uniform = used.loops.is_empty()
            && keys
                .flat_map(|key| unit.uses_in(key))
                .all(|it| matches!(it.reference.target, Target::Symbol(_)));
        let reader = Reader { span: used.whole.span(), modules, is_uniform, hops: 0 };
        self.narrowed(unit, used, &looked_up, &reader)
    }

    /// Whether Terraform would reject a reference, or take it for a cycle.
    fn is_misread(&self, unit: &Unit, used: &Use) -> bool {
        let is_provisioning =
            matches!(used.reference.region, Region::Connection { .. } | Region::Provisioner { .. });
        match &used.reference.target {
            Target::ScopedLocal(..) => true,
            // Terraform allows these two uses of a block's own name.
            Target::Symbol(own)
                if own == unit.symbol() && (is_provisioning || matches!(own, Symbol::Variable(_))) =>
            {
                false
            }
            Target::Symbol(target) => self.false_cycles.tie(unit.folder, unit.symbol(), target),
            _ => used.is_written_self(),
        }
    }

    pub(super) fn key(&mut self, unit: &'u Unit<'a>, used: &Use<'a>, term: Term<'a>) -> Key {
        let fixed = self.constants.key(unit, term);
        fixed.map_or_else(|| Key::Computed(self.constants.choices(unit, term, &used.loops)), Key::Name)
    }

    /// The keys of a reference's steps, and then those of `beyond`.
    pub(super) fn path(&mut self, unit: &'u Unit<'a>, used: &Use<'a>, beyond: &[Key]) -> Vec<Key> {
        let key = |kind| match kind {
            StepKind::Attribute(name) => Key::Name(Name::clone(name)),
            StepKind::Index(key) => self.key(unit, used, key),
            StepKind::Splat => Key::Splat,
        };
        used.steps.iter().map(|step| step.kind).map(key).chain(beyond.iter().cloned()).collect()
    }

    /// A reference whose value is read only along `beyond`.
    fn narrowed(
        &mut self,
        unit: &'u Unit<'a>,
        used: &Use<'a>,
        beyond: &[Key],
        reader: &Reader,
    ) -> Result<Option<Text>, Refusal> {
        if reader.hops == MAX_HOPS {
            let detail =
                "Computed keys let members name each other, so no order of them suits all variables.";
            let place = self.units.place(unit, used.whole.span());
            return Err(refusal("cannot lower this reference", detail, place));
        }
        let mut path = self.path(unit, used, beyond);
        let is_uniform = reader.is_uniform && reader.hops == 0;
        let mut reader = Reader { hops: reader.hops + 1, is_uniform, ..reader.clone() };
        let (mut site, instance_steps) = match (&used.reference.target, self.units.named(unit, used)) {
            (Target::Own, _) => (Site::new(unit, Node::Body(unit.block)), 0),
            (Target::Symbol(Symbol::Variable(_)), Some(variable)) => {
                let name = self.split_variable(variable, &path, &reader)?;
                return Ok(name.map(|name| {
                    Text::spliced(used.whole.span(), vec![(used.reference.span, text!["var.", name])])
                }));
            }
            (Target::Symbol(Symbol::Module(_)), Some(call)) => {
                return self.narrowed_output(call, used, &path, &reader);
            }
            (Target::Symbol(Symbol::Resource { .. }), Some(resource)) => {
                let site = Site::new(resource, Node::Body(resource.block));
                let inside = within_instance(resource, &path).unwrap_or_default();
                // Any other attribute exists only once the resource does.
                if into_object(inside).0.and_then(|key| site.member(key)).is_none() {
                    return Ok(None);
                }
                if !includes_own_instance(unit, used, resource) {
                    reader.modules.clear();
                }
                (site, path.len() - inside.len())
            }
            _ => {
                let Some((owner, term)) = self.units.local(unit, used) else { return Ok(None) };
                let mut site = Site::new(owner, Node::Term(term));
                if let Some(name) = self.holders.get(&term.span()) {
                    site.label = name.clone();
                    if !self.by_member.contains(&term.attribute.name.span) {
                        path.clear();
                    }
                }
                (site, 0)
            }
        };

        let (mut replacements, mut taken) = (Vec::new(), instance_steps);
        while let Some((step, member)) =
            used.steps.get(taken).zip(path.get(taken).and_then(|key| site.member(key)))
        {
            replacements.push((step.span, Text::default()));
            (site, taken) = (member, taken + 1);
        }
        let name = self.holder(&site, &path[taken..], &reader)?;
        let target = match &used.reference.target {
            Target::Symbol(Symbol::Local(own)) if *own == name => return Ok(None),
            Target::Symbol(_) if matches!(site.unit.repetition(), Some((PartName::Enabled, _))) => {
                text!["local.", name, "[0]"]
            }
            Target::Symbol(_) => text!["local.", name],
            _ => self.current(&site, &name),
        };
        replacements.push((used.reference.span, target));
        Ok(Some(Text::spliced(used.whole.span(), replacements)))
    }

    /// The local that holds as much of a site as a path reads.
    fn holder(&mut self, site: &Site<'u, 'a>, path: &[Key], reader: &Reader) -> Result<String, Refusal> {
        let label = labelled(&site.label, path);
        Ok(match (self.pruned(site, path, reader)?, site.node) {
            (None, Node::Term(term)) => self.instance_local(site, term),
            (text, _) => self.view(site, &label, text.unwrap_or_default()),
        })
    }

    /// Text for as much of a site as a path reads, to stand where the site does.
    pub(super) fn part(
        &mut self,
        site: &Site<'u, 'a>,
        path: &[Key],
        reader: &Reader,
    ) -> Result<Text, Refusal> {
        Ok(match (self.pruned(site, path, reader)?, site.node) {
            (None, Node::Term(term)) => {
                let name = self.instance_local(site, term);
                self.current(site, &name)
            }
            (text, _) => text.unwrap_or_default(),
        })
    }

    /// The same, or `None` for a term of which the whole is read.
    pub(super) fn pruned(
        &mut self,
        site: &Site<'u, 'a>,
        path: &[Key],
        reader: &Reader,
    ) -> Result<Option<Text>, Refusal> {
        let term = match site.node {
            Node::Term(_) if path.is_empty() => return Ok(None),
            Node::Term(term) => term.unwrapped(),
            Node::Blocks(..) => return self.pruned_blocks(site, path, reader).map(Some),
            Node::Body(_) => {
                let ((key, rest), mut items) = (into_object(path), Vec::new());
                for (name, field) in site.fields() {
                    if self.may_pick(key, name, &field, rest, reader) {
                        items.push(text![key_text(name), " = ", self.part(&field, rest, reader)?]);
                    }
                }
                return Ok(Some(object_text(items)));
            }
        };
        match (term.expr(), site.unit.alias(term)) {
            (Expr::Object(object), _) => self.pruned_object(site, term, object, path, reader),
            (Expr::Tuple(items), _) => {
                let nodes = items.iter().map(|item| Node::Term(term.at(*item)));
                self.pruned_tuple(site, nodes.collect(), path, reader).map(Some)
            }
            (_, Some(used)) if self.is_misread(site.unit, used) => {
                let narrowed = self.narrowed(site.unit, used, path, reader)?;
                Ok(narrowed.map(|text| self.marked_as(site.unit, term, text)))
            }
            _ => Ok(None),
        }
    }

    /// A computed key cannot pick a member that needs the reader, since that would be a true cycle.
    fn may_pick(
        &mut self,
        key: Option<&Key>,
        name: &str,
        member: &Site<'u, 'a>,
        rest: &[Key],
        reader: &Reader,
    ) -> bool {
        key.is_none_or(|key| key.may_be(name))
            && !(matches!(key, Some(Key::Computed(_))) && self.needs_reader(member, rest, reader))
    }

    fn pruned_object(
        &mut self,
        site: &Site<'u, 'a>,
        term: Term<'a>,
        object: &Object,
        path: &[Key],
        reader: &Reader,
    ) -> Result<Option<Text>, Refusal> {
        let (Some(wanted), rest) = into_object(path) else { return Ok(None) };
        let mut items = Vec::new();
        for item in &object.items {
            let (key, node) = (term.at(item.key), Node::Term(term.at(item.value)));
            let (member, key, is_candidate) = match self.constants.key(site.unit, key) {
                Some(name) => {
                    let member = site.inner(&name, node);
                    let is_candidate = self.may_pick(Some(wanted), &name, &member, rest, reader);
                    (member, key_text(&name).into(), is_candidate)
                }
                None => {
                    let member = site.inner("member", node);
                    let reader = Reader { is_uniform: false, ..reader.clone() };
                    let is_candidate = !self.needs_reader(&member, rest, &reader);
                    (member, Text::from(key.span()), is_candidate)
                }
            };
            if is_candidate {
                items.push(text![key, " = ", self.part(&member, rest, reader)?]);
            }
        }
        Ok(Some(object_text(items)))
    }

    fn pruned_tuple(
        &mut self,
        site: &Site<'u, 'a>,
        nodes: Vec<Node<'a>>,
        path: &[Key],
        reader: &Reader,
    ) -> Result<Text, Refusal> {
        let (key, rest) = (path.first(), path.get(1..).unwrap_or_default());
        let mut items = Vec::new();
        for (position, node) in nodes.into_iter().enumerate() {
            let name = position.to_string();
            let member = site.inner(&name, node);
            let is_candidate = self.may_pick(key, &name, &member, rest, reader);
            items.push(if is_candidate { self.part(&member, rest, reader)? } else { "null".into() });
        }
        Ok(tuple_text(items))
    }

    fn pruned_blocks(&mut self, site: &Site<'u, 'a>, path: &[Key], reader: &Reader) -> Result<Text, Refusal> {
        let blocks = site.blocks();
        if blocks.iter().all(|block| Dynamic::of(block).is_none()) {
            return self.pruned_tuple(site, blocks.into_iter().map(Node::Body).collect(), path, reader);
        }
        // Which block is where depends on values, so each has to be there.
        let mut groups = Vec::new();
        for block in blocks {
            let dynamic = Dynamic::of(block);
            let body =
                Site { node: Node::Body(dynamic.map_or(block, |dynamic| dynamic.content)), ..site.clone() };
            let content = self.part(&body, &[], reader)?;
            groups.push(match dynamic {
                Some(dynamic) => self.for_each_iteration(site.unit, dynamic, content),
                None => tuple_text(vec![content]),
            });
        }
        if groups.len() == 1 {
            return Ok(groups.remove(0));
        }
        Ok(text!["concat(", Text::joined(groups, ", "), ")"])
    }
}
