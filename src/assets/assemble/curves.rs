//! A clip's transform tracks by node, for evaluating a few nodes at many times.

use glam::{Affine3A, Quat, Vec3};

use crate::model::{Clip, Interpolation, Model, Property, Track, Transform};

/// Keys a second for resampling. A combination of curves is not linear between their keys, so it needs extra
/// ones.
const RESAMPLING_RATE: f32 = 120.0;

const TRANSFORM_PROPERTIES: [Property; 3] = [Property::Translation, Property::Rotation, Property::Scale];

pub struct Curves<'a> {
    model: &'a Model,
    /// In the order of [`TRANSFORM_PROPERTIES`].
    pub tracks: Vec<[Option<&'a Track>; 3]>,
}

impl<'a> Curves<'a> {
    pub fn new(model: &'a Model, clip: &'a Clip) -> Self {
        let mut tracks = vec![[None; 3]; model.nodes.len()];
        for track in &clip.tracks {
            if let Some(index) = TRANSFORM_PROPERTIES.iter().position(|&it| it == track.property) {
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

    pub fn model_from_node(&self, node: usize, time: f32) -> Affine3A {
        self.chain(self.model.ancestors(node), time)
    }
}

fn moves(track: &Track) -> bool {
    let bent = track.interpolation == Interpolation::CubicSpline
        && track
            .values
            .chunks(track.width())
            .enumerate()
            .any(|(row, values)| row % 3 != 1 && values.iter().any(|&tangent| tangent != 0.0));
    bent || (1..track.times.len()).any(|key| track.key(key) != track.key(0))
}

/// Key times for one linear track that replaces several tracks.
pub struct Keys {
    pub times: Vec<f32>,
    /// The time at which to sample each key. The first of the two keys at a jump is sampled just before the
    /// jump.
    pub samples: Vec<f32>,
}

impl Keys {
    /// The keys of all of `tracks`, and a fine grid from 0 to `grid_end`.
    pub fn new(tracks: &[&Track], grid_end: f32) -> Self {
        let steps = (grid_end * RESAMPLING_RATE).ceil().max(1.0) as usize;
        let grid = (0..=steps).map(|step| grid_end * (step as f32 / steps as f32));
        let mut keys: Vec<(f32, f32)> = grid.map(|time| (time, time)).collect();
        for track in tracks {
            keys.extend(track.times.iter().map(|&time| (time, time)));
            let steps = track.interpolation == Interpolation::Step;
            let jumps = track.times.windows(2).filter(|pair| steps || pair[0] == pair[1]);
            keys.extend(jumps.map(|pair| (pair[1], pair[1].next_down())));
        }
        keys.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        keys.dedup();
        let (times, samples) = keys.into_iter().unzip();
        Self { times, samples }
    }

    /// A track for each of [`TRANSFORM_PROPERTIES`].
    pub fn transform_tracks(&self, node: usize, at: impl Fn(f32) -> Transform) -> [Track; 3] {
        let mut tracks =
            TRANSFORM_PROPERTIES.map(|property| linear(node, property, self.times.clone(), Vec::new()));
        let mut previous = Quat::IDENTITY;
        for &time in &self.samples {
            let Transform { translation, rotation, scale } = at(time);
            previous = if rotation.dot(previous) < 0.0 { -rotation } else { rotation };
            tracks[0].values.extend(translation.to_array());
            tracks[1].values.extend(previous.to_array());
            tracks[2].values.extend(scale.to_array());
        }
        tracks
    }
}

pub fn linear(node: usize, property: Property, times: Vec<f32>, values: Vec<f32>) -> Track {
    Track { node, property, interpolation: Interpolation::Linear, times, values }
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
