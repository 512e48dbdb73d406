//! Eight agents, as a structure of arrays.

use std::ops::Range;

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

use super::{Agent, Traits};
use crate::crowd::lanes::Vec2x8;
use crate::gather::{GROUP, gather};

/// The fields of [`Agent`], one agent in each lane.
pub struct Group<S: Simd> {
    pub rank: u32x8<S>,
    pub position: Vec2x8<S>,
    pub velocity: Vec2x8<S>,
    pub preferred_velocity: Vec2x8<S>,
    pub radius: f32x8<S>,
    traits: u32x8<S>,
}

impl<S: Simd> Group<S> {
    /// From one to eight agents with consecutive `ranks`. Spare lanes repeat the last one.
    #[inline(always)]
    pub fn consecutive(simd: S, sorted: &[Agent], ranks: Range<usize>) -> Self {
        Self::of(simd, sorted, std::array::from_fn(|lane| (ranks.start + lane).min(ranks.end - 1) as u32))
    }

    #[inline(always)]
    pub fn of(simd: S, sorted: &[Agent], ranks: [u32; GROUP]) -> Self {
        let agents: [&Agent; GROUP] = std::array::from_fn(|lane| &sorted[ranks[lane] as usize]);
        let [x, z, velocity_x, velocity_z] =
            gather(simd, &agents, |it| [it.position.x, it.position.y, it.velocity.x, it.velocity.y]);
        let [preferred_x, preferred_z, radius, traits] = gather(simd, &agents, |it| {
            [it.preferred_velocity.x, it.preferred_velocity.y, it.radius, f32::from_bits(it.traits)]
        });
        Self {
            rank: u32x8::load_array(simd, ranks),
            position: Vec2x8 { x, z },
            velocity: Vec2x8 { x: velocity_x, z: velocity_z },
            preferred_velocity: Vec2x8 { x: preferred_x, z: preferred_z },
            radius,
            traits: traits.to_bits(),
        }
    }

    #[inline(always)]
    pub fn shares_floor_with(&self, other: &Agent) -> mask32x8<S> {
        let offset = (Traits::FLOOR_EIGHTHS - 1).wrapping_sub(other.traits >> Traits::HEIGHT_SHIFT);
        (((self.traits >> Traits::HEIGHT_SHIFT) + offset) & (Traits::HEIGHTS - 1))
            .simd_lt(2 * Traits::FLOOR_EIGHTHS - 1)
    }

    /// The lanes that have all of some [`Traits`].
    #[inline(always)]
    pub fn is(&self, traits: u32) -> mask32x8<S> {
        (self.traits & traits).simd_eq(traits)
    }
}
