use std::fs;

use glam::{Vec2, Vec4};

use super::*;
use crate::import::load;
use crate::model::{AlphaMode, MapKind, Wrap};

/// A PNG of one pixel. Tests tell images apart by `red`.
pub fn png(red: u8) -> Vec<u8> {
    testing::png(&[[red, 0, 0, 255]])
}

/// Texture and image `n` have a red of `n`.
fn textured(material: Value) -> File {
    let mut file = File::triangle().with("/materials", json!([material]));
    for red in 0..6 {
        let view = file.view(&png(red));
        file.push(
            "images",
            if red % 2 == 0 { json!({ "bufferView": view }) } else { json!({ "uri": data_uri(&png(red)) }) },
        );
        file.push("textures", json!({ "source": red }));
    }
    file
}

fn reds(model: &Model) -> [Option<u8>; 5] {
    model.materials[0].maps.map(|map| Some(model.images[map?.image].pixels[0][0]))
}

#[test]
fn every_factor_and_map_is_read() {
    let model = textured(json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0.5, "roughnessFactor": 0.6,
            "baseColorTexture": { "index": 5 }, "metallicRoughnessTexture": { "index": 3 },
        },
        "normalTexture": { "index": 4, "scale": 2 },
        "occlusionTexture": { "index": 3, "strength": 0.7, "texCoord": 1 },
        "emissiveTexture": { "index": 1 }, "emissiveFactor": [1, 0.5, 0],
        "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": true,
        "extensions": { "KHR_materials_unlit": {}, "KHR_materials_emissive_strength": { "emissiveStrength": 4 } },
    }))
    .load();
    let material = &model.materials[0];
    assert_eq!((reds(&model), model.images.len()), ([5, 4, 3, 3, 1].map(Some), 4));
    assert_eq!(
        (material.base_color, material.emissive),
        (Vec4::new(0.1, 0.2, 0.3, 0.4), Vec3::new(4.0, 2.0, 0.0))
    );
    let factors = [material.metallic, material.roughness, material.normal_scale, material.occlusion_strength];
    assert_eq!(factors, [0.5, 0.6, 2.0, 0.7]);
    assert_eq!(
        (material.alpha, material.double_sided, material.unlit),
        (AlphaMode::Mask { cutoff: 0.25 }, true, true)
    );
    assert_eq!(material.map(MapKind::Occlusion).unwrap().uv_set, 1);

    let plain = textured(json!({ "alphaMode": "BLEND" })).load().materials.remove(0);
    assert_eq!(
        (plain.metallic, plain.roughness, plain.alpha, plain.unlit),
        (1.0, 1.0, AlphaMode::Blend, false)
    );
}

#[test]
fn a_map_has_its_sampler_and_transform() {
    let transform = json!({ "offset": [0, 1], "rotation": std::f32::consts::FRAC_PI_2, "scale": [0.5, 0.25], "texCoord": 1 });
    let file = textured(
        json!({ "normalTexture": { "index": 0, "extensions": { "KHR_texture_transform": transform } } }),
    )
    .with("/samplers", json!([{ "magFilter": 9728, "wrapS": 33071, "wrapT": 33648 }]))
    .with("/textures/0/sampler", json!(0));
    let map = *file.load().materials[0].map(MapKind::Normal).unwrap();
    assert_eq!((map.uv_set, map.wrap, map.nearest), (1, [Wrap::Clamp, Wrap::Mirror], true));
    assert!(map.image_from_uv.transform_point2(Vec2::ONE).abs_diff_eq(Vec2::new(0.25, 0.5), 1e-6));
}

#[test]
fn specular_glossiness_becomes_a_dielectric_or_a_metal() {
    let load = |extension| {
        textured(json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": extension } })).load()
    };
    let cloth = load(json!({ "diffuseTexture": { "index": 2 }, "glossinessFactor": 0.25 }));
    assert_eq!(
        (reds(&cloth)[0], cloth.materials[0].metallic, cloth.materials[0].roughness),
        (Some(2), 0.0, 0.75)
    );
    let gold =
        load(json!({ "diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.75, 0.25] })).materials.remove(0);
    assert_eq!((gold.metallic, gold.base_color), (1.0, Vec4::new(1.0, 0.75, 0.25, 1.0)));
}

#[test]
fn an_extension_may_supply_the_only_image() {
    for name in ["EXT_texture_webp", "KHR_texture_basisu"] {
        let file = textured(json!({ "normalTexture": { "index": 0 } }))
            .with("/extensionsRequired", json!([name]))
            .with("/textures/0", json!({ "extensions": { name: { "source": 3 } } }));
        assert_eq!(reds(&file.load())[MapKind::Normal as usize], Some(3));
    }
}

#[test]
fn an_unreadable_texture_leaves_a_plain_colour() {
    let file = textured(json!({ "normalTexture": { "index": 1 }, "emissiveTexture": { "index": 2 } }));
    for (pointer, value, note) in [
        ("/images/1/uri", json!("gone%FF.png"), "no such file"),
        ("/images/1/uri", json!("https://example.invalid/skin.png"), "nothing is fetched"),
        ("/images/1/uri", json!("data:image/png;base64,AAAA"), "it is not PNG"),
        ("/images/1", json!({}), "neither a URI nor a buffer view"),
        ("/textures/1", json!({}), "no image"),
        ("/materials/0/normalTexture/texCoord", json!(2), "two UV sets"),
    ] {
        let model = file.with(pointer, value).load();
        assert_eq!(reds(&model), [None, None, None, None, Some(2)]);
        assert_repairs(&model, &[note]);
    }
}

#[test]
fn files_beside_the_model_are_read_and_listed() {
    let folder = tempfile::tempdir().unwrap();
    let [path, buffer, image] = ["Лиса.GLTF", "my rig.bin", "skin.png"].map(|name| folder.path().join(name));
    let file = textured(json!({ "normalTexture": { "index": 1 } })).with("/images/1/uri", json!("skin.png"));
    fs::write(&path, file.text(Some("my%20rig.bin"))).unwrap();
    fs::write(&image, png(77)).unwrap();
    let error = load(&path).unwrap_err().to_string();
    assert!(error.ends_with("buffer 0, \"my%20rig.bin\": there is no such file beside the model"), "{error}");

    fs::write(&buffer, &file.buffer).unwrap();
    let model = load(&path).unwrap();
    assert_eq!((reds(&model)[1], model.dependencies), (Some(77), vec![buffer, image]));
}
