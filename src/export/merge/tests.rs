use glam::{Affine2, Affine3A, Vec3, vec2, vec3, vec4};

use super::*;
use crate::assets::assemble::fixtures::*;
use crate::assets::atlas::{self, Textures};
use crate::model::{Image, Map, Pose, Transform, Wrap};

fn merge_all(model: &Model, page_side: u32) -> Model {
    let nodes: Vec<usize> = model.mesh_nodes().map(|found| found.0).collect();
    let merged = merge_on_pages(model, &nodes, page_side);
    merged.validate().unwrap();
    assert_eq!((merged.mesh_nodes().count(), merged.skins.len()), (1, 1));
    merged
}

/// A body, a coat with another bind pose, and props: still, mirrored, animated and on no bone.
fn outfit() -> Model {
    let mut model = BIPED.dancing();
    let body = model.nodes.len() - 1;
    model.nodes.push(Node { name: "coat".into(), mesh: Some(1), skin: Some(1), ..Default::default() });
    model.meshes.push(model.meshes[0].clone());
    model.skins.push(model.skins[0].clone());
    model.skins[1].joints[4].joint_from_mesh *= Affine3A::from_rotation_z(0.3);
    let hat = add_prop(&mut model, "hat", Some(3), askew(), triangle());
    add_prop(
        &mut model,
        "plume",
        Some(hat),
        Transform { scale: vec3(-1.0, 1.0, 2.0), ..askew() },
        triangle(),
    );
    let yoyo = add_prop(&mut model, "yoyo", Some(6), askew(), triangle());
    add_prop(&mut model, "rock", None, askew(), triangle());
    for (node, name, default) in
        [(body, "jaw", 0.2), (body, "puff", 0.0), (hat, "puff", 1.0), (hat, "jaw", 0.2)]
    {
        add_target(&mut model, node, name, u32::from(name == "jaw"), default);
    }
    model.clips[0].tracks.extend([
        translations(yoyo, &[0.0, 1.0], &[Vec3::ZERO, Vec3::Y]),
        weights(body, &[0.0, 1.0], &[0.0, 0.3, 1.0, 0.6]),
        weights(hat, &[0.0, 1.0], &[1.0, 0.0, 0.0, 1.0]),
    ]);
    model
}

#[test]
fn merged_equals_unmerged_vertex_for_vertex() {
    let model = outfit();
    let merged = merge_all(&model, PAGE_SIDE);
    assert_eq!((merged.meshes[0].primitives.len(), merged.materials.len(), merged.images.len()), (1, 1, 0));
    assert_same_vertices(&Pose::rest(&merged).deform(&merged), &Pose::rest(&model).deform(&model));
    for time in TIMES {
        assert_same_vertices(&posed(&merged, time), &posed(&model, time));
    }
    assert_eq!(merged.meshes[0].target_names, ["jaw", "puff", "hat.puff"]);
}

#[test]
fn the_skin_lists_each_node_once_under_one_root() {
    let merged = merge_all(&outfit(), PAGE_SIDE);
    let mut nodes: Vec<usize> = merged.skins[0].joints.iter().map(|joint| joint.node).collect();
    assert!(nodes.iter().all(|&node| merged.ancestors(node).last() == merged.ancestors(0).last()));
    // The body's 17 joints, one for the coat's different bind matrix, the yoyo and the rock.
    assert_eq!(nodes.len(), 20);
    nodes.sort_unstable();
    assert!(nodes.is_sorted_by(|a, b| a < b));
}

#[test]
fn vertices_come_in_the_order_of_the_nodes_and_mirrored_ones_face_outward() {
    let model = outfit();
    let body = bone(&model, "body");
    let plume = bone(&model, "plume");
    let merged = merge(&model, &[plume, body]);
    let ours = posed(&merged, 0.5);
    let theirs = posed(&model, 0.5);
    assert_same_vertices(&ours, &[theirs[3].clone(), theirs[0].clone()]);
    let [a, b, c] =
        [0, 1, 2].map(|corner| ours[0].positions[merged.meshes[0].primitives[0].indices[corner] as usize]);
    assert_near((b - a).cross(c - a).normalize(), ours[0].normals[0]);
}

/// A unit square in the plane `z = layer`, with UVs over `uvs`, for each material.
fn squares(images: Vec<Image>, materials: Vec<(Material, [f32; 2])>) -> Model {
    let mut model = Model { images, ..Default::default() };
    for (layer, (material, [low, high])) in materials.into_iter().enumerate() {
        let corners = [vec2(0.0, 0.0), vec2(1.0, 0.0), vec2(1.0, 1.0), vec2(0.0, 1.0)];
        let square = Primitive {
            positions: corners.map(|corner| corner.extend(layer as f32)).to_vec(),
            normals: vec![Vec3::Z; 4],
            uv_sets: [
                corners.map(|it| it * (high - low) + low).to_vec(),
                corners.map(|it| it * 0.5).to_vec(),
            ],
            colors: vec![vec4(1.0, 0.5, 1.0, 1.0); 4],
            indices: vec![0, 1, 2, 0, 2, 3],
            material: Some(layer),
            ..Default::default()
        };
        add_prop(&mut model, "square", None, Transform::IDENTITY, square);
        model.materials.push(material);
    }
    model
}

