//! A report as text.

use super::terminal::{row, table};
use crate::format::{bytes, count, plural};
use crate::measure::{Method, Report, TimeStats};

pub fn text(report: &Report) -> String {
    let caveats: String = report.caveats().map(|caveat| format!("{caveat}\n")).collect();
    let mut blocks = vec![conditions(report)];
    if report.frames > 0 {
        blocks.extend([times(report), levels(report), work(report)]);
    }
    blocks.extend((!caveats.is_empty()).then_some(caveats));
    blocks.join("\n")
}

pub fn conditions(report: &Report) -> String {
    let Report { scene, settings, machine, .. } = report;
    let [width, height] = settings.size;
    let runs = if report.runs > 1 { format!("{} runs of ", report.runs) } else { String::new() };
    let frames = plural(report.frames as usize, "frame");
    let mut rows = vec![
        row!["scene", format!("{}, {width}x{height}, {runs}{frames}", scene.path)],
        row!["cpu", format!("{}, {}, {}", machine.cpu, machine.simd, plural(report.threads, "thread"))],
    ];
    rows.extend(machine.adapter.iter().map(|adapter| row!["adapter", adapter]));
    rows.push(row!["shortcuts", settings.shortcut_names()]);
    rows.push(row!["culling", settings.pipeline.cull.name()]);
    rows.push(row!["posing", settings.pose_text()]);
    rows.extend((!settings.set.is_empty()).then(|| row!["set", settings.set.join(" ")]));
    table("<<", rows)
}

fn times(report: &Report) -> String {
    let mut totals = vec![("frame".to_owned(), report.ms["frame"])];
    totals.extend((report.method == Method::Pipelined).then(|| ("latency".to_owned(), report.latency_ms)));
    totals.push(("cpu".to_owned(), report.ms["cpu"]));
    let stages = report.stages().map(|(stage, stats)| (format!("  {stage}"), stats));
    let wait = report.settings.render.then(|| ("    waiting".to_owned(), report.wait_ms));
    let passes = report.passes().map(|(pass, stats)| (format!("gpu {pass}"), stats));
    let rows = totals.into_iter().chain(stages).chain(wait).chain(passes).map(
        |(name, TimeStats { p50, p95, p99, max, .. })| {
            [name].into_iter().chain([p50, p95, p99, max].map(|ms| format!("{ms:9.3}"))).collect()
        },
    );
    let method = match report.method {
        Method::Pipelined => "The CPU and the GPU overlapped",
        Method::Serial => "Each frame waited for the GPU",
    };
    let verdict = format!("{method}. The limit is the {}.\n", report.bottleneck);
    table("<", [row!["ms", "p50", "p95", "p99", "max"]].into_iter().chain(rows))
        + if report.settings.render { &verdict } else { "" }
        + &spread_of_runs(report)
}

fn spread_of_runs(report: &Report) -> String {
    if report.runs < 2 {
        return String::new();
    }
    let [fastest, slowest] =
        [f32::min, f32::max].map(|extreme| report.run_ms.iter().copied().reduce(extreme).unwrap_or(0.0));
    format!(
        "The runs' median frames went from {fastest:.3} to {slowest:.3} ms. These are the fastest {}, with a noise of ±{:.3} ms.\n",
        report.counted_runs, report.ms["frame"].noise
    )
}

/// A table of the characters posed and drawn at each level of detail.
pub fn levels(report: &Report) -> String {
    let counts = &report.counts;
    let used = report.counts.lods_in_use();
    let mut rows = vec![row!["a frame", "all"], row!["simulated", count(counts.simulated.get())]];
    rows[0].extend((0..used).map(|lod| format!("lod {lod}")));
    for (name, all, by_lod) in
        [("posed", counts.posed, counts.posed_by_lod), ("drawn", counts.drawn, counts.drawn_by_lod)]
    {
        let means = [&all].into_iter().chain(&by_lod[..used]).map(|mean| count(mean.get()));
        rows.push([name.to_owned()].into_iter().chain(means).collect());
    }
    let shortcut = "Those drawn and not posed share a baked palette, or keep their last.\n";
    table("<", rows) + if counts.posed.get() < counts.drawn.get() { shortcut } else { "" }
}

fn work(report: &Report) -> String {
    let counts = &report.counts;
    let both = |main: f64, shadows: f64| format!("{}, and {} for shadows", count(main), count(shadows));
    let mut memory = format!("{} at its peak", bytes(report.peak_rss_bytes as f64));
    if report.settings.render {
        memory += &format!(", and {} on the adapter", bytes(report.gpu_bytes as f64));
    }
    let mut rows = vec![
        row!["draw calls", both(counts.draw_calls.get(), counts.shadow_draw_calls.get())],
        row!["triangles", both(counts.triangles.get(), counts.shadow_triangles.get())],
        row!["vertices skinned", count(counts.vertices_skinned.get())],
        row!["active morphs", count(counts.active_morphs.get())],
        row!["upload", bytes(counts.upload_bytes.get())],
        row!["memory", memory],
        row!["state hash", report.state_hash],
    ];
    let quality_row =
        |budget| row!["quality", format!("{} pixels, to meet {budget} ms", counts.quality_pixels.get())];
    rows.extend(report.settings.budget_ms.map(quality_row));
    table("<<", rows)
}
