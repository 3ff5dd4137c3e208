//! Puts findings in order. Every edit does, and a project that uses the extensions has a notice for each use.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflive_config::finding::Finding;

/// By file and position, with no repeats.
pub(crate) fn sorted(findings: Vec<Finding>) -> Vec<Finding> {
    let mut sorted = Vec::with_capacity(findings.len());
    for mut in_file in by_file(findings).into_values() {
        in_file.sort_by(|a, b| order(a).cmp(&order(b)).then_with(|| related(a).cmp(related(b))));
        in_file.dedup_by(|a, b| order(a) == order(b) && related(a).eq(related(b)));
        sorted.append(&mut in_file);
    }
    sorted
}

fn by_file(findings: Vec<Finding>) -> BTreeMap<Option<Arc<Path>>, Vec<Finding>> {
    // Comparing paths is slow, and the findings of one file nearly always share one allocation of its path.
    let mut by_allocation: FxHashMap<_, Vec<Finding>> = FxHashMap::default();
    for finding in findings {
        let allocation = finding.place.as_ref().map(|place| Arc::as_ptr(&place.path).addr());
        by_allocation.entry(allocation).or_default().push(finding);
    }
    let mut by_file: BTreeMap<_, Vec<Finding>> = BTreeMap::new();
    for mut group in by_allocation.into_values() {
        let path = group[0].place.as_ref().map(|place| place.path.clone());
        by_file.entry(path).or_default().append(&mut group);
    }
    by_file
}

fn order(finding: &Finding) -> impl Ord {
    let range = finding.place.as_ref().map(|place| (place.range.start, place.range.end));
    (range, finding.level, finding.code, &finding.summary, &finding.detail)
}

fn related(finding: &Finding) -> impl Iterator<Item = usize> {
    finding.related.iter().map(|(place, _)| place.range.start)
}
