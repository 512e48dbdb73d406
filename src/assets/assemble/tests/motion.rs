use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Quat, Vec2, Vec3, vec2, vec3};

use crate::assets::assemble::fixtures::*;
use crate::assets::assemble::{Feet, RootMotion, extract_root_motion};
use crate::model::{Clip, Influences, Model, Pose, Track, Transform};

fn times() -> Vec<f32> {
    (0..=240).map(|key| key as f32 / 120.0).collect()
}

/// The transform that a constant velocity and yaw rate give after `time`, integrated in small steps as a
/// check on the closed form.
fn integrate((velocity, yaw_rate): (Vec2, f32), time: f32) -> Affine3A {
    let step = f64::from(time) / 1000.0;
    let half_rotation = glam::DAffine3::from_rotation_y(f64::from(yaw_rate) * step / 2.0);
    let stride = glam::DAffine3::from_translation(vec3(velocity.x, 0.0, velocity.y).as_dvec3() * step);
    (0..1000)
        .fold(glam::DAffine3::IDENTITY, |place, _| place * half_rotation * stride * half_rotation)
        .as_affine3a()
}

fn sway(time: f32) -> Vec3 {
    vec3(0.05 * (PI * time).sin(), 1.0 + 0.03 * (TAU * time).cos(), 0.1)
}

/// A two-second clip in which the hips sway and bob along an arc, under a rotated and scaled armature.
fn walking(velocity: (Vec2, f32)) -> Model {
    let armature =
        Transform { rotation: Quat::from_rotation_x(1.5), scale: Vec3::splat(0.01), ..Default::default() };
    let mut model = Biped { armature, ..BIPED }.build();
    let path: Vec<Affine3A> = times().into_iter().map(|time| integrate(velocity, time)).collect();
    let place =
        |(at, time): (&Affine3A, f32)| (armature.to_affine().inverse() * *at).transform_point3(sway(time));
    let rotation = |at| armature.rotation.inverse() * Quat::from_affine3a(at).normalize();
    let tracks = vec![
        translations(1, &times(), &path.iter().zip(times()).map(place).collect::<Vec<_>>()),
        rotations(1, &times(), &path.iter().map(rotation).collect::<Vec<_>>()),
    ];
    model.clips.push(Clip { duration: 2.0, tracks, ..Default::default() });
    model
}

#[track_caller]
fn assert_replays(stripped: &Model, motion: &RootMotion, original: &Model) {
    let duration = original.clips[0].duration;
    for time in TIMES.map(|share| share * duration) {
        let travel = motion.travel(1.0, 1.0) / duration;
        let world_from_model = integrate((travel.truncate(), travel.z), time);
        for (ours, theirs) in
            posed(stripped, time)[0].positions.iter().zip(&posed(original, time)[0].positions)
        {
            assert_near(world_from_model.transform_point3(*ours), *theirs);
        }
    }
}

#[test]
fn travel_and_turn_leave_the_clip_and_sway_and_bob_stay() {
    for velocity in [(vec2(0.0, 1.4), 0.0), (vec2(0.3, 1.0), 0.6), (vec2(0.0, 1.0), -2.2), (Vec2::ZERO, 0.8)]
    {
        let original = walking(velocity);
        let mut model = original.clone();
        let motion = extract_root_motion(&mut model, 0).unwrap();
        assert_near(motion.travel(1.0, 1.0) / 2.0, velocity.0.extend(velocity.1));
        assert_near(
            motion.placement(1.0).to_affine().translation.into(),
            integrate(velocity, 2.0).translation.into(),
        );
        for time in [0.0, 0.5, 1.25, 2.0] {
            assert_near(model_from_nodes(&model, time)[1].translation.into(), sway(time));
        }
        assert_same_vertices(&posed(&model, 2.0), &posed(&model, 0.0));
        assert_replays(&model, &motion, &original);
    }
}

#[test]
fn feet_beside_the_hips_replay_as_they_were_whether_moving_or_planted() {
    let mut original = BIPED.dancing();
    let foot = bone(&original, "foot.l");
    let planted = bone(&original, "foot.r");
    original.nodes[foot].parent = Some(0);
    original.nodes[planted].parent = Some(0);
    original.clips[0].tracks.retain(|track| track.node < planted);
    original.clips[0].tracks.push(translations(foot, &[0.0, 1.0], &[Vec3::ZERO, Vec3::Z * 2.0]));
    let mut model = original.clone();
    let motion = extract_root_motion(&mut model, 0).unwrap();
    assert!(motion.placement(1.0).position.y > 1.9);
    assert_replays(&model, &motion, &original);
}

