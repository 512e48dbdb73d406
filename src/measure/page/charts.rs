//! The page's four charts. A chart is left out if the sweep does not vary its horizontal axis.

use indexmap::{IndexMap, IndexSet};

use super::plot::{COLORS, Plot, Scale, WIDTH};
use crate::engine::STAGES;
use crate::format::{self, html_text};
use crate::measure::sweep::{Point, Sweep};

const LINES_HEIGHT: f64 = 230.0;
const LINES_LEFT: f64 = 62.0;
const ROW_HEIGHT: f64 = 24.0;
const MIN_STEP_MS: f64 = 1e-3;
/// The most frames that one row shows.
const MAX_DOTS: usize = 200;

pub fn all(sweep: &Sweep) -> String {
    [time_by_count(sweep), thread_scaling(sweep), stages(sweep), distribution(sweep)].concat()
}

/// The variable on a chart's horizontal axis, which the chart's labels leave out.
#[derive(Clone, Copy, PartialEq)]
enum Axis {
    Count,
    Threads,
    Neither,
}

/// A label with the settings that distinguish `point` from the sweep's other points.
fn label(sweep: &Sweep, point: &Point, axis: Axis) -> String {
    let varies = |of: fn(&Point) -> u64| sweep.points.iter().any(|other| of(other) != of(point));
    let mut words = Vec::new();
    for (key, value) in &point.set {
        words.push(format!("{} {value}", key.rsplit('.').next().unwrap_or(key)));
    }
    if axis != Axis::Threads && varies(|point| point.threads as u64) {
        words.push(format::plural(point.threads, "thread"));
    }
    if axis != Axis::Count && (words.is_empty() || varies(|point| point.count)) {
        // A row's label has little room.
        words.push(match axis {
            Axis::Threads => format::plural(point.count as usize, "character"),
            _ => format::count(point.count as f64),
        });
    }
    words.join(" · ")
}

/// Groups the points that differ only in `x_value` into series, each sorted by `x_value`. A series with a
/// single value is dropped.
fn series(sweep: &Sweep, axis: Axis, x_value: fn(&Point) -> u64) -> IndexMap<String, Vec<&Point>> {
    let mut series: IndexMap<String, Vec<&Point>> = IndexMap::new();
    sweep.points.iter().for_each(|point| series.entry(label(sweep, point, axis)).or_default().push(point));
    series.values_mut().for_each(|points| points.sort_by_key(|point| x_value(point)));
    series.retain(|_, points| x_value(points[0]) != x_value(points[points.len() - 1]));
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
    let series = series(sweep, Axis::Count, |point| point.count);
    if series.is_empty() {
        return String::new();
    }
    let frame = |point: &Point| [point.report.ms["frame"].p50, point.report.ms["frame"].p95].map(f64::from);
    let x_scale = Scale::fit(sweep.points.iter().map(|point| point.count as f64), 1.0);
    let y_scale = x_scale.fit_same_kind(sweep.points.iter().flat_map(frame), MIN_STEP_MS);
    let mut plot = Plot::new(x_scale, "characters", LINES_LEFT, LINES_HEIGHT);
    plot.vertical_axis(&y_scale, "ms a frame");
    for fps in [30.0, 60.0].into_iter().filter(|fps| y_scale.contains(1e3 / fps)) {
        plot.horizontal_line("guide", plot.y(&y_scale, 1e3 / fps));
        plot.text("note", [LINES_LEFT + 6.0, plot.y(&y_scale, 1e3 / fps) - 8.0], &format!("{fps} fps"));
    }
    for (index, points) in series.values().enumerate() {
        let [medians, p95s] = [0, 1].map(|which| -> Vec<_> {
            points
                .iter()
                .map(|point| [plot.x(point.count as f64), plot.y(&y_scale, frame(point)[which])])
                .collect()
        });
        let band: Vec<_> = medians.iter().chain(p95s.iter().rev()).copied().collect();
        plot.line(&format!("band {}", color(index)), &band);
        plot.line(&format!("line {}", color(index)), &medians);
        for (point, &at) in points.iter().zip(&medians) {
            let tooltip = format!("{}: {:.3} ms", label(sweep, point, Axis::Neither), frame(point)[0]);
            plot.dot(&format!("dot {}", color(index)), at, 4.0, &tooltip);
        }
    }
    let explanation = "The line is the median frame, and the band reaches up to the 95th percentile.";
    section("Time against count", explanation, plot, series.keys().map(String::as_str).enumerate())
}

