//! What an unknown stands for, in the notation of an expression.

use tflive_syntax::{BinaryOperator, UnaryOperator, is_identifier};

use super::Writer;
use crate::{Operation, Term, Value, quote};

/// The most that is written for one unknown.
const MAX_BYTES: usize = 4_000;
const MAX_NESTING: usize = 100;

/// A collection of at most this weight stays on one line.
const SHORT_OPERAND: usize = 6;

/// The functions whose result has only a part of their arguments, or none.
const INSPECTING: [&str; 9] =
    ["can", "contains", "element", "issensitive", "keys", "length", "lookup", "nonsensitive", "one"];

/// The state of writing one term.
#[derive(Clone, Copy)]
pub(super) struct Within {
    /// The length of the text at which it is cut.
    pub end: usize,
    nesting: usize,
    /// What is being written does not all reach the result, as a condition does not. The result may then be no
    /// secret although this is one, so only literals are shown.
    is_inspected: bool,
}

impl Writer {
    pub(super) fn unknown(&mut self, value: &Value, depth: usize) {
        let (outer, reveals) = (self.within, self.style.show_sensitive);
        let Some(term) = self.shown_term(value).filter(|_| self.style.terms.is_some()) else {
            self.style.show_sensitive = reveals;
            return self.text += "(unknown)";
        };
        let start = Within { end: self.text.len() + MAX_BYTES, nesting: 0, is_inspected: false };
        let within = outer.unwrap_or(start);
        self.within = Some(Within { nesting: within.nesting + 1, ..within });
        let is_wrapped = outer.is_none() && *term.operation() != Operation::Template;
        self.text += if is_wrapped { "(unknown: " } else { "" };
        if self.is_spent() && outer.is_some() {
            self.text.push('…')
        } else {
            self.term(term, depth)
        }
        self.text += if is_wrapped { ")" } else { "" };
        (self.within, self.style.show_sensitive) = (outer, reveals);
    }

