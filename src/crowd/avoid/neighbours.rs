//! The broad phase: finds the few neighbours that affect a group, with a test that is much cheaper than
//! computing their influence.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::Agent;
use super::encounter::{CLEARANCE, HORIZON_SECONDS, Perception};
use super::grid::{Grid, MAX_RUN};
use super::group::Group;
use crate::crowd::lanes::Vec2x8;

/// The maximum number of neighbours. A run that might not fit is skipped, which happens only in a heap of
/// agents on one spot.
const CAPACITY: usize = 4 * MAX_RUN;

pub struct Neighbours {
    ranks: [u32; CAPACITY],
}

impl Neighbours {
    pub fn new() -> Self {
        Self { ranks: [0; CAPACITY] }
    }

    /// The ranks of all agents that influence any member of the group.
    #[simd]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        grid: &Grid,
        group: &Group<S>,
        perception: &Perception<S>,
    ) -> &[u32] {
        let center = perception.center;
        let search_radius = perception.radius;
        let low = Vec2::new((center.x - search_radius).reduce_min(), (center.z - search_radius).reduce_min());
        let high =
            Vec2::new((center.x + search_radius).reduce_max(), (center.z + search_radius).reduce_max());

        let mut count = 0;
        grid.for_each_run(
            low,
            high,
            group.rank[0] as usize,
            #[inline(always)]
            |run| {
                if count + run.len() > CAPACITY {
                    return;
                }
                for (rank, other) in (run.start as u32..).zip(&grid.agents()[run]) {
                    // Branchless, because the result of the test is unpredictable.
                    self.ranks[count] = rank;
                    count += usize::from(matters(simd, group, perception, other, rank));
                }
            },
        );
        &self.ranks[..count]
    }
}

/// True if some member of the group perceives `other`, and `other` is within that member's clearance now or
/// will be before the time horizon.
#[inline(always)]
fn matters<S: Simd>(
    simd: S,
    group: &Group<S>,
    perception: &Perception<S>,
    other: &Agent,
    other_rank: u32,
) -> bool {
    let position = Vec2x8::splat(simd, other.position);
    let sight = perception.radius + other.radius;
    let is_perceived = (position - perception.center).length_squared().simd_lt(sight * sight);

    let offset = position - group.position;
    let closing = perception.intent - Vec2x8::splat(simd, other.velocity);
    let clear = group.radius + CLEARANCE + other.radius;
    let tangent_squared = offset.length_squared() - clear * clear;
    let approach = offset.dot(closing).max(0.0);
    let speed_squared = closing.length_squared();
    let on_course = (approach * approach).simd_ge(speed_squared * tangent_squared);
    let soon = tangent_squared.simd_lt(speed_squared * HORIZON_SECONDS.powi(2));

    ((is_perceived & on_course & soon) & group.rank.simd_ne(other_rank)).any_true()
}
