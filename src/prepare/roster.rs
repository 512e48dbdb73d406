//! The roster: a record of every character, from which a GPU decides what to draw. `shaders/cull/` reads it.
//!
//! A record is split into three streams that change at different rates. Each chunk's share of each stream has a
//! version, so a renderer keeps the roster on the GPU and uploads only what has changed. A chunk that no view
//! can need is left as it is.
//!
//! | Stream | Words |
//! |---|---|
//! | Poses | One: the palette's address, above three bits for the LOD it was made for and one for whether it has morphs |
//! | Places | The position, then the heading |
//! | Looks | The entity's index, the member's id, its scale, its largest morph weight, and its merged outfit plus one or 0. Then the bit fields of an [impostor's record](super::impostors) |

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use glam::Vec2;
use rayon::prelude::*;

use super::culler::ChunkResult;
use super::impostors::{FIRST_FIELD_WORD, FieldWords, RecordLayout};
use super::instances::{Instance, InstanceWriter};
use super::palette_pool::next_version;
use super::room::POSE_FLAG_BITS;
use crate::assets::CharacterAsset;
use crate::crowd::runs::runs;
use crate::crowd::{Characters, split};

pub const STREAMS: usize = 3;
const PLACE_WORDS: usize = 4;

#[derive(Clone, Default)]
pub struct RosterChunk {
    pub rows: Range<usize>,
    /// Whether some view may need one of its characters in this frame.
    pub is_needed: bool,
    /// Of each stream. `None` until it is written.
    pub versions: [Option<u64>; STREAMS],
    /// Of all that its looks were packed from. Comparing it is far cheaper than packing them again.
    looks_hash: u64,
}

pub struct Roster {
    /// Unique in the process. A crowd that starts again has a new roster, and its characters have no past.
    pub id: u64,
    /// Poses, places and looks.
    pub streams: [Vec<u32>; STREAMS],
    pub chunks: Vec<RosterChunk>,
}

impl Default for Roster {
    fn default() -> Self {
        Self { id: next_version(), streams: Default::default(), chunks: Vec::new() }
    }
}

impl Roster {
    /// The words of each stream for one character.
    pub fn words(layout: &RecordLayout) -> [usize; STREAMS] {
        [1, PLACE_WORDS, layout.words]
    }

    pub fn len(&self) -> usize {
        self.streams[0].len()
    }

    /// Brings the chunks that are needed up to date, and returns the bytes that changed.
    pub fn update(
        &mut self,
        assets: &[Arc<CharacterAsset>],
        layout: &RecordLayout,
        writer: &InstanceWriter,
        chunks: &[Characters],
        results: &[ChunkResult],
    ) -> usize {
        let mut rows = 0..0;
        self.chunks.resize_with(chunks.len(), RosterChunk::default);
        for (own, chunk) in self.chunks.iter_mut().zip(chunks) {
            rows = rows.end..rows.end + chunk.indices.len();
            if own.rows != rows {
                *own = RosterChunk { rows: rows.clone(), ..RosterChunk::default() };
            }
        }
        let mut words = Self::words(layout).into_iter();
        let [poses, places, looks] = self.streams.each_mut().map(|stream| {
            let words = words.next().expect("one for each stream");
            stream.resize(rows.end * words, 0);
            split(stream, chunks.iter().map(move |chunk| chunk.indices.len() * words))
        });

        let tasks = (&mut self.chunks, chunks, results, poses, places, looks).into_par_iter();
        let changed_bytes = tasks.map(|(own, chunk, result, poses, places, looks)| {
            crate::profile::scope!("task", "roster");
            own.is_needed = result.is_needed;
            if !own.is_needed {
                return 0;
            }
            let hash = hash_looks(chunk);
            let has_new_looks =
                std::mem::replace(&mut own.looks_hash, hash) != hash || own.versions[2].is_none();
            if has_new_looks {
                write_looks(assets, layout, chunk, looks);
            }
            let changes = [
                (write_poses(writer, chunk, result, poses), size_of_val(poses)),
                (write_places(chunk, places), size_of_val(places)),
                (has_new_looks, size_of_val(looks)),
            ];
            let mut bytes = 0;
            for (version, (has_changed, stream_bytes)) in own.versions.iter_mut().zip(changes) {
                if has_changed || version.is_none() {
                    *version = Some(next_version());
                    bytes += stream_bytes;
                }
            }
            bytes
        });
        changed_bytes.sum()
    }
}

