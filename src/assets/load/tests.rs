use std::fs;
use std::path::Path;
use std::sync::atomic::Ordering;

use tempfile::TempDir;

use super::*;
use crate::assets::assemble::fixtures::noise;
use crate::assets::pages_of;
use crate::model::MapKind;

const CITIZEN: &str = "model = 'citizen.glb'
slots.body = 'citizen.glb#Body'
slots.top = ['citizen.glb#Top_Shirt', 'wardrobe.glb#Top_Stripes']
outfits = { plain = { top = 'Top_Shirt' }, striped = { top = 'Top_Stripes' } }
";

/// A folder of the cast's models and of the test's own files, with a cache for its loads.
struct Project {
    folder: TempDir,
    cache: Cache,
}

impl Project {
    fn new() -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap(), cache: Cache::default() };
        for name in ["citizen.glb", "wardrobe.glb", "dog.glb"] {
            let cast = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/cast");
            project.write(name, fs::read(cast.join(name)).unwrap());
        }
        project
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), contents).unwrap();
    }

    fn write_png(&self, name: &str, side: u32, seed: u32) {
        let pixels = noise(side, side, seed).pixels;
        let path = self.folder.path().join(name);
        image::save_buffer(path, pixels.as_flattened(), side, side, image::ColorType::Rgba8).unwrap();
    }

    /// Writes `NAME.obj` and `NAME.mtl`: a triangle for each of `images`.
    fn write_textured(&self, name: &str, images: &[&str]) {
        let mut obj = format!("mtllib {name}.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n");
        let mut mtl = String::new();
        for image in images {
            obj += &format!("usemtl {image}\nf 1/1 2/2 3/3\n");
            mtl += &format!("newmtl {image}\nmap_Kd {image}.png\n");
        }
        self.write(&format!("{name}.obj"), obj);
        self.write(&format!("{name}.mtl"), mtl);
    }

    fn load_through(&self, cache: &Cache, text: &str) -> Loaded {
        let scene = Scene::parse(&self.folder.path().join("scene.toml"), text, &[]);
        let settings = LoadSettings { simplify: true, ..LoadSettings::default() };
        scene.and_then(|scene| load(&scene, settings, cache)).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Also checks that it takes `bakes` bakes, and gives what a load without the cache gives.
    #[track_caller]
    fn load(&self, text: &str, bakes: usize) -> Loaded {
        let loaded = self.load_through(&self.cache, text);
        assert_eq!(self.cache.bakes.swap(0, Ordering::Relaxed), bakes);
        let fresh = self.load_through(&Cache::default(), text);
        assert_eq!((&loaded.files, &loaded.warnings), (&fresh.files, &fresh.warnings));
        assert!(loaded.assets.iter().map(content).eq(fresh.assets.iter().map(content)));
        loaded
    }

    /// Loads the kinds `k0`, `k1` and so on. Checks that each is what it would be in a scene of its own.
    #[track_caller]
    fn load_kinds(&self, kinds: &[String], bakes: usize) -> Vec<Arc<CharacterAsset>> {
        let tables = kinds.iter().enumerate().map(|(index, keys)| format!("[characters.k{index}]\n{keys}\n"));
        let tables: Vec<String> = tables.collect();
        let assets = self.load_through(&self.cache, &tables.concat()).assets;
        assert_eq!(self.cache.bakes.swap(0, Ordering::Relaxed), bakes);
        for (asset, table) in assets.iter().zip(&tables) {
            let alone = self.load_through(&Cache::default(), table);
            assert_eq!(content(asset), content(&alone.assets[0]), "{table}");
        }
        assets
    }
}

fn content(asset: &Arc<CharacterAsset>) -> Digest {
    let CharacterAsset { geometry, textures, .. } = &**asset;
    Digest::of_value(&(
        (&asset.name, asset.scale, asset.lift, asset.eye_height, &asset.tints, &asset.wardrobe),
        (&asset.rig, &asset.clips, &asset.layer_clips, asset.shared.digest(), &asset.lods, asset.bounds),
        (Digest::of(&geometry.vertices), Digest::of(&geometry.indices), Digest::of(&geometry.deltas)),
        (&asset.materials, &textures.materials, Vec::from_iter(textures.pages.iter().map(|page| page.key))),
    ))
}

