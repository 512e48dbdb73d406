//! What a character is playing: a short list of clips, times and weights, and never a pose.

use fearless_simd::{f32x8, prelude::*, u32x8};

use crate::gather::{GROUP, gather};
use crate::limits::BLENDED_CLIPS;
pub use crate::scene::Repeat;

pub const MAX_CLIPS: usize = BLENDED_CLIPS.max as usize;

/// Phases are fixed-point, so a loop wraps exactly and a clock never drifts or loses precision.
pub const CYCLE: i64 = 1 << 32;

/// A clip of one kind of character.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ClipId(pub(crate) u16);

impl ClipId {
    /// No clip has this index, and a clip that does not exist gives the rest pose.
    pub(crate) const REST: Self = Self(u16::MAX);

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

/// The clip that a character plays, with its playback position and speed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)] // Every step loads it as three words.
pub struct Playback {
    /// 1 is the clip's own speed. Negative plays backward.
    pub speed: f32,
    /// The fixed-point position in the cycle. A ping-pong cycle covers both directions.
    pub(crate) phase: u32,
    pub(crate) clip: ClipId,
    pub(crate) repeat: Repeat,
    /// True if the last step reached either end of the clip.
    pub(crate) at_end: bool,
}

/// The half-open range of phases that one step covered: it includes `from` and excludes `from + delta`.
#[derive(Clone, Copy, Debug)]
pub struct PhaseInterval {
    pub from: i64,
    pub delta: i64,
}

impl Playback {
    /// Loops `clip` from its start.
    pub fn new(clip: ClipId) -> Self {
        Self { speed: 1.0, phase: 0, clip, repeat: Repeat::Loop, at_end: false }
    }

    /// Restarts the clip with the given `speed` and `repeat` mode. A clip played once and backward starts at
    /// its end.
    #[must_use]
    pub fn with(self, speed: f32, repeat: Repeat) -> Self {
        let phase = if repeat == Repeat::Once && speed < 0.0 { u32::MAX } else { 0 };
        Self { speed, phase, repeat, at_end: false, ..self }
    }

    /// The current clip. In a [`Blend`], the clip with the largest weight.
    pub fn clip(&self) -> ClipId {
        self.clip
    }

    /// What happens at the clip's end.
    pub fn repeat(&self) -> Repeat {
        self.repeat
    }

    /// Whether a clip played once is at its end, or a repeating clip wrapped in the last step.
    pub fn has_ended(&self) -> bool {
        self.at_end
    }

    /// The normalised time: 0 at the clip's start, and 1 at its end.
    pub fn progress(&self) -> f32 {
        self.fixed_progress() as f32 / CYCLE as f32
    }

    /// Seeks to `progress` without raising events.
    pub fn set_progress(&mut self, progress: f32) {
        let directions = if self.repeat == Repeat::PingPong { 2.0 } else { 1.0 };
        self.phase = (f64::from(progress.clamp(0.0, 1.0)) / directions * CYCLE as f64) as u32;
        self.at_end = false;
    }

    /// The cycles per second that it plays at: the rate of `blend`, or else that of its own clip times its speed.
    #[inline]
    pub(crate) fn rate(&self, clip_cycles_per_second: f32, blend: Option<&Blend>) -> f32 {
        blend
            .filter(|blend| blend.is_in_use())
            .map_or(self.speed * clip_cycles_per_second, |blend| blend.rate)
    }

    #[inline]
    fn fixed_progress(&self) -> u32 {
        if self.repeat == Repeat::PingPong { self.phase.min(!self.phase) * 2 } else { self.phase }
    }

    /// Twin of [`Self::fixed_progress`].
    #[inline(always)]
    pub(crate) fn fixed_progress_of<S: Simd>(phase: u32x8<S>, key: u32x8<S>) -> u32x8<S> {
        (key >> 16 & 0xFF).simd_eq(Repeat::PingPong as u32).select(phase.min(!phase) << 1, phase)
    }

    /// The speed, the phase and the [key](Self::key) of each of a group.
    #[inline(always)]
    pub(crate) fn gather<S: Simd>(simd: S, group: &[Self; GROUP]) -> (f32x8<S>, u32x8<S>, u32x8<S>) {
        let [speed, phase, key, _] =
            gather(simd, group, |it| [it.speed, f32::from_bits(it.phase), f32::from_bits(it.key()), 0.0]);
        (speed, phase.to_bits(), key.to_bits())
    }

    /// The clip's index, if it loops and did not reach its end in the last step. Otherwise a number above any index.
    #[inline(always)]
    pub(crate) fn key(&self) -> u32 {
        u32::from(self.clip.0) | (self.repeat as u32) << 16 | u32::from(self.at_end) << 24
    }

