use std::path::Path;

use glam::{Affine2, Affine3A, Vec2, Vec4};

use super::*;
use crate::import::from_bytes;
use crate::model::{AlphaMode, Delta, Image, Influences, Joint, Map, MapKind, Material, Mesh, Node, Pose};
use crate::model::{Primitive, Track, Transform, Wrap};

fn primitive(vertices: u32) -> Primitive {
    let positions = (0..vertices).map(|i| Vec3::new((i % 2) as f32, (i / 2) as f32 * 0.1, 0.3)).collect();
    Primitive { positions, indices: vec![0, 1, vertices - 1], ..Primitive::default() }
}

fn model_with(primitives: Vec<Primitive>) -> Model {
    let meshes = vec![Mesh { primitives, ..Mesh::default() }];
    Model { meshes, nodes: vec![Node { mesh: Some(0), ..Node::default() }], ..Model::default() }
}

fn moved(x: f32) -> Transform {
    Transform {
        translation: Vec3::X * x,
        rotation: Quat::from_rotation_y(x),
        scale: Vec3::new(1.0, 2.0, 1.0),
    }
}

fn track(property: Property, interpolation: Interpolation, times: &[f32]) -> Track {
    let mut track = Track { node: 0, property, interpolation, times: times.to_vec(), values: Vec::new() };
    for row in 0..times.len() * track.values_per_key() {
        let rotation = Quat::from_rotation_z(row as f32 * 0.4).to_array();
        track.values.extend(&rotation[usize::from(property != Property::Rotation)..]);
    }
    track
}

/// The JSON of the export, as the `gltf` crate unpacks it.
fn json_of(model: &Model) -> Value {
    let bytes = glb(model).unwrap();
    let json = gltf::Glb::from_slice(&bytes).unwrap().json;
    serde_json::from_slice(&json).unwrap()
}

/// Exports and imports, and checks that nothing needed repair and every pose is as it was.
#[track_caller]
fn round_trip(model: &Model) -> Model {
    let bytes = glb(model).unwrap();
    assert_eq!(bytes, glb(model).unwrap());
    let copy = from_bytes(Path::new("copy.glb"), &bytes).unwrap();
    assert!(copy.repairs.iter().all(|repair| repair.contains("points")), "{:?}", copy.repairs);
    let compare = |ours: Pose, theirs: Pose| {
        let points =
            |pose: Pose, model| pose.deform(model).into_iter().flat_map(|p| p.positions).collect::<Vec<_>>();
        let ours = points(ours, model);
        let theirs = points(theirs, &copy);
        assert_eq!(ours.len(), theirs.len());
        ours.iter().zip(theirs).for_each(|(a, b)| assert!(a.abs_diff_eq(b, 2e-4), "{a} became {b}"));
    };
    compare(Pose::rest(model), Pose::rest(&copy));
    assert_eq!(model.clips.len(), copy.clips.len());
    for (ours, theirs) in model.clips.iter().zip(&copy.clips) {
        assert_eq!((&ours.name, ours.duration), (&theirs.name, theirs.duration));
        for time in (0..=40).map(|step| ours.duration * step as f32 / 40.0) {
            compare(Pose::sample(model, ours, time), Pose::sample(&copy, theirs, time));
        }
    }
    copy
}

#[test]
fn an_empty_model_has_no_empty_lists() {
    let expected =
        json!({ "asset": { "version": "2.0", "generator": "Throng" }, "scene": 0, "scenes": [{}] });
    assert_eq!(json_of(&Model::default()), expected);
    round_trip(&Model { clips: vec![Clip { duration: 2.0, ..Clip::default() }], ..Model::default() });
}

#[test]
fn an_invalid_model_is_an_error() {
    let model = Model { nodes: vec![Node { parent: Some(0), ..Node::default() }], ..Model::default() };
    assert!(glb(&model).unwrap_err().to_string().ends_with("node 0: its parents form a cycle"));
}

