//! What is open at the cursor, read from the text alone, since a half-typed line has no tree.

use std::ops::Range;

use super::page::Page;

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
    Quotes,
    Heredoc(&'t str),
}

pub(super) fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '-')
}

/// The words of a header, without their quotes.
fn words(header: &str) -> Vec<&str> {
    header
        .split(|letter: char| letter.is_whitespace() || letter == '"')
        .filter(|word| !word.is_empty())
        .collect()
}

/// What follows the keyword, if the text starts a loop.
fn loop_header(text: &str) -> Option<&str> {
    text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '~')
        .strip_prefix("for")
        .filter(|rest| rest.starts_with(char::is_whitespace))
}

impl<'v> Page<'v> {
    /// `None` in JSON, where the editor's own support does better.
    pub fn typing(&self, offset: usize) -> Option<Typing<'v>> {
        let (text, chunks) = (self.file.text.get(..offset)?, &self.file.chunks);
        if self.file.text.trim_start_matches('\u{feff}').trim_start().starts_with('{') {
            return None;
        }
        let before = &chunks[..chunks.partition_point(|placed| placed.range.start <= offset)];
        let mut at = before.last().map_or(0, |placed| placed.range.start);
        let mut typing =
            Typing { text, blocks: Vec::new(), statement: None, groups: Vec::new(), in_comment: false };
        while let Some(letter) = text[at..].chars().next() {
            at += match typing.groups.last().map(|group| group.kind) {
                Some(kind @ (GroupKind::Quotes | GroupKind::Heredoc(_))) => typing.literal(at, letter, kind),
                kind => typing.comment(at).unwrap_or_else(|| match kind {
                    None => typing.body(at, letter),
                    Some(_) => typing.expression(at, letter),
                }),
            };
        }
        Some(typing)
    }
}

impl<'t> Typing<'t> {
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

    fn open(&mut self, kind: GroupKind<'t>, at: usize, length: usize) -> usize {
        let start = at + length;
        self.groups.push(Group { kind, start, commas: 0, loops: Vec::new(), operand: start, questions: 0 });
        length
    }

    // Each of the following reads from `at`, and gives the number of bytes that it took.

    fn comment(&mut self, at: usize) -> Option<usize> {
        let rest = &self.text[at..];
        let length = match rest.as_bytes() {
            [b'#', ..] | [b'/', b'/', ..] => rest.find('\n'),
            [b'/', b'*', ..] => rest[2..].find("*/").map(|inside| inside + 4),
            _ => return None,
        };
        self.in_comment = length.is_none();
        Some(length.unwrap_or(rest.len()))
    }

    fn body(&mut self, at: usize, letter: char) -> usize {
        match letter {
            '=' => return self.open(GroupKind::Value, at, 1),
            '{' => {
                let start = self.statement.take().unwrap_or(at);
                self.blocks.push(OpenBlock { words: words(&self.text[start..at]), start });
            }
            '}' => (_, self.statement) = (self.blocks.pop(), None),
            '\n' => self.statement = None,
            _ if letter.is_whitespace() || letter == '\u{feff}' => {}
            _ => _ = self.statement.get_or_insert(at),
        }
        letter.len_utf8()
    }

    fn literal(&mut self, at: usize, letter: char, kind: GroupKind) -> usize {
        let rest = &self.text[at..];
        match (rest.as_bytes(), kind) {
            ([b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..], _) => return 3,
            ([b'$', b'{', ..], _) => return self.open(GroupKind::Braces, at, 2),
            ([b'%', b'{', ..], _) => return self.open(GroupKind::Directive, at, 2),
            ([b'\\', b'\\' | b'"', ..], GroupKind::Quotes) => return 2,
            ([b'"', ..], GroupKind::Quotes) => _ = self.groups.pop(),
            ([b'\n', ..], GroupKind::Quotes) => {
                self.groups.pop();
                return 0;
            }
            ([b'\n', ..], GroupKind::Heredoc(marker)) => {
                if let Some((line, _)) = rest[1..].split_once('\n').filter(|(line, _)| line.trim() == marker)
                {
                    self.groups.pop();
                    return 1 + line.len();
                }
            }
            _ => {}
        }
        letter.len_utf8()
    }

    fn expression(&mut self, at: usize, letter: char) -> usize {
        let (text, next) = (self.text, at + letter.len_utf8());
        let Some(group) = self.groups.last_mut() else { return letter.len_utf8() };
        match letter {
            '(' => {
                let name = &text[group.operand..at];
                return self.open(GroupKind::Parentheses(name), at, 1);
            }
            '[' => return self.open(GroupKind::Brackets, at, 1),
            '{' => return self.open(GroupKind::Braces, at, 1),
            '"' => return self.open(GroupKind::Quotes, at, 1),
            '<' if text[next..].starts_with('<') => {
                let line = text[at..].split('\n').next().unwrap_or_default();
                return self.open(
                    GroupKind::Heredoc(line.trim_start_matches(['<', '-']).trim()),
                    at,
                    line.len(),
                );
            }
            '\n' | '}' if group.kind == GroupKind::Value => {
                self.groups.pop();
                return self.body(at, letter);
            }
            ')' | ']' | '}' if group.kind != GroupKind::Value => self.close(at),
            ':' if text[next..].starts_with(':') => return 2,
            '*' if text[..at].ends_with('.') => {}
            '-' if group.operand == at => group.operand = next,
            _ if letter == '.' || is_name_letter(letter) => {}
            _ => {
                group.operand = next;
                match letter {
                    ',' => group.commas += 1,
                    '?' => group.questions += 1,
                    ':' if group.questions > 0 => group.questions -= 1,
                    ':' if group.loops.is_empty() => group.loops.extend(loop_header(&text[group.start..at])),
                    _ => {}
                }
            }
        }
        letter.len_utf8()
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
