//! glTF has no opacity map, so each becomes the alpha of a base colour image.

use glam::{Affine2, UVec2, Vec2};

use crate::model::{Image, Map, MapKind, Model, Wrap};

pub fn pack_into_alpha(model: &mut Model) {
    let mut packed: Vec<((Option<Map>, Map), usize)> = Vec::new();
    for material in &mut model.materials {
        let Some(opacity) = material.opacity_map.take() else { continue };
        let color_map = &mut material.maps[MapKind::BaseColor as usize];
        let known = packed.iter().find(|(maps, _)| *maps == (*color_map, opacity)).map(|(_, image)| *image);
        let image = known.unwrap_or_else(|| {
            model.images.push(combine(&model.images, *color_map, opacity));
            packed.push(((*color_map, opacity), model.images.len() - 1));
            model.images.len() - 1
        });
        *color_map = Some(Map { image, ..color_map.unwrap_or(opacity) });
    }
}

/// Multiplies the opacity map into the colour map's alpha. The result has the colour map's layout and the
/// higher of the two resolutions. It is exact if both maps use the same UVs, and the opacity map repeats
/// whenever the colour map does.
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
        let [coverage, ..] = nearest(images, opacity, opacity_from_layout.transform_point2(point));
        [r, g, b, ((u16::from(a) * u16::from(coverage) + 127) / 255) as u8]
    });
    Image { name: images[layout.image].name.clone(), width: size.x, height: size.y, pixels: pixels.collect() }
}

fn nearest(images: &[Image], map: Map, point: Vec2) -> [u8; 4] {
    let image = &images[map.image];
    let texel = |along: f32, wrap: Wrap, side: u32| ((wrap.apply(along) * side as f32) as u32).min(side - 1);
    let x = texel(point.x, map.wrap[0], image.width);
    let y = texel(point.y, map.wrap[1], image.height);
    image.pixels[(y * image.width + x) as usize]
}
