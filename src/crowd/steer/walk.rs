//! One step of every mover, eight at a time: its preferred velocity, its acceleration, its move and its turn.
//!
//! Only movers that are on their way or at rest are handled in lanes. The few that are near a goal ask their
//! [`Behaviour`] one by one. A field is stored only if it has changed in some lane.

use fearless_simd::{Level, dispatch, f32x8, mask32x8, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec2;

use super::Bodies;
use super::dither::Dither;
use super::motion::{Motion, Movers};
use super::sighting::{Avoiders, Reach, Sighting};
use super::turn::Turns;
use crate::crowd::alarm::Alarm;
use crate::crowd::avoid::sweep::Slab;
use crate::crowd::behaviour::{Behaviour, RouteOrigin, Walker, arrival_radius};
use crate::crowd::lanes::{Vec2x8, clamp_or_min};
use crate::crowd::mover::Response;
use crate::crowd::sanitize::MAX_COORDINATE;
use crate::crowd::{Member, Mover, PersonalSpace, Transform};
use crate::gather::{GROUP, gather, padded, prefetch_after, set_bits};
use crate::random::Random;
use crate::scene::MAX_SPEED;

/// An error of velocity below this share of the speed is only rounding. It is not corrected, so a character that
/// walks straight on changes nothing but its position.
const NEGLIGIBLE: f32 = 1e-5;

pub struct Step<'a> {
    /// One for each crowd.
    pub behaviours: &'a [&'a Behaviour],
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
    /// These two are the whole chunk's, and may be empty.
    origins: &'a [RouteOrigin],
    alarms: &'a mut [Alarm],
}

/// What each lane takes from its [`Behaviour`].
#[derive(Clone, Copy)]
struct Limits<S: Simd> {
    acceleration: f32x8<S>,
    turn_rate: f32x8<S>,
    budget_radius: f32x8<S>,
    is_orbit: mask32x8<S>,
}

