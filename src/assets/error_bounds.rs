//! Bounds on how far each node's motion can move a vertex. Clip resampling, skeleton LOD and the bounding
//! sphere all depend on them.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};

use super::{BakeInput, Bounds, Morph};
use crate::model::{Interpolation, Model, Pose, Primitive, Property, Track};

/// A change below this fraction of a value is an exporter's rounding, not motion.
pub const NOISE: f32 = 2e-6;
/// The weight assumed for a morph target that no clip moves. At 0, a program that sets it would see it vanish close up.
/// At 1, a body shape that the scene never uses would keep distant characters from becoming impostors.
const IDLE_MORPH_WEIGHT: f32 = 0.5;

pub struct ErrorBounds {
    pub nodes: Vec<JointErrorBound>,
    /// For each node, whether a clip moves each of its morph targets.
    is_target_animated: Vec<Vec<bool>>,
    /// The farthest that one morph target moves a vertex, at the largest weight in any clip.
    pub largest_morph: f32,
    /// The farthest that a vertex is moved by all the morphs that crowds hold at fixed weights, added
    /// together.
    held_morphs: f32,
    max_morph_offset: f32,
    morph_peak: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct JointErrorBound {
    /// The largest scale from the parent's space to model space.
    pub max_parent_scale: f32,
    /// The node's largest scale along any axis.
    pub max_scale: f32,
    /// The distance, in the node's own space, to the farthest vertex that the node or a descendant moves.
    pub subtree_radius: Option<f32>,
    /// The same distance, counting only the vertices that are bound to the node itself.
    pub own_radius: Option<f32>,
    pub moves_morphs: bool,
    pub translation: Vec3Range,
    pub scale: Vec3Range,
    /// The farthest that any clip's rotation moves a point at distance 1 from its rest position: a chord, so
    /// at most 2.
    pub max_chord: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Vec3Range {
    pub low: Vec3,
    pub high: Vec3,
}

impl Vec3Range {
    fn at(value: Vec3) -> Self {
        Self { low: value, high: value }
    }

    fn with(self, value: Vec3) -> Self {
        Self { low: self.low.min(value), high: self.high.max(value) }
    }

    fn spread(self) -> f32 {
        self.low.distance(self.high)
    }

    fn farthest(self) -> Vec3 {
        self.low.abs().max(self.high.abs())
    }

    pub fn varies(self) -> bool {
        self.spread() > NOISE * self.farthest().length()
    }
}

impl JointErrorBound {
    pub fn varies(&self) -> bool {
        self.max_chord > NOISE || self.translation.varies() || self.scale.varies()
    }

    /// The largest vertex error that holding the node at rest can cause.
    pub fn freezing_error(&self) -> f32 {
        let radius = self.subtree_radius.unwrap_or(0.0);
        self.max_parent_scale
            * (self.translation.spread() + (self.max_chord * self.max_scale + self.scale.spread()) * radius)
    }
}

impl ErrorBounds {
    pub fn measure(input: &BakeInput) -> Self {
        let model = &input.model;
        let at_rest = model.nodes.iter().map(|node| JointErrorBound {
            max_parent_scale: 1.0,
            max_scale: 1.0,
            subtree_radius: None,
            own_radius: None,
            moves_morphs: false,
            translation: Vec3Range::at(node.rest.translation),
            scale: Vec3Range::at(node.rest.scale),
            max_chord: 0.0,
        });
        let defaults = model.nodes.iter().flat_map(|node| &node.weights);
        let morph_peak = defaults.fold(0.0, |peak, weight| weight.abs().max(peak));
        let mut error_bounds = Self {
            nodes: at_rest.collect(),
            is_target_animated: model.nodes.iter().map(|node| vec![false; node.weights.len()]).collect(),
            largest_morph: 0.0,
            held_morphs: 0.0,
            max_morph_offset: 0.0,
            morph_peak,
        };
        model
            .clips
            .iter()
            .flat_map(|clip| &clip.tracks)
            .for_each(|track| error_bounds.add_track(model, track));
        for layer in input.layers.iter().filter(|layer| layer.additive) {
            error_bounds.add_additive_layer(&model.clips[layer.clip].tracks);
        }
        input.constrained_nodes().for_each(|node| error_bounds.nodes[node].max_chord = 2.0);

        let order = model.parents_first();
        for &index in &order {
            let parent = model.nodes[index].parent.map(|parent| error_bounds.nodes[parent]);
            let bound = &mut error_bounds.nodes[index];
            bound.max_parent_scale = parent.map_or(1.0, |parent| parent.max_parent_scale * parent.max_scale);
            bound.max_scale = bound.scale.farthest().max_element();
        }
        for (index, _, mesh) in model.mesh_nodes() {
            let held: Vec<f32> = Morph::names_in(mesh).map(|name| input.held_weight(&name)).collect();
            mesh.primitives
                .iter()
                .for_each(|primitive| error_bounds.add_primitive(model, index, primitive, &held));
        }
        for &index in order.iter().rev() {
            let bound = &mut error_bounds.nodes[index];
            bound.subtree_radius = max_option(bound.subtree_radius, bound.own_radius);
            let from_parent = bound
                .subtree_radius
                .map(|radius| bound.translation.farthest().length() + bound.max_scale * radius);
            if let Some(parent) = model.nodes[index].parent {
                error_bounds.nodes[parent].subtree_radius =
                    max_option(error_bounds.nodes[parent].subtree_radius, from_parent);
            }
        }
        error_bounds
    }

    /// The vertex error of leaving morphs out. It is not the sum of all targets, which would be far more than
    /// any face shows.
    pub fn morph_error(&self) -> f32 {
        self.largest_morph.max(self.held_morphs)
    }

    fn add_track(&mut self, model: &Model, track: &Track) {
        let bound = &mut self.nodes[track.node];
        let mut weights = vec![0.0; track.width()];
        for time in extreme_times(track) {
            match track.property {
                Property::Translation => bound.translation = bound.translation.with(track.sample_vec3(time)),
                Property::Scale => bound.scale = bound.scale.with(track.sample_vec3(time)),
                Property::Rotation => {
                    let from_rest =
                        model.nodes[track.node].rest.rotation.conjugate() * track.sample_rotation(time);
                    bound.max_chord = bound.max_chord.max(2.0 * from_rest.xyz().length());
                }
                Property::Weights => {
                    track.sample(time, &mut weights);
                    self.morph_peak =
                        weights.iter().fold(self.morph_peak, |peak, weight| weight.abs().max(peak));
                    let changes = weights.iter().zip(&model.nodes[track.node].weights);
                    for (is_animated, (weight, default)) in
                        self.is_target_animated[track.node].iter_mut().zip(changes)
                    {
                        *is_animated |= weight != default;
                    }
                }
                Property::Visibility => {}
            }
        }
    }

    /// Widens the bounds for an additive layer, which can add its whole range to either end of the base
    /// pose's range.
    fn add_additive_layer(&mut self, tracks: &[Track]) {
        for track in tracks {
            let bound = &mut self.nodes[track.node];
            let range = match track.property {
                Property::Translation => &mut bound.translation,
                Property::Scale => &mut bound.scale,
                Property::Rotation => {
                    bound.max_chord = (bound.max_chord * 3.0).min(2.0);
                    continue;
                }
                Property::Weights | Property::Visibility => continue,
            };
            let first = track.sample_vec3(0.0);
            let change = extreme_times(track)
                .fold(Vec3Range::at(Vec3::ZERO), |e, t| e.with(track.sample_vec3(t) - first));
            *range = Vec3Range { low: range.low + change.low, high: range.high + change.high };
        }
        if tracks.iter().any(|track| track.property == Property::Weights) {
            self.morph_peak *= 3.0;
        }
    }

    fn add_primitive(&mut self, model: &Model, node: usize, primitive: &Primitive, held_weights: &[f32]) {
        let mut morphs = vec![[0.0f32; 3]; primitive.positions.len()];
        for (index, (target, weight)) in primitive.targets.iter().zip(held_weights).enumerate() {
            let is_animated = self.is_target_animated[node].get(index) == Some(&true);
            let peak = if is_animated { self.morph_peak.max(1.0) } else { IDLE_MORPH_WEIGHT };
            for delta in target {
                let [sum, largest, held] = &mut morphs[delta.vertex as usize];
                let length = delta.position.length();
                *sum += length;
                *largest = largest.max(peak * length);
                *held += weight * length;
            }
        }
        let skin = model.nodes[node]
            .skin
            .filter(|_| !primitive.influences.is_empty())
            .map(|skin| &model.skins[skin]);
        for (vertex, (&position, [sum, largest, held])) in primitive.positions.iter().zip(morphs).enumerate()
        {
            let mut bind = |node: usize, joint_from_mesh: Affine3A| {
                let bound = &mut self.nodes[node];
                bound.own_radius =
                    max_option(bound.own_radius, Some(joint_from_mesh.transform_point3(position).length()));
                if sum > 0.0 {
                    let mesh_scale =
                        bound.max_parent_scale * bound.max_scale * longest_axis(joint_from_mesh.matrix3);
                    bound.moves_morphs = true;
                    self.max_morph_offset = self.max_morph_offset.max(mesh_scale * sum);
                    self.largest_morph = self.largest_morph.max(mesh_scale * largest);
                    self.held_morphs = self.held_morphs.max(mesh_scale * held);
                }
            };
            match skin {
                Some(skin) => primitive.influences[vertex].iter().for_each(|(joint, _)| {
                    bind(skin.joints[joint].node, skin.joints[joint].joint_from_mesh);
                }),
                None => bind(node, Affine3A::IDENTITY),
            }
        }
    }

    /// The character's bounds. Each moving subtree gets a sphere. A skinned vertex is a weighted mean of
    /// points in those spheres, so a sphere around all of them contains it.
    pub fn bounds(&self, model: &Model, rest: [Vec3; 2]) -> Bounds {
        let model_from_nodes = Pose::rest(model).model_from_nodes(model);
        let mut is_still = vec![false; model.nodes.len()];
        let mut spheres = Vec::new();
        for index in model.parents_first() {
            let bound = &self.nodes[index];
            let parent = model.nodes[index].parent;
            if parent.is_some_and(|parent| !is_still[parent]) {
                continue;
            }
            is_still[index] = !bound.varies();
            if let Some(radius) = if is_still[index] { bound.own_radius } else { bound.subtree_radius } {
                let model_from_parent = parent.map_or(Affine3A::IDENTITY, |parent| model_from_nodes[parent]);
                let center = model_from_parent
                    .transform_point3(bound.translation.low.midpoint(bound.translation.high));
                spheres.push((
                    center,
                    bound.max_parent_scale * (bound.translation.spread() / 2.0 + bound.max_scale * radius),
                ));
            }
        }
        let center_height =
            spheres.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |sphere| sphere.0.y);
        let radii = spheres.iter().map(|(center, radius)| center.distance(Vec3::Y * center_height) + radius);
        // The margin allows for a spline that overshoots between the sampled times.
        let radius = radii.fold(0.0, f32::max) * 1.02;
        Bounds {
            rest,
            center_height,
            radius,
            morph_reach: self.max_morph_offset,
            morph_peak: self.morph_peak,
        }
    }
}

/// The times at which a track may be at an extreme.
fn extreme_times(track: &Track) -> impl Iterator<Item = f32> {
    let steps = if track.interpolation == Interpolation::CubicSpline { 8 } else { 1 };
    let between = track.times.windows(2).flat_map(move |span| {
        let inside = (0..steps).map(move |step| span[0] + (span[1] - span[0]) * step as f32 / steps as f32);
        inside.chain([span[1].next_down()])
    });
    between.chain(track.times.last().copied()).chain([f32::MIN])
}

fn max_option(a: Option<f32>, b: Option<f32>) -> Option<f32> {
    a.into_iter().chain(b).reduce(f32::max)
}

pub fn longest_axis(matrix: Mat3A) -> f32 {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis].into_iter().map(Vec3A::length).fold(0.0, f32::max)
}
