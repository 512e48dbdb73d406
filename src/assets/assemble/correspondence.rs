//! How one file's skeleton relates to another's: which bones are the same, and how their spaces differ.
//!
//! Matched bones move together: `model_from_target = unit * model_from_source * source_from_target`, where
//! `source_from_target` is a constant rotation and scale for each bone. Binding parts, copying clips and
//! retargeting all follow from that equation. In this folder, `theirs` is the source and `ours` is the
//! target.

use glam::{Affine3A, Mat3, Quat, Vec3};

use super::names::Role;
use super::rest::Rest;
use super::{AssembleError, median};

/// Ratios between metres and millimetres, centimetres, inches and decimetres.
const UNIT_RATIOS: [f32; 9] = [1.0, 1e-3, 0.01, 0.0254, 0.1, 10.0, 1.0 / 0.0254, 100.0, 1e3];
/// Sizes within this factor of each other are taken to be in the same unit.
const SAME_UNIT: f32 = 3.0;
/// Cosine of the angle within which two bones point the same way.
const SAME_WAY: f32 = 0.87;

/// A node of the source and the same node of the target.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub source: usize,
    pub target: usize,
    /// The index of the pair that holds the target node's nearest matched ancestor.
    pub parent: Option<usize>,
    /// Together with `scale`, this is `source_from_target`: from the target bone's space to the source
    /// bone's.
    pub rotation: Quat,
    pub scale: f32,
}

impl Pair {
    pub fn target_from_source(&self) -> Affine3A {
        let scale = Vec3::splat(self.scale.recip());
        Affine3A::from_scale_rotation_translation(scale, self.rotation.inverse(), Vec3::ZERO)
    }
}

pub struct Correspondence<'a> {
    pub source: Rest<'a>,
    pub target: Rest<'a>,
    /// Parents first.
    pub pairs: Vec<Pair>,
    /// For each source node, its index in `pairs`.
    pub pair_of: Vec<Option<usize>>,
    /// Target model units per source model unit.
    pub unit: f32,
}

/// The offset from a matched bone to a matched child: in the source's model space, then in the target's.
type Limb = (Vec3, Vec3);

/// For each source node, the target node with the same name. `bone_map` holds (source, target) names and
/// takes precedence. An ambiguous name is an error only for a node that is `needed`.
pub fn match_nodes(
    source: &Rest,
    target: &Rest,
    bone_map: &[(String, String)],
    needed: &[bool],
) -> Result<Vec<Option<usize>>, AssembleError> {
    let theirs = &source.model.nodes;
    let ours = &target.model.nodes;
    // Identical hierarchies match by index, which also serves a file whose nodes have no names.
    let twins = theirs.len() == ours.len()
        && theirs.iter().zip(ours).all(|(a, b)| (&a.name, a.parent) == (&b.name, b.parent));
    if twins && bone_map.is_empty() {
        return Ok((0..ours.len()).map(Some).collect());
    }
    let mut claims: Vec<Vec<_>> = vec![Vec::new(); ours.len()];
    let mut mapped = vec![false; theirs.len()];
    for (from, to) in bone_map {
        let node = source.names.require(from)?;
        mapped[node] = true;
        claims[target.names.require(to)?].push((None, node));
    }
    for (index, node) in theirs.iter().enumerate().filter(|&(index, _)| !mapped[index]) {
        // A mesh is often named after the bone that it covers, so a mesh node matches only a mesh node.
        let role = source.names.roles[index];
        match target.names.find(&node.name, |other| role != Role::Mesh || other == Role::Mesh) {
            Ok(Some(found)) => claims[found].push((Some((node.name != ours[found].name, role)), index)),
            Err(error) if needed[index] => return Err(error),
            _ => {}
        }
    }
    let mut matches = vec![None; theirs.len()];
    for (found, mut claims) in claims.into_iter().enumerate() {
        let best = claims.iter().map(|claim| claim.0).min();
        claims.retain(|claim| Some(claim.0) == best);
        if let [(_, only)] = claims[..] {
            matches[only] = Some(found);
        } else if claims.iter().any(|claim| needed[claim.1]) {
            let bones = claims.iter().map(|claim| source.names.describe(claim.1)).collect();
            return Err(AssembleError::AmbiguousBone { name: ours[found].name.clone(), bones });
        }
    }
    Ok(matches)
}

