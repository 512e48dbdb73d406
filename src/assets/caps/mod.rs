//! Cuts an assembled model down to a scene's caps. The result is an ordinary model, which is baked and exported
//! like any other.

mod joints;
mod level;
mod morphs;
#[cfg(test)]
mod tests;
mod triangles;

use glam::{Affine3A, Vec3};

use super::{BakeInput, Channels, atlas, footprint, rest_box};
use crate::error::Error;
use crate::memory;
use crate::model::{Influences, Model};
use crate::scene::Caps;

/// What a capped character keeps of its whole model, so that its crowds are laid out and dressed as before.
#[derive(Clone, Debug)]
pub struct Uncapped {
    pub rest_box: Option<[Vec3; 2]>,
    pub morph_names: Vec<String>,
}

/// The key of the cap that could not be met, and why.
pub type CapError = (&'static str, Error);

/// `builds` are the morphs that crowds use as builds.
pub fn apply(input: &mut BakeInput, mut caps: Caps, builds: &[String]) -> Result<(), CapError> {
    if caps == Caps::default() {
        return Ok(());
    }
    let morph_names = Channels::find(&input.model).morphs.into_iter().map(|morph| morph.name).collect();
    let uncapped = Uncapped { rest_box: rest_box(&input.model), morph_names };
    // A cap that a level brings with it is reported under `lod`.
    let own = caps;
    let key_of = |key, cap: Option<usize>| if cap.is_some() { key } else { "lod" };
    if let Some(level) = caps.lod {
        level::tighten(&mut caps, input, level).map_err(|error| ("lod", error))?;
    }
    input.uncapped = Some(uncapped);
    unshare_meshes(&mut input.model);

    // Morphs go first, since joints are kept for the morphs that they carry. Triangles go last, so that none are
    // spent on motion that the other caps have taken away.
    if let Some(max) = caps.morphs {
        morphs::cap(input, max, builds);
    }
    if let Some(max) = caps.joints {
        joints::cap(input, max).map_err(|error| (key_of("joints", own.joints), error))?;
    }
    if let Some(max) = caps.influences {
        cap_influences(&mut input.model, max);
    }
    if let Some(max) = caps.triangles {
        memory::require("simplifying its meshes", footprint::of_capping(&input.model))
            .and_then(|()| triangles::cap(input, max))
            .map_err(|error| (key_of("triangles", own.triangles), error))?;
    }
    if let Some(max) = caps.texture_size {
        let Model { materials, images, .. } = &mut input.model;
        atlas::shrink_images(materials, images, max).map_err(|error| ("texture_size", error))?;
    }
    Ok(())
}

/// Gives each node a mesh of its own, since what a cap does to a mesh depends on the node's skin and weights.
fn unshare_meshes(model: &mut Model) {
    let shared = std::mem::take(&mut model.meshes);
    for index in model.nodes.iter_mut().filter_map(|node| node.mesh.as_mut()) {
        model.meshes.push(shared[*index].clone());
        *index = model.meshes.len() - 1;
    }
}

fn cap_influences(model: &mut Model, max: usize) {
    let primitives = model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    for vertex in primitives.flat_map(|primitive| &mut primitive.influences) {
        if vertex.iter().count() > max {
            let strongest = Influences::from_pairs(vertex.joints.into_iter().zip(vertex.weights).take(max));
            *vertex = Influences { dual_share: vertex.dual_share, ..strongest.unwrap_or(*vertex) };
        }
    }
}

/// The transform at rest of the strongest joint of a vertex of `node`, or else of the node.
fn model_from_mesh(
    model: &Model,
    model_from_nodes: &[Affine3A],
    node: usize,
    influences: Option<&Influences>,
) -> Affine3A {
    let Some((skin, influences)) = model.nodes[node].skin.zip(influences) else {
        return model_from_nodes[node];
    };
    let joint = model.skins[skin].joints[usize::from(influences.joints[0])];
    model_from_nodes[joint.node] * joint.joint_from_mesh
}
