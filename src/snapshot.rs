//! Reads one revision of a project.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::sync::Arc;

use tflive_config::finding::{Finding, Level, sorted};
use tflive_config::{Declaration, Foundations, Moves, Notices, PartName};
use tflive_queries::{BlockSummaries, Purpose, RevisionReader, Secrets, Session, View};
use tflive_syntax::Span;

use crate::location::Locator;
use crate::project::Setting;
use crate::{
    Diagnostic, Entry, Error, ErrorKind, Filter, Location, Members, Need, Options, Project, Value, plan,
};

/// One revision of a [`Project`], to read from any thread.
///
/// Its entries and diagnostics stay as they are for as long as it is kept. The methods that return a
/// `Result` work things out on demand, and fail with [`ErrorKind::Cancelled`]
/// once the project is edited. Keeping a snapshot never blocks an edit.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) root: Arc<Path>,
    pub(crate) results: BlockSummaries,
    pub(crate) secrets: Secrets,
    pub(crate) findings: Arc<[Finding]>,
    pub(crate) notices: Arc<Notices>,
    pub(crate) moves: Arc<Moves>,
    pub(crate) foundations: Arc<Foundations>,
    pub(crate) reader: RevisionReader,
    pub(crate) setting: Arc<Setting>,
}

impl Snapshot {
    /// Evaluates the module in a folder once. It gives what [`Project::open`] does, in less time and memory,
    /// since it keeps nothing for edits.
    ///
    /// # Errors
    /// If the folder, or a file that the options or `.tflive.hcl` name, cannot be read.
    pub fn open(folder: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        Ok(Project::on_disk(folder.as_ref(), &options, Purpose::OneShot)?.snapshot())
    }

    pub(crate) fn of(session: &Session, setting: &Arc<Setting>) -> Self {
        let View { root, results, secrets, findings, notices, config, .. } = session.view();
        Self {
            root: root.clone(),
            results: results.clone(),
            secrets: secrets.clone(),
            findings: findings.clone(),
            notices: notices.clone(),
            moves: config.moves().clone(),
            foundations: config.foundations().clone(),
            reader: session.reader(),
            setting: setting.clone(),
        }
    }

    pub(crate) fn read<T: Send>(&self, read: impl FnOnce(&View) -> T + Send) -> Result<T, Error> {
        self.reader.read(read).map_err(Error::cancelled)
    }