/// The shading inputs at `point`, as glTF defines them. A masked alpha is divided by its cutoff.
fn surface_at(model: &Model, textures: &Textures, point: Vec3) -> [Vec4; 4] {
    let primitives = model.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut triangles =
        primitives.flat_map(|it| it.indices.as_chunks::<3>().0.iter().map(move |corners| (it, corners)));
    let hit = triangles.find_map(|(primitive, corners)| {
        let [a, b, c] = corners.map(|corner| primitive.positions[corner as usize] - point);
        let areas = vec3(b.cross(c).z, c.cross(a).z, a.cross(b).z);
        let inside = a.z.abs() < 0.1 && areas.min_element() >= 0.0 && areas.element_sum() > 0.0;
        inside.then(|| (primitive, corners.map(|corner| corner as usize), areas / areas.element_sum()))
    });
    let (primitive, corners, weights) = hit.expect("a triangle covers the point");
    let index = primitive.material.unwrap();
    let material = &model.materials[index];
    let texel = |kind: MapKind| {
        let uvs = &primitive.uv_sets[textures.materials[index].maps[kind as usize]?.map.uv_set];
        atlas::sample(textures, index, kind, (0..3).map(|it| uvs[corners[it]] * weights[it]).sum(), 0.0)
    };
    let [color, _, metal_rough, occlusion, emissive] =
        MapKind::ALL.map(|kind| texel(kind).unwrap_or(Vec4::ONE));
    let mut color = color * material.base_color * primitive.colors[corners[0]];
    if let AlphaMode::Mask { cutoff } = material.alpha {
        color.w /= cutoff;
    }
    let normal = texel(MapKind::Normal).map_or(Vec3::Z, |it| it.truncate() * 2.0 - 1.0);
    [
        color,
        (normal * vec3(material.normal_scale, material.normal_scale, 1.0)).normalize().extend(0.0),
        metal_rough * vec4(0.0, material.roughness, material.metallic, 0.0),
        (emissive.truncate() * material.emissive)
            .extend(1.0 + (occlusion.x - 1.0) * material.occlusion_strength),
    ]
}

/// Compares the triangles' centres and a grid of points, within the rounding of baked bytes.
#[track_caller]
fn assert_looks_the_same(merged: &Model, model: &Model) {
    let textures = [merged, model].map(|it| atlas::pack(&it.materials, &it.images, false, PAGE_SIDE));
    let grid = (0..121).map(|it| vec2((it % 11) as f32 * 0.0987 + 0.004, (it / 11) as f32 * 0.0976 + 0.011));
    for point in grid.chain([vec2(2.0, 1.0) / 3.0, vec2(1.0, 2.0) / 3.0]) {
        for point in (0..model.meshes.len()).map(|layer| point.extend(layer as f32)) {
            let ours = surface_at(merged, &textures[0], point);
            let theirs = surface_at(model, &textures[1], point);
            let same = ours.iter().zip(theirs).all(|(ours, theirs)| ours.abs_diff_eq(theirs, 0.015));
            assert!(same, "at {point}: {ours:?}, expected {theirs:?}");
        }
    }
}

fn colored(map: Map) -> Material {
    Material { maps: [Some(map), None, None, None, None], ..Default::default() }
}

#[test]
fn maps_and_factors_of_a_class_become_one_material_that_looks_the_same() {
    let bumps = image(32, 32, |x, y| {
        let normal = vec3((x as f32 * 0.196).sin() * 0.4, (y as f32 * 0.196).cos() * 0.4, 1.0).normalize();
        (normal.extend(1.0) * 127.5 + 128.0).to_array().map(|it| it as u8)
    });
    let everything = Material {
        base_color: vec4(0.9, 0.5, 0.2, 1.0),
        metallic: 0.7,
        roughness: 0.4,
        emissive: vec3(0.2, 0.0, 1.0),
        normal_scale: 0.5,
        occlusion_strength: 0.6,
        maps: [0, 1, 2, 2, 0].map(|image| Some(Map::new(image))),
        ..Default::default()
    };
    let image_from_uv = Affine2::from_scale_angle_translation(vec2(2.0, 0.5), 0.4, vec2(0.3, 0.1));
    let materials = vec![
        (everything, [-0.5, 1.5]),
        (
            Material { base_color: vec4(0.1, 0.2, 0.3, 1.0), emissive: Vec3::X, ..Default::default() },
            [0.0, 1.0],
        ),
        (colored(Map { image_from_uv, uv_set: 1, ..Map::new(3) }), [0.0, 1.0]),
        (Material { base_color: Vec4::splat(0.5), ..colored(Map::new(3)) }, [0.2, 0.4]),
    ];
    let model = squares(vec![noise(32, 32, 0), bumps, noise(32, 32, 1), noise(21, 13, 2)], materials);
    let merged = merge_all(&model, PAGE_SIDE);
    assert_eq!(
        (merged.materials.len(), merged.images.len(), merged.meshes[0].primitives[0].positions.len()),
        (1, 5, 16)
    );
    assert_looks_the_same(&merged, &model);
}

