//! Models into a [`CharacterAsset`] that is ready to play: a packed rig and clips, one vertex format,
//! sparse morphs, a wardrobe, atlases, levels of detail and bounds.

pub mod assemble;
pub mod atlas;
mod bones;
mod clips;
mod error_bounds;
mod geometry;
mod input;
mod lod;
mod morphs;
#[cfg(test)]
pub mod random_model;
pub mod shading;
mod shared;
mod skeleton;
#[cfg(test)]
mod tests;
mod vertex;
mod wardrobe;

use glam::{Affine3A, Vec3};

pub use geometry::{Alpha, Geometry, MaterialClass, Submesh};
pub use input::{BakeInput, LayerPlan, LimbPlan, Tint};
pub use lod::{Lod, MAX_LODS};
pub use morphs::{Channels, Morph};
pub use shared::SharedPalettes;
pub use skeleton::Anchor;
pub use vertex::{Texel, Vertex};
pub use wardrobe::{OutfitChoices, PartPlan, Wardrobe, WardrobeOption, WardrobeSlot};

use crate::animation::{Cell, PoseRequest, Poser, Rig};
use crate::limits::{self, Exceeded};
use crate::model::{Material, Model, Pose, PosedPrimitive};

const ATLAS_PAGE_SIDE: u32 = 4096;

/// A kind of character. Lengths are in the model's units; `scale` makes them metres.
#[derive(Debug)]
pub struct CharacterAsset {
    pub name: String,
    /// What it was baked from, with every part of the wardrobe in it.
    pub model: Model,
    pub scale: f32,
    /// How far the model's origin stands above the ground.
    pub lift: f32,
    /// Metres from the ground to the last of its look-at joints, at rest.
    pub eye_height: f32,
    pub rig: Rig,
    /// One per node of `model`.
    pub anchors: Vec<Anchor>,
    /// The node of each of the rig's joints.
    pub joint_nodes: Vec<usize>,
    pub clips: Vec<ClipInfo>,
    pub morphs: Vec<Morph>,
    pub geometry: Geometry,
    pub textures: atlas::Textures,
    pub wardrobe: Wardrobe,
    pub tints: Vec<Tint>,
    /// Finest first. The first is the model itself.
    pub lods: Vec<Lod>,
    /// The skeleton as a mesh.
    pub bones: Submesh,
    pub shared: SharedPalettes,
    pub bounds: Bounds,
}

#[derive(Clone, Debug)]
pub struct ClipInfo {
    pub name: String,
    pub duration: f32,
    /// An upper estimate of how far resampling moves a vertex.
    pub resampling_error: f32,
    /// Of the fastest vertex, a second.
    pub top_speed: f32,
    pub moves: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// The corners of the box around the rest pose.
    pub rest: [Vec3; 2],
    /// A sphere about a point above the origin, so that it holds whichever way the character faces.
    /// It covers every rotation of every joint, and so every blend, layer and IK goal.
    pub center_height: f32,
    pub radius: f32,
    /// What the radius grows by per unit of the largest morph weight.
    pub morph_reach: f32,
    /// The largest morph weight in any clip.
    pub morph_peak: f32,
}

impl Bounds {
    /// With morphs that are held at weights of up to `held_peak`.
    #[inline]
    pub fn radius_with(&self, held_peak: f32) -> f32 {
        self.radius + self.morph_reach * held_peak.max(self.morph_peak)
    }

    /// The diagonal at rest.
    pub fn size(&self) -> f32 {
        Some(self.rest[0].distance(self.rest[1])).filter(|size| *size > 0.0).unwrap_or(1.0)
    }
}

/// What each clip is called in a scene. One without a name, or whose name is taken, goes by its index.
pub fn clip_names(model: &Model) -> Vec<String> {
    let mut taken = std::collections::HashSet::new();
    let clips = model.clips.iter().enumerate();
    clips
        .map(|(index, clip)| {
            if !clip.name.is_empty() && taken.insert(&clip.name) {
                clip.name.clone()
            } else {
                index.to_string()
            }
        })
        .collect()
}

/// The box around all of a model's vertices at rest.
pub fn rest_box(model: &Model) -> Option<[Vec3; 2]> {
    let posed = Pose::rest(model).deform(model);
    let points = posed.iter().flat_map(|primitive| &primitive.positions);
    points
        .filter(|point| point.is_finite())
        .map(|&point| [point; 2])
        .reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])
}

