//! A mesh of the skeleton for the debug view. It uses the same palette as the skin that it is drawn over.

use glam::{Affine3A, Vec3, Vec4};

use super::skeleton::Skeleton;
use super::{Alpha, Geometry, MaterialClass, Submesh, Vertex};
use crate::animation::PaletteEntry;
use crate::model::{Influences, Model, transform_normal};

/// Builds an octahedron from each joint that moves vertices to each of that joint's children.
pub fn build(model: &Model, skeleton: &Skeleton, reference: &[Affine3A], geometry: &mut Geometry) -> Submesh {
    let first_vertex = geometry.vertices.len();
    let first_index = geometry.indices.len() as u32;
    for (joint, &node) in skeleton.rig.joints.iter().zip(&skeleton.nodes) {
        let Some(entry) =
            joint.parent.and_then(|parent| skeleton.rig.joints[parent].palette_entries.clone().next())
        else {
            continue;
        };
        let parent = &skeleton.rig.palette[entry];
        let model_from_parent = reference[entry]
            * PaletteEntry::matrix(&parent.joint_from_mesh).inverse()
            * skeleton.anchors[skeleton.nodes[parent.joint]].joint_from_node;
        let root = Vec3::from(model_from_parent.translation);
        let tip = model_from_parent.transform_point3(model.nodes[node].rest.translation);
        let Some(axis) = (tip - root).try_normalize() else { continue };
        let (u, v) = axis.any_orthonormal_pair();
        let waist =
            [u, v, -u, -v].map(|side| (root.lerp(tip, 0.2) + side * 0.09 * root.distance(tip), entry));
        let root = (root, entry);
        let tip = (tip, joint.palette_entries.clone().next().unwrap_or(entry));
        for (a, b) in (0..4).map(|side| (waist[side], waist[(side + 1) % 4])) {
            for face in [[a, b, tip], [b, a, root]] {
                let normal = (face[1].0 - face[0].0).cross(face[2].0 - face[0].0);
                for (position, entry) in face {
                    let mesh_from_model = reference[entry].inverse();
                    let mut vertex = Vertex {
                        position: mesh_from_model.transform_point3(position).into(),
                        normal: Vertex::pack_direction(
                            transform_normal(mesh_from_model.matrix3, normal),
                            0.0,
                        ),
                        ..Vertex::default()
                    };
                    vertex.set_color(Vec4::new(1.0, 0.35, 0.02, 1.0));
                    vertex.set_influences(Influences::rigid(entry as u16));
                    geometry.indices.push(geometry.vertices.len() as u32);
                    geometry.vertices.push(vertex);
                }
            }
        }
    }
    Submesh {
        class: MaterialClass { alpha: Alpha::Opaque, double_sided: false, binding: None },
        indices: first_index..geometry.indices.len() as u32,
        vertices: geometry.vertices.len() - first_vertex,
        layer: Default::default(),
    }
}
