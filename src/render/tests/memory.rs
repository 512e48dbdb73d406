//! The device's memory: sharing it between kinds, and running out of it.

use super::*;
use crate::render::pass::posing::rig_table::RigTable;
use crate::render::resources;

#[test]
fn a_texture_that_does_not_fit_is_an_error_and_the_device_still_draws() {
    let text = "characters.dog.model = 'cast/dog.glb'\ncrowds = [{ count = 1 }]";
    let mut engine = scene(text, &Options::default().size(32, 32));
    run(&mut engine, 1);
    // On GL, `wgpu` does not ask the driver whether an allocation succeeded.
    for gpu in gpus().iter().filter(|gpu| gpu.adapter.get_info().backend != wgpu::Backend::Gl) {
        let before = Canvas::new(gpu, &engine).take(&mut engine);
        let terabyte = [8192, 8192, 1024];
        let format = wgpu::TextureFormat::Rgba32Uint.into();
        let created =
            resources::texture(&gpu.device, "vast", terabyte, format, wgpu::TextureUsages::COPY_DST);
        assert!(matches!(created, Err(GpuError::OutOfMemory)), "{created:?}");
        assert_eq!(Canvas::new(gpu, &engine).take(&mut engine), before);
    }
}

/// A citizen of each of `models`, in a row, each with its own size, shirt and look-at limit.
fn citizens(models: &[&str], options: &Options) -> Engine {
    let tables = models.iter().enumerate().map(|(index, model)| {
        format!(
            "[characters.k{index}]\nmodel = '{model}'\nheight = 1.{index}\ntints.Top_Shirt = ['#{index}0f0{index}0']
             look_at = {{ joints = 'Head', limit = {} }}
             [[crowds]]\ncharacter = 'k{index}'\ncount = 1\nplay = 'Walk'\nlayout.center = [{index}, 0]\n",
            30 + index / 2
        )
    });
    scene(&tables.collect::<String>(), options)
}

#[test]
fn kinds_of_one_model_take_the_memory_of_one() {
    let options = Options::default().size(32, 32);
    let mut engines = [1, 4].map(|kinds| citizens(&vec!["cast/citizen.glb"; kinds], &options));
    let gpus = gpus();
    engines.iter_mut().for_each(|engine| engine.prepare_for(Some(&gpus[0])));
    let [one, four] = engines.each_ref().map(|engine| {
        let renderer = engine.renderer(&gpus[0], Offscreen::FORMAT).unwrap();
        assert!(renderer.crowd.impostors().is_some());
        let rig_texels = RigTable::new(engine.assets()).texels.len() as u64;
        [renderer.crowd.asset_bytes(), rig_texels, engine.frame().palette_regions()[0].texels().len() as u64]
    });
    // Each kind adds a few records to the tables.
    assert!(four[0] < one[0] * 21 / 20 && four[1] < one[1] * 21 / 20, "{one:?} and {four:?}");
    assert_eq!(four[2], one[2]);
}

#[test]
fn a_kind_that_shares_is_drawn_as_it_is_alone() {
    let other = "[characters.other]\nmodel = 'cast/citizen.glb'\nheight = 3\ntints.Top_Shirt = ['#0000ff']\n";
    let shown = "[characters.shown]\nmodel = 'cast/citizen.glb'\nheight = 1.5\ntints.Top_Shirt = ['#ff0000']
        [[crowds]]\ncharacter = 'shown'\ncount = 100\nplay = 'Walk'";
    let view = "camera = { position = [0, 2, 9], look_at = [0, 0, 0] }
        render = { shadows = false, haze = false, ground = false, msaa = 1 }\n";
    let gpus = gpus();
    for pose in ["cpu", "gpu", "baked"] {
        let options = Options::default().size(160, 90).set(format!("pipeline.pose={pose}"));
        let [alone, sharing] = ["", other].map(|first| {
            let mut engine = scene(&format!("{view}{first}{shown}"), &options);
            engine.prepare_for(Some(&gpus[0]));
            picture(&gpus[0], &mut engine, 3)
        });
        assert!(alone.pixels().any(|pixel| pixel[0] > 100 && pixel[1] < 40), "no red shirt shows");
        assert_eq!(differing(&alone, &sharing, 0), 0.0, "{pose}");
    }
}
