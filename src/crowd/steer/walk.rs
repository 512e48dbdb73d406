//! One step of every mover, eight at a time: its preferred velocity, its acceleration, its move and its turn.
//!
//! Only movers that are on their way or at rest are handled in lanes. The few that are near a goal ask their
//! [`Behaviour`] one by one. A field is stored only if it has changed in some lane.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x8, mask32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;
use glam::Vec2;

use super::Bodies;
use super::dither::Dither;
use super::followers::Followers;
use super::sighting::{Avoiders, Reach, Sighting};
use super::stride::{MAX_SPEED_FACTOR, Motion, Stride};
use crate::crowd::alarm::Alarm;
use crate::crowd::avoid::sweep::Slab;
use crate::crowd::behaviour::{Behaviour, RouteOrigin, Walker, arrival_radius};
use crate::crowd::footing::Footing;
use crate::crowd::gaze::Gaze;
use crate::crowd::lanes::{Vec2x8, clamp_or_min};
use crate::crowd::mover::Response;
use crate::crowd::runs::{CROWD, are_like};
use crate::crowd::sanitize::MAX_COORDINATE;
use crate::crowd::{LookAt, Member, Mover, PersonalSpace, Transform};
use crate::gather::{GROUP, gather, padded, prefetch_after, set_bits};
use crate::random::Random;
use crate::scene::MAX_SPEED;

/// How many groups go through one part of the step before the next part begins. Each part is a chain of roots and
/// divisions, and a processor overlaps those of several groups only if they lie close together.
const BATCH_GROUPS: usize = 8;

/// How much of its preferred velocity a pedestrian adds to its actual one, to get the way that it faces.
const QUEUE_FACING_SHARE: f32 = 0.4;

pub struct Step<'a> {
    /// One for each crowd.
    pub behaviours: &'a [&'a Behaviour],
    pub followers: &'a Followers<'a>,
    /// The scene's.
    pub random: Random,
    pub seconds: f32,
    /// False for the later parts of a long step.
    pub is_first: bool,
    pub dither: Dither,
    pub slab: Slab,
    /// How far beyond the slab its agents may see, in metres.
    pub margin: f32,
}

/// Whole groups of a chunk's characters.
struct Groups<'a> {
    first_row: usize,
    /// A bit for each lane that holds a character.
    live: u64,
    members: &'a [[Member; GROUP]],
    transforms: &'a mut [[Transform; GROUP]],
    movers: &'a mut [[Mover; GROUP]],
    /// These two are empty if they do not avoid.
    spaces: &'a [[PersonalSpace; GROUP]],
    responses: &'a mut [[Response; GROUP]],
    /// These three are the whole chunk's, and may be empty.
    footings: &'a [Footing],
    origins: &'a [RouteOrigin],
    alarms: &'a mut [Alarm],
    /// Only to be prefetched: walking waits on arithmetic, and has time to spare for memory.
    followers: (&'a [Gaze], &'a [LookAt]),
}

/// What each lane takes from its [`Behaviour`].
#[derive(Clone, Copy)]
struct Limits<S: Simd> {
    acceleration: f32x8<S>,
    turn_rate: f32x8<S>,
    budget_radius: f32x8<S>,
    is_orbit: mask32x8<S>,
    /// Set if all lanes have the limits of this member's crowd.
    shared_with: Option<Member>,
}

/// The fields of a group's movers.
struct Movers<S: Simd> {
    speed: f32x8<S>,
    pace: f32x8<S>,
    velocity: Vec2x8<S>,
    goal: Vec2x8<S>,
    distance_budget: f32x8<S>,
    flags: u32x8<S>,
}

impl<S: Simd> Movers<S> {
    #[inline(always)]
    fn load(simd: S, movers: &[Mover; GROUP]) -> Self {
        let [speed, pace, x, z] =
            gather(simd, movers, |it| [it.speed, it.pace, it.velocity.x, it.velocity.y]);
        let velocity = Vec2x8 { x, z };
        let [x, z, distance_budget, flags] =
            gather(simd, movers, |it| [it.goal.x, it.goal.y, it.distance_budget, f32::from_bits(it.flags)]);
        Self { speed, pace, velocity, goal: Vec2x8 { x, z }, distance_budget, flags: flags.to_bits() }
    }

    #[inline(always)]
    fn are(&self, flag: u32) -> mask32x8<S> {
        (self.flags & flag).simd_ne(0)
    }
}

