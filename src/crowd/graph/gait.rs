//! Gaits: clips blended by a character's actual ground speed, at a playback rate that avoids foot sliding.

use super::clips::Clips;
use crate::assets::CharacterAsset;
use crate::crowd::playback::ClipId;
use crate::scene::{GaitSpec, Key, Scene, SceneError};

/// A 1D blend space over ground speed. Samples are sorted slowest first.
#[derive(Debug)]
pub struct Gait(Vec<BlendSample>);

#[derive(Clone, Copy, Debug)]
struct BlendSample {
    clip: ClipId,
    /// The ground speed, in metres per second, at which the clip's feet do not slide.
    speed: f32,
    duration: f32,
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
            None => Ok(Self(samples)),
        }
    }

    pub fn slowest_clip(&self) -> ClipId {
        self.0[0].clip
    }

    /// Returns the two clips on either side of `speed` with their weights, and the rate in cycles per second
    /// that keeps feet planted. `base_speed` is the playback speed when standing still, where there is no
    /// ground speed to match.
    pub fn at(&self, speed: f32, base_speed: f32) -> ([(ClipId, f32); 2], f32) {
        let next = self.0.partition_point(|sample| sample.speed <= speed);
        let slow = self.0[next.saturating_sub(1)];
        let fast = self.0[next.min(self.0.len() - 1)];
        let fast_weight =
            if fast.speed > slow.speed { (speed - slow.speed) / (fast.speed - slow.speed) } else { 0.0 };
        let stride =
            slow.speed * slow.duration * (1.0 - fast_weight) + fast.speed * fast.duration * fast_weight;
        let idle_rate = base_speed / slow.duration;
        let matched_rate = if stride > 0.0 { speed / stride } else { idle_rate };
        // Ease in from the idle clip's rate. At very low speed the steps are too short to slide visibly, and
        // an idle clip played at the step rate would twitch.
        let matched_weight = if slow.speed > 0.0 { 1.0 } else { (fast_weight * 5.0).min(1.0) };
        (
            [(slow.clip, 1.0 - fast_weight), (fast.clip, fast_weight)],
            idle_rate + (matched_rate - idle_rate) * matched_weight,
        )
    }
}
