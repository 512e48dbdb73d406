//! Messages for the viewer's user. Errors, warnings and information are also written to stderr.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use crate::format::visible_lines;

/// How long a toast is shown: a base time, and extra time for each byte of text.
const TOAST_SECONDS: [f32; 2] = [2.0, 0.06];
const MAX_TOASTS: usize = 4;

#[derive(Default)]
pub struct Notices {
    /// Shown until the error is fixed or dismissed.
    pub error: Option<String>,
    /// Short-lived messages, each with its remaining seconds.
    pub toasts: Vec<(String, f32)>,
    pub loading: Option<PathBuf>,
}

impl Notices {
    pub fn info(&mut self, text: String) {
        print(&text);
        self.toast(text);
    }

    pub fn warn(&mut self, warning: impl Display) {
        self.info(format!("warning: {warning}"));
    }

    /// Shows a toast without writing to stderr. Replaces earlier toasts with the same first word, except
    /// warnings.
    pub fn toast(&mut self, text: String) {
        let should_keep =
            |old: &str| old.split(' ').next() != text.split(' ').next() || old.starts_with("warning");
        self.toasts.retain(|(old, _)| should_keep(old));
        self.toasts.drain(..(self.toasts.len() + 1).saturating_sub(MAX_TOASTS));
        let seconds = TOAST_SECONDS[0] + TOAST_SECONDS[1] * text.len() as f32;
        self.toasts.push((text, seconds));
    }

    pub fn report_error(&mut self, error: impl Display) {
        let error = error.to_string();
        if self.error.as_ref() != Some(&error) {
            print(&format!("error: {error}"));
            self.error = Some(error);
        }
    }

    pub fn expire_toasts(&mut self, seconds: f32) {
        self.toasts.retain_mut(|(_, seconds_left)| {
            *seconds_left -= seconds;
            *seconds_left > 0.0
        });
    }
}

/// Ignores write errors, because a closed stderr should not close the window.
fn print(text: &str) {
    _ = std::io::stderr().write_all(visible_lines(text).as_bytes());
}
