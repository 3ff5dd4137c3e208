//! Why a value is unknown, found by following what its node read.
//!
//! A cause can change while the value stays the same unknown, so it is never kept in a memo's value.

use rustc_hash::FxHashSet;
use tflive_config::address::without_keys;
use tflive_config::finding::{Finding, Level};
use tflive_config::{Configuration, PartName, Symbol};
use tflive_syntax::Code;

use super::Reporter;
use crate::db::{Db, Kind, Loaded, Node, Phase};
use crate::eval::{UnknownCause, value};

/// How many causes a diagnostic names.
const CAUSES_SHOWN: usize = 3;

/// Whether a node's unknowns can be the reason for those of its reader.
pub(crate) fn passes_unknowns(db: &dyn Db, node: Node) -> bool {
    value(db, node).outcome.as_ref().is_ok_and(|found| {
        let has_only_keys = found.is_outline || node.key(db).kind == Kind::Expansion;
        !if has_only_keys { found.value.is_known() } else { found.value.is_wholly_known() }
    })
}

/// Every node upstream through which `passes` holds, the start included, nearest first.
fn upstream(db: &dyn Db, start: Node, passes: impl Fn(Node) -> bool) -> Vec<Node> {
    let (mut found, mut seen) = (vec![start], FxHashSet::from_iter([start]));
    let mut next = 0;
    while let Some(&node) = found.get(next) {
        found.extend(value(db, node).nodes_needed().filter(|read| seen.insert(*read) && passes(*read)));
        next += 1;
    }
    found
}

/// The nodes that bring in the unknowns of `node`, nearest first.
pub(crate) fn causes(db: &dyn Db, node: Node) -> Vec<(Node, &UnknownCause)> {
    let has_unknown_argument = |node| {
        let mut given = value(db, node).nodes_read().filter(|read| read.key(db).kind == Kind::Given);
        given.any(|given| value(db, given).nodes_read().any(|argument| passes_unknowns(db, argument)))
    };
    let nodes = upstream(db, node, |read| passes_unknowns(db, read)).into_iter();
    let unknown_causes = nodes.flat_map(|node| {
        value(db, node).unknown_causes().iter().map(move |unknown_cause| (node, unknown_cause))
    });
    // A read that is deferred for want of an argument has that argument's cause.
    unknown_causes
        .filter(|(node, unknown_cause)| {
            **unknown_cause != UnknownCause::DeferredData || !has_unknown_argument(*node)
        })
        .collect()
}

impl UnknownCause {
    /// Says why the value at `address` is unknown, as a sentence.
    pub fn describe(&self, address: &str) -> String {
        match self {
            Self::UnsetVariable => format!("`{address}` is not set."),
            Self::ModuleNotInstalled => format!("`{address}` is not installed."),
            Self::UnreadData => format!("`{address}` has not been read, and no mock or state gives it."),
            Self::Function(name) if name.starts_with("provider::") => {
                format!("`{address}` calls `{name}`, which only the provider can run.")
            }
            Self::Function(name) => {
                format!("`{address}` calls `{name}`, whose result is not fixed beforehand.")
            }
            Self::OnlyProviderKnows => format!("`{address}` depends on what only a provider can tell."),
            Self::UnknownInstance => format!("`{address}` belongs to a placeholder instance."),
            Self::DeferredData => format!("`{address}` is read only during apply."),
            Self::AfterApply => format!("`{address}` is known only after apply."),
        }
    }

    /// Whether it is unknown in Terraform's own plan as well.
    pub(crate) fn stops_terraform(&self) -> bool {
        match self {
            Self::Function(name) => !name.starts_with("provider::") && !name.ends_with("plantimestamp"),
            other => matches!(other, Self::DeferredData | Self::AfterApply),
        }
    }
}

impl Reporter<'_> {
    pub(super) fn explain_unknown(&self, node: Node, finding: &mut Finding) {
        let causes = causes(self.db, node);
        // An unset variable has an error of its own, and setting it may settle the rest.
        if causes.iter().any(|(_, unknown_cause)| unknown_cause.stops_terraform())
            && causes.iter().all(|(_, unknown_cause)| **unknown_cause != UnknownCause::UnsetVariable)
        {
            finding.level = Level::Extension;
        }
        let mut lines: Vec<_> = (causes.iter().take(CAUSES_SHOWN))
            .map(|(node, unknown_cause)| unknown_cause.describe(&node.key(self.db).address(self.db)))
            .collect();
        if causes.len() > CAUSES_SHOWN {
            lines.push(format!("Other causes: {}.", causes.len() - CAUSES_SHOWN));
        }
        finding.detail = lines.join("\n");
    }

    /// The cause that is best supplied first, and the declaration that brings it in.
    pub(super) fn main_cause(&self, node: Node) -> Option<(UnknownCause, String)> {
        let causes = causes(self.db, node).into_iter();
        causes
            .map(|(node, cause)| (cause.clone(), without_keys(&node.key(self.db).instance.address(self.db))))
            .min()
    }

    /// A list that comes from a resource with no schema may well be a set.
    pub(super) fn excuse_list(&self, node: Node, finding: &mut Finding) {
        let db = self.db;
        let is_unconverted = |node: &Node| {
            let key = node.key(db);
            matches!(key.instance.slot.symbol(db), Symbol::Resource { .. })
                && (key.kind == Kind::Unwritten || matches!(key.part(db), Some(PartName::Argument(_))))
                && key
                    .instance
                    .slot
                    .interface(db)
                    .as_ref()
                    .is_some_and(|interface| interface.schema().is_none())
        };
        if let Some(source) = upstream(db, node, |_| true).into_iter().find(is_unconverted) {
            finding.level = Level::Notice;
            finding.summary =
                "`for_each` is a list here, so the block has one placeholder instance".to_owned();
            finding.detail = format!("A schema may show that `{}` is a set.", source.key(db).address(db));
        }
    }

    /// A module that is written to be called often cannot be planned with its defaults alone. Terraform
    /// validates it all the same, and its author has made no mistake.
    pub(super) fn excuse_defaults(&self, node: Node, finding: &mut Finding) {
        let db = self.db;
        let is_planned = node.key(db).instance.scope.key(db).phase == Phase::Plan;
        if finding.level != Level::Error
            || finding.code == Code::Limit
            || !is_planned
            || !self.awaits_a_caller()
        {
            return;
        }
        let is_default = |node: &Node| {
            let key = node.key(db);
            key.kind == Kind::Variable
                && key.instance.scope.key(db).caller.is_none()
                && key
                    .instance
                    .slot
                    .interface(db)
                    .as_ref()
                    .is_some_and(|interface| interface.outline.default.is_some())
        };
        if upstream(db, node, |_| true).iter().any(is_default) {
            let reason = "This is with the variables' defaults. The module configures no provider, so a caller \
                          is expected to set them; with any variable set, or --strict, this is an error.";
            finding.level = Level::Warning;
            finding.detail = format!("{}\n{reason}", finding.detail).trim_start().to_owned();
        }
    }

    /// Whether the root module requires a provider that it does not configure, and is given no variable.
    fn awaits_a_caller(&self) -> bool {
        let Loaded { config, supplied } = self.sources;
        let Some(root) = self.sources.folder_of(Configuration::ROOT) else { return false };
        let listing = self.db.listing(root);
        !supplied.validates()
            && supplied.variables.names().next().is_none()
            && listing.providers.iter().any(|(name, _)| name != "terraform")
            && listing
                .provider_aliases
                .iter()
                .all(|provider| config.provider_aliases(root).contains(provider))
    }
}
