//! A finding that still has a span, and so stays valid while the text around its block is edited.

use tflive_engine::closest;
use tflive_syntax::Span;

use super::FolderId;
use crate::finding::Level;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Problem {
    pub level: Level,
    pub code: &'static str,
    pub summary: String,
    pub detail: String,
    pub span: Span,
    pub related: Option<(Span, &'static str)>,
    /// It says that a folder lacks something, which is only certain when all of the folder could be read.
    pub lacking: Option<(FolderId, Gap)>,
    /// A warning that is an error once evaluation reaches its place.
    pub is_latent: bool,
}

/// What text that could not be read may have declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gap {
    Locals,
    Anything,
}

impl Problem {
    pub fn new(level: Level, code: &'static str, span: Span, summary: impl Into<String>) -> Self {
        Self {
            level,
            code,
            summary: summary.into(),
            detail: String::new(),
            span,
            related: None,
            lacking: None,
            is_latent: false,
        }
    }

    pub fn error(code: &'static str, span: Span, summary: impl Into<String>) -> Self {
        Self::new(Level::Error, code, span, summary)
    }

    pub fn warning(code: &'static str, span: Span, summary: impl Into<String>) -> Self {
        Self::new(Level::Warning, code, span, summary)
    }

    pub fn extension(code: &'static str, span: Span, what: &str) -> Self {
        Self::new(Level::Extension, code, span, format!("{what} is a tflive extension"))
            .detail("Terraform rejects it. `tflive lower` rewrites it as plain Terraform.")
    }

    pub fn duplicate(code: &'static str, span: Span, first: Span, what: impl std::fmt::Display) -> Self {
        Self::error(code, span, format!("{what} is declared twice")).related(first, "first declared here")
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = detail.into();
        self
    }

    /// Replaces the detail when one of the candidates is close to the name.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match closest(name, candidates.into_iter().filter(|candidate| *candidate != name)) {
            Some(near) => self.detail(format!("Did you mean `{near}`?")),
            None => self,
        }
    }

    pub fn related(mut self, span: Span, label: &'static str) -> Self {
        self.related = Some((span, label));
        self
    }

    pub fn lacking(mut self, folder: FolderId, gap: Gap) -> Self {
        self.lacking = Some((folder, gap));
        self
    }
}
