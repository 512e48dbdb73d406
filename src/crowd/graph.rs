//! A kind's animation graph: what can be played, and the state machine.

use super::playback::Fade;
use super::{Blend, ClipId, Kind, Layers, Mover, Parameters, Playback, Repeat};
use crate::lookup::{find, unknown_name};
use crate::random::Random;
use crate::scene::{Key, Names, RepeatSpec, Scene, SceneError, Span, StateSpec, TransitionSpec, Trigger};

const FADE_SECONDS: f32 = 0.25;

/// Things to play, of which one is drawn. Each is a clip, and a blend that is empty if it plays alone.
#[derive(Clone, Debug)]
pub struct Repertoire(Vec<(ClipId, Blend)>);

impl Repertoire {
    pub fn of_default(kind: &Kind) -> Self {
        Self(vec![(kind.first_moving_clip, Blend::default())])
    }

    pub fn new(scene: &Scene, key: &Key, kind: &Kind, play: Option<&Names>) -> Result<Self, SceneError> {
        let Some(play) = play else { return Ok(Self::of_default(kind)) };
        if play.is_table() {
            let weights = play.weighted().into_iter().map(|(name, weight)| {
                Ok((kind.clip(name).map_err(|cause| scene.error(&key.join(name), cause))?, weight))
            });
            let blend =
                Blend::new(weights.collect::<Result<Vec<_>, _>>()?).expect("the scene's check counted them");
            return Ok(Self(vec![(heaviest(&blend), blend)]));
        }
        let options = play.weighted().into_iter().map(|(name, _)| {
            match (kind.spec.gaits.get_index_of(name), kind.clip(name)) {
                (Some(gait), _) => Ok((kind.gaits[gait].slowest_clip(), Blend::of_gait(gait as u16))),
                (None, Ok(clip)) => Ok((clip, Blend::default())),
                (None, Err(_)) => {
                    let known =
                        kind.character.clips.iter().map(|clip| &clip.name).chain(kind.spec.gaits.keys());
                    Err(scene.error(&key.join(name), unknown_name("clip", name, known.map(String::as_str))))
                }
            }
        });
        Ok(Self(options.collect::<Result<_, _>>()?))
    }

    pub fn draw(&self, random: &mut Random) -> (ClipId, Blend) {
        self.0[random.below(self.0.len())]
    }

    pub fn blends(&self) -> bool {
        self.0.iter().any(|option| option.1 != Blend::default())
    }
}

pub fn heaviest(blend: &Blend) -> ClipId {
    blend.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(ClipId::REST, |entry| entry.0)
}

#[derive(Debug)]
pub struct State {
    pub play: Repertoire,
    repeat: Repeat,
    speed: f32,
    pace: f32,
    layers: Vec<(usize, f32)>,
    transitions: Vec<Transition>,
}

#[derive(Debug)]
struct Transition {
    to: Vec<(u16, f32)>,
    fade: f32,
    on: Option<Trigger>,
    after: Option<Span>,
    faster_than: f32,
    slower_than: f32,
    /// `(parameter, above, below)`.
    parameters: Vec<(usize, f32, f32)>,
}

impl From<RepeatSpec> for Repeat {
    fn from(spec: RepeatSpec) -> Self {
        match spec {
            RepeatSpec::Loop => Self::Loop,
            RepeatSpec::Once => Self::Once,
            RepeatSpec::PingPong => Self::PingPong,
        }
    }
}

/// The states that `names` lists, with their odds.
pub fn find_states(
    scene: &Scene,
    key: &Key,
    kind: &Kind,
    names: &Names,
) -> Result<Vec<(u16, f32)>, SceneError> {
    let states = names.weighted().into_iter().map(|(name, odds)| {
        let state = find("state", name, kind.spec.states.keys())
            .map_err(|cause| scene.error(&key.join(name), cause))?;
        Ok((state as u16, odds))
    });
    states.collect()
}

impl State {
    pub fn new(scene: &Scene, key: &Key, kind: &Kind, spec: &StateSpec) -> Result<Self, SceneError> {
        let layers = spec.layers.iter().map(|(name, &weight)| {
            let layer = find("layer", name, kind.spec.layers.keys());
            Ok((layer.map_err(|cause| scene.error(&key.join("layers").join(name), cause))?, weight))
        });
        let transitions = spec.transitions.iter().enumerate();
        let transitions = transitions
            .map(|(index, spec)| Transition::new(scene, &key.join("transitions").join(index), kind, spec));
        Ok(Self {
            play: Repertoire::new(scene, &key.join("play"), kind, spec.play.as_ref())?,
            repeat: spec.repeat.into(),
            speed: spec.speed,
            pace: spec.pace,
            layers: layers.collect::<Result<_, SceneError>>()?,
            transitions: transitions.collect::<Result<_, _>>()?,
        })
    }

    /// The least time that a character spends here before a timer can move it on.
    pub fn shortest_timer(&self) -> f32 {
        self.transitions
            .iter()
            .filter_map(|transition| Some(transition.after?.low))
            .reduce(f32::min)
            .unwrap_or(0.0)
    }
}

impl Transition {
    fn new(scene: &Scene, key: &Key, kind: &Kind, spec: &TransitionSpec) -> Result<Self, SceneError> {
        let above = spec.above.iter().map(|(name, &value)| ("above", name, value, f32::INFINITY));
        let below = spec.below.iter().map(|(name, &value)| ("below", name, f32::NEG_INFINITY, value));
        let parameters = above.chain(below).map(|(test, name, above, below)| {
            let parameter = find("parameter", name, kind.spec.parameters.keys());
            Ok((parameter.map_err(|cause| scene.error(&key.join(test).join(name), cause))?, above, below))
        });
        Ok(Self {
            to: find_states(scene, &key.join("to"), kind, &spec.to)?,
            fade: spec.fade.unwrap_or(FADE_SECONDS),
            on: spec.on,
            after: spec.after,
            faster_than: spec.faster_than.unwrap_or(f32::NEG_INFINITY),
            slower_than: spec.slower_than.unwrap_or(f32::INFINITY),
            parameters: parameters.collect::<Result<_, SceneError>>()?,
        })
    }
}

/// A character's place in its kind's state machine.
#[derive(Clone, Copy, Debug)]
pub struct Brain {
    pub state: u16,
    /// The clip ended or the goal was reached while the fade had no room. Indexed by [`Trigger`].
    pending: [bool; 2],
    /// Since it entered the state. Below 0 while its start is delayed.
    pub seconds: f64,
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
            .map_or(self.playback.speed * kind.rules(self.playback.clip).lengths_a_second, |blend| {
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

impl Brain {
    pub fn new(tempo: f32, random: Random) -> Self {
        Self { state: 0, pending: [false; 2], seconds: 0.0, jitter: 0.0, tempo, random }
    }

    #[inline]
    pub fn think(&mut self, kind: &Kind, body: &mut Body, parameters: &Parameters, seconds: f32) {
        self.seconds += f64::from(seconds);
        let ended = body.playback.at_end || kind.rules(body.playback.clip).duration == 0.0;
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
