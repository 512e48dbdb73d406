use block_compression::decode::decompress_blocks_as_rgba8;
use block_compression::{BC7Settings, CompressionVariant};
use glam::{Affine2, UVec2, Vec3, Vec4, vec2};

use super::texel::{decode, encode};
use super::*;
use crate::assets::assemble::fixtures::{image, noise};
use crate::model::{AlphaMode, Wrap};

const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror];

fn with_maps(maps: &[(MapKind, Map)]) -> Material {
    let mut material = Material::default();
    maps.iter().for_each(|&(kind, map)| material.maps[kind as usize] = Some(map));
    material
}

fn colored(image: usize) -> Material {
    with_maps(&[(MapKind::BaseColor, Map::new(image))])
}

fn one_each(images: &[Image]) -> Vec<Material> {
    (0..images.len()).map(colored).collect()
}

/// UVs that cover several repeats of a texture, and the seams between the repeats.
fn uvs() -> impl Iterator<Item = Vec2> {
    let along = || (-12..=20).map(|step| step as f32 / 8.0).chain([0.003, 0.4321, 0.998, -1.377]);
    along().flat_map(move |u| along().map(move |v| vec2(u, v)))
}

fn page_of(image: Image, material: Material) -> Arc<Page> {
    pack(&[material], &[image], true, 4096).pages.remove(0)
}

#[test]
fn every_byte_survives_decoding_and_encoding() {
    for (kind, byte) in
        [PageKind::Color, PageKind::Data].into_iter().flat_map(|kind| (0..=255).map(move |it| (kind, it)))
    {
        assert_eq!(encode(kind, decode(kind, [byte; 4])), [byte; 4]);
    }
}

#[test]
fn the_atlas_shows_what_plain_textures_do() {
    let images = [noise(64, 32, 0), noise(32, 32, 1), noise(37, 5, 2), noise(1, 1, 3)];
    let mut materials = Vec::new();
    for (number, wrap) in WRAPS.into_iter().flat_map(|u| WRAPS.map(|v| [u, v])).enumerate() {
        let image_from_uv = Affine2::from_translation(vec2(0.01, 0.02) * number as f32 + 0.001);
        let map = |image| Map { wrap, image_from_uv, nearest: number == 4, ..Map::new(image) };
        materials.push(with_maps(&MapKind::ALL.map(|kind| (kind, map((number + kind as usize) % 4)))));
    }
    let [packed, plain] = [true, false].map(|atlas| pack(&materials, &images, atlas, 4096));
    assert_eq!((packed.pages.len(), packed.bindings.len()), (3, 1));
    assert!(plain.pages.iter().all(|page| page.sampler.is_some()) && plain.bindings.len() == 9);
    for (index, kind) in (0..materials.len()).flat_map(|index| MapKind::ALL.map(|kind| (index, kind))) {
        // Packed and whole mips agree texel for texel only if the image halves evenly and its padding repeats
        // or mirrors the image.
        let map = materials[index].map(kind).unwrap();
        let exact_mips = map.image < 2 && !map.wrap.contains(&Wrap::Clamp);
        for &footprint in if exact_mips { &[0.0, 0.05, 0.1, 0.24][..] } else { &[0.0] } {
            for uv in uvs() {
                let [ours, theirs] =
                    [&packed, &plain].map(|it| sample(it, index, kind, uv, footprint).unwrap());
                assert!(ours.abs_diff_eq(theirs, 1e-3), "{map:?} at {uv}, {footprint}: {ours}, {theirs}");
            }
        }
    }
}

#[test]
fn no_mip_bleeds_for_images_of_any_size() {
    let sizes = [(1, 1), (3, 50), (17, 16), (100, 33), (64, 64), (15, 129), (513, 520)];
    let color = |number: usize| [number as u8 * 40, 255 - number as u8 * 40, number as u8 % 2 * 255, 255];
    for (count, levels) in [(6, 5), (7, 6)] {
        let images: Vec<Image> =
            (0..count).map(|it| image(sizes[it].0, sizes[it].1, |_, _| color(it))).collect();
        let textures = pack(&one_each(&images), &images, true, 4096);
        let [page] = &textures.pages[..] else { panic!("{} pages", textures.pages.len()) };
        assert_eq!((page.mips().len(), page.mip_size(levels - 1) % 4), (levels, UVec2::ZERO));
        for (material, uv) in (0..count).flat_map(|material| uvs().map(move |uv| (material, uv))) {
            for footprint in [0.0, 0.02, 0.1, 0.5, 100.0] {
                let found = sample(&textures, material, MapKind::BaseColor, uv, footprint).unwrap();
                assert_eq!(encode(PageKind::Color, found), color(material), "{uv}, {footprint}");
            }
        }
    }
}

