//! Adds clips from another file, made for the same rig or retargeted from a different one.
//!
//! A bone's keys are multiplied by a constant transform on either side, so they keep their times and
//! interpolation. A bone is resampled only if it lies below moving nodes that the target lacks.

use std::collections::{BTreeSet, HashSet};

use glam::{Affine3A, Mat3, Quat, Vec3};

use super::correspondence::{Correspondence, Pair, match_nodes};
use super::curves::{Curves, Keys, decompose, inverse_or_identity, linear};
use super::error::list;
use super::names::{Role, label};
use super::rest::Rest;
use super::spelling::bare;
use super::{AssembleError, weights};
use crate::limits;
use crate::model::{Clip, Model, Property, Track};

/// A file of clips and how to use it.
#[derive(Clone, Copy, Debug)]
pub struct ClipSource<'a> {
    pub model: &'a Model,
    /// What the clip is called. Several takes become `name/take`.
    pub name: &'a str,
    /// The only take to use. `None` uses all of them.
    pub take: Option<&'a str>,
    /// True if the rigs differ. Rotations and the hips' scaled translation carry over, and the target keeps
    /// its bone lengths.
    pub retarget: bool,
    /// (source, target) names of bones that are called differently.
    pub bone_map: &'a [(String, String)],
}

/// Appends the takes of `source` to the clips of `target`, bound by name.
pub fn add_clips(target: &mut Model, source: &ClipSource) -> Result<(), AssembleError> {
    let takes = select_takes(source)?;
    let mut animated = vec![false; source.model.nodes.len()];
    for track in takes.iter().flat_map(|take| &take.tracks) {
        animated[track.node] |= track.property != Property::Weights;
    }
    let at_rest = if source.retarget { Rest::as_bound } else { Rest::new };
    let theirs = at_rest(source.model);
    let ours = at_rest(target);
    let matches = match_nodes(&theirs, &ours, source.bone_map, &animated)?;
    let rigs = Correspondence::new(theirs, ours, &matches, source.retarget);
    let retargeting = source.retarget.then(|| TranslationRetargeting::new(&rigs));

    let bones: Vec<usize> =
        (0..rigs.pairs.len()).filter(|&pair| !is_inert(&rigs.target, rigs.pairs[pair].target)).collect();

    let mut lost_targets = BTreeSet::new();
    let mut clips = Vec::new();
    let mut binds = rigs.pairs.iter().any(|pair| animated[pair.source] && !rigs.is_container(pair));
    for (number, take) in takes.iter().enumerate() {
        let mut tracks = weight_tracks(&rigs, take, &mut lost_targets);
        binds |= !tracks.is_empty();
        // A take that animates only morphs gets no bone tracks, which leaves the body to other clips.
        if take.tracks.iter().any(|track| track.property != Property::Weights) {
            let curves = Curves::new(source.model, take);
            for &pair in &bones {
                tracks.extend(bone_tracks(&rigs, pair, &curves, take.duration, retargeting.as_ref()));
            }
        }
        let name = match take.name.as_str() {
            _ if takes.len() == 1 => source.name.to_owned(),
            "" => format!("{}/{number}", source.name),
            take => format!("{}/{take}", source.name),
        };
        clips.push(Clip { name, duration: take.duration, tracks });
    }
    let lost_targets: Vec<String> = lost_targets.into_iter().collect();
    if !binds && !animated.contains(&true) {
        let known = target.mesh_nodes().flat_map(|(_, _, mesh)| mesh.target_names.clone()).collect();
        return Err(AssembleError::Unknown { what: "morph target", name: lost_targets.join("`, `"), known });
    }
    // A clip that moves only the armature object is accepted, provided that a bone inside that object
    // matches.
    let carried = |pair: &Pair| source.model.ancestors(pair.source).any(|node| animated[node]);
    if !binds && !rigs.pairs.iter().any(|pair| !rigs.is_container(pair) && carried(pair)) {
        return Err(rigs.no_match());
    }
    let all_tracks = target.clips.iter().chain(&clips).flat_map(|clip| &clip.tracks);
    limits::KEY_VALUES.check(all_tracks.map(|track| track.values.len()).sum::<usize>())?;

    let lost = (0..animated.len()).filter(|&node| animated[node] && matches[node].is_none());
    let lost_bones: Vec<String> = lost.map(|node| label(source.model, node)).collect();
    for (what, lost) in [("bone", lost_bones), ("morph target", lost_targets)] {
        if !lost.is_empty() {
            target.repairs.push(format!(
                "clip `{}` has tracks that match no {what}: {}",
                source.name,
                list(&lost)
            ));
        }
    }
    target.clips.extend(clips);
    Ok(())
}

