//! The HUD's colours and sizes, and the rows that its panels are made of.

use egui::{
    Align, Align2, Color32, Context, FontId, Frame, Id, Layout, Rect, RichText, Sense, Stroke, TextStyle, Ui,
    vec2,
};

pub const TEXT: Color32 = Color32::from_rgb(236, 240, 246);
pub const DIM: Color32 = Color32::from_rgb(160, 170, 186);
pub const BLUE: Color32 = Color32::from_rgb(92, 178, 255);
pub const GREEN: Color32 = Color32::from_rgb(104, 214, 160);
pub const AMBER: Color32 = Color32::from_rgb(255, 196, 92);
pub const RED: Color32 = Color32::from_rgb(255, 116, 108);
/// The background of a bar or a graph.
pub const TRACK: Color32 = Color32::from_rgba_premultiplied(16, 17, 19, 18);
const PANEL: Color32 = Color32::from_rgba_premultiplied(15, 18, 24, 238);

pub const MARGIN: f32 = 10.0;
/// The content width of a side panel.
pub const WIDTH: f32 = 232.0;
pub const LINE: f32 = 14.0;
const LABEL_WIDTH: f32 = 72.0;
const VALUE_WIDTH: f32 = 50.0;

pub fn text_font() -> FontId {
    FontId::proportional(12.5)
}

/// A monospace font, so that changing numbers do not shift.
pub fn number_font() -> FontId {
    FontId::monospace(11.0)
}

pub fn apply(context: &Context) {
    context.set_theme(egui::Theme::Dark);
    context.options_mut(|options| options.zoom_with_keyboard = false);
    context.global_style_mut(|style| {
        style.text_styles.extend([
            (TextStyle::Body, text_font()),
            (TextStyle::Button, text_font()),
            (TextStyle::Monospace, number_font()),
            (TextStyle::Small, FontId::proportional(11.0)),
            (TextStyle::Heading, FontId::proportional(18.0)),
        ]);
        style.drag_value_text_style = TextStyle::Monospace;
        style.interaction.selectable_labels = false;
        let spacing = &mut style.spacing;
        spacing.item_spacing = vec2(5.0, 3.0);
        spacing.button_padding = vec2(6.0, 1.0);
        spacing.interact_size = vec2(VALUE_WIDTH, 17.0);
        spacing.slider_width = 86.0;
        spacing.slider_rail_height = 4.0;

        let visuals = &mut style.visuals;
        visuals.window_fill = PANEL.to_opaque();
        visuals.slider_trailing_fill = true;
        visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.5 };
        visuals.selection.bg_fill = Color32::from_rgb(44, 104, 164);
        visuals.selection.stroke.color = TEXT;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.fg_stroke.color = TEXT;
        let states = [&mut widgets.inactive, &mut widgets.open, &mut widgets.hovered, &mut widgets.active];
        for (state, grey) in states.into_iter().zip([46, 54, 62, 74]) {
            let fill = Color32::from_rgb(grey, grey + 6, grey + 18);
            state.bg_fill = fill;
            state.weak_bg_fill = fill;
            state.fg_stroke.color = TEXT;
            state.corner_radius = 3.into();
        }
    });
}

pub fn card() -> Frame {
    Frame::new()
        .fill(PANEL)
        .stroke(Stroke::new(1.0, Color32::from_white_alpha(20)))
        .corner_radius(8)
        .inner_margin(11)
}

/// A card in a top corner, which scrolls when the window is too short for it.
pub fn side_panel(context: &Context, name: &str, corner: Align2, contents: impl FnOnce(&mut Ui)) {
    let height = (context.content_rect().height() - 2.0 * MARGIN - card().total_margin().sum().y).max(0.0);
    let area = egui::Area::new(Id::unique(name)).anchor(corner, -corner.to_sign() * MARGIN).fade_in(false);
    area.show(context, |ui| {
        card().show(ui, |ui| {
            ui.set_width(WIDTH);
            ui.set_max_height(height);
            egui::ScrollArea::vertical().max_height(height).auto_shrink([false, true]).show(ui, contents);
        });
    });
}

/// A title in small capitals, with `note` at its right.
pub fn section(ui: &mut Ui, title: &str, note: &str) {
    ui.add_space(5.0);
    let rect = line(ui);
    let font = FontId::proportional(10.5);
    let painter = ui.painter();
    let left =
        painter.text(rect.left_center(), Align2::LEFT_CENTER, title.to_uppercase(), font.clone(), BLUE);
    let right = painter.text(rect.right_center(), Align2::RIGHT_CENTER, note, font, DIM);
    let end = right.left() - if note.is_empty() { 0.0 } else { 6.0 };
    painter.hline(left.right() + 6.0..=end, rect.center().y, Stroke::new(1.0, Color32::from_white_alpha(24)));
}

