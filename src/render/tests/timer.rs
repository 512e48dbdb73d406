//! Timing passes and copies by name.

use super::{gpus, reopen};
use crate::render::timer::{PASSES, Timer};
use crate::render::{Gpu, Offscreen};

/// Submits a frame with a copy, and with a render pass for each of `names`.
fn submit_frame(gpu: &Gpu, timer: &mut Timer, names: &[&str]) {
    let [source, target] = [(); 2].map(|()| Offscreen::new(gpu, [256, 256], Offscreen::FORMAT).unwrap());
    let usage = wgpu::BufferUsages::COPY_DST;
    let buffer = crate::render::resources::buffer(&gpu.device, "bytes", 256 * 1024, usage).unwrap();
    timer.begin_frame(&gpu.device);
    let mut encoder = gpu.encoder("test");
    timer.copies("upload", &mut encoder, |encoder| {
        let texture = source.view.texture();
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(1024), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
    });
    for name in names {
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target.attachment())],
            timestamp_writes: timer.render_pass(name),
            ..Default::default()
        });
    }
    // An empty pass may take no ticks, so it is put under a row that always has time.
    let timestamp_writes = timer.compute_pass("main");
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
    gpu.queue.submit([encoder.finish()]);
    timer.end_frame(gpu);
}

#[test]
fn every_frame_gets_the_times_of_its_own_passes() {
    for gpu in gpus().iter() {
        let features = gpu.device.features();
        let mut timer = Timer::default();
        let mut frames = Vec::new();
        // More frames than the ring has query sets.
        for frame in 0..20 {
            let names: &[&str] = if frame % 3 == 0 { &["shadows", "main", "shadows"] } else { &["main"] };
            submit_frame(gpu, &mut timer, names);
            gpu.wait().unwrap();
            frames.extend(timer.collect(gpu));
        }
        frames.extend(timer.collect_all(gpu).unwrap());

        let timed = if features.contains(wgpu::Features::TIMESTAMP_QUERY) { 20 } else { 0 };
        assert!(frames.iter().map(|&(frame, _)| frame).eq(0..timed), "{frames:?}");
        for (frame, times) in frames {
            let ran = PASSES.map(|name| match name {
                "upload" => features.contains(wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS),
                "shadows" => frame % 3 == 0,
                name => name == "main",
            });
            assert_eq!(times.map(|ms| ms > 0.0), ran, "frame {frame} on {}", Gpu::describe(&gpu.adapter));
        }
    }
}

#[test]
fn a_device_without_timestamps_draws_untimed() {
    for gpu in gpus().iter() {
        let plain = reopen(gpu, gpu.adapter.limits(), wgpu::Features::empty());
        let mut timer = Timer::default();
        submit_frame(&plain, &mut timer, &["main"]);
        assert_eq!(timer.collect_all(&plain).unwrap(), []);
    }
}
