//! Which of the CPU, the upload and the GPU limits the frame rate.

use std::fmt;

use serde::Serialize;

/// The CPU spends a little time in every wait, even for a frame that has finished.
const MIN_WAIT_FRACTION: f32 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bottleneck {
    Cpu,
    /// Filling the staging buffers, or the GPU's copy out of them.
    Upload,
    Gpu,
}

/// A run's median times in milliseconds.
pub struct Medians {
    pub frame: f32,
    /// The stages before `upload`.
    pub cpu: f32,
    pub upload: f32,
    /// Includes `wait`.
    pub draw: f32,
    /// For the GPU to finish. 0 if every frame is waited for, because then a wait shows no backlog.
    pub wait: f32,
    /// By the GPU's clock, or 0 without timestamps.
    pub gpu_upload: f32,
    pub gpu_passes: f32,
}

impl Medians {
    pub fn bottleneck(&self) -> Bottleneck {
        // Some drivers block in the submission, so the time shows in `draw` and not as a wait.
        let is_gpu_behind =
            self.wait > self.frame * MIN_WAIT_FRACTION || self.draw > self.cpu.max(self.upload);
        match is_gpu_behind {
            true if self.gpu_upload > self.gpu_passes => Bottleneck::Upload,
            true => Bottleneck::Gpu,
            false if self.upload > self.cpu => Bottleneck::Upload,
            false => Bottleneck::Cpu,
        }
    }
}

impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "CPU",
            Self::Upload => "upload",
            Self::Gpu => "GPU",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Bottleneck::*;
    use super::*;

    #[test]
    fn the_side_that_the_other_waits_for_is_the_bottleneck() {
        let cases = [
            ([10.0, 1.0, 0.2, 0.01, 0.5, 9.0], Cpu),
            ([10.0, 1.0, 2.2, 2.0, 0.5, 12.7], Gpu),
            ([10.0, 1.0, 2.2, 2.0, 0.0, 0.0], Gpu),
            ([10.0, 1.0, 2.2, 2.0, 9.0, 4.2], Upload),
            ([3.0, 8.0, 0.2, 0.01, 2.0, 4.0], Upload),
            ([3.0, 1.0, 40.0, 0.01, 0.5, 39.0], Gpu),
            ([3.0, 0.0, 0.0, 0.0, 0.0, 0.0], Cpu),
        ];
        for (times @ [cpu, upload, draw, wait, gpu_upload, gpu_passes], expected) in cases {
            let frame = cpu + upload + draw;
            let medians = Medians { frame, cpu, upload, draw, wait, gpu_upload, gpu_passes };
            assert_eq!(medians.bottleneck(), expected, "{times:?}");
        }
    }
}
