//! The HUD. It reads the session, and changes the session only by returning commands.

mod character;
mod controls;
mod messages;
mod stats;
mod style;

use std::time::Instant;

use egui::{Align2, Context, Order, Pos2, Rect, ViewportId, vec2};
use glam::Vec2;
use winit::event::WindowEvent;

use super::compose::Overlay;
use super::meter::FrameMeter;
use super::screen::Screen;
use super::session::{Command, Session};

/// In a window narrower than this, the followed character's panel replaces the statistics panel.
const TWO_PANELS_POINTS: f32 = 760.0;

pub struct Hud {
    context: Context,
    platform: egui_winit::State,
    controls: controls::Controls,
    adapter: wgpu::AdapterInfo,
    opened: Instant,
}

impl Hud {
    pub fn new(screen: &Screen) -> Self {
        let context = Context::default();
        style::apply(&context);
        let max_texture_side = Some(screen.gpu.device.limits().max_texture_dimension_2d as usize);
        let platform = egui_winit::State::new(
            context.clone(),
            ViewportId::ROOT,
            &*screen.native,
            None,
            None,
            max_texture_side,
        );
        let controls = Default::default();
        let adapter = screen.gpu.adapter.get_info();
        Self { context, platform, controls, adapter, opened: Instant::now() }
    }

    /// Returns whether the HUD consumes `event`, in which case the scene must ignore the event.
    pub fn event(&mut self, screen: &Screen, event: &WindowEvent, pointer_pixel: Vec2) -> bool {
        let context = &self.context;
        let is_consumed = match event {
            WindowEvent::KeyboardInput { event, .. } => {
                // Hide key presses from `egui`, or Space would both pause and press the focused widget.
                let is_consumed = context.text_edit_focused() || egui::Popup::is_any_open(context);
                if !is_consumed && event.state.is_pressed() {
                    return false;
                }
                is_consumed
            }
            // Hit-test here, because `egui`'s answer uses the pointer's position in the previous frame.
            WindowEvent::MouseInput { .. } | WindowEvent::MouseWheel { .. } => {
                let point = Pos2::from((pointer_pixel / context.pixels_per_point()).to_array());
                egui::Popup::is_any_open(context)
                    || context.layer_id_at(point).is_some_and(|layer| layer.order != Order::Background)
            }
            _ => false,
        };
        _ = self.platform.on_window_event(&screen.native, event);
        is_consumed
    }

    pub fn frame(
        &mut self,
        screen: &Screen,
        session: &Session,
        meter: &FrameMeter,
    ) -> (Overlay, Vec<Command>) {
        crate::profile::scope!("hud");
        let input = self.take_input(screen);
        let mut commands = Vec::new();
        let output = self.context.run_ui(input, |ui| {
            let context = ui.ctx();
            let followed = session.followed().filter(|_| session.shows_hud);
            if session.shows_hud
                && (followed.is_none() || context.content_rect().width() >= TWO_PANELS_POINTS)
            {
                style::side_panel(context, "figures", Align2::LEFT_TOP, |ui| {
                    stats::show(ui, session, meter, &self.adapter);
                    self.controls.show(ui, session, screen.can_switch_vsync(), &mut commands);
                });
            }
            if let Some(selected) = followed {
                character::mark(context, &session.engine, &selected);
                style::side_panel(context, "character", Align2::RIGHT_TOP, |ui| {
                    character::show(ui, &selected, &mut commands);
                });
            }
            messages::show(context, session, &mut commands);
        });
        self.platform.handle_platform_output(&screen.native, output.platform_output);
        let textures = output.textures_delta;
        let pixels_per_point = output.pixels_per_point;
        let primitives = self.context.tessellate(output.shapes, pixels_per_point);
        (Overlay { primitives, textures, pixels_per_point }, commands)
    }

    /// Replaces `take_egui_input`, which queries the window's size. That size may already differ from the
    /// surface's, and the query panics on X11 if the window has just been destroyed.
    fn take_input(&mut self, screen: &Screen) -> egui::RawInput {
        let [width, height] = screen.size();
        let scale = screen.native.scale_factor() as f32;
        let mut input = self.platform.egui_input_mut().take();
        input.time = Some(self.opened.elapsed().as_secs_f64());
        input.screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(width as f32, height as f32) / scale));
        input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point = Some(scale);
        input
    }
}
