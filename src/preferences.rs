//! The settings of `.tflive.hcl` that concern only how values are shown.

use std::path::Path;

use tflive_config::files::{Disk, normalized};
use tflive_config::supplied::{self, Color};

/// How a root module's `.tflive.hcl` asks for values to be shown. A front end decides whether to follow it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Preferences(supplied::Preferences);

impl Preferences {
    /// Reads them from a folder on disk. A mistake in the file is left for the project's diagnostics.
    pub fn of(folder: impl AsRef<Path>) -> Self {
        let root = std::path::absolute(folder).map(|root| normalized(&root));
        Self(root.map(|root| supplied::Preferences::read(&root, &Disk)).unwrap_or_default())
    }

    /// Whether to use colour, unless that is left to the terminal.
    pub fn color(self) -> Option<bool> {
        self.0.color.filter(|color| *color != Color::Auto).map(|color| color == Color::Always)
    }

    /// Whether to show sensitive values. Anyone who can commit to the repository can set this.
    pub fn shows_sensitive(self) -> bool {
        self.0.show_sensitive == Some(true)
    }
}
