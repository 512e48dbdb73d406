//! Content hashes, which stand for their data as keys.

use std::fmt::Debug;

use bytemuck::Pod;
use twox_hash::XxHash3_128;

/// 128 bits, so data with equal digests are taken to be equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Digest(u128);

impl Digest {
    /// Of the bytes of `items`.
    pub fn of<T: Pod>(items: &[T]) -> Self {
        Self(XxHash3_128::oneshot(bytemuck::cast_slice(items)))
    }

    /// Of a small value, by its `Debug` text. That covers floats, and every field that its type gains later.
    /// The value must hold no hash map, whose order varies. It may hold the digests of large data.
    pub fn of_value(value: &impl Debug) -> Self {
        Self::of(format!("{value:?}").as_bytes())
    }
}
