//! The statistics panel: frame time, CPU stage and GPU pass times, and workload counts.

use egui::{Align2, Color32, FontId, Rect, RichText, Sense, Stroke, Ui, pos2, vec2};

use super::style::{
    AMBER, BLUE, DIM, GREEN, LINE, RED, TEXT, TRACK, WIDTH, bar, fact, line, number_font, section, text_font,
    with_si_prefix,
};
use crate::engine::{Engine, STAGES};
use crate::format;
use crate::prepare::Counts;
use crate::render::PASSES;
use crate::viewer::meter::{FrameMeter, HISTORY};
use crate::viewer::session::Session;

/// The time of a frame at 60 Hz, plus a margin for display jitter.
const SMOOTH_MS: f32 = 17.5;

pub fn show(ui: &mut Ui, session: &Session, meter: &FrameMeter, adapter: &wgpu::AdapterInfo) {
    let ms = meter.averages.frame;
    let rate = if ms > 0.0 { format!("{:.*} fps", usize::from(ms > 100.0), 1e3 / ms) } else { String::new() };
    egui::Sides::new().shrink_left().truncate().show(
        ui,
        |ui| ui.heading(session.scene_name()),
        |ui| ui.label(RichText::new(rate).font(FontId::monospace(14.0)).color(frame_time_color(ms))),
    );
    let software = if adapter.device_type == wgpu::DeviceType::Cpu { ", software" } else { "" };
    let small = |text: String| RichText::new(text).small().color(DIM);
    egui::Sides::new().height(LINE).shrink_left().truncate().show(
        ui,
        |ui| ui.label(small(adapter.name.clone())),
        |ui| ui.label(small(format!("{}{software}", adapter.backend))),
    );
    graph(ui, meter);
    times(ui, meter);
    counts(ui, &session.engine, &meter.counts);
    work(ui, meter);
}

fn frame_time_color(ms: f32) -> Color32 {
    [GREEN, AMBER, RED][usize::from(ms > SMOOTH_MS) + usize::from(ms > 2.0 * SMOOTH_MS)]
}

/// A bar for each recent frame, the newest at the right.
fn graph(ui: &mut Ui, meter: &FrameMeter) {
    let (rect, _) = ui.allocate_exact_size(vec2(WIDTH, 46.0), Sense::hover());
    let painter = ui.painter_at(rect);
    let plot = rect.with_min_y(rect.top() + LINE + 2.0);
    painter.rect_filled(rect, 3, TRACK);
    let slowest = meter.history.iter().copied().fold(0.0, f32::max);
    // The scale moves in powers of two so that it seldom changes, and is capped to ignore a rare stall.
    let top_ms =
        (slowest.min(3.0 * meter.averages.frame).max(1.0) / SMOOTH_MS).log2().ceil().exp2() * SMOOTH_MS;
    let height_of = |ms: f32| plot.bottom() - plot.height() * (ms / top_ms).min(1.0);
    let width = plot.width() / HISTORY as f32;
    for (age, &ms) in meter.history.iter().rev().enumerate() {
        let right = plot.right() - age as f32 * width;
        let bar = Rect::from_min_max(pos2(right - width, height_of(ms)), pos2(right, plot.bottom()));
        painter.rect_filled(bar, 0, frame_time_color(ms).gamma_multiply(0.35));
        painter.hline(bar.x_range(), bar.top(), Stroke::new(1.5, frame_time_color(ms)));
    }
    let text = rect.shrink2(vec2(5.0, 2.0));
    painter.text(
        text.left_top(),
        Align2::LEFT_TOP,
        format!("{:.1} ms", meter.averages.frame),
        number_font(),
        TEXT,
    );
    painter.text(text.right_top(), Align2::RIGHT_TOP, format!("worst {slowest:.1}"), number_font(), DIM);
}

/// CPU bars are fractions of the total CPU time, and GPU bars of the total GPU time.
fn times(ui: &mut Ui, meter: &FrameMeter) {
    let mut list = |title: &str, names: &[&str], times: &[f32], color: Color32| {
        let total: f32 = times.iter().sum();
        section(ui, title, &format!("{total:.2} ms"));
        names.iter().zip(times).for_each(|(name, ms)| bar(ui, name, ms / total, &format!("{ms:.2}"), color));
    };
    list("CPU stages", &STAGES, &meter.averages.stages, BLUE);
    match meter.averages.passes {
        Some(passes) => {
            let ran = PASSES.into_iter().zip(passes).filter(|&(_, ms)| ms > 0.0);
            let (names, times): (Vec<_>, Vec<_>) = ran.unzip();
            list("GPU passes", &names, &times, AMBER);
        }
        None => section(ui, "GPU passes", "no timestamps"),
    }
}

/// A column for each level of detail that the scene's characters have.
fn counts(ui: &mut Ui, engine: &Engine, counts: &Counts) {
    section(ui, "Characters", &format!("{} simulated", format::count(counts.simulated as f64)));
    let rect = line(ui);
    let totals =
        [counts.posed, counts.drawn].map(|by_lod| format::count(by_lod.iter().sum::<usize>() as f64));
    let [left, right] = halves(rect);
    fact(ui, left, "posed", &totals[0]);
    fact(ui, right, "drawn", &totals[1]);

    let lod_count = engine.kinds().iter().map(|kind| kind.asset.lods.len()).max().unwrap_or(1);
    let numbers = std::array::from_fn(|lod| lod);
    for (name, cells) in [("level", numbers), ("posed", counts.posed), ("drawn", counts.drawn)] {
        let rect = line(ui);
        let painter = ui.painter();
        painter.text(rect.left_center(), Align2::LEFT_CENTER, name, text_font(), DIM);
        let column = (rect.width() - 38.0) / lod_count as f32;
        for (lod, &count) in cells[..lod_count].iter().enumerate() {
            let (number, prefix) = with_si_prefix(count as u64);
            let font = FontId::monospace((column / 2.6).min(11.0));
            let (text, color) = match (name, count) {
                ("level", _) => (number, DIM),
                (_, 0) => ("·".into(), DIM),
                _ => (number + prefix, TEXT),
            };
            let place = rect.right_center() - vec2((lod_count - 1 - lod) as f32 * column, 0.0);
            painter.text(place, Align2::RIGHT_CENTER, text, font, color);
        }
    }
}

fn work(ui: &mut Ui, meter: &FrameMeter) {
    let with_unit = |number: u64, space: &str, unit: &str| {
        let (digits, prefix) = with_si_prefix(number);
        format!("{digits}{space}{prefix}{unit}")
    };
    let short = |number: usize| with_unit(number as u64, "", "");
    let bytes = |number| with_unit(number, " ", "B");
    let Counts { main, shadows, upload_bytes, active_morphs, .. } = meter.counts;
    section(ui, "Work", "");
    let facts = [
        [("draws", short(main.draw_calls)), ("in shadows", short(shadows.draw_calls))],
        [("triangles", short(main.triangles)), ("in shadows", short(shadows.triangles))],
        [("upload", bytes(upload_bytes as u64)), ("morphs", short(active_morphs))],
        [("memory", meter.resident_bytes.map_or("?".into(), bytes)), ("on GPU", bytes(meter.gpu_bytes))],
    ];
    for pair in facts {
        for (rect, (name, value)) in halves(line(ui)).into_iter().zip(pair) {
            fact(ui, rect, name, &value);
        }
    }
}

fn halves(rect: Rect) -> [Rect; 2] {
    [rect.with_max_x(rect.center().x - 8.0), rect.with_min_x(rect.center().x + 8.0)]
}
