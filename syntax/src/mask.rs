//! Rewrites an expression into the few bytes that hcl-edit needs to find its structure.
//!
//! Blanks, comments and line breaks are dropped. Literals, references, templates, tuples and objects
//! are lowered on the spot and stand in the mask as `a`, so `f(var.x, "y") > 1` becomes `a(a,a)>a`.
//!
//! Invariant: brackets match, and operands and operators alternate. hcl-edit therefore never
//! backtracks out of a bracket, which would take it exponential time.

use std::ops::Range;

use crate::parser::{Newlines, Parser, Result};
use crate::token::{identifier_end, number, number_end};
use crate::{Expr, ExprId};

#[derive(Default)]
pub(crate) struct Mask {
    pub text: Vec<u8>,
    /// One for each byte of `text`.
    pub origins: Vec<MaskedFrom>,
}

/// The source that a byte of the mask stands for.
#[derive(Clone, Copy)]
pub(crate) struct MaskedFrom {
    pub start: u32,
    pub end: u32,
    /// Present if that source is already lowered.
    pub node: Option<ExprId>,
}

impl Mask {
    /// `text` is a few bytes of ASCII.
    #[inline]
    fn push(&mut self, text: &str, source: Range<usize>, node: Option<ExprId>) {
        for byte in text.bytes() {
            self.text.push(byte);
            self.origins.push(MaskedFrom { start: source.start as u32, end: source.end as u32, node });
        }
    }

    fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        self.origins.truncate(length);
    }
}

/// hcl-edit takes at most 128 chained operators, so longer chains reach it in runs of this many.
const RUN_LENGTH: usize = 16;
const PRECEDENCES: usize = 6;

/// The operators of one precedence that follow each other, from `start` in the mask.
#[derive(Clone, Copy)]
struct Run {
    start: usize,
    operators: usize,
}

/// The mask and the precedence of the binary operator that `text` starts with.
fn binary_operator(text: &[u8]) -> Option<(&'static str, usize)> {
    Some(match text {
        [b'|', b'|', ..] => ("||", 0),
        [b'&', b'&', ..] => ("&&", 1),
        [b'=', b'=', ..] => ("==", 2),
        [b'!', b'=', ..] => ("!=", 2),
        [b'<', b'=', ..] => ("<=", 3),
        [b'>', b'=', ..] => (">=", 3),
        [b'<', ..] => ("<", 3),
        [b'>', ..] => (">", 3),
        [b'+', ..] => ("+", 4),
        // Without the space, `a-a` would be one name.
        [b'-', ..] => (" -", 4),
        [b'/', b'*', ..] => return None,
        [b'*', ..] => ("*", 5),
        [b'/', ..] => ("/", 5),
        [b'%', ..] => ("%", 5),
        _ => return None,
    })
}

