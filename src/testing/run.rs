//! Plans and applies one run, or takes its verdict over from before an edit.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tflive_config::address::ObjectPath;
use tflive_config::files::relative;
use tflive_config::finding::{Finding, Level, Place};
use tflive_config::supplied::{Assignment, Settings, Trial};
use tflive_config::test_file::{Run, names_after};
use tflive_config::{Configuration, Symbol};
use tflive_engine::Value;
use tflive_queries::View;
use tflive_syntax::{Code, Name};

use super::file::{FileRunner, Outputs};
use super::outcome::Outcome;
use super::variables::Lack;
use super::{Status, Tests, assertions};
use crate::copies::without_copies;
use crate::location::Locator;
use crate::{Diagnostic, Entry, Error, Location};

type State = Arc<BTreeMap<ObjectPath, Value>>;

#[derive(Clone)]
pub(super) struct Verdict {
    pub status: Status,
    pub diagnostics: Vec<Diagnostic>,
    /// The references in its assertions, placed from the start of the run.
    pub values: Vec<(Range<usize>, String)>,
    /// The run is not reported at all.
    pub is_absent: bool,
}

/// All that a verdict depends on, but for the module.
#[derive(PartialEq)]
struct Inputs {
    text: String,
    variables: Vec<(Name, Value)>,
    runs: Vec<(Name, Outputs)>,
    trial: Trial,
}

pub(super) struct Remembered {
    inputs: Inputs,
    /// Where the run stood, which its diagnostics tell.
    place: Place,
    verdict: Verdict,
    outputs: Option<Outputs>,
    state: State,
    has_invented: bool,
    /// What its module was last evaluated with.
    pub evaluated: Settings,
}

impl Remembered {
    /// Its diagnostics follow the run through an edit of its file. `None` if one points elsewhere in that file.
    fn moved_to(mut self, place: Place, tests: &Tests) -> Option<Self> {
        let (old, snapshot) =
            (std::mem::replace(&mut self.place, place.clone()), tests.snapshot(&Name::default()));
        let mut moved = |location: &Location| {
            let (own, shifted) = (location.range(), |at: usize| at - old.range.start + place.range.start);
            match location.place.path == old.path && old != place {
                true => old.range.contains(&own.start).then(|| {
                    Locator::new(&snapshot)
                        .locate(&Place { range: shifted(own.start)..shifted(own.end), ..place.clone() })
                        .seen_from(tests.root())
                }),
                false => Some(location.clone()),
            }
        };
        self.verdict.diagnostics =
            self.verdict.diagnostics.iter().map(|it| it.relocated(&mut moved)).collect::<Option<_>>()?;
        Some(self)
    }
}

impl Verdict {
    pub fn of(status: Status) -> Self {
        Self { status, diagnostics: Vec::new(), values: Vec::new(), is_absent: false }
    }

    pub fn absent() -> Self {
        Self { is_absent: true, ..Self::of(Status::Skip) }
    }

    pub fn with(tests: &Tests, status: Status, module: &Name, findings: &[Finding]) -> Self {
        Self { diagnostics: tests.diagnostics(module, findings), ..Self::of(status) }
    }

    pub fn undecided(tests: &Tests, place: Place, cause: &str) -> Self {
        let finding = Finding::error(Code::UndecidedRun, "this run is undecided")
            .level(Level::Warning)
            .detail(cause)
            .at(place);
        Self::with(tests, Status::Undecided, &Name::default(), &[finding])
    }
}

