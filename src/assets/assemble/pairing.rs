//! Decides how a file of clips is put on a model: by name or as one humanoid on another, and how it must be turned.

use glam::Quat;

use super::AssembleError;
use super::clip_source::ClipSource;
use super::correspondence::match_nodes;
use super::humanoid::{facing, find_forward};
use super::rest::Rest;
use super::retarget::guess_orientation;
use crate::model::{Bone, Clip, Forward, Humanoid, Model};

pub struct Pairing {
    /// For each node of the source, the same node of the target.
    pub matches: Vec<Option<usize>>,
    pub retargets: bool,
    /// The source's bones, if it is retargeted as a humanoid.
    pub humanoid: Option<Humanoid>,
    /// Takes the source to the target's space.
    pub turn: Quat,
}

impl Pairing {
    pub fn new(
        source: &ClipSource,
        target: &Model,
        takes: &[&Clip],
        animated: &[bool],
    ) -> Result<Self, AssembleError> {
        let their_rest = Rest::new(source.model);
        let our_rest = Rest::new(target);
        let ours = &target.humanoid;
        // Names that fit several bones are no fault while the humanoid bones may tell them apart.
        let mut matches = match_nodes(&their_rest, &our_rest, source.bone_map, &vec![false; animated.len()])?;
        let theirs =
            source.humanoid.map(|found| corrected(found, ours, &matches, source.bone_map, &their_rest));
        let moves_bones = animated.contains(&true);
        let as_humanoid =
            theirs.clone().filter(|theirs| theirs.is_complete() && ours.is_complete() && moves_bones);

        let differs = |theirs: &Humanoid| {
            Bone::required().any(|bone| theirs.get(bone).and_then(|it| matches[it]) != ours.get(bone))
        };
        let is_foreign =
            as_humanoid.as_ref().is_some_and(|theirs| source.model.is_portable_motion || differs(theirs));
        let retargets = source.retarget.unwrap_or(is_foreign);
        let known_forward = source.humanoid.and_then(|theirs| find_forward(source.model, theirs));
        if let Some(theirs) = as_humanoid.filter(|_| retargets) {
            matches.iter_mut().for_each(|found| _ = found.take_if(|&mut node| ours.bone_of(node).is_some()));
            theirs.iter().for_each(|(bone, node)| matches[node] = ours.get(bone));
            let guess = || guess_orientation(source.model, &theirs, takes);
            let turn = known_forward.map_or_else(guess, |forward| forward.rotation().inverse());
            return Ok(Self { matches, retargets, humanoid: Some(theirs), turn });
        }

        let matches = match_nodes(&their_rest, &our_rest, source.bone_map, animated)?;
        let asks_for_humanoid = source.retarget.unwrap_or(source.model.is_portable_motion) && moves_bones;
        if let Some(theirs) = theirs.filter(|_| asks_for_humanoid) {
            check_limbs(&theirs, ours, &matches)?;
        }
        // A file of the same rig faces as the model's file did, unless both show otherwise.
        let turn = match known_forward.filter(|_| ours.is_complete()) {
            Some(forward) => our_forward(target).rotation() * forward.rotation().inverse(),
            None => target.forward.unwrap_or_default().rotation().inverse(),
        };
        Ok(Self { matches, retargets, humanoid: None, turn })
    }
}

/// It is +Z unless the scene's `forward` contradicts the skeleton.
fn our_forward(target: &Model) -> Forward {
    let rest = Rest::as_bound(target);
    Forward::nearest(facing(&target.humanoid, |node| rest.position(node)))
}

/// The source's bones, where `bone_map` overrules what was found, and equal names fill its gaps.
fn corrected(
    found: &Humanoid,
    ours: &Humanoid,
    matches: &[Option<usize>],
    bone_map: &[(String, String)],
    rest: &Rest,
) -> Humanoid {
    let mut theirs = found.clone();
    let mapped: Vec<usize> = bone_map.iter().filter_map(|(name, _)| rest.names.require(name).ok()).collect();
    for (node, bone) in
        matches.iter().enumerate().filter_map(|(node, found)| Some((node, ours.bone_of((*found)?)?)))
    {
        if mapped.contains(&node) || (theirs.get(bone).is_none() && theirs.bone_of(node).is_none()) {
            theirs.set(bone, Some(node));
        }
    }
    theirs
}

/// If either rig is a humanoid or most of one, its limbs must all have a match.
fn check_limbs(theirs: &Humanoid, ours: &Humanoid, matches: &[Option<usize>]) -> Result<(), AssembleError> {
    let is_mostly_humanoid = |bones: &Humanoid| 2 * bones.missing().len() < Bone::required().count();
    let is_matched = |bone: Bone| {
        theirs.get(bone).is_some_and(|node| matches[node].is_some())
            || ours.get(bone).is_some_and(|node| matches.contains(&Some(node)))
    };
    let is_expected =
        theirs.is_complete() || ours.is_complete() || [theirs, ours].into_iter().all(is_mostly_humanoid);
    if is_expected && !Bone::required().all(is_matched) {
        return Err(AssembleError::UnmappedLimbs { in_file: theirs.missing(), in_model: ours.missing() });
    }
    Ok(())
}
