//! Whether each reference names something, and may stand where it does.

use tflive_engine::Dialect;
use tflive_syntax::{Code, Span};

use super::Checker;
use crate::configuration::names::{GraphLink, NameIndex, Via};
use crate::configuration::problem::{Anchor, HiddenNames, Problem, not_at_destroy_time};
use crate::configuration::{
    AccessKind, Connection, Declaration, Definition, MentionKind, PartName, Reference, Region, Symbol, Target,
};
use crate::finding::Level;

/// Each takes a pass over the names, so one declaration gets no more than this many.
const MOST_SUGGESTIONS: usize = 100;

impl<'a> Checker<'a> {
    /// Checks a reference, and gives the link that it makes.
    pub(super) fn reference(&mut self, reference: &Reference) -> Option<GraphLink> {
        let reported = self.problems.len();
        let mut link = None;
        match &reference.target {
            Target::Symbol(symbol) => link = self.symbol(symbol, reference),
            Target::ScopedLocal(..) | Target::Iterator(..) => {}
            Target::Own => self.own(reference),
            Target::NameOf(of_self) => self.name_of(*of_self, reference.span),
            Target::Count => self.instance_key(reference, "count", PartName::Count, &["index"]),
            Target::Each => self.instance_key(reference, "each", PartName::ForEach, &["key", "value"]),
            Target::Path => self.attribute(reference, "path", &["module", "root", "cwd"]),
            Target::Tool(root) if *root == "tofu" && self.dialect != Dialect::OpenTofu => self.report(
                Problem::new(Code::InvalidReference, reference.span, "`tofu` exists only in OpenTofu")
                    .detail("Write `terraform`, or choose the `opentofu` dialect."),
            ),
            Target::Tool(root) if *root == "caller" => {
                self.report(Problem::next_release(reference.span, "`caller`", self.dialect))
            }
            Target::Tool(root) => self.attribute(reference, root, &["workspace", "applying"]),
            Target::Incomplete(root) => self.report(incomplete(root, reference.span)),
        }
        if self.problems.len() == reported {
            self.at_destroy_time(reference);
        }
        if reference.dormant && !matches!(reference.target, Target::Own | Target::NameOf(_)) {
            self.excuse(reported, "Terraform rejects this as soon as the `dynamic` block has an iteration.");
        } else if matches!(reference.region, Region::Connection { .. }) {
            self.excuse_unused_connection(reported);
        }
        link
    }

    /// Terraform looks at a `connection` block only when there is a provisioner.
    pub(super) fn excuse_unused_connection(&mut self, reported: usize) {
        let connection = self.declaration.part(&PartName::Connection).map(|part| &*part.definition);
        let is_plain =
            matches!(connection, Some(Definition::Connection(Connection::Block { inherit: None, .. })));
        if is_plain && self.declaration.part(&PartName::Provisioners).is_none() {
            self.excuse(reported, "Terraform rejects this as soon as the resource has a provisioner.");
        }
    }

    /// Turns the errors since `reported` into warnings, since Terraform does not look at their text yet.
    fn excuse(&mut self, reported: usize, reason: &str) {
        for problem in self.problems[reported..].iter_mut().filter(|problem| problem.level == Level::Error) {
            problem.level = Level::Warning;
            problem.place.is_latent = true;
            problem.detail = format!("{} {reason}", problem.detail).trim_start().to_owned();
        }
    }

