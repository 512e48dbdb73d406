//! Finding nodes by name.

use std::collections::HashMap;

use super::AssembleError;
use super::spelling::bare;
use crate::model::Model;

/// The node called `name`, exactly or else with prefixes such as `mixamorig1:` and `Armature|` ignored.
/// Skeleton nodes win over mesh nodes.
pub fn find_bone(model: &Model, name: &str) -> Result<usize, AssembleError> {
    Names::new(model).require(name)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Joint,
    /// Neither joint nor mesh: a bone that no skin lists, a socket, a group.
    Plain,
    /// Above the joints, as an armature object is. Its axes are the exporter's choice.
    Container,
    Mesh,
}

pub fn roles(model: &Model) -> Vec<Role> {
    let role = |mesh: Option<usize>| if mesh.is_some() { Role::Mesh } else { Role::Plain };
    let mut roles: Vec<Role> = model.nodes.iter().map(|node| role(node.mesh)).collect();
    let joints = || model.skins.iter().flat_map(|skin| &skin.joints);
    joints().for_each(|joint| roles[joint.node] = Role::Joint);
    for joint in joints() {
        if model.ancestors(joint.node).skip(1).all(|node| roles[node] != Role::Joint) {
            for node in model.ancestors(joint.node).skip(1) {
                roles[node] = roles[node].max(Role::Container);
            }
        }
    }
    roles
}

/// A model's nodes, indexed by their bare names.
pub struct Names<'a> {
    model: &'a Model,
    pub roles: Vec<Role>,
    nodes: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Names<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut nodes: HashMap<_, Vec<_>> = HashMap::new();
        for (index, node) in model.nodes.iter().enumerate().filter(|(_, node)| !node.name.is_empty()) {
            nodes.entry(bare(&node.name)).or_default().push(index);
        }
        Self { model, roles: roles(model), nodes }
    }

    /// The best node for `name` among those whose role is `allowed`. A tie is an error.
    pub fn find(&self, name: &str, allowed: impl Fn(Role) -> bool) -> Result<Option<usize>, AssembleError> {
        let rank = |node: usize| {
            (self.roles[node] == Role::Mesh, self.model.nodes[node].name != name, self.roles[node])
        };
        let mut found = self.nodes.get(bare(name)).cloned().unwrap_or_default();
        found.retain(|&node| allowed(self.roles[node]));
        let best = found.iter().map(|&node| rank(node)).min();
        found.retain(|&node| Some(rank(node)) == best);
        if found.len() > 1 {
            let bones = found.iter().map(|&node| describe(self.model, node)).collect();
            return Err(AssembleError::AmbiguousBone { name: name.into(), bones });
        }
        Ok(found.pop())
    }

    pub fn require(&self, name: &str) -> Result<usize, AssembleError> {
        let unknown = || AssembleError::Unknown { what: "bone", name: name.into(), known: self.bones() };
        self.find(name, |_| true)?.ok_or_else(unknown)
    }

    /// The names of the skeleton's nodes, parents first; of the mesh nodes where there are no others.
    pub fn bones(&self) -> Vec<String> {
        let mut nodes = self.model.parents_first();
        nodes.retain(|&node| !self.model.nodes[node].name.is_empty());
        if nodes.iter().any(|&node| self.roles[node] != Role::Mesh) {
            nodes.retain(|&node| self.roles[node] != Role::Mesh);
        }
        nodes.into_iter().map(|node| self.model.nodes[node].name.clone()).collect()
    }
}

/// A node's name, or its number if it has none.
pub fn label(model: &Model, node: usize) -> String {
    match &model.nodes[node].name {
        name if name.is_empty() => format!("node {node}"),
        name => name.clone(),
    }
}

pub fn describe(model: &Model, node: usize) -> String {
    match model.nodes[node].parent {
        Some(parent) => format!("`{}` under `{}`", label(model, node), label(model, parent)),
        None => format!("`{}` at the top", label(model, node)),
    }
}
