//! Extracts a clip's root motion from its bones, so that the character's entity can move instead.

use std::f32::consts::TAU;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};

use super::curves::{Curves, Keys, decompose, inverse_or_identity};
use super::names::{Role, roles};
use crate::model::{Model, Pose, Track, Transform};

/// A translation below this fraction of the rig's size, or a yaw below this many radians, is not root motion
/// but a loop that does not quite close.
const MIN_MOTION: f32 = 0.005;
/// A yaw below this many radians is rounding.
const MIN_YAW: f32 = 1e-4;

/// A clip's motion over the ground, modelled as a constant velocity and yaw rate in the character's own
/// space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RootMotion {
    /// The X and Z covered over the whole clip, in model space as it is at the clip's start.
    pub translation: Vec2,
    /// Radians about +Y.
    pub yaw: f32,
}

impl RootMotion {
    /// The (X, Z) velocity in the character's own space, and the yaw rate in radians a second.
    pub fn velocity(&self, duration: f32) -> (Vec2, f32) {
        if duration <= 0.0 {
            return (Vec2::ZERO, 0.0);
        }
        (
            rotated(self.translation, -self.yaw / 2.0) / (chord_per_arc(self.yaw) * duration),
            self.yaw / duration,
        )
    }

    /// The character's transform at `time`, relative to its transform at the clip's start.
    fn start_from_character(&self, time: f32, duration: f32) -> Affine3A {
        let (velocity, yaw_rate) = self.velocity(duration);
        let yaw = yaw_rate * time;
        let translation = rotated(velocity, yaw / 2.0) * (chord_per_arc(yaw) * time);
        Affine3A::from_rotation_translation(
            Quat::from_rotation_y(yaw),
            Vec3::new(translation.x, 0.0, translation.y),
        )
    }
}

fn chord_per_arc(yaw: f32) -> f32 {
    if yaw == 0.0 { 1.0 } else { (yaw / 2.0).sin() / (yaw / 2.0) }
}

/// An (X, Z) vector rotated about +Y.
fn rotated(vector: Vec2, angle: f32) -> Vec2 {
    Vec2::from_angle(-angle).rotate(vector)
}

/// Makes `clip` end where it starts, and returns the motion that was removed. Sway and bob stay in the clip.
/// The motion is measured on `bone`, by default the topmost bone that travels. Full revolutions stay in the
/// clip too, because a constant velocity and yaw rate through a revolution end where they began.
pub fn extract_root_motion(model: &mut Model, clip: usize, bone: Option<usize>) -> RootMotion {
    let curves = Curves::new(model, &model.clips[clip]);
    let duration = model.clips[clip].duration;
    let mut moving_below = vec![0; model.nodes.len()];
    for node in (0..model.nodes.len()).filter(|&node| !curves.moving([node]).is_empty()) {
        model.ancestors(node).for_each(|above| moving_below[above] += 1);
    }
    let measured = |bone| (bone, measure(model, &curves, bone, duration));
    let found = bone.map(measured).or_else(|| {
        let (trunk, size) = trunk(model, &moving_below);
        let travels = |motion: &RootMotion| {
            motion.translation.length() > MIN_MOTION * size || motion.yaw.abs() > MIN_MOTION
        };
        trunk.into_iter().map(measured).find(|found| travels(&found.1))
    });
    let Some((bone, motion)) = found.filter(|found| duration > 0.0 && found.1 != RootMotion::default())
    else {
        return RootMotion::default();
    };

    // Also strip the feet and control bones that hang beside the bone and not below it. Otherwise they would
    // keep the motion, and get it a second time from the entity.
    let line: Vec<usize> = model.ancestors(bone).collect();
    let roles = roles(model);
    let beside = |node: usize| {
        (moving_below[node] > 0 || roles[node] == Role::Joint)
            && !line.contains(&node)
            && model.nodes[node].parent.is_none_or(|parent| line[1..].contains(&parent))
    };
    let stripped = (0..model.nodes.len()).filter(|&node| node == bone || beside(node));
    let tracks: Vec<Track> =
        stripped.flat_map(|node| strip(model, &curves, node, motion, duration)).collect();
    let clip = &mut model.clips[clip];
    clip.tracks.retain(|old| tracks.iter().all(|new| (new.node, new.property) != (old.node, old.property)));
    clip.tracks.extend(tracks);
    motion
}

/// The nodes that carry the whole body, from the top down to the hips, and the size of the rig.
fn trunk(model: &Model, moving_below: &[u32]) -> (Vec<usize>, f32) {
    let distances: Vec<f32> =
        Pose::rest(model).model_from_nodes(model).iter().map(|it| it.translation.length()).collect();
    let size = distances.iter().copied().fold(0.0, f32::max);
    let roles = roles(model);
    let mut trunk: Vec<usize> = Vec::new();
    loop {
        let children =
            (0..model.nodes.len()).filter(|&node| model.nodes[node].parent == trunk.last().copied());
        let Some(next) =
            children.filter(|&node| moving_below[node] > 0).max_by_key(|&node| moving_below[node])
        else {
            return (trunk, size);
        };
        trunk.push(next);
        if roles[next] != Role::Container && distances[next] > 0.05 * size {
            return (trunk, size);
        }
    }
}

/// The motion on the ground that takes `bone` from its first pose to its last.
fn measure(model: &Model, curves: &Curves, bone: usize, duration: f32) -> RootMotion {
    let rotation = |time| {
        model
            .ancestors(bone)
            .fold(Quat::IDENTITY, |below, node| curves.parent_from_node(node, time).rotation * below)
    };
    // The first and last poses give the yaw modulo a full revolution. The steps between them give the number
    // of revolutions.
    let keys = Keys::new(&[], duration);
    let steps = keys.samples.windows(2).map(|pair| twist(rotation(pair[1]) * rotation(pair[0]).inverse()));
    let shortest = twist(rotation(duration) * rotation(0.0).inverse());
    let whole = shortest + TAU * ((steps.sum::<f32>() - shortest) / TAU).round();
    let yaw = if chord_per_arc(whole) < 0.15 { shortest } else { whole };
    let yaw = if yaw.abs() < MIN_YAW { 0.0 } else { yaw };
    let position = |time| curves.model_from_node(bone, time).translation.xz();
    RootMotion { translation: position(duration) - rotated(position(0.0), yaw), yaw }
}

/// The part of `rotation` that is about Y, from -π to π.
fn twist(rotation: Quat) -> f32 {
    2.0 * (rotation.y * rotation.w.signum()).atan2(rotation.w.abs())
}

/// The tracks that `node` needs in order to move as before once `motion` is applied to the whole model.
fn strip(model: &Model, curves: &Curves, node: usize, motion: RootMotion, duration: f32) -> Vec<Track> {
    let keys = Keys::new(&curves.moving(model.ancestors(node)), duration);
    let [translation, rotation, _] = keys.transform_tracks(node, |time| {
        let model_from_parent = curves.chain(model.ancestors(node).skip(1), time);
        let character_from_start = motion.start_from_character(time.min(duration), duration).inverse();
        let undo = inverse_or_identity(model_from_parent) * character_from_start * model_from_parent;
        let local = curves.parent_from_node(node, time);
        let rotation = decompose(undo).rotation * local.rotation;
        Transform { translation: undo.transform_point3(local.translation), rotation, ..local }
    });
    if motion.yaw == 0.0 { vec![translation] } else { vec![translation, rotation] }
}
