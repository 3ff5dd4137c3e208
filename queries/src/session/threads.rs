//! The threads that run queries.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// Salsa verifies a chain of memos by recursion, where the stack cannot grow on demand. Only the part
/// that is used takes memory.
const STACK_BYTES: usize = if usize::BITS >= 64 { 1 << 30 } else { 64 << 20 };

/// Sessions share a pool, so an editor with many roots has no more threads than one with a single root.
/// Zero threads means one for each core.
pub(crate) fn pool(threads: usize) -> Result<Arc<ThreadPool>, ThreadPoolBuildError> {
    static POOLS: Mutex<BTreeMap<usize, Arc<ThreadPool>>> = Mutex::new(BTreeMap::new());
    let mut pools = POOLS.lock();
    if let Some(pool) = pools.get(&threads) {
        return Ok(pool.clone());
    }
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(stack_bytes(threads));
    let pool = Arc::new(builder.thread_name(|index| format!("tflive-{index}")).build()?);
    pools.insert(threads, pool.clone());
    Ok(pool)
}

/// Under a limit on address space, the stacks together take a quarter of it.
fn stack_bytes(threads: usize) -> usize {
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(unix))]
    let limit = None::<u64>;
    let Some(limit) = limit.and_then(|limit| usize::try_from(limit).ok()) else { return STACK_BYTES };
    let threads =
        if threads == 0 { std::thread::available_parallelism().map_or(1, usize::from) } else { threads };
    STACK_BYTES.min(limit / 4 / threads)
}
