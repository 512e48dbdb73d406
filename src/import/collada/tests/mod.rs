mod writer;

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Vec2, Vec3, Vec4};

use crate::import::mutation::survives_damage;
use crate::import::testing::{self, assert_near, assert_refused, assert_repaired, png, posed};
use crate::model::{AlphaMode, MapKind, Model, Wrap};
use writer::*;

#[track_caller]
fn load(head: &str, nodes: &str) -> Model {
    testing::load("test.dae", file(head, nodes))
}

/// The triangle under one node, `n`.
#[track_caller]
fn moved(steps: &str, animations: &str) -> Model {
    load(&(sail() + animations), &format!(r#"<node id="n">{steps}{SHOW}</node>"#))
}

fn at(model: &Model, time: f32) -> Vec<Vec3> {
    posed(model, Some((0, time))).0
}

#[test]
fn units_and_up_axes_become_metres_and_y_up() {
    for (axis, expected, normal) in [
        ("Y_UP", [[0., 0., 1.], [0.5, 0., 1.], [0., 0.5, 1.]], [0., 0., 1.]),
        ("Z_UP", [[0., 1., 0.], [0.5, 1., 0.], [0., 1., -0.5]], [0., 1., 0.]),
        ("X_UP", [[0., 0., 1.], [0., 0.5, 1.], [-0.5, 0., 1.]], [0., 0., 1.]),
    ] {
        let head = format!(r#"<asset><unit meter="0.5"/><up_axis>{axis}</up_axis></asset>{}"#, sail());
        let model = load(&head, &format!("<node><node><translate>0 0 2</translate>{SHOW}</node></node>"));
        let (positions, normals) = posed(&model, None);
        assert_near(&positions, &expected);
        assert_near(&normals, &[normal; 3]);
        assert_eq!(model.nodes[1].rest.translation, Vec3::Z);
    }
}

#[test]
fn a_node_and_its_geometry_may_share_an_id() {
    let nodes = format!(r#"<node id="sail"><translate sid="t">0 0 0</translate>{SHOW}{SHOW}</node>"#);
    let model = load(&(sail() + &ramp("a", "sail/t.Z", "0 2")), &nodes);
    assert_near(&at(&model, 1.0), &[[0., 0., 2.], [1., 0., 2.], [0., 1., 2.]].repeat(2));
}

#[test]
fn every_kind_of_polygon_list_covers_the_same_face() {
    let positions = "0 0 0 3 0 0 3 3 0 0 3 0 1 1 0 1 2 0 2 2 0 2 1 0";
    for (list, expected) in [
        ("<triangles>VERTEX<p>0 1 2</p><p>0 2 <!-- split --> 3</p></triangles>", 9.0),
        ("<polylist>VERTEX<vcount>3 4</vcount><p>0 1 2 0 4 2 3</p></polylist>", 9.0),
        ("<polygons>VERTEX<p>0 1 2 3</p></polygons>", 9.0),
        ("<tristrips>VERTEX<p>0 1 3 2</p></tristrips>", 9.0),
        ("<trifans>VERTEX<p>0 1 2 3</p></trifans>", 9.0),
        ("<polygons>VERTEX<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph></polygons>", 8.0),
    ] {
        let model = load(&geometry("sail", positions, list), &format!("<node>{SHOW}</node>"));
        let primitive = &model.meshes[0].primitives[0];
        let areas = primitive.indices.as_chunks().0.iter().map(|triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| primitive.positions[index as usize]);
            (b - a).cross(c - a).z / 2.0
        });
        assert!(areas.clone().all(|area| area >= 0.0), "{list}");
        assert_eq!((areas.sum::<f32>(), model.meshes[0].source_vertex_count), (expected, Some(8)), "{list}");
    }
}

#[test]
fn corners_index_each_input_at_its_offset_and_skip_unnamed_params() {
    let uvs = source("uv", 3, "0 9 0 1 9 0.25")
        .replace(r#"stride="3"/>"#, r#"stride="3"><param name="S"/><param/><param name="T"/></accessor>"#);
    let inputs = input("NORMAL", "normal", 2) + &input("TEXCOORD", "uv", 1) + &input("COLOR", "rgb", 2);
    let sources = uvs + &source("normal", 3, "0 3 4") + &source("rgb", 3, "1 0.5 0");
    let lists =
        format!("{sources}<triangles>VERTEX{inputs}<p>0 0 0 1 1 0 2 0 0 0 1 0 1 1 0 2 0 0</p></triangles>");
    let model = load(&geometry("sail", "0 0 0 1 0 0 0 1 0", &lists), &format!("<node>{SHOW}</node>"));
    let primitive = &model.meshes[0].primitives[0];
    assert_eq!(
        (&*primitive.source_vertices, &*primitive.indices),
        (&[0, 1, 2, 0][..], &[0, 1, 2, 3, 1, 2][..])
    );
    assert_eq!(primitive.uv_sets[0][..2], [Vec2::new(0.0, 1.0), Vec2::new(1.0, 0.75)]);
    assert_near(&primitive.normals, &[[0., 0.6, 0.8]; 4]);
    assert!(primitive.colors[0].abs_diff_eq(Vec4::new(1.0, 0.214, 0.0, 1.0), 1e-3));
}

#[test]
fn every_kind_of_step_places_a_node_exactly_shear_included() {
    let s = FRAC_1_SQRT_2;
    for (steps, expected, nodes) in [
        (
            "<translate>1 0 0</translate><rotate>0 0 2 90</rotate><scale>2 3 1</scale>",
            [[1., 0., 0.], [1., 2., 0.], [-2., 0., 0.]],
            1,
        ),
        ("<lookat>1 0 0 0 0 0 0 1 0</lookat>", [[1., 0., 0.], [1., 0., -1.], [1., 1., 0.]], 1),
        ("<matrix>0 1 0 4 2 0 0 0 0 0 1 0 0 0 0 1</matrix>", [[4., 0., 0.], [4., 2., 0.], [5., 0., 0.]], 1),
        ("<matrix>0 0 0 0 0 0 1 0 0 2 0 0 0 0 0 1</matrix>", [[0., 0., 0.], [0., 0., 0.], [0., 0., 2.]], 1),
        ("<matrix>1 2 0 4 0 1 0 0 0 0 1 0 0 0 0 1</matrix>", [[4., 0., 0.], [5., 0., 0.], [6., 1., 0.]], 2),
        ("<skew>45 0 1 0 1 0 0</skew>", [[0., 0., 0.], [1., 0., 0.], [1., 1., 0.]], 2),
        (
            "<scale>2 1 1</scale><rotate>0 0 1 45</rotate>",
            [[0., 0., 0.], [2. * s, s, 0.], [-2. * s, s, 0.]],
            2,
        ),
    ] {
        let model = moved(steps, "");
        assert_near(&posed(&model, None).0, &expected);
        assert_eq!((model.nodes.len(), model.repairs.len()), (nodes, 0), "{steps}");
    }
}

#[test]
fn a_stack_that_shears_only_between_keys_is_exact_and_a_shearing_matrix_is_reported() {
    let model =
        moved(r#"<scale>2 1 1</scale><rotate sid="r">0 0 1 0</rotate>"#, &ramp("a", "n/r.ANGLE", "0 180"));
    assert_near(&at(&model, 0.25)[1..2], &[[2.0 * FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.]]);
    assert_eq!(model.repairs, [""; 0]);

    let keys = format!("{IDENTITY} 1 2 0 0 0 1 0 0 0 0 1 0 0 0 0 1");
    let model = moved(&format!(r#"<matrix sid="m">{IDENTITY}</matrix>"#), &ramp("a", "n/m", &keys));
    assert_repaired(&model, "\"n\" has an animated matrix whose shear is dropped");
}

#[test]
fn matrix_keys_rotate_without_shrinking_even_when_mirrored() {
    let step = format!(r#"<matrix sid="m">{IDENTITY}</matrix>"#);
    for (from, to) in [("1", "1"), ("-1", "-1.00001")] {
        let keys = format!("1 0 0 0 0 1 0 0 0 0 {from} 0 0 0 0 1 0 -1 0 2 1 0 0 0 0 0 {to} 0 0 0 0 1");
        let model = moved(&step, &ramp("a", "n/m", &keys));
        assert_near(&at(&model, 0.5)[..2], &[[1., 0., 0.], [1.0 + FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.]]);
        assert_eq!(model.clips[0].tracks[1].times, [0.0, 1.0]);
    }
}

#[test]
fn channels_address_whole_steps_members_and_matrix_cells() {
    let steps = format!(
        r#"<translate sid="t.1">0 0 0</translate><matrix sid="m">{IDENTITY}</matrix>
        <scale sid="s">1 1 1</scale>"#
    );
    for (target, values, expected) in [
        ("n/t.1", "0 0 0 2 4 6", [2., 2., 3.]),
        ("n/t.1.Y", "0 4", [1., 2., 0.]),
        ("n/t.1(2)", "0 4", [1., 0., 2.]),
        ("n/m(3)(1)", "0 4", [1., 2., 0.]),
        ("n/s.X", "1 -3", [-1., 0., 0.]),
    ] {
        assert_near(&at(&moved(&steps, &ramp("a", target, values)), 0.5)[1..2], &[expected]);
    }
    assert_repaired(&moved(&steps, &ramp("a", "n/visibility", "0 1")), "such as \"n/visibility\"");
}

#[test]
fn each_interpolation_follows_the_specification() {
    let x_at = |kind, in_tangents, out_tangents, time| {
        let inputs = [
            ("INPUT", "1 3"),
            ("OUTPUT", "0 1"),
            ("INTERPOLATION", kind),
            ("IN_TANGENT", in_tangents),
            ("OUT_TANGENT", out_tangents),
        ];
        at(&moved(r#"<translate sid="t">0 0 0</translate>"#, &animation("a", "n/t.X", &inputs)), time)[0]
    };
    for (found, expected) in [
        (x_at("LINEAR LINEAR", "0 0", "0 0", 0.5), 0.0),
        (x_at("LINEAR LINEAR", "0 0", "0 0", 1.5), 0.25),
        (x_at("STEP STEP", "0 0", "0 0", 2.999), 0.0),
        (x_at("STEP STEP", "0 0", "0 0", 3.0), 1.0),
        // Through (1, 0), (1, 1), (2, 1) and (3, 1), whose midpoint is (1.625, 0.875).
        (x_at("BEZIER BEZIER", "0 0 2 1", "1 1 0 0", 1.625), 0.875),
        (x_at("HERMITE HERMITE", "0 0 3 0", "0 3 0 0", 1.625), 0.875),
        // With values alone, the control points lie at thirds of the span.
        (x_at("BEZIER BEZIER", "0 1", "0 0", 1.5), 0.15625),
        (x_at("HERMITE HERMITE", "0 0", "2 0", 2.0), 0.75),
    ] {
        assert_near(&[found], &[[expected, 0., 0.]]);
    }
}

#[test]
fn clips_play_their_own_animations_from_their_own_start() {
    let clips = r##"<library_animation_clips>
        <animation_clip name="late" start="0.5" end="0.75"><instance_animation url="#x"/></animation_clip>
        <animation_clip id="rise"><instance_animation url="#y"/></animation_clip>
        </library_animation_clips>"##;
    let animations = ramp("x", "n/t.X", "0 4") + &ramp("y", "n/t.Y", "0 8") + clips;
    let model = moved(r#"<translate sid="t">0 0 0</translate>"#, &animations);
    let clips: Vec<_> = model.clips.iter().map(|clip| (&*clip.name, clip.duration)).collect();
    assert_eq!(clips, [("late", 0.25), ("rise", 1.0)]);
    let origins = [(0, 0.0), (0, 9.0), (1, 0.5)].map(|moment| posed(&model, Some(moment)).0[0]);
    assert_near(&origins, &[[2., 0., 0.], [3., 0., 0.], [0., 4., 0.]]);
}

#[test]
fn animations_that_drive_the_same_value_become_clips_of_their_own() {
    let animations = ramp("near", "n/t.X", "0 4") + &ramp("far", "n/t.X", "0 8");
    let model = moved(r#"<translate sid="t">0 0 0</translate>"#, &animations);
    assert!(model.clips.iter().map(|clip| &*clip.name).eq(["near", "far"]));
    assert_near(&[0, 1].map(|clip| posed(&model, Some((clip, 0.5))).0[0]), &[[2., 0., 0.], [4., 0., 0.]]);
    assert_repaired(&model, "each is a clip");
}

const RIG: &str = r##"<node id="hip" sid="bone"><translate sid="t">0 2 0</translate></node>
    <node><translate>9 9 9</translate><instance_controller url="#skin"><skeleton>#hip</skeleton>
    </instance_controller></node>"##;
const BIND_SHAPE: &str = "1 0 0 4 0 1 0 0 0 0 1 0 0 0 0 1";
const INVERSE_BIND: &str = "1 0 0 0 0 1 0 -2 0 0 1 0 0 0 0 1";

#[test]
fn a_skin_honours_its_bind_shape_and_ignores_its_node() {
    // The second vertex is half on the bind shape, and the third has no weights.
    let skin = skin("sail", BIND_SHAPE, INVERSE_BIND, "1 2 0", "0 0 0 1 -1 1");
    let asset = r#"<asset><unit meter="0.5"/><up_axis>Z_UP</up_axis></asset>"#;
    let model = load(&[asset, &sail(), &skin, &ramp("a", "hip/t.Z", "0 4")].concat(), RIG);
    assert_near(&posed(&model, None).0, &[[2., 0., 0.], [2.5, 0., 0.], [2., 0., -0.5]]);
    assert_near(&at(&model, 1.0), &[[2., 2., 0.], [2.5, 1., 0.], [2., 0., -0.5]]);
    assert_repaired(&model, "1 vertices with no weights");
}

#[test]
fn each_instance_of_a_character_finds_its_own_skeleton() {
    let skin = skin("sail", IDENTITY, INVERSE_BIND, "1 1 1", "0 0 0 0 0 0");
    let head = format!(r#"{}{skin}<library_nodes><node id="sailor">{RIG}</node></library_nodes>"#, sail());
    let instance =
        |x| format!(r##"<node><translate>{x} 0 0</translate><instance_node url="#sailor"/></node>"##);
    let model = load(&head, &(instance(10) + &instance(20)));
    let positions = posed(&model, None).0;
    assert_near(&[positions[0], positions[3]], &[[10., 0., 0.], [20., 0., 0.]]);
    assert_eq!(model.meshes.len(), 1);
}

fn morphed_under_a_skin(method: &str, positions: &str) -> String {
    let skin = skin("morph", BIND_SHAPE, INVERSE_BIND, "1 1 1", "0 0 0 0 0 0");
    file(&[sail(), morph(method, positions), skin, ramp("a", "weights(0)", "0 1")].concat(), RIG)
}

#[test]
fn morphs_of_both_methods_animate_under_a_skin_and_rotate_the_normals() {
    for (method, positions) in [("NORMALIZED", "0 0 0 1 0 0 0 1 1"), ("RELATIVE", "0 0 0 0 0 0 0 0 1")] {
        let model = testing::load("test.dae", morphed_under_a_skin(method, positions));
        assert_eq!(model.meshes[0].target_names, ["gust"]);
        assert_near(&posed(&model, None).0, &[[4., 0., 0.], [5., 0., 0.], [4., 1., 0.5]]);
        let (positions, normals) = posed(&model, Some((0, 1.0)));
        assert_near(&positions[2..], &[[4., 1., 1.]]);
        assert_near(&normals, &[[0., -FRAC_1_SQRT_2, FRAC_1_SQRT_2]; 3]);
    }
}

fn with_material(image: &str, shader: &str) -> String {
    let head = format!(
        r##"<library_images><image id="image">{image}</image></library_images>
        <library_materials><material id="m" name="canvas"><instance_effect url="#fx"/></material>
        </library_materials>
        <library_effects><effect id="fx"><profile_COMMON>
        <newparam sid="surface"><surface><init_from>image</init_from></surface></newparam>
        <newparam sid="sampler"><sampler2D><source>surface</source><wrap_t>MIRROR</wrap_t>
        </sampler2D></newparam>
        <technique><phong>{shader}</phong></technique></profile_COMMON>
        <extra><technique><double_sided>1</double_sided></technique></extra></effect></library_effects>{}"##,
        sail().replace("<triangles", r#"<triangles material="slot""#)
    );
    let binding = r##"<technique_common><instance_material symbol="slot" target="#m"/></technique_common>"##;
    file(
        &head,
        &format!(
            r##"<node><instance_geometry url="#sail"><bind_material>{binding}</bind_material>
            </instance_geometry></node>"##
        ),
    )
}

const TEXTURED: &str =
    r#"<diffuse><texture texture="sampler"/></diffuse><transparent><texture texture="image"/></transparent>"#;

#[test]
fn textures_come_from_files_and_from_hexadecimal() {
    let folder = tempfile::tempdir().unwrap();
    let pixels = [[1, 2, 3, 128]];
    std::fs::write(folder.path().join("old canvas.png"), png(&pixels)).unwrap();
    let hex: String = png(&pixels).iter().map(|byte| format!("{byte:02X}")).collect();
    for image in [
        "<init_from>file:///C:/art/old%20canvas.png</init_from>".into(),
        format!("<init_from><hex>{hex}</hex></init_from>"),
    ] {
        let model = testing::load(folder.path().join("test.dae"), with_material(&image, TEXTURED));
        let canvas = &model.materials[model.meshes[0].primitives[0].material.unwrap()];
        assert_eq!((&*canvas.name, canvas.alpha, canvas.double_sided), ("canvas", AlphaMode::Blend, true));
        assert_eq!(canvas.map(MapKind::BaseColor).unwrap().wrap, [Wrap::Repeat, Wrap::Mirror]);
        assert_eq!((model.images.len(), &*model.images[0].pixels), (1, &pixels[..]));
    }
    assert_repaired(
        &testing::load("test.dae", with_material("<init_from>lost.png</init_from>", TEXTURED)),
        "lost.png",
    );
}

#[test]
fn each_transparency_mode_gives_its_opacity() {
    for (mode, expected) in [("A_ONE", 0.25), ("A_ZERO", 0.75), ("RGB_ONE", 0.1), ("RGB_ZERO", 0.9)] {
        let shader = format!(
            r#"<diffuse><color>1 0.5 0 1</color></diffuse><transparency><float>0.5</float></transparency>
            <transparent opaque="{mode}"><color>0.2 0.2 0.2 0.5</color></transparent>"#
        );
        let color = testing::load("test.dae", with_material("", &shader)).materials[0].base_color;
        assert!(color.abs_diff_eq(Vec4::new(1.0, 0.5, 0.0, expected), 1e-5), "{mode}: {color}");
    }
    let model = testing::load("test.dae", with_material("", "<transparency><float>0</float></transparency>"));
    assert_eq!(model.materials[0].alpha, AlphaMode::Opaque);
    assert_repaired(&model, "would be invisible");
}

#[test]
fn errors_give_their_line_and_cause() {
    let skin = skin("sail", IDENTITY, IDENTITY, "1 1 1", "0 0 0 0 0 0");
    let valid = file(&[sail(), skin, ramp("a", "hip/t.Z", "0 4")].concat(), RIG);
    for (good, bad, message) in [
        ("<p>0 1 2", "<p>0 1 3", "line 2, <p>: vertex 3 does not exist; there are 3"),
        ("<p>0 1 2", "<p>0 1", "line 2, <p>: 2 indices are not a multiple of 3"),
        (
            r#"<triangles count="1""#,
            r#"<triangles count="4000000000""#,
            "1 of its 4000000000 polygons are listed",
        ),
        (
            r#"count="3""#,
            r#"count="4000000000""#,
            "line 2, <accessor>: 4000000000 rows of 3 do not fit an array of 9",
        ),
        ("0 2 0<", "0 NaN 0<", "line 3, <translate>: \"NaN\" is not a finite number"),
        ("9 9 9", "9 9", "line 4, <translate>: 2 numbers, where 3 are needed"),
        ("\"#skin\"", "\"#hide\"", "line 4, <instance_controller>: \"#hide\" does not exist"),
        ("\"#skin\"", "\"other.dae#skin\"", "is in another file"),
        (r#"sid="bone""#, "", "line 4, <instance_controller>: joint \"bone\" is not in the scene"),
        ("<v>0", "<v>5", "line 2, <vertex_weights>: joint 5 does not exist; there are 1"),
        ("1 1 1</vcount>", "1 2</vcount>", "weights for 2 of 3 vertices"),
        ("source=\"#sail\"", "source=\"#skin\"", "one skin over one morph"),
        (">0 1<", ">1 0<", "line 2, <sampler>: time runs backwards"),
        (">0 1<", ">0 1e9<", "seconds in a clip; the limit is 3600"),
        ("t.Z", "t.ANGLE", "a <translate> has no member \".ANGLE\""),
        ("t.Z", "t", "keys of 1 numbers, where \"hip/t\" has 3"),
        ("</skeleton>", "</skull>", "line 4: bad XML"),
        ("</COLLADA>", "", "cut short at line 5"),
        ("<COLLADA", "<!DOCTYPE a [<!ENTITY b \"c\">]><COLLADA", "entities are not expanded"),
    ] {
        assert!(valid.contains(good), "{good}");
        assert_refused("test.dae", valid.replacen(good, bad, 1), message);
    }
    assert_refused(
        "test.dae",
        morphed_under_a_skin("RELATIVE", "0 0 0"),
        "a morph target of 1 vertices, for a mesh of 3",
    );
}

#[test]
fn cycles_blow_up_and_deep_nesting_are_refused_but_a_long_chain_loads() {
    let refused = |head: &str, nodes: &str, message| assert_refused("test.dae", file(head, nodes), message);
    refused(
        "",
        r##"<node id="a"><node><instance_node url="#a"/></node></node>"##,
        "node \"a\" contains itself",
    );
    let doubling = |level| {
        let next = format!(r##"<instance_node url="#n{}"/>"##, level + 1);
        format!(r#"<node id="n{level}">{next}{next}</node>"#)
    };
    refused("", &((0..40).map(doubling).collect::<String>() + r#"<node id="n40"/>"#), "nodes in a model");
    let nested = |kind: &str, depth| format!("<{kind}>").repeat(depth) + &format!("</{kind}>").repeat(depth);
    refused(&nested("extra", 100_000), "", "257 levels of nesting; the limit is 256");
    refused("", &nested("node", 100_000), "65536 nodes in a model");
    let attributes: String = (0..1000).map(|index| format!(" a{index}=''")).collect();
    refused("", &format!("<node{attributes}/>"), "1000 attributes");
    assert_eq!(load("", &nested("node", 4096)).nodes[4095].parent, Some(4094));
}

#[test]
fn damage_is_survived() {
    survives_damage("test.dae", morphed_under_a_skin("NORMALIZED", "0 0 0 1 0 0 0 1 1").as_bytes());
    survives_damage("test.dae", with_material("<init_from>lost.png</init_from>", TEXTURED).as_bytes());
    let lists = "<polylist>VERTEX<vcount>5</vcount><p>0 1 2 3 4</p></polylist>\
                 <polygons>VERTEX<ph><p>0 1 2</p><h>0 3 4</h></ph></polygons>";
    let curve = [
        ("INPUT", "0 1"),
        ("OUTPUT", "0 9"),
        ("INTERPOLATION", "BEZIER"),
        ("IN_TANGENT", "0 0 1 1"),
        ("OUT_TANGENT", "0 1"),
    ];
    let head =
        geometry("sail", "0 0 0 3 0 0 3 3 0 2 1 0 0 3 0", lists) + &animation("a", "n/r.ANGLE", &curve);
    let steps =
        r#"<lookat>1 0 0 0 0 0 0 1 0</lookat><skew>9 0 1 0 1 0 0</skew><rotate sid="r">0 1 0 0</rotate>"#;
    survives_damage("test.dae", file(&head, &format!(r#"<node id="n">{steps}{SHOW}</node>"#)).as_bytes());
}
