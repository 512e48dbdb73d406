//! The records of a whole run, made in SIMD lanes and then dealt out to their bands.

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;

use super::{FIRST_FIELD_WORD, FieldWords, RecordLayout};
use crate::crowd::runs::{MAX_RUN, everyone, groups};
use crate::crowd::{Characters, Transform};
use crate::gather::{GROUP, group_at, prefetch_after, scatter, set_bits};
use crate::prepare::instances::InstanceWriter;
use crate::prepare::verdict::{Verdict, Verdicts};

/// How many of a record's words are staged side by side. Few scenes have longer records.
const HEAD_WORDS: usize = 8;
const FIELDS_IN_HEAD: usize = HEAD_WORDS - FIRST_FIELD_WORD as usize;

/// All that the records of a run are made from.
pub struct RunSource<'a> {
    pub layout: &'a RecordLayout,
    pub writer: &'a InstanceWriter,
    pub chunk: &'a Characters<'a>,
    pub decided: &'a Verdicts,
    pub kind: usize,
    pub rows: Range<usize>,
}

pub struct StagedRun {
    heads: [[u32; HEAD_WORDS]; MAX_RUN],
    fields: FieldWords,
}

impl StagedRun {
    pub fn new() -> Self {
        Self { heads: [[0; HEAD_WORDS]; MAX_RUN], fields: FieldWords::default() }
    }

    /// Makes a record for each of the run's rows, whether it is an impostor or not.
    #[simd]
    pub fn fill<S: Simd>(&mut self, simd: S, run: &RunSource) {
        run.layout.pack_fields(simd, run.kind, run.chunk, run.rows.clone(), &mut self.fields);
        run.write_heads::<S, HEAD_WORDS, false>(simd, &self.fields, &mut self.heads);
    }

    /// Writes the records of a run that is all in one band. Those of the usual lengths need no staging.
    #[simd]
    pub fn write_whole<S: Simd>(&mut self, simd: S, run: &RunSource, records: &mut [u32]) {
        if run.layout.words > HEAD_WORDS {
            self.fill(simd, run);
            return self.copy_to(everyone(run.rows.len()), records, run.layout.words);
        }
        run.layout.pack_fields(simd, run.kind, run.chunk, run.rows.clone(), &mut self.fields);
        match run.layout.words {
            6 => run.write_heads::<S, 6, true>(simd, &self.fields, records.as_chunks_mut().0),
            7 => run.write_heads::<S, 7, true>(simd, &self.fields, records.as_chunks_mut().0),
            _ => run.write_heads::<S, HEAD_WORDS, true>(simd, &self.fields, records.as_chunks_mut().0),
        }
    }

    /// Copies the records of those with a bit in `members`, which are `words` long.
    #[inline(always)]
    pub fn copy_to(&self, members: u64, records: &mut [u32], words: usize) {
        // The usual lengths get loops of their own, in which a record is a few moves.
        match words {
            6 => self.copy_each(members, records, 6),
            7 => self.copy_each(members, records, 7),
            8 => self.copy_each(members, records, 8),
            _ => self.copy_each(members, records, words),
        }
    }

    #[inline(always)]
    fn copy_each(&self, members: u64, records: &mut [u32], words: usize) {
        for (record, place) in records.chunks_exact_mut(words).zip(set_bits(members)) {
            let (head, rest) = record.split_at_mut(words.min(HEAD_WORDS));
            head.copy_from_slice(&self.heads[place % MAX_RUN][..head.len()]);
            for (word, fields) in rest.iter_mut().zip(&self.fields[FIELDS_IN_HEAD..]) {
                *word = fields.as_flattened()[place];
            }
        }
    }
}

impl RunSource<'_> {
    /// Writes the first `WORDS` words of each record. If `IS_OUTPUT`, later runs will write what follows `heads`.
    #[inline(always)]
    fn write_heads<S: Simd, const WORDS: usize, const IS_OUTPUT: bool>(
        &self,
        simd: S,
        fields: &FieldWords,
        heads: &mut [[u32; WORDS]],
    ) {
        let Self { writer, kind, ref rows, chunk, decided, .. } = *self;
        let (kind_scale, lift) = writer.scale_and_lift(kind);
        let transforms = &chunk.transforms[rows.clone()];
        let verdicts: &[u32] = bytemuck::cast_slice(&decided.verdicts[rows.clone()]);
        let offsets = &decided.pose_offsets[rows.clone()];
        let (mut spare_transforms, mut spare_verdicts, mut spare_offsets) = (None, None, None);
        for group in groups(transforms.len()) {
            let first = group * GROUP;
            prefetch_after(transforms, first, GROUP);
            prefetch_after(verdicts, first, GROUP);
            prefetch_after(offsets, first, GROUP);
            if IS_OUTPUT {
                prefetch_after(heads, first, GROUP);
            }
            let records = group_at(transforms, first, &mut spare_transforms);
            let ([x, y, z], [facing_x, facing_z], scale) = Transform::gather(simd, records);
            let scale = scale * kind_scale;
            let facing = upper_half(facing_x * scale) | upper_half(facing_z * scale) << 16;
            scatter(
                [x, y + scale * lift, z, f32x8::from_bits(facing)],
                &mut heads[first..],
                |head, words| {
                    head[..4].copy_from_slice(&words.map(f32::to_bits));
                },
            );

            let verdict = u32x8::load_array_ref(simd, group_at(verdicts, first, &mut spare_verdicts));
            let offset = u32x8::load_array_ref(simd, group_at(offsets, first, &mut spare_offsets));
            let [views_and_kind, second, third, ..] = fields;
            let words = [
                f32x8::from_bits(writer.pose_addresses(verdict >> Verdict::REGION_SHIFT, offset)),
                f32x8::from_bits(
                    u32x8::load_array_ref(simd, &views_and_kind[group])
                        | verdict >> Verdict::IMPOSTOR_SHIFT & 0xFF,
                ),
                f32x8::from_bits(u32x8::load_array_ref(simd, &second[group])),
                f32x8::from_bits(u32x8::load_array_ref(simd, &third[group])),
            ];
            scatter(words, &mut heads[first..], |head, words| {
                head[4..].copy_from_slice(&words.map(f32::to_bits)[..WORDS - 4])
            });
        }
    }
}

/// The upper 16 bits of `number`, rounded. On a character of so few pixels, the rest moves nothing that shows.
#[inline(always)]
fn upper_half<S: Simd>(number: f32x8<S>) -> u32x8<S> {
    (number.to_bits() + 0x8000) >> 16
}
