//! The rules of `[characters.NAME]`.

use super::{At, Checked, NOT_NEGATIVE, PLAYBACK_SPEED, POSITIVE, SHARE};
use crate::limits;
use crate::lookup::unknown_name;
use crate::model::Bone;
use crate::scene::*;

pub fn character(at: &At, spec: &CharacterSpec) -> Checked {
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
    for (key, cap) in spec.caps.positive() {
        at.enter("caps").range(key, cap.map(|cap| cap as f32), POSITIVE)?;
    }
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
    at.limit("senses", limits::SENSES, spec.senses.len())?;
    at.enter("senses").require(
        TARGET,
        !spec.senses.contains_key(TARGET),
        "signals use that name for the target",
    )?;
    for (event, signal) in &spec.signals {
        let at = at.enter("signals").enter(event);
        at.range("within", signal.within, POSITIVE)?;
        at.require("set", signal.set.len() + signal.add.len() > 0, "a signal needs `set` or `add`")?;
        let is_for_target = signal.to.as_ref().is_none_or(|to| to == TARGET);
        at.require("to", is_for_target || signal.within.is_some(), "a signal to a sense needs `within`")?;
    }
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
    at.range("radius", spec.radius.and_then(|radius| radius.0), POSITIVE)?;
    if let Some(Form::Table(movement)) = &spec.movement {
        let (at, is_goto) = (at.enter("move"), movement.kind == StateMoveKind::Goto);
        at.require("to", is_goto != movement.to.is_empty(), "`to` and kind \"goto\" go together")?;
        at.require("then", is_goto || movement.then.is_none(), "`then` is for kind \"goto\"")?;
        at.require(
            "distance",
            !is_goto || movement.distance.is_none(),
            "`distance` is for chasing and fleeing",
        )?;
        at.range("distance", movement.distance, NOT_NEGATIVE)?;
    }
    for (index, transition) in spec.transitions.iter().enumerate() {
        let at = at.enter("transitions").enter(index);
        at.names("to", Some(&transition.to))?;
        at.range("fade", transition.fade, NOT_NEGATIVE)?;
        at.span("after", transition.after, NOT_NEGATIVE)?;
        for (key, tests) in [("near", &transition.near), ("not_near", &transition.not_near)] {
            tests.iter().try_for_each(|(sense, &metres)| at.enter(key).range(sense, metres, POSITIVE))?;
        }
        let has_condition = transition.on.is_some()
            || transition.after.is_some()
            || transition.faster_than.or(transition.slower_than).is_some()
            || transition.above.len() + transition.below.len() > 0
            || transition.near.len() + transition.not_near.len() > 0;
        at.require(
            "on",
            has_condition,
            "a transition needs `on`, `after`, `faster_than`, `slower_than`, `above`, `below`, `near` or `not_near`",
        )?;
    }
    Ok(())
}
