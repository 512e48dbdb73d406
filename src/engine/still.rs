//! One character in one pose, through the same kernel, palette texture and shader as the crowd.

use std::sync::Arc;

use glam::Vec3;

use super::{Engine, Error};
use crate::animation::PoseRequest;
use crate::assets::{CharacterAsset, OutfitChoices};
use crate::crowd::{Outfit, Tints};
use crate::frame::{Camera, Frame, Instance, ROW_TEXELS, Region};
use crate::model::PosedPrimitive;
use crate::render::{Gpu, Offscreen, Renderer, Settings};

/// The first crowd's first character, as it was spawned.
pub struct Hero<'a> {
    pub character: &'a Arc<CharacterAsset>,
    pub outfit: OutfitChoices,
    /// Four bits for each tint.
    pub tints: u32,
    /// `(channel, weight)` of the morphs that its crowd holds.
    pub morphs: Vec<(usize, f32)>,
}

impl Engine {
    /// Restarts the scene with that character alone.
    pub(crate) fn hero(&mut self) -> Result<Hero<'_>, Error> {
        self.populate(Some(0), false)?;
        // With no crowd in the scene, the first plan is the first character's empty one.
        let entity = self.crowds.spawn(0, None);
        let (kind, request, _) = self.crowds.request(entity).expect("it was just spawned");
        let world = &self.crowds.world;
        Ok(Hero {
            character: &kind.character,
            outfit: world.get::<&Outfit>(entity).map_or(OutfitChoices::default(), |outfit| outfit.0),
            tints: world.get::<&Tints>(entity).map_or(0, |tints| tints.0),
            morphs: request.morphs,
        })
    }
}

impl Hero<'_> {
    /// Its vertices in metres at `(clip, seconds)`, or at rest: skinned on `gpu`, or without one on the CPU.
    pub fn pose(&self, at: Option<(usize, f32)>, gpu: Option<&Gpu>) -> Result<Vec<PosedPrimitive>, Error> {
        let request =
            at.map_or_else(PoseRequest::default, |(clip, seconds)| PoseRequest::of_clip(clip, seconds));
        let pose = self.character.pose(&PoseRequest { morphs: self.morphs.clone(), ..request });
        let skinned = match gpu {
            Some(gpu) => self.skin_on(gpu, pose)?,
            None => self
                .character
                .skin(&pose)
                .into_iter()
                .map(|[position, normal]| [position * self.character.scale, normal])
                .collect(),
        };
        Ok(self.character.primitives(&skinned, self.outfit))
    }

    fn skin_on(&self, gpu: &Gpu, texels: Vec<[f32; 4]>) -> Result<Vec<[Vec3; 2]>, Error> {
        // Past address 0, which means no morphs.
        let palette = ROW_TEXELS as u32;
        let morphs = palette + self.character.lods[0].skeleton.palette_texels() as u32;
        let frame = Frame {
            camera: Camera::new(Vec3::ZERO, Vec3::Z),
            size: [1, 1],
            instances: vec![Instance {
                facing: [0.0, self.character.scale],
                palette,
                morphs,
                ..Instance::default()
            }],
            regions: vec![Region { address: palette, texels, version: 0 }],
            ..Frame::default()
        };
        let settings = Settings { format: Offscreen::FORMAT, msaa: 1, compress_textures: false };
        let mut renderer = Renderer::new(gpu, std::slice::from_ref(self.character), settings)?;
        renderer.upload(&frame)?;
        Ok(renderer.capture(0, 0)?)
    }
}
