//! The world as runs of columns. Culling and posing split it the same way, and name a character by its row.

use hecs::{Archetype, ArchetypeColumn, ArchetypeColumnMut, World};

use super::parallel::task_size;
use super::playback::Fade;
use super::*;

macro_rules! columns {
    (always { $($always:ident: $a:ty,)* } maybe { $($maybe:ident: $m:ty,)* }) => {
        /// Consecutive characters of one archetype. A component that they lack is an empty slice.
        #[derive(Clone, Copy)]
        pub struct Chunk<'a> {
            $(pub $always: &'a [$a],)*
            $(pub $maybe: &'a [$m],)*
        }

        struct Borrowed<'a> {
            details: ArchetypeColumnMut<'a, Detail>,
            $($always: ArchetypeColumn<'a, $a>,)*
            $($maybe: Option<ArchetypeColumn<'a, $m>>,)*
        }

        impl<'a> Borrowed<'a> {
            fn new(archetype: &'a Archetype) -> Option<Self> {
                Some(Self {
                    details: archetype.get::<&mut Detail>()?,
                    $($always: archetype.get::<&$a>()?,)*
                    $($maybe: archetype.get::<&$m>(),)*
                })
            }

            fn chunks(&mut self, size: usize) -> impl Iterator<Item = (Chunk<'_>, &mut [Detail])> {
                let whole = Chunk { $($always: &self.$always,)* $($maybe: self.$maybe.as_deref().unwrap_or_default(),)* };
                self.details.chunks_mut(size).enumerate().map(move |(index, details)| {
                    let rows = index * size..index * size + details.len();
                    let chunk = Chunk {
                        $($always: &whole.$always[rows.clone()],)*
                        $($maybe: whole.$maybe.get(rows.clone()).unwrap_or_default(),)*
                    };
                    (chunk, details)
                })
            }
        }

        impl Chunk<'_> {
            /// Calls `read` with a chunk of `entity` alone, if it is a character.
            pub fn of_entity<R>(world: &World, entity: hecs::Entity, read: impl FnOnce(Chunk) -> R) -> Option<R> {
                let mut query = world.query_one::<($(&$a,)* $(Option<&$m>,)*)>(entity);
                let ($($always,)* $($maybe,)*) = query.get().ok()?;
                Some(read(Chunk {
                    $($always: std::slice::from_ref($always),)*
                    $($maybe: $maybe.map_or(&[], std::slice::from_ref),)*
                }))
            }
        }
    };
}

columns! {
    always {
        members: Member,
        transforms: Transform,
        playbacks: Playback,
    }
    maybe {
        blends: Blend,
        fades: Fade,
        layers: Layers,
        morphs: MorphWeights,
        looks: LookAt,
        reaches: Reach,
        outfits: Outfit,
        tints: Tints,
    }
}

pub fn with_chunks<R>(world: &World, work: impl FnOnce(Vec<(Chunk, &mut [Detail])>) -> R) -> R {
    let mut borrowed: Vec<Borrowed> = world.archetypes().filter_map(Borrowed::new).collect();
    work(borrowed.iter_mut().flat_map(|columns| columns.chunks(task_size(world))).collect())
}

/// The lengths of the runs that `total` items make.
pub fn sizes(total: usize, size: usize) -> impl Iterator<Item = usize> {
    (0..total).step_by(size).map(move |first| size.min(total - first))
}

/// Consecutive pieces of `items` with the given lengths, for tasks to fill side by side.
pub fn split<T>(mut items: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.map(|length| items.split_off_mut(..length).expect("the lengths were counted")).collect()
}
