//! Samplers and channels: curves, and the numbers of the document that they drive.

use std::collections::HashMap;
use std::rc::Rc;

use glam::{DVec2, Mat4};
use roxmltree::NodeId;

use super::document::Document;
use super::stack::{self, Step};
use super::xml::{Element, Xml};
use crate::import::dcc::Builder;
use crate::import::error::ReadError;

#[derive(Clone, Copy, PartialEq)]
enum Interpolation {
    Step,
    Linear,
    Bezier,
    Hermite,
}

pub struct Curve {
    /// At least one time, in non-decreasing order.
    pub times: Vec<f32>,
    /// The count of numbers in each key's value.
    pub width: usize,
    values: Vec<f32>,
    /// The interpolation from each key to the next.
    interpolations: Vec<Interpolation>,
    /// The in and out tangents. Each has a time and a value for each number in `values`. Older files give
    /// only the value.
    tangents: [Vec<f32>; 2],
}

impl Curve {
    pub fn read<'a>(
        document: &Document<'a>,
        sampler: Element<'a>,
        builder: &mut Builder,
    ) -> Result<Self, ReadError> {
        let numbers = |input: Element<'a>| {
            let numbers = document.source(input)?.numbers()?.to_vec();
            document.charge(input, numbers.len()).map(|()| numbers)
        };
        let times = numbers(sampler.required_input("INPUT")?)?;
        let values = numbers(sampler.required_input("OUTPUT")?)?;
        if values.is_empty() || !values.len().is_multiple_of(times.len()) {
            return Err(sampler.error(format_args!("{} values for {} times", values.len(), times.len())));
        }
        if let Some(pair) = times.windows(2).find(|pair| pair[0] > pair[1]) {
            return Err(sampler.error(format_args!("time runs backwards, from {} to {}", pair[0], pair[1])));
        }

        let tangents = |semantic| sampler.input(semantic).map_or(Ok(Vec::new()), numbers);
        let tangents = [tangents("IN_TANGENT")?, tangents("OUT_TANGENT")?];
        let has_tangents = tangents.iter().all(|side| [values.len(), 2 * values.len()].contains(&side.len()));
        let names =
            sampler.input("INTERPOLATION").map(|input| document.source(input)?.names()).transpose()?;
        let names = names.unwrap_or_default();
        let span = |key: usize| match names.get(key).or(names.last()).copied().unwrap_or("LINEAR") {
            "STEP" => Interpolation::Step,
            "LINEAR" => Interpolation::Linear,
            "BEZIER" if has_tangents => Interpolation::Bezier,
            "HERMITE" if has_tangents => Interpolation::Hermite,
            other => {
                let qualifier = if matches!(other, "BEZIER" | "HERMITE") { " without tangents" } else { "" };
                builder.repair(format!("{other:.40} curves{qualifier} are played as LINEAR."));
                Interpolation::Linear
            }
        };
        let interpolations = (0..times.len()).map(span).collect();

        if extrapolates(sampler) {
            builder.repair("Curves that repeat or continue past their keys hold their end values instead.");
        }
        Ok(Self { width: values.len() / times.len(), times, values, interpolations, tangents })
    }

    /// Writes the value at `time`, which clamps to the keys. `out` is `width` long.
    fn sample(&self, time: f64, is_matrix: bool, out: &mut [f32]) {
        let next = self.times.partition_point(|&key| f64::from(key) <= time);
        let key = next.saturating_sub(1);
        let row = |key: usize| &self.values[key * self.width..][..self.width];
        let start = f64::from(self.times[key]);
        if time <= start || next == self.times.len() || self.interpolations[key] == Interpolation::Step {
            return out.copy_from_slice(row(key));
        }
        let t = ((time - start) / (f64::from(self.times[next]) - start)) as f32;
        if let (true, Interpolation::Linear, Ok(from), Ok(to)) =
            (is_matrix, self.interpolations[key], row(key).try_into(), row(next).try_into())
        {
            return interpolate_matrices(from, to, t).transpose().write_cols_to_slice(out);
        }
        for (component, value) in out.iter_mut().enumerate() {
            let from = row(key)[component];
            let to = row(next)[component];
            *value = if self.interpolations[key] == Interpolation::Linear {
                from + (to - from) * t
            } else {
                self.cubic(key, component, time)
            };
        }
    }

    /// Evaluates a Bézier or Hermite span. Both are treated as a Bézier curve in time and value.
    fn cubic(&self, key: usize, component: usize, time: f64) -> f32 {
        let index = |key: usize| key * self.width + component;
        let [from, to] =
            [key, key + 1].map(|key| DVec2::new(self.times[key].into(), self.values[index(key)].into()));
        let is_hermite = self.interpolations[key] == Interpolation::Hermite;
        let control = |tangents: &[f32], index: usize, anchor: DVec2, direction: f64| {
            let (x, y) = match tangents.len() == self.values.len() {
                true => (None, f64::from(tangents[index])),
                false => (Some(f64::from(tangents[2 * index])), f64::from(tangents[2 * index + 1])),
            };
            let step = |length: f64| length * direction / 3.0;
            let x =
                x.map_or(anchor.x + step(to.x - from.x), |x| if is_hermite { anchor.x + step(x) } else { x });
            DVec2::new(x.clamp(from.x, to.x), if is_hermite { anchor.y + step(y) } else { y })
        };
        let out_control = control(&self.tangents[1], index(key), from, 1.0);
        let in_control = control(&self.tangents[0], index(key + 1), to, -1.0);
        let at = |s: f64| {
            let r = 1.0 - s;
            r * r * (r * from + 3.0 * s * out_control) + s * s * (3.0 * r * in_control + s * to)
        };
        // Time rises along the curve, so bisection finds the one point at `time`.
        let s = (2..30).fold(0.5, |s, bit| s + (time - at(s).x).signum() / f64::from(1 << bit));
        at(s).y as f32
    }
}