/// Allocates one line of painted text, with tighter spacing than widgets have.
pub fn line(ui: &mut Ui) -> Rect {
    let gap = ui.spacing().item_spacing.y;
    ui.allocate_exact_size(vec2(WIDTH, LINE - gap + 1.0), Sense::hover()).0.expand2(vec2(0.0, gap / 2.0))
}

/// A name at the left of `rect`, and a value at its right.
pub fn fact(ui: &Ui, rect: Rect, name: &str, value: &str) {
    let painter = ui.painter();
    let name = painter.text(rect.left_center(), Align2::LEFT_CENTER, name, text_font(), DIM);
    let rest = painter.with_clip_rect(rect.expand(2.0).with_min_x(name.right() + 4.0));
    rest.text(rect.right_center(), Align2::RIGHT_CENTER, value, number_font(), TEXT);
}

/// A line with a name, a bar that is `fraction` full, and a value.
pub fn bar(ui: &mut Ui, name: &str, fraction: f32, value: &str, color: Color32) {
    let rect = line(ui);
    let label = Rect::from_min_size(rect.min, vec2(LABEL_WIDTH, rect.height()));
    let painter = ui.painter();
    painter.with_clip_rect(label.expand(2.0)).text(
        label.left_center(),
        Align2::LEFT_CENTER,
        name,
        text_font(),
        DIM,
    );
    painter.text(rect.right_center(), Align2::RIGHT_CENTER, value, number_font(), TEXT);
    let track = Rect::from_x_y_ranges(
        label.right() + ui.spacing().item_spacing.x..=rect.right() - VALUE_WIDTH,
        rect.center().y - 2.5..=rect.center().y + 2.5,
    );
    painter.rect_filled(track, 2, TRACK);
    if fraction > 0.0 {
        let length = (track.width() * fraction.min(1.0)).max(1.5);
        painter.rect_filled(track.with_max_x(track.left() + length), 2, color);
    }
}

/// A name, and widgets in a column at its right.
pub fn row<R>(ui: &mut Ui, name: &str, widgets: impl FnOnce(&mut Ui) -> R) -> R {
    let row = ui.horizontal(|ui| {
        let size = vec2(LABEL_WIDTH, ui.spacing().interact_size.y);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            ui.add(egui::Label::new(RichText::new(name).color(DIM)).truncate());
        });
        widgets(ui)
    });
    row.inner
}

/// A row with a drop-down list. Returns the index of the option chosen in this frame.
pub fn choice<'a>(
    ui: &mut Ui,
    name: &str,
    current: Option<usize>,
    options: impl IntoIterator<Item = &'a str>,
) -> Option<usize> {
    let options: Vec<&str> = options.into_iter().collect();
    let mut chosen = None;
    let shown = current.and_then(|current| options.get(current).copied()).unwrap_or("none");
    row(ui, name, |ui| {
        let list = egui::ComboBox::from_id_salt(name).width(ui.available_width()).height(320.0).truncate();
        list.selected_text(shown).show_ui(ui, |ui| {
            for (index, &option) in options.iter().enumerate() {
                if ui.selectable_label(current == Some(index), option).clicked() {
                    chosen = Some(index);
                }
            }
        });
    });
    chosen
}

/// A heading with a close button at its right. Returns whether the button was clicked.
pub fn closable_heading(ui: &mut Ui, heading: RichText) -> bool {
    let sides = egui::Sides::new().shrink_left().truncate();
    let cross = egui::Button::new(RichText::new("×").size(18.0).color(DIM)).frame(false);
    sides.show(ui, |ui| ui.label(heading), |ui| ui.add(cross).clicked()).1
}

/// Formats `number` as at most three digits and an SI prefix.
pub fn with_si_prefix(number: u64) -> (String, &'static str) {
    let mut value = number as f64;
    let mut prefixes = ["k", "M", "G", "T"].into_iter();
    let mut prefix = "";
    while value >= 999.5
        && let Some(next) = prefixes.next()
    {
        value /= 1000.0;
        prefix = next;
    }
    let decimals = usize::from(!prefix.is_empty() && value < 9.95);
    (format!("{value:.decimals$}"), prefix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_scaled_to_three_digits() {
        let short = [7, 999, 1250, 9_960, 999_600, 25_000_000_000]
            .map(with_si_prefix)
            .map(|(digits, unit)| digits + unit);
        assert_eq!(short, ["7", "999", "1.2k", "10k", "1.0M", "25G"]);
    }
}
