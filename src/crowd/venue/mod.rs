//! Where crowds live: the ground, the scene's places and spots on it, and the routes to those.

mod placement;
mod routes;
mod spots;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use glam::Vec3;
use indexmap::IndexMap;
use rayon::prelude::*;

pub use self::placement::{Placement, Start, place_crowds};
pub use self::spots::Spot;
use crate::assets::world::{Landmark, WorldAsset, box_around};
use crate::lookup::unknown_name;
use crate::navigation::{Field, Ground, Piece, Region};
use crate::scene::{Form, Key, Scene, SceneError};

/// Empty for a scene without a world.
#[derive(Debug, Default)]
pub struct Venue {
    pub ground: Option<Arc<Ground>>,
    pub places: IndexMap<String, Place>,
    /// All sets, one after another.
    pub spots: Vec<Spot>,
    pub spot_sets: IndexMap<String, Range<usize>>,
    /// For errors: the size of the level, and the keys to check.
    hint: String,
    destinations: Mutex<HashMap<Vec<String>, Arc<Destination>>>,
}

#[derive(Debug)]
pub struct Place {
    pub boxes: Vec<[Vec3; 2]>,
    pub region: Region,
}

/// Some places, or some sets of spots, with the field that leads to the nearest.
#[derive(Debug)]
pub struct Destination {
    pub names: Vec<String>,
    pub field: Field,
    /// Empty if it is places.
    pub spot_sets: Vec<Range<usize>>,
}

impl Venue {
    pub fn new(scene: &Scene, world: Option<&WorldAsset>) -> Result<Self, SceneError> {
        crate::profile::function!();
        let Some(world) = world else { return Ok(Self::default()) };
        let hint = world.scenery.as_ref().map_or(String::new(), |scenery| {
            format!("; the level lies {}; check its `scale`, and `walker`", describe(scenery.bounds))
        });
        let mut venue = Self { ground: Some(Arc::clone(&world.ground)), hint, ..Self::default() };
        for (name, spec) in &scene.description.places {
            let key = Key::new("places").join(name);
            let boxes: Vec<[Vec3; 2]> = match spec {
                Form::Table(corners) => vec![[corners.min.0.into(), corners.max.0.into()]],
                Form::Scalar(pattern) => {
                    landmarks(scene, &key, world, pattern)?.iter().map(|it| it.bounds).collect()
                }
                Form::Array(never) => match *never {},
            };
            let pieces =
                boxes.iter().flat_map(|&corners| Region::within(&world.ground, corners).pieces).collect();
            let place = Place { boxes, region: Region { pieces } };
            if place.region.pieces.is_empty() {
                let cause = format!(
                    "place `{name}` has no walkable ground {}{}",
                    describe(place.bounds()),
                    venue.hint
                );
                return Err(scene.error(&key, cause));
            }
            venue.places.insert(name.clone(), place);
        }
        for (name, spec) in &scene.description.spots {
            let first = venue.spots.len();
            venue.spots.extend(spots::of(scene, &Key::new("spots").join(name), spec, world, first)?);
            venue.spot_sets.insert(name.clone(), first..venue.spots.len());
        }
        venue.plan_routes(scene);
        Ok(venue)
    }

    /// Builds the fields of all the scene's destinations side by side. Their mistakes are reported where they are used.
    fn plan_routes(&self, scene: &Scene) {
        let of_crowds =
            scene.description.crowds.iter().filter_map(|crowd| Some(&*crowd.movement.as_ref()?.to));
        let states = scene.description.characters.values().flat_map(|character| character.states.values());
        let of_states = states.filter_map(|state| match &state.movement {
            Some(Form::Table(movement)) => Some(&*movement.to),
            _ => None,
        });
        let lists: indexmap::IndexSet<&[String]> =
            of_crowds.chain(of_states).filter(|names| !names.is_empty()).collect();
        Vec::from_iter(lists).into_par_iter().for_each(|names| _ = self.destination(names));
    }

    pub fn destination(&self, names: &[String]) -> Result<Arc<Destination>, String> {
        let known = || self.destinations.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(destination) = known().get(names) {
            return Ok(Arc::clone(destination));
        }
        let mut goal = Vec::new();
        let mut spot_sets = Vec::new();
        for name in names {
            match (self.places.get(name), self.spot_sets.get(name)) {
                (Some(place), _) => goal.extend_from_slice(&place.region.pieces),
                (_, Some(set)) => {
                    goal.extend(
                        self.spots[set.clone()].iter().filter_map(|spot| spot.approach).map(Piece::at),
                    );
                    spot_sets.push(set.clone());
                }
                (None, None) => {
                    let all = self.places.keys().chain(self.spot_sets.keys());
                    return Err(unknown_name("place or set of spots", name, all.map(String::as_str)));
                }
            }
        }
        if !spot_sets.is_empty() && spot_sets.len() < names.len() {
            return Err("a goto leads to places or to spots, not to both".into());
        }
        let Some(ground) = self.ground.as_ref().filter(|_| !goal.is_empty()) else {
            return Err(format!(
                "no walkable ground lies beside the spots of `{}`{}",
                names.join("`, `"),
                self.hint
            ));
        };
        let destination =
            Destination { names: names.to_vec(), field: Field::towards(ground, &goal), spot_sets };
        Ok(Arc::clone(known().entry(names.to_vec()).or_insert(Arc::new(destination))))
    }
}

impl Place {
    pub fn bounds(&self) -> [Vec3; 2] {
        box_around(self.boxes.iter().flatten().copied()).unwrap_or_default()
    }

    /// Whether someone at `position` is in it. Feet may be a little below a box that is drawn to the floor.
    pub fn holds(&self, position: Vec3) -> bool {
        let margin = Vec3::Y * 0.15;
        self.boxes
            .iter()
            .any(|&[min, max]| position.cmpge(min - margin).all() && position.cmple(max + margin).all())
    }
}

/// The nodes that a name matches, where `*` stands for any text.
fn landmarks<'a>(
    scene: &Scene,
    key: &Key,
    world: &'a WorldAsset,
    name: &str,
) -> Result<Vec<&'a Landmark>, SceneError> {
    let pieces: Vec<String> = name.split('*').map(glob::Pattern::escape).collect();
    let pattern = glob::Pattern::new(&pieces.join("*")).map_err(|error| scene.error(key, error.msg))?;
    let found: Vec<&Landmark> =
        world.landmarks.iter().filter(|landmark| pattern.matches(&landmark.name)).collect();
    if found.is_empty() {
        let known = world.landmarks.iter().map(|landmark| landmark.name.as_str());
        return Err(scene.error(key, unknown_name("node of the level", name, known)));
    }
    Ok(found)
}

fn describe([min, max]: [Vec3; 2]) -> String {
    format!("between {min:.1} and {max:.1}")
}
