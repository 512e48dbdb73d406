//! Squares that face the camera, whose pixels are known in closed form.

use glam::{Affine2, Quat, Vec2, Vec3, Vec4, vec2, vec3};

use super::*;
use crate::assets::assemble::fixtures::{add_prop, image, noise};
use crate::model::{AlphaMode, Image, Map, MapKind, Material, Primitive, Transform, Wrap};
use crate::prepare::DebugView;

/// The unit square fills the picture. The sun shines straight at it, and nothing else does.
const STAGE: &str = r#"
    camera = { position = [0.5, 0.5, 10], look_at = [0.5, 0.5, 0], fov = 5.7248 }
    characters.squares.model = "0.glb"
    crowds = [{ count = 1 }]
    [render]
    sun = { azimuth = 0, elevation = 2, color = '#ffffff' }
    sky = { zenith = '#0000ff', horizon = '#0000ff', clouds = 0 }
    ambient = false
    shadows = false
    haze = false
    ground = false
    tone_mapping = false
    msaa = 1"#;
const SIDE: u32 = 64;
const SKY: [u8; 3] = [0, 0, 255];

fn square(material: usize) -> Primitive {
    let corners = [vec2(0.0, 0.0), vec2(1.0, 0.0), vec2(1.0, 1.0), vec2(0.0, 1.0)];
    Primitive {
        positions: corners.map(|corner| corner.extend(0.0)).into(),
        normals: vec![Vec3::Z; 4],
        uv_sets: [corners.map(|corner| vec2(corner.x, 1.0 - corner.y)).into(), Vec::new()],
        indices: vec![0, 1, 2, 0, 2, 3],
        material: Some(material),
        ..Primitive::default()
    }
}

fn model(material: Material, images: Vec<Image>, rest: Transform, primitive: Primitive) -> Model {
    let mut model = Model { materials: vec![material], images, ..Model::default() };
    add_prop(&mut model, "square", None, rest, primitive);
    model
}

fn flat(material: Material, images: Vec<Image>) -> Model {
    model(material, images, Transform::IDENTITY, square(0))
}

fn mapped(kind: MapKind, map: Map, material: Material) -> Material {
    let mut maps = material.maps;
    maps[kind as usize] = Some(map);
    Material { maps, ..material }
}

fn unlit() -> Material {
    Material { unlit: true, ..Material::default() }
}

fn draw(gpu: &Gpu, model: &Model, view: DebugView, settings: &[&str]) -> RgbaImage {
    let options = Options::default().size(SIDE, SIDE).no_shortcuts();
    let options = settings.iter().fold(options, |options, setting| options.set(*setting));
    let mut engine = scene_of(std::slice::from_ref(model), STAGE, &options);
    engine.set_debug_view(view).unwrap();
    picture(gpu, &mut engine, 1)
}

/// Checks the pixels at a quarter and at three quarters of the way across.
#[track_caller]
fn assert_halves(model: &Model, view: DebugView, expected: [[u8; 3]; 2]) {
    for gpu in gpus().iter() {
        let picture = draw(gpu, model, view.clone(), &[]);
        for (x, expected) in [SIDE / 4, SIDE * 3 / 4].into_iter().zip(expected) {
            let found = picture.get_pixel(x, SIDE / 2);
            let is_near = (0..3).all(|channel| found[channel].abs_diff(expected[channel]) <= 2);
            assert!(is_near, "{}: {found:?} at {x}, not {expected:?}", Gpu::describe(&gpu.adapter));
        }
    }
}

fn halves(left: [u8; 4], right: [u8; 4]) -> Vec<Image> {
    vec![image(16, 16, |x, _| if x < 8 { left } else { right })]
}

/// How the normals view shows a direction.
fn shown(normal: Vec3) -> [u8; 3] {
    (normal.normalize() * 127.5 + 127.5).round().to_array().map(|level| level as u8)
}

#[test]
fn an_unlit_texture_comes_out_as_it_went_in() {
    let material = mapped(MapKind::BaseColor, Map::new(0), unlit());
    let images = halves([200, 100, 30, 255], [10, 128, 250, 255]);
    assert_halves(&flat(material, images), DebugView::Shaded, [[200, 100, 30], [10, 128, 250]]);
}

