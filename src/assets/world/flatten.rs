//! Joins the pieces of a level into one list of surfaces in the world, as they are at rest.

use glam::{Affine3A, Vec3};

use super::{Landmark, box_around};
use crate::assets::shading::add_creased_normals;
use crate::error::Error;
use crate::model::{Image, Material, Model, Pose, Primitive, transform_normal};
use crate::{limits, memory};

/// A vertex is held as a surface, in a chunk, baked, and as a part of a triangle to walk on.
const BYTES_PER_VERTEX: u64 = 400;

#[derive(Default)]
pub struct Flattened {
    /// Each has normals and a material, and neither influences nor morphs.
    pub surfaces: Vec<Primitive>,
    pub materials: Vec<Material>,
    pub images: Vec<Image>,
    pub landmarks: Vec<Landmark>,
    vertices: usize,
    triangles: usize,
}

impl Flattened {
    /// Adds the materials of a file, once for all its pieces. Returns the index of its first.
    pub fn add_materials(&mut self, model: &Model) -> usize {
        let first = self.materials.len();
        // The last is for surfaces that name none. Such a level is often a mere shell, wound either way.
        let plain =
            Material { base_color: Vec3::splat(0.6).extend(1.0), double_sided: true, ..Material::default() };
        for mut material in model.materials.iter().cloned().chain([plain]) {
            let maps = material.maps.iter_mut().chain([&mut material.opacity_map]);
            maps.flatten().for_each(|map| map.image += self.images.len());
            self.materials.push(material);
        }
        self.images.extend_from_slice(&model.images);
        first
    }

    pub fn add(
        &mut self,
        model: &Model,
        first_material: usize,
        world_from_model: Affine3A,
    ) -> Result<(), Error> {
        let primitives = || model.mesh_nodes().flat_map(|(.., mesh)| &mesh.primitives);
        let vertices: usize = primitives().map(|primitive| primitive.positions.len()).sum();
        self.vertices += vertices;
        self.triangles += primitives().map(|primitive| primitive.indices.len() / 3).sum::<usize>();
        limits::VERTICES.check(self.vertices)?;
        limits::TRIANGLES.check(self.triangles)?;
        memory::require("joining the level's meshes", vertices as u64 * BYTES_PER_VERTEX)?;

        let pose = Pose::rest(model);
        let world_from_nodes =
            Vec::from_iter(pose.model_from_nodes(model).into_iter().map(|it| world_from_model * it));
        let mut bounds = vec![None; model.nodes.len()];
        for posed in pose.deform(model) {
            let node = &model.nodes[posed.node];
            let mesh = &model.meshes[node.mesh.expect("only meshes are posed")];
            let source = &mesh.primitives[posed.primitive];
            let positions =
                Vec::from_iter(posed.positions.iter().map(|&it| world_from_model.transform_point3(it)));
            bounds[posed.node] =
                box_around(positions.iter().copied().chain(bounds[posed.node].into_iter().flatten()));
            if node.is_hidden {
                continue;
            }
            let mut surface = Primitive {
                positions,
                normals: posed
                    .normals
                    .iter()
                    .map(|&it| transform_normal(world_from_model.matrix3, it))
                    .collect(),
                uv_sets: source.uv_sets.clone(),
                colors: source.colors.clone(),
                indices: source.indices.clone(),
                material: Some(first_material + source.material.unwrap_or(model.materials.len())),
                ..Primitive::default()
            };
            if node.skin.is_none() && world_from_nodes[posed.node].matrix3.determinant() < 0.0 {
                surface.indices.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
            }
            if source.normals.is_empty() || mesh.has_made_up_normals {
                add_creased_normals(&mut surface);
            }
            self.surfaces.push(surface);
        }
        self.add_landmarks(model, &world_from_nodes, bounds);
        Ok(())
    }

    /// `bounds` has the box around each node's own meshes.
    fn add_landmarks(
        &mut self,
        model: &Model,
        world_from_nodes: &[Affine3A],
        mut bounds: Vec<Option<[Vec3; 2]>>,
    ) {
        for node in model.parents_first().into_iter().rev() {
            if let Some(parent) = model.nodes[node].parent {
                bounds[parent] = box_around([bounds[parent], bounds[node]].into_iter().flatten().flatten());
            }
        }
        let named = model
            .nodes
            .iter()
            .zip(world_from_nodes)
            .zip(bounds)
            .filter(|((node, _), _)| !node.name.is_empty());
        self.landmarks.extend(named.map(|((node, &world_from_node), bounds)| {
            let center = Vec3::from(world_from_node.translation);
            let half = world_from_node.matrix3.abs() * Vec3::ONE;
            Landmark {
                name: node.name.clone(),
                world_from_node,
                bounds: bounds.unwrap_or([center - half, center + half]),
            }
        }));
    }

    pub fn triangles(&self) -> Vec<[Vec3; 3]> {
        let of_surface = self.surfaces.iter().flat_map(|surface| {
            let triangles = surface.indices.as_chunks::<3>().0.iter();
            triangles.map(|triangle| triangle.map(|vertex| surface.positions[vertex as usize]))
        });
        of_surface.collect()
    }
}
