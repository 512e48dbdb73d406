//! The `advance` stage: every character's clips move on, raise their events and measure their root motion.

use glam::Vec2;
use hecs::Entity;
use rayon::prelude::*;

use super::columns::columns;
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

/// An event as a task raises it.
pub struct RaisedEvent {
    /// In the task's chunk.
    row: usize,
    /// The entity's index.
    index: u32,
    /// How far into the step it came, from 0 to 1.
    time: f64,
    id: EventId,
}

/// How far root motion takes a character in this step. `steer` applies it.
#[derive(Clone, Copy, Debug, Default)]
pub struct RootMotionDelta {
    /// Metres along X and Z, in the character's own space.
    pub translation: Vec2,
    /// Radians about Y.
    pub rotation: f32,
    /// How far the current clips played in this step.
    cycles: f32,
}

columns! {
    /// A chunk of characters' clocks. Each optional column has a loop of its own, so a character pays only for
    /// the components that it has.
    struct Clocks {
        read { members: Member }
        read_optional { movers: Mover, transforms: Transform }
        write { playbacks: Playback }
        write_optional { blends: Blend, layers: Layers, fades: Fade, root_motions: RootMotionDelta }
    }
}

pub fn advance(simulation: &mut Simulation, seconds: f32) {
    let Simulation { world, kinds, events, task_events, .. } = simulation;
    events.clear();
    if seconds == 0.0 {
        return;
    }
    Clocks::with_chunks(world, |chunks| {
        task_events.resize_with(chunks.len().max(task_events.len()), Vec::new);
        chunks.par_iter_mut().zip(&mut *task_events).for_each(|(chunk, raised)| {
            crate::profile::scope!("task", "clocks");
            chunk.settle_blends(kinds);
            chunk.advance_playbacks(kinds, seconds, raised);
            chunk.advance_layers(kinds, seconds, raised);
            chunk.advance_fades(kinds, seconds);
            chunk.add_root_motion(kinds);
            raised.sort_by(|a, b| a.row.cmp(&b.row).then(a.time.total_cmp(&b.time)));
        });
    });

    // Columns have only the index of an entity. A query visits the same entities in the same order.
    let mut entities = world.query_mut::<Entity>().with::<(&Member, &Playback)>().into_iter();
    let mut entity = None;
    for raised in task_events.iter_mut().flat_map(|raised| raised.drain(..)) {
        let is_its_own = |entity: &Entity| entity.id() == raised.index;
        entity = entity.filter(is_its_own).or_else(|| entities.find(is_its_own));
        events.push(Event { entity: entity.expect("events are in the order of entities"), id: raised.id });
    }
}

impl Clocks<'_> {
    fn settle_blends(&mut self, kinds: &[Kind]) {
        let characters = self.blends.iter_mut().zip(&mut *self.playbacks).zip(self.members);
        for (row, ((blend, playback), member)) in characters.enumerate() {
            let moving = self.movers.get(row).zip(self.transforms.get(row));
            settle_blend(&kinds[usize::from(member.kind)], playback, blend, moving);
        }
    }

    fn advance_playbacks(&mut self, kinds: &[Kind], seconds: f32, raised: &mut Vec<RaisedEvent>) {
        for (row, (playback, member)) in self.playbacks.iter_mut().zip(self.members).enumerate() {
            let timing = kinds[usize::from(member.kind)].clips.of(playback.clip);
            let before = *playback;
            let interval =
                playback.step(playback.rate(timing.cycles_per_second, self.blends.get(row)) * seconds);
            if !timing.events.is_empty() {
                raise_events(&timing.events, playback.repeat, interval, row, self.indices[row], raised);
            }
            if let Some(delta) = self.root_motions.get_mut(row) {
                *delta = RootMotionDelta {
                    cycles: cycles_played(&before, playback, interval),
                    ..Default::default()
                };
            }
        }
    }

    fn advance_layers(&mut self, kinds: &[Kind], seconds: f32, raised: &mut Vec<RaisedEvent>) {
        for (row, (layers, member)) in self.layers.iter_mut().zip(self.members).enumerate() {
            let kind = &kinds[usize::from(member.kind)];
            for (layer, &(clip, speed)) in layers.0.iter_mut().zip(&kind.layers) {
                layer.weight +=
                    (layer.target_weight - layer.weight).clamp(-layer.rate * seconds, layer.rate * seconds);
                if layer.weight > 0.0 {
                    let timing = kind.clips.of(clip);
                    let mut clock = Playback { phase: layer.phase, ..Playback::new(clip) };
                    let interval = clock.step(speed * timing.cycles_per_second * seconds);
                    raise_events(&timing.events, clock.repeat, interval, row, self.indices[row], raised);
                    layer.phase = clock.phase;
                }
            }
        }
    }

    /// Clips that are fading out raise no events, but they still move the character.
    fn advance_fades(&mut self, kinds: &[Kind], seconds: f32) {
        for (row, (fade, member)) in self.fades.iter_mut().zip(self.members).enumerate() {
            fade.step(seconds);
            let outgoing_share = 1.0 - fade.incoming();
            for old in fade.outgoing_mut() {
                let before = old.playback;
                let interval = old.playback.step(old.playback.speed * seconds);
                if let Some(delta) = self.root_motions.get_mut(row) {
                    let cycles =
                        cycles_played(&before, &old.playback, interval) * old.weight * outgoing_share;
                    delta.add(&kinds[usize::from(member.kind)], before.clip, cycles);
                }
            }
        }
    }

    fn add_root_motion(&mut self, kinds: &[Kind]) {
        for (row, (delta, member)) in self.root_motions.iter_mut().zip(self.members).enumerate() {
            let incoming = self.fades.get(row).map_or(1.0, Fade::incoming);
            for (clip, weight) in playing(&self.playbacks[row], self.blends.get(row)) {
                delta.add(&kinds[usize::from(member.kind)], clip, delta.cycles * weight * incoming);
            }
        }
    }
}

/// Raises each of a clip's `events`, once for every time that `interval` crossed it.
#[inline(never)]
fn raise_events(
    events: &[(u32, EventId)],
    repeat: Repeat,
    interval: PhaseInterval,
    row: usize,
    index: u32,
    raised: &mut Vec<RaisedEvent>,
) {
    for &(progress, id) in events {
        interval.crossings(progress, repeat).for_each(|into| {
            raised.push(RaisedEvent { row, index, time: into as f64 / interval.delta.abs() as f64, id });
        });
    }
}

/// Lets a gait choose its weights, and sets the blend's rate and the playback's main clip.
#[inline]
pub fn settle_blend(
    kind: &Kind,
    playback: &mut Playback,
    blend: &mut Blend,
    moving: Option<(&Mover, &Transform)>,
) {
    if !blend.is_in_use() {
        return;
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
