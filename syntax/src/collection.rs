//! Reads tuples and objects item by item. hcl-edit rejects repeated keys, and is quadratic in keys.

use crate::expression::PAGE_LENGTH;
use crate::parser::{Newlines, Parser, Result};
use crate::span::Run;
use crate::{Expr, ExprId, ObjectItem};

/// An object with fewer members is always parsed whole.
const FEW_MEMBERS: usize = 32;
/// A run of members ends once its page has this many nodes, which leaves room for more.
const PAGE_FILL: usize = PAGE_LENGTH * 3 / 4;

impl Parser<'_> {
    pub fn tuple(&mut self) -> Result<ExprId> {
        let open = self.at;
        self.at += 1;
        let mut items = Vec::new();
        while !self.eat(Newlines::Ignored, "]") {
            self.check_still_open(open)?;
            items.push(self.expression(Newlines::Ignored)?);
            match self.rest() {
                [b',', ..] => self.at += 1,
                [b']', ..] => {}
                _ => return Err(self.expected_within(open, "`,` or `]`")),
            }
        }
        Ok(self.arena.push(Expr::Tuple(items.into()), open..self.at))
    }

    pub fn object(&mut self) -> Result<ExprId> {
        let open = self.at;
        self.at += 1;
        self.peek(Newlines::Ignored);
        let (first_member, mut items, mut runs) = (self.at, Vec::new(), Vec::new());
        let mut run_start = (self.at, self.arena.next_id(), self.arena.gaps.len());
        while !self.rest().starts_with(b"}") {
            items.push(self.object_item(open)?);
            let is_last = self.rest().starts_with(b"}");
            let is_full = items.len() >= FEW_MEMBERS && self.arena.next_id() % PAGE_LENGTH >= PAGE_FILL;
            if self.templates == 0 && (is_full || is_last && run_start.0 > first_member) {
                let (start, first_id, gaps) = run_start;
                let holds_runs = self.arena.gaps.len() > gaps;
                self.arena.turn_page();
                runs.extend((!holds_runs).then_some((start..self.at, first_id..self.arena.next_id())));
                run_start = (self.at, self.arena.next_id(), self.arena.gaps.len());
            }
        }
        self.at += 1;
        let (object, nesting) = (self.arena.push_object(items, open..self.at), self.nesting);
        self.arena.runs.extend(runs.into_iter().map(|(text, ids)| Run { object, text, ids, nesting }));
        Ok(object)
    }

    /// Reads one member of the object that starts at `open`, and the blanks after it.
    pub fn object_item(&mut self, open: usize) -> Result<ObjectItem> {
        self.check_still_open(open)?;
        let key = self.object_key()?;
        if !matches!(self.rest(), [b'=' | b':', ..]) {
            return Err(self.expected("`=` after the key"));
        }
        self.at += 1;
        let value = self.expression(Newlines::End)?;
        match self.rest() {
            [b',' | b'\n', ..] => self.at += 1,
            [b'}', ..] => {}
            _ => return Err(self.expected_within(open, "`,`, a new line or `}`")),
        }
        self.peek(Newlines::Ignored);
        Ok(ObjectItem { key, value })
    }

    fn object_key(&mut self) -> Result<ExprId> {
        let key = self.expression(Newlines::End)?;
        if let Expr::Symbol(_) | Expr::Null | Expr::Bool(_) = self.arena.node(key) {
            *self.arena.node(key) = Expr::String(self.name(self.arena.range(key)));
        }
        Ok(key)
    }

    /// Where an item could start, blames the bracket at `open` for the end of the text or a wrong closer.
    pub fn check_still_open(&self, open: usize) -> Result<()> {
        match self.rest() {
            [] | [b')' | b']' | b'}', ..] => Err(self.unclosed(open)),
            _ => Ok(()),
        }
    }
}
