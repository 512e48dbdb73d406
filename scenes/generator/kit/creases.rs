//! Normals with hard edges, for scenery.

use glam::Vec3;
use throng::internal::model::area_vector;

use super::curve::cos;
use super::shape::{Face, Shape, Vertex};

/// Faces that meet at more than this angle have a hard edge. A six-sided post is still round.
const CREASE_ANGLE: f32 = 68.0;
/// Twice the area, in square metres, below which a face has no normal to speak of.
const MIN_AREA: f32 = 1e-6;

impl Shape {
    /// Gives every corner a vertex and a normal of its own. It comes last, since normals do not follow warps.
    pub fn creased(self) -> Self {
        let area =
            |face: &Face| area_vector(face.corners.map(|corner| self.vertices[corner].position)).as_vec3();
        let faces: Vec<_> = self.faces.iter().filter(|face| area(face).length() > MIN_AREA).collect();
        let welds = self.welds();
        let mut smooth_neighbours = vec![Vec::new(); self.vertices.len()];
        for face in faces.iter().filter(|face| !face.is_flat) {
            for corner in face.corners {
                smooth_neighbours[welds[corner]].push(area(face).normalize());
            }
        }

        let mut creased = Self::default();
        for face in faces {
            let own = area(face).normalize();
            let corners = face.corners.map(|corner| {
                let alike = smooth_neighbours[welds[corner]]
                    .iter()
                    .filter(|other| other.dot(own) > cos(CREASE_ANGLE));
                let normal = if face.is_flat { own } else { alike.sum::<Vec3>().normalize() };
                creased.vertices.push(Vertex { normal: Some(normal), ..self.vertices[corner] });
                creased.vertices.len() - 1
            });
            creased.faces.push(Face { corners, ..*face });
        }
        creased
    }
}
