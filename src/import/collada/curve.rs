//! Samplers and channels: curves, and the numbers of the document that they drive.

use std::collections::HashMap;
use std::rc::Rc;

use glam::{DVec2, Mat4};
use roxmltree::NodeId;

use super::document::Document;
use super::stack::{self, Step};
use super::xml::{Element, Xml};
use crate::import::dcc::Builder;
use crate::import::error::Fault;

#[derive(Clone, Copy, PartialEq)]
enum Span {
    Step,
    Linear,
    Bezier,
    Hermite,
}

pub struct Curve {
    /// At least one, never falling.
    pub times: Vec<f32>,
    /// Numbers in a value.
    pub width: usize,
    values: Vec<f32>,
    /// For the span that follows each key.
    spans: Vec<Span>,
    /// In and out. For each number of `values`, a time and a value, or in older files a value alone.
    tangents: [Vec<f32>; 2],
}

impl Curve {
    pub fn read<'a>(
        document: &Document<'a>,
        sampler: Element<'a>,
        builder: &mut Builder,
    ) -> Result<Self, Fault> {
        let numbers = |input: Element<'a>| {
            let numbers = document.source(input)?.numbers()?.to_vec();
            document.spend(input, numbers.len()).map(|()| numbers)
        };
        let times = numbers(sampler.required_input("INPUT")?)?;
        let values = numbers(sampler.required_input("OUTPUT")?)?;
        if values.is_empty() || !values.len().is_multiple_of(times.len()) {
            return Err(sampler.fault(format_args!("{} values for {} times", values.len(), times.len())));
        }
        if let Some(pair) = times.windows(2).find(|pair| pair[0] > pair[1]) {
            return Err(sampler.fault(format_args!("time runs backwards, from {} to {}", pair[0], pair[1])));
        }

        let tangents = |semantic| sampler.input(semantic).map_or(Ok(Vec::new()), numbers);
        let tangents = [tangents("IN_TANGENT")?, tangents("OUT_TANGENT")?];
        let has_tangents = tangents.iter().all(|side| [values.len(), 2 * values.len()].contains(&side.len()));
        let names =
            sampler.input("INTERPOLATION").map(|input| document.source(input)?.names()).transpose()?;
        let names = names.unwrap_or_default();
        let span = |key: usize| match names.get(key).or(names.last()).copied().unwrap_or("LINEAR") {
            "STEP" => Span::Step,
            "LINEAR" => Span::Linear,
            "BEZIER" if has_tangents => Span::Bezier,
            "HERMITE" if has_tangents => Span::Hermite,
            other => {
                let lack = if matches!(other, "BEZIER" | "HERMITE") { " without tangents" } else { "" };
                builder.repair(format!("{other:.40} curves{lack} are played as LINEAR."));
                Span::Linear
            }
        };
        let spans = (0..times.len()).map(span).collect();

        if extrapolates(sampler) {
            builder.repair("Curves that repeat or continue past their keys hold their end values instead.");
        }
        Ok(Self { width: values.len() / times.len(), times, values, spans, tangents })
    }

    /// Writes the value at `time`, which clamps to the keys. `out` is `width` long.
    fn sample(&self, time: f64, is_matrix: bool, out: &mut [f32]) {
        let next = self.times.partition_point(|&key| f64::from(key) <= time);
        let key = next.saturating_sub(1);
        let row = |key: usize| &self.values[key * self.width..][..self.width];
        let start = f64::from(self.times[key]);
        if time <= start || next == self.times.len() || self.spans[key] == Span::Step {
            return out.copy_from_slice(row(key));
        }
        let t = ((time - start) / (f64::from(self.times[next]) - start)) as f32;
        if let (true, Span::Linear, Ok(from), Ok(to)) =
            (is_matrix, self.spans[key], row(key).try_into(), row(next).try_into())
        {
            return mix_matrices(from, to, t).transpose().write_cols_to_slice(out);
        }
        for (lane, value) in out.iter_mut().enumerate() {
            let (from, to) = (row(key)[lane], row(next)[lane]);
            *value = if self.spans[key] == Span::Linear {
                from + (to - from) * t
            } else {
                self.cubic(key, lane, time)
            };
        }
    }

    /// A span of either cubic kind is a Bézier curve in time and value.
    fn cubic(&self, key: usize, lane: usize, time: f64) -> f32 {
        let place = |key: usize| key * self.width + lane;
        let [from, to] =
            [key, key + 1].map(|key| DVec2::new(self.times[key].into(), self.values[place(key)].into()));
        let is_hermite = self.spans[key] == Span::Hermite;
        let control = |tangents: &[f32], place: usize, anchor: DVec2, towards: f64| {
            let (x, y) = match tangents.len() == self.values.len() {
                true => (None, f64::from(tangents[place])),
                false => (Some(f64::from(tangents[2 * place])), f64::from(tangents[2 * place + 1])),
            };
            let step = |length: f64| length * towards / 3.0;
            let x =
                x.map_or(anchor.x + step(to.x - from.x), |x| if is_hermite { anchor.x + step(x) } else { x });
            DVec2::new(x.clamp(from.x, to.x), if is_hermite { anchor.y + step(y) } else { y })
        };
        let leaving = control(&self.tangents[1], place(key), from, 1.0);
        let arriving = control(&self.tangents[0], place(key + 1), to, -1.0);
        let at = |s: f64| {
            let r = 1.0 - s;
            r * r * (r * from + 3.0 * s * leaving) + s * s * (3.0 * r * arriving + s * to)
        };
        // Time rises along the curve, so bisection finds the one point at `time`.
        let s = (2..30).fold(0.5, |s, bit| s + (time - at(s).x).signum() / f64::from(1 << bit));
        at(s).y as f32
    }
}

