//! The tracks of a bone that two rigs both have, moved from one to the other.
//!
//! A bone's keys are multiplied by a constant transform on either side, so they keep their times and
//! interpolation. A bone is resampled only if it lies below moving nodes that the target lacks.

use glam::{Affine3A, Mat3, Quat, Vec3};

use super::correspondence::{Correspondence, Pair};
use super::curves::{Curves, decompose, inverse_or_identity};
use crate::model::{Clip, Keys, Property, Track};

/// Which bones keep their translation keys when retargeted, and how those keys are scaled.
pub struct TranslationRetargeting {
    /// For each pair, true if it keeps its translation: the hips, their ancestors, and control bones that
    /// hang from the root beside the hips.
    keeps_translation: Vec<bool>,
    /// Target model units per source model unit, from the ratio of the hips' heights.
    pub scale: f32,
}

impl TranslationRetargeting {
    pub fn new(rigs: &Correspondence) -> Self {
        let Correspondence { source, target, pairs, .. } = rigs;
        let rig_radius = rigs.bones().map(|pair| target.position(pair.target).length()).fold(0.0, f32::max);
        let is_root = |pair: &Pair| {
            rigs.is_container(pair) || target.position(pair.target).length() < 0.05 * rig_radius
        };
        let mut keeps_translation: Vec<bool> = Vec::new();
        for pair in pairs {
            keeps_translation
                .push(pair.parent.is_none_or(|parent| keeps_translation[parent] && is_root(&pairs[parent])));
        }
        let mut bones_below = vec![0; pairs.len()];
        for (index, pair) in pairs.iter().enumerate().rev() {
            pair.parent.inspect(|&parent| bones_below[parent] += bones_below[index] + 1);
        }
        let candidates = (0..pairs.len()).filter(|&index| keeps_translation[index]);
        let hips = candidates.max_by_key(|&index| (!is_root(&pairs[index]), bones_below[index]));
        let scale = hips.map(|hips| {
            let ours =
                target.position(pairs[hips].target).y - target.span(rigs.bones().map(|it| it.target)).0;
            let theirs =
                source.position(pairs[hips].source).y - source.span(rigs.bones().map(|it| it.source)).0;
            ours / theirs
        });
        Self { keeps_translation, scale: scale.filter(|scale| scale.is_normal()).unwrap_or(rigs.unit) }
    }
}

/// The target's tracks for one pair of bones. `retargeting` is `None` unless the clip is retargeted.
pub fn bone_tracks(
    rigs: &Correspondence,
    index: usize,
    curves: &Curves,
    duration: f32,
    retargeting: Option<&TranslationRetargeting>,
) -> Vec<Track> {
    let source = rigs.source.model;
    let target = rigs.target.model;
    let pair = &rigs.pairs[index];
    let anchor = pair.parent.map(|parent| &rigs.pairs[parent]);

    // The anchor is the bone's nearest matched ancestor. In the source, `up` leads from the bone, and `down`
    // from the anchor, to just below their common ancestor.
    let mut up: Vec<usize> = source.ancestors(pair.source).skip(1).collect();
    let mut down: Vec<usize> = anchor.iter().flat_map(|anchor| source.ancestors(anchor.source)).collect();
    while !up.is_empty() && up.last() == down.last() {
        up.pop();
        down.pop();
    }
    let anchor_from_parent = |curves: &Curves, time| {
        inverse_or_identity(curves.chain(down.iter().copied(), time)) * curves.chain(up.iter().copied(), time)
    };
    let still = Clip::default();
    let rest = source.nodes[pair.source].rest;
    let mut rest_in_frame = rest;

    // Express the bone's keys in a space that is fixed relative to the anchor.
    let resampled: [Track; 3];
    let mut tracks = curves.tracks[pair.source];
    let mut anchor_from_frame = Affine3A::IDENTITY;
    let between = || up.iter().chain(&down).copied();
    if between().any(|node| curves.tracks[node].iter().any(Option::is_some)) {
        let moving = curves.moving(between().chain([pair.source]));
        resampled = Keys::new(&moving, duration).transform_tracks(pair.source, |time| {
            decompose(
                anchor_from_parent(curves, time) * curves.parent_from_node(pair.source, time).to_affine(),
            )
        });
        tracks = resampled.each_ref().map(Some);
        rest_in_frame = decompose(anchor_from_parent(&Curves::new(source, &still), 0.0) * rest.to_affine());
    } else {
        anchor_from_frame = anchor_from_parent(curves, 0.0);
    }

    let unmatched =
        target.ancestors(pair.target).skip(1).take_while(|&node| anchor.is_none_or(|it| it.target != node));
    let ours_from_parent =
        unmatched.fold(Affine3A::IDENTITY, |below, node| target.nodes[node].rest.to_affine() * below);
    let ours_from_theirs =
        anchor.map_or(Affine3A::from_scale(Vec3::splat(rigs.unit)), Pair::target_from_source);
    let parent_from_frame = inverse_or_identity(ours_from_parent) * ours_from_theirs * anchor_from_frame;
    let outer = decompose(parent_from_frame);
    let ours = target.nodes[pair.target].rest;

    let [translation, rotation, scale] = tracks;
    let translation = translation.and_then(|track| {
        let Some(retargeting) = retargeting else {
            return Some(map_vectors(track, pair.target, parent_from_frame));
        };
        let mut moved = Affine3A::from_scale(Vec3::splat(retargeting.scale / rigs.unit)) * parent_from_frame;
        moved.translation = (ours.translation - moved.transform_vector3(rest_in_frame.translation)).into();
        retargeting.keeps_translation[index].then(|| map_vectors(track, pair.target, moved))
    });
    // A bone without keys holds the source's rest rotation, which may differ from the target's.
    let held = Track::linear(pair.source, Property::Rotation, vec![0.0], rest.rotation.to_array().to_vec());
    let mut rotated = Track { node: pair.target, ..rotation.unwrap_or(&held).clone() };
    for value in rotated.values.chunks_mut(4) {
        (outer.rotation * Quat::from_slice(value) * pair.rotation).write_to_slice(value);
    }
    let at_rest =
        [ours.rotation, -ours.rotation].iter().any(|it| it.abs_diff_eq(rotated.sample_rotation(0.0), 1e-5));
    let rotation = (rotation.is_some() || !at_rest).then_some(rotated);
    let scale = scale.map(|track| {
        // Each of the target's axes takes the scale of the source axis that it lies along.
        let axes = Mat3::from_quat(pair.rotation.inverse()).to_cols_array().map(|cosine| cosine * cosine);
        let axes = Mat3::from_cols_array(&axes);
        let relative = Some(ours.scale / (axes * rest_in_frame.scale))
            .filter(|it| retargeting.is_some() && it.is_finite());
        let factor = relative.unwrap_or(outer.scale * pair.scale);
        map_vectors(track, pair.target, Affine3A::from_mat3(Mat3::from_diagonal(factor) * axes))
    });
    [translation, rotation, scale].into_iter().flatten().collect()
}

/// A copy of `track` for `node`, transformed by `matrix`: values as points, and spline tangents as vectors.
pub fn map_vectors(track: &Track, node: usize, matrix: Affine3A) -> Track {
    let mut mapped = Track { node, ..track.clone() };
    let per_key = track.values_per_key();
    for (row, value) in mapped.values.chunks_mut(3).enumerate() {
        let offset = if row % per_key == per_key / 2 { matrix.translation.into() } else { Vec3::ZERO };
        (matrix.transform_vector3(Vec3::from_slice(value)) + offset).write_to_slice(value);
    }
    mapped
}
