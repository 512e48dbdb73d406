//! What a kind's keys and its files' visibility do to its meshes.

use super::files::Files;
use crate::assets::BakeInput;
use crate::assets::assemble::{AssembleError, apply_visibility};
use crate::model::{MapKind, Model, Primitive};
use crate::scene::{CharacterSpec, Skinning};

/// Applies `skinning` and `vertex_colors`.
pub fn apply_keys(files: &mut Files, spec: &CharacterSpec, model: &mut Model) {
    let blackened =
        model.mesh_nodes().find(|(.., mesh)| mesh.primitives.iter().any(|it| is_blackened(model, it)));
    if let Some((_, node, _)) = blackened.filter(|_| spec.vertex_colors.is_none()) {
        files.warn(format!(
            "the vertex colours of `{}` are mostly black, and hide its texture; `vertex_colors = false` leaves them out",
            node.name
        ));
    }
    for primitive in model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        if spec.vertex_colors == Some(false) {
            primitive.colors = Vec::new();
        }
        if let Some(skinning) = spec.skinning {
            let share = f32::from(skinning == Skinning::DualQuaternion);
            primitive.influences.iter_mut().for_each(|vertex| vertex.dual_share = share);
        }
    }
}

/// Game shaders often read vertex colours as masks, which are black nearly everywhere.
fn is_blackened(model: &Model, primitive: &Primitive) -> bool {
    const BLACK: f32 = 0.02;
    let has_texture =
        primitive.material.is_some_and(|it| model.materials[it].map(MapKind::BaseColor).is_some());
    let black = primitive.colors.iter().filter(|color| color.truncate().max_element() < BLACK);
    has_texture && 2 * black.count() > primitive.colors.len()
}

/// Takes out what is hidden. Layers and look-at must also move the joints that this copies.
pub fn hide(files: &mut Files, input: &mut BakeInput) -> Result<(), AssembleError> {
    let had_meshes = input.model.mesh_nodes().next().is_some();
    for (original, copy) in apply_visibility(&mut input.model)? {
        for joints in
            input.layers.iter_mut().filter_map(|layer| layer.joints.as_mut()).chain([&mut input.look])
        {
            if let Some(place) = joints.iter().position(|joint| joint.0 == original) {
                joints.insert(place, (copy, joints[place].1));
            }
        }
        if input.limbs.iter().any(|limb| limb.nodes[1] == original) {
            files.warn(format!(
                "`ik` does not bend `{}`, whose mesh clips show and hide",
                input.model.nodes[copy].name
            ));
        }
    }
    if input.model.mesh_nodes().next().is_none() {
        files.warn(
            if had_meshes { "all of its meshes are hidden" } else { "there is no mesh to draw" }.into(),
        );
    }
    Ok(())
}
