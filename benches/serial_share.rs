//! Reads a profile of a run on one thread, and prints how much of each CPU stage could not run in parallel.
//!
//! ```sh
//! throng bench SCENE --no-render --threads 1 --profile run.puffin
//! cargo run --example serial_share run.puffin
//! ```

use std::error::Error;
use std::fs::File;

use puffin::{FrameView, Reader, Stream};

const STAGES: [&str; 5] = ["think", "advance", "steer", "cull", "pose"];
const WARM_UP_FRAMES: usize = 5;

/// Nanoseconds, summed over all frames.
#[derive(Clone, Copy, Default)]
struct Times {
    stage: i64,
    in_tasks: i64,
    /// Of each frame's longest task.
    longest_task: i64,
}

/// Adds the scopes from `offset` on, and those inside them, to one frame's `times`. `stage` is the one around them.
fn add_scopes(
    view: &FrameView,
    stream: &Stream,
    offset: u64,
    stage: Option<usize>,
    times: &mut [Times],
) -> Result<(), String> {
    let damaged = |error| format!("the profile is damaged: {error:?}");
    for scope in Reader::with_offset(stream, offset).map_err(damaged)? {
        let scope = scope.map_err(damaged)?;
        let name = view.scope_collection().fetch_by_id(&scope.id).map_or("", |details| details.name());
        let duration = scope.record.duration_ns;
        if let Some(stage) = stage.filter(|_| name == "task") {
            times[stage].in_tasks += duration;
            times[stage].longest_task = times[stage].longest_task.max(duration);
            continue;
        }
        let own = STAGES.iter().position(|stage| *stage == name);
        own.into_iter().for_each(|own| times[own].stage += duration);
        add_scopes(view, stream, scope.child_begin_position, own.or(stage), times)?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name a profile")?;
    let view = FrameView::read(&mut File::open(path)?)?;
    let mut sums = [Times::default(); STAGES.len()];
    let mut frames = Vec::new();
    for frame in view.recent_frames() {
        let mut times = [Times::default(); STAGES.len()];
        for (thread, info) in &frame.unpacked()?.thread_streams {
            if thread.name == "worker 1" {
                return Err("the run had several threads; give it --threads 1".into());
            }
            add_scopes(&view, &info.stream, 0, None, &mut times)?;
        }
        // Loading has no stages, and the frames before `--time` are only simulated.
        frames.extend(times.iter().all(|times| times.stage > 0).then_some(times));
    }
    let frames =
        frames.get(WARM_UP_FRAMES..).filter(|rest| !rest.is_empty()).ok_or("the run is too short")?;
    for times in frames {
        for (sum, times) in sums.iter_mut().zip(times) {
            sum.stage += times.stage;
            sum.in_tasks += times.in_tasks;
            sum.longest_task += times.longest_task;
        }
    }
    println!("stage         ms   serial  longest task");
    for (name, sum) in STAGES.iter().zip(sums) {
        let percent = |nanoseconds: i64| 100.0 * nanoseconds as f64 / sum.stage as f64;
        let ms = sum.stage as f64 / 1e6 / frames.len() as f64;
        println!(
            "{name:8}{ms:8.2}{:8.1}%{:13.1}%",
            percent(sum.stage - sum.in_tasks),
            percent(sum.longest_task)
        );
    }
    Ok(())
}
