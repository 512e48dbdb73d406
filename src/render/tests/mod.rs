//! Tests that really draw, on every backend that the machine has. An engine supplies the frames.

mod culling;
mod impostors;
mod level;
mod look;
mod materials;
mod memory;
mod occlusion;
mod posing;
mod shaders;
mod shortcuts;
mod skinning;
mod timer;
mod wardrobe;

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use image::RgbaImage;

use super::{Gpu, GpuError, Offscreen, Renderer};
use crate::engine::{Engine, Options, STEP_SECONDS};
use crate::model::Model;
use crate::prepare::Frame;

/// The best adapter of each backend. Tests take turns, since GL has one context.
fn gpus() -> MutexGuard<'static, Vec<Gpu>> {
    static GPUS: LazyLock<Mutex<Vec<Gpu>>> = LazyLock::new(|| {
        let mut adapters = Gpu::adapters(&Gpu::headless_instance());
        adapters.retain(|adapter| !super::gpu::is_unusable_gl(adapter));
        adapters.sort_by_key(|adapter| adapter.get_info().backend as u8);
        adapters.dedup_by_key(|adapter| adapter.get_info().backend);
        let open = |adapter: &wgpu::Adapter| Gpu::open(adapter, adapter.limits(), wgpu::Features::all());
        Mutex::new(adapters.iter().map(|adapter| open(adapter).unwrap()).collect())
    });
    let gpus = GPUS.lock().unwrap_or_else(PoisonError::into_inner);
    assert!(!gpus.is_empty(), "{}", GpuError::NoAdapter);
    gpus
}

/// Another device like `gpu`. It has an instance of its own, since GL devices of one adapter share their state.
fn reopen(gpu: &Gpu, limits: wgpu::Limits, features: wgpu::Features) -> Gpu {
    let adapters = Gpu::adapters(&Gpu::headless_instance());
    let adapter = adapters.iter().find(|adapter| adapter.get_info() == gpu.adapter.get_info()).unwrap();
    Gpu::open(adapter, limits, features).unwrap()
}

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A scene whose paths are relative to `scenes/`.
fn scene(text: &str, options: &Options) -> Engine {
    Engine::from_toml(text, project("scenes"), options).unwrap_or_else(|error| panic!("{error}"))
}

/// A scene of `models`, which it names `0.glb`, `1.glb` and so on.
fn scene_of(models: &[Model], text: &str, options: &Options) -> Engine {
    scene_with_models(models, text, options).0
}

/// The same, with each kind's model as it was assembled and baked.
fn scene_with_models(models: &[Model], text: &str, options: &Options) -> (Engine, Vec<Model>) {
    let folder = tempfile::tempdir().unwrap();
    for (index, model) in models.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.glb")), crate::export::glb(model).unwrap())
            .unwrap();
    }
    let path = folder.path().join("scene.toml");
    std::fs::write(&path, text).unwrap();
    Engine::load_with_models(&path, options).unwrap_or_else(|error| panic!("{error}"))
}

/// Citizens of the usual size in two kinds: one with rigid palette entries of scale 4, and one with matrices.
fn both_palette_formats(crowd: &str, options: &Options) -> Engine {
    let models = [glam::Vec3::splat(4.0), glam::vec3(1.0, 1.1, 1.0)].map(|scale| {
        let mut model = crate::import::load(&project("scenes/cast/citizen.glb")).unwrap();
        model.nodes.iter_mut().filter(|node| node.parent.is_none()).for_each(|root| root.rest.scale *= scale);
        model
    });
    let text = format!(
        "render = {{ shadows = false, haze = false }}
        characters = {{ rigid = {{ model = '0.glb', scale = 0.25 }}, stretched.model = '1.glb' }}
        crowds = [{{ character = 'rigid', {crowd} }}, {{ character = 'stretched', {crowd} }}]"
    );
    let engine = scene_of(&models, &text, options);
    let scales = [0, 1].map(|kind| engine.assets()[kind].rig.palette_format().rigid_scale().round());
    assert_eq!(scales, [4.0, 0.0]);
    engine
}

fn run(engine: &mut Engine, frames: usize) {
    (0..frames).for_each(|_| engine.step(STEP_SECONDS).unwrap());
}

/// Takes pictures of one scene's frames.
struct Canvas<'a> {
    gpu: &'a Gpu,
    renderer: Renderer,
    target: Offscreen,
}

impl<'a> Canvas<'a> {
    fn new(gpu: &'a Gpu, engine: &Engine) -> Self {
        let renderer = engine.renderer(gpu, Offscreen::FORMAT).unwrap();
        Self { gpu, renderer, target: Offscreen::new(gpu, engine.size(), Offscreen::FORMAT).unwrap() }
    }

    fn take(&mut self, engine: &mut Engine) -> RgbaImage {
        engine.draw(&mut self.renderer, &self.target.view, Some(self.gpu)).unwrap();
        self.read(engine)
    }

    /// The picture of a `frame` that was made from the engine's own.
    fn take_altered(&mut self, engine: &Engine, frame: Frame) -> RgbaImage {
        self.renderer.upload(frame, &engine.camera(), engine.size(), &engine.lighting()).unwrap();
        self.renderer.draw(&self.target.view).unwrap();
        self.read(engine)
    }

    fn read(&self, engine: &Engine) -> RgbaImage {
        let [width, height] = engine.size();
        RgbaImage::from_raw(width, height, self.target.read(self.gpu).unwrap()).unwrap()
    }
}

/// The picture after `frames` more steps.
fn picture(gpu: &Gpu, engine: &mut Engine, frames: usize) -> RgbaImage {
    run(engine, frames);
    Canvas::new(gpu, engine).take(engine)
}

/// The share of pixels in which some channel differs by more than `levels`.
fn differing(a: &RgbaImage, b: &RgbaImage, levels: u8) -> f32 {
    assert_eq!(a.dimensions(), b.dimensions());
    let differs =
        |(a, b): &(&image::Rgba<u8>, &image::Rgba<u8>)| (0..3).any(|c| a[c].abs_diff(b[c]) > levels);
    a.pixels().zip(b.pixels()).filter(differs).count() as f32 / (a.width() * a.height()) as f32
}
