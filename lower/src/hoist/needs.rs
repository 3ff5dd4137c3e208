//! Whether a value is sure to need a reference, for all variables.
//!
//! Invariant: it errs towards no. That keeps a member among a computed key's candidates, so the worst that
//! can follow is a cycle, and with it a refusal.

use std::collections::HashSet;

use tflive_config::{ModuleId, Symbol};
use tflive_syntax::Expr;

use super::Hoister;
use super::narrow::{Reader, includes_own_instance, within_instance};
use super::site::{Key, Node, Site};
use super::types::convertible;
use crate::source::{Unit, Use, contains};

/// A longer path comes only from references that extend each other without end.
const MAX_PATH: usize = 16;

/// A value that is read along a path.
type Read<'u, 'a> = (ModuleId, Site<'u, 'a>, Vec<Key>);

impl<'u, 'a> Hoister<'u, 'a, '_> {
    pub(super) fn needs_reader(&mut self, site: &Site<'u, 'a>, path: &[Key], reader: &Reader) -> bool {
        let reaches = |&(module, home): &_| self.reaches((module, site.clone(), path.to_vec()), home, reader);
        !reader.modules.is_empty() && reader.modules.iter().all(reaches)
    }

    fn reaches(&mut self, start: Read<'u, 'a>, home: ModuleId, reader: &Reader) -> bool {
        let goal = reader.span;
        let (mut reads, mut seen) = (vec![start], HashSet::new());
        while let Some((module, site, path)) = reads.pop() {
            if path.len() > MAX_PATH || !seen.insert((module, site.span(), path.clone())) {
                continue;
            }
            let unit = site.unit;
            let spans = match (site.node, path.split_first()) {
                (_, Some((key, rest))) if let Some(member) = site.member(key) => {
                    reads.push((module, member, rest.to_vec()));
                    continue;
                }
                (Node::Body(_), None) => {
                    reads.extend(site.fields().into_iter().map(|(_, field)| (module, field, Vec::new())));
                    continue;
                }
                (Node::Blocks(..), None) => site.blocks().iter().map(|block| block.span).collect(),
                (Node::Term(term), None) => vec![term.span()],
                (Node::Term(term), Some((key, rest))) => match (term.unwrapped().expr(), unit.alias(term)) {
                    (Expr::Tuple(items), _) if *key == Key::Splat => {
                        let read =
                            |item: &_| (module, Site::new(unit, Node::Term(term.at(*item))), rest.to_vec());
                        reads.extend(items.iter().map(read));
                        continue;
                    }
                    (Expr::Tuple(_) | Expr::Object(_), _) => continue,
                    (_, Some(used)) if used.whole.span() != goal || module != home => {
                        reads.extend(self.follow((module, home), unit, used, &path, reader));
                        continue;
                    }
                    _ => vec![term.span()],
                },
                _ => continue,
            };
            if module == home && spans.iter().any(|span| contains(*span, goal)) {
                return true;
            }
            for used in spans.into_iter().flat_map(|span| unit.uses_in(span)) {
                // A loop may have no turns, and `lookup` reads only one member.
                if used.loops.is_empty() && !used.reference.dormant {
                    let beyond = used.looked_up.map(|key| self.key(unit, used, key));
                    reads.extend(self.follow((module, home), unit, used, beyond.as_slice(), reader));
                }
            }
        }
        false
    }

    /// What a reference is sure to read. The modules are its own and the reader's.
    fn follow(
        &mut self,
        (module, home): (ModuleId, ModuleId),
        unit: &'u Unit<'a>,
        used: &Use<'a>,
        beyond: &[Key],
        reader: &Reader,
    ) -> Vec<Read<'u, 'a>> {
        let (units, path) = (self.units, self.path(unit, used, beyond));
        let read = |unit, node, path: &[Key]| (module, Site::new(unit, node), path.to_vec());
        if let Some((owner, term)) = units.local(unit, used) {
            return vec![read(owner, Node::Term(term), &path)];
        } else if used.is_written_self() {
            return vec![read(unit, Node::Body(unit.block), &path)];
        }
        let Some(target) = units.named(unit, used) else { return Vec::new() };
        let expansion = target.repetition().map(|(_, term)| read(target, Node::Term(term), &[]));
        let is_sure = self.reads_an_instance((module, home), unit, used, target, reader);
        expansion.into_iter().chain(self.inside(module, target, &path).filter(|_| is_sure)).collect()
    }

    /// What a path reads of one instance of a declaration.
    fn inside(&self, module: ModuleId, target: &'u Unit<'a>, path: &[Key]) -> Option<Read<'u, 'a>> {
        let units = self.units;
        let (module, unit, node, path) = match target.symbol() {
            Symbol::Variable(name) => {
                let (caller, call) = units.caller(module)?;
                (caller, call, Node::Term(call.argument(name)?), convertible(target, path))
            }
            Symbol::Module(name) => {
                let [Key::Name(output), rest @ ..] = within_instance(target, path)? else { return None };
                let output = units.get(units.called(target)?, &Symbol::Output(output.clone()))?;
                let child = units.config.child(module, name)?;
                (child, output, Node::Term(output.value()?), convertible(output, rest))
            }
            _ => {
                let (body, inside) =
                    (Node::Body(target.block), within_instance(target, path).unwrap_or_default());
                let is_created = matches!(inside, [key @ Key::Name(_), ..] if Site::new(target, body).member(key).is_none());
                (module, target, body, if is_created { &[] } else { inside })
            }
        };
        Some((module, Site::new(unit, node), path.to_vec()))
    }

    /// Whether a reference reads an instance that exists, and one that counts for the reader's if it is in that block.
    fn reads_an_instance(
        &mut self,
        (module, home): (ModuleId, ModuleId),
        unit: &Unit,
        used: &Use,
        target: &'u Unit<'a>,
        reader: &Reader,
    ) -> bool {
        let units = self.units;
        let mut calls = std::iter::successors(units.caller(home), |(caller, _)| units.caller(*caller));
        let holds_reader = module == home && contains(target.block.span, reader.span);
        let calls_reader = calls.any(|(caller, call)| caller == module && call.symbol() == target.symbol());
        if includes_own_instance(unit, used, target) {
            holds_reader
                || calls_reader
                || unit.symbol() == target.symbol()
                || self.constants.has_instances(target)
        } else {
            !used.reference.guarded && !calls_reader && (!holds_reader || reader.is_uniform)
        }
    }
}
