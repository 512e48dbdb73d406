//! Gaits: clips blended by a character's actual ground speed, at a playback rate that avoids foot sliding.

use fearless_simd::{f32x8, prelude::*, u32x8};

use super::clips::Clips;
use crate::assets::CharacterAsset;
use crate::crowd::lanes;
use crate::crowd::playback::ClipId;
use crate::crowd::sanitize::clamp_or_min;
use crate::scene::{GaitSpec, Key, Scene, SceneError};

/// In metres. A stride is 0 only where the rate that it gives has no weight.
const MIN_STRIDE: f32 = 1e-20;

/// A 1D blend space over ground speed. Its segments cover all speeds, slowest first.
#[derive(Debug)]
pub struct Gait(Vec<Segment>);

/// The speeds between two neighbouring samples. Below the first sample and above the last, both clips are the same.
#[derive(Debug)]
struct Segment {
    clips: [ClipId; 2],
    slow_speed: f32,
    /// The faster clip's weight for each metre per second above `slow_speed`.
    weight_per_speed: f32,
    /// The metres that each clip covers in a cycle.
    strides: [f32; 2],
    slow_cycles_per_second: f32,
    /// 0 if the slower clip stands still, and otherwise 1.
    min_matched_weight: f32,
}

#[derive(Clone, Copy, Debug)]
struct BlendSample {
    clip: ClipId,
    /// The ground speed, in metres per second, at which the clip's feet do not slide.
    speed: f32,
    duration: f32,
}

impl Segment {
    #[inline(always)]
    fn fields(&self) -> [f32; 7] {
        [
            f32::from_bits(u32::from(self.clips[0].0) | u32::from(self.clips[1].0) << 16),
            self.slow_speed,
            self.weight_per_speed,
            self.strides[0],
            self.strides[1],
            self.slow_cycles_per_second,
            self.min_matched_weight,
        ]
    }

    fn between(slow: &BlendSample, fast: &BlendSample) -> Self {
        Self {
            clips: [slow.clip, fast.clip],
            slow_speed: slow.speed,
            weight_per_speed: if fast.speed > slow.speed {
                (fast.speed - slow.speed).recip().min(f32::MAX)
            } else {
                0.0
            },
            strides: [slow, fast].map(|sample| sample.speed * sample.duration),
            slow_cycles_per_second: slow.duration.recip(),
            min_matched_weight: if slow.speed > 0.0 { 1.0 } else { 0.0 },
        }
    }
}

impl Gait {
    pub fn new(
        scene: &Scene,
        key: &Key,
        asset: &CharacterAsset,
        clips: &Clips,
        name: &str,
        spec: &GaitSpec,
    ) -> Result<Self, SceneError> {
        if clips.find(name).is_ok() {
            return Err(scene.error(key, format!("`{name}` is already the name of a clip")));
        }
        let samples = spec.speeds().into_iter().map(|(name, speed)| {
            let clip = clips.find(name).map_err(|cause| scene.error(&key.join(name), cause))?;
            if clips.of(clip).root_motion.is_some() {
                let cause =
                    format!("a gait follows the character's speed, so `{name}` needs root_motion \"remove\"");
                return Err(scene.error(&key.join(name), cause));
            }
            let measured = asset.clips[clip.index()].ground_speed.map(|speed| speed.max(0.0) * asset.scale);
            let speed = speed.or(measured).expect("loading measures the speeds that a gait leaves out");
            Ok(BlendSample { clip, speed, duration: clips.of(clip).duration.max(1e-3) })
        });
        let mut samples: Vec<BlendSample> = samples.collect::<Result<_, SceneError>>()?;
        samples.sort_by(|a, b| a.speed.total_cmp(&b.speed));
        match samples.windows(2).find(|pair| pair[0].speed == pair[1].speed) {
            Some(pair) => {
                Err(scene
                    .error(key, format!("two clips of the gait have the ground speed {}", pair[0].speed)))
            }
            None => {
                let slower = samples.first().into_iter().chain(&samples);
                let faster = samples.iter().chain(samples.last());
                Ok(Self(slower.zip(faster).map(|(slow, fast)| Segment::between(slow, fast)).collect()))
            }
        }
    }

    pub fn slowest_clip(&self) -> ClipId {
        self.0[0].clips[0]
    }

    /// Returns the two clips on either side of `speed` with their weights, and the rate in cycles per second
    /// that keeps feet planted. `base_speed` is the playback speed when standing still, where there is no
    /// ground speed to match.
    pub fn at(&self, speed: f32, base_speed: f32) -> ([(ClipId, f32); 2], f32) {
        let segment = &self.0[self.0[1..].partition_point(|segment| segment.slow_speed <= speed)];
        let fast_weight = clamp_or_min((speed - segment.slow_speed) * segment.weight_per_speed, 0.0, 1.0);
        let stride = segment.strides[0] * (1.0 - fast_weight) + segment.strides[1] * fast_weight;
        let idle_rate = base_speed * segment.slow_cycles_per_second;
        let matched_rate = speed / clamp_or_min(stride, MIN_STRIDE, f32::MAX);
        // Ease in from the idle clip's rate. At very low speed the steps are too short to slide visibly, and
        // an idle clip played at the step rate would twitch.
        let matched_weight = clamp_or_min(fast_weight * 5.0, segment.min_matched_weight, 1.0);
        (
            [(segment.clips[0], 1.0 - fast_weight), (segment.clips[1], fast_weight)],
            idle_rate + (matched_rate - idle_rate) * matched_weight,
        )
    }

    /// Twin of [`Self::at`]. Returns the slower clip with the faster one in the 16 bits above it, the faster one's
    /// weight, and the rate.
    #[inline(always)]
    pub fn at_lanes<S: Simd>(&self, speed: f32x8<S>, base_speed: f32x8<S>) -> (u32x8<S>, f32x8<S>, f32x8<S>) {
        let simd = speed.simd;
        let mut fields = [f32x8::splat(simd, 0.0); 7];
        for (index, segment) in self.0.iter().enumerate() {
            let is_reached = speed.simd_ge(segment.slow_speed);
            for (field, own) in fields.iter_mut().zip(segment.fields()) {
                let own = f32x8::splat(simd, own);
                *field = if index == 0 { own } else { is_reached.select(own, *field) };
            }
        }
        let [clips, slow_speed, weight_per_speed, slow_stride, fast_stride, cycles_per_second, min_matched] =
            fields;
        let fast_weight = lanes::clamp_or_min((speed - slow_speed) * weight_per_speed, 0.0, 1.0);
        let stride = slow_stride * (-fast_weight + 1.0) + fast_stride * fast_weight;
        let idle_rate = base_speed * cycles_per_second;
        let matched_weight = (fast_weight * 5.0).max(min_matched).min(1.0);
        (
            clips.to_bits(),
            fast_weight,
            idle_rate + (speed / stride.max(MIN_STRIDE) - idle_rate) * matched_weight,
        )
    }
}