/// COLLADA 1.5 says so on the sampler, and Maya in an `<extra>` within it or just after its channel.
fn extrapolates(sampler: Element) -> bool {
    let stated = ["pre_behavior", "post_behavior"].into_iter().filter_map(|name| sampler.attribute(name));
    let nearby = sampler.children().chain(sampler.next_siblings().take(8));
    let extras = nearby.filter(|element| element.kind() == "extra").flat_map(|extra| extra.descendants());
    let by_maya = extras.filter(|element| element.kind().ends_with("_infinity")).map(Xml::word);
    stated.chain(by_maya).any(|mode| !matches!(mode, "CONSTANT" | "UNDEFINED"))
}

/// Mixing the numbers of two matrices would shrink a turning joint, which no authoring program does.
fn mix_matrices(from: &[f32; 16], to: &[f32; 16], amount: f32) -> Mat4 {
    let [from, to] = [from, to].map(|rows| stack::nearest_transform(stack::affine_from_rows(rows, 1.0)));
    from.slerp(to, amount).to_affine().into()
}

/// A curve bound to consecutive numbers of an element.
pub struct Channel {
    /// The `<channel>`.
    pub element: NodeId,
    pub curve: Rc<Curve>,
    pub first: usize,
}

/// Channels in file order, by the transform element or the array that they drive.
#[derive(Default)]
pub struct Channels(pub HashMap<NodeId, Vec<Channel>>);

/// The channels that drive a list of elements, each with its element's place in the list.
pub struct Drivers<'a>(pub Vec<(usize, &'a Channel)>);

impl Channels {
    pub fn drivers(
        &self,
        targets: impl Iterator<Item = NodeId>,
        plays: impl Fn(&Channel) -> bool,
    ) -> Drivers<'_> {
        let of =
            |(place, target)| self.0.get(&target).into_iter().flatten().map(move |channel| (place, channel));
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

    /// The keys of the longest curve.
    pub fn key_count(&self) -> usize {
        self.0.iter().map(|(_, channel)| channel.curve.times.len()).max().unwrap_or(0)
    }

    pub fn key_times(&self) -> Vec<f64> {
        self.0.iter().flat_map(|(_, channel)| &channel.curve.times).map(|&time| time.into()).collect()
    }

    pub fn steps_at(&self, steps: &[Step], time: f64) -> Vec<Step> {
        let mut steps = steps.to_vec();
        for &(place, Channel { curve, first, .. }) in &self.0 {
            curve.sample(time, true, &mut steps[place].values[*first..][..curve.width]);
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
