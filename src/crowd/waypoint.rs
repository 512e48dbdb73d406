//! The points of a path, and how much of each corner may be cut.

use glam::Vec2;

/// The share of the straight on either side of a corner that rounding it may take.
const ROUNDING: f32 = 1.0 / 3.0;
/// The cosine of the angle within which a path still runs straight, as a finely sampled curve does.
const STRAIGHT: f32 = 0.87;
/// Bounds the search along a straight.
const MAX_POINTS: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Waypoint {
    /// From each character's start.
    pub offset: Vec2,
    /// The farthest from it, in metres, that a character may turn for the next. A faster one must brake.
    pub rounding: f32,
}

impl Waypoint {
    pub fn stop(offset: Vec2) -> Self {
        Self { offset, rounding: 0.0 }
    }

    /// A loop through `offsets`.
    pub fn path(offsets: &[Vec2]) -> Vec<Self> {
        let count = offsets.len();
        let straight = |index: usize, stride: usize| {
            let steps = (1..count.min(MAX_POINTS)).map(|step| offsets[(index + step * stride) % count]);
            let mut chords =
                steps.map(|point| point - offsets[index]).skip_while(|&it| it == Vec2::ZERO).peekable();
            let along = chords.peek().map_or(Vec2::ZERO, |first| first.normalize_or_zero());
            chords
                .take_while(|it| it.dot(along) >= STRAIGHT * it.length())
                .map(Vec2::length)
                .fold(0.0, f32::max)
        };
        let rounding = |index| ROUNDING * straight(index, 1).min(straight(index, count - 1));
        offsets
            .iter()
            .enumerate()
            .map(|(index, &offset)| Self { offset, rounding: rounding(index) })
            .collect()
    }
}
