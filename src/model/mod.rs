//! A model as its file describes it: plain data in metres and seconds, Y up.
//!
//! Importers build a [`Model`], and baking packs it for playback. [`Pose`] evaluates it in the slow and
//! obvious way, as the reference for every fast path.

#[cfg(test)]
mod blending;
mod clip;
mod evaluate;
mod humanoid;
mod keys;
mod material;
mod mesh;
mod pixels;
mod skinning;
mod srgb;
mod transform;
mod validate;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use glam::Affine3A;

pub use clip::{Clip, Interpolation, Property, Track};
pub use evaluate::{Pose, PosedPrimitive, transform_normal};
pub use humanoid::{Bone, Finger, Forward, Humanoid, Side};
pub use keys::{Keys, join_weights};
pub use material::{AlphaMode, Image, Map, MapKind, Material, Wrap};
pub use mesh::{Delta, InBetween, Influences, Mesh, Primitive, area_vector, smooth_normals};
pub use pixels::Pixels;
pub use skinning::blend_joints;
pub use srgb::{decode_srgb, encode_srgb, linear_from_srgb};
pub use transform::Transform;
pub use validate::Invalid;

use crate::digest::Digest;

#[derive(Clone, Debug, Default)]
pub struct Model {
    /// In the file's order, so a parent may follow its child. Nodes that an importer adds come last.
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub skins: Vec<Skin>,
    pub clips: Vec<Clip>,
    pub materials: Vec<Material>,
    pub images: Vec<Image>,
    /// As far as the file lists its humanoid bones. Loading a character finds the others.
    pub humanoid: Humanoid,
    /// The way that it faces in its file, if the format says so. Loading a character settles it.
    pub forward: Option<Forward>,
    /// Whether its format holds motion for other rigs than its own, as BVH and VRMA do.
    pub is_portable_motion: bool,
    /// The glTF extensions that it uses and that are not read.
    pub ignored_extensions: Vec<String>,
    /// One sentence for each defect of the file, saying what was wrong and what was done about it.
    pub repairs: Vec<String>,
    /// Other files that were read for it: buffers, textures, material libraries.
    pub dependencies: Vec<PathBuf>,
    pub side_files: SideFiles,
}

/// All that an importer saw of files other than the model's own. While that stays the same, so does the model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SideFiles {
    /// The file that each reference led to, if any.
    pub found: BTreeMap<String, Option<PathBuf>>,
    /// The content of each file, or `None` if it could not be read.
    pub digests: BTreeMap<PathBuf, Option<Digest>>,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// May be empty, and need not be unique.
    pub name: String,
    pub parent: Option<usize>,
    /// `parent_from_node` when no clip animates the node.
    pub rest: Transform,
    /// Also `None` for a node outside the file's default scene.
    pub mesh: Option<usize>,
    /// With a skin, the joints alone place the mesh and this node's transform is ignored.
    pub skin: Option<usize>,
    /// Default morph weights, one per target of `mesh`.
    pub weights: Vec<f32>,
    /// Whether its mesh is hidden while no clip says otherwise. Importers pass visibility down the hierarchy, so
    /// neither this nor a [`Property::Visibility`] track affects its children. [`Pose`] ignores both.
    pub is_hidden: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Skin {
    pub name: String,
    pub joints: Vec<Joint>,
}

#[derive(Clone, Copy, Debug)]
pub struct Joint {
    pub node: usize,
    /// The inverse bind matrix.
    pub joint_from_mesh: Affine3A,
}

impl Model {
    /// Node indices, depth first. Nodes on a cycle are left out.
    pub fn parents_first(&self) -> Vec<usize> {
        let mut children = vec![Vec::new(); self.nodes.len()];
        let mut stack = Vec::new();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            node.parent.map_or(&mut stack, |parent| &mut children[parent]).push(index);
        }
        let mut order = Vec::with_capacity(self.nodes.len());
        while let Some(index) = stack.pop() {
            order.push(index);
            stack.append(&mut children[index]);
        }
        order
    }

    /// For each node, its children in order.
    pub fn children(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            node.parent.inspect(|&parent| children[parent].push(index));
        }
        children
    }

    /// Whether `node` is `ancestor` or lies below it.
    pub fn is_within(&self, node: usize, ancestor: usize) -> bool {
        self.ancestors(node).any(|above| above == ancestor)
    }

    /// The lowest node that all of `nodes` are within.
    pub fn common_ancestor(&self, nodes: impl IntoIterator<Item = usize>) -> Option<usize> {
        let mut nodes = nodes.into_iter();
        let line: Vec<usize> = self.ancestors(nodes.next()?).collect();
        let steps_up: HashMap<usize, usize> = line.iter().copied().zip(0..).collect();
        let meeting = |node| self.ancestors(node).find_map(|above| steps_up.get(&above).copied());
        nodes.try_fold(0, |highest, node| Some(meeting(node)?.max(highest))).map(|steps| line[steps])
    }

    /// `node`, then its parent, and so on up to a root.
    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(node), |&index| self.nodes[index].parent)
    }

    pub fn has_dual_quaternions(&self) -> bool {
        let primitives = self.meshes.iter().flat_map(|mesh| &mesh.primitives);
        primitives.flat_map(|primitive| &primitive.influences).any(|vertex| vertex.dual_share > 0.0)
    }

    /// The nodes that show a mesh, each with its index and that mesh.
    pub fn mesh_nodes(&self) -> impl Iterator<Item = (usize, &Node, &Mesh)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.filter_map(|(index, node)| Some((index, node, &self.meshes[node.mesh?])))
    }
}
