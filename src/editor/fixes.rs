//! Actions that mend a mistake or supply what is missing.

use std::ops::Range;
use std::path::Path;

use tflive_config::files::{FileKind, FileSystem};
use tflive_config::finding::{Finding, Place};
use tflive_config::supplied::SETTINGS_FILE;
use tflive_config::{Mode, PartName, Symbol, Target};
use tflive_engine::closest;
use tflive_syntax::{Code, is_identifier};

use super::page::Page;
use super::replacement::{appended, is_json};
use super::typing::is_name_letter;
use super::{CodeAction, Document};
use crate::{Error, Need, Snapshot};

/// Where mocks go in a root that has none.
const NEW_MOCKS: &str = "tflive.tfmock.hcl";

/// A title, and new text for some places.
type Fix = (String, Vec<(Place, String)>);

impl Snapshot {
    /// The findings that touch a range of a file.
    pub(super) fn findings_in<'a>(
        &'a self,
        path: &'a Path,
        range: &'a Range<usize>,
    ) -> impl Iterator<Item = (&'a Finding, &'a Place)> {
        let placed = self.findings.iter().filter_map(|finding| Some((finding, finding.place.as_ref()?)));
        placed.filter(move |(_, it)| {
            *it.path == *path && it.range.start <= range.end && range.start <= it.range.end
        })
    }

    pub(super) fn offered(&self, mut fixes: Vec<Fix>) -> Vec<CodeAction> {
        fixes.dedup_by(|a, b| a.0 == b.0);
        fixes.into_iter().map(|(title, edits)| CodeAction::new(self, title, edits)).collect()
    }
}

impl Document {
    pub(super) fn fixes(&self, range: &Range<usize>) -> Result<Vec<CodeAction>, Error> {
        let fixes = self.read(|page| {
            let mut fixes = Vec::new();
            for (finding, place) in self.snapshot.findings_in(&self.path, range) {
                fixes.extend(correction(finding, place));
                fixes.extend(match finding.code {
                    Code::UndeclaredVariable => page.declaration_of_variable(place),
                    Code::MissingArgument => page.required_arguments(place.range.start),
                    _ => None,
                });
            }
            fixes.extend(page.mock(range.start).filter(|_| self.snapshot.setting.unit.is_none()));
            fixes
        })?;
        Ok(self.snapshot.offered(fixes))
    }
}

/// Writes the name that a finding suggests.
pub(super) fn correction(finding: &Finding, place: &Place) -> Option<Fix> {
    let (meant, written) = (finding.suggestion()?, &place.text[place.range.clone()]);
    let is_separator = |letter| !(is_name_letter(letter) || letter == '.' && meant.contains('.'));
    let word =
        written.rsplit(is_separator).find(|word| *word != meant && closest(word, [meant]).is_some())?;
    let start = place.range.start + written.rfind(word)?;
    Some((
        format!("Change to `{meant}`"),
        vec![(Place { range: start..start + word.len(), ..place.clone() }, meant.to_owned())],
    ))
}

impl Page<'_> {
    /// It goes to the file with the most variables, or else to this one.
    fn declaration_of_variable(self, place: &Place) -> Option<Fix> {
        let name = place.text[place.range.clone()].strip_prefix("var.").filter(|name| is_identifier(name))?;
        let config = &self.view.config;
        let files = config.files(self.folder).filter(|(path, _)| !is_json(path) && !config.is_override(path));
        let (path, file) = files.max_by_key(|(path, file)| {
            let is_own = self.view.files.resolve(path).is_none_or(|real| {
                real.parent() == self.view.files.resolve(config.folder_path(self.folder)).as_deref()
            });
            (is_own, file.items().filter(|item| item.name().text == "variable").count(), *path == self.path)
        })?;
        let file = Place { text: file.text.clone(), ..Place::start_of(path) };
        Some((
            format!("Declare the variable `{name}`"),
            vec![appended(file, &format!("\nvariable \"{name}\" {{}}\n"))],
        ))
    }

    /// Each is null, for the user to fill in.
    fn required_arguments(self, offset: usize) -> Option<Fix> {
        let (call, header) = self.declaration_at(offset).filter(|_| !is_json(self.path))?;
        let Symbol::Module(name) = &call.symbol else { return None };
        let variables = self.view.config.declarations(self.view.config.called_folder(self.folder, name)?);
        let required =
            variables.filter(|it| matches!(it.symbol, Symbol::Variable(_)) && it.outline.is_required());
        let mut names = Vec::from_iter(
            required
                .map(|it| it.symbol.name())
                .filter(|name| call.part(&PartName::Argument((*name).clone())).is_none()),
        );
        names.sort();
        let width = names.iter().map(|name| name.chars().count()).max()?;
        let lines = String::from_iter(names.iter().map(|name| format!("  {name:width$} = null\n")));
        let (text, start, end) = (&self.file.text, self.range(header)?.end, self.range(call.span)?.end - 1);
        let open = start + text.get(start..end)?.find('{')? + 1;
        let edit = match text[open..end].rfind('\n') {
            Some(last) => (self.place(open + last + 1..open + last + 1), format!("\n{lines}")),
            None => (self.place(open..end), format!("\n  {}\n\n{lines}", text[open..end].trim())),
        };
        Some((format!("Add the required arguments of `{}`", call.symbol), vec![edit]))
    }

    /// For the data source that is declared or read at an offset, if its result is unknown.
    fn mock(self, offset: usize) -> Option<Fix> {
        let (view, (declaration, _)) = (self.view, self.declaration_at(offset)?);
        let read = declaration.references().into_iter().find_map(|it| match it.target {
            Target::Symbol(symbol)
                if self.touches(it.steps.last().map_or(it.span, |step| step.span), offset) =>
            {
                Some(symbol)
            }
            _ => None,
        });
        let Symbol::Resource { mode: Mode::Data, kind, .. } = read.as_ref().unwrap_or(&declaration.symbol)
        else {
            return None;
        };
        let mut needs = Need::all(view);
        needs.retain(|need| matches!(need, Need::Data { kind: own, .. } if own == kind));
        let block = Some(Need::mocks(&needs)).filter(|block| !block.is_empty())?;
        let file = |path: &Path| Place {
            text: String::from_utf8_lossy(&view.files.read(path).unwrap_or_default()).into(),
            ..Place::start_of(path)
        };
        let mocks = match view.supplied.mock_paths().last() {
            Some(folder) if view.files.kind(folder) == Some(FileKind::Folder) => {
                file(&folder.join(NEW_MOCKS))
            }
            Some(path) => Some(file(path)).filter(|_| path.to_string_lossy().ends_with(".tfmock.hcl"))?,
            None => file(&view.root.join(NEW_MOCKS)),
        };
        let mut edits = Vec::from_iter(
            (!mocks.text.contains(&format!("mock_data \"{kind}\""))).then(|| appended(mocks, &block)),
        );
        if view.supplied.mock_paths().is_empty() {
            edits.push(appended(
                file(&view.root.join(SETTINGS_FILE)),
                &format!("\nmocks = [\"{NEW_MOCKS}\"]\n"),
            ));
        }
        (!edits.is_empty()).then(|| (format!("Add a mock for `{kind}`"), edits))
    }
}
