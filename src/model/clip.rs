use glam::{Quat, Vec3, Vec4};

#[derive(Clone, Debug, Default)]
pub struct Clip {
    /// May be empty, and need not be unique.
    pub name: String,
    /// Seconds from time 0 to the end. There need not be a key at time 0, and the duration may be zero.
    pub duration: f32,
    /// If two tracks drive the same property of a node, the later track wins.
    pub tracks: Vec<Track>,
}

/// The keys of one property of one node.
#[derive(Clone, Debug)]
pub struct Track {
    pub node: usize,
    pub property: Property,
    pub interpolation: Interpolation,
    /// Key times in seconds: at least one, never decreasing. Two equal times make a jump.
    pub times: Vec<f32>,
    /// `width()` numbers for each key. A spline has three times as many: in-tangent, value and out-tangent.
    pub values: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    Translation,
    /// A quaternion, `x y z w`.
    Rotation,
    Scale,
    /// One number per morph target of the node's mesh.
    Weights,
    /// 1 where the node's mesh is shown and 0 where it is hidden, in steps.
    Visibility,
}

impl Property {
    pub const TRANSFORM: [Self; 3] = [Self::Translation, Self::Rotation, Self::Scale];

    pub fn is_transform(self) -> bool {
        Self::TRANSFORM.contains(&self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Step,
    /// Spherical, by the short arc, for rotations.
    Linear,
    CubicSpline,
}

impl Track {
    pub fn linear(node: usize, property: Property, times: Vec<f32>, values: Vec<f32>) -> Self {
        Self { node, property, interpolation: Interpolation::Linear, times, values }
    }

    /// From `(time, is_shown)` pairs.
    pub fn visibility(node: usize, keys: impl IntoIterator<Item = (f32, bool)>) -> Self {
        let (times, values) = keys.into_iter().map(|(time, is_shown)| (time, f32::from(is_shown))).unzip();
        Self { node, property: Property::Visibility, interpolation: Interpolation::Step, times, values }
    }

    /// How many numbers make one value.
    pub fn width(&self) -> usize {
        self.values.len() / self.times.len() / self.values_per_key()
    }

    pub fn values_per_key(&self) -> usize {
        if self.interpolation == Interpolation::CubicSpline { 3 } else { 1 }
    }

    /// The value at key `index`, without its tangents.
    pub fn key(&self, index: usize) -> &[f32] {
        self.row(index * self.values_per_key() + self.values_per_key() / 2)
    }

    fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.width()..][..self.width()]
    }

    /// Writes the value at `time` to `out`, which is `width()` long. Time clamps to the keys.
    pub fn sample(&self, time: f32, out: &mut [f32]) {
        let next = self.times.partition_point(|&key| key <= time);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return out.copy_from_slice(self.key(next.saturating_sub(1)));
        }
        let span = self.times[next] - self.times[next - 1];
        let t = (time - self.times[next - 1]) / span;
        let from = self.key(next - 1);
        let to = self.key(next);
        if self.interpolation == Interpolation::CubicSpline {
            let leaving = self.row(next * 3 - 1);
            let arriving = self.row(next * 3);
            let ease = t * t * (3.0 - 2.0 * t);
            for (i, value) in out.iter_mut().enumerate() {
                let bend = span * t * (1.0 - t) * ((1.0 - t) * leaving[i] - t * arriving[i]);
                *value = from[i] + (to[i] - from[i]) * ease + bend;
            }
        } else if self.property == Property::Rotation {
            unit_quat(from).slerp(unit_quat(to), t).write_to_slice(out);
        } else {
            for (i, value) in out.iter_mut().enumerate() {
                *value = from[i] + (to[i] - from[i]) * t;
            }
        }
    }

    pub fn is_shown_at(&self, time: f32) -> bool {
        let mut value = [0.0];
        self.sample(time, &mut value);
        value[0] != 0.0
    }

    pub fn sample_vec3(&self, time: f32) -> Vec3 {
        let mut value = [0.0; 3];
        self.sample(time, &mut value);
        value.into()
    }

    pub fn sample_rotation(&self, time: f32) -> Quat {
        let mut value = [0.0; 4];
        self.sample(time, &mut value);
        unit_quat(&value)
    }
}

fn unit_quat(values: &[f32]) -> Quat {
    Quat::from_vec4(Vec4::from_slice(values).normalize_or(Vec4::W))
}
