//! A model's nodes into a rig's joints, row cells and palette slots.

use glam::{Affine3A, Quat, Vec3};

use super::error_bounds::{ErrorBounds, NOISE, longest_axis};
use super::morphs::Channels;
use super::{BakeInput, LimbPlan};
use crate::animation::{Block, Cell, Joint, Limb, Local, LookJoint, PaletteEntry, Rig, RowLayout, cells_mut};
use crate::limits::{self, Exceeded};
use crate::model::{Model, Pose};

/// Inverse bind matrices this close, as a share of their size, are one slot.
const SAME_SLOT: f32 = 1e-5;

/// The joint that carries a node. A node that is still and is no skin's joint is not a joint itself.
#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    pub joint: usize,
    pub joint_from_node: Affine3A,
}

/// How the vertices of one mesh node reach the palette.
#[derive(Clone, Debug, Default)]
pub struct Binding {
    /// For each joint of its skin that moves a vertex.
    pub skin_slots: Vec<Option<usize>>,
    /// For its rigid primitives: the slot, and `slot_mesh_from_mesh` to fold into their vertices.
    pub rigid: Option<(usize, Affine3A)>,
}

pub struct Skeleton {
    pub rig: Rig,
    pub anchors: Vec<Anchor>,
    /// The node of each joint.
    pub nodes: Vec<usize>,
    /// For each joint, the error of leaving it out. Never rises; below 0 where it moves no vertex.
    pub importance: Vec<f32>,
    /// One per node.
    pub bindings: Vec<Binding>,
}

impl Skeleton {
    pub fn build(
        input: &BakeInput,
        error_bounds: &ErrorBounds,
        channels: &Channels,
    ) -> Result<Self, Exceeded> {
        let model = &input.model;
        let order = model.parents_first();
        // Until the joints are ordered, an anchor's and a slot's `joint` is a node.
        let mut anchors = anchor_nodes(model, error_bounds, &order);
        let (slots, mut bindings) = find_slots(model, &anchors);
        let mut importance = rank(model, error_bounds, &order, &slots);
        // A limb cannot be solved without its end, even if that moves no vertex.
        for &LimbPlan { nodes: [upper, _, end], .. } in &input.limbs {
            model.ancestors(end).for_each(|node| importance[node] = importance[node].max(importance[upper]));
        }
        let mut nodes: Vec<usize> = order.into_iter().filter(|&node| anchors[node].joint == node).collect();
        nodes.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
        let importance: Vec<f32> = nodes.iter().map(|&node| importance[node]).collect();
        limits::JOINTS
            .check(importance.partition_point(|&error| error >= 0.0).max(slots.iter().map(Vec::len).sum()))?;

        let mut joint_of_node = vec![0; model.nodes.len()];
        nodes.iter().enumerate().for_each(|(joint, &node)| joint_of_node[node] = joint);
        anchors.iter_mut().for_each(|anchor| anchor.joint = joint_of_node[anchor.joint]);

        let mut rig = Rig { morph_channels: channels.sources.len(), ..Rig::default() };
        let mut renumbered = vec![0; slots.iter().map(Vec::len).sum()];
        for (joint, &node) in nodes.iter().enumerate() {
            let first = rig.slots.len();
            for &(number, joint_from_mesh) in &slots[node] {
                renumbered[number] = rig.slots.len();
                rig.slots.push(PaletteEntry::new(joint, joint_from_mesh));
            }
            let parent = model.nodes[node].parent.map(|parent| joint_of_node[parent]);
            let local = Local::Fixed(PaletteEntry::rows(model.nodes[node].rest.to_affine()));
            rig.joints.push(Joint { parent, local, slots: first..rig.slots.len() });
        }
        for binding in &mut bindings {
            let rigid = binding.rigid.iter_mut().map(|(slot, _)| slot);
            binding.skin_slots.iter_mut().flatten().chain(rigid).for_each(|slot| *slot = renumbered[*slot]);
        }

        let mut skeleton = Self { rig, anchors, nodes, importance, bindings };
        skeleton.lay_out_rows(model, error_bounds, channels);
        skeleton.add_constraints(input);
        Ok(skeleton)
    }

