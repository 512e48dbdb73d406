//! Moves a mesh into a bind space that is already in use, so that the mesh needs no new palette entries.

use std::cmp::Reverse;
use std::collections::HashMap;

use glam::{Affine3A, Mat3A, Vec3, Vec3A};

use super::curves::checked_inverse;
use super::index_or_push;
use crate::model::{Influences, Joint, Mesh, Model, Pose, Primitive};

/// Two bind spaces count as equal if the positions that they give a vertex differ by at most this fraction of
/// the mesh's radius.
const SAME_SPACE: f32 = 3e-5;
/// The maximum number of candidate bind spaces that are tried for a mesh.
const TRIED_SPACES: usize = 8;

/// The inverse bind matrices in use on each node.
pub struct Binds {
    known: HashMap<usize, Vec<Affine3A>>,
    model_from_nodes: Vec<Affine3A>,
}

/// A mesh in which every vertex has influences, and the joints that those influences index. Every joint is
/// used.
pub struct BoundMesh {
    pub mesh: Mesh,
    pub joints: Vec<Joint>,
}

impl BoundMesh {
    /// The mesh of `node`. Primitives that follow the node rigidly are bound to the node as a joint.
    pub fn new(model: &Model, node: usize, mesh: &Mesh) -> Self {
        let mut mesh = mesh.clone();
        let mut joints = model.nodes[node].skin.map_or(Vec::new(), |skin| model.skins[skin].joints.clone());
        let rigid = Influences::rigid(joints.len() as u16);
        for primitive in &mut mesh.primitives {
            if joints.is_empty() || primitive.influences.is_empty() {
                primitive.influences = vec![rigid; primitive.positions.len()];
            }
        }
        joints.push(Joint { node, joint_from_mesh: Affine3A::IDENTITY });
        let mut bound = Self { mesh, joints };
        bound.compact();
        bound
    }

    /// Drops the joints that move no vertex, and merges equal joints.
    fn compact(&mut self) {
        let mut used = vec![false; self.joints.len()];
        let all = self.mesh.primitives.iter().flat_map(|primitive| &primitive.influences);
        all.flat_map(Influences::iter).for_each(|(joint, _)| used[joint] = true);
        let mut kept = Vec::new();
        let new_index = |(joint, used): (&Joint, &bool)| {
            if *used { index_or_push(&mut kept, (joint.node, joint.joint_from_mesh)) as u16 } else { 0 }
        };
        let new_indices: Vec<u16> = self.joints.iter().zip(&used).map(new_index).collect();
        let merges_joints = kept.len() < used.iter().filter(|&&used| used).count();
        self.renumber(&new_indices, merges_joints);
        self.joints =
            kept.into_iter().map(|(node, joint_from_mesh)| Joint { node, joint_from_mesh }).collect();
    }

    /// Replaces each vertex's `joint` with `new_indices[joint]`. Set `merges_joints` if two joints map to the same index,
    /// so that their weights are added.
    pub fn renumber(&mut self, new_indices: &[u16], merges_joints: bool) {
        for influences in self.mesh.primitives.iter_mut().flat_map(|primitive| &mut primitive.influences) {
            for (influence, (joint, _)) in influences.iter().enumerate() {
                influences.joints[influence] = new_indices[joint];
            }
            if merges_joints {
                let pairs = influences.joints.into_iter().zip(influences.weights);
                let merged = Influences::from_pairs(pairs).unwrap_or(*influences);
                *influences = Influences { dual_share: influences.dual_share, ..merged };
            }
        }
    }

    /// The corners of the mesh's box.
    fn corners(&self) -> [Vec3; 8] {
        let positions = self.mesh.primitives.iter().flat_map(|primitive| &primitive.positions);
        let (low, high) =
            positions.fold((Vec3::MAX, Vec3::MIN), |(low, high), &it| (low.min(it), high.max(it)));
        std::array::from_fn(|bits| {
            Vec3::select(glam::BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), high, low)
        })
    }
}

