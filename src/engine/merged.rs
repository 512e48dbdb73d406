//! The hero as a model of its own, which poses as it does here in an engine that knows nothing of scenes.

use glam::Vec3;

use super::Hero;
use crate::assets::{Channels, Vertex};
use crate::export::merge;
use crate::model::{Model, Node, Property, Transform};

impl Hero<'_> {
    /// One skinned mesh in its outfit, tints, held morphs and scale. `repairs` says what could not be merged.
    pub fn merged(&self) -> Model {
        let mut model = self.character.model.clone();
        let worn: Vec<usize> = self.character.wardrobe.worn_nodes(self.outfit).collect();
        self.hold_morphs(&mut model);
        worn.iter().for_each(|&node| self.tint(&mut model, node));
        let mut merged = merge::merge(&model, &worn);
        if self.character.scale != 1.0 {
            add_scaled_root(&mut merged, &self.character.name, self.character.scale);
        }
        merged
    }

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
            let (width, rows_a_key) = (track.width().max(1), track.values_per_key());
            for (row, values) in track.values.chunks_mut(width).enumerate() {
                let is_tangent = row % rows_a_key != rows_a_key / 2;
                for (value, channel) in values.iter_mut().zip(&channels[track.node]) {
                    *value = held(channel).map_or(*value, |weight| if is_tangent { 0.0 } else { weight });
                }
            }
        }
    }

    /// Gives `node` a mesh and materials of its own, since a tint may name the node alone.
    fn tint(&self, model: &mut Model, node: usize) {
        let Some(mut mesh) = model.nodes[node].mesh.map(|mesh| model.meshes[mesh].clone()) else { return };
        let geometry = &self.character.geometry;
        for surface in geometry.surfaces_of(node) {
            let Some(vertex) = geometry.vertices[surface.file_vertices.clone()].first() else { continue };
            let Some(tint) = usize::from(vertex.flags % Vertex::UNLIT).checked_sub(1) else { continue };
            let color = self.character.tints[tint].colors[(self.tints >> (4 * tint)) as usize & 15];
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
