//! Errors that quote the scene's line.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Scene;
use crate::error::ErrorKind;

/// Bytes. A longer line is not quoted, and a longer cause keeps only [`KEPT`] at each end.
const MAX_QUOTE: usize = 4096;
const KEPT: usize = 256;

/// Why a scene was refused, ready to print.
#[derive(Debug)]
pub struct SceneError {
    kind: ErrorKind,
    message: String,
}

impl SceneError {
    fn new(message: String) -> Self {
        Self { kind: ErrorKind::InvalidScene, message }
    }

    /// For a cause that lies outside the scene's own keys and values, such as a damaged model.
    pub fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for SceneError {}

/// The way to a value in a scene, such as `crowds.0.play`.
#[derive(Clone, Debug, Default)]
pub struct Key(Vec<String>);

impl Key {
    pub fn new(top: &str) -> Self {
        Self(vec![top.to_owned()])
    }

    /// A key of this table, an index into this array, or a text that this array holds.
    pub fn join(&self, step: impl ToString) -> Self {
        Self(self.0.iter().cloned().chain([step.to_string()]).collect())
    }

    /// The place of the value, or of the nearest thing around it that the text has.
    fn span_in(&self, text: &str) -> Option<Range<usize>> {
        let root = DeTable::parse(text).ok()?;
        let root = Spanned::new(root.span(), DeValue::Table(root.into_inner()));
        let (mut value, mut span) = (&root, None);
        for step in &self.0 {
            let next = match value.get_ref() {
                DeValue::Table(table) => table.get(step.as_str()),
                DeValue::Array(items) => (items.iter().find(|item| item.get_ref().as_str() == Some(step)))
                    .or_else(|| items.get(step.parse::<usize>().ok()?)),
                _ => None,
            };
            let Some(next) = next else { break };
            (value, span) = (next, Some(next.span()));
        }
        span
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}

impl Scene {
    /// An error about the value at `key`.
    pub fn error(&self, key: &Key, cause: impl fmt::Display) -> SceneError {
        match self.overrides.iter().rfind(|set| key.0.starts_with(&set.steps)) {
            Some(set) => self.error_at(None, format!("{set}: {cause}")),
            None if self.is_built_in_code => self.error_at(None, format!("{key}: {cause}")),
            None => self.error_at(key.span_in(&self.text), cause),
        }
    }

    pub(super) fn error_at(&self, span: Option<Range<usize>>, cause: impl fmt::Display) -> SceneError {
        let (path, cause) = (self.path.display().to_string(), abridge(cause.to_string()));
        if self.is_built_in_code {
            return SceneError::new(cause);
        }
        let Some((span, before)) = span.and_then(|span| Some((span.clone(), self.text.get(..span.start)?)))
        else {
            return SceneError::new(format!("{path}: {cause}"));
        };
        let line = before.matches('\n').count() + 1;
        let title = format!("{path}, line {line}: {cause}");
        let mut quoted = self.text[before.rfind('\n').map_or(0, |end| end + 1)..].lines();
        if span.len().max(quoted.next().map_or(0, str::len)) > MAX_QUOTE {
            return SceneError::new(title);
        }
        let snippet = Snippet::source(&self.text).path(&path).annotation(AnnotationKind::Primary.span(span));
        SceneError::new(
            Renderer::plain().render(&[Level::ERROR.no_name().primary_title(&title).element(snippet)]),
        )
    }
}

/// The start and the end of a cause that repeats some endless value.
fn abridge(mut cause: String) -> String {
    if cause.len() > MAX_QUOTE {
        let [start, end] = [KEPT, cause.len() - KEPT].map(|at| cause.floor_char_boundary(at));
        cause.replace_range(start..end, " ... ");
    }
    cause
}
