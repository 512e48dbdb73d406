//! Morph targets from whole meshes that list the base's vertices in the same order.

use std::collections::HashMap;

use glam::{Affine3A, Quat, Vec2, Vec3};

use super::AssembleError;
use super::curves::inverse_or_identity;
use crate::limits;
use crate::model::{Delta, Model, Pose, Primitive, Property, smooth_normals, transform_normal};

/// An offset below this fraction of the mesh's radius is rounding in the file's numbers.
const STILL: f32 = 2e-6;
/// A vertex that does not move still gets a delta if its normal changes by more than this: about a tenth of a
/// degree.
const SAME_NORMAL: f32 = 2e-3;

/// Gives `base` a morph target `name` that turns it into `shape`, with a default weight of zero.
/// Meshes that the shape leaves alone do not get the target.
pub fn add_shape(base: &mut Model, name: &str, shape: &Model) -> Result<(), AssembleError> {
    let (ours, count) = list_vertices(base);
    let (theirs, their_count) = list_vertices(shape);
    if count != their_count {
        return Err(AssembleError::VertexCount { base: count, shape: their_count });
    } else if ours.is_empty() {
        return Err(AssembleError::NoMesh);
    } else if base.mesh_nodes().any(|(_, _, mesh)| mesh.target_names.iter().any(|other| other == name)) {
        return Err(AssembleError::ShapeExists { name: name.into() });
    }
    let mut sculpt = vec![Sculpted::default(); count];
    for (owner, listed) in theirs.iter().enumerate() {
        for (number, position, normal) in listed.vertices(shape) {
            sculpt[number].place = Some((owner, position));
            sculpt[number].normals.extend(normal);
        }
    }
    let mut targets: Vec<_> =
        ours.iter().map(|it| (it.mesh, differences(base, it, &theirs, &sculpt))).collect();
    let moves = |deltas: &[Vec<Delta>]| deltas.iter().any(|deltas| !deltas.is_empty());
    let idle = !targets.iter().any(|target| moves(&target.1));
    targets.retain(|target| idle || moves(&target.1));

    let primitives = base.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let lists = primitives.flat_map(|it| &it.targets).chain(targets.iter().flat_map(|target| &target.1));
    limits::MORPH_DELTAS.check(lists.map(Vec::len).sum::<usize>())?;
    for (mesh, _) in &targets {
        limits::MORPH_TARGETS.check(base.meshes[*mesh].target_names.len() + 1)?;
    }
    if idle {
        base.repairs.push(format!("shape `{name}` is the same as the base, and moves nothing"));
    }
    for (mesh, deltas) in targets {
        push_target(base, mesh, name, deltas);
    }
    Ok(())
}

/// One mesh, and where its vertices are in the file's vertex list.
struct Listed {
    mesh: usize,
    model_from_mesh: Affine3A,
    /// For each vertex of each primitive, its number in the file.
    numbers: Vec<usize>,
}

impl Listed {
    /// Number, position and normal of each vertex.
    fn vertices<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = (usize, Vec3, Option<Vec3>)> {
        let of = |it: &'a Primitive| {
            it.positions.iter().enumerate().map(|(vertex, at)| (*at, it.normals.get(vertex)))
        };
        let vertices = model.meshes[self.mesh].primitives.iter().flat_map(of);
        self.numbers
            .iter()
            .zip(vertices)
            .map(|(&number, (position, normal))| (number, position, normal.copied()))
    }
}

/// The meshes that `model` shows, each once, and how many vertices its file lists for them.
fn list_vertices(model: &Model) -> (Vec<Listed>, usize) {
    let model_from_nodes = Pose::rest(model).model_from_nodes(model);
    let mut meshes = Vec::<Listed>::new();
    let mut count = 0;
    for (index, node) in model.nodes.iter().enumerate() {
        let Some(mesh) = node.mesh.filter(|&mesh| meshes.iter().all(|it| it.mesh != mesh)) else { continue };
        let primitives = &model.meshes[mesh].primitives;
        let own_count = primitives.iter().map(|primitive| primitive.positions.len()).sum();
        let numbers = match model.meshes[mesh].source_vertex_count {
            Some(_) => {
                primitives.iter().flat_map(|it| &it.source_vertices).map(|&it| count + it as usize).collect()
            }
            None => (count..count + own_count).collect(),
        };
        count += model.meshes[mesh].source_vertex_count.unwrap_or(own_count);
        let joint = node.skin.and_then(|skin| model.skins[skin].joints.first());
        let model_from_mesh =
            joint.map_or(model_from_nodes[index], |it| model_from_nodes[it.node] * it.joint_from_mesh);
        meshes.push(Listed { mesh, model_from_mesh, numbers });
    }
    (meshes, count)
}

