mod writer;

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::import::mutation::survives_damage;
use crate::import::testing::{self, assert_near, assert_refused, assert_repaired, png, posed};
use crate::model::{AlphaMode, MapKind, Model, Pose, Property, Wrap};
use writer::{CUBIC, Fbx, LINEAR, STEP, layer};

const Z_UP: &str = "UpAxis=2; UpAxisSign=1; FrontAxis=1; FrontAxisSign=-1; CoordAxis=0; CoordAxisSign=1;";

/// Every test reads both encodings, which must agree.
#[track_caller]
fn load(fbx: &Fbx) -> Model {
    let model = testing::load("test.fbx", fbx.binary());
    assert_eq!(format!("{:?}", testing::load("test.fbx", fbx.ascii())), format!("{model:?}"));
    model
}

#[track_caller]
fn assert_both_refused(fbx: &Fbx, message: &str) {
    assert_refused("test.fbx", fbx.ascii(), message);
    assert_refused("test.fbx", fbx.binary(), message);
}

/// A file with one triangle, and the ids of its node and its geometry.
fn triangle(node_properties: &str) -> (Fbx, u32, u32) {
    let mut fbx = Fbx::new();
    let node = fbx.node("sail", 0, node_properties);
    let geometry = fbx.triangle(node);
    (fbx, node, geometry)
}

/// Two bones, of which the child rotates and translates. `unit` is the file's units per metre.
fn arm(unit: f32, with_mesh: bool) -> Fbx {
    let mut fbx = Fbx::new();
    fbx.settings = format!("{Z_UP} UnitScaleFactor={}", 100.0 / unit);
    let root = fbx.bone("root", 0, &format!("Lcl Translation=0,0,{unit}"));
    let elbow = fbx.bone("elbow", root, &format!("Lcl Translation={unit},0,0"));
    if with_mesh {
        let node = fbx.node("sleeve", 0, "");
        let geometry =
            fbx.geometry(node, &format!("0,0,{unit},{0},0,{unit},0,0,{0}", 2.0 * unit), "0,1,-3", "");
        let skin = fbx.skin(geometry, "");
        fbx.cluster(skin, root, "0,2", "1,1", Mat4::from_translation(Vec3::new(0.0, 0.0, -unit)));
        fbx.cluster(skin, elbow, "1", "1", Mat4::from_translation(Vec3::new(-unit, 0.0, -unit)));
    }
    fbx.take("empty", 0.0, 0.0);
    let layer = fbx.take("wave", 2.0, 3.0);
    fbx.curve(layer, elbow, "Lcl Rotation|Y", LINEAR, &[(2.0, 0.0), (3.0, -90.0)], "");
    fbx.curve(layer, elbow, "Lcl Translation|X", LINEAR, &[(2.0, unit), (3.0, 2.0 * unit)], "");
    fbx
}

#[test]
fn units_axes_and_take_times_become_metres_y_up_and_seconds_from_zero() {
    let model = load(&arm(100.0, true));
    let clips: Vec<_> =
        model.clips.iter().map(|clip| (&*clip.name, clip.duration, clip.tracks.len())).collect();
    assert_eq!(clips, [("empty", 0.0, 0), ("wave", 1.0, 2)]);
    let (positions, normals) = posed(&model, None);
    assert_near(&positions, &[[0., 1., 0.], [2., 1., 0.], [0., 2., 0.]]);
    assert_near(&normals, &[[0., 0., 1.]; 3]);
    assert_near(&posed(&model, Some((1, 1.0))).0, &[[0., 1., 0.], [2., 2., 0.], [0., 2., 0.]]);
    assert_eq!(model.repairs, [""; 0]);
}

#[test]
fn a_clip_file_in_other_units_has_the_characters_local_transforms() {
    let character = load(&arm(100.0, true));
    let clip = load(&arm(1.0 / 0.0254, false));
    assert!(clip.meshes.is_empty());
    let [ours, theirs] = [&character, &clip].map(|model| Pose::sample(model, &model.clips[1], 0.5));
    for (ours, theirs) in ours.parent_from_nodes.iter().zip(&theirs.parent_from_nodes) {
        assert!(ours.to_affine().abs_diff_eq(theirs.to_affine(), 1e-5), "{ours:?} {theirs:?}");
    }
    assert_near(&[theirs.parent_from_nodes[1].translation], &[[1.5, 0., 0.]]);
}

