//! The components of a character that is about to be spawned.

use hecs::{ColumnBatchType, Entity, EntityBuilder, World};

use super::advance::RootMotionDelta;
use super::alarm::Alarm;
use super::behaviour::RouteOrigin;
use super::company::{Companion, Rider};
use super::components::LayersInUse;
use super::errand::{Conduct, Cue, Seat};
use super::fade::Fade;
use super::footing::Footing;
use super::gaze::{Gaze, GazeRandom};
use super::ground_speed::GroundSpeed;
use super::mover::Response;
use super::notice::Target;
use super::{
    Blend, Layers, LookAt, Member, MorphWeights, Mover, Outfit, Parameters, PersonalSpace, Playback, Reach,
    StateMachine, Transform,
};
use crate::assets::TintChoices;

/// Marks a character that an emitter spawned.
pub struct Emitted {
    /// The simulation time at which the character despawns. `None` to despawn at the end of its route.
    pub expiry: Option<f64>,
    pub place: u32,
}

macro_rules! character {
    ($($field:ident: $Type:ty),* $(,)?) => {
        #[derive(Default)]
        pub struct Character {
            $(pub $field: Option<$Type>,)*
        }

        impl Character {
            /// A bit for each component that it has.
            pub fn signature(&self) -> u64 {
                [$(self.$field.is_some()),*].into_iter().fold(0, |bits, has| 2 * bits + u64::from(has))
            }

            pub fn spawn(self, world: &mut World, builder: &mut EntityBuilder) -> Entity {
                $(self.$field.map(|component| builder.add(component));)*
                world.spawn(builder.build())
            }

            /// Spawns `count` characters of one signature. Their columns are allocated once, where spawning one
            /// by one would leave every smaller size behind in the heap.
            pub fn spawn_all(world: &mut World, count: u32, characters: impl Iterator<Item = Self>) {
                let mut characters = characters.peekable();
                let Some(first) = characters.peek() else { return };
                let mut types = ColumnBatchType::new();
                $(first.$field.as_ref().map(|_| types.add::<$Type>());)*
                let batch = types.into_batch(count);
                {
                    $(let mut $field = batch.writer::<$Type>();)*
                    for character in characters {
                        $($field.as_mut().zip(character.$field).map(|(column, component)| column.push(component));)*
                    }
                }
                world.spawn_column_batch(batch.build().expect("all have the signature of the first"));
            }
        }
    };
}

character! {
    member: Member,
    transform: Transform,
    playback: Playback,
    blend: Blend,
    fade: Fade,
    layers: Layers,
    layers_in_use: LayersInUse,
    state_machine: StateMachine,
    alarm: Alarm,
    parameters: Parameters,
    root_motion: RootMotionDelta,
    mover: Mover,
    origin: RouteOrigin,
    response: Response,
    ground_speed: GroundSpeed,
    space: PersonalSpace,
    outfit: Outfit,
    tints: TintChoices,
    morphs: MorphWeights,
    gaze: Gaze,
    gaze_random: GazeRandom,
    look: LookAt,
    reach: Reach,
    emitted: Emitted,
    footing: Footing,
    conduct: Conduct,
    cue: Cue,
    seat: Seat,
    target: Target,
    companion: Companion,
    rider: Rider,
}
