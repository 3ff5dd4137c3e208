//! The state of one node's evaluation, and its answers to the engine.

use std::path::Path;
use std::sync::Arc;

use salsa::plumbing::AsId;
use tflive_config::address::InstanceKey;
use tflive_config::{Definition, Formula, PartName, SiteId, Symbol};
use tflive_engine::{Dialect, FileError, FileKind, Halt, Host, Memo, Step, Value};
use tflive_providers::ProviderSource;
use tflive_syntax::{Code, ExprId, Expression, Name, Release};

use super::blocks::Iteration;
use super::reads::Reads;
use super::{Evaluated, Found, NodeProblem, Notes, Spot, Stop, UnknownCause};
use crate::db::{Aspect, Db, Def, FileFact, Instance, Interface, Node, Phase, Purpose, ScopeKey};

/// The most problems that one node reports.
const MAX_PROBLEMS: usize = 1_000;

/// Works out the value of one node. It is the engine's `Host`, and answers each reference by asking another node.
pub(crate) struct Evaluator<'db> {
    pub(super) db: &'db dyn Db,
    /// Absent for an expression that no file holds.
    pub(super) node: Option<Node>,
    pub(super) instance: &'db Instance,
    pub(super) scope: &'db ScopeKey,
    pub(super) symbol: &'db Symbol,
    pub(super) interface: &'db Interface,
    /// The part, attribute and reference being evaluated.
    pub(super) part: Option<&'db PartName>,
    pub(super) site: SiteId,
    pub(super) reference: Option<ExprId>,
    is_json: bool,
    /// `self` is the instance as Terraform knows it after creation, not its arguments as written.
    pub(crate) self_is_created: bool,
    /// The enclosing `dynamic` blocks, outermost first.
    pub(super) iterations: Vec<Iteration<'db>>,
    pub(super) dynamic_blocks: usize,
    /// Steps, over all of the node's expressions.
    pub(super) spent: usize,
    /// Those of them that the meter has been told of.
    pub(super) metered: usize,
    /// For hover: a subexpression, and each value it has taken.
    pub(crate) observed: Option<(SiteId, ExprId, Vec<Value>)>,
    /// In an assertion of a test: an object of `run`, and of the `var` that the module does not declare.
    pub(crate) test_names: Option<Value>,
    pub(super) notes: Notes,
    pub(super) reads: Reads,
    /// It met poison while answering the engine, in a place that cannot pass poison on.
    pub(super) is_poisoned: bool,
    /// It is reading only to say what an unknown stands for, so what it meets is no problem and no cause.
    pub(super) is_aside: bool,
}

impl<'db> Evaluator<'db> {
    pub fn new(db: &'db dyn Db, instance: &'db Instance, interface: &'db Interface) -> Self {
        Self {
            db,
            node: None,
            instance,
            scope: instance.scope.key(db),
            symbol: instance.slot.symbol(db),
            interface,
            part: None,
            site: SiteId::default(),
            reference: None,
            is_json: false,
            self_is_created: false,
            iterations: Vec::new(),
            dynamic_blocks: 0,
            spent: 0,
            metered: 0,
            observed: None,
            test_names: None,
            notes: Notes::default(),
            reads: Reads::default(),
            is_poisoned: false,
            is_aside: false,
        }
    }

    pub fn finish(&mut self, found: Result<Found, Halt>) -> Evaluated {
        let found = if self.is_poisoned { Err(Halt::Poison) } else { found };
        let outcome = found.map_err(|halt| match self.absorb(halt) {
            Halt::Poison => Stop::Poison,
            _ => Stop::Failed,
        });
        let is_poisoned = matches!(outcome, Err(Stop::Poison));
        let Notes { problems, reached, unknown_causes, reads_trouble, .. } = &self.notes;
        let has_notes = !problems.is_empty()
            || !reached.is_empty()
            || !unknown_causes.is_empty()
            || is_poisoned
            || *reads_trouble;
        self.notes.poisoned_in_edit = self.db.tables().edits;
        Evaluated {
            outcome,
            reads: self.reads.finish(),
            notes: has_notes.then(|| Box::new(std::mem::take(&mut self.notes))),
        }
    }

    pub(super) fn is_checking(&self) -> bool {
        self.scope.phase == Phase::Check
    }

