//! Diagnostics with their source lines.

use std::io::{self, BufWriter, Write};

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use tflive::{Diagnostic, Location, Severity};

use super::inert;
use crate::arguments::Common;

/// How many related places, and how many lines of detail, are shown. A cycle may have thousands.
const STEPS_SHOWN: usize = 20;

/// To standard error.
pub fn print(common: &Common, diagnostics: &[Diagnostic]) -> io::Result<()> {
    let mut out = BufWriter::new(anstream::stderr().lock());
    diagnostics.iter().try_for_each(|diagnostic| writeln!(out, "{}\n", rendered(common, diagnostic)))?;
    out.flush()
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
    let filename = inert(first.filename());
    if !common.show_sensitive && places.iter().any(|(location, _)| location.may_show_secret()) {
        return Origin::path(filename).line(first.start().line).char_column(first.start().column).into();
    }
    // Only the lines in question are handed over, since the renderer indexes all that it is given.
    let source = first.source();
    let top = places.iter().map(|(location, _)| location.start()).min().unwrap_or(first.start());
    let bottom = places.iter().map(|(location, _)| location.range().end).max().unwrap_or(top.byte);
    let start = source[..top.byte].rfind('\n').map_or(0, |at| at + 1);
    let end = source[bottom..].find('\n').map_or(source.len(), |at| bottom + at + 1);
    let annotations = places.iter().map(|(location, note)| {
        let kind = if diagnostic.location() == Some(*location) {
            AnnotationKind::Primary
        } else {
            AnnotationKind::Context
        };
        let range = location.range();
        kind.span(range.start - start..range.end - start)
            .label(Some(inert(note)).filter(|note| !note.is_empty()))
    });
    // The renderer shows the C0 controls as pictures, but not the C1 ones, which are two bytes long too.
    let text = source[start..end].replace(|letter| ('\u{80}'..='\u{9f}').contains(&letter), "¤");
    Snippet::source(text).path(filename).line_start(top.line).annotations(annotations).into()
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
