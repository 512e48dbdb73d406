//! How agents on a route walk among others: as measured pedestrians do.
//!
//! An agent picks a direction, away from those beside it and to the right of those who come towards it. Its speed is the
//! least of two: what Weidmann (1993) measured at the density ahead of it, and what keeps a time gap to whoever is in
//! its way, as in Tordeux, Chraibi and Seyfried's collision-free speed model (2016). Nobody pushes, so a queue does
//! not compress. Of two who block each other, the one in front may brush past, and two who meet head on squeeze past
//! each other, so nothing locks.

use fearless_simd::{f32x8, mask32x8, prelude::*};
use fearless_simd_macros::simd;

use super::grid::Grid;
use super::group::Group;
use super::neighbours::{Candidates, for_each_neighbour};
use super::reaction::{RELAXATION_RATE, Reaction, separating_drift};
use super::{Agent, Traits};
use crate::crowd::lanes::{TINY, Vec2x8, ramp};
use crate::gather::GROUP;

/// Lengths here hold for bodies of up to this radius. They grow with a larger one.
const BODY_RADIUS: f32 = 0.3;
/// An agent notices those within a disc, whose centre lies ahead of it.
const SIGHT_RADIUS: f32 = 1.7;
const SIGHT_AHEAD: f32 = 1.0;
/// Density is measured in a smaller disc, which lies ahead so that the front of a queue sets off briskly. Further
/// ahead, it would miss the crowd at a door, and doors would pass more people than measured ones do.
const DENSITY_RADIUS: f32 = 1.3;
const DENSITY_AHEAD: f32 = 0.6;
/// People walk in each other's wake, so that disc holds more of them than the corridor does on average.
const IN_LINE_CORRECTION: f32 = 0.78;
/// Weidmann's constants, in people for each square metre.
const WEIDMANN_SHAPE: f32 = 1.913;
const JAM_DENSITY: f32 = 5.4;
/// Density alone never slows an agent below this share of its speed.
const MIN_SPEED_SHARE: f32 = 0.15;
/// Those within this gap turn it away from them, by up to this much for each unit of its heading.
const REPULSION_METRES: f32 = 0.2;
const REPULSION: f32 = 0.8;
/// It steps aside from those whom it would pass by less than this gap, and this strongly.
const PASSING_METRES: f32 = 0.2;
const SIDESTEP: f32 = 0.3;
/// It passes one who comes towards it on the right, unless that is more than this many metres out of its way.
const KEEP_RIGHT: f32 = 0.25;
/// It judges others by their preferred velocities, and by this share of their actual ones. So it goes round a queue
/// a little, and does not overtake everyone who slows.
const ACTUAL_VELOCITY_SHARE: f32 = 0.3;
/// The seconds that it keeps behind another, and the share of that one's speed that it counts on.
const TIME_GAP: f32 = 0.3;
const TRUST: f32 = 0.8;
/// Another is in its way within this share of their two radii to either side.
const SHOULDER_SHARE: f32 = 0.8;
/// The share of their two radii by which it may brush into another.
const BRUSH_SHARE: f32 = 0.2;
/// Two who meet head on turn their shoulders: they overlap by this share of their radii, and slow each other to no
/// less than this share of their speeds. With less, a gate that is used both ways can lock.
const SQUEEZE_SHARE: f32 = 0.2;
const SQUEEZE_SPEED_SHARE: f32 = 0.6;
/// The rate, in 1/s, at which it takes on the velocity that it has picked, besides [`RELAXATION_RATE`].
const STIFFNESS: f32 = 4.0;

/// How far from its centre a pedestrian of this radius sees the rim of another.
pub fn sight_metres(radius: f32) -> f32 {
    (SIGHT_AHEAD + SIGHT_RADIUS) * (radius / BODY_RADIUS).max(1.0)
}

/// What a group's agents want before they look around.
struct Intent<S: Simd> {
    heading: Vec2x8<S>,
    speed: f32x8<S>,
    /// Of their bodies, against [`BODY_RADIUS`].
    scale: f32x8<S>,
}

