//! Blends and layers of plain poses: the reference against which tests compare the SIMD kernel.

use glam::{Quat, Vec3, Vec4};

use super::{Pose, Transform};

impl Pose {
    /// Moves `amount` of the way to `other` in local space, rotations by the short arc.
    pub fn mix(&mut self, other: &Self, amount: impl Fn(usize) -> f32) {
        for (node, ours) in self.parent_from_nodes.iter_mut().enumerate() {
            let theirs = other.parent_from_nodes[node];
            let t = amount(node);
            ours.translation = ours.translation.lerp(theirs.translation, t);
            ours.rotation = ours.rotation.lerp(theirs.rotation, t);
            ours.scale = ours.scale.lerp(theirs.scale, t);
            for (weight, target) in self.weights[node].iter_mut().zip(&other.weights[node]) {
                *weight += (target - *weight) * t;
            }
        }
    }

    /// The weighted mean in local space. Each rotation is flipped into the hemisphere of the running sum. The
    /// weights must sum to 1.
    pub fn blend(poses: &[(Self, f32)]) -> Self {
        let mut mean = poses[0].0.clone();
        for (node, local) in mean.parent_from_nodes.iter_mut().enumerate() {
            let mut translation = Vec3::ZERO;
            let mut rotation = Vec4::ZERO;
            let mut scale = Vec3::ZERO;
            mean.weights[node].fill(0.0);
            for (pose, share) in poses {
                let theirs = pose.parent_from_nodes[node];
                let addend = Vec4::from(theirs.rotation);
                translation += theirs.translation * *share;
                rotation += addend * if rotation.dot(addend) < 0.0 { -share } else { *share };
                scale += theirs.scale * *share;
                for (sum, weight) in mean.weights[node].iter_mut().zip(&pose.weights[node]) {
                    *sum += weight * share;
                }
            }
            *local = Transform { translation, rotation: Quat::from_vec4(rotation).normalize(), scale };
        }
        mean
    }
}
