//! A kind's animation graph, with every name resolved: its clips, gaits and states.

mod clips;
mod effects;
mod gait;
mod states;

pub use clips::Clips;
pub use effects::{Effects, StateMove};
pub use gait::Gait;
pub use states::{ClipSet, GraphNames, State, Transition};
