//! Limbs of a rig whose names say nothing. They are its two longest pairs of twin chains with a joint in the middle.
//!
//! Lengths and branching are the same in any pose, so this also serves a file that has no bind pose.

use glam::Vec3;

use super::anatomy::Anatomy;
use crate::model::{Bone, Humanoid, Side};

/// The longest branches of a node that are compared, and the nodes of a chain that are looked at.
const MAX_BRANCHES: usize = 12;
const MAX_CHAIN: usize = 10;
/// The most bones that half of a limb is divided into, for twisting.
const MAX_PIECES: usize = 3;
/// The cosine of the angle within which those lie in one line.
const IN_LINE: f32 = 0.998;
/// Twins differ by at most this factor in length, and arms and legs by at most the next.
const MAX_TWIN_RATIO: f32 = 1.12;
const MAX_PAIR_RATIO: f32 = 3.5;

#[derive(Clone, Copy)]
struct Limb {
    /// The child of the trunk that it starts at.
    branch: usize,
    /// Upper, lower and end.
    joints: [usize; 3],
    lengths: [f32; 2],
    /// The longer its shorter half, and the nearer to the trunk it starts, the more it is like a limb.
    score: f32,
}

pub fn limbs(anatomy: &Anatomy) -> Option<Humanoid> {
    let model = anatomy.rest.model;
    let mut pairs: Vec<[Limb; 2]> =
        anatomy.children.iter().flat_map(|children| twins(anatomy, children)).collect();
    pairs.sort_by(|a, b| b[0].score.total_cmp(&a[0].score));
    let first = *pairs.first()?;
    let are_apart =
        |a: &Limb, b: &Limb| !model.is_within(a.branch, b.branch) && !model.is_within(b.branch, a.branch);
    let long_enough = pairs.iter().take_while(|pair| pair[0].score * MAX_PAIR_RATIO > first[0].score);
    let second = *long_enough
        .take(MAX_BRANCHES.pow(2))
        .find(|pair| pair.iter().all(|a| first.iter().all(|b| are_apart(a, b))))?;

    // Legs are lower in a bind pose, and nearer to the root in any pose.
    let rank = |[limb, _]: [Limb; 2]| {
        let depth = if anatomy.has_meshes { 0 } else { anatomy.depths[limb.branch] };
        (depth, anatomy.position(limb.joints[0]).y)
    };
    let [mut legs, mut arms] = if rank(first) < rank(second) { [first, second] } else { [second, first] };
    // The model is taken to face +Z, or else +X. Its feet may yet show otherwise.
    let across = |pair: [Limb; 2]| anatomy.position(pair[0].joints[0]) - anatomy.position(pair[1].joints[0]);
    let leftward = if across(legs).x.abs() >= across(legs).z.abs() { Vec3::X } else { Vec3::NEG_Z };
    if across(legs).dot(leftward) < 0.0 {
        legs.reverse();
    }
    if across(arms).dot(across(legs)) < 0.0 {
        arms.reverse();
    }

    let mut found = Humanoid::default();
    for ((side, arm), leg) in Side::BOTH.into_iter().zip(arms).zip(legs) {
        let bones = Bone::arm(side).into_iter().chain(Bone::leg(side));
        bones
            .zip(arm.joints.into_iter().chain(leg.joints))
            .for_each(|(bone, node)| found.set(bone, Some(node)));
        found.set(Bone::Shoulder(side), Some(arm.branch).filter(|&node| node != arm.joints[0]));
        found.set(Bone::Toes(side), anatomy.main_child(leg.joints[2]));
    }
    Some(found)
}

fn twins(anatomy: &Anatomy, children: &[usize]) -> Vec<[Limb; 2]> {
    let mut branches: Vec<usize> = children
        .iter()
        .copied()
        .filter(|&child| anatomy.carries[child] && !anatomy.names[child].is_control)
        .collect();
    if branches.len() < 2 {
        return Vec::new();
    }
    branches.sort_by(|&a, &b| anatomy.reach(b).total_cmp(&anatomy.reach(a)));
    let limbs: Vec<Limb> =
        branches.into_iter().take(MAX_BRANCHES).filter_map(|branch| limb_of(anatomy, branch)).collect();
    let is_alike = |a: f32, b: f32| a.max(b) < MAX_TWIN_RATIO * a.min(b);
    let pairs = limbs.iter().enumerate().flat_map(|(index, &a)| limbs[..index].iter().map(move |&b| [a, b]));
    // A spine may have the lengths of a leg, but it does not end as soon.
    let are_twins = |[a, b]: &[Limb; 2]| {
        (0..2).all(|half| is_alike(a.lengths[half], b.lengths[half]))
            && is_alike(anatomy.reach(a.branch), anatomy.reach(b.branch))
    };
    pairs.filter(are_twins).collect()
}

/// The three joints of the chain from `branch` that are most like a limb.
fn limb_of(anatomy: &Anatomy, branch: usize) -> Option<Limb> {
    let mut chain: Vec<usize> =
        std::iter::successors(Some(branch), |&node| anatomy.main_child(node)).take(MAX_CHAIN).collect();
    chain.dedup_by(|&mut next, &mut kept| anatomy.distance(kept, next) < 1e-3 * anatomy.reach(branch));

    // For a half that is straight, the share of its length at which its second piece begins.
    let split_of = |half: &[usize]| {
        let [start, end] = [half[0], half[half.len() - 1]].map(|node| anatomy.position(node));
        let along =
            |piece: &[usize]| (anatomy.position(piece[1]) - anatomy.position(piece[0])).normalize_or_zero();
        let is_straight =
            half.windows(2).all(|piece| along(piece).dot((end - start).normalize_or_zero()) > IN_LINE);
        is_straight.then(|| anatomy.distance(half[0], half[1]) / start.distance(end))
    };
    let candidates = (1..=MAX_PIECES)
        .flat_map(|pieces| chain.windows(2 * pieces + 1).enumerate())
        .filter_map(|(start, nodes)| {
            let middle = nodes.len() / 2;
            // Twist bones divide both halves alike, where a collarbone in line with the arm does so only by chance.
            let mismatch = (split_of(&nodes[..=middle])? - split_of(&nodes[middle..])?).abs();
            let joints = [nodes[0], nodes[middle], nodes[2 * middle]];
            let lengths = [anatomy.distance(joints[0], joints[1]), anatomy.distance(joints[1], joints[2])];
            // A rig that has twist bones has collarbones too, so to skip one costs nothing there.
            let skipped = start.saturating_sub(usize::from(middle > 1));
            let score = lengths[0].min(lengths[1]) * 0.85_f32.powi(skipped as i32) * (1.0 - 4.0 * mismatch);
            (mismatch < 0.15).then_some(Limb { branch, joints, lengths, score })
        });
    candidates.max_by(|a, b| a.score.total_cmp(&b.score))
}
