//! Reads Go's regular expression syntax, which differs from Rust's in many small ways.

use regex_syntax::hir::{
    Capture, Class, ClassUnicode, ClassUnicodeRange, Dot, Hir, HirKind, Look, Repetition,
};
use tflive_syntax::Name;

const MOST_REPEATS: u32 = 1000;
const DEEPEST: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rejection {
    Invalid(&'static str),
    TooLarge,
}

type Parsed<T> = Result<T, Rejection>;

/// The pattern, and the name of each capture group.
pub(super) fn parse(pattern: &str) -> Parsed<(Hir, Vec<Option<Name>>)> {
    let mut parser = Parser { rest: pattern, flags: Flags::default(), groups: Vec::new() };
    let piece = parser.alternatives(0)?;
    if parser.rest.is_empty() { Ok((piece.hir, parser.groups)) } else { invalid("a `)` closes nothing") }
}

fn invalid<T>(reason: &'static str) -> Parsed<T> {
    Err(Rejection::Invalid(reason))
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    multiline: bool,
    dot_matches_newline: bool,
    lazy: bool,
}

struct Piece {
    hir: Hir,
    /// The product of the nested repeat counts.
    repeats: u32,
}

impl From<Hir> for Piece {
    fn from(hir: Hir) -> Piece {
        Piece { hir, repeats: 1 }
    }
}

fn combine(pieces: Vec<Piece>, join: fn(Vec<Hir>) -> Hir) -> Piece {
    let repeats = pieces.iter().map(|piece| piece.repeats).max().unwrap_or(1);
    Piece { hir: join(pieces.into_iter().map(|piece| piece.hir).collect()), repeats }
}

struct Parser<'a> {
    rest: &'a str,
    flags: Flags,
    groups: Vec<Option<Name>>,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Parsed<char> {
        let mut chars = self.rest.chars();
        let next = chars.next().ok_or(Rejection::Invalid("it ends inside a group, a class or an escape"));
        self.rest = chars.as_str();
        next
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(before)
    }

    fn alternatives(&mut self, depth: usize) -> Parsed<Piece> {
        if depth > DEEPEST {
            return Err(Rejection::TooLarge);
        }
        let mut alternatives = vec![self.sequence(depth)?];
        while self.eat("|") {
            alternatives.push(self.sequence(depth)?);
        }
        Ok(combine(alternatives, Hir::alternation))
    }

    fn sequence(&mut self, depth: usize) -> Parsed<Piece> {
        let mut pieces: Vec<Piece> = Vec::new();
        let mut stacked = 0;
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            if let Some((min, max)) = self.repeat_count() {
                let Some(piece) = pieces.pop() else { return invalid("a repetition has nothing to repeat") };
                pieces.push(self.repeat(piece, min, max)?);
                // A flag group between two repetitions lets them nest without parentheses.
                stacked += 1;
                if stacked > DEEPEST {
                    return Err(Rejection::TooLarge);
                }
                continue;
            }
            let before = pieces.len();
            if self.eat("\\Q") {
                let quoted = self.until("\\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
                pieces.extend(quoted.chars().map(|literal| Piece::from(self.literal(literal))));
            } else if self.eat("(") {
                pieces.extend(self.group(depth)?);
            } else {
                pieces.push(self.atom()?.into());
            }
            if pieces.len() > before {
                stacked = 0;
            }
        }
        Ok(combine(pieces, Hir::concat))
    }

    /// A `{` that starts no well-formed count is an ordinary character.
    fn repeat_count(&mut self) -> Option<(u32, Option<u32>)> {
        let number = |text: &str| {
            (text == "0" || text.starts_with(|c| matches!(c, '1'..='9')))
                .then(|| text.parse().unwrap_or(u32::MAX))
        };
        let (count, rest) = match self.rest.split_at_checked(1)? {
            ("*", rest) => ((0, None), rest),
            ("+", rest) => ((1, None), rest),
            ("?", rest) => ((0, Some(1)), rest),
            ("{", rest) => {
                let (inside, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != ',')?);
                let count = match inside.split_once(',') {
                    None => (number(inside)?, number(inside)),
                    Some((min, "")) => (number(min)?, None),
                    Some((_, max)) if max.contains(',') => return None,
                    Some((min, max)) => (number(min)?, Some(number(max)?)),
                };
                (count, rest.strip_prefix('}')?)
            }
            _ => return None,
        };
        self.rest = rest;
        Some(count)
    }

    fn repeat(&mut self, piece: Piece, min: u32, max: Option<u32>) -> Parsed<Piece> {
        let greedy = self.eat("?") == self.flags.lazy;
        let repeats = piece.repeats.saturating_mul(max.unwrap_or(min.max(1)));
        if max.is_some_and(|max| max < min) {
            return invalid("a repeat count runs backwards");
        }
        if repeats > MOST_REPEATS {
            return invalid("it repeats something more than 1000 times");
        }
        if self.repeat_count().is_some() {
            return invalid("a repetition follows another");
        }
        let hir = Hir::repetition(Repetition { min, max, greedy, sub: Box::new(piece.hir) });
        Ok(Piece { hir, repeats: repeats.max(1) })
    }

    /// What follows a `(`. Gives nothing for a group that only sets flags.
    fn group(&mut self, depth: usize) -> Parsed<Option<Piece>> {
        let outer = self.flags;
        let index = if self.eat("?P<") || self.eat("?<") {
            let is_word = |name: &&str| {
                !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
            };
            let Some(name) = self.until(">").filter(is_word) else {
                return invalid("a group's name may hold only letters, digits and `_`");
            };
            self.groups.push(Some(name.into()));
            Some(self.groups.len())
        } else if self.eat("?") {
            if self.set_flags()? == ')' {
                return Ok(None);
            }
            None
        } else {
            self.groups.push(None);
            Some(self.groups.len())
        };
        let Piece { mut hir, repeats } = self.alternatives(depth + 1)?;
        self.next()?;
        self.flags = outer;
        if let Some(index) = index {
            hir = Hir::capture(Capture { index: index as u32, name: None, sub: Box::new(hir) });
        }
        Ok(Some(Piece { hir, repeats }))
    }

    /// Returns the `:` or `)` that ends the flags.
    fn set_flags(&mut self) -> Parsed<char> {
        let mut on = true;
        loop {
            match self.next()? {
                'i' => self.flags.ignores_case = on,
                'm' => self.flags.multiline = on,
                's' => self.flags.dot_matches_newline = on,
                'U' => self.flags.lazy = on,
                '-' if on && !self.rest.starts_with([':', ')']) => on = false,
                end @ (':' | ')') => return Ok(end),
                _ => {
                    return invalid(
                        "only the flags `i`, `m`, `s` and `U` may follow `(?`, and there is no lookaround",
                    );
                }
            }
        }
    }

    fn atom(&mut self) -> Parsed<Hir> {
        if let Some(class) = self.escaped_class()? {
            return Ok(Hir::class(Class::Unicode(class)));
        }
        Ok(match self.next()? {
            '^' => Hir::look(if self.flags.multiline { Look::StartLF } else { Look::Start }),
            '$' => Hir::look(if self.flags.multiline { Look::EndLF } else { Look::End }),
            '.' => Hir::dot(if self.flags.dot_matches_newline { Dot::AnyChar } else { Dot::AnyCharExceptLF }),
            '[' => Hir::class(Class::Unicode(self.bracketed()?)),
            '\\' if self.eat("A") => Hir::look(Look::Start),
            '\\' if self.eat("z") => Hir::look(Look::End),
            '\\' if self.eat("b") => Hir::look(Look::WordAscii),
            '\\' if self.eat("B") => Hir::look(Look::WordAsciiNegate),
            '\\' => self.escape().map(|literal| self.literal(literal))?,
            literal => self.literal(literal),
        })
    }

    fn literal(&self, literal: char) -> Hir {
        if self.flags.ignores_case {
            return Hir::class(Class::Unicode(self.finish(class_of(&[(literal, literal)]), false)));
        }
        Hir::literal(literal.encode_utf8(&mut [0; 4]).as_bytes())
    }

    fn finish(&self, mut class: ClassUnicode, negated: bool) -> ClassUnicode {
        if self.flags.ignores_case {
            class.case_fold_simple();
        }
        if negated {
            class.negate();
        }
        class
    }

    /// The character that follows a backslash.
    fn escape(&mut self) -> Parsed<char> {
        let is_octal = |c: char| c.is_digit(8);
        let start = self.rest;
        let (digits, radix) = match self.next()? {
            'a' => return Ok('\x07'),
            'f' => return Ok('\x0c'),
            'n' => return Ok('\n'),
            'r' => return Ok('\r'),
            't' => return Ok('\t'),
            'v' => return Ok('\x0b'),
            'x' if self.eat("{") => (self.until("}").unwrap_or(""), 16),
            'x' => {
                let length = self.next()?.len_utf8() + self.next()?.len_utf8();
                (&start[1..=length], 16)
            }
            first if first == '0' || is_octal(first) && self.rest.starts_with(is_octal) => {
                let length = start.chars().take(3).take_while(|&c| is_octal(c)).count();
                self.rest = &start[length..];
                (&start[..length], 8)
            }
            '1'..='9' => return invalid("there are no backreferences"),
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => return Ok(other),
            _ => return invalid("it has an unknown escape"),
        };
        let code = u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
        code.and_then(char::from_u32).ok_or(Rejection::Invalid("an escape names no character"))
    }

    /// `\d`, `\pL` and their kin.
    fn escaped_class(&mut self) -> Parsed<Option<ClassUnicode>> {
        let &[b'\\', letter, ..] = self.rest.as_bytes() else { return Ok(None) };
        let ranges = match letter.to_ascii_lowercase() {
            b'd' => posix_class("digit"),
            b'w' => posix_class("word"),
            b's' => Some(&[('\t', '\n'), ('\x0c', '\r'), (' ', ' ')][..]),
            b'p' => None,
            _ => return Ok(None),
        };
        self.rest = &self.rest[2..];
        let negated = letter.is_ascii_uppercase();
        if let Some(ranges) = ranges {
            return Ok(Some(self.finish(class_of(ranges), negated)));
        }
        let start = self.rest;
        let name =
            if self.eat("{") { self.until("}").unwrap_or("") } else { &start[..self.next()?.len_utf8()] };
        let (name, negated) = name.strip_prefix('^').map_or((name, negated), |name| (name, !negated));
        let Some(class) = unicode_class(name) else { return invalid("it names an unknown Unicode class") };
        Ok(Some(self.finish(class, negated)))
    }

    fn bracketed(&mut self) -> Parsed<ClassUnicode> {
        let negated = self.eat("^");
        let mut class = ClassUnicode::empty();
        loop {
            if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
                let Some(ranges) = posix_class(name.strip_prefix('^').unwrap_or(name)) else {
                    return invalid("it names an unknown class");
                };
                self.rest = rest;
                class.union(&self.finish(class_of(ranges), name.starts_with('^')));
            } else if let Some(escaped) = self.escaped_class()? {
                class.union(&escaped);
            } else {
                let low = self.class_member()?;
                let high =
                    if !self.rest.starts_with("-]") && self.eat("-") { self.class_member()? } else { low };
                if high < low {
                    return invalid("a range of characters runs backwards");
                }
                class.push(ClassUnicodeRange::new(low, high));
            }
            if self.eat("]") {
                return Ok(self.finish(class, negated));
            }
        }
    }

    fn class_member(&mut self) -> Parsed<char> {
        if self.eat("\\") { self.escape() } else { self.next() }
    }
}

