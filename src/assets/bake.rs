//! One assembled model into a [`CharacterAsset`].

use std::collections::HashSet;
use std::sync::Arc;

use glam::Vec3;

use super::assemble::NodeNames;
use super::atlas::Textures;
use super::error_bounds::ErrorBounds;
use super::skeleton::Skeleton;
use super::{
    BakeInput, Channels, CharacterAsset, Geometry, Legs, SharedPalettes, atlas, bones, clips, footprint, lod,
};
use crate::error::Error;
use crate::model::{Model, Pose};
use crate::{limits, memory};

/// A model that reaches below its origin by more than this share of its height is lifted onto the ground.
const MAX_SUNK_SHARE: f32 = 0.1;

/// Also gives the model back, with baking's warnings added to its `repairs`. Playing does not need it.
///
/// `preview` is left with the [`atlas::preview`] of this bake, which saves the next one from decoding the same images.
pub fn bake(mut input: BakeInput, preview: &mut Textures) -> Result<(CharacterAsset, Model), Error> {
    crate::profile::function!();
    input.add_default_material();
    let model = &input.model;
    limits::MATERIALS.check(model.materials.len())?;
    limits::NAMED_ITEMS.check(model.clips.len())?;
    memory::require("baking its meshes", footprint::of_meshes(model))?;
    let rest =
        input.uncapped.as_ref().map_or_else(|| rest_box(model), |whole| whole.rest_box).unwrap_or_default();
    limits::COORDINATE.check((-rest[0]).max(rest[1]).max_element() as u64)?;

    // The rig and its clips.
    let error_bounds = ErrorBounds::measure(&input);
    let bounds = error_bounds.bounds(model, rest);
    let channels = Channels::find(model);
    let mut skeleton = Skeleton::build(&input, &error_bounds, &channels)?;
    memory::require("baking its clips", footprint::of_clips(model, &skeleton.rig))?;
    let mut clips = clips::pack(&input, &error_bounds, &channels, &mut skeleton, bounds.size())?;
    clips.iter_mut().zip(clip_names(model)).for_each(|(clip, name)| clip.name = name);

    // Textures and meshes at full detail.
    let use_atlas = input.atlas && model.materials.len() > 2;
    let textures = atlas::pack(&model.materials, &model.images, use_atlas, atlas::PAGE_SIDE);
    let mut geometry = Geometry::build(&input, &skeleton, &channels, &textures);
    let reference = skeleton.reference_palette(model, &error_bounds);
    let legs = Legs::find(model, &skeleton, rest);
    skeleton.align();

    // What distant characters use: shared palettes and coarser LODs.
    let shared = SharedPalettes::bake(&skeleton, &geometry, &mut clips);
    if input.simplify {
        *preview = atlas::preview(&textures, std::mem::take(preview))?;
        memory::require("simplifying its meshes", footprint::of_lods(&geometry))?;
    }
    let source = lod::Source {
        input: &input,
        skeleton: &skeleton,
        textures: preview,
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
    let lift = if sunk > MAX_SUNK_SHARE * (rest[1].y - rest[0].y) { sunk } else { 0.0 };
    let height_at_rest = |node: usize| Pose::rest(model).model_from_nodes(model)[node].translation.y;
    let eyes = input.look.last().map_or(rest[1].y, |&(node, _)| height_at_rest(node));

    let mut model = input.model;
    model.repairs.extend_from_slice(&textures.warnings);
    model.repairs.extend(lod_warnings);
    let asset = CharacterAsset {
        name: input.name,
        scale: input.scale,
        lift,
        forward: model.forward.unwrap_or_default(),
        eye_height: (eyes + lift) * input.scale,
        eyes_in_model: eyes,
        node_names: Arc::new(NodeNames::new(&model)),
        rig: Arc::new(skeleton.rig),
        anchors: skeleton.anchors,
        joint_nodes: skeleton.nodes,
        default_clip: clips.iter().position(|clip| clip.moves),
        clips,
        layer_clips: input.layers.iter().map(|layer| layer.clip).collect(),
        morphs: match input.uncapped {
            Some(whole) => channels.morphs_named(whole.morph_names),
            None => channels.morphs,
        },
        geometry: Arc::new(geometry),
        materials: model.materials.clone(),
        textures: Arc::new(textures),
        wardrobe: input.wardrobe,
        tints: input.tints,
        lods,
        impostors: impostors.map(Arc::new),
        bones,
        legs,
        shared: Arc::new(shared),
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

/// The box around all the vertices that a model shows at rest.
pub fn rest_box(model: &Model) -> Option<[Vec3; 2]> {
    let posed = Pose::rest(model).deform(model);
    let points = posed
        .iter()
        .filter(|primitive| !model.nodes[primitive.node].is_hidden)
        .flat_map(|primitive| &primitive.positions);
    points
        .filter(|point| point.is_finite())
        .map(|&point| [point; 2])
        .reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])
}
