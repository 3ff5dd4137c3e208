//! One module for each command.

mod all;
pub mod check;
pub mod completions;
pub mod console;
pub mod diff;
pub mod eval;
pub mod graph;
pub mod init;
pub mod lower;
pub mod roots;
pub mod test;
pub mod watch;
pub mod why;

use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::Path;

use tflive::{Project, Snapshot};

use crate::Failure;
use crate::arguments::Common;

/// Opens a project for a command that ends the process, which frees memory faster than dropping it would.
fn open(common: &Common, folder: &Path) -> Result<ManuallyDrop<Project>, Failure> {
    Ok(ManuallyDrop::new(Project::open(folder, common.options()?)?))
}

/// The same for a command that only reads values.
fn snapshot(common: &Common, folder: &Path) -> Result<ManuallyDrop<Snapshot>, Failure> {
    let snapshot = Snapshot::open(folder, common.options()?)?;
    if snapshot.has_configuration()? {
        Ok(ManuallyDrop::new(snapshot))
    } else {
        Err(no_configuration(folder))
    }
}

/// A check of the wrong folder must not pass.
fn no_configuration(folder: &Path) -> Failure {
    format!("there is no configuration in `{}`; name the folder that holds the `.tf` files", folder.display())
        .into()
}

/// Names the environments that a run has not used.
fn mention_environments(common: &Common, snapshot: &Snapshot) -> std::io::Result<()> {
    match common.env.is_none().then(|| snapshot.environments()).filter(|names| !names.is_empty()) {
        Some(names) => writeln!(
            anstream::stderr(),
            "note: no environment is chosen; pass --env with one of {}",
            crate::render::inert(&names.join(", "))
        ),
        None => Ok(()),
    }
}
