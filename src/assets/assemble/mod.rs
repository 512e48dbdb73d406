//! Several files into one [`Model`](crate::model::Model): shapes, clips, parts and props, joined by name.
//!
//! Everything here takes valid models and leaves them valid. A call that fails changes nothing, and
//! warnings go to the `repairs` of the model being built.

mod clips;
mod correspondence;
mod curves;
mod dresser;
mod error;
#[cfg(test)]
pub mod fixtures;
mod ground_speed;
mod names;
pub mod prune;
pub mod rebind;
mod rest;
mod root_motion;
mod shapes;
mod spelling;
#[cfg(test)]
mod tests;
pub mod weights;

pub use clips::{ClipSource, add_clips};
pub use dresser::{Dresser, PartSource, Socket};
pub use error::AssembleError;
pub use ground_speed::ground_speed;
pub use names::find_bone;
pub use root_motion::{RootMotion, extract_root_motion};
pub use shapes::add_shape;

/// The index of `item` in `items`, to which it is added unless an equal one is there.
pub fn index_or_push<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|other| *other == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

/// The middle value, or the upper of the two.
fn median(mut values: Vec<f32>) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    values.get(values.len() / 2).copied()
}
