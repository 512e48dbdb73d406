//! Writes two heavy scenes to measure: `cargo run --release --example studio [FOLDER]`.
//!
//! `studio.toml` has a character of production weight, and `rigs.toml` 200 crowds over 20 rigs.
//! Their bodies are tubes: it is the counts that matter here.

use std::error::Error;
use std::f32::consts::TAU;
use std::fmt::Write;
use std::path::PathBuf;

use glam::{Quat, Vec3, vec3};
use throng::internal::model::*;

const SLOTS: [&str; 6] = ["head", "torso", "arms", "hands", "legs", "feet"];
const OPTIONS: usize = 3;
const TRIANGLES: usize = 15_000;
const MORPHS: usize = 52;
const ACTIVE_MORPHS: usize = 10;
const KEYS_PER_SECOND: f32 = 30.0;
const BLEND: &str = "play = { Sway = 0.6, Swing = 0.4 }";

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).map_or("target/studio".into(), PathBuf::from);
    std::fs::create_dir_all(&folder)?;

    std::fs::write(folder.join("studio.glb"), glb(&character(20, 0.0, OPTIONS, TRIANGLES, MORPHS))?)?;
    let mut studio = String::from("version = 1\n\n[characters.actor]\nmodel = \"studio.glb\"\n");
    for slot in SLOTS {
        let options: Vec<_> = (0..OPTIONS).map(|option| format!("studio.glb#{slot}{option}")).collect();
        writeln!(studio, "slots.{slot} = {options:?}")?;
    }
    writeln!(studio, "\n[[crowds]]\ncount = 20000\n{BLEND}")?;
    for morph in 0..ACTIVE_MORPHS {
        writeln!(studio, "morphs.shape{} = [0.1, 1.0]", morph * MORPHS / ACTIVE_MORPHS)?;
    }
    std::fs::write(folder.join("studio.toml"), studio)?;

    let mut rigs = String::from("version = 1\n");
    for rig in 0..20 {
        std::fs::write(folder.join(format!("rig{rig}.glb")), glb(&character(rig, rig as f32, 1, 2000, 0))?)?;
        writeln!(rigs, "characters.rig{rig}.model = \"rig{rig}.glb\"")?;
    }
    for crowd in 0..200 {
        let rig = crowd % 20;
        let center = [crowd % 14 * 20, crowd / 14 * 20];
        writeln!(
            rigs,
            "\n[[crowds]]\ncharacter = \"rig{rig}\"\ncount = 100\nlayout.center = {center:?}\n{BLEND}"
        )?;
    }
    std::fs::write(folder.join("rigs.toml"), rigs)?;
    println!("wrote studio.toml and rigs.toml in {}", folder.display());
    Ok(())
}

/// A biped of `25 + 2 * finger_joints` joints, each of which moves vertices and is keyed in both clips.
fn character(finger_joints: usize, variation: f32, options: usize, triangles: usize, morphs: usize) -> Model {
    let (mut model, slot_of_joints) = skeleton(finger_joints);
    let model_from_joints = Pose::rest(&model).model_from_nodes(&model);
    let joints = model_from_joints.iter().enumerate();
    let joints = joints.map(|(node, matrix)| Joint { node, joint_from_mesh: matrix.inverse() });
    model.skins.push(Skin { name: "body".into(), joints: joints.collect() });
    model.clips =
        [("Sway", 1.2), ("Swing", 0.9)].map(|(name, seconds)| clip(&model, name, seconds, variation)).into();

    for (slot, option) in SLOTS.into_iter().flat_map(|slot| (0..options).map(move |option| (slot, option))) {
        let bones: Vec<usize> =
            (0..slot_of_joints.len()).filter(|&joint| slot_of_joints[joint] == slot).collect();
        let mut primitive = Primitive::default();
        for (index, &joint) in bones.iter().enumerate() {
            let bands = triangles / SLOTS.len() / (2 * SIDES);
            let own = bands * (index + 1) / bones.len() - bands * index / bones.len();
            let end = model_from_joints[joint].translation.into();
            let parent = model.nodes[joint].parent.unwrap_or(0);
            let start = end - model.nodes[joint].rest.translation.clamp_length_max(0.45);
            add_tube(
                &mut primitive,
                [(start, parent), (end, joint)],
                own.max(1),
                0.25 + 0.03 * option as f32,
            );
        }
        let morphs = if slot == "head" { morphs } else { 0 };
        primitive.targets = (0..morphs).map(|morph| bulge(&primitive, morph)).collect();
        let name = format!("{slot}{option}");
        let target_names = (0..morphs).map(|n| format!("shape{n}")).collect();
        let mesh = Some(model.meshes.len());
        let weights = vec![0.0; morphs];
        model.nodes.push(Node { name, mesh, skin: Some(0), weights, ..Node::default() });
        model.meshes.push(Mesh { primitives: vec![primitive], target_names, ..Mesh::default() });
    }
    model
}

