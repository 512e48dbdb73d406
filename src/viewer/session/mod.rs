//! The viewer's state: the scene, and the user's changes to it. A session needs neither a window nor a GPU.

mod settings;
#[cfg(test)]
mod tests;

use glam::{Vec2, Vec3};
use hecs::Entity;

pub use settings::Settings;

use super::camera::{self, FollowCamera};
use super::notices::Notices;
use super::pick;
use super::selection::{self, Edit, Selected};
use crate::engine::{Engine, STEP_SECONDS};
use crate::error::Error;
use crate::format::plural;
use crate::prepare::{Camera, DebugView};

/// The longest time step, so that the scene does not jump after a stall.
const MAX_FRAME_SECONDS: f32 = 0.1;
const FADE_SECONDS: f32 = 0.3;

/// An action requested by a key, the pointer or a widget. Positions and drags are in pixels.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Rotate(Vec2),
    Pan(Vec2),
    Wheel(f32),
    Pick(Vec2),
    StopFollowing,
    ToggleFlying,
    ResetCamera,
    TogglePause,
    StepOnce,
    TimeScale(f32),
    Set(Settings),
    NextDebugView,
    ChangeOutfits,
    /// Edits the followed character.
    Edit(Edit),
    Vsync(bool),
    ToggleHud,
    ToggleKeys,
    DismissError,
    Screenshot,
    Reload,
    Back,
}

/// Work that the session passes on to the window, which owns the GPU and the reloader.
#[derive(Debug)]
pub enum WindowRequest {
    Screenshot,
    Reload,
}

pub struct Session {
    pub engine: Engine,
    pub notices: Notices,
    pub window_requests: Vec<WindowRequest>,
    pub is_paused: bool,
    pub is_flying: bool,
    pub is_closing: bool,
    pub shows_hud: bool,
    pub shows_keys: bool,
    pub vsync: bool,
    pub time_scale: f32,
    followed: Option<(Entity, FollowCamera)>,
    /// The flying speed, in multiples of the camera's distance to its look-at point per second.
    flight_speed_factor: f32,
    pending_steps: u32,
    outfit_changes: u64,
    /// The settings as the scene was loaded.
    file_settings: Settings,
    /// The settings of the last frame that was drawn successfully.
    last_good: Option<Settings>,
}

impl Session {
    pub fn new(engine: Engine) -> Self {
        Self {
            file_settings: Settings::of(&engine),
            engine,
            notices: Notices::default(),
            window_requests: Vec::new(),
            is_paused: false,
            is_flying: false,
            is_closing: false,
            shows_hud: true,
            shows_keys: false,
            vsync: true,
            time_scale: 1.0,
            followed: None,
            flight_speed_factor: 0.7,
            pending_steps: 0,
            outfit_changes: 0,
            last_good: None,
        }
    }

