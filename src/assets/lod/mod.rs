//! Levels of detail (LODs). One LOD is chosen for a whole character, because its parts share one palette.

mod blend_order;
mod impostor_plan;
#[cfg(feature = "render")]
pub mod impostors;
mod paint;
mod simplify;
mod solids;

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use rayon::prelude::*;

use self::blend_order::BlendOrder;
pub use self::impostor_plan::ImpostorPlan;
#[cfg(feature = "render")]
pub use self::paint::map_at;
use self::simplify::{Coarse, Simplifier, Target};
pub(super) use self::simplify::{Source, finite};
use super::vertex::Point;
use super::{Alpha, BlendLayer, Geometry, MaterialClass, Morph, PartPlan, Submesh, Vertex, WardrobeOption};
use crate::animation::SkeletonLod;
use crate::model::{Influences, transform_normal};

/// For each coarser LOD, its error as a fraction of the character's size, and its maximum number of
/// influences.
const STEPS: [(f32, usize); 7] = [
    (1.0 / 512.0, 4),
    (1.0 / 256.0, 4),
    (1.0 / 128.0, 4),
    (1.0 / 64.0, 2),
    (1.0 / 32.0, 2),
    (1.0 / 16.0, 1),
    (PROXY, 1),
];
pub const MAX_LODS: usize = STEPS.len() + 1;
/// From this error upward, colours are baked into the vertices and no texture is sampled. Below it,
/// that is done only to meshes that are dense enough to look the same.
const PAINTED: f32 = 1.0 / 32.0;
/// From this error upward, impostors may stand in for the meshes, once morphs are too small to show.
const IMPOSTORS: f32 = 1.0 / 64.0;
/// The error of the last LOD, the proxy. It is simplified to a triangle count, however much that changes its
/// shape.
const PROXY: f32 = 1.0 / 8.0;
const PROXY_TRIANGLES: f32 = 48.0;

#[derive(Clone, Debug)]
pub struct Lod {
    /// The largest distance from the full model, in the model's units.
    pub error: f32,
    pub skeleton: SkeletonLod,
    /// The largest number of influences on any vertex.
    pub influences: usize,
    /// Whether any vertex is skinned with dual quaternions.
    pub has_dual_quaternions: bool,
    /// The submeshes of each part of the wardrobe, then those of each merged outfit.
    pub meshes: Vec<Vec<Submesh>>,
    /// Of the heaviest outfit.
    pub max_triangles: usize,
    /// True if the character is too small on screen for a layer or a blend to show, so that its main clip
    /// alone may serve as its pose.
    pub is_proxy: bool,
    /// True if all its opaque surfaces have their textures baked into vertex colours.
    pub is_painted: bool,
}

/// A part's triangle indices, by material class.
type Triangles = BTreeMap<MaterialClass, Vec<u32>>;

pub(super) fn build(source: &Source, geometry: &mut Geometry) -> Vec<Lod> {
    let parts: Vec<&PartPlan> = source.input.wardrobe.parts().map(|(_, option)| &option.part).collect();
    let full = parts.iter().map(|part| {
        let mut triangles = Triangles::new();
        for surface in
            part.nodes.iter().flat_map(|&node| geometry.surfaces_of(node)).filter(|s| !s.indices.is_empty())
        {
            let material_class =
                geometry.classes[usize::from(geometry.vertices[surface.indices[0] as usize].material)];
            triangles.entry(material_class).or_default().extend(&surface.indices);
        }
        triangles
    });
    let full: Vec<Triangles> = full.collect();
    let skeleton_lod = source.skeleton.rig.skeleton_lod(source.skeleton.joints_within(0.0), true);
    let mut lods = vec![finish(source, geometry, 0.0, skeleton_lod, &full)];

    let coarser = if source.input.simplify { simplify_parts(source, geometry, &parts) } else { Vec::new() };
    let mut shares = STEPS.iter().map(|&(share, _)| share);
    let first_for_impostors =
        shares.find(|&share| share >= IMPOSTORS && source.morph_error <= share * source.size);
    let impostor_share = first_for_impostors.unwrap_or(PROXY);
    let mut cost_before: usize =
        full.iter().flatten().map(|(&class, indices)| drawing_cost(class, indices)).sum();
    for (step, &(share, influences)) in STEPS.iter().enumerate().filter(|_| !coarser.is_empty()) {
        let error = share * source.size;
        // No step has fewer joints than the impostors, so that they can use the palette of any.
        let joints = source.skeleton.joints_within(share.min(impostor_share) * source.size);
        let skeleton_lod = source.skeleton.rig.skeleton_lod(joints, source.morph_error > error);
        let meshes = coarser.iter().flat_map(|steps| &steps[step]);
        let cost: usize = meshes.map(|mesh| drawing_cost(mesh.material_class, &mesh.indices)).sum();
        // Each LOD costs draw calls, so skip a step that saves little.
        let is_authored = parts.iter().any(|part| {
            let at = |step: usize| authored_lod(source, part, STEPS[step].0);
            at(step) != step.checked_sub(1).and_then(at)
        });
        if cost * 5 > cost_before * 4 && share < IMPOSTORS && !is_authored {
            continue;
        }
        cost_before = cost;
        let rebinder = Rebinder::new(source, &skeleton_lod, influences);
        let meshes: Vec<Triangles> =
            coarser.iter().map(|steps| rebinder.add(geometry, &steps[step])).collect();
        lods.push(Lod {
            is_proxy: share == PROXY,
            is_painted: share >= PAINTED,
            ..finish(source, geometry, error, skeleton_lod, &meshes)
        });
    }
    geometry.surfaces.iter_mut().for_each(|surface| surface.indices = Vec::new());
    lods
}

