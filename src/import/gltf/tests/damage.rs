use super::*;
use crate::import::mutation::survives_damage;

/// A little of everything. Accessors: 0 positions, 1 joints, 2 weights, 3 bind matrices,
/// 4 indices, 5 offsets, then the input and output of each clip.
fn whole() -> File {
    let mut file = File::skinned().with("/scenes", json!([{ "nodes": [0, 1] }]));
    file.primitive()["indices"] = file.accessor(U16, &[[0_u16], [1], [2]]).into();
    let offsets = file.zeros("VEC3", 3);
    file.json["accessors"][offsets]["sparse"] = file.sparse(&[1], &[[1.0; 3]]);
    file.primitive()["targets"] = json!([{ "POSITION": offsets }]);
    file.clip(
        json!({ "node": 2, "path": "rotation" }),
        "LINEAR",
        &[0.0, 1.0],
        &[[0., 0., 0., 1.], [0., 1., 0., 0.]],
    );
    file.clip(json!({ "node": 0, "path": "weights" }), "CUBICSPLINE", &[0.0, 1.0], &[[0.5]; 6]);
    file.json["images"] = json!([{ "bufferView": file.view(&materials::png(1)) }]);
    file.json["textures"] = json!([{ "source": 0 }]);
    file.json["materials"] = json!([{ "normalTexture": { "index": 0 } }]);
    file.primitive()["material"] = 0.into();
    file
}

#[test]
fn damaged_files_are_refused_or_pose() {
    survives_damage("whole.glb", &whole().glb());
    survives_damage("whole.gltf", whole().embedded().as_bytes());
}

#[test]
fn every_truncation_is_refused_as_one() {
    let glb = whole().glb();
    let text = whole().embedded();
    (4..glb.len()).for_each(|end| assert_refused("cut.glb", &glb[..end], "cut short"));
    (1..text.len()).for_each(|end| assert_refused("cut.gltf", &text.as_bytes()[..end], "cut short"));
    for length in 0..glb.len() {
        let header = [&glb[..8], &(length as u32).to_le_bytes()].concat();
        assert_refused("short.glb", [&header, &glb[12..]].concat(), "");
    }
}

#[test]
fn each_error_gives_its_location_and_cause() {
    let file = whole();
    for (pointer, value, cause) in [
        ("/asset/version", json!("1.0"), "this is glTF 1.0"),
        ("/asset/minVersion", json!("2.1"), "this is glTF 2.1"),
        ("/asset", Value::Null, "this is not glTF"),
        ("/extensionsRequired", json!(["ACME_warp"]), "requires the extension ACME_warp"),
        ("/nodes/1/translation", json!("up"), "at line 1 column"),
        ("/nodes/1/translation", json!([1e39, 0, 0]), "node 1: the transform is not finite"),
        ("/nodes/2/children", json!([1]), "node 1: its parents form a cycle"),
        ("/nodes/0/children", json!([2]), "node 1: its child 2 is also a child of node 0"),
        ("/nodes/0/children", json!([9]), "node 0: child 9 does not exist; there are 3"),
        ("/nodes/0/mesh", json!(9), "node 0: mesh 9 does not exist"),
        ("/nodes/0/skin", json!(9), "node 0: skin 9 does not exist"),
        ("/scene", json!(9), "scene 9 does not exist"),
        ("/scenes/0/nodes", json!([9]), "scene 0: node 9 does not exist"),
        ("/skins/0/joints", json!([1, 9]), "skin 0, joint 1: node 9 does not exist"),
        ("/skins/0/joints", json!([1]), "vertex 2 follows joint 1, but its skin has 1"),
        ("/skins/0/joints", json!([0, 1, 2]), "2 inverse bind matrices for 3 joints"),
        (
            "/meshes/0/primitives/0/attributes/POSITION",
            json!(99),
            "primitive 0, POSITION: accessor 99 does not",
        ),
        ("/meshes/0/primitives/0/attributes/JOINTS_1", json!(1), "JOINTS_1 and WEIGHTS_1 must come together"),
        ("/meshes/0/primitives/0/material", json!(9), "mesh 0, primitive 0: material 9 does not exist"),
        ("/meshes/0/primitives/0/mode", json!(9), "\"mode\" has a value"),
        ("/accessors/0/count", json!(2), "indices: index 2 is 2, but there are 2"),
        ("/accessors/0/count", json!(0), "indices: index 0 is 0, but there are 0"),
        ("/accessors/0/count", json!(4), "accessor 0: it ends at byte 48 of buffer view 0, which has 36"),
        ("/accessors/0/type", json!("VEC2"), "2 components, not 3"),
        ("/accessors/0/componentType", json!(5124), "\"componentType\" has a value"),
        ("/accessors/2/count", json!(2), "WEIGHTS_0: 2 elements for 3 vertices"),
        ("/accessors/5/count", json!(2), "morph target 0, POSITION: 2 elements for 3 vertices"),
        ("/accessors/7/count", json!(1), "animation 0, channel 0, output: 1 elements, where 2 keys need 2"),
        ("/bufferViews/0/byteStride", json!(8), "overlap"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "buffer view 0: it ends at byte"),
        ("/buffers", json!([{ "uri": "http://example.invalid/a.bin" }]), "nothing is fetched"),
        ("/buffers", json!([{ "uri": "data:;base64,@" }]), "buffer 0, base64 data"),
        ("/animations/0/channels/0/target/node", json!(9), "animation 0, channel 0: node 9 does not exist"),
        ("/animations/0/channels/0/sampler", json!(9), "sampler 9 does not exist"),
        ("/textures/0/source", json!(9), "material 0: image 9 does not exist"),
    ] {
        file.with(pointer, value).assert_refused(cause);
    }
}

