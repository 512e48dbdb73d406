//! Some of the routes that a scene's crowds will take, to be looked at.

use glam::Vec3;

use super::Start;
use crate::crowd::Simulation;
use crate::crowd::errand::Errand;
use crate::crowd::graph::StateMove;

const ROUTES_PER_CROWD: u32 = 12;
const MAX_ROUTES: usize = 256;

impl Simulation {
    /// From a few starts of each crowd, to each destination that the crowd or one of its states has.
    pub fn sample_routes(&self) -> Vec<Vec<Vec3>> {
        let Some(ground) = &self.venue.ground else { return Vec::new() };
        let routes = self.plans.iter().flat_map(|plan| {
            let states = self.kinds[plan.kind].states.iter().filter(|_| !plan.states.is_empty());
            let of_states = states.filter_map(|state| match &state.effects.movement {
                StateMove::Own(errand) => Some(errand),
                _ => None,
            });
            let count = plan.count.min(ROUTES_PER_CROWD);
            of_states.chain([&plan.errand]).flat_map(move |errand| {
                (0..count).filter_map(move |sample| {
                    let Errand::Go(destination, _) = errand else { return None };
                    let start = match plan.start(
                        &self.venue,
                        sample * (plan.count / count),
                        &mut self.random.fork(sample.into()),
                    ) {
                        Start::Ground(location) => location,
                        Start::Spot(spot) => self.venue.spots[spot as usize].approach?,
                        Start::Plane(_) => return None,
                    };
                    Some(
                        [start]
                            .into_iter()
                            .chain(destination.field.trace(ground, start))
                            .map(|at| ground.position(at))
                            .collect(),
                    )
                })
            })
        });
        routes.take(MAX_ROUTES).collect()
    }
}
