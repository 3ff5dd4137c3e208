//! Reads tuples and objects item by item. hcl-edit rejects repeated keys, and is quadratic in keys.

use crate::parser::{Newlines, Parser, Result};
use crate::{Expr, ExprId, ObjectItem};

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
        let mut items = Vec::new();
        while !self.eat(Newlines::Ignored, "}") {
            self.check_still_open(open)?;
            let key = self.object_key()?;
            if !matches!(self.rest(), [b'=' | b':', ..]) {
                return Err(self.expected("`=` after the key"));
            }
            self.at += 1;
            items.push(ObjectItem { key, value: self.expression(Newlines::End)? });
            match self.rest() {
                [b',' | b'\n', ..] => self.at += 1,
                [b'}', ..] => {}
                _ => return Err(self.expected_within(open, "`,`, a new line or `}`")),
            }
        }
        Ok(self.arena.push_object(items, open..self.at))
    }

    fn object_key(&mut self) -> Result<ExprId> {
        let key = self.expression(Newlines::End)?;
        if let Expr::Symbol(_) | Expr::Null | Expr::Bool(_) = self.arena.nodes[key.index()] {
            self.arena.nodes[key.index()] = Expr::String(self.name(self.arena.range(key)));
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
