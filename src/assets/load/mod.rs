//! Loads a scene's characters: the files of each are assembled into one model, which is then baked.

mod models;
mod wardrobe;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;

use self::models::ModelCache;
use super::assemble::{self, ClipSource, RootMotion, find_bone};
use super::{BakeInput, CharacterAsset, LayerPlan, LimbPlan, Morph, Tint, bake, clip_names, rest_box};
use crate::error::ErrorKind;
use crate::lookup::find;
use crate::model::Model;
use crate::scene::{CharacterSpec, ClipFile, Key, Names, RootMotionSpec, Scene, SceneError};

/// A bounding radius of more than this many times the character's size comes from a clip that travels.
const MAX_RADIUS_PER_SIZE: f32 = 4.0;

#[derive(Clone, Copy)]
pub struct LoadSettings {
    /// Whether to make coarser LODs.
    pub simplify: bool,
    /// Whether to return the assembled models too. Only inspecting and exporting need them.
    pub keep_models: bool,
}

pub struct Loaded {
    /// One for each of the scene's characters.
    pub assets: Vec<Arc<CharacterAsset>>,
    /// The model that each asset was baked from, or none without [`LoadSettings::keep_models`].
    pub models: Vec<Model>,
    /// Every file that was read, the scene first.
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

pub fn load(scene: &Scene, settings: LoadSettings) -> Result<Loaded, SceneError> {
    let mut cache = ModelCache::new(scene);
    let mut assets = Vec::new();
    let mut models = Vec::new();
    for index in 0..scene.description.characters.len() {
        let (asset, model) = load_character(&mut cache, index, settings.simplify)?;
        assets.push(Arc::new(asset));
        models.extend(settings.keep_models.then_some(model));
    }
    Ok(Loaded { assets, models, files: cache.files, warnings: cache.warnings })
}

fn load_character(
    cache: &mut ModelCache,
    index: usize,
    simplify: bool,
) -> Result<(CharacterAsset, Model), SceneError> {
    let scene = cache.scene;
    let (name, spec) = scene.description.characters.get_index(index).expect("a character of the scene");
    let key = Key::new("characters").join(name);
    let mut input = assemble(cache, &key, index, name, spec)?;
    input.atlas = scene.description.render.atlas;
    input.simplify = simplify;
    input.held_morphs = held_morphs(scene, index);
    let root_motions = take_root_motion(scene, &key, spec, &mut input.model)?;
    add_graph(scene, &key, spec, &mut input)?;
    add_tints(scene, &key, spec, &mut input)?;

    let (mut asset, mut model) = bake(input)
        .map_err(|exceeded| scene.error(&key.join("model"), exceeded).with_kind(ErrorKind::LimitExceeded))?;
    for (clip, motion) in root_motions {
        asset.clips[clip].root_motion = Some(motion);
    }
    for (clip, info) in asset.clips.iter_mut().enumerate() {
        let lacks_speed = spec.gaits.values().any(|gait| gait.speeds().contains(&(&info.name, None)));
        info.ground_speed = lacks_speed.then(|| assemble::ground_speed(&model, clip));
    }

    cache.warnings.extend(model.repairs.drain(..).map(|repair| format!("{name}: {repair}")));
    let radius_per_size = asset.bounds.radius / asset.bounds.size();
    if radius_per_size > MAX_RADIUS_PER_SIZE {
        cache.warnings.push(format!(
            "{name}: its clips can take it {radius_per_size:.0} times its size from its place, so culling and \
             levels of detail save little; `root_motion` takes the travel out of a clip"
        ));
    }
    Ok((asset, model))
}

/// Joins the model with the shapes, parts and clips from other files, and works out its scale.
fn assemble(
    cache: &mut ModelCache,
    key: &Key,
    index: usize,
    name: &str,
    spec: &CharacterSpec,
) -> Result<BakeInput, SceneError> {
    let scene = cache.scene;
    let path = scene.resolve(&spec.model);
    let has_parts = !spec.slots.is_empty() || !spec.lods.is_empty();
    let is_last_use = !has_parts && index + 1 == scene.description.characters.len() && spec.clips.is_empty();
    let mut model = cache.owned_model(&key.join("model"), &path, is_last_use)?;
    cache.add_shapes(key, &path, &mut model, &spec.shapes)?;

    let scale_for = |model: &Model| -> Option<Result<f32, SceneError>> {
        let Some(height) = spec.height else { return Some(Ok(spec.scale.unwrap_or(1.0))) };
        let [min, max] = rest_box(model)?;
        let scale = Some(height / (max.y - min.y)).filter(|scale| scale.is_finite());
        Some(scale.ok_or_else(|| {
            scene.error(&key.join("height"), "the model is flat, so it has no height to scale; use `scale`")
        }))
    };
    // A skeleton without meshes has no height, so the height of the whole wardrobe is used instead.
    let model_scale = scale_for(&model);
    let mut input =
        if has_parts { wardrobe::load(cache, key, index, name, model)? } else { BakeInput::new(name, model) };
    let no_height =
        || Err(scene.error(&key.join("height"), "the model has no mesh, so it has no height to scale"));
    input.scale = model_scale.or_else(|| scale_for(&input.model)).unwrap_or_else(no_height)?;
    input.lift = spec.lift;
    if input.model.mesh_nodes().next().is_none() {
        cache.warnings.push(format!("{name}: there is no mesh to draw"));
    }
    let model_clips = std::mem::take(&mut input.model.clips);
    for (number, clips) in spec.clips.iter().enumerate() {
        add_clips(cache, &key.join("clips").join(number), &mut input.model, clips)?;
    }
    for added in std::mem::replace(&mut input.model.clips, model_clips) {
        if let Some(existing) = input.model.clips.iter_mut().find(|existing| existing.name == added.name) {
            cache
                .warnings
                .push(format!("{name}: clip `{}` from `clips` replaces the model's own", added.name));
            *existing = added;
        } else {
            input.model.clips.push(added);
        }
    }
    Ok(input)
}

fn add_clips(
    cache: &mut ModelCache,
    key: &Key,
    model: &mut Model,
    spec: &ClipFile,
) -> Result<(), SceneError> {
    let scene = cache.scene;
    let paths = expand_glob(scene, &spec.file).map_err(|cause| scene.error(key, cause))?;
    if spec.name.is_some() && paths.len() > 1 {
        return Err(scene.error(
            &key.join("name"),
            format!("one name cannot serve the {} files that match", paths.len()),
        ));
    }
    let bone_map: Vec<(String, String)> = spec.bones.clone().into_iter().collect();
    for path in paths {
        let source = cache.model(key, &path)?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = spec.name.as_deref().unwrap_or(&stem);
        let take = spec.take.as_deref();
        let source = ClipSource { model: &source, name, take, retarget: spec.retarget, bone_map: &bone_map };
        let before = model.clips.len();
        assemble::add_clips(model, &source)
            .map_err(|cause| scene.error(key, format!("{}: {cause}", path.display())))?;
        let (earlier, added) = model.clips.split_at(before);
        if let Some(clip) = added.iter().find(|clip| earlier.iter().any(|other| other.name == clip.name)) {
            let cause =
                format!("{}: an earlier file gave a clip `{}`; give one a `name`", path.display(), clip.name);
            return Err(scene.error(key, cause));
        }
    }
    Ok(())
}

/// The model files that a path or a glob names, in order.
fn expand_glob(scene: &Scene, pattern: &str) -> Result<Vec<PathBuf>, String> {
    let literal = scene.resolve(pattern);
    if !pattern.contains(['*', '?', '[']) || literal.is_file() {
        return Ok(vec![literal]);
    }
    let folder = glob::Pattern::escape(&scene.resolve("").to_string_lossy());
    let full = Path::new(&folder).join(pattern.replace('\\', "/"));
    let options = glob::MatchOptions { case_sensitive: false, ..Default::default() };
    let matches = glob::glob_with(&full.to_string_lossy(), options)
        .map_err(|error| format!("`{pattern}` is no glob: {}", error.msg))?;
    let mut paths: Vec<PathBuf> = matches.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    paths.retain(|path| crate::import::is_model_path(path));
    if paths.is_empty() { Err(format!("no model file matches {}", literal.display())) } else { Ok(paths) }
}

fn find_clip(scene: &Scene, key: &Key, model: &Model, name: &str) -> Result<usize, SceneError> {
    find("clip", name, clip_names(model).iter()).map_err(|cause| scene.error(key, cause))
}

/// Removes root motion from the clips that the scene names. Returns the extracted motion of the clips that
/// should move the character.
fn take_root_motion(
    scene: &Scene,
    key: &Key,
    spec: &CharacterSpec,
    model: &mut Model,
) -> Result<Vec<(usize, RootMotion)>, SceneError> {
    let mut extracted = Vec::new();
    for (name, &handling) in &spec.root_motion {
        let clip = find_clip(scene, &key.join("root_motion").join(name), model, name)?;
        let motion = assemble::extract_root_motion(model, clip, None);
        if motion == RootMotion::default() {
            model.repairs.push(format!("clip `{name}` does not travel, so `root_motion` leaves it as it is"));
        }
        extracted.extend((handling == RootMotionSpec::Extract).then_some((clip, motion)));
    }
    Ok(extracted)
}

/// Adds the layers and constraints. They decide which joints the rig must keep.
fn add_graph(
    scene: &Scene,
    key: &Key,
    spec: &CharacterSpec,
    input: &mut BakeInput,
) -> Result<(), SceneError> {
    let model = &input.model;
    let bone = |key: &Key, name: &str| {
        find_bone(model, name).map_err(|cause| scene.error(&key.join("joints").join(name), cause))
    };
    let joint_weights = |key: &Key, names: &Names| -> Result<Vec<(usize, f32)>, SceneError> {
        names.weighted().into_iter().map(|(name, weight)| Ok((bone(key, name)?, weight))).collect()
    };

    let morphs: Vec<String> = model.mesh_nodes().flat_map(|(.., mesh)| Morph::names_in(mesh)).collect();
    for (name, layer) in &spec.layers {
        let key = key.join("layers").join(name);
        for morph in layer.morphs.iter().flat_map(|names| names.iter()) {
            find("morph", morph, morphs.iter())
                .map_err(|cause| scene.error(&key.join("morphs").join(morph), cause))?;
        }
        input.layers.push(LayerPlan {
            clip: find_clip(scene, &key.join("clip"), model, &layer.clip)?,
            joints: layer.joints.as_ref().map(|names| joint_weights(&key, names)).transpose()?,
            morphs: layer.morphs.as_ref().map(|names| names.to_vec()),
            additive: layer.additive,
        });
    }
    if let Some(look) = &spec.look_at {
        input.look = joint_weights(&key.join("look_at"), &look.joints)?;
        input.look.sort_by_key(|&(node, _)| model.ancestors(node).count());
        input.look_radians = look.limit.unwrap_or(60.0).to_radians();
    }
    for (name, limb) in &spec.ik {
        let key = key.join("ik").join(name);
        let nodes =
            [bone(&key, &limb.joints[0])?, bone(&key, &limb.joints[1])?, bone(&key, &limb.joints[2])?];
        if let Some(above) =
            (0..2).find(|&above| !model.ancestors(nodes[above + 1]).skip(1).any(|node| node == nodes[above]))
        {
            return Err(scene.error(
                &key.join("joints"),
                format!("`{}` does not lie below `{}`", limb.joints[above + 1], limb.joints[above]),
            ));
        }
        input.limbs.push(LimbPlan { nodes, bend_in_model: limb.bend.map(|bend| bend.0.into()) });
    }
    Ok(())
}

/// The largest weight at which the crowds of character `index` may hold each morph.
fn held_morphs(scene: &Scene, index: usize) -> Vec<(String, f32)> {
    let crowds = scene.description.crowds.iter().enumerate();
    let mut held = Vec::new();
    for (_, crowd) in crowds.filter(|&(crowd, _)| scene.character_of(crowd) == index) {
        held.extend(crowd.morphs.iter().map(|(name, span)| (name.clone(), span.high.max(-span.low))));
        // The LODs always allow for one morph at weight 1, so a `build` counts only on top of other morphs.
        held.extend(crowd.build.iter().filter(|_| !crowd.morphs.is_empty()).map(|name| (name.clone(), 1.0)));
    }
    held
}

fn add_tints(
    scene: &Scene,
    key: &Key,
    spec: &CharacterSpec,
    input: &mut BakeInput,
) -> Result<(), SceneError> {
    let materials = input.model.materials.iter().map(|material| &material.name);
    let known: Vec<&String> = materials
        .chain(spec.slots.keys())
        .chain(input.model.mesh_nodes().map(|(_, node, _)| &node.name))
        .collect();
    for (name, colors) in &spec.tints {
        find("material, slot or mesh node", name, known.iter().copied())
            .map_err(|cause| scene.error(&key.join("tints").join(name), cause))?;
        input.tints.push(Tint {
            name: name.clone(),
            colors: colors.iter().map(|color| Vec3::from(color.linear())).collect(),
        });
    }
    Ok(())
}
