//! Finds how each bone's frame lies in the bone's own space.
//!
//! A pose in which the rig is known to stand tells all. A file of clips may have none, and then its motion is the
//! evidence: knees and elbows show their hinges as they bend, and a foot lies flat where it is lowest.

use std::collections::HashMap;

use glam::{Affine3A, Mat3, Quat, Vec3, Vec4};

use super::figure::{Figure, Limb};
use crate::assets::assemble::curves::decompose;
use crate::assets::assemble::rest::along_axes;
use crate::model::{Bone, Finger, Side};

/// The sine of the bend from which an elbow or a knee shows its hinge.
const MIN_BEND: f32 = 0.17;
/// The weight of a pose in which it does not.
const STRAIGHT_WEIGHT: f32 = 1e-4;
/// In radians: how far a trunk bone's frame is moved to lie along its axes, and a foot's to lie flat.
const MAX_SNAP: f32 = 0.45;
const MAX_FLATTENING: f32 = 0.8;

/// What a rig's pose at rest is known to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// It stands, with its soles flat.
    BindPose,
    /// It stands, but its feet may follow legs that are spread. That is the zero pose of a capture.
    ZeroPose,
    /// It may be any frame of a clip.
    Nothing,
}

impl Evidence {
    pub fn of(figure: &Figure) -> Self {
        let model = figure.rest.model;
        match model.skins.is_empty() && model.forward.is_none() {
            true if !stands_symmetrically(figure) => Self::Nothing,
            true if model.is_portable_motion => Self::ZeroPose,
            _ => Self::BindPose,
        }
    }
}

/// For each node of the figure, the rotation from its frame to its own space.
pub struct Frames(HashMap<usize, Quat>);

impl Frames {
    /// `poses` are samples of the figure's motion. There must be some unless the evidence is a bind pose.
    pub fn new(figure: &Figure, evidence: Evidence, poses: &[Vec<Affine3A>]) -> Self {
        let is_standing = evidence != Evidence::Nothing;
        let mut sums: HashMap<usize, Vec4> = HashMap::new();
        for pose in if is_standing { std::slice::from_ref(&figure.rest.model_from_nodes) } else { poses } {
            for (node, frame, weight) in (Sighting { figure, pose, is_standing, found: Vec::new() }).frames()
            {
                let in_node = Vec4::from(rotation_of(pose, node).inverse() * frame);
                let sum = sums.entry(node).or_default();
                *sum += in_node * weight.copysign(sum.dot(in_node));
            }
        }
        let means = sums.into_iter().map(|(node, sum)| (node, Quat::from_vec4(sum.normalize_or(Vec4::W))));
        let mut frames = Self(means.collect());
        if !is_standing {
            frames.snap_trunk(figure);
        }
        if evidence != Evidence::BindPose {
            figure.legs.iter().for_each(|leg| frames.flatten_foot(figure, leg, poses));
        }
        frames
    }

    pub fn in_pose(&self, pose: &[Affine3A], node: usize) -> Quat {
        rotation_of(pose, node) * self.0[&node]
    }

    /// Riggers give a trunk's bones one axis across the body. If the hips show that they did, the nearest axes are
    /// better than a mean over the motion, which takes a stoop or a sideways glance for the neutral pose.
    fn snap_trunk(&mut self, figure: &Figure) {
        if (self.0[&figure.spine[0]] * Vec3::X).abs().max_element() > 0.999 {
            for node in figure.spine.iter().chain(&figure.neck) {
                let snapped = along_axes(self.0[node]);
                self.0.extend((snapped.angle_between(self.0[node]) < MAX_SNAP).then_some((*node, snapped)));
            }
        }
    }

    fn flatten_foot(&mut self, figure: &Figure, leg: &Limb, poses: &[Vec<Affine3A>]) {
        let Some(foot) = leg.end else { return };
        let toes = figure.bones.get(Bone::Toes(leg.side));
        let shin = |pose: &[Affine3A]| leg.joints(pose)[1] - leg.joints(pose)[2];
        // Heel and toes are both down, under a shin that leans little.
        let lift = |pose: &[Affine3A]| {
            pose[foot].translation.y + pose[toes.unwrap_or(foot)].translation.y - 0.2 * shin(pose).y
        };
        let upright = poses.iter().filter(|pose| shin(pose).normalize_or_zero().y > 0.7);
        let Some(pose) = upright.min_by(|a, b| lift(a).total_cmp(&lift(b))) else { return };
        let estimate = self.in_pose(pose, foot);
        let flat = flat_foot(pose, foot, toes, estimate);
        if flat.angle_between(estimate) < MAX_FLATTENING {
            self.0.extend(
                toes.into_iter().chain([foot]).map(|node| (node, rotation_of(pose, node).inverse() * flat)),
            );
        }
    }
}

