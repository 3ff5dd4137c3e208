//! Whether a value is sure to need a reference, for all variables.
//!
//! Invariant: it errs towards no. That keeps a member among a computed key's candidates, so the worst that
//! can follow is a cycle, and with it a refusal.

use std::collections::HashSet;

use tflive_queries::config::{ModuleId, Symbol, Target};
use tflive_syntax::{Expr, Span};

use super::Hoister;
use super::narrow::{Reader, includes_own_instance, within_instance};
use super::site::{Key, Node, Site};
use super::types::convertible;
use crate::lower::source::{Unit, Use, contains};

/// A longer path comes only from references that extend each other without end.
const MAX_PATH: usize = 16;

/// A value that is read along a path.
type Read<'u, 'a> = (ModuleId, Site<'u, 'a>, Vec<Key>);

impl<'u, 'a> Hoister<'u, 'a, '_> {
    pub(super) fn needs_reader(&mut self, site: &Site<'u, 'a>, path: &[Key], reader: &Reader) -> bool {
        let reaches =
            |&(module, home): &_| self.reaches((module, site.clone(), path.to_vec()), home, reader.span);
        !reader.modules.is_empty() && reader.modules.iter().all(reaches)
    }

    fn reaches(&mut self, start: Read<'u, 'a>, home: ModuleId, goal: Span) -> bool {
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
                        self.follow(module, unit, used, &path, &mut reads);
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
                    let beyond =
                        used.looked_up.map(|key| self.constants.key(unit, key).map_or(Key::Any, Key::Name));
                    self.follow(module, unit, used, beyond.as_slice(), &mut reads);
                }
            }
        }
        false
    }

    /// Adds what a reference is sure to read.
    fn follow(
        &mut self,
        module: ModuleId,
        unit: &'u Unit<'a>,
        used: &Use<'a>,
        beyond: &[Key],
        reads: &mut Vec<Read<'u, 'a>>,
    ) -> Option<()> {
        let (units, path) = (self.units, self.path(unit, used, beyond));
        let mut read =
            |module, unit, node, path: &[Key]| reads.push((module, Site::new(unit, node), path.to_vec()));
        if let Some((owner, term)) = units.local(unit, used) {
            read(module, owner, Node::Term(term), &path);
        } else if used.is_written_self() {
            read(module, unit, Node::Body(unit.block), &path);
        }
        let target = units.named(unit, used)?;
        if let Some((_, term)) = target.repetition() {
            read(module, target, Node::Term(term), &[]);
        }
        match &used.reference.target {
            Target::Symbol(Symbol::Variable(name)) => {
                let (caller, call) = units.caller(module)?;
                read(caller, call, Node::Term(call.argument(name)?), convertible(target, &path));
            }
            Target::Symbol(Symbol::Resource { .. }) if includes_own_instance(unit, used, target) => {
                let (body, inside) =
                    (Node::Body(target.block), within_instance(target, &path).unwrap_or_default());
                let is_created = matches!(inside, [key @ Key::Name(_), ..] if Site::new(target, body).member(key).is_none());
                read(module, target, body, if is_created { &[] } else { inside });
            }
            Target::Symbol(Symbol::Module(name)) if includes_own_instance(unit, used, target) => {
                let [Key::Name(output), rest @ ..] = within_instance(target, &path)? else { return None };
                let output = units.get(units.called(target)?, &Symbol::Output(output.clone()))?;
                read(
                    units.config.child(module, name)?,
                    output,
                    Node::Term(output.value()?),
                    convertible(output, rest),
                );
            }
            _ => {}
        }
        Some(())
    }
}
