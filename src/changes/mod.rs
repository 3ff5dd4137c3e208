//! What differs between two revisions, or between two projects.

mod baseline;
mod values;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tflive_config::Symbol;
use tflive_config::address::ModuleAddress;
use tflive_config::files::relative;
use tflive_config::finding::Finding;
use tflive_queries::{BlockSummary, Secrets};

pub use self::baseline::Baseline;
use crate::{Diagnostic, Snapshot, Value};

/// The values and diagnostics that differ between two snapshots.
#[derive(Clone, Debug)]
pub struct Changes {
    values: Vec<Change>,
    appeared: Vec<Diagnostic>,
    resolved: Vec<Diagnostic>,
    withheld: bool,
}

/// One value that came, went or differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    address: String,
    action: Action,
    is_instance: bool,
    /// The length of the start of the address that names a variable or a local.
    holder_length: Option<usize>,
    before: Option<Value>,
    after: Option<Value>,
    /// Of a new instance.
    written_after: Option<Value>,
}

/// What happened to the value at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// Only the later snapshot has the address.
    Create,
    /// Both have it, with different values.
    Update,
    /// Only the earlier snapshot has it.
    Delete,
}

impl Snapshot {
    /// What differs from an earlier snapshot of this project, or from one of any other. Within one project
    /// the cost is in proportion to what the edits between them evaluated.
    ///
    /// Instances, locals, and the root module's variables and outputs are compared. A child module's variables
    /// and outputs only pass values on, so they are left out.
    ///
    /// ```
    /// use tflive::{Edit, Options, Project};
    ///
    /// let text = |team| format!("locals {{ tags = {{ Team = \"{team}\", Tier = \"web\" }} }}");
    /// let mut project = Project::in_memory([("main.tf", text("red"))], Options::new())?;
    /// let before = project.snapshot();
    /// project.apply(Edit::new().write("main.tf", text("blue")))?;
    ///
    /// let changes = project.snapshot().changes_since(&before);
    /// let [change] = changes.values() else { panic!("one value has changed") };
    /// assert_eq!(change.address(), "local.tags.Team");
    /// assert_eq!(change.after().and_then(|value| value.as_str()), Some("blue"));
    /// # Ok::<(), tflive::Error>(())
    /// ```
    pub fn changes_since(&self, earlier: &Self) -> Changes {
        let mut pairs = Pairs::new();
        join(&mut pairs, earlier, self);
        Changes::new(earlier, self, &pairs, false)
    }
}

/// The earlier and the later summary of a declaration.
struct Pair {
    old: Option<Arc<BlockSummary>>,
    new: Option<Arc<BlockSummary>>,
    /// Of the revision that `old` is from.
    old_secrets: Secrets,
}

type Pairs = BTreeMap<(ModuleAddress, Symbol), Pair>;

/// Adds the summaries that may differ. A pair that is there already keeps its earlier side.
fn join(pairs: &mut Pairs, earlier: &Snapshot, later: &Snapshot) {
    let address = |summary: &BlockSummary| (summary.module.clone(), summary.symbol.clone());
    let pair = |old| Pair { old, new: None, old_secrets: earlier.secrets.clone() };
    let [old, new] = earlier.results.diff(&later.results);
    for summary in old {
        pairs.entry(address(summary)).or_insert_with(|| pair(Some(summary.clone()))).new = None;
    }
    for summary in new {
        pairs.entry(address(summary)).or_insert_with(|| pair(None)).new = Some(summary.clone());
    }
}

/// The diagnostics of one snapshot that the other lacks. One that has only moved within its file is the same.
fn only_in(snapshot: &Snapshot, other: &Snapshot) -> Vec<Diagnostic> {
    fn identity<'a>(snapshot: &Snapshot, finding: &'a Finding) -> impl Eq + std::hash::Hash + use<'a> {
        let file = finding.place.as_ref().map(|place| relative(&snapshot.root, &place.path));
        (finding.level, finding.code, &finding.summary, file)
    }
    let mut unmatched = HashMap::<_, usize>::new();
    for finding in other.findings.iter() {
        *unmatched.entry(identity(other, finding)).or_default() += 1;
    }
    let mut own = Vec::new();
    for finding in snapshot.findings.iter() {
        match unmatched.get_mut(&identity(snapshot, finding)) {
            Some(count @ 1..) => *count -= 1,
            _ => own.push(finding.clone()),
        }
    }
    Diagnostic::all(snapshot, &own)
}

impl Changes {
    fn new(earlier: &Snapshot, later: &Snapshot, pairs: &Pairs, withheld: bool) -> Self {
        let mut values = Vec::new();
        for Pair { old, new, old_secrets } in pairs.values() {
            let secrets = [old_secrets.clone(), later.secrets.clone()].into();
            values::compare_declaration(old.as_ref(), new.as_ref(), &secrets, &mut values);
        }
        Self { values, appeared: only_in(later, earlier), resolved: only_in(earlier, later), withheld }
    }

    /// The narrowest values that differ, module by module. A set or a sensitive value changes as a whole.
    pub fn values(&self) -> &[Change] {
        &self.values
    }

    /// The diagnostics that only the later snapshot has.
    pub fn appeared(&self) -> &[Diagnostic] {
        &self.appeared
    }

    /// The diagnostics that only the earlier snapshot has.
    pub fn resolved(&self) -> &[Diagnostic] {
        &self.resolved
    }

    /// Whether a [`Baseline`] has put off comparing some or all values until an error is mended.
    pub fn is_partial(&self) -> bool {
        self.withheld
    }
}

impl Change {
    /// Such as `terraform_data.a[0].input.name`. It never holds a key of a sensitive value.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Whether the value came, went or differs.
    pub fn action(&self) -> Action {
        self.action
    }

    /// Whether a whole instance of a resource or data source came or went.
    pub fn is_instance(&self) -> bool {
        self.is_instance
    }

    /// The address of the variable, local or scoped local that the value belongs to, if it belongs to one.
    pub fn variable_or_local(&self) -> Option<&str> {
        Some(&self.address[..self.holder_length?])
    }

    /// The earlier value, unless there was none or it had an error. If one side is sensitive, both are.
    pub fn before(&self) -> Option<&Value> {
        self.before.as_ref()
    }

    /// The later value, unless there is none or it has an error.
    pub fn after(&self) -> Option<&Value> {
        self.after.as_ref()
    }

    /// The same, but for a new instance without the attributes that only its provider sets.
    pub fn written_after(&self) -> Option<&Value> {
        self.written_after.as_ref().or(self.after())
    }
}
