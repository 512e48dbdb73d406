//! The materials, textures and tints that a program reads from an asset.

use glam::{Affine2, Vec4};
use throng::asset::{CharacterAsset, TextureMap, Wrap};

use super::*;
use crate::model::{AlphaMode, Image, Map, MapKind, Material, Primitive, linear_from_srgb};

/// Three triangles: `skin` has every map, `cloth` a transformed base colour map, and `paint` none.
fn painted_model() -> Model {
    let skin = Material {
        name: "skin".into(),
        base_color: Vec4::new(0.5, 0.25, 1.0, 1.0),
        metallic: 0.25,
        roughness: 0.5,
        emissive: vec3(0.125, 0.25, 0.5),
        normal_scale: 0.75,
        occlusion_strength: 0.375,
        maps: [0, 1, 2, 3, 4].map(|image| Some(Map::new(image))),
        ..Default::default()
    };
    let mut cloth = Material {
        name: "cloth".into(),
        alpha: AlphaMode::Mask { cutoff: 0.25 },
        double_sided: true,
        ..Default::default()
    };
    cloth.maps[MapKind::BaseColor as usize] = Some(Map {
        image: 5,
        uv_set: 1,
        image_from_uv: Affine2::from_scale_angle_translation(Vec2::splat(3.0), 0.0, vec2(-1.0, 0.0)),
        wrap: [Wrap::Mirror, Wrap::Clamp],
        nearest: true,
    });
    let paint = Material {
        name: "paint".into(),
        base_color: Vec4::new(0.1, 0.2, 0.3, 1.0),
        unlit: true,
        ..Default::default()
    };

    let images = (0..6).map(|seed| fixtures::noise(16, 16, seed)).collect();
    let mut model = Model { materials: vec![skin, cloth, paint], images, ..Default::default() };
    // The centres of texels, so that rounding cannot pick a neighbour.
    let uvs = |texels: [(f32, f32); 3]| texels.map(|texel| (Vec2::from(texel) + 0.5) / 16.0).to_vec();
    for material in 0..3 {
        let uv_sets =
            [uvs([(1.0, 2.0), (29.0, 3.0), (5.0, 14.0)]), uvs([(0.0, 1.0), (12.0, 2.0), (7.0, 4.0)])];
        let triangle = Primitive { material: Some(material), uv_sets, ..fixtures::triangle() };
        fixtures::add_prop(&mut model, &format!("part{material}"), None, Default::default(), triangle);
    }
    model
}

fn load_painted(keys: &str) -> Engine {
    let folder = Folder::new();
    folder.save("actor.glb", &painted_model());
    folder.load(&format!("{ACTOR}{keys}"))
}

fn wrapped(wrap: [Wrap; 2], uv: Vec2) -> Vec2 {
    vec2(wrap[0].apply(uv.x), wrap[1].apply(uv.y))
}

fn nearest_pixel(pixels: &[[u8; 4]], width: u32, height: u32, uv: Vec2) -> [u8; 4] {
    pixels[(uv.y * height as f32) as usize * width as usize + (uv.x * width as f32) as usize]
}

/// Samples the atlas by the formula in [`TextureMap`]'s documentation.
fn atlas_pixel(asset: &CharacterAsset, map: TextureMap, uvs: [Vec2; 2]) -> [u8; 4] {
    let page = asset.atlas_pages().nth(map.page).unwrap();
    let uv = map.offset + map.size * wrapped(map.wrap, map.image_from_uv.transform_point2(uvs[map.uv_set]));
    nearest_pixel(page.mips[0], page.width, page.height, uv)
}

fn file_pixel(Image { pixels, width, height, .. }: &Image, map: &Map, uv: Vec2) -> [u8; 4] {
    nearest_pixel(pixels, *width, *height, wrapped(map.wrap, map.image_from_uv.transform_point2(uv)))
}

