//! The steps in SIMD lanes against the plain ones, a character at a time.

use super::*;
use crate::{Engine, Options};

const SCENE: &str = "
    [characters.a]
    model = 'cast/citizen.glb'
    gaits = { go = { Idle = 0, Walk = 1.3, Run = 3.2 }, jog = { Run = 3 } }
    events = { Walk = { step = [0, 0.3, 0.31] }, Run = { land = 0.2 } }
    [[crowds]]
    count = 150
    play = ['go', 'jog', 'Walk', 'Run', 'Wave']
    speed = [-0.5, 3]
    size = [0.5, 2]
    move = { kind = 'wander', speed = [0, 5] }
    [[crowds]]
    count = 29
    play = { Walk = 2, Run = 1 }
    move.kind = 'stand'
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
                            GroundSpeed::of(&chunk.movers[row], &chunk.transforms[row]).0,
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
