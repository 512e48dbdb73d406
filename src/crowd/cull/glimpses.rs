//! How the camera sees a run of characters of one kind, measured eight at a time.

use fearless_simd::{f32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;

use super::eye::Eye;
use super::keys::RUN;
use crate::assets::{CharacterAsset, Lod};
use crate::crowd::{MorphWeights, Transform};

const LANES: usize = 8;
/// A character goes to a coarser level only when that level's error is this share of what is allowed.
const HYSTERESIS: f32 = 0.88;

pub struct Glimpses {
    /// The error that would not show, in the model's units.
    pub allowed: [f32; RUN],
    /// A bit for each view that needs it.
    pub views: [u32; RUN],
    /// The levels between which it may stay at the one that it has.
    finest: [u32; RUN],
    coarsest: [u32; RUN],
    /// Of all that were measured so far.
    pub largest_scale: f32,
}

/// Characters of one kind, and what to measure them by.
pub struct Subjects<'a> {
    pub character: &'a CharacterAsset,
    /// Those that may be chosen.
    pub levels: &'a [Lod],
    /// At most [`RUN`], and at least one.
    pub transforms: &'a [Transform],
    /// One for each, or none.
    pub morphs: &'a [MorphWeights],
}

impl Glimpses {
    /// Everyone in `views`, at full detail.
    pub fn exact(views: u32) -> Self {
        Self {
            allowed: [0.0; RUN],
            views: [views; RUN],
            finest: [0; RUN],
            coarsest: [0; RUN],
            largest_scale: 0.0,
        }
    }

    /// `error_slope` is the error allowed for each unit of distance. Without `cull`, the views stay as they are.
    #[simd]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        subjects: &Subjects,
        eye: &Eye,
        error_slope: f32,
        cull: bool,
    ) {
        let &Subjects { character, levels, transforms, morphs } = subjects;
        let (bounds, last) = (&character.bounds, transforms.len() - 1);
        let (zero, mut largest) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, self.largest_scale));
        for first in (0..transforms.len()).step_by(LANES) {
            // Lanes past the end repeat the last character.
            let rows: [usize; LANES] = std::array::from_fn(|lane| last.min(first + lane));
            let x = f32x8::from_fn(simd, |lane| transforms[rows[lane]].position.x);
            let y = f32x8::from_fn(simd, |lane| transforms[rows[lane]].position.y);
            let z = f32x8::from_fn(simd, |lane| transforms[rows[lane]].position.z);
            let own_scale = f32x8::from_fn(simd, |lane| transforms[rows[lane]].scale).abs();
            largest = own_scale.simd_gt(largest).select(own_scale, largest);

            let (scale, lanes) = (own_scale * character.scale, first..first + LANES);
            let height = y + scale * (bounds.center_height + character.lift);
            let [x, y, z] = [x - eye.position.x, height - eye.position.y, z - eye.position.z];
            if cull {
                let radius = match morphs {
                    [] => f32x8::splat(simd, bounds.radius_with(0.0)),
                    _ => f32x8::from_fn(simd, |lane| bounds.radius_with(morphs[rows[lane]].peak)),
                };
                eye.views(simd, [x, y, z], radius * scale, height)
                    .store_slice(&mut self.views[lanes.clone()]);
            }

            let distance = (x * x + y * y + z * z).sqrt() / scale - bounds.radius;
            let allowed = distance.simd_gt(zero).select(distance * error_slope, zero);
            allowed.store_slice(&mut self.allowed[lanes.clone()]);
            coarsest_within(simd, levels, allowed * HYSTERESIS).store_slice(&mut self.finest[lanes.clone()]);
            coarsest_within(simd, levels, allowed).store_slice(&mut self.coarsest[lanes]);
        }
        self.largest_scale = largest.reduce_max();
    }

    /// The level of character `index`, which had `before`.
    #[inline]
    pub fn level(&self, index: usize, before: u8) -> u8 {
        before.min(self.coarsest[index] as u8).max(self.finest[index] as u8)
    }
}

#[inline(always)]
fn coarsest_within<S: Simd>(simd: S, levels: &[Lod], error: f32x8<S>) -> u32x8<S> {
    let mut coarsest = u32x8::splat(simd, 0);
    for (index, level) in (1..).zip(&levels[1..]) {
        coarsest = error.simd_ge(level.error).select(u32x8::splat(simd, index), coarsest);
    }
    coarsest
}
