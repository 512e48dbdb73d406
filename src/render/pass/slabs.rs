//! Near-to-far order: the main view's draw lists, cut into slabs of distance from the eye.
//!
//! Drawing slab by slab lets early depth tests reject hidden fragments, and gives occlusion culling its
//! occluders. Within a slab, instances keep the order that the frame gave them.

use std::ops::Range;

use glam::Vec3;
use rayon::prelude::*;

use crate::prepare::{DrawRange, Frame};
use crate::scene::Shortcuts;

pub const SLABS: usize = 24;
/// A slab's far side is √2 times as distant as its near side. The first ends at this many character sizes.
const FIRST_SLAB_SIZES: f32 = 2.0;

/// The instances of one of the main view's draws that lie in one slab.
#[derive(Clone)]
pub struct SlabDraw {
    pub slab: usize,
    pub draw: DrawRange,
}

#[derive(Default)]
pub struct Slabs {
    /// The frame's instance indices, with each list of the main view sorted by slab. A shadow view that
    /// shares such a list does not mind its order.
    pub instance_indices: Vec<u32>,
    pub draws: Vec<SlabDraw>,
}

impl Slabs {
    /// Without any shortcut, everything is in slab 0, so that draw calls follow the wardrobe alone.
    pub fn sort(&mut self, frame: Frame) {
        self.instance_indices.clear();
        self.instance_indices.extend_from_slice(frame.instance_indices);
        let main = frame.draws[0];
        let mut rest = &mut self.instance_indices[..];
        let mut rest_start = 0;
        let lists = main.iter().map(|draw| {
            let Range { start, end } = draw.instances;
            let through_list = rest.split_off_mut(..(end - rest_start) as usize).expect("lists are in order");
            let list = &mut through_list[(start - rest_start) as usize..];
            rest_start = end;
            list
        });
        let lists: Vec<&mut [u32]> = lists.collect();

        let max_size = frame.assets.iter().map(|asset| asset.bounds.size() * asset.scale).fold(0.0, f32::max);
        let per_square_metre = (FIRST_SLAB_SIZES * max_size).powi(-2);
        let slab_of = |index: u32| {
            let position = Vec3::from(frame.instances[index as usize].position);
            let squared = (position.distance_squared(frame.view.eye) * per_square_metre) as u32;
            ((u32::BITS - squared.leading_zeros()) as usize).min(SLABS - 2)
        };
        let draws = main.par_iter().zip(lists).flat_map_iter(|(draw, list)| {
            let mut counts = [0; SLABS];
            if frame.shortcuts == Shortcuts::NONE {
                counts[0] = list.len() as u32;
            } else if frame.assets[draw.kind].lods[draw.lod].is_painted {
                // These lists are long, and too far away and too cheap to shade for their order to matter.
                counts[SLABS - 1] = list.len() as u32;
            } else {
                counts = sort_by_slab(list, slab_of);
            }
            let mut start = draw.instances.start;
            counts.into_iter().enumerate().filter(|&(_, count)| count > 0).map(move |(slab, count)| {
                start += count;
                SlabDraw { slab, draw: DrawRange { instances: start - count..start, ..draw.clone() } }
            })
        });
        self.draws = draws.collect();
        self.draws.sort_by_key(|draw| draw.slab);
    }

    /// How many each slab of `frame` has, once it is sorted.
    pub fn triangles(&self, frame: Frame) -> [usize; SLABS] {
        let mut triangles = [0; SLABS];
        for SlabDraw { slab, draw } in &self.draws {
            let submeshes = frame.assets[draw.kind].submeshes(draw.lod, draw.mesh);
            triangles[*slab] +=
                draw.instances.len() * submeshes.iter().map(|it| it.indices.len() / 3).sum::<usize>();
        }
        triangles
    }
}

/// A stable counting sort. Returns how many indices each slab has.
fn sort_by_slab(list: &mut [u32], slab_of: impl Fn(u32) -> usize) -> [u32; SLABS] {
    let keyed: Vec<(u32, u8)> = list.iter().map(|&index| (index, slab_of(index) as u8)).collect();
    let mut counts = [0; SLABS];
    keyed.iter().for_each(|&(_, slab)| counts[usize::from(slab)] += 1);
    let mut next: [u32; SLABS] = std::array::from_fn(|slab| counts[..slab].iter().sum());
    for (index, slab) in keyed {
        list[next[usize::from(slab)] as usize] = index;
        next[usize::from(slab)] += 1;
    }
    counts
}