    pub(super) fn enter(&mut self, def: Def) -> &'db Definition {
        self.part = Some(def.name(self.db));
        def.definition(self.db)
    }

    pub(super) fn formula(&mut self, formula: &Formula) -> Result<Value, Halt> {
        self.subexpression(formula, formula.expression.root())
    }

    pub(super) fn subexpression(&mut self, formula: &Formula, id: ExprId) -> Result<Value, Halt> {
        self.within(formula, |this| tflive_engine::evaluate(&formula.expression, id, this))
    }

    /// Runs the engine on a formula, and turns its errors into problems at that formula.
    pub(super) fn within<T>(
        &mut self,
        formula: &Formula,
        run: impl FnOnce(&mut Self) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
        let outer = (self.site, self.is_json);
        (self.site, self.is_json) = (formula.site, formula.from_json);
        let result = run(self).map_err(|halt| self.absorb(halt));
        (self.site, self.is_json) = outer;
        result
    }

    fn absorb(&mut self, halt: Halt) -> Halt {
        let Halt::Errors(errors) = halt else { return halt };
        for error in errors {
            let spot = self.spot(self.site, Some(error.place));
            self.report(NodeProblem::new(error.code, spot, error.summary).detail(error.detail));
        }
        Halt::Failed
    }

    pub(super) fn spot(&self, site: SiteId, expr: Option<ExprId>) -> Spot {
        match self.part {
            Some(part) => Spot::Site { slot: self.instance.slot, part: part.clone(), site, expr },
            None => Spot::Header(self.instance.slot),
        }
    }

    pub(super) fn problem(&self, site: SiteId, code: Code, summary: impl Into<String>) -> NodeProblem {
        NodeProblem::new(code, self.spot(site, None), summary)
    }

    pub(super) fn report(&mut self, problem: NodeProblem) {
        let has_room = self.notes.problems.len() < MAX_PROBLEMS || problem.code == Code::Limit;
        // A mistake that is met on another turn of a loop is the same one.
        let is_same = |known: &NodeProblem| {
            (known.code, &known.place, &known.related) == (problem.code, &problem.place, &problem.related)
        };
        if has_room && !self.is_aside && !self.notes.problems.iter().any(is_same) {
            self.notes.problems.push(problem);
        }
    }

    pub(super) fn fail<T>(&mut self, problem: NodeProblem) -> Result<T, Halt> {
        self.report(problem);
        Err(Halt::Failed)
    }

    pub(super) fn unknown_cause(&mut self, unknown_cause: UnknownCause) {
        if !self.is_aside && !self.notes.unknown_causes.contains(&unknown_cause) {
            self.notes.unknown_causes.push(unknown_cause);
        }
    }
}

/// Gathers results, going on after a failure to find further mistakes, but stopping at poison.
pub(super) fn all<T>(results: impl Iterator<Item = Result<T, Halt>>) -> Result<Vec<T>, Halt> {
    let (mut values, mut failed) = (Vec::with_capacity(results.size_hint().0), false);
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(Halt::Poison) => return Err(Halt::Poison),
            Err(_) => failed = true,
        }
    }
    if failed { Err(Halt::Failed) } else { Ok(values) }
}

