//! The text between passes. Each byte remembers where it came from, so that a refusal names the user's place.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_config::files::Overlay;
use tflive_config::finding::Place;
use tflive_config::{Configuration, Context};
use tflive_queries::View;
use tflive_syntax::{ChunkId, Span, is_identifier};

use super::edits::{Edit, Edits, Piece, Text};
use super::format::{formatted_where, line_break, reformatted_lines};

#[derive(Clone, Copy, PartialEq)]
enum Provenance {
    Kept,
    Moved,
    New,
}

/// Text from `start` up to the next run.
#[derive(Clone)]
struct Run {
    start: usize,
    provenance: Provenance,
    /// Its start is where the run came from, or what new text stands for.
    origin: Place,
}

#[derive(Clone)]
struct RewrittenFile {
    text: Arc<str>,
    runs: Vec<Run>,
}

impl RewrittenFile {
    fn unchanged(path: &Arc<Path>, text: &Arc<str>) -> Self {
        let origin = Place { path: path.clone(), text: text.clone(), range: 0..0 };
        Self { text: text.clone(), runs: vec![Run { start: 0, provenance: Provenance::Kept, origin }] }
    }

    fn run_index(&self, offset: usize) -> usize {
        self.runs.partition_point(|run| run.start <= offset) - 1
    }

    /// The rest of the run that holds an offset.
    fn run_from(&self, offset: usize) -> Run {
        let mut run = self.runs[self.run_index(offset)].clone();
        if run.provenance != Provenance::New {
            run.origin.range.start += offset - run.start;
        }
        Run { start: offset, ..run }
    }

    fn origin(&self, range: Range<usize>) -> Place {
        let Run { origin, provenance, .. } = self.run_from(range.start);
        let is_one_run = self.run_index(range.start) == self.run_index(range.end.max(range.start + 1) - 1);
        let rest_of_line = origin.text[origin.range.start..].lines().next().unwrap_or_default().len();
        let length = if is_one_run && provenance != Provenance::New { range.len() } else { rest_of_line };
        Place { range: origin.range.start..origin.range.start + length, ..origin }
    }
}

/// The project's text as the passes so far have left it.
pub struct PassText<'a> {
    view: &'a View,
    files: Overlay,
    config: Arc<Configuration>,
    changed: BTreeMap<Arc<Path>, RewrittenFile>,
}

impl<'a> PassText<'a> {
    pub fn new(view: &'a View) -> Self {
        Self { view, files: view.files.clone(), config: view.config.clone(), changed: BTreeMap::new() }
    }

    /// The configuration as the last `advance` left it. Its ids are those of the original.
    pub fn config(&self) -> &Configuration {
        &self.config
    }

    /// Applies edits, and reads the result for the next pass.
    pub fn advance(&mut self, edits: Edits) {
        let paths = self.apply(edits);
        if paths.is_empty() {
            return;
        }
        Arc::make_mut(&mut self.config).update(&paths, &Context::new(&self.files, &self.view.supplied));
    }

    /// Applies the last edits, and gives the formatted text of each file that has changed.
    pub fn finish(&mut self, edits: Edits) -> BTreeMap<Arc<Path>, String> {
        self.apply(edits);
        self.changed.iter().map(|(path, file)| (path.clone(), self.formatted(path, file))).collect()
    }

    /// The user's own text for a place in a rewritten file.
    pub fn origin(&self, place: Place) -> Place {
        self.changed.get(&place.path).map_or(place.clone(), |file| file.origin(place.range))
    }

    /// The same for a line, counted from zero, of what `finish` gave for a file. Formatting adds and removes no line.
    pub fn origin_of_line(&self, path: &Path, number: usize) -> Option<Place> {
        let unchanged = || {
            let (path, file) = self.config.local_files().find(|(known, _)| ***known == *path)?;
            Some(RewrittenFile::unchanged(path, &file.text))
        };
        let rewritten = self.changed.get(path).cloned().or_else(unchanged)?;
        Some(rewritten.origin(line_content(&rewritten.text, number)))
    }

