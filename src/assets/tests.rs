//! Compares baked characters, posed by the SIMD kernel, with the plain evaluator.

use std::path::Path;

use fearless_simd::Level;
use glam::Vec3;

use super::random_model::{random_model, random_rigid_model};
use super::*;
use crate::animation::{Cell, PoseRequest, Poser, Sample};
use crate::model::{AlphaMode, Material, Model, Pose, PosedPrimitive, Primitive};
use crate::random::Random;
use crate::simd::levels;

/// A fraction of the model's size.
const TOLERANCE: f32 = 5e-4;

/// An asset, with the model that the plain evaluator needs.
pub(super) struct Baked {
    asset: CharacterAsset,
    pub model: Model,
}

impl std::ops::Deref for Baked {
    type Target = CharacterAsset;

    fn deref(&self) -> &CharacterAsset {
        &self.asset
    }
}

pub(super) fn bake(model: Model) -> Baked {
    let (asset, model) = super::bake(BakeInput::new("test", model), &mut Default::default()).unwrap();
    Baked { asset, model }
}

fn citizen() -> Model {
    crate::import::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/cast/citizen.glb")).unwrap()
}

/// The rest pose, one clip, or a blend of up to three.
pub(super) fn random_request(model: &Model, random: &mut Random) -> PoseRequest {
    let mut clips: Vec<Sample> = (0..random.below(4))
        .map(|_| {
            let index = random.below(model.clips.len());
            let seconds = random.between(-0.1, 1.1) * model.clips[index].duration;
            Sample { index, seconds, weight: random.between(0.2, 1.0) }
        })
        .collect();
    let total: f32 = clips.iter().map(|sample| sample.weight).sum();
    clips.iter_mut().for_each(|sample| sample.weight /= total);
    PoseRequest { clips, ..PoseRequest::default() }
}

fn plain(model: &Model, request: &PoseRequest) -> Vec<PosedPrimitive> {
    let sampled = |sample: &Sample| {
        let clip = &model.clips[sample.index];
        (Pose::sample(model, clip, sample.seconds.clamp(0.0, clip.duration)), sample.weight)
    };
    let poses: Vec<_> = request.clips.iter().map(sampled).collect();
    if poses.is_empty() { Pose::rest(model) } else { Pose::blend(&poses) }.deform(model)
}

/// Poses `count` random requests side by side, and checks each one's vertices and bounds.
pub(super) fn assert_poses_as_plain(character: &Baked, level: Level, count: usize, seed: u64) {
    let model = &character.model;
    let skeleton_lod = &character.lods[0].skeleton;
    let bounds = &character.bounds;
    let mut random = Random::new(seed);
    let requests: Vec<PoseRequest> = (0..count).map(|_| random_request(model, &mut random)).collect();
    let poses = Poser::with_level(level).pose_all(&character.rig, skeleton_lod, &requests);
    for (request, pose) in requests.iter().zip(poses.chunks(skeleton_lod.texels())) {
        let found = character.primitives(&character.skin(pose), OutfitChoices::default());
        let expected = plain(model, request);
        assert_eq!(found.len(), expected.len());
        let mut normal_errors = Vec::new();
        for (found, expected) in found.iter().zip(&expected) {
            assert_eq!(found.positions.len(), expected.positions.len());
            for (ours, theirs) in found.positions.iter().zip(&expected.positions) {
                let error = ours.distance(*theirs) / bounds.size();
                assert!(error < TOLERANCE, "seed {seed}, {level:?}: off by {error} in {request:?}");
                let radius = bounds.radius_with(0.0);
                assert!(
                    theirs.distance(Vec3::Y * bounds.center_height) <= radius,
                    "seed {seed}: out of bounds"
                );
            }
            normal_errors.extend(found.normals.iter().zip(&expected.normals).map(|(a, b)| a.distance(*b)));
        }
        // Where eight random joints nearly cancel, a normal has no stable direction.
        normal_errors.sort_by(f32::total_cmp);
        let usual = normal_errors[normal_errors.len() * 9 / 10];
        assert!(usual < 0.01, "seed {seed}, {level:?}: normals are off by {usual}");
    }
}

#[test]
fn random_rigs_pose_as_the_plain_evaluator_does_on_every_instruction_set() {
    let mut paths = std::collections::HashSet::new();
    for seed in 0..24 {
        let character = bake(random_model(seed));
        paths.extend(character.rig.palette.iter().map(|entry| entry.uniform_scale.map(|scale| scale == 1.0)));
        levels().into_iter().for_each(|level| assert_poses_as_plain(&character, level, 21, seed));
    }
    assert_eq!(paths.len(), 3, "palette entries that translate, that also scale, and that do more");
}

#[test]
fn the_citizen_poses_as_the_plain_evaluator_does() {
    let character = bake(citizen());
    levels().into_iter().for_each(|level| assert_poses_as_plain(&character, level, 43, 1));
}

#[test]
fn a_pose_does_not_depend_on_its_lane_or_its_neighbours() {
    for character in [random_model(3), random_rigid_model(3)].map(bake) {
        let mut random = Random::new(0);
        let skeleton_lod = &character.lods[0].skeleton;
        let requests: Vec<PoseRequest> =
            (0..37).map(|_| random_request(&character.model, &mut random)).collect();
        for level in levels() {
            let pose_all =
                |requests| Poser::with_level(level).pose_all(&character.rig, skeleton_lod, requests);
            for (request, pose) in requests.chunks(1).zip(pose_all(&requests).chunks(skeleton_lod.texels())) {
                assert_eq!(
                    bytemuck::cast_slice::<Cell, u32>(pose),
                    bytemuck::cast_slice::<Cell, u32>(&pose_all(request))
                );
            }
        }
    }
}

