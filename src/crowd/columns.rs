//! The world as chunks of columns: plain slices that parallel tasks read and write without a copy.

use hecs::{Entity, World};

use super::fade::Fade;
use super::{Blend, Footing, Layers, LookAt, Member, MorphWeights, Outfit, Playback, Reach, Transform};
use crate::assets::TintChoices;

/// Declares a struct of component slices, with a `with_chunks` that cuts the world into such structs.
///
/// A chunk is a run of consecutive entities of one archetype, sized for one task. An archetype must have
/// the `read` and `write` components. An optional component that it lacks is an empty slice.
macro_rules! columns {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $(read { $($read:ident: $Read:ty),* $(,)? })?
            $(read_optional { $($read_optional:ident: $ReadOptional:ty),* $(,)? })?
            $(write { $($write:ident: $Write:ty),* $(,)? })?
            $(write_optional { $($write_optional:ident: $WriteOptional:ty),* $(,)? })?
        }
    ) => {
        $(#[$attribute])*
        $visibility struct $name<'a> {
            /// Each entity's [`hecs::Entity::id`]: a small number that it keeps for life, whatever
            /// components it gains or loses. A later entity may reuse it.
            #[allow(dead_code, reason = "not every system needs it")]
            pub indices: &'a [u32],
            $($(pub $read: &'a [$Read],)*)?
            $($(pub $read_optional: &'a [$ReadOptional],)*)?
            $($(pub $write: &'a mut [$Write],)*)?
            $($(pub $write_optional: &'a mut [$WriteOptional],)*)?
        }

        impl $name<'_> {
            /// Calls `work` with every chunk of `world`. The chunks depend on the world alone.
            pub fn with_chunks<R>(world: &hecs::World, work: impl FnOnce(&mut [$name]) -> R) -> R {
                struct Borrowed<'w> {
                    indices: &'w [u32],
                    $($($read: hecs::ArchetypeColumn<'w, $Read>,)*)?
                    $($($read_optional: Option<hecs::ArchetypeColumn<'w, $ReadOptional>>,)*)?
                    $($($write: hecs::ArchetypeColumnMut<'w, $Write>,)*)?
                    $($($write_optional: Option<hecs::ArchetypeColumnMut<'w, $WriteOptional>>,)*)?
                }
                let borrowed = world.archetypes().filter_map(|archetype| {
                    Some(Borrowed {
                        indices: archetype.ids(),
                        $($($read: archetype.get::<&$Read>()?,)*)?
                        $($($read_optional: archetype.get::<&$ReadOptional>(),)*)?
                        $($($write: archetype.get::<&mut $Write>()?,)*)?
                        $($($write_optional: archetype.get::<&mut $WriteOptional>(),)*)?
                    })
                });
                let mut borrowed: Vec<Borrowed> = borrowed.collect();

                let len = $crate::crowd::parallel::task_size(world);
                let mut chunks = Vec::new();
                for columns in &mut borrowed {
                    $($(let mut $read = columns.$read.chunks(len);)*)?
                    $($(let mut $read_optional = columns.$read_optional.as_deref().unwrap_or_default().chunks(len);)*)?
                    $($(let mut $write = columns.$write.chunks_mut(len);)*)?
                    $($(let mut $write_optional =
                        columns.$write_optional.as_deref_mut().unwrap_or_default().chunks_mut(len);)*)?
                    chunks.extend(columns.indices.chunks(len).map(|indices| $name {
                        indices,
                        $($($read: $read.next().unwrap_or_default(),)*)?
                        $($($read_optional: $read_optional.next().unwrap_or_default(),)*)?
                        $($($write: $write.next().unwrap_or_default(),)*)?
                        $($($write_optional: $write_optional.next().unwrap_or_default(),)*)?
                    }));
                }
                work(&mut chunks)
            }
        }
    };
}

pub(super) use columns;

columns! {
    /// A chunk of characters, with all that decides how they look. This is what simulation hands on.
    #[derive(Clone, Copy)]
    pub struct Characters {
        read {
            members: Member,
            transforms: Transform,
            playbacks: Playback,
        }
        read_optional {
            blends: Blend,
            fades: Fade,
            layers: Layers,
            morphs: MorphWeights,
            looks: LookAt,
            reaches: Reach,
            outfits: Outfit,
            tints: TintChoices,
            footings: Footing,
        }
    }
}

impl Characters<'_> {
    /// Calls `read` with a chunk that holds only `entity`. `None` if it is not a character.
    pub fn with_entity<R>(world: &World, entity: Entity, read: impl FnOnce(Characters) -> R) -> Option<R> {
        fn column<T>(component: Option<&T>) -> &[T] {
            component.map_or(&[], std::slice::from_ref)
        }
        let components = world.entity(entity).ok()?;
        Some(read(Characters {
            indices: &[entity.id()],
            members: &[*components.get::<&Member>()?],
            transforms: &[*components.get::<&Transform>()?],
            playbacks: &[*components.get::<&Playback>()?],
            blends: column(components.get::<&Blend>().as_deref()),
            fades: column(components.get::<&Fade>().as_deref()),
            layers: column(components.get::<&Layers>().as_deref()),
            morphs: column(components.get::<&MorphWeights>().as_deref()),
            looks: column(components.get::<&LookAt>().as_deref()),
            reaches: column(components.get::<&Reach>().as_deref()),
            outfits: column(components.get::<&Outfit>().as_deref()),
            tints: column(components.get::<&TintChoices>().as_deref()),
            footings: column(components.get::<&Footing>().as_deref()),
        }))
    }
}