    /// Where the user's text first differs from its rewritten file.
    pub fn first_change(&self, path: &Path) -> Option<Place> {
        let new = &self.changed.get(path)?.text;
        let (path, file) = self.view.config.local_files().find(|(known, _)| ***known == *path)?;
        let same = file.text.split_inclusive('\n').zip(new.split_inclusive('\n')).take_while(|(a, b)| a == b);
        Some(Place {
            path: path.clone(),
            text: file.text.clone(),
            range: line_content(&file.text, same.count()),
        })
    }

    fn apply(&mut self, edits: Edits) -> Vec<PathBuf> {
        if edits.list.is_empty() {
            return Vec::new();
        }
        let (mut sources, mut chunks) = (Vec::new(), HashMap::new());
        for (path, file) in self.config.folders().flat_map(|folder| self.config.files(folder)) {
            chunks.extend(file.chunks.iter().map(|it| (it.chunk.id, (sources.len(), it.range.start))));
            let old =
                self.changed.get(path).cloned().unwrap_or_else(|| RewrittenFile::unchanged(path, &file.text));
            sources.push(EditedFile { path: path.clone(), old, edits: Vec::new() });
        }
        for edit in &edits.list {
            let (file, range) = locate(&chunks, edit.span);
            sources[file].edits.push((range, edit));
        }
        for EditedFile { edits, .. } in &mut sources {
            edits.sort_by_key(|(at, edit)| (at.start, !at.is_empty(), Reverse(at.end), !edit.is_value));
        }
        let mut paths = Vec::new();
        for (file, source) in sources.iter().enumerate().filter(|(_, source)| !source.edits.is_empty()) {
            let rewritten = Writer::rewritten(&sources, &chunks, file);
            self.files.write(source.path.to_path_buf(), rewritten.text.as_bytes().to_vec());
            self.changed.insert(source.path.clone(), rewritten);
            paths.push(source.path.to_path_buf());
        }
        paths
    }

    /// A line that the user left unformatted stays so, unless it is edited.
    fn formatted(&self, path: &Path, rewritten: &RewrittenFile) -> String {
        let config = &self.view.config;
        let original =
            config.folders().flat_map(|folder| config.files(folder)).find(|(other, _)| ***other == *path);
        let Some((_, original)) = original.filter(|_| path.extension().is_none_or(|it| it != "json")) else {
            return rewritten.text.to_string();
        };
        let untidy: HashSet<_> =
            reformatted_lines(&original.text).into_iter().map(|(line, _)| line.start).collect();
        formatted_where(&rewritten.text, |line| {
            let run = rewritten.run_from(line.start);
            let is_kept = run.provenance == Provenance::Kept
                && rewritten.run_index(line.start) == rewritten.run_index(line.end - 1);
            !(is_kept && untidy.contains(&run.origin.range.start))
        })
    }
}

/// Each chunk's file, and its offset there.
type Chunks = HashMap<ChunkId, (usize, usize)>;

fn locate(chunks: &Chunks, span: Span) -> (usize, Range<usize>) {
    let (file, offset) = chunks[&span.chunk];
    (file, offset + span.start as usize..offset + span.end as usize)
}

struct EditedFile<'e> {
    path: Arc<Path>,
    /// As the earlier passes left it.
    old: RewrittenFile,
    /// Outer edits come before those inside them.
    edits: Vec<(Range<usize>, &'e Edit)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// Insertions at either end count too.
    File,
    Span,
    FormerValue,
}

struct Writer<'w> {
    sources: &'w [EditedFile<'w>],
    chunks: &'w Chunks,
    newline: &'static str,
    text: String,
    runs: Vec<Run>,
    is_hoisted: bool,
    /// The text ends with a heredoc's last line, on which nothing else may stand.
    owes_newline: bool,
}

