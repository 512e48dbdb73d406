//! The data that `inspect` reports. Field names are JSON keys, so they may be added to but never changed.

use std::collections::HashSet;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use super::world::WorldFacts;
use crate::animation::Cell;
use crate::assets::assemble::Feet;
use crate::assets::atlas::PageKind;
use crate::assets::{CharacterAsset, MaterialClass, Morph, Submesh};
use crate::engine::Engine;
use crate::measure::VERSION;
use crate::model::{AlphaMode, Material, Model, Pose};
use crate::random::Random;

#[derive(Serialize)]
pub struct SceneFacts {
    version: u32,
    pub scene: String,
    pub files: Vec<String>,
    pub crowds: Vec<CrowdFacts>,
    pub characters: Vec<CharacterFacts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub world: Option<WorldFacts>,
    pub repairs: Vec<String>,
}

#[derive(Serialize)]
pub struct CrowdFacts {
    pub character: String,
    pub count: u64,
}

#[derive(Serialize)]
pub struct CharacterFacts {
    pub name: String,
    pub scale: f32,
    /// The size of the bounding box of all meshes in the rest pose, in metres.
    pub size: [f32; 3],
    /// The nodes that skins list.
    pub joints: usize,
    /// The nodes that posing evaluates.
    pub posed_joints: usize,
    pub palette_slots: usize,
    /// The way that the model faces in its file.
    pub forward: String,
    /// Whether it has hips, arms and legs, and so can take the motion of other humanoids.
    pub is_humanoid: bool,
    pub dual_quaternions: bool,
    /// The glTF extensions that its files use and that are not read.
    pub ignored_extensions: Vec<String>,
    /// Parents first.
    pub nodes: Vec<NodeFacts>,
    pub meshes: Vec<MeshFacts>,
    pub morphs: Vec<MorphFacts>,
    pub clips: Vec<ClipFacts>,
    pub materials: Vec<MaterialFacts>,
    pub parts: Vec<PartFacts>,
    pub outfits: u64,
    pub atlas_pages: Vec<PageFacts>,
    pub draw_calls: DrawCalls,
    pub levels: Vec<LodFacts>,
    pub bytes: IndexMap<&'static str, usize>,
}

#[derive(Serialize)]
pub struct NodeFacts {
    pub index: usize,
    pub name: String,
    pub parent: Option<usize>,
    pub joint: bool,
    pub mesh: bool,
    pub animated: bool,
    /// Whether its mesh is left out because the file hides it.
    pub hidden: bool,
    /// The humanoid bone that it is.
    pub bone: Option<String>,
}

#[derive(Serialize)]
pub struct MeshFacts {
    pub node: usize,
    pub name: String,
    pub primitives: usize,
    pub vertices: usize,
    pub triangles: usize,
    /// How many vertices follow 1, 2, 3... joints. Empty for a rigid mesh.
    pub influences: Vec<usize>,
    pub morph_targets: usize,
}

#[derive(Default, Serialize)]
pub struct MorphFacts {
    pub name: String,
    pub moved_vertices: usize,
    /// The total vertex count of the meshes that have this morph.
    pub vertices: usize,
    pub moved_share: f32,
    pub farthest_mm: f32,
}

#[derive(Serialize)]
pub struct ClipFacts {
    pub name: String,
    pub seconds: f32,
    pub tracks: usize,
    pub packed_frames: usize,
    pub packed_bytes: usize,
    pub worst_error_mm: f32,
    pub moves: bool,
    /// Metres a second at which its planted feet move backward.
    pub ground_speed: f32,
}

#[derive(Serialize)]
pub struct MaterialFacts {
    pub name: String,
    pub alpha: &'static str,
    pub double_sided: bool,
    pub unlit: bool,
    pub base_color: [f32; 4],
    /// The width and height of each texture map.
    pub maps: IndexMap<&'static str, [u32; 2]>,
}

