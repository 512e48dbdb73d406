//! Look-at and two-bone IK, against closed forms in the world.

use super::*;

const ARM: &str = "ik.arm.joints = ['arm.l', 'forearm.l', 'hand.l']";
/// Eight dancers, each at its own time, size and heading.
const DANCERS: &str = "[[crowds]]\ncount = 8\nplay = ['dance', 'sway']\nfacing = [0, 360]\nsize = [0.7, 1.4]";

/// Where a joint's rest-pose +Z points.
fn front(drawn: &Drawn, joint: &str) -> Vec3 {
    let model = actor();
    let model_from_joint = Pose::rest(&model).model_from_nodes(&model)[bone(&model, joint)];
    (drawn.world_from_joint(joint) * model_from_joint.inverse()).transform_vector3(Vec3::Z).normalize()
}

fn gaze(drawn: &Drawn) -> Vec3 {
    front(drawn, "head")
}

fn degrees(from: Vec3, to: Vec3) -> f32 {
    from.cross(to).length().atan2(from.dot(to)).to_degrees()
}

#[test]
fn heads_turn_by_their_weight_and_stop_at_the_limit() {
    let mut engine = load_actor("scale = 2\nlift = 0.3\nlook_at = { joints = 'head', limit = 50 }", DANCERS);
    engine.run(STEP);
    // The angle to the target, the weight, and the angle by which the head should then turn.
    let cases = [(30.0, 1.0, 30.0), (40.0, 0.5, 20.0), (120.0, 1.0, 50.0), (170.0, 0.5, 25.0)];
    let cases =
        cases.into_iter().chain([(45.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.03, 1.0, 0.03), (49.0, 1.0, 49.0)]);
    let mut expected = Vec::new();
    for (entity, (angle, weight, turn)) in engine.everyone().into_iter().zip(cases) {
        let drawn = engine.drawn(entity);
        let ahead = gaze(&drawn);
        let head = drawn.joint("head");
        let turned = |by: f32| Quat::from_axis_angle(ahead.any_orthonormal_vector(), by.to_radians()) * ahead;
        expected.push((turned(turn), drawn.joint("hand.l"), (weight == 0.0).then_some(drawn.pose())));
        let mut look = LookAt::new(head + turned(angle) * 5.0);
        look.weight = weight;
        engine.world_mut().insert_one(entity, look).unwrap();
    }
    engine.step(0.0).unwrap();
    for (entity, (ahead, hand, untouched)) in engine.simd_group().into_iter().zip(expected) {
        let drawn = engine.drawn(entity);
        assert!(degrees(gaze(&drawn), ahead) < 0.005, "{} against {ahead}", gaze(&drawn));
        assert!(drawn.joint("hand.l") == hand && untouched.is_none_or(|pose| pose == drawn.pose()));
    }
}

#[test]
fn a_crowd_looks_at_its_target_with_spine_and_head_until_a_program_takes_over() {
    let crowd = "[[crowds]]\ncount = 8\nplay = 'wink'\nfacing = [-20, 20]\nlook_at.targets = [[6, 3, 20]]";
    let mut engine = load_actor("look_at.joints = { head = 1, spine = 0.5 }", crowd);
    let own = vec3(6.0, 3.0, 20.0);
    let ours = vec3(-4.0, 0.0, 12.0);
    engine
        .world_mut()
        .query_mut::<&mut LookAt>()
        .into_iter()
        .take(1)
        .for_each(|look| *look = LookAt::new(ours));
    engine.run(3.0);
    for (index, entity) in engine.simd_group().into_iter().enumerate() {
        let drawn = engine.drawn(entity);
        let target = if index == 0 { ours } else { own };
        assert!(degrees(gaze(&drawn), target - drawn.joint("head")) < 0.05);
        let halfway = front(&drawn, "hips") + (target - drawn.joint("spine")).normalize();
        assert!(degrees(front(&drawn, "spine"), halfway) < 0.05);
    }
}

#[test]
fn a_mirrored_head_looks_forward_too() {
    let folder = Folder::new();
    let mut model = actor();
    let head = bone(&model, "head");
    model.nodes[head].rest.scale = vec3(-1.0, 2.0, 0.5);
    folder.save("actor.glb", &model);
    let crowd = crowds_of_one(["play = 'wink'\nstart = 'in-step'\nlook_at.targets = [[0, 1.6, 50]]"]);
    let mut engine = folder.load(&format!("{ACTOR}look_at.joints = 'head'\n{crowd}"));
    engine.run(2.0);
    engine.drawn(engine.everyone()[0]).assert_pose(&model, &Pose::rest(&model));
}

