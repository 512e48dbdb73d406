//! Seeded humanoids for tests, of any proportions, bone axes, units, rest pose, facing and naming style.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Quat, Vec3, vec3};

use super::curves::decompose;
use crate::model::*;
use crate::random::Random;

/// For each convention: the trunk from the hips to the head, an arm from the collarbone, and a leg to the toes. `{L}`
/// stands for `L` or `R`, `{l}` for `l` or `r`, and `{Left}` for `Left` or `Right`.
pub const STYLES: [&str; 9] = [
    "mixamorig:Hips mixamorig:Spine mixamorig:Spine1 mixamorig:Neck mixamorig:Head mixamorig:{Left}Shoulder \
     mixamorig:{Left}Arm mixamorig:{Left}ForeArm mixamorig:{Left}Hand mixamorig:{Left}UpLeg mixamorig:{Left}Leg \
     mixamorig:{Left}Foot mixamorig:{Left}ToeBase",
    "pelvis spine_01 spine_02 neck_01 head clavicle_{l} upperarm_{l} lowerarm_{l} hand_{l} thigh_{l} calf_{l} foot_{l} ball_{l}",
    "Hips Spine Chest Neck Head {Left}Shoulder {Left}UpperArm {Left}LowerArm {Left}Hand {Left}UpperLeg {Left}LowerLeg \
     {Left}Foot {Left}Toes",
    "DEF-spine DEF-spine.001 DEF-spine.002 DEF-spine.004 DEF-spine.006 DEF-shoulder.{L} DEF-upper_arm.{L} DEF-forearm.{L} \
     DEF-hand.{L} DEF-thigh.{L} DEF-shin.{L} DEF-foot.{L} DEF-toe.{L}",
    "Bip01_Pelvis Bip01_Spine Bip01_Spine1 Bip01_Neck Bip01_Head Bip01_{L}_Clavicle Bip01_{L}_UpperArm Bip01_{L}_Forearm \
     Bip01_{L}_Hand Bip01_{L}_Thigh Bip01_{L}_Calf Bip01_{L}_Foot Bip01_{L}_Toe0",
    "hip abdomen chest neck head {l}Collar {l}ShldrBend {l}ForearmBend {l}Hand {l}ThighBend {l}Shin {l}Foot {l}Toe",
    "Hips lowerback Chest lowerneck Head {Left}Collar {Left}Shoulder {Left}Elbow {Left}Wrist {Left}Hip {Left}Knee {Left}Ankle \
     {Left}Toe",
    "hips spine chest neck head collar.{l} upperarm.{l} lowerarm.{l} wrist.{l} upperleg.{l} lowerleg.{l} foot.{l} toes.{l}",
    "",
];
const TRUNK: [Bone; 5] = [Bone::Hips, Bone::Spine, Bone::Chest, Bone::Neck, Bone::Head];
pub const WALK_SECONDS: f32 = 2.0;

pub struct TestRig {
    /// With a skin. It has no clips, and does not list its humanoid bones.
    pub model: Model,
    pub bones: Humanoid,
    pub forward: Forward,
    /// Model units for a metre.
    pub unit: f32,
    /// Parents first.
    parts: Vec<Part>,
    lengths: Lengths,
}

/// In metres.
#[derive(Clone, Copy)]
struct Lengths {
    thigh: f32,
    shin: f32,
    ankle: f32,
    hip_drop: f32,
}

struct Part {
    /// The bone that it is, or that it turns with.
    bone: Bone,
    parent: Option<usize>,
    /// From its parent, in a T pose that faces +Z.
    offset: Vec3,
    axes: Quat,
}

impl TestRig {
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let size = random.between(0.5, 1.5);
        let mut length = |typical: f32| typical * size * random.between(0.85, 1.2);
        let lengths =
            Lengths { thigh: length(0.42), shin: length(0.42), ankle: length(0.08), hip_drop: length(0.06) };
        let trunk = [0.0, 0.12, 0.18, 0.22, 0.1].map(|rise| Vec3::Y * length(rise));
        let [collar, shoulder, upper_arm, forearm, hip, toes] =
            [0.04, 0.12, 0.28, 0.26, 0.09, 0.13].map(length);
        let has_twist_bones = random.below(2) == 0;
        let twist = random.below(2) as f32 * 2.0;

