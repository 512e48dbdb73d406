//! Keeps the target's feet on the ground, and still, wherever the source's are.
//!
//! Equal angles put a foot elsewhere if the hips are wider, the shin is shorter or the foot is longer. Copying the
//! source's scaled footprints instead would cross the legs of a wide character. So each foot stands beside the source's
//! by an offset that follows the angles while the foot moves, and is frozen while it is planted.

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};

use super::calibrate::{Evidence, Frames};
use super::figure::Figure;
use super::puppet::{Puppet, PuppetPose};
use crate::assets::assemble::median;
use crate::model::Bone;

// Lengths are in legs.
/// A foot within this height of the floor may be planted.
const CONTACT: f32 = 0.05;
/// Between these heights, a foot goes over from following the floor to following the angles.
const LIFTED: [f32; 2] = [0.1, 0.4];
/// A foot's offset catches up over about this much travel.
const CATCH_UP: f32 = 0.15;
/// No ankle stands higher than this above the ground.
const MAX_ANKLE: f32 = 0.3;

/// The shape of one foot.
#[derive(Clone, Copy)]
pub struct Sole {
    /// From the ankle to the toes, in the foot's frame.
    pub toes: Vec3,
}

impl Sole {
    /// A foot that has no toes is taken to be like `otherwise`.
    pub fn both(figure: &Figure, frames: &Frames, otherwise: Option<[Vec3; 2]>) -> [Self; 2] {
        let rest = figure.rest;
        [0, 1].map(|side| {
            let leg = &figure.legs[side];
            let own = leg.end.zip(figure.bones.get(Bone::Toes(leg.side))).map(|(foot, toes)| {
                frames.in_pose(&rest.model_from_nodes, foot).inverse()
                    * (rest.position(toes) - rest.position(foot))
            });
            let borrowed = otherwise.filter(|_| leg.end.is_some()).map(|toes| toes[side]);
            Self { toes: own.filter(|toes| toes.z > 0.0).or(borrowed).unwrap_or_default() }
        })
    }

    /// Where the ankle would be if a raised heel were put down. That point stays still through a whole step, while
    /// the foot rolls from its heel to its toes.
    pub fn as_if_flat(self, ankle: Vec3, frame: Quat) -> Vec3 {
        let left = frame * Vec3::X;
        let roll = frame * self.toes - Quat::from_rotation_y((-left.z).atan2(left.x)) * self.toes;
        // This fades in, so that a foot which tilts sideways does not jump between its two pivots.
        ankle + roll * (-roll.y / (0.05 * self.toes.length()).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
    }
}

/// The height of a standing ankle, if the figure stands on the ground at rest.
pub fn floor_at_rest(figure: &Figure, evidence: Evidence) -> Option<f32> {
    let ankle = lower_ankle(figure, &figure.rest.model_from_nodes);
    let is_grounded = (0.0..MAX_ANKLE * figure.leg_length()).contains(&ankle);
    let has_meshes = figure.rest.model.mesh_nodes().next().is_some() && !figure.rest.model.is_portable_motion;
    (evidence == Evidence::BindPose && (is_grounded || has_meshes)).then_some(ankle)
}

/// The height of a planted ankle in `poses`. If the feet never come near the ground, they are in the air.
pub fn floor_of_poses(figure: &Figure, poses: &[Vec<Affine3A>]) -> f32 {
    let mut heights: Vec<f32> = poses.iter().map(|pose| lower_ankle(figure, pose)).collect();
    let lowest = heights.iter().copied().fold(f32::MAX, f32::min);
    heights.retain(|&height| height <= lowest + CONTACT * figure.leg_length());
    let planted = median(heights).unwrap_or_default();
    if planted < MAX_ANKLE * figure.leg_length() { planted } else { 2.0 * CONTACT * figure.leg_length() }
}

fn lower_ankle(figure: &Figure, pose: &[Affine3A]) -> f32 {
    figure.legs[0].joints(pose)[2].y.min(figure.legs[1].joints(pose)[2].y)
}

/// One foot at one key, [as if flat](Sole::as_if_flat) and in the target's space.
#[derive(Clone, Copy)]
pub struct Step {
    source: Vec3,
    /// With the source's angles.
    target: Vec3,
}

pub struct Footing {
    soles: [Sole; 2],
    /// The height of the target's standing ankle.
    floor: f32,
    leg: f32,
    /// A floor that was estimated from noisy motion has planted feet a little above it and below it.
    is_floor_estimated: bool,
}

impl Footing {
    pub fn new(soles: [Sole; 2], floor: f32, leg: f32, is_floor_estimated: bool) -> Self {
        Self { soles, floor, leg, is_floor_estimated }
    }