/// What one pose shows of the frames.
struct Sighting<'a> {
    figure: &'a Figure<'a>,
    pose: &'a [Affine3A],
    is_standing: bool,
    /// Each node, its frame, and how sure that is.
    found: Vec<(usize, Quat, f32)>,
}

impl Sighting<'_> {
    fn frames(mut self) -> Vec<(usize, Quat, f32)> {
        let figure = self.figure;
        let [hips, chest] = self.trunk();
        for arm in &figure.arms {
            self.found.extend(figure.bones.get(Bone::Shoulder(arm.side)).map(|node| (node, chest, 1.0)));
            let forearm = self.limb(arm, chest, [arm.side.outward(), Vec3::Z]);
            self.hand(arm, forearm);
        }
        for leg in &figure.legs {
            let shin = self.limb(leg, hips, [Vec3::NEG_Y, Vec3::NEG_Z]);
            let toes = figure.bones.get(Bone::Toes(leg.side));
            let foot = leg
                .end
                .filter(|_| self.is_standing)
                .map_or(shin, |foot| flat_foot(self.pose, foot, toes, hips));
            self.found.extend(leg.end.into_iter().chain(toes).map(|node| (node, foot, 1.0)));
        }
        self.found
    }

    fn position(&self, node: usize) -> Vec3 {
        self.pose[node].translation.into()
    }

    /// Returns the frames of the hips and the chest. A standing trunk is level, so each rig keeps its own posture.
    fn trunk(&mut self) -> [Quat; 2] {
        let Figure { spine, neck, arms, legs, .. } = self.figure;
        let leftward = |[left, right]: &[Limb; 2]| {
            (self.position(left.upper) - self.position(right.upper)).normalize_or(Vec3::X)
        };
        let [hip_line, shoulder_line] = [leftward(legs), leftward(arms)];
        let mut frames = vec![Quat::from_rotation_y((-hip_line.z).atan2(hip_line.x)); spine.len()];
        if !self.is_standing {
            let shoulders = self.position(arms[0].upper).midpoint(self.position(arms[1].upper));
            let trunk = shoulders - self.figure.pelvis(self.pose);
            for (place, frame) in frames.iter_mut().enumerate() {
                let above = spine[place..]
                    .iter()
                    .chain(neck)
                    .map(|&node| self.position(node) - self.position(spine[place]));
                let up = above.into_iter().find(|up| up.length() > 0.1 * trunk.length()).unwrap_or(trunk);
                let across = hip_line.lerp(shoulder_line, place as f32 / (spine.len() - 1).max(1) as f32);
                let aligned = if place == 0 {
                    align([Vec3::X, Vec3::Y], [across, up])
                } else {
                    align([Vec3::Y, Vec3::X], [up, across])
                };
                *frame = aligned.unwrap_or(*frame);
            }
        }
        let chest = frames[spine.len() - 1];
        let all = spine.iter().chain(neck).zip(frames.iter().copied().chain(std::iter::repeat(chest)));
        self.found.extend(all.map(|(&node, frame)| (node, frame, 1.0)));
        [frames[0], chest]
    }

    /// In a T pose the limb points `along`, and its lower half folds towards `fold`. Returns the lower half's frame.
    fn limb(&mut self, limb: &Limb, trunk: Quat, [along, fold]: [Vec3; 2]) -> Quat {
        let [root, middle, tip] = limb.joints(self.pose);
        let [upper, lower] = [middle - root, tip - middle].map(Vec3::normalize_or_zero);
        let hinge = upper.cross(lower);
        let hinged = |direction| align([along, along.cross(fold)], [direction, hinge]);
        let (frames, weight) = match hinged(upper).zip(hinged(lower)) {
            Some(frames) if !self.is_standing && hinge.length() > MIN_BEND => {
                (frames.into(), hinge.length_squared())
            }
            _ => {
                let upper = swing(trunk, along, upper);
                ([upper, swing(upper, along, lower)], STRAIGHT_WEIGHT)
            }
        };
        self.found.extend([(limb.upper, frames[0], weight), (limb.lower, frames[1], weight)]);
        frames[1]
    }

    /// In a T pose the palm faces down, so the index finger is ahead of the little one.
    fn hand(&mut self, arm: &Limb, forearm: Quat) {
        let along = arm.side.outward();
        let bones = self.figure.bones;
        let knuckle = |finger| Some(self.position(bones.get(Bone::Finger(arm.side, finger, 0))?));
        let by_knuckles = || {
            let [index, little] = [knuckle(Finger::Index)?, knuckle(Finger::Little)?];
            align([along, Vec3::Z], [index.midpoint(little) - self.position(arm.end?), index - little])
        };
        let hand = by_knuckles().unwrap_or(forearm);
        self.found.extend(arm.end.map(|node| (node, hand, 1.0)));
        for finger in Finger::ALL {
            let joint = |number| bones.get(Bone::Finger(arm.side, finger, number));
            let mut frame = hand;
            for (node, next) in
                (0..Finger::JOINTS).filter_map(|number| Some((joint(number)?, joint(number + 1))))
            {
                // Thumbs lie at another angle in every rig, and keep it.
                if let Some(next) = next.filter(|_| finger != Finger::Thumb) {
                    frame = swing(frame, along, self.position(next) - self.position(node));
                }
                self.found.push((node, frame, 1.0));
            }
        }
    }
}

