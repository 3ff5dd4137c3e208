//! Reads a Terragrunt file and those that it includes, in Terragrunt's order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tflive_engine::{Value, evaluate_constant};
use tflive_syntax::{Block, Code, Expr, JsonKind, Name, parse_json, parse_native};

use super::Run;
use super::merge::{Config, Labelled, Strategy, merged_dependencies};
use super::scope::{Scope, Source};
use crate::files::{FileSystem, Unreadable, normalized, relative, source_text};
use crate::finding::{Finding, Place};
use crate::supplied::json_text;

const VALUES_FILE: &str = "terragrunt.values.hcl";

struct Include {
    label: Name,
    /// `None` if its path is unknown or wrong.
    source: Option<Source>,
    is_exposed: bool,
    strategy: Strategy,
}

fn label(block: &Block) -> Name {
    block.labels.first().map(|label| label.text.clone()).unwrap_or_default()
}

impl Run<'_> {
    /// Reports why it cannot be read, at the place that names it.
    pub(super) fn parse(&self, path: &Path, named_at: &Place) -> Option<Source> {
        let bytes = self.files_at(path).read(path).map_err(Unreadable::from);
        let text = bytes.and_then(|bytes| Ok(source_text(&bytes)?.into()));
        let text = text
            .map_err(|cause| {
                self.report(cause.finding(&relative(self.request.folder, path)).at(named_at.clone()))
            })
            .ok()?;
        let is_json = path.extension().is_some_and(|it| it == "json");
        let file = if is_json { parse_json(text, JsonKind::Variables) } else { parse_native(text, None) };
        let source = Source { path: path.into(), file };
        source.file.errors().for_each(|error| {
            self.report(Finding::error(error.code, error.summary.clone()).at(source.place(error.place)))
        });
        Some(source)
    }

    /// A file with its includes merged in.
    pub(super) fn config(&self, path: &Path) -> Config {
        let Some(source) = self.parse(path, &Place::start_of(path)) else { return Config::unknown() };
        self.open.borrow_mut().push(path.to_owned());
        let config = self.with_includes(&source);
        self.open.borrow_mut().pop();
        config
    }

    fn with_includes(&self, source: &Source) -> Config {
        let here = source.folder();
        let mut own = Scope::new(self, source, here);
        own.names.extend(self.values_beside(here).map(|values| ("values", values)));
        let includes: Vec<_> = source.blocks("include").map(|block| self.include(block, &mut own)).collect();
        let sources = || includes.iter().filter_map(|include| Some((include, include.source.as_ref()?)));
        own.includes =
            sources().map(|(include, source)| (include.label.clone(), source.folder().to_owned())).collect();
        let mut included: Vec<_> = sources()
            .map(|(include, source)| {
                let mut scope = Scope::new(self, source, here);
                (scope.names, scope.includes) =
                    (own.names.clone(), vec![(include.label.clone(), source.folder().to_owned())]);
                (include, scope)
            })
            .collect();
        self.set_features(included.iter_mut().map(|(_, scope)| scope).chain([&mut own]).collect());

        let lower: Vec<_> =
            included.iter_mut().map(|(include, scope)| (include.strategy, scope.dependencies())).collect();
        // The unit's locals see an exposed file before the unit's own dependencies are known.
        for ((_, scope), (_, blocks)) in
            included.iter_mut().zip(&lower).filter(|((include, _), _)| include.is_exposed)
        {
            let declared = source.blocks("dependency").map(|block| (label(block), Value::dynamic()));
            let readable =
                blocks.iter().filter(|(_, block, _)| block.get("config_path").is_some()).cloned().collect();
            let resolved = self.outputs_of(&readable, here);
            scope.names.insert(
                "dependency",
                Value::object(declared.chain(resolved.entries().unwrap_or_default().iter().cloned())),
            );
        }
        own.names.extend(exposed(&includes, &mut included).map(|value| ("include", value)));
        let blocks = lower.into_iter().rfold(own.dependencies(), |upper, (strategy, lower)| {
            merged_dependencies(lower, upper, strategy)
        });
        let dependencies = self.outputs_of(&blocks, here);
        for scope in included.iter_mut().map(|(_, scope)| scope).chain([&mut own]) {
            scope.names.insert("dependency", dependencies.clone());
        }
        own.names.extend(exposed(&includes, &mut included).map(|value| ("include", value)));

        includes.iter().rfold(own.config(), |upper, include| {
            let scope = included.iter_mut().find(|(known, _)| std::ptr::eq(*known, include));
            self.merged(
                scope.map_or_else(Config::unknown, |(_, scope)| scope.config()),
                upper,
                include.strategy,
            )
        })
    }

    fn values_beside(&self, folder: &Path) -> Option<Value> {
        let path = folder.join(VALUES_FILE);
        let source = self.kind(&path).and_then(|_| self.parse(&path, &Place::start_of(&path)))?;
        let mut scope = Scope::new(self, &source, folder);
        Some(Value::object(Vec::from_iter(
            source.attributes().map(|it| (it.name.text.clone(), scope.value(it))),
        )))
    }

    fn include<'a>(&self, block: &'a Block, scope: &mut Scope<'a>) -> Include {
        let (settings, place) = (scope.object(block), scope.source.place(block.header()));
        let path = settings.get("path").filter(|path| !path.is_known() || path.as_str().is_some());
        if path.is_none() {
            self.mistake("an `include` block needs a `path`", &place);
        }
        let path: Option<PathBuf> =
            path.and_then(Value::as_str).map(|path| normalized(&scope.here.join(path)));
        let source = path.and_then(|path| self.parse(&path, &place));
        if let Some((source, inner)) =
            source.as_ref().and_then(|source| Some((source, source.blocks("include").next()?)))
        {
            let finding = Finding::error(Code::InvalidUnit, "an included file cannot include another")
                .at(source.place(inner.header()));
            self.report(finding.related(place.clone(), "it is included here"));
        }
        let strategy = match settings.get("merge_strategy").and_then(Value::as_str) {
            None | Some("shallow") => Strategy::Shallow,
            Some("no_merge") => Strategy::None,
            Some("deep") => Strategy::Deep,
            Some(_) => {
                self.mistake("`merge_strategy` must be `shallow`, `deep` or `no_merge`", &place);
                Strategy::Shallow
            }
        };
        Include {
            label: label(block),
            source,
            is_exposed: settings.get("expose").and_then(Value::as_bool) == Some(true),
            strategy,
        }
    }

    /// Later scopes win. A flag is text, but in a file that gives it a bool as its default.
    fn set_features(&self, mut scopes: Vec<&mut Scope>) {
        let defaults = |scope: &mut &mut Scope| -> BTreeMap<Name, Value> {
            let source = scope.source;
            let default =
                |block| (label(block), scope.object(block).get("default").cloned().unwrap_or(Value::null()));
            source.blocks("feature").map(default).collect()
        };
        let declared: Vec<_> = scopes.iter_mut().map(defaults).collect();
        let text = |value: &Value| match value.as_str() {
            None if value.is_wholly_known() => Value::string(json_text(value, false)),
            None => Value::dynamic(),
            Some(_) => value.clone(),
        };
        let mut flags: BTreeMap<_, _> =
            declared.iter().flatten().map(|(name, value)| (name.clone(), text(value))).collect();
        let given = self
            .variable("TG_FEATURE")
            .into_iter()
            .flat_map(|all| all.split(','))
            .filter_map(|it| it.split_once('='));
        flags.extend(given.map(|(name, text)| (name.into(), Value::string(text))));
        for (scope, own) in scopes.into_iter().zip(declared) {
            let flag = |(name, text): (&Name, &Value)| {
                let is_bool = own.get(name).is_some_and(|default| default.as_bool().is_some());
                let value = text
                    .as_str()
                    .filter(|_| is_bool)
                    .map_or(text.clone(), |text| matches!(text, "true" | "1").into());
                (name.clone(), Value::object([("value".into(), value)]))
            };
            scope.names.insert("feature", Value::object(flags.iter().map(flag)));
        }
    }

    /// The attributes of a variables file.
    pub(super) fn variables_in(&self, path: &Path, named_at: &Place) -> Option<Value> {
        let source = self.parse(path, named_at)?;
        let constant = |it: &tflive_syntax::Attribute| {
            Some((it.name.text.clone(), evaluate_constant(&it.expression, it.expression.root()).ok()?))
        };
        source.attributes().map(constant).collect::<Option<Vec<_>>>().map(Value::object)
    }
}

