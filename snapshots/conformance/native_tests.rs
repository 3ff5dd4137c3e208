//! Test suites, held to the verdicts of `terraform test`.

use std::collections::BTreeMap;

use tflive::Options;
use tflive::testing::{Status, Tests};

use super::configurations::{read, run};
use super::plan::{members, same};

/// Only the provider can tell these.
const UNDECIDED: &str = "provider-rejects-generated-value";

#[test]
fn runs_get_terraforms_verdicts() {
    run("tests", |case, name| {
        let (settings, expected) = (read(case, "case.json"), read(case, "expected.json"));
        let tests = Tests::open(case, Options::new()).unwrap();
        let report = tests.directory(settings["test_directory"].as_str().unwrap_or("tests")).run().unwrap();
        let runs = report.files().iter().flat_map(|file| {
            file.runs().iter().map(move |run| (format!("{}/{}", file.name(), run.name()), run.status()))
        });
        let mut found =
            BTreeMap::from_iter(runs.map(|(name, status)| (name, format!("{status:?}").to_lowercase())));
        let mut recorded = BTreeMap::from_iter(
            members(&expected["runs"]).map(|(name, it)| (name.clone(), it.as_str().unwrap().to_owned())),
        );
        if name == UNDECIDED {
            found
                .extract_if(.., |_, status| status == "undecided")
                .for_each(|(name, _)| assert_ne!(recorded.remove(&name).unwrap(), "pass"));
        }
        same("verdicts", recorded, found)?;
        same("passes", expected["exit"]["$number"] == "0", report.status() == Status::Pass)
    });
}
