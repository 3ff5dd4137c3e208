//! Where test files name a declaration of the module that they test.

use std::collections::BTreeSet;
use std::ops::Range;

use tflive_config::files::normalized;
use tflive_config::finding::Place;
use tflive_config::test_file::{Run, TestFile, TestFiles};
use tflive_config::{Configuration, FolderId, Symbol};
use tflive_queries::View;
use tflive_syntax::{TokenKind, tokens};

use super::assignments::unquoted;

/// The tests of the root module and of the declaration's own folder are searched.
pub(super) fn in_test_files(view: &View, folder: FolderId, symbol: &Symbol) -> Vec<Place> {
    let (config, mut places) = (&view.config, Vec::new());
    for tested in BTreeSet::from([Configuration::ROOT_FOLDER, folder]) {
        let root = config.folder_path(tested);
        for file in TestFiles::load(root, &root.join("tests"), &view.files).files {
            let subject = |run: &Run| {
                let path = normalized(&root.join(run.module.as_deref().unwrap_or_default()));
                config.folders().find(|it| config.folder_path(*it) == path)
            };
            let run_at =
                |offset| file.runs.iter().find(|run| file.source.place(run.span).range.contains(&offset));
            for (words, ranges) in addresses(&file.source.file.text) {
                let (start, words, skipped) = match words[..] {
                    ["run", name, _, ..] => (
                        file.runs.iter().find(|run| run.name == name).and_then(subject),
                        [&["output"], &words[2..]].concat(),
                        1,
                    ),
                    _ => (run_at(ranges[0].start).map_or(Some(tested), subject), words, 0),
                };
                let found = start.and_then(|start| position_of(config, start, &words, (folder, symbol)));
                places.extend(found.map(|at| Place {
                    path: file.source.path.clone(),
                    text: file.source.file.text.clone(),
                    range: ranges[at + skipped].clone(),
                }));
            }
            if let Symbol::Variable(name) = symbol {
                places.extend(assigned(&file, name, |run| subject(run) == Some(folder)));
            }
        }
    }
    places
}

/// Which word of an address that starts in a folder is the name of a declaration.
fn position_of(
    config: &Configuration,
    start: FolderId,
    words: &[&str],
    wanted: (FolderId, &Symbol),
) -> Option<usize> {
    let own = wanted.1.to_string();
    let own = Vec::from_iter(own.split('.'));
    match words {
        _ if start == wanted.0 && words.starts_with(&own) => Some(own.len() - 1),
        ["module", call, rest @ ..] => match config.called_folder(start, call)? {
            child if child == wanted.0 && own[0] == "output" && rest.first() == own.last() => Some(2),
            child => Some(2 + position_of(config, child, rest, wanted)?),
        },
        _ => None,
    }
}

/// The file's own values count if any run that tests the module could use them.
fn assigned(file: &TestFile, name: &str, is_tested: impl Fn(&Run) -> bool) -> Vec<Place> {
    let runs = Vec::from_iter(file.runs.iter().filter(|run| is_tested(run)));
    let attributes = runs.iter().flat_map(|run| run.variables.iter().chain(&file.variables));
    let declared = file.declared.iter().filter(|it| it.name == name && !runs.is_empty()).filter_map(|it| {
        let header = file.source.place(it.header);
        let start = header.range.start + header.text[header.range.clone()].rfind(name)?;
        Some(Place { range: start..start + name.len(), ..header })
    });
    attributes.filter_map(|it| unquoted(file.source.place(it.name.span), name)).chain(declared).collect()
}

/// Each chain of names with dots between them, without the keys in brackets, and where each name is.
pub(super) fn addresses(text: &str) -> Vec<(Vec<&str>, Vec<Range<usize>>)> {
    let (mut found, mut current, mut outer, mut follows_dot) =
        (Vec::<(Vec<_>, Vec<_>)>::new(), None, Vec::new(), false);
    for token in tokens(text) {
        match (token.kind, token.text) {
            (TokenKind::Word, word) => {
                if !follows_dot || current.is_none() {
                    current = Some(found.len());
                    // What follows the dot after a call belongs to a chain with no first name.
                    found.push(if follows_dot {
                        (vec![""], Vec::from([token.range.clone()]))
                    } else {
                        Default::default()
                    });
                }
                if let Some((words, ranges)) = current.map(|at| &mut found[at]) {
                    words.push(word);
                    ranges.push(token.range.clone());
                }
            }
            (TokenKind::Comment | TokenKind::TemplateText, _) => current = None,
            (_, ".") => {}
            (_, "[") => outer.push(current.take()),
            (_, "]") => current = outer.pop().flatten(),
            _ => current = None,
        }
        follows_dot = token.text == "." && token.kind != TokenKind::TemplateText;
    }
    found
}
