//! Dropping what a model no longer shows.

use std::mem::take;

use super::index_or_push;
use crate::model::{Material, Model};

/// Removes every mesh, with its morph weights, its visibility and their tracks. The nodes stay.
pub fn hide_meshes(model: &mut Model) {
    for node in &mut model.nodes {
        node.mesh = None;
        node.skin = None;
        node.weights = Vec::new();
        node.is_hidden = false;
    }
    for clip in &mut model.clips {
        clip.tracks.retain(|track| track.property.is_transform());
    }
    model.meshes.clear();
}

/// Drops the materials and images that no mesh uses, and merges those that differ only in name.
pub fn share_materials(model: &mut Model) {
    let materials = take(&mut model.materials);
    let images = take(&mut model.images);
    let mut new_image_indices = vec![None; images.len()];
    let mut new_material_indices = vec![None; materials.len()];
    let mut nameless = Vec::new();
    let primitives = model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    for index in primitives.filter_map(|primitive| primitive.material.as_mut()) {
        *index = *new_material_indices[*index].get_or_insert_with(|| {
            let mut material = materials[*index].clone();
            for map in material.all_maps_mut() {
                map.image = *new_image_indices[map.image].get_or_insert_with(|| {
                    let image = &images[map.image];
                    let same = model
                        .images
                        .iter()
                        .position(|it| it.width == image.width && it.pixels == image.pixels);
                    same.unwrap_or_else(|| {
                        model.images.push(image.clone());
                        model.images.len() - 1
                    })
                });
            }
            let new_index =
                index_or_push(&mut nameless, Material { name: String::new(), ..material.clone() });
            if new_index == model.materials.len() {
                model.materials.push(material);
            }
            new_index
        });
    }
}
