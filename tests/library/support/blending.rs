//! The unit tests' reference blends, for the plain evaluator's [`model::Pose`].
//!
//! The included file adds methods to `Pose`, which only the type's own crate may do. So it gets a local
//! struct with the same fields.

#[path = "../../../src/model/blending.rs"]
mod methods;

use crate::model::{self, Transform};

#[derive(Clone)]
struct Pose {
    parent_from_nodes: Vec<Transform>,
    weights: Vec<Vec<f32>>,
}

fn to_local(pose: &model::Pose) -> Pose {
    Pose { parent_from_nodes: pose.parent_from_nodes.clone(), weights: pose.weights.clone() }
}

fn from_local(Pose { parent_from_nodes, weights }: Pose) -> model::Pose {
    model::Pose { parent_from_nodes, weights }
}

pub trait Blending: Sized {
    /// Moves each node `amount(node)` of the way to `other`.
    fn mix(&mut self, other: &Self, amount: impl Fn(usize) -> f32);
    /// The weighted mean. The weights must sum to 1.
    fn blend(poses: &[(Self, f32)]) -> Self;
}

impl Blending for model::Pose {
    fn mix(&mut self, other: &Self, amount: impl Fn(usize) -> f32) {
        let mut mixed = to_local(self);
        mixed.mix(&to_local(other), amount);
        *self = from_local(mixed);
    }

    fn blend(poses: &[(Self, f32)]) -> Self {
        let poses: Vec<_> = poses.iter().map(|(pose, weight)| (to_local(pose), *weight)).collect();
        from_local(Pose::blend(&poses))
    }
}
