//! Small functions of one number. Throughout the generator, angles are in degrees.

use std::f32::consts::TAU;
use std::ops::{Add, Mul};

use glam::{EulerRot, Quat, Vec2, Vec3};

/// A value that a curve can interpolate.
pub trait Value: Copy + Add<Output = Self> + Mul<f32, Output = Self> {}
impl<T: Copy + Add<Output = T> + Mul<f32, Output = T>> Value for T {}

pub fn sin(degrees: f32) -> f32 {
    degrees.to_radians().sin()
}

pub fn cos(degrees: f32) -> f32 {
    degrees.to_radians().cos()
}

pub fn mix<T: Value>(from: T, to: T, amount: f32) -> T {
    from * (1.0 - amount) + to * amount
}

/// Eases from 0 at `from` to 1 at `to`. `to` may be less than `from`.
pub fn ease(from: f32, to: f32, x: f32) -> f32 {
    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// 1 at `middle`, easing to 0 at `half_width` on either side.
pub fn bump(middle: f32, half_width: f32, x: f32) -> f32 {
    ease(half_width, 0.0, (x - middle).abs())
}

/// A cosine with a period of 1 and its crest at `crest`.
pub fn wave(phase: f32, crest: f32) -> f32 {
    ((phase - crest) * TAU).cos()
}

/// The cubic between two `[value, slope]` pairs, for `t` from 0 to 1.
pub fn hermite<T: Value>([from, leaving]: [T; 2], [to, arriving]: [T; 2], t: f32) -> T {
    mix(from, to, ease(0.0, 1.0, t)) + mix(leaving, arriving * -1.0, t) * (t * (1.0 - t))
}

/// Straight lines through `(x, value)` keys, level beyond their ends.
pub fn linear<T: Value>(keys: &[(f32, T)], x: f32) -> T {
    let (index, t) = span(keys, x);
    mix(keys[index].1, keys[index + 1].1, t)
}

/// Like [`linear`], but coming to rest at every key.
pub fn eased<T: Value>(keys: &[(f32, T)], x: f32) -> T {
    let (index, t) = span(keys, x);
    mix(keys[index].1, keys[index + 1].1, ease(0.0, 1.0, t))
}

fn span<T>(keys: &[(f32, T)], x: f32) -> (usize, f32) {
    let index = keys.partition_point(|key| key.0 <= x).clamp(1, keys.len() - 1) - 1;
    (index, ((x - keys[index].0) / (keys[index + 1].0 - keys[index].0)).clamp(0.0, 1.0))
}

/// The quadratic Bézier curve.
pub fn arc<T: Value>([from, pull, to]: [T; 3], t: f32) -> T {
    mix(mix(from, pull, t), mix(pull, to, t), t)
}

/// `count` even steps from `from` to `to`, with both ends.
pub fn steps(from: f32, to: f32, count: usize) -> Vec<f32> {
    (0..=count).map(|step| mix(from, to, step as f32 / count as f32)).collect()
}

/// For a character facing +Z: `pitch` bows it, `yaw` turns it to its left, `roll` tips it to its right.
pub fn euler_rotation(pitch: f32, yaw: f32, roll: f32) -> Quat {
    Quat::from_euler(EulerRot::YXZ, yaw.to_radians(), pitch.to_radians(), roll.to_radians())
}

/// [`euler_rotation`] of `(pitch, yaw, roll)`, a form that curves can interpolate.
pub fn rotation_of(angles: Vec3) -> Quat {
    euler_rotation(angles.x, angles.y, angles.z)
}

/// A repeatable number from 0 to 1.
pub fn noise(x: i32, y: i32) -> f32 {
    let seed = (x as u32).wrapping_mul(0x9e37_79b9) ^ (y as u32).wrapping_mul(0x85eb_ca6b);
    ((seed ^ (seed >> 15)).wrapping_mul(0x2c1b_3c6d) >> 16) as f32 / 65_535.0
}

/// [`noise`], eased between whole coordinates.
pub fn smooth_noise(at: Vec2) -> f32 {
    let cell = at.floor().as_ivec2();
    let within = (at - at.floor()).map(|t| ease(0.0, 1.0, t));
    let row = |y| mix(noise(cell.x, y), noise(cell.x + 1, y), within.x);
    mix(row(cell.y), row(cell.y + 1), within.y)
}

/// One of `options`, picked by [`noise`].
pub fn pick<T: Copy>(options: &[T], x: i32, y: i32) -> T {
    options[(noise(x, y) * options.len() as f32) as usize % options.len()]
}
