//! Diagnostics with their source lines.

use std::io::{self, BufWriter, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use tflive::{Diagnostic, Location, Severity};

use super::inert;
use crate::arguments::Common;

/// How many related places, and how many lines of detail, are shown. A cycle may have thousands.
const STEPS_SHOWN: usize = 20;
/// In bytes, apart from what a location covers.
const LONGEST_LINE: usize = 1000;

/// To standard error.
pub fn print(common: &Common, diagnostics: &[Diagnostic]) -> io::Result<()> {
    let mut out = BufWriter::new(anstream::stderr().lock());
    diagnostics.iter().try_for_each(|diagnostic| writeln!(out, "{}\n", rendered(common, diagnostic)))?;
    out.flush()
}

/// The same for only the errors among them.
pub fn print_errors(common: &Common, diagnostics: &[Diagnostic]) -> io::Result<()> {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity() == Severity::Error);
    print(common, &errors.cloned().collect::<Vec<_>>())
}

pub fn rendered(common: &Common, diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity() {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        _ => Level::INFO.with_name("notice"),
    };
    let related: Vec<_> = diagnostic.related().take(STEPS_SHOWN).collect();
    let primary = diagnostic.location().filter(|own| related.iter().all(|(other, _)| other != own));
    let places = primary.map(|location| (location, "")).into_iter().chain(related);
    let mut by_file: Vec<Vec<(&Location, &str)>> = Vec::new();
    for place in places {
        match by_file.iter_mut().find(|file| file[0].0.path() == place.0.path()) {
            Some(file) => file.push(place),
            None => by_file.push(vec![place]),
        }
    }
    let snippets = by_file.iter().map(|places| snippet(common, diagnostic, places));
    let title = level.primary_title(inert(diagnostic.summary())).id(diagnostic.code());
    let detail = Some(detail(diagnostic))
        .filter(|text| !text.is_empty())
        .map(|text| Level::NOTE.no_name().message(text));
    Renderer::styled().render(&[Group::with_title(title).elements(snippets).elements(detail)])
}

fn snippet<'a>(common: &Common, diagnostic: &Diagnostic, places: &[(&'a Location, &'a str)]) -> Element<'a> {
    let first = places[0].0;
    let filename = inert(first.filename()).replace('\n', "\\n");
    let is_hidden = !common.show_sensitive && places.iter().any(|(location, _)| location.may_show_secret());
    let locations = places.iter().map(|(location, _)| *location);
    let Some(excerpt) = (!is_hidden).then(|| Excerpt::of(locations.collect())).flatten() else {
        return Origin::path(filename).line(first.start().line).char_column(first.start().column).into();
    };
    let annotations = places.iter().map(|(location, note)| {
        let is_primary = diagnostic.location() == Some(*location);
        let kind = if is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
        kind.span(excerpt.range_of(location)).label(Some(inert(note)).filter(|note| !note.is_empty()))
    });
    let annotations: Vec<_> = annotations.collect();
    let snippet = Snippet::source(excerpt.text).path(filename).line_start(excerpt.first_line);
    snippet.annotations(annotations).into()
}

/// The lines that some locations in one file lie on. Those between them are left out, as they may hold secrets.
struct Excerpt {
    text: String,
    first_line: usize,
    /// Where each run of lines starts in the file, and in `text`.
    runs: Vec<(usize, usize)>,
}

impl Excerpt {
    /// Gives nothing if a line is too long to be of use, as in generated JSON.
    fn of(mut locations: Vec<&Location>) -> Option<Self> {
        locations.sort_by_key(|location| location.start());
        let (source, first_line) = (locations.first()?.source(), locations.first()?.start().line);
        let mut excerpt = Self { text: String::new(), first_line, runs: Vec::new() };
        let (mut copied, mut next_line) = (0, first_line);
        for location in locations {
            let lines = whole_lines(source, location.range())?;
            if excerpt.runs.is_empty() || lines.start > copied {
                excerpt.text += &"...\n".repeat(location.start().line.saturating_sub(next_line));
                excerpt.runs.push((lines.start, excerpt.text.len()));
                copied = lines.start;
            }
            // The renderer shows the C0 controls as pictures, but not the C1 ones, which are two bytes long too.
            let added = source.get(copied..lines.end).unwrap_or_default();
            excerpt.text += &added.replace(|letter| ('\u{80}'..='\u{9f}').contains(&letter), "¤");
            (copied, next_line) = (copied.max(lines.end), next_line.max(location.end().line + 1));
        }
        Some(excerpt)
    }

    fn range_of(&self, location: &Location) -> Range<usize> {
        let range = location.range();
        let (in_file, in_text) = self.runs[self.runs.partition_point(|run| run.0 <= range.start) - 1];
        range.start - in_file + in_text..range.end - in_file + in_text
    }
}

fn whole_lines(source: &str, range: Range<usize>) -> Option<Range<usize>> {
    let in_line = |byte: &u8| *byte != b'\n';
    let before = source[..range.start].bytes().rev().take(LONGEST_LINE).take_while(in_line).count();
    let after = source[range.end..].bytes().take(LONGEST_LINE).take_while(in_line).count();
    (before + after < LONGEST_LINE).then(|| range.start - before..source.len().min(range.end + after + 1))
}

/// The lines of detail that no label has said already.
fn detail(diagnostic: &Diagnostic) -> String {
    let labels: Vec<_> = diagnostic.related().take(STEPS_SHOWN).map(|(_, note)| note).collect();
    let mut lines = diagnostic.detail().lines().filter(|line| !labels.contains(&line.trim_end_matches('.')));
    let mut shown: Vec<_> = lines.by_ref().take(STEPS_SHOWN).map(inert).collect();
    if let rest @ 1.. = lines.count() {
        shown.push(format!("... and {rest} more lines, which --json shows."));
    }
    shown.join("\n")
}
