//! What its neighbours ask of an agent, summed eight neighbours at a time.

use fearless_simd::{f32x8, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec2;
use rayon::prelude::*;

use super::grid::Grid;
use super::{Agent, TASK};

const LANES: usize = 8;

/// The gap, in metres, at which an agent notices someone behind it.
const SIGHT_BEHIND: f32 = 0.7;
/// Seconds of its own travel by which it sees further ahead.
const SIGHT_SECONDS: f32 = 2.0;
/// Bounds the search, in metres.
const LONGEST_SIGHT: f32 = 16.0;
/// The gap, in metres, that agents like to leave as they pass.
const CLEARANCE: f32 = 0.2;
/// Agents pass on the right unless that is this many metres out of their way. It breaks every mirror symmetry.
const KEEP_RIGHT: f32 = 0.08;
/// Added to the time until the closest approach, which bounds the urgency.
const REACTION_SECONDS: f32 = 0.25;
/// The dodge is `shortfall * (EARLY_DODGE / t + LATE_DODGE / t²)`. The first term outweighs the pull back on course.
const EARLY_DODGE: f32 = 6.0;
const LATE_DODGE: f32 = 4.0;
/// An agent on a collision course brakes so as not to close the gap within this time.
const HEADWAY_SECONDS: f32 = 0.35;
/// Deceleration for each m/s by which it closes faster than that.
const BRAKE_RATE: f32 = 30.0;
/// Keeps divisions finite, in metres or m/s.
const TINY: f32 = 1e-6;

/// The sum of what an agent's neighbours ask of it.
#[derive(Debug, Default)]
pub struct Influence {
    /// Acceleration across the relative velocities, to miss them.
    pub dodge: Vec2,
    /// Acceleration straight away from those that close in too fast.
    pub brake: Vec2,
    /// How fast those accelerations fall as the velocity follows them, in 1/s.
    pub stiffness: f32,
    /// The displacement that would undo the agent's share of its overlaps.
    pub separation: Vec2,
    /// Someone else is on the very same spot, which gives no direction to part in.
    pub coincides: bool,
}

/// The disc that an agent watches. It lies mostly ahead, since whoever comes from behind does the avoiding.
struct View {
    /// From the agent to the disc's centre.
    ahead: Vec2,
    radius: f32,
}

impl View {
    #[inline(always)]
    fn of(agent: &Agent) -> Self {
        let ahead = (agent.velocity * (SIGHT_SECONDS / 2.0)).clamp_length_max(LONGEST_SIGHT / 2.0);
        Self { ahead, radius: ahead.length() + agent.radius + SIGHT_BEHIND }
    }
}

/// The part of the avoiding that others do for this agent.
fn share_left_to_others(agent: &Agent) -> f32 {
    if agent.walks() { 0.5 } else { 1.0 }
}

/// What agents see of each other, in the grid's order. Each column is padded, so a load may start at any slot.
#[derive(Default)]
pub struct Bodies {
    x: Vec<f32>,
    z: Vec<f32>,
    velocity_x: Vec<f32>,
    velocity_z: Vec<f32>,
    radius: Vec<f32>,
    share: Vec<f32>,
}

impl Bodies {
    pub fn gather(&mut self, agents: &[Agent], order: &[u32]) {
        let Self { x, z, velocity_x, velocity_z, radius, share } = self;
        let [x, z, velocity_x, velocity_z, radius, share] = [x, z, velocity_x, velocity_z, radius, share].map(|column| {
            column.resize(order.len() + LANES, 0.0);
            &mut column[..order.len()]
        });
        (order, x, z, velocity_x, velocity_z, radius, share).into_par_iter().with_min_len(TASK).for_each(
            |(&index, x, z, velocity_x, velocity_z, radius, share)| {
                let agent = &agents[index as usize];
                (*x, *z) = agent.position.into();
                (*velocity_x, *velocity_z) = agent.velocity.into();
                (*radius, *share) = (agent.radius, share_left_to_others(agent));
            },
        );
    }

    /// The influence on the `agent` in `slot`.
    #[simd]
    pub fn influence<S: Simd>(&self, simd: S, grid: &Grid, agent: &Agent, slot: usize) -> Influence {
        let view = View::of(agent);
        let zero = f32x8::splat(simd, 0.0);
        let one = f32x8::splat(simd, 1.0);
        let lane = f32x8::from_fn(simd, |lane| lane as f32);
        let [mut dodge_x, mut dodge_z, mut brake_x, mut brake_z] = [zero; 4];
        let [mut separation_x, mut separation_z, mut stiffness, mut on_the_spot] = [zero; 4];

        let reach = view.radius + grid.largest_radius();
        grid.for_each_run(agent.position + view.ahead, reach, slot, #[inline(always)] |run| {
            for first in run.clone().step_by(LANES) {
                let load = |column: &[f32]| f32x8::from_slice(simd, &column[first..first + LANES]);

                // Who is in view? The rest get no offset, and so ask for nothing, like the agent itself.
                let (x, z, radius) = (load(&self.x) - agent.position.x, load(&self.z) - agent.position.y, load(&self.radius));
                let (view_x, view_z, view_radius) = (x - view.ahead.x, z - view.ahead.y, radius + view.radius);
                let attention = one - (view_x * view_x + view_z * view_z) / (view_radius * view_radius);
                let seen = attention.simd_gt(zero) & lane.simd_lt((run.end - first) as i32 as f32);
                let (x, z) = (seen.select(x, zero), seen.select(z, zero));
                let share = seen.select(load(&self.share), zero);
                let distance = (x * x + z * z).sqrt();
                on_the_spot += (seen & distance.simd_eq(zero)).select(one, zero);

                // The closest approach, if both keep their velocities.
                let closing_x = f32x8::splat(simd, agent.velocity.x) - load(&self.velocity_x);
                let closing_z = f32x8::splat(simd, agent.velocity.y) - load(&self.velocity_z);
                let speed = (closing_x * closing_x + closing_z * closing_z).sqrt() + TINY;
                let per_speed = one / speed;
                let (forward_x, forward_z) = (closing_x * per_speed, closing_z * per_speed);
                let along = x * forward_x + z * forward_z;
                let to_the_right = z * forward_x - x * forward_z;
                let touching = radius + agent.radius;
                let side = one.copysign(f32x8::splat(simd, KEEP_RIGHT) - to_the_right);
                let shortfall = (touching + CLEARANCE + side * to_the_right).max(zero);

                // Dodge, fading in at the edge of the view and out as the two draw level.
                let ahead = along.max(zero);
                let urgency = speed / (ahead + speed * REACTION_SECONDS);
                let fade = (attention * 3.0).min(ahead * 3.0).clamp(zero, one);
                let dodge = share * fade * shortfall * side * urgency * (urgency * LATE_DODGE + EARLY_DODGE);
                dodge_x -= dodge * forward_z;
                dodge_z += dodge * forward_x;

                // Brake, as far as the dodge is failing.
                let per_distance = one / (distance + TINY);
                let (toward_x, toward_z) = (x * per_distance, z * per_distance);
                let gap = distance - touching;
                let excess = (toward_x * closing_x + toward_z * closing_z - gap * HEADWAY_SECONDS.recip()).max(zero);
                let rate = share * (shortfall * (BRAKE_RATE / CLEARANCE)).min(BRAKE_RATE);
                brake_x -= rate * excess * toward_x;
                brake_z -= rate * excess * toward_z;
                stiffness += (excess.simd_gt(zero) & distance.simd_gt(zero)).select(rate, zero);

                let overlap = share * gap.min(zero);
                separation_x += overlap * toward_x;
                separation_z += overlap * toward_z;
            }
        });

        Influence {
            dodge: Vec2::new(dodge_x.reduce_sum(), dodge_z.reduce_sum()),
            brake: Vec2::new(brake_x.reduce_sum(), brake_z.reduce_sum()),
            stiffness: stiffness.reduce_sum(),
            separation: Vec2::new(separation_x.reduce_sum(), separation_z.reduce_sum()),
            coincides: on_the_spot.reduce_sum() > 1.0,
        }
    }
}
