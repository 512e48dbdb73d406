//! Draw lists: instances grouped by view, kind, level and piece, so that their number follows the
//! wardrobe and never the crowd.

use glam::Vec3;
use rayon::prelude::*;

use super::chunks::split;
use super::cull::Findings;
use super::{Kind, Outfit};
use crate::bake::{Alpha, Character, Choices, MOST_LEVELS, Wardrobe};
use crate::frame::{Draw, Frame, VIEWS, View};

/// What the draws of one or more views add up to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub draw_calls: usize,
    pub triangles: usize,
    pub vertices: usize,
}

/// Numbers every draw that there can be, in the order of drawing.
pub struct Keys {
    /// For each kind: its first key within a view, and its pieces at each level, the skeleton included.
    kinds: Vec<(usize, usize)>,
    per_view: usize,
}

impl Keys {
    pub fn new(kinds: &[Kind]) -> Self {
        let mut per_view = 0;
        let kinds = kinds.iter().map(|kind| {
            let pieces = kind.character.levels[0].pieces.len() + 1;
            per_view += MOST_LEVELS * pieces;
            (per_view - MOST_LEVELS * pieces, pieces)
        });
        Self { kinds: kinds.collect(), per_view }
    }

    pub fn count(&self) -> usize {
        VIEWS * self.per_view
    }

    /// Calls `add` with the key of each draw that shows a character in `views`.
    #[inline]
    #[expect(clippy::too_many_arguments, reason = "each is one axis of the key")]
    pub fn list(
        &self,
        kind: usize,
        character: &Character,
        level: usize,
        views: u32,
        outfit: Option<&Outfit>,
        view: &View,
        mut add: impl FnMut(usize),
    ) {
        let ((first, pieces), wardrobe) = (self.kinds[kind], &character.wardrobe);
        let first = first + level * pieces;
        if matches!(view, View::Skeleton) && views & 1 != 0 {
            add(first + pieces - 1);
        }
        let mut add_piece = |piece: usize| {
            let mut left = views;
            while left != 0 {
                add(left.trailing_zeros() as usize * self.per_view + first + piece);
                left &= left - 1;
            }
        };
        if pieces == 2 {
            return add_piece(0);
        }
        let shown = wardrobe.shown(outfit.map_or(Choices::default(), |outfit| outfit.0));
        if let Some(merged) = wardrobe.merged.iter().position(|merged| *merged == shown) {
            return add_piece(pieces - 1 - wardrobe.merged.len() + merged);
        }
        let mut first_part = 0;
        for (slot, option) in wardrobe.slots.iter().zip(shown) {
            if option != Wardrobe::NOTHING
                && !character.levels[level].pieces[first_part + usize::from(option)].is_empty()
            {
                add_piece(first_part + usize::from(option));
            }
            first_part += slot.options.len();
        }
    }

    /// The view and the draw of `key`.
    fn draw(&self, key: usize, members: std::ops::Range<u32>) -> (usize, Draw) {
        let (view, key) = (key / self.per_view, key % self.per_view);
        let character = self.kinds.partition_point(|kind| kind.0 <= key) - 1;
        let (first, pieces) = self.kinds[character];
        (view, Draw { character, level: (key - first) / pieces, piece: (key - first) % pieces, members })
    }
}

/// Joins the tasks' lists into the frame's. Returns the work of the camera's view, and of the shadows.
/// `totals` has a zero for every key, and is left so.
pub fn gather(
    kinds: &[Kind],
    keys: &Keys,
    findings: &[Findings],
    totals: &mut [u32],
    frame: &mut Frame,
) -> [Work; 2] {
    let mut used = Vec::new();
    for (key, members) in findings.iter().flat_map(|found| found.draws.iter()) {
        used.extend((totals[key] == 0).then_some(key));
        totals[key] += members.len() as u32;
    }
    used.sort_unstable();

    frame.draws.iter_mut().for_each(Vec::clear);
    let (mut work, mut next, mut lists) = ([Work::default(); 2], 0, Vec::new());
    for key in used {
        let count = std::mem::take(&mut totals[key]);
        let (view, draw) = keys.draw(key, next..next + count);
        let batches = kinds[draw.character].character.batches(draw.level, draw.piece);
        let is_blended = |batch: &crate::bake::Batch| view == 0 && batch.class.alpha == Alpha::Blend;
        for batch in batches {
            // A blended batch is drawn twice: its solid parts first, then the rest over them.
            let (passes, work) = (1 + usize::from(is_blended(batch)), &mut work[view.min(1)]);
            work.draw_calls += passes;
            work.triangles += passes * count as usize * batch.indices.len() / 3;
            work.vertices += passes * count as usize * batch.vertices;
        }
        lists.push((key, count as usize, batches.iter().any(is_blended)));
        frame.draws[view].push(draw);
        next += count;
    }

    frame.members.resize(next as usize, 0);
    let outputs = split(&mut frame.members, lists.iter().map(|list| list.1));
    lists.par_iter().zip(outputs).for_each(|(&(key, _, is_blended), members)| {
        puffin::profile_scope!("task", "draw lists");
        let (mut first_instance, mut filled) = (0, 0);
        for found in findings {
            let own = found.draws.get(key);
            members[filled..]
                .iter_mut()
                .zip(own)
                .for_each(|(member, instance)| *member = first_instance + instance);
            first_instance += found.rows.len() as u32;
            filled += own.len();
        }
        if is_blended {
            let distance = |member: u32| {
                Vec3::from(frame.instances[member as usize].position).distance_squared(frame.camera.position)
            };
            members.sort_unstable_by(|&a, &b| distance(b).total_cmp(&distance(a)).then(a.cmp(&b)));
        }
    });
    work
}
