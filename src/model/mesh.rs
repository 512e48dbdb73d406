use glam::{DVec3, Vec2, Vec3, Vec4};

use crate::limits::INFLUENCES;

#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub name: String,
    pub primitives: Vec<Primitive>,
    /// One per morph target; empty where the file gives a target no name.
    pub target_names: Vec<String>,
    /// The number of vertices that the file lists, for a format that indexes positions separately from
    /// normals and UVs. `None` if the primitives' vertices are the file's own.
    pub source_vertex_count: Option<usize>,
    /// Channels whose weight passes through several targets in sequence. Nodes and clips still hold one
    /// weight for each target.
    pub in_betweens: Vec<InBetween>,
    /// Whether the file has no normals for it, so that the importer smoothed some.
    pub has_made_up_normals: bool,
}

/// A blend shape channel that shows one target after another as its weight grows.
#[derive(Clone, Debug, PartialEq)]
pub struct InBetween {
    pub channel: String,
    /// `(channel weight, target)` pairs: the channel weight at which each target shows in full. There is at
    /// least one, the weights ascend, and none is 0.
    pub stops: Vec<(f32, usize)>,
}

impl InBetween {
    /// Each stop's `(target, weight)` when the channel is at `weight`. The base mesh is a stop at 0,
    /// and the outermost spans continue past their ends.
    pub fn target_weights(&self, weight: f32) -> impl Iterator<Item = (usize, f32)> + '_ {
        let base = self.stops.partition_point(|stop| stop.0 < 0.0);
        let stop_at = move |index: usize| (index != base).then(|| index - usize::from(index > base));
        let weight_at = |index: usize| stop_at(index).map_or(0.0, |stop| self.stops[stop].0);
        let low = (1..self.stops.len()).take_while(|&index| weight_at(index) <= weight).count();
        let t = (weight - weight_at(low)) / (weight_at(low + 1) - weight_at(low));
        self.stops.iter().enumerate().map(move |(stop, &(_, target))| match Some(stop) {
            stop if stop == stop_at(low) => (target, 1.0 - t),
            stop if stop == stop_at(low + 1) => (target, t),
            _ => (target, 0.0),
        })
    }
}

/// Triangles of one material. Each attribute is empty, or as long as `positions`.
#[derive(Clone, Debug, Default)]
pub struct Primitive {
    pub positions: Vec<Vec3>,
    /// Of unit length. Empty means flat shading.
    pub normals: Vec<Vec3>,
    /// `w` is the sign of the bitangent, `cross(normal, tangent) * w`.
    pub tangents: Vec<Vec4>,
    /// The origin is an image's top left corner.
    pub uv_sets: [Vec<Vec2>; 2],
    /// Linear, not premultiplied.
    pub colors: Vec<Vec4>,
    /// Empty on a primitive that follows its node rigidly.
    pub influences: Vec<Influences>,
    /// The file's index of each vertex. Filled when the mesh has a `source_vertex_count`.
    pub source_vertices: Vec<u32>,
    /// Three per triangle, counter-clockwise.
    pub indices: Vec<u32>,
    pub material: Option<usize>,
    /// For each target of the mesh, the deltas of the vertices that it changes, in ascending vertex order.
    pub targets: Vec<Vec<Delta>>,
}

/// What a morph target at weight 1 adds to one vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Delta {
    pub vertex: u32,
    pub position: Vec3,
    pub normal: Vec3,
    pub tangent: Vec3,
}

/// The joints that move a vertex, strongest first. Weights sum to 1, and unused elements are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Influences {
    /// Indices into the skin's joints.
    pub joints: [u16; INFLUENCES],
    pub weights: [f32; INFLUENCES],
    /// From 0 for linear blend skinning to 1 for dual-quaternion skinning.
    pub dual_share: f32,
}

impl Influences {
    pub fn rigid(joint: u16) -> Self {
        let mut rigid = Self::default();
        rigid.joints[0] = joint;
        rigid.weights[0] = 1.0;
        rigid
    }

    /// Adds up repeated joints, keeps the strongest and renormalises. `None` if no weight is positive.
    pub fn from_pairs(pairs: impl IntoIterator<Item = (u16, f32)>) -> Option<Self> {
        let mut merged: Vec<(u16, f32)> = pairs.into_iter().filter(|pair| pair.1 > 0.0).collect();
        merged.sort_by_key(|pair| pair.0);
        merged.dedup_by(|next, kept| {
            let repeated = next.0 == kept.0;
            if repeated {
                kept.1 += next.1;
            }
            repeated
        });
        merged.sort_by(|a, b| b.1.total_cmp(&a.1));
        merged.truncate(INFLUENCES);
        let total: f32 = merged.iter().map(|pair| pair.1).sum();
        let mut influences = Self::default();
        for (index, &(joint, weight)) in merged.iter().enumerate() {
            influences.joints[index] = joint;
            influences.weights[index] = weight / total;
        }
        (!merged.is_empty()).then_some(influences)
    }

    /// The `(joint, weight)` pairs in use.
    pub fn iter(&self) -> impl Iterator<Item = (usize, f32)> + Clone + use<> {
        self.joints.map(usize::from).into_iter().zip(self.weights).take_while(|pair| pair.1 > 0.0)
    }
}

/// Twice a triangle's area, along its normal. In f64, since products of tiny or huge edges leave f32's range.
pub fn area_vector(triangle: [Vec3; 3]) -> DVec3 {
    let [a, b, c] = triangle.map(|corner| corner.as_dvec3());
    (b - a).cross(c - a)
}

/// Area-weighted vertex normals. A vertex that no triangle with an area touches points up.
pub fn smooth_normals(positions: &[Vec3], indices: &[u32]) -> Vec<Vec3> {
    let mut sums = vec![DVec3::ZERO; positions.len()];
    for triangle in indices.as_chunks::<3>().0 {
        let area = area_vector(triangle.map(|index| positions[index as usize]));
        for &index in triangle {
            sums[index as usize] += area;
        }
    }
    sums.into_iter().map(|sum| sum.normalize_or(DVec3::Y).as_vec3()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_betweens_hand_over_from_stop_to_stop() {
        let weights = |stops: &[(f32, usize)], weight| {
            let in_between = InBetween { channel: String::new(), stops: stops.to_vec() };
            in_between.target_weights(weight).map(|pair| pair.1).collect::<Vec<_>>()
        };
        let rising = [(0.5, 0), (1.0, 1)];
        assert_eq!(weights(&rising, 0.0), [0.0, 0.0]);
        assert_eq!(weights(&rising, 0.25), [0.5, 0.0]);
        assert_eq!(weights(&rising, 0.875), [0.25, 0.75]);
        assert_eq!(weights(&rising, 1.5), [-1.0, 2.0]);
        assert_eq!(weights(&rising, -0.25), [-0.5, 0.0]);
        let both_ways = [(-1.0, 0), (1.0, 1)];
        assert_eq!(weights(&both_ways, -0.25), [0.25, 0.0]);
        assert_eq!(weights(&both_ways, 0.25), [0.0, 0.25]);
    }
}
