//! What is open at the cursor, read from the text alone, since a half-typed line has no tree.

use std::ops::Range;

use tflive_syntax::{File, Token, TokenKind, tokens};

/// The text of one top-level item, up to the cursor.
pub(super) struct Typing<'t> {
    text: &'t str,
    /// The enclosing blocks, outermost first.
    pub blocks: Vec<OpenBlock<'t>>,
    /// Where the line's argument or header starts, once it has.
    pub statement: Option<usize>,
    /// What is open in an argument's value, outermost first. Empty before the `=`.
    pub groups: Vec<Group<'t>>,
    pub in_comment: bool,
}

pub(super) struct OpenBlock<'t> {
    /// Its kind and labels.
    pub words: Vec<&'t str>,
    pub start: usize,
}

pub(super) struct Group<'t> {
    pub kind: GroupKind<'t>,
    /// Just past what opened it.
    pub start: usize,
    pub commas: usize,
    /// The loops that its text is inside, each as `a, b in COLLECTION`.
    loops: Vec<&'t str>,
    /// Where the reference or operand that is being written starts.
    operand: usize,
    /// The `?` that have no `:` yet.
    questions: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GroupKind<'t> {
    /// An argument's whole value, which the line ends.
    Value,
    /// With the name of the function before it, or nothing.
    Parentheses(&'t str),
    Brackets,
    Braces,
    Directive,
    /// A quoted string or a heredoc.
    Template,
}

pub(super) fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '-')
}

/// The words of a header, without their quotes.
fn words(header: &str) -> Vec<&str> {
    let is_separator = |letter: char| letter.is_whitespace() || letter == '"';
    header.split(is_separator).filter(|word| !word.is_empty()).collect()
}

/// What follows the keyword, if the text starts a loop.
fn loop_header(text: &str) -> Option<&str> {
    text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '~')
        .strip_prefix("for")
        .filter(|rest| rest.starts_with(char::is_whitespace))
}

impl<'t> Typing<'t> {
    /// `None` in JSON, where the editor's own support does better.
    pub fn at(file: &'t File, offset: usize) -> Option<Self> {
        let (text, chunks) = (file.text.get(..offset)?, &file.chunks);
        if file.text.trim_start_matches('\u{feff}').trim_start().starts_with('{') {
            return None;
        }
        let before = &chunks[..chunks.partition_point(|placed| placed.range.start <= offset)];
        let start = before.last().map_or(0, |placed| placed.range.start);
        let mut typing =
            Typing { text, blocks: Vec::new(), statement: None, groups: Vec::new(), in_comment: false };
        for token in tokens(&text[start..]) {
            let token = Token { range: start + token.range.start..start + token.range.end, ..token };
            let is_closed = token.text.strip_prefix("/*").is_some_and(|rest| rest.ends_with("*/"));
            typing.in_comment = token.kind == TokenKind::Comment && !is_closed;
            match token.kind {
                TokenKind::Comment | TokenKind::TemplateText => {}
                _ if typing.groups.is_empty() => typing.in_body(&token),
                _ => typing.in_value(&token),
            }
        }
        Some(typing)
    }

