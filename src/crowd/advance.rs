//! The `advance` stage: every character's clips move on, raise their events and measure their root motion.

use glam::Vec2;
use hecs::Entity;
use rayon::prelude::*;

use super::parallel::batches;
use super::playback::{CYCLE, Fade, PhaseInterval, playing};
use super::{Blend, ClipId, EventId, Kind, Layers, Member, Mover, Playback, Repeat, Simulation, Transform};

/// A clip passed a time that its scene marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Who was playing it.
    pub entity: Entity,
    /// Which event it is, among those of that character's kind.
    pub id: EventId,
}

/// An event, with how far into the step it came, from 0 to 1.
pub type TimedEvent = (f64, Event);

/// How far root motion takes a character in this step. `steer` applies it.
#[derive(Clone, Copy, Debug, Default)]
pub struct RootMotionDelta {
    /// Metres along X and Z, in the character's own space.
    pub translation: Vec2,
    /// Radians about Y.
    pub rotation: f32,
}

type Clocks<'a> = (
    Entity,
    &'a Member,
    &'a mut Playback,
    Option<(&'a mut Blend, Option<(&'a Mover, &'a Transform)>)>,
    Option<&'a mut Fade>,
    Option<&'a mut Layers>,
    Option<&'a mut RootMotionDelta>,
);

pub fn advance(simulation: &mut Simulation, seconds: f32) {
    let Simulation { world, kinds, events, task_events, .. } = simulation;
    events.clear();
    if seconds == 0.0 {
        return;
    }
    let mut query = world.query::<Clocks>();
    let tasks = batches(world, &mut query);
    task_events.resize_with(tasks.len().max(task_events.len()), Vec::new);
    tasks.into_par_iter().zip(&mut *task_events).for_each(|(batch, raised)| {
        crate::profile::scope!("task", "clocks");
        batch.for_each(|clocks| advance_character(kinds, clocks, seconds, raised));
    });
    events.extend(task_events.iter_mut().flat_map(|raised| raised.drain(..)).map(|(_, event)| event));
}

/// A character pays only for the components that it has, and for the events of the clip that it plays.
/// Those parts are kept out of line, which leaves the registers to the clock that everyone has.
#[inline(always)]
fn advance_character(kinds: &[Kind], clocks: Clocks, seconds: f32, raised: &mut Vec<TimedEvent>) {
    let (entity, member, playback, blending, fade, layers, root_motion) = clocks;
    let kind = &kinds[usize::from(member.kind)];
    let blend = blending.and_then(|(blend, moving)| settle_blend(kind, playback, blend, moving));
    let timing = kind.clips.of(playback.clip);
    let before = *playback;
    let interval = playback.step(playback.rate(timing.cycles_per_second, blend) * seconds);

    if layers.is_some() || !timing.events.is_empty() {
        advance_events_and_layers(kind, entity, playback, interval, layers, seconds, raised);
    }
    if fade.is_some() || root_motion.is_some() {
        let cycles = cycles_played(&before, playback, interval);
        advance_fade_and_root_motion(kind, playback, blend, cycles, fade, root_motion, seconds);
    }
}

/// Raises the events of the main clip and of the layers, in the order of their times.
#[inline(never)]
fn advance_events_and_layers(
    kind: &Kind,
    entity: Entity,
    playback: &Playback,
    interval: PhaseInterval,
    layers: Option<&mut Layers>,
    seconds: f32,
    raised: &mut Vec<TimedEvent>,
) {
    let first_event = raised.len();
    raise_events(kind, entity, playback, interval, raised);
    for (layer, &(clip, speed)) in
        layers.map_or(&mut [][..], |layers| &mut layers.0).iter_mut().zip(&kind.layers)
    {
        layer.weight +=
            (layer.target_weight - layer.weight).clamp(-layer.rate * seconds, layer.rate * seconds);
        if layer.weight > 0.0 {
            let mut clock = Playback { phase: layer.phase, ..Playback::new(clip) };
            let interval = clock.step(speed * kind.clips.of(clip).cycles_per_second * seconds);
            raise_events(kind, entity, &clock, interval, raised);
            layer.phase = clock.phase;
        }
    }
    raised[first_event..].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
}

/// Raises each event of `playback`'s clip, once for every time that `interval` passed it.
#[inline(always)]
fn raise_events(
    kind: &Kind,
    entity: Entity,
    playback: &Playback,
    interval: PhaseInterval,
    raised: &mut Vec<TimedEvent>,
) {
    for &(progress, id) in &kind.clips.of(playback.clip).events {
        let times = interval
            .crossings(progress, playback.repeat)
            .map(|into| into as f64 / interval.delta.abs() as f64);
        raised.extend(times.map(|time| (time, Event { entity, id })));
    }
}

/// Moves on the clips that are fading out, which raise no events. Root motion is the weighted sum over those
/// clips and the current ones, which have played `cycles`.
#[inline(never)]
fn advance_fade_and_root_motion(
    kind: &Kind,
    playback: &Playback,
    blend: Option<&Blend>,
    cycles: f32,
    fade: Option<&mut Fade>,
    root_motion: Option<&mut RootMotionDelta>,
    seconds: f32,
) {
    let mut motion = RootMotionDelta::default();
    let mut incoming = 1.0;
    if let Some(fade) = fade {
        fade.step(seconds);
        incoming = fade.incoming();
        for old in fade.outgoing_mut() {
            let before = old.playback;
            let interval = old.playback.step(old.playback.speed * seconds);
            motion.add(
                kind,
                before.clip,
                cycles_played(&before, &old.playback, interval) * old.weight * (1.0 - incoming),
            );
        }
    }
    if let Some(root_motion) = root_motion {
        playing(playback, blend)
            .for_each(|(clip, weight)| motion.add(kind, clip, cycles * weight * incoming));
        *root_motion = motion;
    }
}

/// Lets a gait choose its weights, and sets the blend's rate. `None` for a blend that is empty, and so not in use.
#[inline(never)]
pub fn settle_blend<'a>(
    kind: &Kind,
    playback: &mut Playback,
    blend: &'a mut Blend,
    moving: Option<(&Mover, &Transform)>,
) -> Option<&'a Blend> {
    if blend.len() == 0 && blend.gait.is_none() {
        return None;
    }
    if let Some(gait) = blend.gait.and_then(|gait| kind.gaits.get(usize::from(gait))) {
        let ground_speed =
            moving.map_or(0.0, |(mover, transform)| mover.velocity.length() / transform.scale.abs());
        let (weights, rate) = gait.at(ground_speed, playback.speed);
        blend.set_pair(weights);
        blend.rate = rate;
    } else {
        let duration: f32 = blend.iter().map(|(clip, weight)| kind.clips.of(clip).duration * weight).sum();
        blend.rate = if duration > 0.0 { playback.speed / duration } else { 0.0 };
    }
    playback.clip = blend.heaviest();
    Some(blend)
}

fn cycles_played(before: &Playback, after: &Playback, interval: PhaseInterval) -> f32 {
    if before.repeat == Repeat::PingPong {
        after.progress() - before.progress()
    } else {
        interval.delta as f32 / CYCLE as f32
    }
}

impl RootMotionDelta {
    fn add(&mut self, kind: &Kind, clip: ClipId, cycles: f32) {
        if let Some((translation, rotation)) = kind.clips.of(clip).root_motion {
            self.translation += translation * cycles;
            self.rotation += rotation * cycles;
        }
    }
}
