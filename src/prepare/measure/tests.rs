//! What is decided for a whole run, against measuring each of its characters.

use fearless_simd::dispatch;
use glam::vec3;

use super::*;
use crate::crowd::runs::{everyone, runs};
use crate::gather::set_bits;
use crate::prepare::Camera;
use crate::{Engine, Options};

const SCENE: &str = "
    characters.a.model = 'cast/citizen.glb'
    crowds = [{ count = 4003, size = [0.5, 1.5], layout = { shape = 'scatter', spacing = 2, columns = 200 } }]";

fn load(options: Options) -> (Engine, Settings) {
    let engine = Engine::from_toml(SCENE, "(built-in)", &options.size(640, 360)).unwrap();
    let (shortcuts, quality) = (engine.tuning().shortcuts, engine.tuning().quality);
    (engine, Settings { shortcuts, quality, can_draw_impostors: true, ..Settings::default() })
}

fn empty_history(engine: &Engine) -> History {
    let mut history = History::default();
    history.begin_frame(engine.world().len() as usize, 1);
    history
}

#[test]
fn at_every_simd_level_a_run_gets_the_verdicts_that_each_of_its_characters_would() {
    let (mut engine, settings) = load(Options::default());
    for (number, transform) in engine.world_mut().query_mut::<&mut Transform>().into_iter().enumerate() {
        match number % 1300 {
            70 => transform.position.y = f32::NAN,
            300 => transform.position.z = f32::INFINITY,
            500 => transform.scale = -40.0,
            700 => transform.position.y = 900.0,
            900 => transform.scale = 0.0,
            _ => {}
        }
    }
    // Hidden, drawn as one, distant but measured one by one, and near.
    let mut outcomes = [0; 4];
    for metres in [30.0, 150.0, 300.0, 500.0, 900.0, 4000.0] {
        for (aside, level) in [0.0, 0.7, 2.0]
            .into_iter()
            .flat_map(|it| crate::simd::levels().into_iter().map(move |level| (it, level)))
        {
            engine.set_camera(Camera::new(vec3(0.0, 20.0, metres), vec3(aside * metres, 0.0, 0.0)));
            engine.prepare().unwrap();
            let asset = &*engine.assets()[0];
            let histories = [(); 2].map(|()| empty_history(&engine));
            let [fast, plain] =
                histories.each_ref().map(|it| Measurer::new(it, engine.frame().view, &settings));
            Characters::with_chunks(engine.world(), |chunks| {
                for (chunk, rows) in chunks.iter().flat_map(|it| runs(it.members).map(move |run| (it, run.1)))
                {
                    let [mut found, mut expected] = [(); 2].map(|()| Measurements::default());
                    let [mut totals, mut expected_totals] = [Totals::NONE; 2];
                    dispatch!(level, simd => {
                        fast.measure(simd, asset, chunk, rows.clone(), &mut found, &mut totals);
                        plain.measure_each(simd, asset, (chunk, rows.clone()), None, &mut expected, &mut expected_totals);
                    });
                    assert_eq!([found.meshed, found.impostors], [expected.meshed, expected.impostors]);
                    assert_eq!(
                        found.lods.as_flattened()[..rows.len()],
                        expected.lods.as_flattened()[..rows.len()]
                    );
                    for place in set_bits(found.meshed | found.impostors) {
                        assert_eq!(
                            found.verdicts.as_flattened()[place],
                            expected.verdicts.as_flattened()[place]
                        );
                    }
                    assert_eq!(
                        (totals.drawn, totals.max_scale),
                        (expected_totals.drawn, expected_totals.max_scale)
                    );
                    let (extent, within) = (totals.impostor_extent, expected_totals.impostor_extent);
                    assert_eq!(extent.views, within.views);
                    assert!(
                        extent.nearest <= within.nearest * 1.00001
                            && extent.farthest >= within.farthest * 0.99999
                    );

                    let was_measured_as_one = found.scales == PerCharacter::<f32>::default();
                    outcomes[match (found.is_distant, was_measured_as_one) {
                        (_, true) => usize::from(found.impostors == everyone(rows.len())),
                        (true, false) => 2,
                        (false, false) => 3,
                    }] += 1;
                }
            });
        }
    }
    assert!(outcomes.iter().all(|&runs| runs > 20), "{outcomes:?}");
}

#[test]
fn one_who_walks_into_the_distance_and_back_has_the_lods_that_its_whole_history_gives() {
    let (mut engine, settings) = load(Options::default().count(1));
    let histories = [(); 2].map(|()| empty_history(&engine));
    let mut distant_steps = 0;
    for step in (0..250).chain((0..250).rev()) {
        let position = engine.world().query::<&Transform>().iter().next().unwrap().position;
        engine.set_camera(Camera::new(position + vec3(0.0, 1.0, 10.0 * 1.02_f32.powi(step)), position));
        engine.prepare().unwrap();
        let asset = &*engine.assets()[0];
        let [fast, plain] = histories.each_ref().map(|it| Measurer::new(it, engine.frame().view, &settings));
        let [mut found, mut expected] = [(); 2].map(|()| Measurements::default());
        let mut totals = Totals::NONE;
        Characters::with_chunks(engine.world(), |chunks| {
            dispatch!(fearless_simd::Level::new(), simd => {
                fast.measure(simd, asset, &chunks[0], 0..1, &mut found, &mut totals);
                plain.measure_each(simd, asset, (&chunks[0], 0..1), None, &mut expected, &mut totals);
            });
        });
        assert_eq!(found.lods[0][0], expected.lods[0][0], "at step {step}");
        distant_steps += usize::from(found.is_distant);
    }
    assert!((20..400).contains(&distant_steps), "{distant_steps}");
}
