//! The widgets that change the whole scene.

use egui::{Button, Slider, SliderClamping, Ui, vec2};

use super::style::{WIDTH, choice, row, section};
use crate::limits::CHARACTERS;
use crate::prepare::DebugView;
use crate::scene::{CullTechnique, PoseTechnique};
use crate::viewer::selection;
use crate::viewer::session::{Command, Session, Settings};

/// Wide enough for the largest count.
const NUMBER_WIDTH: f32 = 64.0;

#[derive(Default)]
pub struct Controls {
    /// The count while its slider is being dragged. Changing the count restarts the scene, so only the final
    /// value is applied.
    dragged_count: Option<u64>,
}

impl Controls {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        can_switch_vsync: bool,
        commands: &mut Vec<Command>,
    ) {
        let engine = &session.engine;
        let note = format!("the budget allows {:.1} px", engine.quality_in_force());
        section(ui, "Controls", if engine.quality_in_force() > engine.tuning().quality { &note } else { "" });

        let mut settings = Settings::of(engine);
        ui.spacing_mut().interact_size.x = NUMBER_WIDTH;
        self.count(ui, &mut settings.count);
        let quality = logarithmic(&mut settings.quality, 0.1, 32.0).suffix(" px");
        row(ui, "quality", |ui| ui.add(quality))
            .on_hover_text("The error that shortcuts may make, in pixels");
        let mut scale = session.time_scale;
        if row(ui, "time scale", |ui| ui.add(logarithmic(&mut scale, 0.02, 8.0).suffix("×"))).changed() {
            commands.push(Command::TimeScale(scale));
        }
        debug_view_choice(ui, session, &mut settings.debug_view);
        cull_choice(ui, session, &mut settings.pipeline.cull);
        pose_choice(ui, session, &mut settings.pipeline.pose);

        let shortcuts = &mut settings.shortcuts;
        let switches = [
            ("cull", &mut shortcuts.cull, "Skip characters that neither the camera nor a shadow shows"),
            ("lod", &mut shortcuts.lod, "Use fewer triangles, joints and morphs with distance"),
            ("throttle", &mut shortcuts.throttle, "Pose distant characters less often"),
            ("share", &mut shortcuts.share, "Point the farthest characters at palettes baked once"),
            ("occlude", &mut shortcuts.occlusion, "Skip parts that nearer characters hide"),
        ];
        ui.add_space(2.0);
        ui.horizontal(|ui| {
            ui.spacing_mut().button_padding.x = 0.0;
            // Five equal switches would be too narrow for the longest names.
            let weight = |name: &str| name.len() as f32 + 3.0;
            let total: f32 = switches.iter().map(|(name, ..)| weight(name)).sum();
            for (name, is_on, help) in switches {
                *is_on ^=
                    ui.add(switch(ui, name, *is_on, weight(name) / total)).on_hover_text(help).clicked();
            }
        });
        if settings != Settings::of(engine) {
            commands.push(Command::Set(settings));
        }

        let buttons = [
            ("pause", session.is_paused, true, Command::TogglePause),
            ("step", false, true, Command::StepOnce),
            ("fly", session.is_flying, true, Command::ToggleFlying),
            ("vsync", session.vsync, can_switch_vsync, Command::Vsync(!session.vsync)),
        ];
        ui.horizontal(|ui| {
            for (name, is_on, is_enabled, command) in buttons {
                let button = ui.add_enabled(is_enabled, switch(ui, name, is_on, 0.25));
                if button.on_disabled_hover_text("This backend offers no other way to present").clicked() {
                    commands.push(command);
                }
            }
        });
    }

    fn count(&mut self, ui: &mut Ui, count: &mut u64) {
        let mut shown = self.dragged_count.unwrap_or(*count);
        // The slider stops at a count that is harmless if reached by accident. A larger count can be typed.
        let slider = Slider::new(&mut shown, 0..=CHARACTERS.max / 10)
            .logarithmic(true)
            .clamping(SliderClamping::Never)
            .custom_parser(|text| crate::format::parse_count(text).map(|count| count as f64))
            .update_while_editing(false);
        let response = row(ui, "count", |ui| ui.add(slider));
        self.dragged_count = (response.dragged() || response.is_pointer_button_down_on()).then_some(shown);
        if self.dragged_count.is_none() {
            *count = shown;
        }
    }
}

fn debug_view_choice(ui: &mut Ui, session: &Session, debug_view: &mut DebugView) {
    let debug_views = session.debug_views();
    let current = debug_views.iter().position(|other| other == debug_view);
    if let Some(chosen) = choice(ui, "view", current, debug_views.iter().map(DebugView::name)) {
        *debug_view = debug_views[chosen].clone();
    }
    if let DebugView::Joint(name) = debug_view {
        let joints: Vec<&str> = selection::joint_names(&session.engine).collect();
        let current = joints.iter().position(|joint| joint == name);
        if let Some(chosen) = choice(ui, "joint", current, joints.iter().copied()) {
            *name = joints[chosen].to_owned();
        }
    }
}

fn cull_choice(ui: &mut Ui, session: &Session, cull: &mut CullTechnique) {
    let current = CullTechnique::ALL.iter().position(|other| other == cull);
    let is_on_gpu = session.engine.cull_in_force() == CullTechnique::Gpu;
    let names = CullTechnique::ALL.map(|technique| match technique {
        CullTechnique::Auto if technique == *cull && is_on_gpu => "auto: gpu",
        CullTechnique::Auto if technique == *cull => "auto: cpu",
        CullTechnique::Gpu if session.engine.gpu_culling_obstacle().is_some() => "cpu: gpu cannot here",
        _ => technique.name(),
    });
    if let Some(chosen) = choice(ui, "cull on", current, names) {
        *cull = CullTechnique::ALL[chosen];
    }
}

fn pose_choice(ui: &mut Ui, session: &Session, pose: &mut PoseTechnique) {
    let current = PoseTechnique::ALL.iter().position(|other| other == pose);
    let is_refused = session.engine.pose_in_force() != *pose;
    let names = PoseTechnique::ALL.map(|technique| match technique {
        PoseTechnique::Gpu if is_refused => "cpu: no compute shaders",
        PoseTechnique::Baked => "baked: one clip each",
        _ => technique.name(),
    });
    if let Some(chosen) = choice(ui, "pose", current, names) {
        *pose = PoseTechnique::ALL[chosen];
    }
}

/// A logarithmic slider. Only edits are clamped, so an out-of-range value from the scene is kept.
fn logarithmic(value: &mut f32, min: f32, max: f32) -> Slider<'_> {
    let slider = Slider::new(value, min..=max).logarithmic(true).clamping(SliderClamping::Edits);
    slider.custom_formatter(|value, _| format!("{value:.*}", if value < 0.995 { 2 } else { 1 }))
}

/// A toggle button, which takes `share` of the panel's width.
fn switch<'a>(ui: &Ui, name: &'a str, is_on: bool, share: f32) -> Button<'a> {
    let width = (WIDTH + ui.spacing().item_spacing.x) * share - ui.spacing().item_spacing.x;
    Button::new((egui::Atom::grow(), name, egui::Atom::grow()))
        .gap(0.0)
        .selected(is_on)
        .min_size(vec2(width, 19.0))
}
