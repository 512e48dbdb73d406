//! The rules of a description that need no model file: required keys, ranges and limits.

use std::ops::RangeInclusive;

use super::forms::Form;
use super::*;
use crate::error::ErrorKind;
use crate::limits::{self, Limit};
use crate::lookup::unknown_name;
use crate::model::Bone;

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
    camera(&top.enter("camera"), &description.camera)?;
    render(&top.enter("render"), &description.render)
}

fn character(at: &At, spec: &CharacterSpec) -> Checked {
    at.require("model", !spec.model.is_empty(), "a character needs a `model` file")?;
    at.require(
        "height",
        spec.scale.is_none() || spec.height.is_none(),
        "give `scale` or `height`, not both",
    )?;
    at.range("scale", spec.scale, POSITIVE)?;
    at.range("height", spec.height, POSITIVE)?;
    for (index, clips) in spec.clips.iter().enumerate() {
        clip_file(&at.enter("clips").enter(index), clips)?;
    }
    humanoid(at, &spec.humanoid)?;
    at.require(
        "lods",
        spec.lods.is_empty() || spec.slots.is_empty(),
        "with `slots`, give `lods` to the parts",
    )?;
    lods(at, &spec.lods)?;
    wardrobe(at, spec)?;
    at.limit("layers", limits::LAYERS, spec.layers.len())?;
    for (name, layer) in &spec.layers {
        let at = at.enter("layers").enter(name);
        at.require("clip", !layer.clip.is_empty(), "a layer needs a `clip`")?;
        at.range("weight", layer.weight, SHARE)?;
        at.range("speed", layer.speed, PLAYBACK_SPEED)?;
        shares(&at, layer.joints.as_ref())?;
    }
    at.limit("gaits", limits::NAMED_ITEMS, spec.gaits.len())?;
    for (name, gait) in &spec.gaits {
        let at = at.enter("gaits");
        let speeds = gait.speeds();
        at.require(name, !speeds.is_empty(), "a gait needs a clip")?;
        speeds.iter().try_for_each(|&(clip, speed)| at.enter(name).range(clip, speed, NOT_NEGATIVE))?;
    }
    at.limit("states", limits::NAMED_ITEMS, spec.states.len())?;
    spec.states.iter().try_for_each(|(name, spec)| state(&at.enter("states").enter(name), spec))?;
    at.limit("parameters", limits::PARAMETERS, spec.parameters.len())?;
    if let Some(look) = &spec.look_at {
        at.enter("look_at").names("joints", Some(&look.joints))?;
        shares(&at.enter("look_at"), Some(&look.joints))?;
        at.enter("look_at").range("limit", look.limit, 0.0..=170.0)?;
    }
    at.limit("ik", limits::LIMBS, spec.ik.len())?;
    spec.ik.iter().try_for_each(|(name, limb)| {
        at.enter("ik").enter(name).require(
            "joints",
            limb.joints.len() == 3,
            "a limb is three joints: upper, lower and end",
        )
    })
}

fn clip_file(at: &At, spec: &ClipFile) -> Checked {
    at.require("file", !spec.file.is_empty(), "clips need a `file`")?;
    if let Some((start, end)) = spec.kept_seconds() {
        at.range("trim", start, NOT_NEGATIVE)?;
        at.require(
            "trim",
            end.is_none_or(|end| end > start),
            "`trim` is [start, end], and must end after it starts",
        )?;
    }
    humanoid(at, &spec.humanoid)
}

fn humanoid(at: &At, spec: &HumanoidSpec) -> Checked {
    let Some(name) = spec.0.iter().flat_map(|bones| bones.keys()).find(|name| Bone::named(name).is_none())
    else {
        return Ok(());
    };
    let known: Vec<String> = Bone::all().map(|bone| bone.to_string()).collect();
    at.enter("humanoid").require(
        name,
        false,
        unknown_name("humanoid bone", name, known.iter().map(String::as_str)),
    )
}

fn shares(at: &At, joints: Option<&Names>) -> Checked {
    joints
        .iter()
        .flat_map(|names| names.weighted())
        .try_for_each(|(name, share)| at.enter("joints").range(name, share, SHARE))
}

fn lods(at: &At, lods: &[AuthoredLod]) -> Checked {
    lods.iter()
        .enumerate()
        .try_for_each(|(index, lod)| at.enter("lods").enter(index).range("error", lod.error, POSITIVE))
}

