//! Geometry and skins.

use std::collections::HashMap;

use glam::{Affine3A, Vec2, Vec3, Vec4};
use ufbx::{ElementType, SkinningMethod};

use super::material::Materials;
use super::shapes::{self, Channel};
use super::{Nodes, affine, name, vector};
use crate::import::dcc::{Builder, Corner, Part, Polygons, linear_vertex_color};
use crate::import::error::ReadError;
use crate::limits::{TRIANGLES, VERTICES};
use crate::model::{Joint, Skin};

/// Converts a geometry once for all nodes that use it with the same materials and geometric transform.
#[derive(Default)]
pub struct Meshes {
    materials: Materials,
    converted: HashMap<MeshKey, ConvertedMesh>,
}

/// The geometry, its materials, and the bits of its geometric transform.
type MeshKey = (u32, Vec<u32>, [u32; 12]);

#[derive(Clone)]
struct ConvertedMesh {
    mesh: Option<usize>,
    skin: Option<usize>,
    weights: Vec<f32>,
}

impl Meshes {
    /// Gives the model's node `index` its mesh, skin and morph weights.
    pub fn attach(&mut self, index: usize, nodes: &Nodes, builder: &mut Builder) -> Result<(), ReadError> {
        let node = nodes.in_file_order[index];
        let Some(geometry) = node.mesh.as_deref() else { return Ok(()) };
        if is_lower_lod(node) {
            builder.repair("Only the first level of each LOD group is shown.");
            return Ok(());
        }
        if geometry.element.instances.len() > 1 && !geometry.skin_deformers.is_empty() {
            let first = name(&geometry.element.instances[0]);
            builder.repair(format!(
                "The instances of skinned mesh \"{first}\" coincide, as its bones place them."
            ));
        }

        let materials = node.materials.iter().map(|material| material.element.typed_id).collect();
        let placement = affine(&node.geometry_to_node).to_cols_array().map(f32::to_bits);
        let key = (geometry.element.typed_id, materials, placement);
        let ConvertedMesh { mesh, skin, weights } = match self.converted.get(&key) {
            Some(converted) => converted.clone(),
            None => {
                let converted = self.convert(geometry, index, nodes, builder)?;
                self.converted.entry(key).or_insert(converted).clone()
            }
        };
        if mesh.is_some() {
            let node = &mut builder.model.nodes[index];
            node.mesh = mesh;
            node.skin = skin;
            node.weights = weights;
        }
        Ok(())
    }

    fn convert(
        &mut self,
        geometry: &ufbx::Mesh,
        index: usize,
        nodes: &Nodes,
        builder: &mut Builder,
    ) -> Result<ConvertedMesh, ReadError> {
        let node = nodes.in_file_order[index];
        VERTICES.check(geometry.vertices.len())?;
        TRIANGLES.check(geometry.num_triangles)?;
        let positions: Vec<Vec3> = geometry.vertices.iter().copied().map(vector).collect();
        if let Some(vertex) = positions.iter().position(|position| !position.is_finite()) {
            return Err(ReadError::new(format_args!("the position of vertex {vertex} is not finite")));
        }
        let mut mesh = Polygons { name: name(node), positions, ..Polygons::default() };
        if geometry.num_point_faces + geometry.num_line_faces > 0 {
            builder.repair(format!("Mesh \"{}\" has points or lines, which are left out.", mesh.name));
        }

        let material_count = node.materials.len().max(1);
        let mut parts: Vec<Option<Part>> = (0..material_count).map(|_| None).collect();
        let mut corners = Vec::new();
        for (number, face) in geometry.faces.iter().enumerate().filter(|(_, face)| face.num_indices >= 3) {
            let material_index = geometry
                .face_material
                .get(number)
                .map_or(0, |&material_index| material_index as usize)
                .min(material_count - 1);
            let part = match &mut parts[material_index] {
                Some(part) => part,
                empty => {
                    let material = node
                        .materials
                        .get(material_index)
                        .map(|used| self.materials.get(used, geometry, builder));
                    empty.insert(Part::new(material.transpose()?))
                }
            };
            corners.clear();
            corners.extend((0..face.num_indices).map(|i| corner(geometry, (face.index_begin + i) as usize)));
            part.add(&mesh.positions, &corners, &[])?;
        }
        mesh.parts = parts.into_iter().flatten().collect();

        shapes::add_targets(geometry, &mut mesh, builder)?;
        let skin = add_skin(geometry, index, nodes, &mut mesh, builder)?;
        // Children do not inherit a geometric transform, so it belongs in the vertices.
        if node.has_geometry_transform {
            mesh.transform(affine(&node.geometry_to_node));
        }
        let weights = shapes::channels(geometry).iter().flat_map(Channel::rest_weights).collect();
        Ok(ConvertedMesh { mesh: builder.add_mesh(mesh)?, skin, weights })
    }
}

