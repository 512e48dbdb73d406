//! The clip data that playback needs: durations, events and root motion.

use crate::assets::CharacterAsset;
use crate::assets::assemble::RootMotion;
use crate::crowd::components::EventId;
use crate::crowd::playback::{CYCLE, ClipId};
use crate::error::ErrorKind;
use crate::limits::NAMED_ITEMS;
use crate::lookup::find;
use crate::scene::{CharacterSpec, Key, Scene, SceneError};

pub struct Clips {
    pub timings: Vec<ClipTiming>,
    pub names: Vec<String>,
    pub event_names: Vec<String>,
    /// What plays when a crowd or a state names no clip.
    pub default: ClipId,
}

#[derive(Clone, Debug, Default)]
pub struct ClipTiming {
    pub duration: f32,
    /// The inverse of the duration, or 0 if the duration is 0.
    pub cycles_per_second: f32,
    /// `(progress, event)` pairs. Progress is fixed-point, in units of `1 / CYCLE`.
    pub events: Vec<(u32, EventId)>,
    /// In the model's units.
    pub root_motion: Option<RootMotion>,
}

static REST_TIMING: ClipTiming =
    ClipTiming { duration: 0.0, cycles_per_second: 0.0, events: Vec::new(), root_motion: None };

impl Clips {
    pub fn new(asset: &CharacterAsset) -> Self {
        let timings = asset.clips.iter().map(|clip| ClipTiming {
            duration: clip.duration,
            cycles_per_second: Some(clip.duration.recip()).filter(|rate| rate.is_finite()).unwrap_or(0.0),
            events: Vec::new(),
            root_motion: clip.root_motion.clone(),
        });
        Self {
            timings: timings.collect(),
            names: asset.clips.iter().map(|clip| clip.name.clone()).collect(),
            event_names: Vec::new(),
            default: asset.default_clip.map_or(ClipId::REST, |clip| ClipId(clip as u16)),
        }
    }

    pub fn add_events(&mut self, scene: &Scene, key: &Key, spec: &CharacterSpec) -> Result<(), SceneError> {
        for (clip_name, events) in &spec.events {
            let clip = self.find(clip_name).map_err(|cause| scene.error(&key.join(clip_name), cause))?;
            let timing = &mut self.timings[clip.index()];
            for (name, times) in events {
                let key = key.join(clip_name).join(name);
                let known = self.event_names.iter().position(|known| known == name);
                let event = known.unwrap_or(self.event_names.len());
                NAMED_ITEMS
                    .check(event + 1)
                    .map_err(|exceeded| scene.error(&key, exceeded).with_kind(ErrorKind::LimitExceeded))?;
                self.event_names.extend(known.is_none().then(|| name.clone()));
                for &time in times.iter() {
                    if !(0.0..=timing.duration).contains(&time) {
                        let cause =
                            format!("{time} s is outside `{clip_name}`, which lasts {} s", timing.duration);
                        return Err(scene.error(&key, cause));
                    }
                    let progress = f64::from(time) / f64::from(timing.duration) * CYCLE as f64;
                    timing.events.push((progress as u32, EventId(event as u16)));
                }
            }
        }
        Ok(())
    }

    /// An out-of-range `clip` stands for the rest pose, and has zero duration.
    #[inline]
    pub fn of(&self, clip: ClipId) -> &ClipTiming {
        self.timings.get(clip.index()).unwrap_or(&REST_TIMING)
    }

    pub fn find(&self, name: &str) -> Result<ClipId, String> {
        find("clip", name, self.names.iter()).map(|index| ClipId(index as u16))
    }
}
