//! When a character's state machine has to look at its transitions again. Until then it costs one comparison.

/// The simulation time at which it is due, as the bits of an `f32`. The lowest bit says whether the end of the
/// character's clip makes it due earlier. Reaching a goal always does.
#[derive(Clone, Copy, Debug)]
pub struct Alarm(u32);

impl Alarm {
    /// Due in the next step.
    pub const RINGING: Self = Self(0);

    /// It may ring a little early, and never rings late.
    pub fn new(seconds: f64, rings_at_clip_end: bool) -> Self {
        let early = (seconds as f32).next_down().max(0.0);
        Self(early.to_bits() & !1 | u32::from(rings_at_clip_end))
    }

    /// The bits of floats that are not negative rise with their values.
    #[inline(always)]
    pub fn is_due(self, now_seconds: f32) -> bool {
        self.0 <= now_seconds.to_bits() | 1
    }

    pub fn earlier(self, other: Self) -> Self {
        Self(self.0.min(other.0) | (self.0 | other.0) & 1)
    }

    #[inline]
    pub fn note_clip_end(&mut self) {
        if self.0 & 1 != 0 {
            *self = Self::RINGING;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_rings_just_before_its_time_even_after_days() {
        for seconds in [0.0, 1e-3, 0.1, 1666.0, 400_000.123] {
            for rings_at_clip_end in [false, true] {
                let mut alarm = Alarm::new(seconds, rings_at_clip_end);
                assert!(alarm.is_due(seconds as f32));
                let before = (seconds * (1.0 - 1e-6)) as f32;
                assert_eq!(alarm.is_due(before), seconds == 0.0);
                alarm.note_clip_end();
                assert_eq!(alarm.is_due(before), rings_at_clip_end || seconds == 0.0);
            }
        }
        assert!(Alarm::new(-5.0, false).is_due(0.0) && !Alarm::new(f64::INFINITY, true).is_due(1e30));
    }
}
