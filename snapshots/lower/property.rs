//! Generated configurations. `TFLIVE_SEEDS=FROM..TO` chooses others.

use super::generator::configuration;
use super::{SETTINGS, lower, means_the_same, shown, with_settings};
use crate::oracle::seeds;
use crate::support::project;

#[test]
fn they_mean_the_same_once_lowered_for_all_variables() {
    for seed in seeds(0..12) {
        let fixture = configuration(seed, true);
        let lowered = lower(&project(&fixture, with_settings(SETTINGS[seed as usize % SETTINGS.len()])))
            .unwrap_or_else(|why| panic!("seed {seed}: {why}\n{fixture}"));
        for settings in SETTINGS {
            if let Err(why) = means_the_same(&fixture, &lowered, with_settings(settings)) {
                panic!("seed {seed} with {settings:?}: {why}\n{fixture}\n{}", shown(&lowered));
            }
        }
    }
}
