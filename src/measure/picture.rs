//! Pictures of a scene, and how alike they are where its crowd is, as SSIM.
//!
//! Wang, Bovik, Sheikh and Simoncelli, "Image quality assessment: from error visibility to structural
//! similarity", 2004.

use image::{Rgb, RgbImage};

use crate::engine::Engine;
use crate::error::Error;
use crate::render::{Gpu, Offscreen};

/// The side of the squares that are compared, in pixels.
const WINDOW: usize = 8;

/// Draws the engine's last frame with a renderer of its own.
pub fn draw(engine: &mut Engine, gpu: &Gpu) -> Result<RgbImage, Error> {
    let target = Offscreen::new(gpu, engine.size(), Offscreen::FORMAT)?;
    let mut renderer = engine.renderer(gpu, Offscreen::FORMAT)?;
    engine.draw(&mut renderer, &target.view, None)?;
    read(&target, engine.size(), gpu)
}

pub fn read(target: &Offscreen, [width, height]: [u32; 2], gpu: &Gpu) -> Result<RgbImage, Error> {
    let pixels = target.read(gpu)?;
    let colors = pixels.as_chunks().0.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]);
    Ok(RgbImage::from_raw(width, height, colors.collect()).expect("the target has this size"))
}

pub struct Reference {
    pub picture: RgbImage,
    /// Which pixels show the crowd. Sky and ground always agree, and would hide the crowd's error.
    is_crowd: Vec<bool>,
}

impl Reference {
    /// The crowd is where `picture` differs from `other`.
    pub fn new(picture: RgbImage, other: &RgbImage) -> Self {
        Self { is_crowd: picture.pixels().zip(other.pixels()).map(|(a, b)| a != b).collect(), picture }
    }

    pub fn shows_crowd(&self) -> bool {
        self.is_crowd.contains(&true)
    }

    /// From -1 to 1. Each window counts by the crowd's pixels in it. With no crowd in the picture the result is 0,
    /// so an adapter that draws no characters fails.
    pub fn ssim(&self, other: &RgbImage) -> f32 {
        let (width, height) = self.picture.dimensions();
        let mut sum = 0.0;
        let mut covered = 0;
        for top in (0..height).step_by(WINDOW) {
            for left in (0..width).step_by(WINDOW) {
                let pixels =
                    (top..height).take(WINDOW).flat_map(|y| (left..width).take(WINDOW).map(move |x| (x, y)));
                let weight = pixels.clone().filter(|(x, y)| self.is_crowd[(y * width + x) as usize]).count();
                if weight > 0 {
                    let pairs = Vec::from_iter(pixels.map(|at| [self.picture[at], other[at]].map(luma)));
                    sum += ssim(&pairs) * weight as f64;
                    covered += weight;
                }
            }
        }
        (sum / covered.max(1) as f64) as f32
    }
}

/// From 0 to 255.
fn luma(pixel: Rgb<u8>) -> f64 {
    let [red, green, blue] = pixel.0.map(f64::from);
    0.2126 * red + 0.7152 * green + 0.0722 * blue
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
        let rgb = |picture: &GrayImage| image::DynamicImage::from(picture.clone()).into_rgb8();
        let is_crowd = (0..16 * 8).map(|pixel| pixel % 16 < 3).collect();
        let mut reference = Reference { picture: rgb(&sharp), is_crowd };

        let [a, b] =
            [&sharp, &blurred].map(|picture| image::imageops::crop_imm(picture, 0, 0, 8, 8).to_image());
        let expected = gray_similarity_structure(&Algorithm::MSSIMSimple, &a, &b).unwrap().score as f32;
        let found = reference.ssim(&rgb(&blurred));
        assert!(found < 0.9 && (found - expected).abs() < 1e-3, "{found} for {expected}");
        assert_eq!(reference.ssim(&rgb(&sharp)), 1.0);
        reference.is_crowd.fill(false);
        assert_eq!(reference.ssim(&rgb(&sharp)), 0.0);
    }
}
