//! Where each character starts in a world: in a place, in a spot, or on the ground under its layout.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{Destination, Venue, describe};
use crate::assets::world::box_around;
use crate::crowd::layout::Layout;
use crate::crowd::{Kind, Plan};
use crate::navigation::{Ground, Location, Region};
use crate::random::Random;
use crate::scene::{Key, Scene, SceneError};

/// Those who leave at their goal start at least this far from it, while the place has room for that.
const MIN_ROUTE_METRES: f32 = 3.0;
/// How many points of a layout are tried to find its island.
const SAMPLES: u32 = 256;

#[derive(Clone, Copy, Debug)]
pub enum Start {
    /// In a scene without a world.
    Plane(Vec2),
    Ground(Location),
    Spot(u32),
}

/// Without a world it is empty, and the layout alone decides.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// In a place or in spots.
    listed: Arc<[Start]>,
    /// Points of the layout's shape that lie on its island. Empty if the shape is not used.
    samples: Vec<Location>,
    /// The box around the starts.
    pub bounds: Option<[Vec3; 2]>,
}

impl Placement {
    /// A point of the shape that has no ground on the crowd's island is drawn again.
    pub fn start(&self, venue: &Venue, layout: &Layout, index: u32, random: &mut Random) -> Start {
        const TRIES: usize = 16;
        let listed = self.listed.len();
        if listed > 0 && ((index as usize) < listed || self.samples.is_empty()) {
            return self.listed[index as usize % listed];
        }
        let mut point = layout.place(index - listed as u32, random);
        let Some((ground, sample)) = venue.ground.as_ref().zip(self.samples.first()) else {
            return Start::Plane(point);
        };
        for _ in 0..TRIES {
            let on_island = ground
                .floors_at(point)
                .filter(|at| ground.cell(at.cell).island == ground.cell(sample.cell).island);
            if let Some(lowest) = on_island.min_by(|a, b| height(ground, *a).total_cmp(&height(ground, *b))) {
                return Start::Ground(lowest);
            }
            point = layout.anywhere(random);
        }
        let sample = self.samples[random.below(self.samples.len())];
        Start::Ground(ground.walk(sample, sample.point.lerp(point, random.unit())).0)
    }

    pub fn listed_count(&self) -> u32 {
        self.listed.len() as u32
    }
}

fn height(ground: &Ground, at: Location) -> f32 {
    ground.cell(at.cell).height_at(at.point)
}

/// Fills in the placement of every plan. Crowds that name the same place or spots share them out.
pub fn place_crowds(
    scene: &Scene,
    venue: &Venue,
    kinds: &[Kind],
    plans: &mut [Plan],
    seed: u64,
) -> Result<(), SceneError> {
    crate::profile::function!();
    let Some(ground) = &venue.ground else { return Ok(()) };
    let goals = plans.iter().map(|plan| plan.first_destinations(&kinds[plan.kind])).collect();
    let placer = Placer { scene, venue, ground, goals, random: Random::new(seed) };
    let mut starts = vec![Vec::new(); plans.len()];
    for (name, place) in &venue.places {
        let crowds: Vec<usize> =
            (0..plans.len()).filter(|&it| plans[it].spec.layout.place.as_ref() == Some(name)).collect();
        placer
            .spread(name, &place.region, plans, &crowds)?
            .into_iter()
            .zip(crowds)
            .for_each(|(list, crowd)| starts[crowd] = list);
    }
    let mut is_taken = vec![false; venue.spots.len()];
    for (crowd, (plan, mut starts)) in plans.iter_mut().zip(starts).enumerate() {
        if plan.spec.layout.spots.is_some() {
            starts = placer.seat(crowd, plan, &mut is_taken)?;
        }
        let has_shape = plan.spec.layout.place.is_none() || plan.spec.layout.shape.is_some();
        let needs_shape = has_shape && starts.len() < plan.count as usize;
        if needs_shape && !starts.is_empty() {
            plan.lay_out(&kinds[plan.kind], plan.count - starts.len() as u32);
        }
        let samples = if needs_shape { placer.sample_shape(crowd, plan)? } else { Vec::new() };
        let positions = starts.iter().copied().chain(samples.iter().copied().map(Start::Ground)).map(
            |start| match start {
                Start::Spot(spot) => venue.spots[spot as usize].position,
                Start::Ground(at) => Vec3::new(at.point.x, height(ground, at), at.point.y),
                Start::Plane(point) => Vec3::new(point.x, 0.0, point.y),
            },
        );
        plan.placement = Placement { bounds: box_around(positions), listed: starts.into(), samples };
    }
    Ok(())
}

