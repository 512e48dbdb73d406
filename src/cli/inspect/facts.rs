//! What `inspect` finds. These are its JSON's keys, so they may be added to and never changed.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;

use crate::animation::Cell;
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
    /// Of the box around all of its meshes at rest, in metres.
    pub size: [f32; 3],
    /// The nodes that skins list.
    pub joints: usize,
    /// The nodes that posing evaluates.
    pub posed_joints: usize,
    pub palette_slots: usize,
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
    pub levels: Vec<LevelFacts>,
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
    /// Of the meshes that have it.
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
}

#[derive(Serialize)]
pub struct MaterialFacts {
    pub name: String,
    pub alpha: &'static str,
    pub double_sided: bool,
    pub unlit: bool,
    pub base_color: [f32; 4],
    /// Each one's width and height.
    pub maps: IndexMap<&'static str, [u32; 2]>,
}

#[derive(Serialize)]
pub struct PartFacts {
    pub slot: String,
    pub name: String,
    /// How often it is drawn, from 0 to 1.
    pub chance: f32,
    pub triangles: usize,
    pub hides: Vec<String>,
}

#[derive(Serialize)]
pub struct PageFacts {
    pub kind: &'static str,
    pub size: [u32; 2],
    /// Whether it holds several images.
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
    /// These two are the most among a thousand outfits drawn at random.
    pub one_outfit: usize,
    pub one_outfit_merged: usize,
}

#[derive(Serialize)]
pub struct LevelFacts {
    pub error_mm: f32,
    /// The mean over outfits, if no part hid another.
    pub triangles: usize,
    pub joints: usize,
    pub influences: usize,
    pub morph_channels: usize,
    /// What posing one character writes and uploads.
    pub pose_bytes: usize,
}

impl SceneFacts {
    /// `models` are those that `engine`'s assets were baked from. `other` is the same scene with `render.atlas` the other way.
    pub fn new(engine: &Engine, models: &[Model], other: &Engine) -> Self {
        let scene = engine.scene();
        let crowds = scene.description.crowds.iter().enumerate().map(|(index, crowd)| CrowdFacts {
            character: engine.assets()[scene.character_of(index)].name.clone(),
            count: crowd.count.unwrap_or(0),
        });
        let characters =
            engine.assets().iter().zip(models).zip(other.assets()).map(|((asset, model), other)| {
                let [own, other] = [asset, other].map(|asset| draws(asset));
                let (with_atlas, without_atlas) =
                    if scene.description.render.atlas { (own, other) } else { (other, own) };
                character(asset, model, DrawCalls { with_atlas, without_atlas })
            });
        let files: indexmap::IndexSet<_> =
            engine.files().iter().map(|path| path.display().to_string()).collect();
        Self {
            version: VERSION,
            scene: scene.path.display().to_string(),
            files: files.into_iter().collect(),
            crowds: crowds.collect(),
            characters: characters.collect(),
            repairs: engine.warnings().to_vec(),
        }
    }
}