#[test]
fn a_page_is_no_larger_than_its_images_need() {
    let images: Vec<Image> = (0..4).map(|seed| noise(96, 96, seed)).collect();
    let page = &pack(&one_each(&images), &images, true, 4096).pages[0];
    assert_eq!((page.width, page.height, page.fill()), (256, 256, 0.5625));
}

#[test]
fn overflow_opens_pages_and_shrinks_nothing() {
    let mut images: Vec<Image> = (0..6).map(|seed| noise(96, 96, seed)).collect();
    images.push(noise(300, 20, 6));
    let mut materials = one_each(&images);
    materials.push(Material::default());
    let textures = pack(&materials, &images, true, 256);
    let sizes: Vec<_> =
        textures.pages.iter().map(|page| (page.width * page.height, page.sampler.is_some())).collect();
    assert_eq!(sizes, [(256 * 256, false), (256 * 128, false), (300 * 20, true)]);
    assert_eq!((textures.bindings.len(), textures.warnings.len()), (3, 1));
    for (index, image) in images.iter().enumerate() {
        let placed = &textures.materials[index];
        assert_eq!(textures.bindings[placed.binding].pages[0], Some(placed.maps[0].unwrap().page));
        let uv = vec2(7.5 / image.width as f32, 1.5 / image.height as f32);
        let found = sample(&textures, index, MapKind::BaseColor, uv, 0.0).unwrap();
        assert_eq!(encode(PageKind::Color, found), image.pixels[image.width as usize + 7]);
    }
    assert_eq!(sample(&textures, 7, MapKind::BaseColor, Vec2::ZERO, 0.0), None);
}

#[test]
fn materials_share_a_binding_unless_their_pages_conflict() {
    let images = [noise(4, 4, 0), noise(4, 4, 1), noise(4, 4, 2)];
    let normal = |image| (MapKind::Normal, Map::new(image));
    let color = |image| (MapKind::BaseColor, Map::new(image));
    let maps: [&[_]; 5] = [&[color(0)], &[normal(1)], &[color(0), normal(2)], &[color(1), normal(1)], &[]];
    let textures = pack(&maps.map(with_maps), &images, false, 4096);
    assert!(textures.materials.iter().map(|material| material.binding).eq([0, 1, 0, 1, 0]));
}

#[test]
fn a_lone_image_keeps_its_sampler_and_all_its_mips() {
    let map = Map { wrap: [Wrap::Mirror, Wrap::Clamp], nearest: true, ..Map::new(0) };
    let material = with_maps(&[(MapKind::BaseColor, map), (MapKind::Emissive, map)]);
    let page = page_of(noise(10, 3, 0), material);
    assert_eq!(page.sampler, Some((map.wrap, true)));
    assert!(page.mips().iter().map(Vec::len).eq([30, 5, 2, 1]));
}

#[test]
fn mips_are_means_of_linear_light_over_every_texel() {
    let last = |image, material| page_of(image, material).mips().last().unwrap()[0];
    let stripes = |width| image(width, 1, |x, _| if x == width - 1 { [255; 4] } else { [0, 0, 0, 255] });
    assert_eq!(last(stripes(2), colored(0)), [188, 188, 188, 255]);
    assert_eq!(last(stripes(5), with_maps(&[(MapKind::Occlusion, Map::new(0))])), [51, 51, 51, 255]);

    let half_hidden = || image(2, 1, |x, _| if x == 0 { [255, 0, 0, 255] } else { [0, 255, 0, 0] });
    assert_eq!(last(half_hidden(), Material { alpha: AlphaMode::Blend, ..colored(0) }), [255, 0, 0, 128]);
    assert_eq!(last(half_hidden(), colored(0)), [188, 188, 0, 128]);

    let ridges = image(2, 1, |x, _| [[30, 225][x as usize], 128, 210, 255]);
    let normal = decode(PageKind::Normal, last(ridges, with_maps(&[(MapKind::Normal, Map::new(0))])));
    assert!((normal.truncate() * 2.0 - 1.0).abs_diff_eq(Vec3::Z, 0.01), "{normal}");
}

#[test]
fn masked_materials_keep_their_coverage() {
    let mut leaves = noise(128, 128, 0);
    leaves.pixels = leaves.pixels.iter().map(|&[r, g, b, _]| [r, g, b, r]).collect();
    let page = page_of(leaves, Material { alpha: AlphaMode::Mask { cutoff: 0.75 }, ..colored(0) });
    for (level, mip) in page.mips().iter().enumerate().take(4) {
        let coverage =
            mip.iter().filter(|pixel| f32::from(pixel[3]) / 255.0 >= 0.75).count() as f32 / mip.len() as f32;
        assert!((coverage - 0.25).abs() < 0.04, "{coverage} at level {level}");
    }
}