#[test]
fn attributes_and_targets_come_back_as_they_were() {
    let delta =
        |vertex| Delta { vertex, position: Vec3::X, normal: Vec3::Y * vertex as f32, tangent: Vec3::Z };
    let original = Primitive {
        normals: vec![Vec3::Z; 20],
        tangents: vec![Vec4::new(1.0, 0.0, 0.0, -1.0); 20],
        uv_sets: [vec![Vec2::new(0.1, 7.0); 20], vec![Vec2::NEG_X; 20]],
        colors: vec![Vec4::new(0.1, 0.2, 0.3, 0.4); 20],
        targets: vec![vec![delta(0), delta(7)], vec![], (0..20).map(delta).collect()],
        ..primitive(20)
    };
    let mut model = model_with(vec![original.clone()]);
    model.meshes[0].target_names = ["smile", "", "heavy"].map(String::from).into();
    model.nodes[0].weights = vec![0.5, 0.0, -1.0];
    let copy = round_trip(&model);
    assert_eq!(format!("{:?}", copy.meshes), format!("{:?}", model.meshes));

    let json = json_of(&model);
    let targets = &json["meshes"][0]["primitives"][0]["targets"];
    let [few, none, all] =
        [0, 1, 2].map(|t| &json["accessors"][targets[t]["POSITION"].as_u64().unwrap() as usize]);
    assert_eq!(
        (&few["sparse"]["count"], &few["min"], &few["max"]),
        (&json!(2), &json!(vec![0.; 3]), &json!([1., 0., 0.]))
    );
    assert!(few["bufferView"].is_null() && none["bufferView"].is_null() && all["sparse"].is_null());
}

#[test]
fn indices_and_joints_are_as_narrow_as_they_may_be() {
    for (vertices, last_joint, expected) in [(65_535, 255, [5123, 5121]), (65_536, 256, [5125, 5123])] {
        let five =
            Influences::from_pairs([0, 1, 2, 3, last_joint].map(|joint| (joint, 1.0 + f32::from(joint))));
        let mut model = model_with(vec![Primitive {
            influences: vec![five.unwrap(); vertices as usize],
            ..primitive(vertices)
        }]);
        model.nodes[0].skin = Some(0);
        model.nodes.extend((0..257).map(|i| Node {
            parent: Some(0),
            rest: moved(i as f32 / 99.0),
            ..Node::default()
        }));
        let joints =
            (1..258).map(|node| Joint { node, joint_from_mesh: Affine3A::from_scale(Vec3::splat(0.001)) });
        model.skins = vec![Skin { joints: joints.collect(), ..Skin::default() }];
        assert_eq!(round_trip(&model).meshes[0].primitives[0].influences[0].joints, five.unwrap().joints);
        let json = json_of(&model);
        let part = &json["meshes"][0]["primitives"][0];
        let component = |index: &Value| &json["accessors"][index.as_u64().unwrap() as usize]["componentType"];
        assert_eq!([component(&part["indices"]), component(&part["attributes"]["JOINTS_0"])], expected);
    }
}

#[test]
fn skins_get_one_root_and_distinct_joints_and_cover_their_meshes() {
    let skinned = Primitive { influences: [0, 1, 2].map(Influences::rigid).into(), ..primitive(3) };
    let mut model = model_with(vec![
        skinned,
        Primitive::default(),
        primitive(4),
        Primitive { indices: vec![], ..primitive(3) },
    ]);
    model.meshes.insert(0, Mesh::default());
    let node = |mesh, skin, x| Node { mesh, skin, rest: moved(x), ..Node::default() };
    model.nodes = vec![node(Some(1), Some(1), 1.0), node(Some(1), Some(1), 2.0), node(Some(0), Some(0), 3.0)];
    model.nodes.extend([node(None, Some(1), 4.0), node(Some(1), None, 5.0)]);
    let joint = |node, x| Joint { node, joint_from_mesh: moved(x).to_affine() };
    model.skins = vec![
        Skin::default(),
        Skin { joints: vec![joint(2, 0.1), joint(3, 0.2), joint(2, 0.3)], ..Skin::default() },
    ];

    let copy = round_trip(&model);
    for skin in &copy.skins {
        let nodes: std::collections::HashSet<usize> = skin.joints.iter().map(|joint| joint.node).collect();
        assert!(nodes.len() == skin.joints.len() && !nodes.is_empty());
        assert!(nodes.iter().all(|&node| copy.ancestors(node).last() == Some(copy.nodes.len() - 1)));
    }
    for node in copy.nodes.iter().filter(|node| node.skin.is_some()) {
        assert!(copy.meshes[node.mesh.unwrap()].primitives.iter().all(|part| !part.influences.is_empty()));
    }
}

