//! Judges one plan or apply: its errors, the failures that the run expects, and what cannot be known of it.

use std::collections::HashSet;

use tflive_config::address::{ObjectPath, without_last_key};
use tflive_config::finding::{Finding, Level};
use tflive_config::supplied::{InputFile, Trial};
use tflive_config::test_file::Run;
use tflive_config::{Configuration, Mode, ModuleId, PartName, ProviderName, Symbol};
use tflive_engine::Value;
use tflive_providers::{Fit, Inventor, is_invented};
use tflive_queries::{BlockSummary, Flaw, InstanceValues, View};
use tflive_syntax::Code;

#[derive(Default)]
pub(super) struct Outcome {
    pub errors: Vec<Finding>,
    pub failures: Vec<Finding>,
    /// Why the verdict cannot be known.
    pub doubt: Option<String>,
    /// The declarations whose conditions have failed. Terraform evaluates nothing that depends on them.
    pub halted: Vec<(ModuleId, Symbol)>,
    /// The conditions that were false.
    pub false_conditions: Vec<Finding>,
    pub is_applied: bool,
}

/// Whether a declaration depends on another that has halted, at any distance.
pub(super) fn is_downstream(
    config: &Configuration,
    halted: &[(ModuleId, Symbol)],
) -> impl Fn(ModuleId, &Symbol) -> bool {
    let graph = (!halted.is_empty()).then(|| config.graph());
    let ends: HashSet<_> = graph
        .iter()
        .flat_map(|graph| halted.iter().filter_map(|(module, symbol)| graph.node(*module, symbol)))
        .collect();
    move |module, symbol| {
        let Some((graph, start)) =
            graph.as_ref().and_then(|graph| Some((graph, graph.node(module, symbol)?)))
        else {
            return false;
        };
        let (mut pending, mut seen) = (vec![start], HashSet::from([start]));
        while let Some(node) = pending.pop() {
            pending.extend(graph.dependencies(node).filter(|next| seen.insert(*next)));
        }
        ends.iter().any(|end| *end != start && seen.contains(end))
    }
}

impl Outcome {
    pub fn of(view: &View, trial: &Trial, run: &Run, source: &InputFile) -> Self {
        let mut outcome = Self { is_applied: trial.is_applying, ..Self::default() };
        let overrides = trial.overrides.iter().chain(trial.providers.values().map(|group| &group.overrides));
        outcome.errors.extend(overrides.flat_map(|all| all.values().flat_map(|mock| mock.mistakes.clone())));
        let mut flaws = view.flaws();

        let is_of_flaw = |it: &Finding| {
            flaws.iter().any(|flaw| (flaw.finding.code, &flaw.finding.place) == (it.code, &it.place))
        };
        let is_stray_flag = |it: &Finding| it.code == Code::UndeclaredVariable && it.place.is_none();
        outcome.errors.extend(
            view.findings
                .iter()
                .filter(|it| it.level == Level::Error && !is_of_flaw(it) && !is_stray_flag(it))
                .cloned(),
        );
        let is_error = |flaw: &Flaw| {
            matches!(flaw.finding.level, Level::Error | Level::Strict)
                || flaw.finding.code == Code::UnsetVariable
        };
        let is_early = |flaw: &Flaw| {
            flaw.is_static
                || flaw.module == Configuration::ROOT
                    && matches!(flaw.symbol, Symbol::Variable(_))
                    && !flaw.finding.code.is_failed_condition()
        };
        outcome.errors.extend(
            flaws
                .extract_if(.., |flaw| is_early(flaw))
                .filter(is_error)
                .map(|flaw| flaw.finding.level(Level::Error)),
        );
        if outcome.errors.is_empty() {
            flaws.retain(|flaw| !is_overridden(trial, &flaw.address));
            outcome.judge_flaws(view, flaws, trial, run, source);
        }
        outcome.errors.dedup_by(|a, b| (a.code, &a.place) == (b.code, &b.place));
        outcome
    }