/// The names of the large parts that the two have at one address.
fn shared_parts(a: &CharacterAsset, b: &CharacterAsset) -> Vec<&'static str> {
    let parts = [
        ("vertices", a.geometry.vertices.as_ptr() == b.geometry.vertices.as_ptr()),
        ("indices", a.geometry.indices.as_ptr() == b.geometry.indices.as_ptr()),
        ("deltas", a.geometry.deltas.as_ptr() == b.geometry.deltas.as_ptr()),
        ("clips", Arc::ptr_eq(&a.rig.clips, &b.rig.clips)),
        ("palettes", Arc::ptr_eq(&a.shared, &b.shared)),
        ("sprites", Arc::ptr_eq(a.impostors.as_ref().unwrap(), b.impostors.as_ref().unwrap())),
        ("pages", Arc::ptr_eq(&a.textures.pages[0], &b.textures.pages[0])),
    ];
    parts.into_iter().filter_map(|(name, is_shared)| is_shared.then_some(name)).collect()
}

const ALL_PARTS: [&str; 7] = ["vertices", "indices", "deltas", "clips", "palettes", "sprites", "pages"];

#[test]
fn kinds_that_differ_in_size_colours_or_behaviour_are_one_bake() {
    let kinds = [
        "tints.top = ['#ff0000']\nroot_motion.Run = 'remove'\nlayers.blink = { clip = 'Blink' }",
        "tints.top = ['#00ff00', '#0000ff']\nroot_motion.Run = 'extract'\nheight = 1.2\nlift = 0.5
         layers.wink = { clip = 'Blink', weight = 0.5, speed = 2 }",
        "tints.top = ['#ff0000']\nroot_motion.Run = 'remove'\nlayers.blink = { clip = 'Blink' }\nscale = 3
         gaits.move = ['Idle', 'Walk']\nstates.rest.play = 'Idle'\nevents.Walk.step = [0.1]\nparameters.fear = 1",
    ];
    let mut kinds = kinds.map(|keys| format!("{CITIZEN}{keys}"));
    kinds[1] =
        kinds[1].replace("['citizen.glb#Top_Shirt'", "[{ part = 'citizen.glb#Top_Shirt', weight = 9 }");
    let assets = Project::new().load_kinds(&kinds, 1);
    assert!(assets.iter().all(|asset| shared_parts(&assets[0], asset) == ALL_PARTS));
    let walk = assets[2].clips.iter().find(|clip| clip.name == "Walk").unwrap();
    assert!((walk.ground_speed.unwrap() - 1.3).abs() < 0.1);
}

#[test]
fn kinds_that_are_baked_apart_share_what_came_out_the_same() {
    let project = Project::new();
    project.write("copy.glb", fs::read(project.folder.path().join("citizen.glb")).unwrap());
    let kind = |keys: &str| format!("{CITIZEN}look_at = {{ joints = 'Head', limit = 40 }}\n{keys}");
    let kinds = [
        kind(""),
        kind("").replace("citizen.glb", "copy.glb"),
        kind("").replace("40", "20"),
        kind("layers.blink = { clip = 'Blink' }"),
        kind("tints.top = ['#ff0000']"),
        kind("[[crowds]]\ncharacter = 'k5'\ncount = 1\noutfit = 'striped'"),
    ];
    let assets = project.load_kinds(&kinds, 6);
    let shared = |index: usize| shared_parts(&assets[0], &assets[index]);
    assert_eq!([1, 2, 3].map(shared), [ALL_PARTS; 3]);
    assert!(["deltas", "clips", "palettes", "pages"].iter().all(|part| shared(4).contains(part)));
    assert_eq!(shared(5), ["vertices", "deltas", "clips", "palettes", "sprites", "pages"]);
}

#[test]
fn the_scale_counts_where_authored_lods_depend_on_it() {
    let kind =
        |scale| format!("model = 'dog.glb'\nscale = {scale}\nlods = [{{ part = 'dog.glb', error = 0.02 }}]");
    Project::new().load_kinds(&[1, 1, 4].map(kind), 2);
}