#[test]
fn a_root_scale_that_undoes_the_unit_is_cancelled() {
    let mut fbx = Fbx::new();
    fbx.settings = "UnitScaleFactor=1".into();
    let armature = fbx.node("Armature", 0, "Lcl Scaling=100,100,100; Lcl Translation=300,0,0");
    fbx.bone("hip", armature, "Lcl Translation=0,1,0");
    let rests: Vec<_> =
        load(&fbx).nodes.iter().flat_map(|node| [node.rest.translation, node.rest.scale]).collect();
    assert_near(&rests, &[[3., 0., 0.], [1.; 3], [0., 1., 0.], [1.; 3]]);
}

#[test]
fn a_left_handed_file_is_mirrored_with_its_faces_still_outward() {
    let (mut fbx, ..) = triangle("");
    fbx.settings += "; UpAxis=1; UpAxisSign=1; FrontAxis=2; FrontAxisSign=1; CoordAxis=0; CoordAxisSign=-1";
    let (mut positions, normals) = posed(&load(&fbx), None);
    positions.sort_by(|a, b| a.element_sum().total_cmp(&b.element_sum()));
    assert_near(&positions, &[[-1., 0., 0.], [0., 0., 0.], [0., 1., 0.]]);
    assert_near(&normals, &[[0., 0., 1.]; 3]);
}

#[test]
fn a_mesh_moved_before_binding_stays_there_and_unweighted_vertices_follow_it() {
    let (mut fbx, _, geometry) =
        triangle("Lcl Translation=5,0,0; Lcl Rotation=0,0,90; GeometricTranslation=0,0,2");
    let bone = fbx.bone("bone", 0, "");
    let skin = fbx.skin(geometry, "SkinningType: \"DualQuaternion\"\n\tMode: \"Additive\"\n");
    fbx.cluster(
        skin,
        bone,
        "0,1",
        "1,0.5",
        Mat4::from_translation(Vec3::X * 5.0) * Mat4::from_rotation_z(FRAC_PI_2),
    );
    let layer = fbx.take("lift", 0.0, 1.0);
    fbx.curve(layer, bone, "Lcl Translation|Y", LINEAR, &[(0.0, 0.0), (1.0, 3.0)], "");
    let model = load(&fbx);
    assert_near(&posed(&model, None).0, &[[5., 0., 2.], [5., 1., 2.], [4., 0., 2.]]);
    assert_near(&posed(&model, Some((0, 1.0))).0, &[[5., 3., 2.], [5., 4., 2.], [4., 0., 2.]]);
    assert!(model.has_dual_quaternions());
    for words in ["Additive", "1 vertices with no weights", "do not sum to 1"] {
        assert_repaired(&model, words);
    }
}

#[test]
fn instances_share_a_mesh_and_do_not_inherit_a_geometric_transform() {
    let (mut fbx, first, geometry) = triangle("GeometricScaling=-2,1,1");
    for (name, parent, values) in [("child", first, ""), ("twin", 0, "Lcl Translation=0,0,3")] {
        let node = fbx.node(name, parent, values);
        fbx.connect(geometry, node, "");
    }
    let model = load(&fbx);
    assert_eq!(model.nodes.iter().map(|node| node.mesh.unwrap()).collect::<Vec<_>>(), [0, 1, 1]);
    let (positions, normals) = posed(&model, None);
    assert_near(&[positions[1], positions[4], positions[7]], &[[-2., 0., 0.], [1., 0., 0.], [1., 0., 3.]]);
    assert_near(&normals, &[[0., 0., 1.]; 9]);
}

#[test]
fn a_rotation_about_a_pivot_follows_the_arc_between_keys() {
    let (mut fbx, node, _) = triangle("RotationPivot=1,0,0");
    let layer = fbx.take("spin", 0.0, 1.0);
    fbx.curve(layer, node, "Lcl Rotation|Z", LINEAR, &[(0.0, 0.0), (1.0, 720.0)], "");
    let model = load(&fbx);
    for time in [0.1, 0.25, 0.37, 0.9] {
        let (sin, cos) = (time * 720f32).to_radians().sin_cos();
        assert_near(&posed(&model, Some((0, time))).0[..2], &[[1.0 - cos, -sin, 0.], [1., 0., 0.]]);
    }
}

