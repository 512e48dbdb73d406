//! Impostors show what the meshes show.

use glam::Vec3;

use super::*;
use crate::prepare::Camera;
use crate::render::pass::impostors::teams::{Teams, Tier};
use crate::scene::Shortcuts;

/// Everyone in the plaza is at most five pixels tall from here.
fn distant_plaza(gpu: &Gpu, settings: &[&str]) -> Engine {
    let options = Options { count: Some(300), ..Options::default().size(192, 96) };
    let options =
        settings.iter().fold(options.set("render.haze=false"), |options, &setting| options.set(setting));
    let mut engine = Engine::load("plaza", &options).unwrap();
    engine.prepare_for(Some(gpu));
    engine.set_camera(Camera { fov: 20.0, ..Camera::new(Vec3::new(30.0, 40.0, 105.0), Vec3::ZERO) });
    engine
}

fn is_all_impostors(engine: &Engine) -> bool {
    engine.counts().main.triangles == 0 && engine.counts().drawn.iter().sum::<usize>() > 200
}

fn exact_shortcuts() -> Shortcuts {
    Shortcuts { cull: true, ..Shortcuts::NONE }
}

/// The sum of the absolute differences of all channels.
fn distance(a: &RgbaImage, b: &RgbaImage) -> f32 {
    a.iter().zip(b.iter()).map(|(a, b)| f32::from(a.abs_diff(*b))).sum()
}

/// How a picture compares with that of full meshes. Both figures are shares of how much those differ from nobody.
#[derive(Debug)]
struct Likeness {
    /// How much it differs from nobody.
    contrast: f32,
    /// How much it differs from the full meshes.
    error: f32,
}

/// With impostors, and with the simplified meshes that they stand in for.
fn likenesses(gpu: &Gpu, engine: &mut Engine) -> [Likeness; 2] {
    let mut canvas = Canvas::new(gpu, engine);
    run(engine, 30);
    let impostors = canvas.take(engine);
    assert!(is_all_impostors(engine), "{:?}", engine.counts());
    engine.prepare_for_library();
    engine.step(0.0).unwrap();
    let simplified = canvas.take(engine);
    engine.set_shortcuts(exact_shortcuts());
    engine.step(0.0).unwrap();
    let full = canvas.take(engine);
    let nobody = canvas.take_altered(engine, Frame { draws: Default::default(), ..engine.frame() });
    let likenesses = [impostors, simplified].map(|picture| Likeness {
        contrast: distance(&picture, &nobody) / distance(&full, &nobody),
        error: distance(&picture, &full) / distance(&full, &nobody),
    });
    println!("{likenesses:?}");
    likenesses
}

#[test]
fn impostors_keep_the_contrast_of_outfits_and_tints_and_are_closer_than_simplified_meshes() {
    for gpu in gpus().iter() {
        let [impostors, simplified] = likenesses(gpu, &mut distant_plaza(gpu, &["render.shadows=false"]));
        assert!((0.95..1.05).contains(&impostors.contrast), "{impostors:?}");
        assert!(impostors.error < simplified.error, "{impostors:?} against {simplified:?}");
    }
}

#[test]
fn impostors_follow_both_palette_formats_in_one_picture() {
    let crowd = "count = 150, play = 'Cheer', layout = { shape = 'scatter', spacing = 2 }";
    for gpu in gpus().iter() {
        let mut engine = both_palette_formats(crowd, &Options::default().size(192, 96));
        engine.prepare_for(Some(gpu));
        engine.set_camera(Camera { fov: 20.0, ..Camera::new(Vec3::new(30.0, 40.0, 105.0), Vec3::ZERO) });
        let [impostors, simplified] = likenesses(gpu, &mut engine);
        assert!((0.95..1.05).contains(&impostors.contrast), "{impostors:?}");
        assert!(impostors.error < simplified.error, "{impostors:?} against {simplified:?}");
    }
}

#[test]
fn impostors_cast_the_shadows_of_the_meshes() {
    let settings =
        ["render.shadows={resolution=256,cascades=2,distance=200}", "render.sun={azimuth=100,elevation=20}"];
    for gpu in gpus().iter() {
        let mut engine = distant_plaza(gpu, &settings);
        run(&mut engine, 1);
        assert_eq!(engine.counts().shadows.triangles, 0);
        assert!(engine.frame().impostors.extent.views > 1);
        let [impostors, simplified] = likenesses(gpu, &mut engine);
        assert!((0.93..1.07).contains(&impostors.contrast), "{impostors:?}");
        assert!(impostors.error < simplified.error, "{impostors:?} against {simplified:?}");
    }
}

