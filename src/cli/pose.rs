//! `throng pose`.

use std::collections::BTreeSet;

use clap::{Args, ValueEnum};
use glam::Vec3;
use serde::Serialize;

use super::CliResult;
use super::flags::{self, AdapterFlags, ClipFlags, SceneFlags, StillFlags};
use super::terminal::{self, row, table};
use crate::engine::NO_COMPUTE_WARNING;
use crate::model::{self, Model};
use crate::render::{Gpu, can_pose};

#[derive(Args)]
#[command(mut_arg("path", flags::required))]
pub struct Pose {
    #[command(flatten)]
    scene: SceneFlags,
    #[command(flatten)]
    still: StillFlags,
    #[command(flatten)]
    clip: ClipFlags,
    /// Where to skin. `gpu` uses the palette texture and the shader that draw, and also poses there
    /// with `--set pipeline.pose=gpu`
    #[arg(long, value_enum, default_value = "cpu")]
    device: Device,
    #[command(flatten)]
    adapter: AdapterFlags,
    /// Print every position, normal and joint, in place of each mesh's bounds
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Device {
    Cpu,
    Gpu,
}

#[derive(Serialize)]
struct Output<'a> {
    meshes: Vec<Mesh<'a>>,
    joints: Vec<Joint<'a>>,
}

#[derive(Serialize)]
struct Joint<'a> {
    node: usize,
    name: &'a str,
    position: [f32; 3],
}

#[derive(Serialize)]
struct Mesh<'a> {
    node: usize,
    name: &'a str,
    primitive: usize,
    positions: &'a [[f32; 3]],
    normals: &'a [[f32; 3]],
}

impl Pose {
    pub fn run(self) -> CliResult {
        let (still, model, _) = self.still.load(&self.scene)?;
        let clip_and_time = self.clip.find(&self.scene, &still.asset)?;
        let posed = match self.device {
            Device::Cpu => still.pose(clip_and_time),
            Device::Gpu => {
                let gpu = Gpu::headless(&self.adapter.choice())?;
                if still.asks_for_gpu && !can_pose(&gpu.device) {
                    terminal::warn(&[NO_COMPUTE_WARNING.to_owned()]);
                }
                still.pose_on(&gpu, clip_and_time)?
            }
        };
        let meshes = posed.iter().map(|posed| Mesh {
            node: posed.node,
            name: &model.nodes[posed.node].name,
            primitive: posed.primitive,
            positions: bytemuck::cast_slice(&posed.positions),
            normals: bytemuck::cast_slice(&posed.normals),
        });
        if self.json {
            let model_from_nodes = model::Pose::at(&model, clip_and_time).model_from_nodes(&model);
            let joints = joints(&model).into_iter().map(|node| Joint {
                node,
                name: &model.nodes[node].name,
                position: still.place(model_from_nodes[node].translation.into()).into(),
            });
            return terminal::print(&serde_json::to_string(&Output {
                meshes: meshes.collect(),
                joints: joints.collect(),
            })?);
        }
        let rows = meshes.map(|mesh| {
            let [min, max] = [Vec3::min, Vec3::max].map(|extreme| {
                format!(
                    "{:.4}",
                    mesh.positions.iter().copied().map(Vec3::from).reduce(extreme).unwrap_or_default()
                )
            });
            row![mesh.node, mesh.name, mesh.primitive, mesh.positions.len(), min, max]
        });
        let header = row!["node", "name", "primitive", "vertices", "from", "to"];
        terminal::print(&table("><>><<", [header].into_iter().chain(rows)))
    }
}

/// The nodes that skins list, and the humanoid bones. Without a skin, every node may be a joint.
fn joints(model: &Model) -> BTreeSet<usize> {
    let listed = model.skins.iter().flat_map(|skin| &skin.joints).map(|joint| joint.node);
    let all = (0..model.nodes.len()).filter(|_| model.skins.is_empty());
    listed.chain(model.humanoid.iter().map(|(_, node)| node)).chain(all).collect()
}
