//! A rig seen as a trunk and four limbs.

use glam::{Affine3A, Vec3};

use crate::assets::assemble::curves::inverse_or_identity;
use crate::assets::assemble::names::Role;
use crate::assets::assemble::rest::Rest;
use crate::model::{Bone, Humanoid, Pose, Side};

pub struct Figure<'a> {
    pub rest: &'a Rest<'a>,
    pub bones: &'a Humanoid,
    /// Every node from the hips up to the chest. There may be more of them than a humanoid has names for.
    pub spine: Vec<usize>,
    /// Every node above those, up to the head.
    pub neck: Vec<usize>,
    /// Left, then right.
    pub arms: [Limb; 2],
    pub legs: [Limb; 2],
}

pub struct Limb {
    pub side: Side,
    pub upper: usize,
    pub lower: usize,
    /// The hand or the foot.
    pub end: Option<usize>,
    /// Where the limb ends if it has no such bone.
    tip_in_lower: Vec3,
}

impl<'a> Figure<'a> {
    /// `bones` must be complete.
    pub fn new(rest: &'a Rest<'a>, bones: &'a Humanoid) -> Self {
        let model = rest.model;
        let mut spine: Vec<usize> = Bone::TRUNK.into_iter().filter_map(|bone| bones.get(bone)).collect();
        let [hips, top] = [spine[0], spine[spine.len() - 1]];
        if spine.windows(2).all(|pair| model.is_within(pair[1], pair[0])) {
            let between = model.ancestors(top).take_while(|&node| node != hips);
            spine = between
                .filter(|&node| bones.bone_of(node).is_none_or(|it| Bone::TRUNK.contains(&it)))
                .chain([hips])
                .collect();
            spine.reverse();
        }
        let first_of_neck = bones.get(Bone::Neck).or(bones.get(Bone::Head));
        let neck = spine
            .split_off(spine.iter().position(|&node| Some(node) == first_of_neck).unwrap_or(spine.len()));
        let limbs = |limb: fn(Side) -> [Bone; 3]| {
            Side::BOTH.map(|side| Limb::new(rest, side, limb(side).map(|it| bones.get(it))))
        };
        Self { rest, bones, spine, neck, arms: limbs(Bone::arm), legs: limbs(Bone::leg) }
    }

    pub fn chest(&self) -> usize {
        self.spine[self.spine.len() - 1]
    }

    /// The point between the hip joints. Rigs put the hips' own origin above or below it as they please.
    pub fn pelvis(&self, pose: &[Affine3A]) -> Vec3 {
        self.legs[0].joints(pose)[0].midpoint(self.legs[1].joints(pose)[0])
    }

    /// In the pose that the file was saved in.
    pub fn saved_pelvis(&self) -> Vec3 {
        self.pelvis(&Pose::rest(self.rest.model).model_from_nodes(self.rest.model))
    }

    /// From the hip joint over the knee to the ankle, which is the same in any pose.
    pub fn leg_length(&self) -> f32 {
        let length = |leg: &Limb| {
            let [hip, knee, ankle] = leg.joints(&self.rest.model_from_nodes);
            hip.distance(knee) + knee.distance(ankle)
        };
        self.legs.iter().map(length).sum::<f32>() / 2.0
    }
}

impl Limb {
    fn new(rest: &Rest, side: Side, [upper, lower, end]: [Option<usize>; 3]) -> Self {
        let [upper, lower] = [upper, lower].map(|node| node.expect("the humanoid is complete"));
        let nodes = rest.model.nodes.iter().enumerate();
        let children = nodes
            .filter(|&(index, node)| node.parent == Some(lower) && rest.names.roles[index] != Role::Mesh);
        let tips: Vec<Vec3> = children.map(|(index, _)| rest.position(index)).collect();
        let straight_on = 2.0 * rest.position(lower) - rest.position(upper);
        let tip = if tips.is_empty() { straight_on } else { tips.iter().sum::<Vec3>() / tips.len() as f32 };
        let tip_in_lower = inverse_or_identity(rest.model_from_nodes[lower]).transform_point3(tip);
        Self { side, upper, lower, end, tip_in_lower }
    }

    /// Such as the hip joint, the knee and the ankle.
    pub fn joints(&self, pose: &[Affine3A]) -> [Vec3; 3] {
        let origin = |node: usize| Vec3::from(pose[node].translation);
        let tip = self.end.map_or_else(|| pose[self.lower].transform_point3(self.tip_in_lower), origin);
        [origin(self.upper), origin(self.lower), tip]
    }

    pub fn end_or_lower(&self) -> usize {
        self.end.unwrap_or(self.lower)
    }
}