impl CharacterAsset {
    pub fn bake(mut input: BakeInput) -> Result<Self, Exceeded> {
        puffin::profile_function!();
        // The last material is for primitives that name none.
        input.model.materials.push(Material::default());
        let model = &input.model;
        limits::MATERIALS.check(model.materials.len())?;
        limits::NAMED_ITEMS.check(model.clips.len())?;

        let rest = rest_box(model).unwrap_or_default();
        limits::COORDINATE.check((-rest[0]).max(rest[1]).max_element() as u64)?;
        let error_bounds = error_bounds::ErrorBounds::measure(&input);
        let bounds = error_bounds.bounds(model, rest);
        let channels = morphs::Channels::find(model);
        let mut skeleton = skeleton::Skeleton::build(&input, &error_bounds, &channels)?;
        let mut clips = clips::pack(&input, &error_bounds, &channels, &mut skeleton, bounds.size())?;

        clips.iter_mut().zip(clip_names(model)).for_each(|(clip, name)| clip.name = name);

        let use_atlas = input.atlas && model.materials.len() > 2;
        let textures = atlas::pack(&model.materials, &model.images, use_atlas, ATLAS_PAGE_SIDE);
        let mut geometry = Geometry::build(&input, &skeleton, &channels, &textures);
        let reference = skeleton.reference_palette(model, &error_bounds);
        skeleton.align();
        let shared = SharedPalettes::bake(&skeleton, &geometry, &mut clips);
        let source = lod::Source {
            input: &input,
            skeleton: &skeleton,
            textures: &textures,
            reference: &reference,
            samples: shared.spread_samples(),
            size: bounds.size(),
            morph_error: error_bounds.morph_error(),
        };
        let lods = lod::build(&source, &mut geometry);
        let level_warnings = lod::authored_lod_warnings(&source);
        let bones = bones::build(model, &skeleton, &reference, &mut geometry);

        let eyes =
            input.look.last().map(|&(node, _)| Pose::rest(model).model_from_nodes(model)[node].translation.y);
        let BakeInput { name, mut model, scale, lift, wardrobe, tints, .. } = input;
        model.repairs.extend_from_slice(&textures.warnings);
        model.repairs.extend(level_warnings);
        let sunk = -rest[0].y;
        let lift = lift
            .map_or(if sunk > 0.1 * (rest[1].y - rest[0].y) { sunk } else { 0.0 }, |metres| metres / scale);
        let eye_height = (eyes.unwrap_or(rest[1].y) + lift) * scale;
        let skeleton::Skeleton { rig, anchors, nodes: joint_nodes, .. } = skeleton;
        let morphs = channels.morphs;
        Ok(Self {
            name,
            model,
            scale,
            lift,
            eye_height,
            rig,
            anchors,
            joint_nodes,
            clips,
            morphs,
            geometry,
            textures,
            wardrobe,
            tints,
            lods,
            bones,
            shared,
            bounds,
        })
    }

    /// The triangles of a part or merged outfit at a level. The piece after the last is the skeleton.
    pub fn submeshes(&self, level: usize, piece: usize) -> &[Submesh] {
        self.lods[level].meshes.get(piece).map_or(std::slice::from_ref(&self.bones), Vec::as_slice)
    }

    /// One character's palette and morph weights at full detail.
    pub fn pose(&self, request: &PoseRequest) -> Vec<Cell> {
        Poser::default().pose_all(&self.rig, &self.lods[0].skeleton, std::slice::from_ref(request))
    }

    /// The position and normal of every full-detail vertex in `pose`, skinned as the shader does.
    pub fn skin(&self, pose: &[Cell]) -> Vec<[Vec3; 2]> {
        let vertices = &self.geometry.vertices[..self.geometry.full_detail_vertices];
        vertices
            .iter()
            .map(|vertex| vertex.deform(&self.geometry.deltas, &self.lods[0].skeleton, pose))
            .collect()
    }

    /// The primitives that `outfit` shows, in the file's vertex order, out of skinned vertices.
    pub fn primitives(&self, skinned: &[[Vec3; 2]], outfit: OutfitChoices) -> Vec<PosedPrimitive> {
        let worn: Vec<usize> = self.wardrobe.worn_nodes(outfit).collect();
        let shown = worn.iter().flat_map(|&node| self.geometry.surfaces_of(node));
        let posed = shown.map(|surface| {
            let (positions, normals) =
                skinned[surface.file_vertices.clone()].iter().map(|&[p, n]| (p, n)).unzip();
            PosedPrimitive { node: surface.node, primitive: surface.primitive, positions, normals }
        });
        posed.collect()
    }

    /// Where any node of the model is in the pose that `request` gives.
    pub fn model_from_node(&self, poser: &mut Poser, request: &PoseRequest, node: usize) -> Affine3A {
        let Anchor { joint, joint_from_node } = self.anchors[node];
        poser.model_from_joint(&self.rig, request, joint) * joint_from_node
    }
}
