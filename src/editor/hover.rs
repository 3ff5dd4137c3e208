//! The value at a position, in each instance.

use std::ops::Range;

use tflive_config::{Declaration, Definition, Nested, Symbol, Target};
use tflive_engine::function;
use tflive_queries::NoAnswer;
use tflive_syntax::{Expr, ExprId, Span};

use super::Document;
use super::names::Item;
use super::page::Page;
use super::subject::{Subject, Surroundings};
use crate::{Error, Value};

/// The most instances that are traced for one hover.
const MAX_ROWS: usize = 12;
const MAX_TURNS: usize = 12;
const MAX_CAUSES: usize = 3;

/// A type with more members than this says nothing that the value does not.
const MAX_TYPE_LENGTH: usize = 80;
const MAX_TYPED_WEIGHT: usize = 10_000;

/// The values of an expression, an argument or a declaration.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hover {
    /// The text that has these values.
    pub range: Range<usize>,
    /// One for each instance in which it may differ, the one that is shown first.
    pub rows: Vec<Row>,
    /// Whether it has more instances than rows.
    pub is_abridged: bool,
    /// The types of the values that are not hidden, each once. A long one is cut down to its kind.
    pub types: Vec<String>,
    /// Sentences on why something is unknown or has no value.
    pub causes: Vec<String>,
    /// The description of the variable, output or function that it names.
    pub description: Option<String>,
}

/// The values in one instance.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The instance's address, or its module's if all instances of the block agree. Empty for the root.
    pub instance: String,
    /// One, or one for each turn of a loop in which they differ. None after an error, or if no turn is taken.
    pub values: Vec<Value>,
    /// Whether later turns are left out.
    pub is_abridged: bool,
}

impl Document {
    /// The values of the smallest expression at an offset, or of the argument or block that is named there.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn hover(&self, offset: usize) -> Result<Option<Hover>, Error> {
        self.read(|page| page.hover(offset))
    }
}

impl<'v> Page<'v> {
    fn hover(self, offset: usize) -> Option<Hover> {
        let (declaration, header) = self.declaration_at(offset)?;
        let (subject, span) = match self.touches(header, offset) {
            true => (Subject::Whole, header),
            false => self.subject_at(declaration, offset)?,
        };
        let varies = declaration.is_repeated() && subject.varies(declaration);
        let per_module = if varies { usize::MAX } else { 1 };
        let mut instances =
            self.modules().flat_map(|module| self.instances(&module, &declaration.symbol).take(per_module));
        let (mut rows, mut types, mut causes) = (Vec::new(), Vec::new(), Vec::new());
        for at in instances.by_ref().take(MAX_ROWS) {
            let traced = self.values(declaration, &subject, &at)?;
            let sentences = match &traced.values {
                _ if causes.len() >= MAX_CAUSES => Vec::new(),
                Err(NoAnswer::Invalid(_))
                    if !subject.decides_instances() && at.count(&declaration.symbol) == Some(0) =>
                {
                    vec!["The block has no instances.".to_owned()]
                }
                Err(NoAnswer::Cycle) => vec!["It depends on a cycle.".to_owned()],
                Err(NoAnswer::Invalid(reason)) => vec![format!("It fails: {reason}.")],
                Err(NoAnswer::Failed) => vec!["It has an error, or depends on one.".to_owned()],
                Ok(values) if values.is_empty() => vec!["Evaluation does not reach it.".to_owned()],
                Ok(_) => traced.causes(MAX_CAUSES - causes.len()),
            };
            add_new(&mut causes, sentences);
            let values = traced.values.unwrap_or_default();
            let is_abridged = values.len() > MAX_TURNS;
            let values: Vec<_> = values.into_iter().take(MAX_TURNS).map(Value).collect();
            add_new(&mut types, values.iter().filter_map(short_type));
            let instance = if varies { at.address() } else { at.module_address() };
            rows.push(Row { instance, values, is_abridged });
        }
        let (is_abridged, description) = (instances.next().is_some(), self.description(&subject, offset));
        Some(Hover { range: self.range(span)?, rows, is_abridged, types, causes, description })
    }

