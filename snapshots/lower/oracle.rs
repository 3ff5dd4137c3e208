//! Lowered configurations, run by real Terraform.

use std::path::Path;

use serde_json::Value as Json;
use tflive::{Options, Project};

use super::generator::configuration;
use super::{SETTINGS, examples, plan_of, with_settings};
use crate::oracle::{plan, seeds, terraform};
use crate::support::{Folder, files};

/// How many configurations are the modules of one plan.
const BATCH: usize = 10;

fn run(folder: &Path, arguments: &[&str]) -> Vec<u8> {
    let done = terraform(folder, arguments);
    let (out, errors) = (String::from_utf8_lossy(&done.stdout), String::from_utf8_lossy(&done.stderr));
    assert!(done.status.success(), "terraform {arguments:?}:\n{out}{errors}");
    done.stdout
}

/// Formats the input, lowers it, and checks that the result is formatted too.
fn lowered(source: &Folder, options: Options) -> Folder {
    run(source.path(), &["fmt", "-recursive"]);
    let out = Folder::named("");
    Project::open(source.path(), options).unwrap().lower().unwrap().write(out.path()).unwrap();
    run(out.path(), &["fmt", "-recursive", "-check", "-diff"]);
    out
}

fn assert_same_plans(source: &Folder, what: &str) {
    let out = lowered(source, with_settings(SETTINGS[0]));
    run(out.path(), &["get"]);
    for settings @ (n, k) in SETTINGS {
        out.write("terraform.tfvars", format!("n = {n}\nk = \"{k}\"\n"));
        let theirs =
            plan(out.path()).unwrap_or_else(|errors| panic!("{what} with {settings:?}: {errors:#?}"));
        let ours = plan_of(&Project::open(source.path(), with_settings(settings)).unwrap());
        assert_eq!(ours.matches(&theirs, true), Ok(()), "{what} with {settings:?}");
    }
}

#[test]
#[ignore = "needs terraform"]
fn generated_configurations_plan_as_they_evaluate() {
    let seeds: Vec<_> = seeds(0..300).collect();
    for batch in seeds.chunks(BATCH) {
        let (source, mut main) = (Folder::new(""), "variable \"n\" {}\nvariable \"k\" {}\n".to_owned());
        for seed in batch {
            files(&configuration(*seed, false))
                .iter()
                .for_each(|(name, text)| source.write(format!("c{seed}/{name}"), text));
            main += &format!("module \"c{seed}\" {{\nsource = \"./c{seed}\"\nn = var.n\nk = var.k\n}}\n");
            main += &format!("output \"c{seed}\" {{\nsensitive = true\nvalue = module.c{seed}.all\n}}\n");
        }
        source.write("main.tf", main);
        assert_same_plans(&source, &format!("seeds {batch:?}"));
    }
    println!("{} configurations agree", seeds.len());
}

#[test]
#[ignore = "needs terraform"]
fn the_examples_plan_as_they_evaluate() {
    for (name, fixture) in examples::all() {
        match fixture.contains("\"aws_") {
            true => drop(lowered(&Folder::new(&fixture), Options::new())),
            false => assert_same_plans(&Folder::new(&fixture), &name),
        }
    }
}

#[test]
#[ignore = "needs terraform"]
fn what_is_used_twice_is_computed_once() {
    let source = Folder::new(
        r#"
resource "terraform_data" "a" {
  count = 2
  locals {
    token = uuid()
  }
  input            = { first = local.token, second = local.token, own = uuid() }
  triggers_replace = self.input.own
}
output "tokens" {
  value = [for it in terraform_data.a : [it.input.first, it.input.second, it.input.own, it.triggers_replace]]
}
"#,
    );
    let out = lowered(&source, Options::new());
    run(out.path(), &["apply", "-auto-approve"]);
    let tokens: Json = serde_json::from_slice(&run(out.path(), &["output", "-json", "tokens"])).unwrap();
    for instance in [&tokens[0], &tokens[1]] {
        assert_eq!(instance[0].as_str().map(str::len), Some(36));
        assert_eq!((&instance[0], &instance[2]), (&instance[1], &instance[3]));
    }
    assert_ne!(tokens[0][0], tokens[1][0]);
}

#[test]
#[ignore = "needs terraform"]
fn state_of_a_local_backend_survives_five_rounds() {
    for (flags, place) in [(&[][..], "src"), (&["--out", "out"], "out")] {
        let backend = "terraform {\n  backend \"local\" {\n    path = \"state/prod.json\"\n  }\n}\n";
        let folder = Folder::named(&format!("# file: src/backend.tf\n{backend}"));
        let (mut text, mut ids) = (String::new(), Vec::new());
        for round in 0..5 {
            text += &format!("resource \"terraform_data\" \"r{round}\" {{\n  input = nameof(self)\n}}\n");
            folder.write("src/main.tfx", &text);
            assert!(folder.run(&[&["lower", "src"], flags].concat()).ends_with("status 0"));
            run(&folder.path().join(place), &["init"]);
            run(&folder.path().join(place), &["apply", "-auto-approve"]);
            let state = folder.read(&format!("{place}/state/prod.json"));
            let parsed: Json = serde_json::from_str(&state).unwrap();
            let id = |resource: &Json| resource["instances"][0]["attributes"]["id"].clone();
            let now: Vec<_> = parsed["resources"].as_array().unwrap().iter().map(id).collect();
            assert!(now.len() == round + 1 && now.starts_with(&ids), "{place}, round {round}: {state}");
            ids = now;
            // An old copy in the source must never come back.
            if round == 0 {
                folder.write("src/state/prod.json", state);
            }
        }
    }
}
