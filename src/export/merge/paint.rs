//! Bakes the maps and factors of many materials into an atlas page, and makes the one material that uses the
//! page.

use glam::{UVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::chart::Chart;
use crate::assets::atlas::PageKind;
use crate::assets::atlas::shelves::Layout;
use crate::assets::atlas::texel::{MipSampler, encode};
use crate::model::{AlphaMode, Image, Map, MapKind, Material, Wrap};

/// The material for the charts in `layout`. Its images are added to `images`, and its maps take their UV set
/// and filter from `sampler`.
///
/// Each factor is the largest among the charts, and the maps scale it down for the other charts. A map that
/// would have no effect is left out.
pub fn material(layout: &Layout, charts: &[Chart], sampler: Map, images: &mut Vec<Image>) -> Material {
    let members = || layout.corners.iter().map(|&(chart, _)| &charts[chart].material);
    let largest = |factor: fn(&Material) -> f32| members().map(factor).fold(0.0, f32::max);
    let first = &charts[layout.corners[0].0].material;
    let mut shared = Material {
        name: class_name(first),
        metallic: largest(|it| it.metallic),
        roughness: largest(|it| it.roughness),
        emissive: members().map(|it| it.emissive).fold(Vec3::ZERO, Vec3::max),
        double_sided: first.double_sided,
        unlit: first.unlit,
        ..Default::default()
    };
    for kind in MapKind::ALL {
        let needs_map = |own: &Material| {
            own.map(kind).is_some()
                || (kind == MapKind::BaseColor && own.opacity_map.is_some())
                || factor_ratio(kind, own, &shared) != Vec4::ONE
        };
        if members().any(needs_map) {
            images.push(paint(kind, layout, charts, &shared, images));
            let map = Map { wrap: [Wrap::Clamp; 2], image: images.len() - 1, ..sampler };
            shared.maps[kind as usize] = Some(map);
        }
    }
    shared
}

fn class_name(material: &Material) -> String {
    let alpha = match material.alpha {
        AlphaMode::Opaque => "opaque",
        AlphaMode::Mask { .. } => "masked",
        AlphaMode::Blend => "blended",
    };
    let sides = if material.double_sided { "_double_sided" } else { "" };
    format!("{alpha}{sides}{}", if material.unlit { "_unlit" } else { "" })
}

/// The multiplier for a map of `kind` that makes the factors of `shared` give the same result as those of
/// `own`.
fn factor_ratio(kind: MapKind, own: &Material, shared: &Material) -> Vec4 {
    let (own, shared) = match kind {
        MapKind::MetalRough => [own, shared].map(|it| Vec3::new(1.0, it.roughness, it.metallic)).into(),
        MapKind::Emissive => (own.emissive, shared.emissive),
        _ => (Vec3::ONE, Vec3::ONE),
    };
    Vec3::select(shared.cmpgt(Vec3::ZERO), own / shared, Vec3::ONE).extend(1.0)
}

fn paint(kind: MapKind, layout: &Layout, charts: &[Chart], shared: &Material, images: &[Image]) -> Image {
    let page_kind = PageKind::of(kind);
    let (width, height) = layout.size.into();
    let neutral = if kind == MapKind::Normal { Vec4::new(0.5, 0.5, 1.0, 1.0) } else { Vec4::ONE };
    let mut pixels = vec![encode(page_kind, neutral); (width * height) as usize];
    for &(chart, corner) in &layout.corners {
        let chart = &charts[chart];
        let own = &chart.material;
        let cell = chart.cell_size();
        let factor_ratio = factor_ratio(kind, own, shared);
        let look_up = |map: Option<Map>, page_kind, point: Vec2| {
            let map = map?;
            let view = MipSampler::new(&images[map.image], page_kind, map.wrap, map.nearest);
            Some(view.sample(map.image_from_uv.transform_point2(point)))
        };
        let value_at = |point: Vec2| {
            let value = look_up(own.maps[kind as usize], page_kind, point).unwrap_or(neutral);
            match kind {
                MapKind::BaseColor if own.alpha == (AlphaMode::Mask { cutoff: 0.0 }) => value.with_w(1.0),
                MapKind::BaseColor => value
                    .with_w(value.w * look_up(own.opacity_map, PageKind::Data, point).map_or(1.0, |it| it.x)),
                MapKind::Normal => {
                    (value - 0.5) * Vec4::new(own.normal_scale, own.normal_scale, 1.0, 1.0) + 0.5
                }
                MapKind::Occlusion => Vec4::ONE.lerp(value, own.occlusion_strength),
                MapKind::MetalRough | MapKind::Emissive => value * factor_ratio,
            }
        };
        let rows = pixels.par_chunks_mut(width as usize).skip(corner.y as usize).take(cell.y as usize);
        rows.enumerate().for_each(|(y, row)| {
            for (x, pixel) in (0..cell.x).zip(&mut row[corner.x as usize..]) {
                *pixel = encode(page_kind, value_at(chart.point_of(UVec2::new(x, y as u32).as_vec2() + 0.5)));
            }
        });
    }
    Image { name: format!("{}_{kind:?}", shared.name), width, height, pixels: pixels.into() }
}
