//! Skin weights: any number of sets of four, merged, sorted and renormalised.

use super::accessor::Accessor;
use super::document::Document;
use super::repair_counts::RepairCounts;
use crate::import::error::ReadError;
use crate::limits::INFLUENCES;
use crate::model::Influences;

/// How far rounding can put a sum of weights from 1, as when weights are bytes. A sum this close gets no
/// repair note.
const WEIGHT_SUM_TOLERANCE: f32 = 0.01;

/// For each mesh, the joint count of the smallest skin that the mesh is used with.
pub fn joint_counts(document: &Document) -> Vec<usize> {
    let mut counts = vec![usize::MAX; document.meshes.len()];
    for node in &document.nodes {
        let skin = node.skin.and_then(|skin| document.skins.get(skin.value()));
        if let Some((skin, count)) = skin.zip(node.mesh.and_then(|mesh| counts.get_mut(mesh.value()))) {
            *count = skin.joints.len().min(*count);
        }
    }
    counts
}

/// `sets` pairs each accessor of joints with its weights.
pub fn read(
    sets: &[[Accessor; 2]],
    joint_count: usize,
    repair_counts: &mut RepairCounts,
) -> Result<Vec<Influences>, ReadError> {
    let joint_count = joint_count.min(1 << u16::BITS);
    let mut pairs: Vec<(u16, f32)> = Vec::new();
    let read_vertex = |vertex: usize| {
        let error = |cause| Err(ReadError::new(format_args!("vertex {vertex} {cause}")));
        let mut unused_out_of_range = false;
        let mut negative = false;
        pairs.clear();
        for [joints, weights] in sets {
            for (joint, weight) in joints.get::<4>(vertex).into_iter().zip(weights.get::<4>(vertex)) {
                let in_range = joint as u16 as f32 == joint && (joint as usize) < joint_count;
                if !weight.is_finite() {
                    return error("has a weight that is not a finite number".to_owned());
                } else if in_range {
                    pairs.push((joint as u16, weight));
                } else if weight > 0.0 {
                    return error(format!("follows joint {joint}, but its skin has {joint_count}"));
                }
                unused_out_of_range |= !in_range;
                negative |= weight < 0.0;
            }
        }
        repair_counts.add("vertices that list a missing joint at weight 0, ignored", unused_out_of_range);
        repair_counts.add("vertices with a negative weight, taken as 0", negative);

        let weights = pairs.iter().map(|pair| pair.1).filter(|&weight| weight > 0.0);
        let sum = weights.clone().sum::<f32>();
        let used = weights.count();
        repair_counts.add("vertices with no weight, bound to the first joint they list", used == 0);
        repair_counts.add(
            "vertices whose weights do not sum to 1, renormalised",
            used > 0 && (sum - 1.0).abs() > WEIGHT_SUM_TOLERANCE,
        );
        repair_counts.add("vertices with more than 8 influences, cut to the strongest", used > INFLUENCES);
        let first_listed = || Influences::rigid(pairs.first().map_or(0, |pair| pair.0));
        Ok(Influences::from_pairs(pairs.iter().copied()).unwrap_or_else(first_listed))
    };
    (0..sets.first().map_or(0, |[joints, _]| joints.count)).map(read_vertex).collect()
}
