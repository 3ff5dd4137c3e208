//! Gives one notice for all the blocks whose instances are unknown for the same reason.

use std::collections::BTreeMap;

use tflive_config::address::without_keys;
use tflive_config::finding::{Finding, Level};
use tflive_syntax::Code;

use super::Reporter;
use crate::db::Node;

/// How many of the further blocks a notice names.
const BLOCKS_NAMED: usize = 4;

impl Reporter<'_> {
    /// Each finding comes with the node that met it. Those of other kinds stay as they are.
    pub(super) fn merge_placeholders(&self, met: impl Iterator<Item = (Node, Finding)>) -> Vec<Finding> {
        let (mut findings, mut by_cause) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (node, finding) in met {
            let is_notice = finding.level == Level::Notice || !self.sources.supplied.strict;
            match (finding.code == Code::UnknownInstances && is_notice)
                .then(|| self.main_cause(node))
                .flatten()
            {
                Some(cause) => by_cause.entry(cause).or_default().push((node, finding)),
                None => findings.push(finding),
            }
        }
        for ((_, cause), mut group) in by_cause {
            let (_, mut first) = group.remove(0);
            if !group.is_empty() {
                let name = |(node, _): &(Node, Finding)| {
                    format!("`{}`", without_keys(&node.key(self.db).instance.address(self.db)))
                };
                let mut names: Vec<_> = group.iter().take(BLOCKS_NAMED).map(name).collect();
                names.extend(
                    (group.len() > BLOCKS_NAMED).then(|| format!("and {} more", group.len() - BLOCKS_NAMED)),
                );
                first.summary = format!(
                    "`{cause}` leaves {} blocks with a placeholder for their instances",
                    group.len() + 1
                );
                first.detail += &format!("\nBeside this block: {}.", names.join(", "));
            }
            findings.push(first);
        }
        findings
    }
}
