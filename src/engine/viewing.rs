//! What frames are prepared for, and what a program reads to draw them.

use std::sync::Arc;

use glam::Vec3;

use super::Engine;
use crate::assets::CharacterAsset;
use crate::crowd::CharacterId;
use crate::error::Error;
use crate::prepare::{Camera, CascadeSettings, Frame, View};

impl Engine {
    /// The frame that was last prepared. It is empty before the first.
    pub fn frame(&self) -> Frame<'_> {
        self.preparer.frame()
    }

    /// The meshes, levels of detail, materials and textures of one kind of character.
    pub fn asset(&self, character: CharacterId) -> Result<&CharacterAsset, Error> {
        Ok(&self.names(character).kind()?.asset)
    }

    /// The asset of every kind, in the order of [`characters`](Self::characters).
    pub fn assets(&self) -> &[Arc<CharacterAsset>] {
        &self.assets
    }

    /// The camera that frames are prepared for, unless a view has been [set](Self::set_view).
    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// Prepares frames for `camera` from now on, in place of the scene's camera path or a view.
    pub fn set_camera(&mut self, camera: Camera) {
        self.camera = camera;
        self.follows_path = false;
        self.view = None;
    }

    /// Prepares frames for a program's own matrices from now on, in place of the camera and the scene's shadows.
    pub fn set_view(&mut self, view: View) {
        self.view = Some(view);
    }

    /// Moves the camera along its path, and returns the view to prepare for.
    pub(super) fn next_view(&mut self) -> View {
        if self.follows_path {
            self.camera = self.camera_path.at(self.seconds() as f32);
        }
        let of_camera = || {
            View::of_camera(
                &Camera { ground_height: self.height_below_camera(), ..self.camera },
                self.size,
                self.cascade_settings().as_ref(),
            )
        };
        self.view.clone().unwrap_or_else(of_camera)
    }

    fn height_below_camera(&self) -> f32 {
        let Some(ground) = &self.simulation.venue.ground else { return 0.0 };
        let eye = self.camera.position;
        ground
            .triangles()
            .first_hit(eye, Vec3::NEG_Y, f32::MAX)
            .map_or(self.heights()[0], |hit| eye.y - hit.distance)
    }

    /// Of the lowest and the highest surface, in the level or on the open ground.
    pub(super) fn heights(&self) -> [f32; 2] {
        let Some((scenery, world)) = self.world_asset().and_then(|it| Some((it.scenery.as_ref()?, it)))
        else {
            return [0.0; 2];
        };
        let [low, high] = scenery.bounds.map(|corner| corner.y);
        if world.ground.is_open() { [low.min(0.0), high.max(0.0)] } else { [low, high] }
    }

    /// `None` for a scene without shadows.
    pub(crate) fn cascade_settings(&self) -> Option<CascadeSettings> {
        let render = &self.scene.description.render;
        let shadows = render.shadows.0.filter(|_| render.sun.0.is_some())?;
        let [floor, top] = self.heights();
        Some(CascadeSettings {
            to_sun: self.to_sun(),
            count: shadows.cascades as usize,
            resolution: shadows.resolution,
            distance: shadows.distance,
            floor,
            max_caster_height: top - floor + self.max_extent.posed_height,
            max_caster_size: self.max_extent.size,
        })
    }

    pub(super) fn to_sun(&self) -> Vec3 {
        let sun = self.scene.description.render.sun.0.unwrap_or_default();
        let (sin_azimuth, cos_azimuth) = sun.azimuth.to_radians().sin_cos();
        let (sin_elevation, cos_elevation) = sun.elevation.to_radians().sin_cos();
        Vec3::new(sin_azimuth * cos_elevation, sin_elevation, cos_azimuth * cos_elevation)
    }
}
