//! Writes locals out where Terraform allows no reference to them.

use std::collections::HashMap;

use tflive_config::Target;
use tflive_syntax::{Expr, Name, Span};

use crate::source::{Names, StepKind, Term, Text, Unit, Units, Use, accessor, text};

/// How long a chain of locals may be. It also ends a cycle that no instance evaluates.
const MAX_DEPTH: usize = 200;

/// Each call of these gives another result, so a copy of a local would not equal it.
const IMPURE: [&str; 3] = ["uuid", "timestamp", "bcrypt"];

/// Whether a destroy-time provisioner may hold a reference.
pub fn is_available(used: &Use) -> bool {
    match used.reference.target {
        Target::Symbol(_) | Target::ScopedLocal(..) => false,
        Target::Each => used.reference.is_each_key(),
        _ => true,
    }
}

/// A member of a term, with no local in it. The error is the place of what cannot be written out.
pub fn inlined<'a>(
    units: &Units<'a>,
    names: &mut Names,
    unit: &Unit<'a>,
    term: Term<'a>,
    path: &[Name],
) -> Result<Text, Span> {
    let mut inliner = Inliner { units, values: Vec::new(), positions: HashMap::new() };
    let (owner, start, rest) = inliner.narrowest(unit, term, path.to_vec());
    inliner.visit(owner, start, usize::from(start.span() != term.span()))?;

    // A value that is used twice is bound by a `for`, so that the text grows linearly.
    let (mut texts, mut bindings): (Vec<Text>, Vec<Text>) = Default::default();
    let last = inliner.values.len() - 1;
    for (position, value) in inliner.values.iter().enumerate() {
        let part = |(span, inner): &(Span, Option<usize>)| {
            (*span, inner.map(|at| texts[at].clone()).unwrap_or_default())
        };
        let text = Text::spliced(value.term.span(), value.parts.iter().map(part).collect());
        let is_value =
            position == last && rest.is_empty() && value.term.id == value.term.attribute.expression.root();

        texts.push(if value.uses > 1 {
            let name = names.fresh(unit.folder, &format!("local_{}", value.term.attribute.name.text));
            bindings.push(text![format!("[for {name} in ["), text, "] : "]);
            name.into()
        } else if value.term.takes_steps() || is_value {
            text
        } else {
            text!["(", text, ")"]
        });
    }
    let steps: String = rest.iter().map(|key| accessor(key)).collect();
    let closers = "][0]".repeat(bindings.len());
    Ok(text![Text::joined(bindings, ""), texts.swap_remove(last), steps, closers])
}

/// Whether a `for` expression hides a name that a local of the module may use.
fn may_capture(each: Term) -> bool {
    matches!(each.expr(), Expr::For(each) if each.symbols().any(|it| it == "path" || it == "terraform"))
}

struct Inlined<'a> {
    term: Term<'a>,
    uses: usize,
    /// What to replace by an earlier value, or else to drop.
    parts: Vec<(Span, Option<usize>)>,
}

struct Inliner<'u, 'a> {
    units: &'u Units<'a>,
    /// Each comes after those that it uses.
    values: Vec<Inlined<'a>>,
    positions: HashMap<Span, usize>,
}

/// The keys of the steps that are written as literals, up to the first that is not.
fn literal_keys(used: &Use) -> Vec<Name> {
    let key = |kind: StepKind| match kind {
        StepKind::Attribute(name) => Some(name.clone()),
        StepKind::Index(key) => match key.expr() {
            Expr::String(name) if tflive_syntax::is_identifier(name) => Some(name.clone()),
            Expr::Int(index) => Some(index.to_string().into()),
            _ => None,
        },
        StepKind::Splat => None,
    };
    used.steps.iter().map_while(|step| key(step.kind)).collect()
}

impl<'u, 'a> Inliner<'u, 'a> {
    /// Follows a path through constructors and locals, and gives what is left of it.
    fn narrowest(
        &self,
        mut unit: &'u Unit<'a>,
        mut term: Term<'a>,
        mut path: Vec<Name>,
    ) -> (&'u Unit<'a>, Term<'a>, Vec<Name>) {
        for _ in 0..MAX_DEPTH {
            let alias = unit.alias(term).filter(|used| literal_keys(used).len() == used.steps.len());
            if let Some(inner) = path.first().and_then(|key| term.member(key)) {
                term = inner;
                path.remove(0);
            } else if let Some((used, local)) =
                alias.and_then(|used| Some((used, self.units.local(unit, used)?)))
            {
                path.splice(..0, literal_keys(used));
                (unit, term) = local;
            } else {
                break;
            }
        }
        (unit, term, path)
    }

    fn visit(&mut self, unit: &'u Unit<'a>, term: Term<'a>, depth: usize) -> Result<usize, Span> {
        let term = term.unwrapped();
        if let Some(&position) = self.positions.get(&term.span()) {
            self.values[position].uses += 1;
            return Ok(position);
        }
        let is_impure =
            |inner: &Term| matches!(inner.expr(), Expr::Call(call) if IMPURE.contains(&call.name.as_str()));
        if let Some(call) = term.descendants().into_iter().find(is_impure).filter(|_| depth > 0) {
            return Err(call.span());
        }
        let mut parts = Vec::new();
        for used in unit.uses_in(term.span()).filter(|used| !is_available(used)) {
            if used.loops.iter().any(|each| may_capture(*each)) {
                return Err(used.whole.span());
            }
            let (owner, mut inner) =
                self.units.local(unit, used).filter(|_| depth < MAX_DEPTH).ok_or(used.whole.span())?;
            for (key, step) in literal_keys(used).iter().zip(&used.steps) {
                let Some(member) = inner.member(key) else { break };
                inner = member;
                parts.push((step.span, None));
            }
            parts.push((used.reference.span, Some(self.visit(owner, inner, depth + 1)?)));
        }
        self.positions.insert(term.span(), self.values.len());
        self.values.push(Inlined { term, uses: 1, parts });
        Ok(self.values.len() - 1)
    }
}
