//! Converts `<animation>` and `<animation_clip>` elements to clips.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use roxmltree::NodeId;

use super::controller::MorphedNode;
use super::curve::{Channel, Channels, Curve};
use super::document::Document;
use super::scene::{Scene, rotated};
use super::stack::{self, Kind};
use super::xml::{At, Element, Xml};
use crate::import::dcc::{Builder, KeyFitter, Timeline, parse_number};
use crate::import::error::{Context, ReadError};
use crate::model::{Clip, Track};

pub struct Animations {
    pub channels: Channels,
}

/// The channels that one clip plays, and its range in the file's time.
struct Selection {
    channels: HashSet<NodeId>,
    start: f64,
    end: f64,
}

impl Animations {
    pub fn read(document: &Document, builder: &mut Builder) -> Result<Self, ReadError> {
        let mut channels = Channels::default();
        let mut curves = HashMap::new();
        let mut unbound = Vec::new();
        for element in document.library("library_animations", "animation").flat_map(channels_below) {
            let address = element.required_attribute("target")?;
            let Some((target, first, target_width)) = resolve(document, element, address)? else {
                unbound.push(address);
                continue;
            };
            let sampler = document.link(element, "source", &["sampler"])?;
            if document.source(sampler.required_input("INPUT")?)?.count == 0 {
                continue;
            }
            let curve: &Rc<Curve> = match curves.get(&sampler.id()) {
                Some(known) => known,
                None => {
                    curves.entry(sampler.id()).or_insert(Rc::new(Curve::read(document, sampler, builder)?))
                }
            };
            if curve.width != target_width {
                let width = curve.width;
                return Err(element
                    .error(format_args!("keys of {width} numbers, where \"{address}\" has {target_width}")));
            }
            channels.0.entry(target.id()).or_default().push(Channel {
                element: element.id(),
                curve: curve.clone(),
                first,
            });
        }
        if let [first, ..] = unbound[..] {
            builder.repair(format!(
                "Channels that drive neither a transform nor a morph weight are not played: \
                 {}, such as \"{first}\".",
                unbound.len()
            ));
        }
        Ok(Self { channels })
    }

    /// Adds a clip for each `<animation_clip>`. A file without any gets one clip of all its channels, or a
    /// clip for each animation if the animations conflict.
    pub fn add_clips(
        &self,
        document: &Document,
        scene: &Scene,
        morphs: &[MorphedNode],
        builder: &mut Builder,
    ) -> Result<(), ReadError> {
        let mut fitter = KeyFitter::new(document.root.range().len());
        let mut clips: Vec<Element> = document.library("library_animation_clips", "animation_clip").collect();
        if clips.is_empty() && self.has_conflicting_animations(document) {
            builder.repair(
                "Several animations drive the same values and no clip lists them, so each is a clip.",
            );
            clips.extend(document.library("library_animations", "animation"));
        } else if clips.is_empty() && !self.channels.0.is_empty() {
            clips.push(document.root);
        }
        for clip in clips {
            let selection = self.select(document, clip, builder)?;
            let tracks = self.tracks(document, scene, morphs, &selection, &mut fitter, builder).at(clip)?;
            let duration = (selection.end - selection.start) as f32;
            builder.model.clips.push(Clip { name: clip.label().to_owned(), duration, tracks });
        }
        Ok(())
    }

    /// Whether two top-level animations drive one number, and so cannot be meant to play together.
    fn has_conflicting_animations(&self, document: &Document) -> bool {
        let animations = document.library("library_animations", "animation").enumerate();
        let owners: HashMap<NodeId, usize> = animations
            .flat_map(|(index, animation)| {
                channels_below(animation).map(move |channel| (channel.id(), index))
            })
            .collect();
        self.channels.0.values().any(|channels| {
            let mut first_owners = HashMap::new();
            channels.iter().any(|channel| {
                let owner = owners[&channel.element];
                *first_owners.entry(channel.first).or_insert(owner) != owner
            })
        })
    }

