//! VRM 0.x, VRM 1.0 and VRM animations: the humanoid table, the facing, and MToon's rules.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::document::{Document, extension, item};
use super::expressions::{self, Expressions, OldExpressions};
use crate::import::error::{Context, ReadError};
use crate::model::{AlphaMode, Bone, Forward, Humanoid, Model};

/// Unity's render queues for blended materials that write depth, and for those that do not.
const Z_WRITE_QUEUE: f32 = 2501.0;
const TRANSPARENT_QUEUE: f32 = 3000.0;

/// `VRMC_vrm` and `VRMC_vrm_animation`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Vrm {
    humanoid: Table<BTreeMap<String, HumanBone>>,
    expressions: Expressions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OldVrm {
    humanoid: Table<Vec<HumanBone>>,
    blend_shape_master: OldExpressions,
    /// One for each material.
    material_properties: Vec<OldMaterial>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Table<Bones: Default> {
    human_bones: Bones,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HumanBone {
    /// Only in 0.x.
    bone: String,
    /// Exporters write -1 for a bone that the rig lacks.
    node: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OldMaterial {
    shader: String,
    render_queue: f32,
}

/// Everything but the images must have been read.
pub fn read(document: &Document, model: &mut Model) -> Result<(), ReadError> {
    let extensions = Some(&document.extensions);
    // For each material, its render queue if it is MToon.
    let queues = document.materials.iter().map(|material| {
        let mtoon = material.extensions.mtoon.as_ref()?;
        Some(
            if mtoon.transparent_with_z_write { Z_WRITE_QUEUE } else { TRANSPARENT_QUEUE }
                + mtoon.render_queue_offset_number,
        )
    });
    let mut queues: Vec<Option<f32>> = queues.collect();

    if let Some(vrm) = extension::<Vrm>(extensions, &["VRMC_vrm", "VRMC_vrm_animation"])? {
        let bones = vrm.humanoid.human_bones.into_iter().map(|(name, bone)| (name, bone.node));
        model.humanoid = humanoid(document, bones)?;
        model.forward = Some(Forward::PositiveZ);
        model.is_portable_motion = !document.extensions.contains_key("VRMC_vrm");
        expressions::add(model, vrm.expressions)?;
    } else if let Some(vrm) = extension::<OldVrm>(extensions, &["VRM"])? {
        // The thumb's first two joints were renamed in 1.0.
        let renamed = |name: String| {
            name.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal")
        };
        model.humanoid = humanoid(
            document,
            vrm.humanoid.human_bones.into_iter().map(|bone| (renamed(bone.bone), bone.node)),
        )?;
        model.forward = Some(Forward::NegativeZ);
        expressions::add_old(model, vrm.blend_shape_master)?;
        for (queue, material) in queues.iter_mut().zip(vrm.material_properties) {
            if material.shader == "VRM/MToon" {
                *queue =
                    Some(if material.render_queue > 0.0 { material.render_queue } else { TRANSPARENT_QUEUE });
            }
        }
    }

    for (material, queue) in model.materials.iter_mut().zip(&queues) {
        if let (AlphaMode::Blend, Some(queue)) = (material.alpha, queue) {
            material.render_queue = (queue - TRANSPARENT_QUEUE) as i32;
        }
    }
    // MToon ignores vertex colours, so avatars keep masks in them.
    for primitive in model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        if primitive.material.is_some_and(|material| queues[material].is_some()) {
            primitive.colors = Vec::new();
        }
    }
    Ok(())
}

/// Eyes and the jaw are left out.
fn humanoid(
    document: &Document,
    bones: impl Iterator<Item = (String, Option<i64>)>,
) -> Result<Humanoid, ReadError> {
    let known = bones.filter_map(|(name, node)| Some((Bone::named(&name)?, usize::try_from(node?).ok()?)));
    let checked = known.map(|(bone, node)| {
        item("node", &document.nodes, node).with_context(|| format!("humanoid bone {bone}"))?;
        Ok((bone, node))
    });
    checked.collect()
}
