//! Overlays on the picture: the error box, toasts, and the list of keys.

use egui::{Align, Align2, Area, Context, Id, Label, Layout, Order, RichText, Stroke, Ui, vec2};

use super::style::{AMBER, DIM, MARGIN, RED, TEXT, WIDTH, card, closable_heading, text_font};
use crate::viewer::keys::{BINDINGS, GESTURES};
use crate::viewer::session::{Command, Session};

/// The minimum and maximum width of a message, in points.
const MESSAGE_WIDTH: [f32; 2] = [410.0, 800.0];

pub fn show(context: &Context, session: &Session, commands: &mut Vec<Command>) {
    // Messages fit between the side panels if the window is wide enough, and otherwise overlap them.
    let window = context.content_rect().shrink(MARGIN);
    let padding = card().total_margin().sum().x;
    let panel = if session.shows_hud { WIDTH + padding + MARGIN } else { 0.0 };
    let width = (window.width() - 2.0 * panel).clamp(MESSAGE_WIDTH[0], MESSAGE_WIDTH[1]);
    let width = (width.min(window.width()) - padding).max(1.0);
    let area = |name: &str, corner: Align2| {
        let area = Area::new(Id::unique(name)).order(Order::Foreground).fade_in(false);
        area.anchor(corner, -corner.to_sign() * MARGIN)
    };

    if let Some(text) = &session.notices.error {
        area("error", Align2::CENTER_BOTTOM).show(context, |ui| {
            card().stroke(Stroke::new(1.0, RED)).show(ui, |ui| {
                ui.set_width(width);
                ui.set_max_height(window.height() / 2.0);
                error(ui, text, commands);
            });
        });
    }
    let toasts = toasts(context, session);
    if !toasts.is_empty() {
        area("remarks", Align2::CENTER_TOP).interactable(false).show(context, |ui| {
            ui.set_width(width);
            ui.with_layout(Layout::top_down(Align::Center), |ui| {
                toasts.into_iter().for_each(|text| pill(ui, text, width));
            });
        });
    }
    if session.shows_keys {
        area("keys", Align2::CENTER_CENTER).show(context, |ui| card().show(ui, |ui| keys(ui, commands)));
    } else if session.shows_hud && session.notices.error.is_none() && window.width() > 2.5 * panel {
        let hint = area("hint", Align2::CENTER_BOTTOM).order(Order::Background).interactable(false);
        hint.show(context, |ui| pill(ui, "F1 lists the keys".into(), width));
    }
}

fn toasts(context: &Context, session: &Session) -> Vec<String> {
    let notices = &session.notices;
    let is_file_hovering = context.input(|input| !input.raw.hovered_files.is_empty());
    let toasts = notices.toasts.iter().filter(|_| session.shows_hud).map(|toast| toast.0.clone());
    let loading = notices.loading.iter().map(|path| format!("loading {}", path.display()));
    toasts
        .chain(loading)
        .chain(is_file_hovering.then(|| "drop a scene or a model to load it".into()))
        .collect()
}

/// A card that is just as wide as its text.
fn pill(ui: &mut Ui, text: String, max_width: f32) {
    let text = ui.painter().layout(text, text_font(), TEXT, max_width);
    let padding = vec2(11.0, 5.0);
    let (_, rect) = ui.allocate_space(text.size() + 2.0 * padding);
    ui.painter().rect_filled(rect, 8, card().fill);
    ui.painter().galley(rect.min + padding, text, TEXT);
}

/// The first line wraps. The other lines quote the scene file, so they scroll to keep their columns aligned.
fn error(ui: &mut Ui, text: &str, commands: &mut Vec<Command>) {
    if closable_heading(ui, RichText::new("Error").size(15.0).color(RED)) {
        commands.push(Command::DismissError);
    }
    let (cause, snippet) = text.split_once('\n').unwrap_or((text, ""));
    ui.add(Label::new(RichText::new(cause).monospace()).wrap());
    if !snippet.is_empty() {
        egui::ScrollArea::both().show(ui, |ui| {
            ui.add(Label::new(RichText::new(snippet).monospace().color(DIM)).extend());
        });
    }
}

fn keys(ui: &mut Ui, commands: &mut Vec<Command>) {
    ui.set_width(380.0);
    if closable_heading(ui, RichText::new("Keys").heading()) {
        commands.push(Command::ToggleKeys);
    }
    egui::Grid::new("keys").spacing([16.0, 3.0]).show(ui, |ui| {
        for (label, effect) in GESTURES.into_iter().chain(BINDINGS.iter().map(|key| (key.label, key.effect)))
        {
            ui.label(RichText::new(label).monospace().color(AMBER));
            ui.label(effect);
            ui.end_row();
        }
    });
}
