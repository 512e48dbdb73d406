//! Mip chains: box-filtered in linear light, each level from the unrounded one before it.
//!
//! Alpha coverage follows Castaño, "Computing Alpha Mipmaps" (2010).

use std::borrow::Cow;
use std::ops::Range;

use glam::{UVec2, Vec4};
use rayon::prelude::*;

use super::PageKind;
use super::texel::{decode, encode};
use crate::memory;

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

/// The rows of one rayon task.
const TASK_ROWS: usize = 16;

pub fn size_at(size: UVec2, level: usize) -> UVec2 {
    (size >> level as u32).max(UVec2::ONE)
}

/// The mips in `levels`, of a chain whose level 0 is `pixels`. Alpha coverage is measured in the rectangle
/// between the two corners in `window`.
pub fn chain(
    pixels: Cow<[[u8; 4]]>,
    size: UVec2,
    levels: Range<usize>,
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
    let halving_to = |level: usize| Halving::new(size_at(size, level - 1), alpha != Alpha::Ignored);
    // Unrounded, level 1 would be as large as the image. So its rows are made wherever they are needed.
    let first = halving_to(1);
    let first_rows = |rows: Range<usize>| first.rows(rows, |index| decode(kind, pixels[index]));

    let mut mips = Vec::new();
    let mut linear: Vec<Vec4> = Vec::new();
    for level in 1..levels.end {
        let halving = halving_to(level);
        if level == 2 {
            linear = halving.in_bands(|rows| {
                let above = halving.source_rows(&rows);
                let skipped = above.start * first.to.x as usize;
                let band = first_rows(above);
                halving.rows(rows, |index| band[index - skipped])
            });
        } else if level > 2 {
            let halved = halving.in_bands(|rows| halving.rows(rows, |index| linear[index]));
            memory::release(std::mem::replace(&mut linear, halved));
        }
        if level < levels.start {
            continue;
        }
        let mut mip: Vec<[u8; 4]> = match level {
            1 => first.in_bands(|rows| first_rows(rows).iter().map(|&value| encode(kind, value)).collect()),
            _ => linear.par_iter().with_min_len(4096).map(|&value| encode(kind, value)).collect(),
        };
        if let Some((threshold, coverage)) = coverage {
            let cut = matching_cut(&histogram(&mip, level), threshold, coverage);
            for pixel in &mut mip {
                pixel[3] = (u32::from(pixel[3]) * u32::from(threshold) / cut).min(255) as u8;
            }
        }
        mips.push(mip);
    }
    match levels.start {
        0 => mips.insert(0, pixels.into_owned()),
        _ => memory::release(pixels),
    }
    mips
}

/// The step from one mip to the next.
struct Halving {
    from: UVec2,
    to: UVec2,
    /// Whether each texel's colour is weighted by its alpha.
    weighted: bool,
    /// The taps of each column of the smaller mip.
    columns: Vec<Vec<(usize, f32)>>,
}

impl Halving {
    fn new(from: UVec2, weighted: bool) -> Self {
        let to = size_at(from, 1);
        Self { from, to, weighted, columns: (0..to.x).map(|x| taps(x, from.x, to.x)).collect() }
    }

    /// The whole of the smaller mip, from the bands of rows that `band` makes in parallel.
    fn in_bands<T: Copy + Default + Send>(&self, band: impl Fn(Range<usize>) -> Vec<T> + Sync) -> Vec<T> {
        let width = self.to.x as usize;
        let mut mip = vec![T::default(); self.to.element_product() as usize];
        mip.par_chunks_mut(TASK_ROWS * width).enumerate().for_each(|(index, out)| {
            let start = index * TASK_ROWS;
            out.copy_from_slice(&band(start..start + out.len() / width));
        });
        mip
    }

    /// The rows of the larger mip that `rows` of the smaller one cover.
    fn source_rows(&self, rows: &Range<usize>) -> Range<usize> {
        let [from, to] = [self.from.y, self.to.y].map(|height| height as usize);
        rows.start * from / to..(rows.end * from).div_ceil(to)
    }

    /// Some rows of the smaller mip. `texel` gives the larger mip's texel at an index.
    fn rows(&self, rows: Range<usize>, texel: impl Fn(usize) -> Vec4) -> Vec<Vec4> {
        let mut halved = Vec::with_capacity(rows.len() * self.columns.len());
        for y in rows {
            let row_taps = taps(y as u32, self.from.y, self.to.y);
            for columns in &self.columns {
                let mut color = Vec4::ZERO;
                let mut total = 0.0;
                let mut alpha = 0.0;
                for &(y, height) in &row_taps {
                    for &(x, width) in columns {
                        let value = texel(y * self.from.x as usize + x);
                        let area = width * height;
                        // The weight is never zero, so that a fully transparent region keeps a colour for
                        // bilinear filtering to blend with.
                        let weight = if self.weighted { area * (value.w + 1e-5) } else { area };
                        color += value * weight;
                        total += weight;
                        alpha += value.w * area;
                    }
                }
                halved.push((color / total).with_w(alpha));
            }
        }
        halved
    }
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
