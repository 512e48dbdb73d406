//! The page's four charts. One with nothing along its axis is left out.

use indexmap::{IndexMap, IndexSet};

use super::plot::{COLORS, Plot, Scale, WIDTH};
use crate::engine::STAGES;
use crate::format::{self, html_text};
use crate::measure::sweep::{Point, Sweep};

const LINES_HEIGHT: f64 = 230.0;
const LINES_LEFT: f64 = 62.0;
const ROW_HEIGHT: f64 = 24.0;
const FINEST_MS: f64 = 1e-3;
/// The most frames that one row shows.
const MAX_DOTS: usize = 200;

pub fn all(sweep: &Sweep) -> String {
    [time_by_count(sweep), thread_scaling(sweep), stages(sweep), distribution(sweep)].concat()
}

/// What a label leaves out, because an axis shows it.
#[derive(Clone, Copy, PartialEq)]
enum Along {
    Count,
    Threads,
    Nothing,
}

/// What tells `point` from the sweep's others.
fn label(sweep: &Sweep, point: &Point, along: Along) -> String {
    let varies = |of: fn(&Point) -> u64| sweep.points.iter().any(|other| of(other) != of(point));
    let mut words = Vec::new();
    for (key, value) in &point.set {
        words.push(format!("{} {value}", key.rsplit('.').next().unwrap_or(key)));
    }
    if along != Along::Threads && varies(|point| point.threads as u64) {
        words.push(format::plural(point.threads, "thread"));
    }
    if along != Along::Count && (words.is_empty() || varies(|point| point.count)) {
        // A row's label has little room.
        words.push(match along {
            Along::Threads => format::plural(point.count as usize, "character"),
            _ => format::count(point.count as f64),
        });
    }
    words.join(" · ")
}

/// The points that differ only in `place`, in its order, where there are several.
fn series(sweep: &Sweep, along: Along, place: fn(&Point) -> u64) -> IndexMap<String, Vec<&Point>> {
    let mut series: IndexMap<String, Vec<&Point>> = IndexMap::new();
    sweep.points.iter().for_each(|point| series.entry(label(sweep, point, along)).or_default().push(point));
    series.values_mut().for_each(|points| points.sort_by_key(|point| place(point)));
    series.retain(|_, points| place(points[0]) != place(points[points.len() - 1]));
    series
}

fn color(index: usize) -> String {
    format!("c{}", index % COLORS)
}