impl Parser<'_> {
    /// Reads an expression, up to the first thing that cannot continue it.
    pub fn expression(&mut self, newlines: Newlines) -> Result<ExprId> {
        let start = self.mask.text.len();
        let result = self.mask_expression(newlines).and_then(|()| self.lower_mask(start));
        self.mask.truncate(start);
        result
    }

    fn mask_expression(&mut self, newlines: Newlines) -> Result<()> {
        let new_run = |mask: &Mask| Run { start: mask.text.len(), operators: 0 };
        let mut runs = [new_run(&self.mask); PRECEDENCES];
        let mut open_conditionals = 0_usize;
        loop {
            self.mask_operand(newlines)?;
            self.mask_steps(newlines)?;
            let rest = self.rest();
            if let Some((operator, precedence)) = binary_operator(rest) {
                let run = &mut runs[precedence];
                if run.operators == RUN_LENGTH {
                    let left = self.lower_mask(run.start)?;
                    self.mask.truncate(run.start);
                    self.mask_node(left);
                    run.operators = 0;
                }
                run.operators += 1;
                self.pass(operator);
                runs[precedence + 1..].fill(new_run(&self.mask));
                continue;
            }
            match rest {
                [b'?', ..] => {
                    open_conditionals += 1;
                    self.pass("?");
                }
                [b':', ..] if open_conditionals > 0 => {
                    open_conditionals -= 1;
                    self.pass(":");
                }
                _ if open_conditionals > 0 => {
                    return Err(self.expected("`:` and the conditional's other result"));
                }
                _ => return Ok(()),
            }
            runs.fill(new_run(&self.mask));
        }
    }

    /// Moves the punctuation at the cursor to the mask.
    fn pass(&mut self, mask: &str) {
        let start = self.at;
        self.at += mask.len() - usize::from(mask.starts_with(' '));
        self.mask.push(mask, start..self.at, None);
    }

    fn mask_node(&mut self, node: ExprId) {
        self.mask.push("a", self.arena.range(node), Some(node));
    }

    fn mask_operand(&mut self, newlines: Newlines) -> Result<()> {
        let node = loop {
            match self.peek(newlines) {
                [b'-', ..] => self.pass("-"),
                [b'!', ..] => self.pass("!"),
                [b'0'..=b'9', ..] => break self.number()?,
                [b'"', ..] => break self.quoted()?,
                [b'<', b'<', ..] => break self.heredoc()?,
                [b'(', ..] => return self.mask_brackets("(", ")"),
                [b'[', ..] if self.opens_for() => return self.mask_for("[", "]"),
                [b'{', ..] if self.opens_for() => return self.mask_for("{", "}"),
                [b'[', ..] => break self.nested(Self::tuple)?,
                [b'{', ..] => break self.nested(Self::object)?,
                _ => return self.mask_name(newlines),
            }
        };
        self.mask_node(node);
        Ok(())
    }

    fn number(&mut self) -> Result<ExprId> {
        let range = self.at..number_end(self.text.as_bytes(), self.at);
        self.at = range.end;
        match number(&self.text[range.clone()]) {
            Some(node) => Ok(self.arena.push(node, range)),
            None => Err(self.error("this is not a valid number", range)),
        }
    }

    /// A keyword, a symbol or a call.
    fn mask_name(&mut self, newlines: Newlines) -> Result<()> {
        let name = self.identifier(newlines, "an expression")?;
        if let [b'(', ..] | [b':', b':', ..] = self.peek(newlines) {
            let mut end = name.end;
            while self.eat(newlines, "::") {
                end = self.identifier(newlines, "a function name after `::`")?.end;
            }
            if !self.peek(newlines).starts_with(b"(") {
                return Err(self.expected("`(` after the function name"));
            }
            self.mask.push("a", name.start..end, None);
            return self.mask_brackets("(", ")");
        }
        let node = match &self.text[name.clone()] {
            "null" => Expr::Null,
            "true" => Expr::Bool(true),
            "false" => Expr::Bool(false),
            _ => Expr::Symbol(self.name(name.clone())),
        };
        let node = self.arena.push(node, name);
        self.mask_node(node);
        Ok(())
    }

    /// Attributes, indexes and splats. Leaves the cursor on whatever follows them.
    fn mask_steps(&mut self, newlines: Newlines) -> Result<()> {
        loop {
            match self.peek(newlines) {
                [b'.', b'.', b'.', ..] => return Ok(()),
                [b'.', ..] => self.mask_dot(newlines)?,
                [b'[', ..] => {
                    let open = self.at;
                    self.at += 1;
                    if self.eat(Newlines::Ignored, "*") && self.eat(Newlines::Ignored, "]") {
                        self.mask.push("[*]", open..self.at, None);
                    } else {
                        self.at = open;
                        self.mask_brackets("[", "]")?;
                    }
                }
                _ => return Ok(()),
            }
        }
    }

    fn mask_dot(&mut self, newlines: Newlines) -> Result<()> {
        let dot = self.at;
        self.at += 1;
        match self.peek(newlines) {
            [b'*', ..] => {
                self.at += 1;
                self.mask.push(".*", dot..self.at, None);
            }
            [b'0'..=b'9', ..] => {
                let digits = self.at..number_end(self.text.as_bytes(), self.at);
                if self.text[digits.clone()].contains('.') {
                    return Err(self.error("indexes in a row need brackets, as in `[0][1]`", digits));
                }
                let key = self.number()?;
                self.mask.push(".", dot..dot + 1, None);
                self.mask.push("0", digits, Some(key));
            }
            _ => {
                let name = self.identifier(newlines, "an attribute name after `.`")?;
                let last = self.mask.text.len() - 1;
                match self.mask.origins[last].node {
                    Some(base) if self.mask.text[last] == b'a' => {
                        let (start, end) = (self.mask.origins[last].start, name.end);
                        let attribute = Expr::Attribute { base, name: self.name(name) };
                        let node = Some(self.arena.push(attribute, start as usize..end));
                        self.mask.origins[last] = MaskedFrom { start, end: end as u32, node };
                    }
                    _ => self.mask.push(".a", name, None),
                }
            }
        }
        Ok(())
    }

    /// Parentheses, arguments or an index. hcl-edit decides which may hold how many expressions.
    fn mask_brackets(&mut self, opener: &str, closer: &str) -> Result<()> {
        let open = self.at;
        self.nested(|parser| {
            parser.pass(opener);
            while !parser.peek(Newlines::Ignored).starts_with(closer.as_bytes()) {
                parser.check_still_open(open)?;
                parser.mask_expression(Newlines::Ignored)?;
                match parser.rest() {
                    [b',', ..] => parser.pass(","),
                    [b'.', b'.', b'.', ..] => {
                        parser.pass("...");
                        break;
                    }
                    _ => break,
                }
            }
            parser.mask_closer(open, closer)
        })
    }

    fn mask_closer(&mut self, open: usize, closer: &str) -> Result<()> {
        if !self.peek(Newlines::Ignored).starts_with(closer.as_bytes()) {
            return Err(self.expected_within(open, &format!("`{closer}`")));
        }
        self.pass(closer);
        Ok(())
    }

    fn opens_for(&mut self) -> bool {
        let open = self.at;
        self.at += 1;
        let found = self.eat_keyword("for");
        self.at = open;
        found
    }

    fn mask_for(&mut self, opener: &str, closer: &str) -> Result<()> {
        let open = self.at;
        self.nested(|parser| {
            parser.pass(opener);
            parser.eat_keyword("for");
            let (key, value) = parser.for_symbols()?;
            parser.mask.push("for ", open..open + 1, None);
            if let Some(key) = key {
                parser.mask.push("a,", key, None);
            }
            parser.mask.push("a in ", value, None);
            loop {
                parser.mask_expression(Newlines::Ignored)?;
                if parser.rest().starts_with(b"...") {
                    parser.pass("...");
                }
                match parser.peek(Newlines::Ignored) {
                    [b':', ..] => parser.pass(":"),
                    [b'=', b'>', ..] => parser.pass("=>"),
                    [b'i', b'f', ..] if identifier_end(parser.text, parser.at) == parser.at + 2 => {
                        parser.mask.push(" if ", parser.at..parser.at + 2, None);
                        parser.at += 2;
                    }
                    _ => return parser.mask_closer(open, closer),
                }
            }
        })
    }

    /// Reads `key, value in` or `value in`.
    pub fn for_symbols(&mut self) -> Result<(Option<Range<usize>>, Range<usize>)> {
        let mut key = None;
        let mut value = self.identifier(Newlines::Ignored, "a name after `for`")?;
        if self.eat(Newlines::Ignored, ",") {
            key = Some(value);
            value = self.identifier(Newlines::Ignored, "a second name after `for`")?;
        }
        if !self.eat_keyword("in") {
            return Err(self.expected("`in`"));
        }
        Ok((key, value))
    }
}
