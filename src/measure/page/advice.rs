//! The page of `advise`: the ranking, and each change's picture beside the unchanged one.

use super::{Document, figures, image_tag, overview, table};
use crate::error::Error;
use crate::format::{self, html_text};
use crate::measure::advise::{Advice, Change, Proposal};

pub fn html(advice: &Advice) -> Result<String, Error> {
    let proposal = advice.proposal.as_ref().map(|proposal| proposal_card(advice, proposal)).transpose()?;
    let cards = advice.changes.iter().enumerate().map(|(index, change)| {
        Ok(format!(
            "<section><h2>{}. {}</h2>{}</section>\n",
            index + 1,
            html_text(&change.name),
            card(advice, change)?
        ))
    });
    let ranking = format!(
        r#"<section class="wide ranking"><h2>Changes, best first by {}</h2><p>Savings are of the median {}. Pose mm is the
farthest that a character's surface moves, and an SSIM of 1 is the same picture.</p>{}</section>"#,
        advice.rank_by.name(),
        advice.measure,
        table(advice.table()),
    );
    let cards = cards.collect::<Result<String, Error>>()?;
    let document = Document {
        command: "advice",
        scene: &advice.baseline.scene.name,
        headline: headline(advice),
        facts: facts(advice),
        caveats: advice.notes.iter().map(String::as_str).collect(),
        picture: advice
            .picture
            .as_ref()
            .map(|picture| overview(picture, "As it is"))
            .transpose()?
            .unwrap_or_default(),
        main: [proposal.unwrap_or_default(), ranking, cards, not_tried(advice)].concat(),
    };
    Ok(document.html())
}

fn headline(advice: &Advice) -> String {
    let most_ms = advice.changes.iter().map(|change| change.saves_ms).fold(0.0, f32::max);
    figures([
        (format::count(advice.baseline.counts.simulated.get()), "characters".into()),
        (format!("{:.2} ms", advice.baseline_ms()), format!("the median {}", advice.measure)),
        (format!("{most_ms:.2} ms"), "the most that one change saves".into()),
    ])
}

fn facts(advice: &Advice) -> Vec<(&'static str, String)> {
    let baseline = &advice.baseline;
    let runs = format!(
        "{} of {}",
        format::plural(advice.runs, "run"),
        format::plural(baseline.frames as usize, "frame")
    );
    let mut facts = Vec::from(super::conditions(baseline));
    facts.extend([("Set", baseline.settings.set.join(", ")), ("Each change", runs)]);
    facts
}

fn proposal_card(advice: &Advice, proposal: &Proposal) -> Result<String, Error> {
    let verdict = html_text(&advice.verdict(proposal));
    let members: String =
        proposal.changes.iter().map(|name| format!("<li>{}</li>", html_text(name))).collect();
    let card = if members.is_empty() { String::new() } else { card(advice, &proposal.change)? };
    Ok(format!(
        r#"<section class="wide"><h2>{verdict}</h2><ul class="members">{members}</ul>{card}</section>"#
    ))
}

fn card(advice: &Advice, change: &Change) -> Result<String, Error> {
    let measured = [
        change.harm.pose_error_mm.map(|mm| format!("pose {mm:.1} mm")),
        change.harm.ssim.map(|ssim| format!("SSIM {ssim:.3}")),
    ];
    let facts = super::definitions(&[
        (
            "Saves",
            format!("{:.3} ± {:.3} ms: {}", change.saves_ms, change.noise_ms, advice.share_text(change)),
        ),
        ("Work", advice.work_text(change)),
        ("Gives up", change.loses_text()),
        ("Measured", Vec::from_iter(measured.into_iter().flatten()).join(", ")),
    ]);
    let pictures = match &change.harm.close_up {
        Some([before, after]) => format!(
            r#"<div class="pair"><figure>{}<figcaption>As it is</figcaption></figure><figure>{}<figcaption>Changed</figcaption></figure></div>"#,
            image_tag(before, "The part of the picture that changes most, as it is")?,
            image_tag(after, "The same part with the change")?,
        ),
        None if change.harm.ssim.is_some() => r#"<p class="same">No pixel changes.</p>"#.into(),
        None => String::new(),
    };
    Ok(format!("{facts}{pictures}<code>{}</code>", html_text(&change.flags())))
}

fn not_tried(advice: &Advice) -> String {
    if advice.not_tried.is_empty() {
        return String::new();
    }
    let reasons =
        Vec::from_iter(advice.not_tried.iter().map(|change| (change.name.as_str(), change.why.clone())));
    format!(r#"<section class="wide"><h2>Not tried</h2>{}</section>"#, super::definitions(&reasons))
}