    /// `clip` is an `<animation_clip>`, an `<animation>`, or the root for everything.
    fn select<'a>(
        &self,
        document: &Document<'a>,
        clip: Element<'a>,
        builder: &mut Builder,
    ) -> Result<Selection, ReadError> {
        let instances =
            clip.all("instance_animation").map(|instance| document.link(instance, "url", &["animation"]));
        let mut animations = instances.collect::<Result<Vec<_>, _>>()?;
        animations.extend(clip.all("library_animations").chain((clip.kind() == "animation").then_some(clip)));
        let mut channels = HashSet::new();
        for animation in animations {
            document.charge(clip, animation.descendants().len())?;
            channels.extend(channels_below(animation).map(|channel| channel.id()));
        }

        document.charge(clip, self.channels.0.values().map(Vec::len).sum())?;
        let played = self.channels.0.values().flatten().filter(|channel| channels.contains(&channel.element));
        let ends =
            played.flat_map(|channel| [channel.curve.times.first(), channel.curve.times.last()]).flatten();
        let (first_key, last_key) =
            ends.fold((0.0, f32::MIN), |(low, high), &time| (time.min(low), time.max(high)));
        if clip == document.root && first_key < 0.0 {
            builder.repair(format!("The animation begins at {first_key} s; it is played from 0."));
        }
        let time = |name| clip.attribute(name).map(|text| parse_number(text.trim())).transpose().at(clip);
        let start = time("start")?.unwrap_or(0.0);
        let end = time("end")?.unwrap_or(last_key.max(start));
        if end < start {
            return Err(clip.error(format_args!("it ends at {end} s, before it starts at {start} s")));
        }
        Ok(Selection { channels, start: start.into(), end: end.into() })
    }

    fn tracks(
        &self,
        document: &Document,
        scene: &Scene,
        morphs: &[MorphedNode],
        selection: &Selection,
        fitter: &mut KeyFitter,
        builder: &Builder,
    ) -> Result<Vec<Track>, ReadError> {
        let nodes = &builder.model.nodes;
        let plays = |channel: &Channel| selection.channels.contains(&channel.element);
        let timeline = |key_times| Timeline {
            start: selection.start,
            end: selection.end,
            key_times,
            frame_seconds: 0.0,
        };
        let describe = |node: usize| move || format!("node \"{}\"", nodes[node].name);
        fitter.charge(scene.animated_nodes.len() + morphs.len())?;

        let mut tracks = Vec::new();
        for link in &scene.animated_nodes {
            let drivers = self.channels.drivers_of_steps(&link.steps, plays);
            if drivers.is_empty() {
                continue;
            }
            let keyed = [Kind::Translate, Kind::Rotate, Kind::Scale].map(|kind| {
                drivers.0.iter().any(|&(step, _)| [kind, Kind::Matrix].contains(&link.steps[step].kind))
            });
            let at = |time| {
                rotated(
                    link.model_from_file,
                    stack::compose(&drivers.steps_at(&link.steps, time), document.metres_per_unit),
                )
            };
            let fitted = fitter.transform_tracks(
                link.node,
                nodes[link.node].rest,
                keyed,
                timeline(drivers.key_times()),
                at,
            );
            tracks.extend(fitted.with_context(describe(link.node))?);
        }
        for &MorphedNode { node, weight_array } in morphs {
            let rest = &nodes[node].weights;
            let drivers = self.channels.drivers([weight_array].into_iter(), plays);
            if drivers.is_empty() {
                continue;
            }
            if drivers.0.iter().any(|(_, channel)| channel.first + channel.curve.width > rest.len()) {
                let cause = format_args!("a channel drives more than its {} morph weights", rest.len());
                return Err(ReadError::new(cause)).with_context(describe(node));
            }
            let all: Vec<usize> = (0..rest.len()).collect();
            let at = |time| drivers.numbers_at(rest, time);
            tracks.push(
                fitter
                    .weight_track(node, rest, &all, timeline(drivers.key_times()), at)
                    .with_context(describe(node))?,
            );
        }
        Ok(tracks)
    }
}

fn channels_below(animation: Element) -> impl Iterator<Item = Element> {
    animation.descendants().filter(|element| element.kind() == "channel")
}

/// Resolves an address such as `hip/rotateX.ANGLE` or `weights(2)`. Returns the transform element or morph
/// weight array, the index of the first number addressed, and the count of numbers. `None` if the address
/// names anything else.
fn resolve<'a>(
    document: &Document<'a>,
    channel: Element,
    address: &str,
) -> Result<Option<(Element<'a>, usize, usize)>, ReadError> {
    // Names may hold dots and brackets too, so the whole address is tried first.
    let last_name = address.rfind('/').map_or(0, |slash| slash + 1);
    let bracket = address[last_name..].find('(');
    let splits = [None, bracket, address[last_name..].rfind('.')];
    for split in splits.map(|split| split.map_or(address.len(), |split| last_name + split)) {
        let (path, member) = address.split_at(split);
        let Some(mut target) = find(document, channel, path)? else { continue };
        if target.kind() == "source" {
            target = target.child("float_array").unwrap_or(target);
        }
        let width = match Kind::of(target) {
            Some((_, width)) => width,
            None if target.kind() == "float_array"
                && target.ancestors().any(|above| above.kind() == "morph") =>
            {
                document.charge(channel, target.range().len())?;
                target.words().count()
            }
            None => return Ok(None),
        };
        if member.is_empty() {
            return Ok(Some((target, 0, width)));
        }
        let first = member_index(member).filter(|&first| first < width);
        let no_member = || channel.error(format_args!("a <{}> has no member \"{member}\"", target.kind()));
        return Ok(Some((target, first.ok_or_else(no_member)?, 1)));
    }
    Ok(None)
}

/// Follows a path such as `id/sid/sid`. Each `sid` names the closest descendant of the element before it.
fn find<'a>(document: &Document<'a>, channel: Element, path: &str) -> Result<Option<Element<'a>>, ReadError> {
    let mut names = path.split('/');
    let mut found =
        names.next().and_then(|id| document.find(id, &["node"]).or(document.with_id(id).first().copied()));
    for sid in names {
        let mut depth_elements: Vec<Element> = found.take().into_iter().collect();
        while found.is_none() && !depth_elements.is_empty() {
            // Child nodes are not searched, or a node that lacks the transform would get its child's.
            let is_searched = |child: &Element| child.kind() != "node" || child.attribute("sid") == Some(sid);
            depth_elements = depth_elements.iter().flat_map(Element::children).filter(is_searched).collect();
            document.charge(channel, depth_elements.len())?;
            found = depth_elements.iter().copied().find(|element| element.attribute("sid") == Some(sid));
        }
    }
    Ok(found)
}

fn member_index(member: &str) -> Option<usize> {
    let Some(indices) = member.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) else {
        return [".X", ".Y", ".Z", ".ANGLE"].iter().position(|name| member.eq_ignore_ascii_case(name));
    };
    // Exporters address a matrix as `(column)(row)`, although they write its numbers row by row.
    let Some((column, row)) = indices.split_once(")(") else { return indices.parse().ok() };
    let [column, row] = [column, row].map(|index| index.parse::<usize>().ok().filter(|&index| index < 4));
    Some(row? * 4 + column?)
}
