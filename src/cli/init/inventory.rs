//! Classifies the files in a folder as a character's body, parts, props, blend shapes and clips.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use super::body::{File, choose_body, has_same_build, is_whole, joints, moving_takes, vertices};
use crate::assets::assemble::humanoid::{find_forward, find_humanoid, right_grip};
use crate::assets::assemble::{self, ClipSource, PartAssembler, PartSource, find_bone};
use crate::assets::rest_box;
use crate::cli::{CliResult, Failure};
use crate::model::{Bone, Model};
use crate::scene::BUILT_IN_CLIPS;
use crate::{import, limits};

/// How many levels of subfolders are searched for model files.
const MAX_FOLDER_DEPTH: usize = 3;
/// A file has the body's rig if at least this fraction of its joints is in the body's skeleton.
const MIN_SHARED_JOINT_FRACTION: f32 = 0.8;

/// The role of each file. Files are named by the paths that the scene will use.
#[derive(Default)]
pub struct Inventory {
    pub model: String,
    /// The longest side of the model at rest, in its own units.
    pub extent: Option<f32>,
    /// The model's bones, parents first.
    pub bones: Vec<String>,
    /// The bone that holds a prop.
    hand: Option<String>,
    pub head: Option<String>,
    pub clips: Vec<Clips>,
    pub shapes: IndexMap<String, String>,
    pub slots: IndexMap<String, Slot>,
    /// The unused files, as `(file, reason)`.
    pub left_out: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Slot {
    pub parts: Vec<Part>,
    /// True if every character wears one of `parts`, so that the slot has no "none" option.
    pub is_required: bool,
}

pub struct Part {
    pub source: String,
    /// The joint that holds the part, if the part is an unskinned prop.
    pub socket: Option<String>,
}

pub struct Clips {
    pub file: String,
    /// Whether the file is another humanoid.
    pub retarget: bool,
}

impl Inventory {
    pub fn new(source: &Path, write_path: &dyn Fn(&Path) -> CliResult<String>) -> CliResult<Self> {
        let mut inventory = Self::default();
        let paths =
            if source.is_dir() { model_paths(source, MAX_FOLDER_DEPTH)? } else { vec![source.to_owned()] };
        let mut files = Vec::new();
        for path in &paths {
            let name =
                |name: Option<&std::ffi::OsStr>| name.unwrap_or_default().to_string_lossy().into_owned();
            let subfolder = path.parent().filter(|&folder| source.is_dir() && folder != source);
            let scene_path = write_path(path)?;
            let stem = name(path.file_stem());
            let subfolder = subfolder.map(|folder| name(folder.file_name()));
            match import::load(path) {
                Ok(model) => {
                    let model = Model { humanoid: find_humanoid(&model, &[]), ..model };
                    files.push(File { scene_path, stem, subfolder, model });
                }
                Err(error) if paths.len() > 1 => {
                    inventory.left_out.push((scene_path, error.cause.to_string()))
                }
                Err(error) => return Err(error.into()),
            }
        }
        let Some(body) = choose_body(&files) else {
            let causes: String =
                inventory.left_out.iter().map(|(file, cause)| format!("\n{file}: {cause}")).collect();
            return Err(Failure::new(format_args!(
                "{} holds no model that can be read{causes}",
                source.display()
            )));
        };
        let mut body = files.remove(body);
        let forward = find_forward(&body.model, &body.model.humanoid).unwrap_or_default();
        assemble::face_forward(&mut body.model, forward);
        inventory.add_body(&body);
        let own_parts = inventory.slots.values().map(|slot| slot.parts.len()).sum::<usize>();
        for file in &files {
            if let Err(cause) = inventory.classify(&body.model, file) {
                inventory.left_out.push((file.scene_path.clone(), cause));
            }
        }
        // If the body's only take has the same name as the takes in the clip files, that name means nothing.
        // Listing the body as a clip file names the take after its file.
        if let [own] = moving_takes(&body.model)[..]
            && own != body.stem
            && files.iter().any(|file| {
                inventory.clips.iter().any(|it| it.file == file.scene_path)
                    && moving_takes(&file.model) == [own]
            })
        {
            inventory.clips.insert(0, Clips { file: body.scene_path.clone(), retarget: false });
        }
        if inventory.clips.is_empty()
            && body.model.humanoid.is_complete()
            && moving_takes(&body.model).is_empty()
        {
            inventory.clips.push(Clips { file: BUILT_IN_CLIPS.into(), retarget: false });
        }
        if inventory.slots.values().map(|slot| slot.parts.len()).sum::<usize>() == own_parts {
            inventory.slots.clear();
        }
        inventory.truncate_to_limits();
        Ok(inventory)
    }