fn character(character: &CharacterAsset, model: &Model, draw_calls: DrawCalls) -> CharacterFacts {
    let CharacterAsset { geometry, textures, rig, .. } = character;
    let (nodes, [low, high]) = (nodes(model), character.bounds.rest);
    // The last material is baking's own, for primitives that name none.
    let own_materials = &model.materials[..model.materials.len() - 1];
    let pages = textures.pages.iter().map(|page| PageFacts {
        kind: match page.kind {
            PageKind::Color => "color",
            PageKind::Normal => "normal",
            PageKind::Data => "data",
        },
        size: [page.width, page.height],
        packed: page.sampler.is_none(),
        fill: page.fill,
    });
    CharacterFacts {
        name: character.name.clone(),
        scale: character.scale,
        size: ((high - low) * character.scale).into(),
        joints: nodes.iter().filter(|node| node.joint).count(),
        posed_joints: character.lods[0].skeleton.joints,
        palette_slots: character.lods[0].skeleton.palette_len,
        nodes,
        meshes: meshes(model),
        morphs: morphs(character, model),
        clips: clips(character, model),
        materials: own_materials.iter().map(|own| material(model, own)).collect(),
        parts: parts(character),
        outfits: character.wardrobe.outfit_count(),
        atlas_pages: pages.collect(),
        draw_calls,
        levels: levels(character),
        bytes: IndexMap::from([
            ("vertices", size_of_val(&*geometry.vertices)),
            ("indices", size_of_val(&*geometry.indices)),
            ("morphs", size_of_val(&*geometry.deltas)),
            (
                "textures",
                textures.pages.iter().flat_map(|page| &page.mips).map(|mip| size_of_val(&**mip)).sum(),
            ),
            ("clips", rig.clips.iter().map(|clip| clip.bytes()).sum()),
            ("shared_palettes", size_of_val(&*character.shared.texels)),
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

fn morphs(character: &CharacterAsset, model: &Model) -> Vec<MorphFacts> {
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
                facts.farthest_mm = facts.farthest_mm.max(metres.fold(0.0, f32::max) * character.scale * 1e3);
                facts.moved_vertices += deltas.len();
                facts.vertices += primitive.positions.len();
            }
            facts.moved_share = facts.moved_vertices as f32 / facts.vertices.max(1) as f32;
        }
    }
    morphs.into_iter().map(|(name, facts)| MorphFacts { name, ..facts }).collect()
}

fn clips(character: &CharacterAsset, model: &Model) -> Vec<ClipFacts> {
    let all = character.clips.iter().zip(&character.rig.clips).zip(&model.clips);
    let facts = all.map(|((baked, packed), source)| ClipFacts {
        name: baked.name.clone(),
        seconds: baked.duration,
        tracks: source.tracks.len(),
        packed_frames: packed.frame_count(),
        packed_bytes: packed.bytes(),
        worst_error_mm: baked.resampling_error * character.scale * 1e3,
        moves: baked.moves,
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

fn triangles(batches: &[Submesh]) -> usize {
    batches.iter().map(|batch| batch.indices.len() / 3).sum()
}

fn chances(character: &CharacterAsset) -> impl Iterator<Item = f32> {
    let parts = character.wardrobe.parts();
    parts.map(|(slot, option)| option.weight / slot.options.iter().map(|option| option.weight).sum::<f32>())
}

fn parts(character: &CharacterAsset) -> Vec<PartFacts> {
    let wardrobe = &character.wardrobe;
    let facts =
        wardrobe.parts().zip(chances(character)).enumerate().map(|(part, ((slot, option), chance))| {
            let hidden =
                wardrobe.slots.iter().enumerate().filter(|(index, _)| option.hides >> index & 1 != 0);
            PartFacts {
                slot: slot.name.clone(),
                name: option.name.clone(),
                chance,
                triangles: triangles(character.submeshes(0, part)),
                hides: hidden.map(|(_, slot)| slot.name.clone()).collect(),
            }
        });
    facts.collect()
}

fn draws(character: &CharacterAsset) -> Draws {
    let wardrobe = &character.wardrobe;
    let classes = |part: usize| character.submeshes(0, part).iter().map(|batch| batch.class);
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

fn levels(character: &CharacterAsset) -> Vec<LevelFacts> {
    let facts = character.lods.iter().map(|level| {
        let shares =
            chances(character).zip(&level.meshes).map(|(chance, batches)| chance * triangles(batches) as f32);
        LevelFacts {
            error_mm: level.error * character.scale * 1e3,
            triangles: shares.sum::<f32>().round() as usize,
            joints: level.skeleton.joints,
            influences: level.influences,
            morph_channels: level.skeleton.morph_channels,
            pose_bytes: level.skeleton.texels() * size_of::<Cell>(),
        }
    });
    facts.collect()
}