fn class_of(ranges: &[(char, char)]) -> ClassUnicode {
    ClassUnicode::new(ranges.iter().map(|&(low, high)| ClassUnicodeRange::new(low, high)))
}

/// A general category or a script.
fn unicode_class(name: &str) -> Option<ClassUnicode> {
    if !name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_- ".contains(&byte)) {
        return None;
    }
    let parse = |property| regex_syntax::parse(&format!("\\p{{{property}={name}}}")).ok();
    match parse("gc").or_else(|| parse("sc"))?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        HirKind::Literal(only) => str::from_utf8(&only.0).ok()?.chars().next().map(|c| class_of(&[(c, c)])),
        _ => None,
    }
}

fn posix_class(name: &str) -> Option<&'static [(char, char)]> {
    Some(match name {
        "alnum" => &[('0', '9'), ('A', 'Z'), ('a', 'z')],
        "alpha" => &[('A', 'Z'), ('a', 'z')],
        "ascii" => &[('\0', '\x7f')],
        "blank" => &[('\t', '\t'), (' ', ' ')],
        "cntrl" => &[('\0', '\x1f'), ('\x7f', '\x7f')],
        "digit" => &[('0', '9')],
        "graph" => &[('!', '~')],
        "lower" => &[('a', 'z')],
        "print" => &[(' ', '~')],
        "punct" => &[('!', '/'), (':', '@'), ('[', '`'), ('{', '~')],
        "space" => &[('\t', '\r'), (' ', ' ')],
        "upper" => &[('A', 'Z')],
        "word" => &[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')],
        "xdigit" => &[('0', '9'), ('A', 'F'), ('a', 'f')],
        _ => return None,
    })
}
