//! Shows that a refactoring changes nothing, by evaluating every root that it reaches with and without it.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use tflive_config::address::without_keys;

use tflive_config::test_file::is_test_file;
use tflive_config::{Symbol, is_configuration, manifest_with_call_renamed};
use tflive_engine::{self as engine, Operation, Term, with_stack};

use super::typing::is_name_letter;
use super::{CodeAction, Document, Replacement, WorkspaceSnapshot, real_path};
use crate::testing::{FileReport, TestReport};
use crate::{Action, Change, Diagnostic, Edit, Error, ErrorKind, Severity, Snapshot, Target, Value};

/// A name in one of these that a rename has missed is an error, so their text need not be compared.
const LISTS_OF_NAMES: [&str; 3] =
    [".depends_on", ".lifecycle.ignore_changes", ".lifecycle.replace_triggered_by"];

/// The difference that a refactoring is meant to make.
pub(super) enum Allowance<'a> {
    Renamed {
        old: &'a str,
        new: &'a str,
        symbol: Option<&'a Symbol>,
    },
    /// A local of this name comes or goes.
    Local(&'a str),
}

impl WorkspaceSnapshot {
    /// Accepts a refactoring of a document if it changes no value, brings no diagnostic and changes the verdict of no
    /// test, in any root or environment. A fix is meant to change something, and is accepted as it is.
    ///
    /// # Errors
    /// With the first difference and its place, or if this snapshot is cancelled.
    pub fn prove(&self, document: &Document, action: &CodeAction) -> Result<(), Error> {
        action
            .local
            .as_ref()
            .map_or(Ok(()), |name| self.compare(document, &action.replacements, &Allowance::Local(name)))
    }

    pub(super) fn compare(
        &self,
        document: &Document,
        replacements: &[Replacement],
        allowance: &Allowance,
    ) -> Result<(), Error> {
        let files = BTreeSet::from_iter(replacements.iter().map(|it| real_path(it.location.path())));
        let own = &document.snapshot.setting.seat.folder;
        let home = self.workspaces.iter().position(|it| own.starts_with(it.folder())).unwrap_or(0);
        for (position, before) in self.workspaces.iter().enumerate() {
            let mut targets = BTreeSet::from_iter(
                (position == home).then(|| before.root_at(own).targets()).into_iter().flatten(),
            );
            let mut is_in_root = false;
            for file in files.iter().filter(|file| !is_test_file(file)) {
                match is_configuration(file) {
                    true => {
                        let roots = before.roots_with(file);
                        is_in_root |=
                            roots.iter().any(|root| root.is_unit() || file.parent() == Some(root.path()));
                        targets.extend(roots.iter().flat_map(|root| root.targets()));
                    }
                    false => targets.extend(before.targets_reading(file)),
                }
            }
            let mut tested = BTreeSet::from_iter(targets.iter().map(Target::path).map(Path::to_owned));
            tested.extend(
                files
                    .iter()
                    .filter_map(|file| file.parent())
                    .filter(|it| it.starts_with(before.folder()))
                    .map(Path::to_owned),
            );
            if is_in_root && matches!(allowance, Allowance::Renamed { symbol: Some(Symbol::Output(_)), .. }) {
                targets.extend(before.output_readers().flat_map(|root| root.targets()));
            }
            let mut after = before.fork();
            after.apply(Replacement::edit(replacements))?;
            for target in &targets {
                let old = self.evaluate(before, target)?;
                after.apply(allowance.installed_again(&old)?)?;
                refuse(target, allowance.difference(&old, &self.evaluate(&after, target)?))?;
            }
            for target in tested.iter().map(|folder| before.root_at(folder).plain()) {
                let mut tests = before.tests(&target)?;
                if tests.exist() {
                    refuse(&target, changed_verdict(&tests.run()?, &after.tests(&target)?.run()?))?;
                }
            }
        }
        Ok(())
    }
}

fn refuse(target: &Target, difference: Option<String>) -> Result<(), Error> {
    difference.map_or(Ok(()), |difference| {
        Err(Error::new(ErrorKind::Failed, format!("{difference}, in the root `{target}`")))
    })
}

fn changed_verdict(old: &TestReport, new: &TestReport) -> Option<String> {
    let verdicts =
        |file: &FileReport| (file.status(), Vec::from_iter(file.runs().iter().map(|run| run.status())));
    let changed = old
        .files()
        .iter()
        .enumerate()
        .find(|(at, file)| new.files().get(*at).map(verdicts) != Some(verdicts(file)));
    changed.map(|(_, file)| format!("the tests in `{}` would get other verdicts", file.name()))
}

