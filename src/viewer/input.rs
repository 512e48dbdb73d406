//! Turns key and pointer events into commands.

use std::collections::HashSet;

use glam::{Vec2, Vec3};
use winit::event::{ElementState, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, ModifiersState, PhysicalKey};

use super::keys;
use super::session::Command;

/// How far the pointer may move, in points, before a click becomes a drag.
const CLICK_POINTS: f32 = 4.0;
/// The points of scrolling on a touchpad that count as one notch of a wheel.
const NOTCH_POINTS: f32 = 40.0;
const SPRINT_FACTOR: f32 = 4.0;

#[derive(Default)]
pub struct Input {
    /// In pixels from the top left.
    pub pointer: Vec2,
    /// The mouse button that was pressed over the scene and is still held.
    press: Option<Press>,
    moving_keys: HashSet<KeyCode>,
    modifiers: ModifiersState,
}

struct Press {
    button: MouseButton,
    /// Where the pointer was when it last moved the camera, or else when the button went down.
    anchor: Vec2,
    is_drag: bool,
}

impl Input {
    /// An event that the HUD consumed cannot start a drag or a key press, but can still release one.
    pub fn event(&mut self, event: &WindowEvent, is_for_hud: bool, pixels_per_point: f32) -> Option<Command> {
        match *event {
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::Focused(false) => *self = Self { pointer: self.pointer, ..Self::default() },
            WindowEvent::KeyboardInput { ref event, is_synthetic, .. } => {
                return self.key(event, is_for_hud || is_synthetic);
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.pointer = Vec2::new(position.x as f32, position.y as f32);
                return self.drag(pixels_per_point);
            }
            WindowEvent::MouseInput { state: ElementState::Pressed, button, .. } if !is_for_hud => {
                self.press = Some(Press { button, anchor: self.pointer, is_drag: false });
            }
            WindowEvent::MouseInput { state: ElementState::Released, button, .. } => {
                let press = self.press.take_if(|press| press.button == button)?;
                return (button == MouseButton::Left && !press.is_drag)
                    .then_some(Command::Pick(press.anchor));
            }
            WindowEvent::MouseWheel { delta, .. } if !is_for_hud => {
                return Some(Command::Wheel(match delta {
                    MouseScrollDelta::LineDelta(_, notches) => notches,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / pixels_per_point / NOTCH_POINTS,
                }));
            }
            _ => {}
        }
        None
    }

    /// The flight direction from the held keys: right, up and forward. Its length multiplies the speed.
    pub fn flight(&self) -> Vec3 {
        let direction: Vec3 = self.moving_keys.iter().filter_map(|&code| keys::direction(code)).sum();
        direction.normalize_or_zero() * if self.modifiers.shift_key() { SPRINT_FACTOR } else { 1.0 }
    }

    fn key(&mut self, event: &KeyEvent, ignores_presses: bool) -> Option<Command> {
        let code = if let PhysicalKey::Code(code) = event.physical_key { Some(code) } else { None };
        if event.state == ElementState::Released {
            self.moving_keys.remove(&code?);
            return None;
        }
        // Leave combinations with Ctrl, Alt or Super to the operating system.
        if ignores_presses || !(self.modifiers - ModifiersState::SHIFT).is_empty() {
            return None;
        }
        if let Some(code) = code.filter(|&code| keys::direction(code).is_some()) {
            self.moving_keys.insert(code);
            return None;
        }
        keys::command(&event.logical_key, code)
            .filter(|command| !event.repeat || *command == Command::StepOnce)
    }

    fn drag(&mut self, pixels_per_point: f32) -> Option<Command> {
        let press = self.press.as_mut()?;
        press.is_drag |= press.anchor.distance(self.pointer) > CLICK_POINTS * pixels_per_point;
        if !press.is_drag {
            return None;
        }
        let pixels = self.pointer - std::mem::replace(&mut press.anchor, self.pointer);
        let is_rotation = press.button == MouseButton::Left && !self.modifiers.shift_key();
        Some(if is_rotation { Command::Rotate(pixels) } else { Command::Pan(pixels) })
    }
}
