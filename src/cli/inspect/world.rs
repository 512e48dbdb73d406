//! What `inspect` reports of a scene's world. Field names are JSON keys, so they may be added to but never changed.

use serde::Serialize;

use crate::engine::Engine;

/// Smaller islands are only counted.
const MAX_LISTED_ISLANDS: usize = 8;

/// Lengths are in metres, and areas in square metres.
#[derive(Serialize)]
pub struct WorldFacts {
    /// The corners of the box around the level.
    pub bounds: [[f32; 3]; 2],
    pub triangles: usize,
    pub chunks: usize,
    pub cells: usize,
    pub island_count: usize,
    /// The areas of the largest islands. That of the endless open ground is null.
    pub islands: Vec<Option<f32>>,
    pub places: Vec<PlaceFacts>,
    pub spots: Vec<SpotFacts>,
    /// Those of the level that have a name.
    pub nodes: Vec<String>,
}

#[derive(Serialize)]
pub struct PlaceFacts {
    pub name: String,
    pub area: f32,
    /// The numbers of those that it has ground on.
    pub islands: Vec<u32>,
}

#[derive(Serialize)]
pub struct SpotFacts {
    pub name: String,
    pub count: usize,
    /// Those with walkable ground beside them.
    pub approachable: usize,
}

impl WorldFacts {
    pub fn of(engine: &Engine) -> Option<Self> {
        let (world, venue) = (engine.world_asset()?, engine.venue());
        let (ground, scenery) = (&world.ground, world.scenery.as_ref());
        let areas = ground.island_areas().iter().enumerate().take(MAX_LISTED_ISLANDS);
        let places = venue.places.iter().map(|(name, place)| {
            let islands = place.region.pieces.iter().map(|piece| ground.cell(piece.cell).island);
            let islands = std::collections::BTreeSet::from_iter(islands).into_iter().collect();
            PlaceFacts { name: name.clone(), area: place.region.area(), islands }
        });
        let spots = venue.spot_sets.iter().map(|(name, set)| SpotFacts {
            name: name.clone(),
            count: set.len(),
            approachable: venue.spots[set.clone()].iter().filter(|spot| spot.approach.is_some()).count(),
        });
        Some(Self {
            bounds: scenery.map_or([[0.0; 3]; 2], |scenery| scenery.bounds.map(Into::into)),
            triangles: ground.triangles().triangles().len(),
            chunks: scenery.map_or(0, |scenery| scenery.chunks.len()),
            cells: ground.cells().len(),
            island_count: ground.island_areas().len(),
            islands: areas.map(|(island, &area)| (island > 0 || !ground.is_open()).then_some(area)).collect(),
            places: places.collect(),
            spots: spots.collect(),
            nodes: world.landmarks.iter().map(|landmark| landmark.name.clone()).collect(),
        })
    }
}
