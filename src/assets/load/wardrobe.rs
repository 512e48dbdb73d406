//! Builds a wardrobe on one model from a character's `slots`, `outfits` and `lods`.

use std::borrow::Cow;
use std::path::Path;

use glam::{EulerRot, Quat, Vec3};
use indexmap::IndexSet;

use super::files::{Files, split_source};
use crate::assets::assemble::{PartAssembler, PartSource, Socket};
use crate::assets::{BakeInput, OutfitChoices, PartPlan, Wardrobe, WardrobeOption, WardrobeSlot};
use crate::lookup::find;
use crate::model::{Model, Transform};
use crate::scene::{AuthoredLod, CharacterSpec, Key, PartSpec, Scene, SceneError};

const NONE: &str = "none";
/// With more merged outfits than this, looking one up costs more than merging saves.
const MAX_MERGED: usize = 16;

/// `index` is the character's index in the scene.
pub fn load(
    files: &mut Files,
    key: &Key,
    index: usize,
    name: &str,
    model: &Model,
) -> Result<BakeInput, SceneError> {
    let scene = files.scene;
    let spec = &scene.description.characters[index];
    let mut loader = PartLoader {
        assembler: PartAssembler::new(model.clone()),
        base: (scene.resolve(&spec.model), model),
        files,
    };
    let mut wardrobe = Wardrobe::default();
    if spec.slots.is_empty() {
        let whole = PartSpec { lods: spec.lods.clone(), ..PartSpec::from(spec.model.clone()) };
        wardrobe = Wardrobe::of_one(loader.part(key, &whole)?);
    }
    for (slot, options) in &spec.slots {
        let options = options.iter().enumerate().map(|(number, option)| {
            let key = key.join("slots").join(slot).join(number);
            let hidden = option.hides.iter().map(|name| {
                find("slot", name, spec.slots.keys())
                    .map_err(|cause| scene.error(&key.join("hides").join(name), cause))
            });
            let hides =
                hidden.collect::<Result<Vec<_>, _>>()?.into_iter().fold(0, |bits, slot| bits | 1 << slot);
            Ok(WardrobeOption {
                name: option_name(option),
                weight: option.weight,
                hides,
                part: loader.part(&key, option)?,
            })
        });
        wardrobe
            .slots
            .push(WardrobeSlot { name: slot.clone(), options: options.collect::<Result<_, SceneError>>()? });
    }
    mutual_hiding(&wardrobe).into_iter().for_each(|warning| loader.files.warn(warning));
    wardrobe.named = named_outfits(scene, key, spec, &wardrobe)?;
    wardrobe.merged = outfits_to_merge(&outfit_lists(scene, index), &wardrobe);
    Ok(BakeInput { wardrobe, ..BakeInput::new(name, loader.assembler.finish()) })
}

