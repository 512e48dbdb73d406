//! `throng export`.

use std::path::PathBuf;

use clap::Args;

use super::destination::{Destination, check_not_input, has_extension};
use super::flags::{self, ClipFlags, SceneFlags, StillFlags};
use super::{CliResult, Failure, terminal};
use crate::format::bytes;
use crate::model::Pose;
use crate::{export, import};

#[derive(Args)]
#[command(mut_arg("path", flags::required))]
pub struct Export {
    #[command(flatten)]
    scene: SceneFlags,
    #[command(flatten)]
    still: StillFlags,
    /// FILE.glb: a model as it is, or one of a scene's characters, merged. FILE.obj: one pose
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    clip: ClipFlags,
}

impl Export {
    pub fn run(self) -> CliResult {
        let is_obj = has_extension(&self.output, "obj");
        if !is_obj && !has_extension(&self.output, "glb") {
            return Err(Failure::usage("the output's name must end in .glb or .obj"));
        } else if !is_obj && self.clip.is_given() {
            return Err(Failure::usage(
                "a .glb holds every clip; --clip and --time choose the pose of an .obj",
            ));
        }
        let destination = Destination::open(Some(&self.output))?;
        let contents = if is_obj { self.obj()?.into_bytes() } else { self.glb()? };
        destination.write(&contents)?;
        terminal::tell(format_args!("wrote {}, {}", self.output.display(), bytes(contents.len() as f64)));
        Ok(())
    }

    fn obj(&self) -> CliResult<String> {
        let (still, model, inputs) = self.still.load(&self.scene)?;
        check_not_input(&self.output, &inputs)?;
        let clip_and_time = self.clip.find(&self.scene, &still.asset)?;
        Ok(export::obj(&model, &Pose::at(&model, clip_and_time), &still.pose(clip_and_time)))
    }

    fn glb(&self) -> CliResult<Vec<u8>> {
        let path = &self.scene.path;
        let is_conversion =
            import::is_model_path(path) && self.scene.set.is_empty() && !self.still.is_given();
        let (model, inputs) = if is_conversion {
            (import::load(path)?, vec![path.clone()])
        } else {
            let (still, model, inputs) = self.still.load(&self.scene)?;
            (export::merge_character(model, &still.asset, &still.appearance), inputs)
        };
        check_not_input(&self.output, &inputs)?;
        terminal::warn(model.repairs.iter().map(|repair| format!("{}: {repair}", path.display())));
        terminal::warn(
            model
                .has_dual_quaternions()
                .then_some("glTF has no dual-quaternion skinning, so the export is skinned linearly"),
        );
        export::glb(&model).map_err(|cause| Failure::new(format_args!("{}: {cause}", path.display())))
    }
}
