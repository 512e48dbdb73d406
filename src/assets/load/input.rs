//! A kind's files and keys into the input of baking.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Vec3;

use super::files::Files;
use super::{clips, rig, surfaces, wardrobe};
use crate::assets::assemble::humanoid::find_forward;
use crate::assets::assemble::{self, RootMotion, find_bone};
use crate::assets::{BakeInput, LayerPlan, LimbPlan, Morph, Tint, caps, clip_names, rest_box};
use crate::lookup::find;
use crate::model::Model;
use crate::scene::{CharacterSpec, Key, Names, Scene, SceneError};

pub struct Assembled {
    pub input: BakeInput,
    /// The extent in Y that `height` scales. `None` without a mesh.
    pub model_height: Option<f32>,
    /// The travel that was taken out of each clip in `root_motion`.
    pub root_motions: Vec<(usize, RootMotion)>,
    /// What plays where nothing is named, if that is not the first clip that moves.
    pub default_clip: Option<usize>,
}

/// Reads and joins the files of the scene's character `index`.
pub fn assemble(files: &mut Files, index: usize) -> Result<Assembled, SceneError> {
    let scene = files.scene;
    let (name, spec) = scene.description.characters.get_index(index).expect("a character of the scene");
    let key = Key::new("characters").join(name);
    let (mut input, model_height) = join_meshes(files, &key, index, name, spec)?;
    input.scale = scale(scene, &key, spec, model_height)?;
    let default_clip = clips::join(files, &key, spec, &mut input.model)?;
    input.model.ignored_extensions = files.ignored_extensions();
    input.atlas = scene.description.render.atlas;
    input.held_morphs = held_morphs(scene, index);
    let root_motions = take_root_motion(scene, &key, spec, &mut input.model)?;
    add_graph(scene, &key, spec, &mut input)?;
    check_tints(scene, &key, spec, &input.model)?;
    input.tints = tints(spec);
    surfaces::hide(files, &mut input).map_err(|cause| scene.error(&key.join("model"), cause))?;
    surfaces::apply_keys(files, spec, &mut input.model);
    caps::apply(&mut input, spec.caps, &builds_to_keep(scene, index))
        .map_err(|(cap, error)| scene.error(&key.join("caps").join(cap), &error).with_kind(error.kind()))?;
    Ok(Assembled { input, model_height, root_motions, default_clip })
}

/// The model with its shapes and parts, turned to face +Z, and its height.
fn join_meshes(
    files: &mut Files,
    key: &Key,
    index: usize,
    name: &str,
    spec: &CharacterSpec,
) -> Result<(BakeInput, Option<f32>), SceneError> {
    let scene = files.scene;
    let path = scene.resolve(&spec.model);
    let mut model = files.model(&key.join("model"), &path)?;
    if !spec.shapes.is_empty() {
        files.add_shapes(key, &path, Rc::make_mut(&mut model), &spec.shapes)?;
    }
    let measure = |model: &Model| {
        let humanoid = rig::humanoid(scene, key, model, &spec.humanoid)?.unwrap_or_default();
        let forward = spec.forward.or_else(|| find_forward(model, &humanoid)).unwrap_or_default();
        Ok::<_, SceneError>((rest_box(model).map(|[min, max]| max.y - min.y), humanoid, forward))
    };
    let own = measure(&model)?;
    let mut input = if spec.slots.is_empty() && spec.lods.is_empty() {
        // So that the model is moved and not copied, unless something else needs it.
        if spec.clips.is_empty() {
            files.release_models();
        }
        BakeInput::new(name, Rc::unwrap_or_clone(model))
    } else {
        wardrobe::load(files, key, index, name, &model)?
    };
    // A skeleton without meshes is measured by its whole wardrobe.
    let (height, humanoid, forward) = if own.0.is_some() { own } else { measure(&input.model)? };
    input.model.humanoid = humanoid;
    assemble::face_forward(&mut input.model, forward);
    Ok((input, height))
}

/// Metres per unit of the model.
pub fn scale(
    scene: &Scene,
    key: &Key,
    spec: &CharacterSpec,
    model_height: Option<f32>,
) -> Result<f32, SceneError> {
    let Some(height) = spec.height else { return Ok(spec.scale.unwrap_or(1.0)) };
    let error = |cause| scene.error(&key.join("height"), cause);
    let scale =
        height / model_height.ok_or_else(|| error("the model has no mesh, so it has no height to scale"))?;
    if scale.is_finite() {
        Ok(scale)
    } else {
        Err(error("the model is flat, so it has no height to scale; use `scale`"))
    }
}

fn find_clip(scene: &Scene, key: &Key, model: &Model, name: &str) -> Result<usize, SceneError> {
    find("clip", name, clip_names(model).iter()).map_err(|cause| scene.error(key, cause))
}

/// Removes root motion from the clips that the scene names, and returns it.
fn take_root_motion(
    scene: &Scene,
    key: &Key,
    spec: &CharacterSpec,
    model: &mut Model,
) -> Result<Vec<(usize, RootMotion)>, SceneError> {
    let mut extracted = Vec::new();
    for name in spec.root_motion.keys() {
        let clip = find_clip(scene, &key.join("root_motion").join(name), model, name)?;
        match assemble::extract_root_motion(model, clip) {
            Some(motion) => extracted.push((clip, motion)),
            None => model
                .repairs
                .push(format!("clip `{name}` does not travel, so `root_motion` leaves it as it is")),
        }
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

/// The largest weight at which the crowds of character `index` may hold each morph, by the morph's name.
pub fn held_morphs(scene: &Scene, index: usize) -> Vec<(String, f32)> {
    let mut held = BTreeMap::new();
    for crowd in super::crowds_of(scene, index) {
        let morphs = crowd.morphs.iter().map(|(name, span)| (name, span.high.max(-span.low)));
        // The LODs always allow for one morph at weight 1, so a `build` counts only on top of other morphs.
        let builds = crowd.build.iter().filter(|_| !crowd.morphs.is_empty()).map(|name| (name, 1.0));
        for (name, weight) in morphs.chain(builds) {
            let largest = held.entry(name.clone()).or_insert(weight);
            *largest = weight.max(*largest);
        }
    }
    held.into_iter().collect()
}

/// The morphs that the crowds of character `index` use as builds, if a cap has to choose among its morphs.
pub fn builds_to_keep(scene: &Scene, index: usize) -> Vec<String> {
    let is_capped = scene.description.characters[index].caps.morphs.is_some();
    super::crowds_of(scene, index).filter(|_| is_capped).flat_map(|crowd| crowd.build.to_vec()).collect()
}

fn check_tints(scene: &Scene, key: &Key, spec: &CharacterSpec, model: &Model) -> Result<(), SceneError> {
    let materials = model.materials.iter().map(|material| &material.name);
    let known: Vec<&String> =
        materials.chain(spec.slots.keys()).chain(model.mesh_nodes().map(|(_, node, _)| &node.name)).collect();
    for name in spec.tints.keys() {
        find("material, slot or mesh node", name, known.iter().copied())
            .map_err(|cause| scene.error(&key.join("tints").join(name), cause))?;
    }
    Ok(())
}

pub fn tints(spec: &CharacterSpec) -> Vec<Tint> {
    let tints = spec.tints.iter().map(|(name, colors)| Tint {
        name: name.clone(),
        colors: colors.iter().map(|color| Vec3::from(color.linear())).collect(),
    });
    tints.collect()
}