#[test]
fn an_opacity_map_is_packed_into_alpha() {
    let images = [image(1, 1, |_, _| [255, 0, 0, 102]), image(2, 1, |x, _| [x as u8 * 255, 9, 9, 255])];
    let opacity_map = Some(Map::new(1));
    let materials =
        [Material { opacity_map, ..colored(0) }, Material { opacity_map, ..Default::default() }, colored(0)];
    let textures = pack(&materials, &images, true, 4096);
    let expected = [[1.0, 0.0, 0.0, 0.0, 0.4], [1.0, 1.0, 1.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.4, 0.4]];
    for (material, [r, g, b, left, right]) in expected.into_iter().enumerate() {
        for (u, alpha) in [(0.25, left), (0.75, right)] {
            let found = sample(&textures, material, MapKind::BaseColor, vec2(u, 0.5), 0.0).unwrap();
            assert!(found.abs_diff_eq(Vec4::new(r, g, b, alpha), 1e-4), "{material}: {found}");
        }
    }
}

#[test]
fn compressed_pages_decode_to_their_pixels() {
    let bc7 = CompressionVariant::BC7(BC7Settings::alpha_basic());
    for (kind, variant, channels, fade) in [
        (MapKind::BaseColor, bc7, 4, 0),
        (MapKind::BaseColor, bc7, 4, 3),
        (MapKind::Normal, CompressionVariant::BC5, 2, 0),
    ] {
        let ramp =
            image(24, 12, |x, y| [100 + x.max(8) as u8 * 2, 100 + y as u8, 240, 255 - x.max(8) as u8 * fade]);
        let page = page_of(ramp, with_maps(&[(kind, Map::new(0))]));
        let mips = page.blocks().unwrap();
        assert!(mips.iter().map(|blocks| blocks.len() / 16).eq([18, 6, 2, 1, 1]));
        for (level, blocks) in mips.iter().enumerate() {
            let size = page.mip_size(level);
            let padded = size.map(|side| side.next_multiple_of(4));
            let mut decoded = vec![[0; 4]; padded.element_product() as usize];
            decompress_blocks_as_rgba8(variant, padded.x, padded.y, blocks, decoded.as_flattened_mut());
            for (ours, theirs) in
                decoded.chunks(padded.x as usize).zip(page.mips()[level].chunks(size.x as usize))
            {
                let close = |(a, b): (&[u8; 4], &[u8; 4])| (0..channels).all(|it| a[it].abs_diff(b[it]) <= 6);
                assert!(ours.iter().zip(theirs).all(close), "{kind:?}, level {level}: {ours:?}, {theirs:?}");
            }
        }
    }
    assert_eq!(page_of(noise(6, 4, 0), colored(0)).blocks(), None);
}

#[test]
fn images_as_large_as_a_page_are_no_warning() {
    let images = [noise(256, 256, 0), noise(256, 256, 1)];
    let textures = pack(&one_each(&images), &images, true, 256);
    assert_eq!((textures.pages.len(), textures.warnings.len()), (2, 0));
}

#[test]
fn every_mip_of_an_image_with_odd_sides_keeps_its_mean() {
    let ramp = image(75, 151, |x, y| [(x * 3) as u8, y as u8, 0, 255]);
    let page = page_of(ramp, with_maps(&[(MapKind::Occlusion, Map::new(0))]));
    for (level, mip) in page.mips().iter().enumerate() {
        let mean =
            |channel: usize| mip.iter().map(|it| f32::from(it[channel])).sum::<f32>() / mip.len() as f32;
        assert!((mean(0) - 111.0).abs() <= 0.5 && (mean(1) - 75.0).abs() <= 0.5, "level {level}");
    }
}

#[test]
fn a_preview_shrinks_only_large_images_and_paints_no_page_of_the_asset() {
    let images = [noise(2050, 6, 0), noise(8, 8, 1), noise(8, 8, 2)];
    let mut materials = one_each(&images[..2]);
    materials.push(with_maps(&[(MapKind::Normal, Map::new(2))]));
    let textures = pack(&materials, &images, true, 4096);
    let first = preview(&textures, Textures::default()).unwrap();
    assert!(textures.pages.iter().all(|page| !page.is_painted()));
    let pages: Vec<_> = first.pages.iter().map(|page| (page.width, page.is_painted())).collect();
    assert_eq!(pages, [(512, true), (8, true), (8, false)]);
    assert_eq!(first.pages[0].mips(), &page_of(images[0].clone(), colored(0)).mips()[2..]);
    assert_eq!(first.pages[1].mips()[0], *images[1].pixels);
    assert!(Arc::ptr_eq(&preview(&textures, first.clone()).unwrap().pages[0], &first.pages[0]));
}
