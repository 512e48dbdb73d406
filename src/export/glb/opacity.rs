//! glTF has no opacity map, so each becomes the alpha of a base colour image.

use glam::{Affine2, UVec2, Vec2};

use crate::model::{Image, Map, MapKind, Model, Wrap};

pub fn pack_into_alpha(model: &mut Model) {
    let mut packed: Vec<((Option<Map>, Map), usize)> = Vec::new();
    for material in &mut model.materials {
        let Some(opacity) = material.opacity_map.take() else { continue };
        let slot = &mut material.maps[MapKind::BaseColor as usize];
        let known = packed.iter().find(|(maps, _)| *maps == (*slot, opacity)).map(|(_, image)| *image);
        let image = known.unwrap_or_else(|| {
            model.images.push(combine(&model.images, *slot, opacity));
            packed.push(((*slot, opacity), model.images.len() - 1));
            model.images.len() - 1
        });
        *slot = Some(Map { image, ..slot.unwrap_or(opacity) });
    }
}

/// Laid out as the colour map is, and as fine as the finer of the two. Exact where both maps use
/// the same UVs, and the opacity repeats whenever the colour does.
fn combine(images: &[Image], color: Option<Map>, opacity: Map) -> Image {
    let layout = color.unwrap_or(opacity);
    let size = |map: Map| UVec2::new(images[map.image].width, images[map.image].height);
    let size = size(layout).max(size(opacity));
    let opacity_from_layout = match layout.image_from_uv {
        same if same == opacity.image_from_uv || same.matrix2.determinant() == 0.0 => Affine2::IDENTITY,
        other => opacity.image_from_uv * other.inverse(),
    };
    let pixels = (0..size.element_product()).map(|index| {
        let point = (UVec2::new(index % size.x, index / size.x).as_vec2() + 0.5) / size.as_vec2();
        let [r, g, b, a] = color.map_or([u8::MAX; 4], |color| nearest(images, color, point));
        let [cover, ..] = nearest(images, opacity, opacity_from_layout.transform_point2(point));
        [r, g, b, ((u16::from(a) * u16::from(cover) + 127) / 255) as u8]
    });
    Image { name: images[layout.image].name.clone(), width: size.x, height: size.y, pixels: pixels.collect() }
}

fn nearest(images: &[Image], map: Map, point: Vec2) -> [u8; 4] {
    let image = &images[map.image];
    let texel = |along: f32, wrap: Wrap, side: u32| ((wrap.apply(along) * side as f32) as u32).min(side - 1);
    let (x, y) = (texel(point.x, map.wrap[0], image.width), texel(point.y, map.wrap[1], image.height));
    image.pixels[(y * image.width + x) as usize]
}