#[test]
fn every_node_can_be_found_on_demand() {
    let models = (0..8).flat_map(|seed| [(seed, random_model(seed)), (seed, random_rigid_model(seed))]);
    for ((seed, model), level) in models.zip(levels().into_iter().cycle()) {
        let character = bake(model);
        let mut poser = Poser::with_level(level);
        let model = &character.model;
        let request = PoseRequest::of_clip(1, 0.3);
        let expected = Pose::sample(model, &model.clips[1], 0.3).model_from_nodes(model);
        for (node, expected) in expected.into_iter().enumerate() {
            let found = character.model_from_node(&mut poser, &request, node);
            let error = found.translation.distance(expected.translation) / character.bounds.size();
            assert!(error < TOLERANCE, "seed {seed}: node {node} is off by {error}");
            let axis_error = 1e-2 * expected.matrix3.x_axis.length();
            assert!(found.matrix3.abs_diff_eq(expected.matrix3, axis_error), "seed {seed}: node {node}");
        }
    }
}

#[test]
fn morphs_take_memory_only_for_the_vertices_that_they_move() {
    let character = bake(citizen());
    let primitives = character.model.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let moved: usize = primitives.clone().flat_map(|primitive| &primitive.targets).map(Vec::len).sum();
    let pairs: usize = primitives.map(|primitive| primitive.positions.len() * primitive.targets.len()).sum();
    assert!(moved * 2 < pairs);
    // Two texels a delta, and a header for each vertex that has any.
    assert!(character.geometry.deltas.len() <= 3 * moved + 1);
}

#[test]
fn coarser_lods_have_fewer_triangles_and_use_only_their_own_palette_entries() {
    for character in [bake(citizen()), bake(random_model(5))] {
        let triangles = |lod: &super::Lod| -> usize {
            lod.meshes.iter().flatten().map(|submesh| submesh.indices.len() / 3).sum()
        };
        for pair in character.lods.windows(2) {
            assert!(pair[1].error > pair[0].error && triangles(&pair[1]) <= triangles(&pair[0]));
            assert!(pair[1].skeleton.joints <= pair[0].skeleton.joints);
        }
        for lod in &character.lods {
            let indices = lod.meshes.iter().flatten().flat_map(|submesh| submesh.indices.clone());
            for index in indices.map(|at| character.geometry.indices[at as usize]) {
                let vertex = character.geometry.vertices[index as usize];
                assert!(vertex.influences().count() <= lod.influences);
                assert!(vertex.influences().all(|(entry, _)| entry < lod.skeleton.palette_len));
            }
        }
        let last = character.lods.last().unwrap();
        assert!(last.is_proxy && (4..=100).contains(&triangles(last)), "{} triangles", triangles(last));
    }
}

#[test]
fn a_shared_palette_is_the_pose_of_its_frame() {
    let character = bake(citizen());
    let texels = character.lods[0].skeleton.palette_texels();
    for (index, clip) in character.clips.iter().enumerate() {
        for progress in [0.0, 0.37, 0.999] {
            let address_at = |level| {
                let progress = (progress * 2f32.powi(32)) as u32;
                fearless_simd::dispatch!(level, simd => {
                    character.shared.addresses(index, fearless_simd::SimdFrom::simd_from(simd, progress))[0] as usize
                })
            };
            let address = address_at(fearless_simd::Level::new());
            assert!(crate::simd::levels().into_iter().all(|level| address_at(level) == address));
            let mut own = character.pose(&PoseRequest::of_clip(index, progress * clip.duration));
            let exact = character.skin(&own);
            own[..texels].copy_from_slice(&character.shared.texels[address..][..texels]);
            let errors = character.skin(&own).into_iter().zip(exact).map(|(a, b)| a[0].distance(b[0]));
            let worst = errors.fold(0.0, f32::max);
            assert!(worst <= character.shared.clips[index].error * 1.5 + 1e-4, "{}: {worst}", clip.name);
        }
    }
}

#[test]
fn a_model_made_of_cards_keeps_its_coverage_at_every_lod() {
    let mut cards = Primitive { material: Some(0), ..Primitive::default() };
    let mut random = Random::new(1);
    for card in 0..300 {
        let corner = Vec3::from([(); 3].map(|()| random.unit()));
        cards.positions.extend([Vec3::ZERO, Vec3::X, Vec3::Y].map(|side| corner + side * 0.04));
        cards.indices.extend(card * 3..card * 3 + 3);
    }
    let material = Material { alpha: AlphaMode::Mask { cutoff: 0.5 }, ..Material::default() };
    let mut model = Model { materials: vec![material], ..Model::default() };
    assemble::fixtures::add_prop(&mut model, "feathers", None, Default::default(), cards);
    let character = bake(model);
    let area = |lod: usize| -> f32 {
        let Geometry { vertices, indices, .. } = &*character.geometry;
        let own = character.submeshes(lod, 0).iter().flat_map(|submesh| submesh.indices.clone().step_by(3));
        let corners = |first: u32| {
            [0, 1, 2].map(|at| Vec3::from(vertices[indices[(first + at) as usize] as usize].position))
        };
        own.map(corners).map(|[a, b, c]| (b - a).cross(c - a).length()).sum()
    };
    assert!(character.lods.len() > 1);
    assert!((1..character.lods.len()).all(|lod| area(lod) > 0.69 * area(0)));
}
