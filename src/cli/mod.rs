//! Flags and exit codes.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;

use crate::engine::{Engine, Error, Options, STAGES, STEP_SECONDS};
use crate::render::{AdapterChoice, Gpu, Offscreen};

#[derive(Parser)]
struct Flags {
    command: String,
    scene: PathBuf,
    #[arg(long)]
    clip_index: Option<usize>,
    #[arg(long, default_value_t = 0.0)]
    time: f32,
    #[arg(long)]
    device: Option<String>,
    #[arg(long, num_args = 0..=1, default_missing_value = "-")]
    json: Option<String>,
    #[arg(long)]
    count: Option<u64>,
    #[arg(long, default_value_t = 0)]
    threads: usize,
    #[arg(long, default_value_t = 1)]
    frames: usize,
    #[arg(long, default_value_t = 5)]
    skip: usize,
    #[arg(long, default_value = "1920x1080")]
    size: String,
    #[arg(long)]
    no_render: bool,
    #[arg(long)]
    no_shortcuts: bool,
    #[arg(long)]
    no_cull: bool,
    #[arg(long)]
    screenshot: Option<PathBuf>,
    #[arg(long)]
    set: Vec<String>,
    #[arg(long)]
    view: Option<crate::frame::View>,
}

pub fn main() -> ExitCode {
    match run(Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(flags: Flags) -> Result<(), Error> {
    let (width, height) = flags
        .size
        .split_once('x')
        .and_then(|(w, h)| w.parse().ok().zip(h.parse().ok()))
        .ok_or(Error::new("bad size"))?;
    let Flags { count, threads, no_shortcuts, no_cull, .. } = flags;
    let is_pose = flags.command == "pose";
    let options = Options {
        count,
        threads,
        seed: None,
        size: [width, height],
        no_shortcuts,
        no_cull,
        simplify: !is_pose,
        overrides: flags.set,
    };
    let mut engine = Engine::load(&flags.scene, &options)?;
    engine.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    if is_pose {
        let gpu = (flags.device.as_deref() == Some("gpu"))
            .then(|| Gpu::headless(&AdapterChoice::default()))
            .transpose()?;
        let posed = engine.hero()?.pose(flags.clip_index.map(|clip| (clip, flags.time)), gpu.as_ref())?;
        let rows = |points: &[glam::Vec3]| points.iter().map(|p| p.to_array()).collect::<Vec<_>>();
        let meshes = posed.iter().map(|p| serde_json::json!({"node": p.node, "primitive": p.primitive, "positions": rows(&p.positions), "normals": rows(&p.normals)}));
        println!("{}", serde_json::json!({"meshes": meshes.collect::<Vec<_>>()}));
        return Ok(());
    }
    engine.set_view(flags.view.unwrap_or_default())?;
    let mut drawing = None;
    if !flags.no_render {
        let gpu = Gpu::headless(&AdapterChoice::default())?;
        drawing = Some((
            engine.renderer(&gpu, Offscreen::FORMAT)?,
            Offscreen::new(&gpu, options.size, Offscreen::FORMAT)?,
            gpu,
        ));
    }
    let mut rows = Vec::new();
    for index in 0..flags.skip + flags.frames {
        let start = Instant::now();
        engine.step(STEP_SECONDS)?;
        if let Some((renderer, picture, gpu)) = drawing.as_mut().filter(|_| index + 1 >= flags.skip) {
            engine.draw(renderer, &picture.view, Some(gpu))?;
        }
        rows.push([&[start.elapsed().as_secs_f32() * 1e3, engine.times.cpu()], &engine.times.0[..]].concat());
    }
    let ms: serde_json::Map<_, _> = ["frame", "cpu"]
        .iter()
        .chain(&STAGES)
        .enumerate()
        .map(|(index, name)| {
            let mut times: Vec<f32> = rows[flags.skip..].iter().map(|row| row[index]).collect();
            times.sort_by(f32::total_cmp);
            (
                name.to_string(),
                serde_json::json!({"p50": (f64::from(times[times.len() / 2]) * 1e3).round() / 1e3}),
            )
        })
        .collect();
    let counts = engine.counts;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak: u64 = status
        .lines()
        .find(|l| l.starts_with("VmHWM"))
        .and_then(|l| l.split_whitespace().nth(1)?.parse().ok())
        .unwrap_or(0);
    let gpu = drawing.as_mut().and_then(|drawing| drawing.0.pass_times());
    println!(
        "{}",
        serde_json::json!({"ms": ms, "gpu": gpu, "simulated": counts.simulated, "posed": counts.posed.iter().sum::<usize>(), "drawn": counts.drawn.iter().sum::<usize>(), "levels": counts.drawn, "main": format!("{:?}", counts.main), "shadows": format!("{:?}", counts.shadows), "peak_rss_bytes": peak * 1024})
    );
    if let Some(((_, picture, gpu), path)) = drawing.zip(flags.screenshot) {
        image::save_buffer(path, &picture.read(&gpu)?, width, height, image::ColorType::Rgba8)
            .map_err(Error::new)?;
    }
    Ok(())
}
