//! Animations.

use std::collections::BTreeMap;

use glam::Vec4;
use gltf::json::animation::{self, Sampler};

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::{Document, Target, item, label, read_each, valid_enum};
use super::nodes::normalise;
use crate::import::error::{Context, ReadError};
use crate::limits::{CLIP_SECONDS, KEY_VALUES};
use crate::model::{Clip, Interpolation, Keys, Node, Property, Track, join_weights};

pub fn read(
    document: &Document,
    buffers: &Buffers,
    nodes: &[Node],
    repairs: &mut Vec<String>,
) -> Result<Vec<Clip>, ReadError> {
    let mut value_count = 0;
    read_each("animation", &document.animations, |index, animation| {
        let mut clip = Clip { name: animation.name.clone().unwrap_or_default(), ..Clip::default() };
        let mut ignored = 0;
        let mut renormalised = 0;
        // By node and morph target.
        let mut single_weights = BTreeMap::<usize, BTreeMap<usize, Track>>::new();
        read_each("channel", &animation.channels, |_, channel| {
            let sampler = item("sampler", &animation.samplers, channel.sampler.value())?;
            let input =
                Accessor::open(document, buffers, sampler.input, &[1]).with_context(|| "input".to_owned())?;
            let times: Vec<f32> = input.iter().map(|[time]| time).collect();
            // An ignored channel still counts towards the clip's duration.
            clip.duration = times.last().map_or(clip.duration, |last| last.max(clip.duration));

            let Some(Driven { owner, property, weight }) =
                Driven::of(&channel.target).filter(|_| !times.is_empty())
            else {
                ignored += 1;
                return Ok(());
            };
            for node in owner.nodes(document)? {
                let targets = nodes[node].weights.len();
                if property == Property::Weights && weight.unwrap_or(0) >= targets {
                    let is_outside_scene = document.nodes[node].mesh.is_some() && nodes[node].mesh.is_none();
                    ignored += usize::from(!is_outside_scene);
                    continue;
                }
                let interpolation = interpolation(sampler)?;
                let mut track =
                    Track { node, property, interpolation, times: times.clone(), values: Vec::new() };
                let weights_per_key = if weight.is_some() { 1 } else { targets };
                track.values = values(document, buffers, sampler, &track, weights_per_key)
                    .with_context(|| "output".to_owned())?;
                value_count += track.values.len();
                KEY_VALUES.check(value_count)?;
                match (property, weight) {
                    (_, Some(weight)) => _ = single_weights.entry(node).or_default().insert(weight, track),
                    (Property::Visibility, _) => {
                        let keys = (0..times.len()).map(|key| (times[key], track.key(key)[0] != 0.0));
                        clip.tracks.push(Track::visibility(node, keys));
                    }
                    _ => {
                        renormalised +=
                            if property == Property::Rotation { normalise_keys(&mut track) } else { 0 };
                        clip.tracks.push(track);
                    }
                }
            }
            Ok(())
        })?;
        for (node, singles) in single_weights {
            let track = join_single_weights(&clip, node, &nodes[node].weights, &singles, &mut value_count)?;
            clip.tracks.extend(track);
        }

        let label = label("Clip", index, animation.name.as_deref());
        if ignored > 0 {
            repairs.push(format!(
                "{label} has channels that move no node or morph target, ignored ({ignored})."
            ));
        }
        if renormalised > 0 {
            repairs.push(format!("{label} has rotations not of unit length, normalised ({renormalised})."));
        }
        Ok(clip)
    })
}

/// What a channel drives.
struct Driven {
    owner: Owner,
    property: Property,
    /// The index of the morph weight, if it drives only one.
    weight: Option<usize>,
}

enum Owner {
    Node(usize),
    Mesh(usize),
}

impl Driven {
    /// `KHR_animation_pointer` names a property by its path in the JSON, as in `/nodes/3/weights/0`.
    fn of(target: &Target) -> Option<Self> {
        let (owner, path) = match target.extensions["KHR_animation_pointer"]["pointer"].as_str() {
            Some(pointer) if target.path == "pointer" => match pointer.splitn(4, '/').collect::<Vec<_>>()[..]
            {
                ["", "nodes", node, path] => (Owner::Node(node.parse().ok()?), path),
                ["", "meshes", mesh, path] if path.starts_with("weights") => {
                    (Owner::Mesh(mesh.parse().ok()?), path)
                }
                _ => return None,
            },
            _ => (Owner::Node(target.node?), target.path.as_str()),
        };
        let (property, weight) = match path {
            "translation" => (Property::Translation, None),
            "rotation" => (Property::Rotation, None),
            "scale" => (Property::Scale, None),
            "weights" => (Property::Weights, None),
            "extensions/KHR_node_visibility/visible" => (Property::Visibility, None),
            _ => (Property::Weights, Some(path.strip_prefix("weights/")?.parse().ok()?)),
        };
        Some(Self { owner, property, weight })
    }
}