    pub fn followed(&self) -> Option<Selected<'_>> {
        selection::selected(&self.engine, self.followed?.0)
    }

    pub fn execute(&mut self, command: Command) {
        let camera = self.engine.camera();
        let height = self.engine.size()[1] as f32;
        match command {
            Command::Rotate(pixels) if self.is_flying => {
                self.set_free_camera(camera::look_around(camera, pixels / height))
            }
            Command::Rotate(pixels) => self.engine.set_camera(camera::orbit(camera, pixels / height)),
            Command::Pan(pixels) => self.set_free_camera(camera::pan(camera, pixels / height)),
            Command::Wheel(notches) => self.wheel(notches),
            Command::Pick(pixel) => self.follow(pick::pick(&self.engine, pixel)),
            Command::StopFollowing => self.followed = None,
            Command::ToggleFlying => {
                self.is_flying ^= true;
                self.followed.take_if(|_| self.is_flying);
            }
            Command::ResetCamera => {
                self.followed = None;
                self.engine.reset_camera();
            }
            Command::TogglePause => {
                self.is_paused = !self.is_paused;
                self.pending_steps = 0;
            }
            Command::StepOnce => {
                self.is_paused = true;
                self.pending_steps += 1;
            }
            Command::TimeScale(scale) => self.time_scale = scale,
            Command::Set(settings) => self.set(&settings),
            Command::NextDebugView => {
                let debug_views = self.debug_views();
                let current = debug_views
                    .iter()
                    .position(|debug_view| *debug_view == self.engine.tuning().debug_view)
                    .unwrap_or(0);
                let debug_view = debug_views[(current + 1) % debug_views.len()].clone();
                self.notices.toast(format!("view: {}", debug_view.name()));
                self.set(&Settings { debug_view, ..Settings::of(&self.engine) });
            }
            Command::ChangeOutfits => self.change_outfits(),
            Command::Edit(change) => {
                // A fade does not progress while paused, so switch at once.
                let fade_seconds = if self.is_paused { 0.0 } else { FADE_SECONDS };
                if let Some((entity, _)) = self.followed {
                    selection::apply_edit(&mut self.engine, entity, change, fade_seconds);
                }
            }
            Command::Vsync(is_on) => self.vsync = is_on,
            Command::ToggleHud => self.shows_hud ^= true,
            Command::ToggleKeys => self.shows_keys ^= true,
            Command::DismissError => self.notices.error = None,
            Command::Screenshot => self.window_requests.push(WindowRequest::Screenshot),
            Command::Reload => self.window_requests.push(WindowRequest::Reload),
            Command::Back if self.shows_keys => self.shows_keys = false,
            Command::Back => self.is_closing |= self.followed.take().is_none(),
        }
    }

    /// Simulates and prepares the frame `seconds` after the previous one. `flight` is the camera's movement
    /// input: right, up and forward.
    pub fn step(&mut self, seconds: f32, flight: Vec3) -> Result<(), Error> {
        self.notices.expire_toasts(seconds.min(1.0));
        let seconds = seconds.min(MAX_FRAME_SECONDS);
        let simulated = if self.is_paused { 0.0 } else { seconds * self.time_scale };
        if simulated > 0.0 {
            self.engine.simulate(simulated)?;
        }
        (0..std::mem::take(&mut self.pending_steps)).try_for_each(|_| self.engine.simulate(STEP_SECONDS))?;

        if flight != Vec3::ZERO {
            self.set_free_camera(camera::fly(
                self.engine.camera(),
                flight * self.flight_metres_per_second() * seconds,
            ));
        }
        if let Some((entity, follow_camera)) = &mut self.followed {
            match selection::selected(&self.engine, *entity).map(|selected| selected.center) {
                Some(center) => {
                    self.engine.set_camera(follow_camera.step(self.engine.camera(), center, seconds))
                }
                None => {
                    self.followed = None;
                    self.notices.toast("the character has left the scene".into());
                }
            }
        }
        self.engine.prepare()
    }

    /// Every debug view, in cycling order. The joint heat map keeps its current joint while it is shown.
    pub fn debug_views(&self) -> Vec<DebugView> {
        let joint = match &self.engine.tuning().debug_view {
            DebugView::Joint(name) => Some(name.as_str()),
            _ => selection::joint_names(&self.engine).next(),
        };
        let before = [DebugView::Shaded, DebugView::Lod, DebugView::Weights];
        let after = [DebugView::Morphs, DebugView::Normals, DebugView::Skeleton];
        let of_world = self.engine.world_asset().map(|_| DebugView::Navigation);
        before
            .into_iter()
            .chain(joint.map(|name| DebugView::Joint(name.into())))
            .chain(after)
            .chain(of_world)
            .collect()
    }

    pub fn scene_name(&self) -> String {
        self.engine.scene().path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn title(&self) -> String {
        let count = self.engine.count();
        let debug_view = &self.engine.tuning().debug_view;
        let facts = [
            Some(plural(count as usize, "character")),
            self.is_paused.then(|| format!("paused at {:.2} s", self.engine.seconds())),
            self.is_flying.then(|| "flying".into()),
            self.followed().map(|selected| format!("following {}", selected.id)),
            (*debug_view != DebugView::Shaded).then(|| format!("{} view", debug_view.name())),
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
            Some((entity, FollowCamera::new(self.engine.camera(), center, size)))
        });
        self.is_flying &= self.followed.is_none();
    }

    /// Sets the camera and stops following, for moves that take the camera away from a character.
    fn set_free_camera(&mut self, camera: Camera) {
        self.followed = None;
        self.engine.set_camera(camera);
    }

    fn wheel(&mut self, notches: f32) {
        if self.is_flying {
            self.flight_speed_factor =
                (self.flight_speed_factor * camera::NOTCH.powf(notches)).clamp(1e-3, 1e3);
            self.notices.toast(format!("flying at {:.2} m/s", self.flight_metres_per_second()));
        } else {
            self.engine.set_camera(camera::zoom(self.engine.camera(), notches));
            self.followed.iter_mut().for_each(|(_, follow_camera)| follow_camera.approach = None);
        }
    }

    fn flight_metres_per_second(&self) -> f32 {
        self.flight_speed_factor * camera::distance(self.engine.camera())
    }

    fn change_outfits(&mut self) {
        let has_choice = match self.followed() {
            Some(selected) => selected.outfit.is_some(),
            None => self.engine.kinds().iter().any(|kind| kind.asset.wardrobe.outfit_count() > 1),
        };
        if has_choice {
            self.outfit_changes += 1;
            selection::change_outfits(
                &mut self.engine,
                self.followed.map(|(entity, _)| entity),
                self.outfit_changes,
            );
        } else {
            self.notices.toast("no other clothes to change into".into());
        }
    }
}
