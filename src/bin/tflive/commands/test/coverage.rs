//! What the runs have reached, as text and as LCOV.

use std::collections::BTreeMap;

use tflive::testing::{Reach, ReachKind};

use super::Suite;

const KINDS: [(ReachKind, &str, &str); 3] = [
    (ReachKind::Block, "blocks", "this block never has an instance"),
    (ReachKind::Branch, "branches", "this branch is never taken"),
    (ReachKind::Validation, "validations", "this validation never fails"),
];

fn named(suites: &[Suite]) -> impl Iterator<Item = (String, &Reach)> {
    suites.iter().flat_map(|suite| {
        suite.coverage.iter().map(move |reach| (suite.path(reach.location.filename()), reach))
    })
}

pub fn text(suites: &[Suite]) -> String {
    let missed =
        named(suites).filter(|(_, reach)| !reach.is_reached).map(|(file, Reach { kind, location, .. })| {
            let complaint = KINDS.iter().find(|it| it.0 == *kind).map_or("", |it| it.2);
            format!("{file}:{}:{}: {complaint}\n", location.start().line, location.start().column)
        });
    let totals = KINDS.map(|(kind, noun, _)| {
        let all = || named(suites).filter(|(_, reach)| reach.kind == kind);
        format!("{} of {} {noun}", all().filter(|(_, reach)| reach.is_reached).count(), all().count())
    });
    format!("{}reached: {}\n", String::from_iter(missed), totals.join(", "))
}

/// Blocks and validations are lines, and branches are branches.
pub fn lcov(suites: &[Suite]) -> String {
    let mut files = BTreeMap::<_, String>::new();
    for (number, (file, reach)) in named(suites).enumerate() {
        let (line, hits) = (reach.location.start().line, u8::from(reach.is_reached));
        *files.entry(file.replace('\n', " ")).or_default() += &match reach.kind {
            ReachKind::Branch => format!("BRDA:{line},0,{number},{hits}\n"),
            _ => format!("DA:{line},{hits}\n"),
        };
    }
    files.iter().map(|(file, records)| format!("SF:{file}\n{records}end_of_record\n")).collect()
}
