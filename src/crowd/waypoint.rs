//! The points of a path, and how much of each corner may be cut.

use glam::Vec2;

/// The fraction of the straight segment on either side of a corner that rounding the corner may use.
const MAX_ROUNDING_FRACTION: f32 = 1.0 / 3.0;
/// The cosine of the largest angle that still counts as straight, so that a finely sampled curve has no
/// corners.
const STRAIGHT_COSINE: f32 = 0.87;
/// Limits the search for the end of a straight segment.
const MAX_SEARCH_POINTS: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Waypoint {
    /// Relative to each character's spawn position.
    pub offset: Vec2,
    /// The largest distance from this waypoint, in metres, at which a character may turn towards the next
    /// waypoint. A character that is too fast to turn within this distance must brake.
    pub rounding: f32,
}

impl Waypoint {
    pub fn stop(offset: Vec2) -> Self {
        Self { offset, rounding: 0.0 }
    }

    /// A loop through `offsets`.
    pub fn path(offsets: &[Vec2]) -> Vec<Self> {
        let count = offsets.len();
        let straight_length = |index: usize, stride: usize| {
            let steps =
                (1..count.min(MAX_SEARCH_POINTS)).map(|step| offsets[(index + step * stride) % count]);
            let mut chords =
                steps.map(|point| point - offsets[index]).skip_while(|&chord| chord == Vec2::ZERO).peekable();
            let direction = chords.peek().map_or(Vec2::ZERO, |first| first.normalize_or_zero());
            chords
                .take_while(|chord| chord.dot(direction) >= STRAIGHT_COSINE * chord.length())
                .map(Vec2::length)
                .fold(0.0, f32::max)
        };
        let rounding =
            |index| MAX_ROUNDING_FRACTION * straight_length(index, 1).min(straight_length(index, count - 1));
        offsets
            .iter()
            .enumerate()
            .map(|(index, &offset)| Self { offset, rounding: rounding(index) })
            .collect()
    }
}
