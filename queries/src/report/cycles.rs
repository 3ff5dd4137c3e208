//! Finds the cycles behind poisoned nodes, and tells real ones from those that only Terraform sees.

use rustc_hash::FxHashSet;
use tflive_config::address::Key;
use tflive_config::finding::{Finding, Level};
use tflive_config::{Definition, GraphCycle, GraphCycleId};
use tflive_syntax::{Code, Expr, ExprId, Expression};

use super::Reporter;
use crate::db::{Kind, Node, NodeKey, Phase};
use crate::eval::{ReadTarget, Spot, value};

/// A member of a cycle, and the reference by which it needs the next.
struct Step {
    node: Node,
    address: String,
    reference: Option<Spot>,
    /// The address of the innermost member that holds the reference.
    holder: String,
}

/// The constant keys that lead from a formula's root to the member that holds a subexpression.
fn path_to(expression: &Expression, target: ExprId) -> Vec<Key> {
    let (mut path, mut id) = (Vec::new(), expression.root());
    loop {
        // Children are numbered before their parents, so the first one not before the target holds it.
        let step = match &expression[expression.unwrapped(id)] {
            Expr::Tuple(items) => {
                let index = items.partition_point(|item| *item < target);
                items.get(index).map(|item| (Key::Index(index as u32), *item))
            }
            Expr::Object(object) => {
                let item = object.items.get(object.items.partition_point(|item| item.value < target));
                item.and_then(|item| match &expression[item.key] {
                    Expr::String(name) => Some((Key::Name(name.clone()), item.value)),
                    _ => None,
                })
            }
            _ => None,
        };
        let Some((key, inner)) = step else { return path };
        path.push(key);
        id = inner;
    }
}

impl Reporter<'_> {
    pub(super) fn cycles(&self, troubled: impl Iterator<Item = Node>) -> Vec<Finding> {
        let db = self.db;
        let (mut visited, mut reported) = (FxHashSet::default(), FxHashSet::default());
        let (mut findings, mut real) = (Vec::new(), FxHashSet::<&GraphCycleId>::default());
        for start in troubled.filter(|node| value(db, *node).is_poisoned()) {
            let Some(members) = self.cycle_behind(start, &mut visited) else { continue };
            let steps = self.steps(members);
            real.extend(steps.iter().filter_map(|step| {
                let instance = &step.node.key(db).instance;
                let scope = instance.scope.key(db);
                let interface = instance.slot.interface(db).as_ref()?;
                interface.graph_cycle(scope.module).filter(|_| scope.phase != Phase::Check)
            }));
            // The instances of a block, and of its module, go round the same references.
            let spots: Vec<_> = steps.iter().map(|step| self.spot_of(step)).collect();
            if !spots.iter().all(|spot| reported.contains(spot)) {
                findings.push(self.cycle_finding(&steps));
                reported.extend(spots);
            }
        }
        let mut false_cycles = self.sources.config.graph_cycles();
        false_cycles.retain(|cycle| !cycle.own_address && !real.contains(&cycle.id));
        findings.extend(false_cycles.iter().map(|cycle| self.false_cycle_finding(cycle)));
        findings
    }

    /// Follows last reads from a poisoned node. `None` if they lead to a cycle that was found before.
    fn cycle_behind(&self, start: Node, visited: &mut FxHashSet<Node>) -> Option<Vec<Node>> {
        let (mut trail, mut node) = (Vec::new(), start);
        while visited.insert(node) {
            trail.push(node);
            node = self.poisoned_read(node)?.0;
        }
        let first = trail.iter().position(|member| *member == node)?;
        Some(trail.split_off(first))
    }

    fn poisoned_read(&self, node: Node) -> Option<(Node, Option<Spot>)> {
        let read = value(self.db, node).reads.last()?;
        let ReadTarget::Node(next) = read.target else { return None };
        let key = node.key(self.db);
        let spot = key.part(self.db).zip(read.at).map(|(part, (site, expr))| Spot::Site {
            slot: key.instance.slot,
            part: part.clone(),
            site,
            expr: Some(expr),
        });
        Some((next, spot))
    }

    /// Starts at the smallest address, so that the report is the same wherever the cycle was entered.
    fn steps(&self, members: Vec<Node>) -> Vec<Step> {
        let step = |node: Node| {
            let (address, reference) =
                (node.key(self.db).address(self.db), self.poisoned_read(node).and_then(|(_, spot)| spot));
            let holder = self.holder(node, reference.as_ref()).unwrap_or_else(|| address.clone());
            Step { node, address, reference, holder }
        };
        let mut steps: Vec<_> = members.into_iter().map(step).collect();
        let first =
            (0..steps.len()).min_by_key(|index| (steps[*index].reference.is_none(), &steps[*index].address));
        steps.rotate_left(first.unwrap_or_default());
        steps
    }

    fn holder(&self, node: Node, reference: Option<&Spot>) -> Option<String> {
        let key = node.key(self.db);
        let (Kind::Part(def) | Kind::Written(def), Spot::Site { expr, .. }) = (key.kind, reference?) else {
            return None;
        };
        let Definition::Formula(formula) = &**def.definition(self.db) else { return None };
        let path = path_to(&formula.expression, (*expr)?);
        (path.len() > key.path().len())
            .then(|| NodeKey { path: Some(path.into()), ..key.clone() }.address(self.db))
    }

    fn spot_of(&self, step: &Step) -> Spot {
        step.reference.clone().unwrap_or_else(|| Spot::Header(step.node.key(self.db).instance.slot))
    }

    fn cycle_finding(&self, steps: &[Step]) -> Finding {
        let next = steps.iter().cycle().skip(1);
        let lines: Vec<_> = (steps.iter().zip(next))
            .map(|(step, next)| format!("`{}` needs `{}`", step.holder, next.address))
            .collect();
        let mut finding = Finding::error(Code::Cycle, format!("`{}` depends on itself", steps[0].holder))
            .detail(lines.join(".\n") + ".")
            .at(self.place(&self.spot_of(&steps[0])));
        let references =
            steps.iter().zip(lines).filter_map(|(step, line)| Some((step.reference.as_ref()?, line)));
        finding.related = references.filter_map(|(spot, line)| Some((self.place(spot)?, line))).collect();
        finding
    }

    fn false_cycle_finding(&self, cycle: &GraphCycle) -> Finding {
        let addresses: Vec<_> = (cycle.path.iter())
            .map(|(module, symbol, _)| format!("{}{symbol}", self.sources.config.prefix(*module)))
            .collect();
        let next = addresses.iter().cycle().skip(1);
        let lines: Vec<_> =
            addresses.iter().zip(next).map(|(from, to)| format!("`{from}` refers to `{to}`")).collect();
        let related = cycle
            .path
            .iter()
            .zip(&lines)
            .filter_map(|((.., place), line)| Some((place.clone()?, line.clone())));
        let related: Vec<_> = related.collect();
        let summary =
            format!("Terraform sees a cycle through `{}`, though no value needs itself", addresses[0]);
        let detail = format!("{}.\n`tflive lower` writes this without the cycle.", lines.join(".\n"));
        let place = related.first().map(|(place, _)| place.clone());
        let finding = Finding::error(Code::FalseCycle, summary).level(Level::Extension).detail(detail);
        Finding { related, place, ..finding }
    }
}
