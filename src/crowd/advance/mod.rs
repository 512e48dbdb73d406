//! The `advance` stage: every character's clips move on, raise their events and measure their root motion.

mod blends;
mod events;
mod playbacks;
#[cfg(test)]
mod tests;

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use glam::Vec2;
use hecs::Entity;
use rayon::prelude::*;

pub use blends::settle_blend;
pub use events::{Event, TaskEvents};

use super::alarm::Alarm;
use super::columns::columns;
use super::components::LayersInUse;
use super::fade::Fade;
use super::ground_speed::GroundSpeed;
use super::parallel::{MAX_BATCH, task_size};
use super::playback::{CYCLE, PhaseInterval, playing};
use super::runs::{MAX_RUN, mask_of, runs};
use super::{Blend, ClipId, Kind, Layers, Member, Mover, Playback, Repeat, Simulation, Transform};
use crate::gather::{prefetch_after, set_bits};
use crate::simd::prefetch;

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
    /// A chunk of characters' clocks.
    struct Clocks {
        read { members: Member }
        read_optional { movers: Mover, transforms: Transform, ground_speeds: GroundSpeed }
        write { playbacks: Playback }
        write_optional {
            blends: Blend,
            layers: Layers,
            layers_in_use: LayersInUse,
            fades: Fade,
            root_motions: RootMotionDelta,
            alarms: Alarm,
        }
    }
}

pub fn advance(simulation: &mut Simulation, seconds: f32) {
    let Simulation { world, kinds, events, task_events, is_touched, .. } = simulation;
    events.clear();
    if seconds == 0.0 {
        return;
    }
    let level = Level::new();
    let is_touched = std::mem::take(is_touched.get_mut());
    // Columns have only the index of an entity. These batches have the entities of the same chunks.
    let mut entities = world.query::<Entity>().with::<(&Member, &Playback)>();
    let entities: Vec<_> = entities.iter_batched(task_size(world) as u32).collect();
    Clocks::with_chunks(world, |chunks| {
        task_events.resize_with(chunks.len().max(task_events.len()), TaskEvents::default);
        let tasks = chunks.par_iter_mut().zip_eq(entities).zip(&mut *task_events).with_max_len(MAX_BATCH);
        tasks.for_each(|((chunk, entities), out)| {
            crate::profile::scope!("task", "clocks");
            if is_touched {
                chunk.ground_speeds = &[];
                let layers = chunk.layers_in_use.iter_mut().zip(&*chunk.layers);
                layers.for_each(|(in_use, layers)| in_use.0 = !layers.is_idle());
            }
            for (kind, rows) in runs(chunk.members) {
                chunk.advance(level, &kinds[kind], rows, seconds, out);
            }
            out.resolve(entities);
        });
    });
    task_events.iter_mut().for_each(|task| events.append(&mut task.events));
}

impl Clocks<'_> {
    /// Advances a run. Each optional column has a loop of its own, which visits only those who use it now.
    fn advance(
        &mut self,
        level: Level,
        kind: &Kind,
        rows: Range<usize>,
        seconds: f32,
        events: &mut TaskEvents,
    ) {
        let fading = self.fades.get(rows.clone()).map_or(0, |fades| {
            prefetch_after(fades, 0, MAX_RUN);
            let fading = mask_of(fades, Fade::is_active);
            set_bits(fading).for_each(|place| prefetch(fades[place].address()));
            fading
        });
        let layered = match (self.layers.get(rows.clone()), self.layers_in_use.get(rows.clone())) {
            (None, _) => 0,
            (Some(_), Some(in_use)) => mask_of(in_use, |in_use| in_use.0),
            // An entity that a program put together has no flag.
            (Some(layers), None) => mask_of(layers, |layers| !layers.is_idle()),
        };
        set_bits(layered).for_each(|place| prefetch(&self.layers[rows.start + place]));

        dispatch!(level, simd => self.advance_playbacks(simd, kind, rows.clone(), seconds, events));
        set_bits(layered).for_each(|place| self.advance_layers(kind, rows.start + place, seconds, events));
        set_bits(fading).for_each(|place| self.advance_fade(kind, rows.start + place, seconds));
        if !self.root_motions.is_empty() {
            self.add_root_motion(kind, rows);
        }
    }

    fn advance_layers(&mut self, kind: &Kind, row: usize, seconds: f32, events: &mut TaskEvents) {
        let mut is_in_use = false;
        for (layer, &(clip, speed)) in self.layers[row].0.iter_mut().zip(&kind.layers) {
            layer.weight +=
                (layer.target_weight - layer.weight).clamp(-layer.rate * seconds, layer.rate * seconds);
            is_in_use |= layer.weight > 0.0 || layer.target_weight > 0.0;
            if layer.weight > 0.0 {
                let timing = kind.clips.of(clip);
                let mut clock = Playback { phase: layer.phase, ..Playback::new(clip) };
                let interval = clock.step(speed * timing.cycles_per_second * seconds);
                events.raise(&timing.events, clock.repeat, interval, row);
                layer.phase = clock.phase;
            }
        }
        if let Some(in_use) = self.layers_in_use.get_mut(row) {
            in_use.0 = is_in_use;
        }
    }

    /// Clips that are fading out raise no events, but they still move the character.
    fn advance_fade(&mut self, kind: &Kind, row: usize, seconds: f32) {
        let fade = &mut self.fades[row];
        fade.step(seconds);
        let outgoing_share = 1.0 - fade.incoming();
        for old in fade.outgoing_mut() {
            let before = old.playback;
            let interval = old.playback.step(old.playback.speed * seconds);
            if let Some(delta) = self.root_motions.get_mut(row) {
                let cycles = cycles_played(&before, &old.playback, interval);
                delta.add(kind, (before.clip, old.weight * outgoing_share), old.playback.progress(), cycles);
            }
        }
    }

    fn add_root_motion(&mut self, kind: &Kind, rows: Range<usize>) {
        for row in rows {
            let delta = &mut self.root_motions[row];
            let incoming = self.fades.get(row).map_or(1.0, Fade::incoming);
            for (clip, weight) in playing(&self.playbacks[row], self.blends.get(row)) {
                delta.add(kind, (clip, weight * incoming), self.playbacks[row].progress(), delta.cycles);
            }
        }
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
    /// The clip has played for `cycles`, up to `progress`.
    fn add(&mut self, kind: &Kind, (clip, weight): (ClipId, f32), progress: f32, cycles: f32) {
        if let Some(motion) = &kind.clips.of(clip).root_motion {
            let travel = motion.travel(progress, cycles) * weight;
            self.translation += travel.truncate() * kind.asset.scale;
            self.rotation += travel.z;
        }
    }
}