/// The joints, and for each joint the wardrobe slot whose parts cover it.
fn skeleton(finger_joints: usize) -> (Model, Vec<&'static str>) {
    let mut model = Model::default();
    let mut slots = Vec::new();
    let mut chain = |mut parent: Option<usize>, slot, steps: &[Vec3]| {
        for &translation in steps {
            let rest = Transform { translation, ..Transform::IDENTITY };
            model.nodes.push(Node { name: format!("joint{}", slots.len()), parent, rest, ..Node::default() });
            parent = Some(slots.len());
            slots.push(slot);
        }
        parent
    };
    let hips = chain(None, "torso", &[Vec3::Y]);
    let chest = chain(hips, "torso", &[Vec3::Y * 0.15; 3]);
    chain(chest, "head", &[Vec3::Y * 0.12; 3]);
    for side in [1.0, -1.0] {
        let wrist = chain(chest, "arms", &[0.08, 0.12, 0.28].map(|length| Vec3::X * side * length));
        let hand = chain(wrist, "hands", &[Vec3::X * side * 0.25]);
        for (finger, joints) in vec![(); finger_joints].chunks(4).enumerate() {
            chain(hand, "hands", &vec![vec3(side * 0.03, 0.0, (finger as f32 - 2.0) * 0.01); joints.len()]);
        }
        let ankle = chain(hips, "legs", &[vec3(side * 0.1, -0.05, 0.0), Vec3::Y * -0.44, Vec3::Y * -0.42]);
        chain(ankle, "feet", &[vec3(0.0, -0.05, 0.12), Vec3::Z * 0.08]);
    }
    (model, slots)
}

fn clip(model: &Model, name: &str, duration: f32, variation: f32) -> Clip {
    let spans = (duration * KEYS_PER_SECOND).round();
    let track = |node, property, value: &dyn Fn(f32) -> Vec<f32>| {
        let phases = (0..=spans as u32).map(|key| key as f32 / spans);
        let times = phases.clone().map(|phase| phase * duration);
        let values = phases.flat_map(|phase| value(phase * TAU));
        Track {
            node,
            property,
            interpolation: Interpolation::Linear,
            times: times.collect(),
            values: values.collect(),
        }
    };
    let rotations = (0..model.nodes.len()).map(|node| {
        let shift = node as f32 * duration + variation;
        let scaled_axis =
            |angle: f32| vec3((angle + shift).sin(), (angle + 2.0 * shift).cos(), angle.sin()) * 0.15;
        track(node, Property::Rotation, &|angle| Quat::from_scaled_axis(scaled_axis(angle)).to_array().into())
    });
    let bob = track(0, Property::Translation, &|angle| vec![0.0, 1.0 + 0.03 * (2.0 * angle).sin(), 0.0]);
    Clip { name: name.into(), duration, tracks: rotations.chain([bob]).collect() }
}

const SIDES: usize = 10;

/// `girth` is the tube's radius as a fraction of its length.
fn add_tube(
    primitive: &mut Primitive,
    [(start, parent), (end, joint)]: [(Vec3, usize); 2],
    bands: usize,
    girth: f32,
) {
    let (across, up) = (end - start).normalize().any_orthonormal_pair();
    let first = primitive.positions.len();
    for (ring, side) in (0..=bands).flat_map(|ring| (0..SIDES).map(move |side| (ring, side))) {
        let along = ring as f32 / bands as f32;
        let (sin, cos) = (side as f32 / SIDES as f32 * TAU).sin_cos();
        let normal = across * cos + up * sin;
        let radius = girth * start.distance(end) * (0.6 + along * (1.0 - along));
        primitive.positions.push(start.lerp(end, along) + normal * radius);
        primitive.normals.push(normal);
        let share = along * along / 2.0;
        primitive
            .influences
            .extend(Influences::from_pairs([(parent as u16, 1.0 - share), (joint as u16, share)]));
        if ring < bands {
            let [a, b] = [side, (side + 1) % SIDES].map(|side| (first + ring * SIDES + side) as u32);
            primitive.indices.extend([a, b, b + SIDES as u32, a, b + SIDES as u32, a + SIDES as u32]);
        }
    }
}

/// A target that moves a third of the vertices, as a face's do.
fn bulge(primitive: &Primitive, morph: usize) -> Vec<Delta> {
    let third = primitive.positions.len() / 3;
    let first = 2 * third * morph / MORPHS;
    let delta = |vertex: usize| {
        let height = ((vertex - first) as f32 / third as f32 * TAU / 2.0).sin() * 0.004 + 0.0005;
        Delta { vertex: vertex as u32, position: primitive.normals[vertex] * height, ..Delta::default() }
    };
    (first..first + third).map(delta).collect()
}
