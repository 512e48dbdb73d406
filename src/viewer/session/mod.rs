//! The scene in the window and all that the user has done to it. It needs neither a window nor a GPU.

mod dials;
#[cfg(test)]
mod tests;

use glam::{Vec2, Vec3};
use hecs::Entity;

pub use dials::Dials;

use super::camera::{self, Follower};
use super::notices::Notices;
use super::pick;
use super::selection::{self, Edit, Selected};
use crate::engine::{Engine, STEP_SECONDS};
use crate::error::Error;
use crate::format::plural;
use crate::prepare::{Camera, DebugView};

/// After a stall, the scene moves on by no more than this, and does not leap.
const MAX_FRAME_SECONDS: f32 = 0.1;
const FADE_SECONDS: f32 = 0.3;

/// What a key, the pointer or a widget asks for. Places and drags are in pixels.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Turn(Vec2),
    Pan(Vec2),
    Wheel(f32),
    Pick(Vec2),
    LetGo,
    ToggleFlying,
    ResetCamera,
    TogglePause,
    StepOnce,
    TimeScale(f32),
    Set(Dials),
    NextView,
    ChangeClothes,
    /// To the character that is followed.
    Edit(Edit),
    Vsync(bool),
    ToggleHud,
    ToggleKeys,
    DismissError,
    Screenshot,
    Reload,
    Back,
}

/// What only the window can do.
#[derive(Debug)]
pub enum Errand {
    Screenshot,
    Reload,
}

pub struct Session {
    pub engine: Engine,
    pub notices: Notices,
    pub errands: Vec<Errand>,
    pub is_paused: bool,
    pub is_flying: bool,
    pub is_closing: bool,
    pub shows_hud: bool,
    pub shows_keys: bool,
    pub vsync: bool,
    pub time_scale: f32,
    followed: Option<(Entity, Follower)>,
    /// A factor on flying the camera's distance from its subject in a second.
    flight_speed: f32,
    steps_asked: u32,
    clothes_changes: u64,
    /// As the scene was loaded, and as it was when a frame was last drawn.
    authored: Dials,
    last_good: Option<Dials>,
}

impl Session {
    pub fn new(engine: Engine) -> Self {
        Self {
            authored: Dials::of(&engine),
            engine,
            notices: Notices::default(),
            errands: Vec::new(),
            is_paused: false,
            is_flying: false,
            is_closing: false,
            shows_hud: true,
            shows_keys: false,
            vsync: true,
            time_scale: 1.0,
            followed: None,
            flight_speed: 0.7,
            steps_asked: 0,
            clothes_changes: 0,
            last_good: None,
        }
    }

