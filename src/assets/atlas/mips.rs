//! Mip chains: box-filtered in linear light, each level from the unrounded one before it.
//!
//! Alpha coverage follows Castaño, "Computing Alpha Mipmaps" (2010).

use glam::{UVec2, Vec4};
use rayon::prelude::*;

use super::PageKind;
use super::texel::{decode, encode};

/// What a texture's alpha means to the material that uses it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    /// Alpha is unused, so it does not weight the filtering of colour.
    Ignored,
    Blended,
    /// A texel shows when its alpha is at least `threshold`.
    Tested {
        threshold: u8,
    },
}

/// The fewest rows that are worth a rayon task.
const TASK_ROWS: usize = 16;

pub fn size_at(size: UVec2, level: usize) -> UVec2 {
    (size >> level as u32).max(UVec2::ONE)
}

/// A chain of `levels` mips, of which `pixels` is the first. Alpha coverage is measured in the rectangle
/// between the two corners in `window`.
pub fn chain(
    pixels: Vec<[u8; 4]>,
    size: UVec2,
    levels: usize,
    kind: PageKind,
    alpha: Alpha,
    window: [UVec2; 2],
) -> Vec<Vec<[u8; 4]>> {
    let histogram = |pixels: &[[u8; 4]], level: usize| {
        let first = window[0] >> level as u32;
        let end = size_at(window[1], level);
        alpha_shares(pixels, size_at(size, level).x, first, end.max(first + 1))
    };
    let coverage = match alpha {
        Alpha::Tested { threshold } => Some((threshold, histogram(&pixels, 0)[threshold as usize])),
        _ => None,
    };
    let mut mips = vec![pixels];
    let mut linear: Vec<Vec4> = Vec::new();
    for level in 1..levels {
        let from = size_at(size, level - 1);
        let weighted = alpha != Alpha::Ignored;
        linear = match level {
            1 => halve(from, weighted, |index| decode(kind, mips[0][index])),
            _ => halve(from, weighted, |index| linear[index]),
        };
        let mut mip: Vec<_> =
            linear.par_iter().with_min_len(4096).map(|&value| encode(kind, value)).collect();
        if let Some((threshold, coverage)) = coverage {
            let cut = matching_cut(&histogram(&mip, level), threshold, coverage);
            for pixel in &mut mip {
                pixel[3] = (u32::from(pixel[3]) * u32::from(threshold) / cut).min(255) as u8;
            }
        }
        mips.push(mip);
    }
    mips
}

/// The next mip of a texture of size `from`. With `weighted`, each texel's colour is weighted by its alpha.
fn halve(from: UVec2, weighted: bool, texel: impl Fn(usize) -> Vec4 + Sync) -> Vec<Vec4> {
    let to = size_at(from, 1);
    let columns: Vec<_> = (0..to.x).map(|x| taps(x, from.x, to.x)).collect();
    let mut halved = vec![Vec4::ZERO; to.element_product() as usize];
    halved.par_chunks_mut(to.x as usize).with_min_len(TASK_ROWS).enumerate().for_each(|(y, row)| {
        let rows = taps(y as u32, from.y, to.y);
        for (out, columns) in row.iter_mut().zip(&columns) {
            let mut color = Vec4::ZERO;
            let mut total = 0.0;
            let mut alpha = 0.0;
            for &(y, height) in &rows {
                for &(x, width) in columns {
                    let value = texel(y * from.x as usize + x);
                    let area = width * height;
                    // The weight is never zero, so that a fully transparent region keeps a colour for
                    // bilinear filtering to blend with.
                    let weight = if weighted { area * (value.w + 1e-5) } else { area };
                    color += value * weight;
                    total += weight;
                    alpha += value.w * area;
                }
            }
            *out = (color / total).with_w(alpha);
        }
    });
    halved
}

/// The source texels that texel `index` covers, with their weights: two texels, or three along a side of odd
/// length.
fn taps(index: u32, from: u32, to: u32) -> Vec<(usize, f32)> {
    let start = index * from;
    let end = (index + 1) * from;
    let share = |tap: u32| (end.min((tap + 1) * to) - start.max(tap * to)) as f32 / from as f32;
    (start / to..end.div_ceil(to)).map(|tap| (tap as usize, share(tap))).collect()
}

/// For each alpha value, the fraction of the texels from `first` up to `end` whose alpha is at least that
/// value.
fn alpha_shares(pixels: &[[u8; 4]], width: u32, first: UVec2, end: UVec2) -> [f32; 256] {
    let mut counts = [0_u32; 256];
    for row in pixels.chunks(width as usize).take(end.y as usize).skip(first.y as usize) {
        row[first.x as usize..end.x as usize].iter().for_each(|pixel| counts[pixel[3] as usize] += 1);
    }
    for byte in (0..255).rev() {
        counts[byte] += counts[byte + 1];
    }
    counts.map(|count| count as f32 / counts[0] as f32)
}

/// The alpha cutoff at which the fraction of visible texels is nearest to `coverage`. The caller scales alpha
/// so that this cutoff becomes `threshold`.
fn matching_cut(shares: &[f32; 256], threshold: u8, coverage: f32) -> u32 {
    // If all texels have averaged to the same alpha, showing them all is better than letting the surface
    // vanish.
    let error = |cut: u8| match shares[cut as usize] {
        0.0 if coverage > 0.0 => f32::MAX,
        share => (share - coverage).abs(),
    };
    let nearest = |&a: &u8, &b: &u8| {
        error(a).total_cmp(&error(b)).then(a.abs_diff(threshold).cmp(&b.abs_diff(threshold)))
    };
    (1..=255).min_by(nearest).unwrap_or(threshold).into()
}