#[test]
fn texture_maps_and_atlas_pages_give_the_pixels_of_the_model_file() {
    let model = painted_model();
    for atlas in [true, false] {
        let engine = load_painted(&format!("[render]\natlas = {atlas}"));
        let asset = &engine.assets()[0];
        let vertices: Vec<_> = asset.vertices().collect();
        let used = vertex_indices(asset, 0, 0);
        assert_eq!(used.len(), 9);
        let mut has_shared_page = false;
        for (number, vertex) in used.into_iter().map(|index| &vertices[index]).enumerate() {
            let in_file = &model.materials[number / 3];
            let uv_sets = &model.meshes[number / 3].primitives[0].uv_sets;
            let material = asset.materials().nth(vertex.material).unwrap();
            assert_eq!(material.name, in_file.name);
            assert!(vertex.color.abs_diff_eq(in_file.base_color, 0.005), "{}", vertex.color);

            let maps = [
                material.base_color_map,
                material.normal_map,
                material.metal_rough_map,
                material.occlusion_map,
                material.emissive_map,
            ];
            for (kind, map) in MapKind::ALL.into_iter().zip(maps) {
                assert_eq!(map.is_some(), in_file.map(kind).is_some(), "{kind:?}");
                let Some((map, file_map)) = map.zip(in_file.map(kind)) else { continue };
                let expected =
                    file_pixel(&model.images[file_map.image], file_map, uv_sets[file_map.uv_set][number % 3]);
                assert_eq!(atlas_pixel(asset, map, vertex.uvs), expected, "{kind:?} of {}", material.name);
                let is_srgb = asset.atlas_pages().nth(map.page).unwrap().is_srgb;
                assert_eq!(is_srgb, matches!(kind, MapKind::BaseColor | MapKind::Emissive));
                assert_eq!(map.nearest, file_map.nearest);
                has_shared_page |= map.size != Vec2::ONE;
            }
        }
        assert_eq!(has_shared_page, atlas);
    }
}

#[test]
fn materials_and_submeshes_keep_the_factors_and_modes_of_the_model_file() {
    let engine = load_painted("");
    let asset = &engine.assets()[0];
    let materials: Vec<_> = asset.materials().collect();
    let [skin, cloth, paint] =
        ["skin", "cloth", "paint"].map(|name| materials.iter().find(|it| it.name == name).unwrap());
    assert_eq!(
        [skin.metallic, skin.roughness, skin.normal_scale, skin.occlusion_strength],
        [0.25, 0.5, 0.75, 0.375]
    );
    assert_eq!(skin.emissive, vec3(0.125, 0.25, 0.5));
    assert_eq!([skin.alpha_cutoff, cloth.alpha_cutoff], [None, Some(0.25)]);
    assert!(paint.unlit && !skin.unlit);

    let vertices: Vec<_> = asset.vertices().collect();
    let indices: Vec<u32> = asset.indices().collect();
    for submesh in &asset.lods().next().unwrap().meshes[0] {
        for corner in submesh.indices.clone() {
            let is_cloth = materials[vertices[indices[corner as usize] as usize].material].name == "cloth";
            assert_eq!(
                [submesh.is_masked, submesh.double_sided, submesh.is_blended],
                [is_cloth, is_cloth, false]
            );
        }
    }
}

#[test]
fn a_tint_replaces_the_base_colour_with_one_of_the_scenes_colours() {
    let mut engine =
        load_painted("tints = { cloth = '#ffffff', paint = ['#ff8000', '#0040c0'] }\n[[crowds]]\ncount = 20");
    engine.run(STEP);
    let asset = &engine.assets()[0];
    let is_paint = |material| asset.materials().nth(material).unwrap().name == "paint";
    let vertex = asset.vertices().find(|vertex| is_paint(vertex.material)).unwrap();
    let tint = vertex.tint.unwrap();
    let colors = asset.tint_colors().nth(tint).unwrap();

    let expected = [[255.0, 128.0, 0.0], [0.0, 64.0, 192.0]]
        .map(|srgb| Vec3::from(srgb).map(|it| linear_from_srgb(it / 255.0)));
    let mut counts = [0; 2];
    for instance in engine.frame().instances() {
        let color = vertex.color.truncate() * colors[instance.tint(tint)];
        counts[expected.iter().position(|it| it.abs_diff_eq(color, 1e-4)).unwrap()] += 1;
    }
    assert!(counts[0] > 0 && counts[1] > 0, "{counts:?}");
}
