//! Results as one HTML page that needs no other file, no script and no network.

pub mod advice;
mod charts;
mod plot;
pub mod sweep;

use base64::Engine as _;
use image::RgbImage;
use image::codecs::jpeg::JpegEncoder;

use super::Report;
use super::report::Build;
use crate::error::{Error, ErrorKind};
use crate::format::{self, html_text};

const STYLE: &str = include_str!("style.css");
const MAX_PICTURE_WIDTH: u32 = 1280;
/// High enough that pictures side by side differ by their own errors, and not by JPEG's.
const JPEG_QUALITY: u8 = 93;

/// What every page has. `headline`, `picture` and `main` are HTML, and the rest is text.
struct Document<'a> {
    command: &'static str,
    scene: &'a str,
    headline: String,
    facts: Vec<(&'static str, String)>,
    caveats: Vec<&'a str>,
    picture: String,
    main: String,
}

impl Document<'_> {
    fn html(&self) -> String {
        let Self { command, headline, picture, main, .. } = self;
        let name = html_text(self.scene);
        let version = Build::THIS.throng;
        let facts = definitions(&self.facts);
        let caveats: String =
            self.caveats.iter().map(|caveat| format!("<li>{}</li>", html_text(caveat))).collect();
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{name}: Throng {command}</title>
<style>
{STYLE}</style>
</head>
<body>
<header>
<div><p class="kicker">Throng {version} {command}</p><h1>{name}</h1>
{headline}
{facts}
<ul class="caveats">{caveats}</ul></div>
{picture}
</header>
<main>
{main}
</main>
</body>
</html>
"#
        )
    }
}

/// Large figures, each with its meaning.
fn figures(figures: [(String, String); 3]) -> String {
    let figures = figures.map(|(figure, meaning)| format!("<p><b>{figure}</b>{meaning}</p>"));
    format!(r#"<div class="figures">{}</div>"#, figures.concat())
}

fn conditions(run: &Report) -> [(&'static str, String); 6] {
    let Report { machine, settings, .. } = run;
    [
        ("CPU", format!("{}, {}, {}", machine.cpu, format::plural(machine.cores, "core"), machine.simd)),
        ("Adapter", machine.adapter.clone().unwrap_or_default()),
        ("Picture", format!("{} × {}, MSAA {}", settings.size[0], settings.size[1], settings.msaa)),
        ("Shortcuts", settings.shortcut_names()),
        ("Culling", settings.pipeline.cull.name().into()),
        ("Posing", settings.pose_text()),
    ]
}

/// Terms and their values. One without a value is left out.
fn definitions(facts: &[(&str, String)]) -> String {
    let facts = facts.iter().filter(|(_, value)| !value.is_empty());
    let items =
        facts.map(|(name, value)| format!("<dt>{}</dt><dd>{}</dd>", html_text(name), html_text(value)));
    format!("<dl>{}</dl>", items.collect::<String>())
}

/// A whole picture of the scene, made smaller if it is wide.
fn overview(picture: &RgbImage, caption: &str) -> Result<String, Error> {
    let width = picture.width().min(MAX_PICTURE_WIDTH);
    let height = (picture.height() * width).div_ceil(picture.width());
    let picture = image::imageops::resize(picture, width, height, image::imageops::FilterType::CatmullRom);
    Ok(format!(
        "<figure>{}<figcaption>{}</figcaption></figure>",
        image_tag(&picture, "The scene")?,
        html_text(caption)
    ))
}

fn image_tag(picture: &RgbImage, description: &'static str) -> Result<String, Error> {
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY)
        .encode_image(picture)
        .map_err(|cause| Error::new(ErrorKind::Io, cause))?;
    let data = base64::engine::general_purpose::STANDARD.encode(jpeg);
    Ok(format!(r#"<img alt="{description}" src="data:image/jpeg;base64,{data}">"#))
}

/// The first row is the header.
fn table(rows: Vec<Vec<String>>) -> String {
    let rows = rows.into_iter().enumerate().map(|(index, row)| {
        let tag = if index == 0 { "th" } else { "td" };
        let cells: String = row.iter().map(|cell| format!("<{tag}>{}</{tag}>", html_text(cell))).collect();
        format!("<tr>{cells}</tr>\n")
    });
    format!(r#"<div class="scroll"><table>{}</table></div>"#, rows.collect::<String>())
}
