//! Small pictures against those in `tests/pictures/`.
//!
//! After a change that is meant to show, run with `UPDATE_PICTURES=1`, and look at the new files.

use super::*;
use crate::prepare::{DebugView, Instance};

const PAIR: &str = r#"
    camera = { position = [0.9, 1.7, 2.9], look_at = [0.1, 0.8, 0], fov = 42 }
    render.shadows = { cascades = 2, resolution = 512 }
    characters = { citizen.model = "cast/citizen.glb", dog.model = "cast/dog.glb" }
    crowds = [
        { character = "citizen", count = 1, play = "Run", start = "in-step", morphs = { heavy = 1, jawOpen = 1 } },
        { character = "dog", count = 1, play = "Sit", start = "in-step", layout.center = [0.9, 0.2] },
    ]"#;

/// Rasterisers differ along edges.
const MAX_DIFFERING: f32 = 0.004;

fn pair() -> Engine {
    let mut engine = scene(PAIR, &Options::default().size(192, 160).no_shortcuts());
    run(&mut engine, 4);
    engine
}

fn distance_from(name: &str, picture: &RgbaImage) -> f32 {
    differing(picture, &image::open(project(&format!("tests/pictures/{name}.png"))).unwrap().into_rgba8(), 12)
}

fn assert_looks_like(name: &str, picture: &RgbaImage) {
    if std::env::var_os("UPDATE_PICTURES").is_some() {
        picture.save(project(&format!("tests/pictures/{name}.png"))).unwrap();
    }
    let distance = distance_from(name, picture);
    assert!(distance <= MAX_DIFFERING, "{:.1}% of `{name}` has changed", distance * 100.0);
}

#[test]
fn each_view_looks_as_it_did() {
    let views = ["shaded", "weights", "joint:LeftUpperLeg", "morphs", "normals", "skeleton", "lod"];
    for gpu in gpus().iter() {
        let mut engine = pair();
        let mut canvas = Canvas::new(gpu, &engine);
        let mut earlier: Vec<RgbaImage> = Vec::new();
        for view in views {
            engine.set_debug_view(view.parse::<DebugView>().unwrap()).unwrap();
            engine.step(0.0).unwrap();
            let picture = canvas.take(&mut engine);
            assert_looks_like(view.split(':').next().unwrap(), &picture);
            assert!(earlier.iter().all(|other| differing(other, &picture, 12) > MAX_DIFFERING), "{view}");
            earlier.push(picture);
        }
    }
}

#[test]
fn the_wardrobe_looks_as_it_did() {
    for gpu in gpus().iter() {
        let options = Options::default().size(320, 180).no_shortcuts().set("render.shadows.resolution=512");
        assert_looks_like("wardrobe", &picture(gpu, &mut Engine::load("wardrobe", &options).unwrap(), 10));
    }
}

#[test]
fn broken_skinning_morphing_or_shadows_would_be_noticed() {
    let engine = pair();
    let frame = engine.frame();
    let with_morphed = |change: fn(&mut Instance)| {
        let mut instances = frame.instances.to_vec();
        instances
            .iter_mut()
            .filter(|instance| instance.morphs != Instance::NO_MORPHS)
            .take(1)
            .for_each(change);
        instances
    };
    // Address 0 holds the first character's rest pose.
    let unskinned = with_morphed(|instance| instance.palette = 0);
    let unmorphed = with_morphed(|instance| instance.morphs = Instance::NO_MORPHS);
    let faults = [
        ("skinning", Frame { instances: &unskinned, ..frame }),
        ("morphing", Frame { instances: &unmorphed, ..frame }),
        ("shadows", Frame { draws: [frame.draws[0], &[], &[], &[], &[]], ..frame }),
    ];
    for gpu in gpus().iter() {
        let mut canvas = Canvas::new(gpu, &engine);
        for (name, faulty) in faults {
            assert!(
                distance_from("shaded", &canvas.take_altered(&engine, faulty)) > 3.0 * MAX_DIFFERING,
                "{name}"
            );
        }
    }
}
