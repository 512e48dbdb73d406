//! Limbs and fingers from the names of their nodes.

use super::anatomy::Anatomy;
use super::vocabulary::Term;
use crate::model::{Bone, Finger, Humanoid, Side};

/// One half of a limb is at most this many times as long as the other.
const MAX_LENGTH_RATIO: f32 = 5.0;

/// Leaves out a limb whose named nodes do not have the shape of one.
pub fn limbs(anatomy: &Anatomy) -> Humanoid {
    let model = anatomy.rest.model;
    let mut found = Humanoid::default();
    for side in Side::BOTH {
        // Lower bones choose first, since that settles what `Leg` and `Shoulder` mean.
        let choices: [(Bone, &[Term]); 8] = [
            (Bone::LowerArm(side), &[Term::LowerArm]),
            (Bone::UpperArm(side), &[Term::UpperArm, Term::Arm, Term::Shoulder]),
            (Bone::Shoulder(side), &[Term::Clavicle, Term::Shoulder]),
            (Bone::Hand(side), &[Term::Wrist, Term::Hand]),
            (Bone::LowerLeg(side), &[Term::LowerLeg, Term::Leg]),
            (Bone::UpperLeg(side), &[Term::UpperLeg, Term::Leg, Term::Hip]),
            (Bone::Foot(side), &[Term::Foot]),
            (Bone::Toes(side), &[Term::Toes]),
        ];
        for (bone, terms) in choices {
            found.set(bone, best_named(anatomy, Some(side), terms, |node| found.bone_of(node).is_none()));
        }

        for bones in [Bone::arm(side), Bone::leg(side)] {
            let [Some(upper), Some(lower), end] = bones.map(|bone| found.get(bone)) else { continue };
            let only_child = || match anatomy.children[lower][..] {
                [child] if anatomy.carries[child] && found.bone_of(child).is_none() => Some(child),
                _ => None,
            };
            let end = end.or_else(only_child);
            let ratio = end.map_or(1.0, |end| anatomy.distance(upper, lower) / anatomy.distance(lower, end));
            let is_limb = anatomy.distance(upper, lower) > 0.0
                && (MAX_LENGTH_RATIO.recip()..MAX_LENGTH_RATIO).contains(&ratio)
                && !model.is_within(upper, lower);
            found.set(bones[2], end);
            bones.into_iter().filter(|_| !is_limb).for_each(|bone| found.set(bone, None));
        }
        if let (Some(shoulder), Some(arm)) =
            (found.get(Bone::Shoulder(side)), found.get(Bone::UpperArm(side)))
            && model.is_within(shoulder, arm)
        {
            found.set(Bone::Shoulder(side), None);
        }
        if let (Some(foot), None) = (found.get(Bone::Foot(side)), found.get(Bone::Toes(side))) {
            found.set(Bone::Toes(side), anatomy.main_child(foot));
        }
    }
    found
}

pub fn add_fingers(anatomy: &Anatomy, found: &mut Humanoid) {
    for side in Side::BOTH {
        let Some(hand) = found.get(Bone::Hand(side)).or(found.get(Bone::LowerArm(side))) else { continue };
        let mut below = anatomy.children[hand].clone();
        let mut next = 0;
        while let Some(&node) = below.get(next) {
            below.extend(&anatomy.children[node]);
            next += 1;
        }
        for finger in Finger::ALL {
            let joints = below.iter().copied().filter(|&node| {
                let name = &anatomy.names[node];
                name.term == Some(Term::Finger(finger)) && (finger == Finger::Thumb || !name.is_metacarpal)
            });
            for (joint, node) in (0..Finger::JOINTS).zip(joints) {
                found.set(Bone::Finger(side, finger, joint), Some(node));
            }
        }
    }
}

/// The node that is most plainly called one of `terms`, of which the earlier are better.
pub fn best_named(
    anatomy: &Anatomy,
    side: Option<Side>,
    terms: &[Term],
    is_allowed: impl Fn(usize) -> bool,
) -> Option<usize> {
    let ranked = anatomy.names.iter().enumerate().filter_map(|(node, name)| {
        let term = terms.iter().position(|&term| Some(term) == name.term)?;
        let rank = (!anatomy.carries[node], name.other_words, term, anatomy.depths[node]);
        (name.side == side && is_allowed(node)).then_some((rank, node))
    });
    ranked.min().map(|best| best.1)
}
