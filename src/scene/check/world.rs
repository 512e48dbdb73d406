//! The rules of `[world]`, `[places]` and `[spots]`.

use super::{At, Checked, NOT_NEGATIVE, POSITIVE};
use crate::limits;
use crate::scene::{Description, Form, SpotsSpec, WorldSpec};

pub fn world(top: &At, description: &Description) -> Checked {
    description.world.iter().try_for_each(|spec| level(&top.enter("world"), spec))?;
    top.limit("places", limits::PLACES, description.places.len() + description.spots.len())?;
    for (name, place) in &description.places {
        let Form::Table(corners) = place else { continue };
        let is_ordered = corners.min.0.iter().zip(corners.max.0).all(|(&min, max)| min <= max);
        top.enter("places").require(name, is_ordered, "`min` must not be above `max` on any axis")?;
    }
    description.spots.iter().try_for_each(|(name, spec)| {
        top.enter("spots").require(
            name,
            !description.places.contains_key(name),
            "a place has the same name",
        )?;
        spots(&top.enter("spots").enter(name), spec)
    })
}

fn level(at: &At, spec: &WorldSpec) -> Checked {
    at.range("scale", spec.scale, POSITIVE)?;
    at.require(
        "scale",
        spec.scale.is_none() || spec.model.is_some(),
        "`scale` is for `model`; each piece has its own",
    )?;
    at.limit("pieces", limits::NAMED_ITEMS, spec.pieces.len())?;
    for (index, piece) in spec.pieces.iter().enumerate() {
        at.enter("pieces").enter(index).range("scale", piece.scale, POSITIVE)?;
    }
    let (at, walker) = (at.enter("walker"), spec.walker);
    at.range("radius", walker.radius, 1e-3..=1e3)?;
    at.range("height", walker.height, 1e-3..=1e4)?;
    at.range("slope", walker.slope, 0.0..=80.0)?;
    at.range("step", walker.step, NOT_NEGATIVE)?;
    // The margin lets 0.6 be a third of 1.8.
    let is_low = walker.step.is_none_or(|step| step * 2.9999 <= walker.height);
    at.require("step", is_low, "`step` must be at most a third of `height`")
}

fn spots(at: &At, spec: &SpotsSpec) -> Checked {
    at.require(
        "at",
        spec.at.len() + spec.rows.len() + spec.nodes.len() > 0,
        "spots need `at`, `rows` or `nodes`",
    )?;
    at.range("spacing", spec.spacing, POSITIVE)?;
    spec.rows.iter().enumerate().try_for_each(|(index, rows)| {
        let at = at.enter("rows").enter(index);
        at.range("count", rows.count.map(|count| count as f32), POSITIVE)?;
        at.require("count", rows.count.unwrap_or(1) == 1 || rows.step.is_some(), "several rows need a `step`")
    })
}