fn thread_scaling(sweep: &Sweep) -> String {
    let series = series(sweep, Axis::Threads, |point| point.threads as u64);
    let threads: IndexSet<usize> = series.values().flatten().map(|point| point.threads).collect();
    let Some((&min_threads, &max_threads)) = threads.iter().min().zip(threads.iter().max()) else {
        return String::new();
    };
    let cpu = |point: &Point| f64::from(point.report.ms["cpu"].p50).max(1e-6);
    let speedups = series.values().flat_map(|points| points.iter().map(|point| cpu(points[0]) / cpu(point)));
    let ideal = max_threads as f64 / min_threads as f64;
    let y_scale = Scale::linear(speedups.fold(ideal, f64::max), 0.1);
    let mut plot = Plot::new(Scale::linear(max_threads as f64, 1.0), "threads", LINES_LEFT, LINES_HEIGHT);
    plot.vertical_axis(&y_scale, "times as fast");
    plot.line(
        "guide",
        &[[plot.x(0.0), plot.y(&y_scale, 0.0)], [plot.x(max_threads as f64), plot.y(&y_scale, ideal)]],
    );
    for (index, points) in series.values().enumerate() {
        let speedup = |point: &Point| cpu(points[0]) / cpu(point);
        let line: Vec<_> = points
            .iter()
            .map(|point| [plot.x(point.threads as f64), plot.y(&y_scale, speedup(point))])
            .collect();
        plot.line(&format!("line {}", color(index)), &line);
        for (point, &at) in points.iter().zip(&line) {
            let tooltip = format!("{}: {:.2} times", label(sweep, point, Axis::Neither), speedup(point));
            plot.dot(&format!("dot {}", color(index)), at, 4.0, &tooltip);
        }
    }
    let explanation = format!(
        "CPU stages against {}. The dashed line is perfect scaling.",
        format::plural(min_threads, "thread")
    );
    section("Thread scaling", &explanation, plot, series.keys().map(String::as_str).enumerate())
}

/// A plot with a labelled row for each point, and the y coordinate of each row's middle.
fn rows(sweep: &Sweep, x_scale: Scale) -> (Plot, Vec<f64>) {
    const MAX_LABEL_CHARS: usize = 36;
    const CHAR_WIDTH: f64 = 6.3;
    let shorten = |label: String| match label.chars().count().checked_sub(MAX_LABEL_CHARS + 1) {
        Some(excess) => format!("…{}", label.chars().skip(excess + 2).collect::<String>()),
        None => label,
    };
    let labels: Vec<_> =
        sweep.points.iter().map(|point| shorten(label(sweep, point, Axis::Neither))).collect();
    let longest_label = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
    let left = (12.0 + CHAR_WIDTH * longest_label as f64).min(WIDTH / 2.0);
    let mut plot = Plot::new(x_scale, "ms", left, ROW_HEIGHT * labels.len().max(3) as f64);
    let middles =
        labels.iter().enumerate().map(|(index, label)| plot.row(index, labels.len(), label)).collect();
    (plot, middles)
}

fn stages(sweep: &Sweep) -> String {
    let total = |point: &Point| point.report.stages().map(|(_, spread)| f64::from(spread.p50)).sum();
    let (mut plot, middles) =
        rows(sweep, Scale::linear(sweep.points.iter().map(total).fold(0.0, f64::max), MIN_STEP_MS));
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
        rows(sweep, Scale::fit(times.chain(sweep.points.iter().flat_map(marks)), MIN_STEP_MS));
    for (point, y) in sweep.points.iter().zip(middles) {
        let frames = &point.report.frame_ms;
        for (index, &ms) in frames.iter().step_by(frames.len().div_ceil(MAX_DOTS) | 1).enumerate() {
            // The golden ratio spreads the dots evenly over the row.
            let jitter = ((index as f64 * 0.618_034).fract() - 0.5) * 13.0;
            plot.dot("sample c0", [plot.x(ms.into()), y + jitter], 2.0, "");
        }
        for (class, ms) in ["median", "line c1"].into_iter().zip(marks(point)).rev() {
            plot.line(class, &[[plot.x(ms), y - 9.0], [plot.x(ms), y + 9.0]]);
        }
    }
    let explanation = "Every frame, with a plain stroke at the median.";
    section("Frame times", explanation, plot, ["a frame", "95th percentile"].into_iter().enumerate())
}
