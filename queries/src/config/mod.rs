//! The static layer: files, declarations, the module tree and the checks that need no evaluation.

mod declaration;

pub use declaration::*;