#[derive(Serialize)]
pub struct PartFacts {
    pub slot: String,
    pub name: String,
    /// The probability that a random outfit includes this part, from 0 to 1.
    pub chance: f32,
    pub triangles: usize,
    pub hides: Vec<String>,
}

#[derive(Serialize)]
pub struct PageFacts {
    pub kind: &'static str,
    pub size: [u32; 2],
    /// Whether the page holds several images.
    pub packed: bool,
    pub fill: f32,
}

/// In the main pass, for any number of characters at one level of detail.
#[derive(Serialize)]
pub struct DrawCalls {
    pub with_atlas: Draws,
    pub without_atlas: Draws,
}

#[derive(Serialize)]
pub struct Draws {
    pub every_outfit: usize,
    /// This and `one_outfit_merged` are maxima over a thousand random outfits.
    pub one_outfit: usize,
    pub one_outfit_merged: usize,
}

#[derive(Serialize)]
pub struct LodFacts {
    pub error_mm: f32,
    /// The mean over outfits, if no part hid another.
    pub triangles: usize,
    pub joints: usize,
    pub influences: usize,
    pub morph_channels: usize,
    /// The bytes that posing one character writes and uploads.
    pub pose_bytes: usize,
}

impl SceneFacts {
    /// `models` are the models that `engine`'s assets were baked from. `other` is the same scene with
    /// `render.atlas` toggled.
    pub fn new(engine: &Engine, models: &[Model], other: &Engine) -> Self {
        let scene = engine.scene();
        let crowds = scene.description.crowds.iter().enumerate().map(|(index, crowd)| CrowdFacts {
            character: engine.assets()[scene.character_of(index)].name.clone(),
            count: crowd.count.unwrap_or(0),
        });
        let characters =
            engine.assets().iter().zip(models).zip(other.assets()).map(|((asset, model), other)| {
                let [configured, other] = [asset, other].map(|asset| draws(asset));
                let (with_atlas, without_atlas) =
                    if scene.description.render.atlas { (configured, other) } else { (other, configured) };
                character_facts(asset, model, DrawCalls { with_atlas, without_atlas })
            });
        let files: indexmap::IndexSet<_> =
            engine.files().iter().map(|path| path.display().to_string()).collect();
        Self {
            version: VERSION,
            world: WorldFacts::of(engine),
            scene: scene.path.display().to_string(),
            files: files.into_iter().collect(),
            crowds: crowds.collect(),
            characters: characters.collect(),
            repairs: engine.warnings().to_vec(),
        }
    }
}

fn character_facts(asset: &CharacterAsset, model: &Model, draw_calls: DrawCalls) -> CharacterFacts {
    let CharacterAsset { geometry, textures, rig, .. } = asset;
    let nodes = nodes(model);
    let [min, max] = asset.bounds.rest;
    // Baking appends a default material for primitives that name none. Leave that material out.
    let file_materials = &model.materials[..model.materials.len() - 1];
    let pages = textures.pages.iter().map(|page| PageFacts {
        kind: match page.kind {
            PageKind::Color => "color",
            PageKind::Normal => "normal",
            PageKind::Data => "data",
        },
        size: [page.width, page.height],
        packed: page.sampler.is_none(),
        fill: page.fill(),
    });
    CharacterFacts {
        name: asset.name.clone(),
        scale: asset.scale,
        size: ((max - min) * asset.scale).into(),
        joints: nodes.iter().filter(|node| node.joint).count(),
        posed_joints: asset.lods[0].skeleton.joints,
        palette_slots: asset.lods[0].skeleton.palette_len,
        forward: asset.forward.to_string(),
        is_humanoid: model.humanoid.is_complete(),
        dual_quaternions: model.has_dual_quaternions(),
        ignored_extensions: model.ignored_extensions.clone(),
        nodes,
        meshes: meshes(model),
        morphs: morphs(asset, model),
        clips: clips(asset, model),
        materials: file_materials.iter().map(|source| material(model, source)).collect(),
        parts: parts(asset),
        outfits: asset.wardrobe.outfit_count(),
        atlas_pages: pages.collect(),
        draw_calls,
        levels: lods(asset),
        bytes: IndexMap::from([
            ("vertices", size_of_val(&geometry.vertices[..])),
            ("indices", size_of_val(&geometry.indices[..])),
            ("morphs", size_of_val(&geometry.deltas[..])),
            ("textures", textures.pages.iter().map(|page| page.bytes() as usize).sum()),
            ("clips", rig.clips.iter().map(|clip| clip.bytes()).sum()),
            ("shared_palettes", size_of_val(&*asset.shared.texels)),
        ]),
    }
}

