//! How far each node's motion can move a vertex. Resampling, joint LOD and bounds all rest on it.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};

use super::{BakeInput, Bounds, Morph};
use crate::model::{Interpolation, Model, Pose, Primitive, Property, Track};

/// Changes below this share of a value are an exporter's rounding, not motion.
pub const NOISE: f32 = 2e-6;

pub struct ErrorBounds {
    pub nodes: Vec<JointErrorBound>,
    /// The farthest that one morph target moves a vertex, at the largest weight in any clip.
    pub largest_morph: f32,
    /// The farthest that the morphs which crowds hold move one together.
    held_morphs: f32,
    morph_reach: f32,
    morph_peak: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct JointErrorBound {
    /// Model units per unit of the parent's space, at most.
    pub gain: f32,
    /// The node's largest scale along any axis.
    pub stretch: f32,
    /// In its own space, to the farthest vertex that it or any node below it moves.
    pub reach: Option<f32>,
    /// The same for the vertices bound to the node itself.
    pub own_reach: Option<f32>,
    pub moves_morphs: bool,
    pub translation: Extremes,
    pub scale: Extremes,
    /// How far any clip turns a point at distance 1 from where it rests.
    pub swing: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Extremes {
    pub low: Vec3,
    pub high: Vec3,
}

impl Extremes {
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
        self.swing > NOISE || self.translation.varies() || self.scale.varies()
    }

    /// How far a vertex may be from its place if the node is held at rest.
    pub fn freezing_error(&self) -> f32 {
        let reach = self.reach.unwrap_or(0.0);
        self.gain * (self.translation.spread() + (self.swing * self.stretch + self.scale.spread()) * reach)
    }
}

impl ErrorBounds {
    pub fn measure(input: &BakeInput) -> Self {
        let model = &input.model;
        let at_rest = model.nodes.iter().map(|node| JointErrorBound {
            gain: 1.0,
            stretch: 1.0,
            reach: None,
            own_reach: None,
            moves_morphs: false,
            translation: Extremes::at(node.rest.translation),
            scale: Extremes::at(node.rest.scale),
            swing: 0.0,
        });
        let defaults = model.nodes.iter().flat_map(|node| &node.weights);
        let morph_peak = defaults.fold(0.0, |peak, weight| weight.abs().max(peak));
        let mut error_bounds = Self {
            nodes: at_rest.collect(),
            largest_morph: 0.0,
            held_morphs: 0.0,
            morph_reach: 0.0,
            morph_peak,
        };
        model
            .clips
            .iter()
            .flat_map(|clip| &clip.tracks)
            .for_each(|track| error_bounds.add_track(model, track));
        for layer in input.layers.iter().filter(|layer| layer.additive) {
            error_bounds.add_on_top(&model.clips[layer.clip].tracks);
        }
        input.constrained_nodes().for_each(|node| error_bounds.nodes[node].swing = 2.0);

        let order = model.parents_first();
        for &index in &order {
            let parent = model.nodes[index].parent.map(|parent| error_bounds.nodes[parent]);
            let lever = &mut error_bounds.nodes[index];
            lever.gain = parent.map_or(1.0, |parent| parent.gain * parent.stretch);
            lever.stretch = lever.scale.farthest().max_element();
        }
        for (index, _, mesh) in model.mesh_nodes() {
            let held: Vec<f32> = Morph::names_in(mesh).map(|name| input.held_weight(&name)).collect();
            mesh.primitives
                .iter()
                .for_each(|primitive| error_bounds.add_primitive(model, index, primitive, &held));
        }
        for &index in order.iter().rev() {
            let lever = &mut error_bounds.nodes[index];
            lever.reach = farther(lever.reach, lever.own_reach);
            let from_parent =
                lever.reach.map(|reach| lever.translation.farthest().length() + lever.stretch * reach);
            if let Some(parent) = model.nodes[index].parent {
                error_bounds.nodes[parent].reach = farther(error_bounds.nodes[parent].reach, from_parent);
            }
        }
        error_bounds.largest_morph *= error_bounds.morph_peak.max(1.0);
        error_bounds
    }

    /// What leaving morphs out may cost. All targets at once would be far more than any face shows.
    pub fn morph_error(&self) -> f32 {
        self.largest_morph.max(self.held_morphs)
    }

    fn add_track(&mut self, model: &Model, track: &Track) {
        let lever = &mut self.nodes[track.node];
        let mut weights = vec![0.0; track.width()];
        for time in telling_times(track) {
            match track.property {
                Property::Translation => lever.translation = lever.translation.with(track.sample_vec3(time)),
                Property::Scale => lever.scale = lever.scale.with(track.sample_vec3(time)),
                Property::Rotation => {
                    let turn =
                        model.nodes[track.node].rest.rotation.conjugate() * track.sample_rotation(time);
                    lever.swing = lever.swing.max(2.0 * turn.xyz().length());
                }
                Property::Weights => {
                    track.sample(time, &mut weights);
                    self.morph_peak =
                        weights.iter().fold(self.morph_peak, |peak, weight| weight.abs().max(peak));
                }
            }
        }
    }