impl Host for Evaluator<'_> {
    fn reference(&mut self, root: &Name, at: ExprId, steps: &[Step]) -> Result<Value, Halt> {
        if self.is_aside
            && let Some(unfollowed) = self.unfollowed(root, steps)
        {
            return Ok(unfollowed);
        }
        self.reference = Some(steps.last().map_or(at, |step| step.at));
        let result = self.resolve(root, at, steps);
        if matches!(result, Err(Halt::Failed)) && !self.iterations.is_empty() && !self.is_aside {
            let spot = self.spot(self.site, self.reference);
            if !self.notes.reached.contains(&spot) {
                self.notes.reached.push(spot);
            }
        }
        self.reference = None;
        result
    }

    fn requires_provider(&mut self, name: &str) -> bool {
        self.listing_of(self.scope.folder).providers.iter().any(|(required, _)| required == name)
    }

    fn is_built_in_provider(&mut self, name: &str) -> bool {
        let source = tflive_engine::find(&self.listing_of(self.scope.folder).providers, name);
        source.is_some_and(|source| *source == ProviderSource::parse("terraform"))
    }

    fn call_provider(&mut self, provider: &str, function: &str, arguments: &[Value]) -> Option<Value> {
        let source = tflive_engine::find(&self.listing_of(self.scope.folder).providers, provider)?;
        tflive_providers::call_function(source, function, arguments, self)
    }

    /// `lookup` reads one member only where the whole map may be in a cycle. Elsewhere it reads all, as Terraform does.
    fn looks_up_by_member(&mut self, root: &Name) -> bool {
        root == "self"
            || self.interface.graph_cycle(self.scope.module).is_some()
            || root == "local" && self.interface.has_locals
    }

    fn block_name(&mut self) -> Option<Name> {
        matches!(self.symbol, Symbol::Resource { .. } | Symbol::Module(_)).then(|| self.symbol.name().clone())
    }

    fn dialect(&self) -> Dialect {
        self.db.tables().dialect
    }

    fn release(&self) -> Release {
        self.db.environment().release
    }

    fn is_json(&self) -> bool {
        self.is_json
    }

    fn shown_folder(&self) -> &Path {
        &self.db.environment().shown_root
    }

    fn working_folder(&self) -> &Path {
        &self.db.tables().root
    }

    fn home_folder(&self) -> Option<&Path> {
        self.db.environment().home.as_deref()
    }

    fn read_file(&mut self, path: &Path) -> Result<Arc<Vec<u8>>, FileError> {
        if self.is_written_while_planning(path) {
            self.unknown_cause(UnknownCause::OnlyProviderKnows);
            return Err(FileError::NotAtHand);
        }
        match self.file_fact(path, Aspect::Contents) {
            FileFact::Contents(contents) => contents.clone(),
            _ => unreachable!("an input keeps its aspect"),
        }
    }

    fn file_kind(&mut self, path: &Path) -> Option<FileKind> {
        match self.file_fact(path, Aspect::Kind) {
            FileFact::Kind(kind) => *kind,
            _ => unreachable!("an input keeps its aspect"),
        }
    }

    fn list_folder(&mut self, path: &Path) -> Result<Arc<[(String, FileKind)]>, FileError> {
        match self.file_fact(path, Aspect::Listing) {
            FileFact::Listing(entries) => entries.clone(),
            _ => unreachable!("an input keeps its aspect"),
        }
    }

    fn deferred_call(&mut self, name: &Name) {
        self.unknown_cause(UnknownCause::Function(name.clone()));
    }

    fn invented_result(&mut self, name: &str) -> Option<Value> {
        let trial = self.trial().filter(|_| !self.is_checking())?;
        self.charge(1);
        trial.result_of(name, (self.instance.address(self.db), self.part, self.site, self.spent))
    }

    fn took_branch(&mut self, expression: &Expression, branch: ExprId) {
        if let Some(branches) =
            self.db.tables().branches.get().filter(|_| self.scope.phase == Phase::Plan && !self.is_aside)
        {
            branches.lock().insert(std::ptr::from_ref(&expression[branch]).addr());
        }
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.db.unwind_if_revision_cancelled();
        self.charge(steps)
    }

    fn wants_terms(&self) -> bool {
        !self.is_checking()
    }

    fn look_aside(&mut self, is_on: bool) -> bool {
        std::mem::replace(&mut self.is_aside, is_on)
    }

    /// Under a step budget each node has to pay for itself.
    fn memo(&self) -> Option<&Memo> {
        // A remembered result depends on the environment, which it has not read itself.
        self.db.environment();
        Some(&self.db.tables().memo).filter(|_| self.db.tables().fallback().step_budget.is_none())
    }

    /// The instances of one block share their loops instead.
    fn memo_owner(&self) -> Option<u64> {
        let mut instances =
            std::iter::successors(Some(self.instance), |inner| inner.scope.key(self.db).caller.as_ref());
        let is_single = instances.all(|instance| instance.key == InstanceKey::None);
        self.node
            .filter(|_| is_single && self.db.tables().purpose == Purpose::Editing)
            .map(|node| node.as_id().as_bits())
    }

    fn observed(&self) -> Option<ExprId> {
        self.observed.as_ref().filter(|(site, ..)| *site == self.site).map(|(_, expr, _)| *expr)
    }

    fn observe(&mut self, value: &Value) {
        if let Some((.., values)) = &mut self.observed {
            values.push(value.clone());
        }
    }
}