impl<'a> Correspondence<'a> {
    /// With `other_rig`, nothing is assumed about the bones' axes. Without it, the two rigs' axes are assumed
    /// to agree unless the bones' offsets show otherwise.
    pub fn new(source: Rest<'a>, target: Rest<'a>, matches: &[Option<usize>], other_rig: bool) -> Self {
        let mut source_of = vec![None; target.model.nodes.len()];
        for (node, found) in matches.iter().enumerate() {
            found.inspect(|&found| source_of[found] = Some(node));
        }
        let mut pairs = Vec::new();
        let mut pair_of = vec![None; matches.len()];
        for node in target.model.parents_first() {
            let Some(source) = source_of[node] else { continue };
            let parent = target.model.ancestors(node).skip(1).find_map(|above| pair_of[source_of[above]?]);
            pair_of[source] = Some(pairs.len());
            pairs.push(Pair { source, target: node, parent, rotation: Quat::IDENTITY, scale: 1.0 });
        }
        let mut this = Self { source, target, pairs, pair_of, unit: 1.0 };
        let limbs = this.limbs();
        this.unit = this.find_unit(&limbs);
        this.find_scales();
        this.find_rotations(&limbs, other_rig);
        this
    }

    /// The pair of source `node`, or else of its nearest ancestor that has a pair.
    pub fn nearest_pair(&self, node: usize) -> Option<&Pair> {
        self.source.model.ancestors(node).find_map(|node| Some(&self.pairs[self.pair_of[node]?]))
    }

    pub fn is_container(&self, pair: &Pair) -> bool {
        let roles = [self.source.names.roles[pair.source], self.target.names.roles[pair.target]];
        roles.contains(&Role::Container) && !roles.contains(&Role::Joint)
    }

    /// The pairs without the cameras and markers that both files may have, if the target tells which those are.
    pub fn bones(&self) -> impl Iterator<Item = &Pair> {
        let is_joint = |pair: &Pair| self.target.names.roles[pair.target] == Role::Joint;
        let has_joints = self.pairs.iter().any(is_joint);
        self.pairs.iter().filter(move |pair| !has_joints || is_joint(pair))
    }

    pub fn no_match(&self) -> AssembleError {
        AssembleError::NoBoneMatches { theirs: self.source.names.bones(), ours: self.target.names.bones() }
    }

    /// For each pair, the limbs to its children that have a non-zero length in both skeletons.
    fn limbs(&self) -> Vec<Vec<Limb>> {
        let mut limbs = vec![Vec::new(); self.pairs.len()];
        for pair in &self.pairs {
            let Some(index) = pair.parent else { continue };
            let parent = &self.pairs[index];
            let offset = |rest: &Rest, from, to| {
                let offset = rest.position(to) - rest.position(from);
                (offset.length() > 1e-3 * rest.position(to).length()).then_some(offset)
            };
            let joined = self.source.model.ancestors(pair.source).any(|node| node == parent.source);
            if joined && !self.is_container(parent) {
                let theirs = offset(&self.source, parent.source, pair.source);
                limbs[index].extend(theirs.zip(offset(&self.target, parent.target, pair.target)));
            }
        }
        limbs
    }

    /// Target units per source unit. If the limbs agree on one ratio of lengths, it is that ratio. Otherwise
    /// it is the nearest of [`UNIT_RATIOS`].
    fn find_unit(&self, limbs: &[Vec<Limb>]) -> f32 {
        let ratio =
            |&(theirs, ours): &Limb| Some(ours.length() / theirs.length()).filter(|it| it.is_normal());
        let ratios: Vec<f32> = limbs.iter().flatten().filter_map(ratio).collect();
        // Without limbs, as for a lone bone, compare distances from the origin.
        let from_origin =
            |it: &Pair| ratio(&(self.source.position(it.source), self.target.position(it.target)));
        let middle =
            median(ratios.clone()).or_else(|| median(self.pairs.iter().filter_map(from_origin).collect()));
        let Some(middle) = middle else { return 1.0 };
        let distance = |ratio: &f32| (ratio / middle).ln().abs();
        let unit = UNIT_RATIOS.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(1.0);
        let agreeing = ratios.iter().filter(|ratio| distance(ratio) < 1e-3).count();
        let scaled_copy = agreeing >= 2 && agreeing * 4 > ratios.len() * 3;
        if scaled_copy && distance(&unit) > 1e-3 { middle } else { unit }
    }

    /// Gives all bones the same scale, so that a bone which one file enlarges stays enlarged. A node that is
    /// separated from the others by a change of unit gets a scale of its own.
    fn find_scales(&mut self) {
        let own = |pair: &Pair| self.target.scale(pair.target) / (self.source.scale(pair.source) * self.unit);
        let scales: Vec<f32> = self.pairs.iter().map(own).collect();
        let usual = median(scales.iter().copied().filter(|scale| scale.is_normal()).collect()).unwrap_or(1.0);
        let usual = if (usual - 1.0).abs() < 1e-5 { 1.0 } else { usual };
        for (index, own) in scales.into_iter().enumerate() {
            let apart = (own / usual).ln().abs() > SAME_UNIT.ln() || self.is_container(&self.pairs[index]);
            self.pairs[index].scale = if apart && own.is_normal() { own } else { usual };
        }
    }