#[test]
fn impostors_change_from_frame_to_frame_no_more_than_meshes_do() {
    let gpu = &gpus()[0];
    let [impostors, meshes] = [None, Some(exact_shortcuts())].map(|shortcuts| {
        let mut engine = distant_plaza(gpu, &["render.shadows=false"]);
        shortcuts.into_iter().for_each(|shortcuts| engine.set_shortcuts(shortcuts));
        let mut canvas = Canvas::new(gpu, &engine);
        let pictures = [(); 8].map(|()| {
            let camera = engine.camera();
            engine.set_camera(Camera { position: camera.position + Vec3::X * 0.1, ..camera });
            run(&mut engine, 1);
            canvas.take(&mut engine)
        });
        assert_eq!(is_all_impostors(&engine), shortcuts.is_none());
        pictures.windows(2).map(|pair| distance(&pair[0], &pair[1])).sum::<f32>()
    });
    println!("flicker {}", impostors / meshes);
    assert!(impostors < 1.2 * meshes, "{impostors} against {meshes}");
}

#[test]
fn the_picture_does_not_depend_on_the_order_of_the_records() {
    for gpu in gpus().iter() {
        let mut engine = distant_plaza(gpu, &[]);
        engine.set_camera(Camera { fov: 20.0, ..Camera::new(Vec3::new(30.0, 4.0, 115.0), Vec3::Y) });
        let mut canvas = Canvas::new(gpu, &engine);
        run(&mut engine, 3);
        let near_to_far = canvas.take(&mut engine);
        assert!(is_all_impostors(&engine));

        // From far to near, nothing is hidden yet when its turn comes, so nothing is skipped.
        let frame = engine.frame();
        let mut reversed = crate::prepare::impostors::Impostors::new(frame.assets);
        reversed.records =
            frame.impostors.records.rchunks(reversed.layout.words).flatten().copied().collect();
        reversed.extent = frame.impostors.extent;
        let far_to_near = canvas.take_altered(&engine, Frame { impostors: &reversed, ..frame });
        assert_eq!(differing(&near_to_far, &far_to_near, 0), 0.0);
    }
}

#[test]
fn teams_of_threads_draw_what_single_threads_do() {
    let mixed = Teams(&[
        Tier { records: 70, cells: [4, 2], pieces: 3 },
        Tier { records: 90, cells: [1, 2], pieces: 50 },
    ]);
    for gpu in gpus().iter() {
        let mut engine = distant_plaza(gpu, &["render.shadows={ distance = 200, resolution = 512 }"]);
        let mut canvas = Canvas::new(gpu, &engine);
        run(&mut engine, 1);
        let [single, teams @ ..] = [Teams::NONE, mixed, Teams::FOR_GPU].map(|teams| {
            canvas.renderer.crowd.enable_impostors(engine.assets(), teams).unwrap();
            canvas.take(&mut engine)
        });
        assert!(is_all_impostors(&engine) && engine.frame().impostors.extent.views > 1);
        assert_eq!(teams.map(|picture| differing(&single, &picture, 0)), [0.0; 2]);
    }
}

#[test]
fn meshes_stay_where_impostors_cannot_be_drawn() {
    let gpu = &gpus()[0];
    let has_impostors = |engine: &mut Engine| {
        run(engine, 1);
        assert_eq!(engine.frame().impostors.records.is_empty(), engine.counts().main.triangles > 0);
        is_all_impostors(engine)
    };
    let mut engine = distant_plaza(gpu, &[]);
    assert!(has_impostors(&mut engine));
    engine.prepare_for_library();
    assert!(!has_impostors(&mut engine));
    assert!(!has_impostors(&mut distant_plaza(gpu, &["shortcuts.lod=false"])));

    let limits = wgpu::Limits { max_storage_buffer_binding_size: 1 << 16, ..gpu.adapter.limits() };
    engine.prepare_for(Some(&reopen(gpu, limits, wgpu::Features::all())));
    assert!(!has_impostors(&mut engine));
}
