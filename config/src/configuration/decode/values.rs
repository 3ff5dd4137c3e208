//! Variables, outputs, `check` blocks, and the conditions in all of them.

use tflive_engine::Constraint;
use tflive_syntax::{Attribute, Block, BodyKind, Code, Expr};

use super::Decoder;
use super::body::{Sites, blocks_of};
use super::shape::in_attribute;
use crate::configuration::problem::Problem;
use crate::configuration::{Condition, ConditionKind, Definition, PartName};

/// These have a meaning of their own in a `module` block.
const RESERVED_VARIABLES: &[&str] = &[
    "source",
    "version",
    "providers",
    "count",
    "for_each",
    "depends_on",
    "lifecycle",
    "locals",
    "provider",
    "_",
];

impl Decoder<'_> {
    pub(super) fn variable(&mut self, block: &Block) {
        self.reader.only(block, BodyKind::Variable);
        let name = &block.labels[0];
        if RESERVED_VARIABLES.contains(&name.text.as_str()) {
            let summary = format!("a variable cannot be named `{}`", name.text);
            let problem = Problem::new(Code::InvalidName, name.span, summary);
            self.fail(problem.detail("That name has a meaning of its own in a `module` block."));
        }
        self.description_of_value(block);
        self.outline.not_nullable = self.reader.flag(block, "nullable") == Some(false);
        self.outline.constant = self.reader.flag(block, "const") == Some(true);
        if self.outline.constant && (self.outline.sensitive || self.outline.ephemeral) {
            let summary = "a `const` variable cannot be sensitive or ephemeral";
            self.reader.error(Code::ConflictingArguments, block.header(), summary);
        }
        if let Some(default) = block.body.attribute("default") {
            self.default(default);
        }
        self.conditions(block, &[("validation", ConditionKind::Validation)]);
    }

    fn default(&mut self, default: &Attribute) {
        self.formula_part(PartName::Value, default);
        let Some(value) = self.reader.constant(default, default.expression.root()) else {
            self.outline.broken = true;
            return;
        };
        let invalid = |summary| Problem::new(Code::InvalidDefault, default.map.whole(), summary);
        let converted = self.outline.constraint.as_ref().map(|constraint| constraint.apply(&value));
        match converted.unwrap_or(Ok(value)) {
            Ok(value) if value.is_null() && self.outline.not_nullable => {
                self.fail(invalid("the default is null, but `nullable` is false"));
            }
            Ok(value) => self.outline.default = Some(value),
            Err(cause) => {
                let problem = invalid("the default does not fit the variable's type");
                // The cause may name a key of the value.
                let is_shown = !self.outline.sensitive;
                self.fail(if is_shown { problem.detail(format!("The cause: {cause}.")) } else { problem });
            }
        }
    }

    pub(super) fn output(&mut self, block: &Block) {
        self.reader.only(block, BodyKind::Output);
        self.description_of_value(block);
        match self.reader.required(block, "value") {
            Some(value) => self.formula_part(PartName::Value, value),
            None => self.outline.broken = true,
        }
        if let Some(deprecated) = block.body.attribute("deprecated") {
            self.meta().deprecated = Some(deprecated.name.span);
        }
        self.depends_on(block);
        self.conditions(block, &[("precondition", ConditionKind::Precondition)]);
    }

    /// The arguments that variables and outputs share.
    fn description_of_value(&mut self, block: &Block) {
        self.outline.description = self.reader.text(block, "description");
        self.outline.deprecated = self.reader.text(block, "deprecated");
        // A flag that cannot be read was most likely meant to hide the value.
        let is_written = || block.body.attribute("sensitive").is_some();
        self.outline.sensitive = self.reader.flag(block, "sensitive").unwrap_or_else(is_written);
        self.outline.ephemeral = self.reader.flag(block, "ephemeral") == Some(true);
        let Some(ty) = block.body.attribute("type") else { return };
        match Constraint::parse(&ty.expression) {
            Ok(constraint) => self.outline.constraint = Some(constraint),
            Err(error) => self.fail(in_attribute(ty, &error)),
        }
    }

    pub(super) fn check(&mut self, block: &Block) {
        self.reader.only(block, BodyKind::Check);
        if let Some(extra) = blocks_of(block, "data").nth(1) {
            let summary = "a `check` block can hold only one data source";
            self.reader.error(Code::DuplicateBlock, extra.header(), summary);
        }
        if blocks_of(block, "assert").next().is_none() {
            let summary = "this `check` block needs an `assert` block";
            self.reader.error(Code::MissingBlock, block.header(), summary);
        }
        self.conditions(block, &[("assert", ConditionKind::Assertion)]);
    }

    pub(super) fn conditions(&mut self, parent: &Block, kinds: &[(&str, ConditionKind)]) {
        let mut sites = Sites::default();
        let mut conditions = Vec::new();
        for block in parent.body.blocks() {
            let Some(&(_, kind)) = kinds.iter().find(|(name, _)| block.kind.text == *name) else { continue };
            self.reader.has_labels(block, &[]);
            self.reader.only(block, BodyKind::Condition);
            let written =
                (self.reader.required(block, "condition"), self.reader.required(block, "error_message"));
            let (Some(condition), Some(message)) = written else { continue };
            let has_reference = condition.expression.nodes().any(|(_, node)| matches!(node, Expr::Symbol(_)));
            if !has_reference && kind != ConditionKind::Validation {
                let summary = "this condition refers to nothing, so it checks nothing";
                self.reader.error(Code::InvalidCondition, condition.map.whole(), summary);
            }
            let site = sites.block(block);
            let (condition, message) = (sites.formula(condition), sites.formula(message));
            conditions.push(Condition { kind, site, condition, message });
        }
        if !conditions.is_empty() {
            self.part(PartName::Conditions, Definition::Conditions(conditions), sites);
        }
    }
}
