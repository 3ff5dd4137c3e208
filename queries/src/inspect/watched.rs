//! Questions about the files behind a revision.

use std::path::{Path, PathBuf};

use tflive_config::SiteId;
use tflive_config::finding::{Level, Place};

use crate::db::Db;
use crate::eval::{Read, ReadTarget, Spot, value};
use crate::report::Reporter;
use crate::view::View;

impl View {
    /// Whether a change to an entry of a watched folder calls for an update.
    pub fn would_read(&self, path: &Path) -> bool {
        let db: &dyn Db = &self.db;
        self.config.would_read(path) || self.supplied.would_read(path) || db.is_listed_wrongly(path)
    }

    /// The files and folders that functions have looked at or for.
    pub fn paths_read(&self) -> Vec<PathBuf> {
        self.db.tables().paths_read()
    }

    /// The first argument, local or output whose expression looks at a path. It visits every node.
    pub fn reader_of(&self, path: &Path) -> Option<Place> {
        let db: &dyn Db = &self.db;
        let is_path = |read: &Read| matches!(read.target, ReadTarget::File(file) if file.path(db) == path);
        let readers =
            db.tables().nodes.all().into_iter().filter(|node| value(db, *node).reads.iter().any(is_path));
        let places = readers.filter_map(|node| {
            let key = node.key(db);
            let (slot, part) = (key.instance.slot, key.part(db)?.clone());
            let spot = Spot::Site { slot, part, site: SiteId::default(), expr: None };
            Reporter { db, sources: self.sources() }.place(&spot)
        });
        places.min_by_key(|place| (place.path.clone(), place.range.start))
    }

    /// Whether any file has a syntax error or cannot be read, so that what it was meant to say is missing.
    pub fn has_unreadable_text(&self) -> bool {
        self.config.has_syntax_errors()
            || !self.supplied.errors().is_empty()
            || self.supplied.findings().iter().any(|finding| finding.level == Level::Error)
    }
}
