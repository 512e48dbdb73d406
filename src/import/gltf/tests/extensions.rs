//! Visibility, pointers to weights, converted materials, and VRM.

use glam::Vec4;

use super::*;
use crate::import::gltf::document::READ_EXTENSIONS;
use crate::model::{AlphaMode, Bone, Finger, Forward, MapKind, Property, Side};

fn pointer(to: &str) -> Value {
    json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": to } } })
}

/// Target `n` moves every corner along axis `n`.
fn morphed() -> File {
    let mut file = File::triangle();
    let targets = Vec3::AXES.map(|axis| json!({ "POSITION": file.accessor(F32, &[axis.to_array(); 3]) }));
    file.primitive()["targets"] = json!(targets);
    file
}

/// Moves the channels of all clips into the first.
fn as_one_clip(mut file: File) -> File {
    let clips = file.json["animations"].as_array().unwrap().clone();
    let channel =
        |(index, clip): (usize, &Value)| json!({ "sampler": index, "target": clip["channels"][0]["target"] });
    let channels: Vec<Value> = clips.iter().enumerate().map(channel).collect();
    let samplers: Vec<&Value> = clips.iter().map(|clip| &clip["samplers"][0]).collect();
    file.json["animations"] = json!([{ "channels": channels, "samplers": samplers }]);
    file
}

/// One material, and a texture of one pixel for each of `pixels`.
fn painted(material: Value, pixels: &[[u8; 4]]) -> Model {
    let mut file = File::triangle().with("/materials", json!([material]));
    for (index, &pixel) in pixels.iter().enumerate() {
        file.push("images", json!({ "uri": data_uri(&testing::png(&[pixel])) }));
        file.push("textures", json!({ "source": index }));
    }
    file.load()
}

#[test]
fn a_mesh_is_shown_while_it_and_its_ancestors_are() {
    let hidden = json!({ "KHR_node_visibility": { "visible": false } });
    let nodes = json!([{ "mesh": 0 }, { "children": [0], "extensions": hidden }]);
    let mut file = File::triangle().with("/nodes", nodes);
    for (node, times, values) in
        [(1, [0.0, 1.0, 4.0], [[0.0], [1.0], [0.0]]), (0, [0.0, 2.0, 3.0], [[1.0], [0.0], [1.0]])]
    {
        file.clip(
            pointer(&format!("/nodes/{node}/extensions/KHR_node_visibility/visible")),
            "STEP",
            &times,
            &values,
        );
    }
    let model = as_one_clip(file).load();
    // An export says the same.
    for model in [testing::load("again.glb", crate::export::glb(&model).unwrap()), model] {
        assert!(model.nodes[0].is_hidden && model.repairs.is_empty());
        let track = model.clips[0].tracks.iter().find(|track| track.node == 0).unwrap();
        assert_eq!(
            [0.5, 1.5, 2.5, 3.5, 4.0].map(|time| track.is_shown_at(time)),
            [false, true, false, true, false]
        );
    }
}

#[test]
fn pointers_drive_single_weights_each_with_its_own_keys() {
    let mut file = morphed().with("/meshes/0/weights", json!([0, 0.25, 0]));
    file.clip(pointer("/nodes/0/weights/0"), "LINEAR", &[0.0, 2.0], &[[0.0], [1.0]]);
    file.clip(pointer("/meshes/0/weights/2"), "STEP", &[0.0, 1.5], &[[3.0], [4.0]]);
    file.clip(pointer("/nodes/0/weights/3"), "STEP", &[0.0], &[[9.0]]);
    let model = as_one_clip(file).load();
    let weights = |time| Pose::sample(&model, &model.clips[0], time).weights.remove(0);
    assert!(glam::Vec3::from_slice(&weights(0.75)).abs_diff_eq(glam::vec3(0.375, 0.25, 3.0), f32::EPSILON));
    assert_eq!(weights(2.0), [1.0, 0.25, 4.0]);
    assert_repairs(&model, &["ignored (1)"]);
}

#[test]
fn specular_glossiness_maps_tell_metal_from_cloth_in_each_pixel() {
    let maps = json!({ "diffuseTexture": { "index": 0 }, "specularGlossinessTexture": { "index": 1 } });
    for (diffuse, specular, color, rough_metal) in [
        ([0, 0, 0, 255], [255, 227, 157, 102], [255, 227, 157, 255], [153, 255]),
        ([200, 30, 90, 128], [56, 56, 56, 0], [200, 30, 90, 128], [255, 0]),
    ] {
        let model = painted(
            json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": maps } }),
            &[diffuse, specular],
        );
        let pixel = |kind| model.images[model.materials[0].map(kind).unwrap().image].pixels[0];
        assert_eq!((pixel(MapKind::BaseColor), &pixel(MapKind::MetalRough)[1..3]), (color, &rough_metal[..]));
    }
}

