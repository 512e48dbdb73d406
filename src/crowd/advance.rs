//! Clocks: every character's clips move on, raising their events and measuring their root motion.

use glam::Vec2;
use hecs::Entity;
use rayon::prelude::*;

use super::parallel::{batches, for_each};
use super::playback::{CYCLE, Fade, Sweep, playing};
use super::*;

/// A clip passed a time that its scene marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Who was playing it.
    pub entity: Entity,
    /// Which event it is, among those of that character's kind.
    pub id: EventId,
}

/// How far root motion takes a character in this step: metres in its own frame, and radians.
#[derive(Clone, Copy, Debug, Default)]
pub struct RootMotionDelta {
    pub distance: Vec2,
    pub turn: f32,
}

type Extras<'a> =
    (Option<&'a mut Blend>, Option<&'a mut Fade>, Option<&'a mut Layers>, Option<&'a mut RootMotionDelta>);
type Clocks<'a> = (Entity, &'a Member, &'a mut Playback, Extras<'a>, Option<(&'a Mover, &'a Transform)>);

pub fn advance(crowds: &mut Simulation, seconds: f32) {
    let Simulation { world, kinds, events, task_events, .. } = crowds;
    events.clear();
    if seconds == 0.0 {
        return;
    }
    let has_events = kinds.iter().any(|kind| !kind.clips.event_names.is_empty());

    // Most of a very large crowd plays one clip and nothing else, and gets a loop of its own.
    type Extra<'a> = hecs::Or<hecs::Or<&'a Blend, &'a Fade>, hecs::Or<&'a Layers, &'a RootMotionDelta>>;
    if !has_events {
        for_each(
            "clocks",
            world,
            &mut world.query::<(&Member, &mut Playback)>().without::<Extra>(),
            |(member, playback)| {
                playback.step(
                    playback.speed
                        * kinds[usize::from(member.kind)].clips.of(playback.clip).cycles_per_second
                        * seconds,
                );
            },
        );
    }

    let mut query = world.query::<(Clocks, hecs::Satisfies<Extra>)>();
    let tasks = batches(world, &mut query);
    task_events.resize_with(tasks.len().max(task_events.len()), Vec::new);
    tasks.into_par_iter().zip(&mut *task_events).for_each(|(batch, raised)| {
        puffin::profile_scope!("task", "graph clocks");
        for (clocks, _) in batch.take_while(|&(_, has_extras)| has_extras || has_events) {
            advance_one(&kinds[usize::from(clocks.1.kind)], clocks, seconds, raised);
        }
    });
    task_events.iter_mut().for_each(|raised| events.extend(raised.drain(..).map(|(_, event)| event)));
}

/// Events with the share of the step at which they came.
pub type Raised = Vec<(f64, Event)>;

#[inline]
fn advance_one(kind: &Kind, clocks: Clocks, seconds: f32, raised: &mut Raised) {
    let (entity, _, playback, (mut blend, mut fade, layers, travel), moving) = clocks;
    let rate = settle_rate(kind, playback, blend.as_deref_mut(), moving);
    let before = *playback;
    let sweep = playback.step(rate * seconds);

    let first_event = raised.len();
    let mut raise = |clip: ClipId, sweep: Sweep, repeat: Repeat| {
        for &(progress, id) in &kind.clips.of(clip).events {
            raised.extend(
                sweep
                    .passes(progress, repeat)
                    .map(|into| (into as f64 / sweep.by.abs() as f64, Event { entity, id })),
            );
        }
    };
    raise(playback.clip, sweep, playback.repeat);
    for (layer, &(clip, speed)) in layers.into_iter().flat_map(|layers| &mut layers.0).zip(&kind.layers) {
        layer.weight += (layer.wanted - layer.weight).clamp(-layer.rate * seconds, layer.rate * seconds);
        if layer.weight > 0.0 {
            let mut clock = Playback { phase: layer.phase, ..Playback::new(clip) };
            raise(clip, clock.step(speed * kind.clips.of(clip).cycles_per_second * seconds), Repeat::Loop);
            layer.phase = clock.phase;
        }
    }
    raised[first_event..].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

    let (mut moved, mut incoming) = (RootMotionDelta::default(), 1.0);
    if let Some(fade) = &mut fade {
        fade.step(seconds);
        incoming = fade.incoming();
        for old in fade.outgoing_mut() {
            let before = old.playback;
            let sweep = old.playback.step(old.playback.speed * seconds);
            moved.add(
                kind,
                before.clip,
                lengths_played(&before, &old.playback, sweep) * old.weight * (1.0 - incoming),
            );
        }
    }
    if let Some(travel) = travel {
        for (clip, weight) in playing(playback, blend.as_deref()) {
            moved.add(kind, clip, lengths_played(&before, playback, sweep) * weight * incoming);
        }
        *travel = moved;
    }
}

/// Lets a gait choose its weights, and returns the lengths a second at which the clips play.
#[inline]
pub fn settle_rate(
    kind: &Kind,
    playback: &mut Playback,
    blend: Option<&mut Blend>,
    moving: Option<(&Mover, &Transform)>,
) -> f32 {
    let Some(blend) = blend.filter(|blend| blend.len() > 0 || blend.gait.is_some()) else {
        return playback.speed * kind.clips.of(playback.clip).cycles_per_second;
    };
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
    blend.rate
}

fn lengths_played(before: &Playback, after: &Playback, sweep: Sweep) -> f32 {
    if before.repeat == Repeat::PingPong {
        after.progress() - before.progress()
    } else {
        sweep.by as f32 / CYCLE as f32
    }
}

impl RootMotionDelta {
    fn add(&mut self, kind: &Kind, clip: ClipId, lengths: f32) {
        if let Some((distance, turn)) = kind.clips.of(clip).travel {
            self.distance += distance * lengths;
            self.turn += turn * lengths;
        }
    }
}
