//! What a test asks of a revision: who has which problem, the values of assertions, and why an unknown is one.

use tflive_config::finding::Finding;
use tflive_config::{ModuleId, PartName, Symbol};
use tflive_engine::{Value, evaluate};
use tflive_syntax::{Code, Diagnostic, Expr, ExprId, Expression};

use super::covers::Question;
use crate::db::{Db, Kind, Node, Phase};
use crate::eval::{Evaluated, UnknownCause, part_node, value};
use crate::report::{Reporter, causes, passes_unknowns};
use crate::summaries::BlockSummary;
use crate::view::View;

/// A problem of one instance, or one of its conditions that is unknown.
pub struct Flaw {
    pub finding: Finding,
    pub module: ModuleId,
    pub symbol: Symbol,
    pub address: String,
    /// It is found while the module is validated.
    pub is_static: bool,
    /// Why it rests on something that Terraform knows and tflive does not.
    pub doubt: Option<String>,
}

/// The value of an expression in an assertion.
pub struct Judged {
    /// `Err` has the mistakes at its own nodes, or none if it needs something that has failed or is not declared.
    pub value: Result<Value, Vec<Diagnostic<ExprId>>>,
    /// With its secrets hidden.
    pub shown: Option<Value>,
    /// As in a [`Flaw`].
    pub doubt: Option<String>,
    /// The root module's declarations that it names.
    pub names: Vec<Symbol>,
}

impl View {
    fn doubt(&self, starts: impl Iterator<Item = Node>) -> Option<String> {
        let db: &dyn Db = &self.db;
        let is_untyped = |node: Node| {
            let (key, interface) = (node.key(db), node.key(db).instance.slot.interface(db).as_ref());
            let is_unlisted = |schema: &tflive_providers::BlockSchema| {
                key.kind == Kind::Unwritten
                    && key
                        .path()
                        .first()
                        .is_some_and(|it| schema.field(it.to_value().as_str().unwrap_or_default()).is_none())
            };
            matches!(key.instance.slot.symbol(db), Symbol::Resource { .. })
                && interface.and_then(|it| it.schema()).is_none_or(is_unlisted)
        };
        let mut all = starts.filter(|node| passes_unknowns(db, *node)).flat_map(|node| causes(db, node));
        let (node, cause) = all.find(|(node, cause)| {
            !cause.stops_terraform() && **cause != UnknownCause::UnknownInstance || is_untyped(*node)
        })?;
        let address = node.key(db).address(db);
        Some(if is_untyped(node) {
            format!("No schema says what `{address}` is.")
        } else {
            cause.describe(&address)
        })
    }

    /// The problems of all instances outside placeholders.
    pub fn flaws(&self) -> Vec<Flaw> {
        let (db, reporter): (&dyn Db, _) = (&self.db, Reporter { db: &self.db, sources: self.sources() });
        let troubled = self.results.all().flat_map(|summary| summary.troubled());
        let of_node = |&node: &Node| {
            let instance = &node.key(db).instance;
            let scope = instance.scope.key(db);
            value(db, node).problems().iter().filter(move |_| scope.phase != Phase::Speculative).map(
                move |problem| Flaw {
                    finding: self
                        .discreet(instance, problem)
                        .placed(reporter.place(&problem.place), |rule| reporter.place(rule)),
                    module: scope.module,
                    symbol: instance.slot.symbol(db).clone(),
                    address: instance.address(db),
                    is_static: scope.phase == Phase::Check,
                    doubt: (problem.code == Code::UnknownInstances)
                        .then(|| self.doubt([node].into_iter()))
                        .flatten(),
                },
            )
        };
        troubled.flat_map(of_node).collect()
    }

