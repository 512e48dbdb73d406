//! Meshes: attributes, triangles and morph targets.

use glam::{Vec2, Vec3, Vec4};
use gltf::json::mesh::{Mode, MorphTarget, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};
use serde::Deserialize;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::{Document, label, read_each, valid_enum};
use super::draco::Draco;
use super::influences;
use super::repair_counts::RepairCounts;
use crate::import::error::{Context, ReadError};
use crate::limits::{BUFFER_BYTES, MORPH_DELTAS, TRIANGLES, VERTICES};
use crate::model::{Delta, Mesh, Primitive, smooth_normals};

/// Running totals of what has been decoded. Draco streams and dense morph targets do not declare these counts
/// beforehand.
#[derive(Default)]
struct Totals {
    vertices: usize,
    triangles: usize,
    deltas: usize,
    draco_bytes: usize,
}

pub fn read(
    document: &Document,
    buffers: &Buffers,
    repairs: &mut Vec<String>,
) -> Result<Vec<Mesh>, ReadError> {
    let joint_counts = influences::joint_counts(document);
    let mut totals = Totals::default();
    read_each("mesh", &document.meshes, |index, mesh| {
        let mut repair_counts = RepairCounts::default();
        let targets = target_count(mesh);
        let primitives = read_each("primitive", &mesh.primitives, |_, json| {
            let reader = PrimitiveReader { document, buffers, json, draco: Draco::decode(json, buffers)? };
            let mut primitive = reader.read(joint_counts[index], &mut totals, &mut repair_counts)?;
            let is_short = primitive.targets.len() < targets && !primitive.positions.is_empty();
            repair_counts.add("primitives with too few morph targets, given empty ones", is_short);
            primitive.targets.resize(targets, Vec::new());
            Ok(primitive)
        })?;
        let label = label("Mesh", index, mesh.name.as_deref());
        repairs.extend(repair_counts.notes(&label));

        let mut target_names = target_names(mesh).unwrap_or_default();
        target_names.resize(targets, String::new());
        Ok(Mesh { name: mesh.name.clone().unwrap_or_default(), primitives, target_names, ..Mesh::default() })
    })
}

pub fn target_count(mesh: &json::Mesh) -> usize {
    mesh.primitives.iter().filter_map(|primitive| Some(primitive.targets.as_ref()?.len())).max().unwrap_or(0)
}

/// Reads `extras.targetNames`, a convention that is not part of glTF. VRM exporters put the names on each
/// primitive.
fn target_names(mesh: &json::Mesh) -> Option<Vec<String>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Extras {
        target_names: Vec<String>,
    }
    let extras = mesh.extras.iter().chain(mesh.primitives.iter().flat_map(|primitive| &primitive.extras));
    extras.filter_map(|raw| serde_json::from_str::<Extras>(raw.get()).ok()).map(|e| e.target_names).next()
}

/// A primitive of the file, with all that is needed to decode it.
struct PrimitiveReader<'a> {
    document: &'a Document,
    buffers: &'a Buffers<'a>,
    json: &'a json::mesh::Primitive,
    draco: Option<Draco>,
}

