//! How much of the picture a technique keeps, against the picture without shortcuts.

use image::RgbImage;

use crate::engine::{Engine, STEP_SECONDS};
use crate::error::Error;
use crate::measure::picture::{Reference, draw};
use crate::prepare::DebugView;
use crate::render::Gpu;
use crate::scene::Shortcuts;

/// SSIM depends on how many pixels a character has, so the size is fixed.
pub const SIZE: [u32; 2] = [960, 540];
/// Enough for throttled poses to lag as they do in play.
const STEPS: usize = 50;

pub fn reference(mut engine: Engine, gpu: &Gpu) -> Result<Reference, Error> {
    engine.set_shortcuts(Shortcuts { cull: true, ..Shortcuts::NONE });
    let shaded = play_and_draw(&mut engine, gpu)?;
    // A debug view recolours the characters and nothing else.
    engine.set_debug_view(DebugView::Normals)?;
    engine.prepare()?;
    Ok(Reference::new(shaded, &draw(&mut engine, gpu)?))
}

/// For an `engine` that has just been loaded.
pub fn play_and_draw(engine: &mut Engine, gpu: &Gpu) -> Result<RgbImage, Error> {
    engine.prepare_for(Some(gpu));
    (0..STEPS).try_for_each(|_| engine.step(STEP_SECONDS))?;
    draw(engine, gpu)
}
