//! Converts takes (animation stacks) to clips, with their layers merged.

use std::collections::HashMap;

use ufbx::{AnimCurve, AnimProp, Element, ElementType, ExtrapolationMode};

use super::{Nodes, name, shapes, transform};
use crate::import::dcc::{Builder, KeyFitter, Timeline};
use crate::import::error::{Context, ReadError};
use crate::limits::CLIP_SECONDS;
use crate::model::{Clip, Model, Track};

const TRANSFORM: [&str; 3] = ["Lcl Translation", "Lcl Rotation", "Lcl Scaling"];
const PIVOTS: [&str; 7] = [
    "PreRotation",
    "PostRotation",
    "RotationOffset",
    "RotationPivot",
    "ScalingOffset",
    "ScalingPivot",
    "RotationOrder",
];

pub fn read(
    scene: &ufbx::Scene,
    nodes: &Nodes,
    file_bytes: usize,
    builder: &mut Builder,
) -> Result<(), ReadError> {
    let mut fitter = KeyFitter::new(file_bytes);
    for stack in &scene.anim_stacks {
        let name = stack.element.name.to_string();
        let take = Take::of(stack, scene.settings.frames_per_second);
        let tracks =
            take.tracks(nodes, &builder.model, &mut fitter).with_context(|| format!("take \"{name}\""))?;
        take.report_omissions(builder);
        builder.model.clips.push(Clip { name, duration: (take.end - take.start) as f32, tracks });
    }
    Ok(())
}

struct Take<'a> {
    stack: &'a ufbx::AnimStack,
    /// The animated properties of each element, by its id.
    properties: HashMap<u32, Vec<&'a AnimProp>>,
    /// The animated properties of the layers themselves. A layer's weight affects every track.
    layer_properties: Vec<&'a AnimProp>,
    start: f64,
    end: f64,
    frame_seconds: f64,
}

impl<'a> Take<'a> {
    fn of(stack: &'a ufbx::AnimStack, frames_per_second: f64) -> Self {
        let all = || (&stack.layers).into_iter().flat_map(|layer| &layer.anim_props);
        let mut properties: HashMap<u32, Vec<_>> = HashMap::new();
        all().for_each(|property| properties.entry(property.element.element_id).or_default().push(property));
        let layer_properties =
            all().filter(|property| property.element.type_ == ElementType::AnimLayer).collect();

        // A take that states no range plays all of its keys.
        let mut start = stack.time_begin;
        let mut end = stack.time_end;
        if end <= start {
            let keyed = || all().flat_map(curves).filter(|curve| !curve.keyframes.is_empty());
            start = keyed().map(|curve| curve.min_time).reduce(f64::min).unwrap_or(start);
            end = keyed().map(|curve| curve.max_time).fold(start, f64::max);
        }
        let frame_seconds =
            1.0 / if (12.0..=240.0).contains(&frames_per_second) { frames_per_second } else { 30.0 };
        Self { stack, properties, layer_properties, start, end, frame_seconds }
    }

    fn tracks(&self, nodes: &Nodes, model: &Model, fitter: &mut KeyFitter) -> Result<Vec<Track>, ReadError> {
        CLIP_SECONDS.check((self.end - self.start).ceil() as u64)?;
        let mut tracks = Vec::new();
        if self.properties.is_empty() {
            return Ok(tracks);
        }
        fitter.charge(model.nodes.len() / 4)?;
        for (index, node) in nodes.in_file_order.iter().enumerate() {
            let place = || format!("node \"{}\"", name(node));
            tracks.extend(self.transform_tracks(node, index, model, fitter).with_context(place)?);
            tracks.extend(self.weight_track(node, index, model, fitter).with_context(place)?);
            tracks.extend(self.visibility_track(node, index, fitter).with_context(place)?);
        }
        Ok(tracks)
    }

    fn transform_tracks(
        &self,
        node: &ufbx::Node,
        index: usize,
        model: &Model,
        fitter: &mut KeyFitter,
    ) -> Result<Vec<Track>, ReadError> {
        let moves =
            |property: &&AnimProp| TRANSFORM.iter().chain(&PIVOTS).any(|&name| property.prop_name == name);
        let mut drivers: Vec<&AnimProp> = self.of_element(&node.element).filter(moves).collect();
        let keyed = TRANSFORM.map(|name| drivers.iter().any(|property| property.prop_name == name));
        drivers.extend(self.connected_to(&node.element));
        // Where ufbx has moved an ancestor's scale to a helper node, that scale still affects the translation
        // of the ancestor's children.
        let scaled = std::iter::successors(node.parent.as_deref(), |node| node.inherit_scale_node.as_deref());
        for (up, ancestor) in scaled.enumerate() {
            match &ancestor.scale_helper {
                Some(helper) => drivers.extend(self.of_element(&helper.element)),
                None if up > 0 => break,
                None => continue,
            }
            fitter.charge(1)?;
        }
        if drivers.is_empty() {
            return Ok(Vec::new());
        }
        let at = |time| transform(&ufbx::evaluate_transform(&self.stack.anim, node, time));
        fitter.transform_tracks(index, model.nodes[index].rest, keyed, self.timeline(&drivers), at)
    }

