//! Images that are computed from a file's own, such as roughness and metalness in one.

use std::panic::RefUnwindSafe;

use crate::import::error::ReadError;
use crate::limits::{IMAGE_PIXELS, IMAGES};
use crate::memory;
use crate::model::{Image, Model, Pixels};

/// Adds an image that combines two of the model's pixel by pixel, and is as large as the larger. `label` goes into
/// its name. Returns its index.
pub fn combine(
    model: &mut Model,
    label: &str,
    indices: [usize; 2],
    combine: impl Fn([[u8; 4]; 2]) -> [u8; 4] + Send + Sync + RefUnwindSafe + 'static,
) -> Result<usize, ReadError> {
    let images = &mut model.images;
    let sources = indices.map(|index| images[index].clone());
    let [first, second] = &sources;
    let name = format!("{} ({label})", first.name);
    let width = first.width.max(second.width);
    let height = first.height.max(second.height);
    let count = (width * height) as usize;
    IMAGES.check(images.len() + 1)?;
    IMAGE_PIXELS.check(images.iter().map(|image| image.pixels.count()).sum::<usize>() + count)?;
    let held = count + first.pixels.count() + second.pixels.count();
    memory::require(format_args!("making texture \"{name}\""), 4 * held as u64)?;
    let make = move || -> Vec<[u8; 4]> {
        let decoded = sources.each_ref().map(|image| (image, image.pixels.read()));
        let combined = (0..width * height).map(|index| {
            let x = index % width;
            let y = index / width;
            combine(decoded.each_ref().map(|(image, pixels)| {
                pixels[(y * image.height / height * image.width + x * image.width / width) as usize]
            }))
        });
        combined.collect()
    };
    images.push(Image { name, width, height, pixels: Pixels::remade_by(&make(), make) });
    Ok(images.len() - 1)
}