impl Step<'_> {
    /// Moves some of a chunk's characters, and collects in `sighting` those that avoidance needs.
    pub fn walk(&self, level: Level, chunk: &mut Bodies, rows: Range<usize>, sighting: &mut Sighting) {
        let spaces = chunk.spaces.get(rows.clone()).unwrap_or_default();
        if chunk.movers.is_empty() {
            return sighting.add_obstacles(
                &chunk.transforms[rows.clone()],
                spaces,
                rows.start,
                self.slab,
                self.margin,
            );
        }
        let is_guided = !chunk.cues.is_empty();
        let mut walk_groups = |groups: Groups| match (groups.spaces.is_empty(), is_guided) {
            (true, false) => {
                dispatch!(level, simd => self.walk_unhindered::<_, false>(simd, groups, sighting))
            }
            (true, true) => {
                dispatch!(level, simd => self.walk_unhindered::<_, true>(simd, groups, sighting))
            }
            (false, false) => {
                dispatch!(level, simd => self.walk_groups::<_, true, false, BATCH_GROUPS>(simd, groups, sighting))
            }
            (false, true) => {
                dispatch!(level, simd => self.walk_groups::<_, true, true, BATCH_GROUPS>(simd, groups, sighting))
            }
        };
        let (members, last_members) = chunk.members[rows.clone()].as_chunks();
        let (transforms, last_transforms) = chunk.transforms[rows.clone()].as_chunks_mut();
        let (movers, last_movers) = chunk.movers[rows.clone()].as_chunks_mut();
        let (spaces, last_spaces) = spaces.as_chunks();
        let (responses, last_responses) =
            chunk.responses.get_mut(rows.clone()).unwrap_or_default().as_chunks_mut();
        let (footings, origins, alarms) = (&*chunk.footings, chunk.origins, &mut *chunk.alarms);
        let followers = (&*chunk.gazes, &*chunk.looks);
        walk_groups(Groups {
            first_row: rows.start,
            live: u64::MAX,
            members,
            transforms,
            movers,
            spaces,
            responses,
            footings,
            origins,
            alarms,
            followers,
        });

        // The characters after the last whole group are moved in a padded copy.
        let count = last_members.len();
        if count > 0 {
            let mut transforms = [padded(last_transforms)];
            let mut movers = [padded(last_movers)];
            let mut responses = (!last_responses.is_empty()).then(|| padded(last_responses));
            walk_groups(Groups {
                first_row: rows.end - count,
                live: (1 << count) - 1,
                members: &[padded(last_members)],
                transforms: &mut transforms,
                movers: &mut movers,
                spaces: responses.map(|_| padded(last_spaces)).as_slice(),
                responses: responses.as_mut_slice(),
                footings,
                origins,
                alarms,
                followers,
            });
            last_transforms.copy_from_slice(&transforms[0][..count]);
            last_movers.copy_from_slice(&movers[0][..count]);
            responses.into_iter().for_each(|responses| last_responses.copy_from_slice(&responses[..count]));
        }
    }

    /// On AVX2, this step is fastest one group at a time, since it then stays in registers. On AVX-512, batches win.
    #[inline(always)]
    fn walk_unhindered<S: Simd, const GUIDED: bool>(&self, simd: S, groups: Groups, sighting: &mut Sighting) {
        if S::f32s::LEN > GROUP {
            self.walk_groups::<S, false, GUIDED, BATCH_GROUPS>(simd, groups, sighting);
        } else {
            self.walk_groups::<S, false, GUIDED, 1>(simd, groups, sighting);
        }
    }

    #[simd]
    fn walk_groups<S: Simd, const AVOIDS: bool, const GUIDED: bool, const BATCH: usize>(
        &self,
        simd: S,
        mut groups: Groups,
        sighting: &mut Sighting,
    ) {
        let Some(first_members) = groups.members.first() else { return };
        let mut limits = self.limits(simd, first_members);
        let mut strides = [Stride::still(simd); BATCH];
        let mut motions = [strides[0].unhindered(); BATCH];
        let mut top_radius = f32x8::splat(simd, 0.0);
        let mut top_speed_squared = f32x8::splat(simd, 0.0);
        for first in (0..groups.members.len()).step_by(BATCH) {
            // The compiler drops the inner loops only if it is told that a batch of one is never short.
            let batch = first..if BATCH == 1 { first + 1 } else { groups.members.len().min(first + BATCH) };
            for (group, stride) in batch.clone().zip(&mut strides) {
                prefetch_after(groups.members.as_flattened(), group * GROUP, GROUP);
                prefetch_after(groups.movers.as_flattened(), group * GROUP, GROUP);
                let members = &groups.members[group];
                if limits.shared_with.is_none_or(|other| !are_like(members, other, CROWD)) {
                    limits = self.limits(simd, members);
                }
                *stride = self.begin_stride::<S, AVOIDS, GUIDED>(simd, &mut groups, group, &limits);
            }
            for ((group, stride), motion) in batch.clone().zip(&strides).zip(&mut motions) {
                prefetch_after(groups.spaces.as_flattened(), group * GROUP, GROUP);
                prefetch_after(groups.responses.as_flattened(), group * GROUP, GROUP);
                *motion = if AVOIDS {
                    stride.giving_way(self.seconds, &mut groups.responses[group])
                } else {
                    stride.unhindered()
                };
            }
            for ((group, stride), motion) in batch.clone().zip(&strides).zip(&motions) {
                prefetch_after(groups.transforms.as_flattened(), group * GROUP, GROUP);
                let Motion { velocity, ground_velocity, is_movable } = *motion;
                if !(velocity - stride.velocity).is_zero().all_true() {
                    (0..GROUP).for_each(|lane| groups.movers[group][lane].velocity = velocity.lane(lane));
                }
                let before = in_range(stride.position);
                let position = self.moved(before, ground_velocity);
                if (position.x.simd_ne(stride.position.x) | position.z.simd_ne(stride.position.z)).any_true()
                {
                    for (lane, transform) in groups.transforms[group].iter_mut().enumerate() {
                        (transform.position.x, transform.position.z) = (position.x[lane], position.z[lane]);
                    }
                }
                if AVOIDS {
                    let radius = f32x8::load_array(simd, groups.spaces[group].map(|space| space.radius));
                    let radius = clamp_or_min(radius, 0.0, MAX_COORDINATE);
                    let preferred_velocity = stride.preferred_velocity;
                    let is_pedestrian = flagged::<S, GUIDED>(simd, &groups.movers[group], Mover::PEDESTRIAN);
                    let avoiders = Avoiders {
                        before,
                        position,
                        velocity,
                        preferred_velocity,
                        radius,
                        is_movable,
                        is_pedestrian,
                    };
                    sighting.add_movers(
                        &avoiders,
                        groups.first_row + group * GROUP,
                        groups.live,
                        self.slab,
                        self.margin,
                    );
                    top_radius = top_radius.max(radius);
                    top_speed_squared = top_speed_squared
                        .max(velocity.length_squared().max(preferred_velocity.length_squared()));
                }
            }
            for ((group, stride), motion) in batch.zip(&strides).zip(&motions) {
                prefetch_after(groups.followers.0, groups.first_row + group * GROUP, GROUP);
                prefetch_after(groups.followers.1, groups.first_row + group * GROUP, GROUP);
                let mut course = motion.velocity;
                if GUIDED {
                    // One who shuffles in a queue keeps facing the way that it wants to go.
                    let is = |flag| flagged::<S, GUIDED>(simd, &groups.movers[group], flag);
                    course = Vec2x8::select(
                        is(Mover::PEDESTRIAN),
                        course + stride.preferred_velocity * QUEUE_FACING_SHARE,
                        course,
                    );
                    course = Vec2x8::select(is(Mover::AVERTED), Vec2x8::splat(simd, Vec2::ZERO), course);
                }
                if let Some(facing) = stride.turned(course, AVOIDS) {
                    (0..GROUP).for_each(|lane| groups.transforms[group][lane].facing = facing.lane(lane));
                }
            }
        }
        if AVOIDS {
            let reach = Reach {
                radius: top_radius.reduce_max(),
                speed: top_speed_squared.reduce_max().sqrt(),
                has_pedestrians: GUIDED,
            };
            sighting.reach = Some(sighting.reach.map_or(reach, |earlier| earlier.join(reach)));
        }
    }

    #[inline(always)]
    fn limits<S: Simd>(&self, simd: S, members: &[Member; GROUP]) -> Limits<S> {
        let [acceleration, turn_rate, budget_radius, is_orbit] = gather(simd, members, |member| {
            let behaviour = self.behaviours[usize::from(member.crowd)];
            [
                behaviour.acceleration,
                behaviour.turn_rate,
                behaviour.budget_radius(),
                behaviour.is_orbit().into(),
            ]
        });
        let shared_with = are_like(members, members[0], CROWD).then_some(members[0]);
        Limits { acceleration, turn_rate, budget_radius, is_orbit: is_orbit.simd_ne(0.0), shared_with }
    }

    /// Loads a group and finds its preferred velocities. Twin of [`Behaviour::preferred_velocity`], which it calls for
    /// the cases that it does not cover.
    #[inline(always)]
    fn begin_stride<S: Simd, const AVOIDS: bool, const GUIDED: bool>(
        &self,
        simd: S,
        groups: &mut Groups,
        group: usize,
        limits: &Limits<S>,
    ) -> Stride<S> {
        let ([x, _, z], [facing_x, facing_z], _) = Transform::gather(simd, &groups.transforms[group]);
        let position = Vec2x8 { x, z };
        let records = &mut groups.movers[group];
        let mut movers = Movers::load(simd, records);
        if self.is_first && movers.are(Mover::ARRIVED).any_true() {
            records.iter_mut().for_each(|mover| mover.set(Mover::ARRIVED, false));
        }
        let speed = clamp_or_min(movers.speed * movers.pace, 0.0, MAX_SPEED);
        let way = movers.goal - in_range(position);
        let distance = way.length();
        let has_route = !movers.are(Mover::USER_CONTROLLED);
        let metres = speed * self.seconds;
        let spends = has_route & distance.simd_lt(limits.budget_radius);
        let budget = spends.select(movers.distance_budget - metres, movers.distance_budget);

        let is_on_its_way = distance.simd_gt(metres.max(arrival_radius(AVOIDS)))
            & (distance * limits.acceleration).simd_gt(speed * speed)
            & budget.simd_ge(0.0);
        let is_at_rest = distance.simd_le(arrival_radius(AVOIDS)) & movers.are(Mover::RESTING);
        let mut is_covered = (is_on_its_way | is_at_rest) & !(has_route & limits.is_orbit);
        let heading = Vec2x8 { x: way.x / distance, z: way.z / distance };
        let mut preferred_velocity =
            Vec2x8::select(is_on_its_way, heading * speed, Vec2x8::splat(simd, Vec2::ZERO));

        let mut has_spent = spends & is_on_its_way & is_covered;
        let mut max_speed =
            clamp_or_min(movers.speed * movers.pace.max(1.0), 0.0, MAX_SPEED) * MAX_SPEED_FACTOR;
        if GUIDED {
            let is_guided = movers.are(Mover::GUIDED);
            preferred_velocity = Vec2x8::select(is_guided, movers.goal, preferred_velocity);
            (is_covered, has_spent) = (is_covered | is_guided, has_spent & !is_guided);
            max_speed = movers.are(Mover::FIXED).select(f32x8::splat(simd, 0.0), max_speed);
        }
        if has_spent.any_true() {
            let budget = has_spent.select(budget, movers.distance_budget);
            (0..GROUP).for_each(|lane| records[lane].distance_budget = budget[lane]);
        }
        let others = (!is_covered).to_bitmask();
        if others != 0 {
            let velocities = self.ask_behaviours(groups, group, others, AVOIDS);
            let asked = Vec2x8::from_fn(simd, |lane| velocities[lane]);
            preferred_velocity = Vec2x8::select(is_covered, preferred_velocity, asked);
            movers.velocity = Vec2x8::from_fn(simd, |lane| groups.movers[group][lane].velocity);
        }
        Stride {
            position,
            facing: Vec2x8 { x: facing_x, z: facing_z },
            velocity: movers.velocity,
            preferred_velocity,
            max_speed,
            max_change: limits.acceleration * self.seconds,
            max_radians: limits.turn_rate * self.seconds,
        }
    }

    /// The preferred velocity of each mover that has a bit in `lanes`.
    #[inline(never)]
    fn ask_behaviours(&self, groups: &mut Groups, group: usize, lanes: u64, avoids: bool) -> [Vec2; GROUP] {
        let mut velocities = [Vec2::ZERO; GROUP];
        for lane in set_bits(lanes & groups.live) {
            let row = groups.first_row + group * GROUP + lane;
            let member = groups.members[group][lane];
            let mover = &mut groups.movers[group][lane];
            let walker = Walker {
                mover,
                origin: groups.origins.get(row).copied(),
                position: groups.transforms[group][lane].ground(),
                footing: self.followers.ground.zip(groups.footings.get(row).and_then(Footing::standing)),
                avoids,
                random: member.wander_random(self.random),
            };
            velocities[lane] =
                self.behaviours[usize::from(member.crowd)].preferred_velocity(walker, self.seconds);
            if let Some(alarm) = groups.alarms.get_mut(row).filter(|_| mover.has_just_arrived()) {
                *alarm = Alarm::RINGING;
            }
        }
        velocities
    }

    #[inline(always)]
    fn moved<S: Simd>(&self, position: Vec2x8<S>, velocity: Vec2x8<S>) -> Vec2x8<S> {
        let travel = velocity * self.seconds;
        Vec2x8 {
            x: self.dither.add_lanes(position.x, travel.x),
            z: self.dither.add_lanes(position.z, travel.z),
        }
    }
}

/// The lanes that have one of the flags that only guided movers have.
#[inline(always)]
fn flagged<S: Simd, const GUIDED: bool>(simd: S, movers: &[Mover; GROUP], flag: u32) -> mask32x8<S> {
    if GUIDED {
        (u32x8::from_fn(simd, |lane| movers[lane].flags) & flag).simd_ne(0)
    } else {
        mask32x8::splat(simd, false)
    }
}

/// Twin of [`Transform::ground`].
#[inline(always)]
fn in_range<S: Simd>(position: Vec2x8<S>) -> Vec2x8<S> {
    Vec2x8 {
        x: clamp_or_min(position.x, -MAX_COORDINATE, MAX_COORDINATE),
        z: clamp_or_min(position.z, -MAX_COORDINATE, MAX_COORDINATE),
    }
}