#[test]
fn stepped_cubic_and_repeating_curves_are_followed() {
    let (mut fbx, node, _) = triangle("");
    for (kind, extra) in
        [(STEP, ""), (CUBIC, ""), (LINEAR, "Post-Extrapolation: {\nType: 82\nRepetition: -1\n}\n")]
    {
        let layer = fbx.take("slide", 0.0, 4.0);
        fbx.curve(layer, node, "Lcl Translation|X", kind, &[(0.0, 0.0), (1.0, 1.0)], extra);
    }
    let model = load(&fbx);
    let origin = |clip, time| posed(&model, Some((clip, time))).0[0];
    assert_near(&[origin(0, 0.9999), origin(0, 1.0)], &[[0.; 3], [1., 0., 0.]]);
    assert_near(&[origin(1, 0.25), origin(2, 2.75)], &[[0.15625, 0., 0.], [0.75, 0., 0.]]);
}

#[test]
fn a_child_that_ignores_its_parents_scale_moves_but_keeps_its_size() {
    let mut fbx = Fbx::new();
    let parent = fbx.bone("arm", 0, "");
    let child = fbx.node("hand", parent, "InheritType=2; Lcl Translation=1,0,0");
    fbx.triangle(child);
    let layer = fbx.take("stretch", 0.0, 1.0);
    fbx.curve(layer, parent, "Lcl Scaling|X", LINEAR, &[(0.0, 1.0), (1.0, 3.0)], "");
    let model = load(&fbx);
    assert_eq!(model.nodes.iter().map(|node| &node.name).collect::<Vec<_>>(), ["arm", "hand", "arm (scale)"]);
    assert_near(&posed(&model, Some((0, 0.5))).0, &[[2., 0., 0.], [3., 0., 0.], [2., 1., 0.]]);
}

fn face() -> Fbx {
    let (mut fbx, _, geometry) = triangle("");
    fbx.channel(geometry, "wide", 50.0, &[(100.0, "1", "2,0,0")]);
    let lift = fbx.channel(geometry, "lift", 0.0, &[(50.0, "2", "0,0,1"), (100.0, "2", "0,1,0")]);
    let layer = fbx.take("talk", 0.0, 1.0);
    fbx.curve(layer, lift, "DeformPercent", LINEAR, &[(0.0, 0.0), (1.0, 100.0)], "");
    fbx
}

#[test]
fn a_channel_passes_through_its_in_between_and_rotates_the_normals() {
    let model = load(&face());
    let mesh = &model.meshes[0];
    assert_eq!(mesh.target_names, ["wide", "lift@0.5", "lift@1"]);
    assert_eq!(
        (&*mesh.in_betweens[0].channel, &*mesh.in_betweens[0].stops),
        ("lift", &[(0.5, 1), (1.0, 2)][..])
    );
    assert_eq!(mesh.primitives[0].targets.iter().map(Vec::len).collect::<Vec<_>>(), [1, 3, 1]);
    assert_eq!(model.clips[0].tracks[0].property, Property::Weights);
    for (time, tip) in
        [(0.25, [0., 1., 0.5]), (0.5, [0., 1., 1.]), (0.75, [0., 1.5, 0.5]), (1.0, [0., 2., 0.])]
    {
        assert_near(&posed(&model, Some((0, time))).0, &[[0.; 3], [2., 0., 0.], tip]);
    }
    assert_near(&posed(&model, Some((0, 0.5))).1, &[[0., -FRAC_1_SQRT_2, FRAC_1_SQRT_2]; 3]);
}

fn with_materials() -> Fbx {
    let mut fbx = Fbx::new();
    let node = fbx.node("flag", 0, "");
    let layers = layer("Normal", "ByPolygon", "Normals", "0,0,2,0,3,4")
        + &layer("UV", "ByPolygonVertex", "UV", "0,0,1,0,1,0.25,0,1,0,0,0,0,0,0")
        + &layer("Color", "AllSame", "Colors", "0.5,1,0,0.5")
        + &layer("Material", "ByPolygon", "Materials", "0,1");
    fbx.geometry(node, "9,9,9,0,0,0,1,0,0,1,1,0,0,1,0,2,0,0", "1,2,3,-5,2,5,-4", &layers);
    let cloth =
        fbx.material(node, "cloth", "DiffuseColor=0,0,0; TransparencyFactor=1; TransparentColor=0,0,0");
    let image = png(&[[255, 0, 0, 255], [0, 0, 255, 0]]);
    fbx.texture(
        cloth,
        "DiffuseColor",
        "cloth.png",
        &image,
        "Scaling=2,4,1; Translation=0.5,0,0; WrapModeV=1",
    );
    fbx.texture(cloth, "TransparentColor", "cloth.png", &image, "");
    let glass = "DiffuseColor=1,0.5,0; DiffuseFactor=0.5; ShininessExponent=30; EmissiveColor=0,1,0; \
                 EmissiveFactor=0.5; TransparentColor=1,1,1; TransparencyFactor=0.75";
    fbx.material(node, "glass", glass);
    fbx
}

