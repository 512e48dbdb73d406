//! Keeps the morphs that move the surface most. The others become part of the mesh, at their default weight.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::model_from_mesh;
use crate::assets::{BakeInput, Morph};
use crate::model::{Mesh, Pose, Primitive, Property};

/// A morph that neither a clip nor a crowd uses ranks as if it were held at this weight, since a program may set it.
const UNUSED_WEIGHT: f32 = 1e-3;

pub fn cap(input: &mut BakeInput, max: usize, builds: &[String]) {
    let mut offsets = largest_offsets(input, builds);
    if offsets.len() <= max {
        return;
    }
    offsets.sort_by(|_, a, _, b| b.total_cmp(a));
    let kept: HashSet<String> = offsets.into_keys().take(max).collect();

    let model = &mut input.model;
    let mut kept_targets = vec![Vec::new(); model.nodes.len()];
    for (node, is_kept) in model.nodes.iter_mut().zip(&mut kept_targets) {
        let Some(mesh) = node.mesh.map(|mesh| &mut model.meshes[mesh]) else { continue };
        *is_kept = morph_of_targets(mesh).iter().map(|name| kept.contains(name)).collect();
        drop_targets(mesh, is_kept, &node.weights);
        retain_columns(&mut node.weights, is_kept);
    }
    for clip in &mut model.clips {
        for track in clip.tracks.iter_mut().filter(|track| track.property == Property::Weights) {
            retain_columns(&mut track.values, &kept_targets[track.node]);
        }
        clip.tracks.retain(|track| !track.values.is_empty());
    }
}

/// For each target of `mesh`, the name of its morph. In-between shapes belong to their channel.
fn morph_of_targets(mesh: &Mesh) -> Vec<String> {
    let mut names = Vec::from_iter(Morph::names_in(mesh).take(mesh.target_names.len()));
    for stages in &mesh.in_betweens {
        stages.stops.iter().for_each(|&(_, target)| names[target].clone_from(&stages.channel));
    }
    names
}

/// By morph, the farthest that it moves a vertex from where its default weight leaves it.
fn largest_offsets(input: &BakeInput, builds: &[String]) -> IndexMap<String, f32> {
    let model = &input.model;
    let mut swings = Vec::from_iter(model.nodes.iter().map(|node| vec![UNUSED_WEIGHT; node.weights.len()]));
    for track in model.clips.iter().flat_map(|clip| &clip.tracks) {
        for key in (0..track.times.len()).filter(|_| track.property == Property::Weights) {
            let changes = track.key(key).iter().zip(&model.nodes[track.node].weights);
            for (swing, (weight, default)) in swings[track.node].iter_mut().zip(changes) {
                *swing = swing.max((weight - default).abs());
            }
        }
    }

    let model_from_nodes = Pose::rest(model).model_from_nodes(model);
    let mut offsets = IndexMap::new();
    for (node, _, mesh) in model.mesh_nodes() {
        for (target, name) in morph_of_targets(mesh).into_iter().enumerate() {
            let lengths = mesh.primitives.iter().flat_map(|primitive| {
                primitive.targets[target].iter().map(|delta| {
                    let influences = primitive.influences.get(delta.vertex as usize);
                    model_from_mesh(model, &model_from_nodes, node, influences)
                        .transform_vector3(delta.position)
                })
            });
            let reach = lengths.map(|offset| offset.length()).fold(0.0, f32::max);
            let held = input.held_weight(&name).max(builds.contains(&name).into());
            let largest: &mut f32 = offsets.entry(name).or_default();
            *largest = largest.max(reach * swings[node][target].max(held));
        }
    }
    offsets
}

fn drop_targets(mesh: &mut Mesh, is_kept: &[bool], default_weights: &[f32]) {
    // A target without a name goes by its index, which is about to change.
    mesh.target_names = Morph::names_in(mesh).take(is_kept.len()).collect();
    retain_columns(&mut mesh.target_names, is_kept);
    mesh.in_betweens.retain(|stages| stages.stops.iter().all(|&(_, target)| is_kept[target]));
    for (_, target) in mesh.in_betweens.iter_mut().flat_map(|stages| &mut stages.stops) {
        *target = is_kept[..*target].iter().filter(|&&is_kept| is_kept).count();
    }
    for primitive in &mut mesh.primitives {
        let dropped = default_weights.iter().enumerate().filter(|&(target, _)| !is_kept[target]);
        add_to_base(primitive, dropped.map(|(target, &weight)| (target, weight)));
        retain_columns(&mut primitive.targets, is_kept);
    }
}

/// Adds each `(target, weight)` to the primitive's own vertices.
fn add_to_base(primitive: &mut Primitive, weights: impl Iterator<Item = (usize, f32)>) {
    for (target, weight) in weights.filter(|&(_, weight)| weight != 0.0) {
        for delta in &primitive.targets[target] {
            let vertex = delta.vertex as usize;
            primitive.positions[vertex] += delta.position * weight;
            if let Some(normal) = primitive.normals.get_mut(vertex) {
                *normal = (*normal + delta.normal * weight).normalize_or(*normal);
            }
            if let Some(tangent) = primitive.tangents.get_mut(vertex) {
                *tangent += (delta.tangent * weight).extend(0.0);
            }
        }
    }
}

/// `values` are rows with one column for each of `is_kept`.
fn retain_columns<T>(values: &mut Vec<T>, is_kept: &[bool]) {
    let mut columns = is_kept.iter().cycle();
    values.retain(|_| columns.next() == Some(&true));
}