fn nodes(model: &Model) -> Vec<NodeFacts> {
    let joints: HashSet<usize> =
        model.skins.iter().flat_map(|skin| &skin.joints).map(|joint| joint.node).collect();
    let animated: HashSet<usize> =
        model.clips.iter().flat_map(|clip| &clip.tracks).map(|track| track.node).collect();
    let facts = model.parents_first().into_iter().map(|index| NodeFacts {
        index,
        name: model.nodes[index].name.clone(),
        parent: model.nodes[index].parent,
        joint: joints.contains(&index),
        mesh: model.nodes[index].mesh.is_some(),
        animated: animated.contains(&index),
        hidden: model.nodes[index].is_hidden,
        bone: model.humanoid.bone_of(index).map(|bone| bone.to_string()),
    });
    facts.collect()
}

fn meshes(model: &Model) -> Vec<MeshFacts> {
    let facts = model.mesh_nodes().map(|(index, node, mesh)| {
        let mut influences = Vec::new();
        let skinned = mesh.primitives.iter().filter(|_| node.skin.is_some());
        for joints in
            skinned.flat_map(|primitive| &primitive.influences).map(|vertex| vertex.iter().count().max(1))
        {
            influences.resize(influences.len().max(joints), 0);
            influences[joints - 1] += 1;
        }
        MeshFacts {
            node: index,
            name: if node.name.is_empty() { &mesh.name } else { &node.name }.clone(),
            primitives: mesh.primitives.len(),
            vertices: mesh.primitives.iter().map(|primitive| primitive.positions.len()).sum(),
            triangles: mesh.primitives.iter().map(|primitive| primitive.indices.len() / 3).sum(),
            influences,
            morph_targets: mesh.target_names.len(),
        }
    });
    facts.collect()
}

fn morphs(asset: &CharacterAsset, model: &Model) -> Vec<MorphFacts> {
    let mut morphs = IndexMap::<String, MorphFacts>::new();
    let model_from_nodes = Pose::rest(model).model_from_nodes(model);
    for (index, node, mesh) in model.mesh_nodes() {
        // A mesh may be in other units than its model.
        let first_joint = node.skin.and_then(|skin| model.skins[skin].joints.first());
        let model_from_mesh = first_joint
            .map_or(model_from_nodes[index], |joint| model_from_nodes[joint.node] * joint.joint_from_mesh);
        for (target, name) in Morph::names_in(mesh).take(mesh.target_names.len()).enumerate() {
            let facts = morphs.entry(name).or_default();
            for primitive in &mesh.primitives {
                let deltas = &primitive.targets[target];
                let metres =
                    deltas.iter().map(|delta| model_from_mesh.transform_vector3(delta.position).length());
                facts.farthest_mm = facts.farthest_mm.max(metres.fold(0.0, f32::max) * asset.scale * 1e3);
                facts.moved_vertices += deltas.len();
                facts.vertices += primitive.positions.len();
            }
            facts.moved_share = facts.moved_vertices as f32 / facts.vertices.max(1) as f32;
        }
    }
    morphs.into_iter().map(|(name, facts)| MorphFacts { name, ..facts }).collect()
}

