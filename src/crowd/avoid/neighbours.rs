//! The broad phase: finds the few neighbours that affect each agent of a group, with a test that is much cheaper
//! than computing their influence.

use fearless_simd::{mask32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;
use glam::Vec2;

use super::Agent;
use super::grid::Grid;
use super::group::Group;
use super::perception::{CLEARANCE, HORIZON_SECONDS, Perception};
use crate::crowd::lanes::Vec2x8;
use crate::gather::GROUP;

/// Candidates are tested in blocks of one for each bit of a mask.
pub const BLOCK: usize = u64::BITS as usize;

/// The agents that are near a group.
#[derive(Default)]
pub struct Candidates {
    /// Longer than the candidates, so that whole groups can be written.
    ranks: Vec<u32>,
}

impl Candidates {
    /// The ranks of all agents that may influence a member of the group.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        grid: &Grid,
        group: &Group<S>,
        perception: &Perception<S>,
    ) -> &[u32] {
        let Perception { center, radius, .. } = *perception;
        let low = Vec2::new((center.x - radius).reduce_min(), (center.z - radius).reduce_min());
        let high = Vec2::new((center.x + radius).reduce_max(), (center.z + radius).reduce_max());
        let lanes = u32x8::from_fn(simd, |lane| lane as u32);
        let mut count = 0;
        grid.for_each_run(
            low,
            high,
            group.rank[0] as usize,
            #[inline(always)]
            |run| {
                if self.ranks.len() < count + run.len() + GROUP {
                    self.ranks.resize(2 * (count + run.len() + BLOCK), 0);
                }
                for first in (0..run.len()).step_by(GROUP) {
                    (lanes + (run.start + first) as u32)
                        .store_slice(&mut self.ranks[count + first..][..GROUP]);
                }
                count += run.len();
            },
        );
        &self.ranks[..count]
    }
}

/// For each member of the group, a bit for each of a block of candidates that influences it.
#[simd]
pub fn neighbours<S: Simd>(
    simd: S,
    group: &Group<S>,
    perception: &Perception<S>,
    sorted: &[Agent],
    block: &[u32],
) -> [u64; GROUP] {
    let mut halves = [u32x8::splat(simd, 0); 2];
    for (bits, ranks) in halves.iter_mut().zip(block.chunks(BLOCK / 2)) {
        for &rank in ranks.iter().rev() {
            let is_neighbour =
                matters(simd, group, perception, &sorted[rank as usize]) & group.rank.simd_ne(rank);
            // A mask's lanes are -1 where it is set.
            *bits = *bits + *bits - is_neighbour.to_vector().cast_unsigned();
        }
    }
    std::array::from_fn(|lane| u64::from(halves[0][lane]) | u64::from(halves[1][lane]) << (BLOCK / 2))
}

/// The members of the group that perceive `other`, and whose clearance it is within now or will be before the time
/// horizon.
#[inline(always)]
fn matters<S: Simd>(simd: S, group: &Group<S>, perception: &Perception<S>, other: &Agent) -> mask32x8<S> {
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

    is_perceived & on_course & soon
}
