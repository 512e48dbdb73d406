//! What the window has to tell its user. All of it goes to stderr too.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use crate::format::visible_lines;

/// How long a remark stays: a base, and more for each character.
const REMARK_SECONDS: [f32; 2] = [2.0, 0.06];
const MAX_REMARKS: usize = 4;

#[derive(Default)]
pub struct Notices {
    /// It stays until it is mended or dismissed.
    pub error: Option<String>,
    /// Each with the seconds that it has left.
    pub remarks: Vec<(String, f32)>,
    pub loading: Option<PathBuf>,
}

impl Notices {
    pub fn tell(&mut self, text: String) {
        print(&text);
        self.flash(text);
    }

    pub fn warn(&mut self, warning: impl Display) {
        self.tell(format!("warning: {warning}"));
    }

    /// A remark for the HUD alone. It replaces any that starts with the same word.
    pub fn flash(&mut self, text: String) {
        let is_news =
            |old: &str| old.split(' ').next() != text.split(' ').next() || old.starts_with("warning");
        self.remarks.retain(|(old, _)| is_news(old));
        self.remarks.drain(..(self.remarks.len() + 1).saturating_sub(MAX_REMARKS));
        let seconds = REMARK_SECONDS[0] + REMARK_SECONDS[1] * text.len() as f32;
        self.remarks.push((text, seconds));
    }

    pub fn fail(&mut self, error: impl Display) {
        let error = error.to_string();
        if self.error.as_ref() != Some(&error) {
            print(&format!("error: {error}"));
            self.error = Some(error);
        }
    }

    pub fn age(&mut self, seconds: f32) {
        self.remarks.retain_mut(|(_, left)| {
            *left -= seconds;
            *left > 0.0
        });
    }
}

/// A closed stderr is no reason to close the window.
fn print(text: &str) {
    _ = std::io::stderr().write_all(visible_lines(text).as_bytes());
}
