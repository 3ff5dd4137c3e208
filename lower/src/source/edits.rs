//! Changes to source text. They nest: new text may copy old text, with the edits inside that.

use std::collections::HashSet;

use tflive_syntax::{Block, Span};

use super::Unit;

/// New text, some of it copied from the source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text(pub(super) Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Piece {
    New(String),
    Copy(Span),
    /// A copy of the value that was there before `Edits::replace_value` replaced it.
    Former(Span),
    /// One text for where it was written, and one for inside a hoisted local.
    Either(String, String),
    Hoisted(Text),
}

/// Joins strings, spans to copy and other texts.
macro_rules! text {
    ($($part:expr),* $(,)?) => { $crate::source::Text::default()$(.then($part))* };
}
pub(crate) use text;

impl Text {
    pub fn then(mut self, more: impl Into<Text>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    pub fn former(span: Span) -> Self {
        Self(vec![Piece::Former(span)])
    }

    pub fn either(in_place: String, hoisted: String) -> Self {
        Self(vec![Piece::Either(in_place, hoisted)])
    }

    pub fn hoisted(self) -> Self {
        Self(vec![Piece::Hoisted(self)])
    }

    pub fn joined(parts: impl IntoIterator<Item = Text>, separator: &str) -> Self {
        let join =
            |all: Text, (position, part)| if position == 0 { part } else { all.then(separator).then(part) };
        parts.into_iter().enumerate().fold(Self::default(), join)
    }

    /// A copy of `whole` in which some spans, which do not overlap, are replaced.
    pub fn spliced(whole: Span, mut replacements: Vec<(Span, Text)>) -> Self {
        replacements.sort_by_key(|(span, _)| span.start);
        let (mut text, mut start) = (Self::default(), whole.start);
        for (span, new) in replacements {
            text = text.then(Span { start, end: span.start, ..whole }).then(new);
            start = span.end;
        }
        text.then(if start == whole.start { Self::former(whole) } else { Span { start, ..whole }.into() })
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(vec![Piece::New(text)])
    }
}

impl From<Span> for Text {
    fn from(span: Span) -> Self {
        Self(if span.start == span.end { Vec::new() } else { vec![Piece::Copy(span)] })
    }
}

pub(super) struct Edit {
    pub span: Span,
    pub text: Text,
    /// It lies over any other edit of the same span.
    pub is_value: bool,
}

/// The changes of one pass.
#[derive(Default)]
pub struct Edits {
    pub(super) list: Vec<Edit>,
    opened: HashSet<Span>,
}

fn point(span: Span, at: usize) -> Span {
    Span { start: at as u32, end: at as u32, ..span }
}

impl Edits {
    pub fn replace(&mut self, span: Span, text: impl Into<Text>) {
        self.list.push(Edit { span, text: text.into(), is_value: false });
    }

    /// Replaces an expression that `Text::former` can still copy, with all the edits inside it.
    pub fn replace_value(&mut self, span: Span, text: impl Into<Text>) {
        self.list.push(Edit { span, text: text.into(), is_value: true });
    }

    /// Gives a block that is written on one line room for more.
    pub fn open_up(&mut self, unit: &Unit, block: &Block) {
        let inside = unit.inside(block);
        let written = unit.text(inside);
        let ends_its_line = written.trim_end_matches([' ', '\t']).ends_with('\n');
        if ends_its_line || !self.opened.insert(block.span) {
            return;
        }
        let last = inside.start + written.trim_end().len() as u32;
        if last > inside.start {
            self.replace(point(inside, inside.start as usize), "\n");
        }
        self.replace(Span { start: last, ..inside }, "\n");
    }

    /// Adds lines at the end of a block.
    pub fn append(&mut self, unit: &Unit, block: &Block, lines: Text) {
        self.open_up(unit, block);
        let inside = unit.inside(block);
        let lines_before = unit.text(inside).trim_end_matches([' ', '\t']);
        let at = if lines_before.ends_with('\n') {
            inside.start as usize + lines_before.len()
        } else {
            inside.end as usize
        };
        self.replace(point(inside, at), lines.then("\n"));
    }

    /// Adds a top-level block after the one that holds a declaration.
    pub fn follow(&mut self, unit: &Unit, block: Text) {
        let end = unit.top.span.end as usize;
        let rest = unit.source[end..].lines().next().unwrap_or_default();
        let is_comment = rest.trim_start().starts_with('#') || rest.trim_start().starts_with("//");
        let at = if is_comment { end + rest.len() } else { end };
        self.replace(point(unit.top.span, at), text!["\n\n", block]);
    }

    /// Removes an attribute or block with its lines, and a blank line that would be left over.
    pub fn remove(&mut self, unit: &Unit, item: Span) {
        let (before, after) = (&unit.source[..item.start as usize], &unit.source[item.end as usize..]);
        let (mut above, mut below) = (before.split_inclusive('\n').rev(), after.split_inclusive('\n'));
        let indent = if before.ends_with('\n') { "" } else { above.next().unwrap_or_default() };
        let tail = below.next().unwrap_or_default();
        let is_blank = |line: &str| line.trim().is_empty();
        if !is_blank(indent) || !is_blank(tail) {
            let spaces = tail.len() - tail.trim_start_matches(' ').len();
            return self.replace(Span { end: item.end + spaces as u32, ..item }, "");
        }
        let (previous, next) = (above.next().unwrap_or_default(), below.next().unwrap_or_default());
        let (mut start, mut end) = (before.len() - indent.len(), item.end as usize + tail.len());
        if is_blank(next) && (is_blank(previous) || previous.trim_end().ends_with('{')) {
            end += next.len();
        } else if is_blank(previous) && next.trim_start().starts_with('}') {
            start -= previous.len();
        }
        self.replace(Span { start: start as u32, end: end as u32, ..item }, "");
    }
}
