use glam::Vec3;

use crate::assets::assemble::humanoid::find_humanoid;
use crate::assets::assemble::test_rigs::{TestRig, WALK_SECONDS, saved_at};
use crate::assets::assemble::{AssembleError, ClipSource, add_clips, face_forward};
use crate::model::{Bone, Humanoid, Model, Pose, Side};
use crate::random::Random;

fn retarget(
    file: &Model,
    theirs: &Humanoid,
    target: &TestRig,
    ours: Humanoid,
) -> Result<Model, AssembleError> {
    let mut model = Model { humanoid: ours, ..target.model.clone() };
    face_forward(&mut model, target.forward);
    let source = ClipSource {
        model: file,
        name: Some("it"),
        take: None,
        retarget: Some(true),
        bone_map: &[],
        humanoid: Some(theirs),
    };
    add_clips(&mut model, &source)?;
    model.validate().unwrap();
    Ok(model)
}

/// The position of each bone, in leg lengths.
fn joints<'a>(model: &Model, rig: &'a TestRig, time: Option<f32>) -> impl Fn(Bone) -> Vec3 + use<'a> {
    let placed = Pose::at(model, time.map(|time| (0, time))).model_from_nodes(model);
    move |bone| Vec3::from(placed[rig.bones.get(bone).unwrap()].translation) / rig.leg_length()
}

#[test]
fn any_humanoid_walks_as_any_other_does_whatever_pose_the_file_was_saved_in() {
    for seed in 0..60 {
        let mut random = Random::new(seed);
        let [source, target] = [(); 2].map(|()| TestRig::new(random.bits()));
        let mut walk = source.walking();
        let file = if seed % 2 == 0 { walk.clone() } else { saved_at(walk.clone(), random.unit()) };
        let model =
            retarget(&file, &find_humanoid(&file, &[]), &target, find_humanoid(&target.model, &[])).unwrap();
        face_forward(&mut walk, source.forward);

        let at_rest = joints(&model, &target, None);
        let start = joints(&model, &target, Some(0.0));
        let mut planted = [None; 2];
        for time in (0..40).map(|step| step as f32 / 40.0 * WALK_SECONDS) {
            let (theirs, ours) = (joints(&walk, &source, Some(time)), joints(&model, &target, Some(time)));
            let context = format!("seed {seed} at {time} s");
            let degrees =
                |from, to| (theirs(to) - theirs(from)).angle_between(ours(to) - ours(from)).to_degrees();
            assert!(
                degrees(Bone::UpperLeg(Side::Left), Bone::UpperLeg(Side::Right)) < 0.5,
                "the pelvis tilts, {context}"
            );
            assert!(degrees(Bone::Hips, Bone::Head) < 2.0, "the trunk leans, {context}");
            assert!(
                (ours(Bone::Hips).z - start(Bone::Hips).z - time).abs() < 0.01,
                "the travel is off, {context}"
            );
            for side in Side::BOTH {
                for (limb, most) in [(Bone::arm(side), 0.5), (Bone::leg(side), 10.0)] {
                    let worst = degrees(limb[0], limb[1]).max(degrees(limb[1], limb[2]));
                    assert!(worst < most, "{} is off by {worst} degrees, {context}", limb[0]);
                    let length = |joint: &dyn Fn(Bone) -> Vec3| joint(limb[0]).distance(joint(limb[1]));
                    assert!(
                        (length(&ours) - length(&at_rest)).abs() < 1e-3,
                        "{} stretches, {context}",
                        limb[0]
                    );
                }
                let is_planted = TestRig::phase(side, time) < 0.59;
                let ankle = ours(Bone::Foot(side));
                let place = &mut planted[side as usize];
                *place = is_planted.then(|| place.unwrap_or(ankle));
                if let Some(place) = *place {
                    assert!(place.distance(ankle) < 0.01, "a foot slides from {place} to {ankle}, {context}");
                    for bone in [Bone::Foot(side), Bone::Toes(side)] {
                        assert!(
                            (ours(bone).y - at_rest(bone).y).abs() < 0.01,
                            "{bone} leaves the ground, {context}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn limbs_without_a_match_are_named() {
    let [source, target] = [0, 1].map(TestRig::new);
    let mut theirs = source.bones.clone();
    theirs.set(Bone::LowerArm(Side::Left), None);
    let message =
        retarget(&source.walking(), &theirs, &target, target.bones.clone()).unwrap_err().to_string();
    assert!(message.contains("the file has no left arm (leftLowerArm)") && message.len() < 300, "{message}");
}

#[test]
fn a_map_of_random_nodes_gives_a_valid_clip() {
    for seed in 0..40 {
        let mut random = Random::new(seed);
        let [source, target] = [(); 2].map(|()| TestRig::new(random.bits()));
        let [theirs, ours] = [&source, &target].map(|rig| {
            let mut nodes: Vec<usize> = (0..rig.model.nodes.len()).collect();
            nodes.sort_by_cached_key(|_| random.bits());
            rig.bones.iter().map(|(bone, _)| bone).zip(nodes).collect::<Humanoid>()
        });
        assert_eq!(retarget(&source.walking(), &theirs, &target, ours).unwrap().clips.len(), 1);
    }
}
