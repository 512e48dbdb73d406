//! A clip's transform tracks by node, for evaluating a few nodes at many times.

use glam::{Affine3A, Quat, Vec3};

use crate::model::{Clip, Interpolation, Model, Property, Track, Transform};

pub struct Curves<'a> {
    model: &'a Model,
    /// In the order of [`Property::TRANSFORM`].
    pub tracks: Vec<[Option<&'a Track>; 3]>,
}

impl<'a> Curves<'a> {
    pub fn new(model: &'a Model, clip: &'a Clip) -> Self {
        let mut tracks = vec![[None; 3]; model.nodes.len()];
        for track in &clip.tracks {
            if let Some(index) = Property::TRANSFORM.iter().position(|&it| it == track.property) {
                tracks[track.node][index] = Some(track);
            }
        }
        Self { model, tracks }
    }

    /// The tracks of `nodes` that change over time.
    pub fn moving(&self, nodes: impl IntoIterator<Item = usize>) -> Vec<&'a Track> {
        nodes.into_iter().flat_map(|node| self.tracks[node]).flatten().filter(|track| moves(track)).collect()
    }

    pub fn parent_from_node(&self, node: usize, time: f32) -> Transform {
        let [translation, rotation, scale] = self.tracks[node];
        let rest = self.model.nodes[node].rest;
        Transform {
            translation: translation.map_or(rest.translation, |track| track.sample_vec3(time)),
            rotation: rotation.map_or(rest.rotation, |track| track.sample_rotation(time)),
            scale: scale.map_or(rest.scale, |track| track.sample_vec3(time)),
        }
    }

    /// The product of the local transforms of `nodes`, each of which is the child of the next.
    pub fn chain(&self, nodes: impl IntoIterator<Item = usize>, time: f32) -> Affine3A {
        let link = |below, node| self.parent_from_node(node, time).to_affine() * below;
        nodes.into_iter().fold(Affine3A::IDENTITY, link)
    }

    /// The product of the rotations from the top down to `node`.
    pub fn rotation_in_model(&self, node: usize, time: f32) -> Quat {
        let link = |below, node| self.parent_from_node(node, time).rotation * below;
        self.model.ancestors(node).fold(Quat::IDENTITY, link)
    }

    pub fn model_from_node(&self, node: usize, time: f32) -> Affine3A {
        self.chain(self.model.ancestors(node), time)
    }
}

pub fn moves(track: &Track) -> bool {
    let bent = track.interpolation == Interpolation::CubicSpline
        && track
            .values
            .chunks(track.width())
            .enumerate()
            .any(|(row, values)| row % 3 != 1 && values.iter().any(|&tangent| tangent != 0.0));
    bent || (1..track.times.len()).any(|key| track.key(key) != track.key(0))
}

/// The inverse, or the identity if `matrix` is singular.
pub fn inverse_or_identity(matrix: Affine3A) -> Affine3A {
    checked_inverse(matrix).unwrap_or_default()
}

pub fn checked_inverse(matrix: Affine3A) -> Option<Affine3A> {
    matrix.matrix3.determinant().is_normal().then(|| matrix.inverse()).filter(Affine3A::is_finite)
}

/// Splits `matrix` into translation, rotation and scale, dropping any shear. A singular matrix gets the
/// identity rotation and a scale of zero.
pub fn decompose(matrix: Affine3A) -> Transform {
    if !matrix.matrix3.determinant().is_normal() {
        return Transform {
            translation: matrix.translation.into(),
            rotation: Quat::IDENTITY,
            scale: Vec3::ZERO,
        };
    }
    let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
    Transform { translation, rotation: rotation.normalize(), scale }
}
