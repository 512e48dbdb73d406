//! Clips blended by the speed at which a character really moves, and played so that its feet stay planted.

use super::clips::Clips;
use crate::assets::CharacterAsset;
use crate::crowd::playback::ClipId;
use crate::scene::{GaitSpec, Key, Scene, SceneError};

/// A blend space over ground speed, slowest first.
#[derive(Debug)]
pub struct Gait(Vec<Pace>);

#[derive(Clone, Copy, Debug)]
struct Pace {
    clip: ClipId,
    /// Metres a second at which its feet stay planted.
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
        let paces = spec.speeds().into_iter().map(|(name, speed)| {
            let clip = clips.find(name).map_err(|cause| scene.error(&key.join(name), cause))?;
            if clips.of(clip).root_motion.is_some() {
                let cause =
                    format!("a gait follows the character's speed, so `{name}` needs root_motion \"remove\"");
                return Err(scene.error(&key.join(name), cause));
            }
            let measured = asset.clips[clip.index()].ground_speed.map(|speed| speed.max(0.0) * asset.scale);
            let speed = speed.or(measured).expect("loading measures the speeds that a gait leaves out");
            Ok(Pace { clip, speed, duration: clips.of(clip).duration.max(1e-3) })
        });
        let mut paces: Vec<Pace> = paces.collect::<Result<_, SceneError>>()?;
        paces.sort_by(|a, b| a.speed.total_cmp(&b.speed));
        match paces.windows(2).find(|pair| pair[0].speed == pair[1].speed) {
            Some(pair) => {
                Err(scene
                    .error(key, format!("two clips of the gait have the ground speed {}", pair[0].speed)))
            }
            None => Ok(Self(paces)),
        }
    }

    pub fn slowest_clip(&self) -> ClipId {
        self.0[0].clip
    }

    /// The two clips around `speed` and their weights, and the lengths a second that keep feet planted.
    /// `tempo` is the playback speed of standing still, where there is no ground speed to match.
    pub fn at(&self, speed: f32, tempo: f32) -> ([(ClipId, f32); 2], f32) {
        let next = self.0.partition_point(|pace| pace.speed <= speed);
        let (slow, fast) = (self.0[next.saturating_sub(1)], self.0[next.min(self.0.len() - 1)]);
        let share =
            if fast.speed > slow.speed { (speed - slow.speed) / (fast.speed - slow.speed) } else { 0.0 };
        let stride = slow.speed * slow.duration * (1.0 - share) + fast.speed * fast.duration * share;
        let standing = tempo / slow.duration;
        let matched = if stride > 0.0 { speed / stride } else { standing };
        // Steps are too short to slide at a crawl, and an idle hurried to their rate would twitch.
        let moving = if slow.speed > 0.0 { 1.0 } else { (share * 5.0).min(1.0) };
        ([(slow.clip, 1.0 - share), (fast.clip, share)], standing + (matched - standing) * moving)
    }
}