#[test]
fn base_and_vertex_colours_multiply_in_linear_light() {
    let material = Material { base_color: Vec4::new(0.5, 1.0, 0.0, 1.0), ..unlit() };
    let primitive = Primitive { colors: vec![Vec4::new(0.5, 0.5, 1.0, 1.0); 4], ..square(0) };
    assert_halves(
        &model(material, Vec::new(), Transform::IDENTITY, primitive),
        DebugView::Shaded,
        [[137, 188, 0]; 2],
    );
}

#[test]
fn texture_transforms_and_wrap_modes_apply() {
    let (dark, light) = ([20, 20, 20], [220, 220, 220]);
    let shifted = Affine2::from_translation(Vec2::X);
    for (wrap, expected) in
        [(Wrap::Repeat, [dark, light]), (Wrap::Clamp, [light; 2]), (Wrap::Mirror, [light, dark])]
    {
        let map = Map { image_from_uv: shifted, wrap: [wrap; 2], ..Map::new(0) };
        let images = halves([20, 20, 20, 255], [220, 220, 220, 255]);
        assert_halves(&flat(mapped(MapKind::BaseColor, map, unlit()), images), DebugView::Shaded, expected);
    }
}

#[test]
fn a_mask_cuts_and_a_blend_mixes() {
    let red = |alpha| mapped(MapKind::BaseColor, Map::new(0), Material { alpha, ..unlit() });
    let images = || halves([255, 0, 0, 255], [255, 0, 0, 64]);
    assert_halves(&flat(red(AlphaMode::Opaque), images()), DebugView::Shaded, [[255, 0, 0]; 2]);
    assert_halves(
        &flat(red(AlphaMode::Mask { cutoff: 0.5 }), images()),
        DebugView::Shaded,
        [[255, 0, 0], SKY],
    );
    assert_halves(&flat(red(AlphaMode::Blend), images()), DebugView::Shaded, [[255, 0, 0], [137, 0, 225]]);
}

#[test]
fn an_emissive_map_glows_without_light() {
    let black_metal =
        Material { base_color: Vec4::W, metallic: 1.0, emissive: Vec3::ONE, ..Material::default() };
    let images = halves([90, 180, 0, 255], [0, 0, 0, 255]);
    let model = flat(mapped(MapKind::Emissive, Map::new(0), black_metal), images);
    assert_halves(&model, DebugView::Shaded, [[90, 180, 0], [0, 0, 0]]);
}

#[test]
fn a_metal_roughness_map_picks_the_shading() {
    // Head on and fully rough: a dielectric gives 0.96 of its colour and 0.01, a metal a quarter of it.
    let grey = Material {
        base_color: Vec3::splat(0.5).extend(1.0),
        metallic: 1.0,
        roughness: 1.0,
        ..Material::default()
    };
    let images = halves([0, 255, 0, 255], [0, 255, 255, 255]);
    assert_halves(
        &flat(mapped(MapKind::MetalRough, Map::new(0), grey), images),
        DebugView::Shaded,
        [[186; 3], [99; 3]],
    );
}

#[test]
fn an_occlusion_map_darkens_ambient_light_alone() {
    let model =
        flat(mapped(MapKind::Occlusion, Map::new(0), Material::default()), halves([255; 4], [0, 0, 0, 255]));
    for gpu in gpus().iter() {
        let sunlit = draw(gpu, &model, DebugView::Shaded, &[]);
        assert_eq!(sunlit.get_pixel(SIDE / 4, 9), sunlit.get_pixel(SIDE * 3 / 4, 9));
        let shaded = draw(gpu, &model, DebugView::Shaded, &["render.sun=false", "render.ambient=true"]);
        assert!(shaded.get_pixel(SIDE / 4, 9)[0] > 100 && shaded.get_pixel(SIDE * 3 / 4, 9)[0] == 0);
    }
}

#[test]
fn only_a_double_sided_face_shows_from_behind_and_a_mirrored_one_faces_outward() {
    let turned = Transform {
        translation: Vec3::X,
        rotation: Quat::from_rotation_y(180f32.to_radians()),
        ..Transform::IDENTITY
    };
    let mirrored = Transform { translation: Vec3::X, scale: vec3(-1.0, 1.0, 1.0), ..Transform::IDENTITY };
    for (rest, double_sided, expected) in
        [(turned, false, SKY), (turned, true, shown(Vec3::Z)), (mirrored, false, shown(Vec3::Z))]
    {
        let material = Material { double_sided, ..Material::default() };
        assert_halves(&model(material, Vec::new(), rest, square(0)), DebugView::Normals, [expected; 2]);
    }
}

