use glam::{Quat, Vec3, vec3};

use crate::assets::assemble::fixtures::*;
use crate::assets::assemble::{ClipSource, add_clips};
use crate::model::{Clip, Interpolation, Model, Node, Pose, Property, Track, Transform};

fn source(model: &Model) -> ClipSource<'_> {
    ClipSource { model, name: Some("walk"), take: None, retarget: None, bone_map: &[], humanoid: None }
}

fn with_clips(mut target: Model, source: ClipSource) -> Model {
    add_clips(&mut target, &source).unwrap();
    target.validate().unwrap();
    target
}

/// Strips a model to what Mixamo writes for a clip: only bones and takes, with an empty first take.
fn without_mesh(mut model: Model) -> Model {
    model.nodes.pop();
    model.clips.insert(0, Clip { name: "Take 001".into(), ..Default::default() });
    Model { nodes: model.nodes, clips: model.clips, ..Default::default() }
}

fn z_up_centimetres() -> Transform {
    Transform { rotation: Quat::from_rotation_x(-1.5), scale: Vec3::splat(0.01), ..Default::default() }
}

fn place(model: &Model, name: &str, time: f32) -> Vec3 {
    model_from_nodes(model, time)[bone(model, name)].translation.into()
}

#[test]
fn a_clip_plays_the_same_from_a_file_with_other_units_axes_and_prefixes() {
    let scaled = Biped { armature: z_up_centimetres(), ..BIPED };
    let files =
        [Biped { size: 100.0, prefix: "mixamorig1:", ..BIPED }, scaled, Biped { axes: 0.8, ..BIPED }, BIPED];
    for (target, file) in [BIPED, scaled].into_iter().flat_map(|target| files.map(|file| (target, file))) {
        let model = with_clips(target.build(), source(&without_mesh(file.dancing())));
        assert_eq!((model.clips.len(), model.clips[0].name.as_str(), model.repairs.len()), (1, "walk", 0));
        for time in TIMES {
            assert_same_vertices(&posed(&model, time), &posed(&target.dancing(), time));
        }
    }
}

#[test]
fn splines_and_scales_keep_their_keys() {
    let file = |size: f32| {
        let mut model = Biped { size, ..BIPED }.dancing();
        let rows = [Vec3::ZERO, Vec3::Y, Vec3::X, Vec3::Z, Vec3::ONE, Vec3::ZERO].map(|row| row * size);
        let spline =
            Track { interpolation: Interpolation::CubicSpline, ..translations(1, &[0.0, 1.0], &rows) };
        let scale = Track {
            property: Property::Scale,
            ..translations(2, &[0.0, 1.0], &[Vec3::ONE, vec3(1.0, 2.0, 3.0)])
        };
        model.clips[0].tracks.extend([spline, scale]);
        model
    };
    let model = with_clips(BIPED.build(), source(&file(100.0)));
    assert!(model.clips[0].tracks.iter().all(|track| track.times.len() <= 3));
    assert_same_vertices(&posed(&model, 0.3), &posed(&file(1.0), 0.3));
}

#[test]
fn takes_are_named_after_the_file_and_can_be_picked() {
    let mut file = without_mesh(BIPED.dancing());
    file.clips.push(Clip { name: "Armature|jump".into(), duration: 2.0, ..file.clips[1].clone() });
    let names = |source| with_clips(BIPED.build(), source).clips.into_iter().map(|it| (it.name, it.duration));
    assert!(names(source(&file)).eq([("walk/dance".into(), 1.0), ("walk/Armature|jump".into(), 2.0)]));
    assert!(names(ClipSource { take: Some("jump"), ..source(&file) }).eq([("walk".into(), 2.0)]));
    let error =
        add_clips(&mut BIPED.build(), &ClipSource { take: Some("danse"), ..source(&file) }).unwrap_err();
    assert!(error.to_string().contains("did you mean `dance`"), "{error}");
}

