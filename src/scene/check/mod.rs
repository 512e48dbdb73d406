//! The rules of a description that need no model file: required keys, ranges and limits.

mod character;
mod crowd;
mod picture;
mod world;

use std::ops::RangeInclusive;

use self::character::character;
use self::crowd::crowd;
use self::picture::{camera, render};
use super::{Key, Names, Scene, SceneError, Span};
use crate::error::ErrorKind;
use crate::limits::{self, Limit};

type Checked = Result<(), SceneError>;

/// The lower end is small enough for any use, and large enough to divide by.
const POSITIVE: RangeInclusive<f32> = 1e-6..=f32::MAX;
const NOT_NEGATIVE: RangeInclusive<f32> = 0.0..=f32::MAX;
const SHARE: RangeInclusive<f32> = 0.0..=1.0;
/// Playback speeds. Every loop of a clip raises its events, so the speed must be bounded.
const PLAYBACK_SPEED: RangeInclusive<f32> = -100.0..=100.0;

/// A table of the scene under inspection.
struct At<'a> {
    scene: &'a Scene,
    key: Key,
}

impl At<'_> {
    fn enter(&self, step: impl ToString) -> Self {
        Self { scene: self.scene, key: self.key.join(step) }
    }

    fn require(&self, key: &str, holds: bool, cause: impl std::fmt::Display) -> Checked {
        if holds { Ok(()) } else { Err(self.scene.error(&self.key.join(key), cause)) }
    }

    fn range(&self, key: &str, value: impl Into<Option<f32>>, range: RangeInclusive<f32>) -> Checked {
        let Some(value) = value.into().filter(|value| !range.contains(value)) else { return Ok(()) };
        let allowed = match range {
            _ if range == POSITIVE => "above 0".to_owned(),
            _ if range == NOT_NEGATIVE => "0 or more".to_owned(),
            _ => format!("between {} and {}", range.start(), range.end()),
        };
        self.require(key, false, format!("`{key}` is {value}, and must be {allowed}"))
    }

    fn span(&self, key: &str, span: impl Into<Option<Span>>, range: RangeInclusive<f32>) -> Checked {
        span.into()
            .iter()
            .flat_map(|span| [span.low, span.high])
            .try_for_each(|end| self.range(key, end, range.clone()))
    }

    fn limit(&self, key: &str, limit: Limit, value: impl TryInto<u64>) -> Checked {
        limit.check(value).map_err(|exceeded| {
            self.scene.error(&self.key.join(key), exceeded).with_kind(ErrorKind::LimitExceeded)
        })
    }

    fn names(&self, key: &str, names: Option<&Names>) -> Checked {
        let Some(weighted) = names.map(Names::weighted) else { return Ok(()) };
        weighted.iter().try_for_each(|&(name, weight)| self.enter(key).range(name, weight, NOT_NEGATIVE))?;
        let total: f32 = weighted.iter().map(|entry| entry.1).sum();
        self.require(
            key,
            POSITIVE.contains(&total),
            format!("`{key}` must name something, with a weight above 0"),
        )
    }

    fn play(&self, play: Option<&Names>) -> Checked {
        self.names("play", play)?;
        let blended = play.filter(|play| play.is_table()).map_or(0, |blend| blend.weighted().len());
        self.limit("play", limits::BLENDED_CLIPS, blended)
    }
}

pub fn check(scene: &Scene) -> Checked {
    let top = At { scene, key: Key::default() };
    let description = &scene.description;
    top.require(
        "characters",
        !description.characters.is_empty(),
        "the scene has no [characters.NAME] with a `model`",
    )?;
    top.limit("characters", limits::NAMED_ITEMS, description.characters.len())?;
    // Each character has a crowd of its own, for a program to spawn into.
    top.limit("crowds", limits::NAMED_ITEMS, description.crowds.len() + description.characters.len())?;
    for (name, spec) in &description.characters {
        character(&top.enter("characters").enter(name), spec)?;
    }
    let mut total = 0u64;
    for (index, spec) in description.crowds.iter().enumerate() {
        let at = top.enter("crowds").enter(index);
        crowd(&at, spec)?;
        total = total.saturating_add(spec.count.unwrap_or(0));
        at.limit("count", limits::CHARACTERS, total)?;
    }
    world::world(&top, description)?;
    for (index, signal) in description.signals.iter().enumerate() {
        let at = top.enter("signals").enter(index);
        at.range("at", signal.at, NOT_NEGATIVE)?;
        at.range("every", signal.every, POSITIVE)?;
        at.require("set", signal.set.len() + signal.add.len() > 0, "a signal needs `set` or `add`")?;
    }
    camera(&top.enter("camera"), &description.camera)?;
    render(&top.enter("render"), &description.render)
}
