//! The target, posed in model space as a humanoid, whatever its own hierarchy is.
//!
//! Rigs hang their thighs from the spine, their feet from the root, or everything from one node. So each member is
//! placed by the bone that carries it in a body, and only then expressed relative to its real parent.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use super::calibrate::Frames;
use super::figure::Figure;
use crate::assets::assemble::curves::{decompose, inverse_or_identity};
use crate::assets::assemble::humanoid::vertex_loads;
use crate::assets::assemble::names::Role;
use crate::model::{Bone, Pose, Property, Side, Track};

/// Keys within this of each other are the same: as a quaternion's components, and as a share of the leg.
const SAME_ROTATION: f32 = 2e-6;
const SAME_PLACE: f32 = 5e-5;

pub struct Puppet<'a> {
    figure: Figure<'a>,
    /// Each after its carrier. The first is the hips.
    members: Vec<Member>,
    /// By node.
    member_of: Vec<Option<usize>>,
    saved: Vec<Affine3A>,
}

struct Member {
    node: usize,
    carrier: usize,
    /// `None` for a member that moves rigidly with its carrier.
    drive: Option<Drive>,
    /// In the bind pose.
    frame: Quat,
}

/// A frame that lies `share` of the way between those of two source nodes.
#[derive(Clone, Copy)]
struct Drive {
    nodes: [usize; 2],
    share: f32,
}

pub struct PuppetPose {
    /// For each member, its rotation from the bind pose in model space.
    turns: Vec<Quat>,
    /// From `origin`, which keeps them precise far from home.
    positions: Vec<Vec3>,
    origin: Vec3,
}

impl<'a> Puppet<'a> {
    pub fn new(
        figure: Figure<'a>,
        frames: &Frames,
        source: &Figure,
        is_taken: impl Fn(usize) -> bool,
    ) -> Self {
        let model = figure.rest.model;
        let saved = Pose::rest(model).model_from_nodes(model);
        let mut puppet = Self { members: Vec::new(), member_of: vec![None; saved.len()], saved, figure };
        for (node, carrier, drive) in drives(&puppet.figure, source) {
            puppet.add(node, carrier, drive, frames.in_pose(&puppet.figure.rest.model_from_nodes, node));
        }
        puppet.add_followers(is_taken);
        puppet
    }

    fn add(&mut self, node: usize, carrier: usize, drive: Option<Drive>, frame: Quat) {
        let carrier = self.member_of[carrier].unwrap_or(0);
        self.member_of[node] = Some(self.members.len());
        self.members.push(Member { node, carrier, drive, frame });
    }

