//! One kind of character, ready to play.

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::assemble::{NodeNames, RootMotion};
use super::atlas::{self, Page, Textures};
use super::{
    Anchor, Geometry, ImpostorPlan, Legs, Lod, MAX_LODS, Morph, OutfitChoices, SharedPalettes, Submesh, Tint,
    Wardrobe,
};
use crate::animation::{Cell, PoseRequest, Poser, Rig};
use crate::model::{Forward, Material, PosedPrimitive};

/// All that the characters of one kind share: rig, clips, meshes, levels of detail, materials and textures.
///
/// It never changes after loading. Lengths are in the model's own units, and an instance's
/// `world_from_model` turns them into metres. Kinds that use the same files share its large parts.
#[derive(Clone, Debug)]
pub struct CharacterAsset {
    pub(crate) name: String,
    /// Metres per model unit.
    pub(crate) scale: f32,
    /// The height of the model's origin above the ground.
    pub(crate) lift: f32,
    /// The way that the model faces in its file. Here it faces +Z.
    pub(crate) forward: Forward,
    /// Metres from the ground to the last look-at joint, in the rest pose.
    pub(crate) eye_height: f32,
    /// The height of that joint above the model's origin.
    pub(super) eyes_in_model: f32,
    pub(crate) node_names: Arc<NodeNames>,
    pub(crate) rig: Arc<Rig>,
    /// For each node of the model, the joint of the rig that carries it.
    pub(crate) anchors: Vec<Anchor>,
    /// For each joint of the rig, its node in the model.
    pub(crate) joint_nodes: Vec<usize>,
    pub(crate) clips: Vec<ClipInfo>,
    /// What plays where a crowd or a state names nothing. `None` if no clip moves.
    pub(crate) default_clip: Option<usize>,
    /// For each layer, the index of its clip.
    pub(crate) layer_clips: Vec<usize>,
    pub(crate) morphs: Vec<Morph>,
    pub(crate) geometry: Arc<Geometry>,
    /// Only their factors apply. `textures` says where their maps are.
    pub(crate) materials: Vec<Material>,
    pub(crate) textures: Arc<Textures>,
    pub(crate) wardrobe: Wardrobe,
    pub(crate) tints: Vec<Tint>,
    /// Finest first. LOD 0 is the model itself.
    pub(crate) lods: Vec<Lod>,
    pub(crate) impostors: Option<Arc<ImpostorPlan>>,
    /// The skeleton as a mesh, for the debug view.
    pub(crate) bones: Submesh,
    /// `None` for a body that is not fitted to the ground.
    pub(crate) legs: Option<Legs>,
    pub(crate) shared: Arc<SharedPalettes>,
    pub(crate) bounds: Bounds,
}

/// What is known of a clip besides its keys.
#[derive(Clone, Debug, Default)]
pub struct ClipInfo {
    pub name: String,
    pub duration: f32,
    /// An upper estimate of how far resampling moves a vertex.
    pub resampling_error: f32,
    /// The speed of the fastest vertex, in model units per second.
    pub top_speed: f32,
    /// False for a clip that holds one pose.
    pub moves: bool,
    /// The travel that was taken out of the clip, if the scene has it move the character.
    pub root_motion: Option<RootMotion>,
    /// The speed at which its feet stay planted, in model units per second. Measured only if a gait needs it.
    pub ground_speed: Option<f32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// The corners of the box around the rest pose.
    pub rest: [Vec3; 2],
    /// The bounding sphere is centred on the Y axis, so it holds whichever way the character faces.
    pub center_height: f32,
    /// Covers every rotation of every joint, and so every blend, layer and IK goal.
    pub radius: f32,
    /// How much the radius grows per unit of the largest morph weight.
    pub morph_reach: f32,
    /// The largest morph weight in any clip.
    pub morph_peak: f32,
}

impl Bounds {
    /// The radius for a character that holds morph weights of up to `held_peak`.
    #[inline]
    pub fn radius_with(&self, held_peak: f32) -> f32 {
        self.radius + self.morph_reach * held_peak.max(self.morph_peak)
    }

    /// The diagonal of the rest pose's box, or 1 if the box is empty.
    pub fn size(&self) -> f32 {
        Some(self.rest[0].distance(self.rest[1])).filter(|size| *size > 0.0).unwrap_or(1.0)
    }
}

/// The atlas pages of all `assets`, each once.
pub fn pages_of(assets: &[Arc<CharacterAsset>]) -> Vec<&Page> {
    atlas::distinct_pages(assets.iter().flat_map(|asset| &asset.textures.pages))
}

impl CharacterAsset {
    /// The submeshes of a part or a merged outfit at one LOD. The mesh after the last is the skeleton.
    pub(crate) fn submeshes(&self, lod: usize, mesh: usize) -> &[Submesh] {
        self.lods[lod].meshes.get(mesh).map_or(std::slice::from_ref(&self.bones), Vec::as_slice)
    }

    /// The finest LOD that impostors stand in for, or [`MAX_LODS`] if it has none.
    pub(crate) fn first_impostor_lod(&self) -> usize {
        self.impostors.as_ref().map_or(MAX_LODS, |plan| plan.lod)
    }

    /// One character's palette and morph weights at LOD 0.
    pub(crate) fn pose(&self, request: &PoseRequest) -> Vec<Cell> {
        Poser::default().pose_all(&self.rig, &self.lods[0].skeleton, std::slice::from_ref(request))
    }

    /// The position and normal of every vertex of LOD 0 in `pose`, skinned as the shader does it.
    pub(crate) fn skin(&self, pose: &[Cell]) -> Vec<[Vec3; 2]> {
        let vertices = &self.geometry.vertices[..self.geometry.full_detail_vertices];
        vertices
            .iter()
            .map(|vertex| vertex.deform(&self.geometry.deltas, &self.lods[0].skeleton, pose))
            .collect()
    }

    /// Picks the primitives that `outfit` shows out of `skinned`, with their vertices in the file's order.
    pub(crate) fn primitives(&self, skinned: &[[Vec3; 2]], outfit: OutfitChoices) -> Vec<PosedPrimitive> {
        let surfaces = self.wardrobe.worn_nodes(outfit).flat_map(|node| self.geometry.surfaces_of(node));
        let posed = surfaces.map(|surface| {
            let vertices = skinned[surface.file_vertices.clone()].iter();
            let (positions, normals) = vertices.map(|&[position, normal]| (position, normal)).unzip();
            PosedPrimitive { node: surface.node, primitive: surface.primitive, positions, normals }
        });
        posed.collect()
    }

    /// The transform of any node of the model, in the pose that `request` gives.
    pub(crate) fn model_from_node(&self, poser: &mut Poser, request: &PoseRequest, node: usize) -> Affine3A {
        let Anchor { joint, joint_from_node } = self.anchors[node];
        poser.model_from_joint(&self.rig, request, joint) * joint_from_node
    }
}