/// The index of the part's authored LOD that is used at the step whose error is `share` of the character's
/// size.
fn authored_lod(source: &Source, part: &PartPlan, share: f32) -> Option<usize> {
    let metres = share * source.size * source.input.scale;
    part.lods.iter().rposition(|lod| lod.0 <= metres).filter(|_| share < PROXY)
}

/// A warning for each authored LOD that no step uses, or that lacks morphs at a step where they are visible.
pub(super) fn authored_lod_warnings(source: &Source) -> Vec<String> {
    let morphs = |nodes: &[usize]| -> BTreeSet<String> {
        let meshes = source.input.model.mesh_nodes().filter(|(node, ..)| nodes.contains(node));
        meshes.flat_map(|(.., mesh)| Morph::names_in(mesh)).collect()
    };
    let mut warnings = Vec::new();
    for (_, WardrobeOption { name, part, .. }) in source.input.wardrobe.parts() {
        for (index, (error, nodes)) in part.lods.iter().enumerate() {
            let subject = format!("the level of `{name}` with an `error` of {error} m");
            let Some(finest) = STEPS.iter().find(|step| authored_lod(source, part, step.0) == Some(index))
            else {
                let max_error = STEPS[STEPS.len() - 2].0 * source.size * source.input.scale;
                warnings.push(format!(
                    "{subject} is never drawn: levels lie at {max_error:.3} m and at halves of that, and each takes \
                     the coarsest mesh that is within it"
                ));
                continue;
            };
            if let Some(lost) = morphs(&part.nodes).difference(&morphs(nodes)).next()
                && source.morph_error > finest.0 * source.size
            {
                warnings
                    .push(format!("{subject} lacks morphs, such as `{lost}`, at a distance where they show"));
            }
        }
    }
    warnings
}

/// Comparable between meshes. Culling back faces saves about a third, and shading by vertex about a third.
fn drawing_cost(class: MaterialClass, indices: &[u32]) -> usize {
    indices.len() * if class.double_sided { 3 } else { 2 } * if class.binding.is_some() { 3 } else { 2 }
}

/// The simplified meshes, indexed by part and then by step.
fn simplify_parts(source: &Source, geometry: &Geometry, parts: &[&PartPlan]) -> Vec<Vec<Vec<Coarse>>> {
    let mut simplifiers: Vec<_> =
        parts.par_iter().map(|part| Simplifier::new(source, geometry, &part.nodes)).collect();
    let option_counts = source.input.wardrobe.parts().map(|(slot, _)| slot.options.len() as f32);
    let typical_area: f32 =
        simplifiers.iter().zip(option_counts).map(|(simplifier, options)| simplifier.area() / options).sum();
    let steps_of_part = simplifiers.par_iter_mut().zip(parts).map(|(simplifier, part)| {
        simplifier.keep_coverage(typical_area);
        let steps = STEPS.iter().map(|&(share, _)| {
            let error = share * source.size;
            let paint = share >= PAINTED;
            let target = match authored_lod(source, part, share).map(|index| &part.lods[index]) {
                Some((_, nodes)) => {
                    return Simplifier::new(source, geometry, nodes).reduce(
                        source,
                        Target::Unchanged,
                        error,
                        paint,
                    );
                }
                None if share == PROXY => {
                    Target::Triangles(PROXY_TRIANGLES * simplifier.area() / typical_area)
                }
                None if part.lods.is_empty() => Target::Error(error),
                None => Target::Unchanged,
            };
            simplifier.reduce(source, target, error, paint)
        });
        steps.collect()
    });
    steps_of_part.collect()
}

/// Binds simplified meshes to the palette entries that a skeleton LOD keeps.
struct Rebinder<'a> {
    source: &'a Source<'a>,
    /// For each palette entry, the kept entry that replaces it.
    kept_entries: Vec<u16>,
    influences: usize,
    morphs: bool,
}

impl<'a> Rebinder<'a> {
    fn new(source: &'a Source, skeleton_lod: &SkeletonLod, influences: usize) -> Self {
        let replacements = source.skeleton.rig.palette.iter().enumerate().map(|(index, entry)| {
            let above = || {
                source.skeleton.nearest_palette_entry(entry.joint, |entry| entry < skeleton_lod.palette_len)
            };
            (if index < skeleton_lod.palette_len {
                index
            } else {
                above().expect("a topmost palette entry is never dropped")
            }) as u16
        });
        Self {
            source,
            kept_entries: replacements.collect(),
            influences,
            morphs: skeleton_lod.morph_channels > 0,
        }
    }

