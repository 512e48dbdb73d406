//! Clamps values that a program wrote into components, so that NaN and infinity cannot spread.

use glam::Vec2;

/// The largest coordinate, in metres. Squared distances within this range fit an `f32`.
pub const MAX_COORDINATE: f32 = 1e9;

/// Clamps `value` to `min..=max`. Unlike `f32::clamp`, maps NaN to `min`.
#[inline]
pub fn clamp_or_min(value: f32, min: f32, max: f32) -> f32 {
    let floored = if value > min { value } else { min };
    if floored < max { floored } else { max }
}

/// Clamps a ground position. NaN maps to a far corner, where it disturbs no other character.
#[inline]
pub fn clamp_ground_position(point: Vec2) -> Vec2 {
    point.map(|metres| clamp_or_min(metres, -MAX_COORDINATE, MAX_COORDINATE))
}