    /// Errors, warnings and notices, sorted by file and position.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        Diagnostic::all(self, &self.findings_beside(&Notices::new()))
    }

    /// The same without the notices, of which a project that uses the extensions in `.tf` files has one for each use.
    pub fn errors_and_warnings(&self) -> Vec<Diagnostic> {
        Diagnostic::all(
            self,
            &Vec::from_iter(self.findings.iter().filter(|it| it.level <= Level::Warning).cloned()),
        )
    }

    /// All, sorted, but for the notices of files that have the very same among `known`.
    pub(crate) fn findings_beside(&self, known: &Notices) -> Cow<'_, [Finding]> {
        let is_new = |(path, own): &(&Arc<Path>, &Arc<[Finding]>)| {
            known.get(*path).is_none_or(|other| !Arc::ptr_eq(own, other))
        };
        let notices = self.notices.iter().filter(is_new).flat_map(|(_, in_file)| in_file.iter());
        match Vec::from_iter(notices.map(|notice| notice.clone().level(Level::Notice))) {
            notices if notices.is_empty() => Cow::Borrowed(&self.findings),
            notices => Cow::Owned(sorted([&self.findings, &notices[..]].concat())),
        }
    }

    /// Whether the root module has any configuration file.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn has_configuration(&self) -> Result<bool, Error> {
        self.reader
            .glance(|view| !view.config.is_empty() || self.setting.unit.is_some())
            .map_err(Error::cancelled)
    }

    /// The names of the root's environments, sorted.
    pub fn environments(&self) -> Vec<String> {
        let seat = &self.setting.seat;
        tflive_config::supplied::environments(&seat.folder, seat.options.top(), &seat.files)
    }

    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.level == Level::Error)
    }

    /// The variables, locals, instances and outputs that the filter takes, module by module.
    pub fn entries(&self, filter: &Filter) -> Vec<Entry> {
        let summaries = self.reader.in_parallel(|| self.results.sorted(|_| true));
        let secrets: Arc<[_]> = [self.secrets.clone()].into();
        summaries
            .into_iter()
            .flat_map(|summary| Entry::all_of(summary, &secrets))
            .filter(|entry| filter.takes(|| entry.address()))
            .collect()
    }

    /// Where one of this snapshot's entries is declared: its block's header, or a local's name.
    ///
    /// # Errors
    /// If the snapshot is cancelled, or the entry is not one of its own.
    pub fn location(&self, entry: &Entry) -> Result<Location, Error> {
        self.locate(entry, |declaration| Some(declaration.header))?.ok_or_else(|| {
            Error::new(ErrorKind::InvalidRequest, format!("`{}` is not declared", entry.address()))
        })
    }

    /// Where an entry's block sets an argument, or has its first nested block of that type.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn argument_location(&self, entry: &Entry, name: &str) -> Result<Option<Location>, Error> {
        self.locate(entry, |declaration| {
            Some(declaration.part(&PartName::Argument(name.into()))?.sites[0].name)
        })
    }

    fn locate(
        &self,
        entry: &Entry,
        span: impl FnOnce(&Declaration) -> Option<Span>,
    ) -> Result<Option<Location>, Error> {
        let (folder, symbol) = (entry.summary.folder, &entry.summary.symbol);
        let place = self
            .reader
            .glance(|view| view.config.place(folder, span(view.config.declaration(folder, symbol)?)?));
        Ok(place.map_err(Error::cancelled)?.map(|place| Locator::new(self).locate(&place)))
    }

    /// The [members](Entry::members) of each of these entries of this snapshot, without the defaults and the
    /// computed attributes that a provider adds. What mocks or state give is kept.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn written_members(&self, entries: &[Entry]) -> Result<Vec<Members>, Error> {
        self.read(|view| entries.iter().map(|entry| entry.written_members(view)).collect())
    }

    /// The number of managed resource instances, placeholders aside.
    pub fn instance_count(&self) -> usize {
        self.results.iter().map(Entry::planned_in).sum()
    }

    /// The value at an address such as `module.net["blue"].aws_subnet.private[2].tags["a.b"]`,
    /// `module.net["blue"].local.label` or `output.vpc_id`.
    ///
    /// # Errors
    /// If the address names nothing, or its value depends on an error.
    pub fn value_at(&self, address: &str) -> Result<Value, Error> {
        self.read(|view| view.value_at(address))?.map(Value).map_err(Error::refused)
    }

    /// The value of an expression. `scope` is empty for the root module, or else the address of a module
    /// instance or of a resource instance, whose `self`, `count`, `each` and scoped locals it can then use.
    ///
    /// # Errors
    /// If the scope or the expression is wrong, or the value depends on an error.
    pub fn evaluate(&self, scope: &str, expression: &str) -> Result<Value, Error> {
        self.read(|view| view.evaluate(scope, expression))?.map(Value).map_err(Error::refused)
    }

    /// What could be supplied to make more values known, the most useful first.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn needs(&self) -> Result<Vec<Need>, Error> {
        self.read(Need::all)
    }

    /// Writes the values that the filter takes, and all diagnostics, in Terraform's plan representation.
    /// Sensitive values are in clear, beside their masks.
    ///
    /// # Errors
    /// If writing fails, or with an [`Error`] inside if the snapshot is cancelled.
    pub fn write_plan_json(&self, filter: &Filter, out: impl io::Write) -> io::Result<()> {
        plan::write(self, filter, out)
    }
}