#[test]
fn transmission_becomes_transparency_except_for_metal_and_black_glass() {
    let glass = |color: f32, metallic: f32, transmission: Value| {
        let pbr = json!({ "baseColorFactor": [color, color, color, 1], "metallicFactor": metallic });
        let extensions = json!({ "KHR_materials_transmission": transmission });
        painted(json!({ "pbrMetallicRoughness": pbr, "extensions": extensions }), &[[0, 9, 9, 255]])
    };
    let clear = || json!({ "transmissionFactor": 1 });
    let material = glass(1.0, 0.0, clear()).materials.remove(0);
    assert!(material.alpha == AlphaMode::Blend && material.base_color.w < 0.1);
    assert!(
        [glass(0.0, 0.0, clear()), glass(1.0, 1.0, clear())]
            .iter()
            .all(|it| it.materials[0].alpha == AlphaMode::Opaque)
    );
    let framed = glass(1.0, 0.0, json!({ "transmissionFactor": 1, "transmissionTexture": { "index": 0 } }));
    assert_eq!(framed.images[framed.materials[0].opacity_map.unwrap().image].pixels[0][0], 255);
    assert_eq!(framed.materials[0].base_color, Vec4::ONE);
}

#[test]
fn both_versions_of_vrm_give_bones_a_facing_expressions_and_queues() {
    let mut file = morphed()
        .with("/nodes", json!([{ "mesh": 0 }, {}]))
        .with("/materials", json!([{ "alphaMode": "BLEND" }]));
    file.attribute("COLOR_0", F32, &[[0_f32; 3]; 3]);
    file.primitive()["material"] = 0.into();
    file.clip(json!({ "node": 0, "path": "weights" }), "STEP", &[0.0], &[[1.0], [2.0], [3.0]]);
    let old = json!({
        "humanoid": { "humanBones": [{ "bone": "leftThumbProximal", "node": 1 }, { "bone": "neck", "node": -1 }] },
        "blendShapeMaster": { "blendShapeGroups": [{ "name": "Joy", "presetName": "joy", "binds": [
            { "mesh": 0, "index": 0, "weight": 50 }, { "mesh": 0, "index": 2, "weight": 100 },
        ] }] },
        "materialProperties": [{ "shader": "VRM/MToon", "renderQueue": 2998 }],
    });
    let new = json!({
        "humanoid": { "humanBones": { "leftThumbMetacarpal": { "node": 1 } } },
        "expressions": { "preset": { "happy": { "morphTargetBinds": [
            { "node": 0, "index": 0, "weight": 0.5 }, { "node": 0, "index": 2, "weight": 1 },
        ] } } },
    });
    let mtoon = json!({ "VRMC_materials_mtoon": { "renderQueueOffsetNumber": -2 } });
    for (file, forward) in [
        (file.with("/extensions/VRM", old), Forward::NegativeZ),
        (file.with("/extensions/VRMC_vrm", new).with("/materials/0/extensions", mtoon), Forward::PositiveZ),
    ] {
        let model = file.load();
        assert!(model.humanoid.iter().eq([(Bone::Finger(Side::Left, Finger::Thumb, 0), 1)]));
        assert_eq!((model.forward, model.materials[0].render_queue), (Some(forward), -2));
        let mesh = &model.meshes[0];
        assert!(mesh.primitives[0].colors.is_empty());
        assert_eq!(
            (&*mesh.target_names[3], mesh.primitives[0].targets[3][0].position),
            ("happy", Vec3::new(0.5, 0.0, 1.0))
        );
        assert_eq!(model.clips[0].tracks[0].values, [1.0, 2.0, 3.0, 0.0]);
    }
    let broken = json!({ "humanoid": { "humanBones": { "hips": { "node": 7 } } } });
    file.with("/extensions/VRMC_vrm", broken).assert_refused("humanoid bone hips: node 7 does not exist");
}

#[test]
fn an_animation_s_expressions_become_named_weight_tracks() {
    let expressions = json!({ "expressions": { "custom": { "smirk": { "node": 1 } } } });
    let mut file =
        File::triangle().with("/nodes", json!([{}, {}])).with("/extensions/VRMC_vrm_animation", expressions);
    file.clip(
        json!({ "node": 1, "path": "translation" }),
        "LINEAR",
        &[0.0, 1.0],
        &[[0.25, 7.0, 7.0], [2.0, 7.0, 7.0]],
    );
    let model = testing::load("face.vrma", file.glb());
    let track = &model.clips[0].tracks[0];
    assert_eq!((track.property, &track.values[..]), (Property::Weights, &[0.25, 1.0][..]));
    assert!(model.is_portable_motion && model.meshes[model.nodes[1].mesh.unwrap()].target_names == ["smirk"]);
}

#[test]
fn ignored_extensions_are_named_and_the_manual_lists_the_others() {
    let used = json!(["VRMC_springBone", "KHR_materials_unlit", "KHR_lights_punctual"]);
    let model = File::triangle().with("/extensionsUsed", used).load();
    assert_eq!(model.ignored_extensions, ["KHR_lights_punctual", "VRMC_springBone"]);
    let manual = include_str!("../../../../docs/models.md");
    for name in READ_EXTENSIONS {
        assert!(manual.contains(&format!("`{name}`")), "docs/models.md lacks {name}");
    }
}
