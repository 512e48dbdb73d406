//! What follows a character's movement: the speed for its gait, and its gaze.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::Bodies;
use crate::crowd::gaze::Gazers;
use crate::crowd::ground_speed::GroundSpeed;
use crate::crowd::runs::{CROWD, MAX_RUN, leading_alike};
use crate::crowd::venue::Spot;
use crate::crowd::{Kind, Plan};
use crate::navigation::Ground;

pub struct Followers<'a> {
    pub kinds: &'a [Kind],
    pub plans: &'a [Plan],
    pub ground: Option<&'a Ground>,
    pub spots: &'a [Spot],
    /// Of the whole step.
    pub seconds: f32,
}

impl Followers<'_> {
    /// Call it right after `rows` have moved, while they are in the cache.
    pub fn follow(&self, level: Level, chunk: &mut Bodies, mut rows: Range<usize>) {
        match (chunk.ground_speeds.get_mut(rows.clone()), chunk.movers.get(rows.clone())) {
            (Some(speeds), Some(movers)) => {
                dispatch!(level, simd => GroundSpeed::measure(simd, movers, &chunk.transforms[rows.clone()], speeds));
            }
            (Some(speeds), None) => speeds.fill(GroundSpeed(0.0)),
            (None, _) => {}
        }
        while !rows.is_empty() && !chunk.gazes.is_empty() && !chunk.looks.is_empty() {
            let members = &chunk.members[rows.start..rows.end.min(rows.start + MAX_RUN)];
            let end = rows.start + leading_alike(members, CROWD);
            let run = std::mem::replace(&mut rows.start, end)..end;
            let plan = &self.plans[usize::from(members[0].crowd)];
            let Some(spec) = &plan.spec.look_at else { continue };
            let mut gazers = Gazers {
                spec,
                eye_height: self.kinds[plan.kind].asset.eye_height,
                transforms: &chunk.transforms[run.clone()],
                gazes: &mut chunk.gazes[run.clone()],
                randoms: &mut chunk.gaze_randoms[run.clone()],
                looks: &mut chunk.looks[run],
            };
            dispatch!(level, simd => gazers.step(simd, self.seconds));
        }
    }
}