fn clips(asset: &CharacterAsset, model: &Model) -> Vec<ClipFacts> {
    let feet = Feet::new(model);
    let all = asset.clips.par_iter().zip(&asset.rig.clips[..]).zip(&model.clips);
    let facts = all.map(|((baked, packed), source)| ClipFacts {
        name: baked.name.clone(),
        seconds: baked.duration,
        tracks: source.tracks.len(),
        packed_frames: packed.frame_count(),
        packed_bytes: packed.bytes(),
        worst_error_mm: baked.resampling_error * asset.scale * 1e3,
        moves: baked.moves,
        ground_speed: if baked.moves { feet.ground_speed(source) * asset.scale } else { 0.0 },
    });
    facts.collect()
}

fn material(model: &Model, material: &Material) -> MaterialFacts {
    const MAPS: [&str; 6] = ["base_color", "normal", "metal_rough", "occlusion", "emissive", "opacity"];
    let maps = MAPS.into_iter().zip(material.maps.iter().chain([&material.opacity_map]));
    let images = maps.filter_map(|(name, map)| Some((name, &model.images[map.as_ref()?.image])));
    MaterialFacts {
        name: material.name.clone(),
        alpha: match material.alpha {
            AlphaMode::Opaque => "opaque",
            AlphaMode::Mask { .. } => "mask",
            AlphaMode::Blend => "blend",
        },
        double_sided: material.double_sided,
        unlit: material.unlit,
        base_color: material.base_color.into(),
        maps: images.map(|(name, image)| (name, [image.width, image.height])).collect(),
    }
}

fn triangles(submeshes: &[Submesh]) -> usize {
    submeshes.iter().map(|submesh| submesh.indices.len() / 3).sum()
}

fn chances(asset: &CharacterAsset) -> impl Iterator<Item = f32> {
    let parts = asset.wardrobe.parts();
    parts.map(|(slot, option)| option.weight / slot.options.iter().map(|option| option.weight).sum::<f32>())
}

fn parts(asset: &CharacterAsset) -> Vec<PartFacts> {
    let wardrobe = &asset.wardrobe;
    let facts = wardrobe.parts().zip(chances(asset)).enumerate().map(|(part, ((slot, option), chance))| {
        let hidden = wardrobe.slots.iter().enumerate().filter(|(index, _)| option.hides >> index & 1 != 0);
        PartFacts {
            slot: slot.name.clone(),
            name: option.name.clone(),
            chance,
            triangles: triangles(asset.submeshes(0, part)),
            hides: hidden.map(|(_, slot)| slot.name.clone()).collect(),
        }
    });
    facts.collect()
}

fn draws(asset: &CharacterAsset) -> Draws {
    let wardrobe = &asset.wardrobe;
    let classes = |part: usize| asset.submeshes(0, part).iter().map(|submesh| submesh.class);
    let mut random = Random::new(0);
    let outfits: HashSet<_> = (0..1000).map(|_| wardrobe.shown(wardrobe.draw(|| random.unit()))).collect();
    let worn = || outfits.iter().map(|&outfit| wardrobe.shown_parts(outfit).flat_map(classes));

    Draws {
        every_outfit: (0..wardrobe.parts().count()).flat_map(classes).map(MaterialClass::passes).sum(),
        one_outfit: worn().map(|classes| classes.map(MaterialClass::passes).sum()).max().unwrap_or(0),
        one_outfit_merged: worn()
            .map(|classes| HashSet::<_>::from_iter(classes).into_iter().map(MaterialClass::passes).sum())
            .max()
            .unwrap_or(0),
    }
}

fn lods(asset: &CharacterAsset) -> Vec<LodFacts> {
    let facts = asset.lods.iter().map(|lod| {
        let shares =
            chances(asset).zip(&lod.meshes).map(|(chance, submeshes)| chance * triangles(submeshes) as f32);
        LodFacts {
            error_mm: lod.error * asset.scale * 1e3,
            triangles: shares.sum::<f32>().round() as usize,
            joints: lod.skeleton.joints,
            influences: lod.influences,
            morph_channels: lod.skeleton.morph_channels,
            pose_bytes: lod.skeleton.texels() * size_of::<Cell>(),
        }
    });
    facts.collect()
}
