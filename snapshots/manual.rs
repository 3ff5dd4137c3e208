//! The examples in the README and the manual are true.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tflive_syntax::Code;

use crate::conformance::sorted_entries;
use crate::support::{in_repository, tflive_in};

fn pages() -> Vec<(PathBuf, String)> {
    let mut paths = sorted_entries(&in_repository("docs"));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.extend(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(in_repository));
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// Words, of which some may be in single quotes.
fn arguments(line: &str) -> Vec<&str> {
    let words =
        |(position, part)| if position % 2 == 1 { vec![part] } else { str::split_whitespace(part).collect() };
    line.split('\'').enumerate().flat_map(words).collect()
}

/// In a `console` block, each `$ tflive` line is run at the root of the repository, and what follows it
/// is its standard output.
#[test]
fn console_examples_print_what_they_show() {
    let mut examples = 0;
    for (path, page) in pages() {
        let blocks = page.split("```console").skip(1).map(|rest| rest.split_once("\n```").unwrap().0);
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let arguments = arguments(command.strip_prefix("tflive ").expect("an example runs tflive"));
            let output = tflive_in(&in_repository(""), &arguments).output().unwrap();
            assert_eq!(
                String::from_utf8(output.stdout).unwrap().trim_end(),
                shown.trim_end(),
                "{}: {command}",
                path.display()
            );
            examples += 1;
        }
    }
    assert!(examples > 0);
}

#[test]
fn links_lead_to_files() {
    for (path, page) in pages() {
        for target in page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            let exists = target.starts_with("https://") || path.parent().unwrap().join(target).exists();
            assert!(exists, "{} links to {target}", path.display());
        }
    }
}

#[test]
fn the_manual_lists_exactly_the_diagnostic_codes() {
    let rows = include_str!("../docs/diagnostics.md")
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split('|').next());
    let listed: BTreeSet<_> =
        rows.flat_map(|cell| cell.split('`').step_by(2)).filter(|it| !it.trim().is_empty()).collect();
    assert_eq!(Vec::from_iter(listed), Vec::from_iter(Code::ALL.iter().map(|code| code.as_str())));
}
