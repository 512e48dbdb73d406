//! The speed that a character's gait follows.

use fearless_simd::{f32x8, prelude::*};
use fearless_simd_macros::simd;

use super::{Mover, Transform};
use crate::gather::{GROUP, gather, group_at};

/// The speed of the same character at a scale of 1. `steer` notes it while it has the mover and the transform in
/// the cache, which spares `advance` reading those.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct GroundSpeed(pub f32);

impl GroundSpeed {
    pub fn of(mover: &Mover, transform: &Transform) -> Self {
        Self(mover.velocity.length() / transform.scale.abs())
    }

    /// Twin of [`Self::of`].
    #[simd]
    pub fn measure<S: Simd>(simd: S, movers: &[Mover], transforms: &[Transform], speeds: &mut [Self]) {
        let (mut spare_movers, mut spare_transforms) = (None, None);
        for (first, speeds) in
            (0..).step_by(GROUP).zip(bytemuck::cast_slice_mut::<_, f32>(speeds).chunks_mut(GROUP))
        {
            let movers = group_at(movers, first, &mut spare_movers);
            let [_, _, x, z] = gather(simd, movers, |it| [it.speed, it.pace, it.velocity.x, it.velocity.y]);
            let transforms = group_at(transforms, first, &mut spare_transforms);
            let speed = (x * x + z * z).sqrt() / f32x8::from_fn(simd, |lane| transforms[lane].scale).abs();
            match speeds.first_chunk_mut() {
                Some(group) => speed.store_array(group),
                None => speeds.copy_from_slice(&speed.as_slice()[..speeds.len()]),
            }
        }
    }
}
