//! One pose as Wavefront OBJ.

use std::fmt::{self, Write};

use glam::Affine3A;

use crate::model::{Model, Pose, PosedPrimitive, Primitive, area_vector};

/// Writes the vertices in `posed`, with one object for each node. `pose` must be the pose that deformed them.
/// It shows which triangles are mirrored, and so need their winding reversed to face outward.
pub fn obj(model: &Model, pose: &Pose, posed: &[PosedPrimitive]) -> String {
    let model_from_nodes = pose.model_from_nodes(model);
    let mut writer =
        Writer { model, model_from_nodes, text: String::new(), positions: 0, uvs: 0, normals: 0 };
    for parts in posed.chunk_by(|a, b| a.node == b.node) {
        writer.object(parts).expect("writing to a string cannot fail");
    }
    writer.text
}

/// The text so far, and its counts of `v`, `vt` and `vn` lines.
struct Writer<'a> {
    model: &'a Model,
    model_from_nodes: Vec<Affine3A>,
    text: String,
    positions: usize,
    uvs: usize,
    normals: usize,
}

impl Writer<'_> {
    fn object(&mut self, parts: &[PosedPrimitive]) -> fmt::Result {
        let node = &self.model.nodes[parts[0].node];
        let Some(mesh) = node.mesh else { return Ok(()) };
        // These characters would end the name or the line.
        match node.name.replace(|c: char| c.is_whitespace() || c.is_control() || "#\\".contains(c), "_") {
            name if name.is_empty() => writeln!(self.text, "o node_{}", parts[0].node)?,
            name => writeln!(self.text, "o {name}")?,
        }
        parts
            .iter()
            .try_for_each(|part| self.primitive(&self.model.meshes[mesh].primitives[part.primitive], part))
    }

    fn primitive(&mut self, primitive: &Primitive, posed: &PosedPrimitive) -> fmt::Result {
        let uvs = &primitive.uv_sets[0];
        let is_flat = primitive.normals.is_empty();
        let mut triangles = primitive.indices.as_chunks::<3>().0.to_vec();
        for triangle in triangles.iter_mut().filter(|t| self.is_mirrored(posed.node, primitive, t[0])) {
            triangle.swap(1, 2);
        }
        let face_normal = |triangle: &[u32; 3]| {
            let area = area_vector(triangle.map(|index| posed.positions[index as usize]));
            area.normalize_or(glam::DVec3::Y).as_vec3()
        };
        let normals = if is_flat { &triangles.iter().map(face_normal).collect() } else { &posed.normals };

        posed.positions.iter().try_for_each(|p| writeln!(self.text, "v {} {} {}", p.x, p.y, p.z))?;
        // OBJ counts V from the bottom of the image.
        uvs.iter().try_for_each(|uv| writeln!(self.text, "vt {} {}", uv.x, 1.0 - uv.y))?;
        normals.iter().try_for_each(|n| writeln!(self.text, "vn {} {} {}", n.x, n.y, n.z))?;
        for (face, triangle) in triangles.iter().enumerate() {
            self.text.push('f');
            for vertex in triangle.map(|index| index as usize + 1) {
                write!(self.text, " {}/", self.positions + vertex)?;
                if !uvs.is_empty() {
                    write!(self.text, "{}", self.uvs + vertex)?;
                }
                write!(self.text, "/{}", self.normals + if is_flat { face + 1 } else { vertex })?;
            }
            self.text.push('\n');
        }
        self.positions += posed.positions.len();
        self.uvs += uvs.len();
        self.normals += normals.len();
        Ok(())
    }

    /// Whether a vertex's transform mirrors. For a skinned vertex, the strongest joint decides.
    fn is_mirrored(&self, node: usize, primitive: &Primitive, vertex: u32) -> bool {
        let model_from_mesh = match (self.model.nodes[node].skin, primitive.influences.get(vertex as usize)) {
            (Some(skin), Some(influences)) => {
                let joint = self.model.skins[skin].joints[usize::from(influences.joints[0])];
                self.model_from_nodes[joint.node] * joint.joint_from_mesh
            }
            _ => self.model_from_nodes[node],
        };
        model_from_mesh.matrix3.determinant() < 0.0
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec2, Vec3};

    use super::*;
    use crate::model::{Influences, Joint, Mesh, Node, Skin, Transform};

    fn triangle() -> Primitive {
        Primitive {
            positions: vec![Vec3::ZERO, Vec3::X, Vec3::Y],
            indices: vec![0, 1, 2],
            ..Default::default()
        }
    }

    fn at_rest(model: &Model) -> String {
        let pose = Pose::rest(model);
        obj(model, &pose, &pose.deform(model))
    }

    #[test]
    fn each_kind_of_line_is_numbered_across_objects() {
        let mut smooth = Primitive { normals: vec![Vec3::Z; 3], ..triangle() };
        smooth.uv_sets[0] = vec![Vec2::ZERO, Vec2::X, Vec2::new(0.0, 0.25)];
        let model = Model {
            meshes: [triangle(), smooth].map(|p| Mesh { primitives: vec![p], ..Mesh::default() }).into(),
            nodes: vec![
                Node { mesh: Some(0), ..Node::default() },
                Node { mesh: Some(1), name: "left\narm #1".into(), ..Node::default() },
            ],
            ..Model::default()
        };
        let corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
        let flat = format!("o node_0\n{corners}vn 0 0 1\nf 1//1 2//1 3//1\n");
        let normals = "vn 0 0 1\n".repeat(3);
        let smooth =
            format!("o left_arm__1\n{corners}vt 0 1\nvt 1 1\nvt 0 0.75\n{normals}f 4/1/2 5/2/3 6/3/4\n");
        assert_eq!(at_rest(&model), flat + &smooth);
    }

    #[test]
    fn mirrored_triangles_still_face_outward() {
        let mirror = Transform { scale: Vec3::new(-1.0, 1.0, 1.0), ..Transform::IDENTITY };
        let primitive = Primitive { influences: vec![Influences::rigid(0); 3], ..triangle() };
        let joints = vec![Joint { node: 0, joint_from_mesh: Affine3A::IDENTITY }];
        let model = Model {
            meshes: vec![Mesh { primitives: vec![primitive], ..Mesh::default() }],
            skins: vec![Skin { joints, ..Skin::default() }],
            nodes: vec![
                Node { mesh: Some(0), rest: mirror, ..Node::default() },
                Node { mesh: Some(0), skin: Some(0), ..Node::default() },
            ],
            ..Model::default()
        };
        let text = at_rest(&model).replace("-0", "0");
        assert!(text.contains("vn 0 0 1\nf 1//1 3//1 2//1\n"), "{text}");
        assert!(text.contains("vn 0 0 1\nf 4//2 6//2 5//2\n"), "{text}");
    }
}
