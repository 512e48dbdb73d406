//! One assembled model into a [`CharacterAsset`].

use std::collections::HashSet;

use glam::Vec3;

use super::assemble::NodeNames;
use super::error_bounds::ErrorBounds;
use super::skeleton::Skeleton;
use super::{BakeInput, Channels, CharacterAsset, Geometry, SharedPalettes, atlas, bones, clips, lod};
use crate::limits::{self, Exceeded};
use crate::model::{Material, Model, Pose};

const ATLAS_PAGE_SIDE: u32 = 4096;
/// A model that reaches below its origin by more than this share of its height is lifted onto the ground.
const MAX_SUNK_SHARE: f32 = 0.1;

/// Also gives the model back, with baking's warnings added to its `repairs`. Playing does not need it.
pub fn bake(mut input: BakeInput) -> Result<(CharacterAsset, Model), Exceeded> {
    crate::profile::function!();
    // The last material is for primitives that name none.
    input.model.materials.push(Material::default());
    let model = &input.model;
    limits::MATERIALS.check(model.materials.len())?;
    limits::NAMED_ITEMS.check(model.clips.len())?;
    let rest = rest_box(model).unwrap_or_default();
    limits::COORDINATE.check((-rest[0]).max(rest[1]).max_element() as u64)?;

    // The rig and its clips.
    let error_bounds = ErrorBounds::measure(&input);
    let bounds = error_bounds.bounds(model, rest);
    let channels = Channels::find(model);
    let mut skeleton = Skeleton::build(&input, &error_bounds, &channels)?;
    let mut clips = clips::pack(&input, &error_bounds, &channels, &mut skeleton, bounds.size())?;
    clips.iter_mut().zip(clip_names(model)).for_each(|(clip, name)| clip.name = name);

    // Textures and meshes at full detail.
    let use_atlas = input.atlas && model.materials.len() > 2;
    let textures = atlas::pack(&model.materials, &model.images, use_atlas, ATLAS_PAGE_SIDE);
    let mut geometry = Geometry::build(&input, &skeleton, &channels, &textures);
    let reference = skeleton.reference_palette(model, &error_bounds);
    skeleton.align();

    // What distant characters use: shared palettes and coarser LODs.
    let shared = SharedPalettes::bake(&skeleton, &geometry, &mut clips);
    let source = lod::Source {
        input: &input,
        skeleton: &skeleton,
        textures: &textures,
        reference: &reference,
        samples: shared.spread_samples(),
        size: bounds.size(),
        morph_error: error_bounds.morph_error(),
        is_ever_mirrored: shared
            .matrices()
            .any(|(entry, posed)| posed.determinant() * reference[entry].matrix3.determinant() < 0.0),
    };
    let lods = lod::build(&source, &mut geometry);
    let impostors = lod::ImpostorPlan::new(&source, &lods, &shared);
    let lod_warnings = lod::authored_lod_warnings(&source);
    let bones = bones::build(model, &skeleton, &reference, &mut geometry);

    let sunk = -rest[0].y;
    let default_lift = if sunk > MAX_SUNK_SHARE * (rest[1].y - rest[0].y) { sunk } else { 0.0 };
    let lift = input.lift.map_or(default_lift, |metres| metres / input.scale);
    let height_at_rest = |node: usize| Pose::rest(model).model_from_nodes(model)[node].translation.y;
    let eyes = input.look.last().map_or(rest[1].y, |&(node, _)| height_at_rest(node));

    let mut model = input.model;
    model.repairs.extend_from_slice(&textures.warnings);
    model.repairs.extend(lod_warnings);
    let asset = CharacterAsset {
        name: input.name,
        scale: input.scale,
        lift,
        eye_height: (eyes + lift) * input.scale,
        node_names: NodeNames::new(&model),
        rig: skeleton.rig,
        anchors: skeleton.anchors,
        joint_nodes: skeleton.nodes,
        clips,
        layer_clips: input.layers.iter().map(|layer| layer.clip).collect(),
        morphs: channels.morphs,
        geometry,
        materials: model.materials.clone(),
        textures,
        wardrobe: input.wardrobe,
        tints: input.tints,
        lods,
        impostors,
        bones,
        shared,
        bounds,
    };
    Ok((asset, model))
}

/// What each clip is called in a scene. A clip without a name, or whose name is taken, goes by its index.
pub fn clip_names(model: &Model) -> Vec<String> {
    let mut taken = HashSet::new();
    let names = model.clips.iter().enumerate().map(|(index, clip)| {
        if !clip.name.is_empty() && taken.insert(&clip.name) { clip.name.clone() } else { index.to_string() }
    });
    names.collect()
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