    fn judge_flaws(
        &mut self,
        view: &View,
        mut flaws: Vec<Flaw>,
        trial: &Trial,
        run: &Run,
        source: &InputFile,
    ) {
        let is_final = trial.is_applying || !run.applies;
        // Under apply, only what a check says afterwards counts.
        flaws.retain(|flaw| is_final || !matches!(flaw.symbol, Symbol::Check(_)));
        let halts =
            |flaw: &&Flaw| flaw.finding.code.is_failed_condition() && flaw.finding.code != Code::FailedCheck;
        self.halted = flaws.iter().filter(halts).map(|flaw| (flaw.module, flaw.symbol.clone())).collect();
        let halted = self.halted.clone();
        let is_unreached = is_downstream(&view.config, &halted);
        let (unknown, mut met) = (
            view.unknown_conditions().into_iter().filter(|it| !is_overridden(trial, &it.address)),
            HashSet::new(),
        );
        for flaw in flaws
            .into_iter()
            .map(|it| (it, false))
            .chain(unknown.map(|it| (it, true)))
            .filter(|(it, _)| !is_unreached(it.module, &it.symbol))
        {
            let (Flaw { finding, address, doubt, symbol, .. }, is_unknown) = flaw;
            let is_check = matches!(symbol, Symbol::Check(_));
            let names_it = |(own, _): &(Option<String>, _)| {
                own.as_deref().is_some_and(|own| own == address || own == without_last_key(&address))
            };
            let expected = run.expected.iter().position(names_it).filter(|_| is_final);
            match finding.code {
                _ if doubt.is_some() => self.doubt = self.doubt.take().or(doubt),
                _ if is_unknown && trial.is_applying => {
                    self.doubt = Some(format!("A condition of `{address}` needs what a provider computes."))
                }
                _ if is_unknown && !(is_check && is_final) => {}
                code if code.is_failed_condition() || is_unknown => {
                    self.false_conditions.extend((!is_unknown).then(|| finding.clone()));
                    match expected {
                        Some(position) => drop(met.insert(position)),
                        None => self.errors.push(finding.level(Level::Error)),
                    }
                }
                Code::UnknownInstances if trial.is_applying => {
                    self.doubt = Some(format!("The instances of `{address}` need what a provider computes."))
                }
                Code::UnknownInstances => self.errors.push(
                    finding.level(Level::Error).detail("Terraform must know the instances while it plans."),
                ),
                _ if matches!(finding.level, Level::Error | Level::Strict) => {
                    self.errors.push(finding.level(Level::Error))
                }
                _ => {}
            }
        }
        let stands =
            !self.errors.is_empty() && self.errors.iter().all(|it| it.code == Code::FailedValidation);
        let blocks = view.results.iter().filter(|it| !is_unreached(view.module_of(it), &it.symbol));
        for (block, instance) in
            blocks.flat_map(|block| block.instances.iter().map(move |instance| (block, instance)))
        {
            if !block.is_placeholder(instance) && !is_overridden(trial, &block.address(instance)) {
                self.inspect(view, trial, block, instance);
            }
        }
        self.forbid_destruction(view, trial);
        if run.is_partial {
            self.doubt = Some("It plans only a part, with `target` or `refresh-only`.".to_owned());
            self.errors.retain(|_| stands);
        }
        if self.doubt.is_none() && self.errors.is_empty() && is_final {
            let missing = run.expected.iter().enumerate().filter(|(position, _)| !met.contains(position));
            let missing = missing.map(|(_, (_, span))| {
                Finding::error(Code::FailedAssertion, "this was expected to fail, and has not")
                    .at(source.place(*span))
            });
            if trial.is_applying { &mut self.failures } else { &mut self.errors }.extend(missing);
        }
    }

