//! What the clocks need to know of a kind's clips: their lengths, events and root motion.

use glam::Vec2;

use crate::assets::CharacterAsset;
use crate::crowd::components::EventId;
use crate::crowd::playback::{CYCLE, ClipId};
use crate::error::ErrorKind;
use crate::limits::NAMED_ITEMS;
use crate::lookup::find;
use crate::scene::{CharacterSpec, Key, Scene, SceneError};

pub struct Clips {
    pub rules: Vec<ClipRules>,
    pub names: Vec<String>,
    pub event_names: Vec<String>,
    /// Plays when a crowd or a state names no clip.
    pub first_moving: ClipId,
}

#[derive(Clone, Debug, Default)]
pub struct ClipRules {
    pub duration: f32,
    /// The inverse of the duration, or 0 for a clip without length.
    pub cycles_per_second: f32,
    /// Each with its progress in fixed point.
    pub events: Vec<(u32, EventId)>,
    /// Metres, as x and z in the character's own frame, and radians, for each length played.
    pub root_motion: Option<(Vec2, f32)>,
}

static NO_RULES: ClipRules =
    ClipRules { duration: 0.0, cycles_per_second: 0.0, events: Vec::new(), root_motion: None };

impl Clips {
    pub fn new(asset: &CharacterAsset) -> Self {
        let rules = asset.clips.iter().map(|clip| ClipRules {
            duration: clip.duration,
            cycles_per_second: Some(clip.duration.recip()).filter(|rate| rate.is_finite()).unwrap_or(0.0),
            events: Vec::new(),
            root_motion: clip.root_motion.map(|motion| {
                let (translation, rotation) = motion.velocity(1.0);
                (translation * asset.scale, rotation)
            }),
        });
        let first_moving = asset.clips.iter().position(|clip| clip.moves);
        Self {
            rules: rules.collect(),
            names: asset.clips.iter().map(|clip| clip.name.clone()).collect(),
            event_names: Vec::new(),
            first_moving: first_moving.map_or(ClipId::REST, |clip| ClipId(clip as u16)),
        }
    }

    pub fn add_events(&mut self, scene: &Scene, key: &Key, spec: &CharacterSpec) -> Result<(), SceneError> {
        for (clip_name, events) in &spec.events {
            let clip = self.find(clip_name).map_err(|cause| scene.error(&key.join(clip_name), cause))?;
            let rules = &mut self.rules[clip.index()];
            for (name, times) in events {
                let key = key.join(clip_name).join(name);
                let known = self.event_names.iter().position(|known| known == name);
                let event = known.unwrap_or(self.event_names.len());
                NAMED_ITEMS
                    .check(event + 1)
                    .map_err(|exceeded| scene.error(&key, exceeded).with_kind(ErrorKind::LimitExceeded))?;
                self.event_names.extend(known.is_none().then(|| name.clone()));
                for &time in times.iter() {
                    if !(0.0..=rules.duration).contains(&time) {
                        let cause =
                            format!("{time} s is outside `{clip_name}`, which lasts {} s", rules.duration);
                        return Err(scene.error(&key, cause));
                    }
                    let progress = f64::from(time) / f64::from(rules.duration) * CYCLE as f64;
                    rules.events.push((progress as u32, EventId(event as u16)));
                }
            }
        }
        Ok(())
    }

    /// A clip that does not exist has no length, and stands for the rest pose.
    #[inline]
    pub fn of(&self, clip: ClipId) -> &ClipRules {
        self.rules.get(clip.index()).unwrap_or(&NO_RULES)
    }

    pub fn find(&self, name: &str) -> Result<ClipId, String> {
        find("clip", name, self.names.iter()).map(|index| ClipId(index as u16))
    }
}