    fn find(&mut self, symbol: &Symbol, span: Span) -> Option<(NameIndex, &'a Declaration)> {
        let names = &self.folders[self.folder].names;
        if let Some((slot, declaration)) = names.find(symbol) {
            return Some((slot, declaration));
        }
        let (code, hidden) = match symbol {
            Symbol::Variable(_) => (Code::UndeclaredVariable, HiddenNames::Anything),
            Symbol::Local(_) => (Code::UndeclaredLocal, HiddenNames::Locals),
            Symbol::Module(_) => (Code::UndeclaredModule, HiddenNames::Anything),
            _ => (Code::UndeclaredResource, HiddenNames::Anything),
        };
        let place = Anchor::lacking(span, self.folder, hidden);
        let mut problem = Problem::new(code, place, format!("`{symbol}` is not declared"));
        let near = (self.problems.len() < MOST_SUGGESTIONS).then(|| names.nearest(symbol)).flatten();
        if let Some(near) = near.filter(|near| *near != self.declaration.symbol) {
            problem = problem.detail(format!("Did you mean `{near}`?"));
        }
        if let Symbol::Local(name) = symbol {
            if self.declaration.part(&PartName::Local(name.clone())).is_some() {
                problem = problem.detail("A scoped local cannot be used in `source` or `version`.");
            } else if self.declaration.scoped_locals().nth(64).is_none() {
                let scoped = self.declaration.scoped_locals().map(|(name, _)| name.as_str());
                if let Some(near) = tflive_engine::closest(name, scoped) {
                    problem = problem.detail(format!("Did you mean `local.{near}`?"));
                }
            }
        }
        self.report(problem);
        None
    }

    fn symbol(&mut self, symbol: &Symbol, reference: &Reference) -> Option<GraphLink> {
        if reference.may_name_own_local() && self.folders[self.folder].names.find(symbol).is_none() {
            self.awaits_name = true;
            return None;
        }
        let (to, target) = self.find(symbol, reference.span)?;
        let mut link = GraphLink { from: Via::Direct, to, output: None };
        match symbol {
            Symbol::Module(name) => link.output = self.output(name, target, reference).map(Box::new),
            Symbol::Variable(_) if *symbol == self.declaration.symbol => return None,
            Symbol::Resource { .. } if *symbol == self.declaration.symbol => {
                let region = reference.region;
                if region.is_after_creation() && !matches!(region, Region::Condition { .. }) {
                    return None;
                }
                let what = "a block's use of its own address";
                self.report(Problem::extension(Code::OwnAddress, reference.span, what));
            }
            Symbol::Resource { .. } => self.outside_check(target, reference.span),
            _ => {}
        }
        Some(link)
    }

    fn outside_check(&mut self, target: &Declaration, span: Span) {
        let (own, other) = (self.declaration.span, target.span);
        let encloses = own.chunk == other.chunk && own.start <= other.start && other.end <= own.end;
        if target.outline.in_check && !encloses {
            let summary = format!("`{}` can be used only inside its `check` block", target.symbol);
            self.report(Problem::new(Code::MisplacedReference, span, summary));
        }
    }

    fn own(&mut self, reference: &Reference) {
        let misplaced = |summary| Problem::new(Code::MisplacedReference, reference.span, summary);
        if !matches!(self.declaration.symbol, Symbol::Resource { .. }) {
            return self.report(misplaced("`self` exists only in resources and data sources"));
        } else if reference.region == Region::Expansion {
            return self
                .report(misplaced("`self` is one instance, so it cannot decide which instances there are"));
        } else if reference.region.is_after_creation() {
            return;
        }
        // Evaluation reports a key that names no argument.
        match reference.steps.first().map(|step| (step.kind, step.span)) {
            Some((AccessKind::Attribute(name), span))
                if self.declaration.part(&PartName::Argument(name.clone())).is_none() =>
            {
                let summary =
                    format!("`self.{}` is not an argument that this block sets", name.escape_debug());
                let problem = Problem::new(Code::UnsetSelfArgument, span, summary)
                    .detail("Other attributes exist only after creation: in a provisioner, a connection or a postcondition.");
                let arguments = self.declaration.arguments().map(|(name, _)| name.as_str());
                self.report(problem.suggest(name, arguments));
            }
            _ => {
                self.report(Problem::extension(Code::SelfInArgument, reference.span, "`self` in an argument"))
            }
        }
    }

    fn name_of(&mut self, of_self: bool, span: Span) {
        self.report(match self.declaration.symbol {
            _ if !of_self => {
                Problem::new(Code::InvalidReference, span, "`nameof` takes `self` and nothing else")
            }
            Symbol::Resource { .. } | Symbol::Module(_) => Problem::extension(Code::Nameof, span, "`nameof`"),
            _ => Problem::new(
                Code::MisplacedReference,
                span,
                "`self` exists only in resources, data sources and module calls",
            ),
        });
    }

