//! The one type of diagnostic. The layers differ only in how they name its place: by a node, a span or a file.

use std::fmt::Display;

use crate::{Code, Dialect};

/// The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Error,
    Warning,
    Notice,
    /// What Terraform rejects, though every value can still be told: a notice, or an error in strict mode.
    Strict,
    /// A use of a language extension: a notice, or an error in strict mode.
    Extension,
}

/// Something to tell the author. Its text never holds a sensitive value, nor a literal that may be one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic<Place, Related = Place> {
    pub level: Level,
    pub code: Code,
    /// One lower-case line with no full stop.
    pub summary: String,
    /// Whole sentences, or empty.
    pub detail: String,
    pub place: Place,
    /// Other places that matter, each with what happens there.
    pub related: Vec<(Related, String)>,
}

impl<Place, Related> Diagnostic<Place, Related> {
    /// It is an error, unless it is given another `level`.
    pub fn new(code: Code, place: impl Into<Place>, summary: impl Into<String>) -> Self {
        let (place, summary) = (place.into(), summary.into());
        Self { level: Level::Error, code, summary, detail: String::new(), place, related: Vec::new() }
    }

    pub fn extension(code: Code, place: impl Into<Place>, what: &str) -> Self {
        Self::new(code, place, format!("{what} is a tflive extension"))
            .detail("Terraform rejects it. `tflive lower` rewrites it as plain Terraform.")
            .level(Level::Extension)
    }

    /// It is shown only where the configuration is held to the current release.
    pub fn next_release(place: impl Into<Place>, what: &str, dialect: Dialect) -> Self {
        let (tool, [current, next]) = (dialect.tool(), dialect.releases());
        Self::new(Code::NewerRelease, place, format!("{what} needs {tool} {next}"))
            .detail(format!(
                "{tool} {current} rejects it. To ask for {next}, write `required_version = \">= {next}\"`."
            ))
            .level(Level::Strict)
    }

    pub fn duplicate(code: Code, place: impl Into<Place>, first: Related, what: impl Display) -> Self {
        Self::new(code, place, format!("{what} is declared twice")).related(first, "first declared here")
    }

    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    pub fn related(mut self, place: Related, note: &str) -> Self {
        self.related.push((place, note.to_owned()));
        self
    }

    /// Replaces the detail when one of the candidates is close to the name.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        self.suggesting(closest(name, candidates))
    }

    pub fn suggesting(self, name: Option<&str>) -> Self {
        match name {
            Some(name) => self.detail(format!("Did you mean `{}`?", name.escape_debug())),
            None => self,
        }
    }

    /// The name that [`suggesting`](Self::suggesting) has put in the detail.
    pub fn suggestion(&self) -> Option<&str> {
        self.detail.strip_prefix("Did you mean `")?.strip_suffix("`?")
    }

    /// The same for another layer. A related place that `related` cannot name is left out.
    pub fn placed<P, R>(&self, place: P, related: impl Fn(&Related) -> Option<R>) -> Diagnostic<P, R> {
        let related =
            self.related.iter().filter_map(|(at, note)| Some((related(at)?, note.clone()))).collect();
        Diagnostic {
            related,
            ..Diagnostic::new(self.code, place, &self.summary).detail(&self.detail).level(self.level)
        }
    }
}

impl<Place> Diagnostic<Option<Place>, Place> {
    /// An error that has no place until it is given one.
    pub fn error(code: Code, summary: impl Into<String>) -> Self {
        Self::new(code, None, summary)
    }

    pub fn at(self, place: impl Into<Option<Place>>) -> Self {
        Self { place: place.into(), ..self }
    }
}

/// The candidate that `name` is most likely a slip for. The order of the candidates does not matter.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 128;
    // Among more, as in a generated series, the closest says nothing and takes long to find.
    const MOST_LOOKALIKES: usize = 100;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let allowed = if name.len() < 5 { 1 } else { 2 };
    // Each edit adds or removes at most two letters, which rules out most candidates cheaply.
    let letters = |text: &str| text.bytes().fold(0u64, |seen, byte| seen | 1 << (byte % 64));
    let wanted = letters(name);
    let may_be_near = |candidate: &&str| {
        *candidate != name
            && candidate.len().abs_diff(name.len()) <= allowed
            && (candidate.eq_ignore_ascii_case(name)
                || (letters(candidate) ^ wanted).count_ones() as usize <= 2 * allowed)
    };
    let near: Vec<_> = candidates.into_iter().filter(may_be_near).take(MOST_LOOKALIKES + 1).collect();
    let distance = |candidate: &str| match candidate.eq_ignore_ascii_case(name) {
        true => 0,
        false => strsim::osa_distance(name, candidate),
    };
    (Some(near).filter(|near| near.len() <= MOST_LOOKALIKES)?.into_iter())
        .map(|candidate| (distance(candidate), candidate))
        .filter(|(distance, _)| *distance <= allowed && *distance < name.len())
        .min()
        .map(|(_, candidate)| candidate)
}