impl Binds {
    /// Starts with the matrices of `joints`, which are on nodes of `model`.
    pub fn new<'a>(model: &Model, joints: impl IntoIterator<Item = &'a Joint>) -> Self {
        let mut binds =
            Self { known: HashMap::new(), model_from_nodes: Pose::rest(model).model_from_nodes(model) };
        joints.into_iter().for_each(|joint| binds.remember(joint));
        binds
    }

    fn remember(&mut self, joint: &Joint) {
        index_or_push(self.known.entry(joint.node).or_default(), joint.joint_from_mesh);
    }

    fn known(&self, node: usize) -> &[Affine3A] {
        self.known.get(&node).map_or(&[], Vec::as_slice)
    }

    /// A known inverse bind matrix that can replace the joint's own. It must take the mesh's `corners`,
    /// transformed by `shared_from_mesh`, to where the joint's own matrix takes the original corners.
    fn equivalent(&self, joint: &Joint, shared_from_mesh: Affine3A, corners: &[Vec3; 8]) -> Option<Affine3A> {
        let farthest = |distance: &dyn Fn(Vec3) -> f32| corners.map(distance).into_iter().fold(0.0, f32::max);
        self.known(joint.node).iter().copied().find(|&known| {
            let moved = |corner| (known * shared_from_mesh).transform_point3(corner);
            let error =
                farthest(&|corner| moved(corner).distance(joint.joint_from_mesh.transform_point3(corner)));
            error <= SAME_SPACE * (farthest(&|corner| moved(corner).length()) + known.translation.length())
        })
    }

    /// The invertible `shared_from_mesh` that reuses the most known matrices. The identity wins a tie.
    fn best_space(&self, joints: &[Joint], corners: &[Vec3; 8]) -> Affine3A {
        let invertible = |space: &Affine3A| checked_inverse(*space).is_some();
        let known_spaces = joints.iter().flat_map(|joint| {
            let inverses = self.known(joint.node).iter().filter_map(|&known| checked_inverse(known));
            inverses.map(|shared_from_joint| shared_from_joint * joint.joint_from_mesh)
        });
        let spaces =
            [Affine3A::IDENTITY].into_iter().chain(known_spaces.filter(invertible).take(TRIED_SPACES));
        let reused = |space| joints.iter().filter_map(|joint| self.equivalent(joint, space, corners)).count();
        let scored = spaces.map(|space| (reused(space), space)).filter(|scored| scored.0 > 0);
        let model_space = || {
            let first = joints.first()?;
            let model_from_mesh = *self.model_from_nodes.get(first.node)? * first.joint_from_mesh;
            Some(model_from_mesh)
                .filter(|it| invertible(it) && !it.abs_diff_eq(Affine3A::IDENTITY, SAME_SPACE))
        };
        let best = scored.min_by_key(|scored| Reverse(scored.0)).map(|scored| scored.1);
        best.or_else(model_space).unwrap_or_default()
    }

    /// Moves the mesh to the bind space in which the most joints have a known inverse bind matrix, and gives
    /// those joints the known matrices bit for bit. If none is known, the space is model space at rest. The
    /// mesh deforms as before.
    pub fn adopt(&mut self, bound: &mut BoundMesh) {
        let corners = bound.corners();
        let shared_from_mesh = self.best_space(&bound.joints, &corners);
        let mesh_from_shared = shared_from_mesh.inverse();
        for joint in &mut bound.joints {
            let own = joint.joint_from_mesh * mesh_from_shared;
            joint.joint_from_mesh = self.equivalent(joint, shared_from_mesh, &corners).unwrap_or(own);
        }
        if shared_from_mesh != Affine3A::IDENTITY {
            for primitive in &mut bound.mesh.primitives {
                transform_vertices(primitive, |_| shared_from_mesh);
            }
        }
        bound.compact();
        bound.joints.iter().for_each(|joint| self.remember(joint));
    }
}

/// Transforms each vertex and its morph deltas by `matrix_of(vertex)`. Mirrored triangles are rewound, so
/// that they still face outward.
pub fn transform_vertices(primitive: &mut Primitive, matrix_of: impl Fn(usize) -> Affine3A) {
    // The matrix is rescaled for each vertex so that the base normal or tangent keeps unit length. Its deltas
    // get the same scale, so that the morphed direction stays right.
    let unit_scaled = |matrix: Mat3A, direction: Vec3| {
        Some(matrix * (matrix * direction).length_recip()).filter(Mat3A::is_finite).unwrap_or(Mat3A::IDENTITY)
    };
    let for_normal = |matrix: Mat3A, normal| unit_scaled(matrix.inverse().transpose(), normal);
    let Primitive { positions, normals, tangents, targets, indices, .. } = primitive;
    for delta in targets.iter_mut().flatten() {
        let vertex = delta.vertex as usize;
        let matrix = matrix_of(vertex).matrix3;
        delta.position = (matrix * Vec3A::from(delta.position)).into();
        if let Some(&normal) = normals.get(vertex) {
            delta.normal = for_normal(matrix, normal) * delta.normal;
        }
        if let Some(tangent) = tangents.get(vertex) {
            delta.tangent = unit_scaled(matrix, tangent.truncate()) * delta.tangent;
        }
    }
    let mirrors = |vertex: usize| matrix_of(vertex).matrix3.determinant() < 0.0;
    for (vertex, position) in positions.iter_mut().enumerate() {
        let matrix = matrix_of(vertex);
        *position = matrix.transform_point3(*position);
        if let Some(normal) = normals.get_mut(vertex) {
            *normal = for_normal(matrix.matrix3, *normal) * *normal;
        }
        if let Some(tangent) = tangents.get_mut(vertex) {
            let direction = unit_scaled(matrix.matrix3, tangent.truncate()) * tangent.truncate();
            *tangent = direction.extend(if mirrors(vertex) { -tangent.w } else { tangent.w });
        }
    }
    for triangle in indices.as_chunks_mut::<3>().0.iter_mut().filter(|triangle| mirrors(triangle[0] as usize))
    {
        triangle.swap(1, 2);
    }
}