impl FileRunner<'_> {
    /// Also says whether it had to be evaluated.
    pub(super) fn take_run(&mut self, position: usize) -> Result<(Verdict, bool), Error> {
        let (file, run) = (self.file, &self.file.runs[position]);
        let (module, place) = (run.module.clone().unwrap_or_default(), file.source.place(run.span));
        if !module.is_empty() && !module.starts_with("./") && !module.starts_with("../") {
            return Ok((
                Verdict::undecided(
                    self.tests,
                    file.source.place(run.header),
                    "Its module comes from a registry.",
                ),
                false,
            ));
        }
        let name = relative(self.tests.root(), &file.source.path);
        let key = format!(
            "test.{}.{}",
            name.rsplit_once(".tftest.").map_or(&*name, |it| it.0).replace('/', "."),
            run.name
        );
        let config = self.tests.session(&module, &key, None)?.view().config.clone();
        let is_declared = |name: &Name| {
            config.declaration(Configuration::ROOT_FOLDER, &Symbol::Variable(name.clone())).is_some()
        };
        let trial = self.trial_of(position, &config);
        let broken = trial
            .providers
            .values()
            .flat_map(|group| group.defaults.values())
            .any(|mock| !mock.mistakes.is_empty());
        let assigned = match self.assignments(run, is_declared) {
            Ok(assigned) if !broken => assigned,
            Ok(_) | Err(Lack::Skipped) => return Ok((Verdict::of(Status::Skip), false)),
            Err(Lack::Mistakes(findings)) => {
                return Ok((Verdict::with(self.tests, Status::Error, &module, &findings), true));
            }
        };
        drop(config);
        let named = run.assertions.iter().flatten().flat_map(|it| names_after(&it.expression, "run"));
        let inputs = Inputs {
            text: place.text[place.range.clone()].to_owned(),
            variables: assigned.iter().map(|(name, (value, _))| (name.clone(), value.clone())).collect(),
            runs: named
                .filter_map(|(name, _)| Some((name.clone(), self.outputs.get(name)?.clone())))
                .collect(),
            trial,
        };
        let slot = (file.source.path.clone(), run.name.clone(), self.trial.is_second_world);
        let is_current = |known: &Remembered| {
            let trial =
                Trial { has_invented: known.inputs.trial.has_invented.clone(), ..inputs.trial.clone() };
            (&known.inputs.text, &known.inputs.variables, &known.inputs.runs, &known.inputs.trial)
                == (&inputs.text, &inputs.variables, &inputs.runs, &trial)
                && file.source.path.extension().is_none_or(|it| it != "json")
        };
        let kept = self
            .tests
            .remembered
            .remove(&slot)
            .filter(is_current)
            .and_then(|known| known.moved_to(place.clone(), self.tests));
        let is_evaluated = kept.is_none();
        let result = kept.map_or_else(|| self.evaluate_run(run, inputs, assigned), Ok)?;
        self.trial.has_invented.fetch_or(result.has_invented, Ordering::Relaxed);
        self.states.insert(run.state_key.clone(), result.state.clone());
        self.outputs.extend(result.outputs.clone().map(|outputs| (run.name.clone(), outputs)));
        let verdict = result.verdict.clone();
        self.tests.remembered.insert(slot, result);
        Ok((verdict, is_evaluated))
    }

    /// Those of the file that the module or the assertions use, and over them the run's own.
    fn assignments(
        &mut self,
        run: &Run,
        is_declared: impl Fn(&Name) -> bool,
    ) -> Result<BTreeMap<Name, (Value, Place)>, Lack> {
        let (file, mut assigned) = (self.file, BTreeMap::new());
        let of_file =
            file.variables.iter().map(|it| &it.name.text).chain(file.declared.iter().map(|it| &it.name));
        let is_of_file = |name: &Name| of_file.clone().any(|own| own == name);
        let asserted = run
            .assertions
            .iter()
            .flatten()
            .flat_map(|it| names_after(&it.expression, "var"))
            .map(|(name, _)| name);
        let used = of_file
            .clone()
            .filter(|name| is_declared(name))
            .chain(asserted.filter(|name| !is_declared(name) || is_of_file(name)));
        for name in used.filter(|name| run.variables.iter().all(|own| own.name.text != **name)) {
            assigned.extend(self.variable(name).transpose()?.map(|found| (name.clone(), found)));
        }
        for attribute in &run.variables {
            assigned.insert(
                attribute.name.text.clone(),
                (self.evaluate(attribute)?, file.source.place(attribute.name.span)),
            );
        }
        Ok(assigned)
    }

    /// A mock stands in only for a provider that the module itself names.
    fn trial_of(&self, position: usize, config: &Configuration) -> Trial {
        let (mocks, run, root) = (&self.file.mocks.0, &self.file.runs[position], Configuration::ROOT_FOLDER);
        let is_named = |name: &Name| {
            config.required_providers(root).any(|(own, _)| own == name)
                || config.declarations(root).any(|it| {
                    let passed = it.outline.providers.iter().flatten().map(|(_, own)| own);
                    let own = if let Symbol::Provider(own) = &it.symbol {
                        Some(own)
                    } else {
                        it.outline.provider.as_ref()
                    };
                    passed.chain(own).any(|provider| provider.name == *name)
                })
        };
        let by_name = || mocks.keys().flatten().map(|name| (name.clone(), name.clone())).collect();
        let pairs: Vec<_> = run.providers.clone().unwrap_or_else(by_name);
        let providers = pairs
            .into_iter()
            .filter(|(own, _)| is_named(&own.name))
            .filter_map(|(own, given)| Some((own, mocks.get(&Some(given))?.clone())));
        Trial {
            run: position,
            providers: providers.collect(),
            overrides: [&run.overrides.0, mocks]
                .map(|all| all.get(&None).map(|group| group.overrides.clone()).unwrap_or_default()),
            prior: self.states.get(&run.state_key).cloned().unwrap_or_default(),
            replaced: run.replaced.clone(),
            has_invented: Arc::default(),
            ..self.trial.clone()
        }
    }

    fn evaluate_run(
        &mut self,
        run: &Run,
        inputs: Inputs,
        assigned: BTreeMap<Name, (Value, Place)>,
    ) -> Result<Remembered, Error> {
        let (module, source) = (run.module.clone().unwrap_or_default(), &self.file.source);
        let mut settings = self.tests.settings();
        settings.assignments.extend(self.variables.files.iter().cloned().map(Assignment::File));
        settings.assignments.extend(
            assigned.into_iter().map(|(name, (value, place))| Assignment::Evaluated(name, value, place)),
        );
        let mut outcome = Outcome::default();
        for is_applying in [false, true].into_iter().take(1 + usize::from(run.applies)) {
            let trial = Arc::new(Trial { is_applying, ..inputs.trial.clone() });
            let reader = self
                .tests
                .session(&module, "", Some(Settings { trial: Some(trial.clone()), ..settings.clone() }))?
                .reader();
            outcome = reader.read(|view| Outcome::of(view, &trial, run, source)).map_err(Error::cancelled)?;
            self.tests.coverage.note(self.tests.modules[&module].view(), &outcome);
            if !outcome.errors.is_empty() || outcome.doubt.is_some() {
                break;
            }
        }
        let snapshot = self.tests.snapshot(&module);
        let names = |runs: fn(&Outputs) -> &Value| {
            let runs = Value::object(
                inputs.runs.iter().map(|(name, outputs)| (name.clone(), runs(outputs).clone())),
            );
            Value::object([
                ("run".into(), runs),
                ("var".into(), Value::object(inputs.variables.iter().cloned())),
            ])
        };
        let variables =
            inputs.variables.iter().filter_map(|(name, _)| snapshot.value_at(&format!("var.{name}")).ok());
        let names =
            [names(|it| &it.values), without_copies(&names(|it| &it.shown), variables.map(|it| it.0))];
        let mut values = Vec::new();
        if outcome.errors.is_empty() && outcome.doubt.is_none() {
            values = snapshot.read(|view| assertions::judge(view, run, source, &names, &mut outcome))?;
        }
        let verdict = match &outcome {
            Outcome { errors, .. } if !errors.is_empty() => {
                Verdict::with(self.tests, Status::Error, &module, &[&errors[..], &outcome.failures].concat())
            }
            Outcome { doubt: Some(cause), .. } => {
                Verdict::undecided(self.tests, source.place(run.header), cause)
            }
            Outcome { failures, .. } => Verdict::with(
                self.tests,
                if failures.is_empty() { Status::Pass } else { Status::Fail },
                &module,
                failures,
            ),
        };
        let (view, has_ended) =
            (self.tests.modules[&module].view(), matches!(verdict.status, Status::Pass | Status::Fail));
        let state =
            if run.applies && has_ended { Arc::new(state_of(view)) } else { inputs.trial.prior.clone() };
        let has_invented = inputs.trial.has_invented.load(Ordering::Relaxed);
        Ok(Remembered {
            place: source.place(run.span),
            verdict: Verdict { values, ..verdict },
            outputs: has_ended.then(|| outputs_of(view)),
            state,
            has_invented,
            inputs,
            evaluated: self.tests.modules[&module].settings().clone(),
        })
    }
}

fn state_of(view: &View) -> BTreeMap<ObjectPath, Value> {
    let managed = view.results.iter().filter(|summary| summary.symbol.is_managed());
    let instances =
        managed.flat_map(|summary| summary.instances.iter().map(move |instance| (summary, instance)));
    instances
        .map(|(it, instance)| {
            (ObjectPath::of(&it.module, &it.symbol, &instance.key), Value::object(it.attributes(instance)))
        })
        .collect()
}

fn outputs_of(view: &View) -> Outputs {
    let outputs =
        view.results.iter().filter(|it| it.module.is_root() && matches!(it.symbol, Symbol::Output(_)));
    let secrets = [view.secrets.clone()].into();
    let both = outputs.filter_map(|summary| {
        let (entry, name) = (Entry::at(summary, 0, &secrets)?, summary.symbol.name());
        Some((
            (name.clone(), entry.part(&tflive_config::PartName::Value)??.clone()),
            (name.clone(), entry.value()?.0),
        ))
    });
    let (values, shown): (Vec<_>, Vec<_>) = both.unzip();
    Outputs { values: Value::object(values), shown: Value::object(shown) }
}
