//! Layers over the body's pose, and morphs held over both.

use super::*;

const WEIGHTS: [f32; 4] = [0.0, 0.3, 0.75, 1.0];

fn is_below(model: &Model, node: usize, name: &str) -> bool {
    model.ancestors(node).any(|above| above == bone(model, name))
}

/// Plays `layer` at each of `WEIGHTS` over two clips. `apply` takes the base pose, the time and the weight.
#[track_caller]
fn assert_layer(layer: &str, apply: impl Fn(&Model, &mut Pose, f32, f32)) {
    let cases: Vec<_> =
        ["dance", "sway"].into_iter().flat_map(|clip| WEIGHTS.map(|weight| (clip, weight))).collect();
    let keys = cases
        .iter()
        .map(|(clip, weight)| format!("play = '{clip}'\nstart = 'in-step'\nlayers.top = {weight}"));
    let mut engine = load_actor(&format!("layers.top = {{ {layer} }}"), &crowds_of_one(keys));
    let model = actor();
    for step in 1..32 {
        engine.run(STEP);
        for (entity, &(clip, weight)) in engine.simd_group().into_iter().zip(&cases) {
            let mut pose = sample(&model, clip, step as f32 * STEP);
            apply(&model, &mut pose, step as f32 * STEP, weight);
            engine.drawn(entity).assert_pose(&model, &pose);
        }
    }
}

#[test]
fn an_override_moves_the_joints_that_its_clip_drives() {
    assert_layer("clip = 'bow', speed = 0.5", |model, pose, seconds, weight| {
        let is_driven = |node| model.clips[2].tracks.iter().any(|track| track.node == node);
        pose.mix(&sample(model, "bow", seconds * 0.5), |node| if is_driven(node) { weight } else { 0.0 });
    });
}

#[test]
fn a_mask_covers_a_joint_and_all_below_it_and_the_deepest_share_wins() {
    assert_layer(
        "clip = 'sway', speed = -1, joints = { spine = 0.5, 'arm.l' = 1, 'arm.r' = 0 }",
        |model, pose, seconds, weight| {
            let shares = [("arm.l", 1.0), ("arm.r", 0.0), ("spine", 0.5)];
            let share = |node| shares.iter().find(|it| is_below(model, node, it.0)).map_or(0.0, |it| it.1);
            pose.mix(&sample(model, "sway", 2.0 - seconds), |node| weight * share(node));
        },
    );
}

#[test]
fn an_additive_layer_adds_the_change_since_its_first_frame() {
    assert_layer(
        "clip = 'dance', additive = true, joints = { hips = 1, 'leg.l' = 0 }",
        |model, pose, seconds, weight| {
            let first = sample(model, "dance", 0.0);
            let now = sample(model, "dance", seconds);
            for node in (0..model.nodes.len()).filter(|&node| !is_below(model, node, "leg.l")) {
                let from = first.parent_from_nodes[node];
                let to = now.parent_from_nodes[node];
                let local = &mut pose.parent_from_nodes[node];
                local.rotation *= Quat::IDENTITY.lerp(from.rotation.inverse() * to.rotation, weight);
                local.translation += (to.translation - from.translation) * weight;
            }
            pose.weights[bone(model, "body")][1] += 0.8 * seconds * weight;
        },
    );
}

#[test]
fn a_face_layer_sets_its_own_morphs_and_leaves_the_rest() {
    assert_layer("clip = 'wink'", |model, pose, seconds, weight| {
        pose.weights[bone(model, "body")][0] = weight * (1.0 - (2.0 * seconds - 1.0).abs());
    });
    assert_layer("clip = 'wink', morphs = 'jaw'", |model, pose, _, weight| {
        pose.weights[bone(model, "body")][1] *= 1.0 - weight;
    });
}

#[test]
fn later_layers_go_over_earlier_ones_and_held_morphs_over_all() {
    let layers = "layers = { a = { clip = 'sway', joints = 'spine' }, b = { clip = 'bow', joints = 'arm.l', weight = 0.5 }, c.clip = 'wink' }";
    let crowds = crowds_of_one(
        ["morphs.blink = -0.5", "morphs.jaw = 2"].map(|held| format!("start = 'in-step'\n{held}")),
    );
    let mut engine = load_actor(layers, &crowds);
    let model = actor();
    engine.run(0.25);
    let mut pose = sample(&model, "dance", 0.25);
    pose.mix(&sample(&model, "sway", 0.25), |node| f32::from(is_below(&model, node, "spine")));
    pose.mix(&sample(&model, "bow", 0.25), |node| 0.5 * f32::from(is_below(&model, node, "arm.l")));
    let all = engine.simd_group();
    let body = bone(&model, "body");
    for (&entity, weights) in all.iter().zip([[-0.5, 0.2], [0.5, 2.0]]) {
        pose.weights[body] = weights.into();
        engine.drawn(entity).assert_pose(&model, &pose);
    }

    let jaw = actor_names(&engine).morph("jaw").unwrap();
    engine.edit::<MorphWeights>(all[1]).release(jaw);
    engine.step(0.0).unwrap();
    pose.weights[body] = vec![0.5, 0.2];
    engine.drawn(all[1]).assert_pose(&model, &pose);
}

#[test]
fn states_and_programs_fade_layers() {
    let character = "layers = { wave = { clip = 'bow', weight = 0 }, face = { clip = 'wink', weight = 0 } }
        states.calm.transitions = [{ to = 'greet', after = 0.5, fade = 0.5 }]
        states.greet = { layers.wave = 1, transitions = [{ to = 'calm', after = 1, fade = 0.25 }] }";
    let mut engine = load_actor(character, &crowds_of_one(["state = 'calm'\nstart = 'in-step'"]));
    let entity = engine.everyone()[0];
    let names = actor_names(&engine);
    let [wave, face] = ["wave", "face"].map(|name| names.layer(name).unwrap());
    engine.edit::<Layers>(entity).fade(face, 0.5, 0.5);
    engine.run(0.25 - STEP);
    assert_eq!(engine.read::<Layers>(entity).weight(face), 0.25 - STEP);
    for expected in [0.0, 0.5, 1.0, 1.0, 1.0, 0.0] {
        engine.run(0.25);
        assert_eq!(engine.read::<Layers>(entity).weight(wave), expected);
    }
    assert_eq!(engine.read::<Layers>(entity).weight(face), 0.5, "a program's weight outlasts the states");
}

#[test]
fn an_idle_layer_wakes_when_it_is_faded_through_a_shared_borrow_of_the_world() {
    let mut engine = load_actor("layers.top = { clip = 'bow', weight = 0 }", "[[crowds]]\ncount = 1");
    let (entity, top) = (engine.everyone()[0], actor_names(&engine).layer("top").unwrap());
    engine.run(0.5);
    engine.world().get::<&mut throng::Layers>(entity).unwrap().fade(top, 1.0, 1.0);
    engine.run(0.25);
    assert_eq!(engine.read::<throng::Layers>(entity).weight(top), 0.25);
}
