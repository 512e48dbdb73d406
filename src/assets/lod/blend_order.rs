//! The order in which a character's blended triangles are drawn: from the inside out.
//!
//! Lashes under a veil and the layers of a hairstyle lie the same way round from wherever their fronts can be seen.
//! So they are sorted once, by how many blended surfaces lie in front of each.

use std::collections::HashMap;

use glam::Vec3;
use rayon::prelude::*;

use super::Source;
use crate::assets::{BlendLayer, Geometry};
use crate::model::area_vector;
use crate::triangle_tree::TriangleTree;

pub struct BlendOrder(HashMap<[u32; 3], BlendLayer>);

impl BlendOrder {
    /// `triangles` are all the blended ones of a LOD.
    pub fn new<'a>(
        source: &Source,
        geometry: &Geometry,
        triangles: impl Iterator<Item = &'a [u32; 3]>,
    ) -> Self {
        let triangles: Vec<[u32; 3]> = triangles.copied().collect();
        let posed = |index: u32| {
            let vertex = &geometry.vertices[index as usize];
            vertex.model_from_mesh(|entry| source.reference[entry]).transform_point3(vertex.position.into())
        };
        let tree = TriangleTree::new(triangles.iter().map(|triangle| triangle.map(posed)).collect());
        let layers = triangles.par_iter().zip(tree.triangles()).map(|(&triangle, &corners)| {
            let center = corners.into_iter().sum::<Vec3>() / 3.0;
            let normal = area_vector(corners).normalize_or_zero().as_vec3();
            let in_front = tree.nearby_hits(center, normal, 1e-5 * source.size..source.size).count();
            let material =
                &source.input.model.materials[usize::from(geometry.vertices[triangle[0] as usize].material)];
            (triangle, BlendLayer { render_queue: material.render_queue, height: -(in_front as i32) })
        });
        Self(layers.collect())
    }

    /// Sorts the triangles of a submesh, and returns its own place among the others.
    pub fn sort(&self, triangles: &mut [[u32; 3]]) -> BlendLayer {
        triangles.sort_by_cached_key(|triangle| self.0[triangle]);
        let total: i64 = triangles.iter().map(|triangle| i64::from(self.0[triangle].height)).sum();
        BlendLayer {
            render_queue: triangles.get(triangles.len() / 2).map_or(0, |middle| self.0[middle].render_queue),
            height: (64 * total / triangles.len().max(1) as i64) as i32,
        }
    }
}
