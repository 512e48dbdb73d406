use std::f32::consts::FRAC_1_SQRT_2;
use std::fs;

use glam::{Vec2, Vec3, Vec4};

use crate::import::mutation::survives_damage;
use crate::import::testing::{assert_near, assert_refused, assert_repaired, load, png};
use crate::model::{AlphaMode, Map, MapKind, Model, Wrap};

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

/// A floor and a wall that meet along the X axis, with a UV seam and a change of material there.
const CORNER: &str = "v 9 9 9\nv 0 0 0\nv 1 0 0\nv 0 0 1\nv 0 1 0\nv 8 8 8\nvt 0 0\nvt 1 0.25\n\
                      usemtl floor\nf 2/1 4/1 3/1\ng other\nusemtl wall\nf 2/2 3/2 5/2\n";

#[test]
fn source_vertices_are_the_v_lines_whether_used_or_not() {
    let model = load("corner.obj", CORNER);
    let ([node], [mesh]) = (&model.nodes[..], &model.meshes[..]) else { panic!("one node and one mesh") };
    assert_eq!((&*node.name, mesh.source_vertex_count), ("corner", Some(6)));
    assert_eq!(mesh.primitives[0].source_vertices, [1, 3, 2]);
    assert_eq!(mesh.primitives[1].source_vertices, [1, 2, 4]);
    assert_eq!(mesh.primitives[1].uv_sets[0], [Vec2::new(1.0, 0.75); 3]);
    assert_repaired(&model, "\"wall\" is in no library");
}

#[test]
fn missing_normals_are_smooth_across_seams_unless_groups_say_otherwise() {
    let wall_normals = |text: &str| load("corner.obj", text).meshes[0].primitives[1].normals.clone();
    let between = [0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2];
    assert_near(&wall_normals(CORNER), &[between, between, [0., 0., 1.]]);
    assert_near(&wall_normals(&format!("s off\n{CORNER}")), &[[0., 0., 1.]; 3]);
    assert_near(&wall_normals(&CORNER.replace("g other", "s 2")), &[[0., 0., 1.]; 3]);
}

#[test]
fn objects_become_nodes_and_negative_indices_count_back() {
    let text = format!(
        "o left arm\n{TRIANGLE}f -3 -2 -1\no right\nv 7 7 7\n{TRIANGLE}vn 0 3 4\nf -1//-1 -3//1 -2//1\n"
    );
    let model = load("arms.obj", text);
    assert_eq!(model.nodes.iter().map(|node| &node.name).collect::<Vec<_>>(), ["left arm", "right"]);
    let right = &model.meshes[1];
    assert_eq!((right.source_vertex_count, &*right.primitives[0].source_vertices), (Some(4), &[3, 1, 2][..]));
    assert_near(&right.primitives[0].normals, &[[0., 0.6, 0.8]; 3]);
}

#[test]
fn vertex_colours_are_linear_on_either_scale() {
    for color in ["1 0.5 0", "255 127.5 0"] {
        let model = load("scan.obj", format!("v 0 0 0 {color}\nv 1 0 0\nv 0 1 0 1\nf 1 2 3"));
        let colors = &model.meshes[0].primitives[0].colors;
        assert!(colors[0].abs_diff_eq(Vec4::new(1.0, 0.214, 0.0, 1.0), 1e-3) && colors[1] == Vec4::ONE);
    }
}

#[test]
fn text_as_exporters_save_it_reads_like_clean_text() {
    let clean = format!("{:?}", load("a.obj", format!("{TRIANGLE}f 1 2 3")));
    let utf16 = format!("\u{FEFF}{TRIANGLE}f 1 2 3").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        b"# \xC2\xA9 2007 C:\\\r\nv\t0 0 0\r\n  v 1.0 +0 0e0 # tip\r\nv 0 \\\r\n1 0\r\n\r\nf 1/ 2// 3\r\n"
            .to_vec(),
        b"v 0 0 0\rv 1 0 0\rv 0 1 0\rf 1 2 3".to_vec(),
        utf16,
    ] {
        assert_eq!(format!("{:?}", load("a.OBJ", saved)), clean);
    }
}

/// A triangle with the only material of a library. The library and its images are in a subfolder.
fn with_material(definition: &str, images: &[(&str, &[[u8; 4]])]) -> Model {
    let folder = tempfile::tempdir().unwrap();
    let art = folder.path().join("art");
    fs::create_dir(&art).unwrap();
    fs::write(art.join("my paints.mtl"), format!("newmtl paint\n{definition}")).unwrap();
    images.iter().for_each(|(name, pixels)| fs::write(art.join(name), png(pixels)).unwrap());
    load(folder.path().join("a.obj"), format!("mtllib art/my paints.mtl\nusemtl paint\n{TRIANGLE}f 1 2 3"))
}

#[test]
fn factors_and_each_spelling_of_opacity_are_read() {
    for opacity in ["d 0.25\nTr 0", "Tr 0.75", "illum 4\nTf 0.25 0.25 0.25"] {
        let paint = &with_material(&format!("Kd 1 0.5 0\nNs 30\nKe 0.5\n{opacity}"), &[]).materials[0];
        assert_eq!((paint.base_color, paint.alpha), (Vec4::new(1.0, 0.5, 0.0, 0.25), AlphaMode::Blend));
        assert_eq!((&*paint.name, paint.roughness, paint.emissive), ("paint", 0.5, Vec3::splat(0.5)));
    }
    assert_eq!(with_material("illum 2\nTf 0 0 0", &[]).materials[0].alpha, AlphaMode::Opaque);
}