    /// Adds the nodes between members, such as twist bones, and the joints that would be left behind: those that hold
    /// vertices and hang from no member.
    fn add_followers(&mut self, is_taken: impl Fn(usize) -> bool) {
        let rest = self.figure.rest;
        let is_above_member = self.governed_nodes();
        let loads = vertex_loads(rest.model);
        let body: Vec<usize> = self.members.iter().map(|member| member.node).collect();
        // For each node, the member or the taken node that it moves with.
        let mut leaders = vec![None; loads.len()];
        for node in rest.model.parents_first() {
            let above = rest.model.nodes[node].parent.and_then(|parent| leaders[parent]);
            let distance = |other: usize| rest.position(other).distance(rest.position(node));
            let is_left_behind =
                loads[node].count > 0 && rest.names.roles[node] == Role::Joint && !is_taken(node);
            let carrier = match above {
                _ if self.member_of[node].is_some() => None,
                Some(above) => is_above_member[node].then_some(above),
                None if is_left_behind && !is_above_member[node] => {
                    body.iter().copied().min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
                }
                None => None,
            };
            carrier.inspect(|&carrier| self.add(node, carrier, None, Quat::IDENTITY));
            let leads = self.member_of[node].is_some() || (is_taken(node) && !is_above_member[node]);
            leaders[node] = if leads { Some(node) } else { above };
        }
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// For each node, whether it is a member or lies above one.
    pub fn governed_nodes(&self) -> Vec<bool> {
        let model = self.figure.rest.model;
        let mut is_governed = vec![false; model.nodes.len()];
        for member in &self.members {
            for node in model.ancestors(member.node) {
                if std::mem::replace(&mut is_governed[node], true) {
                    break;
                }
            }
        }
        is_governed
    }

    /// Takes the source's frames, with the point between its hip joints at `pelvis`.
    pub fn pose(&self, source_frame: impl Fn(usize) -> Quat, pelvis: Vec3) -> PuppetPose {
        let turn = |member: &Member| {
            let Some(Drive { nodes: [from, to], share }) = member.drive else { return Quat::IDENTITY };
            let frame = if from == to {
                source_frame(from)
            } else {
                source_frame(from).slerp(source_frame(to), share)
            };
            (frame * member.frame.inverse()).normalize()
        };
        let turns = self.members.iter().map(turn).collect();
        let mut pose = PuppetPose { turns, positions: vec![Vec3::ZERO; self.len()], origin: Vec3::ZERO };
        self.place(&mut pose);
        pose.origin = pelvis - self.leg(&pose, 0)[0].midpoint(self.leg(&pose, 1)[0]);
        pose
    }

    /// Forward kinematics.
    fn place(&self, pose: &mut PuppetPose) {
        let bound = |member: usize| self.figure.rest.position(self.members[member].node);
        for (index, &Member { carrier, drive, .. }) in self.members.iter().enumerate().skip(1) {
            pose.positions[index] =
                pose.positions[carrier] + pose.turns[carrier] * (bound(index) - bound(carrier));
            if drive.is_none() {
                pose.turns[index] = pose.turns[carrier];
            }
        }
    }

    fn member(&self, node: usize) -> usize {
        self.member_of[node].expect("every bone of a leg is a member")
    }

    /// The hip joint, the knee and the ankle, from the pose's origin.
    fn leg(&self, pose: &PuppetPose, side: usize) -> [Vec3; 3] {
        let leg = &self.figure.legs[side];
        let [_, knee, ankle] = leg.joints(&self.figure.rest.model_from_nodes);
        let [upper, lower] = [leg.upper, leg.lower].map(|node| self.member(node));
        [
            pose.positions[upper],
            pose.positions[lower],
            pose.positions[lower] + pose.turns[lower] * (ankle - knee),
        ]
    }

    fn frame(&self, pose: &PuppetPose, node: usize) -> Quat {
        pose.turns[self.member(node)] * self.members[self.member(node)].frame
    }

    /// The position of an ankle, and the frame of its foot.
    pub fn foot(&self, pose: &PuppetPose, side: usize) -> (Vec3, Quat) {
        (pose.origin + self.leg(pose, side)[2], self.frame(pose, self.figure.legs[side].end_or_lower()))
    }

    /// Moves the ankles by `shifts`. The pelvis rises as far as both legs allow, or sinks as far as one needs, and the
    /// knees bend for the rest. The feet keep their frames.
    pub fn shift_feet(&self, pose: &mut PuppetPose, shifts: [Vec3; 2]) {
        let [(left, left_slack), (right, right_slack)] = [0, 1].map(|side| {
            let [hip, knee, ankle] = self.leg(pose, side);
            let up_the_leg = (hip - ankle).normalize_or_zero();
            let slack = hip.distance(knee) + knee.distance(ankle) - hip.distance(ankle);
            (shifts[side].dot(up_the_leg) * up_the_leg.y, slack / 2.0)
        });
        let rise = left.min(right).max(0.0) + (left + left_slack).min(right + right_slack).min(0.0);
        pose.origin.y += rise;
        for (side, shift) in shifts.into_iter().enumerate() {
            self.bend_leg(pose, side, shift - Vec3::Y * rise);
        }
        self.place(pose);
    }

    /// Two-bone IK, in the plane that the knee bends in.
    fn bend_leg(&self, pose: &mut PuppetPose, side: usize, shift: Vec3) {
        let [hip, knee, ankle] = self.leg(pose, side);
        let [thigh, shin] = [knee - hip, ankle - knee];
        let length = thigh.length() + shin.length();
        let Some(along) =
            (ankle + shift - hip).try_normalize().filter(|_| shift.length() > SAME_PLACE * length)
        else {
            return;
        };
        let leg = &self.figure.legs[side];
        let reach = (ankle + shift).distance(hip).clamp((thigh.length() - shin.length()).abs(), length);
        let to_knee_along = (reach * reach + thigh.length_squared() - shin.length_squared()) / (2.0 * reach);
        // A straight leg bends the way that its thigh faces.
        let outward =
            thigh.reject_from(ankle - hip) + self.frame(pose, leg.upper) * Vec3::Z * (0.01 * length);
        let to_knee_outward = (thigh.length_squared() - to_knee_along * to_knee_along).max(0.0).sqrt();
        let new_thigh =
            along * to_knee_along + outward.reject_from(along).normalize_or_zero() * to_knee_outward;

        let arc = |from: Vec3, to: Vec3| Some(exact_arc(from.try_normalize()?, to.try_normalize()?));
        let Some(at_hip) = arc(thigh, new_thigh) else { return };
        let Some(at_knee) = arc(at_hip * shin, along * reach - new_thigh) else { return };
        let [upper, lower] = [leg.upper, leg.lower].map(|node| self.member(node));
        pose.turns[upper] = at_hip * pose.turns[upper];
        pose.turns[lower] = at_knee * at_hip * pose.turns[lower];
    }

    /// One pose for each of `times`. What stays as the file has it gets no track.
    pub fn tracks(&self, times: &[f32], poses: impl Iterator<Item = PuppetPose>) -> Vec<Track> {
        let mut channels: Vec<(Channel<3>, Channel<4>)> =
            self.members.iter().map(|_| Default::default()).collect();
        let nodes = &self.figure.rest.model.nodes;
        let leg_length = self.figure.leg_length();
        let tolerances = self.members.iter().map(|member| {
            SAME_PLACE * leg_length
                / nodes[member.node].parent.map_or(1.0, |parent| self.figure.rest.scale(parent))
        });
        let tolerances: Vec<f32> = tolerances.collect();
        for (key, pose) in poses.enumerate() {
            let placed = self.members.iter().enumerate().map(|(index, member)| Affine3A {
                matrix3: Mat3A::from_quat(pose.turns[index])
                    * self.figure.rest.model_from_nodes[member.node].matrix3,
                translation: pose.positions[index].into(),
            });
            let placed: Vec<Affine3A> = placed.collect();
            for (index, (translations, rotations)) in channels.iter_mut().enumerate() {
                let node = &nodes[self.members[index].node];
                let parent_from_origin = match node.parent.map(|parent| (parent, self.member_of[parent])) {
                    Some((_, Some(member))) => inverse_or_identity(placed[member]),
                    Some((parent, None)) => {
                        inverse_or_identity(self.saved[parent]) * Affine3A::from_translation(pose.origin)
                    }
                    None => Affine3A::from_translation(pose.origin),
                };
                let local = parent_from_origin * placed[index];
                // The node keeps its own scale, which may mirror.
                let rotation = decompose(local * Affine3A::from_scale(node.rest.scale.signum())).rotation;
                let before = rotations.0.last().map_or(node.rest.rotation, |&key| Quat::from_array(key));
                let rotation = if rotation.dot(before) < 0.0 { -rotation } else { rotation };
                translations.push(key, local.translation.to_array(), tolerances[index]);
                rotations.push(key, rotation.to_array(), SAME_ROTATION);
            }
        }
        let tracks =
            self.members.iter().zip(channels).zip(tolerances).flat_map(|((member, channels), tolerance)| {
                let rest = nodes[member.node].rest;
                [
                    channels.0.track(
                        member.node,
                        Property::Translation,
                        times,
                        rest.translation.to_array(),
                        tolerance,
                    ),
                    channels.1.track(
                        member.node,
                        Property::Rotation,
                        times,
                        rest.rotation.to_array(),
                        SAME_ROTATION,
                    ),
                ]
            });
        tracks.flatten().collect()
    }
}

/// Unlike `Quat::from_rotation_arc`, this does not round a small angle to none.
fn exact_arc(from: Vec3, to: Vec3) -> Quat {
    Quat::from_vec4(from.cross(to).extend(1.0 + from.dot(to)).normalize_or(glam::Vec4::W))
}

/// Each node of `target`, the node that carries it, and what drives it.
fn drives(target: &Figure, source: &Figure) -> Vec<(usize, usize, Option<Drive>)> {
    // Place `index` of `len` in a chain goes as far along the source's chain, which starts with its carrier.
    let along = |chain: &[usize], index: usize, len: usize| {
        let place = (index + 1) as f32 / len as f32 * (chain.len() - 1) as f32;
        Some(Drive { nodes: [chain[place as usize], chain[place.ceil() as usize]], share: place.fract() })
    };
    let exactly = |node: usize| Drive { nodes: [node; 2], share: 0.0 };
    let hips = target.spine[0];
    let mut drives = vec![(hips, hips, Some(exactly(source.spine[0])))];
    let necks = [target, source].map(|figure| [&[figure.chest()], &figure.neck[..]].concat());
    for [ours, theirs] in [[&target.spine, &source.spine], necks.each_ref()] {
        let links = ours.windows(2).enumerate();
        drives.extend(links.map(|(index, link)| (link[1], link[0], along(theirs, index, ours.len() - 1))));
    }

    for bone in Side::BOTH.into_iter().flat_map(Bone::of_side) {
        let Some(node) = target.bones.get(bone) else { continue };
        let carriers = std::iter::successors(bone.carrier(), |bone| bone.carrier());
        let carrier =
            match carriers.filter(|bone| !Bone::TRUNK.contains(bone)).find_map(|bone| target.bones.get(bone))
            {
                Some(carrier) => carrier,
                None if matches!(bone, Bone::UpperLeg(_)) => hips,
                None => target.chest(),
            };
        let drive = source.bones.get(bone).map(exactly);
        drives
            .extend((drive.is_some() || !matches!(bone, Bone::Finger(..))).then_some((node, carrier, drive)));
    }
    drives
}

/// The keys of one property. While they are all the same, only the first is stored.
#[derive(Default)]
struct Channel<const N: usize>(Vec<[f32; N]>);

impl<const N: usize> Channel<N> {
    fn push(&mut self, key: usize, value: [f32; N], tolerance: f32) {
        match self.0[..] {
            [only] if is_near(only, value, tolerance) => {}
            [only] => self.0.extend(std::iter::repeat_n(only, key - 1).chain([value])),
            _ => self.0.push(value),
        }
    }

    fn track(
        self,
        node: usize,
        property: Property,
        times: &[f32],
        rest: [f32; N],
        tolerance: f32,
    ) -> Option<Track> {
        let is_at_rest = matches!(self.0[..], [only] if is_near(only, rest, tolerance));
        (!is_at_rest)
            .then(|| Track::linear(node, property, times[..self.0.len()].to_vec(), self.0.into_flattened()))
    }
}

fn is_near<const N: usize>(a: [f32; N], b: [f32; N], tolerance: f32) -> bool {
    a.into_iter().zip(b).all(|(a, b)| (a - b).abs() <= tolerance)
}
