use std::path::Path;

use super::*;
use crate::assets::random_model::random_model;
use crate::assets::{CharacterAsset, LimbPlan, assemble, bake};
use crate::model::{Image, Map, MapKind, Material, Pose};
use crate::triangle_tree::TriangleTree;

fn citizen() -> BakeInput {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/cast/citizen.glb");
    BakeInput::new("citizen", crate::import::load(&path).unwrap())
}

#[track_caller]
fn capped(input: &BakeInput, caps: Caps) -> BakeInput {
    let mut input = input.clone();
    apply(&mut input, caps, &[]).unwrap_or_else(|(key, error)| panic!("{key}: {error}"));
    input.model.validate().unwrap();
    input
}

fn baked(input: &BakeInput) -> CharacterAsset {
    bake(BakeInput { simplify: false, ..input.clone() }, &mut Default::default()).unwrap().0
}

fn clip(model: &Model, name: &str) -> usize {
    model.clips.iter().position(|clip| clip.name == name).unwrap()
}

fn positions(model: &Model, at: Option<(usize, f32)>) -> Vec<Vec3> {
    Pose::at(model, at).deform(model).into_iter().flat_map(|primitive| primitive.positions).collect()
}

fn farthest(a: &Model, b: &Model, at: Option<(usize, f32)>) -> f32 {
    let [a, b] = [a, b].map(|model| positions(model, at));
    assert_eq!(a.len(), b.len());
    a.iter().zip(&b).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}

#[test]
fn caps_that_a_model_is_within_change_no_vertex() {
    let whole = citizen();
    let many = Some(1_000_000);
    let caps = Caps {
        joints: many,
        triangles: many,
        influences: many,
        morphs: many,
        texture_size: many,
        lod: Some(0),
    };
    let same = capped(&whole, caps);
    assert_eq!(farthest(&whole.model, &same.model, Some((clip(&whole.model, "Run"), 0.2))), 0.0);
    assert_eq!(same.model.images, whole.model.images);
}

#[test]
fn fewer_joints_keep_the_rest_pose_of_any_rig() {
    let mut cut = 0;
    for seed in 0..30 {
        let whole = BakeInput::new("random", random_model(seed));
        let max = baked(&whole).lods[0].skeleton.joints * 2 / 3;
        let mut input = whole.clone();
        if let Err((_, error)) = apply(&mut input, Caps { joints: Some(max), ..Caps::default() }, &[]) {
            assert!(error.to_string().contains("needs at least"), "{error}");
            continue;
        }
        input.model.validate().unwrap();
        let asset = baked(&input);
        assert!(asset.lods[0].skeleton.joints <= max, "seed {seed}");
        assert!(farthest(&whole.model, &input.model, None) < 1e-4 * asset.bounds.size(), "seed {seed}");
        cut += 1;
    }
    assert!(cut >= 10, "{cut}");
}

#[test]
fn the_joints_that_go_are_those_that_matter_least_and_take_their_palette_entries_along() {
    let whole = citizen();
    let all = baked(&whole).lods[0].skeleton.joints;
    let run = Some((clip(&whole.model, "Run"), 0.2));
    let errors = [all - 3, all / 2, 3].map(|max| {
        let input = capped(&whole, Caps { joints: Some(max), ..Caps::default() });
        let skeleton = &baked(&input).lods[0].skeleton;
        assert!(skeleton.joints == max && skeleton.palette_len <= max, "{skeleton:?}");
        farthest(&whole.model, &input.model, run)
    });
    assert!(errors.is_sorted() && errors[0] * 3.0 < errors[1], "{errors:?}");
}

#[test]
fn a_limb_of_ik_stays_whole_or_goes_whole() {
    let mut whole = citizen();
    let nodes = ["LeftUpperArm", "LeftLowerArm", "LeftHand"]
        .map(|name| assemble::find_bone(&whole.model, name).unwrap());
    whole.limbs.push(LimbPlan { nodes, bend_in_model: None });
    let mut kept = Vec::new();
    for max in 2..baked(&whole).lods[0].skeleton.joints {
        let asset = baked(&capped(&whole, Caps { joints: Some(max), ..Caps::default() }));
        let posed = asset.lods[0].skeleton.joints;
        assert!(posed <= max);
        kept.push(nodes.iter().filter(|&&node| asset.anchors[node].joint < posed).count());
    }
    kept.dedup();
    assert_eq!(kept, [0, 3]);
}

