//! Runs a kind's state machine for one character.

use super::Member;
use super::alarm::Alarm;
use super::components::{Layers, Parameters};
use super::fade::Fade;
use super::graph::Transition;
use super::kind::Kind;
use super::mover::Mover;
use super::notice::{Target, next_round};
use super::playback::{Blend, ClipId, Playback, Repeat};
use super::seen::Seen;
use crate::random::Random;
use crate::scene::Trigger;

/// One character's current state and timers.
#[derive(Clone, Copy, Debug)]
pub struct StateMachine {
    pub state: u16,
    /// Triggers (clip ended, goal reached) that fired while the cross-fade was full, kept for the next step.
    /// Indexed by [`Trigger`].
    pending_triggers: [bool; 2],
    /// The simulation time at which the state was entered. It lies ahead while the start is delayed.
    pub entered_at: f64,
    /// True while the crowd's `start` wave postpones this state's timer.
    is_delayed: bool,
    /// True from entering a state until its effects have been applied.
    pub is_fresh: bool,
    /// A random number from 0 to 1, chosen on entering a state, that picks a time within each `after` range.
    timer_fraction: f32,
    /// The character's playback speed, which multiplies each state's speed.
    base_speed: f32,
    random: Random,
}

/// The components that a change of state writes.
pub struct Animator<'a> {
    pub playback: &'a mut Playback,
    pub blend: Option<&'a mut Blend>,
    pub fade: &'a mut Fade,
    pub layers: Option<&'a mut Layers>,
    pub mover: Option<&'a mut Mover>,
}

/// The query for an [`Animator`].
pub type AnimatorQuery<'a> =
    (&'a mut Playback, Option<&'a mut Blend>, &'a mut Fade, Option<&'a mut Layers>, Option<&'a mut Mover>);

impl<'a> From<AnimatorQuery<'a>> for Animator<'a> {
    #[inline]
    fn from((playback, blend, fade, layers, mover): AnimatorQuery<'a>) -> Self {
        Self { playback, blend, fade, layers, mover }
    }
}