    fn find_rotations(&mut self, limbs: &[Vec<Limb>], other_rig: bool) {
        let same_way = |theirs: Vec3, ours: Vec3| theirs.normalize().dot(ours.normalize()) > SAME_WAY;
        let rest_difference =
            |pair: &Pair| self.source.rotations[pair.source] * self.target.rotations[pair.target].inverse();
        let axes_differ = |(pair, limbs): (&Pair, &Vec<Limb>)| {
            let difference = rest_difference(pair);
            limbs.iter().filter(|limb| !same_way(limb.0, difference * limb.1)).count() * 2 > limbs.len()
        };
        let differing: Vec<bool> = self.pairs.iter().zip(limbs).map(axes_differ).collect();
        let judged = limbs.iter().filter(|limbs| !limbs.is_empty()).count();
        let other_axes = other_rig || differing.iter().filter(|&&it| it).count() * 2 > judged;

        let corrections = self.match_poses(limbs);
        for (index, limbs) in limbs.iter().enumerate() {
            let pair = self.pairs[index];
            let reframed = differing[index] && limbs.iter().all(|limb| same_way(limb.0, limb.1));
            if other_axes || reframed || self.is_container(&pair) {
                let correction = if other_axes { corrections[index] } else { Quat::IDENTITY };
                let theirs = self.source.rotations[pair.source];
                let ours = self.target.rotations[pair.target];
                self.pairs[index].rotation = (theirs.inverse() * correction * ours).normalize();
            }
        }
    }

    /// For each pair, the model-space rotation from the target bone's rest pose to the source bone's. For
    /// example, it lifts an arm from an A pose to a T pose.
    fn match_poses(&self, limbs: &[Vec<Limb>]) -> Vec<Quat> {
        let (ground, top) = self.target.span(self.bones().map(|pair| pair.target));
        let mut corrections: Vec<Quat> = Vec::with_capacity(self.pairs.len());
        for (pair, limbs) in self.pairs.iter().zip(limbs) {
            let inherited = pair.parent.map_or(Quat::IDENTITY, |parent| corrections[parent]);
            let Some(&longest) = limbs.iter().max_by(|a, b| a.1.length().total_cmp(&b.1.length())) else {
                corrections.push(inherited);
                continue;
            };
            let theirs = longest.0.normalize();
            let ours = longest.1.normalize();
            let spread = |limb: &&Limb| limb.1.normalize().cross(ours).length();
            let widest = limbs.iter().max_by(|a, b| spread(a).total_cmp(&spread(b))).unwrap_or(&longest);
            let height = (self.target.position(pair.target).y - ground) / (top - ground);
            corrections.push(if spread(&widest) > 0.3 {
                // Hips and chests differ between rigs in build, not in pose, so accept only a large rotation:
                // a rig that faces another way.
                let fitted = frame(longest.0, widest.0).zip(frame(longest.1, widest.1));
                let fitted = fitted
                    .map(|(theirs, ours)| upright(theirs * ours.inverse(), inherited, longest, *widest));
                fitted.filter(|fitted| fitted.angle_between(inherited) > 1.0).unwrap_or(inherited)
            } else if height < 0.2 && pair.parent.is_some() && [theirs, ours].iter().all(is_foot) {
                // Soles are flat in both rest poses, whatever the height of the ankles, so a foot only yaws.
                Quat::from_rotation_y(theirs.x.atan2(theirs.z) - ours.x.atan2(ours.z))
            } else {
                Quat::from_rotation_arc((inherited * ours).normalize(), theirs) * inherited
            });
        }
        corrections
    }
}

/// Resolves an ambiguity in `fit`. Thighs start above the hips in some rigs and below them in others, so a
/// fit to two such limbs is known only up to 180 degrees about the line between their ends. Returns the
/// alternative that tilts less.
fn upright(fit: Quat, inherited: Quat, a: Limb, b: Limb) -> Quat {
    let are_twins = |a: Vec3, b: Vec3| (a.length() - b.length()).abs() < 0.05 * a.length();
    let is_upside_down = (fit * inherited.inverse() * Vec3::Y).y < 0.0;
    if is_upside_down && are_twins(a.0, b.0) && are_twins(a.1, b.1) {
        Quat::from_axis_angle((a.0 - b.0).normalize(), std::f32::consts::PI) * fit
    } else {
        fit
    }
}

/// Whether a bone near the ground points as from ankle to toe: level or downward, but not straight down.
fn is_foot(direction: &Vec3) -> bool {
    (-0.9..0.1).contains(&direction.y)
}

/// The rotation whose X axis is along `first` and whose XY plane holds `second`.
fn frame(first: Vec3, second: Vec3) -> Option<Quat> {
    let x = first.normalize();
    let z = first.normalize().cross(second.normalize());
    let z = (z.length() > 0.1).then(|| z.normalize())?;
    Some(Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z)))
}
