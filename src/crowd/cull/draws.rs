//! Draw lists: instances grouped by view, kind, level and piece, so that their number follows the
//! wardrobe and never the crowd.

use std::ops::Range;

use glam::Vec3;
use rayon::prelude::*;

use super::findings::{Findings, Tally};
use crate::bake::{Alpha, Batch, Character, Choices, MOST_LEVELS};
use crate::crowd::chunks::split;
use crate::crowd::{Kind, Outfit};
use crate::frame::{Draw, Frame};

/// What the draws of one or more views add up to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub draw_calls: usize,
    pub triangles: usize,
    pub vertices: usize,
}

/// Numbers every draw that a view can have, in the order of drawing.
pub struct Keys {
    /// For each kind: its first key, and its pieces at each level, the skeleton included.
    kinds: Vec<(usize, usize)>,
    pub count: usize,
}

impl Keys {
    pub fn new(kinds: &[Kind]) -> Self {
        let mut count = 0;
        let kinds = kinds.iter().map(|kind| {
            let pieces = kind.character.levels[0].pieces.len() + 1;
            count += MOST_LEVELS * pieces;
            (count - MOST_LEVELS * pieces, pieces)
        });
        Self { kinds: kinds.collect(), count }
    }

    pub fn skeleton(&self, kind: usize, level: usize) -> usize {
        let (first, pieces) = self.kinds[kind];
        first + (level + 1) * pieces - 1
    }

    /// Calls `add` with the key of each piece that shows a character.
    #[inline]
    pub fn worn(
        &self,
        kind: usize,
        character: &Character,
        level: usize,
        outfit: Option<&Outfit>,
        mut add: impl FnMut(usize),
    ) {
        let ((first, pieces), wardrobe) = (self.kinds[kind], &character.wardrobe);
        let first = first + level * pieces;
        if pieces == 2 {
            return add(first);
        }
        let outfit = outfit.map_or(Choices::default(), |outfit| outfit.0);
        if !wardrobe.merged.is_empty() {
            let shown = wardrobe.shown(outfit);
            if let Some(merged) = wardrobe.merged.iter().position(|merged| *merged == shown) {
                return add(first + pieces - 1 - wardrobe.merged.len() + merged);
            }
        }
        let parts = &character.levels[level].pieces;
        wardrobe.for_each_shown(&outfit, |_, part| {
            if !parts[part].is_empty() {
                add(first + part);
            }
        });
    }

    fn draw(&self, key: usize, members: Range<u32>) -> Draw {
        let character = self.kinds.partition_point(|kind| kind.0 <= key) - 1;
        let (first, pieces) = self.kinds[character];
        Draw { character, level: (key - first) / pieces, piece: (key - first) % pieces, members }
    }
}

/// A range of the frame's members. Views that need all of a key's entries share one.
struct List {
    key: usize,
    /// `None` for all entries.
    view: Option<usize>,
    length: usize,
    far_to_near: bool,
}

/// Joins the tasks' lists into the frame's. Returns the work of the camera's view, and of the shadows.
/// `totals` has an empty tally for every key, and is left so.
pub fn gather(
    kinds: &[Kind],
    keys: &Keys,
    findings: &[Findings],
    totals: &mut [Tally],
    frame: &mut Frame,
) -> [Work; 2] {
    let mut used = Vec::new();
    for ((key, _), tally) in findings.iter().flat_map(|found| found.draws.iter().zip(&found.tallies)) {
        used.extend((totals[key].entries == 0).then_some(key));
        totals[key].add(tally);
    }
    used.sort_unstable();

    frame.draws.iter_mut().for_each(Vec::clear);
    let (mut work, mut next, mut lists) = ([Work::default(); 2], 0, Vec::new());
    for key in used {
        let (tally, mut start_of_all) = (std::mem::take(&mut totals[key]), None);
        for (view, count) in tally.in_views.into_iter().enumerate().filter(|&(_, count)| count > 0) {
            let takes_all = count == tally.entries;
            let start = if takes_all { *start_of_all.get_or_insert(next) } else { next };
            let draw = keys.draw(key, start..start + count);
            let batches = kinds[draw.character].character.batches(draw.level, draw.piece);
            let is_blended = |batch: &Batch| view == 0 && batch.class.alpha == Alpha::Blend;
            for batch in batches {
                let (passes, work) =
                    (if view == 0 { batch.class.passes() } else { 1 }, &mut work[view.min(1)]);
                work.draw_calls += passes;
                work.triangles += passes * count as usize * batch.indices.len() / 3;
                work.vertices += passes * count as usize * batch.vertices;
            }
            frame.draws[view].push(draw);
            if start == next {
                let (view, far_to_near) = ((!takes_all).then_some(view), batches.iter().any(is_blended));
                lists.push(List { key, view, length: count as usize, far_to_near });
                next += count;
            }
        }
    }

    frame.members.resize(next as usize, 0);
    let outputs = split(&mut frame.members, lists.iter().map(|list| list.length));
    lists.par_iter().zip(outputs).for_each(|(list, members)| {
        puffin::profile_scope!("task", "draw lists");
        list.fill(findings, members);
        if list.far_to_near {
            let distance = |member: u32| {
                Vec3::from(frame.instances[member as usize].position).distance_squared(frame.camera.position)
            };
            members.sort_unstable_by(|&a, &b| distance(b).total_cmp(&distance(a)).then(a.cmp(&b)));
        }
    });
    work
}

impl List {
    fn fill(&self, findings: &[Findings], members: &mut [u32]) {
        let (mut first_instance, mut filled) = (0, 0);
        for found in findings {
            let entries = found.draws.get(self.key);
            if let Some(view) = self.view {
                for entry in entries.iter().filter(|entry| entry.is_in(view)) {
                    members[filled] = first_instance + entry.instance();
                    filled += 1;
                }
            } else {
                for (member, entry) in members[filled..].iter_mut().zip(entries) {
                    *member = first_instance + entry.instance();
                }
                filled += entries.len();
            }
            first_instance += found.rows.len() as u32;
        }
    }
}