fn section<'a>(
    title: &str,
    explanation: &str,
    plot: Plot,
    legend: impl Iterator<Item = (usize, &'a str)>,
) -> String {
    let entries = legend.filter(|(_, name)| !name.is_empty());
    let legend: String = entries
        .map(|(index, name)| format!(r#"<li><i class="{}"></i>{}</li>"#, color(index), html_text(name)))
        .collect();
    format!(
        "<section><h2>{title}</h2><p>{explanation}</p>\n{}\n<ul class=\"legend\">{legend}</ul></section>\n",
        plot.svg()
    )
}

fn time_by_count(sweep: &Sweep) -> String {
    let series = series(sweep, Along::Count, |point| point.count);
    if series.is_empty() {
        return String::new();
    }
    let frame = |point: &Point| [point.report.ms["frame"].p50, point.report.ms["frame"].p95].map(f64::from);
    let across = Scale::around(sweep.points.iter().map(|point| point.count as f64), 1.0);
    let up = across.alike(sweep.points.iter().flat_map(frame), FINEST_MS);
    let mut plot = Plot::new(across, "characters", LINES_LEFT, LINES_HEIGHT);
    plot.vertical_axis(&up, "ms a frame");
    for fps in [30.0, 60.0].into_iter().filter(|fps| up.holds(1e3 / fps)) {
        plot.rule("guide", plot.y(&up, 1e3 / fps));
        plot.text("note", [LINES_LEFT + 6.0, plot.y(&up, 1e3 / fps) - 8.0], &format!("{fps} fps"));
    }
    for (index, points) in series.values().enumerate() {
        let [medians, slow] = [0, 1].map(|which| -> Vec<_> {
            points
                .iter()
                .map(|point| [plot.x(point.count as f64), plot.y(&up, frame(point)[which])])
                .collect()
        });
        let band: Vec<_> = medians.iter().chain(slow.iter().rev()).copied().collect();
        plot.line(&format!("band {}", color(index)), &band);
        plot.line(&format!("line {}", color(index)), &medians);
        for (point, &at) in points.iter().zip(&medians) {
            let hint = format!("{}: {:.3} ms", label(sweep, point, Along::Nothing), frame(point)[0]);
            plot.dot(&format!("dot {}", color(index)), at, 4.0, &hint);
        }
    }
    let explanation = "The line is the median frame, and the band reaches up to the 95th percentile.";
    section("Time against count", explanation, plot, series.keys().map(String::as_str).enumerate())
}

fn thread_scaling(sweep: &Sweep) -> String {
    let series = series(sweep, Along::Threads, |point| point.threads as u64);
    let threads: IndexSet<usize> = series.values().flatten().map(|point| point.threads).collect();
    let Some((&fewest, &most)) = threads.iter().min().zip(threads.iter().max()) else { return String::new() };
    let cpu = |point: &Point| f64::from(point.report.ms["cpu"].p50).max(1e-6);
    let gains = series.values().flat_map(|points| points.iter().map(|point| cpu(points[0]) / cpu(point)));
    let ideal = most as f64 / fewest as f64;
    let up = Scale::linear(gains.fold(ideal, f64::max), 0.1);
    let mut plot = Plot::new(Scale::linear(most as f64, 1.0), "threads", LINES_LEFT, LINES_HEIGHT);
    plot.vertical_axis(&up, "times as fast");
    plot.line("guide", &[[plot.x(0.0), plot.y(&up, 0.0)], [plot.x(most as f64), plot.y(&up, ideal)]]);
    for (index, points) in series.values().enumerate() {
        let gain = |point: &Point| cpu(points[0]) / cpu(point);
        let line: Vec<_> =
            points.iter().map(|point| [plot.x(point.threads as f64), plot.y(&up, gain(point))]).collect();
        plot.line(&format!("line {}", color(index)), &line);
        for (point, &at) in points.iter().zip(&line) {
            let hint = format!("{}: {:.2} times", label(sweep, point, Along::Nothing), gain(point));
            plot.dot(&format!("dot {}", color(index)), at, 4.0, &hint);
        }
    }
    let explanation = format!(
        "CPU stages against {}. The dashed line is perfect scaling.",
        format::plural(fewest, "thread")
    );
    section("Thread scaling", &explanation, plot, series.keys().map(String::as_str).enumerate())
}

/// A plot with a labelled row for each point, and the middle of each row.
fn rows(sweep: &Sweep, across: Scale) -> (Plot, Vec<f64>) {
    const MAX_LETTERS: usize = 36;
    const LETTER_WIDTH: f64 = 6.3;
    let shorten = |label: String| match label.chars().count().checked_sub(MAX_LETTERS + 1) {
        Some(excess) => format!("…{}", label.chars().skip(excess + 2).collect::<String>()),
        None => label,
    };
    let labels: Vec<_> =
        sweep.points.iter().map(|point| shorten(label(sweep, point, Along::Nothing))).collect();
    let letters = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
    let left = (12.0 + LETTER_WIDTH * letters as f64).min(WIDTH / 2.0);
    let mut plot = Plot::new(across, "ms", left, ROW_HEIGHT * labels.len().max(3) as f64);
    let middles =
        labels.iter().enumerate().map(|(index, label)| plot.row(index, labels.len(), label)).collect();
    (plot, middles)
}

fn stages(sweep: &Sweep) -> String {
    let total = |point: &Point| point.report.stages().map(|(_, spread)| f64::from(spread.p50)).sum();
    let (mut plot, middles) =
        rows(sweep, Scale::linear(sweep.points.iter().map(total).fold(0.0, f64::max), FINEST_MS));
    for (point, y) in sweep.points.iter().zip(middles) {
        let mut start = 0.0;
        for (index, stage) in STAGES.into_iter().enumerate() {
            let ms = f64::from(point.report.ms[stage].p50);
            plot.bar(
                &format!("bar {}", color(index)),
                [start, start + ms],
                y,
                15.0,
                &format!("{stage}: {ms:.3} ms"),
            );
            start += ms;
        }
    }
    let ran = |stage: &str| sweep.points[0].report.stages().any(|row| row.0 == stage);
    let legend = STAGES.into_iter().enumerate().filter(|(_, stage)| ran(stage));
    section("Where the frame goes", "The median of each stage, in the order in which they run.", plot, legend)
}

fn distribution(sweep: &Sweep) -> String {
    let times = sweep.points.iter().flat_map(|point| &point.report.frame_ms).map(|&ms| f64::from(ms));
    let marks = |point: &Point| [point.report.ms["frame"].p50, point.report.ms["frame"].p95].map(f64::from);
    let (mut plot, middles) =
        rows(sweep, Scale::around(times.chain(sweep.points.iter().flat_map(marks)), FINEST_MS));
    for (point, y) in sweep.points.iter().zip(middles) {
        let frames = &point.report.frame_ms;
        for (index, &ms) in frames.iter().step_by(frames.len().div_ceil(MAX_DOTS) | 1).enumerate() {
            // The golden ratio spreads the dots evenly over the row.
            let lift = ((index as f64 * 0.618_034).fract() - 0.5) * 13.0;
            plot.dot("sample c0", [plot.x(ms.into()), y + lift], 2.0, "");
        }
        for (class, ms) in ["median", "line c1"].into_iter().zip(marks(point)).rev() {
            plot.line(class, &[[plot.x(ms), y - 9.0], [plot.x(ms), y + 9.0]]);
        }
    }
    let explanation = "Every frame, with a plain stroke at the median.";
    section("Frame times", explanation, plot, ["a frame", "95th percentile"].into_iter().enumerate())
}