/// Returns whether any word changed.
fn write_poses(writer: &InstanceWriter, chunk: &Characters, result: &ChunkResult, poses: &mut [u32]) -> bool {
    let mut differences = 0;
    for (row, (word, verdict)) in poses.iter_mut().zip(&result.rows.verdicts).enumerate() {
        let kind = usize::from(chunk.members[row].kind);
        let new = if verdict.is_visible() {
            let Instance { palette, morphs, .. } = writer.instance(kind, chunk, &result.rows, row);
            let lod = if verdict.is_shared() { 0 } else { verdict.lod() as u32 };
            palette << POSE_FLAG_BITS | lod << 1 | u32::from(morphs != Instance::NO_MORPHS)
        } else {
            // Rounding may let the GPU take one that the CPU has culled. Its sphere only grazes the view, so the
            // rest pose will do.
            writer.rest_palette(kind) << POSE_FLAG_BITS
        };
        differences |= std::mem::replace(word, new) ^ new;
    }
    differences != 0
}

/// Returns whether any word changed.
fn write_places(chunk: &Characters, places: &mut [u32]) -> bool {
    let mut has_changed = false;
    for (transform, place) in chunk.transforms.iter().zip(places.as_chunks_mut::<PLACE_WORDS>().0) {
        let [x, y, z] = transform.position.to_array().map(f32::to_bits);
        let new = [x, y, z, pack_heading(transform.facing)];
        has_changed |= std::mem::replace(place, new) != new;
    }
    has_changed
}

/// The X of the point where `facing` meets the diamond |x| + |z| = 1. Its lowest bit is the sign of that Z.
fn pack_heading(facing: Vec2) -> u32 {
    (facing.x / facing.abs().element_sum()).to_bits() & !1 | u32::from(facing.y < 0.0)
}

fn hash_looks(chunk: &Characters) -> u64 {
    let mut hash = foldhash::fast::FixedState::default().build_hasher();
    hash.write(bytemuck::cast_slice(chunk.indices));
    for (member, transform) in chunk.members.iter().zip(chunk.transforms) {
        hash.write_u64(u64::from(member.id) << 16 | u64::from(member.kind));
        hash.write_u32(transform.scale.to_bits());
    }
    chunk.outfits.iter().for_each(|outfit| hash.write_u128(u128::from_ne_bytes(outfit.0)));
    chunk.tints.iter().for_each(|tints| hash.write_u32(tints.0));
    chunk.morphs.iter().for_each(|morphs| hash.write_u32(morphs.peak.to_bits()));
    hash.finish()
}

fn write_looks(assets: &[Arc<CharacterAsset>], layout: &RecordLayout, chunk: &Characters, looks: &mut [u32]) {
    let mut fields = FieldWords::default();
    let mut records = looks.chunks_exact_mut(layout.words);
    for (kind, rows) in runs(chunk.members) {
        dispatch!(Level::new(), simd => layout.pack_fields(simd, kind, chunk, rows.clone(), &mut fields));
        let wardrobe = &assets[kind].wardrobe;
        for ((place, row), record) in rows.enumerate().zip(&mut records) {
            let shown =
                wardrobe.shown(chunk.outfits.get(row).map_or_else(Default::default, |outfit| outfit.0));
            let merged = wardrobe.merged.iter().position(|merged| *merged == shown);
            let (head, tail) = record.split_at_mut(FIRST_FIELD_WORD as usize);
            head.copy_from_slice(&[
                chunk.indices[row],
                chunk.members[row].id,
                chunk.transforms[row].scale.to_bits(),
                chunk.morphs.get(row).map_or(0.0, |morphs| morphs.peak).to_bits(),
                merged.map_or(0, |merged| merged as u32 + 1),
            ]);
            tail.iter_mut().zip(&fields).for_each(|(word, fields)| *word = fields.as_flattened()[place]);
        }
    }
}
