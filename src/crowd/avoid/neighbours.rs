//! Finds the few neighbours that matter to a group, with a test much cheaper than an encounter.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::Agent;
use super::encounter::{CLEARANCE, HORIZON_SECONDS, View};
use super::grid::{Grid, MAX_RUN};
use super::group::Group;
use super::lanes::Vec2x8;

/// A run that might not fit is skipped. Only a heap of agents on one spot gets that far.
const CAPACITY: usize = 4 * MAX_RUN;

pub struct Neighbours {
    slots: [u32; CAPACITY],
}

impl Neighbours {
    pub fn new() -> Self {
        Self { slots: [0; CAPACITY] }
    }

    /// The slots of all that have an influence on anyone in the group.
    #[simd]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        grid: &Grid,
        sorted: &[Agent],
        group: &Group<S>,
        view: &View<S>,
    ) -> &[u32] {
        let (center, reach) = (view.center, view.radius + grid.largest_radius());
        let low = Vec2::new((center.x - reach).reduce_min(), (center.z - reach).reduce_min());
        let high = Vec2::new((center.x + reach).reduce_max(), (center.z + reach).reduce_max());

        let mut count = 0;
        grid.for_each_run(
            low,
            high,
            group.slot[0] as usize,
            #[inline(always)]
            |run| {
                if count + run.len() > CAPACITY {
                    return;
                }
                for (slot, other) in (run.start as u32..).zip(&sorted[run]) {
                    // No branch, since it could not be predicted.
                    self.slots[count] = slot;
                    count += usize::from(matters(simd, group, view, other, slot));
                }
            },
        );
        &self.slots[..count]
    }
}

/// Is `other` in view of anyone in the group, and within their clearance now or before the horizon?
#[inline(always)]
fn matters<S: Simd>(simd: S, group: &Group<S>, view: &View<S>, other: &Agent, other_slot: u32) -> bool {
    let position = Vec2x8::splat(simd, other.position);
    let sight = view.radius + other.radius;
    let in_view = (position - view.center).length_squared().simd_lt(sight * sight);

    let offset = position - group.position;
    let closing = view.intent - Vec2x8::splat(simd, other.velocity);
    let clear = group.radius + CLEARANCE + other.radius;
    let tangent_squared = offset.length_squared() - clear * clear;
    let (approach, speed_squared) = (offset.dot(closing).max(0.0), closing.length_squared());
    let on_course = (approach * approach).simd_ge(speed_squared * tangent_squared);
    let soon = tangent_squared.simd_lt(speed_squared * HORIZON_SECONDS.powi(2));

    ((in_view & on_course & soon) & group.slot.simd_ne(other_slot)).any_true()
}