/// Fills the reactions of the group's agents that are in `lanes`.
#[simd]
pub fn react<S: Simd>(
    simd: S,
    grid: &Grid,
    group: &Group<S>,
    candidates: &mut Candidates,
    seen: &mut Vec<Group<S>>,
    lanes: u64,
    reactions: &mut [Reaction],
) {
    let speed = group.preferred_velocity.length();
    let scale = (group.radius * BODY_RADIUS.recip()).max(1.0);
    let intent = Intent { heading: group.preferred_velocity * (speed + TINY).recip(), speed, scale };
    let (center, radius) = (group.position + intent.heading * (scale * SIGHT_AHEAD), scale * SIGHT_RADIUS);
    seen.clear();
    for_each_neighbour(
        simd,
        grid,
        group,
        candidates.find(simd, grid, group, center, radius),
        #[inline(always)]
        |other: &Agent| {
            let sight = radius + other.radius;
            (Vec2x8::splat(simd, other.position) - center).length_squared().simd_lt(sight * sight)
        },
        #[inline(always)]
        |other| seen.push(other),
    );

    let (direction, density, separation) = look_around(simd, group, &intent, seen);
    let share = f32x8::from_fn(simd, |lane| speed_share(density[lane]));
    let velocity = direction * (speed * share).min(speed_to_keep_gaps(simd, group, &intent, direction, seen));
    let push = velocity * (STIFFNESS + RELAXATION_RATE) - group.preferred_velocity * RELAXATION_RATE;
    for (lane, reaction) in (0..GROUP).zip(reactions).filter(|(lane, _)| lanes >> lane & 1 != 0) {
        *reaction =
            Reaction { stiffness: STIFFNESS, push: push.lane(lane), separation: separation.lane(lane) };
    }
}

/// The direction to walk in, the density ahead, and the drift that undoes overlaps.
#[inline(always)]
fn look_around<S: Simd>(
    simd: S,
    group: &Group<S>,
    intent: &Intent<S>,
    seen: &[Group<S>],
) -> (Vec2x8<S>, f32x8<S>, Vec2x8<S>) {
    let Intent { heading, speed, scale } = *intent;
    let (zero, one) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0));
    let (mut crowding, mut sidestep) = (zero, zero);
    let (mut repulsion, mut separation) = (Vec2x8 { x: zero, z: zero }, Vec2x8 { x: zero, z: zero });
    let mut coincides = mask32x8::splat(simd, false);
    let per_scale = scale.recip();
    for other in seen {
        let is_other = group.rank.simd_ne(other.rank);
        let offset = other.position - group.position;
        let distance = offset.length();
        let toward = offset * (distance + TINY).recip();
        let touching = group.radius + other.radius;
        let gap = distance - touching;
        crowding +=
            is_other.select(kernel((offset * per_scale - heading * DENSITY_AHEAD).length_squared()), zero);

        // Those behind do the avoiding, so they count less.
        let nearness = ramp(one - gap * per_scale * REPULSION_METRES.recip());
        repulsion = repulsion - toward * (nearness * nearness * toward.dot(heading).mul_add(0.4, 0.6));

        let (ahead, to_the_right) = (offset.dot(heading), offset.dot(heading.right()));
        // 0 for one who walks as it does, 1 for one who stands, and 2 for one who comes towards it.
        let closing = (one
            - (other.preferred_velocity
                + (other.velocity - other.preferred_velocity) * ACTUAL_VELOCITY_SHARE)
                .dot(heading)
                / (speed + TINY))
            .clamp(0.0, 2.0);
        let in_the_way = ramp((one - to_the_right.abs() / (touching + scale * PASSING_METRES)) * 2.0);
        let imminence = ramp(one - (ahead - touching) * per_scale * (SIGHT_AHEAD + SIGHT_RADIUS).recip())
            * ramp(ahead * 4.0);
        let side = one.copysign((closing - 1.0).max(0.1) * scale * KEEP_RIGHT - to_the_right);
        sidestep += side * closing * in_the_way * imminence;

        let overlap = (gap + opposition(group, other) * touching * SQUEEZE_SHARE).min(zero);
        separation = separation + toward * (overlap * other.is(Traits::MOVABLE).select(one * 0.5, one));
        coincides |= is_other & distance.simd_eq(zero);
    }
    let wish = heading + repulsion * REPULSION + heading.right() * (sidestep * SIDESTEP).clamp(-1.0, 1.0);
    // Nobody walks backward.
    let wish = wish + heading * (-wish.dot(heading) + 0.1).max(zero);
    let density = (crowding + kernel(one * DENSITY_AHEAD.powi(2)))
        * (IN_LINE_CORRECTION * 3.0 / std::f32::consts::PI / DENSITY_RADIUS.powi(2));
    (wish * (wish.length() + TINY).recip(), density, separating_drift(simd, group, separation, coincides))
}