struct Placer<'a> {
    scene: &'a Scene,
    venue: &'a Venue,
    ground: &'a Ground,
    /// For each crowd, where it may be sent at once, and whether it leaves there.
    goals: Vec<Vec<(Arc<Destination>, bool)>>,
    random: Random,
}

impl Placer<'_> {
    fn error(&self, crowd: usize, layout_key: &str, cause: String) -> SceneError {
        self.scene
            .error(&Key::new("crowds").join(crowd).join("layout").join(layout_key), cause + &self.venue.hint)
    }

    fn has_way(&self, crowd: usize, cell: u32) -> bool {
        self.goals[crowd].iter().all(|(goal, _)| goal.field.reaches(cell))
    }

    fn no_way(&self, crowd: usize, from: String) -> String {
        let names: Vec<&str> =
            self.goals[crowd].iter().flat_map(|(goal, _)| &goal.names).map(String::as_str).collect();
        format!(
            "no way leads from {from} to `{}`: a door may be too narrow or too low, or a step too high",
            names.join("`, `")
        )
    }

    /// The island that has the most of some weighted cells. Ground that is shut in, as under a building, has less.
    fn main_island(&self, cells: impl Iterator<Item = (u32, f32)>) -> Option<u32> {
        let mut weights = BTreeMap::<u32, f32>::new();
        cells.for_each(|(cell, weight)| *weights.entry(self.ground.cell(cell).island).or_default() += weight);
        weights.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(island, _)| island)
    }

    /// The starts of each of `crowds`, on a lattice that is as wide as the place allows.
    fn spread(
        &self,
        name: &str,
        region: &Region,
        plans: &[Plan],
        crowds: &[usize],
    ) -> Result<Vec<Vec<Start>>, SceneError> {
        let Some(&last) = crowds.last() else { return Ok(Vec::new()) };
        // Streets rank above the insides of buildings, even where those cover more of the place.
        let largest = region.pieces.iter().map(|piece| self.ground.cell(piece.cell).island).min();
        let suits = |crowd: usize, cell: u32| match self.goals[crowd].is_empty() {
            true => Some(self.ground.cell(cell).island) == largest,
            false => self.has_way(crowd, cell),
        };
        if let Some(&crowd) =
            crowds.iter().find(|&&crowd| !region.pieces.iter().any(|piece| suits(crowd, piece.cell)))
        {
            return Err(self.error(crowd, "place", self.no_way(crowd, format!("place `{name}`"))));
        }
        let pieces =
            region.pieces.iter().filter(|piece| crowds.iter().any(|&crowd| suits(crowd, piece.cell)));
        let usable = Region { pieces: pieces.copied().collect() };
        let least = |&crowd: &usize| {
            plans[crowd].spec.layout.spacing.unwrap_or(0.0).max(2.0 * plans[crowd].body_radius)
        };
        let min_spacing = crowds.iter().map(least).fold(self.ground.walker().radius / 2.0, f32::max);
        // An emitter uses its points again and again, so it shares them, and is content with fewer.
        let (emitted, placed): (Vec<usize>, Vec<usize>) =
            crowds.iter().partition(|&&crowd| plans[crowd].spec.emit.is_some());
        let count_of = |&crowd: &usize| plans[crowd].count as usize;
        let total =
            placed.iter().map(count_of).sum::<usize>() + emitted.iter().map(count_of).max().unwrap_or(0);

        let mut spacing = (usable.area() / total.max(1) as f32 / 0.866).sqrt().max(min_spacing);
        loop {
            let is_tightest = spacing <= min_spacing;
            let points = self.jittered(&usable, spacing, min_spacing, total);
            let mut is_taken = vec![false; points.len()];
            let mut lists = vec![Vec::new(); crowds.len()];
            for &crowd in placed.iter().chain(&emitted) {
                let is_far = |at: Location| {
                    let mut leaving = self.goals[crowd].iter().filter(|goal| goal.1);
                    leaving.all(|(goal, _)| {
                        goal.field.metres(at).is_some_and(|metres| metres >= MIN_ROUTE_METRES)
                    })
                };
                let free = points
                    .iter()
                    .zip(&mut is_taken)
                    .filter(|(at, is_taken)| !**is_taken && suits(crowd, at.cell));
                let chosen = free.filter(|(at, _)| is_tightest || is_far(**at)).take(count_of(&crowd)).map(
                    |(&at, is_taken)| {
                        *is_taken = plans[crowd].spec.emit.is_none();
                        at
                    },
                );
                let mut chosen: Vec<Location> = chosen.collect();
                // Neighbours in the level are then neighbours in memory, and read the same cells.
                chosen.sort_by_key(|at| at.cell);
                lists[crowds.partition_point(|&other| other < crowd)] =
                    chosen.into_iter().map(Start::Ground).collect();
            }
            let is_content = |(list, crowd): (&Vec<Start>, &usize)| {
                let can_do_with_fewer =
                    plans[*crowd].spec.layout.shape.is_some() || emitted.contains(crowd) && !list.is_empty();
                list.len() == count_of(crowd) || is_tightest && can_do_with_fewer
            };
            if lists.iter().zip(crowds).all(is_content) {
                return Ok(lists);
            }
            if is_tightest {
                let (room, area) = (points.len(), usable.area());
                let cause = format!(
                    "place `{name}` has too little room: {area:.1} m² of ground hold {room} characters {min_spacing:.2} m \
                     apart, and {total} are to start there; with a `shape`, the layout holds the others"
                );
                return Err(self.error(last, "place", cause));
            }
            spacing = (spacing * 0.96).max(min_spacing);
        }
    }

    /// The points of a lattice in random order, each moved as far as keeps them `min_spacing` apart.
    fn jittered(&self, region: &Region, spacing: f32, min_spacing: f32, wanted: usize) -> Vec<Location> {
        /// Bounds the work where the crowd can use only a sliver of a vast place.
        const MAX_POINTS_PER_START: usize = 64;
        let mut random = self.random;
        let reach = (spacing - min_spacing) / 2.0 * std::f32::consts::FRAC_1_SQRT_2;
        let lattice = region.lattice(spacing).take(MAX_POINTS_PER_START * (wanted + 1024));
        let points = lattice.map(|(at, piece)| {
            let jitter = Vec2::new(random.between(-reach, reach), random.between(-reach, reach));
            Location { point: (at.point + jitter).clamp(piece.min, piece.max), ..at }
        });
        let mut points: Vec<Location> = points.collect();
        random.shuffle(&mut points);
        points
    }

    fn seat(&self, crowd: usize, plan: &Plan, is_taken: &mut [bool]) -> Result<Vec<Start>, SceneError> {
        let name = plan.spec.layout.spots.as_ref().expect("it starts in spots");
        let mut free: Vec<usize> =
            self.venue.spot_sets[name].clone().filter(|&spot| !is_taken[spot]).collect();
        if free.len() < plan.count as usize && plan.spec.layout.shape.is_none() {
            let cause = format!(
                "`{name}` has {} free spots for {} characters; with a `shape`, the layout holds the others too",
                free.len(),
                plan.count
            );
            return Err(self
                .scene
                .error(&Key::new("crowds").join(crowd).join("layout").join("spots"), cause));
        }
        match plan.spec.layout.center {
            Some(center) => {
                let distance =
                    |&spot: &usize| self.venue.spots[spot].position.xz().distance(center.0.into()).to_bits();
                free.sort_by_cached_key(distance);
            }
            None => self.random.fork(crowd as u64).shuffle(&mut free),
        }
        free.truncate(plan.count as usize);
        // Neighbours in the level are then neighbours in memory, which culling gains by.
        free.sort_unstable();
        free.iter().for_each(|&spot| is_taken[spot] = true);
        Ok(free.into_iter().map(|spot| Start::Spot(spot as u32)).collect())
    }

    /// Points of the crowd's shape, on the island that most of them are on.
    fn sample_shape(&self, crowd: usize, plan: &Plan) -> Result<Vec<Location>, SceneError> {
        let mut random = self.random.fork(crowd as u64);
        let layout = &plan.layout;
        let points: Vec<Vec2> = (0..SAMPLES).map(|_| layout.anywhere(&mut random)).collect();
        let mut samples: Vec<Location> =
            points.iter().flat_map(|&point| self.ground.floors_at(point)).collect();
        let corners = [-layout.half_size, layout.half_size].map(|it| it + layout.center);
        let area =
            format!("the layout {}", describe(corners.map(|corner| Vec3::new(corner.x, 0.0, corner.y))));
        if samples.is_empty() {
            return Err(self.error(crowd, "center", format!("{area} has no walkable ground")));
        }
        samples.retain(|at| self.has_way(crowd, at.cell));
        // Between a floor and the roof over it, the larger island wins.
        let weight = |at: &Location| {
            (at.cell, self.ground.island_areas()[self.ground.cell(at.cell).island as usize].sqrt())
        };
        let island = self.main_island(samples.iter().map(weight));
        samples.retain(|at| Some(self.ground.cell(at.cell).island) == island);
        if samples.is_empty() {
            Err(self.error(crowd, "center", self.no_way(crowd, area)))
        } else {
            Ok(samples)
        }
    }
}
