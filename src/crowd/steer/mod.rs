//! The `steer` stage: movement over the ground, by root motion, towards goals, and around others. Gazes follow.
//!
//! One pass moves every character, and collects the agents that avoidance needs in this step. Their reactions
//! take effect from the next step on.

mod dither;
mod followers;
mod guidance;
mod sighting;
mod stride;
#[cfg(test)]
mod tests;
mod walk;

use fearless_simd::Level;
use glam::{Vec2, Vec3};
use hecs::{Entity, World};
use rayon::prelude::*;

use self::dither::Dither;
use self::followers::Followers;
use self::sighting::{Reach, Sighting, Spares};
use self::walk::Step;
use super::advance::RootMotionDelta;
use super::alarm::Alarm;
use super::avoid::Avoidance;
use super::avoid::sweep::{ROUND_SECONDS, SAMPLES, Sweep};
use super::behaviour::{Behaviour, RouteOrigin};
use super::columns::columns;
use super::company::{Companion, carry_riders};
use super::errand::{Conduct, Cue, Seat};
use super::footing::Footing;
use super::gaze::{Gaze, GazeRandom};
use super::ground_speed::GroundSpeed;
use super::mover::Response;
use super::notice::Target;
use super::parallel::MAX_BATCH;
use super::{LookAt, Member, Mover, PersonalSpace, Simulation, Transform};
use crate::random::Random;

/// Steps shorter than this are skipped, because dividing by them is unsafe.
const MIN_STEP: f32 = 1e-9;
/// A chunk moves in blocks that fit the nearest cache, where their followers then find them.
const BLOCK_ROWS: usize = 256;

columns! {
    /// A chunk of characters on the ground. Those with a personal space and no mover are obstacles.
    struct Bodies {
        read { members: Member }
        read_optional { root_motions: RootMotionDelta, spaces: PersonalSpace, origins: RouteOrigin, seats: Seat, targets: Target, companions: Companion }
        write { transforms: Transform }
        write_optional {
            movers: Mover,
            responses: Response,
            alarms: Alarm,
            ground_speeds: GroundSpeed,
            gazes: Gaze,
            gaze_randoms: GazeRandom,
            looks: LookAt,
            footings: Footing,
            conducts: Conduct,
            cues: Cue,
        }
    }
}

/// What steering keeps between steps.
#[derive(Default)]
pub struct Steering {
    dither: Dither,
    sweep: Sweep,
    /// As of the last step.
    reach: Option<Reach>,
    /// One for each chunk.
    sightings: Vec<Sighting>,
    spares: Spares,
    avoidance: Avoidance,
}

pub fn steer(simulation: &mut Simulation, seconds: f32) {
    let Simulation { world, kinds, plans, venue, random, steering, .. } = simulation;
    let behaviours: Vec<&Behaviour> = plans.iter().map(|plan| &plan.behaviour).collect();
    let followers = Followers { kinds, plans, ground: venue.ground.as_deref(), spots: &venue.spots, seconds };
    steering.run(world, &behaviours, *random, &followers, Level::new());
    carry_riders(simulation);
}

impl Steering {
    /// `behaviours` has one for each crowd.
    fn run(
        &mut self,
        world: &mut World,
        behaviours: &[&Behaviour],
        random: Random,
        followers: &Followers,
        level: Level,
    ) {
        let seconds = followers.seconds;
        if seconds < MIN_STEP {
            return;
        }
        match_responses(world);
        // No reaction may be held for longer than a round.
        let substeps = (seconds / ROUND_SECONDS).ceil();
        let seconds = seconds / substeps;
        Bodies::with_chunks(world, |chunks| {
            self.sightings.resize_with(chunks.len().max(self.sightings.len()), Sighting::default);
            for substep in 0..substeps as u32 {
                self.sightings.iter_mut().for_each(|sighting| sighting.release(&self.spares));
                let step = Step {
                    behaviours,
                    followers,
                    random,
                    seconds,
                    is_first: substep == 0,
                    dither: self.dither.next(),
                    slab: self.sweep.next(seconds, || sample_avoiders(chunks)),
                    margin: self.reach.unwrap_or(Reach::UNKNOWN).metres(),
                };
                chunks.par_iter_mut().zip(&mut self.sightings).with_max_len(MAX_BATCH).for_each(
                    |(chunk, sighting)| {
                        crate::profile::scope!("task", "walk");
                        sighting.begin(&self.spares);
                        chunk.step(level, &step, substep + 1 == substeps as u32, sighting);
                        if sighting.agents().is_empty() {
                            sighting.release(&self.spares);
                        }
                    },
                );
                self.react(chunks, followers.ground.is_some());
            }
        });
    }

