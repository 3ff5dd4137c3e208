//! Reads quoted strings, heredocs and template files: escapes, strip markers, dedenting and directives.

use std::borrow::Cow;
use std::iter::Peekable;
use std::ops::Range;
use std::vec;

use memchr::memchr3;

use crate::parser::{Newlines, Parser, Result};
use crate::token::{Bytes, Heredoc, append, normalized};
use crate::{Expr, ExprId, For, Name};

static PLAIN_IN_QUOTES: Bytes = Bytes::except(b"\n\r\"\\$%");

#[derive(Clone, Copy)]
enum Form<'a> {
    Quoted,
    Heredoc(Heredoc<'a>),
    /// All of the text, as in a template file or a JSON string.
    Bare,
}

enum Part<'a> {
    /// At most one line of the source, since that is as far as a strip marker reaches.
    Literal(Cow<'a, str>),
    Interpolation(ExprId),
    If(ExprId),
    Else,
    EndIf,
    For {
        key_symbol: Option<Name>,
        value_symbol: Name,
        collection: ExprId,
    },
    EndFor,
}

type Placed<'a> = (Part<'a>, Range<usize>);
type Parts<'a> = Peekable<vec::IntoIter<Placed<'a>>>;

impl<'a> Parser<'a> {
    pub fn quoted(&mut self) -> Result<ExprId> {
        let start = self.at;
        self.at += 1;
        let text = self.literal(Form::Quoted)?;
        if self.rest().starts_with(b"\"") {
            self.at += 1;
            return Ok(self.arena.push(Expr::String(normalized(&text)), start..self.at));
        }
        self.at = start + 1;
        self.template(Form::Quoted, start)
    }

    /// A quoted block label.
    pub fn label(&mut self) -> Result<Name> {
        let start = self.at;
        self.at += 1;
        let text = self.literal(Form::Quoted)?;
        match self.rest() {
            [b'"', ..] => self.at += 1,
            [b'$' | b'%', ..] => {
                return Err(self.error("a label cannot hold a template", self.at..self.at + 2));
            }
            _ => return Err(self.unclosed_string(start)),
        }
        Ok(normalized(&text))
    }

    pub fn heredoc(&mut self) -> Result<ExprId> {
        let start = self.at;
        let Some((heredoc, body)) = Heredoc::open(self.text, start) else {
            return Err(
                self.error("a heredoc starts with `<<`, a name and then a new line", start..start + 2)
            );
        };
        self.at = body;
        self.template(Form::Heredoc(heredoc), start)
    }

    pub fn bare_template(&mut self) -> Result<ExprId> {
        self.template(Form::Bare, self.at)
    }

    fn template(&mut self, form: Form<'a>, start: usize) -> Result<ExprId> {
        let (mut parts, end) = self.parts(form, start)?;
        if let [(Part::Interpolation(only), _)] = parts[..] {
            return Ok(self.arena.push(Expr::Interpolation(only), start..end));
        }
        if matches!(form, Form::Heredoc(heredoc) if heredoc.indented) {
            dedent(&mut parts);
        }
        let mut parts = parts.into_iter().peekable();
        let node = self.sequence(&mut parts, start)?;
        if let Some((_, range)) = parts.next() {
            return Err(self.error("this directive has no `if` or `for` to belong to", range));
        }
        self.arena.set_range(node, start..end);
        Ok(node)
    }

