//! Why a value is what it is.

mod beyond;

use tflive_queries::UnknownCause;
use tflive_queries::explain::{self, Origin};

use crate::location::Locator;
use crate::{Error, Location, Snapshot, Value};

/// The values that one value was made from, down to their sources.
///
/// It is a graph: a value that several others read is one step, and a cycle leads back to an earlier one.
#[derive(Clone, Debug)]
pub struct Explanation {
    steps: Vec<Step>,
}

/// One value of an [`Explanation`].
#[derive(Clone, Debug)]
pub struct Step {
    address: String,
    value: Option<Value>,
    location: Option<Location>,
    origin: Origin,
    inputs: Vec<usize>,
}

impl Snapshot {
    /// Follows the value at an address to its sources, or to what makes it unknown or fail. The address of a
    /// block followed by `.count` or `.for_each` asks why it has the instances that it has.
    ///
    /// ```
    /// use tflive::{Options, Project};
    ///
    /// let text = "variable \"zone\" {}\nlocals { name = \"web-${var.zone}\" }";
    /// let project = Project::in_memory([("main.tf", text)], Options::new())?;
    /// let explanation = project.snapshot().why("local.name")?;
    ///
    /// let cause = &explanation.steps()[explanation.causes()[0]];
    /// assert_eq!((cause.address(), cause.origin()), ("var.zone", "unset-variable"));
    /// # Ok::<(), tflive::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the address names nothing, or the snapshot is cancelled.
    pub fn why(&self, address: &str) -> Result<Explanation, Error> {
        self.explain(address, 0)
    }

    /// `depth` counts the roots that have led to this one.
    fn explain(&self, address: &str, depth: usize) -> Result<Explanation, Error> {
        if let Some(explanation) = Explanation::of_input(self, address, depth) {
            return Ok(explanation);
        }
        let steps = self.read(|view| view.explain(address))?.map_err(Error::refused)?;
        let mut locator = Locator::new(self);
        let step = |explain::Step { address, value, place, origin, inputs }| {
            let location = place.map(|place| locator.locate(&place));
            Step { address, value: value.map(Value), location, origin, inputs }
        };
        let mut explanation = Explanation { steps: steps.into_iter().map(step).collect() };
        explanation.go_beyond(self, depth);
        Ok(explanation)
    }
}

impl Explanation {
    /// The first is the value that was asked about, and nearer ones come before farther ones.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The positions of the steps that bring in the first one's unknowns or errors, nearest first.
    pub fn causes(&self) -> Vec<usize> {
        // What a failed value read may be unknown as well, but that is not why it failed.
        let has_failed = self.steps[0].value.is_none();
        let passes = |step: &Step| match &step.value {
            Some(value) => !has_failed && !value.is_wholly_known(),
            None => step.origin != Origin::File,
        };
        let (mut reached, mut seen) = (vec![0], vec![false; self.steps.len()]);
        seen[0] = true;
        reached.retain(|_| passes(&self.steps[0]));
        let (mut causes, mut next) = (Vec::new(), 0);
        while let Some(&position) = reached.get(next) {
            let step = &self.steps[position];
            let mut inputs = step.inputs.iter().filter(|input| passes(&self.steps[**input])).peekable();
            let is_cause = match step.origin {
                Origin::Unknown(UnknownCause::DeferredData | UnknownCause::UnknownInstance)
                | Origin::Failed => inputs.peek().is_none(),
                Origin::Unknown(_) | Origin::Error(_) => true,
                _ => false,
            };
            causes.extend(is_cause.then_some(position));
            reached.extend(inputs.filter(|input| !std::mem::replace(&mut seen[**input], true)));
            next += 1;
        }
        causes
    }
}

impl Step {
    /// Its full address. For a file, the path from the root module.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// `None` after an error, and for a file.
    pub fn value(&self) -> Option<&Value> {
        self.value.as_ref()
    }

    /// Where it is written or given.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// The positions in [`Explanation::steps`] of what it read.
    pub fn inputs(&self) -> &[usize] {
        &self.inputs
    }