    /// One for each instance with a condition that is unknown.
    pub fn unknown_conditions(&self) -> Vec<Flaw> {
        let db: &dyn Db = &self.db;
        let of_block = |summary: &BlockSummary| {
            let interface = summary.unit.slot.interface(db).as_ref()?;
            let (part, declaration) = (
                interface.part(&PartName::Conditions)?,
                self.config.declaration(summary.folder, &summary.symbol)?,
            );
            let is_unknown = |it: &&crate::InstanceValues| {
                summary.part(it, &PartName::Conditions).flatten().is_some_and(|it| !it.is_wholly_known())
            };
            let flaws = summary
                .instances
                .iter()
                .filter(|it| !summary.is_placeholder(it))
                .filter(is_unknown)
                .map(|instance| {
                    let node = part_node(&summary.unit.instance(instance.key.clone()), interface, part)
                        .member(db, &[]);
                    let (address, place) =
                        (summary.address(instance), self.config.place(summary.folder, declaration.header));
                    let finding = Finding::error(
                        Code::InvalidCondition,
                        format!("a condition of `{address}` is unknown"),
                    )
                    .at(place);
                    let (module, doubt) = (summary.unit.scope.key(db).module, self.doubt([node].into_iter()));
                    Flaw { finding, module, symbol: summary.symbol.clone(), address, is_static: false, doubt }
                });
            Some(Vec::from_iter(flaws))
        };
        self.results.iter().filter_map(|summary| of_block(summary)).flatten().collect()
    }

    /// Evaluates a node of an expression in the root module. `names` has `run`, and further members of `var`.
    pub fn judge(&self, expression: &Expression, id: ExprId, names: &Value) -> Judged {
        let (db, Ok(instance)): (&dyn Db, _) = (&self.db, &self.enter("")) else {
            return Judged { value: Err(Vec::new()), shown: None, doubt: None, names: Vec::new() };
        };
        let mut errors = Vec::new();
        let evaluated: Evaluated = self.evaluate_ad_hoc(instance, |evaluator| {
            evaluator.test_names = Some(names.clone());
            evaluate(expression, id, evaluator).inspect_err(|halt| {
                if let tflive_engine::Halt::Errors(found) = halt {
                    errors = found.clone();
                }
            })
        });
        let units = evaluated.reads.iter().filter_map(|read| match read.target {
            crate::eval::ReadTarget::Node(node) => Some(node.key(db).instance.unit()),
            crate::eval::ReadTarget::Interface(unit) => Some(unit),
            _ => None,
        });
        let own = evaluated
            .unknown_causes()
            .iter()
            .find(|cause| !cause.stops_terraform())
            .map(|it| it.describe("the condition"));
        let outputs = expression.nodes().filter_map(|(node, it)| match it {
            Expr::Attribute { base, name }
                if matches!(&expression[*base], Expr::Symbol(root) if root == "output") && node <= id =>
            {
                Some(name)
            }
            _ => None,
        });
        // The judge of secrets does not know `output`, so a secret in any that is named hides all.
        let is_secret = |name: &tflive_syntax::Name| {
            self.secrets.cover(&<_>::default(), &Symbol::Output(name.clone()), &PartName::Value).has_secret()
        };
        let marks = if outputs.into_iter().any(is_secret) {
            tflive_engine::Marks::SENSITIVE
        } else {
            tflive_engine::Marks::NONE
        };
        let cover = self
            .cover_of_expression(Question { instance, place: None, expression }, id, id)
            .or(&crate::Cover::by_name());
        let errors = errors.into_iter().map(|it| Diagnostic {
            summary: super::without_quotations(&it.summary),
            detail: super::without_quotations(&it.detail),
            ..it
        });
        Judged {
            shown: evaluated.value().map(|value| cover.hide(value).with_marks(marks)),
            doubt: own.or_else(|| self.doubt(evaluated.nodes_needed())),
            names: units
                .filter(|unit| unit.scope == instance.scope)
                .map(|unit| unit.slot.symbol(db).clone())
                .collect(),
            value: evaluated.value().cloned().ok_or_else(|| errors.collect()),
        }
    }

    /// Whether a conditional has chosen this node in any revision of a test.
    pub fn has_taken(&self, expression: &Expression, branch: ExprId) -> bool {
        self.db
            .tables()
            .branches
            .get()
            .is_some_and(|taken| taken.lock().contains(&std::ptr::from_ref(&expression[branch]).addr()))
    }
}