#[test]
fn non_finite_numbers_and_backward_times_are_refused() {
    let mut file = File::skinned();
    file.attribute("WEIGHTS_0", F32, &[[f32::NAN; 4]; 3]);
    file.assert_refused("vertex 0 has a weight that is not a finite number");
    let mut file = File::triangle();
    file.attribute("POSITION", F32, &[[0.0; 3], [f32::NAN; 3], [0.0; 3]]);
    file.assert_refused("mesh 0, primitive 0, vertex 1: the position is not finite");
    for (times, cause) in
        [([1.0, 0.5], "key 1: time runs backwards"), ([0.0, f32::NAN], "not a finite number")]
    {
        let mut file = File::triangle();
        file.clip(json!({ "node": 0, "path": "scale" }), "LINEAR", &times, &[[1.0; 3]; 2]);
        file.assert_refused(cause);
    }
}

#[test]
fn counts_that_cost_no_bytes_are_refused_before_decoding() {
    let mut file = File::triangle();
    let million = file.zeros("VEC3", 1_000_000);
    let part = json!({ "attributes": { "POSITION": million }, "mode": 0 });
    file.with("/meshes/0/primitives", json!(vec![part; 6])).assert_refused("6000000 vertices in a model");
    file.with("/accessors/0/count", json!(u64::MAX))
        .assert_refused("vertices in a model; the limit is 5000000");

    file.primitive()["indices"] = file.zeros("SCALAR", 60_000_003).into();
    file.assert_refused("20000001 triangles in a model");

    let dense = File::triangle().with("/accessors/0/count", json!(1_000_000));
    dense
        .with(&format!("{PRIMITIVE}/targets"), json!(vec![json!({ "POSITION": 0 }); 200]))
        .assert_refused("numbers read");

    let mut file = File::triangle();
    file.clip(json!({ "node": 0, "path": "scale" }), "LINEAR", &[0.0], &[[1.0; 3]]);
    file.json["animations"][0]["samplers"][0]["output"] = file.zeros("VEC3", 1_000_000).into();
    let clips = vec![file.json["animations"][0].clone(); 43];
    file.with("/animations", json!(clips)).assert_refused("129000000 key values");

    let commas = format!("{{\"asset\":\"\\\",\\\\\",\"nodes\":[{}]}}", "{},".repeat(2_500_000));
    assert_refused("wide.gltf", commas.as_bytes(), "5000003 values in a glTF model's JSON");
}

#[test]
fn limits_hold_exactly() {
    let chain = |count: usize| {
        let links = (1..count).map(|child| json!({ "children": [child] }));
        File::triangle().with("/nodes", links.chain([json!({ "mesh": 0 })]).collect())
    };
    assert_eq!(chain(65_535).load().ancestors(65_534).count(), 65_535);
    chain(65_536).assert_refused("65536 nodes in a model; the limit is 65535");

    let targets =
        |count| File::triangle().with(&format!("{PRIMITIVE}/targets"), json!(vec![json!({}); count]));
    assert_eq!(targets(1024).load().nodes[0].weights.len(), 1024);
    targets(1025).assert_refused("mesh 0: 1025 morph targets");

    let images = |count| {
        let list = |item: fn(usize) -> Value| (0..count).map(item).collect();
        File::triangle()
            .with("/images", list(|_| json!({ "uri": data_uri(&materials::png(0)) })))
            .with("/textures", list(|index| json!({ "source": index })))
            .with("/materials", list(|index| json!({ "normalTexture": { "index": index } })))
    };
    assert_eq!(images(4096).load().images.len(), 4096);
    images(4097).assert_refused("4097 images in a model");

    let joints = |count| File::triangle().with("/skins", json!([{ "joints": vec![0; count] }]));
    assert_eq!(joints(16_384).load().skins[0].joints.len(), 16_384);
    joints(16_385).assert_refused("skin 0: 16385 joints");
}

#[test]
fn deep_nesting_is_refused() {
    let nested = |member: &str, levels: usize| {
        let deep = format!("{}{}", "[".repeat(levels - 4), "]".repeat(levels - 4));
        format!(r#"{{"asset":{{"version":"2.0"}},"nodes":[{{"{member}":{{"a":{deep}}}}}]}}"#)
    };
    assert_refused("deep.gltf", nested("extensions", 200_000).as_bytes(), "200000 levels of nesting");
    assert_refused("deep.gltf", nested("extensions", 256).as_bytes(), "recursion limit");
    assert_refused("deep.gltf", nested("extras", 257).as_bytes(), "257 levels of nesting; the limit is 256");
    assert_eq!(from_bytes(Path::new("deep.gltf"), nested("extras", 256).as_bytes()).unwrap().nodes.len(), 1);
}

#[test]
fn files_are_known_by_content_before_name() {
    let file = File::triangle();
    let text = File::triangle().embedded();
    let utf16: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let marked = format!("\u{FEFF}\r\n{text}").into_bytes();
    for (name, bytes) in [("a.VRM", file.glb()), ("a.fbx", file.glb()), ("a.glb", marked), ("a.GLTF", utf16)]
    {
        assert_eq!(from_bytes(Path::new(name), &bytes).unwrap().meshes[0].primitives[0].positions, CORNERS);
    }
    assert_refused("a.glb", b"", "the file is empty");
    assert_refused("a.glb", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer");
    assert_refused("a.glb", b"\n\n<!DOCTYPE html><html>", "web page");
    assert_refused("a.glb", b"404: Not Found", "this is not glTF");
    assert_refused("a.glb", b"\x89PNG\r\n\x1A\n{", "this is not glTF");
    assert_refused("a.glb", b"glTF\x01\0\0\0\x0C\0\0\0", "GLB version 1");
    assert_refused("a.blend", b"BLENDER", "not a model format");
}
