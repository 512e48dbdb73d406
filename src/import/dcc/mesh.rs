//! Converts polygons and their blend shapes to a [`Mesh`].

use super::Builder;
use super::morphs::MorphConverter;
use super::polygons::{Polygons, WeldedMesh};
use crate::import::error::ReadError;
use crate::limits::{MORPH_DELTAS, MORPH_TARGETS, TRIANGLES, VERTICES};
use crate::memory;
use crate::model::{Mesh, Primitive};

/// A vertex with every attribute, and the tables that smooth its normal.
const BYTES_PER_VERTEX: u64 = 200;

impl Builder<'_> {
    /// Adds the mesh to the model and gives its index, or `None` if it has no triangles.
    pub fn add_mesh(&mut self, mut mesh: Polygons) -> Result<Option<usize>, ReadError> {
        mesh.parts.retain(|part| !part.triangles.is_empty());
        let vertices = mesh.positions.len().max(mesh.parts.iter().map(|part| part.vertices.len()).sum());
        self.vertices += vertices;
        self.triangles += mesh.parts.iter().map(|part| part.triangles.len()).sum::<usize>();
        VERTICES.check(self.vertices)?;
        TRIANGLES.check(self.triangles)?;
        MORPH_TARGETS.check(mesh.targets.len())?;
        memory::require("building a mesh", vertices as u64 * BYTES_PER_VERTEX)?;
        if mesh.parts.is_empty() {
            return Ok(None);
        }

        let welded = WeldedMesh::of(&mesh);
        let normal = |&point: &u32| welded.points[point as usize].normal;
        let parts = mesh.parts.iter().zip(&welded.parts);
        let mut primitives: Vec<Primitive> =
            parts.map(|(part, points)| part.to_primitive(&mesh, points.iter().map(normal))).collect();

        let mut converter = None;
        for target in &mesh.targets {
            let converter = converter.get_or_insert_with(|| MorphConverter::new(&mesh.positions, &welded));
            for (primitive, deltas) in primitives.iter_mut().zip(converter.deltas(target)) {
                self.deltas += deltas.len().max(1);
                primitive.targets.push(deltas);
            }
            MORPH_DELTAS.check(self.deltas)?;
        }

        self.model.meshes.push(Mesh {
            name: mesh.name,
            primitives,
            target_names: mesh.targets.into_iter().map(|target| target.name).collect(),
            source_vertex_count: Some(mesh.positions.len()),
            in_betweens: mesh.in_betweens,
            has_made_up_normals: mesh
                .parts
                .iter()
                .flat_map(|part| &part.vertices)
                .all(|it| it.normal == glam::Vec3::ZERO),
        });
        Ok(Some(self.model.meshes.len() - 1))
    }
}