/// A warning for each pair of slots with options that hide the other.
fn mutual_hiding(wardrobe: &Wardrobe) -> Vec<String> {
    let slots = &wardrobe.slots;
    let hiding_option = |slot: usize, hidden: usize| {
        slots[slot].options.iter().find(|option| option.hides >> hidden & 1 != 0)
    };
    let pairs = (0..slots.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let warnings = pairs.filter_map(|(first, second)| {
        let one = &hiding_option(first, second)?.name;
        let other = &hiding_option(second, first)?.name;
        Some(format!(
            "`{one}` hides `{}` and `{other}` hides `{}`, so one who wears both shows neither",
            slots[second].name, slots[first].name
        ))
    });
    warnings.collect()
}

struct PartLoader<'a, 's> {
    assembler: PartAssembler,
    /// The path of the character's own file, and its model with the shapes added.
    base: (std::path::PathBuf, &'a Model),
    files: &'a mut Files<'s>,
}

impl PartLoader<'_, '_> {
    fn part(&mut self, key: &Key, spec: &PartSpec) -> Result<PartPlan, SceneError> {
        if spec.part == NONE {
            return Ok(PartPlan::default());
        }
        let nodes = self.add(key, &spec.part, spec, true)?;
        let lods = spec.lods.iter().enumerate().map(|(number, AuthoredLod { part, error })| {
            Ok((*error, self.add(&key.join("lods").join(number), part, spec, false)?))
        });
        let mut lods: Vec<(f32, Vec<usize>)> = lods.collect::<Result<_, SceneError>>()?;
        lods.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(PartPlan { nodes, lods })
    }

    /// Adds the meshes that `source` names, placed as `spec` says.
    fn add(
        &mut self,
        key: &Key,
        source: &str,
        spec: &PartSpec,
        with_shapes: bool,
    ) -> Result<Vec<usize>, SceneError> {
        let scene = self.files.scene;
        let (file, nodes) = split_source(source);
        let path = scene.resolve(file);
        let loaded = self.files.model(key, &path)?;
        let mut model = Cow::Borrowed(if path == self.base.0 { self.base.1 } else { &*loaded });
        if with_shapes && !spec.shapes.is_empty() {
            self.files.add_shapes(key, &path, model.to_mut(), &spec.shapes)?;
        }
        let socket = spec.socket.as_deref().map(|joint| {
            let [x, y, z] = spec.rotation.map_or([0.0; 3], |degrees| degrees.0.map(f32::to_radians));
            let joint_from_part = Transform {
                translation: spec.offset.map_or(Vec3::ZERO, |offset| offset.0.into()),
                rotation: Quat::from_euler(EulerRot::ZYX, z, y, x),
                scale: Vec3::splat(spec.scale.unwrap_or(1.0)),
            };
            Socket { joint, joint_from_part }
        });
        let added = self.assembler.add_part(&PartSource { model: &model, nodes, socket });
        added.map_err(|cause| scene.error(key, format!("{}: {cause}", path.display())))
    }
}

fn option_name(spec: &PartSpec) -> String {
    let (file, node) = split_source(&spec.part);
    let stem =
        || Path::new(&file.replace('\\', "/")).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    spec.name.clone().or(node.map(str::to_owned)).unwrap_or_else(stem)
}

fn named_outfits(
    scene: &Scene,
    key: &Key,
    spec: &CharacterSpec,
    wardrobe: &Wardrobe,
) -> Result<Vec<(String, OutfitChoices)>, SceneError> {
    let outfits = spec.outfits.iter().map(|(name, worn)| {
        let mut outfit = OutfitChoices::default();
        for (slot, option) in worn {
            let error_at = |cause| scene.error(&key.join("outfits").join(name).join(slot), cause);
            let slot = find("slot", slot, spec.slots.keys()).map_err(error_at)?;
            let options = wardrobe.slots[slot].options.iter().map(|option| &option.name);
            if options.clone().filter(|&name| name == option).count() > 1 {
                return Err(error_at(format!("several options are named `{option}`; give each a `name`")));
            }
            outfit[slot] = find("option", option, options).map_err(error_at)? as u8;
        }
        Ok((name.clone(), outfit))
    });
    outfits.collect()
}

/// Each list of outfits from which a crowd of character `index` picks. An empty list stands for all outfits.
/// There are none if nothing can be merged.
pub fn outfit_lists(scene: &Scene, index: usize) -> IndexSet<&[String]> {
    let can_merge = scene.description.render.merge && scene.description.characters[index].slots.len() > 1;
    let lists = super::crowds_of(scene, index).filter(|_| can_merge).flat_map(|crowd| {
        [&crowd.outfit].into_iter().chain(crowd.changes.iter().map(|change| &change.outfit))
    });
    lists.map(|names| &names[..]).collect()
}

/// The outfits worth merging. Merging reduces draw calls only for a crowd that has no more outfits than
/// parts.
fn outfits_to_merge(lists: &IndexSet<&[String]>, wardrobe: &Wardrobe) -> Vec<OutfitChoices> {
    let mut merged = Vec::new();
    for names in lists {
        let named = wardrobe.named.iter().filter(|outfit| names.contains(&outfit.0)).map(|outfit| outfit.1);
        let outfits = if names.is_empty() {
            wardrobe.all_outfits_up_to(MAX_MERGED).unwrap_or_default()
        } else {
            named.collect()
        };
        let outfits: Vec<OutfitChoices> = outfits.into_iter().map(|outfit| wardrobe.shown(outfit)).collect();
        let parts: std::collections::HashSet<usize> =
            outfits.iter().flat_map(|&outfit| wardrobe.shown_parts(outfit)).collect();
        if outfits.len() <= parts.len() && merged.len() + outfits.len() <= MAX_MERGED {
            merged.extend(outfits);
            merged.sort_unstable();
            merged.dedup();
        }
    }
    merged
}
