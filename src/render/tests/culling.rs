//! The GPU decides what the CPU decides.

use glam::Vec3;

use super::*;
use crate::crowd::{Outfit, Transform};
use crate::prepare::Camera;
use crate::scene::CullTechnique;

/// Puts the middle of `million` at the origin.
const CENTRED: &str = "crowds.0.layout.anchor=[0,0]";

/// One scene that is culled on the CPU and on the GPU.
struct Twins<'a> {
    engines: [Engine; 2],
    canvases: [Canvas<'a>; 2],
}

impl<'a> Twins<'a> {
    fn new(gpu: &'a Gpu, scene: &str, count: u64, settings: &[&str]) -> Self {
        let engines = ["cpu", "gpu"].map(|cull| {
            let options = Options { count: Some(count), ..Options::default().size(200, 120) };
            let options = options.set("render.shadows.resolution=256").set(format!("pipeline.cull={cull}"));
            let options = settings.iter().fold(options, |options, &setting| options.set(setting));
            let mut engine = Engine::load(scene, &options).unwrap();
            engine.prepare_for(Some(gpu));
            engine
        });
        Self { canvases: engines.each_ref().map(|engine| Canvas::new(gpu, engine)), engines }
    }

    /// Draws one more frame on each, and compares the pictures. Returns the counts.
    #[track_caller]
    fn step(&mut self) -> [crate::prepare::Counts; 2] {
        let [on_cpu, on_gpu] = [0, 1].map(|twin| {
            run(&mut self.engines[twin], 1);
            self.canvases[twin].take(&mut self.engines[twin])
        });
        assert_eq!(
            self.engines.each_ref().map(Engine::cull_in_force),
            [CullTechnique::Cpu, CullTechnique::Gpu]
        );
        // A heading reaches the GPU with one bit less, which may move an edge across a sample.
        let share = differing(&on_cpu, &on_gpu, 1);
        assert!(
            share < 5e-4,
            "{share} at {:?} on {}",
            self.engines[0].camera(),
            Gpu::describe(&self.canvases[0].gpu.adapter)
        );
        self.canvases.each_mut().map(|canvas| canvas.renderer.crowd.counts())
    }

    fn change(&mut self, change: impl Fn(&mut Engine)) {
        self.engines.iter_mut().for_each(change);
    }
}

/// A flight inward and back out, so that hysteresis holds on both sides, and then two cuts.
fn cameras() -> impl Iterator<Item = Camera> {
    let flight = [60.0, 30.0, 14.0, 15.0, 16.0].map(|z| Vec3::new(3.0, 1.0 + z / 5.0, z));
    let cuts = [Vec3::new(0.5, 1.5, 2.0), Vec3::new(-6.0, 20.0, -1.0)];
    flight.into_iter().chain(cuts).map(|eye| Camera::new(eye, Vec3::Y))
}

#[test]
fn both_paths_draw_the_same_picture_with_the_same_work() {
    for gpu in gpus().iter() {
        // Some here start inside each other, and with MSAA the order of drawing shows where their surfaces cross.
        let mut twins = Twins::new(gpu, "plaza", 400, &["shortcuts.occlusion=false", "render.msaa=1"]);
        let mut lods_seen = [false; crate::assets::MAX_LODS];
        for camera in cameras() {
            twins.change(|engine| engine.set_camera(camera));
            let [on_cpu, on_gpu] = twins.step();
            let work = |counts: crate::prepare::Counts| {
                (counts.drawn, counts.main.triangles, counts.main.vertices, counts.shadows.triangles)
            };
            assert_eq!(work(on_cpu), work(on_gpu), "{camera:?}");
            lods_seen.iter_mut().zip(on_gpu.drawn).for_each(|(is_seen, drawn)| *is_seen |= drawn > 0);
        }
        assert!(lods_seen.iter().filter(|&&is_seen| is_seen).count() >= 5, "{lods_seen:?}");
    }
}

#[test]
fn they_agree_under_every_other_setting() {
    let cases: [(&str, &[&str]); 6] = [
        ("wardrobe", &[]),
        ("plaza", &["pipeline.pose=gpu"]),
        ("plaza", &["pipeline.pose=baked", "render.shadows=false"]),
        ("plaza", &["shortcuts.lod=false"]),
        ("plaza", &["shortcuts.cull=false", "shortcuts.share=false", "render.quality=3"]),
        ("million", &[CENTRED, "crowds.0.size=[0.5,2]", "render.msaa=1"]),
    ];
    for gpu in gpus().iter() {
        for (scene, settings) in cases {
            let mut twins = Twins::new(gpu, scene, 40, settings);
            for camera in cameras().skip(1).step_by(2) {
                twins.change(|engine| engine.set_camera(camera));
                assert!(twins.step()[1].drawn.iter().sum::<usize>() > 0);
            }
        }
    }
}

