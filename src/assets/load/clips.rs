//! A kind's clips: the model's own, those of other files, and those that it borrows from the built-in cast.

use std::path::Path;

use super::files::Files;
use super::rig;
use crate::assets::ClipRole;
use crate::assets::assemble::{self, ClipSource, edit};
use crate::model::{Clip, Model};
use crate::scene::{BUILT_IN_CLIPS, CharacterSpec, ClipFile, Key, SceneError};

/// Returns the clip that a bare model plays. A scene's crowd plays the first clip that moves.
pub fn join(
    files: &mut Files,
    key: &Key,
    spec: &CharacterSpec,
    model: &mut Model,
) -> Result<Option<usize>, SceneError> {
    let is_bare = files.scene.is_bare_model;
    let own = std::mem::take(&mut model.clips);
    own.iter().filter(|_| is_bare).for_each(|clip| warn_of_lead_in(files, clip));
    let (borrowed, from_files): (Vec<_>, Vec<_>) =
        spec.clips.iter().enumerate().partition(|(_, clips)| keeps_take_names(clips));
    for (number, clips) in from_files {
        add_files(files, &key.join("clips").join(number), model, clips)?;
    }
    for added in std::mem::replace(&mut model.clips, own) {
        if let Some(existing) = model.clips.iter_mut().find(|existing| existing.name == added.name) {
            files.warn(format!("clip `{}` from `clips` replaces the model's own", added.name));
            *existing = added;
        } else {
            model.clips.push(added);
        }
    }
    for (number, clips) in borrowed {
        add_files(files, &key.join("clips").join(number), model, clips)?;
    }

    let must_borrow = is_bare && model.humanoid.is_complete() && moving(model).next().is_none();
    if must_borrow {
        add_files(files, &key.join("model"), model, &BUILT_IN_CLIPS.to_owned().into())?;
    }
    // A borrowed walk shows more of an avatar than an idle. A walk of its own may travel, and jump back as it loops.
    let mut liked = ClipRole::GAIT.into_iter().skip(must_borrow.into());
    let harmless =
        || moving(model).find(|(_, name)| ClipRole::of(name) != Some(ClipRole::End)).map(|clip| clip.0);
    Ok(liked.find_map(|role| role.find(moving(model))).or_else(harmless).filter(|_| is_bare))
}

fn keeps_take_names(spec: &ClipFile) -> bool {
    spec.is_built_in() && spec.name.is_none()
}

fn moving(model: &Model) -> impl Iterator<Item = (usize, &str)> {
    let clips = model.clips.iter().enumerate();
    clips
        .filter(|(_, clip)| clip.tracks.iter().any(assemble::moves))
        .map(|(index, clip)| (index, clip.name.as_str()))
}

fn add_files(files: &mut Files, key: &Key, model: &mut Model, spec: &ClipFile) -> Result<(), SceneError> {
    let scene = files.scene;
    let paths = files.matching(&spec.file).map_err(|cause| scene.error(key, cause))?;
    if spec.name.is_some() && paths.len() > 1 {
        return Err(scene.error(
            &key.join("name"),
            format!("one name cannot serve the {} files that match", paths.len()),
        ));
    }
    for path in paths {
        let before = model.clips.len();
        add_file(files, key, model, spec, &path)?;
        for clip in model.clips.split_off(before) {
            if !model.clips[..before].iter().any(|other| other.name == clip.name) {
                warn_of_lead_in(files, &clip);
                model.clips.push(clip);
            } else if !keeps_take_names(spec) {
                let cause = format!(
                    "{}: an earlier file gave a clip `{}`; give one a `name`",
                    path.display(),
                    clip.name
                );
                return Err(scene.error(key, cause));
            }
        }
    }
    Ok(())
}

fn add_file(
    files: &mut Files,
    key: &Key,
    model: &mut Model,
    spec: &ClipFile,
    path: &Path,
) -> Result<(), SceneError> {
    let scene = files.scene;
    let error = |key: &Key, cause| scene.error(key, format!("{}: {cause}", path.display()));
    let file = files.model(key, path)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let humanoid = rig::humanoid(scene, key, &file, &spec.humanoid)?;
    let source = ClipSource {
        model: &file,
        name: (!keeps_take_names(spec)).then(|| spec.name.as_deref().unwrap_or(&stem)),
        take: spec.take.as_deref(),
        retarget: spec.retarget.or(spec.is_built_in().then_some(true)),
        bone_map: &Vec::from_iter(spec.bones.clone()),
        humanoid: humanoid.as_ref(),
    };
    let before = model.clips.len();
    assemble::add_clips(model, &source).map_err(|cause| error(key, cause))?;
    for clip in before..model.clips.len() {
        if let Some((start, end)) = spec.kept_seconds() {
            edit::trim(model, clip, start, end).map_err(|cause| error(&key.join("trim"), cause))?;
        }
        if spec.mirror {
            assemble::mirror(model, clip);
        }
        if spec.closes_loop {
            edit::close_loop(model, clip);
        }
    }
    Ok(())
}

fn warn_of_lead_in(files: &mut Files, clip: &Clip) {
    if let Some(seconds) = edit::long_lead_in(clip) {
        files.warn(format!(
            "nothing moves in the first {seconds:.1} s of clip `{}`; in `clips`, `trim = {seconds:.1}` leaves them out",
            clip.name
        ));
    }
}
