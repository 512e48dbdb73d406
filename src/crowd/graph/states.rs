//! The states and transitions of a state machine, and the clip sets that states play.

use super::clips::Clips;
use super::effects::Effects;
use super::gait::Gait;
use crate::crowd::playback::{Blend, ClipId, Repeat};
use crate::crowd::{Parameters, Venue};
use crate::lookup::{find, unknown_name};
use crate::random::Random;
use crate::scene::{CharacterSpec, Key, Names, Scene, SceneError, Span, StateSpec, TransitionSpec, Trigger};

const DEFAULT_FADE_SECONDS: f32 = 0.25;

/// The definitions against which a state's or a crowd's names are resolved.
#[derive(Clone, Copy)]
pub struct GraphNames<'a> {
    pub spec: &'a CharacterSpec,
    pub clips: &'a Clips,
    pub gaits: &'a [Gait],
}

impl GraphNames<'_> {
    /// Resolves `names` to `(state index, probability weight)` pairs.
    pub fn states(self, scene: &Scene, key: &Key, names: &Names) -> Result<Vec<(u16, f32)>, SceneError> {
        let states = names.weighted().into_iter().map(|(name, weight)| {
            let state = find("state", name, self.spec.states.keys());
            Ok((state.map_err(|cause| scene.error(&key.join(name), cause))? as u16, weight))
        });
        states.collect()
    }
}

/// Alternatives to play, of which one is chosen at random. Each is a clip and a blend; the blend is empty if
/// the clip plays alone.
#[derive(Clone, Debug)]
pub struct ClipSet(Vec<(ClipId, Blend)>);

impl ClipSet {
    pub fn of_default(graph_names: GraphNames) -> Self {
        Self(vec![(graph_names.clips.default, Blend::default())])
    }

    pub fn new(
        scene: &Scene,
        key: &Key,
        graph_names: GraphNames,
        play: Option<&Names>,
    ) -> Result<Self, SceneError> {
        let Some(play) = play else { return Ok(Self::of_default(graph_names)) };
        if play.is_table() {
            let weights = play.weighted().into_iter().map(|(name, weight)| {
                Ok((
                    graph_names.clips.find(name).map_err(|cause| scene.error(&key.join(name), cause))?,
                    weight,
                ))
            });
            let blend =
                Blend::new(weights.collect::<Result<Vec<_>, _>>()?).expect("the scene's check counted them");
            return Ok(Self(vec![(blend.heaviest(), blend)]));
        }
        let options = play.weighted().into_iter().map(|(name, _)| {
            match (graph_names.spec.gaits.get_index_of(name), graph_names.clips.find(name)) {
                (Some(gait), _) => Ok((graph_names.gaits[gait].slowest_clip(), Blend::of_gait(gait as u16))),
                (None, Ok(clip)) => Ok((clip, Blend::default())),
                (None, Err(_)) => {
                    let known = graph_names.clips.names.iter().chain(graph_names.spec.gaits.keys());
                    Err(scene.error(&key.join(name), unknown_name("clip", name, known.map(String::as_str))))
                }
            }
        });
        Ok(Self(options.collect::<Result<_, _>>()?))
    }

    pub fn choose(&self, random: &mut Random) -> (ClipId, Blend) {
        self.0[random.below(self.0.len())]
    }

    /// Every clip that plays alone or in a blend. A gait contributes only its slowest clip.
    pub fn clips(&self) -> impl Iterator<Item = ClipId> {
        self.0.iter().flat_map(|(clip, blend)| blend.iter().map(|entry| entry.0).chain([*clip]))
    }

    pub fn has_blend(&self) -> bool {
        self.0.iter().any(|option| option.1 != Blend::default())
    }
}

#[derive(Debug)]
pub struct State {
    pub play: ClipSet,
    pub repeat: Repeat,
    pub speed: f32,
    pub pace: f32,
    pub layers: Vec<(usize, f32)>,
    pub effects: Effects,
    pub transitions: Vec<Transition>,
}

