//! One character in one pose, through the same kernel, palette texture and shader as the crowd.

use std::sync::Arc;

use super::Engine;
use crate::animation::{Cell, PoseRequest};
use crate::assets::{CharacterAsset, TintChoices};
use crate::crowd::Outfit;
use crate::error::Error;
use crate::export::Appearance;
use crate::model::PosedPrimitive;

/// The first crowd's first character, as it was spawned.
pub struct Still {
    /// Its place among the scene's characters.
    pub kind: usize,
    pub asset: Arc<CharacterAsset>,
    pub appearance: Appearance,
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
        })
    }
}

impl Still {
    /// Its vertices in metres at `(clip, seconds)`, or at rest, skinned on the CPU.
    pub fn pose(&self, at: Option<(usize, f32)>) -> Vec<PosedPrimitive> {
        let mut skinned = self.asset.skin(&self.texels(at));
        skinned.iter_mut().for_each(|[position, _]| *position *= self.asset.scale);
        self.asset.primitives(&skinned, self.appearance.outfit)
    }

    /// The same, skinned on `gpu` by the crowd pass.
    #[cfg(feature = "render")]
    pub fn pose_on(
        &self,
        gpu: &crate::render::Gpu,
        at: Option<(usize, f32)>,
    ) -> Result<Vec<PosedPrimitive>, Error> {
        let skinned = crate::render::skin_one(gpu, &self.asset, self.texels(at))?;
        Ok(self.asset.primitives(&skinned, self.appearance.outfit))
    }

    fn texels(&self, at: Option<(usize, f32)>) -> Vec<Cell> {
        let request =
            at.map_or_else(PoseRequest::default, |(clip, seconds)| PoseRequest::of_clip(clip, seconds));
        self.asset.pose(&PoseRequest { morphs: self.appearance.morphs.clone(), ..request })
    }
}