#[test]
fn maps_are_found_beside_their_library_and_put_in_gltfs_channels() {
    let definition = "Kd 0 0 0\nmap_Kd -s 2 4 1 -o 0.5 -clamp on old wood.png\nmap_d -imfchan m holes.png\n\
                      map_Bump -bm 1 normal.png\nmap_Pr rough.png\nmap_Pm metal.png";
    let images: [(&str, &[[u8; 4]]); 5] = [
        ("old wood.png", &[[9, 8, 7, 255]]),
        ("holes.png", &[[50, 50, 50, 0], [50, 50, 50, 255]]),
        ("normal.png", &[[128, 128, 255, 255]]),
        ("rough.png", &[[10, 10, 10, 255], [20, 20, 20, 255]]),
        ("metal.png", &[[200, 200, 200, 255]]),
    ];
    let model = with_material(definition, &images);
    let paint = &model.materials[0];
    let pixels = |map: Option<&Map>| &model.images[map.unwrap().image].pixels[..];
    assert_eq!((paint.base_color, paint.alpha), (Vec4::ONE, AlphaMode::Mask { cutoff: 0.5 }));
    assert_eq!(pixels(paint.opacity_map.as_ref()), [[0, 0, 0, 255], [255; 4]]);
    assert_eq!(pixels(paint.map(MapKind::Normal)), images[2].1);
    assert_eq!(pixels(paint.map(MapKind::MetalRough)), [[255, 10, 200, 255], [255, 20, 200, 255]]);
    let color = paint.map(MapKind::BaseColor).unwrap();
    assert_eq!((pixels(Some(color)), color.wrap), (images[0].1, [Wrap::Clamp; 2]));
    assert_eq!(color.image_from_uv.transform_point2(Vec2::new(1.0, 0.75)), Vec2::new(2.5, 0.0));
    assert_eq!((model.dependencies.len(), model.repairs.len()), (6, 0));
}

#[test]
fn what_is_missing_or_cannot_be_drawn_is_a_repair() {
    let model =
        with_material("Kd red\nmap_Kd lost.png\nbump heights.png", &[("heights.png", &[[90, 90, 90, 255]])]);
    assert_eq!(model.materials[0].maps, [None; 5]);
    for words in ["Line 2 of \"art/my paints.mtl\" is skipped", "lost.png", "height map"] {
        assert_repaired(&model, words);
    }
    let model = load("a.obj", format!("mtllib lost.mtl\nusemtl paint\n{TRIANGLE}f 1 2 3\nl 1 2"));
    assert_eq!(model.repairs.len(), 2);
    assert_repaired(&model, "lost.mtl");
    assert_repaired(&model, "lines are left out");
}

#[test]
fn errors_give_their_line() {
    for (tail, message) in [
        ("f 1 2 4", "line 4: there is no `v` line 4; there are 3"),
        ("f 0 1 2", "line 4: there is no `v` line 0"),
        ("f -4 1 2", "line 4: there is no `v` line -4"),
        ("\nf 1/1 2/1 3/1", "line 5: there is no `vt` line 1; there are 0"),
        ("f 1 2 x", "line 4: \"x\" is not a corner"),
        ("v 0 nan 0", "line 4: \"nan\" is not a finite number"),
        ("v 0,5 1 0", "line 4: \"0,5\" is not a finite number"),
        ("v 0 1", "line 4: `v` has 2 numbers; it takes at least 3"),
        ("v0 1 1", "line 4: \"v0\" is not an OBJ keyword"),
        ("", "there are no faces"),
    ] {
        assert_refused("a.obj", format!("{TRIANGLE}{tail}"), message);
    }
}

#[test]
fn a_file_that_ends_within_a_face_is_refused() {
    let file = |tail: &str| format!("{TRIANGLE}vt 0 0\n{tail}");
    for tail in ["f", "f 1 2", "f 1/1 2/1 3", "f 1/1 2/1 3/"] {
        assert_refused("a.obj", file(tail), "cut short");
    }
    assert!(load("a.obj", file("f 1/1 2/1 3/1")).repairs.is_empty());
}

#[test]
fn a_concave_polygon_is_taken_up_to_the_limit_and_refused_past_it() {
    let cog = |corners: u64| {
        let vertex = |i: u64| {
            let Vec2 { x, y } =
                Vec2::from_angle(i as f32 / corners as f32 * 6.0) * (1.0 + (i % 2) as f32 * 1e-3);
            format!("v {x} {y} 0\n")
        };
        let face: String = (1..=corners).map(|i| format!(" {i}")).collect();
        format!("{}f{face}", (0..corners).map(vertex).collect::<String>())
    };
    let max = crate::limits::CONCAVE_CORNERS.max;
    assert_eq!(load("cog.obj", cog(max)).meshes[0].primitives[0].positions.len() as u64, max);
    assert_refused("cog.obj", cog(max + 1), "16385 corners in a concave polygon; the limit is 16384");
}

#[test]
fn damage_is_survived() {
    let text = format!("{CORNER}o fan\nvn 0 0 1\nv 0.2 0.2 0 1 0 0\ns 1\nf 2//1 3//1 -1//1 5//1 6//1\n");
    survives_damage("a.obj", text.as_bytes());
}

#[test]
fn a_comment_in_a_code_page_is_a_warning_with_its_line() {
    let model =
        crate::import::from_bytes("a.obj".as_ref(), b"v 0 0 0\n# caf\xE9\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
            .unwrap();
    assert_eq!(model.meshes[0].primitives[0].indices.len(), 3);
    assert!(model.repairs[0].contains("line 2 is not valid UTF-8"), "{:?}", model.repairs);
}