    fn instance_key(&mut self, reference: &Reference, root: &str, repetition: PartName, attributes: &[&str]) {
        let argument = if repetition == PartName::Count { "count" } else { "for_each" };
        let summary = if self.declaration.part(&repetition).is_none() {
            format!("`{root}` exists only in a block that has `{argument}`")
        } else if reference.region == Region::Expansion && !self.has_keyed_providers(reference) {
            format!("`{root}` differs between instances, but this needs one value for the whole block")
        } else {
            return self.attribute(reference, root, attributes);
        };
        let span = reference.steps.first().map_or(reference.span, |step| step.span);
        self.report(Problem::new(Code::MisplacedReference, span, summary));
    }

    /// OpenTofu lets each instance of a call pick an instance of a provider.
    fn has_keyed_providers(&self, reference: &Reference) -> bool {
        self.dialect == Dialect::OpenTofu
            && reference.part.is_some_and(|part| part.name == PartName::Providers)
    }

    fn attribute(&mut self, reference: &Reference, root: &str, attributes: &[&str]) {
        if !reference.attribute().is_some_and(|name| attributes.contains(&name.as_str())) {
            let span = reference.steps.first().map_or(reference.span, |step| step.span);
            let summary = format!("`{root}` must be followed by `.{}`", attributes.join("` or `."));
            self.report(Problem::new(Code::InvalidReference, span, summary));
        }
    }

    fn at_destroy_time(&mut self, reference: &Reference) {
        let (Region::Provisioner { on_destroy: true } | Region::Connection { on_destroy: true }) =
            reference.region
        else {
            return;
        };
        let is_allowed = match reference.target {
            Target::Symbol(_) => false,
            Target::Each => reference.is_each_key(),
            _ => true,
        };
        if !is_allowed {
            self.report(not_at_destroy_time(reference.span));
        }
    }

    pub(super) fn mentions(&mut self) {
        for mention in self.declaration.mentions() {
            let Some((to, target)) = self.find(&mention.symbol, mention.span) else { continue };
            let from = match mention.kind {
                // Terraform drops these edges from a block to itself.
                _ if mention.symbol == self.declaration.symbol
                    && !matches!(mention.symbol, Symbol::Module(_)) =>
                {
                    continue;
                }
                MentionKind::DependsOn => Via::DependsOn,
                MentionKind::Trigger => Via::Direct,
                MentionKind::Action | MentionKind::ImportTarget => Via::Unordered,
            };
            self.outside_check(target, mention.span);
            self.links.push(GraphLink { from, to, output: mention.output.clone().map(Box::new) });
        }
    }

    pub(super) fn validations(&mut self) {
        let Some(part) = self.declaration.part(&PartName::Conditions) else { return };
        let Definition::Conditions(conditions) = &*part.definition else { return };
        let variable = &self.declaration.symbol;
        let mut testing = Vec::new();
        self.declaration.visit_references_of(part, &mut |reference| {
            if matches!(&reference.target, Target::Symbol(symbol) if symbol == variable) {
                testing.push(reference.site);
            }
        });
        for formula in conditions.iter().map(|rule| &rule.condition).filter(|it| !testing.contains(&it.site))
        {
            let span = part.span(formula.site, formula.expression.root());
            let summary = format!("this condition must test `{variable}`");
            self.report(Problem::new(Code::InvalidCondition, span, summary));
        }
    }
}

fn incomplete(root: &str, span: Span) -> Problem {
    let detail = match root {
        "var" | "local" | "module" => format!("Write `{root}.NAME`."),
        "data" | "ephemeral" | "resource" => format!("Write `{root}.TYPE.NAME`."),
        _ => format!(
            "A resource is written as `{root}.NAME`, a variable as `var.{root}`, and text needs quotes."
        ),
    };
    Problem::new(Code::InvalidReference, span, format!("`{root}` alone does not refer to anything"))
        .detail(detail)
}