    fn add(&self, geometry: &mut Geometry, meshes: &[Coarse]) -> Triangles {
        let mut triangles = Triangles::new();
        for mesh in meshes.iter().filter(|mesh| !mesh.indices.is_empty()) {
            let first = geometry.vertices.len() as u32;
            geometry.vertices.extend(mesh.points.iter().map(|point| self.rebind(point)));
            triangles
                .entry(mesh.material_class)
                .or_default()
                .extend(mesh.indices.iter().map(|index| index + first));
        }
        triangles
    }

    /// The point's vertex, bound to the kept palette entries and moved so that it has the same position in
    /// the reference pose as before.
    fn rebind(&self, point: &Point) -> Vertex {
        let mut vertex = point.vertex;
        let palette = |entry: usize| self.source.reference[entry];
        let model_from_old = vertex.model_from_mesh(palette);
        let merged = Influences::from_pairs(
            vertex.influences().map(|(entry, weight)| (self.kept_entries[entry], weight)),
        );
        let strongest = merged.iter().flat_map(Influences::iter).take(self.influences);
        let kept = Influences::from_pairs(strongest.map(|(entry, weight)| (entry as u16, weight)));
        vertex.set_influences(Influences {
            dual_share: vertex.dual_share(),
            ..kept.expect("weights sum to 1")
        });

        let new_from_model = vertex.model_from_mesh(palette).inverse();
        if new_from_model.is_finite() {
            let position = if self.morphs { point.position } else { point.position + point.default_morph };
            let new_from_old = new_from_model * model_from_old;
            let tangent = Vertex::unpack_direction(vertex.tangent);
            vertex.position = new_from_model.transform_point3(position).into();
            vertex.set_normal(transform_normal(new_from_model.matrix3, point.normal));
            let along: Vec3 = tangent.truncate();
            let handedness = new_from_old.matrix3.determinant().signum();
            vertex.tangent =
                Vertex::pack_direction(new_from_old.transform_vector3(along), tangent.w * handedness);
        }
        if !self.morphs {
            vertex.deltas = 0;
        }
        vertex
    }
}

/// Writes the indices of each part and of each merged outfit. Merging copies indices, never vertices.
fn finish(
    source: &Source,
    geometry: &mut Geometry,
    error: f32,
    skeleton_lod: SkeletonLod,
    parts: &[Triangles],
) -> Lod {
    let wardrobe = &source.input.wardrobe;
    let merged = wardrobe.merged.iter().map(|&outfit| {
        let mut merged = Triangles::new();
        for (&material_class, indices) in wardrobe.shown_parts(outfit).flat_map(|part| &parts[part]) {
            merged.entry(material_class).or_default().extend(indices);
        }
        merged
    });
    let merged: Vec<Triangles> = merged.collect();
    let mut influences = 1;
    let mut has_dual_quaternions = false;
    let blended = parts.iter().flatten().filter(|(class, _)| class.alpha == Alpha::Blend);
    let blend_order =
        BlendOrder::new(source, geometry, blended.flat_map(|(_, indices)| indices.as_chunks().0));
    let meshes = parts.iter().chain(&merged).map(|triangles| {
        let submeshes = triangles.iter().map(|(&material_class, indices)| {
            let mut used = indices.clone();
            used.sort_unstable();
            used.dedup();
            let counts = used.iter().map(|&vertex| geometry.vertices[vertex as usize].influences().count());
            influences = counts.fold(influences, usize::max);
            let first = geometry.indices.len() as u32;
            has_dual_quaternions |=
                used.iter().any(|&vertex| geometry.vertices[vertex as usize].dual_share() > 0.0);
            geometry.indices.extend(indices);
            let layer = match material_class.alpha {
                Alpha::Blend => blend_order.sort(geometry.indices[first as usize..].as_chunks_mut().0),
                _ => BlendLayer::default(),
            };
            Submesh {
                class: material_class,
                indices: first..geometry.indices.len() as u32,
                vertices: used.len(),
                layer,
            }
        });
        submeshes.collect()
    });
    let meshes = meshes.collect();
    let triangles = |part: &Triangles| part.values().map(Vec::len).sum::<usize>() / 3;
    let of_slot = |slot| &parts[wardrobe.first_part(slot)..wardrobe.first_part(slot + 1)];
    let max_triangles =
        (0..wardrobe.slots.len()).filter_map(|slot| of_slot(slot).iter().map(triangles).max()).sum();
    Lod {
        error,
        skeleton: skeleton_lod,
        influences,
        has_dual_quaternions,
        meshes,
        max_triangles,
        is_proxy: false,
        is_painted: false,
    }
}