/// The frame of a foot that is flat on the ground. It points to its `toes`, or else as `otherwise` does.
fn flat_foot(pose: &[Affine3A], foot: usize, toes: Option<usize>, otherwise: Quat) -> Quat {
    let to_toes =
        toes.map(|toes| Vec3::from(pose[toes].translation - pose[foot].translation).normalize_or_zero());
    let ahead =
        to_toes.filter(|to_toes| to_toes.dot(otherwise * Vec3::Z) > 0.3).unwrap_or(otherwise * Vec3::Z);
    Quat::from_rotation_y(ahead.x.atan2(ahead.z))
}

/// Whether the pose at rest is upright with straight limbs, and is its own mirror image. A frame of a clip never is,
/// unless it would serve as well.
fn stands_symmetrically(figure: &Figure) -> bool {
    let pose = &figure.rest.model_from_nodes;
    let halves = |limb: &Limb| {
        let [root, middle, tip] = limb.joints(pose);
        [middle - root, tip - middle].map(Vec3::normalize_or_zero)
    };
    let shoulders = figure.arms[0].joints(pose)[0].midpoint(figure.arms[1].joints(pose)[0]);
    let is_mirrored = |[left, right]: &[Limb; 2]| {
        halves(left)
            .into_iter()
            .zip(halves(right))
            .all(|(left, right)| left.dot(right.reflect(Side::Left.outward())) > 0.997)
    };
    let [thigh, shin] = halves(&figure.legs[0]);
    let [upper_arm, forearm] = halves(&figure.arms[0]);
    (shoulders - figure.pelvis(pose)).normalize_or_zero().y > 0.94
        && [&figure.arms, &figure.legs].into_iter().all(is_mirrored)
        && thigh.y < -0.87
        && thigh.dot(shin) > 0.95
        && upper_arm.dot(forearm) > 0.7
}

fn rotation_of(pose: &[Affine3A], node: usize) -> Quat {
    decompose(pose[node]).rotation
}

/// `frame`, turned by the shortest arc until its `axis` points to `direction`.
fn swing(frame: Quat, axis: Vec3, direction: Vec3) -> Quat {
    let arc = |direction| Quat::from_rotation_arc((frame * axis).normalize(), direction);
    (direction.try_normalize().map_or(Quat::IDENTITY, arc) * frame).normalize()
}

/// The rotation that takes the first of `axes` to the first of `directions`, and the second as near to the second as
/// it can.
fn align(axes: [Vec3; 2], directions: [Vec3; 2]) -> Option<Quat> {
    let basis = |[first, second]: [Vec3; 2]| {
        let x = first.try_normalize()?;
        let z = Some(x.cross(second.try_normalize()?)).filter(|z| z.length() > 0.05)?.normalize();
        Some(Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z)))
    };
    Some(basis(directions)? * basis(axes)?.inverse())
}
