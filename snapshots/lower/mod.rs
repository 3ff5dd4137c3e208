//! `tflive lower`. Whatever it writes must evaluate as strict, and to the values of its input.

mod examples;
mod folder;
mod generator;
mod in_place;
mod init;
mod oracle;
mod property;
mod refusals;
mod relocation;
mod safety;

use serde_json::{Value as Json, json};
use tflive::{Filter, Lowered, Options, Project};

use crate::conformance::configurations::{matches_answer, options_of, read};
use crate::conformance::plan::{Plan, Verdict, items, marked, members, same, value_of};
use crate::conformance::{files_under, sorted_entries};
use crate::support::{Folder, in_repository, project};

type Files = Vec<(String, Vec<u8>)>;

/// Values for the variables `n` and `k`, where a configuration declares them.
const SETTINGS: [(&str, &str); 3] = [("2", "a"), ("0", "b"), ("3", "b")];

fn files_of(lowered: &Lowered) -> Files {
    lowered.files().map(|name| (name.to_owned(), lowered.read(name).unwrap())).collect()
}

/// The error is a line for each diagnostic.
fn lower(project: &Project) -> Result<Files, String> {
    let line = |it: &tflive::Diagnostic| {
        let place = it.location().map(|place| format!("{place}: ")).unwrap_or_default();
        format!("{place}{}: {}\n  {}\n", it.code(), it.summary(), it.detail())
    };
    project.lower().map(|lowered| files_of(&lowered)).map_err(|all| all.iter().map(line).collect())
}

fn lowered(fixture: &str) -> Files {
    lower(&project(fixture, Options::new())).unwrap_or_else(|why| panic!("{why}\n{fixture}"))
}

/// In the form of a fixture.
fn shown(files: &Files) -> String {
    files.iter().map(|(name, text)| format!("# file: {name}\n{}", String::from_utf8_lossy(text))).collect()
}

fn succeeds(folder: &Folder, arguments: &[&str]) -> String {
    let seen = folder.run(arguments);
    assert!(seen.ends_with("status 0"), "{seen}");
    seen
}

/// Runs a command that must leave every file as it is.
fn untouched(folder: &Folder, arguments: &[&str]) -> String {
    let (before, seen) = (files_under(folder.path()), folder.run(arguments));
    assert!(files_under(folder.path()) == before, "files changed: {seen}");
    seen
}

fn names(folder: &Folder, inner: &str) -> Vec<String> {
    files_under(&folder.path().join(inner)).into_iter().map(|(name, _)| name.display().to_string()).collect()
}

fn with_settings((n, k): (&str, &str)) -> Options {
    Options::new().environment([("TF_VAR_n", n), ("TF_VAR_k", k)])
}

fn plan_of(project: &Project) -> Plan {
    Plan::of(&project.snapshot(), &Filter::all())
}

/// All that a plan says, without its locals.
fn meaning(plan: &Plan) -> Json {
    let value = |change: &Json| json!([value_of(change), marked(&change["after_sensitive"])]);
    let set = |block: &Json| -> Json {
        members(&value_of(block))
            .filter(|(_, it)| !it.is_null())
            .map(|(key, it)| (key.clone(), it.clone()))
            .collect()
    };
    let resources = items(&plan.0["resource_changes"]).map(|it| {
        let provisioners: Json =
            items(&it["provisioners"]).map(|each| json!([each["type"], set(each)])).collect();
        let parts = json!([value(&it["change"]), it["provider"], set(&it["connection"]), provisioners]);
        (it["address"].as_str().unwrap().to_owned(), parts)
    });
    let outputs = members(&plan.0["output_changes"]).map(|(name, change)| {
        (format!("output.{name}"), json!([value(change), plan.0["planned_values"]["outputs"][name]["type"]]))
    });
    resources.chain(outputs).collect()
}

fn means_the_same(fixture: &str, lowered: &Files, options: Options) -> Verdict {
    let before = plan_of(&project(fixture, options.clone()));
    let after = plan_of(&Project::in_memory(lowered.clone(), options.strict(true)).unwrap());
    before.has_no_errors()?;
    after.has_no_errors()?;
    let (before, after) = (meaning(&before), meaning(&after));
    members(&before)
        .chain(members(&after))
        .try_for_each(|(address, _)| same(address, &before[address], &after[address]))
}

/// Lowers it once, for all values of the variables.
fn assert_equivalent(fixture: &str) -> Files {
    let lowered = lowered(fixture);
    for settings in SETTINGS {
        if let Err(why) = means_the_same(fixture, &lowered, with_settings(settings)) {
            panic!("with {settings:?}, {why}\n\n{fixture}\n\n{}", shown(&lowered));
        }
    }
    lowered
}

#[test]
fn each_extension_case_is_refused_or_keeps_its_answer() {
    let cases = sorted_entries(&in_repository("snapshots/cases/extensions"));
    assert!(!cases.is_empty());
    for case in cases {
        let has_errors = !read(&case, "specified.json")["errors"].is_null();
        let is_refused = has_errors || read(&case, "options.json")["lower"] == "refuses";
        let (out, in_place) = (Folder::named(""), Folder::named(""));
        for (name, bytes) in files_under(&case).into_iter().filter(|(name, _)| !name.starts_with("plain")) {
            let is_native = name.extension().is_some_and(|extension| extension == "tf");
            in_place.write(if is_native { name.with_extension("tfx") } else { name }, bytes);
        }
        let copied = Project::open(&case, options_of(&case)).unwrap().lower();
        let generated = Project::open(in_place.path(), options_of(&case)).unwrap().lower_in_place();
        assert_eq!((copied.is_err(), generated.is_err()), (is_refused, is_refused), "{}", case.display());
        let (Ok(copied), Ok(generated)) = (copied, generated) else { continue };
        copied.write(out.path()).unwrap();
        generated.write().unwrap();
        // Terraform does not see the sources.
        for source in names(&in_place, "").iter().filter(|name| name.ends_with(".tfx")) {
            std::fs::remove_file(in_place.path().join(source)).unwrap();
            let generated = source.trim_end_matches('x');
            in_place.write(generated, in_place.read(generated).split_once('\n').unwrap().1);
        }
        for folder in [out, in_place] {
            let plan = plan_of(&Project::open(folder.path(), options_of(&case).strict(true)).unwrap());
            assert_eq!(matches_answer(&plan, &case), Ok(()), "{}", case.display());
        }
    }
}