    fn weight_track(
        &self,
        node: &ufbx::Node,
        index: usize,
        model: &Model,
        fitter: &mut KeyFitter,
    ) -> Result<Option<Track>, ReadError> {
        let rest = &model.nodes[index].weights;
        let Some(geometry) = node.mesh.as_deref().filter(|_| !rest.is_empty()) else { return Ok(None) };
        fitter.charge(rest.len())?;
        let mut channels = shapes::channels(geometry);
        let mut drivers = Vec::new();
        channels.retain(|channel| {
            let before = drivers.len();
            drivers.extend(
                self.of_element(&channel.source.element).chain(self.connected_to(&channel.source.element)),
            );
            drivers.len() > before
        });
        if channels.is_empty() {
            return Ok(None);
        }
        let driven: Vec<usize> =
            channels.iter().flat_map(|channel| &channel.in_between.stops).map(|stop| stop.1).collect();
        let at = |time| {
            let weight = |source| ufbx::evaluate_blend_weight(&self.stack.anim, source, time);
            channels.iter().flat_map(|channel| channel.weights(weight(channel.source))).collect()
        };
        fitter.weight_track(index, rest, &driven, self.timeline(&drivers), at).map(Some)
    }

    /// A value that fades from key to key switches at the keys.
    fn visibility_track(
        &self,
        node: &ufbx::Node,
        index: usize,
        fitter: &mut KeyFitter,
    ) -> Result<Option<Track>, ReadError> {
        const PROPERTY: &str = "Visibility";
        let drivers: Vec<_> =
            self.of_element(&node.element).filter(|property| property.prop_name == PROPERTY).collect();
        if drivers.is_empty() {
            return Ok(None);
        }
        let mut times = self.timeline(&drivers).key_times;
        fitter.charge(times.len())?;
        times.push(self.start);
        times.sort_by(f64::total_cmp);
        let key = |time: f64| {
            let value = ufbx::evaluate_prop(&self.stack.anim, &node.element, PROPERTY, time).value_vec4.x;
            ((time - self.start) as f32, value >= 0.5)
        };
        Ok(Some(Track::visibility(index, times.into_iter().map(key))))
    }

    fn of_element(&self, element: &Element) -> impl Iterator<Item = &'a AnimProp> + use<'_, 'a> {
        self.properties.get(&element.element_id).into_iter().flatten().copied()
    }

    /// The animated properties of other elements that are connected to `element`. FBX 6 keys its blend shapes
    /// this way.
    fn connected_to(&self, element: &Element) -> impl Iterator<Item = &'a AnimProp> {
        let links = element.connections_dst.iter().filter(|link| !link.src_prop.is_empty());
        links.flat_map(|link| {
            self.of_element(&link.src).filter(|property| *property.prop_name == *link.src_prop)
        })
    }

    fn timeline(&self, drivers: &[&AnimProp]) -> Timeline {
        let Self { start, end, frame_seconds, .. } = *self;
        let mut key_times = Vec::new();
        let mut repeats = false;
        for curve in drivers.iter().chain(&self.layer_properties).flat_map(|property| curves(property)) {
            let keys = &curve.keyframes;
            let inside = keys.iter().skip(keys.partition_point(|key| key.time < start));
            key_times.extend(inside.map(|key| key.time).take_while(|&time| time <= end));
            repeats |= curve.pre_extrapolation.mode != ExtrapolationMode::Constant && start < curve.min_time;
            repeats |= curve.post_extrapolation.mode != ExtrapolationMode::Constant && end > curve.max_time;
        }
        // An extrapolated curve has no keys outside its own range, so it is sampled at every frame.
        if repeats {
            key_times.extend(
                (0..((end - start) / frame_seconds) as u32)
                    .map(|count| start + f64::from(count) * frame_seconds),
            );
        }
        Timeline { start, end, key_times, frame_seconds: frame_seconds * 1.01 }
    }

    fn report_omissions(&self, builder: &mut Builder) {
        for property in self.stack.layers.iter().flat_map(|layer| &layer.anim_props) {
            let name = &property.prop_name;
            let matters = match property.element.type_ {
                ElementType::Node => name.starts_with("Geometric"),
                ElementType::Material | ElementType::Texture => true,
                _ => false,
            };
            if matters && curves(property).any(|curve| curve.min_value != curve.max_value) {
                builder
                    .repair(format!("The animated {name} of \"{}\" is not played.", property.element.name));
            }
        }
    }
}

fn curves(property: &AnimProp) -> impl Iterator<Item = &AnimCurve> {
    property.anim_value.curves.iter().flatten().map(|curve| &**curve)
}
