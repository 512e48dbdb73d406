//! The `HIERARCHY` section: the joints, and the channels that each has in a frame.

use glam::Vec3;

use super::words::Words;
use crate::import::dcc::{Builder, parse_number};
use crate::import::error::ReadError;
use crate::limits::{JOINTS, NESTING};
use crate::model::Node;

/// A position and a rotation for each axis.
const MAX_CHANNELS: usize = 6;

pub struct Joint {
    pub node: usize,
    pub offset: Vec3,
    pub channels: Vec<Channel>,
}

#[derive(Clone, Copy)]
pub struct Channel {
    pub axis: usize,
    pub is_rotation: bool,
}

/// Reads up to and including `MOTION`, and adds a node for each joint and end site. Returns the joints in the order
/// of their channels.
pub fn read(words: &mut Words, builder: &mut Builder) -> Result<Vec<Joint>, ReadError> {
    words.expect("HIERARCHY")?;
    let mut joints: Vec<Joint> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    loop {
        let word = words.require("the rest of the skeleton")?;
        let node = open.last().copied();
        match (word.to_ascii_uppercase().as_str(), node) {
            ("MOTION", None) if !builder.model.nodes.is_empty() => break,
            (keyword @ "ROOT", None) | (keyword @ ("JOINT" | "END"), Some(_)) => {
                let mut name = words.name().to_owned();
                if let ("END", Some(parent)) = (keyword, node) {
                    name = format!("{}_end", builder.model.nodes[parent].name);
                }
                words.expect("{")?;
                JOINTS.check(builder.model.nodes.len() + 1)?;
                NESTING.check(open.len() + 1)?;
                open.push(builder.add_node(Node { name, parent: node, ..Node::default() })?);
            }
            ("OFFSET", Some(node)) => {
                for axis in 0..3 {
                    builder.model.nodes[node].rest.translation[axis] =
                        parse_number(words.require("an offset")?)?;
                }
            }
            ("CHANNELS", Some(node)) => {
                let count = words.count()?;
                if count > MAX_CHANNELS || joints.last().is_some_and(|joint| joint.node >= node) {
                    return Err(ReadError::new(
                        "a joint has one list of at most six channels, before its children",
                    ));
                }
                let channels =
                    (0..count).map(|_| channel(words.require("a channel")?)).collect::<Result<_, _>>()?;
                joints.push(Joint { node, offset: Vec3::ZERO, channels });
            }
            ("}", Some(_)) => _ = open.pop(),
            _ => return Err(ReadError::new(format_args!("\"{word:.40}\" is out of place in the skeleton"))),
        }
    }
    joints.iter_mut().for_each(|joint| joint.offset = builder.model.nodes[joint.node].rest.translation);
    Ok(joints)
}

fn channel(word: &str) -> Result<Channel, ReadError> {
    const NAMES: [&str; MAX_CHANNELS] =
        ["Xposition", "Yposition", "Zposition", "Xrotation", "Yrotation", "Zrotation"];
    let index = NAMES.iter().position(|name| name.eq_ignore_ascii_case(word));
    let unknown =
        || ReadError::new(format_args!("\"{word:.40}\" is not a channel; those are {}", NAMES.join(", ")));
    index.map(|index| Channel { axis: index % 3, is_rotation: index >= 3 }).ok_or_else(unknown)
}
