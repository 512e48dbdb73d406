//! The hips, the spine, the neck and the head, which lie on one line of the hierarchy.

use super::anatomy::Anatomy;
use super::by_name::best_named;
use super::vocabulary::Term;
use super::{has_limbs, trunk_axis};
use crate::model::{Bone, Humanoid, Side};

/// The head is among this many nodes above the shoulders.
const MAX_NECK_AND_HEAD: usize = 4;

pub fn add(anatomy: &Anatomy, found: &mut Humanoid) {
    let model = anatomy.rest.model;
    let named_head = best_named(anatomy, None, &[Term::Head], |node| found.bone_of(node).is_none());
    if !has_limbs(found) {
        found.set(
            Bone::Hips,
            best_named(anatomy, None, &[Term::Hips, Term::Hip], |node| found.bone_of(node).is_none()),
        );
        return found.set(Bone::Head, named_head);
    }
    let [pelvis, shoulders] = trunk_axis(found, |node| anatomy.position(node));
    let both =
        |bone: fn(Side) -> Bone| Side::BOTH.map(|side| found.get(bone(side)).expect("the limbs were found"));
    let legs = both(Bone::UpperLeg);
    let chest = model.common_ancestor(both(Bone::UpperArm));
    let head = named_head.or_else(|| head_by_shape(anatomy, found, chest));
    let Some(top) = head.or(chest) else { return };
    let mut line: Vec<usize> = model.ancestors(top).collect();
    line.reverse();
    let place_of = |node: Option<usize>| line.iter().position(|&other| Some(other) == node);
    let is_named =
        |terms: &[Term], node: usize| anatomy.names[node].term.is_some_and(|term| terms.contains(&term));

    // The hips carry both the legs and the spine. Some exporters hang each of those from the root instead.
    let from_pelvis = |place: usize| anatomy.position(line[place]).distance(pelvis);
    let named_hips = line.iter().position(|&node| is_named(&[Term::Hips, Term::Hip], node));
    let fork = place_of(model.common_ancestor([legs[0], legs[1], top]))
        .filter(|&fork| from_pelvis(fork) < 0.7 * pelvis.distance(shoulders) || Some(fork) == named_hips);
    let nearest = || (0..line.len()).min_by(|&a, &b| from_pelvis(a).total_cmp(&from_pelvis(b)));
    let Some(hips) = fork.into_iter().chain(named_hips).min().or_else(nearest) else { return };

    let head = place_of(head).filter(|&head| head > hips);
    let end = head.unwrap_or(line.len());
    let named_neck = (hips + 1..end).find(|&place| is_named(&[Term::Neck], line[place]));
    let neck = match place_of(chest).filter(|&chest| chest > hips) {
        Some(chest) => named_neck.into_iter().chain([chest + 1]).min(),
        None => named_neck.or((hips + 2..end).find(|&place| height(anatomy, found, line[place]) >= 1.0)),
    };
    let neck = neck.filter(|&neck| neck < end);
    let spine = &line[hips + 1..neck.unwrap_or(end)];
    let chest_bones = match *spine {
        [_, chest] => [Some(chest), None],
        [_, _, .., last] => [Some(spine[(spine.len() - 1) / 2]), Some(last)],
        _ => [None; 2],
    };
    let [neck, head] = [neck, head].map(|place| Some(line[place?]));
    let nodes = [Some(line[hips]), spine.first().copied(), chest_bones[0], chest_bones[1], neck, head];
    for (bone, node) in Bone::TRUNK.into_iter().zip(nodes) {
        found.set(bone, node.filter(|&node| found.bone_of(node).is_none()));
    }
}

/// Along the trunk: 0 at the hip joints, and 1 at the shoulder joints.
fn height(anatomy: &Anatomy, limbs: &Humanoid, node: usize) -> f32 {
    let [pelvis, shoulders] = trunk_axis(limbs, |node| anatomy.position(node));
    (anatomy.position(node) - pelvis).dot(shoulders - pelvis) / pelvis.distance_squared(shoulders)
}

/// Of the nodes that lead from the shoulders to the crown, the one with the most vertices. Without vertices, it is the
/// one where eyes, jaw and hair branch off.
fn head_by_shape(anatomy: &Anatomy, limbs: &Humanoid, chest: Option<usize>) -> Option<usize> {
    let model = anatomy.rest.model;
    let [pelvis, shoulders] = trunk_axis(limbs, |node| anatomy.position(node));
    let mut is_aside = vec![false; model.nodes.len()];
    for node in model.parents_first() {
        let parent = model.nodes[node].parent;
        is_aside[node] = limbs.bone_of(node).is_some() || parent.is_some_and(|parent| is_aside[parent]);
    }
    let centrality = |node: usize| {
        let aside = (anatomy.position(node) - pelvis).reject_from(shoulders - pelvis).length();
        height(anatomy, limbs, node) - aside / pelvis.distance(shoulders)
    };
    let bones = anatomy.children.iter().flatten().copied();
    let candidates =
        bones.filter(|&node| anatomy.carries[node] && !is_aside[node] && !anatomy.names[node].is_control);
    let crown = candidates.max_by(|&a, &b| centrality(a).total_cmp(&centrality(b)))?;

    let is_above = |&node: &usize| Some(node) != chest && height(anatomy, limbs, node) > 0.9;
    let mut line: Vec<usize> = model.ancestors(crown).take_while(is_above).collect();
    line.reverse();
    line.truncate(MAX_NECK_AND_HEAD);
    if anatomy.has_meshes {
        line.into_iter().max_by_key(|&node| anatomy.loads[node].count)
    } else {
        line.iter().find(|&&node| anatomy.children[node].len() > 1).or(line.get(1)).or(line.first()).copied()
    }
}
