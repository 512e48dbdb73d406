//! A limit on the time of a frame, or of its CPU stages.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::{Bottleneck, Report, TimeStats};

/// The row of a report's `ms` that is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    Frame,
    /// The stages before `upload`.
    Cpu,
}

impl Measure {
    pub fn of(self, report: &Report) -> TimeStats {
        match self {
            Self::Frame => report.ms["frame"],
            Self::Cpu => report.ms["cpu"],
        }
    }

    pub fn bottleneck(self, report: &Report) -> Bottleneck {
        match self {
            Self::Frame => report.bottleneck,
            Self::Cpu => Bottleneck::Cpu,
        }
    }

    pub fn limiting_stage(self, report: &Report) -> &'static str {
        report.stage_of(self.bottleneck(report))
    }
}

impl FromStr for Measure {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "frame" => Ok(Self::Frame),
            "cpu" => Ok(Self::Cpu),
            _ => Err("expected frame or cpu"),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Frame => "frame",
            Self::Cpu => "CPU time",
        })
    }
}

/// What 95% of frames must stay within.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub ms: f32,
    pub measure: Measure,
}

impl Budget {
    pub fn p95_ms(self, report: &Report) -> f32 {
        self.measure.of(report).p95
    }

    pub fn is_met_by(self, report: &Report) -> bool {
        self.p95_ms(report) <= self.ms
    }
}
