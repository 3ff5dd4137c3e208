//! Random configurations with modules. Each is one edit away from a valid one, so that Terraform accepts
//! some and rejects others, often for a cycle that only its own graph has.

use std::collections::BTreeMap;

use fastrand::Rng;
use tflive::{Filter, Options, Snapshot};

use crate::conformance::plan::Plan;
use crate::edits::generator::{DECLARATIONS, Generator};
use crate::support::{Folder, project};

/// Edits tried on the way from a configuration of literals to the one that is compared.
const STEPS: usize = 30;

type Blocks = BTreeMap<(&'static str, usize), String>;

/// A block with no extension and no provider but the built-in one, or nothing if that declaration has none.
fn plain_block(generator: &mut Generator, file: &str, which: usize, depth: usize) -> String {
    let is_root = file == "main.tf";
    let is_plain = |text: &String| {
        !["cloud_", "self.", "  locals", "connection", "count.index - 1"]
            .iter()
            .any(|word| text.contains(word))
            && (is_root || !text.contains("module"))
            && (depth > 0 || !text.contains("depends_on"))
    };
    (0..50)
        .map(|_| generator.valid_declaration(which, &["./child"], depth))
        .find(is_plain)
        .unwrap_or_default()
}

fn fixture(blocks: &Blocks) -> String {
    let text = |file| {
        blocks
            .iter()
            .filter(|((name, _), _)| *name == file)
            .map(|(_, block)| block.as_str())
            .collect::<String>()
    };
    format!("{}# file: child/main.tf\n{}", text("main.tf"), text("child/main.tf"))
}

fn strictly(blocks: &Blocks) -> Snapshot {
    project(&fixture(blocks), Options::new().strict(true)).snapshot()
}

fn configuration(seed: u64) -> Blocks {
    let mut generator = Generator(Rng::with_seed(seed));
    let places: Vec<_> = ["main.tf", "child/main.tf"]
        .into_iter()
        .flat_map(|file| (0..DECLARATIONS).map(move |which| (file, which)))
        .collect();
    let mut blocks = loop {
        let blocks: Blocks = places
            .iter()
            .map(|&(file, which)| ((file, which), plain_block(&mut generator, file, which, 0)))
            .collect();
        if !strictly(&blocks).has_errors() {
            break blocks;
        }
    };
    for step in 1..=STEPS {
        let (file, which) = places[generator.0.usize(..places.len())];
        let old = blocks.insert((file, which), plain_block(&mut generator, file, which, 2)).unwrap();
        if step < STEPS && strictly(&blocks).has_errors() {
            blocks.insert((file, which), old);
        }
    }
    blocks
}

#[test]
#[ignore = "needs terraform, and takes minutes"]
fn generated_configurations_agree() {
    let (seeds, mut rejected) = (super::seeds(0..300), 0);
    let differences = seeds.clone().filter_map(|seed| {
        let blocks = configuration(seed);
        let (folder, ours) = (Folder::new(&fixture(&blocks)), Plan::of(&strictly(&blocks), &Filter::all()));
        super::terraform(folder.path(), &["get"]);
        let verdict = match super::plan(folder.path()) {
            Ok(theirs) => ours.matches(&theirs, false),
            Err(errors) => {
                rejected += 1;
                ours.has_error("", &[], &[]).map_err(|_| format!("Terraform rejects it: {errors:?}"))
            }
        };
        Some(format!("{}seed {seed}: {}", fixture(&blocks), verdict.err()?))
    });
    let differences: Vec<_> = differences.collect();
    println!("Terraform rejects {rejected}");
    super::assert_agreement(seeds.count(), &differences);
}
