//! Runs: the pieces in which hot loops take a chunk.
//!
//! Everything that depends on the kind is looked up once for a run. A run's work is several short loops and not one
//! long one, because a processor overlaps only as many iterations as fit its window.

use std::ops::Range;

use fearless_simd::{mask32x8, prelude::*, u32x8};

use super::Member;
use crate::gather::GROUP;

/// A run has at most this many characters, all of one kind: one for each bit of a mask.
pub const MAX_RUN: usize = u64::BITS as usize;

/// A number for each character of a run, in groups.
pub type PerCharacter<T> = [[T; GROUP]; MAX_RUN / GROUP];

/// The groups that a run of `len` characters fills. Their bound spares checks on a [`PerCharacter`].
#[inline(always)]
pub fn groups(len: usize) -> Range<usize> {
    0..len.div_ceil(GROUP).min(MAX_RUN / GROUP)
}

/// A bit for each of `len` characters, which is from 1 to [`MAX_RUN`].
#[inline(always)]
pub fn everyone(len: usize) -> u64 {
    u64::MAX >> (MAX_RUN - len)
}

/// A bit for each character whose key is `key`. Bits past the end of the run mean nothing.
#[inline(always)]
fn with_key<S: Simd>(simd: S, keys: &PerCharacter<u32>, key: u32) -> u64 {
    let mut mask = 0;
    for keys in keys.iter().rev() {
        mask = mask << GROUP | u32x8::load_array_ref(simd, keys).simd_eq(key).to_bitmask();
    }
    mask
}

/// Takes the first of `remaining`, and all who have its key, out of `remaining`. Returns that key and them.
#[inline(always)]
pub fn take_alike<S: Simd>(simd: S, keys: &PerCharacter<u32>, remaining: &mut u64) -> Option<(usize, u64)> {
    let key = *keys.as_flattened().get(remaining.trailing_zeros() as usize)?;
    let alike = *remaining & with_key(simd, keys, key);
    *remaining &= !alike;
    Some((key as usize, alike))
}

/// The bits of one group of a run's mask, as lanes.
#[inline(always)]
pub fn lanes_of<S: Simd>(simd: S, mask: u64, group: usize) -> mask32x8<S> {
    mask32x8::from_bitmask(simd, mask >> (group * GROUP))
}

/// The kind and the rows of each run of a chunk.
#[inline(always)]
pub fn runs(members: &[Member]) -> impl Iterator<Item = (usize, Range<usize>)> {
    let mut rows = 0..0;
    std::iter::from_fn(move || {
        let kind = members.get(rows.end)?.kind;
        let candidates = &members[rows.end..members.len().min(rows.end + MAX_RUN)];
        rows = rows.end..rows.end + leading_alike(candidates, KIND);
        Some((kind.into(), rows.clone()))
    })
}

/// Masks for the fields of a [`Member`] that [`leading_alike`] and [`are_like`] may compare.
pub const KIND: Member = Member { id: 0, kind: u16::MAX, crowd: 0 };
pub const CROWD: Member = Member { id: 0, kind: 0, crowd: u16::MAX };

/// How many of `members`, from the first on, agree in `field`.
#[inline(always)]
pub fn leading_alike(members: &[Member], field: Member) -> usize {
    // Most runs are whole, and many at a time tell that sooner.
    let is_alike = |group: &&[Member; 2 * GROUP]| are_like(*group, members[0], field);
    let known = 2 * GROUP * members.as_chunks().0.iter().take_while(is_alike).count();
    known + members[known..].iter().take_while(|&&member| are_like(&[member], members[0], field)).count()
}

/// Whether all `members` agree with `other` in `field`.
#[inline(always)]
pub fn are_like(members: &[Member], other: Member, field: Member) -> bool {
    let word = bytemuck::cast::<Member, u64>;
    members.iter().fold(0, |differences, &member| differences | word(member) ^ word(other)) & word(field) == 0
}

/// A bit for each item of a run that passes `test`.
#[inline(always)]
pub fn mask_of<T>(items: &[T], test: impl Fn(&T) -> bool) -> u64 {
    // Eight tests at a time become bytes, and a product moves their bits side by side.
    let (groups, rest) = items.as_chunks::<GROUP>();
    let rest = rest.iter().rev().fold(0, |mask, item| 2 * mask + u64::from(test(item)));
    groups.iter().rev().fold(rest, |mask, group| {
        let bytes = u64::from_le_bytes(std::array::from_fn(|lane| test(&group[lane]).into()));
        mask << GROUP | bytes.wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}
