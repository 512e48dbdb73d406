//! One character in one pose, through the same kernel, palette texture and shader as the crowd.

use std::path::Path;
use std::sync::Arc;

use glam::{Quat, Vec3};

use super::{Engine, Options, source};
use crate::animation::PoseRequest;
use crate::assets::{CharacterAsset, TintChoices};
use crate::crowd::Outfit;
use crate::error::{Error, ErrorKind};
use crate::export::Appearance;
use crate::lookup::find;
use crate::model::PosedPrimitive;
use crate::scene::PoseTechnique;

/// The first character of a kind, as it was spawned.
pub struct Still {
    /// Its place among the scene's characters.
    pub kind: usize,
    pub asset: Arc<CharacterAsset>,
    pub appearance: Appearance,
    /// Whether the scene asks for posing in a compute shader.
    pub asks_for_gpu: bool,
    /// A bare model is given in the axes of its file.
    output_from_model: Quat,
}

/// The index and the name of the kind called `name`, or else of the first crowd's kind. It reads only the scene.
pub fn find_kind(path: &Path, options: &Options, name: Option<&str>) -> Result<(usize, String), Error> {
    let scene = source::read_scene(path, &options.parsed_overrides()?)?;
    let names = scene.description.characters.keys();
    let index = match name {
        Some(name) => find("character", name, names.clone())
            .map_err(|cause| Error::new(ErrorKind::UnknownName, format!("{}: {cause}", path.display())))?,
        None if scene.description.crowds.is_empty() => 0,
        None => scene.character_of(0),
    };
    Ok((index, names[index].clone()))
}

impl Engine {
    /// Restarts the scene with one character alone: the first of the first crowd, or of the first crowd of `kind`.
    pub(crate) fn still(&mut self, kind: Option<usize>) -> Result<Still, Error> {
        self.populate(Some(0), false)?;
        // After the scene's crowds, each kind has an empty one.
        let crowd = self.simulation.plans.iter().position(|plan| Some(plan.kind) == kind).unwrap_or(0);
        let entity = self.simulation.spawn(crowd, None);
        let snapshot = self.snapshot(entity).expect("it was just spawned");
        Ok(Still {
            kind: self.simulation.plans[crowd].kind,
            asset: Arc::clone(&snapshot.kind.asset),
            appearance: Appearance {
                outfit: self.world().get::<&Outfit>(entity).map(|outfit| outfit.0).unwrap_or_default(),
                tints: self.world().get::<&TintChoices>(entity).map(|tints| *tints).unwrap_or_default(),
                morphs: snapshot.request.morphs,
            },
            output_from_model: if self.scene.is_bare_model {
                snapshot.kind.asset.forward.rotation()
            } else {
                Quat::IDENTITY
            },
            asks_for_gpu: self.tuning.pipeline.pose == PoseTechnique::Gpu,
        })
    }
}

impl Still {
    /// Its vertices in metres at `(clip, seconds)`, or at rest, skinned on the CPU.
    pub fn pose(&self, at: Option<(usize, f32)>) -> Vec<PosedPrimitive> {
        let mut skinned = self.asset.skin(&self.asset.pose(&self.request(at)));
        skinned.iter_mut().for_each(|[position, _]| *position *= self.asset.scale);
        self.primitives(skinned)
    }

    /// The same, skinned on `gpu` by the crowd pass, and posed there too if the scene asks for that.
    #[cfg(feature = "render")]
    pub fn pose_on(
        &self,
        gpu: &crate::render::Gpu,
        at: Option<(usize, f32)>,
    ) -> Result<Vec<PosedPrimitive>, Error> {
        let skinned = crate::render::skin_one(gpu, &self.asset, &self.request(at), self.asks_for_gpu)?;
        Ok(self.primitives(skinned))
    }

    /// A point of the model, in the space of the vertices.
    pub fn place(&self, in_model: Vec3) -> Vec3 {
        self.output_from_model * in_model * self.asset.scale
    }

    fn primitives(&self, mut skinned: Vec<[Vec3; 2]>) -> Vec<PosedPrimitive> {
        skinned.as_flattened_mut().iter_mut().for_each(|vector| *vector = self.output_from_model * *vector);
        self.asset.primitives(&skinned, self.appearance.outfit)
    }

    fn request(&self, at: Option<(usize, f32)>) -> PoseRequest {
        let request =
            at.map_or_else(PoseRequest::default, |(clip, seconds)| PoseRequest::of_clip(clip, seconds));
        PoseRequest { morphs: self.appearance.morphs.clone(), ..request }
    }
}