#[test]
fn clips_keep_their_places_durations_and_jumps() {
    use Interpolation::{CubicSpline, Linear, Step};
    let mut model = model_with(vec![primitive(3)]);
    model.nodes[0].rest = moved(1.0);
    model.clips.push(Clip { name: "empty".into(), duration: 1.5, tracks: Vec::new() });
    let key_times: [&[f32]; 6] =
        [&[0.5], &[0., 0., 1., 1., 1., 2.], &[0.25, 1.], &[-1., 0.5, 3.], &[-2., -1.], &[3., 4.]];
    for times in key_times {
        for interpolation in [Step, Linear, CubicSpline] {
            for (property, duration) in
                [(Property::Rotation, 2.0), (Property::Translation, 2.0), (Property::Scale, 0.0)]
            {
                let tracks =
                    vec![track(property, Linear, &[0.0, 1.0]), track(property, interpolation, times)];
                model.clips.push(Clip { name: format!("{times:?} {interpolation:?}"), duration, tracks });
            }
        }
    }
    for clip in round_trip(&model).clips {
        let [track] = &clip.tracks[..] else { panic!("{} has {} tracks", clip.name, clip.tracks.len()) };
        assert!(track.times[0] >= 0.0 && track.times.is_sorted_by(|a, b| a < b), "{:?}", track.times);
        assert!(track.times.len() > 1 || track.interpolation != CubicSpline);
    }
}

#[test]
fn tracks_share_equal_times() {
    let tracks =
        [Property::Rotation, Property::Translation].map(|p| track(p, Interpolation::Linear, &[0.0, 1.0]));
    let model = Model {
        clips: vec![Clip { duration: 1.0, tracks: tracks.into(), ..Clip::default() }],
        ..model_with(vec![])
    };
    assert_eq!(json_of(&model)["accessors"].as_array().unwrap().len(), 3);
}

fn image(pixels: &[[u8; 4]]) -> Image {
    Image { name: "paint".into(), width: pixels.len() as u32, height: 1, pixels: pixels.to_vec().into() }
}

#[test]
fn materials_come_back_as_they_were() {
    let image_from_uv =
        Affine2::from_scale_angle_translation(Vec2::new(2.0, -3.0), 0.5, Vec2::new(0.25, 1.0));
    let odd = Map { uv_set: 1, wrap: [Wrap::Clamp, Wrap::Mirror], nearest: true, ..Map::new(1) };
    let material = Material {
        name: "lamp".into(),
        base_color: Vec4::new(0.1, 0.2, 0.3, 0.4),
        emissive: Vec3::new(4.0, 2.0, 0.0),
        normal_scale: 2.0,
        occlusion_strength: 0.5,
        alpha: AlphaMode::Mask { cutoff: 0.3 },
        double_sided: true,
        maps: [Map::new(0), odd, Map::new(1), odd, Map { image_from_uv, ..Map::new(0) }].map(Some),
        ..Material::default()
    };
    let mut model = model_with(vec![Primitive { material: Some(1), ..primitive(3) }]);
    model.materials =
        vec![Material { alpha: AlphaMode::Blend, unlit: true, ..Material::default() }, material];
    model.images = vec![image(&[[1, 2, 3, 4], [5, 6, 7, 8]]), image(&[[9, 8, 7, 255]])];

    let mut copy = round_trip(&model);
    let emissive = copy.materials[1].maps[MapKind::Emissive as usize].as_mut().unwrap();
    assert!(std::mem::replace(&mut emissive.image_from_uv, image_from_uv).abs_diff_eq(image_from_uv, 1e-6));
    assert_eq!((&copy.materials, &copy.images), (&model.materials, &model.images));
    assert!(copy.meshes[0].primitives[0].uv_sets.iter().all(|uvs| uvs.len() == 3), "maps need their UV sets");
    assert_eq!(json_of(&model)["extensionsUsed"].as_array().unwrap().len(), 3);
}

#[test]
fn an_opacity_map_becomes_alpha() {
    let mut model = model_with(vec![primitive(3)]);
    model.images = vec![image(&[[10, 20, 30, 128]]), image(&[[255, 0, 0, 255], [51, 0, 0, 255]])];
    let plain = Material { opacity_map: Some(Map::new(1)), ..Material::default() };
    let mut painted = plain.clone();
    painted.maps[MapKind::BaseColor as usize] = Some(Map::new(0));
    model.materials = vec![plain, painted.clone(), painted];
    let pixels: Vec<_> = round_trip(&model).images.into_iter().map(|image| image.pixels.to_vec()).collect();
    assert_eq!(pixels, [[[255; 4], [255, 255, 255, 51]], [[10, 20, 30, 128], [10, 20, 30, 26]]]);
}