#[test]
fn uvs_that_reach_far_are_cut_at_the_texture_s_edges() {
    let wraps = [[Wrap::Repeat; 2], [Wrap::Mirror, Wrap::Clamp], [Wrap::Clamp, Wrap::Mirror]];
    let materials = wraps.map(|wrap| (colored(Map { wrap, ..Map::new(0) }), [-7.3, 12.0]));
    let mut model = squares(vec![noise(40, 40, 0)], materials.to_vec());
    add_target(&mut model, 0, "lift", 2, 1.0);
    let merged = merge_all(&model, PAGE_SIDE);
    let [primitive] = &merged.meshes[0].primitives[..] else { panic!("more than one primitive") };
    assert!(primitive.positions.len() > 400 && merged.images[0].pixels.len() < 256 * 256);
    assert_looks_the_same(&merged, &model);
    // The corner at (1, 1) has a barycentric weight of min(x, y) in both of the square's triangles.
    for (rest, lifted) in primitive.positions.iter().zip(&Pose::rest(&merged).deform(&merged)[0].positions) {
        let share = if rest.z < 0.5 { rest.x.min(rest.y) } else { 0.0 };
        assert_near(*lifted, rest + vec3(0.1, 0.2, 0.3) * share);
    }
}

#[test]
fn each_class_gets_a_primitive_and_cutoffs_need_none() {
    let masked = |cutoff| Material {
        alpha: AlphaMode::Mask { cutoff },
        opacity_map: Some(Map::new(1)),
        ..colored(Map::new(0))
    };
    let materials = [
        masked(0.8),
        Material { unlit: true, ..Default::default() },
        masked(0.4),
        Material { double_sided: true, ..Default::default() },
        Material { alpha: AlphaMode::Blend, base_color: Vec4::splat(0.5), ..Default::default() },
    ];
    let model = squares(vec![noise(8, 8, 0), noise(8, 8, 1)], materials.map(|it| (it, [0.0, 1.0])).to_vec());
    let merged = merge_all(&model, PAGE_SIDE);
    let names = merged.materials.iter().map(|material| material.name.as_str());
    assert!(names.eq(["masked", "opaque_unlit", "opaque_double_sided", "blended"]));
    assert_looks_the_same(&merged, &model);
}

#[test]
fn overflow_adds_a_primitive_and_shrinks_nothing() {
    let materials = (0..3).map(|image| (colored(Map::new(image)), [0.0, 1.0])).collect();
    let model = squares(vec![noise(96, 32, 0), noise(96, 32, 1), noise(96, 32, 2)], materials);
    let merged = merge_all(&model, 128);
    assert_eq!(merged.meshes[0].primitives.len(), 2);
    assert_looks_the_same(&merged, &model);
}

#[test]
fn a_map_on_the_second_uv_set_gets_a_layout_of_its_own() {
    let occluded = |uv_set| {
        let mut material = colored(Map::new(0));
        material.maps[MapKind::Occlusion as usize] = Some(Map { uv_set, ..Map::new(1) });
        material
    };
    let materials =
        vec![(occluded(1), [0.0, 20.0]), (occluded(0), [0.0, 1.0]), (Material::default(), [0.0, 1.0])];
    let model = squares(vec![noise(32, 32, 0), noise(12, 12, 1)], materials);
    let merged = merge_all(&model, PAGE_SIDE);
    assert_eq!((merged.meshes[0].primitives.len(), merged.repairs.len()), (1, 0));
    assert_looks_the_same(&merged, &model);
}

#[test]
fn a_material_that_repeats_without_end_stays_as_it_is() {
    let materials = [1.0, 1e3].map(|repeats| (colored(Map::new(0)), [0.0, repeats]));
    let model = squares(vec![noise(8, 8, 0)], materials.to_vec());
    let merged = merge_all(&model, PAGE_SIDE);
    assert_eq!((merged.meshes[0].primitives.len(), merged.repairs.len()), (2, 1));
    assert_looks_the_same(&merged, &model);
}

#[test]
fn a_part_without_normals_stays_flat_shaded() {
    let mut model = BIPED.build();
    let positions = vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
    let fold = Primitive { positions, indices: vec![0, 1, 2, 0, 3, 1], ..Default::default() };
    add_prop(&mut model, "fold", None, Transform::IDENTITY, fold);
    let merged = merge_all(&model, PAGE_SIDE);
    let primitive = &merged.meshes[0].primitives[0];
    let normals = primitive.indices.iter().rev().take(6).map(|&index| primitive.normals[index as usize]);
    assert!(normals.eq([Vec3::Y, Vec3::Y, Vec3::Y, Vec3::Z, Vec3::Z, Vec3::Z]));
}
