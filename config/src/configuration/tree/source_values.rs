//! Evaluates what must be known before the module tree is: sources, versions and `const` variables.

use rustc_hash::FxHashMap;
use tflive_engine::{Dialect, Halt, Step, StepKind, Type, Value, convert, evaluate, traverse};
use tflive_syntax::{Attribute, Code, Expression, Name, Span};

use super::{Notes, Tree};
use crate::configuration::problem::Problem;
use crate::configuration::{
    ConstantHost, Context, Declaration, Definition, Folders, ModuleId, ModuleSource, Part, PartName, Symbol,
    path_value,
};
use crate::finding::Level;

/// How long a chain of locals and variables may lead to a module's source.
pub const MAX_SOURCE_DEPTH: usize = 32;

/// Why a value is not known yet. The greatest is reported.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Obstacle {
    #[default]
    None,
    Unset(String),
    NotConstant(String),
    TooDeep,
}

/// No value means a mistake that evaluation or the checks report.
type Outcome = (Option<Value>, Obstacle);

pub(super) type Memo = FxHashMap<(ModuleId, Symbol), Outcome>;

/// Follows the locals and variables that a module's source uses.
pub(super) struct Constants<'a> {
    pub tree: &'a Tree,
    pub folders: &'a Folders,
    pub context: &'a Context<'a>,
    pub notes: &'a mut Notes,
    pub memo: &'a mut Memo,
}

impl<'a> Constants<'a> {
    /// A call's `source` or `version`, unless it is null. With no problem, the mistake is reported elsewhere.
    pub fn text(
        &mut self,
        module: ModuleId,
        written: &Attribute,
    ) -> Result<Option<Name>, Option<Box<Problem>>> {
        let (name, span) = (&written.name.text, written.map.whole());
        let problem = match self.evaluate(module, None, &written.expression, 0) {
            (Err(Halt::Errors(errors)), _) => {
                let error = errors.into_iter().next().ok_or(None)?;
                error.placed(written.map.span(error.place).into(), |_| None)
            }
            (Err(_), _) => return Err(None),
            (Ok(value), _) if value.has_marks() => {
                Problem::new(Code::InvalidSource, span, format!("`{name}` cannot be sensitive or ephemeral"))
            }
            (Ok(value), obstacle) if !value.is_known() => self.unknown(name, span, obstacle),
            (Ok(value), _) => match convert(&value, &Type::String) {
                Ok(text) => return Ok(text.as_str().map(Name::new)),
                Err(_) => Problem::new(Code::InvalidSource, span, format!("`{name}` must be a string")),
            },
        };
        Err(Some(Box::new(problem)))
    }

    /// Reports the arguments of a module's `const` variables that are not constant.
    pub fn check_arguments(&mut self, module: ModuleId) {
        let (Some(folder), Some((caller, call))) = (self.tree.folder(module), self.call_of(module)) else {
            return;
        };
        let Some(caller_folder) = self.tree.folder(caller) else { return };
        let names = &self.folders[folder].names;
        for (_, variable) in names.listed(&names.listing().variables).filter(|(_, it)| it.outline.constant) {
            let name = variable.symbol.name();
            let Some(part) = call.part(&PartName::Argument(name.clone())) else { continue };
            let (value, obstacle) = self.named(module, &variable.symbol, 0);
            if value.is_some_and(|value| !value.is_wholly_known())
                && matches!(obstacle, Obstacle::NotConstant(_))
            {
                let problem = self.unknown(name, part.sites[0].name, obstacle);
                self.notes.report(caller_folder, &call.symbol, problem);
            }
        }
    }

    fn unknown(&self, name: &str, span: Span, obstacle: Obstacle) -> Problem {
        let summary = match obstacle {
            Obstacle::Unset(input) => {
                let summary = format!("`{name}` depends on `{input}`, which is not set");
                return Problem::new(Code::UnknownSource, span, summary)
                    .level(Level::Notice)
                    .detail("The module's outputs are unknown until it is.");
            }
            Obstacle::TooDeep => {
                let summary =
                    format!("`{name}` is past the limit of {MAX_SOURCE_DEPTH} chained locals and variables");
                return Problem::new(Code::Limit, span, summary);
            }
            Obstacle::NotConstant(what) => format!("`{name}` must be constant, but it depends on `{what}`"),
            Obstacle::None => format!("`{name}` must be constant"),
        };
        Problem::new(Code::NotConstant, span, summary).detail(match self.context.dialect {
            Dialect::Terraform => "It can use locals, and variables that have `const = true`.",
            Dialect::OpenTofu => "It can use locals and variables.",
        })
    }

