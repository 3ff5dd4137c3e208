//! Lowering in place: `NAME.tf` is generated beside each `NAME.tfx`, and nothing is copied.

mod files;
mod header;
mod shared_modules;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use tflive_config::files::{FileSystem, relative};
use tflive_config::finding::{Finding, Level, Place};
use tflive_config::supplied::Settings;
use tflive_config::{Configuration, extended_file, is_extended, plain_file};
use tflive_queries::View;
use tflive_syntax::Code;

pub use self::files::GeneratedFiles;
use self::header::{Header, with_header};
use super::source::{Edits, PassText, formatted};
use super::{Refusal, errors, if_valid, refusal, remove_extensions, verify};

/// The error is the configuration's own errors, or else a refusal.
pub fn lower_in_place(view: &View, settings: &Settings) -> Result<GeneratedFiles, Vec<Finding>> {
    // A file whose source was renamed declares everything twice, so such files are left out.
    let orphans = orphans(view);
    let mut files = view.files.clone();
    orphans.iter().for_each(|path| files.hide(path.to_path_buf()));
    let without_orphans = (!orphans.is_empty()).then(|| verify::evaluate(&view.root, files, settings));
    let without_orphans = without_orphans.transpose().map_err(|refusal| vec![*refusal])?;
    let mut generated = if_valid(without_orphans.as_ref().unwrap_or(view), settings, generate)?;
    (generated.orphans, generated.disk) = (orphans, view.files.clone());
    Ok(generated)
}

/// What strict mode finds in the files that Terraform would read: those that are stale, or else their errors.
pub fn judge_generated_files(view: &View, settings: &Settings) -> Vec<Finding> {
    if !view.config.local_files().any(|(path, _)| is_extended(path)) && orphans(view).is_empty() {
        return Vec::new();
    }
    let is_valid = errors(view).next().is_none();
    let generated = match lower_in_place(view, settings) {
        Ok(generated) => generated,
        Err(refusals) => return if is_valid { refusals } else { Vec::new() },
    };
    let stale = |path: &Path| {
        let summary = format!("`{}` is out of date", relative(&view.root, path).escape_debug());
        // The editor shows the source, so that is where the error belongs.
        let source = extended_file(path);
        let place = Place::start_of(if view.files.kind(&source).is_some() { &source } else { path });
        let detail = "Terraform reads that file, which is generated. Run `tflive lower`.";
        Finding::error(Code::StaleGeneratedFile, summary).detail(detail).at(place)
    };
    let findings: Vec<_> = generated.stale().map(stale).collect();
    if !findings.is_empty() || !is_valid {
        return findings;
    }
    verify::evaluate(&view.root, generated.as_terraform_sees(), settings)
        .map_or_else(|refusal| vec![*refusal], |plain| errors(&plain).cloned().collect())
}

fn generate(view: &View, settings: &Settings) -> Result<GeneratedFiles, Refusal> {
    let mut pass_text = remove_extensions(view)?;
    shared_modules::keep_their_interface(view, pass_text.config())?;
    let rewritten = pass_text.finish(Edits::default());
    only_extended_files_change(view, &pass_text, &rewritten)?;
    let sources = view.config.local_files().filter(|(path, _)| is_extended(path));
    let texts = sources.map(|(path, file)| {
        // `terraform fmt` passes the source by, and must find nothing to edit in the result.
        let text = formatted(rewritten.get(path).map_or(&*file.text, String::as_str));
        (plain_file(path), with_header(&file_name(path), &text))
    });
    let (root, disk) = (view.root.clone(), view.files.clone());
    let generated = GeneratedFiles { root, disk, texts: texts.collect(), orphans: Vec::new() };
    if !generated.texts.is_empty() {
        let plain = verify::evaluate(&view.root, generated.as_terraform_sees(), settings)?;
        verify::is_plain(&plain, |place| {
            let Some(text) = generated.texts.get(&*place.path) else { return Some(place) };
            let body = text.match_indices('\n').nth(1)?.0 + 1;
            let line = text.get(body..place.range.start)?.matches('\n').count();
            pass_text.origin_of_line(&extended_file(&place.path), line)
        })?;
    }
    Ok(generated)
}

fn only_extended_files_change(
    view: &View,
    pass_text: &PassText,
    rewritten: &BTreeMap<Arc<Path>, String>,
) -> Result<(), Refusal> {
    let plain: Vec<_> = rewritten.keys().filter(|path| !is_extended(path)).collect();
    let Some(first) = plain.first() else { return Ok(()) };
    let rename = |path: &&Arc<Path>| {
        let [old, new] = [&***path, &extended_file(path)].map(|path| relative(&view.root, path));
        format!("Rename `{}` to `{}`.", old.escape_debug(), new.escape_debug())
    };
    let detail: Vec<_> = plain.iter().map(rename).collect();
    Err(refusal("only `.tfx` files are lowered in place", detail.join("\n"), pass_text.first_change(first)))
}

/// Explains the duplicates that the generated file of a renamed source brings.
pub fn orphan_warnings(view: &View) -> Vec<Finding> {
    let warning = |path: Arc<Path>| {
        let name = relative(&view.root, &path);
        let summary = format!("`{}` was generated from a file that is gone", name.escape_debug());
        let warning = Finding::error(Code::StaleGeneratedFile, summary).level(Level::Warning);
        warning.detail("`tflive lower` removes it.").at(Place::start_of(&path))
    };
    let has_duplicates =
        errors(view).any(|error| matches!(error.code, Code::DuplicateDeclaration | Code::DuplicateBlock));
    if has_duplicates { orphans(view).into_iter().map(warning).collect() } else { Vec::new() }
}

/// The generated files whose source is gone. A link is no file that tflive wrote, whatever it leads to.
pub(super) fn orphans(view: &View) -> Vec<Arc<Path>> {
    let is_orphan = |path: &Path, text: &str| {
        Header::of(text).is_some_and(|header| header.names(&file_name(&extended_file(path))))
            && path.extension().is_some_and(|extension| extension == "tf")
            && !path.is_symlink()
    };
    let of_folder = |folder| {
        let files = || view.config.files(folder);
        // A called module with no source at all was copied from elsewhere, and is the only copy here.
        let is_vendored = folder != Configuration::ROOT_FOLDER && !files().any(|(path, _)| is_extended(path));
        files().filter(move |(path, file)| !is_vendored && is_orphan(path, &file.text))
    };
    view.config.local_folders().into_iter().flat_map(of_folder).map(|(path, _)| path.clone()).collect()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
