//! The checks of one declaration that need no instances, and its links to others in its folder.
//!
//! Invariant: evaluation fails quietly on whatever is reported here, so each such mistake must be reported.
//! What Terraform only finds by evaluating, and so lets `try` catch, is left to evaluation.

mod calls;
mod locals;
mod placement;
mod schema;
mod uses;

use tflive_engine::Dialect;

use self::locals::ScopedLocals;
use super::names::{GraphLink, NameIndex};
use super::problem::Problem;
use super::{Declaration, FolderId, Folders, Symbol};

/// What checking one declaration has found.
#[derive(Default)]
pub(super) struct Verdict {
    pub links: Box<[GraphLink]>,
    /// Present but empty if a new name may give more links: in a broken declaration with problems, or to a
    /// scoped local that reads its own members until it shadows another.
    pub problems: Option<Vec<Problem>>,
}

struct Checker<'a> {
    folders: &'a Folders,
    folder: FolderId,
    dialect: Dialect,
    declaration: &'a Declaration,
    links: Vec<GraphLink>,
    problems: Vec<Problem>,
    awaits_name: bool,
}

pub(super) fn check(
    folders: &Folders,
    folder: FolderId,
    slot: NameIndex,
    context: &super::Context,
) -> Verdict {
    let entry = &folders[folder].names[slot];
    let Some(declaration) = entry.declaration.as_deref() else { return Verdict::default() };
    let mut checker = Checker {
        folders,
        folder,
        dialect: context.dialect,
        declaration,
        links: Vec::new(),
        problems: Vec::new(),
        awaits_name: false,
    };
    let mut locals = ScopedLocals::default();
    declaration.visit_references(&mut |reference| {
        let link = checker.reference(&reference);
        checker.place_link(&reference, link, &mut locals);
    });
    checker.scoped_locals(&locals);
    checker.mentions();
    checker.placement();
    checker.provider_functions(context.schemas);
    match &declaration.symbol {
        Symbol::Module(name) => checker.arguments_of_call(name),
        Symbol::Variable(_) => checker.validations(),
        _ => checker.against_schemas(context.schemas),
    }
    let Checker { mut links, problems, awaits_name, .. } = checker;
    links.sort_unstable();
    links.dedup();
    let problems = (awaits_name || !problems.is_empty())
        .then(|| if declaration.outline.broken { Vec::new() } else { problems });
    Verdict { links: links.into(), problems }
}

impl Checker<'_> {
    fn report(&mut self, problem: Problem) {
        self.problems.push(problem);
    }
}
