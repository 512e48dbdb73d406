//! How much of the picture a technique keeps, as SSIM against the picture without shortcuts.
//!
//! Wang, Bovik, Sheikh and Simoncelli, "Image quality assessment: from error visibility to structural
//! similarity", 2004.

use crate::engine::{Engine, STEP_SECONDS};
use crate::error::Error;
use crate::prepare::DebugView;
use crate::render::{Gpu, Offscreen};
use crate::scene::Shortcuts;

/// SSIM depends on how many pixels a character has, so the size is fixed.
pub const SIZE: [u32; 2] = [960, 540];
/// Enough for throttled poses to lag as they do in play.
const STEPS: usize = 50;
/// The side of the squares that are compared, in pixels.
const WINDOW: usize = 8;

pub struct Reference {
    width: usize,
    luma: Vec<f32>,
    /// Which pixels show the crowd. Sky and ground always agree, and would hide the crowd's error.
    is_crowd: Vec<bool>,
}

impl Reference {
    pub fn draw(mut engine: Engine, gpu: &Gpu) -> Result<Self, Error> {
        engine.set_shortcuts(Shortcuts { cull: true, ..Shortcuts::NONE });
        let luma = play_and_draw(&mut engine, gpu)?;
        // A debug view recolours the characters and nothing else.
        engine.set_debug_view(DebugView::Normals)?;
        engine.prepare()?;
        let recolored = draw(&mut engine, gpu)?;
        let is_crowd = luma.iter().zip(&recolored).map(|(shaded, recolored)| shaded != recolored).collect();
        Ok(Self { width: engine.size()[0] as usize, luma, is_crowd })
    }

    /// From -1 to 1, for an `engine` that has just loaded the same scene.
    pub fn similarity(&self, mut engine: Engine, gpu: &Gpu) -> Result<f32, Error> {
        Ok(self.mean_ssim(&play_and_draw(&mut engine, gpu)?))
    }

    /// Each window counts by the crowd's pixels in it. With no crowd in the picture the result is 0, so an
    /// adapter that draws no characters fails.
    fn mean_ssim(&self, luma: &[f32]) -> f32 {
        let height = self.luma.len() / self.width;
        let mut sum = 0.0;
        let mut covered = 0;
        for top in (0..height).step_by(WINDOW) {
            for left in (0..self.width).step_by(WINDOW) {
                let columns = left..self.width.min(left + WINDOW);
                let rows = top..height.min(top + WINDOW);
                let pixels =
                    rows.flat_map(|row| columns.clone().map(move |column| row * self.width + column));
                let weight = pixels.clone().filter(|&pixel| self.is_crowd[pixel]).count();
                let pairs: Vec<_> =
                    pixels.map(|pixel| [self.luma[pixel], luma[pixel]].map(f64::from)).collect();
                sum += ssim(&pairs) * weight as f64;
                covered += weight;
            }
        }
        (sum / covered.max(1) as f64) as f32
    }
}

fn play_and_draw(engine: &mut Engine, gpu: &Gpu) -> Result<Vec<f32>, Error> {
    engine.prepare_for(Some(gpu));
    (0..STEPS).try_for_each(|_| engine.step(STEP_SECONDS))?;
    draw(engine, gpu)
}

/// The luma of each pixel of the engine's frame, from 0 to 255.
fn draw(engine: &mut Engine, gpu: &Gpu) -> Result<Vec<f32>, Error> {
    let picture = Offscreen::new(gpu, engine.size(), Offscreen::FORMAT)?;
    let mut renderer = engine.renderer(gpu, Offscreen::FORMAT)?;
    engine.draw(&mut renderer, &picture.view, None)?;
    let luma = |pixel: &[u8; 4]| {
        let [red, green, blue, _] = pixel.map(f32::from);
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    };
    Ok(picture.read(gpu)?.as_chunks().0.iter().map(luma).collect())
}

/// The SSIM of one window, from each pixel's luma in the two pictures.
fn ssim(pairs: &[[f64; 2]]) -> f64 {
    const C1: f64 = (0.01 * 255.0) * (0.01 * 255.0);
    const C2: f64 = (0.03 * 255.0) * (0.03 * 255.0);
    let sum = |of: &dyn Fn(f64, f64) -> f64| pairs.iter().map(|&[a, b]| of(a, b)).sum::<f64>();
    let mean_a = sum(&|a, _| a) / pairs.len() as f64;
    let mean_b = sum(&|_, b| b) / pairs.len() as f64;
    // The paper divides these two by the number of pixels. The `image-compare` crate does not, which is
    // stricter, and the drawing tests set the lowest scores that pass with that crate.
    let variances = sum(&|a, b| (a - mean_a).powi(2) + (b - mean_b).powi(2));
    let covariance = sum(&|a, b| (a - mean_a) * (b - mean_b));
    let luminance = (2.0 * mean_a * mean_b + C1) / (mean_a.powi(2) + mean_b.powi(2) + C1);
    luminance * (2.0 * covariance + C2) / (variances + C2)
}

#[cfg(test)]
mod tests {
    use image::GrayImage;
    use image_compare::{Algorithm, gray_similarity_structure};

    use super::*;

    #[test]
    fn ssim_agrees_with_another_implementation_and_counts_only_the_crowd() {
        let sharp = GrayImage::from_fn(16, 8, |x, y| [(x * 37 + y * y * 11) as u8].into());
        let blurred = image::imageops::blur(&sharp, 0.8);
        let luma = |picture: &GrayImage| picture.iter().map(|&level| f32::from(level)).collect::<Vec<_>>();
        let is_crowd = (0..16 * 8).map(|pixel| pixel % 16 < 3).collect();
        let mut reference = Reference { width: 16, luma: luma(&sharp), is_crowd };

        let [a, b] =
            [&sharp, &blurred].map(|picture| image::imageops::crop_imm(picture, 0, 0, 8, 8).to_image());
        let expected = gray_similarity_structure(&Algorithm::MSSIMSimple, &a, &b).unwrap().score as f32;
        let found = reference.mean_ssim(&luma(&blurred));
        assert!(found < 0.9 && (found - expected).abs() < 1e-3, "{found} for {expected}");
        assert_eq!(reference.mean_ssim(&luma(&sharp)), 1.0);
        reference.is_crowd.fill(false);
        assert_eq!(reference.mean_ssim(&luma(&sharp)), 0.0);
    }
}