impl PrimitiveReader<'_> {
    fn read(
        &self,
        joint_count: usize,
        totals: &mut Totals,
        repair_counts: &mut RepairCounts,
    ) -> Result<Primitive, ReadError> {
        totals.draco_bytes += self.draco.as_ref().map_or(0, Draco::decoded_size);
        BUFFER_BYTES.check(totals.draco_bytes)?;
        let Some(positions) = self.attribute(Semantic::Positions, &[3], None)? else {
            repair_counts.add("primitives without positions, left empty", true);
            return Ok(Primitive::default());
        };
        let count = positions.count;
        let mut primitive = Primitive {
            positions: positions.iter().map(Vec3::from).collect(),
            indices: self.triangles(count, repair_counts)?,
            material: self.json.material.map(|material| material.value()),
            ..Primitive::default()
        };
        totals.vertices += count;
        totals.triangles += primitive.indices.len() / 3;
        VERTICES.check(totals.vertices)?;
        TRIANGLES.check(totals.triangles)?;

        self.read_shading(&mut primitive, repair_counts)?;
        primitive.influences = influences::read(&self.influence_sets(count)?, joint_count, repair_counts)?;
        let targets = self.json.targets.as_deref().unwrap_or_default();
        primitive.targets = read_each("morph target", targets, |_, target| {
            let deltas = self.deltas(target, &primitive)?;
            totals.deltas += deltas.len();
            MORPH_DELTAS.check(totals.deltas)?;
            Ok(deltas)
        })?;
        Ok(primitive)
    }

    /// Opens an attribute, or returns `None` if the primitive lacks it. If `count` is given, the attribute
    /// must have that many elements.
    fn attribute(
        &self,
        semantic: Semantic,
        widths: &[usize],
        count: Option<usize>,
    ) -> Result<Option<Accessor<'_>>, ReadError> {
        let name = semantic.to_string();
        let open = |&index| {
            let mut accessor = Accessor::open(self.document, self.buffers, index, widths)?;
            if let Some(draco) = &self.draco {
                draco.fill(&name, &mut accessor)?;
            }
            one_per_vertex(count.unwrap_or(accessor.count), accessor)
        };
        self.json.attributes.get(&Valid(semantic)).map(open).transpose().with_context(|| name)
    }

    fn triangles(
        &self,
        vertex_count: usize,
        repair_counts: &mut RepairCounts,
    ) -> Result<Vec<u32>, ReadError> {
        let mode = valid_enum("mode", &self.json.mode)?;
        if !matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan) {
            repair_counts.add("primitives of points or lines, not drawn", true);
            return Ok(Vec::new());
        }
        if let Some(indices) = self.draco.as_ref().map(Draco::indices) {
            let in_range = indices.iter().all(|&index| (index as usize) < vertex_count);
            return if in_range {
                Ok(indices)
            } else {
                Err(ReadError::new("a Draco face uses a missing vertex"))
            };
        }
        let mut corners = match self.json.indices {
            Some(index) => Accessor::open(self.document, self.buffers, index, &[1])
                .and_then(|indices| indices.indices(vertex_count))
                .with_context(|| "indices".to_owned())?,
            None => (0..vertex_count as u32).collect(),
        };
        let steps = corners.array_windows();
        Ok(match mode {
            Mode::TriangleStrip => steps
                .enumerate()
                .flat_map(|(step, &[a, b, c])| if step % 2 == 0 { [a, b, c] } else { [a, c, b] })
                .collect(),
            Mode::TriangleFan => steps.flat_map(|&[_, b, c]| [b, c, corners[0]]).collect(),
            _ => {
                repair_counts.add("corners that complete no triangle, ignored", corners.len() % 3);
                corners.truncate(corners.len() / 3 * 3);
                corners
            }
        })
    }

    fn read_shading(
        &self,
        primitive: &mut Primitive,
        repair_counts: &mut RepairCounts,
    ) -> Result<(), ReadError> {
        let count = Some(primitive.positions.len());
        if let Some(normals) = self.attribute(Semantic::Normals, &[3], count)? {
            primitive.normals = normals.iter().map(|normal| Vec3::from(normal).normalize_or_zero()).collect();
            if primitive.normals.contains(&Vec3::ZERO) {
                let smooth = smooth_normals(&primitive.positions, &primitive.indices);
                for (normal, smooth) in
                    primitive.normals.iter_mut().zip(smooth).filter(|n| *n.0 == Vec3::ZERO)
                {
                    repair_counts.add("normals without a direction, recomputed", true);
                    *normal = smooth;
                }
            }
            // glTF says to ignore the tangents of a primitive without normals.
            if let Some(tangents) = self.attribute(Semantic::Tangents, &[4], count)? {
                let unit = |[x, y, z, w]: [f32; 4]| {
                    Some(Vec3::new(x, y, z).try_normalize()?.extend(if w < 0.0 { -1.0 } else { 1.0 }))
                };
                let tangents: Option<Vec<Vec4>> = tangents.iter().map(unit).collect();
                repair_counts.add("primitives with broken tangents, recomputed", tangents.is_none());
                primitive.tangents = tangents.unwrap_or_default();
            }
        }
        for (set, uvs) in (0..).zip(&mut primitive.uv_sets) {
            if let Some(accessor) = self.attribute(Semantic::TexCoords(set), &[2], count)? {
                *uvs = accessor.iter().map(Vec2::from).collect();
            }
        }
        if let Some(colors) = self.attribute(Semantic::Colors(0), &[4, 3], count)? {
            primitive.colors = match colors.width {
                3 => colors.iter().map(|rgb| Vec3::from(rgb).extend(1.0)).collect(),
                _ => colors.iter().map(Vec4::from).collect(),
            };
        }
        Ok(())
    }

    /// Each `JOINTS_n` with its `WEIGHTS_n`.
    fn influence_sets(&self, count: usize) -> Result<Vec<[Accessor<'_>; 2]>, ReadError> {
        let mut sets = Vec::new();
        for semantic in self.json.attributes.keys() {
            let Valid(Semantic::Joints(set) | Semantic::Weights(set)) = *semantic else { continue };
            let joints = self.attribute(Semantic::Joints(set), &[4], Some(count))?;
            let weights = self.attribute(Semantic::Weights(set), &[4], Some(count))?;
            match (joints, weights, semantic) {
                (Some(joints), Some(weights), Valid(Semantic::Joints(_))) => sets.push([joints, weights]),
                (Some(_), Some(_), _) => {}
                _ => {
                    return Err(ReadError::new(format_args!(
                        "JOINTS_{set} and WEIGHTS_{set} must come together"
                    )));
                }
            }
        }
        Ok(sets)
    }

    /// Only the vertices that the target changes, read straight from the buffers.
    fn deltas(&self, target: &MorphTarget, base: &Primitive) -> Result<Vec<Delta>, ReadError> {
        let count = base.positions.len();
        let open = |index: Option<Index<json::Accessor>>, name: &str| {
            let open =
                |index| one_per_vertex(count, Accessor::open(self.document, self.buffers, index, &[3])?);
            index.map(open).transpose().with_context(|| name.to_owned())
        };
        let offsets = [
            open(target.positions, "POSITION")?,
            open(target.normals.filter(|_| !base.normals.is_empty()), "NORMAL")?,
            open(target.tangents.filter(|_| !base.tangents.is_empty()), "TANGENT")?,
        ];
        let offset = |which: usize, vertex: u32| {
            offsets[which].as_ref().map_or(Vec3::ZERO, |offsets| offsets.get(vertex as usize).into())
        };
        let changed = |vertex| {
            let position = offset(0, vertex);
            let normal = offset(1, vertex);
            let tangent = offset(2, vertex);
            let delta = Delta { vertex, position, normal, tangent };
            (delta != Delta { vertex, ..Delta::default() }).then_some(delta)
        };
        let lists: Option<Vec<&[u32]>> = offsets.iter().flatten().map(Accessor::nonzero_indices).collect();
        let mut deltas: Vec<Delta> = match lists.map(|lists| lists.concat()) {
            Some(mut listed) => {
                listed.sort();
                listed.dedup();
                listed.into_iter().filter_map(changed).collect()
            }
            None => (0..count as u32).filter_map(changed).collect(),
        };
        deltas.shrink_to_fit();
        Ok(deltas)
    }
}

fn one_per_vertex(count: usize, accessor: Accessor) -> Result<Accessor, ReadError> {
    if accessor.count != count {
        return Err(ReadError::new(format_args!("{} elements for {count} vertices", accessor.count)));
    }
    Ok(accessor)
}