    fn add_body(&mut self, body: &File) {
        let model = &body.model;
        self.model = body.scene_path.clone();
        self.extent = rest_box(model).map(|[min, max]| (max - min).max_element()).filter(|&side| side > 0.0);
        let is_bone = |&node: &usize| {
            model.nodes[node].mesh.is_none()
                && find_bone(model, &model.nodes[node].name).is_ok_and(|found| found == node)
        };
        self.bones = model
            .parents_first()
            .into_iter()
            .filter(is_bone)
            .map(|node| model.nodes[node].name.clone())
            .collect();
        let name = |node: Option<usize>| node.filter(is_bone).map(|node| model.nodes[node].name.clone());
        self.hand = name(right_grip(model));
        self.head = name(model.humanoid.get(Bone::Head));
        self.add_parts(body, true);
    }

    /// Finds the role of `file`. Each role is tried on a copy of the body, so that the scene is sure to load.
    fn classify(&mut self, body: &Model, file: &File) -> Result<(), String> {
        let model = &file.model;
        let own_joints = joints(model);
        let has_clips = model.clips.iter().any(|clip| !clip.tracks.is_empty());
        let is_other_humanoid =
            body.humanoid.is_complete() && model.humanoid.is_complete() && !has_same_build(body, model);
        if is_other_humanoid && has_clips {
            return self.add_clips(body, file, true);
        } else if is_other_humanoid && is_whole(model) {
            return Err("it is another character".into());
        }
        let known =
            own_joints.iter().filter(|&&joint| find_bone(body, &model.nodes[joint].name).is_ok()).count();
        if (known as f32) < own_joints.len() as f32 * MIN_SHARED_JOINT_FRACTION {
            return Err("it has another skeleton".into());
        }
        let has_same_mesh = vertices(model) == vertices(body);
        if has_clips && (has_same_mesh || vertices(model) == 0) {
            self.add_clips(body, file, false)?;
        } else if vertices(model) == 0 {
            return Err("it has neither meshes nor clips".into());
        } else if !own_joints.is_empty() {
            let part = PartSource { model, nodes: None, socket: None };
            PartAssembler::new(body.clone()).add_part(&part).map_err(|cause| cause.to_string())?;
            // A copy of the body's mesh replaces the body, and is never worn over it.
            self.add_parts(file, has_same_mesh);
        } else if !self.shapes.contains_key(&file.stem)
            && assemble::add_shape(&mut body.clone(), &file.stem, model).is_ok()
        {
            self.shapes.insert(file.stem.clone(), file.scene_path.clone());
        } else {
            let hand =
                self.hand.clone().ok_or("it is rigid, and the body has no right hand that could hold it")?;
            // Meshes that are all roots are separate props. Meshes in a hierarchy are one prop.
            let are_roots = |nodes: &Vec<usize>| nodes.iter().all(|&node| model.nodes[node].parent.is_none());
            let sources = match named_meshes(model).filter(are_roots) {
                Some(nodes) => nodes.into_iter().map(|node| file.part(node)).collect(),
                None => vec![file.scene_path.clone()],
            };
            let props = sources.into_iter().map(|source| Part { source, socket: Some(hand.clone()) });
            self.slots.entry(slot_on(&hand)).or_default().parts.extend(props);
        }
        Ok(())
    }

    fn add_clips(&mut self, body: &Model, file: &File, retarget: bool) -> Result<(), String> {
        let source = ClipSource {
            model: &file.model,
            name: Some(&file.stem),
            take: None,
            retarget: retarget.then_some(true),
            bone_map: &[],
            humanoid: Some(&file.model.humanoid),
        };
        assemble::add_clips(&mut body.clone(), &source).map_err(|cause| cause.to_string())?;
        self.clips.push(Clips { file: file.scene_path.clone(), retarget });
        Ok(())
    }

