//! The `advance` stage: every character's clips move on, raise their events and measure their root motion, and
//! its gaze follows its target.

use std::hint::select_unpredictable;

use glam::Vec2;
use hecs::Entity;
use rayon::prelude::*;

use super::alarm::Alarm;
use super::columns::columns;
use super::fade::Fade;
use super::gaze::{Gaze, GazeRandom};
use super::parallel::task_size;
use super::playback::{CYCLE, PhaseInterval, playing};
use super::{
    Blend, ClipId, EventId, Kind, Layers, LookAt, Member, Mover, Plan, Playback, Repeat, Simulation,
    Transform,
};

/// A clip passed a time that its scene marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Who was playing it.
    pub entity: Entity,
    /// Which event it is, among those of that character's kind.
    pub id: EventId,
}

/// The events of one task. Its memory is reused from step to step.
#[derive(Default)]
pub struct TaskEvents {
    raised: Vec<RaisedEvent>,
    events: Vec<Event>,
}

struct RaisedEvent {
    /// In the task's chunk.
    row: usize,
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
        write_optional {
            blends: Blend,
            layers: Layers,
            fades: Fade,
            root_motions: RootMotionDelta,
            alarms: Alarm,
            gazes: Gaze,
            gaze_randoms: GazeRandom,
            looks: LookAt,
        }
    }
}

pub fn advance(simulation: &mut Simulation, seconds: f32) {
    let Simulation { world, kinds, plans, events, task_events, .. } = simulation;
    events.clear();
    if seconds == 0.0 {
        return;
    }
    // Columns have only the index of an entity. These batches have the entities of the same chunks.
    let mut entities = world.query::<Entity>().with::<(&Member, &Playback)>();
    let entities: Vec<_> = entities.iter_batched(task_size(world) as u32).collect();
    Clocks::with_chunks(world, |chunks| {
        task_events.resize_with(chunks.len().max(task_events.len()), TaskEvents::default);
        let tasks = chunks.par_iter_mut().zip_eq(entities).zip(&mut *task_events);
        tasks.for_each(|((chunk, entities), out)| {
            crate::profile::scope!("task", "clocks");
            chunk.settle_blends(kinds);
            chunk.advance_playbacks(kinds, seconds, &mut out.raised);
            chunk.advance_layers(kinds, seconds, &mut out.raised);
            chunk.advance_fades(kinds, seconds);
            chunk.add_root_motion(kinds);
            chunk.advance_gazes(kinds, plans, seconds);
            out.resolve(entities);
        });
    });
    task_events.iter_mut().for_each(|task| events.append(&mut task.events));
}

impl TaskEvents {
    /// Orders the events that were raised, and finds each one's entity among those of the chunk.
    fn resolve(&mut self, mut entities: impl Iterator<Item = Entity>) {
        self.raised.sort_by(|a, b| a.row.cmp(&b.row).then(a.time.total_cmp(&b.time)));
        let mut next_row = 0;
        for same_row in self.raised.chunk_by(|a, b| a.row == b.row) {
            let entity = entities.nth(same_row[0].row - next_row).expect("a row of the chunk");
            next_row = same_row[0].row + 1;
            self.events.extend(same_row.iter().map(|raised| Event { entity, id: raised.id }));
        }
        self.raised.clear();
    }
}

