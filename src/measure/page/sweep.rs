//! The page of a sweep: its plots, a screenshot and every point.

use image::RgbImage;
use indexmap::IndexSet;

use super::{Document, charts, conditions, figures, overview, table};
use crate::error::Error;
use crate::format;
use crate::measure::sweep::{Point, Sweep};

/// `sweep` has at least one point.
pub fn html(sweep: &Sweep, screenshot: Option<(RgbImage, &Point)>) -> Result<String, Error> {
    let picture = screenshot.map(|(picture, point)| overview(&picture, &caption(point))).transpose()?;
    let main = format!(
        r#"{}
<section class="wide"><h2>Every point</h2><p>Times are medians in milliseconds, but for p95. Counts are means over frames.</p>
{}</section>"#,
        charts::all(sweep),
        table(sweep.table()),
    );
    let document = Document {
        command: "sweep",
        scene: &sweep.points[0].report.scene.name,
        headline: headline(sweep),
        facts: facts(sweep),
        caveats: sweep.caveats().into_iter().collect(),
        picture: picture.unwrap_or_default(),
        main,
    };
    Ok(document.html())
}

/// The headline figures, from the fastest run of the largest crowd.
fn headline(sweep: &Sweep) -> String {
    let frame = |point: &Point| point.report.ms["frame"];
    let best =
        sweep.points.iter().max_by(|a, b| a.count.cmp(&b.count).then(frame(b).p50.total_cmp(&frame(a).p50)));
    let Some(point) = best else { return String::new() };
    figures([
        (format::count(point.report.counts.simulated.get()), "in the largest crowd".to_owned()),
        (format!("{:.2} ms", frame(point).p50), "its best median frame".to_owned()),
        (point.report.limiting_stage().to_owned(), "the stage that limits it".to_owned()),
    ])
}

/// The conditions of the runs. A condition that varies is listed with each of its values.
fn facts(sweep: &Sweep) -> Vec<(&'static str, String)> {
    let area = if sweep.hold_area { ", area and camera held" } else { "" };
    let of_points = sweep.points.iter().map(|Point { report, set, .. }| {
        let own_set = report.settings.set[..report.settings.set.len() - set.len()].join(", ");
        let frames = format!("{}{area}", format::plural(report.frames as usize, "frame"));
        Vec::from_iter(conditions(report).into_iter().chain([("Set", own_set), ("Each point", frames)]))
    });
    let of_points = Vec::from_iter(of_points);
    let facts = of_points[0].iter().enumerate().map(|(index, &(name, _))| {
        let values = IndexSet::<&str>::from_iter(of_points.iter().map(|facts| facts[index].1.as_str()));
        (name, Vec::from_iter(values).join(" / "))
    });
    facts.collect()
}

fn caption(point: &Point) -> String {
    let settings = point.set.iter().map(|(key, value)| format!(", {key} = {value}"));
    format::plural(point.count as usize, "character") + &settings.collect::<String>()
}
