//! Finds what would have another value, or name another file, once Terraform runs in the output folder.
//!
//! A path that only leads a function such as `file` to something that is copied along is harmless. So each
//! expression is read together with what becomes of its value, which for a local depends on its uses.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use tflive_config::files::{FileSystem, normalized, relative};
use tflive_config::{Configuration, Declaration, FolderId, Symbol, Target};
use tflive_engine::Value;
use tflive_queries::View;
use tflive_syntax::{Expr, Name};

use super::layout::reads_files;
use super::{Layout, StateFiles, depends_on_folder};
use crate::Refusal;
use crate::source::{Term, Unit, Units, contains};

pub const LEAVES_THE_ROOT: &str = "This relative path leads out of the root module";

/// How many locals are followed to find what a path starts with.
const MAX_ALIASES: usize = 8;

/// What becomes of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fate<'a> {
    /// It is the start of a path that a function reads.
    Read,
    /// It is the start of a local's value, or of a member of that.
    Local(FolderId, &'a Symbol),
    /// It may end up in the plan.
    Planned,
}

struct Search<'s, 'a> {
    view: &'s View,
    units: &'s Units<'a>,
    layout: &'s Layout,
    state: &'s StateFiles,
    /// The terms that depend on the folder, each with the reason.
    found: Vec<(&'s Unit<'a>, Term<'a>, Fate<'a>, &'static str)>,
    /// For each fate, the locals that meet it.
    locals: HashMap<Fate<'a>, Vec<Fate<'a>>>,
}

pub fn changes_nothing(
    view: &View,
    units: &Units,
    layout: &Layout,
    state: &StateFiles,
) -> Result<(), Refusal> {
    let mut search = Search { view, units, layout, state, found: Vec::new(), locals: HashMap::new() };
    for unit in &units.all {
        for attribute in unit.attributes() {
            let fate = match (unit.symbol(), attribute.name.text.as_str()) {
                (local @ Symbol::Local(_), _) => Fate::Local(unit.folder, local),
                (Symbol::Module(_), "source") | (_, "error_message") => continue,
                (Symbol::Variable(_) | Symbol::Output(_), "description") => continue,
                _ => Fate::Planned,
            };
            search.visit(unit, attribute.into(), fate);
        }
    }
    no_variable_leaves(view)?;
    let (mut planned, mut waiting) = (HashSet::new(), vec![Fate::Planned]);
    while let Some(fate) = waiting.pop() {
        if planned.insert(fate) {
            waiting.extend(search.locals.get(&fate).into_iter().flatten());
        }
    }
    match search.found.iter().find(|(_, _, fate, _)| planned.contains(fate)) {
        Some((unit, term, _, what)) => Err(depends_on_folder(what, units.place(unit, term.span()))),
        None => Ok(()),
    }
}

/// Looks at the values that root variables are given now.
fn no_variable_leaves(view: &View) -> Result<(), Refusal> {
    fn holds_path(value: &Value) -> bool {
        let members = value.entries().unwrap_or_default().iter().map(|(_, member)| member);
        value.as_str().is_some_and(|text| text.starts_with("../") && text.len() > 3)
            || value.items().unwrap_or_default().iter().chain(members).any(holds_path)
    }
    let is_leaving = |variable: &&Arc<Declaration>| {
        let Symbol::Variable(name) = &variable.symbol else { return false };
        matches!(view.supplied.variables.value(name, variable.outline.constraint.as_ref()), Some(Ok(it)) if holds_path(&it))
    };
    let root = Configuration::ROOT_FOLDER;
    view.config.declarations(root).find(is_leaving).map_or(Ok(()), |variable| {
        let what = "This variable is given a relative path that leads out of the root module";
        Err(depends_on_folder(what, view.config.place(root, variable.header)))
    })
}

/// What ends a path in a command.
fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || "\"'=;:<>(".contains(letter)
}

fn is_format(term: Term) -> bool {
    matches!(term.expr(), Expr::Call(call) if call.name == "format")
}

/// Whether a path from `base` is relative, and passes through the parent of the root module.
pub fn leaves(root: &Path, base: &Path, path: &str) -> bool {
    let path = Path::new(path);
    path.is_relative() && path.ancestors().any(|start| !normalized(&base.join(start)).starts_with(root))
}