impl Clocks<'_> {
    fn settle_blends(&mut self, kinds: &[Kind]) {
        let characters = self.blends.iter_mut().zip(&mut *self.playbacks).zip(self.members);
        for (row, ((blend, playback), member)) in characters.enumerate() {
            let moving = self.movers.get(row).zip(self.transforms.get(row));
            let speed = moving.map_or(0.0, |(mover, transform)| ground_speed(mover, transform));
            settle_blend(&kinds[usize::from(member.kind)], playback, blend, speed);
        }
    }

    fn advance_playbacks(&mut self, kinds: &[Kind], seconds: f32, raised: &mut Vec<RaisedEvent>) {
        let Self { members, playbacks, blends, root_motions, alarms, .. } = self;
        let mut row = 0;
        while let Some(first) = members.get(row) {
            let clips = &kinds[usize::from(first.kind)].clips;
            let has_events = !clips.event_names.is_empty();
            let run = playbacks[row..].iter_mut().zip(&members[row..]);
            for (playback, _) in run.take_while(|(_, member)| member.kind == first.kind) {
                let timing = clips.of(playback.clip);
                let before = *playback;
                let interval =
                    playback.step(playback.rate(timing.cycles_per_second, blends.get(row)) * seconds);
                if has_events && timing.may_raise_events(playback.repeat, interval) {
                    raise_events(&timing.events, playback.repeat, interval, row, raised);
                }
                if let Some(delta) = root_motions.get_mut(row) {
                    let cycles = cycles_played(&before, playback, interval);
                    *delta = RootMotionDelta { cycles, ..Default::default() };
                }
                if let Some(alarm) =
                    alarms.get_mut(row).filter(|_| playback.at_end | (timing.duration == 0.0))
                {
                    alarm.note_clip_end();
                }
                row += 1;
            }
        }
    }

    fn advance_layers(&mut self, kinds: &[Kind], seconds: f32, raised: &mut Vec<RaisedEvent>) {
        for (row, (layers, member)) in self.layers.iter_mut().zip(self.members).enumerate() {
            if layers.is_idle() {
                continue;
            }
            let kind = &kinds[usize::from(member.kind)];
            for (layer, &(clip, speed)) in layers.0.iter_mut().zip(&kind.layers) {
                layer.weight +=
                    (layer.target_weight - layer.weight).clamp(-layer.rate * seconds, layer.rate * seconds);
                if layer.weight > 0.0 {
                    let timing = kind.clips.of(clip);
                    let mut clock = Playback { phase: layer.phase, ..Playback::new(clip) };
                    let interval = clock.step(speed * timing.cycles_per_second * seconds);
                    if timing.may_raise_events(clock.repeat, interval) {
                        raise_events(&timing.events, clock.repeat, interval, row, raised);
                    }
                    layer.phase = clock.phase;
                }
            }
        }
    }

    /// Clips that are fading out raise no events, but they still move the character.
    fn advance_fades(&mut self, kinds: &[Kind], seconds: f32) {
        for (row, (fade, member)) in self.fades.iter_mut().zip(self.members).enumerate() {
            if !fade.is_active() {
                continue;
            }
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

    fn advance_gazes(&mut self, kinds: &[Kind], plans: &[Plan], seconds: f32) {
        let ease = Gaze::ease(seconds);
        let count = self.gazes.len().min(self.looks.len()).min(self.transforms.len());
        let mut rows = 0..0;
        for run in self.members[..count].chunk_by(|a, b| a.crowd == b.crowd) {
            rows = rows.end..rows.end + run.len();
            let Some(spec) = &plans[usize::from(run[0].crowd)].spec.look_at else { continue };
            let eye_height = kinds[usize::from(run[0].kind)].asset.eye_height;
            let has_targets = !spec.targets.is_empty();
            let gazes = self.gazes[rows.clone()].iter_mut().zip(&mut self.gaze_randoms[rows.clone()]);
            let bodies = self.looks[rows.clone()].iter_mut().zip(&self.transforms[rows.clone()]);
            for ((gaze, random), (look, transform)) in gazes.zip(bodies) {
                if look.is_user_controlled {
                    continue;
                }
                if gaze.tick(seconds) {
                    gaze.pick(spec, random);
                }
                gaze.follow(look, transform, eye_height, has_targets, ease);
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
    raised: &mut Vec<RaisedEvent>,
) {
    for &(progress, id) in events {
        interval.crossings(progress, repeat).for_each(|into| {
            raised.push(RaisedEvent { row, time: into as f64 / interval.delta.abs() as f64, id });
        });
    }
}

/// The speed that a gait follows: that of the same character at a scale of 1.
#[inline(always)]
pub fn ground_speed(mover: &Mover, transform: &Transform) -> f32 {
    mover.velocity.length() / transform.scale.abs()
}

/// Lets a gait choose its weights, and sets the blend's rate and the playback's main clip.
#[inline(always)]
pub fn settle_blend(kind: &Kind, playback: &mut Playback, blend: &mut Blend, ground_speed: f32) {
    if let Some(gait) = blend.gait().and_then(|gait| kind.gaits.get(gait)) {
        let ([slow, fast], rate) = gait.at(ground_speed, playback.speed);
        blend.set_pair([slow, fast]);
        blend.rate = rate;
        playback.clip = select_unpredictable(fast.1 >= slow.1, fast.0, slow.0);
    } else if blend.is_in_use() {
        let duration: f32 = blend.iter().map(|(clip, weight)| kind.clips.of(clip).duration * weight).sum();
        blend.rate = if duration > 0.0 { playback.speed / duration } else { 0.0 };
        playback.clip = blend.heaviest();
    }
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
