//! Queries spread over rayon's threads.

use hecs::{Batch, Query, QueryBorrow, World};
use rayon::prelude::*;

/// How many characters make one task. It depends on their number alone, so that results do not
/// depend on the threads, and it caps the tasks, so that a frame's bookkeeping does not grow.
pub fn task_size(world: &World) -> usize {
    const MAX_TASKS: usize = 192;
    const MIN_CHARACTERS: usize = 256;
    (world.len() as usize).div_ceil(MAX_TASKS).max(MIN_CHARACTERS).next_multiple_of(crate::animation::LANES)
}

pub fn batches<'q, Q: Query>(world: &World, query: &'q mut QueryBorrow<'_, Q>) -> Vec<Batch<'q, Q>> {
    query.iter_batched(task_size(world) as u32).collect()
}

/// Runs `system` on every match. `name` is the tasks' profiler scope.
pub fn for_each<'q, Q: Query>(
    name: &'static str,
    world: &World,
    query: &'q mut QueryBorrow<'_, Q>,
    system: impl Fn(Q::Item<'q>) + Sync,
) where
    Batch<'q, Q>: Send,
{
    batches(world, query).into_par_iter().for_each(|batch| {
        puffin::profile_scope!("task", name);
        batch.for_each(&system);
    });
}
