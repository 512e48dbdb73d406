//! Up to eight agents with consecutive ranks, as a structure of arrays.

use std::ops::Range;

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;

use super::Agent;
use super::lanes::{LANES, Vec2x8};

/// The fields of [`Agent`], one agent in each lane. Spare lanes repeat the last agent.
pub struct Group<S: Simd> {
    pub rank: u32x8<S>,
    pub position: Vec2x8<S>,
    pub velocity: Vec2x8<S>,
    pub preferred_velocity: Vec2x8<S>,
    pub radius: f32x8<S>,
    pub max_speed: f32x8<S>,
    pub max_acceleration: f32x8<S>,
    pub walks: mask32x8<S>,
}

impl<S: Simd> Group<S> {
    #[simd]
    pub fn load(simd: S, sorted: &[Agent], ranks: Range<usize>) -> Self {
        let rank = u32x8::from_fn(simd, |lane| (ranks.start + lane) as u32).min(ranks.end as u32 - 1);
        let agents: [&Agent; LANES] = std::array::from_fn(|lane| &sorted[rank[lane] as usize]);
        let preferred_velocity = Vec2x8::from_fn(simd, |lane| agents[lane].preferred_velocity);
        let max_speed = f32x8::from_fn(simd, |lane| agents[lane].max_speed);
        Self {
            rank,
            position: Vec2x8::from_fn(simd, |lane| agents[lane].position),
            velocity: Vec2x8::from_fn(simd, |lane| agents[lane].velocity),
            preferred_velocity,
            radius: f32x8::from_fn(simd, |lane| agents[lane].radius),
            max_speed,
            max_acceleration: f32x8::from_fn(simd, |lane| agents[lane].max_acceleration),
            walks: max_speed.simd_gt(0.0)
                & (preferred_velocity.x.simd_ne(0.0) | preferred_velocity.z.simd_ne(0.0)),
        }
    }
}