    /// Gives a cell to each property that some clip changes. The rest cost nothing to sample.
    fn lay_out_rows(&mut self, model: &Model, error_bounds: &ErrorBounds, channels: &Channels) {
        let keyed = || self.nodes.iter().enumerate().filter(|&(_, &node)| error_bounds.nodes[node].varies());
        let rotation_blocks = keyed().count().div_ceil(Block::CELLS);
        let mut cells: Vec<Cell> = vec![Quat::IDENTITY.to_array(); rotation_blocks * Block::CELLS];
        for (rotation, (joint, &node)) in keyed().enumerate() {
            let (rest, lever) = (model.nodes[node].rest, &error_bounds.nodes[node]);
            cells[rotation] = rest.rotation.to_array();
            let mut cell_for = |value: Vec3| {
                cells.push(value.extend(0.0).to_array());
                cells.len() - 1
            };
            let translation = lever.translation.varies().then(|| cell_for(rest.translation));
            let is_scaled = lever.scale.varies() || !rest.scale.abs_diff_eq(Vec3::ONE, NOISE);
            let scale = is_scaled.then(|| cell_for(rest.scale));
            self.rig.joints[joint].local =
                Local::Keyed { rotation, translation, scale, offset: rest.translation };
        }
        let vectors = cells.len().div_ceil(Block::CELLS) - rotation_blocks;
        let layout = RowLayout {
            rotations: rotation_blocks,
            vectors,
            weights: channels.sources.len().div_ceil(Block::NUMBERS),
        };
        self.rig.layout = layout;
        self.rig.rest = vec![Block::default(); layout.blocks()];
        let (transforms, weights) =
            cells_mut(&mut self.rig.rest).split_at_mut((layout.rotations + vectors) * Block::CELLS);
        transforms[..cells.len()].copy_from_slice(&cells);
        for (weight, &(node, target)) in weights.as_flattened_mut().iter_mut().zip(&channels.sources) {
            *weight = model.nodes[node].weights[target];
        }
    }

    fn add_constraints(&mut self, input: &BakeInput) {
        let model_from_nodes = Pose::rest(&input.model).model_from_nodes(&input.model);
        let ancestors = |joint: usize| self.rig.chain(self.rig.joints[joint].parent);
        let look = input.look.iter().map(|&(node, share)| {
            let joint = self.anchors[node].joint;
            let forward_in_joint =
                model_from_nodes[node].inverse().transform_vector3(Vec3::Z).normalize_or(Vec3::Z);
            LookJoint {
                joint,
                ancestors: ancestors(joint),
                forward_in_joint,
                share,
                max_radians: input.look_radians,
            }
        });
        let limbs = input.limbs.iter().map(|plan| {
            let [upper, lower, end] = plan.nodes.map(|node| self.anchors[node].joint);
            let [root, middle, tip] = plan.nodes.map(|node| Vec3::from(model_from_nodes[node].translation));
            let bend = (middle - root).reject_from(tip - root);
            let at_rest = if bend.length() > 1e-3 * root.distance(tip) { bend } else { Vec3::Z };
            Limb {
                ancestors: ancestors(upper),
                upper,
                lower,
                end,
                above_lower: ancestors(lower).split_off(ancestors(upper).len() + 1),
                above_end: ancestors(end).split_off(ancestors(lower).len() + 1),
                bend_in_model: plan.bend_in_model.unwrap_or(at_rest),
            }
        });
        (self.rig.look, self.rig.limbs) = (look.collect(), limbs.collect());
    }

    /// Gives the joints the axes that are fastest to pose. From here on, only an anchor relates them to nodes.
    pub fn align(&mut self) {
        let turns = self.rig.align();
        for anchor in &mut self.anchors {
            anchor.joint_from_node =
                Affine3A::from_quat(turns[anchor.joint].conjugate()) * anchor.joint_from_node;
        }
    }

    /// How many joints must be evaluated to stay within `error`; with 0, all that move a vertex.
    pub fn joints_within(&self, error: f32) -> usize {
        self.importance.partition_point(|&importance| importance >= error)
    }

    /// The palette in which meshes are simplified: the rest pose, with what it hides by a scale of zero shown.
    pub fn reference_palette(&self, model: &Model, error_bounds: &ErrorBounds) -> Vec<Affine3A> {
        let mut pose = Pose::rest(model);
        for (local, lever) in pose.parent_from_nodes.iter_mut().zip(&error_bounds.nodes) {
            if local.scale.abs().min_element() < 0.01 * lever.stretch && lever.scale.varies() {
                local.scale = Vec3::splat(lever.stretch);
            }
        }
        let model_from_nodes = pose.model_from_nodes(model);
        let slots = self.rig.slots.iter();
        slots
            .map(|slot| {
                model_from_nodes[self.nodes[slot.joint]] * PaletteEntry::matrix(&slot.joint_from_mesh)
            })
            .collect()
    }

    /// The first slot of `joint`, or of the nearest joint above it, that `is_kept` accepts.
    pub fn slot_above(&self, joint: usize, is_kept: impl Fn(usize) -> bool) -> Option<usize> {
        let chain = std::iter::successors(Some(joint), |&joint| self.rig.joints[joint].parent);
        chain.filter_map(|joint| self.rig.joints[joint].slots.clone().next()).find(|&slot| is_kept(slot))
    }
}

