//! Merges an outfit into one skinned mesh with one material per class, for use in other engines.
//!
//! Unlike [`atlas`](crate::assets::atlas), the result needs no special shader: UVs are remapped, and material
//! factors are baked into textures.

mod atlas;
mod chart;
mod cut;
mod morphs;
mod paint;
mod skin;
#[cfg(test)]
mod tests;

use std::mem::discriminant;

use glam::Vec4;
use indexmap::IndexMap;

use crate::assets::assemble::rebind::BoundMesh;
use crate::assets::assemble::{index_or_push, prune};
use crate::assets::shading;
use crate::model::{AlphaMode, Delta, MapKind, Material, Mesh, Model, Node, Primitive};
use atlas::Atlas;

/// The side of an atlas page, unless one image needs more.
const PAGE_SIDE: u32 = 4096;

/// A primitive to merge, with its original material.
struct SourcePrimitive {
    primitive: Primitive,
    material: Material,
}

/// Returns `model` with the meshes of `nodes` merged into one mesh with one skin. Other meshes are dropped,
/// and nodes keep their indices.
///
/// The mesh has a primitive for each class of material, in order of first use, with vertices in the order of
/// `nodes`. A class gets more primitives if it overflows a page, or has a material that cannot be put in an
/// atlas. `repairs` names each such material.
pub fn merge(model: &Model, nodes: &[usize]) -> Model {
    merge_on_pages(model, nodes, PAGE_SIDE)
}

fn merge_on_pages(model: &Model, nodes: &[usize], page_side: u32) -> Model {
    let bind =
        |&node: &usize| Some((node, BoundMesh::new(model, node, &model.meshes[model.nodes[node].mesh?])));
    let mut parts: Vec<(usize, BoundMesh)> = nodes.iter().filter_map(bind).collect();
    let mut merged = model.clone();
    prune::hide_meshes(&mut merged);
    let mut mesh = Mesh { name: "merged".into(), ..Default::default() };
    if !parts.is_empty() {
        merged.skins = vec![skin::merge(&mut merged, &mut parts)];
        let weights = morphs::merge(model, &mut parts, &mut mesh, &mut merged);
        let name = mesh.name.clone();
        merged.nodes.push(Node { name, mesh: Some(0), skin: Some(0), weights, ..Default::default() });
    }

    let mut classes: IndexMap<_, Vec<SourcePrimitive>> = IndexMap::new();
    for primitive in parts.into_iter().flat_map(|part| part.1.mesh.primitives) {
        let material = primitive.material.map_or_else(Material::default, |it| model.materials[it].clone());
        let class = (discriminant(&material.alpha), material.double_sided, material.unlit);
        classes.entry(class).or_default().push(SourcePrimitive { primitive, material });
    }
    for class in classes.into_values() {
        mesh.primitives.extend(merge_class(class, page_side, &mut merged));
    }
    merged.meshes.extend((!mesh.primitives.is_empty()).then_some(mesh));
    prune::share_materials(&mut merged);
    merged
}

/// Merges the primitives of one class. The new materials and images are added to `merged`.
fn merge_class(sources: Vec<SourcePrimitive>, page_side: u32, merged: &mut Model) -> Vec<Primitive> {
    let mut atlases = Atlas::for_class(&sources, page_side);
    let mut placed = Vec::new();
    let mut unmerged = Vec::new();
    for mut source in sources {
        match Atlas::add(&mut atlases, &mut source, &merged.images) {
            Ok(charts) => placed.push((charts, source)),
            Err(reason) => {
                let warning = format!("material `{}` is not merged: {reason}", source.material.name);
                index_or_push(&mut merged.repairs, warning);
                unmerged.push(Primitive { source_vertices: Vec::new(), ..source.primitive });
            }
        }
    }
    let painted = atlases.each_mut().map(|atlas| atlas.paint(&mut merged.images));
    let mut by_pages: IndexMap<[usize; 2], Vec<SourcePrimitive>> = IndexMap::new();
    for (charts, mut source) in placed {
        let pages = [0, 1].map(|set| atlases[set].remap(charts[set], &mut source.primitive.uv_sets[set]));
        by_pages.entry(pages).or_default().push(source);
    }

    let mut primitives = Vec::new();
    for (pages, mut members) in by_pages {
        let [first, second] = [0, 1].map(|set| &painted[set][pages[set]]);
        let material = Material {
            alpha: shared_alpha(members.iter().map(|member| member.material.alpha)),
            metallic: first.metallic + second.metallic,
            roughness: first.roughness + second.roughness,
            emissive: first.emissive + second.emissive,
            maps: MapKind::ALL.map(|kind| first.map(kind).or(second.map(kind)).copied()),
            ..first.clone()
        };
        members.iter_mut().for_each(|source| bake_vertex_colors(source, material.alpha));
        let mut primitive = concatenate(members);
        let last_used = material.maps.iter().flatten().map(|map| map.uv_set).max();
        primitive.uv_sets[last_used.map_or(0, |set| set + 1)..].fill(Vec::new());
        primitives.push(Primitive { material: Some(merged.materials.len()), ..primitive });
        merged.materials.push(material);
    }
    primitives.append(&mut unmerged);
    primitives
}