/// Whether `node` is only a skinned mesh, whose own transform moves nothing.
fn is_inert(rest: &Rest, node: usize) -> bool {
    let nodes = &rest.model.nodes;
    rest.names.roles[node] == Role::Mesh
        && nodes[node].skin.is_some()
        && nodes.iter().all(|other| other.parent != Some(node))
}

fn select_takes<'a>(source: &ClipSource<'a>) -> Result<Vec<&'a Clip>, AssembleError> {
    let takes: Vec<&Clip> = source.model.clips.iter().filter(|clip| !clip.tracks.is_empty()).collect();
    match source.take {
        _ if takes.is_empty() => Err(AssembleError::NoTakes),
        None => Ok(takes),
        Some(name) => {
            let exact = takes.iter().find(|take| take.name == name);
            let found = exact.or_else(|| takes.iter().find(|take| bare(&take.name) == name));
            let known = takes.iter().map(|take| take.name.clone()).collect();
            found.map(|&take| vec![take]).ok_or(AssembleError::Unknown {
                what: "take",
                name: name.into(),
                known,
            })
        }
    }
}

/// Which bones keep their translation keys when retargeted, and how those keys are scaled.
struct TranslationRetargeting {
    /// For each pair, true if it keeps its translation: the hips, their ancestors, and control bones that
    /// hang from the root beside the hips.
    keeps_translation: Vec<bool>,
    /// Target model units per source model unit, from the ratio of the hips' heights.
    scale: f32,
}

impl TranslationRetargeting {
    fn new(rigs: &Correspondence) -> Self {
        let Correspondence { source, target, pairs, .. } = rigs;
        let rig_radius = pairs.iter().map(|pair| target.position(pair.target).length()).fold(0.0, f32::max);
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
                target.position(pairs[hips].target).y - target.span(pairs.iter().map(|it| it.target)).0;
            let theirs =
                source.position(pairs[hips].source).y - source.span(pairs.iter().map(|it| it.source)).0;
            ours / theirs
        });
        Self { keeps_translation, scale: scale.filter(|scale| scale.is_normal()).unwrap_or(rigs.unit) }
    }
}

/// The target's tracks for one pair of bones. `retargeting` is `None` unless the clip is retargeted.
fn bone_tracks(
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
    let held = linear(pair.source, Property::Rotation, vec![0.0], rest.rotation.to_array().to_vec());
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
fn map_vectors(track: &Track, node: usize, matrix: Affine3A) -> Track {
    let mut mapped = Track { node, ..track.clone() };
    let per_key = track.values_per_key();
    for (row, value) in mapped.values.chunks_mut(3).enumerate() {
        let offset = if row % per_key == per_key / 2 { matrix.translation.into() } else { Vec3::ZERO };
        (matrix.transform_vector3(Vec3::from_slice(value)) + offset).write_to_slice(value);
    }
    mapped
}

/// The target's weight tracks for `take`. Adds the names of weights that drive nothing to `lost`.
fn weight_tracks(rigs: &Correspondence, take: &Clip, lost: &mut BTreeSet<String>) -> Vec<Track> {
    let source = rigs.source.model;
    let mut tracks = Vec::new();
    let mut found = HashSet::new();
    for (index, node, mesh) in rigs.target.model.mesh_nodes() {
        let twin = rigs.pairs.iter().find(|pair| pair.target == index).map(|pair| pair.source);
        let driver = |(target, name): (usize, &String)| {
            let channels = weights::channels_named(source, name, target, twin);
            found.extend(channels.iter().copied());
            weights::first_driven(&channels, take)
        };
        let channels: Vec<_> = mesh.target_names.iter().enumerate().map(driver).collect();
        tracks.extend(weights::gather(take, &channels, &node.weights, index));
    }
    for (node, _, mesh) in source.mesh_nodes() {
        for (target, name) in mesh.target_names.iter().enumerate() {
            let channel = weights::Channel { node, target };
            if !found.contains(&channel) && channel.track(take).is_some() {
                lost.insert(if name.is_empty() {
                    format!("{} {target}", label(source, node))
                } else {
                    name.clone()
                });
            }
        }
    }
    tracks
}
