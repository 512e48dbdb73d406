//! Whom each sense notices, and where those are.

use glam::Vec3;
use hecs::{Entity, World};

use super::NOTICE_SECONDS;
use super::grid::{Entry, Grid};
use crate::crowd::parallel::filter_map;
use crate::crowd::{Kind, Member, Seen, StateMachine, Transform, Venue};
use crate::lookup::find;
use crate::scene::{Key, Scene, SceneError, SenseSpec};

#[derive(Clone, Debug, PartialEq)]
pub struct Sense {
    /// By crowd.
    crowds: Vec<bool>,
    /// By kind and state, unless any state will do.
    states: Option<Vec<Vec<bool>>>,
}

impl Sense {
    pub fn new(scene: &Scene, key: &Key, spec: &SenseSpec) -> Result<Self, SceneError> {
        let kinds = || scene.description.characters.values();
        for state in spec.state.iter() {
            let found = find("state", state, kinds().flat_map(|kind| kind.states.keys()));
            found.map_err(|cause| scene.error(&key.join("state").join(state), cause))?;
        }
        let states = kinds().map(|kind| kind.states.keys().map(|name| spec.state.contains(name)).collect());
        Ok(Self {
            crowds: scene.crowds_tagged(&key.join("tag"), &spec.tag)?,
            states: (!spec.state.is_empty()).then(|| states.collect()),
        })
    }

    fn notices(&self, member: &Member, state_machine: Option<&StateMachine>) -> bool {
        let is_in_state = |states: &Vec<Vec<bool>>| {
            state_machine.is_some_and(|it| states[usize::from(member.kind)][usize::from(it.state)])
        };
        self.crowds[usize::from(member.crowd)] && self.states.as_ref().is_none_or(is_in_state)
    }
}

/// A grid for each distinct sense of a scene. Each is at most half a round of noticing old.
#[derive(Default)]
pub struct Lookout {
    grids: Vec<(Sense, Grid)>,
    /// The grid of each sense of each kind.
    of_kinds: Vec<Vec<usize>>,
    /// Those who are further above or below are on another floor.
    floor_metres: f32,
    is_filled: bool,
}

impl Lookout {
    pub fn new(kinds: &[Kind], venue: &Venue) -> Self {
        let floor_metres = venue.ground.as_ref().map_or(f32::INFINITY, |ground| ground.walker().height);
        let mut lookout = Self { floor_metres, ..Self::default() };
        for kind in kinds {
            let grids = kind.senses.iter().map(|sense| {
                lookout.grids.iter().position(|(known, _)| known == sense).unwrap_or_else(|| {
                    lookout.grids.push((sense.clone(), Grid::default()));
                    lookout.grids.len() - 1
                })
            });
            let grids = grids.collect();
            lookout.of_kinds.push(grids);
        }
        lookout
    }

    /// Fills the grids that have come due between two times. They take turns, so that the steps cost alike.
    pub fn update(&mut self, world: &World, times: [f64; 2]) {
        let count = self.grids.len() as f64;
        for (index, (sense, grid)) in self.grids.iter_mut().enumerate() {
            let [before, now] =
                times.map(|seconds| (2.0 * seconds / NOTICE_SECONDS + index as f64 / count).floor());
            if before != now || !self.is_filled {
                let mut query = world.query::<(Entity, &Member, &Transform, Option<&StateMachine>)>();
                grid.fill(&filter_map(
                    "senses",
                    world,
                    &mut query,
                    |(entity, member, transform, state_machine)| {
                        let entry = || Entry {
                            position: transform
                                .position
                                .with_x(transform.ground().x)
                                .with_z(transform.ground().y),
                            entity,
                        };
                        sense.notices(member, state_machine).then(entry)
                    },
                ));
            }
        }
        self.is_filled = true;
    }

    fn grid(&self, kind: u16, sense: usize) -> &Grid {
        &self.grids[self.of_kinds[usize::from(kind)][sense]].1
    }

    /// The nearest other whom the character with this `index` and `transform` notices.
    pub fn nearest(
        &self,
        kind: u16,
        sense: usize,
        index: u32,
        transform: &Transform,
        metres: f32,
    ) -> Option<Seen> {
        let wanted = |entry: &Entry| {
            entry.entity.id() != index && self.is_same_floor(entry.position, transform.position)
        };
        let nearest = self.grid(kind, sense).nearest(transform.ground(), metres, wanted);
        nearest.map(|entry| Seen::at(entry.entity, entry.position))
    }

    /// Visits all whom a character notices, itself among them.
    pub fn for_each(
        &self,
        kind: u16,
        sense: usize,
        transform: &Transform,
        metres: f32,
        mut visit: impl FnMut(Entity),
    ) {
        self.grid(kind, sense).for_each_within(transform.ground(), metres, |entry| {
            if self.is_same_floor(entry.position, transform.position) {
                visit(entry.entity);
            }
        });
    }

    /// On a slope or in a stand, those further off are higher too.
    fn is_same_floor(&self, a: Vec3, b: Vec3) -> bool {
        (a.y - b.y).abs() <= self.floor_metres + 0.25 * (a - b).with_y(0.0).length()
    }
}
