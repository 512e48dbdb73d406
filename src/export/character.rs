//! One dressed character as a model of its own, for an engine that knows nothing of scenes.

use glam::Vec3;

use super::merge::merge;
use crate::assets::{Channels, CharacterAsset, OutfitChoices, TintChoices};
use crate::model::{Model, Node, Property, Transform};

/// What sets one character apart from the others of its kind.
pub struct Appearance {
    pub outfit: OutfitChoices,
    pub tints: TintChoices,
    /// `(channel, weight)` of each morph that its crowd holds.
    pub morphs: Vec<(usize, f32)>,
}

/// One skinned mesh in the character's outfit, tints, held morphs and scale. `asset` was baked from `model`.
/// The result's `repairs` say what could not be merged.
pub fn merge_character(mut model: Model, asset: &CharacterAsset, appearance: &Appearance) -> Model {
    let worn: Vec<usize> = asset.wardrobe.worn_nodes(appearance.outfit).collect();
    appearance.hold_morphs(&mut model);
    worn.iter().for_each(|&node| appearance.tint(&mut model, asset, node));
    let mut merged = merge(&model, &worn);
    if asset.scale != 1.0 {
        add_scaled_root(&mut merged, &asset.name, asset.scale);
    }
    merged
}

impl Appearance {
    /// A held weight becomes the default, and replaces its target's curve in every clip.
    fn hold_morphs(&self, model: &mut Model) {
        let channels = Channels::find(model).of_nodes;
        let held = |channel: &usize| self.morphs.iter().rfind(|held| held.0 == *channel).map(|held| held.1);
        for (node, channels) in model.nodes.iter_mut().zip(&channels) {
            for (weight, channel) in node.weights.iter_mut().zip(channels) {
                *weight = held(channel).unwrap_or(*weight);
            }
        }
        let tracks = model.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
        for track in tracks.filter(|track| track.property == Property::Weights) {
            let width = track.width().max(1);
            let rows_per_key = track.values_per_key();
            for (row, values) in track.values.chunks_mut(width).enumerate() {
                let is_tangent = row % rows_per_key != rows_per_key / 2;
                for (value, channel) in values.iter_mut().zip(&channels[track.node]) {
                    *value = held(channel).map_or(*value, |weight| if is_tangent { 0.0 } else { weight });
                }
            }
        }
    }

    /// Gives `node` a mesh and materials of its own, since a tint may name the node alone.
    fn tint(&self, model: &mut Model, asset: &CharacterAsset, node: usize) {
        let Some(mut mesh) = model.nodes[node].mesh.map(|mesh| model.meshes[mesh].clone()) else { return };
        let geometry = &asset.geometry;
        for surface in geometry.surfaces_of(node) {
            let Some(vertex) = geometry.vertices[surface.file_vertices.clone()].first() else { continue };
            let Some(tint) = vertex.tint() else { continue };
            let color = asset.tints[tint].colors[self.tints.choice(tint)];
            let mut material = model.materials[usize::from(vertex.material)].clone();
            material.base_color = color.extend(material.base_color.w);
            mesh.primitives[surface.primitive].material = Some(model.materials.len());
            model.materials.push(material);
        }
        model.nodes[node].mesh = Some(model.meshes.len());
        model.meshes.push(mesh);
    }
}

/// The skinned mesh stays at the top, where glTF wants it.
fn add_scaled_root(model: &mut Model, name: &str, scale: f32) {
    let root = model.nodes.len();
    for node in model.nodes.iter_mut().filter(|node| node.skin.is_none()) {
        node.parent.get_or_insert(root);
    }
    let rest = Transform { scale: Vec3::splat(scale), ..Transform::IDENTITY };
    model.nodes.push(Node { name: format!("{name}.scale"), rest, ..Node::default() });
}