#[test]
fn a_take_that_waits_walks_turns_and_stops_stays_in_place_and_replays() {
    let mut original = BIPED.build();
    let times = [0.0, 2.0, 5.0, 5.5, 8.0, 10.0];
    let places = [(0.0, 0.0), (0.0, 0.0), (0.0, 4.0), (0.0, 4.0), (3.0, 4.0), (3.0, 4.0)]
        .map(|(x, z)| vec3(x, 1.0, z));
    let turns = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0].map(|quarters| Quat::from_rotation_y(quarters * PI / 2.0));
    let tracks = vec![translations(1, &times, &places), rotations(1, &times, &turns)];
    original.clips.push(Clip { duration: 10.0, tracks, ..Default::default() });
    let mut model = original.clone();
    let motion = extract_root_motion(&mut model, 0).unwrap();

    // Two cycles, in steps as a crowd takes them.
    let mut world_from_model = Affine3A::IDENTITY;
    for step in 1..=1200 {
        let progress = (step % 600) as f32 / 600.0;
        let travel = motion.travel(progress, 1.0 / 600.0);
        world_from_model *= integrate((travel.truncate(), travel.z), 1.0);
        let hips = Vec3::from(model_from_nodes(&model, progress * 10.0)[1].translation);
        assert!(hips.distance(Vec3::Y) < 0.15, "{hips} at step {step}");
        if step < 600 {
            let expected = model_from_nodes(&original, progress * 10.0)[1].translation;
            assert!(
                world_from_model.transform_point3(hips).distance(expected.into()) < 5e-3,
                "at step {step}"
            );
        }
    }
    assert!(world_from_model.translation.distance(vec3(7.0, 0.0, 1.0).into()) < 0.01);
}

#[test]
fn a_lunge_with_a_whole_spin_keeps_the_spin() {
    let mut original = BIPED.build();
    let spin = [0.0, 1.0, 2.0, 3.0].map(|third| Quat::from_rotation_y(third * TAU / 3.0));
    let tracks = vec![
        rotations(1, &[0.0, 0.3, 0.6, 1.0], &spin),
        translations(1, &[0.0, 1.0], &[Vec3::Y, Vec3::Y + Vec3::Z]),
    ];
    original.clips.push(Clip { duration: 1.0, tracks, ..Default::default() });
    let mut model = original.clone();
    let motion = extract_root_motion(&mut model, 0).unwrap();
    assert_eq!(motion.travel(1.0, 1.0), Vec3::Y);
    assert_replays(&model, &motion, &original);
}

#[test]
fn a_hand_that_ends_elsewhere_is_not_root_motion() {
    let mut model = BIPED.dancing();
    model.clips[0].tracks.retain(|track| track.node != 1);
    let before = Pose::sample(&model, &model.clips[0], 0.7);
    assert_eq!(extract_root_motion(&mut model, 0), None);
    assert_eq!(Pose::sample(&model, &model.clips[0], 0.7), before);
}

fn ground_speed(model: &Model, clip: usize) -> f32 {
    Feet::new(model).ground_speed(&model.clips[clip])
}

/// Each of `limbs` slides back along the ground at `speed` for `stance` of a second, then arcs forward.
fn gait(limbs: &[&str], speed: f32, stance: f32) -> Model {
    let mut model = BIPED.build();
    let step = |(number, name): (usize, &&str)| -> Track {
        let place = |time: f32| {
            let phase = (time + number as f32 / limbs.len() as f32).fract();
            let swing = ((phase - stance) / (1.0 - stance)).max(0.0);
            vec3(0.0, 0.1 + 0.2 * (PI * swing).sin(), speed * (stance * swing - phase.min(stance)))
        };
        translations(bone(&model, name), &times(), &times().into_iter().map(place).collect::<Vec<_>>())
    };
    let tracks: Vec<Track> = limbs.iter().enumerate().map(step).collect();
    tracks.iter().for_each(|track| model.nodes[track.node].parent = Some(0));
    for influences in &mut model.meshes[0].primitives[0].influences {
        *influences = Influences::rigid(influences.joints[0]);
    }
    model.clips.push(Clip { duration: 1.0, tracks, ..Default::default() });
    model
}

#[test]
fn ground_speed_is_that_of_the_planted_feet() {
    let legs = ["foot.l", "foot.r", "hand.l", "hand.r"];
    for (legs, speed, stance) in
        [(&legs[..2], 1.3, 0.6), (&legs[..2], 4.0, 0.2), (&legs, 2.0, 0.4), (&legs, -0.8, 0.7)]
    {
        let found = ground_speed(&gait(legs, speed, stance), 0);
        assert!((found - speed).abs() < 1e-3, "{found} for {speed}");
    }
}

#[test]
fn an_idle_and_a_single_pose_have_no_ground_speed() {
    assert_eq!(ground_speed(&gait(&["foot.l", "foot.r"], 0.01, 0.6), 0), 0.0);
    let mut pose = BIPED.dancing();
    pose.clips[0].duration = 0.0;
    assert_eq!(ground_speed(&pose, 0), 0.0);
}

#[test]
fn a_long_prop_that_reaches_below_the_feet_does_not_change_the_ground_speed() {
    let mut model = gait(&["foot.l", "foot.r"], 1.3, 0.6);
    model.humanoid = crate::assets::assemble::humanoid::find_humanoid(&BIPED.build(), &[]);
    let pike = Transform { scale: Vec3::splat(-300.0), ..Transform::IDENTITY };
    add_prop(&mut model, "pike", Some(6), pike, triangle());
    assert!((ground_speed(&model, 0) - 1.3).abs() < 1e-3);
}