    pub fn step(&self, puppet: &Puppet, pose: &PuppetPose, source_feet: [Vec3; 2]) -> [Step; 2] {
        [0, 1].map(|side| {
            let (ankle, frame) = puppet.foot(pose, side);
            Step { source: source_feet[side], target: self.soles[side].as_if_flat(ankle, frame) }
        })
    }

    /// For each key, how far each ankle must move.
    pub fn shifts(&self, times: &[f32], steps: &[[Step; 2]]) -> Vec<[Vec3; 2]> {
        let ground_velocity = self.ground_velocity(times, steps);
        let [left, right] = [0, 1].map(|side| {
            let steps: Vec<Step> = steps.iter().map(|both| both[side]).collect();
            let offsets = self.offsets(times, &steps, ground_velocity);
            steps.into_iter().zip(offsets).map(|(step, offset)| self.shift(step, offset))
        });
        left.zip(right).map(<[Vec3; 2]>::from).collect()
    }

    /// In a clip that walks in place, planted feet move with the ground.
    fn ground_velocity(&self, times: &[f32], steps: &[[Step; 2]]) -> Vec2 {
        let spans = times.windows(2).zip(steps.windows(2)).filter(|(span, _)| span[1] > span[0]);
        let planted = spans.filter_map(|(span, steps)| {
            let side = usize::from(steps[0][1].source.y < steps[0][0].source.y);
            let [from, to] = [steps[0][side].source, steps[1][side].source];
            (from.y.max(to.y) < self.floor + CONTACT * self.leg)
                .then(|| (to - from).xz() / (span[1] - span[0]))
        });
        let (x, z): (Vec<f32>, Vec<f32>) = planted.map(<(f32, f32)>::from).unzip();
        Vec2::new(median(x).unwrap_or_default(), median(z).unwrap_or_default())
    }

    /// At each key, the level offset from the source's foot to the target's.
    fn offsets(&self, times: &[f32], steps: &[Step], ground_velocity: Vec2) -> Vec<Vec2> {
        let by_angles: Vec<Vec2> = steps.iter().map(|step| (step.target - step.source).xz()).collect();
        let catch_up = |from: usize, to: usize| {
            let travel = steps[to].source - steps[from].source;
            let slip = (travel.xz() - ground_velocity * (times[to] - times[from])).extend(travel.y);
            1.0 - (-slip.length() / (CATCH_UP * self.leg)).exp()
        };
        // The mean of a pass in each direction neither lags nor leads.
        let last = steps.len() - 1;
        let mut forward = by_angles.clone();
        let mut backward = by_angles.clone();
        for key in 1..=last {
            forward[key] = forward[key - 1].lerp(by_angles[key], catch_up(key - 1, key));
            let key = last - key;
            backward[key] = backward[key + 1].lerp(by_angles[key], catch_up(key, key + 1));
        }
        let mut offsets: Vec<Vec2> = forward.into_iter().zip(backward).map(|(a, b)| a.midpoint(b)).collect();
        // A cycle must still close.
        if by_angles[0].distance(by_angles[last]) < 1e-3 * self.leg && times[last] > times[0] {
            let gap = offsets[last] - offsets[0];
            for (offset, time) in offsets.iter_mut().zip(times) {
                *offset -= gap * (time - times[0]) / (times[last] - times[0]);
            }
        }
        offsets
    }

    fn shift(&self, Step { source, target }: Step, offset: Vec2) -> Vec3 {
        let mut height = (source.y - self.floor) / self.leg;
        if self.is_floor_estimated && height < 0.0 {
            height = (height + CONTACT).min(0.0);
        }
        let goal = Vec3::new(source.x + offset.x, self.floor + height * self.leg, source.z + offset.y);
        let lifted = ((height - LIFTED[0]) / (LIFTED[1] - LIFTED[0])).clamp(0.0, 1.0);
        (goal - target) * (1.0 - lifted * lifted * (3.0 - 2.0 * lifted))
    }
}