/// Whether a curve repeats or continues past its keys. COLLADA 1.5 states this on the sampler. Maya states it
/// in an `<extra>` inside the sampler, or just after the sampler's channel.
fn extrapolates(sampler: Element) -> bool {
    let stated = ["pre_behavior", "post_behavior"].into_iter().filter_map(|name| sampler.attribute(name));
    let nearby = sampler.children().chain(sampler.next_siblings().take(8));
    let extras = nearby.filter(|element| element.kind() == "extra").flat_map(|extra| extra.descendants());
    let by_maya = extras.filter(|element| element.kind().ends_with("_infinity")).map(Xml::word);
    stated.chain(by_maya).any(|mode| !matches!(mode, "CONSTANT" | "UNDEFINED"))
}

/// Interpolates two matrices as translation, rotation and scale. Interpolating their elements would shrink a
/// rotating joint, which no authoring program does.
fn interpolate_matrices(from: &[f32; 16], to: &[f32; 16], amount: f32) -> Mat4 {
    let [from, to] = [from, to].map(|rows| stack::nearest_transform(stack::affine_from_rows(rows, 1.0)));
    from.slerp(to, amount).to_affine().into()
}

/// A curve bound to consecutive numbers of an element.
pub struct Channel {
    /// The `<channel>`.
    pub element: NodeId,
    pub curve: Rc<Curve>,
    /// The index of the first number that the curve drives.
    pub first: usize,
}

/// Channels in file order, by the transform element or the array that they drive.
#[derive(Default)]
pub struct Channels(pub HashMap<NodeId, Vec<Channel>>);

/// The channels that drive a list of elements, each with its element's index in the list.
pub struct Drivers<'a>(pub Vec<(usize, &'a Channel)>);

impl Channels {
    pub fn drivers(
        &self,
        targets: impl Iterator<Item = NodeId>,
        plays: impl Fn(&Channel) -> bool,
    ) -> Drivers<'_> {
        let of =
            |(index, target)| self.0.get(&target).into_iter().flatten().map(move |channel| (index, channel));
        Drivers(targets.enumerate().flat_map(of).filter(|(_, channel)| plays(channel)).collect())
    }

    pub fn drivers_of_steps(&self, steps: &[Step], plays: impl Fn(&Channel) -> bool) -> Drivers<'_> {
        self.drivers(steps.iter().map(|step| step.element), plays)
    }
}

impl Drivers<'_> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The key count of the longest curve.
    pub fn key_count(&self) -> usize {
        self.0.iter().map(|(_, channel)| channel.curve.times.len()).max().unwrap_or(0)
    }

    pub fn key_times(&self) -> Vec<f64> {
        self.0.iter().flat_map(|(_, channel)| &channel.curve.times).map(|&time| time.into()).collect()
    }

    pub fn steps_at(&self, steps: &[Step], time: f64) -> Vec<Step> {
        let mut steps = steps.to_vec();
        for &(index, Channel { curve, first, .. }) in &self.0 {
            curve.sample(time, true, &mut steps[index].values[*first..][..curve.width]);
        }
        steps
    }

    pub fn numbers_at(&self, numbers: &[f32], time: f64) -> Vec<f32> {
        let mut numbers = numbers.to_vec();
        for (_, Channel { curve, first, .. }) in &self.0 {
            curve.sample(time, false, &mut numbers[*first..][..curve.width]);
        }
        numbers
    }
}