        let style: Vec<&str> = STYLES[seed as usize % STYLES.len()].split_whitespace().collect();
        let mut parts: Vec<Part> = Vec::new();
        let mut names = Vec::new();
        let mut bones = Humanoid::default();
        let mut add = |bone: Bone, parent: Option<usize>, offset: Vec3, name: String| {
            bones.set(bone, bones.get(bone).or(Some(parts.len() + 1)));
            let axes = Quat::from_scaled_axis(Vec3::from([(); 3].map(|()| random.between(-twist, twist))));
            parts.push(Part { bone, parent, offset, axes });
            names.push(if style.is_empty() { String::new() } else { name });
            parts.len() - 1
        };
        let name = |place: usize, side: Side| {
            let word = format!("{side:?}");
            let name = style.get(place).unwrap_or(&"").replace("{Left}", &word);
            name.replace("{L}", &word[..1]).replace("{l}", &word[..1].to_lowercase())
        };
        for (place, bone) in TRUNK.into_iter().enumerate() {
            add(bone, place.checked_sub(1), trunk[place], name(place, Side::Left));
        }
        for side in Side::BOTH {
            let out = side.outward();
            let offsets = [
                out * collar + trunk[3] * 0.7,
                out * shoulder,
                out * upper_arm,
                out * forearm,
                out * hip - Vec3::Y * lengths.hip_drop,
                Vec3::NEG_Y * lengths.thigh,
                Vec3::NEG_Y * lengths.shin,
                vec3(0.0, -0.7 * lengths.ankle, toes),
            ];
            let mut parent = 2;
            for (place, (bone, mut offset)) in Bone::of_side(side).zip(offsets).enumerate() {
                if has_twist_bones && matches!(bone, Bone::LowerArm(_) | Bone::Hand(_)) {
                    offset /= 2.0;
                    parent =
                        add(bone.carrier().unwrap(), Some(parent), offset, name(place + 4, side) + "_twist");
                }
                parent = add(bone, Some(if place == 4 { 0 } else { parent }), offset, name(place + 5, side));
            }
        }
        let unit = [1.0, 100.0, 1.0 / 0.0254][random.below(3)];
        let forward = Forward::nearest(Quat::from_rotation_y(random.between(0.0, TAU)) * Vec3::Z);
        let mut rig = Self { model: Model::default(), bones, forward, unit, parts, lengths };
        rig.build(names, &mut random);
        rig
    }

    fn build(&mut self, names: Vec<String>, random: &mut Random) {
        let rotation = Quat::from_rotation_x(-PI / 2.0 * random.below(2) as f32);
        let armature =
            Transform { rotation, scale: Vec3::splat([1.0, 0.01][random.below(2)]), ..Transform::IDENTITY };
        self.model.nodes.push(Node { name: "Armature".into(), rest: armature, ..Node::default() });
        let arm_drop = random.between(0.0, 1.1);
        let frame = |bone| match bone {
            Bone::UpperArm(side) | Bone::LowerArm(side) | Bone::Hand(side) => {
                Quat::from_rotation_z(-arm_drop * side.outward().x)
            }
            _ => Quat::IDENTITY,
        };
        let placed = self.place(self.standing_pelvis(), frame);

        let mut primitive = Primitive::default();
        let mut joints = Vec::new();
        for (index, name) in names.into_iter().enumerate() {
            let parent = Some(self.parts[index].parent.map_or(0, |parent| parent + 1));
            self.model.nodes.push(Node { name, parent, rest: self.local(&placed, index), ..Node::default() });
            joints.push(Joint { node: index + 1, joint_from_mesh: placed[index].inverse() });
            let origin = Vec3::from(placed[index].translation);
            let is_sole = matches!(self.parts[index].bone, Bone::Foot(_) | Bone::Toes(_));
            let copies = if self.parts[index].bone == Bone::Head { 2 } else { 1 };
            for corner in [Vec3::X, Vec3::NEG_X, Vec3::Z].repeat(copies) {
                let position = origin + self.forward.rotation() * corner * 0.02 * self.unit;
                primitive.indices.push(primitive.positions.len() as u32);
                primitive.positions.push(if is_sole { position.with_y(0.0) } else { position });
                primitive.influences.push(Influences::rigid(index as u16));
            }
        }
        let far = Transform { translation: vec3(3.0, -40.0, 9.0) * self.unit, ..Transform::IDENTITY };
        self.model.nodes.extend([
            Node { name: "hand_IK.L".into(), parent: Some(0), ..Node::default() },
            Node { name: "Camera".into(), rest: far, ..Node::default() },
            Node { name: "body".into(), mesh: Some(0), skin: Some(0), ..Node::default() },
        ]);
        self.model.meshes.push(Mesh { primitives: vec![primitive], ..Mesh::default() });
        self.model.skins.push(Skin { joints, ..Skin::default() });
        self.model.validate().unwrap();
    }

    /// The point between the hip joints.
    fn standing_pelvis(&self) -> Vec3 {
        Vec3::Y * (self.lengths.thigh + self.lengths.shin + self.lengths.ankle)
    }

    /// Each part in the model's space, given each bone's rotation from the T pose.
    fn place(&self, pelvis: Vec3, frame: impl Fn(Bone) -> Quat) -> Vec<Affine3A> {
        let mut positions: Vec<Vec3> = Vec::new();
        let placed = self.parts.iter().map(|part| {
            let position = match part.parent {
                Some(parent) => positions[parent] + frame(self.parts[parent].bone) * part.offset,
                None => pelvis + Vec3::Y * self.lengths.hip_drop,
            };
            positions.push(position);
            let turn = self.forward.rotation();
            let scale = self.model.nodes[0].rest.scale;
            Affine3A::from_scale_rotation_translation(
                scale,
                turn * frame(part.bone) * part.axes,
                turn * position * self.unit,
            )
        });
        placed.collect()
    }

    fn local(&self, placed: &[Affine3A], part: usize) -> Transform {
        let parent =
            self.parts[part].parent.map_or(self.model.nodes[0].rest.to_affine(), |parent| placed[parent]);
        decompose(parent.inverse() * placed[part])
    }

    /// In model units.
    pub fn leg_length(&self) -> f32 {
        (self.lengths.thigh + self.lengths.shin) * self.unit
    }

    /// How far through its step, which lasts a second, a foot is. It is planted in the first 0.6.
    pub fn phase(side: Side, time: f32) -> f32 {
        (time + 0.5 * side as u8 as f32).fract()
    }

    /// The model with a clip in which it walks one leg length a second, swinging bent arms.
    pub fn walking(&self) -> Model {
        let Lengths { thigh, shin, .. } = self.lengths;
        let leg = thigh + shin;
        let pose = |time: f32| {
            let frame = |bone| match bone {
                Bone::UpperLeg(side) | Bone::LowerLeg(side) => {
                    let phase = Self::phase(side, time);
                    let swing = ((phase - 0.6) / 0.4).max(0.0);
                    let ahead = leg * (0.3 - phase + swing * swing * (3.0 - 2.0 * swing));
                    let below = leg * (0.91 - 0.15 * (PI * swing).sin());
                    let reach = ahead.hypot(below);
                    let corner = |own: f32, other: f32| {
                        ((own * own + reach * reach - other * other) / (2.0 * own * reach)).acos()
                    };
                    let bend =
                        if bone == Bone::UpperLeg(side) { corner(thigh, shin) } else { -corner(shin, thigh) };
                    Quat::from_rotation_x(-ahead.atan2(below) - bend)
                }
                Bone::UpperArm(side) | Bone::LowerArm(side) | Bone::Hand(side) => {
                    let elbow = if bone == Bone::UpperArm(side) { 0.0 } else { 0.7 };
                    let swing = Quat::from_rotation_x(0.5 * (TAU * Self::phase(side, time)).cos() - elbow);
                    swing * Quat::from_rotation_z(-PI / 2.0 * side.outward().x)
                }
                _ => Quat::IDENTITY,
            };
            self.place(self.standing_pelvis() + vec3(0.0, -0.09, time) * leg, frame)
        };
        let keys = Keys::with_times(&[], (0..=120).map(|key| key as f32 / 120.0 * WALK_SECONDS));
        let tracks = (0..self.parts.len())
            .flat_map(|part| keys.transform_tracks(part + 1, |time| self.local(&pose(time), part)));
        let clip = Clip { name: "walk".into(), duration: WALK_SECONDS, tracks: tracks.collect() };
        Model { clips: vec![clip], ..self.model.clone() }
    }
}

/// As a file of clips has it: without a skin, and saved at `seconds` of its first clip.
pub fn saved_at(mut model: Model, seconds: f32) -> Model {
    let pose = Pose::sample(&model, &model.clips[0], seconds).model_from_nodes(&model);
    for (node, placed) in model.nodes.iter_mut().zip(&pose) {
        node.rest =
            decompose(node.parent.map_or(Affine3A::IDENTITY, |parent| pose[parent].inverse()) * *placed);
    }
    model.nodes.pop();
    Model { nodes: model.nodes, clips: model.clips, ..Model::default() }
}
