//! Builders for senses and signals.

use super::fields::{Fields, names};
use crate::scene::TARGET;

/// Those whom a character can notice.
#[derive(Clone, Debug, Default)]
pub struct SenseBuilder(pub(super) Fields);

impl SenseBuilder {
    /// Everyone, in any state.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those with one of `tags`. The name of a kind of character is a tag of all of that kind.
    #[must_use]
    pub fn tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.set("tag", names(tags));
        self
    }

    /// Only those who are in one of `states`.
    #[must_use]
    pub fn states(mut self, states: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.set("state", names(states));
        self
    }
}

/// What a clip's event does to the parameters of others.
#[derive(Clone, Debug)]
pub struct SignalBuilder(pub(super) Fields);

impl SignalBuilder {
    /// A signal to the character's target.
    #[must_use]
    pub fn to_target() -> Self {
        Self(Fields::with("to", TARGET))
    }

    /// A signal to all whom `sense` notices within `metres`.
    #[must_use]
    pub fn to_sense(sense: impl Into<String>, metres: f32) -> Self {
        Self(Fields::with("to", sense.into())).within(metres)
    }

    /// How far it reaches.
    #[must_use]
    pub fn within(mut self, metres: f32) -> Self {
        self.0.set("within", metres);
        self
    }

    /// Gives a parameter a new value.
    #[must_use]
    pub fn set(mut self, parameter: impl Into<String>, value: f32) -> Self {
        self.0.insert("set", parameter, value);
        self
    }

    /// Adds to a parameter.
    #[must_use]
    pub fn add(mut self, parameter: impl Into<String>, amount: f32) -> Self {
        self.0.insert("add", parameter, amount);
        self
    }
}
