//! What each key does, and the list of them that the HUD shows.

use glam::Vec3;
use winit::keyboard::{Key, KeyCode};

use super::session::Command;

pub struct Binding {
    /// What is printed on the key.
    pub label: &'static str,
    pub effect: &'static str,
    /// The physical key, named by its position on a US keyboard.
    code: KeyCode,
    command: Command,
}

const fn bind(label: &'static str, code: KeyCode, command: Command, effect: &'static str) -> Binding {
    Binding { label, effect, code, command }
}

pub static BINDINGS: [Binding; 11] = [
    bind("F", KeyCode::KeyF, Command::ToggleFlying, "Switch between orbiting and flying"),
    bind("R", KeyCode::KeyR, Command::ResetCamera, "Go back to the scene's camera"),
    bind("Space", KeyCode::Space, Command::TogglePause, "Pause or play"),
    bind("N", KeyCode::KeyN, Command::StepOnce, "Pause, and step 1/60 s"),
    bind("C", KeyCode::KeyC, Command::ChangeOutfits, "Change everyone's clothes, or the followed one's"),
    bind("V", KeyCode::KeyV, Command::NextDebugView, "Show the next view"),
    bind("H", KeyCode::KeyH, Command::ToggleHud, "Hide or show the HUD"),
    bind("P", KeyCode::KeyP, Command::Screenshot, "Save the picture as a PNG"),
    bind("F5", KeyCode::F5, Command::Reload, "Load the scene again"),
    bind("F1", KeyCode::F1, Command::ToggleKeys, "List the keys"),
    bind("Esc", KeyCode::Escape, Command::Back, "Close the list, stop following, or quit"),
];

/// The key list's entries for controls that are not a single key.
pub const GESTURES: [(&str, &str); 6] = [
    ("Drag", "Orbit, or look around when flying"),
    ("Right drag", "Pan; Shift and drag does too"),
    ("Wheel", "Zoom, or set the speed when flying"),
    ("Click", "Follow a character"),
    ("W A S D", "Move; faster with Shift"),
    ("Q E", "Sink and rise"),
];

/// Latin letters are matched by the character typed, on any layout. Other keys are matched by physical
/// position.
pub fn command(key: &Key, code: Option<KeyCode>) -> Option<Command> {
    let binding = match key {
        Key::Character(text) if text == "?" => return Some(Command::ToggleKeys),
        Key::Character(text) if text.is_ascii() => {
            BINDINGS.iter().find(|binding| binding.label.eq_ignore_ascii_case(text))
        }
        _ => BINDINGS.iter().find(|binding| Some(binding.code) == code),
    };
    binding.map(|binding| binding.command.clone())
}

/// The movement direction for a key: right, up and forward. These keys are matched by physical position, so
/// WASD keeps its shape on any layout.
pub fn direction(code: KeyCode) -> Option<Vec3> {
    Some(match code {
        KeyCode::KeyW | KeyCode::ArrowUp => Vec3::Z,
        KeyCode::KeyS | KeyCode::ArrowDown => Vec3::NEG_Z,
        KeyCode::KeyD | KeyCode::ArrowRight => Vec3::X,
        KeyCode::KeyA | KeyCode::ArrowLeft => Vec3::NEG_X,
        KeyCode::KeyE => Vec3::Y,
        KeyCode::KeyQ => Vec3::NEG_Y,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_work_on_other_layouts() {
        let press = |text: &str, code| command(&Key::Character(text.into()), Some(code));
        assert_eq!(press("v", KeyCode::Period), Some(Command::NextDebugView), "Dvorak");
        assert_eq!(press("k", KeyCode::KeyV), None, "Dvorak");
        assert_eq!(press("м", KeyCode::KeyV), Some(Command::NextDebugView), "Russian");
    }

    #[test]
    fn the_manual_lists_every_control() {
        let manual = include_str!("../../docs/window.md");
        for label in BINDINGS.iter().map(|binding| binding.label).chain(GESTURES.map(|gesture| gesture.0)) {
            assert!(manual.contains(&format!("\n| {label} |")), "{label}");
        }
    }
}