/// One of the shape file's vertices.
#[derive(Clone, Default)]
struct Sculpted {
    /// The index of the listed mesh that has the vertex, and the vertex's position. `None` if no face uses
    /// it.
    place: Option<(usize, Vec3)>,
    /// One normal for each vertex that the importer split it into.
    normals: Vec<Vec3>,
}

/// The morph deltas of each primitive of the base's mesh `ours`.
fn differences(base: &Model, ours: &Listed, theirs: &[Listed], sculpt: &[Sculpted]) -> Vec<Vec<Delta>> {
    let vertices: Vec<_> = ours.vertices(base).collect();
    let mut matched = vec![Vec::new(); theirs.len()];
    for &(number, position, _) in &vertices {
        sculpt[number].place.inspect(|&(owner, sculpted)| matched[owner].push((position, sculpted)));
    }
    let spaces: Vec<Affine3A> =
        theirs.iter().zip(&matched).map(|(it, pairs)| base_from_shape(ours, it, pairs)).collect();

    let still = STILL * vertices.iter().map(|vertex| vertex.1.length()).fold(0.0, f32::max);
    let offset = |&(number, position, _): &(usize, Vec3, _)| {
        let offset = sculpt[number].place.map(|(owner, it)| spaces[owner].transform_point3(it) - position);
        offset.filter(|offset| offset.length() > still).unwrap_or(Vec3::ZERO)
    };
    let offsets: Vec<Vec3> = vertices.iter().map(offset).collect();
    let primitives = &base.meshes[ours.mesh].primitives;
    let bent = bend_normals(primitives, &vertices, &offsets);

    // Use the shape's authored normals if they match the base's wherever the surface has not rotated.
    // Otherwise they were smoothed differently and would give every vertex a delta, so use the bent normals.
    let authored = |(&(number, ..), bent): (&(usize, _, _), &Option<Vec3>)| {
        let Sculpted { place, normals } = &sculpt[number];
        let bent = (*bent)?;
        let space = spaces[place.as_ref()?.0].matrix3;
        normals
            .iter()
            .map(|&it| transform_normal(space, it))
            .max_by(|a, b| a.dot(bent).total_cmp(&b.dot(bent)))
    };
    let authored: Vec<Option<Vec3>> = vertices.iter().zip(&bent).map(authored).collect();
    let unrotated = || (0..vertices.len()).filter(|&vertex| bent[vertex] == vertices[vertex].2);
    let differs = |&vertex: &usize| {
        authored[vertex].zip(bent[vertex]).is_some_and(|(a, b)| a.distance(b) > SAME_NORMAL)
    };
    let trusted = unrotated().filter(differs).count() * 4 <= unrotated().count();

    let mut changes = (0..vertices.len()).map(|vertex| {
        let shaped = authored[vertex].filter(|_| trusted).or(bent[vertex]);
        (offsets[vertex], shaped.zip(vertices[vertex].2).map_or(Vec3::ZERO, |(shaped, base)| shaped - base))
    });
    let deltas = |primitive: &Primitive| {
        let all = (0..primitive.positions.len() as u32).zip(&mut changes);
        all.filter(|(_, (position, normal))| *position != Vec3::ZERO || normal.length() > SAME_NORMAL)
            .map(|(vertex, (position, normal))| Delta { vertex, position, normal, tangent: Vec3::ZERO })
            .collect()
    };
    primitives.iter().map(deltas).collect()
}

