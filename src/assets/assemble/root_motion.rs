//! Taking a clip's travel out of its bones, so that an entity can do the travelling.

use std::f32::consts::TAU;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};

use super::curves::{Curves, Keys, decompose, inverse_or_identity};
use super::names::{Role, roles};
use crate::model::{Model, Pose, Track, Transform};

/// Less than this share of the rig's size, or this many radians, is a loop that does not quite close.
const NO_TRAVEL: f32 = 0.005;
/// A turn of fewer radians is rounding.
const NO_TURN: f32 = 1e-4;

/// A clip's motion over the ground, taken as a constant velocity and turn rate in the character's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RootMotion {
    /// Model-space X and Z covered over the clip, in the frame at its start.
    pub travel: Vec2,
    /// Radians about +Y.
    pub turn: f32,
}

impl RootMotion {
    /// X and Z a second in the character's own frame, and radians a second.
    pub fn velocity(&self, duration: f32) -> (Vec2, f32) {
        if duration <= 0.0 {
            return (Vec2::ZERO, 0.0);
        }
        (turned(self.travel, -self.turn / 2.0) / (chord_per_arc(self.turn) * duration), self.turn / duration)
    }

    /// Where the character is at `time`, in its frame at the clip's start.
    fn start_from_character(&self, time: f32, duration: f32) -> Affine3A {
        let (velocity, turn_rate) = self.velocity(duration);
        let turn = turn_rate * time;
        let travel = turned(velocity, turn / 2.0) * (chord_per_arc(turn) * time);
        Affine3A::from_rotation_translation(Quat::from_rotation_y(turn), Vec3::new(travel.x, 0.0, travel.y))
    }
}

fn chord_per_arc(turn: f32) -> f32 {
    if turn == 0.0 { 1.0 } else { (turn / 2.0).sin() / (turn / 2.0) }
}

/// An (X, Z) vector turned about +Y.
fn turned(vector: Vec2, angle: f32) -> Vec2 {
    Vec2::from_angle(-angle).rotate(vector)
}

/// Makes `clip` end where it starts and returns what it lost; sway and bob stay. The motion is that of
/// `bone`, by default the topmost that travels. Whole turns stay in the clip, since a constant twist
/// through one goes nowhere.
pub fn extract_root_motion(model: &mut Model, clip: usize, bone: Option<usize>) -> RootMotion {
    let (curves, duration) = (Curves::new(model, &model.clips[clip]), model.clips[clip].duration);
    let mut moving_below = vec![0; model.nodes.len()];
    for node in (0..model.nodes.len()).filter(|&node| !curves.moving([node]).is_empty()) {
        model.ancestors(node).for_each(|above| moving_below[above] += 1);
    }
    let measured = |bone| (bone, measure(model, &curves, bone, duration));
    let found = bone.map(measured).or_else(|| {
        let (trunk, size) = trunk(model, &moving_below);
        let travels =
            |motion: &RootMotion| motion.travel.length() > NO_TRAVEL * size || motion.turn.abs() > NO_TRAVEL;
        trunk.into_iter().map(measured).find(|found| travels(&found.1))
    });
    let Some((bone, motion)) = found.filter(|found| duration > 0.0 && found.1 != RootMotion::default())
    else {
        return RootMotion::default();
    };

    // Feet and controls beside the bone, not below it, would otherwise be carried along.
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
    // The ends give the turn up to whole circles, and the path between them gives those.
    let keys = Keys::new(&[], duration);
    let steps = keys.samples.windows(2).map(|pair| twist(rotation(pair[1]) * rotation(pair[0]).inverse()));
    let least = twist(rotation(duration) * rotation(0.0).inverse());
    let whole = least + TAU * ((steps.sum::<f32>() - least) / TAU).round();
    let turn = if chord_per_arc(whole) < 0.15 { least } else { whole };
    let turn = if turn.abs() < NO_TURN { 0.0 } else { turn };
    let place = |time| curves.model_from_node(bone, time).translation.xz();
    RootMotion { travel: place(duration) - turned(place(0.0), turn), turn }
}

/// The part of `rotation` that is about Y, from -π to π.
fn twist(rotation: Quat) -> f32 {
    2.0 * (rotation.y * rotation.w.signum()).atan2(rotation.w.abs())
}

/// The tracks that `node` needs in order to move as it did once `motion` carries the model.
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
    if motion.turn == 0.0 { vec![translation] } else { vec![translation, rotation] }
}
