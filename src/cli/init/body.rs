//! Which of a folder's files is the character's body.

use std::cmp::Reverse;

use indexmap::IndexSet;

use crate::assets::assemble::find_bone;
use crate::assets::assemble::humanoid::vertex_loads;
use crate::model::{Bone, Model, Pose, Side};

pub struct File {
    pub scene_path: String,
    pub stem: String,
    /// The name of the file's folder, or `None` if the file is directly in the source folder.
    pub subfolder: Option<String>,
    /// With its humanoid bones.
    pub model: Model,
}

/// The file that is most like a whole character.
pub fn choose_body(files: &[File]) -> Option<usize> {
    let is_named_base =
        |stem: &str| ["base", "neutral"].iter().any(|word| stem.to_lowercase().contains(word));
    let score = |File { model, stem, .. }: &File| {
        let is_skinned = model.mesh_nodes().any(|(_, node, _)| node.skin.is_some());
        let takes = moving_takes(model).len();
        (
            is_skinned,
            !model.is_portable_motion,
            takes.min(2),
            joints(model).len(),
            is_named_base(stem),
            takes,
            vertices(model),
        )
    };
    let rank = |&index: &usize| Reverse(score(&files[index]));
    let best = (0..files.len()).min_by_key(rank)?;
    // If every clip file repeats the mesh, the file without animation is the character.
    let size = |model: &Model| (vertices(model), joints(model).len());
    let is_static_copy =
        |file: &File| moving_takes(&file.model).is_empty() && size(&file.model) == size(&files[best].model);
    let is_a_clip = moving_takes(&files[best].model).len() == 1 && !is_named_base(&files[best].stem);
    let copies = (0..files.len()).filter(|&index| is_a_clip && is_static_copy(&files[index]));
    // An avatar comes without clips, and the animated characters beside it are there to lend theirs.
    let has_lender = !moving_takes(&files[best].model).is_empty();
    let is_avatar = |model: &Model| {
        moving_takes(model).is_empty() && is_whole(model) && !has_same_build(model, &files[best].model)
    };
    let avatars = (0..files.len()).filter(|&index| has_lender && is_avatar(&files[index].model));
    avatars.min_by_key(rank).or(copies.min_by_key(rank)).or(Some(best))
}

/// The names of the takes that are more than one pose.
pub fn moving_takes(model: &Model) -> Vec<&str> {
    const MAX_POSE_SECONDS: f32 = 0.1;
    let moving =
        model.clips.iter().filter(|clip| !clip.tracks.is_empty() && clip.duration > MAX_POSE_SECONDS);
    moving.map(|clip| clip.name.as_str()).collect()
}

/// Whether it is a humanoid with vertices on all four limbs. A hat on a full skeleton is not.
pub fn is_whole(model: &Model) -> bool {
    let loads = vertex_loads(model);
    let has_load =
        |limb: usize| (0..loads.len()).any(|node| loads[node].count > 0 && model.is_within(node, limb));
    let limbs = Side::BOTH.into_iter().flat_map(|side| [Bone::UpperArm(side), Bone::UpperLeg(side)]);
    model.humanoid.is_complete() && limbs.filter_map(|bone| model.humanoid.get(bone)).all(has_load)
}

/// Whether both are humanoids with the same names and proportions, in any units and any pose.
pub fn has_same_build(a: &Model, b: &Model) -> bool {
    const TOLERANCE: f32 = 0.01;
    let build = |model: &Model| {
        let placed = Pose::rest(model).model_from_nodes(model);
        let at = |bone| Some(placed[model.humanoid.get(bone)?].translation);
        let [left, right] = Side::BOTH.map(Bone::UpperLeg);
        let thigh = at(left)?.distance(at(Bone::LowerLeg(Side::Left))?);
        let arm = at(Bone::UpperArm(Side::Left))?.distance(at(Bone::LowerArm(Side::Left))?);
        Some(glam::Vec2::new(arm, at(left)?.distance(at(right)?)) / thigh)
    };
    let is_named_alike = |bone| {
        let node = a.humanoid.get(bone).and_then(|node| find_bone(b, &a.nodes[node].name).ok());
        node.is_some() && node == b.humanoid.get(bone)
    };
    Bone::required().all(is_named_alike)
        && build(a).zip(build(b)).is_some_and(|(a, b)| a.abs_diff_eq(b, TOLERANCE))
}

pub fn joints(model: &Model) -> IndexSet<usize> {
    model.skins.iter().flat_map(|skin| &skin.joints).map(|joint| joint.node).collect()
}

pub fn vertices(model: &Model) -> usize {
    model
        .mesh_nodes()
        .flat_map(|(.., mesh)| &mesh.primitives)
        .map(|primitive| primitive.positions.len())
        .sum()
}
