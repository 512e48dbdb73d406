//! An outfit as one skinned mesh with one material per class, for engines that know nothing of Throng.
//!
//! Unlike [`atlas`](super::atlas), this asks nothing of a shader: UVs are remapped and factors baked.

mod cut;
mod morphs;
mod paint;
mod skin;
mod swatch;
#[cfg(test)]
mod tests;

use std::mem::discriminant;

use glam::{UVec2, Vec2, Vec4};

use super::assemble::rebind::BoundMesh;
use super::assemble::{index_or_push, prune};
use super::atlas::shelves;
use crate::model::{AlphaMode, Delta, MapKind, Material, Mesh, Model, Node, Primitive};
use swatch::Swatch;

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

    let mut keys = Vec::new();
    let mut classes: Vec<Vec<Piece>> = Vec::new();
    for primitive in parts.into_iter().flat_map(|part| part.1.mesh.primitives) {
        let material = primitive.material.map_or_else(Material::default, |it| model.materials[it].clone());
        let class =
            index_or_push(&mut keys, (discriminant(&material.alpha), material.double_sided, material.unlit));
        classes.resize_with(keys.len(), Vec::new);
        classes[class].push(Piece { primitive, material });
    }
    for class in classes {
        mesh.primitives.extend(merge_class(class, page_side, &mut merged));
    }
    merged.meshes.extend((!mesh.primitives.is_empty()).then_some(mesh));
    prune::share_materials(&mut merged);
    merged
}

/// The primitives for pieces of one class. Their materials and images are added to `merged`.
fn merge_class(pieces: Vec<Piece>, page_side: u32, merged: &mut Model) -> Vec<Primitive> {
    let is_nearest = |piece: &Piece| piece.material.maps.iter().flatten().all(|map| map.nearest);
    let nearest = pieces.iter().all(is_nearest);
    let (mut swatches, mut placed, mut apart) = (Vec::<Swatch>::new(), Vec::new(), Vec::new());
    for mut piece in pieces {
        match Swatch::new(&mut piece, &merged.images, nearest, page_side) {
            Ok(swatch) => placed.push((swatch.join(&mut swatches, page_side), piece)),
            Err(reason) => {
                let warning = format!("material `{}` is not merged: {reason}", piece.material.name);
                index_or_push(&mut merged.repairs, warning);
                apart.push(piece.primitive);
            }
        }
    }

    let cells: Vec<(usize, UVec2)> = swatches.iter().map(Swatch::cell_size).enumerate().collect();
    let side = cells.iter().map(|cell| cell.1.max_element()).fold(page_side, u32::max);
    let (layouts, _) = shelves::arrange(cells, side.next_multiple_of(swatch::PADDING), swatch::PADDING);
    let mut primitives = Vec::new();
    for layout in layouts {
        let corner_of = |swatch: usize| layout.corners.iter().find(|it| it.0 == swatch).map(|it| it.1);
        let mut members: Vec<_> = placed.extract_if(.., |member| corner_of(member.0).is_some()).collect();
        let mut material = paint::material(&layout, &swatches, nearest, &mut merged.images);
        material.alpha = shared_alpha(members.iter().map(|member| member.1.material.alpha));
        for (swatch, piece) in &mut members {
            let corner = corner_of(*swatch).unwrap_or_default();
            let remap =
                |uv: &Vec2| (corner.as_vec2() + swatches[*swatch].texel_of(*uv)) / layout.size.as_vec2();
            let textured = material.maps.iter().any(Option::is_some);
            let uvs = piece.primitive.uv_sets[0].iter().filter(|_| textured).map(remap).collect();
            piece.primitive.uv_sets = [uvs, Vec::new()];
            tint(piece, material.alpha);
        }
        let primitive = concatenate(members.into_iter().map(|member| member.1).collect());
        primitives.push(Primitive { material: Some(merged.materials.len()), ..primitive });
        merged.materials.push(material);
    }
    primitives
        .extend(apart.into_iter().map(|primitive| Primitive { source_vertices: Vec::new(), ..primitive }));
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
    let mut factor = piece.material.base_color;
    match (piece.material.alpha, shared) {
        (AlphaMode::Mask { cutoff: own }, AlphaMode::Mask { cutoff }) if own > 0.0 => {
            factor.w *= cutoff / own
        }
        _ => {}
    }
    let primitive = &mut piece.primitive;
    primitive.colors.resize(primitive.positions.len(), Vec4::ONE);
    primitive.colors.iter_mut().for_each(|color| *color *= factor);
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
            next = cut::with_flat_normals(&next);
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
        all.uv_sets[0].append(&mut next.uv_sets[0]);
        all.colors.append(&mut next.colors);
        all.influences.append(&mut next.influences);
    }
    if all.colors.iter().all(|&color| color == Vec4::ONE) {
        all.colors.clear();
    }
    all
}