#[test]
fn a_normal_map_leans_the_right_way_under_mirrored_uvs_and_nodes() {
    let lean = vec3(0.48, 0.36, 0.8);
    let [r, g, b] = shown(lean);
    let images = || halves([r, g, b, 255], [r, g, b, 255]);
    let material = || mapped(MapKind::Normal, Map::new(0), Material::default());
    let mut flipped = square(0);
    flipped.uv_sets[0].iter_mut().for_each(|uv| uv.x = 1.0 - uv.x);
    let mirrored = Transform { translation: Vec3::X, scale: vec3(-1.0, 1.0, 3.0), ..Transform::IDENTITY };
    let leftward = lean.with_x(-lean.x);
    for (rest, primitive, expected) in [
        (Transform::IDENTITY, square(0), lean),
        (Transform::IDENTITY, flipped.clone(), leftward),
        (mirrored, square(0), leftward),
        (mirrored, flipped, lean),
    ] {
        assert_halves(
            &model(material(), images(), rest, primitive),
            DebugView::Normals,
            [shown(expected); 2],
        );
    }
}

#[test]
fn a_normal_stays_square_to_its_surface_under_ununiform_scale() {
    // The plane z = x, stretched to z = 3x.
    let mut slope = square(0);
    slope.positions.iter_mut().for_each(|position| position.z = position.x - 0.5);
    slope.normals = vec![vec3(-1.0, 0.0, 1.0).normalize(); 4];
    let rest = Transform { scale: vec3(1.0, 1.0, 3.0), ..Transform::IDENTITY };
    let model = model(Material::default(), Vec::new(), rest, slope);
    assert_halves(&model, DebugView::Normals, [shown(vec3(-3.0, 0.0, 1.0)); 2]);
}

#[test]
fn a_triangle_thinner_than_a_pixel_keeps_its_colours_under_msaa() {
    let mut sliver = square(0);
    sliver.colors = sliver.positions.iter().map(|corner| Vec4::new(1.0, 0.2 * corner.x, 0.0, 1.0)).collect();
    sliver.positions.iter_mut().for_each(|corner| corner.x = 0.4 + 0.2 * corner.y + 0.001 * corner.x);
    let model = model(unlit(), Vec::new(), Transform::IDENTITY, sliver);
    for gpu in gpus().iter() {
        let picture = draw(gpu, &model, DebugView::Shaded, &["render.msaa=4"]);
        let most = |channel: usize| picture.pixels().map(|pixel| pixel[channel]).max().unwrap();
        // One sample of four, with a green of at most 0.2.
        assert!(most(0) > 60 && most(1) <= 65, "{} and {}", most(0), most(1));
    }
}

/// Four squares with textures of their own: repeating, mirrored, normal-mapped, and none.
fn patchwork() -> Model {
    let tiled = |image, wrap| Map {
        image_from_uv: Affine2::from_scale(Vec2::splat(2.5)),
        wrap: [wrap; 2],
        ..Map::new(image)
    };
    let ripples = image(32, 32, |x, y| {
        let slope = |at: u32| (at as f32 * std::f32::consts::TAU / 32.0).sin() * 0.7;
        let [r, g, b] = shown(vec3(slope(x), slope(y), 1.0));
        [r, g, b, 255]
    });
    let colored = |image, wrap| mapped(MapKind::BaseColor, tiled(image, wrap), Material::default());
    let materials = vec![
        colored(0, Wrap::Repeat),
        colored(1, Wrap::Mirror),
        mapped(MapKind::Normal, tiled(2, Wrap::Repeat), colored(1, Wrap::Repeat)),
        Material { base_color: Vec4::new(0.2, 0.7, 0.1, 1.0), ..Material::default() },
    ];
    // A blotch fills a BC7 block in both mips that are read, since a block cannot hold four random colours.
    let blotches = |seed| {
        let cells = noise(2, 2, seed);
        image(16, 16, |x, y| cells.pixels[(y / 8 * 2 + x / 8) as usize])
    };
    let mut model = Model { materials, images: vec![blotches(1), blotches(2), ripples], ..Model::default() };
    for index in 0..4 {
        let translation = vec3((index % 2) as f32, (index / 2) as f32, 0.0) / 2.0;
        let rest = Transform { translation, scale: Vec3::splat(0.5), ..Transform::IDENTITY };
        add_prop(&mut model, "square", None, rest, square(index));
    }
    model
}