#[test]
fn hands_go_their_weight_of_the_way_and_bones_keep_their_lengths() {
    let mut engine = load_actor(&format!("scale = 0.5\nlift = 0.2\n{ARM}"), DANCERS);
    let arm = actor_names(&engine).limb("arm").unwrap();
    let mut random = Random::new(3);
    for _ in 0..40 {
        engine.everyone().into_iter().for_each(|entity| _ = engine.world_mut().remove_one::<Reach>(entity));
        engine.run(STEP);
        let mut expected = Vec::new();
        for (entity, weight) in engine.everyone().into_iter().zip([1.0, 0.0, 0.5, 1.0, 0.2, 1.0, 0.9, 1.0]) {
            let drawn = engine.drawn(entity);
            let [shoulder, elbow, hand] = ["arm.l", "forearm.l", "hand.l"].map(|name| drawn.joint(name));
            let bone = shoulder.distance(elbow);
            let other_hand = drawn.joint("hand.r");
            let target = shoulder + Vec3::from([0; 3].map(|_| random.between(-1.8, 1.8))) * bone;
            let reached = shoulder + (hand.lerp(target, weight) - shoulder).clamp_length_max(2.0 * bone);
            expected.push(([shoulder, reached, other_hand], bone));
            let mut reach = Reach::default();
            reach.set(arm, target, weight);
            engine.world_mut().insert_one(entity, reach).unwrap();
        }
        engine.step(0.0).unwrap();
        for (entity, (joints, bone)) in engine.simd_group().into_iter().zip(expected) {
            let drawn = engine.drawn(entity);
            assert_close(&["arm.l", "hand.l", "hand.r"].map(|name| drawn.joint(name)), &joints);
            assert!(
                joints[..2]
                    .iter()
                    .all(|end| (end.distance(drawn.joint("forearm.l")) - bone).abs() < TOLERANCE)
            );
        }
    }
}

#[test]
fn a_straight_limb_bends_the_way_that_the_scene_says() {
    for (bend, side) in [("", 1.0), ("bend = [0, 0, -1],", -1.0)] {
        let leg = format!("ik.leg = {{ {bend} joints = ['leg.l', 'shin.l', 'foot.l'] }}");
        let mut engine = load_actor(&leg, &crowds_of_one(["play = 'wink'\nik.leg.target = [0.1, 0.42, 0]"]));
        engine.run(STEP);
        let drawn = engine.drawn(engine.everyone()[0]);
        // Two bones of 0.4 m span 0.48 m, so the knee stands out by 0.32 m.
        assert_close(
            &[drawn.joint("shin.l"), drawn.joint("foot.l")],
            &[vec3(0.1, 0.66, 0.32 * side), vec3(0.1, 0.42, 0.0)],
        );
    }
}

#[test]
fn a_limb_may_end_in_a_node_that_moves_no_vertex() {
    let folder = Folder::new();
    let mut model = actor();
    let hand = bone(&model, "hand.l");
    let rest = crate::model::Transform { translation: Vec3::X * 0.05, ..Default::default() };
    model.nodes.push(crate::model::Node {
        name: "tip".into(),
        parent: Some(hand),
        rest,
        ..Default::default()
    });
    folder.save("actor.glb", &model);
    let crowd = crowds_of_one(["play = 'sway'\nik.arm.target = [0.3, 1.2, 0.3]"]);
    let mut engine = folder.load(&format!("{ACTOR}ik.arm.joints = ['arm.l', 'forearm.l', 'tip']\n{crowd}"));
    engine.run(STEP);
    let tip =
        engine.drawn(engine.everyone()[0]).world_from_joint("hand.l").transform_point3(rest.translation);
    assert_close(&[tip], &[vec3(0.3, 1.2, 0.3)]);
}

#[test]
fn sleeves_props_and_sockets_follow_a_reaching_hand_while_the_spine_looks_away() {
    let folder = Folder::new();
    let mut cup = Model::default();
    fixtures::add_prop(&mut cup, "cup", None, Default::default(), fixtures::triangle());
    folder.save("cup.glb", &cup);
    folder.save("suit.glb", &BIPED.build());
    let mut engine = folder.load(&format!(
        "{ACTOR}{ARM}\nlook_at.joints = {{ spine = 0.5, head = 1 }}
        slots = {{ body = 'actor.glb', suit = 'suit.glb', hand = {{ part = 'cup.glb', socket = 'hand.l' }} }}
        [[crowds]]\ncount = 8\nplay = 'sway'\nsize = [0.8, 1.2]\nlook_at = {{}}\nmove.kind = 'wander'
        ik.arm = {{ target = [0.2, 1.3, 0.1], carried = true }}"
    ));
    let hand = actor_names(&engine).joint("hand.l").unwrap();
    for _ in 0..8 {
        engine.run(0.25);
        for entity in engine.simd_group() {
            let drawn = engine.drawn(entity);
            let world_from_hand = engine.socket(entity, hand).unwrap();
            let target = drawn.world_from_model.transform_point3(vec3(0.2, 1.3, 0.1));
            assert_close(&[drawn.joint("hand.l"), world_from_hand.translation.into()], &[target; 2]);
            let vertices = drawn.world_vertices();
            let (worn, cup) = vertices.split_at(vertices.len() - 3);
            assert_close(&worn[..worn.len() / 2], &worn[worn.len() / 2..]);
            let held =
                fixtures::triangle().positions.into_iter().map(|it| world_from_hand.transform_point3(it));
            assert_close(cup, &held.collect::<Vec<_>>());
        }
    }
}
