//! Starting a scene's crowds, at their own count or at another.

use std::sync::Arc;

use super::Engine;
use super::camera_path::CameraPath;
use crate::crowd::{Kind, Plan, Simulation, TimedSignal, place_crowds};
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::memory::free_memory;
use crate::prepare::Preparer;
use crate::scene::Key;

/// An entity with every component, in a world that has just doubled its capacity, with its instance and draw lists.
const MAX_BYTES_PER_CHARACTER: u64 = 640;

/// The scene's characters at their largest, in metres. Shadows, haze and paving are sized by it.
#[derive(Clone, Copy, Default)]
pub struct MaxExtent {
    /// The diagonal of the rest pose.
    pub size: f32,
    /// The top of the rest pose.
    pub rest_height: f32,
    /// The highest point of any pose.
    pub posed_height: f32,
}

impl MaxExtent {
    fn of(plans: &[Plan], kinds: &[Kind]) -> Self {
        let of_crowds = plans.iter().map(|plan| (plan.kind, plan.largest_scale()));
        let scales = of_crowds.chain((0..kinds.len()).map(|kind| (kind, 1.0)));
        let max = scales.fold(Self::default(), |max, (kind, scale)| {
            let asset = &kinds[kind].asset;
            let bounds = &asset.bounds;
            let scale = scale * asset.scale;
            let posed_height = bounds.center_height + asset.lift + bounds.radius + bounds.morph_reach;
            Self {
                size: max.size.max(bounds.size() * scale),
                rest_height: max.rest_height.max((bounds.rest[1].y + asset.lift) * scale),
                posed_height: max.posed_height.max(posed_height * scale),
            }
        });
        let has_riders = plans.iter().any(Plan::rides);
        Self { posed_height: max.posed_height + if has_riders { max.rest_height } else { 0.0 }, ..max }
    }
}

impl Engine {
    /// Starts the scene again with `count` characters, or with as many as it says.
    /// With `hold_area`, they stand on the ground that the scene's own count would, seen by the same camera.
    pub(crate) fn populate(&mut self, count: Option<u64>, hold_area: bool) -> Result<(), Error> {
        let own: Vec<u64> =
            self.scene.description.crowds.iter().map(|crowd| crowd.count.unwrap_or(0)).collect();
        let counts = match count {
            Some(total) if total > 0 && own.is_empty() => {
                return Err(self
                    .scene
                    .error(&Key::new("crowds"), "there are no [[crowds]] to share the count")
                    .into());
            }
            Some(total) => share(limits::CHARACTERS.check(total).map(|()| total)?, &own),
            None => own.clone(),
        };
        let kinds = Arc::clone(&self.simulation.kinds);
        let venue = Arc::clone(&self.simulation.venue);
        let plans_for = |counts: &[u64], hold_area: bool| -> Result<Vec<Plan>, Error> {
            let plans = counts.iter().zip(&own).enumerate().map(|(index, (&count, &own))| {
                let crowding = if hold_area { (count.max(1) as f32 / own.max(1) as f32).sqrt() } else { 1.0 };
                Plan::new(&self.scene, index, &kinds, &venue, count as u32, crowding)
            });
            let mut plans = plans.collect::<Result<Vec<_>, _>>()?;
            place_crowds(&self.scene, &venue, &kinds, &mut plans, self.seed)?;
            Ok(plans)
        };
        let plans = plans_for(&counts, hold_area)?;
        let plans_to_frame = if hold_area { plans_for(&own, false)? } else { plans.clone() };
        let timed_signals = TimedSignal::all_of(&self.scene)?;

        // The old crowd goes first, so that two never have to fit in memory.
        self.simulation = Simulation::empty(Arc::clone(&kinds), Arc::clone(&venue));
        self.preparer = Preparer::new(self.assets.clone());
        self.preparer.ground.clone_from(&venue.ground);
        self.prepared_at = None;
        let needed = counts.iter().sum::<u64>() * MAX_BYTES_PER_CHARACTER;
        let free = free_memory();
        if needed > free {
            let [needed, free] = [needed, free].map(|bytes| bytes / 1_000_000);
            let cause = format!(
                "the crowd needs up to {needed} MB, and {free} MB of memory are free; lower the count"
            );
            return Err(Error::new(ErrorKind::OutOfMemory, cause));
        }
        self.camera_path = CameraPath::new(&self.scene, &plans_to_frame, &kinds, self.size);
        self.camera = self.camera_path.start();
        self.max_extent = MaxExtent::of(&plans, &kinds);
        self.simulation =
            self.pool.install(|| Simulation::new(kinds, venue, plans, timed_signals, self.seed));
        self.free_memory = free_memory();
        Ok(())
    }

    pub(super) fn warn_of_movers(&mut self) {
        /// Here an `f32` has steps of four millimetres, which begin to show from close by.
        const FAR_METRES: f32 = 32_768.0;
        for (index, (plan, spec)) in
            self.simulation.plans.iter().zip(&self.scene.description.crowds).enumerate()
        {
            let kind = &self.simulation.kinds[plan.kind];
            if plan.is_moved_twice(kind) {
                self.warnings.push(format!(
                    "crowd {index} has a `move` and plays a clip with root motion, and the two add up; \
                     `root_motion` can `remove` the clip's travel"
                ));
            }
            let [low, high] = plan.world_box(kind);
            let metres = low.abs().max(high.abs()).max_element();
            if metres > FAR_METRES && spec.movement.is_some() {
                self.warnings.push(format!(
                    "crowd {index} reaches {metres:.0} m from the origin; past {FAR_METRES} m, rounding makes \
                     its `move` tremble"
                ));
            }
        }
    }
}

/// Divides `total` in proportion to `weights`, or evenly if they are all 0. The shares sum to exactly `total`.
fn share(total: u64, weights: &[u64]) -> Vec<u64> {
    let is_even = weights.iter().all(|&weight| weight == 0);
    let weights = weights.iter().map(|&weight| if is_even { 1 } else { weight });
    let sum: u64 = weights.clone().sum();
    let mut passed = 0;
    let mut given = 0;
    let shares = weights.map(|weight| {
        passed += weight;
        let up_to_here = (total * passed).div_ceil(sum);
        up_to_here - std::mem::replace(&mut given, up_to_here)
    });
    shares.collect()
}
