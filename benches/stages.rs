//! Each CPU stage of a frame, and loading: `cargo bench`. `throng bench` times the GPU's stages.

use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use throng::{Engine, Options};

const STEP_SECONDS: f32 = 1.0 / 60.0;

/// Ten thousand stationary citizens. `play` is the crowd's `play` value, in TOML.
fn playing(play: &str) -> Engine {
    let scene = format!(
        "characters.citizen.model = 'cast/citizen.glb'\ncrowds = [{{ count = 10000, play = {play} }}]"
    );
    let options = Options::default().threads(1).no_shortcuts();
    Engine::from_toml(&scene, concat!(env!("CARGO_MANIFEST_DIR"), "/scenes"), &options)
        .expect("a valid scene")
}

fn built_in(name: &str, options: Options) -> Engine {
    Engine::load(name, &options.threads(1)).expect("a built-in scene")
}

/// A stage depends on the stages before it, so whole frames run and only `stage` is timed.
fn measure(criterion: &mut Criterion, workload: &str, stages: &[&str], mut engine: Engine) {
    for &stage in stages {
        let mut group = criterion.benchmark_group(stage);
        group.throughput(Throughput::Elements(engine.world().len().into()));
        group.bench_function(workload, |bencher| {
            let mut frame = || {
                engine.step(STEP_SECONDS).expect("room for the crowd");
                engine.stage_times().find(|time| time.0 == stage).expect("a stage of that name").1
            };
            bencher.iter_custom(|frames| (0..frames).map(|_| frame()).sum());
        });
    }
}

fn frame(criterion: &mut Criterion) {
    let every_stage = ["think", "advance", "steer", "cull", "pose"];
    measure(criterion, "plaza_10k", &every_stage, built_in("plaza", Options::default()));
    measure(criterion, "full_graph_10k", &["pose"], built_in("plaza", Options::default().no_shortcuts()));
    measure(criterion, "one_clip_10k", &["pose"], playing("'Walk'"));
    measure(criterion, "two_clips_10k", &["pose"], playing("{ Walk = 0.5, Run = 0.5 }"));
    measure(criterion, "million", &["cull"], built_in("million", Options::default()));
}

fn load(criterion: &mut Criterion) {
    criterion.bench_function("load/whole_wardrobe", |bencher| {
        bencher.iter(|| built_in("wardrobe", Options::default()))
    });
}

criterion_group! {
    name = benches;
    // Criterion sizes its runs by the wall time of whole frames, so these limits also bound a cheap stage.
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(2));
    targets = frame, load
}
criterion_main!(benches);
