//! A diagnostic that still has a span, and so stays valid while the text around its block is edited.

use tflive_syntax::{Code, Diagnostic, Span};

use super::FolderId;

pub(super) type Problem = Diagnostic<Anchor, Span>;

/// Where a problem is, and what decides whether it is reported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Anchor {
    pub span: Span,
    /// It says that a folder lacks something, which is only certain when all of the folder could be read.
    pub lacking: Option<(FolderId, HiddenNames)>,
    /// A warning that is an error once evaluation reaches its place.
    pub is_latent: bool,
}

/// What text that could not be read may have declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HiddenNames {
    Locals,
    Anything,
}

impl Anchor {
    /// For a problem that unreadable text in a folder may explain.
    pub fn lacking(span: Span, folder: FolderId, names: HiddenNames) -> Self {
        Self { lacking: Some((folder, names)), ..span.into() }
    }
}

impl From<Span> for Anchor {
    fn from(span: Span) -> Self {
        Self { span, lacking: None, is_latent: false }
    }
}

pub(super) fn not_at_destroy_time(span: Span) -> Problem {
    Problem::new(Code::MisplacedReference, span, "this is not available at destroy time")
        .detail("A destroy-time provisioner and its connection can use `self`, `count.index` and `each.key`.")
}
