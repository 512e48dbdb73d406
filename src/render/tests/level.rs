//! A level is drawn, lit, culled, and in the way.

use glam::Vec3;

use super::*;
use crate::prepare::{Camera, DebugView};
use crate::scene::Shortcuts;

/// A yard with a wall of 4 m along x, as an OBJ file without normals. It lies at the height `y`.
fn yard(y: f32, options: &Options) -> Engine {
    let corners = |z: f32| {
        [(-20.0, 0.0), (20.0, 0.0), (20.0, 4.0), (-20.0, 4.0)]
            .map(|(x, up)| format!("v {x} {} {z}\n", y + up))
            .concat()
    };
    let floor =
        [(-20, 20), (20, 20), (20, -20), (-20, -20)].map(|(x, z)| format!("v {x} {y} {z}\n")).concat();
    let folder = tempfile::tempdir().unwrap();
    let faces = "f 1 2 3 4\nf 5 6 7 8\nf 10 9 12 11\nf 8 7 11 12\n";
    std::fs::write(folder.path().join("yard.obj"), floor + &corners(0.5) + &corners(0.0) + faces).unwrap();
    let text = "world.model = 'yard.obj'\nrender = { msaa = 1, haze = false, sun.azimuth = 180, shadows.resolution = 2048 }
        characters.citizen.model = '(built-in)/cast/citizen.glb'\nplaces.behind = { min = [-6, -999, -7], max = [6, 999, -1] }
        crowds = [{ count = 60, layout.place = 'behind', play = 'Walk' }]";
    Engine::from_toml(text, folder.path(), &options.clone().size(160, 120))
        .unwrap_or_else(|error| panic!("{error}"))
}

fn looking(engine: &mut Engine, eye: [f32; 3], at: [f32; 3], y: f32) {
    engine.set_camera(Camera::new(Vec3::from(eye) + Vec3::Y * y, Vec3::from(at) + Vec3::Y * y));
}

#[test]
fn a_level_looks_the_same_at_any_height_with_its_shadow_and_hard_edges() {
    for gpu in gpus().iter() {
        let [low, high, sunken] = [0.0, 300.0, -80.0].map(|y| {
            let mut engine = yard(y, &Options::default());
            looking(&mut engine, [0.0, 14.0, 14.0], [0.0, 0.0, 0.0], y);
            picture(gpu, &mut engine, 1)
        });
        assert!(differing(&low, &high, 8).max(differing(&low, &sunken, 8)) < 0.01);
        let [wall_top, wall_foot, shadow, sunlit] = [44, 58, 72, 110].map(|row| low.get_pixel(80, row).0[0]);
        assert!(
            wall_top.abs_diff(wall_foot) <= 2 && shadow + 25 < sunlit,
            "{wall_top} {wall_foot} {shadow} {sunlit}"
        );
    }
}

#[test]
fn a_wall_hides_the_crowd_behind_it_and_that_changes_no_pixel() {
    for (gpu, cull) in gpus().iter().flat_map(|gpu| [(gpu, "pipeline.cull=cpu"), (gpu, "pipeline.cull=gpu")])
    {
        let mut engine = yard(0.0, &Options::default().set(cull).set("shortcuts.lod=false"));
        engine.prepare_for(Some(gpu));
        looking(&mut engine, [0.0, 1.7, 9.0], [0.0, 1.0, 0.0], 0.0);
        let mut canvas = Canvas::new(gpu, &engine);
        let mut take = |engine: &mut Engine| {
            let pictures = [(); 3].map(|()| {
                engine.prepare().unwrap();
                canvas.take(engine)
            });
            (pictures[2].clone(), canvas.renderer.counts().drawn.iter().sum::<usize>())
        };
        let (culled, few) = take(&mut engine);
        engine.set_shortcuts(Shortcuts { occlusion: false, ..engine.tuning().shortcuts });
        let (whole, all) = take(&mut engine);
        assert_eq!((differing(&culled, &whole, 0), few), (0.0, 0), "{cull}");
        assert!(all > 40);
    }
}

#[test]
fn chunks_out_of_view_are_not_drawn_and_the_navigation_view_shows_the_ground() {
    let gpus = gpus();
    let mut engine =
        Engine::load("commute", &Options::default().count(0).size(160, 90).set("render.shadows=false"))
            .unwrap();
    engine.set_camera(Camera::new(Vec3::new(0.0, 9.0, -10.0), Vec3::new(0.0, 5.0, -22.0)));
    let mut canvas = Canvas::new(&gpus[0], &engine);
    let mut take = |engine: &mut Engine| {
        engine.prepare().unwrap();
        (canvas.take(engine), canvas.renderer.counts().main.triangles)
    };
    let (culled, few) = take(&mut engine);
    engine.set_shortcuts(Shortcuts::NONE);
    let (whole, all) = take(&mut engine);
    assert!(differing(&culled, &whole, 0) == 0.0 && few > 0 && few * 2 < all, "{few} of {all}");
    engine.set_debug_view(DebugView::Navigation).unwrap();
    assert!(differing(&take(&mut engine).0, &whole, 20) > 0.2);
}