    /// Reads to the end of the template, and returns that end too. Strip markers are applied.
    fn parts(&mut self, form: Form<'a>, start: usize) -> Result<(Vec<Placed<'a>>, usize)> {
        let mut parts = Vec::new();
        let mut strips_next = false;
        loop {
            let from = self.at;
            if let Form::Heredoc(heredoc) = form
                && self.text[..from].ends_with('\n')
                && let Some((marker_end, line_end)) = heredoc.close(self.text, from)
            {
                self.at = line_end;
                return Ok((parts, marker_end));
            }
            let part = match (self.rest(), form) {
                ([], Form::Bare) => return Ok((parts, from)),
                ([b'"', ..], Form::Quoted) => {
                    self.at += 1;
                    return Ok((parts, self.at));
                }
                ([] | [b'\n' | b'\r', ..], Form::Quoted) => return Err(self.unclosed_string(start)),
                ([], _) => {
                    let message = "this heredoc is never closed by a line that holds only its marker";
                    return Err(self.error(message, start..start + 2));
                }
                ([sigil @ (b'$' | b'%'), b'{', rest @ ..], _) => {
                    self.at += 2;
                    if rest.starts_with(b"~") {
                        self.at += 1;
                        if let Some((Part::Literal(text), _)) = parts.last_mut() {
                            keep(text, 0..text.trim_end().len());
                        }
                    }
                    self.templates += 1;
                    let part = self.nested(|parser| match sigil {
                        b'$' => parser.expression(Newlines::Ignored).map(Part::Interpolation),
                        _ => parser.directive(),
                    });
                    self.templates -= 1;
                    let part = part?;
                    strips_next = self.eat(Newlines::Ignored, "~}");
                    if !strips_next && !self.eat(Newlines::Ignored, "}") {
                        return Err(self.expected_within(from + 1, "`}`"));
                    }
                    part
                }
                _ => {
                    let mut text = self.literal(form)?;
                    if std::mem::take(&mut strips_next) {
                        let kept = text.len() - text.trim_start().len()..text.len();
                        keep(&mut text, kept);
                    }
                    Part::Literal(text)
                }
            };
            parts.push((part, from..self.at));
        }
    }

    /// Reads text up to `${`, `%{`, a closing quote or the end of the line.
    fn literal(&mut self, form: Form<'a>) -> Result<Cow<'a, str>> {
        let quoted = matches!(form, Form::Quoted);
        let mut text = Cow::Borrowed("");
        let mut from = self.at;
        loop {
            let rest = self.rest();
            self.at += if quoted {
                PLAIN_IN_QUOTES.long_run(rest)
            } else {
                memchr3(b'$', b'%', b'\n', rest).unwrap_or(rest.len())
            };
            match self.rest() {
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => {
                    append(&mut text, &self.text[from..self.at]);
                    from = self.at + 1;
                    self.at += 3;
                }
                [b'$' | b'%', b'{', ..] => break,
                // Terraform ends a piece here, so a strip marker on the next line spares the blank.
                [b'$' | b'%', b' ' | b'\t' | b'\r', b'\n', ..] if !quoted => {
                    self.at += 2;
                    break;
                }
                [b'$' | b'%', ..] => self.at += 1,
                [b'\\', ..] => {
                    append(&mut text, &self.text[from..self.at]);
                    text.to_mut().push(self.escape()?);
                    from = self.at;
                }
                [b'\n', ..] if !quoted => {
                    self.at += 1;
                    break;
                }
                _ => break,
            }
        }
        append(&mut text, &self.text[from..self.at]);
        Ok(text)
    }

    fn escape(&mut self) -> Result<char> {
        let start = self.at;
        let code_point = |digits: usize| {
            let hex = self.text.get(start + 2..start + 2 + digits).filter(|hex| !hex.starts_with('+'));
            let letter = hex.and_then(|hex| u32::from_str_radix(hex, 16).ok()).and_then(char::from_u32);
            let message = || format!("this escape needs {digits} hexadecimal digits that name a character");
            letter.map(|letter| (letter, 2 + digits)).ok_or_else(|| self.error(message(), start..start + 2))
        };
        let (letter, length) = match self.rest().get(1) {
            Some(b'n') => ('\n', 2),
            Some(b'r') => ('\r', 2),
            Some(b't') => ('\t', 2),
            Some(b'"') => ('"', 2),
            Some(b'\\') => ('\\', 2),
            Some(b'u') => code_point(4)?,
            Some(b'U') => code_point(8)?,
            _ => return Err(self.bad_escape()),
        };
        self.at += length;
        Ok(letter)
    }

    fn directive(&mut self) -> Result<Part<'a>> {
        const KEYWORDS: &str = "`if`, `else`, `endif`, `for` or `endfor`";
        let keyword = self.identifier(Newlines::Ignored, KEYWORDS)?;
        Ok(match &self.text[keyword.clone()] {
            "if" => Part::If(self.expression(Newlines::Ignored)?),
            "else" => Part::Else,
            "endif" => Part::EndIf,
            "for" => {
                let (key, value) = self.for_symbols()?;
                Part::For {
                    key_symbol: key.map(|key| self.name(key)),
                    value_symbol: self.name(value),
                    collection: self.expression(Newlines::Ignored)?,
                }
            }
            "endfor" => Part::EndFor,
            _ => return Err(self.error(format!("expected {KEYWORDS}"), keyword)),
        })
    }