fn exposed(includes: &[Include], included: &mut [(&Include, Scope)]) -> Option<Value> {
    let mut value_of = |include: &Include| {
        let scope = included.iter_mut().find(|(known, _)| std::ptr::eq(*known, include));
        scope.map_or(Value::dynamic(), |(_, scope)| scope.config().to_value())
    };
    match includes {
        [only] if only.label.is_empty() => only.is_exposed.then(|| value_of(only)),
        _ => Some(Value::object(Vec::from_iter(
            includes.iter().filter(|it| it.is_exposed).map(|it| (it.label.clone(), value_of(it))),
        ))),
    }
}

impl<'a> Scope<'a> {
    fn labelled(&mut self, blocks: impl Iterator<Item = &'a Block>) -> Labelled {
        blocks.map(|block| (label(block), self.object(block), self.source.place(block.header()))).collect()
    }

    /// Locals come first, so that they cannot see dependencies.
    fn dependencies(&mut self) -> Labelled {
        if let Some(second) = self.source.blocks("locals").nth(1) {
            self.run.mistake(
                "a Terragrunt file has only one `locals` block",
                &self.source.place(second.header()),
            );
        }
        self.all_locals();
        self.labelled(self.source.blocks("dependency"))
    }

    /// The file's own settings.
    fn config(&mut self) -> Config {
        let (source, dependencies) = (self.source, self.names.get("dependency").cloned());
        let mut config = Config { locals: Some(self.all_locals()), dependencies, ..Config::default() };
        for attribute in source.attributes() {
            let (name, value, place) =
                (&attribute.name.text, self.value(attribute), source.place(attribute.name.span));
            match name.as_str() {
                "inputs" => self.set_inputs(&mut config, attribute, value),
                "remote_state" => config.remote_state = Some((value, place)),
                "generate" if !value.is_known() => config.generate.push((name.clone(), value, place)),
                "generate" => {
                    let entries = value.entries().unwrap_or_default().iter().cloned();
                    config.generate.extend(entries.map(|(label, settings)| (label, settings, place.clone())));
                }
                _ => drop(config.settings.insert(name.clone(), value)),
            }
        }
        config.generate.extend(self.labelled(source.blocks("generate")));
        config.remote_state = self
            .labelled(source.blocks("remote_state"))
            .pop()
            .map(|(_, value, place)| (value, place))
            .or(config.remote_state);
        for block in source.blocks("terraform") {
            let inner = |kinds: &'static [&str]| {
                block.body.blocks().map(|it| &**it).filter(move |it| kinds.contains(&it.kind.text.as_str()))
            };
            config.terraform =
                Some(self.object(block).entries().unwrap_or_default().iter().cloned().collect());
            config.source_place = block.body.attribute("source").map(|it| source.place(it.map.whole()));
            config.extra_arguments = self.labelled(inner(&["extra_arguments"]));
            config.hooks = self.labelled(inner(&["before_hook", "after_hook"]));
            let is_init = |hook: &Value| {
                hook.get("commands")
                    .and_then(Value::items)
                    .is_some_and(|all| all.iter().any(|it| it.as_str() != Some("plan")))
            };
            config.hooks.retain(|(_, hook, place)| {
                place.text[place.range.clone()].starts_with("before") || is_init(hook)
            });
        }
        config
    }

    fn set_inputs(&mut self, config: &mut Config, attribute: &tflive_syntax::Attribute, value: Value) {
        let expression = &attribute.expression;
        let Some(entries) = value.entries() else {
            match value.is_known() && !value.is_null() {
                true => {
                    self.run.mistake("`inputs` must be an object", &self.source.place(attribute.map.whole()))
                }
                false => config.unknown_inputs = Some(value).filter(|value| !value.is_known()),
            }
            return;
        };
        // An object that is written out, or is an argument of `merge`, tells where an input is.
        let outermost = match &expression[expression.root()] {
            Expr::Call(call) => call.arguments.to_vec(),
            _ => vec![expression.root()],
        };
        let objects: Vec<_> = outermost
            .iter()
            .filter_map(|id| if let Expr::Object(it) = &expression[*id] { Some(it) } else { None })
            .collect();
        for (name, member) in entries {
            let item = objects.iter().rev().find_map(|object| object.constant_item(expression, name));
            let written = item.map_or((attribute.name.span, expression.root()), |item| {
                (attribute.map.span(item.key), item.value)
            });
            let member = member.clone().with_marks(value.marks());
            self.bind(format!("inputs.{name}"), attribute, written, &member);
            config.inputs.insert(name.clone(), (member, self.source.place(written.0)));
        }
    }
}
