//! Blend shape channels. Each shape of a channel, in-betweens included, is one morph target.

use super::vector;
use crate::import::dcc::{Builder, Offset, Polygons, Target};
use crate::import::error::ReadError;
use crate::limits::{MORPH_DELTAS, MORPH_TARGETS};
use crate::model::InBetween;

pub struct Channel<'a> {
    pub source: &'a ufbx::BlendChannel,
    /// A plain channel has a single stop, at 1.
    pub in_between: InBetween,
    /// In the order of the stops.
    shapes: Vec<&'a ufbx::BlendShape>,
    is_respaced: bool,
}

/// The mesh's blend shape channels. Their stops are given consecutive morph target indices.
pub fn channels(geometry: &ufbx::Mesh) -> Vec<Channel<'_>> {
    let mut targets = 0..;
    let sources = (&geometry.blend_deformers).into_iter().flat_map(|deformer| &deformer.channels);
    let channels = sources.filter(|source| !source.keyframes.is_empty()).map(|source| {
        let mut keys: Vec<_> =
            source.keyframes.iter().map(|key| (key.target_weight as f32, &*key.shape)).collect();
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        let is_respaced = !keys.is_sorted_by(|a, b| a.0 < b.0) || keys.iter().any(|key| !key.0.is_normal());
        let (mut weights, shapes): (Vec<f32>, Vec<_>) = keys.into_iter().unzip();
        if is_respaced {
            weights = (1..=shapes.len()).map(|stop| stop as f32 / shapes.len() as f32).collect();
        }
        let stops = weights.into_iter().zip(&mut targets).collect();
        Channel {
            source,
            in_between: InBetween { channel: source.element.name.to_string(), stops },
            shapes,
            is_respaced,
        }
    });
    channels.collect()
}

impl Channel<'_> {
    /// The weights of the channel's morph targets, in order, when the channel is at `weight`.
    pub fn weights(&self, weight: f64) -> impl Iterator<Item = f32> {
        self.in_between.target_weights(weight as f32).map(|(_, weight)| weight)
    }

    pub fn rest_weights(&self) -> impl Iterator<Item = f32> {
        self.weights(self.source.weight)
    }
}

pub fn add_targets(
    geometry: &ufbx::Mesh,
    mesh: &mut Polygons,
    builder: &mut Builder,
) -> Result<(), ReadError> {
    let channels = channels(geometry);
    let shapes = || channels.iter().flat_map(|channel| &channel.shapes);
    MORPH_TARGETS.check(shapes().count())?;
    let is_moving = |offset: &&ufbx::Vec3| [offset.x, offset.y, offset.z] != [0.0; 3];
    MORPH_DELTAS.check(shapes().flat_map(|shape| &shape.position_offsets).filter(is_moving).count())?;

    for Channel { in_between, shapes, is_respaced, .. } in channels {
        let name = &in_between.channel;
        if is_respaced {
            builder.repair(format!(
                "The shapes of \"{name}\" have zero or equal weights, and are spaced evenly."
            ));
        }
        let is_plain = matches!(in_between.stops[..], [(1.0, _)]);
        for (shape, (weight, _)) in shapes.into_iter().zip(&in_between.stops) {
            let name = if is_plain { name.clone() } else { format!("{name}@{weight}") };
            mesh.targets.push(Target { offsets: offsets(shape, &name, mesh.positions.len())?, name });
        }
        if !is_plain {
            mesh.in_betweens.push(in_between);
        }
    }
    Ok(())
}

fn offsets(shape: &ufbx::BlendShape, name: &str, vertex_count: usize) -> Result<Vec<Offset>, ReadError> {
    let mut offsets = Vec::new();
    for (index, (&source, &position)) in shape.offset_vertices.iter().zip(&shape.position_offsets).enumerate()
    {
        if source as usize >= vertex_count {
            return Err(ReadError::new(format_args!(
                "shape \"{name}\" moves vertex {source}; there are {vertex_count}"
            )));
        }
        // Blender masks a shape with a vertex group.
        let mask_weight = shape.offset_weights.get(index).map_or(1.0, |&mask_weight| mask_weight as f32);
        let normal = shape.normal_offsets.get(index).copied().map(vector).unwrap_or_default();
        let offset =
            Offset { source, position: vector(position) * mask_weight, normal: normal * mask_weight };
        offsets.extend(offset.moves().then_some(offset));
    }
    Ok(offsets)
}