fn wardrobe(at: &At, spec: &CharacterSpec) -> Checked {
    at.require("outfits", spec.outfits.is_empty() || !spec.slots.is_empty(), "`outfits` need `slots`")?;
    at.limit("slots", limits::SLOTS, spec.slots.len())?;
    for (slot, options) in &spec.slots {
        at.enter("slots").limit(slot, limits::SLOT_OPTIONS, options.len())?;
        for (index, option) in options.iter().enumerate() {
            let at = at.enter("slots").enter(slot).enter(index);
            at.require("part", !option.part.is_empty(), "an option needs a `part`: a file, or \"none\"")?;
            at.range("weight", option.weight, NOT_NEGATIVE)?;
            at.require("hides", !option.hides.contains(slot), "a part cannot hide its own slot")?;
            at.range("scale", option.scale, POSITIVE)?;
            let is_placed = option.offset.is_some() || option.rotation.is_some() || option.scale.is_some();
            at.require(
                "socket",
                option.socket.is_some() || !is_placed,
                "`offset`, `rotation` and `scale` need a `socket`",
            )?;
            lods(&at, &option.lods)?;
        }
        let can_be_drawn = options.iter().any(|option| POSITIVE.contains(&option.weight));
        at.enter("slots").require(slot, can_be_drawn, "a slot needs an option with a weight above 0")?;
    }
    at.limit("tints", limits::TINTS, spec.tints.len())?;
    spec.tints.iter().try_for_each(|(name, colors)| {
        at.enter("tints").require(name, !colors.is_empty(), "a tint needs a colour")?;
        at.enter("tints").limit(name, limits::TINT_COLORS, colors.len())
    })
}

fn state(at: &At, spec: &StateSpec) -> Checked {
    at.play(spec.play.as_ref())?;
    at.range("speed", spec.speed, PLAYBACK_SPEED)?;
    at.range("pace", spec.pace, NOT_NEGATIVE)?;
    spec.layers.iter().try_for_each(|(name, &weight)| at.enter("layers").range(name, weight, SHARE))?;
    for (index, transition) in spec.transitions.iter().enumerate() {
        let at = at.enter("transitions").enter(index);
        at.names("to", Some(&transition.to))?;
        at.range("fade", transition.fade, NOT_NEGATIVE)?;
        at.span("after", transition.after, NOT_NEGATIVE)?;
        let has_condition = transition.on.is_some()
            || transition.after.is_some()
            || transition.faster_than.or(transition.slower_than).is_some()
            || transition.above.len() + transition.below.len() > 0;
        at.require(
            "on",
            has_condition,
            "a transition needs `on`, `after`, `faster_than`, `slower_than`, `above` or `below`",
        )?;
    }
    Ok(())
}

fn crowd(at: &At, spec: &CrowdSpec) -> Checked {
    let characters = &at.scene.description.characters;
    if let Some(name) = spec.character.as_ref().filter(|&name| !characters.contains_key(name)) {
        return at.require(
            "character",
            false,
            unknown_name("character", name, characters.keys().map(String::as_str)),
        );
    }
    at.require("count", spec.count.is_some(), "a crowd needs a `count`")?;
    let in_layout = at.enter("layout");
    let layout = spec.layout;
    in_layout.range("spacing", layout.spacing, POSITIVE)?;
    in_layout.range("inner", layout.inner, NOT_NEGATIVE)?;
    in_layout.range("columns", layout.columns.map(|columns| columns as f32), POSITIVE)?;
    in_layout.require(
        "inner",
        layout.inner == 0.0 || layout.shape == Shape::Rings,
        "`inner` is for rings",
    )?;
    in_layout.require(
        "columns",
        layout.columns.is_none() || layout.shape != Shape::Rings,
        "`columns` is not for rings",
    )?;
    at.play(spec.play.as_ref())?;
    at.names("state", spec.state.as_ref())?;
    at.require("state", spec.play.is_none() || spec.state.is_none(), "give `play` or `state`, not both")?;
    at.require(
        "repeat",
        spec.repeat == Repeat::Loop || spec.state.is_none(),
        "with `state`, each state says how it repeats",
    )?;
    at.span("speed", spec.speed, PLAYBACK_SPEED)?;
    at.require(
        "start",
        spec.repeat != Repeat::Once || matches!(spec.start, None | Some(Form::Scalar(StartKind::InStep))),
        "a clip that plays once starts with the scene; to delay it, enter it from a state with a timer",
    )?;
    if let Some(Form::Table(wave)) = &spec.start {
        let speeds = [wave.along.map(|along| along.0[0].hypot(along.0[1])), wave.around, wave.outward];
        let given: Vec<f32> = speeds.into_iter().flatten().collect();
        let is_one = matches!(given[..], [only] if POSITIVE.contains(&only.abs()));
        at.require("start", is_one, "a wave needs one of `along`, `around` and `outward`, other than 0")?;
    }
    spec.layers.iter().try_for_each(|(name, &weight)| at.enter("layers").span(name, weight, SHARE))?;
    at.span("size", spec.size, POSITIVE)?;
    at.range("radius", spec.radius, POSITIVE)?;
    for (index, change) in spec.changes.iter().enumerate() {
        at.enter("changes").enter(index).range("at", change.at, NOT_NEGATIVE)?;
        at.enter("changes").enter(index).range("every", change.every, POSITIVE)?;
    }
    if let Some(gaze) = &spec.look_at {
        at.enter("look_at").span("every", gaze.every, POSITIVE)?;
        at.enter("look_at").span("weight", gaze.weight, SHARE)?;
    }
    spec.ik
        .iter()
        .try_for_each(|(name, reach)| at.enter("ik").enter(name).span("weight", reach.weight, SHARE))?;
    if let Some(emit) = spec.emit {
        let at = at.enter("emit");
        at.range("rate", emit.rate, POSITIVE)?;
        at.span("lifetime", emit.lifetime, POSITIVE)?;
        let ends =
            spec.movement.as_ref().is_some_and(|m| matches!(m.kind, MoveKind::Travel | MoveKind::Path));
        at.require(
            "lifetime",
            ends || emit.lifetime.is_some(),
            "without a travel or path to finish, `emit` needs a `lifetime`",
        )?;
    }
    spec.movement.as_ref().map_or(Ok(()), |spec| movement(&at.enter("move"), spec))
}

