//! The rules of `[[crowds]]`.

use super::{At, Checked, NOT_NEGATIVE, PLAYBACK_SPEED, POSITIVE, SHARE};
use crate::limits;
use crate::lookup::unknown_name;
use crate::scene::*;

pub fn crowd(at: &At, spec: &CrowdSpec) -> Checked {
    let characters = &at.scene.description.characters;
    if let Some(name) = spec.character.as_ref().filter(|&name| !characters.contains_key(name)) {
        return at.require(
            "character",
            false,
            unknown_name("character", name, characters.keys().map(String::as_str)),
        );
    }
    at.require("count", spec.count.is_some(), "a crowd needs a `count`")?;
    layout(&at.enter("layout"), &spec.layout)?;
    at.enter("layout").require(
        "state",
        spec.layout.state.is_none() || spec.state.is_some(),
        "the crowd needs a `state` too",
    )?;
    let has_leaders =
        spec.movement.as_ref().is_some_and(|it| matches!(it.kind, MoveKind::Follow | MoveKind::Ride));
    if let Some(group) = spec.group {
        at.enter("group").range("size", group.size as f32, 1.0..=1e7)?;
        at.enter("group").range("columns", group.columns.map(|columns| columns as f32), POSITIVE)?;
        at.enter("group").range("spacing", group.spacing, POSITIVE)?;
        at.require("group", !has_leaders, "those who follow or ride another crowd form no `group`")?;
    }
    let is_together = has_leaders || spec.group.is_some();
    at.require(
        "emit",
        spec.emit.is_none() || !is_together,
        "groups, followers and riders start together, without `emit`",
    )?;
    at.require(
        "emit",
        spec.emit.is_none() || spec.layout.spots.is_none(),
        "`emit` needs a shape or a place, not `spots`",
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
        at.range("at", emit.at, NOT_NEGATIVE)?;
        at.range("lasting", emit.lasting, POSITIVE)?;
        at.range("every", emit.every, POSITIVE)?;
        at.require("every", emit.every.is_none() || emit.lasting.is_some(), "`every` needs `lasting`")?;
        at.span("lifetime", emit.lifetime, POSITIVE)?;
        let finishes = |it: &MoveSpec| matches!(it.kind, MoveKind::Travel | MoveKind::Path | MoveKind::Goto);
        let ends = spec.movement.as_ref().is_some_and(finishes)
            || spec.state.is_some() && has_way_out(at.scene, spec);
        at.require(
            "lifetime",
            ends || emit.lifetime.is_some(),
            "without a travel, a path or a goto to finish, `emit` needs a `lifetime`",
        )?;
    }
    spec.movement.as_ref().map_or(Ok(()), |spec| movement(&at.enter("move"), spec))
}

/// Whether a state of the crowd's character despawns it.
fn has_way_out(scene: &Scene, spec: &CrowdSpec) -> bool {
    let characters = &scene.description.characters;
    let character = spec.character.as_ref().map_or(&characters[0], |name| &characters[name]);
    character.states.values().any(|state| {
        state.despawn
            || matches!(&state.movement, Some(Form::Table(movement)) if movement.then == Some(Then::Leave))
    })
}

fn layout(at: &At, spec: &LayoutSpec) -> Checked {
    let is_rings = spec.shape == Some(Shape::Rings);
    at.range("spacing", spec.spacing, POSITIVE)?;
    at.range("inner", spec.inner, NOT_NEGATIVE)?;
    at.range("columns", spec.columns.map(|columns| columns as f32), POSITIVE)?;
    at.require("inner", spec.inner == 0.0 || is_rings, "`inner` is for rings")?;
    at.require("columns", spec.columns.is_none() || !is_rings, "`columns` is not for rings")?;
    at.require(
        "state",
        spec.state.is_none() || spec.spots.is_some(),
        "`state` is for those who start in `spots`",
    )?;
    at.require("place", spec.place.is_none() || spec.spots.is_none(), "give `place` or `spots`, not both")?;
    spec.anchor
        .iter()
        .flat_map(|anchor| anchor.0)
        .try_for_each(|side| at.range("anchor", side, -1.0..=1.0))?;
    at.require(
        "anchor",
        spec.anchor.is_none() || (spec.place.is_none() && spec.spots.is_none()),
        "`anchor` is not for a `place` or `spots`",
    )?;
    at.require("center", spec.place.is_none() || spec.center.is_none(), "a place has its own centre")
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
    at.limit("points", limits::NAMED_ITEMS, spec.points.as_ref().map_or(0, Vec::len))?;
    let is_goto = spec.kind == MoveKind::Goto;
    at.require("to", is_goto != spec.to.is_empty(), "`to` and kind \"goto\" go together")?;
    at.require("then", is_goto || spec.then.is_none(), "`then` is for kind \"goto\"")?;
    let has_leaders = matches!(spec.kind, MoveKind::Follow | MoveKind::Ride);
    at.require(
        "tag",
        spec.tag.is_some() == has_leaders,
        "`tag` goes together with kind \"follow\" or \"ride\"",
    )?;
    at.require(
        "offset",
        has_leaders || spec.offset.is_none(),
        "`offset` is for kinds \"follow\" and \"ride\"",
    )?;
    at.require("joint", spec.kind == MoveKind::Ride || spec.joint.is_none(), "`joint` is for kind \"ride\"")?;
    let wanders = spec.kind == MoveKind::Wander;
    at.require(
        "kind",
        wanders || (spec.area.is_none() && spec.range.is_none()),
        "`area` and `range` are for kind \"wander\"",
    )
}
