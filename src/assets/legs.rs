//! What it takes to fit a finished pose to uneven ground: which palette entries are legs, and where their joints are.

use glam::{Affine3A, Vec3};

use super::skeleton::Skeleton;
use crate::animation::PaletteEntry;
use crate::model::{Bone, Model, Pose, Side};

/// A body that is no humanoid, and is at least this much longer than high, is taken to be on four legs.
const MIN_LENGTH_PER_HEIGHT: f32 = 0.8;

/// Lengths are in the model's units.
#[derive(Clone, Debug)]
pub enum Legs {
    Two {
        legs: [Leg; 2],
        /// For each node and each palette entry, the one of [`Legs::PARTS`] that it moves with.
        node_parts: Vec<u8>,
        entry_parts: Vec<u8>,
    },
    /// From its front feet to its hind feet.
    Four { wheelbase: f32 },
}

#[derive(Clone, Copy, Debug)]
pub struct Leg {
    /// The palette entries of its upper and its lower half.
    pub entries: [usize; 2],
    /// The hip in the mesh space of the first of those, and the knee and the ankle in that of the second.
    pub joints_in_mesh: [Vec3; 3],
    /// The ankle's height in the model when the foot stands.
    pub ankle_height: f32,
    pub length: f32,
}

impl Legs {
    /// The body, and then the upper half, the lower half and the foot of each leg.
    pub const PARTS: usize = 7;

    pub(super) fn find(model: &Model, skeleton: &Skeleton, [min, max]: [Vec3; 2]) -> Option<Self> {
        let size = max - min;
        if !model.humanoid.is_complete() {
            let is_long = size.z >= MIN_LENGTH_PER_HEIGHT * size.y && size.y > 0.0 && !model.clips.is_empty();
            return is_long.then_some(Self::Four { wheelbase: 0.5 * size.z });
        }
        let model_from_nodes = Pose::rest(model).model_from_nodes(model);
        let bones = Side::BOTH.map(|side| [Bone::UpperLeg(side), Bone::LowerLeg(side), Bone::Foot(side)]);
        let nodes: Vec<usize> =
            bones.as_flattened().iter().map(|&bone| model.humanoid.get(bone)).collect::<Option<_>>()?;
        let mut node_parts = vec![0; model.nodes.len()];
        for node in model.parents_first() {
            let inherited = model.nodes[node].parent.map_or(0, |parent| node_parts[parent]);
            node_parts[node] =
                nodes.iter().position(|&bone| bone == node).map_or(inherited, |place| place as u8 + 1);
        }
        let palette = &skeleton.rig.palette;
        let entry_parts: Vec<u8> =
            palette.iter().map(|entry| node_parts[skeleton.nodes[entry.joint]]).collect();
        let mesh_from_model = |entry: usize| -> Affine3A {
            let PaletteEntry { joint, joint_from_mesh, .. } = &palette[entry];
            (model_from_nodes[skeleton.nodes[*joint]] * PaletteEntry::matrix(joint_from_mesh)).inverse()
        };
        let leg = |side: usize| {
            // Entries are sorted by importance, so the first of a part is the last that a coarse level drops.
            let first_of =
                |part: usize| entry_parts.iter().position(|&it| usize::from(it) == 3 * side + part);
            let entries = [first_of(1)?, first_of(2)?];
            let [hip, knee, ankle] =
                [0, 1, 2].map(|joint| Vec3::from(model_from_nodes[nodes[3 * side + joint]].translation));
            let [upper, lower] = entries.map(mesh_from_model);
            let joints_in_mesh =
                [upper.transform_point3(hip), lower.transform_point3(knee), lower.transform_point3(ankle)];
            let leg = Leg {
                entries,
                joints_in_mesh,
                ankle_height: ankle.y,
                length: hip.distance(knee) + knee.distance(ankle),
            };
            (joints_in_mesh.iter().all(|joint| joint.is_finite()) && leg.length > 0.0).then_some(leg)
        };
        Some(Self::Two { legs: [leg(0)?, leg(1)?], node_parts, entry_parts })
    }

    pub fn part_of_node(&self, node: usize) -> usize {
        if let Self::Two { node_parts, .. } = self { node_parts[node].into() } else { 0 }
    }

    pub fn part_of_entry(&self, entry: usize) -> usize {
        if let Self::Two { entry_parts, .. } = self { entry_parts[entry].into() } else { 0 }
    }
}
