//! Turns shapes into the meshes, materials and images of a model.

use std::collections::HashMap;

use glam::{Vec3, vec2};
use throng::internal::model::{
    AlphaMode, Delta, Image, Map, MapKind, Material, Mesh, Model, Node, Primitive,
};

use super::paint::{Finish, Texture, linear_rgb};
use super::shape::{Face, Shape};

/// A morph target leaves out the vertices whose position and normal change by less than these.
const MIN_MOVE: f32 = 2e-4;
const MIN_NORMAL_CHANGE: f32 = 0.02;

/// A morph target: the same vertices as its base shape, in other places.
pub type Target = (&'static str, Shape);

/// Adds a node that shows `shape`, skinned if it has weights.
pub fn add_part(model: &mut Model, name: &str, shape: &Shape, targets: &[Target]) -> usize {
    let mesh = add_mesh(model, name, shape, targets);
    let skin = shape.is_skinned().then_some(0);
    let weights = vec![0.0; model.meshes[mesh].target_names.len()];
    model.nodes.push(Node { name: name.into(), mesh: Some(mesh), skin, weights, ..Default::default() });
    model.nodes.len() - 1
}

/// Returns the mesh's index. Targets that move nothing are dropped.
pub fn add_mesh(model: &mut Model, name: &str, shape: &Shape, targets: &[Target]) -> usize {
    let is_skinned = shape.is_skinned();
    let welds = shape.welds();
    let normals = shape.normals(&welds);
    let morphs: Vec<(&str, Vec<Option<Delta>>)> = (targets.iter())
        .map(|(name, target)| (*name, deltas(shape, &normals, target, &welds)))
        .filter(|(_, deltas)| deltas.iter().any(Option::is_some))
        .collect();

    // A loft that closes to a point leaves triangles with no area.
    let has_area = |face: &&Face| (0..3).all(|i| welds[face.corners[i]] != welds[face.corners[(i + 1) % 3]]);
    let mut groups: Vec<(&Finish, Vec<&Face>)> = Vec::new();
    for face in shape.faces.iter().filter(has_area) {
        match groups.iter_mut().find(|group| std::ptr::eq(group.0, face.paint.finish)) {
            Some(group) => group.1.push(face),
            None => groups.push((face.paint.finish, vec![face])),
        }
    }

    let mut primitives = Vec::new();
    for (finish, faces) in groups {
        let material = Some(add_material(model, finish));
        let mut primitive =
            Primitive { material, targets: vec![Vec::new(); morphs.len()], ..Default::default() };
        let mut known = HashMap::new();
        for (corner, color) in
            faces.iter().flat_map(|face| face.corners.map(|corner| (corner, face.paint.color)))
        {
            let source = shape.vertices[corner];
            let uv = finish.texture.map(|_| source.uv);
            let key = (welds[corner], color, uv.map(|uv| uv.to_array().map(f32::to_bits)));
            let index = *known.entry(key).or_insert_with(|| {
                let vertex = primitive.positions.len() as u32;
                let welded = shape.vertices[welds[corner]];
                primitive.positions.push(welded.position);
                primitive.normals.push(normals[corner]);
                primitive.uv_sets[0].extend(uv);
                primitive.colors.push((linear_rgb(color) * welded.shade).extend(1.0));
                primitive.influences.extend(is_skinned.then_some(welded.influences));
                for (target, (_, deltas)) in primitive.targets.iter_mut().zip(&morphs) {
                    target.extend(deltas[welds[corner]].map(|delta| Delta { vertex, ..delta }));
                }
                vertex
            });
            primitive.indices.push(index);
        }
        primitives.push(primitive);
    }

    let target_names = morphs.iter().map(|morph| morph.0.to_owned()).collect();
    model.meshes.push(Mesh { name: name.into(), primitives, target_names, ..Default::default() });
    model.meshes.len() - 1
}

fn deltas(base: &Shape, normals: &[Vec3], target: &Shape, welds: &[usize]) -> Vec<Option<Delta>> {
    assert_eq!(base.vertices.len(), target.vertices.len(), "a morph keeps the vertices of its base");
    let target_normals = target.normals(welds);
    let delta = |vertex: usize| {
        let position = target.vertices[vertex].position - base.vertices[vertex].position;
        let normal = target_normals[vertex] - normals[vertex];
        (position.length() > MIN_MOVE || normal.length() > MIN_NORMAL_CHANGE).then_some(Delta {
            position,
            normal,
            ..Default::default()
        })
    };
    (0..normals.len()).map(delta).collect()
}

fn add_material(model: &mut Model, finish: &Finish) -> usize {
    let mut material = Material {
        name: finish.name.into(),
        base_color: linear_rgb(finish.color).extend(1.0),
        roughness: finish.roughness,
        alpha: if finish.cutout { AlphaMode::Mask { cutoff: 0.5 } } else { AlphaMode::Opaque },
        double_sided: finish.cutout,
        ..Default::default()
    };
    for (kind, texture) in [(MapKind::BaseColor, finish.texture), (MapKind::Normal, finish.normal_map)] {
        material.maps[kind as usize] =
            texture.map(|texture| Map::new(intern(&mut model.images, image(texture))));
    }
    intern(&mut model.materials, material)
}

fn image(Texture { name, side, texel }: Texture) -> Image {
    let pixel = |index: u32| {
        let uv = (vec2((index % side) as f32, (index / side) as f32) + 0.5) / side as f32;
        texel(uv).to_array().map(|channel| (channel * 255.0).round() as u8)
    };
    Image { name: name.into(), width: side, height: side, pixels: (0..side * side).map(pixel).collect() }
}

fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