    /// Notes what only the real provider or a downloaded module could tell of an instance.
    fn inspect(&mut self, view: &View, trial: &Trial, block: &BlockSummary, instance: &InstanceValues) {
        let address = block.address(instance);
        let Symbol::Resource { mode, kind, .. } = &block.symbol else {
            let is_missing = block.is_uninstalled && trial.overriding(None, &address).is_none();
            return self.doubt = self
                .doubt
                .take()
                .or(is_missing.then(|| format!("`{address}` is not installed. Run `terraform init`.")));
        };
        let provider = view.provider(block).filter(|name| !name.starts_with("module."));
        let provider = provider.map(|text| match text.split_once('.') {
            Some((name, alias)) => ProviderName { name: name.into(), alias: Some(alias.into()) },
            None => ProviderName { name: text.into(), alias: None },
        });
        let is_mocked = trial.mock(provider.as_ref(), *mode, kind, &address).is_some();
        let mut arguments = block.parts(instance).filter_map(|(part, value)| {
            if let PartName::Argument(name) = part { Some((name, value?)) } else { None }
        });
        let schema = block.resource_type.as_ref().map(|it| it.schema());
        let refusal = match mode {
            Mode::Ephemeral if is_mocked => Some("serve an ephemeral resource"),
            _ if is_mocked
                && block.is_import_target
                && trial.overriding(provider.as_ref(), &address).is_none() =>
            {
                Some("import")
            }
            _ => None,
        };
        if let Some(refusal) = refusal {
            let place = view
                .config
                .declaration(block.folder, &block.symbol)
                .and_then(|it| view.config.place(block.folder, it.header));
            self.errors.push(
                Finding::error(Code::InvalidMock, format!("a mocked provider cannot {refusal}")).at(place),
            );
        }
        let is_local = kind == "terraform_data"
            || *mode == Mode::Managed
                && Inventor::new(false, ()).local(kind, &Value::null(), false).is_some();
        let doubt = if !is_mocked && !is_local {
            // With no default applied, what reads it may have failed for nothing.
            self.errors.retain(|it| it.code == Code::FailedValidation);
            Some(format!("`{address}` needs a provider that is not mocked."))
        } else if trial.is_applying && block.parts.contains(&PartName::Provisioners) {
            Some(format!("`{address}` has a provisioner, which is never run."))
        } else if let Some((name, _)) = arguments
            .clone()
            .find(|(name, _)| schema.is_some_and(|it| it.fit == Fit::SameMajor && it.field(name).is_none()))
        {
            Some(format!(
                "The built-in schema of `{kind}` has no `{name}`. Run `tflive init` after `terraform init`."
            ))
        } else {
            let judged = arguments
                .find_map(|(name, value)| validated_invention(kind, name, value).filter(|_| !is_local));
            judged.map(|name| format!("`{address}` passes a generated string as `{name}`, which the provider may reject. Give it a value in a mock."))
        };
        self.doubt = self.doubt.take().or(doubt);
    }

    fn forbid_destruction(&mut self, view: &View, trial: &Trial) {
        let guarded = view.results.iter().filter(|it| {
            it.outline.lifecycle.as_ref().is_some_and(|it| it.prevent_destroy) && !it.expansion_failed
        });
        for block in guarded.filter(|_| view.config.moves().is_empty()) {
            let is_gone = |old: &&ObjectPath| {
                **old == ObjectPath::of(&block.module, &block.symbol, old.key())
                    && block.instances.iter().all(|it| it.key != *old.key())
            };
            if let Some(gone) = trial.prior.keys().find(|old| is_gone(old)) {
                self.errors.push(Finding::error(
                    Code::InvalidTest,
                    format!("`{gone}` would be destroyed, which `prevent_destroy` forbids"),
                ));
            }
        }
    }
}

/// Nothing is evaluated inside an overridden module.
fn is_overridden(trial: &Trial, address: &str) -> bool {
    let mut targets =
        trial.overrides.iter().flat_map(|all| all.keys()).filter(|target| target.starts_with("module."));
    targets.any(|target| {
        address
            .strip_prefix(target.as_str())
            .is_some_and(|rest| rest.starts_with('.') || rest.starts_with('[') && rest.contains("]."))
    })
}

/// The name under which a made-up string reaches the provider, unless providers take any string there.
fn validated_invention(kind: &str, name: &str, value: &Value) -> Option<String> {
    let is_label = ["tags", "labels", "description", "triggers", "keepers"].contains(&name);
    // Azure parses its identifiers. The others look them up only when they call their service.
    let is_identifier = !kind.starts_with("azur")
        && ["id", "ids", "name", "names"]
            .iter()
            .any(|end| name == *end || name.ends_with(&format!("_{end}")));
    match (value.as_str(), value.items(), value.entries()) {
        _ if is_label => None,
        (Some(text), ..) => {
            (text.get(..8).is_some_and(is_invented) && !is_identifier).then(|| name.to_string())
        }
        (_, Some(items), _) => items.iter().find_map(|item| validated_invention(kind, name, item)),
        (.., Some(entries)) if !matches!(value.unmarked(), Value::Map(_)) => {
            entries.iter().find_map(|(name, it)| validated_invention(kind, name, it))
        }
        _ => None,
    }
}