#[test]
fn a_moving_root_that_the_target_lacks_is_reported_and_still_carries_the_hips() {
    let mut file = BIPED.dancing();
    file.nodes[0].name = "root".into();
    file.clips[0].tracks.push(rotations(0, &[0.0, 1.0], &[Quat::IDENTITY, Quat::from_rotation_y(1.0)]));
    let model = with_clips(BIPED.build(), source(&file));
    assert_eq!(model.repairs, ["clip `walk` has tracks that match no bone: `root`"]);
    for time in TIMES {
        assert_same_vertices(&posed(&model, time), &posed(&file, time));
    }
}

#[test]
fn a_file_for_another_skeleton_or_without_keys_is_refused() {
    let mut target = BIPED.build();
    let mut file = BIPED.dancing();
    file.nodes[1..].iter_mut().for_each(|node| node.name.insert_str(0, "their_"));
    assert!(add_clips(&mut target, &source(&file)).unwrap_err().to_string().starts_with("no bone matches"));
    let still = BIPED.build();
    assert_eq!(
        add_clips(&mut target, &source(&still)).unwrap_err().to_string(),
        "there is no take with any keys"
    );
    assert!(target.clips.is_empty() && target.repairs.is_empty());
}

#[test]
fn weights_go_by_target_name_even_from_tracks_with_different_keys() {
    let mut target = BIPED.build();
    let mut file = BIPED.dancing();
    let body = target.nodes.len() - 1;
    for name in ["jaw", "curl", "blink"] {
        add_target(&mut target, body, name, 0, 0.5);
    }
    add_target(&mut file, body, "frown", 0, 0.0);
    add_target(&mut file, body, "jaw", 0, 0.0);
    let eyes = add_prop(&mut file, "eyes", None, askew(), triangle());
    add_target(&mut file, eyes, "blink", 0, 0.0);
    let blink = Track { interpolation: Interpolation::Step, ..weights(eyes, &[0.0, 0.5], &[0.0, 1.0]) };
    file.clips[0].tracks.extend([weights(body, &[0.0, 1.0], &[1.0, 0.0, 1.0, 1.0]), blink]);
    let model = with_clips(target, source(&file));
    for (time, blink) in [(0.25, 0.0), (0.499, 0.0), (0.5, 1.0), (0.75, 1.0)] {
        let found = &Pose::sample(&model, &model.clips[0], time).weights[body];
        assert_near(Vec3::from_slice(found), vec3(time, 0.5, blink));
    }
    assert_eq!(model.repairs, ["clip `walk` has tracks that match no morph target: `frown`"]);
}

/// Half as tall, with long arms, at rest in an A pose, and with other axes and units.
fn ape() -> Biped {
    Biped { size: 0.5, arm: 0.5, arm_drop: 0.8, axes: 1.1, armature: z_up_centimetres(), prefix: "ape:" }
}

#[test]
fn a_retargeted_arm_swings_as_the_closed_form_says() {
    let mut file = BIPED.build();
    let tracks = vec![
        rotations(bone(&file, "arm.l"), &[0.0, 1.0], &[Quat::IDENTITY, Quat::from_rotation_z(1.2)]),
        translations(bone(&file, "hips"), &[0.0, 1.0], &[Vec3::Y, vec3(0.0, 0.8, 3.0)]),
        translations(bone(&file, "forearm.l"), &[0.0], &[Vec3::X * 0.4]),
    ];
    file.clips.push(Clip { duration: 1.0, tracks, ..Default::default() });
    let model = with_clips(ape().build(), ClipSource { retarget: Some(true), ..source(&file) });
    for time in TIMES {
        let hips = vec3(0.0, 0.5 - 0.1 * time, 1.5 * time);
        let (sin, cos) = (1.2 * time).sin_cos();
        assert_near(place(&model, "hips", time), hips);
        assert_near(place(&model, "hand.l", time), hips + vec3(0.1 + 0.5 * cos, 0.2 + 0.5 * sin, 0.0));
        // The arm without keys is lifted to the source's T pose.
        assert_near(place(&model, "hand.r", time), hips + vec3(-0.6, 0.2, 0.0));
    }
}