impl<'w> Writer<'w> {
    fn rewritten(sources: &'w [EditedFile<'w>], chunks: &'w Chunks, file: usize) -> RewrittenFile {
        let old = &sources[file].old.text;
        let (newline, text, runs) = (line_break(old), String::new(), Vec::new());
        let mut writer =
            Self { sources, chunks, newline, text, runs, is_hoisted: false, owes_newline: false };
        writer.edited(file, 0..old.len(), Extent::File);
        RewrittenFile { text: writer.text.into(), runs: writer.runs }
    }

    fn edited(&mut self, file: usize, range: Range<usize>, extent: Extent) {
        let source = &self.sources[file];
        let provenance = if extent == Extent::File { Provenance::Kept } else { Provenance::Moved };
        let from = &source.edits[source.edits.partition_point(|(at, _)| at.start < range.start)..];
        let mut done = range.start;
        for (at, edit) in from.iter().take_while(|(at, _)| at.start <= range.end) {
            let is_at_edge = at.is_empty() && (at.start == range.start || at.start == range.end);
            let is_outside = at.end > range.end
                || is_at_edge && extent != Extent::File
                || extent == Extent::FormerValue && edit.is_value && *at == range;
            // Two removals may share a blank line.
            let is_covered = at.start < done && at.end <= done;
            if !is_outside && !is_covered {
                self.copy(&source.old, done..at.start.max(done), provenance);
                self.write(&edit.text, &source.old.run_from(at.start).origin);
                done = at.end;
            }
        }
        self.copy(&source.old, done..range.end, provenance);
    }

    fn write(&mut self, text: &Text, origin: &Place) {
        for piece in &text.0 {
            match piece {
                Piece::Either(_, new) if self.is_hoisted => self.insert(new, origin),
                Piece::New(new) | Piece::Either(new, _) => self.insert(new, origin),
                Piece::Copy(span) => self.copy_span(*span, Extent::Span),
                Piece::Former(span) => self.copy_span(*span, Extent::FormerValue),
                Piece::Hoisted(inner) => {
                    let outer = std::mem::replace(&mut self.is_hoisted, true);
                    self.write(inner, origin);
                    self.is_hoisted = outer;
                }
            }
        }
    }

    fn copy_span(&mut self, span: Span, extent: Extent) {
        let ((file, range), start) = (locate(self.chunks, span), self.text.len());
        self.edited(file, range, extent);
        self.owes_newline |= ends_with_heredoc(&self.text[start..]);
    }

    fn insert(&mut self, new: &str, origin: &Place) {
        let run = Run { start: 0, provenance: Provenance::New, origin: origin.clone() };
        self.push(&new.replace('\n', self.newline), run);
    }

    fn copy(&mut self, old: &RewrittenFile, Range { mut start, end }: Range<usize>, provenance: Provenance) {
        while start < end {
            let next = old.runs.get(old.run_index(start) + 1).map_or(end, |next| next.start.min(end));
            let mut run = old.run_from(start);
            if run.provenance == Provenance::Kept {
                run.provenance = provenance;
            }
            self.push(&old.text[start..next], run);
            start = next;
        }
    }

    fn push(&mut self, more: &str, run: Run) {
        if more.is_empty() {
            return;
        }
        if std::mem::take(&mut self.owes_newline) && !more.starts_with(['\r', '\n']) {
            self.insert("\n", &run.origin);
        }
        self.runs.push(Run { start: self.text.len(), ..run });
        self.text += more;
    }
}

/// A line, counted from zero, without its indentation and its line break.
fn line_content(text: &str, number: usize) -> Range<usize> {
    let start: usize = text.split_inclusive('\n').take(number).map(str::len).sum();
    let line = text[start..].lines().next().unwrap_or_default();
    start + line.len() - line.trim_start().len()..start + line.len()
}

fn ends_with_heredoc(text: &str) -> bool {
    let Some((before, last)) = text.rsplit_once('\n') else { return false };
    let marker = last.trim();
    is_identifier(marker) && ["<<", "<<-"].iter().any(|opener| before.contains(&format!("{opener}{marker}")))
}