    /// A code for where it comes from. More may be added, but these keep their meanings:
    ///
    /// - with a value: `expression`, `literal`, `default`, `variable-file`, `flag`, `environment`, `mock`, `state`,
    ///   `linked-root`
    /// - unknown: `unset-variable`, `module-not-installed`, `unread-data`, `deferred-data`, `after-apply`,
    ///   `function`, `placeholder`
    /// - with none: `file`, `error`, `failed`, `cycle`
    pub fn origin(&self) -> &str {
        match &self.origin {
            Origin::Expression => "expression",
            Origin::Literal => "literal",
            Origin::Default => "default",
            Origin::VariableFile => "variable-file",
            Origin::Flag => "flag",
            Origin::Environment => "environment",
            Origin::Mock => "mock",
            Origin::State(_) => "state",
            Origin::Link(_) => "linked-root",
            Origin::File => "file",
            Origin::Unknown(UnknownCause::UnsetVariable) => "unset-variable",
            Origin::Unknown(UnknownCause::ModuleNotInstalled) => "module-not-installed",
            Origin::Unknown(UnknownCause::UnreadData) => "unread-data",
            Origin::Unknown(UnknownCause::DeferredData) => "deferred-data",
            Origin::Unknown(UnknownCause::AfterApply) => "after-apply",
            Origin::Unknown(UnknownCause::OnlyProviderKnows) => "provider",
            Origin::Unknown(UnknownCause::Function(_)) => "function",
            Origin::Unknown(UnknownCause::UnknownInstance) => "placeholder",
            Origin::Error(_) => "error",
            Origin::Failed => "failed",
            Origin::Cycle => "cycle",
        }
    }

    /// The same in a few words, unless its inputs say it all.
    pub fn note(&self) -> Option<String> {
        Some(match &self.origin {
            Origin::Expression | Origin::Failed => return None,
            Origin::Literal | Origin::Default | Origin::Mock | Origin::File => self.origin().to_owned(),
            Origin::VariableFile => "set in this file".to_owned(),
            Origin::Flag => "set by --var".to_owned(),
            Origin::Environment => format!("set by TF_VAR_{}", self.address.trim_start_matches("var.")),
            Origin::Link(link) => {
                let environment =
                    link.environment.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
                format!(
                    "assuming that {}{environment} is applied as it is written",
                    link.root.file_name().unwrap_or_default().display()
                )
            }
            Origin::State(file) => format!("from the state in {file}"),
            Origin::Unknown(UnknownCause::UnsetVariable) => "not set".to_owned(),
            Origin::Unknown(UnknownCause::ModuleNotInstalled) => "not installed".to_owned(),
            Origin::Unknown(UnknownCause::UnreadData) => "not read".to_owned(),
            Origin::Unknown(UnknownCause::DeferredData) => "read during apply".to_owned(),
            Origin::Unknown(UnknownCause::OnlyProviderKnows) => "left to the provider".to_owned(),
            Origin::Unknown(UnknownCause::AfterApply) => "known after apply".to_owned(),
            Origin::Unknown(UnknownCause::Function(name)) => format!("calls {name}"),
            Origin::Unknown(UnknownCause::UnknownInstance) => "in a placeholder instance".to_owned(),
            Origin::Error(summary) => format!("error: {summary}"),
            Origin::Cycle => "needs a cycle".to_owned(),
        })
    }

    /// For one of the [`causes`](Explanation::causes): what is wrong and what would make it known, in sentences.
    pub fn advice(&self) -> Option<String> {
        let address = &self.address;
        let gap = match &self.origin {
            Origin::Unknown(gap) => gap,
            Origin::Error(summary) => return Some(format!("`{address}` has an error: {summary}.")),
            Origin::Failed => return Some(format!("`{address}` has an error, which `tflive check` shows.")),
            _ => return None,
        };
        let remedy = match gap {
            UnknownCause::UnsetVariable => {
                format!(
                    "Pass --var {}=VALUE, or set it in a .tfvars file.",
                    address.trim_start_matches("var.")
                )
            }
            UnknownCause::ModuleNotInstalled => "Run `tflive init`.".to_owned(),
            UnknownCause::UnreadData => {
                "Pass --state, or --mocks with a `mock_data` block for it.".to_owned()
            }
            UnknownCause::DeferredData => {
                "Pass --state that holds the resources it waits for, or drop that dependency.".to_owned()
            }
            UnknownCause::AfterApply => {
                "Pass --state, or --mocks with a `mock_resource` block for it.".to_owned()
            }
            UnknownCause::OnlyProviderKnows => {
                "Set the argument, or run `tflive init` if tflive has no schema of the provider.".to_owned()
            }
            UnknownCause::Function(_) => "Use a variable in its place to fix the value.".to_owned(),
            UnknownCause::UnknownInstance => "Make the block's `count` or `for_each` known.".to_owned(),
        };
        Some(format!("{} {remedy}", gap.describe(address)))
    }
}
