use super::*;
use crate::import::mutation::survives_damage;

/// Adds a view that decompresses `stream` into a buffer that is not there.
fn meshopt_view(
    file: &mut File,
    stream: &[u8],
    mode: &str,
    filter: &str,
    [count, stride]: [usize; 2],
) -> usize {
    let view = file.view(stream);
    let mut extension = file.json["bufferViews"][view].take();
    extension["mode"] = mode.into();
    extension["filter"] = filter.into();
    extension["count"] = count.into();
    extension["byteStride"] = stride.into();
    file.json["bufferViews"][view] = json!({
        "buffer": 1, "byteLength": count * stride, "byteStride": stride,
        "extensions": { "EXT_meshopt_compression": extension },
    });
    let marks = json!({ "EXT_meshopt_compression": { "fallback": true } });
    file.json["buffers"] =
        json!([{ "byteLength": 1 }, { "byteLength": 1, "uri": "gone.bin", "extensions": marks }]);
    file.json["extensionsRequired"] = json!(["EXT_meshopt_compression", "KHR_mesh_quantization"]);
    view
}

/// The triangle with exponential positions (view 1), octahedral normals (3) and indices (5).
fn meshopt_triangle() -> File {
    let mut file = File::triangle();
    // A mantissa of 2 with an exponent of -1.
    let one = 0xFF00_0002_u32;
    let stream = meshopt::encode_vertex_buffer(&[[0, 0, 0], [one, 0, 0], [0, one, 0]]).unwrap();
    file.json["accessors"][0]["bufferView"] =
        meshopt_view(&mut file, &stream, "ATTRIBUTES", "EXPONENTIAL", [3, 12]).into();

    file.attribute("NORMAL", I8, &[[0_i8; 3]; 3])["normalized"] = true.into();
    let stream =
        meshopt::encode_vertex_buffer(&meshopt::encode_filter_oct::<i8>(&[[0., 0., -1., 0.]; 3], 8)).unwrap();
    file.json["accessors"][1]["bufferView"] =
        meshopt_view(&mut file, &stream, "ATTRIBUTES", "OCTAHEDRAL", [3, 4]).into();

    file.primitive()["indices"] = file.accessor(U16, &[[0_u16]; 3]).into();
    let stream = meshopt::encode_index_buffer(&[0, 2, 1], 3).unwrap();
    file.json["accessors"][2]["bufferView"] =
        meshopt_view(&mut file, &stream, "TRIANGLES", "NONE", [3, 2]).into();
    file
}

#[test]
fn meshopt_views_are_decoded_and_the_fallback_is_not_read() {
    let primitive = meshopt_triangle().load_primitive();
    assert_eq!((primitive.positions, primitive.indices), (CORNERS.into(), vec![0, 2, 1]));
    assert_eq!(primitive.normals, [-Vec3::Z; 3]);
}

#[test]
fn meshopt_takes_the_widest_stride_and_index_sequences() {
    let mut file = File::triangle();
    let wide = CORNERS.map(|corner| std::array::from_fn::<f32, 64, _>(|index| corner[index % 3]));
    let stream = meshopt::encode_vertex_buffer(&wide).unwrap();
    file.json["accessors"][0]["bufferView"] =
        meshopt_view(&mut file, &stream, "ATTRIBUTES", "NONE", [3, 256]).into();
    file.primitive()["indices"] = file.accessor(U32, &[[0_u32]; 3]).into();
    let stream = meshopt::encode_index_sequence(&[2, 1, 0], 3).unwrap();
    file.json["accessors"][1]["bufferView"] =
        meshopt_view(&mut file, &stream, "INDICES", "NONE", [3, 4]).into();
    let primitive = file.load_primitive();
    assert_eq!((primitive.positions, primitive.indices), (CORNERS.into(), vec![2, 1, 0]));
}

#[test]
fn meshopt_sizes_that_the_decoders_would_trust_are_refused() {
    for (view, key, value, cause) in [
        (1, "byteStride", json!(0), "mode does not allow"),
        (1, "byteStride", json!(6), "mode does not allow"),
        (1, "byteStride", json!(260), "mode does not allow"),
        (1, "filter", json!("QUATERNION"), "filter does not allow"),
        (1, "byteLength", json!(5), "stream is damaged"),
        (1, "count", json!(1_u64 << 60), "the limit is 1073741824"),
        (5, "count", json!(4), "mode does not allow"),
    ] {
        let pointer = format!("/bufferViews/{view}/extensions/EXT_meshopt_compression/{key}");
        meshopt_triangle().with(&pointer, value).assert_refused(cause);
    }
}

/// From the reference encoder: a 2 x 1 quad whose corners are red at x = 2 and green at y = 1.
fn draco_quad() -> File {
    let mut file = File::triangle().with("/extensionsRequired", json!(["KHR_draco_mesh_compression"]));
    let attributes = json!({ "POSITION": 0, "COLOR_0": 1 });
    let extension = json!({ "bufferView": file.view(include_bytes!("quad.drc")), "attributes": attributes });
    *file.primitive() = json!({ "attributes": attributes, "indices": 2, "extensions": { "KHR_draco_mesh_compression": extension } });
    file.json["accessors"] = json!([
        { "componentType": F32, "count": 4, "type": "VEC3" },
        { "componentType": U8, "count": 4, "type": "VEC3", "normalized": true },
        { "componentType": U16, "count": 6, "type": "SCALAR" },
    ]);
    file
}

#[test]
fn draco_gives_faces_and_attributes_that_agree() {
    let primitive = draco_quad().load_primitive();
    for (position, color) in primitive.positions.iter().zip(&primitive.colors) {
        assert!(
            position.abs_diff_eq(color.truncate() * Vec3::new(2.0, 1.0, 0.0), 1e-3),
            "{position} {color}"
        );
    }
    assert_eq!((primitive.colors.len(), primitive.indices.len()), (4, 6));
    for triangle in primitive.indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| primitive.positions[index as usize]);
        assert!((b - a).cross(c - a).abs_diff_eq(Vec3::Z * 2.0, 1e-3));
    }
    let id = format!("{PRIMITIVE}/extensions/KHR_draco_mesh_compression/attributes/COLOR_0");
    draco_quad().with(&id, json!(9)).assert_refused("COLOR_0: Draco attribute 9 is missing");
}

#[test]
fn damaged_compressed_files_are_refused_or_pose() {
    survives_damage("meshopt.glb", &meshopt_triangle().glb());
    survives_damage("draco.glb", &draco_quad().glb());
}
