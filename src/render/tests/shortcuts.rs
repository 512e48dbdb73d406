//! Less work, with the same picture.

use glam::Vec3;
use image::imageops::{crop_imm, grayscale};
use image_compare::{Algorithm, gray_similarity_structure};

use super::*;
use crate::assets::assemble::fixtures::{bone, translations};
use crate::model::Clip;
use crate::prepare::Camera;
use crate::scene::Shortcuts;

/// A low sun throws long shadows from off screen, and `Leap` carries the body far from its entity.
const LEAPERS: &str = r#"
    render = { sun = { azimuth = 100, elevation = 12 }, shadows.resolution = 512 }
    characters.citizen.model = "0.glb"
    crowds = [
        { count = 70, play = "Walk", layout = { shape = "scatter", spacing = 9 }, morphs.heavy = [0, 3] },
        { count = 50, play = "Leap", layout = { shape = "scatter", spacing = 11 }, facing = [0, 360] },
    ]"#;

#[test]
fn culling_changes_no_pixel() {
    let mut model = crate::import::load(&project("scenes/cast/citizen.glb")).unwrap();
    let leap = translations(bone(&model, "Hips"), &[0.0, 1.0], &[Vec3::Y, Vec3::new(0.0, 3.0, 7.0)]);
    model.clips.push(Clip { name: "Leap".into(), duration: 1.0, tracks: vec![leap] });
    let options = Options::default().size(240, 135);
    let [mut culled, mut whole] = [false, true].map(|no_cull| {
        scene_of(std::slice::from_ref(&model), LEAPERS, &Options { no_cull, ..options.clone() })
    });
    let cameras = [
        Camera::new(Vec3::new(0.0, 1.6, 0.0), Vec3::new(1.0, 1.2, -6.0)),
        Camera::new(Vec3::new(3.0, 12.0, 2.0), Vec3::ZERO),
        Camera::new(Vec3::new(-9.0, 4.0, 9.0), Vec3::new(-20.0, 0.0, 12.0)),
    ];
    for gpu in gpus().iter() {
        let mut canvases = [Canvas::new(gpu, &culled), Canvas::new(gpu, &whole)];
        for camera in cameras {
            // In the first frame after a cut, those who come into view have no pose yet and get a new one.
            // Unculled and throttled they would show an older one, until their turn came.
            for (frames, throttle) in [(1, false), (10, true)] {
                for engine in [&mut culled, &mut whole] {
                    engine.set_shortcuts(Shortcuts { throttle, ..engine.tuning().shortcuts });
                    engine.set_camera(camera);
                    run(engine, frames);
                }
                assert!(culled.frame().instances.len() < whole.frame().instances.len());
                let distance = differing(&canvases[0].take(&mut culled), &canvases[1].take(&mut whole), 0);
                assert_eq!(distance, 0.0, "{camera:?} after {frames} frames");
            }
        }
    }
}

#[test]
fn casters_are_as_coarse_as_their_cascade_and_the_largest_character_allow() {
    let model = crate::import::load(&project("scenes/cast/citizen.glb")).unwrap();
    let caster_levels = |crowd: &str, lod: bool| {
        let scene = format!(
            "camera = {{ position = [0, 2, 5], look_at = [0, 1, 0] }}
            render.shadows = {{ resolution = 256, cascades = 1, distance = 10 }}
            characters.citizen.model = '0.glb'
            crowds = [{{ count = 1 }}, {crowd}]"
        );
        let mut engine = scene_of(
            std::slice::from_ref(&model),
            &scene,
            &Options::default().set(format!("shortcuts.lod={lod}")),
        );
        run(&mut engine, 1);
        let (frame, levels) = (engine.frame(), &engine.assets()[0].lods);
        let [seen, cast] = [0, 1].map(|view| frame.draws[view][0].lod);
        assert_eq!(seen, 0);
        assert!(levels[cast].error <= 1.4 * frame.view.cascades[0].texel);
        cast
    };
    let alone = caster_levels("", true);
    assert!(alone >= 2, "{alone}");
    assert!(caster_levels("{ count = 1, size = 4, layout.center = [0, 500] }", true) < alone);
    assert_eq!(caster_levels("", false), 0);
}

/// The mean SSIM of the default picture against the one without shortcuts, where the crowd covers either.
fn similarity(gpu: &Gpu, engine: &mut Engine) -> f32 {
    engine.prepare_for(Some(gpu));
    let mut canvas = Canvas::new(gpu, engine);
    run(engine, 50);
    let fast = canvas.take(engine);
    engine.set_shortcuts(Shortcuts { cull: true, ..Shortcuts::NONE });
    engine.step(0.0).unwrap();
    let exact = canvas.take(engine);
    let mut shadows_only = engine.frame();
    shadows_only.draws[0] = &[];
    let empty = canvas.take_altered(engine, shadows_only);

    // Each window of 8 by 8 pixels counts as much as the crowd covers of it.
    let (mut sum, mut covered) = (0.0, 0);
    for (x, y) in
        (0..exact.height()).step_by(8).flat_map(|y| (0..exact.width()).step_by(8).map(move |x| (x, y)))
    {
        let [fast, exact, empty] =
            [&fast, &exact, &empty].map(|picture| crop_imm(picture, x, y, 8, 8).to_image());
        let weight = exact.pixels().zip(empty.pixels()).filter(|(with, without)| with != without).count();
        let ssim = gray_similarity_structure(&Algorithm::MSSIMSimple, &grayscale(&fast), &grayscale(&exact));
        sum += ssim.unwrap().score * weight as f64;
        covered += weight;
    }
    assert!(covered > exact.pixels().len() / 20);
    let mean = (sum / covered as f64) as f32;
    println!("SSIM {mean:.3} over {covered} pixels");
    mean
}

#[test]
fn shortcuts_keep_the_wardrobe_close_up() {
    let mut engine = Engine::load("wardrobe", &Options::default().size(960, 540)).unwrap();
    let ssim = similarity(&gpus()[0], &mut engine);
    assert!(engine.counts().active_morphs > 0);
    assert!(ssim >= 0.95, "{ssim}");
}

#[test]
fn shortcuts_keep_the_plaza() {
    let mut engine = Engine::load("plaza", &Options::default().size(960, 540)).unwrap();
    let ssim = similarity(&gpus()[0], &mut engine);
    assert!(ssim >= 0.90, "{ssim}");
}

#[test]
#[ignore = "measures any scene: set SSIM_SCENE to its file"]
fn shortcuts_keep_a_scene_at_full_size() {
    let path = std::env::var("SSIM_SCENE").expect("SSIM_SCENE names a scene");
    let ssim = similarity(&gpus()[0], &mut Engine::load(path, &Options::default().size(1920, 1080)).unwrap());
    assert!(ssim >= 0.90, "{ssim}");
}