#[test]
fn corners_keep_their_normals_uvs_colours_and_source_vertices() {
    let model = load(&with_materials());
    assert_eq!(model.meshes[0].source_vertex_count, Some(6));
    let [cloth, glass] = &model.meshes[0].primitives[..] else { panic!("a primitive for each material") };
    assert_eq!((&*cloth.source_vertices, &*glass.source_vertices), (&[1, 2, 3, 4][..], &[2, 5, 3][..]));
    assert_eq!(cloth.indices, [0, 1, 2, 0, 2, 3]);
    assert_eq!(cloth.uv_sets[0], [[0., 1.], [1., 1.], [1., 0.75], [0., 0.]].map(Vec2::from));
    assert_near(&[cloth.normals[0], glass.normals[0]], &[[0., 0., 1.], [0., 0.6, 0.8]]);
    assert!(cloth.colors[0].abs_diff_eq(Vec4::new(0.214, 1.0, 0.0, 0.5), 1e-3));
}

#[test]
fn phong_materials_and_embedded_textures_are_converted() {
    let model = load(&with_materials());
    let [cloth, glass] = &model.materials[..] else { panic!("two materials") };
    assert_eq!((cloth.base_color, cloth.alpha), (Vec4::ONE, AlphaMode::Mask { cutoff: 0.5 }));
    assert_eq!((model.images.len(), cloth.opacity_map), (1, None));
    let map = cloth.map(MapKind::BaseColor).unwrap();
    assert_eq!(
        (model.images[map.image].pixels[0], map.wrap),
        ([255, 0, 0, 255], [Wrap::Repeat, Wrap::Clamp])
    );
    // The file's (1, 0.25) samples (2.5, 1), which is the image's top edge.
    assert_eq!(map.image_from_uv.transform_point2(Vec2::new(1.0, 0.75)), Vec2::new(2.5, 0.0));
    assert_eq!((glass.base_color, glass.alpha), (Vec4::new(0.5, 0.25, 0.0, 0.25), AlphaMode::Blend));
    assert_eq!((glass.roughness, glass.emissive), (0.5, Vec3::Y * 0.5));
}

#[test]
fn a_3ds_max_physical_material_keeps_its_metalness_and_roughness() {
    let (mut fbx, node, _) = triangle("");
    let values = "3dsMax|ClassIDa=1030429932; 3dsMax|ClassIDb=-559038463; \
                  3dsMax|Parameters|base_color=1,0.5,0,1; \
                  3dsMax|Parameters|metalness=0.75; 3dsMax|Parameters|roughness=0.25";
    fbx.material(node, "brass", values);
    let brass = &load(&fbx).materials[0];
    assert_eq!(
        (brass.base_color, brass.metallic, brass.roughness),
        (Vec4::new(1.0, 0.5, 0.0, 1.0), 0.75, 0.25)
    );
}

#[test]
fn a_stale_texture_path_is_found_beside_the_model_and_a_missing_one_is_a_repair() {
    let (mut fbx, node, _) = triangle("");
    let material = fbx.material(node, "skin", "");
    fbx.texture(material, "DiffuseColor", r"D:\art\old\Skin.png", &[], "");
    fbx.texture(material, "NormalMap", "lost.png", &[], "");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Skin.png"), png(&[[1, 2, 3, 255]])).unwrap();
    let model = testing::load(folder.path().join("test.fbx"), fbx.binary());
    assert_eq!(*model.images[0].pixels, [[1, 2, 3, 255]]);
    assert_eq!(model.dependencies, [folder.path().join("Skin.png")]);
    assert_repaired(&model, "lost.png");
}

#[test]
fn only_the_first_lod_of_a_group_is_shown() {
    let mut fbx = Fbx::new();
    let group = fbx.node("group", 0, "");
    fbx.object("NodeAttribute", "NodeAttribute::", "LodGroup", Some(group), "");
    for name in ["near", "far"] {
        let level = fbx.node(name, group, "");
        fbx.triangle(level);
    }
    let model = load(&fbx);
    assert_eq!(model.mesh_nodes().map(|(_, node, _)| &node.name).collect::<Vec<_>>(), ["near"]);
    assert_repaired(&model, "LOD group");
}