    fn subject_at(&self, declaration: &'v Declaration, offset: usize) -> Option<(Subject<'v>, Span)> {
        declaration.parts.iter().find_map(|part| {
            if let Definition::Blocks(blocks) = &*part.definition {
                let mut headers = blocks.iter().map(|block| part.site(block.site).name);
                if let Some(header) = headers.find(|header| self.touches(*header, offset)) {
                    return Some((Subject::Blocks(part), header));
                }
            }
            part.formulas().into_iter().find_map(|nested| {
                let (site, name) = (nested.formula.site, part.site(nested.formula.site).name);
                if self.touches(name, offset) {
                    let root = nested.formula.expression.root();
                    return Some((Subject::Expression(nested, Surroundings::none(root)), name));
                }
                let id = self.with_value(declaration, &nested, self.smallest_node(&nested, offset)?);
                let around = Surroundings::of(&nested.formula.expression, id);
                Some((Subject::Expression(nested, around), part.span(site, id)))
            })
        })
    }

    fn smallest_node(&self, nested: &Nested, offset: usize) -> Option<ExprId> {
        let (expression, span) = (&nested.formula.expression, |id| nested.part.span(nested.formula.site, id));
        let holds = |id: &ExprId| self.range(span(*id)).is_some_and(|range| range.contains(&offset));
        let root = Some(expression.root()).filter(|root| self.touches(span(*root), offset));
        std::iter::successors(root, |id| expression[*id].children().find(holds)).last()
    }

    /// The node that is meant where one has no value of its own, as `var` in `var.a` has not.
    fn with_value(&self, declaration: &Declaration, nested: &Nested, id: ExprId) -> ExprId {
        let (expression, span) = (&nested.formula.expression, |id| nested.part.span(nested.formula.site, id));
        let mut id = id;
        for (parent, child) in expression.ancestors(id) {
            match &expression[parent] {
                Expr::Splat { each, .. } if *each == child && is_step_of_splat(nested, id) => id = parent,
                Expr::Template(_) if child == id && expression[id].as_str().is_some() => id = parent,
                Expr::Object(object) if child == id && expression[id].as_str().is_some() => {
                    return object.items.iter().find(|item| item.key == id).map_or(id, |item| item.value);
                }
                _ => {}
            }
        }
        let (own, mut end) = (span(id), 0);
        declaration.visit_references_of(nested.part, &mut |reference| {
            let named = match (&reference.target, reference.steps.first()) {
                (Target::Count | Target::Each | Target::Path | Target::Tool(_), Some(step)) => step.span,
                _ => reference.span,
            };
            if reference.site == nested.formula.site && named.start <= own.start && own.end <= named.end {
                end = named.end;
            }
        });
        let mut outward = std::iter::once(id).chain(expression.ancestors(id).map(|(parent, _)| parent));
        outward.find(|id| span(*id).end >= end).unwrap_or(id)
    }

    fn description(self, subject: &Subject, offset: usize) -> Option<String> {
        if let Subject::Expression(nested, Surroundings { id, .. }) = subject
            && let Expr::Call(call) = &nested.formula.expression[*id]
            && self.touches(nested.part.span(nested.formula.site, *id), offset)
        {
            return function(&call.name, self.view.supplied.dialect).map(|builtin| builtin.doc.to_owned());
        }
        match self.item_at(offset)?.0 {
            Item::Declared(folder, symbol @ (Symbol::Variable(_) | Symbol::Output(_))) => {
                Some(self.view.config.declaration(folder, &symbol)?.outline.description.as_ref()?.to_string())
            }
            _ => None,
        }
    }
}

fn is_step_of_splat(nested: &Nested, mut id: ExprId) -> bool {
    loop {
        match nested.formula.expression[id] {
            Expr::Attribute { base, .. } | Expr::Index { base, .. } | Expr::Splat { base, .. } => id = base,
            ref start => return *start == Expr::SplatItem,
        }
    }
}

fn add_new(known: &mut Vec<String>, texts: impl IntoIterator<Item = String>) {
    for text in texts {
        if !known.contains(&text) {
            known.push(text);
        }
    }
}

fn short_type(value: &Value) -> Option<String> {
    if !value.0.marks().is_empty() || value.0.has_type(&tflive_engine::Type::Dynamic) {
        return None;
    }
    let full = (value.0.weight() <= MAX_TYPED_WEIGHT && !value.0.has_open()).then(|| value.type_name());
    full.filter(|name| name.len() <= MAX_TYPE_LENGTH)
        .or_else(|| Some(value.0.noun().rsplit(' ').next()?.to_owned()))
}