    /// Gives new reactions to those whose turn it is.
    fn react(&mut self, chunks: &mut [Bodies], has_floors: bool) {
        let sightings = &self.sightings[..chunks.len()];
        self.reach = sightings.iter().filter_map(|sighting| sighting.reach).reduce(Reach::join);
        let mut seen: Vec<_> =
            chunks.iter_mut().zip(sightings).filter(|(_, it)| !it.agents().is_empty()).collect();
        if seen.is_empty() {
            return;
        }
        self.avoidance
            .react(&seen.iter().map(|(_, sighting)| sighting.agents()).collect::<Vec<_>>(), has_floors);
        seen.par_iter_mut().enumerate().for_each(|(part, (chunk, sighting))| {
            crate::profile::scope!("task", "reactions");
            sighting.hand_back(self.avoidance.reactions(part), chunk.responses);
        });
    }
}

/// Gives a [`Response`] to exactly those who move and avoid, after a program has inserted or removed components.
/// It visits only the entities that it changes.
fn match_responses(world: &mut World) {
    type Avoider<'a> = (&'a Mover, &'a PersonalSpace);
    let lacking: Vec<Entity> =
        world.query_mut::<Entity>().with::<Avoider>().without::<&Response>().into_iter().collect();
    lacking.into_iter().for_each(|entity| _ = world.insert_one(entity, Response::default()));
    let former: Vec<Entity> =
        world.query_mut::<Entity>().with::<&Response>().without::<Avoider>().into_iter().collect();
    former.into_iter().for_each(|entity| _ = world.remove_one::<Response>(entity));
}

/// The positions of a sample of the characters that move and avoid.
fn sample_avoiders(chunks: &[Bodies]) -> Vec<Vec2> {
    let avoiders = chunks.iter().filter(|chunk| !chunk.responses.is_empty());
    let stride = avoiders.clone().map(|chunk| chunk.transforms.len()).sum::<usize>().div_ceil(SAMPLES).max(1);
    // At a fixed stride, all samples could fall in one column of a layout.
    let mut random = Random::new(0);
    let mut row = 0;
    let mut positions = Vec::new();
    for chunk in avoiders {
        while let Some(transform) = chunk.transforms.get(row) {
            positions.push(transform.ground());
            row += stride.div_ceil(2) + random.below(stride);
        }
        row -= chunk.transforms.len();
    }
    positions
}

impl Bodies<'_> {
    /// Followers come with the last part of a step.
    fn step(&mut self, level: Level, step: &Step, is_last: bool, sighting: &mut Sighting) {
        if step.is_first {
            self.apply_root_motion(step.dither);
        }
        let len = self.members.len();
        let has_followers = is_last && (!self.gazes.is_empty() || !self.ground_speeds.is_empty());
        let is_walking_all = !has_followers && self.footings.is_empty() && self.cues.is_empty();
        let block_rows = if is_walking_all { len } else { BLOCK_ROWS };
        for rows in (0..len).step_by(block_rows).map(|first| first..len.min(first + block_rows)) {
            step.walk(level, self, rows.clone(), sighting);
            step.keep_on_ground(self, rows.clone());
            step.guide(self, rows.clone());
            if has_followers {
                step.followers.follow(level, self, rows);
            }
        }
        step.followers.ground.inspect(|ground| sighting.add_floors(self.transforms, ground.walker().height));
    }

    fn apply_root_motion(&mut self, dither: Dither) {
        for (transform, delta) in self.transforms.iter_mut().zip(self.root_motions) {
            // A constant turn moves along the chord of an arc, and the chord points along half of the
            // rotation.
            let half_angle = delta.rotation / 2.0;
            let chord = delta.translation
                * transform.scale
                * if half_angle.abs() > 1e-4 { half_angle.sin() / half_angle } else { 1.0 };
            let half_rotation = Vec2::from_angle(-half_angle);
            transform.facing = half_rotation.rotate(transform.facing);
            let travel = transform.world_from_character() * Vec3::new(chord.x, 0.0, chord.y);
            transform.position.x = dither.add(transform.position.x, travel.x);
            transform.position.z = dither.add(transform.position.z, travel.z);
            transform.facing = half_rotation.rotate(transform.facing).normalize_or(Vec2::Y);
        }
    }
}
