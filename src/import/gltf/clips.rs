//! Animations.

use glam::Vec4;
use gltf::json::animation::{self, Sampler};

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::{Document, Target, item, label, read_each, valid_enum};
use super::nodes::normalise;
use crate::import::error::{Context, ReadError};
use crate::model::{Clip, Interpolation, Node, Property, Track};

pub fn read(
    document: &Document,
    buffers: &Buffers,
    nodes: &[Node],
    repairs: &mut Vec<String>,
) -> Result<Vec<Clip>, ReadError> {
    read_each("animation", &document.animations, |index, animation| {
        let mut clip = Clip { name: animation.name.clone().unwrap_or_default(), ..Clip::default() };
        let mut ignored = 0;
        let mut renormalised = 0;
        read_each("channel", &animation.channels, |_, channel| {
            let sampler = item("sampler", &animation.samplers, channel.sampler.value())?;
            let input =
                Accessor::open(document, buffers, sampler.input, &[1]).with_context(|| "input".to_owned())?;
            let times: Vec<f32> = input.iter().map(|[time]| time).collect();
            // An ignored channel still counts towards the clip's duration.
            clip.duration = times.last().map_or(clip.duration, |last| last.max(clip.duration));

            let Some((node, property)) = target(&channel.target).filter(|_| !times.is_empty()) else {
                ignored += 1;
                return Ok(());
            };
            let has_mesh = item("node", &document.nodes, node)?.mesh.is_some();
            let targets = nodes[node].weights.len();
            if property == Property::Weights && targets == 0 {
                let is_outside_scene = has_mesh && nodes[node].mesh.is_none();
                ignored += usize::from(!is_outside_scene);
                return Ok(());
            }
            let interpolation = interpolation(sampler)?;
            let mut track = Track { node, property, interpolation, times, values: Vec::new() };
            track.values =
                values(document, buffers, sampler, &track, targets).with_context(|| "output".to_owned())?;
            if property == Property::Rotation {
                renormalised += normalise_keys(&mut track);
            }
            clip.tracks.push(track);
            Ok(())
        })?;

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

/// `KHR_animation_pointer` can name the same properties, as `/nodes/3/rotation`.
fn target(target: &Target) -> Option<(usize, Property)> {
    let (node, path) = match target.extensions["KHR_animation_pointer"]["pointer"].as_str() {
        Some(pointer) if target.path == "pointer" => {
            let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
            (node.parse().ok()?, path)
        }
        _ => (target.node?, target.path.as_str()),
    };
    match path {
        "translation" => Some((node, Property::Translation)),
        "rotation" => Some((node, Property::Rotation)),
        "scale" => Some((node, Property::Scale)),
        "weights" => Some((node, Property::Weights)),
        _ => None,
    }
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