fn movement(at: &At, spec: &MoveSpec) -> Checked {
    at.span("speed", spec.speed, 0.0..=MAX_SPEED)?;
    at.range("range", spec.range, POSITIVE)?;
    at.range("acceleration", spec.acceleration, POSITIVE)?;
    at.range("turning", spec.turning, POSITIVE)?;
    spec.area.iter().flat_map(|area| area.0).try_for_each(|side| at.range("area", side, NOT_NEGATIVE))?;
    let has_points = spec.points.as_ref().is_some_and(|points| !points.is_empty());
    at.require(
        "by",
        spec.by.is_some() == (spec.kind == MoveKind::Travel),
        "`by` and kind \"travel\" go together",
    )?;
    at.require(
        "points",
        has_points == (spec.kind == MoveKind::Path),
        "`points` and kind \"path\" go together",
    )?;
    let wanders = spec.kind == MoveKind::Wander;
    at.require(
        "kind",
        wanders || (spec.area.is_none() && spec.range.is_none()),
        "`area` and `range` are for kind \"wander\"",
    )
}

fn camera(at: &At, spec: &CameraSpec) -> Checked {
    at.range("fov", spec.fov, 0.1..=170.0)?;
    at.require(
        "look_at",
        spec.position.is_none() || spec.position != spec.look_at,
        "the camera looks at its own position",
    )?;
    let mut earlier = 0.0;
    for (index, waypoint) in spec.path.iter().enumerate() {
        let cause = format!("a waypoint's `time` must be after {earlier}");
        at.enter("path").enter(index).require(
            "time",
            POSITIVE.contains(&(waypoint.time - earlier)),
            cause,
        )?;
        earlier = waypoint.time;
    }
    Ok(())
}

fn render(at: &At, spec: &RenderSpec) -> Checked {
    at.require(
        "msaa",
        matches!(spec.msaa, 1 | 2 | 4 | 8),
        format!("`msaa` is {}, and must be 1, 2, 4 or 8", spec.msaa),
    )?;
    at.range("quality", spec.quality, POSITIVE)?;
    at.range("budget_ms", spec.budget_ms, POSITIVE)?;
    at.range("exposure", spec.exposure, POSITIVE)?;
    at.enter("sun").range("elevation", spec.sun.0.map(|sun| sun.elevation), 2.0..=90.0)?;
    at.enter("sun").range("intensity", spec.sun.0.map(|sun| sun.intensity), NOT_NEGATIVE)?;
    if let Some(shadows) = spec.shadows.0 {
        at.enter("shadows").range("cascades", shadows.cascades as f32, 1.0..=4.0)?;
        at.enter("shadows").range("resolution", shadows.resolution as f32, 64.0..=8192.0)?;
        at.enter("shadows").range("distance", shadows.distance, POSITIVE)?;
    }
    at.enter("ambient").range("intensity", spec.ambient.0.map(|ambient| ambient.intensity), NOT_NEGATIVE)?;
    at.enter("sky").range("clouds", spec.sky.0.map(|sky| sky.clouds), SHARE)?;
    at.enter("haze").range("distance", spec.haze.0.and_then(|haze| haze.distance), POSITIVE)?;
    at.enter("ground").range("tile", spec.ground.0.and_then(|ground| ground.tile), POSITIVE)
}
