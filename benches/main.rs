//! The benchmarks. Each checks its answer; `docs/performance.md` has the figures.
//!
//! `cargo bench` runs all but the peers. `cargo bench -- scaling`, `-- renames`, `-- editor`, `-- watch` and
//! `-- peers` each print one report on whole processes. Other arguments go to divan, as in `cargo bench -- leaf_edit`.

mod chart;
mod editor;
mod library;
mod peers;
mod plan;
mod process;
mod renames;
mod scaling;
mod watch;
mod workload;

use std::env;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    if let Ok(count) = env::var(renames::COUNT_VARIABLE) {
        return renames::rename(count.parse().unwrap());
    }
    match env::args().nth(1).as_deref() {
        Some("editor") => editor::report(),
        Some("peers") => peers::report(),
        Some("renames") => renames::report(),
        Some("scaling") => scaling::report(),
        Some("watch") => watch::report(),
        // Cargo puts this flag last. Peaks come first, while this process is still small.
        Some("--bench") => {
            renames::report();
            scaling::report();
            editor::report();
            watch::report();
            divan::main();
        }
        _ => divan::main(),
    }
}