    /// Joins the parts from `start` up to the next `else`, `endif` or `endfor` of this level.
    fn sequence(&mut self, parts: &mut Parts<'a>, start: usize) -> Result<ExprId> {
        let mut nodes = Vec::new();
        let mut only_text = true;
        let mut end = start;
        let continues = |(part, _): &Placed| !matches!(part, Part::Else | Part::EndIf | Part::EndFor);
        while let Some((part, mut range)) = parts.next_if(continues) {
            only_text &= matches!(part, Part::Literal(_));
            let node = match part {
                Part::Interpolation(node) => node,
                Part::Literal(mut text) => {
                    while let Some((Part::Literal(more), next)) =
                        parts.next_if(|(part, _)| matches!(part, Part::Literal(_)))
                    {
                        text.to_mut().push_str(&more);
                        range.end = next.end;
                    }
                    self.arena.push(Expr::String(normalized(&text)), range.clone())
                }
                opening => {
                    // If it is nested too deep, the error points at the directive.
                    let resume = std::mem::replace(&mut self.at, range.start);
                    let node = self.nested(|parser| parser.controlled(opening, range.clone(), parts))?;
                    self.at = resume;
                    node
                }
            };
            end = range.end.max(self.arena.range(node).end);
            nodes.push(node);
        }
        Ok(match nodes[..] {
            [] => self.arena.push(Expr::String(Name::default()), start..end),
            [text] if only_text => text,
            _ => self.arena.push(Expr::Template(nodes.into()), start..end),
        })
    }

    /// An `if` or `for` with all that it controls.
    fn controlled(
        &mut self,
        opening: Part<'a>,
        header: Range<usize>,
        parts: &mut Parts<'a>,
    ) -> Result<ExprId> {
        let body = self.sequence(parts, header.end)?;
        let otherwise = match parts.next_if(|(part, _)| matches!((&opening, part), (Part::If(_), Part::Else)))
        {
            Some((_, range)) => Some(self.sequence(parts, range.end)?),
            None => None,
        };
        match (opening, parts.next()) {
            (Part::If(condition), Some((Part::EndIf, end))) => {
                let nothing = || self.arena.push(Expr::String(Name::default()), end.start..end.start);
                let otherwise = otherwise.unwrap_or_else(nothing);
                let node = Expr::Conditional { condition, then: body, otherwise };
                Ok(self.arena.push(node, header.start..end.end))
            }
            (Part::For { key_symbol, value_symbol, collection }, Some((Part::EndFor, end))) => {
                let each = For {
                    key_symbol,
                    value_symbol,
                    collection,
                    key: None,
                    value: body,
                    groups: false,
                    condition: None,
                };
                let each = self.arena.push(Expr::For(Box::new(each)), header.start..end.end);
                Ok(self.arena.push(Expr::Join(each), header.start..end.end))
            }
            (Part::If(_), _) => Err(self.error("this `if` is not closed by `%{ endif }`", header)),
            _ => Err(self.error("this `for` is not closed by `%{ endfor }`", header)),
        }
    }
}

fn keep(text: &mut Cow<'_, str>, range: Range<usize>) {
    *text = match text {
        Cow::Borrowed(text) => Cow::Borrowed(&text[range]),
        Cow::Owned(text) => Cow::Owned(text[range].to_owned()),
    };
}

/// Removes the indentation that all lines share. Blank lines neither count nor change, and a line
/// whose line break was stripped runs on into the next.
fn dedent(parts: &mut [Placed<'_>]) {
    let mut lines = Vec::new();
    let mut shared = usize::MAX;
    let mut starts_line = true;
    for (part, _) in parts {
        let Part::Literal(text) = part else {
            if starts_line {
                return;
            }
            continue;
        };
        let ends_line = text.ends_with('\n');
        if starts_line && !(ends_line && text.trim_start().is_empty()) {
            shared = shared.min(text.chars().take_while(|letter| letter.is_whitespace()).count());
            lines.push(text);
        }
        starts_line = ends_line;
    }
    for text in lines {
        let kept = text.chars().take(shared).map(char::len_utf8).sum()..text.len();
        keep(text, kept);
    }
}
