//! `Debug` for the public types that hold files, variables or values, none of which it may print.

use std::fmt::{self, Debug};

use crate::editor::{Document, Input, Replacement, WorkspaceSnapshot};
use crate::testing::Tests;
use crate::{Baseline, Edit, Entry, Generated, Lowered, Options, Project, Snapshot, Workspace};

macro_rules! debug_showing {
    ($($name:ident { $($field:ident: $value:expr),* })*) => {$(
        impl Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut shown = f.debug_struct(stringify!($name));
                $(shown.field(stringify!($field), &($value)(self));)*
                shown.finish_non_exhaustive()
            }
        }
    )*};
}

debug_showing! {
    Baseline {}
    Document {}
    Input {}
    WorkspaceSnapshot {}
    Replacement { location: |it: &Replacement| it.location.clone() }
    Edit {}
    Entry { address: Entry::address, kind: Entry::kind }
    Generated { files: |it: &Generated| it.files().count() }
    Lowered { files: |it: &Lowered| it.files().count() }
    Options {}
    Project { root: Project::root, revision: Project::revision }
    Tests { root: Tests::root }
    Workspace { folder: Workspace::folder }
    Snapshot { root: |it: &Snapshot| it.root.clone() }
}
