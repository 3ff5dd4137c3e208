//! Scoped locals: what is reached through them, and the rules that they must keep.

use rustc_hash::{FxHashMap, FxHashSet};
use tflive_syntax::{Code, Name, Span};

use super::Checker;
use crate::configuration::graph::components;
use crate::configuration::names::{GraphLink, Via};
use crate::configuration::problem::Problem;
use crate::configuration::{Part, PartName, Reference, Region, SiteId, Symbol, Target};

/// What the references of one declaration say about its scoped locals.
#[derive(Default)]
pub(super) struct ScopedLocals<'a> {
    block: FxHashMap<&'a Name, Local<'a>>,
    /// The references to the block's locals from its other parts.
    uses: Vec<Use<'a>>,
    /// The references to locals of `dynamic` blocks.
    dynamic: Vec<Reference<'a>>,
}

#[derive(Default)]
struct Local<'a> {
    links: Vec<GraphLink>,
    locals: Vec<&'a Name>,
    /// Its first use of `count`, `each` or `self`.
    per_instance: Option<Span>,
}

struct Use<'a> {
    name: &'a Name,
    span: Span,
    via: Via,
    region: Region,
}

impl<'a> ScopedLocals<'a> {
    /// The locals that one needs, itself first, less those already `seen`.
    fn reach(&self, name: &'a Name, seen: &mut FxHashSet<&'a Name>) -> Vec<&Local<'a>> {
        let (mut reached, mut stack) = (Vec::new(), vec![name]);
        while let Some(name) = stack.pop() {
            if let Some(local) = self.block.get(name).filter(|_| seen.insert(name)) {
                stack.extend(&local.locals);
                reached.push(local);
            }
        }
        reached
    }
}

impl<'a> Checker<'a> {
    /// Files a reference's link under the piece of the declaration that Terraform's graph gives it to.
    pub(super) fn place_link(
        &mut self,
        reference: &Reference<'a>,
        link: Option<GraphLink>,
        locals: &mut ScopedLocals<'a>,
    ) {
        let is_call = matches!(self.declaration.symbol, Symbol::Module(_));
        let part = reference.part;
        let via = match part.map(|part| (&part.name, part)) {
            Some((PartName::Local(name), _)) => {
                let local = locals.block.entry(name).or_default();
                match reference.target {
                    Target::ScopedLocal(other, _) => local.locals.push(other),
                    Target::Count | Target::Each | Target::Own => {
                        _ = local.per_instance.get_or_insert(reference.span)
                    }
                    _ => local.links.extend(link.clone()),
                }
                let from = if is_call { Via::Unordered } else { Via::ScopedLocal };
                return self.links.extend(link.map(|link| GraphLink { from, ..link }));
            }
            Some((PartName::Argument(_), part)) if is_call => {
                Via::Argument(self.declaration.parts.partition_point(|other| other.name < part.name) as u32)
            }
            _ if link.is_some() && reference.in_dynamic_local => Via::ScopedLocal,
            _ => Via::Direct,
        };
        match reference.target {
            Target::ScopedLocal(name, None) => {
                locals.uses.push(Use { name, span: reference.span, via, region: reference.region });
            }
            Target::ScopedLocal(..) => locals.dynamic.push(reference.clone()),
            _ => self.links.extend(link.map(|link| GraphLink { from: via, ..link })),
        }
    }

    pub(super) fn scoped_locals(&mut self, locals: &ScopedLocals<'a>) {
        for used in locals.uses.iter().filter(|used| used.region == Region::Expansion) {
            let reached = locals.reach(used.name, &mut FxHashSet::default());
            if let Some(cause) = reached.iter().find_map(|local| local.per_instance) {
                let summary = format!("`local.{}` differs between instances", used.name);
                let detail = "`count`, `for_each` and `providers` can use only the locals that do not depend on the instance.";
                let problem = Problem::new(Code::MisplacedReference, used.span, summary).detail(detail);
                self.report(problem.related(cause, "it depends on the instance here"));
            }
        }
        // Each argument of a call is a node of its own, which depends on what its locals name.
        if matches!(self.declaration.symbol, Symbol::Module(_)) {
            for uses in locals.uses.chunk_by(|a, b| a.via == b.via) {
                let mut seen = FxHashSet::default();
                let reached = uses.iter().flat_map(|used| locals.reach(used.name, &mut seen));
                let links = reached.flat_map(|local| &local.links);
                self.links.extend(links.map(|link| GraphLink { from: uses[0].via, ..link.clone() }));
            }
        }
        let same_part =
            |a: &Reference, b: &Reference| a.part.map(|part| &part.name) == b.part.map(|part| &part.name);
        for references in locals.dynamic.chunk_by(same_part) {
            references[0].part.into_iter().for_each(|part| self.dynamic_cycles(part, references));
        }
    }

    /// The locals of `dynamic` blocks are no queries, so evaluation would not find their cycles.
    fn dynamic_cycles(&mut self, part: &Part, references: &[Reference]) {
        let mut sites = FxHashMap::default();
        part.visit_formulas(&mut |nested| {
            if let Some((dynamic, position)) = nested.dynamics.last().zip(nested.defines) {
                sites.insert((dynamic.site, &dynamic.locals[position].0), nested.formula.site);
            }
        });
        let mut edges = vec![Vec::new(); part.sites.len()];
        for reference in references {
            if let Target::ScopedLocal(name, Some(block)) = reference.target {
                edges[reference.site.0 as usize].push(sites[&(block, name)].0);
            }
        }
        let names: FxHashMap<_, _> = sites.into_iter().map(|((_, name), site)| (site.0, name)).collect();
        for mut cycle in components(&edges) {
            cycle.sort_unstable();
            let members: Vec<_> = cycle.iter().map(|site| format!("`local.{}`", names[site])).collect();
            let summary = format!("{} depends on itself", members[0]);
            let problem = Problem::new(Code::Cycle, part.site(SiteId(cycle[0])).name, summary);
            self.report(problem.detail(format!("These locals need each other: {}.", members.join(", "))));
        }
    }
}
