//! Keeps hidden values out of messages. The evaluator leaves out only the values that have marks.

use tflive_config::{Definition, Part};
use tflive_syntax::{Code, Expr, ExprId};

use super::covers::Question;
use crate::db::Instance;
use crate::eval::{Evaluated, NodeProblem, Spot};
use crate::view::View;

/// Replaces each string in double quotes, which is how a message gives a value.
pub fn without_quotations(message: &str) -> String {
    let (mut kept, mut letters) = (String::new(), message.chars());
    while let Some(letter) = letters.next() {
        if letter != '"' {
            kept.push(letter);
            continue;
        }
        kept += "(sensitive value)";
        while let Some(quoted) = letters.next().filter(|quoted| *quoted != '"') {
            if quoted == '\\' {
                letters.next();
            }
        }
    }
    kept
}

/// A failed function may repeat its argument in any form, and a suggestion repeats a key.
fn may_quote(problem: &NodeProblem) -> bool {
    matches!(problem.code, Code::FunctionFailed | Code::InvalidArgument)
        || problem.summary.contains('"')
        || problem.detail.contains('"')
        || problem.detail.starts_with("Did you mean")
            && matches!(problem.code, Code::MissingKey | Code::UnsupportedAttribute)
}

const WITHHELD: &str = "Its message is hidden, because it may hold a secret.";

impl View {
    /// A problem of an instance, worded so that it gives no secret away.
    pub(crate) fn discreet(&self, instance: &Instance, problem: &NodeProblem) -> NodeProblem {
        let is_condition = problem.code.is_failed_condition();
        let reads_secret = || {
            let Spot::Site { slot, part, site, expr } =
                problem.related.first().map_or(&problem.place, |(rule, _)| rule)
            else {
                return None;
            };
            let part: &Part =
                self.config.declaration(slot.folder(&self.db), slot.symbol(&self.db))?.part(part)?;
            let site = match &*part.definition {
                Definition::Conditions(rules) if is_condition => {
                    rules.iter().find(|rule| rule.condition.site == *site)?.message.site
                }
                _ => *site,
            };
            let nested = part.formulas().into_iter().find(|nested| nested.formula.site == site)?;
            let question =
                Question { instance, place: Some(&nested), expression: &nested.formula.expression };
            Some(self.reads_secret(question, expr.filter(|_| !is_condition)))
        };
        if (is_condition || may_quote(problem)) && reads_secret() == Some(true) {
            redacted(problem)
        } else {
            problem.clone()
        }
    }

    /// Whether an expression reads a hidden value. In a constructor, only the member that holds `at` counts.
    pub(crate) fn reads_secret(&self, question: Question, at: Option<ExprId>) -> bool {
        let expression = question.expression;
        let is_constructor = |id: ExprId| matches!(expression[id], Expr::Object(_) | Expr::Tuple(_));
        let way_up: Vec<_> = at.into_iter().flat_map(|at| expression.ancestors(at)).collect();
        let member = way_up.iter().rev().take_while(|(parent, _)| is_constructor(*parent)).last();
        let (module, mut tracer) = self.tracer(question);
        let flows = tracer.flows(member.map_or(expression.root(), |(_, member)| *member));
        let flows = [flows, tracer.inspected].concat();
        !flows.is_empty() && self.secrets.of_flows(module, &flows).has_secret()
    }
}

impl Evaluated {
    /// Rewords its problems, for a question that reads a hidden value.
    pub(crate) fn redact(&mut self) {
        let problems = self.notes.iter_mut().flat_map(|notes| &mut notes.problems);
        problems.for_each(|problem| *problem = redacted(problem));
    }
}

/// The same problem, for an expression that reads a hidden value.
pub(super) fn redacted(problem: &NodeProblem) -> NodeProblem {
    let is_safe = problem.detail.is_empty() || !may_quote(problem) && !problem.code.is_failed_condition();
    let detail = if is_safe { &problem.detail } else { WITHHELD };
    NodeProblem { summary: without_quotations(&problem.summary), ..problem.clone() }.detail(detail)
}
