//! The broad phase: finds the few neighbours that affect each agent of a group, with a test that is much cheaper
//! than computing their influence.

use std::hint::select_unpredictable;

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};
use glam::Vec2;

use super::Agent;
use super::grid::Grid;
use super::group::Group;
use super::perception::{CLEARANCE, HORIZON_SECONDS, Perception};
use crate::crowd::lanes::Vec2x8;
use crate::gather::GROUP;

/// Candidates are tested in blocks of one for each bit of a mask.
const BLOCK: usize = u64::BITS as usize;

/// The agents that are near a group.
#[derive(Default)]
pub struct Candidates {
    /// Longer than the candidates, so that whole groups can be written.
    ranks: Vec<u32>,
}

impl Candidates {
    /// The ranks of all agents that may touch the disc of a member of the group.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        grid: &Grid,
        group: &Group<S>,
        center: Vec2x8<S>,
        radius: f32x8<S>,
    ) -> &[u32] {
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

/// Visits the candidates that pass `test` and are on the same floor. Each lane takes its own neighbours, and then
/// itself until all lanes are done.
#[inline(always)]
pub fn for_each_neighbour<S: Simd>(
    simd: S,
    grid: &Grid,
    group: &Group<S>,
    candidates: &[u32],
    test: impl Fn(&Agent) -> mask32x8<S>,
    mut visit: impl FnMut(Group<S>),
) {
    let (sorted, own_ranks) = (grid.agents(), group.rank.to_array());
    for block in candidates.chunks(BLOCK) {
        let mut remaining = match grid.has_floors {
            true => passing(
                simd,
                group,
                sorted,
                block,
                #[inline(always)]
                |other| test(other) & group.shares_floor_with(other),
            ),
            false => passing(
                simd,
                group,
                sorted,
                block,
                #[inline(always)]
                |other| test(other),
            ),
        };
        while remaining.iter().fold(0, |any, bits| any | bits) != 0 {
            let ranks = std::array::from_fn(|lane| {
                let bits = remaining[lane];
                remaining[lane] &= bits.wrapping_sub(1);
                let next = block[(bits.trailing_zeros() as usize).min(block.len() - 1)];
                select_unpredictable(bits == 0, own_ranks[lane], next)
            });
            visit(Group::of(simd, sorted, ranks));
        }
    }
}

/// For each member of the group, a bit for each other of a block of candidates that passes `test`.
#[inline(always)]
fn passing<S: Simd>(
    simd: S,
    group: &Group<S>,
    sorted: &[Agent],
    block: &[u32],
    test: impl Fn(&Agent) -> mask32x8<S>,
) -> [u64; GROUP] {
    let mut halves = [u32x8::splat(simd, 0); 2];
    for (bits, ranks) in halves.iter_mut().zip(block.chunks(BLOCK / 2)) {
        for &rank in ranks.iter().rev() {
            let is_neighbour = test(&sorted[rank as usize]) & group.rank.simd_ne(rank);
            // A mask's lanes are -1 where it is set.
            *bits = *bits + *bits - is_neighbour.to_vector().cast_unsigned();
        }
    }
    std::array::from_fn(|lane| u64::from(halves[0][lane]) | u64::from(halves[1][lane]) << (BLOCK / 2))
}

/// The members of the group that perceive `other`, and whose clearance it is within now or will be before the time
/// horizon.
#[inline(always)]
pub fn matters<S: Simd>(simd: S, group: &Group<S>, perception: &Perception<S>, other: &Agent) -> mask32x8<S> {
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
