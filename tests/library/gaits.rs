//! The blend space over ground speed, and planted feet.

use std::ops::Range;

use super::*;

fn walkers(speeds: &[f32], keys: &str) -> String {
    let travel =
        |speed| format!("play = 'go'\n{keys}\nmove = {{ kind = 'travel', by = [0, 900], speed = {speed} }}");
    crowds_of_one(speeds.iter().map(travel))
}

#[test]
fn neighbours_blend_the_two_clips_around_their_speed_at_one_phase() {
    // The speed, the clips around it, the faster one's share, and the metres of one cycle.
    let cases = [
        (0.5, ["wink", "sway"], 0.5, 1.0),
        (1.0, ["sway", "sway"], 0.0, 2.0),
        (1.5, ["sway", "dance"], 0.25, 2.25),
        (2.6, ["sway", "dance"], 0.8, 2.8),
        (4.4, ["dance", "dance"], 0.0, 3.0),
    ];
    let speeds: Vec<f32> = cases.iter().map(|case| case.0).chain([0.0]).collect();
    let gait = "gaits.go = { dance = 3, wink = 0, sway = 1 }";
    let mut engine = load_actor(gait, &walkers(&speeds, "start = 'in-step'"));
    let model = actor();
    engine.run(2.25);
    let all = engine.simd_group();
    for (&entity, (speed, clips, share, stride)) in all.iter().zip(cases) {
        let phase = (2.25 * speed / stride).fract();
        let [slow, fast] =
            clips.map(|clip| sample(&model, clip, phase * if clip == "sway" { 2.0 } else { 1.0 }));
        engine.drawn(entity).assert_pose(&model, &Pose::blend(&[(slow, 1.0 - share), (fast, share)]));
    }
    engine.drawn(all[5]).assert_pose(&model, &sample(&model, "wink", 0.25));
}

/// The part of the clip, as progress, in which the citizen's left foot is planted.
const WALK: Range<f32> = 0.12..0.57;
const RUN: Range<f32> = 0.06..0.33;
/// The part in which the foot is planted in both clips.
const BOTH: Range<f32> = 0.12..0.33;

/// For each case, the top speed of a citizen's left toes while planted, as a fraction of its ground speed.
fn slides(character: &str, keys: &str, cases: &[(f32, Range<f32>)]) -> Vec<f32> {
    let speeds: Vec<f32> = cases.iter().map(|case| case.0).collect();
    let scene =
        format!("[characters.citizen]\nmodel = 'cast/citizen.glb'\n{character}\n{}", walkers(&speeds, keys));
    let mut engine = Engine::from_toml(&scene, scenes(), &exact()).unwrap();
    let left_toes = engine.names(engine.character("citizen").unwrap()).joint("LeftToes").unwrap();
    let mut before = vec![None; cases.len()];
    let mut worst = vec![f32::NAN; cases.len()];
    for _ in 0..240 {
        engine.step(1.0 / 60.0).unwrap();
        for (index, (entity, (speed, planted))) in engine.simd_group().into_iter().zip(cases).enumerate() {
            let is_planted = planted.contains(&engine.read::<Playback>(entity).progress());
            let toes = is_planted.then(|| engine.socket(entity, left_toes).unwrap().translation.xz());
            if let Some((from, to)) = std::mem::replace(&mut before[index], toes).zip(toes) {
                worst[index] = worst[index].max(from.distance(to) * 60.0 / speed);
            }
        }
    }
    worst
}

#[test]
fn a_planted_foot_moves_at_under_a_tenth_of_the_ground_speed() {
    let cases = [
        (1.3, WALK),
        (3.2, RUN),
        (0.7, WALK),
        (1.0, WALK),
        (1.7, BOTH),
        (2.2, BOTH),
        (2.8, BOTH),
        (4.5, RUN),
    ];
    for (character, keys) in [
        ("gaits.go = { Idle = 0, Walk = 1.3, Run = 3.2 }", ""),
        ("gaits.go = ['Run', 'Idle', 'Walk']", ""),
        ("gaits.go = { Walk = 1.3, Run = 3.2 }", "size = 0.98"),
    ] {
        let slides = slides(character, keys, &cases);
        assert!(slides.iter().all(|&slide| slide < 0.1), "{character}: {slides:?}");
    }
}

#[test]
fn strides_follow_the_scale_and_a_wrong_ground_speed_slides() {
    let cases = [(0.9, WALK), (2.0, WALK)];
    let scaled = slides("scale = 2\ngaits.go = ['Walk']", "size = 0.7", &cases);
    assert!(scaled.iter().all(|&slide| slide < 0.1), "{scaled:?}");
    let wrong = slides("gaits.go = { Walk = 2.6 }", "", &cases);
    assert!(wrong.iter().all(|&slide| (slide - 0.5).abs() < 0.1), "{wrong:?}");
}
