//! Turns a model's nodes into a rig's joints, row cells and palette entries.

use glam::{Affine3A, Quat, Vec3};

use super::error_bounds::{ErrorBounds, NOISE, longest_axis};
use super::morphs::Channels;
use super::{BakeInput, LimbPlan};
use crate::animation::{
    Block, Cell, Joint, Limb, Local, LookJoint, PaletteEntry, Rig, RigidRig, RowLayout, cells_mut,
    set_rotation_in,
};
use crate::limits::{self, Exceeded};
use crate::model::{Model, Pose};

/// Inverse bind matrices that differ by less than this fraction of their size share a palette entry.
const SAME_ENTRY: f32 = 1e-5;

/// The joint that carries a node. A node that never moves and belongs to no skin need not be a joint itself.
#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    pub joint: usize,
    pub joint_from_node: Affine3A,
}

/// Which palette entries the vertices of one mesh node use.
#[derive(Clone, Debug, Default)]
pub struct Binding {
    /// The palette entry of each joint of the node's skin. `None` for a joint that moves no vertex.
    pub skin_entries: Vec<Option<usize>>,
    /// For the node's rigid primitives: their palette entry, and the `entry_mesh_from_mesh` transform to bake
    /// into their vertices.
    pub rigid: Option<(usize, Affine3A)>,
}

pub struct Skeleton {
    pub rig: Rig,
    pub anchors: Vec<Anchor>,
    /// The node of each joint.
    pub nodes: Vec<usize>,
    /// For each joint, the vertex error of leaving it out, in descending order. Negative for a joint that
    /// moves no vertex.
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
        // Until the joints are sorted, anchors and palette entries refer to a joint by its node index.
        let mut anchors = anchor_nodes(model, error_bounds, &order);
        let (entries, mut bindings) = find_palette_entries(model, &anchors);
        let mut importance = rank(model, error_bounds, &order, &entries);
        // IK needs a limb's end joint, even if that joint moves no vertex.
        for &LimbPlan { nodes: [upper, _, end], .. } in &input.limbs {
            model.ancestors(end).for_each(|node| importance[node] = importance[node].max(importance[upper]));
        }
        let mut nodes: Vec<usize> = order.into_iter().filter(|&node| anchors[node].joint == node).collect();
        nodes.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
        let importance: Vec<f32> = nodes.iter().map(|&node| importance[node]).collect();
        limits::JOINTS.check(
            importance.partition_point(|&error| error >= 0.0).max(entries.iter().map(Vec::len).sum()),
        )?;

        let mut joint_of_node = vec![0; model.nodes.len()];
        nodes.iter().enumerate().for_each(|(joint, &node)| joint_of_node[node] = joint);
        anchors.iter_mut().for_each(|anchor| anchor.joint = joint_of_node[anchor.joint]);

        let mut rig = Rig { morph_channels: channels.sources.len(), ..Rig::default() };
        let mut renumbered = vec![0; entries.iter().map(Vec::len).sum()];
        for (joint, &node) in nodes.iter().enumerate() {
            let first = rig.palette.len();
            for &(number, joint_from_mesh) in &entries[node] {
                renumbered[number] = rig.palette.len();
                rig.palette.push(PaletteEntry::new(joint, joint_from_mesh));
            }
            let parent = model.nodes[node].parent.map(|parent| joint_of_node[parent]);
            let local = Local::Fixed(PaletteEntry::rows(model.nodes[node].rest.to_affine()));
            rig.joints.push(Joint { parent, local, palette_entries: first..rig.palette.len() });
        }
        for binding in &mut bindings {
            let rigid = binding.rigid.iter_mut().map(|(entry, _)| entry);
            binding
                .skin_entries
                .iter_mut()
                .flatten()
                .chain(rigid)
                .for_each(|entry| *entry = renumbered[*entry]);
        }

