//! Keeps small steps true far from the origin.
//!
//! At 7 km an `f32` has steps of half a millimetre, and a slow walker moves three of them in a frame. Rounding to
//! the nearest would err the same way in every frame, and change its speed and its direction. So each step moves
//! the point at which sums round, and the errors cancel over a few steps. That needs no memory for each character.

use fearless_simd::{f32x8, prelude::*};

/// The bits of an `f32` that give the power of two at or below its magnitude.
const EXPONENT_BITS: u32 = 0x7F80_0000;
/// 2³² over the golden ratio. Any run of its multiples is spread evenly over the range of a `u32`.
const GOLDEN_STEP: i32 = 0x9E37_79B9_u32.cast_signed();

#[derive(Clone, Copy, Default)]
pub struct Dither(i32);

impl Dither {
    /// Moves on to the next step's, and returns it.
    pub fn next(&mut self) -> Self {
        self.0 = self.0.wrapping_add(GOLDEN_STEP);
        *self
    }

    /// Up to half of the gap between 1 and the next `f32`, either way.
    #[inline(always)]
    fn at_one(self) -> f32 {
        self.0 as f32 / (1u64 << 32) as f32 * f32::EPSILON
    }

    /// `position + travel`, rounded without a bias. Without travel the position stays exactly as it is.
    pub fn add(self, position: f32, travel: f32) -> f32 {
        let offset = f32::from_bits(position.to_bits() & EXPONENT_BITS) * self.at_one();
        if travel == 0.0 { position } else { position + (travel + offset) }
    }

    /// Twin of [`Self::add`].
    #[inline(always)]
    pub fn add_lanes<S: Simd>(self, position: f32x8<S>, travel: f32x8<S>) -> f32x8<S> {
        let offset = f32x8::from_bits(position.to_bits() & EXPONENT_BITS) * self.at_one();
        travel.simd_eq(0.0).select(position, position + (travel + offset))
    }
}