/// The alpha mode of a merged material. It has the lowest cutoff above zero, so that each higher cutoff can
/// be reproduced by scaling vertex alpha down.
fn shared_alpha(modes: impl Iterator<Item = AlphaMode>) -> AlphaMode {
    let rank = |mode: &AlphaMode| match *mode {
        AlphaMode::Mask { cutoff } if cutoff > 0.0 => cutoff,
        _ => f32::MAX,
    };
    modes.min_by(|a, b| rank(a).total_cmp(&rank(b))).unwrap_or(AlphaMode::Opaque)
}

/// Bakes the material's base colour into the vertex colours, and scales their alpha so that the `shared`
/// cutoff acts like the material's own.
fn bake_vertex_colors(source: &mut SourcePrimitive, shared: AlphaMode) {
    let SourcePrimitive { primitive, material } = source;
    primitive.colors.resize(primitive.positions.len(), Vec4::ONE);
    for color in &mut primitive.colors {
        *color *= material.base_color;
        if let (AlphaMode::Mask { cutoff: own }, AlphaMode::Mask { cutoff }) = (material.alpha, shared) {
            color.w = if own > 0.0 { color.w * cutoff / own } else { 1.0 };
        }
    }
}

/// Concatenates the primitives. An attribute that only some of them have is generated for the others.
fn concatenate(sources: Vec<SourcePrimitive>) -> Primitive {
    let with_normals = sources.iter().any(|source| !source.primitive.normals.is_empty());
    // If any normal-mapped primitive lacks tangents, none are written, because an importing engine generates
    // tangents for a whole primitive or not at all.
    let normal_mapped = || sources.iter().filter(|source| source.material.map(MapKind::Normal).is_some());
    let with_tangents = with_normals
        && normal_mapped().count() > 0
        && normal_mapped().all(|it| !it.primitive.tangents.is_empty());

    let mut all = Primitive::default();
    for SourcePrimitive { primitive: mut next, .. } in sources {
        if with_normals && next.normals.is_empty() {
            shading::add_flat_normals(&mut next);
        }
        if with_tangents && next.tangents.is_empty() {
            next.tangents =
                next.normals.iter().map(|normal| normal.any_orthonormal_vector().extend(1.0)).collect();
        }
        let first = all.positions.len() as u32;
        all.targets.resize(next.targets.len(), Vec::new());
        for (all, deltas) in all.targets.iter_mut().zip(&next.targets) {
            all.extend(deltas.iter().map(|delta| Delta { vertex: first + delta.vertex, ..*delta }));
        }
        all.indices.extend(next.indices.iter().map(|index| first + index));
        all.positions.append(&mut next.positions);
        all.normals.append(&mut next.normals);
        all.tangents.extend(next.tangents.into_iter().filter(|_| with_tangents));
        all.uv_sets.iter_mut().zip(next.uv_sets).for_each(|(all, uvs)| all.extend(uvs));
        all.colors.append(&mut next.colors);
        all.influences.append(&mut next.influences);
    }
    if all.colors.iter().all(|&color| color == Vec4::ONE) {
        all.colors.clear();
    }
    all
}
