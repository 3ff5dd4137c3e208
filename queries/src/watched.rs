//! Questions about the files behind a revision.

use std::path::Path;

use crate::db::Db;
use crate::finding::Level;
use crate::view::View;

impl View {
    /// Whether a change to an entry of a watched folder calls for an update.
    pub fn would_read(&self, path: &Path) -> bool {
        let db: &dyn Db = &self.db;
        self.config.would_read(path) || self.supplied.would_read(path) || db.is_listed_wrongly(path)
    }

    /// Whether any file has a syntax error or cannot be read, so that what it was meant to say is missing.
    pub fn has_unreadable_text(&self) -> bool {
        self.config.has_syntax_errors()
            || !self.supplied.errors().is_empty()
            || self.supplied.findings().iter().any(|finding| finding.level == Level::Error)
    }
}
