//! What a change costs the characters' shapes and the picture, at one moment of the scene.

use hecs::Entity;
use image::RgbImage;
use serde::Serialize;

use super::shapes::Shapes;
use crate::crowd::Member;
use crate::engine::{Engine, STEP_SECONDS};
use crate::error::Error;
use crate::measure::Report;
use crate::measure::picture::{self, Reference};
use crate::measure::runs::Runner;
use crate::random::Random;
use crate::render::Gpu;

/// The moment that is judged, in steps after those that the runs skip. By then fades have begun and walkers have met.
const SETTLING_STEPS: u64 = 42;
/// The frames that are prepared before the picture, so that throttled poses lag as they do in play.
const PREPARED_FRAMES: usize = 8;
/// A software adapter takes about a second for a picture of this many triangles.
const MAX_SOFTWARE_TRIANGLES: f64 = 3e6;
const MAX_GPU_TRIANGLES: f64 = 3e8;
/// Of the part of the picture that is shown, in pixels.
const CLOSE_UP_SIZE: [u32; 2] = [288, 180];

#[derive(Debug, Default, Serialize)]
pub struct Harm {
    /// The farthest that the surface of a sampled character moves, at full detail.
    pub pose_error_mm: Option<f32>,
    /// Against the unchanged picture, where the crowd or its shadows cover it. `None` without pictures.
    pub ssim: Option<f32>,
    /// The part of the picture that changes most, before and after. `None` if no pixel changes.
    #[serde(skip)]
    pub close_up: Option<[RgbImage; 2]>,
}

/// The unchanged scene, for changes to be held against.
pub struct Original<'a> {
    runner: &'a Runner<'a>,
    shapes: Shapes,
    pictures: Option<(&'a Gpu, Reference)>,
    /// The pictures show one character in this many.
    pub thinning: u64,
}

impl<'a> Original<'a> {
    /// Without `gpu`, only shapes are compared. `baseline` is a run of the unchanged scene.
    pub fn new(runner: &'a Runner<'a>, gpu: Option<&'a Gpu>, baseline: &Report) -> Result<Self, Error> {
        let triangles = baseline.counts.triangles.get() + baseline.counts.shadow_triangles.get();
        let max_triangles =
            if gpu.is_some_and(Gpu::is_software) { MAX_SOFTWARE_TRIANGLES } else { MAX_GPU_TRIANGLES };
        let thinning = ((triangles / max_triangles).ceil() as u64).max(1);
        let mut engine = settle(runner, &[], gpu)?;
        let shapes = Shapes::sample(&engine);
        let pictures = gpu.map(|gpu| {
            let with_crowd = draw_thinned(&mut engine, gpu, thinning)?;
            despawn_unless(&mut engine, |_| false);
            engine.prepare()?;
            Ok::<_, Error>((gpu, Reference::new(with_crowd, &picture::draw(&mut engine, gpu)?)))
        });
        Ok(Self { runner, shapes, pictures: pictures.transpose()?, thinning })
    }

    pub fn harm_of(&self, set: &[String]) -> Result<Harm, Error> {
        let mut engine = settle(self.runner, set, self.pictures.as_ref().map(|(gpu, _)| *gpu))?;
        let mut harm =
            Harm { pose_error_mm: self.shapes.distance_mm(&Shapes::sample(&engine)), ..Harm::default() };
        if let Some((gpu, reference)) = &self.pictures {
            let changed = draw_thinned(&mut engine, gpu, self.thinning)?;
            harm.ssim = reference.shows_crowd().then(|| reference.ssim(&changed));
            harm.close_up = close_up(&reference.picture, &changed);
        }
        Ok(harm)
    }

    pub fn into_picture(self) -> Option<RgbImage> {
        self.pictures.map(|(_, reference)| reference.picture)
    }
}

fn settle(runner: &Runner, set: &[String], gpu: Option<&Gpu>) -> Result<Engine, Error> {
    let mut engine = runner.load(set)?;
    engine.prepare_for(gpu);
    (0..runner.schedule.skipped.saturating_add(SETTLING_STEPS))
        .try_for_each(|_| engine.simulate(STEP_SECONDS))?;
    Ok(engine)
}

fn draw_thinned(engine: &mut Engine, gpu: &Gpu, thinning: u64) -> Result<RgbImage, Error> {
    despawn_unless(engine, |member| Random::new(member.id.into()).bits().is_multiple_of(thinning));
    (0..PREPARED_FRAMES).try_for_each(|_| engine.step(STEP_SECONDS))?;
    picture::draw(engine, gpu)
}

fn despawn_unless(engine: &mut Engine, stays: impl Fn(&Member) -> bool) {
    let world = engine.world_mut();
    let members = world.query_mut::<(Entity, &Member)>().into_iter();
    for entity in Vec::from_iter(members.filter(|(_, member)| !stays(member)).map(|(entity, _)| entity)) {
        _ = world.despawn(entity);
    }
}

fn close_up(before: &RgbImage, after: &RgbImage) -> Option<[RgbImage; 2]> {
    let width = CLOSE_UP_SIZE[0].min(before.width());
    let height = CLOSE_UP_SIZE[1].min(before.height());
    let starts = |side: u32, length: u32| {
        (0..=side - length).step_by(length.div_ceil(4) as usize).chain([side - length])
    };
    let corners = starts(before.height(), height)
        .flat_map(|top| starts(before.width(), width).map(move |left| (left, top)));
    let difference = |(left, top): (u32, u32)| -> u64 {
        let pixels = (top..top + height).flat_map(|y| (left..left + width).map(move |x| (x, y)));
        let levels = pixels.flat_map(|at| before[at].0.into_iter().zip(after[at].0));
        levels.map(|(a, b)| u64::from(a.abs_diff(b)).pow(2)).sum()
    };
    let (_, (left, top)) =
        corners.map(|corner| (difference(corner), corner)).max().filter(|best| best.0 > 0)?;
    Some(
        [before, after]
            .map(|picture| image::imageops::crop_imm(picture, left, top, width, height).to_image()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_close_up_holds_the_change_even_in_the_last_corner() {
        let before = RgbImage::new(1001, 403);
        assert!(close_up(&before, &before).is_none());
        let mut after = before.clone();
        after[(3, 3)].0 = [9; 3];
        after[(1000, 402)].0 = [200; 3];
        let [_, shown] = close_up(&before, &after).unwrap();
        assert_eq!((shown.dimensions().into(), shown[(287, 179)].0), (CLOSE_UP_SIZE, [200; 3]));
    }
}