impl Step<'_> {
    /// Moves a chunk's characters, and collects in `sighting` those that avoidance needs.
    pub fn walk(&self, level: Level, chunk: &mut Bodies, sighting: &mut Sighting) {
        if chunk.movers.is_empty() {
            return sighting.add_obstacles(chunk.transforms, chunk.spaces, self.slab, self.margin);
        }
        let mut walk_groups = |groups: Groups| match groups.spaces.is_empty() {
            true => dispatch!(level, simd => self.walk_groups::<_, false>(simd, groups, sighting)),
            false => dispatch!(level, simd => self.walk_groups::<_, true>(simd, groups, sighting)),
        };
        let (members, last_members) = chunk.members.as_chunks();
        let (transforms, last_transforms) = chunk.transforms.as_chunks_mut();
        let (movers, last_movers) = chunk.movers.as_chunks_mut();
        let (spaces, last_spaces) = chunk.spaces.as_chunks();
        let (responses, last_responses) = chunk.responses.as_chunks_mut();
        let (origins, alarms) = (chunk.origins, &mut *chunk.alarms);
        walk_groups(Groups {
            first_row: 0,
            live: u64::MAX,
            members,
            transforms,
            movers,
            spaces,
            responses,
            origins,
            alarms,
        });

        // The characters after the last whole group are moved in a padded copy.
        let count = last_members.len();
        if count > 0 {
            let mut transforms = [padded(last_transforms)];
            let mut movers = [padded(last_movers)];
            let mut responses = (!last_responses.is_empty()).then(|| padded(last_responses));
            walk_groups(Groups {
                first_row: members.len() * GROUP,
                live: (1 << count) - 1,
                members: &[padded(last_members)],
                transforms: &mut transforms,
                movers: &mut movers,
                spaces: responses.map(|_| padded(last_spaces)).as_slice(),
                responses: responses.as_mut_slice(),
                origins,
                alarms,
            });
            last_transforms.copy_from_slice(&transforms[0][..count]);
            last_movers.copy_from_slice(&movers[0][..count]);
            responses.into_iter().for_each(|responses| last_responses.copy_from_slice(&responses[..count]));
        }
    }

    #[simd]
    fn walk_groups<S: Simd, const AVOIDS: bool>(&self, simd: S, mut groups: Groups, sighting: &mut Sighting) {
        let Some(first_members) = groups.members.first() else { return };
        let mut crowds = first_members.map(|member| member.crowd);
        let mut limits = self.limits(simd, &crowds);
        let mut turns = Turns::new(simd);
        let mut top_radius = f32x8::splat(simd, 0.0);
        let mut top_speed_squared = f32x8::splat(simd, 0.0);
        for (group, members) in groups.members.iter().enumerate() {
            prefetch_after(groups.members.as_flattened(), group * GROUP, GROUP);
            prefetch_after(groups.transforms.as_flattened(), group * GROUP, GROUP);
            prefetch_after(groups.movers.as_flattened(), group * GROUP, GROUP);
            prefetch_after(groups.spaces.as_flattened(), group * GROUP, GROUP);
            prefetch_after(groups.responses.as_flattened(), group * GROUP, GROUP);
            if members.iter().zip(crowds).fold(0, |changes, (member, crowd)| changes | (member.crowd ^ crowd))
                != 0
            {
                crowds = members.map(|member| member.crowd);
                limits = self.limits(simd, &crowds);
            }
            let [x, z, facing_x, facing_z] = gather(simd, &groups.transforms[group], |it| {
                [it.position.x, it.position.z, it.facing.x, it.facing.y]
            });
            let before = Vec2x8 {
                x: clamp_or_min(x, -MAX_COORDINATE, MAX_COORDINATE),
                z: clamp_or_min(z, -MAX_COORDINATE, MAX_COORDINATE),
            };
            let (movers, preferred_velocity) =
                self.prefer::<S, AVOIDS>(simd, &mut groups, group, before, &limits);
            let max_change = limits.acceleration * self.seconds;

            let (velocity, position) = if AVOIDS {
                let motion = Motion::of(
                    simd,
                    &movers,
                    preferred_velocity,
                    max_change,
                    self.seconds,
                    &mut groups.responses[group],
                );
                let Motion { velocity, is_movable, .. } = motion;
                let radius = f32x8::load_array(simd, groups.spaces[group].map(|space| space.radius));
                let radius = clamp_or_min(radius, 0.0, MAX_COORDINATE);
                let position = self.moved(before, motion.ground_velocity);
                let avoiders =
                    Avoiders { before, position, velocity, preferred_velocity, radius, is_movable };
                sighting.add_movers(
                    &avoiders,
                    groups.first_row + group * GROUP,
                    groups.live,
                    self.slab,
                    self.margin,
                );
                top_radius = top_radius.max(radius);
                top_speed_squared =
                    top_speed_squared.max(velocity.length_squared().max(preferred_velocity.length_squared()));
                (velocity, position)
            } else {
                let error_squared = (preferred_velocity - movers.velocity).length_squared();
                let is_settled =
                    error_squared.simd_le(preferred_velocity.length_squared() * NEGLIGIBLE.powi(2));
                let mut velocity = movers.velocity;
                if is_settled.any_false() {
                    velocity = Vec2x8::select(
                        is_settled,
                        velocity,
                        velocity.towards(preferred_velocity, max_change),
                    );
                }
                (velocity, self.moved(before, velocity))
            };

            if !(velocity - movers.velocity).is_zero().all_true() {
                (0..GROUP).for_each(|lane| groups.movers[group][lane].velocity = velocity.lane(lane));
            }
            let transforms = &mut groups.transforms[group];
            if (position.x.simd_ne(x) | position.z.simd_ne(z)).any_true() {
                for (lane, transform) in transforms.iter_mut().enumerate() {
                    (transform.position.x, transform.position.z) = (position.x[lane], position.z[lane]);
                }
            }
            // A character that is only being pushed keeps its facing.
            let may_turn =
                !velocity.is_zero() & !(preferred_velocity.is_zero() & mask32x8::splat(simd, AVOIDS));
            turns.add(
                group,
                Vec2x8 { x: facing_x, z: facing_z },
                velocity,
                may_turn,
                limits.turn_rate * self.seconds,
            );
            if turns.is_full() {
                turns.apply(groups.transforms);
            }
        }
        turns.apply(groups.transforms);
        if AVOIDS {
            let reach =
                Reach { radius: top_radius.reduce_max(), speed: top_speed_squared.reduce_max().sqrt() };
            sighting.reach = Some(sighting.reach.map_or(reach, |earlier| earlier.join(reach)));
        }
    }

    #[inline(always)]
    fn limits<S: Simd>(&self, simd: S, crowds: &[u16; GROUP]) -> Limits<S> {
        let [acceleration, turn_rate, budget_radius, is_orbit] = gather(simd, crowds, |&crowd| {
            let behaviour = self.behaviours[usize::from(crowd)];
            [
                behaviour.acceleration,
                behaviour.turn_rate,
                behaviour.budget_radius(),
                behaviour.is_orbit().into(),
            ]
        });
        Limits { acceleration, turn_rate, budget_radius, is_orbit: is_orbit.simd_ne(0.0) }
    }

    /// Twin of [`Behaviour::preferred_velocity`], which it calls for the cases that it does not cover.
    #[inline(always)]
    fn prefer<S: Simd, const AVOIDS: bool>(
        &self,
        simd: S,
        groups: &mut Groups,
        group: usize,
        position: Vec2x8<S>,
        limits: &Limits<S>,
    ) -> (Movers<S>, Vec2x8<S>) {
        let records = &mut groups.movers[group];
        let mut movers = Movers::load(simd, records);
        if self.is_first && movers.are(Mover::ARRIVED).any_true() {
            records.iter_mut().for_each(|mover| mover.set(Mover::ARRIVED, false));
        }
        let speed = clamp_or_min(movers.speed * movers.pace, 0.0, MAX_SPEED);
        let way = movers.goal - position;
        let distance = way.length();
        let has_route = !movers.are(Mover::USER_CONTROLLED);
        let stride = speed * self.seconds;
        let spends = has_route & distance.simd_lt(limits.budget_radius);
        let budget = spends.select(movers.distance_budget - stride, movers.distance_budget);

        let is_on_its_way = distance.simd_gt(stride.max(arrival_radius(AVOIDS)))
            & (distance * limits.acceleration).simd_gt(speed * speed)
            & budget.simd_ge(0.0);
        let is_at_rest = distance.simd_le(arrival_radius(AVOIDS)) & movers.are(Mover::RESTING);
        let is_covered = (is_on_its_way | is_at_rest) & !(has_route & limits.is_orbit);
        let heading = Vec2x8 { x: way.x / distance, z: way.z / distance };
        let mut preferred_velocity =
            Vec2x8::select(is_on_its_way, heading * speed, Vec2x8::splat(simd, Vec2::ZERO));

        let has_spent = spends & is_on_its_way & is_covered;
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
        (movers, preferred_velocity)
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