#[test]
fn kinds_with_some_images_in_common_get_one_page() {
    let project = Project::new();
    let images = ["skin", "cap", "helmet", "fur"];
    (0..).zip(images).for_each(|(seed, name)| project.write_png(&format!("{name}.png"), 96, seed));
    let kinds: [&[&str]; 4] = [&["skin"], &["skin", "cap"], &["helmet", "skin"], &["fur"]];
    let mut text = String::new();
    for (index, worn) in kinds.iter().enumerate() {
        project.write_textured(&format!("k{index}"), worn);
        text += &format!("characters.k{index}.model = 'k{index}.obj'\n");
    }
    let assets = project.load(&text, 4).assets;
    let sizes: Vec<_> = pages_of(&assets).iter().map(|page| page.width * page.height).collect();
    assert_eq!(sizes, [3 * 128 * 128, 96 * 96]);
    for (asset, worn) in assets.iter().zip(kinds) {
        for (material, name) in worn.iter().enumerate() {
            let seed = images.iter().position(|image| image == name).unwrap() as u32;
            let uv = glam::vec2(7.5, 1.5) / 96.0;
            let found = atlas::sample(&asset.textures, material, MapKind::BaseColor, uv, 0.0).unwrap();
            assert_eq!(
                atlas::texel::encode(atlas::PageKind::Color, found),
                noise(96, 96, seed).pixels[96 + 7]
            );
        }
    }
}

#[test]
fn loading_leaves_no_pixels() {
    let loaded = Project::new().load(&format!("[characters.one]\n{CITIZEN}"), 1);
    let pages = pages_of(&loaded.assets);
    assert!(!pages.is_empty() && pages.iter().all(|page| !page.is_painted()));
}

#[test]
fn a_reload_bakes_only_the_kind_whose_side_file_changed() {
    let project = Project::new();
    project.write_textured("flag", &["cloth"]);
    let text = "characters = { dog.model = 'dog.glb', flag.model = 'flag.obj', other.model = 'flag.obj' }";
    let mut held = project.load(text, 2);
    assert_eq!(held.warnings.iter().filter(|warning| warning.contains("cloth.png")).count(), 1);
    held = project.load(&format!("{text}\ncamera.fov = 30"), 0);

    let edits: [&dyn Fn(); 5] = [
        &|| project.write_png("CLOTH.png", 8, 0),
        &|| project.write_png("CLOTH.png", 8, 1),
        &|| project.write_png("cloth.png", 8, 2),
        &|| project.write("flag.mtl", "newmtl cloth\nKd 1 0 0\n"),
        &|| project.write("flag.obj", "v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n"),
    ];
    for edit in edits {
        edit();
        let next = project.load(text, 1);
        assert!(Arc::ptr_eq(&next.prototypes[0], &held.prototypes[0]));
        assert_ne!(content(&next.assets[1]), content(&held.assets[1]));
        held = next;
    }
}

#[test]
fn a_buffer_that_keeps_its_length_and_time_is_told_by_its_content() {
    let project = Project::new();
    project.write(
        "one.gltf",
        r#"{"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "one.bin", "byteLength": 36}]}"#,
    );
    let load_with_height = |height: f32, bakes| {
        project.write("one.bin", bytemuck::bytes_of(&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, height, 0.0]));
        let file = fs::File::options().write(true).open(project.folder.path().join("one.bin")).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        project.load("characters.one.model = 'one.gltf'", bakes)
    };
    let loads = [(1.0, 1), (1.0, 0), (2.0, 1)].map(|(height, bakes)| load_with_height(height, bakes));
    assert_eq!(loads.each_ref().map(|loaded| loaded.assets[0].bounds.rest[1].y), [1.0, 1.0, 2.0]);
    assert!(loads[1].files[2].ends_with("one.bin"));
}

#[test]
fn a_new_file_that_a_glob_matches_is_noticed() {
    let project = Project::new();
    let dog = fs::read(project.folder.path().join("dog.glb")).unwrap();
    let text = "characters.dog = { model = 'dog.glb', clips = [{ file = 'clip-*.glb', take = 'Sit' }] }";
    project.write("clip-a.glb", &dog);
    let first = project.load(text, 1);
    project.load(text, 0);
    project.write("clip-b.glb", &dog);
    assert_eq!(project.load(text, 1).assets[0].clips.len(), first.assets[0].clips.len() + 1);
}

#[test]
fn the_cache_keeps_nothing_alive() {
    let project = Project::new();
    let text = "characters.dog.model = 'dog.glb'";
    let palettes = Arc::downgrade(&project.load(text, 1).assets[0].shared);
    assert_eq!(palettes.strong_count(), 0);
    project.load(text, 1);
}