    /// Advances by `cycles` times the clip's duration, and returns the phases covered.
    #[inline]
    pub(crate) fn step(&mut self, cycles: f32) -> PhaseInterval {
        // Bounds the number of events that one step can raise. No gait plays this many cycles in an hour.
        const MAX_CYCLES: f32 = 32_768.0;
        let mut from = i64::from(self.phase);
        let mut delta = nearest_integer(f64::from(cycles.clamp(-MAX_CYCLES, MAX_CYCLES)) * CYCLE as f64);
        if self.repeat == Repeat::Once {
            // An earlier step already covered the end that it reached, so exclude that phase in either
            // direction.
            from += i64::from(self.at_end) * delta.signum();
            delta = (from + delta).clamp(-1, CYCLE) - from;
            self.at_end = !(0..CYCLE).contains(&(from + delta)) || (self.at_end && delta == 0);
            self.phase = (from + delta).clamp(0, CYCLE - 1) as u32;
        } else {
            if self.repeat == Repeat::PingPong {
                delta /= 2;
            }
            // When playing backward, phase 0 begins a cycle as well as ending one, so a whole cycle remains.
            let remaining = if delta < 0 && from > 0 { from } else { CYCLE - from };
            self.at_end = delta.abs() >= remaining;
            self.phase = (from + delta) as u32;
        }
        PhaseInterval { from, delta }
    }
}

/// For a `number` of at most 2⁵¹. The baseline of x86 has no instruction that rounds.
#[inline(always)]
fn nearest_integer(number: f64) -> i64 {
    const ROUNDER: f64 = (3u64 << 51) as f64;
    (number + ROUNDER - ROUNDER) as i64
}

impl PhaseInterval {
    /// The offset into the interval of each crossing of `progress`.
    pub fn crossings(self, progress: u32, repeat: Repeat) -> impl Iterator<Item = i64> {
        let at = i64::from(progress);
        let is_turning_point = progress <= 1 || progress == u32::MAX;
        let phases = match repeat {
            Repeat::PingPong => [Some(at / 2), (!is_turning_point).then_some(CYCLE - at / 2)],
            _ => [Some(at), None],
        };
        phases.into_iter().flatten().flat_map(move |phase| {
            let first = ((phase - self.from) * self.delta.signum()).rem_euclid(CYCLE);
            (0..).map(move |cycle| first + cycle * CYCLE).take_while(move |&offset| offset < self.delta.abs())
        })
    }
}

/// A synchronised blend: weighted clips that replace the [`Playback`]'s clip, all sampled at its progress.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)] // A blend of two clips lies within 32 bytes.
pub struct Blend {
    count: u16,
    /// The index of the gait that rewrites the weights in every step, plus one. 0 for none.
    gait: u16,
    /// The playback rate in the last step, in cycles per second.
    pub(crate) rate: f32,
    clips: [ClipId; MAX_CLIPS],
    weights: [f32; MAX_CLIPS],
}

impl Blend {
    /// The weights are scaled to sum to 1. `None` if more than eight are above 0.
    pub fn new(weights: impl IntoIterator<Item = (ClipId, f32)>) -> Option<Self> {
        let mut blend = Self::default();
        let mut weights = weights.into_iter().filter(|entry| entry.1 > 0.0);
        for (index, (clip, weight)) in weights.by_ref().take(MAX_CLIPS).enumerate() {
            blend.clips[index] = clip;
            blend.weights[index] = weight.min(f32::MAX / 16.0);
            blend.count += 1;
        }
        let total: f32 = blend.weights.iter().sum();
        blend.weights[..blend.count.into()].iter_mut().for_each(|weight| *weight /= total);
        weights.next().is_none().then_some(blend)
    }

    /// The blend's clips and their weights.
    pub fn iter(&self) -> impl Iterator<Item = (ClipId, f32)> + '_ {
        self.clips.iter().copied().zip(self.weights.iter().copied()).take(self.count.into())
    }

    pub(crate) fn heaviest(&self) -> ClipId {
        self.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(ClipId::REST, |entry| entry.0)
    }

    /// An empty blend leaves the playback's own clip playing.
    #[inline]
    pub(crate) fn is_in_use(&self) -> bool {
        self.key() != 0
    }

    #[inline]
    pub(crate) fn gait(&self) -> Option<usize> {
        usize::from(self.gait).checked_sub(1)
    }

    /// 0 if it is not in use. The upper half is 0 without a gait, and otherwise the gait's index plus one.
    #[inline(always)]
    pub(crate) fn key(&self) -> u32 {
        u32::from(self.count) | u32::from(self.gait) << 16
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.count.into()
    }

    /// The two weights must sum to 1.
    #[inline]
    pub(crate) fn set_pair(&mut self, pair: [(ClipId, f32); 2]) {
        for (index, (clip, weight)) in pair.into_iter().enumerate() {
            self.clips[index] = clip;
            self.weights[index] = weight;
        }
        self.count = if pair[1].1 > 0.0 { 2 } else { 1 };
    }

    pub(crate) fn of_gait(gait: u16) -> Self {
        Self { gait: gait + 1, ..Self::default() }
    }
}

/// Each clip that is playing and its weight, whether or not there is a blend.
#[inline]
pub fn playing<'a>(
    playback: &Playback,
    blend: Option<&'a Blend>,
) -> impl Iterator<Item = (ClipId, f32)> + use<'a> {
    let blend = blend.filter(|blend| blend.count > 0);
    blend.is_none().then_some((playback.clip, 1.0)).into_iter().chain(blend.into_iter().flat_map(Blend::iter))
}