impl Owner {
    /// A mesh's weights are those of each node that shows it and has none of its own.
    fn nodes(&self, document: &Document) -> Result<Vec<usize>, ReadError> {
        match *self {
            Self::Node(node) => item("node", &document.nodes, node).map(|_| vec![node]),
            Self::Mesh(mesh) => {
                item("mesh", &document.meshes, mesh)?;
                let follows = |node: &gltf::json::Node| {
                    node.mesh.is_some_and(|it| it.value() == mesh) && node.weights.is_none()
                };
                Ok((0..document.nodes.len()).filter(|&node| follows(&document.nodes[node])).collect())
            }
        }
    }
}

/// One track of all of a node's weights, from the `singles` that drive one each and the clip's track for the others.
fn join_single_weights(
    clip: &Clip,
    node: usize,
    defaults: &[f32],
    singles: &BTreeMap<usize, Track>,
    value_count: &mut usize,
) -> Result<Option<Track>, ReadError> {
    /// An upper bound on the keys a second that resampling adds.
    const MAX_RESAMPLED_KEYS: usize = 128;

    let whole = clip.tracks.iter().rfind(|track| (track.node, track.property) == (node, Property::Weights));
    let tracks = || singles.values().chain(whole);
    if tracks().any(|track| !track.times.is_sorted() || !track.times.iter().all(|time| time.is_finite())) {
        return Err(ReadError::new(format_args!("the times of node {node}'s morph weights do not rise")));
    }
    CLIP_SECONDS.check(clip.duration.ceil() as u64)?;
    let is_curved = tracks().any(|track| track.interpolation == Interpolation::CubicSpline);
    let added_keys = if is_curved { clip.duration.ceil() as usize * MAX_RESAMPLED_KEYS } else { 0 };
    let all: Vec<&Track> = tracks().collect();
    *value_count += (Keys::with_times(&all, std::iter::empty()).times.len() + added_keys) * defaults.len();
    KEY_VALUES.check(*value_count)?;
    let column = |weight| singles.get(&weight).map(|track| (track, 0)).or(whole.map(|track| (track, weight)));
    Ok(join_weights(node, &(0..defaults.len()).map(column).collect::<Vec<_>>(), defaults, clip.duration))
}

fn interpolation(sampler: &Sampler) -> Result<Interpolation, ReadError> {
    Ok(match valid_enum("interpolation", &sampler.interpolation)? {
        animation::Interpolation::Step => Interpolation::Step,
        animation::Interpolation::Linear => Interpolation::Linear,
        animation::Interpolation::CubicSpline => Interpolation::CubicSpline,
    })
}

fn values(
    document: &Document,
    buffers: &Buffers,
    sampler: &Sampler,
    track: &Track,
    targets: usize,
) -> Result<Vec<f32>, ReadError> {
    let (width, per_value) = match track.property {
        Property::Translation | Property::Scale => (3, 1),
        Property::Rotation => (4, 1),
        Property::Weights => (1, targets),
        Property::Visibility => (1, 1),
    };
    let output = Accessor::open(document, buffers, sampler.output, &[width])?;
    let keys = track.times.len();
    let found = output.count;
    let needed = keys * track.values_per_key() * per_value;
    if found != needed {
        return Err(ReadError::new(format_args!("{found} elements, where {keys} keys need {needed}")));
    }
    Ok(match width {
        1 => output.iter::<1>().collect::<Vec<_>>().into_flattened(),
        3 => output.iter::<3>().collect::<Vec<_>>().into_flattened(),
        _ => output.iter::<4>().collect::<Vec<_>>().into_flattened(),
    })
}

/// Normalises a rotation track's keys. Returns how many were further from unit length than quantisation
/// explains.
fn normalise_keys(track: &mut Track) -> usize {
    let per_key = track.values_per_key();
    let mut wrong = 0;
    for key in track.values.as_chunks_mut::<4>().0.chunks_exact_mut(per_key) {
        let before = Vec4::from(key[per_key / 2]);
        let mut after = before;
        wrong += usize::from(!normalise(&mut after));
        if after != before && before.length() > 0.0 {
            // A spline keeps its shape when its tangents shrink with its values.
            key.as_flattened_mut().iter_mut().for_each(|number| *number /= before.length());
        }
        key[per_key / 2] = after.into();
    }
    wrong
}
