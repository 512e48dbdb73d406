//! How agents on a route walk among others: as measured pedestrians do.
//!
//! An agent picks a direction, away from those beside it and to the right of those who come towards it. Its speed is the
//! least of two: what Weidmann (1993) measured at the density ahead of it, and what keeps a time gap to whoever is in
//! its way, as in Tordeux, Chraibi and Seyfried's collision-free speed model (2016). Nobody pushes, so a queue does
//! not compress. Of two who block each other, the one in front may brush past, so nothing locks.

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
/// Density is measured in a smaller disc.
const DENSITY_RADIUS: f32 = 1.2;
const DENSITY_AHEAD: f32 = 0.5;
/// Weidmann's constants, in people for each square metre.
const WEIDMANN_SHAPE: f32 = 1.913;
const JAM_DENSITY: f32 = 5.4;
/// Density alone never slows an agent below this share of its speed.
const MIN_SPEED_SHARE: f32 = 0.15;
/// The rate, in 1/s, at which it takes on the velocity that it has picked, besides [`RELAXATION_RATE`].
const STIFFNESS: f32 = 4.0;

fn tune(index: usize) -> f32 {
    static VALUES: std::sync::LazyLock<Vec<f32>> = std::sync::LazyLock::new(|| {
        std::env::var("TUNE").unwrap_or("0.45 1.2 0.3 1.0 0.25 0.2 0.3 0.9 1.2 0.0".into()).split(' ').map(|it| it.parse().unwrap()).collect()
    });
    VALUES[index]
}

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
        *reaction = Reaction { stiffness: STIFFNESS, push: push.lane(lane), separation: separation.lane(lane) };
    }
}

/// The direction to walk in, the density ahead, and the drift that undoes overlaps.
#[inline(always)]
fn look_around<S: Simd>(simd: S, group: &Group<S>, intent: &Intent<S>, seen: &[Group<S>]) -> (Vec2x8<S>, f32x8<S>, Vec2x8<S>) {
    let Intent { heading, speed, scale } = *intent;
    let (zero, one) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0));
    let (mut crowding, mut sidestep) = (zero, zero);
    let (mut repulsion, mut separation) = (Vec2x8 { x: zero, z: zero }, Vec2x8 { x: zero, z: zero });
    let mut coincides = mask32x8::splat(simd, false);
    let per_scale = scale.recip();
    let (range, keep_right, margin) = (tune(2), tune(4), tune(6));
    for other in seen {
        let is_other = group.rank.simd_ne(other.rank);
        let offset = other.position - group.position;
        let distance = offset.length();
        let toward = offset * (distance + TINY).recip();
        let touching = group.radius + other.radius;
        let gap = distance - touching;
        crowding += is_other.select(kernel((offset * per_scale - heading * DENSITY_AHEAD).length_squared()), zero);

        // Those behind do the avoiding, so they count less.
        let nearness = ramp(one - gap * per_scale * range.recip());
        repulsion = repulsion - toward * (nearness * nearness * toward.dot(heading).mul_add(0.4, 0.6));

        let (ahead, to_the_right) = (offset.dot(heading), offset.dot(heading.right()));
        // 0 for one who walks as it does, 1 for one who stands, and 2 for one who comes towards it.
        let closing = (one - other.preferred_velocity.dot(heading) / (speed + TINY)).clamp(0.0, 2.0);
        let in_the_way = ramp((one - to_the_right.abs() / (touching + scale * margin)) * 2.0);
        let imminence = ramp(one - (ahead - touching) * per_scale * (SIGHT_AHEAD + SIGHT_RADIUS).recip()) * ramp(ahead * 4.0);
        let side = one.copysign((closing - 1.0).max(0.1) * scale * keep_right - to_the_right);
        sidestep += side * closing * in_the_way * imminence;

        separation = separation + toward * (gap.min(zero) * other.is(Traits::MOVABLE).select(one * 0.5, one));
        coincides |= is_other & distance.simd_eq(zero);
    }
    let wish = heading + repulsion * tune(1) + heading.right() * (sidestep * tune(3) * 0.5).clamp(-tune(8), tune(8));
    // Nobody walks backward.
    let wish = wish + heading * (-wish.dot(heading) + 0.1).max(zero);
    let density = (crowding + kernel(one * DENSITY_AHEAD.powi(2))) * (3.0 / std::f32::consts::PI / DENSITY_RADIUS.powi(2));
    (wish * (wish.length() + TINY).recip(), density, separating_drift(simd, group, separation, coincides))
}

/// How much someone at this squared distance from the centre of the disc adds to the density.
#[inline(always)]
fn kernel<S: Simd>(squared_metres: f32x8<S>) -> f32x8<S> {
    let nearness = (-squared_metres * DENSITY_RADIUS.powi(-2) + 1.0).max(0.0);
    nearness * nearness
}

/// An agent with nobody near counts only itself, and keeps all of its speed.
fn speed_share(density: f32) -> f32 {
    const ALONE: f32 = 0.453;
    const SHARE_ALONE: f32 = 0.979;
    if density <= ALONE {
        return 1.0;
    }
    let measured = 1.0 - (-WEIDMANN_SHAPE * (density.recip() - JAM_DENSITY.recip())).exp();
    (measured / SHARE_ALONE).clamp(MIN_SPEED_SHARE, 1.0)
}

#[inline(always)]
fn speed_to_keep_gaps<S: Simd>(simd: S, group: &Group<S>, intent: &Intent<S>, direction: Vec2x8<S>, seen: &[Group<S>]) -> f32x8<S> {
    let zero = f32x8::splat(simd, 0.0);
    let mut speed = intent.speed;
    let (seconds, give, width, follow) = (tune(0), tune(5), tune(7), tune(9));
    for other in seen {
        let offset = other.position - group.position;
        let (ahead, aside) = (offset.dot(direction), offset.dot(direction.right()));
        let touching = group.radius + other.radius;
        let is_in_the_way = ahead.simd_gt(zero) & aside.abs().simd_lt(touching * width);
        let free_metres = ahead - (touching * touching - aside * aside).max(zero).sqrt();
        // Along the mean of their preferred ways, exactly one of two is in front.
        let is_in_front = offset.dot(group.preferred_velocity + other.preferred_velocity).simd_le(zero);
        let may_brush = other.is(Traits::MOVABLE) & (is_in_front | !other.is(Traits::WALKS));
        let allowed = (free_metres + may_brush.select(touching * give, zero)) * seconds.recip() + other.velocity.dot(direction).max(zero) * follow;
        speed = is_in_the_way.select(speed.min(allowed), speed);
    }
    speed.max(zero)
}