    /// An additive layer can add its whole range to either end of what is there.
    fn add_on_top(&mut self, tracks: &[Track]) {
        for track in tracks {
            let lever = &mut self.nodes[track.node];
            let extremes = match track.property {
                Property::Translation => &mut lever.translation,
                Property::Scale => &mut lever.scale,
                Property::Rotation => {
                    lever.swing = (lever.swing * 3.0).min(2.0);
                    continue;
                }
                Property::Weights => continue,
            };
            let first = track.sample_vec3(0.0);
            let change = telling_times(track)
                .fold(Extremes::at(Vec3::ZERO), |e, t| e.with(track.sample_vec3(t) - first));
            *extremes = Extremes { low: extremes.low + change.low, high: extremes.high + change.high };
        }
        if tracks.iter().any(|track| track.property == Property::Weights) {
            self.morph_peak *= 3.0;
        }
    }

    fn add_primitive(&mut self, model: &Model, node: usize, primitive: &Primitive, held_weights: &[f32]) {
        let mut morphs = vec![[0.0f32; 3]; primitive.positions.len()];
        for (target, weight) in primitive.targets.iter().zip(held_weights) {
            for delta in target {
                let ([sum, largest, held], length) =
                    (&mut morphs[delta.vertex as usize], delta.position.length());
                (*sum, *largest, *held) = (*sum + length, largest.max(length), *held + weight * length);
            }
        }
        let skin = model.nodes[node]
            .skin
            .filter(|_| !primitive.influences.is_empty())
            .map(|skin| &model.skins[skin]);
        for (vertex, (&position, [sum, largest, held])) in primitive.positions.iter().zip(morphs).enumerate()
        {
            let mut bind = |node: usize, joint_from_mesh: Affine3A| {
                let lever = &mut self.nodes[node];
                lever.own_reach =
                    farther(lever.own_reach, Some(joint_from_mesh.transform_point3(position).length()));
                if sum > 0.0 {
                    let gain = lever.gain * lever.stretch * longest_axis(joint_from_mesh.matrix3);
                    lever.moves_morphs = true;
                    self.morph_reach = self.morph_reach.max(gain * sum);
                    self.largest_morph = self.largest_morph.max(gain * largest);
                    self.held_morphs = self.held_morphs.max(gain * held);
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

    /// A skinned vertex is a mean of points that each lie in one of these spheres.
    pub fn bounds(&self, model: &Model, rest: [Vec3; 2]) -> Bounds {
        let model_from_nodes = Pose::rest(model).model_from_nodes(model);
        let mut is_still = vec![false; model.nodes.len()];
        let mut spheres = Vec::new();
        for index in model.parents_first() {
            let (lever, parent) = (&self.nodes[index], model.nodes[index].parent);
            if parent.is_some_and(|parent| !is_still[parent]) {
                continue;
            }
            is_still[index] = !lever.varies();
            if let Some(reach) = if is_still[index] { lever.own_reach } else { lever.reach } {
                let model_from_parent = parent.map_or(Affine3A::IDENTITY, |parent| model_from_nodes[parent]);
                let center = model_from_parent
                    .transform_point3(lever.translation.low.midpoint(lever.translation.high));
                spheres
                    .push((center, lever.gain * (lever.translation.spread() / 2.0 + lever.stretch * reach)));
            }
        }
        let center_height =
            spheres.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |sphere| sphere.0.y);
        let reaches =
            spheres.iter().map(|(center, radius)| center.distance(Vec3::Y * center_height) + radius);
        // The margin is for a spline that overshoots between the times that were looked at.
        let radius = reaches.fold(0.0, f32::max) * 1.02;
        Bounds { rest, center_height, radius, morph_reach: self.morph_reach, morph_peak: self.morph_peak }
    }
}

/// The times at which a track may be at an extreme.
fn telling_times(track: &Track) -> impl Iterator<Item = f32> {
    let steps = if track.interpolation == Interpolation::CubicSpline { 8 } else { 1 };
    let between = track.times.windows(2).flat_map(move |span| {
        let inside = (0..steps).map(move |step| span[0] + (span[1] - span[0]) * step as f32 / steps as f32);
        inside.chain([span[1].next_down()])
    });
    between.chain(track.times.last().copied()).chain([f32::MIN])
}

fn farther(a: Option<f32>, b: Option<f32>) -> Option<f32> {
    a.into_iter().chain(b).reduce(f32::max)
}

pub fn longest_axis(matrix: Mat3A) -> f32 {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis].into_iter().map(Vec3A::length).fold(0.0, f32::max)
}
