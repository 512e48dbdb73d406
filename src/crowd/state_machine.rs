//! One character's way through its kind's state machine.

use super::components::{Layers, Parameters};
use super::kind::Kind;
use super::mover::Mover;
use super::playback::{Blend, ClipId, Fade, Playback, Repeat};
use crate::random::Random;

/// A character's place in its kind's state machine.
#[derive(Clone, Copy, Debug)]
pub struct StateMachine {
    pub state: u16,
    /// The clip ended or the goal was reached while the fade had no room. Indexed by [`Trigger`](crate::scene::Trigger).
    pending: [bool; 2],
    /// Since it entered the state. Below 0 while its start is delayed.
    pub seconds: f64,
    /// A wave delayed this visit's start.
    is_late: bool,
    /// Where in their ranges this visit's timers lie.
    jitter: f32,
    /// The character's own playback speed.
    tempo: f32,
    random: Random,
}

/// The components that a change of state writes.
pub struct Body<'a> {
    pub playback: &'a mut Playback,
    pub blend: Option<&'a mut Blend>,
    pub fade: &'a mut Fade,
    pub layers: Option<&'a mut Layers>,
    pub mover: Option<&'a mut Mover>,
}

/// The query for a [`Body`].
pub type BodyParts<'a> =
    (&'a mut Playback, Option<&'a mut Blend>, &'a mut Fade, Option<&'a mut Layers>, Option<&'a mut Mover>);

impl<'a> From<BodyParts<'a>> for Body<'a> {
    #[inline]
    fn from((playback, blend, fade, layers, mover): BodyParts<'a>) -> Self {
        Self { playback, blend, fade, layers, mover }
    }
}

impl Body<'_> {
    /// Sets the pace, and fades to the `(layer, weight)` given. Other layers go back to their usual weights.
    pub fn set_manner(&mut self, kind: &Kind, weights: &[(usize, f32)], pace: f32, fade_seconds: f32) {
        if let Some(layers) = &mut self.layers {
            for (index, layer) in layers.0[..kind.layers.len()].iter_mut().enumerate() {
                let given =
                    weights.iter().find(|entry| entry.0 == index).map_or(layer.usual, |entry| entry.1);
                if given != layer.wanted {
                    layer.fade(given, fade_seconds);
                }
            }
        }
        if let Some(mover) = &mut self.mover {
            mover.pace = pace;
        }
    }

    /// Cross-fades to `playback`.
    pub fn play(&mut self, kind: &Kind, playback: Playback, blend: Blend, seconds: f32) {
        let blended = self.blend.as_deref().filter(|blend| blend.len() > 0);
        let rate = blended
            .map_or(self.playback.speed * kind.clips.of(self.playback.clip).cycles_per_second, |blend| {
                blend.rate
            });
        self.fade.begin(self.playback, blended, rate, seconds);
        *self.playback = playback;
        if let Some(ours) = &mut self.blend {
            **ours = blend;
        }
    }

    fn is_looping(&self, clip: ClipId, blend: &Blend) -> bool {
        let ours = self.blend.as_deref().copied().unwrap_or_default();
        let is_same = if blend.gait.is_some() {
            blend.gait == ours.gait
        } else {
            ours.gait.is_none() && clip == self.playback.clip && blend.iter().eq(ours.iter())
        };
        is_same && self.playback.repeat == Repeat::Loop
    }
}

impl StateMachine {
    pub fn new(tempo: f32, random: Random) -> Self {
        Self { state: 0, pending: [false; 2], seconds: 0.0, is_late: false, jitter: 0.0, tempo, random }
    }

    /// Starts its first state `seconds` late. A clip that plays once holds its first pose until then.
    pub fn delay(&mut self, seconds: f32, playback: &mut Playback) {
        (self.seconds, self.is_late) = (-f64::from(seconds), seconds > 0.0);
        if self.is_late && playback.repeat == Repeat::Once {
            playback.speed = 0.0;
        }
    }

    /// Sets a held clip going when its time has come. Returns whether its first cycle is well under way, since
    /// a loop that runs ahead of its start ends before then too.
    #[cold]
    fn catch_up(&mut self, kind: &Kind, playback: &mut Playback) -> bool {
        if self.seconds > 0.0 && playback.repeat == Repeat::Once {
            playback.speed = kind.states[usize::from(self.state)].speed * self.tempo;
            self.is_late = false;
        }
        let half_cycle = kind.clips.of(playback.clip).duration / 2.0;
        self.is_late &= self.seconds as f32 * playback.speed.abs() <= half_cycle;
        !self.is_late
    }

    #[inline]
    pub fn think(&mut self, kind: &Kind, body: &mut Body, parameters: &Parameters, seconds: f32) {
        self.seconds += f64::from(seconds);
        let has_begun = !self.is_late || self.catch_up(kind, body.playback);
        let ended = has_begun && (body.playback.at_end || kind.clips.of(body.playback.clip).duration == 0.0);
        let arrived = body.mover.as_ref().is_some_and(|mover| mover.arrived);
        let triggers = [self.pending[0] || ended, self.pending[1] || arrived];
        let speed = body.mover.as_ref().map_or(0.0, |mover| mover.velocity.length());
        let fired = kind.states[usize::from(self.state)].transitions.iter().find(|transition| {
            transition.on.is_none_or(|trigger| triggers[trigger as usize])
                && transition.after.is_none_or(|after| {
                    self.seconds >= f64::from(after.low + (after.high - after.low) * self.jitter)
                })
                && (speed > transition.faster_than && speed < transition.slower_than)
                && transition
                    .parameters
                    .iter()
                    .all(|&(index, above, below)| parameters.0[index] > above && parameters.0[index] < below)
        });
        let Some(transition) = fired else { return self.pending = [false; 2] };
        // Waiting for the oldest clips to fade away is better than a pop.
        if transition.fade == 0.0
            || body.fade.has_room_for(body.blend.as_ref().map_or(1, |blend| blend.len().max(1)))
        {
            let state = *self.random.pick(&transition.to);
            self.enter(kind, state, body, transition.fade);
        } else {
            self.pending = triggers;
        }
    }

    pub fn enter(&mut self, kind: &Kind, index: u16, body: &mut Body, fade_seconds: f32) {
        let state = &kind.states[usize::from(index)];
        (self.state, self.pending, self.seconds, self.jitter) = (index, [false; 2], 0.0, self.random.unit());
        self.is_late = false;
        let (clip, blend) = state.play.draw(&mut self.random);
        let speed = state.speed * self.tempo;
        // A loop that both states play runs on, as when only a layer or the pace changes.
        if state.repeat == Repeat::Loop && body.is_looping(clip, &blend) {
            body.playback.speed = speed;
        } else {
            body.play(kind, Playback::new(clip).with(speed, state.repeat), blend, fade_seconds);
        }
        body.set_manner(kind, &state.layers, state.pace, fade_seconds);
    }
}