#[test]
fn errors_give_their_location_and_cause() {
    let (mut fbx, _, geometry) = triangle("");
    fbx.channel(geometry, "smile", 0.0, &[(100.0, "7", "1,0,0")]);
    assert_both_refused(&fbx, "mesh \"sail\": shape \"smile\" moves vertex 7; there are 3");

    let (mut fbx, node, geometry) = triangle("");
    let skin = fbx.skin(geometry, "");
    fbx.cluster(skin, node, "3", "1", Mat4::IDENTITY);
    assert_both_refused(&fbx, "mesh \"sail\": bone \"sail\" weights vertex 3; there are 3");

    for (vertices, polygons, message) in [
        ("0,0,0,1,0,0,0,1,0", "0,9,-3", "index out of range"),
        ("0,0,0,1e60,0,0,0,1,0", "0,1,-3", "mesh \"bad\": the position of vertex 1 is not finite"),
    ] {
        let mut fbx = Fbx::new();
        let node = fbx.node("bad", 0, "");
        fbx.geometry(node, vertices, polygons, "");
        assert_both_refused(&fbx, message);
    }

    let (mut fbx, ..) = triangle("");
    fbx.take("age", 0.0, 1e6);
    assert_both_refused(&fbx, "take \"age\": 1000000 seconds in a clip; the limit is 3600");

    let mut fbx = Fbx::new();
    let first = fbx.object("Model", "Model::egg", "Null", None, "");
    let second = fbx.node("hen", first, "");
    fbx.connect(first, second, "");
    assert_both_refused(&fbx, "nodes form a cycle");
}

#[test]
fn ascii_resaved_by_an_editor_reads_like_the_original() {
    let saved = format!("\u{FEFF}{}", face().ascii().replace('\n', "\r\n"));
    let utf16 = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [saved.into_bytes(), utf16] {
        assert_eq!(format!("{:?}", testing::load("test.FBX", bytes)), format!("{:?}", load(&face())));
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let fbx = arm(1.0, true);
    let ascii = fbx.ascii();
    let binary = fbx.binary();
    for end in 1..ascii.len() - 1 {
        assert_refused("test.fbx", &ascii[..end], "");
    }
    for end in 1..binary.len() {
        assert_refused("test.fbx", &binary[..end], "");
    }
    assert_refused("test.fbx", &binary[..binary.len() / 2], "cut short in its Objects section");
    assert_refused("test.fbx", &ascii[..ascii.len() / 2], "cut short at line");
    assert_refused("test.fbx", "Dear reader,", "not an FBX file");
}

#[test]
fn damage_is_survived() {
    for fbx in [arm(100.0, true), face(), with_materials()] {
        survives_damage("test.fbx", fbx.ascii().as_bytes());
        survives_damage("test.fbx", &fbx.binary());
    }
}

#[test]
fn visibility_is_inherited_unless_a_node_opts_out() {
    let mut fbx = Fbx::new();
    let holder = fbx.node("holder", 0, "Visibility=0");
    for (name, properties) in [("sword", ""), ("shield", "Visibility Inheritance=0")] {
        let node = fbx.node(name, holder, properties);
        fbx.triangle(node);
    }
    let layer = fbx.take("draw", 1.0, 3.0);
    fbx.curve(layer, holder, "Visibility", STEP, &[(0.0, 0.0), (1.5, 1.0), (2.0, 1.0)], "");
    let model = load(&fbx);
    assert!(model.nodes.iter().map(|node| node.is_hidden).eq([true, true, false]));
    let tracks: Vec<_> =
        model.clips[0].tracks.iter().map(|it| (it.node, &it.times[..], &it.values[..])).collect();
    assert_eq!(tracks, [0, 1].map(|node| (node, &[0.0, 0.5][..], &[0.0, 1.0][..])));
    assert_eq!(model.repairs, [""; 0]);
}

#[test]
fn only_a_texture_that_collapses_its_own_uvs_is_reported() {
    for (properties, repairs) in [("Scaling=0,0,0", 0), ("Scaling=2,0,1", 1)] {
        let (mut fbx, node, _) = triangle("");
        let material = fbx.material(node, "skin", "");
        fbx.texture(material, "DiffuseColor", "skin.png", &png(&[[9; 4]]), properties);
        let model = load(&fbx);
        assert_eq!(model.repairs.len(), repairs, "{:?}", model.repairs);
        assert_eq!(model.materials[0].maps[0].unwrap().image_from_uv, glam::Affine2::IDENTITY);
    }
}