impl Animator<'_> {
    /// Sets the mover's speed factor to `pace`, and fades layers to the `(layer, weight)` pairs in `weights`.
    /// Unlisted layers fade to their default weights.
    pub fn set_layers_and_pace(
        &mut self,
        kind: &Kind,
        weights: &[(usize, f32)],
        pace: f32,
        fade_seconds: f32,
    ) {
        if let Some(layers) = &mut self.layers {
            for (index, layer) in layers.0[..kind.layers.len()].iter_mut().enumerate() {
                let target_weight = weights
                    .iter()
                    .find(|entry| entry.0 == index)
                    .map_or(layer.default_weight, |entry| entry.1);
                if target_weight != layer.target_weight {
                    layer.fade(target_weight, fade_seconds);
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
        let rate = self.playback.rate(kind.clips.of(self.playback.clip).cycles_per_second, blended);
        self.fade.begin(self.playback, blended, rate, seconds);
        *self.playback = playback;
        if let Some(current) = &mut self.blend {
            **current = blend;
        }
    }

    fn is_looping(&self, clip: ClipId, blend: &Blend) -> bool {
        let current = self.blend.as_deref().copied().unwrap_or_default();
        let is_same = if blend.gait().is_some() {
            blend.gait() == current.gait()
        } else {
            current.gait().is_none() && clip == self.playback.clip && blend.iter().eq(current.iter())
        };
        is_same && self.playback.repeat == Repeat::Loop
    }
}

impl StateMachine {
    pub fn new(base_speed: f32, random: Random) -> Self {
        Self {
            state: 0,
            pending_triggers: [false; 2],
            entered_at: 0.0,
            is_delayed: false,
            is_fresh: false,
            timer_fraction: 0.0,
            base_speed,
            random,
        }
    }

    /// Delays the first state by `seconds`. A clip that plays once holds its first pose during the delay.
    pub fn delay(&mut self, seconds: f32, playback: &mut Playback) {
        self.entered_at += f64::from(seconds);
        self.is_delayed = seconds > 0.0;
        if self.is_delayed && playback.repeat == Repeat::Once {
            playback.speed = 0.0;
        }
    }

    /// Starts a held clip once the delay is over. Returns whether the clip's end may trigger a transition. A
    /// looping clip keeps playing during the delay and wraps as the delay ends, so its end is ignored until
    /// half a cycle later.
    #[cold]
    fn update_delay(&mut self, kind: &Kind, playback: &mut Playback, seconds_in_state: f64) -> bool {
        if seconds_in_state > 0.0 && playback.repeat == Repeat::Once {
            playback.speed = kind.states[usize::from(self.state)].speed * self.base_speed;
            self.is_delayed = false;
        }
        let half_cycle = kind.clips.of(playback.clip).duration / 2.0;
        self.is_delayed &= seconds_in_state as f32 * playback.speed.abs() <= half_cycle;
        !self.is_delayed
    }

    /// Takes the first transition whose conditions hold at the simulation time `now`. Returns whether it took one.
    /// `nearest` gives whom a sense notices within some metres.
    pub fn update(
        &mut self,
        kind: &Kind,
        animator: &mut Animator,
        parameters: &Parameters,
        mut target: Option<&mut Target>,
        nearest: impl Fn(usize, f32) -> Option<Seen>,
        now: f64,
    ) -> bool {
        let seconds_in_state = now - self.entered_at;
        let has_begun = !self.is_delayed || self.update_delay(kind, animator.playback, seconds_in_state);
        let ended =
            has_begun && (animator.playback.at_end || kind.clips.of(animator.playback.clip).duration == 0.0);
        let arrived = animator.mover.as_ref().is_some_and(|mover| mover.has_just_arrived());
        let triggers = [self.pending_triggers[0] || ended, self.pending_triggers[1] || arrived];
        let speed = animator.mover.as_ref().map_or(0.0, |mover| mover.velocity.length());
        let fired = kind.states[usize::from(self.state)].transitions.iter().find(|transition| {
            transition.on.is_none_or(|trigger| triggers[trigger as usize])
                && self.timer(transition).is_none_or(|seconds| seconds_in_state >= seconds)
                && (speed > transition.faster_than && speed < transition.slower_than)
                && transition.suits(parameters)
                && transition.senses.iter().all(|&(sense, metres, must_be_near)| {
                    let seen = nearest(sense, metres);
                    target.iter_mut().zip(seen).for_each(|(target, seen)| target.notice(seen));
                    seen.is_some() == must_be_near
                })
        });
        let Some(transition) = fired else {
            self.pending_triggers = [false; 2];
            return false;
        };
        // If the cross-fade is full, wait for its oldest clips to fade out, because dropping one would pop.
        if transition.fade == 0.0
            || animator.fade.has_room_for(animator.blend.as_ref().map_or(1, |blend| blend.len().max(1)))
        {
            let state = *self.random.pick(&transition.to);
            self.enter(kind, state, animator, transition.fade, now);
            true
        } else {
            self.pending_triggers = triggers;
            false
        }
    }

    /// The seconds after entering the state from which `transition` may fire, if it has an `after`.
    fn timer(&self, transition: &Transition) -> Option<f64> {
        transition.after.map(|after| (after.low + (after.high - after.low) * self.timer_fraction).into())
    }

    /// When [`Self::update`] can next have an effect, after the time `now`. A transition that tests a speed keeps the
    /// alarm ringing once its timer has run out, because that can change in any step. Whatever changes a parameter
    /// must set the alarm anew.
    pub fn alarm(&self, kind: &Kind, member: &Member, parameters: &Parameters, now: f64) -> Alarm {
        if self.is_delayed || self.pending_triggers != [false; 2] {
            return Alarm::RINGING;
        }
        let mut seconds = f64::INFINITY;
        let mut rings_at_clip_end = false;
        for transition in &kind.states[usize::from(self.state)].transitions {
            match transition.on {
                Some(Trigger::Arrival) => {}
                Some(Trigger::End) => rings_at_clip_end = true,
                None if transition.suits(parameters) => {
                    let is_in_rounds = !transition.senses.is_empty() && !transition.tests_speed();
                    let earliest = if is_in_rounds { next_round(member, now) } else { 0.0 };
                    seconds = seconds.min(
                        self.timer(transition).map_or(0.0, |timer| self.entered_at + timer).max(earliest),
                    );
                }
                None => {}
            }
        }
        Alarm::new(seconds, rings_at_clip_end)
    }

    pub fn enter(&mut self, kind: &Kind, index: u16, animator: &mut Animator, fade_seconds: f32, now: f64) {
        let state = &kind.states[usize::from(index)];
        self.state = index;
        self.pending_triggers = [false; 2];
        self.entered_at = now;
        self.timer_fraction = self.random.unit();
        self.is_delayed = false;
        self.is_fresh = true;
        let (clip, blend) = state.play.choose(&mut self.random);
        let speed = state.speed * self.base_speed;
        // If both states play the same loop, as when only a layer or the pace changes, do not restart it.
        if state.repeat == Repeat::Loop && animator.is_looping(clip, &blend) {
            animator.playback.speed = speed;
        } else {
            animator.play(kind, Playback::new(clip).with(speed, state.repeat), blend, fade_seconds);
        }
        animator.set_layers_and_pace(kind, &state.layers, state.pace, fade_seconds);
    }
}