        let mut skeleton = Self { rig, anchors, nodes, importance, bindings };
        skeleton.lay_out_rows(model, error_bounds, channels);
        skeleton.add_constraints(input);
        Ok(skeleton)
    }

    /// Gives a row cell to each property that some clip changes. The other properties cost nothing to sample.
    fn lay_out_rows(&mut self, model: &Model, error_bounds: &ErrorBounds, channels: &Channels) {
        let keyed = || self.nodes.iter().enumerate().filter(|&(_, &node)| error_bounds.nodes[node].varies());
        let rotation_blocks = RowLayout::rotation_blocks(keyed().count());
        let mut cells: Vec<Cell> = vec![Quat::IDENTITY.to_array(); rotation_blocks * Block::CELLS];
        for (rotation, (joint, &node)) in keyed().enumerate() {
            let rest = model.nodes[node].rest;
            let bound = &error_bounds.nodes[node];
            cells[rotation] = rest.rotation.to_array();
            let mut cell_for = |value: Vec3| {
                cells.push(value.extend(0.0).to_array());
                cells.len() - 1
            };
            let translation = bound.translation.varies().then(|| cell_for(rest.translation));
            let is_scaled = bound.scale.varies() || !rest.scale.abs_diff_eq(Vec3::ONE, NOISE);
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
        for (index, &rotation) in cells[..layout.rotation_count()].iter().enumerate() {
            set_rotation_in(&mut self.rig.rest, index, Quat::from_array(rotation));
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
                half_limit: (input.look_radians / 2.0).sin_cos(),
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
        let look = look.collect();
        self.rig.limbs = limbs.collect();
        self.rig.look = look;
    }

    /// Gives the joints the axes and the scales that are fastest to pose. After this, a joint's space differs
    /// from its node's, and only the node's anchor converts between them.
    pub fn align(&mut self) {
        let unscaled = self.rig.unscale();
        let old_from_new = self.rig.align();
        for anchor in &mut self.anchors {
            let scale = unscaled.as_ref().map_or(1.0, |unscaled| unscaled.new_from_old[anchor.joint]);
            let rotation = old_from_new[anchor.joint].conjugate();
            let new_from_old =
                Affine3A::from_scale_rotation_translation(Vec3::splat(scale), rotation, Vec3::ZERO);
            anchor.joint_from_node = new_from_old * anchor.joint_from_node;
        }
        self.rig.rigid = unscaled.map(|unscaled| RigidRig::new(&self.rig, unscaled.entry_scale));
    }

    /// How many joints must be evaluated to stay within `error`. For an error of 0, that is every joint that
    /// moves a vertex.
    pub fn joints_within(&self, error: f32) -> usize {
        self.importance.partition_point(|&importance| importance >= error)
    }

    /// The palette in which meshes are simplified. It is the rest pose, except that a node hidden by a rest
    /// scale of zero gets its largest animated scale.
    pub fn reference_palette(&self, model: &Model, error_bounds: &ErrorBounds) -> Vec<Affine3A> {
        let mut pose = Pose::rest(model);
        for (local, bound) in pose.parent_from_nodes.iter_mut().zip(&error_bounds.nodes) {
            if local.scale.abs().min_element() < 0.01 * bound.max_scale && bound.scale.varies() {
                local.scale = Vec3::splat(bound.max_scale);
            }
        }
        let model_from_nodes = pose.model_from_nodes(model);
        let entries = self.rig.palette.iter();
        entries
            .map(|entry| {
                model_from_nodes[self.nodes[entry.joint]] * PaletteEntry::matrix(&entry.joint_from_mesh)
            })
            .collect()
    }

    /// Walks from `joint` up to the root, and returns the first joint's first palette entry that `is_kept`
    /// accepts.
    pub fn nearest_palette_entry(&self, joint: usize, is_kept: impl Fn(usize) -> bool) -> Option<usize> {
        let chain = std::iter::successors(Some(joint), |&joint| self.rig.joints[joint].parent);
        chain
            .filter_map(|joint| self.rig.joints[joint].palette_entries.clone().next())
            .find(|&entry| is_kept(entry))
    }
}

/// Anchors each node to a joint. The joints are the roots, the nodes that move or belong to a skin, and the
/// ancestors of those nodes.
fn anchor_nodes(model: &Model, error_bounds: &ErrorBounds, order: &[usize]) -> Vec<Anchor> {
    let mut is_joint: Vec<bool> = error_bounds.nodes.iter().map(|bound| bound.varies()).collect();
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

/// For each node, its palette entries: a provisional index and the inverse bind matrix.
type EntriesByNode = Vec<Vec<(usize, Affine3A)>>;

fn find_palette_entries(model: &Model, anchors: &[Anchor]) -> (EntriesByNode, Vec<Binding>) {
    let mut entries: EntriesByNode = vec![Vec::new(); model.nodes.len()];
    let mut bindings = vec![Binding::default(); model.nodes.len()];
    let mut numbers = 0..;
    let mut add = |entries: &mut Vec<(usize, Affine3A)>, joint_from_mesh| {
        entries.push((numbers.next().unwrap_or_default(), joint_from_mesh));
        entries[entries.len() - 1]
    };

    for (index, node, mesh) in model.mesh_nodes() {
        let Some(skin) = node.skin.map(|skin| &model.skins[skin]) else { continue };
        let positions = mesh.primitives.iter().flat_map(|primitive| &primitive.positions);
        let radius = positions.map(|position| position.length()).fold(0.0, f32::max);
        let skin_entries = &mut bindings[index].skin_entries;
        skin_entries.resize(skin.joints.len(), None);
        for (joint, _) in
            mesh.primitives.iter().flat_map(|p| &p.influences).flat_map(|influences| influences.iter())
        {
            skin_entries[joint].get_or_insert_with(|| {
                let entries = &mut entries[skin.joints[joint].node];
                let ours = skin.joints[joint].joint_from_mesh;
                let same = entries.iter().copied().find(|&(_, theirs)| is_same_bind(ours, theirs, radius));
                same.unwrap_or_else(|| add(entries, ours)).0
            });
        }
    }

    // A rigid mesh reuses a palette entry of its joint where it can, and its vertices are transformed to
    // match.
    for (index, node, mesh) in model.mesh_nodes() {
        if mesh.primitives.iter().any(|primitive| node.skin.is_none() || primitive.influences.is_empty()) {
            let Anchor { joint, joint_from_node } = anchors[index];
            let size = longest_axis(joint_from_node.matrix3);
            let borrowed =
                entries[joint].iter().copied().find(|(_, theirs)| is_well_conditioned(*theirs, size));
            let (entry, joint_from_mesh) =
                borrowed.unwrap_or_else(|| add(&mut entries[joint], Affine3A::IDENTITY));
            bindings[index].rigid = Some((entry, joint_from_mesh.inverse() * joint_from_node));
        }
    }
    (entries, bindings)
}

fn is_same_bind(a: Affine3A, b: Affine3A, mesh_radius: f32) -> bool {
    let size = longest_axis(a.matrix3);
    longest_axis(a.matrix3 - b.matrix3) <= SAME_ENTRY * size
        && a.translation.distance(b.translation)
            <= SAME_ENTRY * (size * mesh_radius).max(a.translation.length())
}

/// Whether vertices at scale `size` keep their precision when transformed by the inverse of `matrix` and
/// back.
fn is_well_conditioned(matrix: Affine3A, size: f32) -> bool {
    let longest = longest_axis(matrix.matrix3);
    matrix == Affine3A::IDENTITY
        || (matrix.matrix3.determinant().abs() > 0.1 * longest.powi(3)
            && matrix.translation.length() < 1e3 * size.max(1.0))
}

/// For each node, the error of skinning its vertices with the nearest palette entry above it.
fn rank(model: &Model, error_bounds: &ErrorBounds, order: &[usize], entries: &EntriesByNode) -> Vec<f32> {
    let mut error_below_entry = vec![0.0; model.nodes.len()];
    let mut importance = vec![-1.0f32; model.nodes.len()];
    for &node in order {
        let above = match model.nodes[node].parent {
            Some(parent) if entries[parent].is_empty() => error_below_entry[parent],
            Some(_) => 0.0,
            None => f32::INFINITY,
        };
        let bound = &error_bounds.nodes[node];
        error_below_entry[node] = above + bound.freezing_error();
        if !entries[node].is_empty() {
            importance[node] = error_below_entry[node].max(0.0);
        }
        // Morph deltas are in the mesh space of their original palette entries, so keep those entries for as
        // long as morphs are visible.
        if bound.moves_morphs {
            let carrier = model.ancestors(node).find(|&node| !entries[node].is_empty()).unwrap_or(node);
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