#[test]
fn an_atlas_gives_the_picture_that_separate_textures_do() {
    let model = patchwork();
    let draw_calls = |atlas: &str| {
        let mut engine =
            scene_of(std::slice::from_ref(&model), STAGE, &Options::default().no_shortcuts().set(atlas));
        run(&mut engine, 1);
        engine.counts().main.draw_calls
    };
    assert_eq!((draw_calls("render.atlas=true"), draw_calls("render.atlas=false")), (1, 3));
    for gpu in gpus().iter() {
        let separate = draw(gpu, &model, DebugView::Shaded, &["render.atlas=false"]);
        assert!(differing(&separate, &draw(gpu, &model, DebugView::Shaded, &[]), 4) < 0.002);
        assert!(
            differing(
                &separate,
                &draw(gpu, &model, DebugView::Shaded, &["render.compress_textures=true"]),
                12
            ) < 0.02
        );
    }
}

#[test]
fn blended_layers_are_drawn_from_the_inside_out_unless_their_queues_differ() {
    let half = |color: Vec3, double_sided| Material {
        base_color: color.extend(0.5),
        alpha: AlphaMode::Blend,
        double_sided,
        ..unlit()
    };
    // In one draw, and in two whose pipelines would be sorted either way.
    for sides in [[false, false], [false, true], [true, false]] {
        let mut layers = flat(half(Vec3::X, sides[0]), Vec::new());
        layers.materials.push(half(Vec3::Y, sides[1]));
        add_prop(
            &mut layers,
            "inner",
            None,
            Transform { translation: Vec3::Z * -0.1, ..Transform::IDENTITY },
            square(1),
        );
        assert_halves(&layers, DebugView::Shaded, [[188, 137, 137]; 2]);

        layers.materials[1].render_queue = 1;
        let (asset, _) =
            crate::assets::bake(crate::assets::BakeInput::new("it", layers), &mut Default::default())
                .unwrap();
        let first = asset.submeshes(0, 0).iter().min_by_key(|submesh| submesh.layer).unwrap();
        assert_eq!(
            asset.geometry.vertices[asset.geometry.indices[first.indices.start as usize] as usize].material,
            0
        );
    }
}

#[test]
fn strands_finer_than_a_pixel_keep_their_coverage() {
    let strands = image(1000, 8, |x, _| [255, 0, 0, if x % 7 < 2 { 255 } else { 0 }]);
    let hair = flat(
        mapped(
            MapKind::BaseColor,
            Map::new(0),
            Material { alpha: AlphaMode::Mask { cutoff: 0.5 }, ..unlit() },
        ),
        vec![strands],
    );
    for (gpu, msaa) in gpus().iter().flat_map(|gpu| [(gpu, "render.msaa=1"), (gpu, "render.msaa=4")]) {
        let picture = draw(gpu, &hair, DebugView::Shaded, &[msaa]);
        let red: f32 = picture.pixels().map(|pixel| crate::model::decode_srgb(pixel.0).x).sum();
        let coverage = red / (SIDE * SIDE) as f32;
        assert!(
            (coverage - 2.0 / 7.0).abs() < 0.05,
            "{coverage} with {msaa} on {}",
            Gpu::describe(&gpu.adapter)
        );
    }
}

#[test]
fn a_far_level_paints_a_covered_surface_in_the_colour_of_its_cover() {
    let mut dressed = flat(Material { base_color: Vec4::new(1.0, 0.0, 0.0, 1.0), ..unlit() }, Vec::new());
    dressed.materials.push(Material { base_color: Vec4::new(0.0, 1.0, 0.0, 1.0), ..unlit() });
    let mut coat = square(1);
    coat.positions.iter_mut().for_each(|position| position.z = 0.02);
    dressed.meshes[0].primitives.push(coat);
    let (asset, _) =
        crate::assets::bake(crate::assets::BakeInput::new("it", dressed), &mut Default::default()).unwrap();
    let far = &asset.submeshes(asset.lods.len() - 1, 0)[0].indices;
    assert!(!far.is_empty());
    for &index in &asset.geometry.indices[far.start as usize..far.end as usize] {
        assert_eq!(asset.geometry.vertices[index as usize].linear_color(), Vec4::new(0.0, 1.0, 0.0, 1.0));
    }
}