#[test]
fn occlusion_changes_no_pixel_when_the_gpu_culls() {
    for gpu in gpus().iter() {
        let mut twins = Twins::new(
            gpu,
            "million",
            500,
            &[CENTRED, "crowds.0.layout.spacing=0.6", "render.msaa=1", "render.shadows=false"],
        );
        let shortcuts = crate::scene::Shortcuts { occlusion: false, ..twins.engines[0].tuning().shortcuts };
        twins.engines[0].set_shortcuts(shortcuts);
        let mut least = 1.0f32;
        for eye in [[0.0, 1.2, 9.0], [0.2, 1.2, 8.7], [0.4, 1.2, 8.4], [-8.0, 1.0, -3.0], [1.0, 7.0, 5.0]] {
            twins.change(|engine| engine.set_camera(Camera::new(eye.into(), Vec3::Y)));
            let [all, kept] = twins.step();
            assert!(kept.drawn.iter().zip(all.drawn).all(|(&kept, all)| kept <= all));
            least = least.min(kept.main.triangles as f32 / all.main.triangles as f32);
        }
        assert!(least < 0.6, "{least}");
    }
}

#[test]
fn the_records_stay_on_the_gpu_and_follow_every_change() {
    let gpu = &gpus()[0];
    let settings =
        [CENTRED, "pipeline.pose=baked", "crowds.0.move={kind='stand'}", "crowds.0.layout.spacing=1"];
    let mut twins = Twins::new(gpu, "million", 600, &settings);
    twins.change(|engine| engine.set_camera(Camera::new(Vec3::new(0.0, 22.0, 22.0), Vec3::ZERO)));
    twins.step();
    // Only the address of each pose changes.
    assert_eq!(twins.step()[1].upload_bytes, 600 * 4);

    let everyone =
        |engine: &Engine| -> Vec<_> { engine.world().iter().map(|entity| entity.entity()).collect() };
    twins.change(|engine| {
        for entity in everyone(engine).into_iter().step_by(3) {
            engine.world().get::<&mut Outfit>(entity).unwrap().0[3] = 2;
        }
    });
    twins.step();
    twins.change(|engine| {
        for entity in everyone(engine).into_iter().step_by(5) {
            let mut transform = engine.world().get::<&mut Transform>(entity).unwrap();
            transform.scale = 1.5;
            transform.facing = glam::Vec2::new(-0.6, -0.8);
            transform.position.y = 1.0;
        }
    });
    twins.step();

    // Frames that are never drawn, a view of nobody, and then another crowd.
    twins.change(|engine| {
        engine.set_camera(Camera::new(Vec3::new(0.0, 50.0, 0.0), Vec3::new(0.0, 90.0, 1.0)));
        run(engine, 3);
    });
    assert_eq!(twins.step()[1].drawn, [0; crate::assets::MAX_LODS]);
    for count in [900, 0, 200] {
        twins.change(|engine| {
            engine.populate(Some(count), false).unwrap();
            engine.set_camera(Camera::new(Vec3::new(0.0, 22.0, 22.0), Vec3::ZERO));
        });
        twins.step();
    }
}

#[test]
fn the_cpu_culls_what_the_gpu_cannot_and_says_why() {
    let gpu = &gpus()[0];
    let warnings = |gpu: &Gpu, engine: &mut Engine| {
        engine.prepare_for(Some(gpu));
        let mut canvas = Canvas::new(gpu, engine);
        run(engine, 1);
        canvas.take(engine);
        assert_eq!(engine.cull_in_force(), CullTechnique::Cpu);
        assert!(engine.counts().main.triangles > 0);
        canvas.renderer.warnings.join("\n")
    };
    let options = Options::default().size(64, 64).set("pipeline.cull=gpu");
    let text = "characters.citizen.model = '0.glb'\ncrowds = [{ count = 4 }]";
    let mut model = crate::import::load(&project("scenes/cast/citizen.glb")).unwrap();

    let old = reopen(gpu, gpu.adapter.limits(), wgpu::Features::empty());
    assert!(
        warnings(&old, &mut scene_of(std::slice::from_ref(&model), text, &options))
            .contains("indirect draws")
    );
    model.materials[0].alpha = crate::model::AlphaMode::Blend;
    assert!(warnings(gpu, &mut scene_of(&[model], text, &options)).contains("blended materials"));
}
