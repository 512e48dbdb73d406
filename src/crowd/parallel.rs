//! Work over the world, spread over rayon's threads.

use hecs::{Batch, Query, QueryBorrow, World};
use rayon::prelude::*;

/// The most entities in one task, so that a row within a task fits 16 bits.
pub const MAX_TASK_SIZE: usize = 1 << 16;

/// The most tasks that a thread takes at once. Left to itself, rayon deals out a few long batches, and where tasks
/// differ in cost the last of those keeps the other threads waiting.
pub const MAX_BATCH: usize = 4;

/// How many entities make one task. The number of threads plays no part, so it cannot change a result.
pub fn task_size(world: &World) -> usize {
    /// Larger crowds get larger tasks, so that a frame's bookkeeping stays the same.
    const TARGET_TASKS: usize = 192;
    /// Smaller tasks would leave too many SIMD lanes empty when they are posed.
    const MIN_TASK_SIZE: usize = 128;
    let size = (world.len() as usize).div_ceil(TARGET_TASKS).next_multiple_of(crate::animation::LANES);
    size.clamp(MIN_TASK_SIZE, MAX_TASK_SIZE)
}

/// Runs `system` on every match, and returns in order what it gave in each task. `name` labels the tasks in the profiler.
pub fn filter_map<'q, Q: Query, T: Send>(
    name: &'static str,
    world: &World,
    query: &'q mut QueryBorrow<'_, Q>,
    system: impl Fn(Q::Item<'q>) -> Option<T> + Sync,
) -> Vec<Vec<T>>
where
    Batch<'q, Q>: Send,
{
    let batches: Vec<_> = query.iter_batched(task_size(world) as u32).collect();
    let results = batches.into_par_iter().map(|batch| {
        crate::profile::scope!("task", name);
        batch.filter_map(&system).collect()
    });
    results.collect()
}

/// Cuts `items` into consecutive slices of the given lengths, for tasks to fill side by side.
pub fn split<T>(mut items: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.map(|length| items.split_off_mut(..length).expect("the lengths were counted")).collect()
}
