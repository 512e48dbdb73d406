//! Look-at and two-bone IK, against closed forms in the world.

use super::*;
use crate::crowd::{LookAt, Reach};

const ARM: &str = "ik.arm.joints = ['arm.l', 'forearm.l', 'hand.l']";
/// Eight dancers, each at its own time, size and heading.
const TROUPE: &str = "[[crowds]]\ncount = 8\nplay = ['dance', 'sway']\nfacing = [0, 360]\nsize = [0.7, 1.4]";

/// Where a joint's rest-pose +Z points.
fn front(shown: &Shown, joint: &str) -> Vec3 {
    let model = actor();
    let model_from_joint = Pose::rest(&model).model_from_nodes(&model)[bone(&model, joint)];
    (shown.world_from_joint(joint) * model_from_joint.inverse()).transform_vector3(Vec3::Z).normalize()
}

fn gaze(shown: &Shown) -> Vec3 {
    front(shown, "head")
}

fn degrees(from: Vec3, to: Vec3) -> f32 {
    from.cross(to).length().atan2(from.dot(to)).to_degrees()
}

#[test]
fn heads_turn_by_their_weight_and_stop_at_the_limit() {
    let mut engine = stage("scale = 2\nlift = 0.3\nlook_at = { joints = 'head', limit = 50 }", TROUPE);
    engine.run(STEP);
    // The angle to the target, the weight, and the turn that they make.
    let cases = [(30.0, 1.0, 30.0), (40.0, 0.5, 20.0), (120.0, 1.0, 50.0), (170.0, 0.5, 25.0)];
    let cases =
        cases.into_iter().chain([(45.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.03, 1.0, 0.03), (49.0, 1.0, 49.0)]);
    let mut expected = Vec::new();
    for (entity, (angle, weight, turn)) in engine.everyone().into_iter().zip(cases) {
        let shown = engine.shown(entity);
        let (ahead, head) = (gaze(&shown), shown.joint("head"));
        let turned = |by: f32| Quat::from_axis_angle(ahead.any_orthonormal_vector(), by.to_radians()) * ahead;
        expected.push((turned(turn), shown.joint("hand.l"), (weight == 0.0).then_some(shown.texels)));
        let look = LookAt { weight, ..LookAt::new(head + turned(angle) * 5.0) };
        engine.world_mut().insert_one(entity, look).unwrap();
    }
    engine.step(0.0).unwrap();
    for (entity, (ahead, hand, untouched)) in engine.one_group().into_iter().zip(expected) {
        let shown = engine.shown(entity);
        assert!(degrees(gaze(&shown), ahead) < 0.005, "{} against {ahead}", gaze(&shown));
        assert!(shown.joint("hand.l") == hand && untouched.is_none_or(|texels| texels == shown.texels));
    }
}

#[test]
fn a_crowd_looks_at_its_target_with_spine_and_head_until_a_program_takes_over() {
    let crowd = "[[crowds]]\ncount = 8\nplay = 'wink'\nfacing = [-20, 20]\nlook_at.targets = [[6, 3, 20]]";
    let mut engine = stage("look_at.joints = { head = 1, spine = 0.5 }", crowd);
    let (own, ours) = (vec3(6.0, 3.0, 20.0), vec3(-4.0, 0.0, 12.0));
    engine
        .world_mut()
        .query_mut::<&mut LookAt>()
        .into_iter()
        .take(1)
        .for_each(|look| *look = LookAt::new(ours));
    engine.run(3.0);
    for (index, entity) in engine.one_group().into_iter().enumerate() {
        let shown = engine.shown(entity);
        let target = if index == 0 { ours } else { own };
        assert!(degrees(gaze(&shown), target - shown.joint("head")) < 0.05);
        let halfway = front(&shown, "hips") + (target - shown.joint("spine")).normalize();
        assert!(degrees(front(&shown, "spine"), halfway) < 0.05);
    }
}

#[test]
fn a_mirrored_head_looks_forward_too() {
    let (studio, mut model) = (Studio::new(), actor());
    let head = bone(&model, "head");
    model.nodes[head].rest.scale = vec3(-1.0, 2.0, 0.5);
    studio.save("actor.glb", &model);
    let crowd = soloists(["play = 'wink'\nstart = 'in-step'\nlook_at.targets = [[0, 1.6, 50]]"]);
    let mut engine = studio.load(&format!("{ACTOR}look_at.joints = 'head'\n{crowd}"));
    engine.run(2.0);
    engine.shown(engine.everyone()[0]).assert_is(&model, &Pose::rest(&model));
}

