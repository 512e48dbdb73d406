//! Draw lists: instances grouped by view, kind, level and piece, so that their number follows the
//! wardrobe and never the crowd.

use glam::Vec3;
use rayon::prelude::*;

use super::findings::{Findings, Tally};
use super::keys::Keys;
use crate::assets::{Alpha, CharacterAsset, Submesh};
use crate::crowd::Kind;
use crate::crowd::chunks::split;
use crate::frame::Frame;

/// What the draws of one or more views add up to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub draw_calls: usize,
    pub triangles: usize,
    pub vertices: usize,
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
/// `totals` has an empty tally for every key, and is left so. A shadow may stray by `shadow_texels`.
pub fn gather(
    kinds: &[Kind],
    keys: &Keys,
    findings: &[Findings],
    totals: &mut [Tally],
    shadow_texels: f32,
    frame: &mut Frame,
) -> [Work; 2] {
    let mut used = Vec::new();
    for ((key, _), tally) in findings.iter().flat_map(|found| found.draws.iter().zip(&found.tallies)) {
        used.extend((totals[key].entries == 0).then_some(key));
        totals[key].add(tally);
    }
    used.sort_unstable();

    let largest_scale = findings.iter().map(|found| found.largest_scale).fold(0.0, f32::max);
    frame.draws.iter_mut().for_each(Vec::clear);
    let (mut work, mut next, mut lists) = ([Work::default(); 2], 0, Vec::new());
    for key in used {
        let (tally, mut start_of_all) = (std::mem::take(&mut totals[key]), None);
        for (view, count) in tally.in_views.into_iter().enumerate().filter(|&(_, count)| count > 0) {
            let mut draw = keys.draw(key);
            let character = &kinds[draw.character].character;
            if let Some(cascade) = view.checked_sub(1) {
                let metres = shadow_texels * frame.cascades[cascade].texel;
                draw.level = caster_level(character, draw.level, metres / largest_scale);
            }
            let batches = character.submeshes(draw.level, draw.piece);
            if batches.is_empty() {
                continue;
            }
            let takes_all = count == tally.entries;
            let start = if takes_all { *start_of_all.get_or_insert(next) } else { next };
            draw.members = start..start + count;

            let is_blended = |batch: &Submesh| view == 0 && batch.class.alpha == Alpha::Blend;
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

/// The coarsest level within `metres` of the model, or `seen` if that is coarser. The palette made for
/// `seen` serves, since a coarser rig is a prefix.
fn caster_level(character: &CharacterAsset, seen: usize, metres: f32) -> usize {
    let coarser = character.lods[seen + 1..].iter();
    seen + coarser.take_while(|level| level.error * character.scale <= metres).count()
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
