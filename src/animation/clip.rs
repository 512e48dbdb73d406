//! A clip stored as frames of the whole rig, so that sampling is a lerp between two rows.

use glam::Vec4;

use super::{Block, RowLayout, cells, cells_mut, rotation_in, set_rotation_in};
use crate::digest::Digest;

/// Frames are placed where the curves need them, not at a fixed rate. A step is two frames with the same
/// time. A table of equal time buckets finds the frame, so the search happens once per sample and not once
/// per track.
#[derive(Clone, Debug)]
pub struct PackedClip {
    duration: f32,
    /// Ends with a copy of the last frame at infinity, so that every time has a following frame.
    frames: Vec<FrameTime>,
    rows: Vec<Block>,
    row_blocks: usize,
    first_frames: Vec<u32>,
    buckets_per_second: f32,
}

#[derive(Clone, Copy, Debug)]
struct FrameTime {
    start: f32,
    inverse_span: f32,
}

/// The frames on either side of a time, and the lerp fraction from `from` to `to`.
#[derive(Clone, Copy)]
pub(super) struct FramePair<'a> {
    pub from: &'a [Block],
    pub to: &'a [Block],
    pub fraction: f32,
}

impl PackedClip {
    /// `times` must start at 0 and never decrease. Neighbouring `rows` must hold each rotation in the same
    /// hemisphere.
    pub fn new(times: &[f32], mut rows: Vec<Block>) -> Self {
        let row_blocks = rows.len() / times.len();
        rows.extend_from_within(rows.len() - row_blocks..);
        rows.shrink_to_fit();
        let duration = times[times.len() - 1];
        let ends = times[1..].iter().chain([&f32::INFINITY; 2]);
        let frames = times.iter().chain([&f32::INFINITY]).zip(ends).map(|(&start, &end)| {
            let inverse_span = (end - start).recip();
            FrameTime { start, inverse_span: if inverse_span.is_finite() { inverse_span } else { 0.0 } }
        });

        let buckets = times.len() * 4;
        let buckets_per_second =
            Some(buckets as f32 / duration).filter(|rate| rate.is_finite()).unwrap_or(0.0);
        // Uses the same rounded product as `at`, so a bucket's first frame is never later than a time that
        // falls in the bucket.
        let first_frames = (0..=buckets).map(|bucket| {
            times.partition_point(|time| ((time * buckets_per_second) as usize) < bucket).saturating_sub(1)
                as u32
        });
        let frames = frames.collect();
        let first_frames = first_frames.collect();
        Self { duration, frames, rows, row_blocks, first_frames, buckets_per_second }
    }

    pub fn frame_count(&self) -> usize {
        self.frames.len() - 1
    }

    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// For each frame, its time and the reciprocal of the time to the next frame, or 0 for a step or the end.
    pub fn frame_times(&self) -> impl Iterator<Item = [f32; 2]> {
        self.frames[..self.frame_count()].iter().map(|frame| [frame.start, frame.inverse_span])
    }

    /// A row for each frame, and then a copy of the last row.
    pub fn rows(&self) -> &[Block] {
        &self.rows
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.rows) + size_of_val(&*self.frames) + size_of_val(&*self.first_frames)
    }

    /// The frames around `seconds`, which is clamped to the clip.
    #[inline(always)]
    pub(super) fn at(&self, seconds: f32) -> FramePair<'_> {
        let seconds = if seconds > 0.0 { seconds } else { 0.0 };
        let seconds = if seconds < self.duration { seconds } else { self.duration };
        let mut frame = self.first_frames[(seconds * self.buckets_per_second) as u32 as usize] as usize;
        // A bucket seldom holds two frames, so the first step is taken without a branch to mispredict.
        frame += usize::from(self.frames[frame + 1].start <= seconds);
        while self.frames[frame + 1].start <= seconds {
            frame += 1;
        }
        let FrameTime { start, inverse_span } = self.frames[frame];
        let (from, to) =
            self.rows[frame * self.row_blocks..][..2 * self.row_blocks].split_at(self.row_blocks);
        FramePair { from, to, fraction: (seconds - start) * inverse_span }
    }

    pub(super) fn rows_mut(&mut self) -> impl Iterator<Item = &mut [Block]> {
        self.rows.chunks_mut(self.row_blocks.max(1))
    }

    /// The same motion as differences from its first frame.
    pub fn to_additive(&self, layout: RowLayout) -> Self {
        let mut additive = self.clone();
        let first = &self.rows[..self.row_blocks];
        for row in additive.rows_mut() {
            for index in 0..layout.rotation_count() {
                set_rotation_in(row, index, rotation_in(first, index).conjugate() * rotation_in(row, index));
            }
            for (cell, &reference) in
                cells_mut(row).iter_mut().zip(cells(first)).skip(layout.rotation_count())
            {
                *cell = (Vec4::from(*cell) - Vec4::from(reference)).to_array();
            }
        }
        additive
    }
}

impl PackedClip {
    /// Clips with equal digests play alike.
    pub fn digest(&self) -> Digest {
        // The fields that are left out follow from the others.
        let Self { frames, rows, duration: _, row_blocks: _, first_frames: _, buckets_per_second: _ } = self;
        Digest::of_value(&(frames, Digest::of(rows)))
    }
}
