//! Up to eight agents with consecutive ranks, as a structure of arrays.

use std::ops::Range;

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;

use super::{Agent, Traits};
use crate::crowd::lanes::Vec2x8;
use crate::gather::{gather, group_at};

/// The fields of [`Agent`], one agent in each lane. Spare lanes repeat the last agent.
pub struct Group<S: Simd> {
    pub rank: u32x8<S>,
    pub position: Vec2x8<S>,
    pub velocity: Vec2x8<S>,
    pub preferred_velocity: Vec2x8<S>,
    pub radius: f32x8<S>,
    pub walks: mask32x8<S>,
}

impl<S: Simd> Group<S> {
    #[simd]
    pub fn load(simd: S, sorted: &[Agent], ranks: Range<usize>) -> Self {
        let rank = u32x8::from_fn(simd, |lane| (ranks.start + lane) as u32).min(ranks.end as u32 - 1);
        let mut spare = None;
        let agents = group_at(&sorted[..ranks.end], ranks.start, &mut spare);
        let [x, z, velocity_x, velocity_z] =
            gather(simd, agents, |it| [it.position.x, it.position.y, it.velocity.x, it.velocity.y]);
        let [preferred_x, preferred_z, radius, traits] = gather(simd, agents, |it| {
            [it.preferred_velocity.x, it.preferred_velocity.y, it.radius, f32::from_bits(it.traits)]
        });
        Self {
            rank,
            position: Vec2x8 { x, z },
            velocity: Vec2x8 { x: velocity_x, z: velocity_z },
            preferred_velocity: Vec2x8 { x: preferred_x, z: preferred_z },
            radius,
            walks: (traits.to_bits() & Traits::WALKS).simd_ne(0),
        }
    }
}
