//! Which rigs get rigid palettes, and that those are the matrices that they replace.

use std::f32::consts::PI;

use glam::{Affine3A, Quat, Vec3};

use super::assemble::fixtures::{BIPED, bone, rotations};
use super::random_model::random_rigid_model;
use super::tests::{assert_poses_as_plain, bake, random_request};
use crate::animation::{PaletteFormat, PoseRequest, Poser};
use crate::model::{Interpolation, Model, Property, Track};
use crate::random::Random;
use crate::simd::levels;

fn is_rigid(model: Model) -> bool {
    matches!(bake(model).rig.palette_format(), PaletteFormat::Rigid { .. })
}

/// The dancing biped, with its spine's scale going from 1 to `scale`.
fn with_keyed_scale(scale: Vec3) -> Model {
    let mut model = BIPED.dancing();
    let track = Track {
        node: bone(&model, "spine"),
        property: Property::Scale,
        interpolation: Interpolation::Linear,
        times: vec![0.0, 1.0],
        values: [Vec3::ONE, scale].map(|scale| scale.to_array()).concat(),
    };
    model.clips[0].tracks.push(track);
    model
}

#[test]
fn random_rigs_with_constant_uniform_scales_are_rigid_and_pose_as_the_plain_evaluator_does() {
    let mut has_rotated_entry = false;
    for seed in 0..24 {
        let character = bake(random_rigid_model(seed));
        let skeleton_lod = &character.lods[0].skeleton;
        assert!(matches!(skeleton_lod.format, PaletteFormat::Rigid { .. }), "seed {seed}");
        assert_eq!(skeleton_lod.palette_texels() * 16, (skeleton_lod.palette_len * 24).next_multiple_of(16));
        has_rotated_entry |= character.rig.palette.iter().any(|entry| entry.uniform_scale.is_none());
        levels().into_iter().for_each(|level| assert_poses_as_plain(&character, level, 21, seed));
    }
    assert!(has_rotated_entry);
}

#[test]
fn rigid_palettes_are_as_precise_as_matrices_at_every_lod() {
    for seed in 0..8 {
        let character = bake(random_rigid_model(seed));
        let mut random = Random::new(seed);
        let requests: Vec<_> = (0..19).map(|_| random_request(&character.model, &mut random)).collect();
        for (lod, level) in character.lods.iter().zip(levels().into_iter().cycle()) {
            let [found, expected] = [&lod.skeleton, &lod.skeleton.in_matrices()].map(|skeleton_lod| {
                let poses = Poser::with_level(level).pose_all(&character.rig, skeleton_lod, &requests);
                let poses = poses.chunks(skeleton_lod.texels());
                poses.flat_map(|pose| skeleton_lod.palette(pose)).collect::<Vec<_>>()
            });
            assert_eq!(found.len(), requests.len() * lod.skeleton.palette_len);
            for (found, expected) in found.into_iter().zip(expected) {
                assert!(found.abs_diff_eq(expected, 1e-5), "seed {seed}: {found} against {expected}");
            }
        }
    }
}

#[test]
fn a_whole_turn_keeps_its_precision_at_every_angle() {
    let mut model = BIPED.build();
    let keys = [0.0, 0.5, 1.0, 1.5, 2.0].map(|half_turns| Quat::from_rotation_y(half_turns * PI));
    let tracks = vec![rotations(0, &[0.0, 1.0, 2.0, 3.0, 4.0], &keys)];
    model.clips = vec![crate::model::Clip { name: "turn".into(), duration: 4.0, tracks }];
    let character = bake(model);
    let skeleton_lod = &character.lods[0].skeleton;
    assert_eq!(skeleton_lod.format, PaletteFormat::Rigid { scale: 1.0 });
    for seconds in [0.0, 1.0, 1.9999, 2.0, 2.0001, 3.0, 4.0] {
        let expected = Affine3A::from_rotation_y(seconds * PI / 2.0);
        for found in skeleton_lod.palette(&character.pose(&PoseRequest::of_clip(0, seconds))) {
            assert!(found.abs_diff_eq(expected, 1e-5), "{found} at {seconds} s");
        }
    }
}

#[test]
fn a_rig_that_stretches_grows_or_mirrors_keeps_its_matrices() {
    for scale in [Vec3::new(1.0, 1.001, 1.0), Vec3::splat(1.001), Vec3::ZERO] {
        assert!(!is_rigid(with_keyed_scale(scale)), "keyed to {scale}");
    }
    for scale in [Vec3::new(1.0, 1.001, 1.0), Vec3::splat(1.001), Vec3::new(-1.0, 1.0, 1.0), Vec3::ZERO] {
        let mut model = BIPED.dancing();
        let spine = bone(&model, "spine");
        model.nodes[spine].rest.scale = scale;
        assert!(!is_rigid(model), "at rest with {scale}");
    }
}

#[test]
fn an_exporters_rounding_is_dropped_even_if_the_mesh_is_far_from_its_origin() {
    let mut model = with_keyed_scale(Vec3::new(1.00002, 0.99998, 1.0));
    let shift = Vec3::splat(100.0);
    let primitives = model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    primitives.flat_map(|primitive| &mut primitive.positions).for_each(|position| *position += shift);
    for (index, joint) in model.skins[0].joints.iter_mut().enumerate() {
        let rounding = Affine3A::from_scale(Vec3::splat(1.0 + 4e-5 * (index % 2) as f32));
        joint.joint_from_mesh = rounding * joint.joint_from_mesh * Affine3A::from_translation(-shift);
    }
    let character = bake(model);
    assert!(matches!(character.rig.palette_format(), PaletteFormat::Rigid { .. }));
    assert_poses_as_plain(&character, fearless_simd::Level::new(), 21, 0);
}
