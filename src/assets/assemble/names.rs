//! Finding nodes by name.

use std::collections::HashMap;

use super::AssembleError;
use super::spelling::bare;
use crate::model::Model;

/// See [`NodeNames::require`].
pub fn find_bone(model: &Model, name: &str) -> Result<usize, AssembleError> {
    NodeNames::new(model).require(name)
}

/// What a node is for. Where names tie, the earlier role wins.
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
    // gltfpack moves each mesh to an unnamed child of its node.
    for (node, children) in model.children().into_iter().enumerate() {
        if matches!(children[..], [only] if model.nodes[only].mesh.is_some() && model.nodes[only].name.is_empty())
        {
            roles[node] = Role::Mesh;
        }
    }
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

/// Finds a model's nodes by name. It outlives the model.
#[derive(Debug)]
pub struct NodeNames {
    /// For each node. A name may be empty.
    pub names: Vec<String>,
    pub roles: Vec<Role>,
    parents: Vec<Option<usize>>,
    parents_first: Vec<usize>,
    /// The nodes that have each name, once exporters' prefixes are taken off.
    by_bare_name: HashMap<String, Vec<usize>>,
}

impl NodeNames {
    pub fn new(model: &Model) -> Self {
        let mut by_bare_name: HashMap<_, Vec<_>> = HashMap::new();
        for (index, node) in model.nodes.iter().enumerate().filter(|(_, node)| !node.name.is_empty()) {
            by_bare_name.entry(bare(&node.name).to_owned()).or_default().push(index);
        }
        Self {
            names: model.nodes.iter().map(|node| node.name.clone()).collect(),
            roles: roles(model),
            parents: model.nodes.iter().map(|node| node.parent).collect(),
            parents_first: model.parents_first(),
            by_bare_name,
        }
    }

    /// The best node for `name` among those whose role is `allowed`. A tie is an error.
    pub fn find(&self, name: &str, allowed: impl Fn(Role) -> bool) -> Result<Option<usize>, AssembleError> {
        let rank = |node: usize| (self.roles[node] == Role::Mesh, self.names[node] != name, self.roles[node]);
        let mut found = self.by_bare_name.get(bare(name)).cloned().unwrap_or_default();
        found.retain(|&node| allowed(self.roles[node]));
        let best = found.iter().map(|&node| rank(node)).min();
        found.retain(|&node| Some(rank(node)) == best);
        if found.len() > 1 {
            let bones = found.iter().map(|&node| self.describe(node)).collect();
            return Err(AssembleError::AmbiguousBone { name: name.into(), bones });
        }
        Ok(found.pop())
    }

    /// The node called `name`, exactly or else with prefixes such as `mixamorig1:` and `Armature|` ignored.
    /// Skeleton nodes win over mesh nodes.
    pub fn require(&self, name: &str) -> Result<usize, AssembleError> {
        let unknown = || AssembleError::Unknown { what: "bone", name: name.into(), known: self.bones() };
        self.find(name, |_| true)?.ok_or_else(unknown)
    }

    /// The names of the skeleton's nodes, parents first. A model that has only mesh nodes gives those.
    pub fn bones(&self) -> Vec<String> {
        let mut nodes = self.parents_first.clone();
        nodes.retain(|&node| !self.names[node].is_empty());
        if nodes.iter().any(|&node| self.roles[node] != Role::Mesh) {
            nodes.retain(|&node| self.roles[node] != Role::Mesh);
        }
        nodes.into_iter().map(|node| self.names[node].clone()).collect()
    }

    /// A node and its parent, which tells apart nodes of one name in a message.
    pub fn describe(&self, node: usize) -> String {
        let label = |node: usize| name_or_number(&self.names[node], node);
        match self.parents[node] {
            Some(parent) => format!("`{}` under `{}`", label(node), label(parent)),
            None => format!("`{}` at the top", label(node)),
        }
    }
}

/// A node's name, or its number if it has none.
pub fn label(model: &Model, node: usize) -> String {
    name_or_number(&model.nodes[node].name, node)
}

fn name_or_number(name: &str, node: usize) -> String {
    if name.is_empty() { format!("node {node}") } else { name.to_owned() }
}