    /// Where the name of an argument or an attribute is being typed: the kinds of the blocks, the argument and the keys
    /// that lead there. An element of a tuple has no key.
    pub fn containers(&self) -> Option<Vec<Option<&'t str>>> {
        let mut path = Vec::from_iter(self.blocks.iter().map(|block| block.words.first().copied()));
        let Some(last) = self.groups.last() else { return self.header().is_empty().then_some(path) };
        let before = self.text.get(last.start..self.word().start)?.trim_end_matches([' ', '\t']);
        if last.kind != GroupKind::Braces || !(before.is_empty() || before.ends_with(['\n', ','])) {
            return None;
        }
        for pair in self.groups.windows(2) {
            let key = self.text[..pair[1].start - 1].trim_end().strip_suffix(['=', ':']);
            path.push(match pair[0].kind {
                GroupKind::Brackets => None,
                GroupKind::Value | GroupKind::Braces => Some(
                    key?.trim_end().trim_end_matches('"').rsplit(|letter| !is_name_letter(letter)).next()?,
                ),
                _ => return None,
            });
        }
        Some(path)
    }

    /// The name that is being typed, which may be empty.
    pub fn word(&self) -> Range<usize> {
        let start = self.text.trim_end_matches(is_name_letter).len();
        // A name cannot start with a minus, so one there is an operator.
        self.text.len() - self.text[start..].trim_start_matches('-').len()..self.text.len()
    }

    /// The words of the line so far, outside a value.
    pub fn header(&self) -> Vec<&'t str> {
        self.statement.map_or(Vec::new(), |start| words(&self.text[start..self.word().start.max(start)]))
    }

    /// The operand that ends at `end`, in the group that many levels out from the innermost.
    pub fn operand(&self, levels_out: usize, end: usize) -> Option<&'t str> {
        let group = self.groups.iter().nth_back(levels_out)?;
        self.text.get(group.operand..end).filter(|operand| !operand.is_empty())
    }

    /// The enclosing `for` loops, outermost first, each as `a, b in COLLECTION`.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = &'t str> {
        self.groups.iter().flat_map(|group| group.loops.iter().copied())
    }

    fn open(&mut self, kind: GroupKind<'t>, opener: &Token) {
        let start = opener.range.end;
        self.groups.push(Group { kind, start, commas: 0, loops: Vec::new(), operand: start, questions: 0 });
    }

    fn in_body(&mut self, token: &Token) {
        let at = token.range.start;
        match (token.kind, token.text) {
            _ if token.in_template => _ = self.statement.get_or_insert(at),
            (TokenKind::Space, _) => {}
            (TokenKind::Newline, _) => self.statement = None,
            (_, "=") => self.open(GroupKind::Value, token),
            (_, "{") => {
                let start = self.statement.take().unwrap_or(at);
                self.blocks.push(OpenBlock { words: words(&self.text[start..at]), start });
            }
            (_, "}") => (_, self.statement) = (self.blocks.pop(), None),
            _ => _ = self.statement.get_or_insert(at),
        }
    }

    fn in_value(&mut self, token: &Token) {
        let (text, at) = (self.text, token.range.start);
        let Some(group) = self.groups.last_mut() else { return };
        match (token.kind, token.text) {
            (TokenKind::TemplateStart, _) => self.open(GroupKind::Template, token),
            (TokenKind::TemplateEnd, _) => {
                let template = self.groups.iter().rposition(|group| group.kind == GroupKind::Template);
                self.groups.truncate(template.unwrap_or(self.groups.len()));
            }
            (_, "(") => {
                let name = &text[group.operand..at];
                self.open(GroupKind::Parentheses(name), token);
            }
            (_, "[") => self.open(GroupKind::Brackets, token),
            (_, "{" | "${") => self.open(GroupKind::Braces, token),
            (_, "%{") => self.open(GroupKind::Directive, token),
            (TokenKind::Newline, _) | (_, "}") if group.kind == GroupKind::Value => {
                self.groups.pop();
                self.in_body(token);
            }
            (_, ")" | "]" | "}") if group.kind != GroupKind::Value => self.close(at),
            (TokenKind::Word, _) | (_, "." | "::") => {}
            (_, "*") if text[..at].ends_with('.') => {}
            (_, sign) => {
                group.operand = token.range.end;
                match sign {
                    "," => group.commas += 1,
                    "?" => group.questions += 1,
                    ":" if group.questions > 0 => group.questions -= 1,
                    ":" if group.loops.is_empty() => group.loops.extend(loop_header(&text[group.start..at])),
                    _ => {}
                }
            }
        }
    }

    fn close(&mut self, at: usize) {
        let closed = self.groups.pop().filter(|closed| closed.kind == GroupKind::Directive);
        let Some((directive, template)) = closed.zip(self.groups.last_mut()) else { return };
        let inside = self.text[directive.start..at].trim_matches('~').trim();
        match loop_header(inside) {
            Some(header) => template.loops.push(header),
            None if inside == "endfor" => _ = template.loops.pop(),
            None => {}
        }
    }
}