#[test]
fn fewer_triangles_stay_near_the_surface_in_motion() {
    let whole = citizen();
    let original = baked(&whole);
    let max = original.lods[0].max_triangles / 3;
    let input = capped(&whole, Caps { triangles: Some(max), ..Caps::default() });
    let asset = baked(&input);
    assert!((max * 9 / 10..=max).contains(&asset.lods[0].max_triangles), "{}", asset.lods[0].max_triangles);
    assert_eq!(asset.bounds.rest, original.bounds.rest, "crowds are spaced by it");

    let at = Some((clip(&whole.model, "Run"), 0.2));
    let model = &input.model;
    let triangles = Pose::at(model, at).deform(model).into_iter().flat_map(|posed| {
        let indices =
            &model.meshes[model.nodes[posed.node].mesh.unwrap()].primitives[posed.primitive].indices;
        Vec::from_iter(
            indices.as_chunks().0.iter().map(|corners| corners.map(|it| posed.positions[it as usize])),
        )
    });
    let tree = TriangleTree::new(triangles.collect());
    let error =
        positions(&whole.model, at).into_iter().map(|point| tree.distance_to(point)).fold(0.0, f32::max);
    assert!(error < 0.03 * original.bounds.size(), "{error}");
}

#[test]
fn influences_are_cut_to_the_strongest() {
    let whole = citizen();
    assert!(baked(&whole).lods[0].influences > 1);
    let input = capped(&whole, Caps { influences: Some(1), ..Caps::default() });
    assert_eq!(baked(&input).lods[0].influences, 1);
    let strongest = |model: &Model| {
        let primitives = model.mesh_nodes().flat_map(|(.., mesh)| &mesh.primitives);
        Vec::from_iter(primitives.flat_map(|primitive| &primitive.influences).map(|vertex| vertex.joints[0]))
    };
    assert_eq!(strongest(&input.model), strongest(&whole.model));
}

#[test]
fn the_morphs_in_use_stay_and_the_others_keep_their_names() {
    let mut whole = citizen();
    whole.held_morphs = vec![("slim".into(), 5.0)];
    let mut input = whole.clone();
    apply(&mut input, Caps { morphs: Some(2), ..Caps::default() }, &["heavy".into()]).unwrap();
    input.model.validate().unwrap();
    let [original, asset] = [&whole, &input].map(baked);
    let names = |asset: &CharacterAsset| Vec::from_iter(asset.morphs.iter().map(|morph| morph.name.clone()));
    assert_eq!(names(&asset), names(&original));
    let working = asset.morphs.iter().filter(|morph| morph.moves());
    let mut working = Vec::from_iter(working.map(|morph| morph.name.as_str()));
    working.sort_unstable();
    assert_eq!(working, ["heavy", "slim"]);
}

#[test]
fn a_morph_that_goes_stays_at_its_default_weight_and_one_that_stays_keeps_its_curves() {
    for seed in 0..20 {
        let whole = BakeInput::new("random", random_model(seed));
        for max in [0, 1] {
            let input = capped(&whole, Caps { morphs: Some(max), ..Caps::default() });
            let mut expected = Pose::at(&whole.model, Some((0, 0.3)));
            for (index, node, mesh) in whole.model.mesh_nodes() {
                let kept = &input.model.meshes[input.model.nodes[index].mesh.unwrap()];
                let kept = Vec::from_iter(crate::assets::Morph::names_in(kept));
                let names = crate::assets::Morph::names_in(mesh).enumerate();
                for (target, _) in names.filter(|(_, name)| !kept.contains(name)) {
                    expected.weights[index][target] = node.weights[target];
                }
            }
            let expected =
                expected.deform(&whole.model).into_iter().flat_map(|primitive| primitive.positions);
            let found = positions(&input.model, Some((0, 0.3)));
            assert!(expected.zip(found).all(|(a, b)| a.distance(b) < 1e-4), "seed {seed}");
        }
    }
}

#[test]
fn images_are_halved_in_linear_light_until_they_fit() {
    let mut model = random_model(0);
    let stripes = |name: &str| Image {
        name: name.into(),
        width: 64,
        height: 16,
        pixels: (0..64 * 16).map(|pixel| if pixel % 2 == 0 { [0, 0, 0, 255] } else { [255; 4] }).collect(),
    };
    model.images = vec![stripes("color"), stripes("opacity")];
    model.materials = vec![Material { opacity_map: Some(Map::new(1)), ..Material::default() }];
    model.materials[0].maps[MapKind::BaseColor as usize] = Some(Map::new(0));
    let input = capped(&BakeInput::new("striped", model), Caps { texture_size: Some(20), ..Caps::default() });
    let found = input.model.images.iter().map(|image| (image.width, image.height, image.pixels[5][0]));
    assert_eq!(Vec::from_iter(found), [(16, 4, 188), (16, 4, 128)]);
}

#[test]
fn a_forced_level_has_the_counts_of_that_level() {
    let whole = citizen();
    let levels = bake(whole.clone(), &mut Default::default()).unwrap().0.lods;
    for level in [2, levels.len() - 2] {
        let expected = &levels[level];
        let found = &baked(&capped(&whole, Caps { lod: Some(level), ..Caps::default() })).lods[0];
        assert!(
            (expected.max_triangles * 3 / 4..=expected.max_triangles).contains(&found.max_triangles),
            "{level}"
        );
        assert!(found.skeleton.joints <= expected.skeleton.joints && found.influences <= expected.influences);
        assert_eq!(found.skeleton.morph_channels == 0, expected.skeleton.morph_channels == 0);
    }
}
