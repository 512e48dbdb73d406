//! Adds clips from another file, made for the same rig or retargeted from a different one.

use std::collections::{BTreeSet, HashSet};

use super::bone_tracks::{TranslationRetargeting, bone_tracks};
use super::clip_source::ClipSource;
use super::correspondence::{Correspondence, Pair};
use super::curves::Curves;
use super::error::list;
use super::names::{Role, label};
use super::pairing::Pairing;
use super::rest::Rest;
use super::retarget::Retargeter;
use super::spelling::bare;
use super::turn::turn;
use super::{AssembleError, weights};
use crate::limits;
use crate::model::{Clip, Mesh, Model, Property, Track};

/// Appends the takes of `source` to the clips of `target`, which has been turned to face +Z.
pub fn add_clips(target: &mut Model, source: &ClipSource) -> Result<(), AssembleError> {
    let takes = select_takes(source)?;
    let mut animated = vec![false; source.model.nodes.len()];
    for track in takes.iter().flat_map(|take| &take.tracks) {
        animated[track.node] |= track.property.is_transform();
    }
    let pairing = Pairing::new(source, target, &takes, &animated)?;
    let mut file = without_vertices(source.model, &takes);
    turn(&mut file, pairing.turn);

    let at_rest = if pairing.retargets { Rest::as_bound } else { Rest::new };
    let rigs = Correspondence::new(at_rest(&file), at_rest(target), &pairing.matches, pairing.retargets);
    let mut lost_targets = BTreeSet::new();
    let mut clips = convert_takes(&rigs, &pairing, &animated, &mut lost_targets)?;
    let lost_targets: Vec<String> = lost_targets.into_iter().collect();
    check_binds(&rigs, &clips, &animated, &lost_targets)?;
    let all_tracks = target.clips.iter().chain(&clips).flat_map(|clip| &clip.tracks);
    limits::KEY_VALUES.check(all_tracks.map(|track| track.values.len()).sum::<usize>())?;

    let Some(name) = source.name else {
        // Such takes are borrowed, and nobody asked for those that do not fit.
        clips.retain(|clip| !clip.tracks.is_empty());
        target.clips.extend(clips);
        return Ok(());
    };
    for (number, clip) in clips.iter_mut().enumerate() {
        clip.name = match clip.name.as_str() {
            _ if takes.len() == 1 => name.to_owned(),
            "" => format!("{name}/{number}"),
            take => format!("{name}/{take}"),
        };
    }
    // Between humanoids, bones that only one rig has are to be expected.
    let is_lost =
        |&node: &usize| animated[node] && pairing.matches[node].is_none() && pairing.humanoid.is_none();
    let lost_bones: Vec<String> =
        (0..animated.len()).filter(is_lost).map(|node| label(&file, node)).collect();
    for (what, lost) in [("bone", lost_bones), ("morph target", lost_targets)] {
        if !lost.is_empty() {
            target.repairs.push(format!("clip `{name}` has tracks that match no {what}: {}", list(&lost)));
        }
    }
    target.clips.extend(clips);
    Ok(())
}

/// A copy that is cheap to turn, with only `takes`.
fn without_vertices(model: &Model, takes: &[&Clip]) -> Model {
    let meshes =
        model.meshes.iter().map(|mesh| Mesh { target_names: mesh.target_names.clone(), ..Mesh::default() });
    Model {
        nodes: model.nodes.clone(),
        meshes: meshes.collect(),
        skins: model.skins.clone(),
        clips: takes.iter().copied().cloned().collect(),
        forward: model.forward,
        is_portable_motion: model.is_portable_motion,
        ..Model::default()
    }
}

/// Every clip of the source, on the target's nodes.
fn convert_takes(
    rigs: &Correspondence,
    pairing: &Pairing,
    animated: &[bool],
    lost_targets: &mut BTreeSet<String>,
) -> Result<Vec<Clip>, AssembleError> {
    let takes: Vec<&Clip> = rigs.source.model.clips.iter().collect();
    let mut by_name: Vec<usize> =
        (0..rigs.pairs.len()).filter(|&pair| !is_inert(&rigs.target, rigs.pairs[pair].target)).collect();
    let mut translations = pairing.retargets.then(|| TranslationRetargeting::new(rigs));
    let retargeter = pairing.humanoid.as_ref().map(|theirs| {
        // Tails, capes and sockets go by name beside the humanoid bones.
        by_name.retain(|&pair| animated[rigs.pairs[pair].source]);
        let taken: HashSet<usize> = by_name.iter().map(|&pair| rigs.pairs[pair].target).collect();
        let ours = (&rigs.target, &rigs.target.model.humanoid);
        let retargeter = Retargeter::new((&rigs.source, theirs), ours, &takes, |node| taken.contains(&node));
        let is_governed = retargeter.governed_nodes();
        by_name.retain(|&pair| !is_governed[rigs.pairs[pair].target]);
        translations.iter_mut().for_each(|translations| translations.scale = retargeter.scale);
        retargeter
    });

    let clips = takes.iter().map(|take| {
        let mut tracks = weight_tracks(rigs, take, lost_targets);
        tracks.extend(visibility_tracks(rigs, take));
        // A take that animates only morphs gets no bone tracks, which leaves the body to other clips.
        if take.tracks.iter().any(|track| track.property.is_transform()) {
            let curves = Curves::new(rigs.source.model, take);
            for &pair in &by_name {
                tracks.extend(bone_tracks(rigs, pair, &curves, take.duration, translations.as_ref()));
            }
            tracks.extend(retargeter.as_ref().map(|it| it.tracks(take)).transpose()?.into_iter().flatten());
        }
        Ok(Clip { name: take.name.clone(), duration: take.duration, tracks })
    });
    clips.collect()
}

/// Refuses clips that drive nothing.
fn check_binds(
    rigs: &Correspondence,
    clips: &[Clip],
    animated: &[bool],
    lost_targets: &[String],
) -> Result<(), AssembleError> {
    let mut tracks = clips.iter().flat_map(|clip| &clip.tracks);
    // A clip that moves only the armature object is accepted, provided that a bone inside that object matches.
    let is_carried = |pair: &Pair| rigs.source.model.ancestors(pair.source).any(|node| animated[node]);
    if tracks.any(|track| !track.property.is_transform())
        || rigs.pairs.iter().any(|pair| !rigs.is_container(pair) && is_carried(pair))
    {
        Ok(())
    } else if animated.contains(&true) || lost_targets.is_empty() {
        Err(rigs.no_match())
    } else {
        let known =
            rigs.target.model.mesh_nodes().flat_map(|(_, _, mesh)| mesh.target_names.clone()).collect();
        Err(AssembleError::Unknown { what: "morph target", name: lost_targets.join("`, `"), known })
    }
}

/// For each mesh of the target that has the name of a node whose visibility `take` switches.
fn visibility_tracks(rigs: &Correspondence, take: &Clip) -> Vec<Track> {
    let switching = take.tracks.iter().filter(|track| track.property == Property::Visibility);
    let tracks = switching.flat_map(|track| {
        let name = bare(&rigs.source.model.nodes[track.node].name);
        let twin = rigs.pair_of[track.node].map(|pair| rigs.pairs[pair].target);
        let meshes = rigs.target.model.mesh_nodes();
        let namesakes = meshes.filter(move |&(index, node, _)| {
            Some(index) == twin || (!name.is_empty() && bare(&node.name) == name)
        });
        namesakes.map(|(node, ..)| Track { node, ..track.clone() })
    });
    tracks.collect()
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
