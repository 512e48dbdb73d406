//! The panel of the character that the camera follows, and the mark above its head.

use egui::{Color32, Context, LayerId, Pos2, RichText, Shape, Slider, SliderClamping, Stroke, Ui, vec2};

use super::style::{
    AMBER, BLUE, DIM, GREEN, bar, choice, closable_heading, fact, line, row, section, with_si_prefix,
};
use crate::assets::{OutfitChoices, Wardrobe};
use crate::engine::Engine;
use crate::viewer::pick;
use crate::viewer::selection::{Edit, Selected};
use crate::viewer::session::Command;

/// The minimum number of lines reserved for clips and layers, so that the widgets below seldom move.
const PLAYING_LINES: usize = 5;

pub fn mark(context: &Context, engine: &Engine, selected: &Selected) {
    let Some(pixel) = pick::pixel_of(engine, selected.top) else { return };
    let tip = Pos2::from((pixel / context.pixels_per_point()).to_array()) - vec2(0.0, 10.0);
    let corners = vec![tip, tip + vec2(-8.0, -12.0), tip + vec2(8.0, -12.0)];
    let arrow = Shape::convex_polygon(corners, AMBER, Stroke::new(1.5, Color32::from_black_alpha(170)));
    context.layer_painter(LayerId::background()).add(arrow);
}

pub fn show(ui: &mut Ui, selected: &Selected, commands: &mut Vec<Command>) {
    let asset = selected.asset;
    if closable_heading(ui, RichText::new(format!("{} {}", asset.name, selected.id)).heading()) {
        commands.push(Command::StopFollowing);
    }
    let facts =
        [("speed", format!("{:.2} m/s", selected.speed)), ("level of detail", selected.lod.to_string())];
    for (name, value) in facts {
        let rect = line(ui);
        fact(ui, rect, name, &value);
    }

    let mut change = |change: Edit| commands.push(Command::Edit(change));
    section(ui, "Animation", "");
    if !selected.states.is_empty()
        && let Some(state) = choice(ui, "state", selected.state, selected.states.iter().copied())
    {
        change(Edit::State(state));
    }
    if let Some(clip) = choice(ui, "clip", selected.clip, asset.clips.iter().map(|clip| &*clip.name)) {
        change(Edit::Clip(clip));
    }
    playing(ui, selected);
    if let Some(worn) = selected.outfit
        && let Some(outfit) = ui.push_id("outfit", |ui| wardrobe(ui, &asset.wardrobe, worn)).inner
    {
        change(Edit::Outfit(outfit));
    }
    morphs(ui, selected, change);
}

fn playing(ui: &mut Ui, selected: &Selected) {
    let clips = &selected.clips;
    let layers = &selected.layers;
    for (list, color) in [(clips, BLUE), (layers, GREEN)] {
        list.iter().for_each(|&(name, weight)| bar(ui, name, weight, &format!("{weight:.2}"), color));
    }
    // A character without states plays few clips at once, so fewer lines are reserved.
    let min_lines = if selected.states.is_empty() { 2 } else { PLAYING_LINES };
    (clips.len() + layers.len()..min_lines).for_each(|_| _ = line(ui));
}

/// Returns the outfit if it has just been changed.
fn wardrobe(ui: &mut Ui, wardrobe: &Wardrobe, worn: OutfitChoices) -> Option<OutfitChoices> {
    let (digits, prefix) = with_si_prefix(wardrobe.outfit_count());
    let mut outfit = worn;
    section(ui, "Outfit", &format!("one of {digits}{prefix}"));
    let named = &wardrobe.named;
    if !named.is_empty() {
        let current = named.iter().position(|named| named.1 == worn);
        let chosen =
            ui.push_id("named", |ui| choice(ui, "named", current, named.iter().map(|named| &*named.0)));
        outfit = chosen.inner.map_or(outfit, |chosen| named[chosen].1);
    }
    for (slot, choice_of_slot) in
        wardrobe.slots.iter().zip(&mut outfit).filter(|(slot, _)| slot.options.len() > 1)
    {
        let options = slot.options.iter().map(|option| &*option.name);
        if let Some(option) = choice(ui, &slot.name, Some(usize::from(*choice_of_slot)), options) {
            *choice_of_slot = option as u8;
        }
    }
    (outfit != worn).then_some(outfit)
}

fn morphs(ui: &mut Ui, selected: &Selected, mut change: impl FnMut(Edit)) {
    if selected.morphs.is_empty() {
        return;
    }
    section(ui, "Morphs", "auto: left to the clips");
    for (index, (morph, &override_weight)) in selected.asset.morphs.iter().zip(&selected.morphs).enumerate() {
        row(ui, &morph.name, |ui| {
            let mut weight = override_weight.unwrap_or(0.0);
            let text = |weight: f64, _| {
                if override_weight.is_some() { format!("{weight:.2}") } else { "auto".into() }
            };
            let slider =
                Slider::new(&mut weight, 0.0..=1.0).clamping(SliderClamping::Never).custom_formatter(text);
            if ui.add(slider).changed() && weight.is_finite() {
                change(Edit::Morph(index, Some(weight)));
            }
            let release = egui::Button::new(RichText::new("×").color(DIM)).frame(false);
            if override_weight.is_some() && ui.add(release).on_hover_text("Leave it to the clips").clicked() {
                change(Edit::Morph(index, None));
            }
        });
    }
}