#[test]
fn retargeted_bones_point_as_the_source_s_do_and_keep_their_lengths() {
    for (file, target) in [(BIPED, ape()), (ape(), BIPED)] {
        let mut file = file.dancing();
        let hand = bone(&file, "hand.l");
        file.nodes[hand].name = "paw".into();
        let bone_map = &[("paw".into(), "hand.l".into())];
        let model =
            with_clips(target.build(), ClipSource { retarget: Some(true), bone_map, ..source(&file) });
        let at_rest = Pose::rest(&model).model_from_nodes(&model);
        for time in TIMES {
            let [ours, theirs] = [&model, &file].map(|model| model_from_nodes(model, time));
            for node in 2..model.nodes.len() - 1 {
                let parent = model.nodes[node].parent.unwrap();
                let [ours, theirs, at_rest] = [&ours, &theirs, &at_rest]
                    .map(|all| Vec3::from(all[node].translation - all[parent].translation));
                assert_near(ours, theirs.normalize() * at_rest.length());
            }
        }
    }
}

#[test]
fn retargeting_bridges_bones_that_only_one_rig_has() {
    let with_clavicle = |mut model: Model| {
        let arm = bone(&model, "arm.l");
        model.nodes.push(Node { name: "clavicle".into(), parent: Some(2), ..Default::default() });
        model.nodes[arm].parent = Some(model.nodes.len() - 1);
        model
    };
    let mut shrugging = with_clavicle(BIPED.dancing());
    let clavicle = shrugging.nodes.len() - 1;
    shrugging.clips[0].tracks.push(rotations(
        clavicle,
        &[0.0, 1.0],
        &[Quat::IDENTITY, Quat::from_rotation_z(0.7)],
    ));
    for (file, target) in [(shrugging, ape().build()), (BIPED.dancing(), with_clavicle(ape().build()))] {
        let model = with_clips(target, ClipSource { retarget: Some(true), ..source(&file) });
        for time in TIMES {
            let direction = |model| (place(model, "hand.l", time) - place(model, "arm.l", time)).normalize();
            assert_near(direction(&model), direction(&file));
        }
    }
}

#[test]
fn a_higher_ankle_does_not_tilt_the_sole() {
    let mut file = BIPED.build();
    let foot = bone(&file, "foot.l");
    file.clips.push(Clip { tracks: vec![rotations(foot, &[0.0], &[Quat::IDENTITY])], ..Default::default() });
    let mut target = BIPED.build();
    target.nodes[foot].rest.translation.y += 0.1;
    target.nodes[foot + 1].rest.translation.y -= 0.1;
    let model = with_clips(target, ClipSource { retarget: Some(true), ..source(&file) });
    assert_near(place(&model, "toe.l", 0.0), vec3(0.1, 0.02, 0.15));
}

/// A clip that holds its file's rest pose.
fn standing() -> Model {
    let mut file = BIPED.build();
    let tracks = vec![rotations(bone(&file, "hips"), &[0.0], &[Quat::IDENTITY])];
    file.clips.push(Clip { tracks, ..Default::default() });
    file
}

#[test]
fn thighs_that_start_above_the_hips_do_not_turn_the_pelvis_over() {
    let mut file = standing();
    let mut target = BIPED.build();
    for model in [&mut file, &mut target] {
        let spine = bone(model, "spine");
        model.nodes[spine].rest.translation.y = 0.12;
    }
    for leg in ["leg.l", "leg.r"].map(|name| bone(&target, name)) {
        target.nodes[leg].rest.translation.y = 0.1;
    }
    let model = with_clips(target, ClipSource { retarget: Some(true), ..source(&file) });
    assert_near(place(&model, "spine", 0.0), vec3(0.0, 1.12, 0.0));
    assert_near(place(&model, "leg.l", 0.0), vec3(0.1, 1.1, 0.0));
}

#[test]
fn a_model_saved_in_mid_stride_is_retargeted_from_its_bind_pose() {
    let file = standing();
    let mut target = ape().build();
    let expected =
        posed(&with_clips(target.clone(), ClipSource { retarget: Some(true), ..source(&file) }), 0.0);
    for name in ["hips", "spine", "head", "leg.l", "foot.l", "hand.r"] {
        let node = bone(&target, name);
        target.nodes[node].rest.rotation *= Quat::from_rotation_x(0.4);
    }
    let found = posed(&with_clips(target, ClipSource { retarget: Some(true), ..source(&file) }), 0.0);
    assert_same_vertices(&found, &expected);
}