/// How far another wants to go against it: 1 head on, and 0 from a right angle on. It is gradual, so that two who come
/// to a door from both sides do not squeeze into each other.
#[inline(always)]
fn opposition<S: Simd>(group: &Group<S>, other: &Group<S>) -> f32x8<S> {
    let (own, its) = (group.preferred_velocity, other.preferred_velocity);
    ramp(-own.dot(its) / ((own.length_squared() * its.length_squared()).sqrt() + TINY))
}

/// How much someone at this squared distance from the centre of the disc adds to the density.
#[inline(always)]
fn kernel<S: Simd>(squared_metres: f32x8<S>) -> f32x8<S> {
    let nearness = (-squared_metres * DENSITY_RADIUS.powi(-2) + 1.0).max(0.0);
    nearness * nearness
}

fn speed_share(density: f32) -> f32 {
    let measured = 1.0 - (-WEIDMANN_SHAPE * (density.recip() - JAM_DENSITY.recip())).exp();
    measured.max(MIN_SPEED_SHARE)
}

#[inline(always)]
fn speed_to_keep_gaps<S: Simd>(
    simd: S,
    group: &Group<S>,
    intent: &Intent<S>,
    direction: Vec2x8<S>,
    seen: &[Group<S>],
) -> f32x8<S> {
    let zero = f32x8::splat(simd, 0.0);
    let mut speed = intent.speed;
    for other in seen {
        let offset = other.position - group.position;
        let (ahead, aside) = (offset.dot(direction), offset.dot(direction.right()));
        let touching = group.radius + other.radius;
        let is_in_the_way = ahead.simd_gt(zero) & aside.abs().simd_lt(touching * SHOULDER_SHARE);
        let free_metres = ahead - (touching * touching - aside * aside).max(zero).sqrt();
        // Along the mean of their preferred ways, exactly one of two is in front.
        let is_in_front = offset.dot(group.preferred_velocity + other.preferred_velocity).simd_le(zero);
        let may_brush = other.is(Traits::MOVABLE) & (is_in_front | !other.is(Traits::WALKS));
        let allowed = (free_metres + may_brush.select(touching * BRUSH_SHARE, zero)) * TIME_GAP.recip()
            + other.velocity.dot(direction).max(zero) * TRUST;
        let allowed = allowed.max(intent.speed * (opposition(group, other) * SQUEEZE_SPEED_SHARE));
        speed = is_in_the_way.select(speed.min(allowed), speed);
    }
    speed.max(zero)
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use glam::Vec2;

    use super::*;
    use crate::crowd::avoid::motley;

    /// The velocity that an agent picks, from a look at everyone.
    fn plain(agents: &[Agent], own: usize) -> Vec2 {
        let (agent, ramp) = (agents[own], |value: f32| value.clamp(0.0, 1.0));
        let (heading, speed) = agent.preferred_velocity.normalize_and_length();
        let scale = (agent.radius / BODY_RADIUS).max(1.0);
        let weight = |offset: Vec2| {
            (1.0 - (offset / scale).distance_squared(heading * DENSITY_AHEAD) / DENSITY_RADIUS.powi(2))
                .max(0.0)
                .powi(2)
        };
        let height = |it: &Agent| it.traits >> Traits::HEIGHT_SHIFT;
        let others = agents[..own]
            .iter()
            .chain(&agents[own + 1..])
            .map(|other| (other, other.position - agent.position));
        let seen = others.filter(|(other, offset)| {
            offset.distance(heading * scale * SIGHT_AHEAD) < scale * SIGHT_RADIUS + other.radius
                && height(other).abs_diff(height(&agent)) < Traits::FLOOR_EIGHTHS
        });
        let (mut wish, mut sidestep, mut crowding) = (heading, 0.0, weight(Vec2::ZERO));
        for (other, offset) in seen.clone() {
            let (touching, toward) = (agent.radius + other.radius, offset.normalize());
            crowding += weight(offset);
            let nearness = ramp(1.0 - (offset.length() - touching) / scale / REPULSION_METRES);
            wish -= toward * nearness.powi(2) * (0.6 + 0.4 * toward.dot(heading)) * REPULSION;
            let (ahead, right) = (offset.dot(heading), offset.dot(heading.perp()));
            let closing = (1.0
                - other.preferred_velocity.lerp(other.velocity, ACTUAL_VELOCITY_SHARE).dot(heading) / speed)
                .clamp(0.0, 2.0);
            let side = ((closing - 1.0).max(0.1) * scale * KEEP_RIGHT - right).signum();
            let imminence =
                ramp(1.0 - (ahead - touching) / scale / (SIGHT_AHEAD + SIGHT_RADIUS)) * ramp(4.0 * ahead);
            sidestep += side
                * closing
                * imminence
                * ramp(2.0 - 2.0 * right.abs() / (touching + scale * PASSING_METRES));
        }
        wish += heading.perp() * (sidestep * SIDESTEP).clamp(-1.0, 1.0);
        let direction = (wish + heading * (0.1 - wish.dot(heading)).max(0.0)).normalize();
        let limits = seen.filter_map(|(other, offset)| {
            let (ahead, aside, touching) =
                (offset.dot(direction), offset.perp_dot(direction), agent.radius + other.radius);
            let is_in_front = offset.dot(agent.preferred_velocity + other.preferred_velocity) <= 0.0;
            let may_brush = other.is(Traits::MOVABLE) && (is_in_front || !other.is(Traits::WALKS));
            let metres = ahead - (touching.powi(2) - aside.powi(2)).sqrt()
                + f32::from(may_brush) * touching * BRUSH_SHARE;
            let least = speed
                * SQUEEZE_SPEED_SHARE
                * ramp(-heading.dot(other.preferred_velocity.normalize_or_zero()));
            (ahead > 0.0 && aside.abs() < touching * SHOULDER_SHARE)
                .then(|| (metres / TIME_GAP + TRUST * other.velocity.dot(direction).max(0.0)).max(least))
        });
        let density = crowding * IN_LINE_CORRECTION * 3.0 / std::f32::consts::PI / DENSITY_RADIUS.powi(2);
        direction * limits.fold(speed * speed_share(density), f32::min).max(0.0)
    }

    #[test]
    fn grid_and_simd_pick_the_same_velocities_as_a_look_at_everyone_on_the_same_floor() {
        let mut agents = motley(900, 25.0, 1);
        for (index, agent) in agents.iter_mut().enumerate() {
            agent.traits |= Traits::PEDESTRIAN | Traits::of_height((index % 3) as f32 * 0.6);
        }
        let mut grid = Grid::default();
        grid.sort(&[&agents]);
        grid.has_floors = true;
        for level in crate::simd::levels() {
            let mut reactions = vec![Reaction::default(); agents.len()];
            dispatch!(level, simd => crate::crowd::avoid::react(simd, &grid, 0, &mut reactions));
            for (rank, agent) in grid.agents().iter().enumerate().filter(|(_, agent)| agent.is(Traits::WALKS))
            {
                let fast = (reactions[rank].push + agent.preferred_velocity * RELAXATION_RATE)
                    / (STIFFNESS + RELAXATION_RATE);
                let plain = plain(grid.agents(), rank);
                assert!(fast.distance(plain) < 2e-3, "{fast} is not {plain}");
            }
        }
    }
}