    /// Looks through the operations that only decide what is shown.
    fn shown_term<'a>(&mut self, mut value: &'a Value) -> Option<&'a Term> {
        loop {
            let term = value.term()?;
            value = match (term.operation(), term.operands()) {
                (Operation::Revealed, [inner]) => {
                    self.style.show_sensitive = true;
                    inner
                }
                (Operation::Alias, [shown, meant])
                    if shown.term().is_none() && self.style.show_sensitive && !meant.is_known() =>
                {
                    meant
                }
                (Operation::Alias, [shown, _]) => shown,
                _ => return Some(term),
            };
        }
    }

    fn is_spent(&self) -> bool {
        self.room() == 0 || self.within.is_some_and(|within| within.nesting > MAX_NESTING)
    }

    fn is_inspected(&self) -> bool {
        !self.style.show_sensitive && self.within.is_some_and(|within| within.is_inspected)
    }

    /// Writes a known operand in another way than as a value, if it has to be.
    pub(super) fn stands_in(&mut self, value: &Value, depth: usize) -> bool {
        match (value, value.term()) {
            (_, Some(block)) => self.term(block, depth),
            (Value::Null(_) | Value::Bool(_), _) => return false,
            _ if value.items() == Some(&[]) => self.text += "[]",
            _ if value.as_str() == Some("") => return false,
            _ if self.is_inspected() && (value.entries().is_some() || !value.has_unknown()) => {
                self.text.push('…')
            }
            (Value::List(_) | Value::Set(_), _) => self.members(value, "[", "]", depth),
            (Value::Map(_), _) => self.members(value, "{", "}", depth),
            _ => return false,
        }
        true
    }

    pub(super) fn is_short_operand(&self, value: &Value) -> bool {
        self.within.is_some() && value.weight() <= SHORT_OPERAND
    }

    pub(super) fn withholds(&self, holder: &Value, key: &str) -> bool {
        let is_secret = self.style.terms.filter(|_| self.within.is_some() && !self.style.show_sensitive);
        is_secret.is_some_and(|is_secret| is_secret(holder, key))
    }

    fn with_inspection(&mut self, is_inspected: bool, write: impl FnOnce(&mut Self)) {
        let outer = self.within;
        self.within = outer.map(|within| Within { is_inspected, ..within });
        write(self);
        self.within = outer;
    }

    fn operand(&mut self, term: &Term, position: usize, is_inspected: bool, depth: usize) {
        let is_inspected = (is_inspected || self.is_inspected()) && !term.is_literal(position);
        self.with_inspection(is_inspected, |this| this.value(&term.operands()[position], depth));
    }

    /// In parentheses if it is an operation with signs of its own.
    fn tight_operand(&mut self, term: &Term, position: usize, is_inspected: bool, depth: usize) {
        let inner = term.operands()[position].term().map(Term::operation);
        let is_loose =
            matches!(inner, Some(Operation::Binary(_) | Operation::Conditional | Operation::Annotated));
        self.text += if is_loose { "(" } else { "" };
        self.operand(term, position, is_inspected, depth);
        self.text += if is_loose { ")" } else { "" };
    }

    fn term(&mut self, term: &Term, depth: usize) {
        let operands = term.operands();
        match term.operation() {
            Operation::Object(name) | Operation::Input(name) => self.text += name,
            Operation::Symbol { .. } => self.text += operands[0].as_str().unwrap_or_default(),
            Operation::Member => {
                self.tight_operand(term, 0, operands[1].is_known(), depth);
                self.key(&operands[1], depth);
            }
            Operation::Splat => {
                self.tight_operand(term, 0, operands.len() > 1, depth);
                self.splat(&operands[1..], depth);
            }
            Operation::Call(name) => {
                self.text += &format!("{name}(");
                self.separated(operands.len(), |this, position| {
                    this.operand(term, position, INSPECTING.contains(&name.as_str()), depth)
                });
                self.text.push(')');
            }
            Operation::Unary(operator) => {
                self.text.push(if *operator == UnaryOperator::Not { '!' } else { '-' });
                self.tight_operand(term, 0, false, depth);
            }
            Operation::Binary(operator) => {
                self.tight_operand(term, 0, false, depth);
                self.text += &format!(" {} ", sign(*operator));
                self.tight_operand(term, 1, false, depth);
            }
            Operation::Conditional => {
                for (position, lead) in ["", " ? ", " : "].into_iter().enumerate() {
                    self.text += lead;
                    match term.operands()[position].term().map(Term::operation) {
                        Some(Operation::Conditional) if position < 2 => {
                            self.tight_operand(term, position, position == 0, depth)
                        }
                        _ => self.operand(term, position, position == 0, depth),
                    }
                }
            }
            Operation::Template => {
                self.text.push('"');
                self.parts(operands, depth);
                self.text.push('"');
            }
            Operation::For { groups } => self.for_loop(term, *groups, depth),
            Operation::Entries { groups } => {
                let (turns, is_object) = (operands.as_chunks().0, !operands[1].is_null());
                self.text += if is_object { "{ " } else { "[" };
                self.separated(turns.len(), |this, position| {
                    this.turn(&turns[position], " = ", *groups, depth)
                });
                self.text += if is_object { " }" } else { "]" };
            }
            Operation::Annotated => {
                self.operand(term, 0, false, depth);
                self.text += " of ";
                self.operand(term, 1, false, depth);
            }
            Operation::Same | Operation::Earlier | Operation::Alias | Operation::Revealed => {
                self.operand(term, 0, false, depth)
            }
        }
    }

    fn separated(&mut self, count: usize, mut write: impl FnMut(&mut Self, usize)) {
        for position in 0..count {
            self.text += if position > 0 { ", " } else { "" };
            if self.room() == 0 {
                return self.text.push('…');
            }
            write(self, position);
        }
    }

    fn key(&mut self, key: &Value, depth: usize) {
        match key {
            Value::String(name) if is_identifier(name) => self.text += &format!(".{name}"),
            _ => {
                self.text.push('[');
                self.with_inspection(!key.is_known(), |this| this.value(key, depth));
                self.text.push(']');
            }
        }
    }

    fn splat(&mut self, keys: &[Value], depth: usize) {
        self.text += "[*]";
        for key in keys {
            match key.items() {
                Some(inner) => self.splat(inner, depth),
                None => self.key(key, depth),
            }
        }
    }

    /// The inside of a string. A part that is itself such a string is written in its place.
    fn parts(&mut self, parts: &[Value], depth: usize) {
        for part in parts.iter().filter(|part| **part != Value::string("")) {
            let is_shown = self.shows(part);
            match (part.as_str(), part.term()) {
                _ if self.is_spent() => {
                    return self.text += if self.text.ends_with('…') { "" } else { "…" };
                }
                (Some(_), _) if is_shown && self.is_inspected() => self.text.push('…'),
                (Some(text), _) if is_shown => self.abridged(text, |text| {
                    let quoted = quote(text);
                    quoted[1..quoted.len() - 1].to_owned()
                }),
                (_, Some(inner)) if is_shown && *inner.operation() == Operation::Template => {
                    let outer = self.within;
                    self.within = outer.map(|within| Within { nesting: within.nesting + 1, ..within });
                    self.parts(inner.operands(), depth);
                    self.within = outer;
                }
                _ => {
                    self.text += "${";
                    self.value(part, depth);
                    self.text.push('}');
                }
            }
        }
    }

    fn for_loop(&mut self, term: &Term, groups: bool, depth: usize) {
        let Some((turn, symbols)) = term.operands()[1..].split_first_chunk::<3>() else { return };
        let is_object = !turn[1].is_null();
        let names = symbols.iter().filter_map(|symbol| symbol.term()?.operands()[0].as_str());
        self.text +=
            &format!("{}for {} in ", if is_object { "{ " } else { "[" }, Vec::from_iter(names).join(", "));
        self.operand(term, 0, true, depth);
        self.text += " : ";
        self.turn(turn, " => ", groups, depth);
        self.text += if is_object { " }" } else { "]" };
    }

    fn turn(&mut self, [condition, key, value]: &[Value; 3], arrow: &str, groups: bool, depth: usize) {
        if !key.is_null() {
            self.value(key, depth);
            self.text += arrow;
        }
        let name = key.as_name().cloned().unwrap_or_default();
        match self.withholds(&Value::object([(name.clone(), value.clone())]), &name) {
            true => self.text += "(sensitive value)",
            false => self.value(value, depth),
        }
        self.text += if groups { "..." } else { "" };
        if condition.as_bool() != Some(true) {
            self.text += " if ";
            self.with_inspection(true, |this| this.value(condition, depth));
        }
    }
}

fn sign(operator: BinaryOperator) -> &'static str {
    match operator {
        BinaryOperator::Add => "+",
        BinaryOperator::Subtract => "-",
        BinaryOperator::Multiply => "*",
        BinaryOperator::Divide => "/",
        BinaryOperator::Modulo => "%",
        BinaryOperator::Equal => "==",
        BinaryOperator::NotEqual => "!=",
        BinaryOperator::Less => "<",
        BinaryOperator::LessOrEqual => "<=",
        BinaryOperator::Greater => ">",
        BinaryOperator::GreaterOrEqual => ">=",
        BinaryOperator::And => "&&",
        BinaryOperator::Or => "||",
    }
}
