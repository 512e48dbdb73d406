//! A sweep as one HTML page that needs no other file, no script and no network.

mod charts;
mod plot;

use base64::Engine as _;
use image::RgbImage;
use image::codecs::jpeg::JpegEncoder;

use super::sweep::{Point, Sweep};
use crate::error::{Error, ErrorKind};
use crate::format::{self, html_text};

const STYLE: &str = include_str!("style.css");
const MAX_PICTURE_WIDTH: u32 = 1280;

/// `sweep` has at least one point.
pub fn html(sweep: &Sweep, screenshot: Option<(RgbImage, &Point)>) -> Result<String, Error> {
    let first = &sweep.points[0].report;
    let name = html_text(&first.scene.name);
    let version = first.build.throng;
    let picture = screenshot.map(|(picture, point)| figure(&picture, point)).transpose()?.unwrap_or_default();
    let caveats: String = sweep.caveats().iter().map(|caveat| format!("<li>{caveat}</li>")).collect();
    let headline = headline(sweep);
    let facts = facts(sweep);
    let charts = charts::all(sweep);
    let table = table(sweep);
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{name}: a Throng sweep</title>
<style>
{STYLE}</style>
</head>
<body>
<header>
<div><p class="kicker">Throng {version} sweep</p><h1>{name}</h1>
{headline}
<dl>{facts}</dl>
<ul class="caveats">{caveats}</ul></div>
{picture}
</header>
<main>
{charts}
<section class="wide"><h2>Every point</h2><p>Times are medians in milliseconds, but for p95. Counts are means over frames.</p>
<div class="scroll"><table>{table}</table></div></section>
</main>
</body>
</html>
"#
    ))
}

/// The headline figures, from the fastest run of the largest crowd.
fn headline(sweep: &Sweep) -> String {
    let frame = |point: &Point| point.report.ms["frame"];
    let best =
        sweep.points.iter().max_by(|a, b| a.count.cmp(&b.count).then(frame(b).p50.total_cmp(&frame(a).p50)));
    let Some(point) = best else { return String::new() };
    let figures = [
        (format::count(point.report.counts.simulated.get()), "in the largest crowd".to_owned()),
        (format!("{:.2} ms", frame(point).p50), "its best median frame".to_owned()),
        (point.report.limiting_stage().to_owned(), "the stage that limits it".to_owned()),
    ];
    let figures = figures.map(|(figure, meaning)| format!("<p><b>{figure}</b>{meaning}</p>"));
    format!(r#"<div class="figures">{}</div>"#, figures.concat())
}

/// The conditions of the runs. A condition that varies is listed with each of its values.
fn facts(sweep: &Sweep) -> String {
    let fact = |name: &str, of: &dyn Fn(&super::Report) -> String| {
        let values: indexmap::IndexSet<String> = sweep.points.iter().map(|point| of(&point.report)).collect();
        let values = Vec::from_iter(values).join(" / ");
        if values.is_empty() { values } else { format!("<dt>{name}</dt><dd>{}</dd>", html_text(&values)) }
    };
    let area = if sweep.hold_area { ", area and camera held" } else { "" };
    [
        fact("CPU", &|run| {
            format!(
                "{}, {}, {}",
                run.machine.cpu,
                format::plural(run.machine.cores, "core"),
                run.machine.simd
            )
        }),
        fact("Adapter", &|run| run.machine.adapter.clone().unwrap_or_default()),
        fact("Picture", &|run| {
            format!("{} × {}, MSAA {}", run.settings.size[0], run.settings.size[1], run.settings.msaa)
        }),
        fact("Shortcuts", &|run| run.settings.shortcut_names()),
        fact("Culling", &|run| run.settings.pipeline.cull.name().into()),
        fact("Posing", &|run| run.settings.pose_text()),
        fact("Set", &|run| run.settings.set[..run.settings.set.len() - sweep.keys().count()].join(", ")),
        fact("Each point", &|run| format!("{}{area}", format::plural(run.frames as usize, "frame"))),
    ]
    .concat()
}

fn figure(picture: &RgbImage, point: &Point) -> Result<String, Error> {
    let width = picture.width().min(MAX_PICTURE_WIDTH);
    let height = (picture.height() * width).div_ceil(picture.width());
    let picture = image::imageops::resize(picture, width, height, image::imageops::FilterType::CatmullRom);
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, 88)
        .encode_image(&picture)
        .map_err(|cause| Error::new(ErrorKind::Io, cause))?;
    let data = base64::engine::general_purpose::STANDARD.encode(jpeg);
    let settings = point.set.iter().map(|(key, value)| format!(", {key} = {value}"));
    let caption =
        html_text(&(format::plural(point.count as usize, "character") + &settings.collect::<String>()));
    Ok(format!(
        r#"<figure><img alt="The scene" src="data:image/jpeg;base64,{data}"><figcaption>{caption}</figcaption></figure>"#
    ))
}

fn table(sweep: &Sweep) -> String {
    let rows = sweep.table().into_iter().enumerate().map(|(index, row)| {
        let tag = if index == 0 { "th" } else { "td" };
        let cells: String = row.iter().map(|cell| format!("<{tag}>{}</{tag}>", html_text(cell))).collect();
        format!("<tr>{cells}</tr>\n")
    });
    rows.collect()
}
