//! Changes of parameters that clips' events and the scene's clock send.

use hecs::Entity;
use indexmap::IndexMap;

use super::Target;
use crate::crowd::alarm::Alarm;
use crate::crowd::think::occurrences;
use crate::crowd::{Member, Parameters, Simulation, Transform};
use crate::lookup::find;
use crate::scene::{CharacterSpec, Key, Scene, SceneError, SignalSpec, TARGET, TimedSignalSpec};

/// For each kind, `(parameter, whether it is replaced, amount)`.
#[derive(Clone, Debug)]
struct Change(Vec<Vec<(usize, bool, f32)>>);

impl Change {
    /// A kind without a parameter is left as it is, but some kind must have it.
    fn new(
        scene: &Scene,
        key: &Key,
        set: &IndexMap<String, f32>,
        add: &IndexMap<String, f32>,
    ) -> Result<Self, SceneError> {
        let kinds = || scene.description.characters.values();
        let terms = || set.iter().map(|it| ("set", true, it)).chain(add.iter().map(|it| ("add", false, it)));
        for (table, _, (name, _)) in terms() {
            let found = find("parameter", name, kinds().flat_map(|kind| kind.parameters.keys()));
            found.map_err(|cause| scene.error(&key.join(table).join(name), cause))?;
        }
        let of_kind = |kind: &CharacterSpec| {
            terms()
                .filter_map(|(_, replaces, (name, &amount))| {
                    Some((kind.parameters.get_index_of(name)?, replaces, amount))
                })
                .collect()
        };
        Ok(Self(kinds().map(of_kind).collect()))
    }

    fn apply(&self, (member, parameters, alarm): Receiver) {
        for &(index, replaces, amount) in &self.0[usize::from(member.kind)] {
            parameters.0[index] = if replaces { amount } else { parameters.0[index] + amount };
        }
        alarm.into_iter().for_each(|alarm| *alarm = Alarm::RINGING);
    }
}

type Receiver<'a> = (&'a Member, &'a mut Parameters, Option<&'a mut Alarm>);

/// What one of a kind's events sends.
#[derive(Clone, Debug)]
pub struct Signal {
    /// `None` for the target.
    sense: Option<usize>,
    metres: f32,
    change: Change,
}

impl Signal {
    pub fn new(
        scene: &Scene,
        key: &Key,
        sender: &CharacterSpec,
        spec: &SignalSpec,
    ) -> Result<Self, SceneError> {
        let sense =
            spec.to.as_ref().filter(|to| *to != TARGET).map(|to| find("sense", to, sender.senses.keys()));
        Ok(Self {
            sense: sense.transpose().map_err(|cause| scene.error(&key.join("to"), cause))?,
            metres: spec.within.unwrap_or(f32::INFINITY),
            change: Change::new(scene, key, &spec.set, &spec.add)?,
        })
    }
}

#[derive(Clone, Debug)]
pub struct TimedSignal {
    at: f32,
    every: Option<f32>,
    crowds: Vec<bool>,
    place: Option<usize>,
    change: Change,
}

impl TimedSignal {
    pub fn all_of(scene: &Scene) -> Result<Vec<Self>, SceneError> {
        let of = |(index, spec): (usize, &TimedSignalSpec)| {
            let key = Key::new("signals").join(index);
            let place = spec.place.as_ref().map(|name| find("place", name, scene.description.places.keys()));
            Ok(Self {
                at: spec.at,
                every: spec.every,
                crowds: scene.crowds_tagged(&key.join("tag"), &spec.tag)?,
                place: place.transpose().map_err(|cause| scene.error(&key.join("place"), cause))?,
                change: Change::new(scene, &key, &spec.set, &spec.add)?,
            })
        };
        scene.description.signals.iter().enumerate().map(of).collect()
    }
}

impl Simulation {
    /// Sends the signals of the last step's events, and those that have come due since the time `before`.
    pub(in crate::crowd) fn send_signals(&mut self, before: f64) {
        crate::profile::function!();
        let Self { world, kinds, events, lookout, venue, timed_signals, seconds: now, .. } = self;
        for signal in timed_signals
            .iter()
            .filter(|it| occurrences(it.at, it.every, *now) != occurrences(it.at, it.every, before))
        {
            for (transform, receiver) in world.query_mut::<(&Transform, Receiver)>() {
                let is_there =
                    || signal.place.is_none_or(|place| venue.places[place].holds(transform.position));
                if signal.crowds[usize::from(receiver.0.crowd)] && is_there() {
                    signal.change.apply(receiver);
                }
            }
        }
        if kinds.iter().all(|kind| kind.signals.iter().all(Option::is_none)) {
            return;
        }
        let (mut senders, mut receivers) =
            (world.query::<(&Member, &Transform, Option<&Target>)>(), world.query::<Receiver>());
        let (senders, mut receivers) = (senders.view(), receivers.view());
        for event in events.iter() {
            let Some((member, transform, target)) = senders.get(event.entity) else { continue };
            let Some(signal) = &kinds[usize::from(member.kind)].signals[usize::from(event.id.0)] else {
                continue;
            };
            let mut send = |entity: Entity| {
                receivers
                    .get_mut(entity)
                    .filter(|_| entity != event.entity)
                    .into_iter()
                    .for_each(|it| signal.change.apply(it));
            };
            match signal.sense {
                Some(sense) => lookout.for_each(member.kind, sense, transform, signal.metres, send),
                None => {
                    let is_in_reach = |entity: &Entity| {
                        senders.get(*entity).is_some_and(|(_, other, _)| {
                            other.ground().distance(transform.ground()) <= signal.metres
                        })
                    };
                    target
                        .and_then(|target| Some(target.seen?.entity))
                        .filter(is_in_reach)
                        .into_iter()
                        .for_each(&mut send);
                }
            }
        }
    }
}