#[derive(Debug)]
pub struct Transition {
    pub to: Vec<(u16, f32)>,
    pub fade: f32,
    pub on: Option<Trigger>,
    pub after: Option<Span>,
    pub faster_than: f32,
    pub slower_than: f32,
    /// `(parameter, above, below)`.
    pub parameters: Vec<(usize, f32, f32)>,
    /// `(sense, metres, whether someone must be that near)`.
    pub senses: Vec<(usize, f32, bool)>,
}

impl State {
    pub fn new(
        scene: &Scene,
        key: &Key,
        graph_names: GraphNames,
        venue: &Venue,
        spec: &StateSpec,
    ) -> Result<Self, SceneError> {
        let layers = spec.layers.iter().map(|(name, &weight)| {
            let layer = find("layer", name, graph_names.spec.layers.keys());
            Ok((layer.map_err(|cause| scene.error(&key.join("layers").join(name), cause))?, weight))
        });
        let transitions = spec.transitions.iter().enumerate();
        let transitions = transitions.map(|(index, spec)| {
            Transition::new(scene, &key.join("transitions").join(index), graph_names, spec)
        });
        Ok(Self {
            play: ClipSet::new(scene, &key.join("play"), graph_names, spec.play.as_ref())?,
            repeat: spec.repeat,
            speed: spec.speed,
            pace: spec.pace,
            layers: layers.collect::<Result<_, SceneError>>()?,
            effects: Effects::new(scene, key, graph_names, venue, spec)?,
            transitions: transitions.collect::<Result<_, _>>()?,
        })
    }

    /// The minimum time, in seconds, that a character spends in this state before a timed transition can
    /// fire.
    pub fn shortest_timer(&self) -> f32 {
        self.transitions
            .iter()
            .filter_map(|transition| Some(transition.after?.low))
            .reduce(f32::min)
            .unwrap_or(0.0)
    }
}

impl Transition {
    pub fn suits(&self, parameters: &Parameters) -> bool {
        self.parameters
            .iter()
            .all(|&(index, above, below)| parameters.0[index] > above && parameters.0[index] < below)
    }

    pub fn tests_speed(&self) -> bool {
        self.faster_than.is_finite() || self.slower_than.is_finite()
    }

    fn new(
        scene: &Scene,
        key: &Key,
        graph_names: GraphNames,
        spec: &TransitionSpec,
    ) -> Result<Self, SceneError> {
        let above = spec.above.iter().map(|(name, &value)| ("above", name, value, f32::INFINITY));
        let below = spec.below.iter().map(|(name, &value)| ("below", name, f32::NEG_INFINITY, value));
        let parameters = above.chain(below).map(|(test, name, above, below)| {
            let parameter = find("parameter", name, graph_names.spec.parameters.keys());
            Ok((parameter.map_err(|cause| scene.error(&key.join(test).join(name), cause))?, above, below))
        });
        let tests = spec
            .near
            .iter()
            .map(|test| ("near", test))
            .chain(spec.not_near.iter().map(|test| ("not_near", test)));
        let senses = tests.map(|(table, (name, &metres))| {
            let sense = find("sense", name, graph_names.spec.senses.keys());
            Ok((
                sense.map_err(|cause| scene.error(&key.join(table).join(name), cause))?,
                metres,
                table == "near",
            ))
        });
        Ok(Self {
            senses: senses.collect::<Result<_, SceneError>>()?,
            to: graph_names.states(scene, &key.join("to"), &spec.to)?,
            fade: spec.fade.unwrap_or(DEFAULT_FADE_SECONDS),
            on: spec.on,
            after: spec.after,
            faster_than: spec.faster_than.unwrap_or(f32::NEG_INFINITY),
            slower_than: spec.slower_than.unwrap_or(f32::INFINITY),
            parameters: parameters.collect::<Result<_, SceneError>>()?,
        })
    }
}
