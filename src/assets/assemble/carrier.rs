//! The bones that carry a whole body through a clip, so that the body can be moved as one.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Quat, Vec3Swizzles};

use super::curves::{Curves, decompose, inverse_or_identity};
use super::names::{Role, roles};
use super::root_path::Placement;
use crate::model::{Clip, Keys, Model, Pose, Property, Track, Transform};

pub struct Carrier<'a> {
    model: &'a Model,
    curves: Curves<'a>,
    pub duration: f32,
    roles: Vec<Role>,
    /// For each node, how many of it and its descendants move.
    moving_below: Vec<u32>,
    /// From the top down to the hips. Empty if nothing moves.
    pub trunk: Vec<usize>,
    /// The distance from the origin to the farthest bone at rest.
    pub size: f32,
}

impl<'a> Carrier<'a> {
    pub fn new(model: &'a Model, clip: &'a Clip) -> Self {
        let curves = Curves::new(model, clip);
        let roles = roles(model);
        let mut moving_below: Vec<u32> =
            (0..model.nodes.len()).map(|node| (!curves.moving([node]).is_empty()).into()).collect();
        for node in model.parents_first().into_iter().rev() {
            model.nodes[node].parent.inspect(|&parent| moving_below[parent] += moving_below[node]);
        }
        let distances: Vec<f32> =
            Pose::rest(model).model_from_nodes(model).iter().map(|it| it.translation.length()).collect();
        // Cameras and markers may lie far from the body.
        let bones = (0..roles.len()).filter(|&node| model.skins.is_empty() || roles[node] == Role::Joint);
        let size = bones.map(|node| distances[node]).fold(0.0, f32::max);

        let children = model.children();
        let busiest = |nodes: &mut dyn Iterator<Item = usize>| {
            nodes.filter(|&node| moving_below[node] > 0).max_by_key(|&node| moving_below[node])
        };
        let top = busiest(&mut (0..roles.len()).filter(|&node| model.nodes[node].parent.is_none()));
        let trunk = std::iter::successors(top, |&node| {
            let is_hips = roles[node] != Role::Container && distances[node] > 0.05 * size;
            busiest(&mut children[node].iter().copied()).filter(|_| !is_hips)
        });
        Self { trunk: trunk.collect(), model, curves, duration: clip.duration, roles, moving_below, size }
    }

    /// Where `bone` is over the ground at each of `steps + 1` even times, and how far it has turned from `reference`,
    /// a rotation in model space. The turn is continuous, so it counts whole revolutions.
    pub fn follow(&self, bone: usize, reference: Quat, steps: usize) -> Vec<Placement> {
        let mut yaw = 0.0;
        let placements = (0..=steps).map(|step| {
            let time = self.duration * step as f32 / steps as f32;
            let turned = twist(self.rotation(bone, time) * reference.inverse());
            yaw = turned + TAU * ((yaw - turned + PI) / TAU).floor();
            Placement { position: self.curves.model_from_node(bone, time).translation.xz(), yaw }
        });
        placements.collect()
    }

    pub fn rotation(&self, bone: usize, time: f32) -> Quat {
        self.curves.rotation_in_model(bone, time)
    }

    /// The tracks that move the body of `bone` by `new_from_old` at each time.
    pub fn displace(&self, bone: usize, new_from_old: impl Fn(f32) -> Affine3A) -> Vec<Track> {
        // Feet and control bones may hang beside the bone and not below it.
        let line: Vec<usize> = self.model.ancestors(bone).collect();
        let is_beside = |node: usize| {
            (self.moving_below[node] > 0 || self.roles[node] == Role::Joint)
                && !line.contains(&node)
                && self.model.nodes[node].parent.is_none_or(|parent| line[1..].contains(&parent))
        };
        let nodes = (0..self.model.nodes.len()).filter(|&node| node == bone || is_beside(node));
        nodes.flat_map(|node| self.displace_node(node, &new_from_old)).collect()
    }

    fn displace_node(&self, node: usize, new_from_old: &impl Fn(f32) -> Affine3A) -> Vec<Track> {
        let keys = Keys::new(&self.curves.moving(self.model.ancestors(node)), self.duration);
        let [translation, rotation, _] = keys.transform_tracks(node, |time| {
            let model_from_parent = self.curves.chain(self.model.ancestors(node).skip(1), time);
            let change = inverse_or_identity(model_from_parent) * new_from_old(time) * model_from_parent;
            let local = self.curves.parent_from_node(node, time);
            let rotation = decompose(change).rotation * local.rotation;
            Transform { translation: change.transform_point3(local.translation), rotation, ..local }
        });
        let turns = keys.samples.iter().any(|&time| new_from_old(time).matrix3 != glam::Mat3A::IDENTITY);
        if turns { vec![translation, rotation] } else { vec![translation] }
    }
}

/// Puts `tracks` in place of those that drive the same properties.
pub fn replace_tracks(clip: &mut Clip, tracks: Vec<Track>) {
    let driven: Vec<(usize, Property)> = tracks.iter().map(|track| (track.node, track.property)).collect();
    clip.tracks.retain(|old| !driven.contains(&(old.node, old.property)));
    clip.tracks.extend(tracks);
}

/// The part of `rotation` that is about Y, from -π to π.
fn twist(rotation: Quat) -> f32 {
    2.0 * (rotation.y * rotation.w.signum()).atan2(rotation.w.abs())
}
