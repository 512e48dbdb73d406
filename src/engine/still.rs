//! One character in one pose, through the same kernel, palette texture and shader as the crowd.

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::Engine;
use crate::animation::PoseRequest;
use crate::assets::{CharacterAsset, TintChoices};
use crate::crowd::Outfit;
use crate::error::Error;
use crate::export::Appearance;
use crate::model::PosedPrimitive;
use crate::scene::PoseTechnique;

/// The first crowd's first character, as it was spawned.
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

impl Engine {
    /// Restarts the scene with that character alone.
    pub(crate) fn still(&mut self) -> Result<Still, Error> {
        self.populate(Some(0), false)?;
        // With no crowd in the scene, the first plan is the first kind's empty one.
        let entity = self.simulation.spawn(0, None);
        let snapshot = self.snapshot(entity).expect("it was just spawned");
        Ok(Still {
            kind: self.simulation.plans[0].kind,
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
