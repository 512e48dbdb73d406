//! Compares two reports: which changes exceed the noise, and whether the runs are comparable at all.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::report::VERSION;
use crate::error::{Error, ErrorKind};
use crate::{import, text};

/// A change smaller than this fraction of the frame is never a regression, however large it is for its own
/// stage.
const MIN_FRAME_FRACTION: f64 = 0.01;

/// JSON pointers to the values that must agree for two runs to have done the same work on the same machine.
const CONDITIONS: [&str; 6] =
    ["/machine", "/threads", "/scene/hash", "/settings", "/build/debug", "/interrupted"];

/// A report read from a file. Only the times are required, so a report from any release can be read.
pub struct SavedReport {
    json: Value,
    rows: IndexMap<String, Row>,
}

#[derive(Clone, Copy, Deserialize)]
struct Row {
    p50: f64,
    #[serde(default)]
    noise: f64,
}

impl SavedReport {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let to_error = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::InvalidArgument, format!("{}: {cause}", path.display()))
        };
        let bytes = import::read_file(path)?;
        Self::parse(&text::decode(&bytes).map_err(|cause| to_error(&cause))?)
            .map_err(|cause| to_error(&cause))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let not_a_report =
            |cause: &dyn std::fmt::Display| format!("not a report of `throng bench --json`: {cause}");
        let json: Value = serde_json::from_str(text).map_err(|cause| not_a_report(&cause))?;
        match json["version"].as_u64() {
            None => return Err(not_a_report(&"it has no `version`")),
            Some(version) if version != u64::from(VERSION) => {
                return Err(format!(
                    "this is report version {version}, and this Throng reads version {VERSION}"
                ));
            }
            Some(_) => {}
        }
        let table = |key: &str| {
            let rows = Option::<IndexMap<String, Row>>::deserialize(&json[key]);
            rows.map(Option::unwrap_or_default).map_err(|cause| not_a_report(&format!("in `{key}`, {cause}")))
        };
        let mut rows = table("ms")?;
        rows.extend(table("gpu_ms")?.into_iter().map(|(pass, row)| (format!("gpu {pass}"), row)));
        if !rows.contains_key("frame") {
            Err(not_a_report(&"it has no `ms.frame`"))
        } else if json["frames"] == 0 {
            Err("the run measured no frames".into())
        } else if let Some((name, _)) = rows.iter().find(|(_, row)| row.p50 < 0.0 || row.noise < 0.0) {
            Err(not_a_report(&format!("`{name}` has a negative time")))
        } else {
            Ok(Self { json, rows })
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub version: u32,
    pub threshold_percent: f64,
    pub rows: IndexMap<String, Change>,
    /// A phrase for each difference between the runs' conditions.
    pub differences: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub old_ms: f64,
    pub new_ms: f64,
    /// `None` if the old time is zero.
    pub percent: Option<f64>,
    /// The noise of the difference between the two times.
    pub noise_ms: f64,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Within the noise.
    Same,
    Faster,
    /// Slower by more than the noise, but within the threshold.
    Slower,
    Regressed,
}

pub fn compare(old: &SavedReport, new: &SavedReport, threshold_percent: f64) -> Comparison {
    let min_regression_ms = old.rows["frame"].p50 * MIN_FRAME_FRACTION;
    let both = old.rows.iter().filter_map(|(name, old)| Some((name, old, new.rows.get(name)?)));
    let rows = both.filter(|(_, old, new)| old.p50 + new.p50 > 0.0).map(|(name, old, new)| {
        let growth = new.p50 - old.p50;
        let noise_ms = old.noise.hypot(new.noise);
        let verdict = if growth.abs() <= noise_ms {
            Verdict::Same
        } else if growth < 0.0 {
            Verdict::Faster
        } else if growth > min_regression_ms && growth > old.p50 * threshold_percent / 100.0 {
            Verdict::Regressed
        } else {
            Verdict::Slower
        };
        let percent = (old.p50 > 0.0).then(|| growth / old.p50 * 100.0);
        (name.clone(), Change { old_ms: old.p50, new_ms: new.p50, percent, noise_ms, verdict })
    });
    let mut differences = Vec::new();
    // Reports from before the key existed waited for the GPU in every frame.
    let [old_method, new_method] =
        [old, new].map(|report| report.json["method"].as_str().unwrap_or("serial"));
    if old_method != new_method {
        differences
            .push(format!("method was {old_method} and is {new_method}, which changes `frame` and `draw`"));
    }
    for pointer in CONDITIONS {
        if let (Some(old), Some(new)) = (old.json.pointer(pointer), new.json.pointer(pointer)) {
            list_differences(&pointer[1..].replace('/', "."), old, new, &mut differences);
        }
    }
    Comparison { version: VERSION, threshold_percent, rows: rows.collect(), differences }
}

/// Lists the values that differ under `key`. A key that only one report has is ignored, because releases add
/// keys.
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

    fn saved(pose: f64, noise: f64, cpu: &str) -> SavedReport {
        let ms = json!({ "frame": { "p50": 10.0 }, "pose": { "p50": pose, "noise": noise } });
        SavedReport::parse(&json!({ "version": 1, "machine": { "cpu": cpu }, "ms": ms }).to_string()).unwrap()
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