impl Allowance<'_> {
    /// The first thing that differs and should not. It quotes no value.
    fn difference(&self, old: &Snapshot, new: &Snapshot) -> Option<String> {
        let changes = new.changes_since(old);
        // One that only names the new name stands for one that has gone.
        let is_new = |it: &&Diagnostic| {
            let count = |all: &[Diagnostic]| all.iter().filter(|other| other.code() == it.code()).count();
            it.severity() != Severity::Info && count(changes.appeared()) > count(changes.resolved())
        };
        if let Some(diagnostic) = changes.appeared().iter().find(is_new) {
            let place = diagnostic
                .location()
                .map_or("it".to_owned(), |at| format!("{}:{}", at.filename(), at.start().line));
            return Some(format!("{place} would then be wrong: {}", diagnostic.summary_without_values()));
        }
        if let Self::Renamed { old: earlier, new: later, symbol: Some(Symbol::Variable(_)) } = self
            && let [Ok(before), Ok(after)] =
                [(old, earlier), (new, later)].map(|(side, name)| side.value_at(&format!("var.{name}")))
            && old.value_at(&format!("var.{later}")).is_err()
            && !self.is_same(Some(&before), Some(&after))
        {
            return Some(format!("`var.{earlier}` would lose its value"));
        }
        let change = changes.values().iter().find(|change| !self.allows(change))?;
        Some(format!("`{}` would change", change.address()))
    }

    /// The renamed thing itself goes and comes, but no key of the same name does. An instance that exists must be moved.
    fn allows(&self, change: &Change) -> bool {
        let (owner, path) = change.address().split_at(change.owner().len());
        match (self, change.action()) {
            (Self::Local(name), Action::Create | Action::Delete) => {
                change.address().ends_with(&format!("local.{name}"))
            }
            (Self::Local(_), _) => false,
            (_, Action::Move) => true,
            _ if LISTS_OF_NAMES.iter().any(|setting| path.starts_with(setting)) => true,
            (_, Action::Update) => {
                self.is_same(change.before(), change.after())
                    && change.before().is_some_and(|it| !it.reveal().is_wholly_known())
            }
            (Self::Renamed { symbol: Some(symbol), old, new }, _) => {
                let (owner, start) = (without_keys(owner), symbol.to_string());
                let is_own = |name| owner.ends_with(&format!("{}{name}", &start[..start.len() - old.len()]));
                path.is_empty() && change.destruction().is_none() && (is_own(old) || is_own(new))
            }
            (Self::Renamed { old, new, .. }, _) => path
                .trim_start_matches(".local")
                .strip_prefix('.')
                .is_some_and(|name| name == *old || name == *new),
        }
    }

    /// An unknown that stood for the old name stands for the new one.
    fn is_same(&self, old: Option<&Value>, new: Option<&Value>) -> bool {
        let Some((old, new)) = old.zip(new) else { return old.is_none() && new.is_none() };
        self.is_alike(&old.0, &new.0, false, &mut HashSet::new())
    }

    /// Within a term, a string may be a name too. `seen` has the pairs of terms that have been compared.
    fn is_alike(
        &self,
        old: &engine::Value,
        new: &engine::Value,
        is_in_term: bool,
        seen: &mut HashSet<[usize; 2]>,
    ) -> bool {
        let (old, new) = (old.unmarked(), new.unmarked());
        if let Some((own, others)) = old.entries().zip(new.entries()) {
            let is_same_key =
                |own: &str, other: &str| own == other || is_in_term && self.spelt_alike(own, other);
            return own.len() == others.len()
                && own.iter().all(|(key, member)| {
                    let other = others
                        .get(key)
                        .or_else(|| Some(&others.iter().find(|it| is_same_key(key, &it.0))?.1));
                    other.is_some_and(|other| self.is_alike(member, other, is_in_term, seen))
                });
        }
        if let Some((own, others)) = old.items().zip(new.items()) {
            return own.len() == others.len()
                && own.iter().zip(others).all(|(a, b)| self.is_alike(a, b, is_in_term, seen));
        }
        match (old.as_str().zip(new.as_str()), old.term().zip(new.term())) {
            (Some((old, new)), _) if is_in_term => self.spelt_alike(old, new),
            (_, Some((old, new))) => {
                !seen.insert([old, new].map(Term::identity))
                    || with_stack(|| self.is_same_term(old, new, seen))
            }
            _ => old == new,
        }
    }

    fn is_same_term(&self, old: &Term, new: &Term, seen: &mut HashSet<[usize; 2]>) -> bool {
        let is_same_operation = match (old.operation(), new.operation()) {
            (Operation::Object(old), Operation::Object(new))
            | (Operation::Input(old), Operation::Input(new)) => self.spelt_alike(old, new),
            (old, new) => old == new,
        };
        let (own, others) = (old.operands(), new.operands());
        is_same_operation
            && own.len() == others.len()
            && own.iter().zip(others).all(|(a, b)| self.is_alike(a, b, true, seen))
    }

    fn spelt_alike(&self, earlier: &str, later: &str) -> bool {
        let Self::Renamed { old, new, .. } = *self else { return earlier == later };
        let [earlier, later] =
            [earlier, later].map(|text| Vec::from_iter(text.split(|letter| !is_name_letter(letter))));
        earlier.len() == later.len()
            && earlier.iter().zip(later).all(|(&a, b)| a == b || (a, b) == (old, new))
    }

    /// A renamed call is installed under its new name too, as the next `init` will do.
    fn installed_again(&self, snapshot: &Snapshot) -> Result<Edit, Error> {
        let Self::Renamed { old, new, symbol: Some(Symbol::Module(_)) } = *self else {
            return Ok(Edit::new());
        };
        let manifest = snapshot
            .read(|view| manifest_with_call_renamed(&view.supplied.data_folder, &view.files, old, new))?;
        Ok(manifest.map(|(path, text)| Edit::new().write(path, text)).unwrap_or_default())
    }
}
