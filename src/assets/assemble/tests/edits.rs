use glam::{Quat, Vec3};

use crate::assets::assemble::edit::{close_loop, long_lead_in, trim};
use crate::assets::assemble::fixtures::*;
use crate::assets::assemble::test_rigs::TestRig;
use crate::assets::assemble::{apply_visibility, face_forward, mirror};
use crate::model::{Bone, Clip, Model, Track};

fn walker(seed: u64) -> Model {
    let rig = TestRig::new(seed);
    let mut model = Model { humanoid: rig.bones.clone(), ..rig.walking() };
    face_forward(&mut model, rig.forward);
    model
}

/// Every bone from the hips, as a share of their height.
fn shape(model: &Model, time: f32) -> impl Fn(Bone) -> Vec3 {
    let placed = model_from_nodes(model, time);
    let at = move |bone| Vec3::from(placed[model.humanoid.get(bone).unwrap()].translation);
    move |bone| (at(bone) - at(Bone::Hips)) / at(Bone::Hips).y
}

#[test]
fn a_trimmed_clip_has_the_same_poses_and_starts_at_home() {
    let original = walker(3);
    let mut model = original.clone();
    trim(&mut model, 0, 0.71, Some(1.9)).unwrap();
    assert!((model.clips[0].duration - 1.19).abs() < 1e-6);
    for (time, (bone, _)) in
        TIMES.into_iter().flat_map(|time| original.humanoid.iter().map(move |it| (time, it)))
    {
        assert_near(shape(&model, time)(bone), shape(&original, time + 0.71)(bone));
    }
    let hips = model_from_nodes(&model, 0.0)[1].translation;
    assert!(hips.z.abs() < 1e-3 * hips.y, "{hips}");
    let refusal = trim(&mut model, 0, 0.0, Some(3.0)).unwrap_err().to_string();
    assert!(refusal.contains("past the end of clip `walk`"), "{refusal}");
}

#[test]
fn a_mirrored_clip_has_each_bone_at_the_image_of_its_twin() {
    for original in (0..9).map(walker) {
        let mut model = original.clone();
        mirror(&mut model, 0);
        for (time, (bone, _)) in
            TIMES.into_iter().flat_map(|time| original.humanoid.iter().map(move |it| (time, it)))
        {
            assert_near(shape(&model, time)(bone), shape(&original, time)(bone.mirrored()).reflect(Vec3::X));
        }
    }
}

#[test]
fn a_closed_loop_ends_in_its_first_pose_and_keeps_its_travel() {
    let mut model = walker(4);
    trim(&mut model, 0, 0.0, Some(1.15)).unwrap();
    let before = model.clone();
    close_loop(&mut model, 0);
    for (bone, _) in model.humanoid.iter() {
        assert_near(shape(&model, 1.15)(bone), shape(&before, 0.0)(bone));
    }
    let [found, expected] = [&model, &before].map(|model| model_from_nodes(model, 1.15)[1].translation.z);
    assert!((found / expected - 1.0).abs() < 1e-3);
}

#[test]
fn only_a_long_wait_before_the_first_motion_is_a_lead_in() {
    let waiting = |seconds: f32, duration: f32| {
        let keys = [Quat::IDENTITY, Quat::from_rotation_x(0.01), Quat::from_rotation_x(1.0)];
        long_lead_in(&Clip {
            duration,
            tracks: vec![rotations(0, &[0.0, seconds, duration], &keys)],
            ..Clip::default()
        })
    };
    assert_eq!([waiting(5.0, 8.0), waiting(1.0, 2.5), waiting(3.0, 60.0)], [Some(5.0), None, None]);
}

#[test]
fn a_hidden_mesh_is_left_out_and_a_switched_one_collapses_while_hidden() {
    let original = BIPED.dancing();
    let mut model = original.clone();
    let body = model.nodes.len() - 1;
    let prop = add_prop(&mut model, "prop", Some(2), askew(), triangle());
    model.nodes[prop].is_hidden = true;
    model.clips[0].tracks.push(Track::visibility(body, [(0.0, true), (0.5, false)]));
    apply_visibility(&mut model).unwrap();
    assert_same_vertices(&posed(&model, 0.49), &posed(&original, 0.49));
    let hidden = posed(&model, 0.5).remove(0).positions;
    hidden.iter().for_each(|&position| assert_near(position, hidden[0]));
}
