//! A document while its revision is being read.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tflive_config::finding::Place;

use tflive_config::{Declaration, FolderId, declared_in};
use tflive_queries::View;
use tflive_syntax::{File, PlacedChunk, Span};

use super::Choice;

#[derive(Clone, Copy)]
pub(super) struct Page<'v> {
    pub view: &'v View,
    pub folder: FolderId,
    pub file: &'v File,
    pub path: &'v Arc<Path>,
    pub choice: &'v Choice,
}

impl<'v> Page<'v> {
    /// `None` for a span of another file, such as an override.
    pub fn range(&self, span: Span) -> Option<Range<usize>> {
        self.file.range(span)
    }

    pub fn place(&self, range: Range<usize>) -> Place {
        Place { path: self.path.clone(), text: self.file.text.clone(), range }
    }

    /// A cursor just past the last character still touches a span.
    pub fn touches(&self, span: Span, offset: usize) -> bool {
        self.range(span).is_some_and(|range| range.start <= offset && offset <= range.end)
    }

    pub fn chunks_in(&self, range: &Range<usize>) -> &'v [PlacedChunk] {
        let chunks =
            &self.file.chunks[self.file.chunks.partition_point(|placed| placed.range.end < range.start)..];
        &chunks[..chunks.partition_point(|placed| placed.range.start <= range.end)]
    }

    /// The declarations written in a range, each with its header there.
    pub fn declarations_in(self, range: Range<usize>) -> impl Iterator<Item = (&'v Declaration, Span)> {
        let declared = self.chunks_in(&range).iter().flat_map(|placed| declared_in(&placed.chunk));
        declared.filter_map(move |(symbol, header, whole)| {
            self.range(whole).filter(|own| own.start <= range.end && range.start <= own.end)?;
            Some((&**self.view.config.declaration(self.folder, &symbol)?, header))
        })
    }

    /// A `check` block's data source comes before the block around it.
    pub fn declaration_at(self, offset: usize) -> Option<(&'v Declaration, Span)> {
        self.declarations_in(offset..offset).next()
    }
}
