//! Occlusion culling draws less, and the very same picture.

use glam::Vec3;

use super::*;
use crate::assets::assemble::fixtures::{bone, translations};
use crate::model::{AlphaMode, Clip};
use crate::prepare::Camera;
use crate::scene::Shortcuts;

/// Shoulder to shoulder. `Leap` and a morph weight of 4 carry vertices far outside their bounds at rest.
const CRUSH: &str = r#"
    render.shadows = false
    characters.citizen.model = "0.glb"
    crowds = [
        { count = 260, play = ["Walk", "Cheer"], layout = { shape = "scatter", spacing = 0.55 }, morphs.heavy = [0, 4] },
        { count = 30, play = "Leap", layout = { shape = "scatter", spacing = 1.6 }, facing = [0, 360], size = [0.5, 1.5] },
    ]"#;

/// A camera that walks towards the crowd, cuts to its middle, and cuts again to look down on it.
fn cameras() -> impl Iterator<Item = Camera> {
    let walk = (0..3).map(|step| Vec3::new(0.3 * step as f32, 1.2, 6.5 - 0.4 * step as f32));
    let cuts = [Vec3::new(0.2, 1.0, 0.4), Vec3::new(-5.0, 1.9, -4.0), Vec3::new(1.0, 7.0, 5.0)];
    walk.chain(cuts).map(|eye| Camera::new(eye, Vec3::new(0.0, 1.0, -1.0)))
}

fn citizen() -> Model {
    let mut model = crate::import::load(&project("scenes/cast/citizen.glb")).unwrap();
    let leap = translations(bone(&model, "Hips"), &[0.0, 1.0], &[Vec3::Y, Vec3::new(0.0, 3.0, 2.0)]);
    model.clips.push(Clip { name: "Leap".into(), duration: 1.0, tracks: vec![leap] });
    model
}

/// Compares each camera's picture with the unculled one. Returns the least share of triangles that was drawn.
fn least_share_drawn(gpu: &Gpu, engine: &mut Engine) -> f32 {
    let [mut culled, mut whole] = [(); 2].map(|()| Canvas::new(gpu, engine));
    let mut least = 1.0f32;
    for camera in cameras() {
        engine.set_camera(camera);
        run(engine, 7);
        let picture = culled.take(engine);
        let frame = engine.frame();
        let unculled = Frame { shortcuts: Shortcuts { occlusion: false, ..frame.shortcuts }, ..frame };
        let distance = differing(&picture, &whole.take_altered(engine, unculled), 0);
        assert_eq!(distance, 0.0, "{camera:?} on {}", Gpu::describe(&gpu.adapter));

        let [kept, all] = [&mut culled, &mut whole].map(|canvas| canvas.renderer.crowd.counts());
        assert_eq!((all.drawn, all.main.triangles), (engine.counts().drawn, engine.counts().main.triangles));
        assert!(kept.drawn.iter().zip(all.drawn).all(|(&kept, all)| kept <= all));
        least = least.min(kept.main.triangles as f32 / all.main.triangles as f32);
    }
    least
}

fn options(msaa: u32) -> Options {
    // The size is no multiple of a pyramid's cells.
    Options::default().size(301, 171).set(format!("render.msaa={msaa}"))
}

#[test]
fn occlusion_changes_no_pixel_with_a_moving_camera_and_after_a_cut() {
    let models = [citizen()];
    for gpu in gpus().iter() {
        let has_msaa = gpu.adapter.get_info().backend != wgpu::Backend::Gl;
        let msaa = if has_msaa { 4 } else { 1 };
        let share = least_share_drawn(gpu, &mut scene_of(&models, CRUSH, &options(msaa)));
        assert!(share < 0.7, "{share}");

        let without_multi_draw = reopen(gpu, gpu.adapter.limits(), wgpu::Features::empty());
        let share = least_share_drawn(&without_multi_draw, &mut scene_of(&models, CRUSH, &options(1)));
        assert!(share < 0.7, "{share}");
    }
}

#[test]
fn both_palette_formats_are_culled_in_one_picture() {
    let crowd = "count = 140, play = 'Cheer', layout = { shape = 'scatter', spacing = 0.75 }";
    for gpu in gpus().iter() {
        let share = least_share_drawn(gpu, &mut both_palette_formats(crowd, &options(1)));
        assert!(share < 0.7, "{share}");
    }
}

#[test]
fn parts_and_props_are_culled_one_by_one() {
    let options = options(1).count(300).set("crowds.0.layout.spacing=0.6").set("crowds.0.layout.columns=14");
    for gpu in gpus().iter() {
        let mut engine = Engine::load("wardrobe", &options.clone().set("render.shadows=false")).unwrap();
        let share = least_share_drawn(gpu, &mut engine);
        assert!(share < 0.7, "{share}");
    }
}

#[test]
fn what_is_seen_through_hides_nothing() {
    let mut model = citizen();
    for material in &mut model.materials {
        material.alpha = AlphaMode::Blend;
        material.base_color[3] = 0.5;
    }
    for gpu in gpus().iter() {
        let mut engine = scene_of(std::slice::from_ref(&model), CRUSH, &options(1).count(60));
        // Parts that lie outside the picture are still dropped.
        assert!(least_share_drawn(gpu, &mut engine) > 0.5);
    }
}

#[test]
fn an_adapter_that_cannot_cull_says_so_and_draws_everything() {
    let mut engine = scene_of(&[citizen()], CRUSH, &options(1));
    engine.set_camera(cameras().next().unwrap());
    run(&mut engine, 1);
    for gpu in gpus().iter() {
        let limits = wgpu::Limits { max_storage_buffers_per_shader_stage: 0, ..gpu.adapter.limits() };
        let plain = reopen(gpu, limits, wgpu::Features::empty());
        let mut canvas = Canvas::new(&plain, &engine);
        canvas.take(&mut engine);
        assert!(canvas.renderer.warnings.iter().any(|warning| warning.contains("no occlusion culling")));
        assert_eq!(canvas.renderer.crowd.counts().main.triangles, engine.counts().main.triangles);
    }
}
