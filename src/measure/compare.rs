//! Two reports side by side: which changes are real, and whether the runs can be compared at all.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::report::VERSION;
use crate::engine::Error;
use crate::{import, text};

/// A change smaller than this share of the frame is no regression, however small its own stage is.
const MIN_SHARE: f64 = 0.01;

/// What must agree for two runs to have done the same work in the same place.
const CONDITIONS: [&str; 6] =
    ["/machine", "/threads", "/scene/hash", "/settings", "/build/debug", "/interrupted"];

/// A report as it was read. Only the times are needed, so one of any release will do.
pub struct Saved {
    whole: Value,
    rows: IndexMap<String, Row>,
}

#[derive(Clone, Copy, Deserialize)]
struct Row {
    p50: f64,
    #[serde(default)]
    noise: f64,
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |cause: &dyn std::fmt::Display| Error::new(format!("{}: {cause}", path.display()));
        let bytes = import::read_file(path)?;
        Self::parse(&text::decode(&bytes).map_err(|cause| refuse(&cause))?).map_err(|cause| refuse(&cause))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let foreign =
            |cause: &dyn std::fmt::Display| format!("not a report of `throng bench --json`: {cause}");
        let whole: Value = serde_json::from_str(text).map_err(|cause| foreign(&cause))?;
        match whole["version"].as_u64() {
            None => return Err(foreign(&"it has no `version`")),
            Some(version) if version != u64::from(VERSION) => {
                return Err(format!(
                    "this is report version {version}, and this Throng reads version {VERSION}"
                ));
            }
            Some(_) => {}
        }
        let table = |key: &str| {
            let rows = Option::<IndexMap<String, Row>>::deserialize(&whole[key]);
            rows.map(Option::unwrap_or_default).map_err(|cause| foreign(&format!("in `{key}`, {cause}")))
        };
        let mut rows = table("ms")?;
        rows.extend(table("gpu_ms")?.into_iter().map(|(pass, row)| (format!("gpu {pass}"), row)));
        if !rows.contains_key("frame") {
            Err(foreign(&"it has no `ms.frame`"))
        } else if whole["frames"] == 0 {
            Err("the run measured no frames".into())
        } else if let Some((name, _)) = rows.iter().find(|(_, row)| row.p50 < 0.0 || row.noise < 0.0) {
            Err(foreign(&format!("`{name}` has a negative time")))
        } else {
            Ok(Self { whole, rows })
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub version: u32,
    pub threshold_percent: f64,
    pub rows: IndexMap<String, Change>,
    /// How the runs' conditions differ, a phrase each.
    pub differences: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub old_ms: f64,
    pub new_ms: f64,
    /// `None` where the old run spent nothing.
    pub percent: Option<f64>,
    /// Of the difference.
    pub noise_ms: f64,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Within the noise.
    Same,
    Faster,
    /// Past the noise, and within the threshold.
    Slower,
    Regressed,
}

pub fn compare(old: &Saved, new: &Saved, threshold_percent: f64) -> Comparison {
    let least_ms = old.rows["frame"].p50 * MIN_SHARE;
    let both = old.rows.iter().filter_map(|(name, old)| Some((name, old, new.rows.get(name)?)));
    let rows = both.filter(|(_, old, new)| old.p50 + new.p50 > 0.0).map(|(name, old, new)| {
        let (growth, noise_ms) = (new.p50 - old.p50, old.noise.hypot(new.noise));
        let verdict = if growth.abs() <= noise_ms {
            Verdict::Same
        } else if growth < 0.0 {
            Verdict::Faster
        } else if growth > least_ms && growth > old.p50 * threshold_percent / 100.0 {
            Verdict::Regressed
        } else {
            Verdict::Slower
        };
        let percent = (old.p50 > 0.0).then(|| growth / old.p50 * 100.0);
        (name.clone(), Change { old_ms: old.p50, new_ms: new.p50, percent, noise_ms, verdict })
    });
    let mut differences = Vec::new();
    for pointer in CONDITIONS {
        if let (Some(old), Some(new)) = (old.whole.pointer(pointer), new.whole.pointer(pointer)) {
            list_differences(&pointer[1..].replace('/', "."), old, new, &mut differences);
        }
    }
    Comparison { version: VERSION, threshold_percent, rows: rows.collect(), differences }
}

/// A key that only one release writes is no difference.
fn list_differences(key: &str, old: &Value, new: &Value, differences: &mut Vec<String>) {
    if let (Value::Object(old), Value::Object(new)) = (old, new) {
        for (name, old, new) in old.iter().filter_map(|(name, old)| Some((name, old, new.get(name)?))) {
            list_differences(&format!("{key}.{name}"), old, new, differences);
        }
    } else if old != new {
        differences.push(format!("{key} was {old} and is {new}"));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn saved(pose: f64, noise: f64, cpu: &str) -> Saved {
        let ms = json!({ "frame": { "p50": 10.0 }, "pose": { "p50": pose, "noise": noise } });
        Saved::parse(&json!({ "version": 1, "machine": { "cpu": cpu }, "ms": ms }).to_string()).unwrap()
    }

    #[test]
    fn a_regression_passes_the_noise_the_threshold_and_a_hundredth_of_the_frame() {
        use Verdict::*;
        let cases = [
            (4.0, 5.0, 0.1, Regressed),
            (4.0, 5.0, 0.8, Same),
            (4.0, 4.3, 0.1, Slower),
            (0.01, 0.05, 0.0, Slower),
            (0.0, 1.0, 0.0, Regressed),
            (5.0, 4.0, 0.1, Faster),
        ];
        for (old, new, noise, verdict) in cases {
            let comparison = compare(&saved(old, noise, "a"), &saved(new, noise, "a"), 10.0);
            assert_eq!(comparison.rows["pose"].verdict, verdict, "{old} to {new}");
            assert!(comparison.differences.is_empty());
        }
    }

    #[test]
    fn another_machine_is_named() {
        let comparison = compare(&saved(1.0, 0.0, "a"), &saved(1.0, 0.0, "b"), 10.0);
        assert_eq!(comparison.differences, [r#"machine.cpu was "a" and is "b""#]);
    }
}
