//! The visual scene: its nodes with every `<instance_node>` expanded, and their transforms.

use std::collections::HashMap;
use std::ops::Range;

use glam::Quat;

use super::curve::{Channels, Drivers};
use super::document::Document;
use super::stack::{self, Step};
use super::xml::{At, Element, Xml};
use crate::import::dcc::Builder;
use crate::import::error::ReadError;
use crate::model::{Node, Transform};

/// The budget cost of adding a node or evaluating a step. Reading a byte costs 1.
const NODE_COST: usize = 16;

pub struct Scene<'a> {
    /// In depth-first order. These are the model's first nodes, with the same indices.
    pub nodes: Vec<SceneNode<'a>>,
    pub animated_nodes: Vec<AnimatedNode>,
    /// Node indices in increasing order, keyed by an attribute's name and value.
    named: HashMap<(&'static str, &'a str), Vec<usize>>,
}

pub struct SceneNode<'a> {
    pub element: Element<'a>,
    parent: Option<usize>,
    /// The indices of this node and its descendants.
    subtree: Range<usize>,
}

/// A model node that channels animate, with the steps of the transform stack that make up its transform.
pub struct AnimatedNode {
    pub node: usize,
    pub steps: Vec<Step>,
    /// The rotation to Y up for a root node, and the identity for any other.
    pub model_from_file: Quat,
}

impl<'a> Scene<'a> {
    pub fn place(document: &Document<'a>, builder: &mut Builder) -> Result<Self, ReadError> {
        let root = document.root;
        let visual_scene = match root.child("scene").and_then(|scene| scene.child("instance_visual_scene")) {
            Some(instance) => document.link(instance, "url", &["visual_scene"])?,
            None => {
                let first = document.library("library_visual_scenes", "visual_scene").next();
                first.ok_or_else(|| root.error("there is no <visual_scene>"))?
            }
        };

        let mut scene = Self { nodes: Vec::new(), animated_nodes: Vec::new(), named: HashMap::new() };
        let mut open = vec![(None, visual_scene.children())];
        while let Some((parent, children)) = open.last_mut() {
            let parent = *parent;
            let index = scene.nodes.len();
            let Some(child) = children.next() else {
                parent.inspect(|&parent: &usize| scene.nodes[parent].subtree.end = index);
                open.pop();
                continue;
            };
            document.charge(child, NODE_COST)?;
            let element = match child.kind() {
                "node" => child,
                "instance_node" => {
                    let element = document.link(child, "url", &["node"])?;
                    document.charge(child, open.len())?;
                    if open.iter().any(|(parent_node, _)| {
                        parent_node.is_some_and(|node| scene.nodes[node].element == element)
                    }) {
                        return Err(child.error(format_args!("node \"{}\" contains itself", element.label())));
                    }
                    element
                }
                _ => continue,
            };
            builder
                .add_node(Node { name: element.label().to_owned(), parent, ..Node::default() })
                .at(child)?;
            document.charge(child, element.label().len())?;
            scene.nodes.push(SceneNode { element, parent, subtree: index..index });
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
        let nodes = self.named.get(&(attribute, value))?;
        let subtree = &self.nodes[root].subtree;
        nodes
            .get(nodes.partition_point(|&node| node < subtree.start))
            .copied()
            .filter(|node| subtree.contains(node))
    }

    /// The node nearest to `from` in the hierarchy whose `attribute` is `value`. Searching outward from
    /// `from` lets each instance of a character find its own skeleton.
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
    ) -> Result<(), ReadError> {
        let unit = document.metres_per_unit;
        for (index, &SceneNode { element, parent, .. }) in self.nodes.iter().enumerate() {
            let steps = stack::read(element)?;
            let is_exact = |steps: &[Step]| {
                let drivers = channels.drivers_of_steps(steps, |_| true);
                document.charge(
                    element,
                    (drivers.key_count() + 1) * (steps.len() + drivers.len()) * NODE_COST / 4,
                )?;
                Ok::<_, ReadError>((stays_exact(steps, &drivers), !drivers.is_empty()))
            };

            // For each node of the chain, its rest transform and the steps that may animate it.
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

            let mut parent_node = parent;
            for (position, &(rest, steps)) in chain.iter().enumerate() {
                let node = if position + 1 == chain.len() {
                    index
                } else {
                    let name = format!("{} (step {})", element.label(), position + 1);
                    builder.add_node(Node { name, ..Node::default() }).at(element)?
                };
                let model_from_file =
                    if parent_node.is_none() { document.model_from_file } else { Quat::IDENTITY };
                builder.model.nodes[node].parent = parent_node;
                builder.model.nodes[node].rest = rotated(model_from_file, rest);
                if !channels.drivers_of_steps(steps, |_| true).is_empty() {
                    self.animated_nodes.push(AnimatedNode { node, steps: steps.to_vec(), model_from_file });
                }
                parent_node = Some(node);
            }
        }
        Ok(())
    }
}

/// Whether a single transform equals the steps' product at rest and at every key. Several steps are tested
/// between keys too, because they may shear only there, as a 180° rotation under a non-uniform scale does.
fn stays_exact(steps: &[Step], drivers: &Drivers) -> bool {
    let mut times = drivers.key_times();
    times.sort_by(f64::total_cmp);
    times.dedup();
    let between = times.windows(2).filter(|_| steps.len() > 1).map(|span| span[0] * 0.61 + span[1] * 0.39);
    let mut probes = times.iter().copied().chain(between);
    stack::is_exact(steps) && probes.all(|time| stack::is_exact(&drivers.steps_at(steps, time)))
}

/// `transform` followed by `rotation`.
pub fn rotated(rotation: Quat, transform: Transform) -> Transform {
    Transform {
        translation: rotation * transform.translation,
        rotation: rotation * transform.rotation,
        ..transform
    }
}
