//! Numbers that a program wrote into components, made safe to compute with.

use glam::Vec2;

/// Metres from the origin. The square of any distance within it fits an `f32`.
pub const FARTHEST: f32 = 1e9;

/// `value` clamped, or `low` if it is not a number.
#[inline]
pub fn bounded(value: f32, low: f32, high: f32) -> f32 {
    let floored = if value > low { value } else { low };
    if floored < high { floored } else { high }
}

/// A point on the ground. One that is nowhere goes to a far corner, out of everyone's way.
#[inline]
pub fn bounded_ground(point: Vec2) -> Vec2 {
    point.map(|metres| bounded(metres, -FARTHEST, FARTHEST))
}
