//! The visual scene: its nodes with every `<instance_node>` expanded, and their transforms.

use std::collections::HashMap;
use std::ops::Range;

use glam::Quat;

use super::curve::{Channels, Drivers};
use super::document::Document;
use super::stack::{self, Step};
use super::xml::{At, Element, Xml};
use crate::import::dcc::Builder;
use crate::import::error::Fault;
use crate::model::{Node, Transform};

/// What it costs to place a node or to evaluate a step, beside reading a byte.
const NODE_WORK: usize = 16;

pub struct Scene<'a> {
    /// Depth first. These are the model's first nodes.
    pub nodes: Vec<Placed<'a>>,
    pub links: Vec<Link>,
    /// Rising node indices, by attribute and value.
    named: HashMap<(&'static str, &'a str), Vec<usize>>,
}

pub struct Placed<'a> {
    pub element: Element<'a>,
    parent: Option<usize>,
    /// Itself and all below it.
    subtree: Range<usize>,
}

/// A model node whose transform is some steps of a stack, which channels may animate.
pub struct Link {
    pub node: usize,
    pub steps: Vec<Step>,
    /// The turn to Y up at a root, and no turn elsewhere.
    pub turn: Quat,
}

impl<'a> Scene<'a> {
    pub fn place(document: &Document<'a>, builder: &mut Builder) -> Result<Self, Fault> {
        let root = document.root;
        let visual_scene = match root.child("scene").and_then(|scene| scene.child("instance_visual_scene")) {
            Some(instance) => document.link(instance, "url", &["visual_scene"])?,
            None => {
                let first = document.library("library_visual_scenes", "visual_scene").next();
                first.ok_or_else(|| root.fault("there is no <visual_scene>"))?
            }
        };

        let mut scene = Self { nodes: Vec::new(), links: Vec::new(), named: HashMap::new() };
        let mut open = vec![(None, visual_scene.children())];
        while let Some((parent, children)) = open.last_mut() {
            let (parent, index) = (*parent, scene.nodes.len());
            let Some(child) = children.next() else {
                parent.inspect(|&parent: &usize| scene.nodes[parent].subtree.end = index);
                open.pop();
                continue;
            };
            document.spend(child, NODE_WORK)?;
            let element = match child.kind() {
                "node" => child,
                "instance_node" => {
                    let element = document.link(child, "url", &["node"])?;
                    document.spend(child, open.len())?;
                    if open
                        .iter()
                        .any(|(above, _)| above.is_some_and(|node| scene.nodes[node].element == element))
                    {
                        return Err(child.fault(format_args!("node \"{}\" contains itself", element.label())));
                    }
                    element
                }
                _ => continue,
            };
            builder
                .add_node(Node { name: element.label().to_owned(), parent, ..Node::default() })
                .at(child)?;
            document.spend(child, element.label().len())?;
            scene.nodes.push(Placed { element, parent, subtree: index..index });
            for attribute in ["id", "sid", "name"] {
                if let Some(value) = element.attribute(attribute) {
                    scene.named.entry((attribute, value)).or_default().push(index);
                }
            }
            open.push((Some(index), element.children()));
        }
        Ok(scene)
    }

    /// The first node at or below `root` whose `attribute` is `value`.
    pub fn find_below(&self, root: usize, attribute: &'static str, value: &'a str) -> Option<usize> {
        let (nodes, subtree) = (self.named.get(&(attribute, value))?, &self.nodes[root].subtree);
        nodes
            .get(nodes.partition_point(|&node| node < subtree.start))
            .copied()
            .filter(|node| subtree.contains(node))
    }

    /// The closest relative of `from` whose `attribute` is `value`: each instance of a character
    /// finds its own skeleton.
    pub fn find_near(&self, from: usize, attribute: &'static str, value: &'a str) -> Option<usize> {
        let nodes = self.named.get(&(attribute, value))?;
        let ancestors = std::iter::successors(Some(from), |&node| self.nodes[node].parent);
        let mut searched = ancestors.take_while(|_| nodes.len() > 1);
        Some(searched.find_map(|root| self.find_below(root, attribute, value)).unwrap_or(nodes[0]))
    }

    /// Sets the rest transforms. A stack that one transform cannot express becomes a chain of helper
    /// nodes, one for each step and two for a sheared matrix.
    pub fn set_transforms(
        &mut self,
        document: &Document,
        channels: &Channels,
        builder: &mut Builder,
    ) -> Result<(), Fault> {
        let unit = document.metres_per_unit;
        for (index, &Placed { element, parent, .. }) in self.nodes.iter().enumerate() {
            let steps = stack::read(element)?;
            let is_exact = |steps: &[Step]| {
                let drivers = channels.drivers_of_steps(steps, |_| true);
                document.spend(
                    element,
                    (drivers.key_count() + 1) * (steps.len() + drivers.len()) * NODE_WORK / 4,
                )?;
                Ok::<_, Fault>((stays_exact(steps, &drivers), !drivers.is_empty()))
            };

            // Each link of the chain with its rest transform, and the steps that may move it.
            let mut chain: Vec<(Transform, &[Step])> = Vec::new();
            if is_exact(&steps)?.0 {
                chain.push((stack::compose(&steps, unit), &steps));
            } else {
                for step in steps.chunks(1) {
                    let (is_exact, is_animated) = is_exact(step)?;
                    if is_exact || is_animated {
                        chain.push((stack::compose(step, unit), step));
                    } else {
                        chain.extend(stack::factor(step[0].to_affine(unit)).map(|factor| (factor, &[][..])));
                    }
                    if !is_exact && is_animated {
                        let name = element.label();
                        builder.repair(format!(
                            "Node \"{name}\" has an animated matrix whose shear is dropped."
                        ));
                    }
                }
            }

            let mut above = parent;
            for (place, &(rest, steps)) in chain.iter().enumerate() {
                let node = if place + 1 == chain.len() {
                    index
                } else {
                    let name = format!("{} (step {})", element.label(), place + 1);
                    builder.add_node(Node { name, ..Node::default() }).at(element)?
                };
                let turn = if above.is_none() { document.model_from_file } else { Quat::IDENTITY };
                (builder.model.nodes[node].parent, builder.model.nodes[node].rest) =
                    (above, turned(turn, rest));
                if !channels.drivers_of_steps(steps, |_| true).is_empty() {
                    self.links.push(Link { node, steps: steps.to_vec(), turn });
                }
                above = Some(node);
            }
        }
        Ok(())
    }
}

/// Whether one transform stands for the steps at rest and at every key. Several steps can also
/// shear between keys alone, as a half turn under an uneven scale does.
fn stays_exact(steps: &[Step], drivers: &Drivers) -> bool {
    let mut times = drivers.key_times();
    times.sort_by(f64::total_cmp);
    times.dedup();
    let between = times.windows(2).filter(|_| steps.len() > 1).map(|span| span[0] * 0.61 + span[1] * 0.39);
    let mut probes = times.iter().copied().chain(between);
    stack::is_exact(steps) && probes.all(|time| stack::is_exact(&drivers.steps_at(steps, time)))
}

pub fn turned(turn: Quat, transform: Transform) -> Transform {
    Transform { translation: turn * transform.translation, rotation: turn * transform.rotation, ..transform }
}