#[test]
fn hands_go_their_weight_of_the_way_and_bones_keep_their_lengths() {
    let mut engine = stage(&format!("scale = 0.5\nlift = 0.2\n{ARM}"), TROUPE);
    let arm = engine.names(engine.character("actor").unwrap()).limb("arm").unwrap();
    let mut random = crate::random::Random::new(3);
    for _ in 0..40 {
        engine.everyone().into_iter().for_each(|entity| _ = engine.world_mut().remove_one::<Reach>(entity));
        engine.run(STEP);
        let mut expected = Vec::new();
        for (entity, weight) in engine.everyone().into_iter().zip([1.0, 0.0, 0.5, 1.0, 0.2, 1.0, 0.9, 1.0]) {
            let shown = engine.shown(entity);
            let [shoulder, elbow, hand] = ["arm.l", "forearm.l", "hand.l"].map(|name| shown.joint(name));
            let (bone, other_hand) = (shoulder.distance(elbow), shown.joint("hand.r"));
            let target = shoulder + Vec3::from([0; 3].map(|_| random.between(-1.8, 1.8))) * bone;
            let reached = shoulder + (hand.lerp(target, weight) - shoulder).clamp_length_max(2.0 * bone);
            expected.push(([shoulder, reached, other_hand], bone));
            let mut reach = Reach::default();
            reach.set(arm, target, weight);
            engine.world_mut().insert_one(entity, reach).unwrap();
        }
        engine.step(0.0).unwrap();
        for (entity, (joints, bone)) in engine.one_group().into_iter().zip(expected) {
            let shown = engine.shown(entity);
            assert_close(&["arm.l", "hand.l", "hand.r"].map(|name| shown.joint(name)), &joints);
            assert!(
                joints[..2]
                    .iter()
                    .all(|end| (end.distance(shown.joint("forearm.l")) - bone).abs() < TOLERANCE)
            );
        }
    }
}

#[test]
fn a_straight_limb_bends_the_way_that_the_scene_says() {
    for (bend, side) in [("", 1.0), ("bend = [0, 0, -1],", -1.0)] {
        let leg = format!("ik.leg = {{ {bend} joints = ['leg.l', 'shin.l', 'foot.l'] }}");
        let mut engine = stage(&leg, &soloists(["play = 'wink'\nik.leg.target = [0.1, 0.42, 0]"]));
        engine.run(STEP);
        let shown = engine.shown(engine.everyone()[0]);
        // Bones of 0.4 m over a base of 0.48 m.
        assert_close(
            &[shown.joint("shin.l"), shown.joint("foot.l")],
            &[vec3(0.1, 0.66, 0.32 * side), vec3(0.1, 0.42, 0.0)],
        );
    }
}

#[test]
fn a_limb_may_end_in_a_node_that_moves_no_vertex() {
    let (studio, mut model) = (Studio::new(), actor());
    let hand = bone(&model, "hand.l");
    let rest = crate::model::Transform { translation: Vec3::X * 0.05, ..Default::default() };
    model.nodes.push(crate::model::Node {
        name: "tip".into(),
        parent: Some(hand),
        rest,
        ..Default::default()
    });
    studio.save("actor.glb", &model);
    let crowd = soloists(["play = 'sway'\nik.arm.target = [0.3, 1.2, 0.3]"]);
    let mut engine = studio.load(&format!("{ACTOR}ik.arm.joints = ['arm.l', 'forearm.l', 'tip']\n{crowd}"));
    engine.run(STEP);
    let tip =
        engine.shown(engine.everyone()[0]).world_from_joint("hand.l").transform_point3(rest.translation);
    assert_close(&[tip], &[vec3(0.3, 1.2, 0.3)]);
}

#[test]
fn sleeves_props_and_sockets_follow_a_reaching_hand_while_the_spine_looks_away() {
    let (studio, mut cup) = (Studio::new(), Model::default());
    fixtures::add_prop(&mut cup, "cup", None, Default::default(), fixtures::triangle());
    studio.save("cup.glb", &cup);
    studio.save("suit.glb", &BIPED.build());
    let mut engine = studio.load(&format!(
        "{ACTOR}{ARM}\nlook_at.joints = {{ spine = 0.5, head = 1 }}
        slots = {{ body = 'actor.glb', suit = 'suit.glb', hand = {{ part = 'cup.glb', socket = 'hand.l' }} }}
        [[crowds]]\ncount = 8\nplay = 'sway'\nsize = [0.8, 1.2]\nlook_at = {{}}\nmove.kind = 'wander'
        ik.arm = {{ target = [0.2, 1.3, 0.1], carried = true }}"
    ));
    let hand = engine.names(engine.character("actor").unwrap()).joint("hand.l").unwrap();
    for _ in 0..8 {
        engine.run(0.25);
        for entity in engine.one_group() {
            let (shown, world_from_hand) = (engine.shown(entity), engine.socket(entity, hand).unwrap());
            let target = shown.world_from_model.transform_point3(vec3(0.2, 1.3, 0.1));
            assert_close(&[shown.joint("hand.l"), world_from_hand.translation.into()], &[target; 2]);
            let vertices = shown.world_vertices();
            let (worn, cup) = vertices.split_at(vertices.len() - 3);
            assert_close(&worn[..worn.len() / 2], &worn[worn.len() / 2..]);
            let held =
                fixtures::triangle().positions.into_iter().map(|it| world_from_hand.transform_point3(it));
            assert_close(cup, &held.collect::<Vec<_>>());
        }
    }
}