    fn declaration(&mut self, module: ModuleId, symbol: &Symbol) -> Option<&'a Declaration> {
        let folder = self.tree.folder(module)?;
        self.notes.evaluated.insert((folder, symbol.clone()));
        let declaration = self.folders[folder].names.find(symbol)?.1;
        (!declaration.outline.broken).then_some(declaration)
    }

    fn call_of(&self, module: ModuleId) -> Option<(ModuleId, &'a Declaration)> {
        let (caller, name) = self.tree.caller(module)?;
        Some((caller, self.tree.call(self.folders, caller, name)?.1))
    }

    fn evaluate(
        &mut self,
        module: ModuleId,
        call: Option<&'a Declaration>,
        expression: &Expression,
        depth: usize,
    ) -> (Result<Value, Halt>, Obstacle) {
        if depth > MAX_SOURCE_DEPTH {
            return (Ok(Value::dynamic()), Obstacle::TooDeep);
        }
        let (context, mut greatest) = (self.context, Obstacle::None);
        let mut host = ConstantHost::new(context, |root: &Name, _, steps: &[Step]| {
            let [Step { kind: StepKind::Attribute(name), .. }, rest @ ..] = steps else {
                return Err(Halt::Failed);
            };
            let (value, obstacle) = self.reference(module, call, (root, name), depth);
            greatest = obstacle.max(std::mem::take(&mut greatest));
            Ok(traverse(&value.ok_or(Halt::Failed)?, rest)?)
        });
        host.block_name = call.map(|call| call.symbol.name().clone());
        let (value, paths_read) = (evaluate(expression, expression.root(), &mut host), host.paths_read);
        self.notes.paths.extend(paths_read);
        (value, greatest)
    }

    /// `call` is the module call whose argument holds the reference.
    fn reference(
        &mut self,
        module: ModuleId,
        call: Option<&Declaration>,
        (root, name): (&str, &Name),
        depth: usize,
    ) -> Outcome {
        let is_scoped = call.is_some_and(|call| call.part(&PartName::Local(name.clone())).is_some());
        let known = match (root, self.tree.module(module).map(|module| &module.source)) {
            ("var", _) => return self.named(module, &Symbol::Variable(name.clone()), depth),
            ("local", _) if !is_scoped => return self.named(module, &Symbol::Local(name.clone()), depth),
            ("path", Some(ModuleSource::Folder { path, .. })) => {
                path_value(name, path, self.context.shown_root)
            }
            ("terraform" | "tofu", _) if name == "workspace" && self.context.dialect == Dialect::OpenTofu => {
                Some(Value::string(self.context.workspace))
            }
            _ => None,
        };
        match known {
            Some(value) => (Some(value), Obstacle::None),
            None => (Some(Value::dynamic()), Obstacle::NotConstant(format!("{root}.{name}"))),
        }
    }

    fn part(
        &mut self,
        module: ModuleId,
        call: Option<&'a Declaration>,
        part: Option<&Part>,
        depth: usize,
    ) -> Outcome {
        let Some(Definition::Formula(formula)) = part.map(|part| &*part.definition) else {
            return Outcome::default();
        };
        let (value, obstacle) = self.evaluate(module, call, &formula.expression, depth + 1);
        (value.ok(), obstacle)
    }

    fn named(&mut self, module: ModuleId, symbol: &Symbol, depth: usize) -> Outcome {
        let key = (module, symbol.clone());
        if let Some(known) = self.memo.get(&key) {
            return known.clone();
        }
        // A cycle finds this failure, and evaluation reports it.
        self.memo.insert(key.clone(), Outcome::default());
        let outcome = match (self.declaration(module, symbol), symbol) {
            (None, _) => Outcome::default(),
            (Some(variable), Symbol::Variable(name)) => self.variable(module, variable, name, depth),
            (Some(local), _) => self.part(module, None, local.part(&PartName::Value), depth),
        };
        self.memo.insert(key, outcome.clone());
        outcome
    }

    fn variable(&mut self, module: ModuleId, variable: &Declaration, name: &Name, depth: usize) -> Outcome {
        let outline = &variable.outline;
        let is_constant = outline.constant || self.context.dialect == Dialect::OpenTofu;
        if !is_constant || outline.sensitive || outline.ephemeral {
            return (Some(Value::dynamic()), Obstacle::NotConstant(variable.symbol.to_string()));
        }
        let given = match self.call_of(module) {
            Some((caller, call)) => {
                self.declaration(caller, &call.symbol);
                let argument = call.part(&PartName::Argument(name.clone()));
                argument.map(|_| self.part(caller, Some(call), argument, depth))
            }
            None => {
                let assigned = self.context.variables.value(name, outline.constraint.as_ref());
                assigned.map(|value| (value.ok(), Obstacle::None))
            }
        };
        match given {
            Some((Some(value), obstacle)) if !(value.is_null() && outline.not_nullable) => {
                match &outline.constraint {
                    Some(constraint) => (constraint.apply(&value).ok(), obstacle),
                    None => (Some(value), obstacle),
                }
            }
            Some((None, obstacle)) => (None, obstacle),
            _ if outline.default.is_some() => (outline.default.clone(), Obstacle::None),
            None if self.tree.caller(module).is_none() => {
                (Some(Value::dynamic()), Obstacle::Unset(variable.symbol.to_string()))
            }
            _ => Outcome::default(),
        }
    }
}