impl<'s, 'a> Search<'s, 'a> {
    fn visit(&mut self, unit: &'s Unit<'a>, term: Term<'a>, fate: Fate<'a>) {
        if let Some(used) = unit.uses_in(term.span()).next().filter(|it| it.whole.span() == term.span()) {
            if let Some(local) = self.units.named(unit, used).filter(|it| it.local.is_some()) {
                self.locals.entry(fate).or_default().push(Fate::Local(local.folder, local.symbol()));
            }
            let is_moved = !self.units.config.folder_path(unit.folder).starts_with(&self.view.root);
            let what = match path_attribute(unit, term) {
                Some("cwd") => Some("`path.cwd` is the folder that Terraform runs in"),
                Some("module") if is_moved => {
                    Some("This module moves into the output, and `path.module` with it")
                }
                _ => None,
            };
            self.found.extend(what.map(|what| (unit, term, fate, what)));
        }
        match term.expr() {
            Expr::Call(call)
                if call.name == "abspath" && !call.arguments.iter().all(|id| is_absolute(term.at(*id))) =>
            {
                let what = "`abspath` starts from the folder that Terraform runs in";
                self.found.push((unit, term, fate, what));
            }
            Expr::String(text) => self.visit_path(unit, term, &self.view.root, text, fate),
            _ => {}
        }
        let mut before = None;
        for (position, child) in term.expr().children().map(|id| term.at(id)).enumerate() {
            let after = before.replace(child).filter(|_| matches!(term.expr(), Expr::Template(_)));
            match (after, child.expr().as_str()) {
                (Some(start), Some(text)) => self.visit_rest(unit, child, start, text, fate),
                // Dots alone, as in `split("..", x)`, are text to look for.
                (_, Some(".." | "../")) if inner_fate(term, position, fate) != Fate::Read => {}
                (_, Some(pattern))
                    if position == 0 && inner_fate(term, 1, Fate::Read) == Fate::Read && is_format(term) =>
                {
                    let start = term.expr().children().nth(1).map_or(child, |id| term.at(id));
                    self.visit_rest(unit, child, start, &pattern[2..], fate);
                }
                _ => self.visit(unit, child, inner_fate(term, position, fate)),
            }
        }
    }

    /// Text that follows an interpolation.
    fn visit_rest(
        &mut self,
        unit: &'s Unit<'a>,
        term: Term<'a>,
        start: Term<'a>,
        text: &str,
        fate: Fate<'a>,
    ) {
        let (mut owner, mut start) = (unit, start);
        for _ in 0..MAX_ALIASES {
            let Some(local) = owner.alias(start).and_then(|used| self.units.local(owner, used)) else {
                break;
            };
            (owner, start) = local;
        }
        let base = path_attribute(owner, start).map(|name| match name {
            "module" => self.units.config.folder_path(owner.folder),
            _ => &*self.view.root,
        });
        let (first, rest) = text.split_at(text.find(is_separator).unwrap_or(text.len()));
        if let Some((base, path)) =
            base.filter(|it| it.starts_with(&self.view.root)).zip(first.strip_prefix('/'))
        {
            self.visit_path(unit, term, base, path, fate);
        }
        if term.attribute.name.text == "command" {
            self.visit_path(unit, term, &self.view.root, rest, fate);
        }
    }

    fn visit_path(&mut self, unit: &'s Unit<'a>, term: Term<'a>, base: &Path, text: &str, fate: Fate<'a>) {
        let root = &*self.view.root;
        let is_command = term.attribute.name.text == "command";
        let is_left = |path: &str| path.contains("..") && leaves(root, base, path);
        if is_left(text) || is_command && text.split(is_separator).any(is_left) {
            let is_copied = self.layout.mentions.iter().any(|mention| contains(term.span(), *mention));
            self.found.push((unit, term, if is_copied { fate } else { Fate::Planned }, LEAVES_THE_ROOT));
        } else if term.attribute.name.text == "config" && Path::new(text).is_relative() {
            // This is how `terraform_remote_state` names a local state.
            let path = normalized(&base.join(text));
            if self.view.files.read(&path).is_ok_and(|it| self.state.holds(&relative(root, &path), &it)) {
                self.found.push((unit, term, Fate::Planned, "This file is state, which is never copied"));
            }
        }
    }
}

/// What becomes of the child of a term at a position.
fn inner_fate<'a>(term: Term, position: usize, fate: Fate<'a>) -> Fate<'a> {
    let starts_the_result = match term.expr() {
        Expr::Call(call) if reads_files(&call.name) && position == 0 => return Fate::Read,
        Expr::Call(call) => match call.name.as_str() {
            "abspath" | "pathexpand" | "try" | "coalesce" => true,
            "join" => position == 1,
            "format" => {
                let pattern = term.at(call.arguments[0]).expr().as_str();
                position == 1 && pattern.is_some_and(|it| it.starts_with("%s") || it.starts_with("%v"))
            }
            _ => false,
        },
        Expr::Parenthesized(_) | Expr::Interpolation(_) | Expr::Tuple(_) => true,
        Expr::Object(_) => position % 2 == 1,
        Expr::Conditional { .. } => position > 0,
        Expr::Template(_) => position == 0,
        _ => false,
    };
    if starts_the_result { fate } else { Fate::Planned }
}

/// The name after `path`, if the term is such a reference.
fn path_attribute<'a>(unit: &Unit<'a>, term: Term) -> Option<&'a str> {
    let used = unit.alias(term).filter(|used| used.reference.target == Target::Path)?;
    used.reference.attribute().map(Name::as_str)
}

fn is_absolute(term: Term) -> bool {
    match term.unwrapped().expr() {
        Expr::Template(parts) => parts.first().is_some_and(|start| is_absolute(term.at(*start))),
        Expr::Call(call) if call.name == "pathexpand" => {
            call.arguments.iter().all(|id| term.at(*id).expr().as_str().is_some_and(|it| it.starts_with('~')))
        }
        other => other.as_str().is_some_and(|text| text.starts_with('/')),
    }
}
