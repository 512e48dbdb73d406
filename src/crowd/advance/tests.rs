//! The steps in SIMD lanes against the plain ones, a character at a time.

use glam::{Vec3, vec3};

use super::*;
use crate::{Engine, Options};

const SCENE: &str = "
    [characters.a]
    model = 'cast/citizen.glb'
    gaits = { go = { Idle = 0, Walk = 1.3, Run = 3.2 }, jog = { Run = 3 } }
    events = { Walk = { step = [0, 0.3, 0.31] }, Run = { land = 0.2 } }
    look_at.joints = 'Head'
    [[crowds]]
    count = 150
    play = ['go', 'jog', 'Walk', 'Run', 'Wave']
    speed = [-0.5, 3]
    size = [0.5, 2]
    move = { kind = 'wander', speed = [0, 5] }
    look_at = { targets = [[3, 2, 1], [-50, 0, 9]], weight = 0.8, every = 99 }
    [[crowds]]
    count = 29
    play = { Walk = 2, Run = 1 }
    move.kind = 'stand'
    look_at = { every = 99 }
    [[crowds]]
    count = 21
    play = 'Walk'
    repeat = 'ping-pong'
    [[crowds]]
    count = 3
    play = 'Run'
    repeat = 'once'";

fn load() -> Engine {
    Engine::from_toml(SCENE, "(built-in)", &Options { simplify: false, ..Options::default().threads(1) })
        .unwrap()
}

#[test]
fn every_simd_level_steps_clips_gaits_and_events_as_the_plain_step_does() {
    let engine = load();
    let kind = &engine.kinds()[0];
    for level in crate::simd::levels() {
        let mut event_count = 0;
        Clocks::with_chunks(engine.world(), |chunks| {
            for (chunk, seconds) in (0..200)
                .flat_map(|step| (0..chunks.len()).map(move |it| (it, [0.016, 0.2][step / 180])))
                .collect::<Vec<_>>()
            {
                let chunk = &mut chunks[chunk];
                let before = (chunk.playbacks.to_vec(), chunk.blends.to_vec());
                let [mut plain, mut fast] = [(); 2].map(|()| TaskEvents::default());
                for row in 0..chunk.members.len() {
                    if let Some(blend) = chunk.blends.get_mut(row) {
                        settle_blend(
                            kind,
                            &mut chunk.playbacks[row],
                            blend,
                            ground_speed(&chunk.movers[row], &chunk.transforms[row]),
                        );
                    }
                    let playback = chunk.playbacks[row];
                    let rate =
                        playback.rate(kind.clips.of(playback.clip).cycles_per_second, chunk.blends.get(row));
                    chunk.advance_playback(kind, row, rate * seconds, &mut plain);
                }
                let expected = (chunk.playbacks.to_vec(), chunk.blends.to_vec());

                chunk.playbacks.copy_from_slice(&before.0);
                chunk.blends.copy_from_slice(&before.1);
                for (_, rows) in runs(chunk.members) {
                    dispatch!(level, simd => chunk.advance_playbacks(simd, kind, rows, seconds, &mut fast));
                }
                assert_eq!((&*chunk.playbacks, &*chunk.blends), (&*expected.0, &*expected.1), "{level:?}");
                for events in [&mut plain, &mut fast] {
                    events.resolve((0..).map(|row: u64| Entity::from_bits(1 << 32 | row).unwrap()));
                }
                assert_eq!(fast.events, plain.events);
                event_count += fast.events.len();
            }
        });
        assert!(event_count > 500, "{event_count}");
    }
}

#[test]
fn at_every_simd_level_a_gaze_settles_on_its_target_or_ahead() {
    for level in crate::simd::levels() {
        let engine = load();
        let kind = &engine.kinds()[0];
        let [mut on_target, mut given_up, mut glances] = [0; 3];
        Clocks::with_chunks(engine.world(), |chunks| {
            for chunk in chunks.iter_mut().filter(|chunk| !chunk.gazes.is_empty()) {
                for (_, rows) in runs(chunk.members) {
                    (0..40).for_each(|_| chunk.advance_gazes(level, kind, engine.plans(), rows.clone(), 0.1));
                }
                for ((look, transform), member) in chunk.looks.iter().zip(chunk.transforms).zip(chunk.members)
                {
                    let eyes = transform.position.with_y(kind.asset.eye_height * transform.scale);
                    let in_character =
                        |point: Vec3| transform.world_from_character().transpose() * (point - eyes);
                    let found = in_character(look.target);
                    if member.crowd == 1 {
                        assert!(
                            found.z > 0.7 * found.x.abs()
                                && (found.length() - 10.0).abs() < 1e-3
                                && look.weight > 0.999
                        );
                        glances += 1;
                        continue;
                    }
                    let targets = [vec3(3.0, 2.0, 1.0), vec3(-50.0, 0.0, 9.0)].map(in_character);
                    let target =
                        targets.into_iter().find(|it| (it.length() - found.length()).abs() < 1e-3).unwrap();
                    assert!(
                        found.normalize().abs_diff_eq(target.with_z(target.z.max(0.0)).normalize(), 1e-4)
                    );
                    let weight = 0.8 * (target.normalize().z * 2.5 + 1.0).clamp(0.0, 1.0);
                    assert!((look.weight - weight).abs() < 1e-4);
                    on_target += usize::from(target.z > 0.0);
                    given_up += usize::from(weight == 0.0);
                }
            }
        });
        assert!(on_target > 20 && given_up > 20 && glances == 29, "{on_target} {given_up} {glances}");
    }
}
