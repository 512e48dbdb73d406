//! An outfit as one skinned mesh with one material per class, for engines that know nothing of Throng.
//!
//! Unlike [`atlas`](crate::assets::atlas), this asks nothing of a shader: UVs are remapped and factors baked.

mod cut;
mod morphs;
mod paint;
mod sheet;
mod skin;
mod swatch;
#[cfg(test)]
mod tests;

use std::mem::discriminant;

use glam::Vec4;
use indexmap::IndexMap;

use crate::assets::assemble::rebind::BoundMesh;
use crate::assets::assemble::{index_or_push, prune};
use crate::assets::shading;
use crate::model::{AlphaMode, Delta, MapKind, Material, Mesh, Model, Node, Primitive};
use sheet::Sheet;

/// The side of an atlas page, unless one image needs more.
const PAGE_SIDE: u32 = 4096;

/// A primitive on its way into the merged mesh.
struct Piece {
    primitive: Primitive,
    material: Material,
}

/// `model` with the meshes of `nodes` as one mesh on one skin, and no others. Nodes keep their indices.
///
/// There is a primitive for each class of material, in order of first use, with vertices in the order of
/// `nodes`. A class has more if it overflows a page, or has a material that no atlas can show, which
/// `repairs` then names.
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
        merged.skins = vec![skin::unite(&mut merged, &mut parts)];
        let weights = morphs::unite(model, &mut parts, &mut mesh, &mut merged);
        let name = mesh.name.clone();
        merged.nodes.push(Node { name, mesh: Some(0), skin: Some(0), weights, ..Default::default() });
    }

    let mut classes: IndexMap<_, Vec<Piece>> = IndexMap::new();
    for primitive in parts.into_iter().flat_map(|part| part.1.mesh.primitives) {
        let material = primitive.material.map_or_else(Material::default, |it| model.materials[it].clone());
        let class = (discriminant(&material.alpha), material.double_sided, material.unlit);
        classes.entry(class).or_default().push(Piece { primitive, material });
    }
    for class in classes.into_values() {
        mesh.primitives.extend(merge_class(class, page_side, &mut merged));
    }
    merged.meshes.extend((!mesh.primitives.is_empty()).then_some(mesh));
    prune::share_materials(&mut merged);
    merged
}

/// The primitives for pieces of one class. Their materials and images are added to `merged`.
fn merge_class(pieces: Vec<Piece>, page_side: u32, merged: &mut Model) -> Vec<Primitive> {
    let mut sheets = Sheet::for_class(&pieces, page_side);
    let (mut placed, mut apart) = (Vec::new(), Vec::new());
    for mut piece in pieces {
        match Sheet::add(&mut sheets, &mut piece, &merged.images) {
            Ok(swatches) => placed.push((swatches, piece)),
            Err(reason) => {
                let warning = format!("material `{}` is not merged: {reason}", piece.material.name);
                index_or_push(&mut merged.repairs, warning);
                apart.push(Primitive { source_vertices: Vec::new(), ..piece.primitive });
            }
        }
    }
    let painted = sheets.each_mut().map(|sheet| sheet.paint(&mut merged.images));
    let mut by_pages: IndexMap<[usize; 2], Vec<Piece>> = IndexMap::new();
    for (swatches, mut piece) in placed {
        let pages = [0, 1].map(|set| sheets[set].remap(swatches[set], &mut piece.primitive.uv_sets[set]));
        by_pages.entry(pages).or_default().push(piece);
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
        members.iter_mut().for_each(|piece| tint(piece, material.alpha));
        let mut primitive = concatenate(members);
        let last_used = material.maps.iter().flatten().map(|map| map.uv_set).max();
        primitive.uv_sets[last_used.map_or(0, |set| set + 1)..].fill(Vec::new());
        primitives.push(Primitive { material: Some(merged.materials.len()), ..primitive });
        merged.materials.push(material);
    }
    primitives.append(&mut apart);
    primitives
}

/// The lowest cutoff above zero, so that each of the others can be reached by dimming alpha.
fn shared_alpha(modes: impl Iterator<Item = AlphaMode>) -> AlphaMode {
    let rank = |mode: &AlphaMode| match *mode {
        AlphaMode::Mask { cutoff } if cutoff > 0.0 => cutoff,
        _ => f32::MAX,
    };
    modes.min_by(|a, b| rank(a).total_cmp(&rank(b))).unwrap_or(AlphaMode::Opaque)
}

/// Moves the material's colour, and its own cutoff, into the vertex colours.
fn tint(piece: &mut Piece, shared: AlphaMode) {
    let Piece { primitive, material } = piece;
    primitive.colors.resize(primitive.positions.len(), Vec4::ONE);
    for color in &mut primitive.colors {
        *color *= material.base_color;
        if let (AlphaMode::Mask { cutoff: own }, AlphaMode::Mask { cutoff }) = (material.alpha, shared) {
            color.w = if own > 0.0 { color.w * cutoff / own } else { 1.0 };
        }
    }
}

/// One primitive with the vertices of all, each given the attributes that the others have.
fn concatenate(pieces: Vec<Piece>) -> Primitive {
    let with_normals = pieces.iter().any(|piece| !piece.primitive.normals.is_empty());
    // Tangents that one normal map lacks are left for the engine to make, and it makes all or none.
    let bumpy = || pieces.iter().filter(|piece| piece.material.map(MapKind::Normal).is_some());
    let with_tangents =
        with_normals && bumpy().count() > 0 && bumpy().all(|it| !it.primitive.tangents.is_empty());

    let mut all = Primitive::default();
    for Piece { primitive: mut next, .. } in pieces {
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