    pub fn followed(&self) -> Option<Selected<'_>> {
        selection::selected(&self.engine, self.followed?.0)
    }

    pub fn obey(&mut self, command: Command) {
        let (camera, height) = (self.engine.camera(), self.engine.size()[1] as f32);
        match command {
            Command::Turn(pixels) if self.is_flying => {
                self.leave_for(camera::look_around(camera, pixels / height))
            }
            Command::Turn(pixels) => self.engine.set_camera(camera::orbit(camera, pixels / height)),
            Command::Pan(pixels) => self.leave_for(camera::pan(camera, pixels / height)),
            Command::Wheel(notches) => self.wheel(notches),
            Command::Pick(pixel) => self.follow(pick::pick(&self.engine, pixel)),
            Command::LetGo => self.followed = None,
            Command::ToggleFlying => {
                self.is_flying ^= true;
                self.followed.take_if(|_| self.is_flying);
            }
            Command::ResetCamera => {
                self.followed = None;
                self.engine.reset_camera();
            }
            Command::TogglePause => (self.is_paused, self.steps_asked) = (!self.is_paused, 0),
            Command::StepOnce => (self.is_paused, self.steps_asked) = (true, self.steps_asked + 1),
            Command::TimeScale(scale) => self.time_scale = scale,
            Command::Set(dials) => self.set(&dials),
            Command::NextView => {
                let views = self.views();
                let current =
                    views.iter().position(|view| *view == self.engine.tuning().debug_view).unwrap_or(0);
                let view = views[(current + 1) % views.len()].clone();
                self.notices.flash(format!("view: {}", view.name()));
                self.set(&Dials { view, ..Dials::of(&self.engine) });
            }
            Command::ChangeClothes => self.change_clothes(),
            Command::Edit(change) => {
                // A fade would never begin while time stands still.
                let fade_seconds = if self.is_paused { 0.0 } else { FADE_SECONDS };
                if let Some((entity, _)) = self.followed {
                    selection::apply_edit(&mut self.engine, entity, change, fade_seconds);
                }
            }
            Command::Vsync(is_on) => self.vsync = is_on,
            Command::ToggleHud => self.shows_hud ^= true,
            Command::ToggleKeys => self.shows_keys ^= true,
            Command::DismissError => self.notices.error = None,
            Command::Screenshot => self.errands.push(Errand::Screenshot),
            Command::Reload => self.errands.push(Errand::Reload),
            Command::Back if self.shows_keys => self.shows_keys = false,
            Command::Back => self.is_closing |= self.followed.take().is_none(),
        }
    }

    /// Makes the frame that comes `seconds` after the last. `flight` is right, up and ahead.
    pub fn step(&mut self, seconds: f32, flight: Vec3) -> Result<(), Error> {
        self.notices.age(seconds.min(1.0));
        let seconds = seconds.min(MAX_FRAME_SECONDS);
        let simulated = if self.is_paused { 0.0 } else { seconds * self.time_scale };
        if simulated > 0.0 {
            self.engine.simulate(simulated)?;
        }
        (0..std::mem::take(&mut self.steps_asked)).try_for_each(|_| self.engine.simulate(STEP_SECONDS))?;

        if flight != Vec3::ZERO {
            self.leave_for(camera::fly(
                self.engine.camera(),
                flight * self.flight_metres_per_second() * seconds,
            ));
        }
        if let Some((entity, follower)) = &mut self.followed {
            match selection::selected(&self.engine, *entity).map(|selected| selected.center) {
                Some(center) => self.engine.set_camera(follower.step(self.engine.camera(), center, seconds)),
                None => {
                    self.followed = None;
                    self.notices.flash("the character has left the scene".into());
                }
            }
        }
        self.engine.prepare()
    }

    /// One of each kind. The heat map keeps its joint while it is shown.
    pub fn views(&self) -> Vec<DebugView> {
        let joint = match &self.engine.tuning().debug_view {
            DebugView::Joint(name) => Some(name.as_str()),
            _ => selection::joint_names(&self.engine).next(),
        };
        let (before, after) = (
            [DebugView::Shaded, DebugView::Lod, DebugView::Weights],
            [DebugView::Morphs, DebugView::Normals, DebugView::Skeleton],
        );
        before.into_iter().chain(joint.map(|name| DebugView::Joint(name.into()))).chain(after).collect()
    }

    pub fn scene_name(&self) -> String {
        self.engine.scene().path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn title(&self) -> String {
        let (count, view) = (self.engine.count(), &self.engine.tuning().debug_view);
        let facts = [
            Some(plural(count as usize, "character")),
            self.is_paused.then(|| format!("paused at {:.2} s", self.engine.seconds())),
            self.is_flying.then(|| "flying".into()),
            self.followed().map(|selected| format!("following {}", selected.id)),
            (*view != DebugView::Shaded).then(|| format!("{} view", view.name())),
            self.notices.error.as_ref().map(|_| "error".into()),
        ];
        format!(
            "{} ({}) - Throng",
            self.scene_name(),
            facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        )
    }

    fn follow(&mut self, entity: Option<Entity>) {
        self.followed = entity.and_then(|entity| {
            let Selected { center, size, .. } = selection::selected(&self.engine, entity)?;
            Some((entity, Follower::new(self.engine.camera(), center, size)))
        });
        self.is_flying &= self.followed.is_none();
    }

    /// For the moves that take the camera away from a character that it follows.
    fn leave_for(&mut self, camera: Camera) {
        self.followed = None;
        self.engine.set_camera(camera);
    }

    fn wheel(&mut self, notches: f32) {
        if self.is_flying {
            self.flight_speed = (self.flight_speed * camera::NOTCH.powf(notches)).clamp(1e-3, 1e3);
            self.notices.flash(format!("flying at {:.2} m/s", self.flight_metres_per_second()));
        } else {
            self.engine.set_camera(camera::zoom(self.engine.camera(), notches));
            self.followed.iter_mut().for_each(|(_, follower)| follower.approach = None);
        }
    }

    fn flight_metres_per_second(&self) -> f32 {
        self.flight_speed * camera::distance(self.engine.camera())
    }

    fn change_clothes(&mut self) {
        let has_choice = match self.followed() {
            Some(selected) => selected.outfit.is_some(),
            None => self.engine.kinds().iter().any(|kind| kind.asset.wardrobe.outfit_count() > 1),
        };
        if has_choice {
            self.clothes_changes += 1;
            selection::change_clothes(
                &mut self.engine,
                self.followed.map(|(entity, _)| entity),
                self.clothes_changes,
            );
        } else {
            self.notices.flash("no other clothes to change into".into());
        }
    }
}