/// The transform from the shape's mesh space to the base's. A shape may be laid out beside its base, or saved
/// in a format with other units and axes. Of the transforms that the files allow, this picks the one that
/// brings the (base, shape) `pairs` closest together.
fn base_from_shape(ours: &Listed, theirs: &Listed, pairs: &[(Vec3, Vec3)]) -> Affine3A {
    let placed = inverse_or_identity(ours.model_from_mesh) * theirs.model_from_mesh;
    let rotated = Affine3A { translation: glam::Vec3A::ZERO, ..placed };
    // OBJ has no unit, and is written in centimetres as often as in metres.
    let scales = [1.0, 0.01, 100.0].map(|unit| Affine3A::from_scale(Vec3::splat(unit)));
    let mut candidates: Vec<_> =
        scales.into_iter().flat_map(|scale| [scale, rotated * scale, placed * scale]).collect();
    // A shape that moves far would fit better if it were shrunk to a point, so a candidate must roughly keep
    // the size.
    let keeps_size = |candidate: &Affine3A| {
        let spans = pairs.iter().map(|&(base, shape)| {
            Vec2::new(base.distance(pairs[0].0), candidate.transform_vector3(shape - pairs[0].1).length())
        });
        let Vec2 { x: base, y: shape } = spans.fold(Vec2::ZERO, Vec2::max);
        (0.1 * base..10.0 * base).contains(&shape)
    };
    if candidates[..3].iter().any(keeps_size) {
        candidates.retain(keeps_size);
    }
    let misfit = |candidate: Affine3A| -> f64 {
        pairs.iter().map(|&(base, shape)| f64::from(candidate.transform_point3(shape).distance(base))).sum()
    };
    let scored = candidates.into_iter().map(|candidate| (misfit(candidate), candidate));
    scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Affine3A::IDENTITY, |best| best.1)
}

/// The base's normals, each rotated as `offsets` rotate the surface around it. Vertices that were split for
/// their UVs or materials rotate together, and the two sides of a hard edge rotate separately.
fn bend_normals(
    primitives: &[Primitive],
    vertices: &[(usize, Vec3, Option<Vec3>)],
    offsets: &[Vec3],
) -> Vec<Option<Vec3>> {
    let mut firsts = HashMap::new();
    let weld = |(vertex, &(_, position, normal)): (usize, &(usize, Vec3, Option<Vec3>))| {
        let bits = [position, normal.unwrap_or_default(), offsets[vertex]]
            .map(|it| (it + 0.0).to_array().map(f32::to_bits));
        *firsts.entry(bits).or_insert(vertex as u32)
    };
    let welded: Vec<u32> = vertices.iter().enumerate().map(weld).collect();
    let mut indices = Vec::new();
    let mut first = 0;
    for primitive in primitives {
        indices.extend(primitive.indices.iter().map(|&index| welded[first + index as usize]));
        first += primitive.positions.len();
    }
    let mut positions: Vec<Vec3> = vertices.iter().map(|vertex| vertex.1).collect();
    let before = smooth_normals(&positions, &indices);
    positions.iter_mut().zip(offsets).for_each(|(position, offset)| *position += offset);
    let after = smooth_normals(&positions, &indices);
    let bend = |(vertex, &welded): (&(_, _, Option<Vec3>), &u32)| {
        let before = before[welded as usize];
        let after = after[welded as usize];
        vertex.2.map(
            |normal| if before == after { normal } else { Quat::from_rotation_arc(before, after) * normal },
        )
    };
    vertices.iter().zip(&welded).map(bend).collect()
}

/// Adds a target to `mesh`, and a weight of zero for it to the mesh's nodes and their tracks.
fn push_target(model: &mut Model, mesh: usize, name: &str, deltas: Vec<Vec<Delta>>) {
    let width = model.meshes[mesh].target_names.len();
    model.meshes[mesh].target_names.push(name.into());
    for (primitive, deltas) in model.meshes[mesh].primitives.iter_mut().zip(deltas) {
        primitive.targets.push(deltas);
    }
    for node in model.nodes.iter_mut().filter(|node| node.mesh == Some(mesh)) {
        node.weights.push(0.0);
    }
    for track in model.clips.iter_mut().flat_map(|clip| &mut clip.tracks) {
        if track.property == Property::Weights && model.nodes[track.node].mesh == Some(mesh) {
            let rows = 0..track.times.len() * track.values_per_key();
            let widened =
                rows.flat_map(|row| track.values[row * width..][..width].iter().copied().chain([0.0]));
            track.values = widened.collect();
        }
    }
}
