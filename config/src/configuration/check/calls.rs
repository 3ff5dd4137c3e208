//! A module call's arguments, and references to its outputs, against the folders that it leads to.

use tflive_syntax::{Code, Level, Name};

use super::Checker;
use crate::configuration::names::{NameIndex, Names};
use crate::configuration::problem::{Anchor, HiddenNames, Problem};
use crate::configuration::{AccessKind, Declaration, Definition, FolderId, PartName, Reference, Symbol};
use crate::ignored_attributes::ignored_attributes;

impl<'a> Checker<'a> {
    fn children(&self, call: &Name) -> impl Iterator<Item = (FolderId, &'a Names)> + use<'a> {
        let folders = self.folders;
        let children = folders[self.folder].children.get(call).into_iter().flatten();
        children.map(move |&child| (child, &folders[child].names))
    }

    /// The same mistake may show against each of several folders.
    fn report_once(&mut self, problem: Problem) {
        let is_same =
            |known: &Problem| known.place.span == problem.place.span && known.summary == problem.summary;
        if !self.problems.iter().any(is_same) {
            self.report(problem);
        }
    }

    /// Checks the output that a reference picks, and gives it if Terraform's graph can tell that it does.
    pub(super) fn output(&mut self, name: &Name, call: &Declaration, reference: &Reference) -> Option<Name> {
        let (output, span) = reference.member(call).filter(|_| !call.outline.broken)?;
        for (child, names) in self.children(name).filter(|_| !reference.guarded) {
            if names.find(&Symbol::Output(output.clone())).is_none() {
                let summary = format!("`{}` has no output `{}`", call.symbol, output.escape_debug());
                let place = Anchor::lacking(span, child, HiddenNames::Anything);
                let problem = Problem::new(Code::UndeclaredOutput, place, summary);
                self.report_once(problem.suggest(output, labels(names, &names.listing().outputs)));
            }
        }
        let step = match (call.is_repeated(), &reference.steps[..]) {
            (false, [step, ..]) => step,
            (true, [key, step, ..]) if matches!(key.kind, AccessKind::Index(_)) => step,
            _ => return None,
        };
        (step.is_static && matches!(step.kind, AccessKind::Attribute(_))).then(|| output.clone())
    }

    pub(super) fn arguments_of_call(&mut self, name: &Name) {
        let call = self.declaration;
        for (child, names) in self.children(name) {
            let variables = &names.listing().variables;
            let is_unset = |name: &&str| call.part(&PartName::Argument(Name::new(name))).is_none();
            for (argument, part) in call.arguments() {
                let span = part.sites[0].name;
                let Some((_, variable)) = names.find(&Symbol::Variable(argument.clone())) else {
                    let summary = format!("`{}` has no variable `{}`", call.symbol, argument.escape_debug());
                    let place = Anchor::lacking(span, child, HiddenNames::Anything);
                    let problem = Problem::new(Code::UnknownArgument, place, summary);
                    self.report_once(problem.suggest(argument, labels(names, variables).filter(is_unset)));
                    continue;
                };
                if let (Some(constraint), Definition::Formula(formula)) =
                    (&variable.outline.constraint, &*part.definition)
                {
                    for warning in ignored_attributes(&formula.expression, argument, constraint.ty()) {
                        self.report_once(
                            warning.placed(part.span(formula.site, warning.place).into(), |_| None),
                        );
                    }
                }
                if let Some(advice) = &variable.outline.deprecated {
                    let summary = format!("the variable `{argument}` of `{}` is deprecated", call.symbol);
                    let warning = Problem::new(Code::DeprecatedVariable, span, summary).level(Level::Warning);
                    self.report_once(warning.detail(advice.as_str()));
                }
            }
            for (_, variable) in names.listed(variables) {
                let name = variable.symbol.name().as_str();
                if variable.outline.is_required() && is_unset(&name) {
                    let summary = format!("`{}` needs the argument `{name}`", call.symbol);
                    self.report_once(Problem::new(Code::MissingArgument, call.header, summary));
                }
            }
        }
    }
}

fn labels<'a>(names: &'a Names, slots: &'a [NameIndex]) -> impl Iterator<Item = &'a str> {
    slots.iter().map(|&slot| names[slot].symbol.name().as_str())
}
