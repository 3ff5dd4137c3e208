//! What the commands share under `--all`.

use std::io::{IsTerminal, Write, stderr};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;
use tflive::{Target, Workspace};

use crate::Failure;
use crate::arguments::Common;

/// A shorter run shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
/// Each of them holds one root in memory. The queries of all run on the library's threads.
const MAX_WORKERS: usize = 8;
const WORKER_STACK: usize = 64 << 20;
/// How many roots a list names.
const NAMED: usize = 6;

pub fn open(common: &Common, folder: &Path) -> Result<(Workspace, Vec<Target>), Failure> {
    let workspace = Workspace::open(folder, common.options()?)?;
    let targets = workspace.targets(common.env.as_deref())?;
    Ok((workspace, targets))
}

/// Works on several targets at a time, and gives the results in their order.
pub fn each<T: Send>(targets: &[Target], work: impl Fn(&Target) -> T + Sync) -> std::io::Result<Vec<T>> {
    let (next, start, is_watched) = (AtomicUsize::new(0), Instant::now(), stderr().is_terminal());
    let worker = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|at| *at < targets.len());
        Vec::from_iter(taken.map(|position| {
            if is_watched && start.elapsed() > PATIENCE {
                _ = write!(stderr(), "\r{} of {}", position + 1, targets.len());
            }
            (position, work(&targets[position]))
        }))
    };
    let count = std::thread::available_parallelism().map_or(1, |cores| cores.get() + 1).min(MAX_WORKERS);
    let mut results = std::thread::scope(|scope| {
        let workers = (0..count)
            .map(|_| std::thread::Builder::new().stack_size(WORKER_STACK).spawn_scoped(scope, worker));
        let workers = workers.collect::<Result<Vec<_>, _>>()?.into_iter();
        std::io::Result::Ok(Vec::from_iter(
            workers.flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        ))
    })?;
    if is_watched && start.elapsed() > PATIENCE {
        write!(stderr(), "\r{:20}\r", "")?;
    }
    results.sort_by_key(|(position, _)| *position);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// The members that a line of JSON starts with.
pub fn json_fields(target: Option<&Target>) -> String {
    target
        .map(|it| format!("\"root\":{},\"environment\":{},", json!(it.name()), json!(it.environment())))
        .unwrap_or_default()
}

/// Such as `app (dev, prod), dns and 4 more`.
pub fn listed(targets: &[&Target]) -> String {
    let roots = targets.chunk_by(|a, b| a.name() == b.name()).map(|same| {
        match Vec::from_iter(same.iter().filter_map(|it| it.environment())) {
            names if names.is_empty() => same[0].name().to_owned(),
            names => format!("{} ({})", same[0].name(), names.join(", ")),
        }
    });
    let roots: Vec<_> = roots.collect();
    crate::render::inert(&match roots.split_at_checked(NAMED) {
        Some((named, rest @ [_, ..])) => format!("{} and {} more", named.join(", "), rest.len()),
        _ => roots.join(", "),
    })
}

/// Each distinct item in the order in which it first came, with the targets that have it.
pub fn folded<'a, K: std::hash::Hash + Eq, T>(
    items: impl Iterator<Item = (&'a Target, K, T)>,
) -> Vec<(T, Vec<&'a Target>)> {
    let (mut positions, mut all) = (std::collections::HashMap::new(), Vec::<(T, Vec<_>)>::new());
    for (target, key, item) in items {
        let position = *positions.entry(key).or_insert(all.len());
        match all.get_mut(position) {
            Some((_, targets)) if targets.last() == Some(&target) => {}
            Some((_, targets)) => targets.push(target),
            None => all.push((item, vec![target])),
        }
    }
    all
}
