//! Combines several files into one [`Model`](crate::model::Model): shapes, clips, parts and props, matched by
//! name or as humanoids.
//!
//! Everything here takes valid models and leaves them valid. A call that fails changes nothing, and warnings
//! go to the `repairs` of the model being built.

mod bone_tracks;
mod carrier;
mod clip_source;
mod clips;
mod correspondence;
mod curves;
pub mod edit;
mod error;
#[cfg(test)]
pub mod fixtures;
mod ground_speed;
pub mod humanoid;
mod mirror;
mod names;
mod pairing;
mod parts;
pub mod prune;
pub mod rebind;
mod rest;
mod retarget;
mod root_motion;
mod root_path;
mod shapes;
mod spelling;
#[cfg(test)]
mod test_rigs;
#[cfg(test)]
mod tests;
mod turn;
mod visibility;
pub mod weights;

pub use clip_source::ClipSource;
pub use clips::add_clips;
pub use curves::moves;
pub use error::AssembleError;
pub use ground_speed::Feet;
pub use mirror::mirror;
pub use names::{NodeNames, find_bone};
pub use parts::{PartAssembler, PartSource, Socket};
pub use root_motion::extract_root_motion;
pub use root_path::RootMotion;
pub use shapes::add_shape;
pub use turn::face_forward;
pub use visibility::apply_visibility;

/// The index of `item` in `items`. The item is appended unless an equal one is already there.
pub fn index_or_push<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|other| *other == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

/// The middle value. For an even count, the upper of the two middle values.
fn median(mut values: Vec<f32>) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    values.get(values.len() / 2).copied()
}
