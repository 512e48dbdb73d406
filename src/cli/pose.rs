//! `throng pose`.

use clap::{Args, ValueEnum};
use glam::Vec3;
use serde::Serialize;

use super::CliResult;
use super::flags::{self, AdapterFlags, ClipFlags, SceneFlags};
use super::terminal::{self, row, table};
use crate::engine::NO_COMPUTE_WARNING;
use crate::render::{Gpu, can_pose};

#[derive(Args)]
#[command(mut_arg("path", flags::required))]
pub struct Pose {
    #[command(flatten)]
    scene: SceneFlags,
    #[command(flatten)]
    clip: ClipFlags,
    /// Where to skin. `gpu` uses the palette texture and the shader that draw, and also poses there
    /// with `--set pipeline.pose=gpu`
    #[arg(long, value_enum, default_value = "cpu")]
    device: Device,
    #[command(flatten)]
    adapter: AdapterFlags,
    /// Print every position and normal, in place of each mesh's bounds
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Device {
    Cpu,
    Gpu,
}

#[derive(Serialize)]
struct Meshes<'a> {
    meshes: Vec<Mesh<'a>>,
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
        let (still, model, _) = self.scene.load_still()?;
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
            return terminal::print(&serde_json::to_string(&Meshes { meshes: meshes.collect() })?);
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
