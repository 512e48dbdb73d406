//! Whose turn it is to react to the neighbours.
//!
//! In each round a line sweeps once across the crowd, and each step takes the slab that the line has passed. The
//! slabs hold equally many agents, so all steps cost the same. Taking every sixth agent in place of a slab would
//! need a grid of everyone in each step, and would spread the agents of a SIMD group too far to share a search.

use glam::Vec2;

/// The length of a round. Reactions are stable when they are held for this long.
pub const ROUND_SECONDS: f32 = 0.1;
/// How many agents' positions place the slabs.
pub const SAMPLES: usize = 1024;

/// The ground between two lines across `axis`.
#[derive(Clone, Copy, Debug)]
pub struct Slab {
    /// X or Z.
    pub axis: Vec2,
    pub from: f32,
    pub to: f32,
}

#[derive(Default)]
pub struct Sweep {
    is_along_x: bool,
    /// Where the sampled agents stood at the start of the round, in ascending order. Empty between rounds.
    samples: Vec<f32>,
    /// The share of the crowd that the line has passed, and where that puts it.
    progress: f32,
    line: f32,
    elapsed_seconds: f32,
}

impl Sweep {
    /// The slab of a step of `seconds`. `sample` gives the positions of a fair sample of the agents.
    pub fn next(&mut self, seconds: f32, sample: impl FnOnce() -> Vec<Vec2>) -> Slab {
        if self.samples.is_empty() {
            self.begin_round(&sample());
        }
        // The margin lets six sixtieths of a second make a round, however they are rounded.
        let steps_left = ((ROUND_SECONDS - self.elapsed_seconds) / seconds + 0.01).floor().max(1.0);
        self.elapsed_seconds += seconds;
        self.progress += (1.0 - self.progress) / steps_left;
        let next_sample = self.samples.get((self.progress * self.samples.len() as f32) as usize);
        let to = next_sample.filter(|_| steps_left > 1.0).map_or(f32::INFINITY, |&sample| sample);
        if to == f32::INFINITY {
            self.samples.clear();
        }
        let axis = if self.is_along_x { Vec2::X } else { Vec2::Y };
        Slab { axis, from: std::mem::replace(&mut self.line, to), to }
    }

    fn begin_round(&mut self, positions: &[Vec2]) {
        let sorted = |is_along_x: bool| {
            let mut samples: Vec<f32> =
                positions.iter().map(|it| if is_along_x { it.x } else { it.y }).collect();
            samples.sort_unstable_by(f32::total_cmp);
            samples
        };
        let spread = |samples: &[f32]| {
            samples.get(samples.len() * 3 / 4).map_or(0.0, |high| high - samples[samples.len() / 4])
        };
        let [mut samples, across] = [self.is_along_x, !self.is_along_x].map(sorted);
        // Thin slabs have wide surroundings. A change of axis delays some turns, so it needs a clear gain.
        if spread(&across) > 2.0 * spread(&samples) {
            self.is_along_x = !self.is_along_x;
            samples = across;
        }
        *self = Self {
            is_along_x: self.is_along_x,
            samples,
            progress: 0.0,
            line: f32::NEG_INFINITY,
            elapsed_seconds: 0.0,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crowd::avoid::motley;

    /// How many of `positions` have their turn in each of `steps`.
    fn turns(positions: &[Vec2], steps: &[f32]) -> Vec<usize> {
        let mut sweep = Sweep::default();
        let count = |&seconds: &f32| {
            let Slab { axis, from, to } = sweep.next(seconds, || positions.to_vec());
            positions.iter().filter(|position| (from..to).contains(&position.dot(axis))).count()
        };
        steps.iter().map(count).collect()
    }

    #[test]
    fn everyone_has_one_turn_in_a_round_and_the_steps_share_them_evenly() {
        let square: Vec<Vec2> = motley(600, 100.0, 1).iter().map(|agent| agent.position).collect();
        let road: Vec<Vec2> = square.iter().map(|position| position.with_y(3.0)).collect();
        let clusters: Vec<Vec2> =
            square.iter().map(|position| position + position.signum() * 5000.0).collect();
        for positions in [square, road, clusters] {
            for (seconds, each) in [(1.0 / 60.0, 100), (1.0 / 32.0, 200), (0.06, 600), (0.1, 600)] {
                let turns = turns(&positions, &[seconds; 12]);
                assert!(turns.iter().all(|count| count.abs_diff(each) <= 1), "{turns:?}");
                assert_eq!(turns.iter().sum::<usize>(), 12 * each);
            }
            assert_eq!(turns(&positions, &[0.025, 0.08, 0.05]), [150, 450, 300]);
        }
    }
}