    /// Adds the file's meshes to slots. A skinned mesh goes to the slot that its name suggests, and a rigid
    /// mesh to the slot of its bone.
    fn add_parts(&mut self, file: &File, is_body: bool) {
        let model = &file.model;
        let owner = self.owner_prefix(file, is_body);
        let mut add = |slot: String, source: String, is_required: bool| {
            let slot = self.slots.entry(slot).or_default();
            slot.parts.push(Part { source, socket: None });
            slot.is_required |= is_required;
        };
        let Some(nodes) = named_meshes(model) else {
            let slot = if is_body {
                "body".into()
            } else {
                first_word(file.subfolder.as_ref().unwrap_or(&file.stem))
            };
            if vertices(model) > 0 {
                add(slot, file.scene_path.clone(), is_body);
            }
            return;
        };
        for index in nodes {
            let node = &model.nodes[index];
            match node.parent.filter(|_| node.skin.is_none()) {
                Some(bone) => add(slot_on(&model.nodes[bone].name), file.part(index), false),
                None => {
                    let own_name = node.name.strip_prefix(owner).filter(|rest| rest.len() > 1);
                    add(first_word(own_name.unwrap_or(&node.name)), file.part(index), is_body);
                }
            }
        }
    }

    /// The prefix of a file's part names that names their owner rather than their slot: `Mage` in
    /// `Mage_Head`, but not `Hat` in `Hat_Straw`.
    fn owner_prefix<'f>(&self, file: &'f File, is_body: bool) -> &'f str {
        let skinned = file.model.mesh_nodes().filter(|(_, node, _)| node.skin.is_some());
        let split: Option<Vec<_>> =
            skinned.map(|(_, node, _)| node.name.split_once(['_', '-', '.', ' '])).collect();
        let names_begin_with_stem =
            file.model.mesh_nodes().any(|(_, node, _)| node.name.starts_with(&file.stem));
        match split.as_deref() {
            Some(names @ [(shared, _), _, ..])
                if names.iter().all(|(first, _)| first == shared)
                    && !names_begin_with_stem
                    && (is_body
                        || names.iter().any(|(_, rest)| self.slots.contains_key(&first_word(rest)))) =>
            {
                shared
            }
            _ => &file.stem,
        }
    }

    fn truncate_to_limits(&mut self) {
        // One option may be "none".
        let max_slots = limits::SLOTS.max as usize;
        let max_parts = limits::SLOT_OPTIONS.max as usize - 1;
        for (index, slot) in self.slots.values_mut().enumerate() {
            let kept = if index < max_slots { slot.parts.len().min(max_parts) } else { 0 };
            let cause = format!("a wardrobe has at most {max_slots} slots, of {max_parts} parts each");
            self.left_out.extend(slot.parts.drain(kept..).map(|part| (part.source, cause.clone())));
        }
        self.slots.truncate(max_slots);
    }
}

impl File {
    fn part(&self, node: usize) -> String {
        format!("{}#{}", self.scene_path, self.model.nodes[node].name)
    }
}

/// The model files in `folder` and its subfolders, sorted by name. Hidden files are skipped.
fn model_paths(folder: &Path, depth: usize) -> CliResult<Vec<PathBuf>> {
    let entries =
        std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> =
        entries.map_err(|cause| Failure::new(format_args!("{}: {cause}", folder.display())))?;
    entries.retain(|path| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
    entries.sort();
    let (folders, mut paths): (Vec<_>, Vec<_>) = entries.into_iter().partition(|path| path.is_dir());
    paths.retain(|path| import::is_model_path(path));
    for folder in folders.iter().filter(|_| depth > 0) {
        paths.append(&mut model_paths(folder, depth - 1)?);
    }
    Ok(paths)
}

/// The mesh nodes, if there are several and `FILE#NODE` can tell each from the others.
fn named_meshes(model: &Model) -> Option<Vec<usize>> {
    let names: IndexSet<&String> = model.mesh_nodes().map(|(_, node, _)| &node.name).collect();
    let nodes: Vec<usize> = model.mesh_nodes().map(|(index, ..)| index).collect();
    let are_plain = names.iter().all(|name| !name.is_empty() && !name.contains('*'));
    (nodes.len() > 1 && names.len() == nodes.len() && are_plain).then_some(nodes)
}

/// The slot for props on `bone`. They share one slot, because a bone holds one prop at a time.
fn slot_on(bone: &str) -> String {
    format!("on_{}", bone.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "_"))
}

/// The slot that a name suggests: `Top_Shirt` gives `top`. A side is kept, because `Arm_L` and `Arm_R` are
/// not alternatives.
fn first_word(name: &str) -> String {
    let name = name.to_lowercase();
    let mut words = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let first = words.next().unwrap_or("part");
    match words.find(|word| ["l", "r", "left", "right"].contains(word)) {
        Some(side) => format!("{first}_{side}"),
        None => first.to_owned(),
    }
}