fn is_lower_lod(node: &ufbx::Node) -> bool {
    super::ancestors(node).any(|lod| {
        let group = lod.parent.as_deref().filter(|parent| parent.attrib_type == ElementType::LodGroup);
        group.is_some_and(|group| !std::ptr::eq(&group.children[0], lod))
    })
}

fn corner(geometry: &ufbx::Mesh, index: usize) -> Corner {
    // ufbx makes flat normals for a mesh without smoothing data, where smooth ones are wanted.
    let has_smoothing = !geometry.edge_smoothing.is_empty() || !geometry.face_smoothing.is_empty();
    let has_normals = !geometry.generated_normals || has_smoothing;
    let ufbx::Mesh { vertex_normal: normals, vertex_color: colors, .. } = geometry;
    let normal = indexed(&normals.values, &normals.indices, index).filter(|_| has_normals);
    let color = indexed(&colors.values, &colors.indices, index);
    let uv = |set: usize| {
        let uvs = &geometry.uv_sets.get(set)?.vertex_uv;
        indexed(&uvs.values, &uvs.indices, index).map(|uv| Vec2::new(uv.x as f32, uv.y as f32))
    };
    Corner {
        source: geometry.vertex_indices[index],
        normal: normal.map(vector).unwrap_or_default(),
        smoothing_group: 0,
        uvs: [uv(0), uv(1)],
        color: color.map(|c| linear_vertex_color(Vec4::from_array([c.x, c.y, c.z, c.w].map(|c| c as f32)))),
    }
}

fn indexed<T: Copy>(values: &[T], indices: &[u32], corner: usize) -> Option<T> {
    values.get(*indices.get(corner)? as usize).copied()
}

fn add_skin(
    geometry: &ufbx::Mesh,
    index: usize,
    nodes: &Nodes,
    mesh: &mut Polygons,
    builder: &mut Builder,
) -> Result<Option<usize>, ReadError> {
    let mut skins = geometry.skin_deformers.iter().filter(|skin| !skin.clusters.is_empty());
    let Some(skin) = skins.next() else { return Ok(None) };
    let name = &mesh.name;
    if skins.next().is_some() {
        builder.repair(format!("Mesh \"{name}\" has several skins; only the first moves it."));
    }

    let mut joints = Vec::new();
    let mut weights = vec![Vec::new(); mesh.positions.len()];
    for cluster in &skin.clusters {
        let bone = cluster.bone_node.as_ref().and_then(|bone| nodes.index(bone));
        let node = bone.ok_or_else(|| ReadError::new("a skin cluster is bound to no bone"))?;
        for (&vertex, &weight) in cluster.vertices.iter().zip(&cluster.weights) {
            let Some(pairs) = weights.get_mut(vertex as usize) else {
                let bone = &builder.model.nodes[node].name;
                let count = mesh.positions.len();
                return Err(ReadError::new(format_args!(
                    "bone \"{bone}\" weights vertex {vertex}; there are {count}"
                )));
            };
            pairs.push((joints.len(), weight as f32));
        }
        // `mesh_node_to_bone` includes the mesh's own transform at bind time, as well as the bone's.
        joints.push(Joint { node, joint_from_mesh: affine(&cluster.mesh_node_to_bone) });
    }
    let has_unweighted;
    (mesh.influences, has_unweighted) =
        builder.influences(name, joints.len(), weights.into_iter().map(Ok))?;
    match skin.skinning_method {
        SkinningMethod::DualQuaternion => {
            mesh.influences.iter_mut().for_each(|vertex| vertex.dual_share = 1.0)
        }
        SkinningMethod::BlendedDqLinear => {
            for (vertex, listed) in mesh.influences.iter_mut().zip(&skin.vertices) {
                vertex.dual_share = (listed.dq_weight as f32).clamp(0.0, 1.0);
            }
        }
        SkinningMethod::Linear | SkinningMethod::Rigid => {}
    }
    if has_unweighted {
        joints.push(Joint { node: index, joint_from_mesh: Affine3A::IDENTITY });
    }
    builder.model.skins.push(Skin { name: name.clone(), joints });
    Ok(Some(builder.model.skins.len() - 1))
}
