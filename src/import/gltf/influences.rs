//! Skin weights: any number of sets of four, merged, sorted and renormalised.

use super::accessor::Accessor;
use super::document::Document;
use super::tally::Tally;
use crate::import::error::Fault;
use crate::limits::INFLUENCES;
use crate::model::Influences;

/// A sum of weights this near to 1 is only rounded, as it is when weights are bytes.
const ROUNDING: f32 = 0.01;

/// For each mesh, the joints in the smallest skin that it is used with.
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
pub fn read(sets: &[[Accessor; 2]], joint_count: usize, tally: &mut Tally) -> Result<Vec<Influences>, Fault> {
    let joint_count = joint_count.min(1 << u16::BITS);
    let mut pairs: Vec<(u16, f32)> = Vec::new();
    let read_vertex = |vertex: usize| {
        let fault = |cause| Err(Fault::new(format_args!("vertex {vertex} {cause}")));
        let (mut unused_out_of_range, mut negative) = (false, false);
        pairs.clear();
        for [joints, weights] in sets {
            for (joint, weight) in joints.get::<4>(vertex).into_iter().zip(weights.get::<4>(vertex)) {
                let in_range = joint as u16 as f32 == joint && (joint as usize) < joint_count;
                if !weight.is_finite() {
                    return fault("has a weight that is not a finite number".to_owned());
                } else if in_range {
                    pairs.push((joint as u16, weight));
                } else if weight > 0.0 {
                    return fault(format!("follows joint {joint}, but its skin has {joint_count}"));
                }
                unused_out_of_range |= !in_range;
                negative |= weight < 0.0;
            }
        }
        tally.add("vertices that list a missing joint at weight 0, ignored", unused_out_of_range);
        tally.add("vertices with a negative weight, taken as 0", negative);

        let weights = pairs.iter().map(|pair| pair.1).filter(|&weight| weight > 0.0);
        let (sum, used) = (weights.clone().sum::<f32>(), weights.count());
        tally.add("vertices with no weight, bound to the first joint they list", used == 0);
        tally.add(
            "vertices whose weights do not sum to 1, renormalised",
            used > 0 && (sum - 1.0).abs() > ROUNDING,
        );
        tally.add("vertices with more than 8 influences, cut to the strongest", used > INFLUENCES);
        let first_listed = || Influences::rigid(pairs.first().map_or(0, |pair| pair.0));
        Ok(Influences::from_pairs(pairs.iter().copied()).unwrap_or_else(first_listed))
    };
    (0..sets.first().map_or(0, |[joints, _]| joints.count)).map(read_vertex).collect()
}