/// Joints are the roots, the nodes that move or belong to a skin, and all above those.
fn anchor_nodes(model: &Model, error_bounds: &ErrorBounds, order: &[usize]) -> Vec<Anchor> {
    let mut is_joint: Vec<bool> = error_bounds.nodes.iter().map(|lever| lever.varies()).collect();
    model.skins.iter().flat_map(|skin| &skin.joints).for_each(|joint| is_joint[joint.node] = true);
    for &node in order.iter().rev() {
        if let Some(parent) = model.nodes[node].parent {
            is_joint[parent] |= is_joint[node];
        }
    }
    let mut anchors: Vec<_> =
        (0..model.nodes.len()).map(|joint| Anchor { joint, joint_from_node: Affine3A::IDENTITY }).collect();
    for &node in order {
        if let Some(parent) = model.nodes[node].parent.filter(|_| !is_joint[node]) {
            let Anchor { joint, joint_from_node: joint_from_parent } = anchors[parent];
            anchors[node] =
                Anchor { joint, joint_from_node: joint_from_parent * model.nodes[node].rest.to_affine() };
        }
    }
    anchors
}

/// For each node, its slots: a provisional number and the inverse bind matrix.
type SlotsByNode = Vec<Vec<(usize, Affine3A)>>;

fn find_slots(model: &Model, anchors: &[Anchor]) -> (SlotsByNode, Vec<Binding>) {
    let mut slots: SlotsByNode = vec![Vec::new(); model.nodes.len()];
    let mut bindings = vec![Binding::default(); model.nodes.len()];
    let mut numbers = 0..;
    let mut add = |slots: &mut Vec<(usize, Affine3A)>, joint_from_mesh| {
        slots.push((numbers.next().unwrap_or_default(), joint_from_mesh));
        slots[slots.len() - 1]
    };

    for (index, node, mesh) in model.mesh_nodes() {
        let Some(skin) = node.skin.map(|skin| &model.skins[skin]) else { continue };
        let positions = mesh.primitives.iter().flat_map(|primitive| &primitive.positions);
        let radius = positions.map(|position| position.length()).fold(0.0, f32::max);
        let skin_slots = &mut bindings[index].skin_slots;
        skin_slots.resize(skin.joints.len(), None);
        for (joint, _) in
            mesh.primitives.iter().flat_map(|p| &p.influences).flat_map(|influences| influences.iter())
        {
            skin_slots[joint].get_or_insert_with(|| {
                let (slots, ours) = (&mut slots[skin.joints[joint].node], skin.joints[joint].joint_from_mesh);
                let same = slots.iter().copied().find(|&(_, theirs)| is_same_bind(ours, theirs, radius));
                same.unwrap_or_else(|| add(slots, ours)).0
            });
        }
    }

    // A rigid mesh borrows a slot that its joint already has, and moves its vertices to match.
    for (index, node, mesh) in model.mesh_nodes() {
        if mesh.primitives.iter().any(|primitive| node.skin.is_none() || primitive.influences.is_empty()) {
            let Anchor { joint, joint_from_node } = anchors[index];
            let size = longest_axis(joint_from_node.matrix3);
            let borrowed = slots[joint].iter().copied().find(|(_, theirs)| is_well_shaped(*theirs, size));
            let (slot, joint_from_mesh) =
                borrowed.unwrap_or_else(|| add(&mut slots[joint], Affine3A::IDENTITY));
            bindings[index].rigid = Some((slot, joint_from_mesh.inverse() * joint_from_node));
        }
    }
    (slots, bindings)
}

fn is_same_bind(a: Affine3A, b: Affine3A, mesh_radius: f32) -> bool {
    let size = longest_axis(a.matrix3);
    longest_axis(a.matrix3 - b.matrix3) <= SAME_SLOT * size
        && a.translation.distance(b.translation)
            <= SAME_SLOT * (size * mesh_radius).max(a.translation.length())
}

/// Whether undoing and redoing `matrix` keeps the precision of vertices that come at scale `size`.
fn is_well_shaped(matrix: Affine3A, size: f32) -> bool {
    let longest = longest_axis(matrix.matrix3);
    matrix == Affine3A::IDENTITY
        || (matrix.matrix3.determinant().abs() > 0.1 * longest.powi(3)
            && matrix.translation.length() < 1e3 * size.max(1.0))
}

/// For each node, the error of drawing its vertices with the nearest slot above it.
fn rank(model: &Model, error_bounds: &ErrorBounds, order: &[usize], slots: &SlotsByNode) -> Vec<f32> {
    let mut below_slot = vec![0.0; model.nodes.len()];
    let mut importance = vec![-1.0f32; model.nodes.len()];
    for &node in order {
        let above = match model.nodes[node].parent {
            Some(parent) if slots[parent].is_empty() => below_slot[parent],
            Some(_) => 0.0,
            None => f32::INFINITY,
        };
        let lever = &error_bounds.nodes[node];
        below_slot[node] = above + lever.freezing_error();
        if !slots[node].is_empty() {
            importance[node] = below_slot[node].max(0.0);
        }
        // Morph deltas are in the space of the slots that they were made for.
        if lever.moves_morphs {
            let carrier = model.ancestors(node).find(|&node| !slots[node].is_empty()).unwrap_or(node);
            importance[carrier] = importance[carrier].max(error_bounds.morph_error());
        }
    }
    for &node in order.iter().rev() {
        if let Some(parent) = model.nodes[node].parent {
            importance[parent] = importance[parent].max(importance[node]);
        }
    }
    importance
}
