//! Whom an agent notices.

use fearless_simd::{f32x8, prelude::*};
use fearless_simd_macros::simd;

use super::group::Group;
use crate::crowd::lanes::Vec2x8;

/// Agents plan with a velocity that is this fraction of the way from the actual to the preferred one, so that
/// a blocked agent still looks for a way round.
pub const INTENT: f32 = 0.3;
/// The gap, in metres, at which an agent notices a neighbour behind it.
pub const SIGHT_BEHIND: f32 = 0.5;
/// An agent sees further ahead than behind, by the distance that it covers in this many seconds.
pub const SIGHT_SECONDS: f32 = 2.0;
/// The maximum of that extra distance, in metres, which bounds the neighbour search.
pub const MAX_SIGHT: f32 = 16.0;
/// A neighbour that cannot be reached within this time is ignored.
pub const HORIZON_SECONDS: f32 = 3.0;
/// The gap, in metres, that agents like to leave.
pub const CLEARANCE: f32 = 0.2;

/// How far beyond its own rim an agent sees, if neither its speed nor its preferred speed is above `speed`.
pub fn sight_metres(speed: f32) -> f32 {
    (speed * SIGHT_SECONDS).min(MAX_SIGHT) + SIGHT_BEHIND
}

/// The disc in which an agent notices neighbours. It lies mostly ahead, because an agent that comes from
/// behind does the avoiding.
#[derive(Clone, Copy)]
pub struct Perception<S: Simd> {
    pub center: Vec2x8<S>,
    pub radius: f32x8<S>,
    /// The velocity that the agent plans with.
    pub intent: Vec2x8<S>,
}

impl<S: Simd> Perception<S> {
    #[simd]
    pub fn of(simd: S, group: &Group<S>) -> Self {
        let intent = group.velocity + (group.preferred_velocity - group.velocity) * INTENT;
        let ahead = (intent * (SIGHT_SECONDS / 2.0)).limit(f32x8::splat(simd, MAX_SIGHT / 2.0));
        Self { center: group.position + ahead, radius: ahead.length() + group.radius + SIGHT_BEHIND, intent }
    }
}
