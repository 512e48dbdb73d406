//! Compares two reports: which changes exceed the noise, and whether the runs are comparable at all.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::load::is_busy;
use super::reference::is_disturbed;
use super::report::VERSION;
use super::work::COUNTERS;
use crate::error::{Error, ErrorKind};
use crate::{import, text};

/// A change smaller than this fraction of the frame is never a regression, however large it is for its own
/// stage.
const MIN_FRAME_FRACTION: f64 = 0.01;

/// The report's one count of bytes that differs between identical runs, through the allocator and the driver.
const PEAK_MEMORY: &str = "peak_rss_bytes";
/// Growth of the peak memory by less than this never fails a comparison.
const PEAK_MEMORY_NOISE_PERCENT: f64 = 25.0;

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
        match json.get("version") {
            None => return Err(not_a_report(&"it has no `version`")),
            Some(version) if !version.is_u64() => {
                return Err(format!("its `version` is {version}, and must be the whole number {VERSION}"));
            }
            Some(version) if *version != VERSION => {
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
        } else if let Some((key, value)) = counter_keys()
            .filter_map(|key| Some((key, json.get(key)?)))
            .find(|(_, value)| value.as_f64().is_none_or(|count| count < 0.0))
        {
            Err(not_a_report(&format!("`{key}` is {value}, and must be a number, 0 or more")))
        } else {
            Ok(Self { json, rows })
        }
    }

    pub fn was_busy(&self) -> bool {
        is_busy(self.json["other_load"].as_f64().map(|share| share as f32))
    }

    fn reference_ms(&self) -> Option<f64> {
        self.json["reference_ms"]["p50"].as_f64().filter(|&ms| ms > 0.0)
    }

    /// Whether its noise includes that between runs.
    pub fn was_repeated(&self) -> bool {
        self.json["runs"].as_u64().is_some_and(|runs| runs > 1)
    }

    /// A run that shared the machine may have taken twice as long as it would alone, however steady it was. Repeated
    /// runs measure what the machine does to them, but a single one must assume the worst once that `has_varied`.
    fn noise_of(&self, row: &Row, has_varied: bool) -> f64 {
        let is_doubtful = self.was_busy() || (has_varied && !self.was_repeated());
        if is_doubtful { row.noise.max(row.p50 / 2.0) } else { row.noise }
    }
}

/// Whether the reference loop shows that the machine changed speed, within either report or between them.
fn has_machine_varied(reports: [&SavedReport; 2]) -> bool {
    let times = |percentile: &'static str| {
        reports
            .into_iter()
            .filter_map(move |report| Some(report.json["reference_ms"][percentile].as_f64()? as f32))
    };
    let fastest_ms = times("p50").fold(f32::INFINITY, f32::min);
    times("p50").chain(times("p95")).any(|ms| is_disturbed(ms, fastest_ms))
}

fn counter_keys() -> impl Iterator<Item = &'static str> {
    COUNTERS.iter().map(|counter| counter.key).chain([PEAK_MEMORY])
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub version: u32,
    pub threshold_percent: f64,
    /// How much longer the reference loop took in the new report. `None` unless both have it.
    pub reference_percent: Option<f64>,
    pub rows: IndexMap<String, Change>,
    /// `None` if no count can fail.
    pub counters_percent: Option<f64>,
    pub counters: IndexMap<&'static str, CountChange>,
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

#[derive(Debug, Serialize)]
pub struct CountChange {
    pub old: f64,
    pub new: f64,
    /// `None` if the old count is zero.
    pub percent: Option<f64>,
    pub regressed: bool,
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
    /// It may be a regression, and it may be the noise or the machine.
    #[serde(rename = "cannot-tell")]
    CannotTell,
}

pub fn compare(
    old: &SavedReport,
    new: &SavedReport,
    threshold_percent: f64,
    counters_percent: Option<f64>,
) -> Comparison {
    let reference_percent =
        old.reference_ms().zip(new.reference_ms()).and_then(|(old, new)| growth_percent(old, new));
    Comparison {
        version: VERSION,
        threshold_percent,
        reference_percent,
        rows: compare_times(old, new, threshold_percent, reference_percent.unwrap_or(0.0)),
        counters_percent,
        counters: compare_counts(old, new, counters_percent),
        differences: differences(old, new),
    }
}

fn growth_percent(old: f64, new: f64) -> Option<f64> {
    (old > 0.0).then(|| (new - old) / old * 100.0)
}

fn compare_times(
    old: &SavedReport,
    new: &SavedReport,
    threshold_percent: f64,
    reference_percent: f64,
) -> IndexMap<String, Change> {
    let min_regression_ms = old.rows["frame"].p50 * MIN_FRAME_FRACTION;
    let has_varied = has_machine_varied([old, new]);
    let both = old.rows.iter().filter_map(|(name, before)| Some((name, before, new.rows.get(name)?)));
    let rows = both.filter(|(_, before, after)| before.p50 + after.p50 > 0.0).map(|(name, before, after)| {
        let noise_ms = old.noise_of(before, has_varied).hypot(new.noise_of(after, has_varied));
        let allowed_ms = min_regression_ms.max(before.p50 * threshold_percent / 100.0);
        // The machine's own change of speed shows in a stage anywhere from not at all to in full.
        let growths = [after.p50, after.p50 / (1.0 + reference_percent / 100.0)].map(|ms| ms - before.p50);
        let least_ms = growths[0].min(growths[1]);
        let most_ms = growths[0].max(growths[1]);
        let verdict = if least_ms > noise_ms.max(allowed_ms) {
            Verdict::Regressed
        } else if most_ms < -noise_ms {
            Verdict::Faster
        } else if least_ms > noise_ms && most_ms <= allowed_ms {
            Verdict::Slower
        } else if most_ms > 0.0 && most_ms + noise_ms > allowed_ms {
            Verdict::CannotTell
        } else {
            Verdict::Same
        };
        let percent = growth_percent(before.p50, after.p50);
        (name.clone(), Change { old_ms: before.p50, new_ms: after.p50, percent, noise_ms, verdict })
    });
    rows.collect()
}

fn compare_counts(
    old: &SavedReport,
    new: &SavedReport,
    allowed_percent: Option<f64>,
) -> IndexMap<&'static str, CountChange> {
    let counts = counter_keys().filter_map(|key| {
        let old = old.json[key].as_f64()?;
        let new = new.json[key].as_f64()?;
        let noise_percent = if key == PEAK_MEMORY { PEAK_MEMORY_NOISE_PERCENT } else { 0.0 };
        let regressed =
            allowed_percent.is_some_and(|percent| (new - old) * 100.0 > old * percent.max(noise_percent));
        Some((key, CountChange { old, new, percent: growth_percent(old, new), regressed }))
    });
    counts.collect()
}

fn differences(old: &SavedReport, new: &SavedReport) -> Vec<String> {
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
    differences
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
            (4.0, 5.0, 0.8, CannotTell),
            (4.0, 4.1, 0.8, CannotTell),
            (4.0, 4.1, 0.1, Same),
            (4.0, 4.3, 0.1, Slower),
            (0.01, 0.05, 0.0, Slower),
            (0.0, 1.0, 0.0, Regressed),
            (5.0, 4.0, 0.1, Faster),
        ];
        for (old, new, noise, verdict) in cases {
            let comparison = compare(&saved(old, noise, "a"), &saved(new, noise, "a"), 10.0, None);
            assert_eq!(comparison.rows["pose"].verdict, verdict, "{old} to {new}");
            assert!(comparison.differences.is_empty());
        }
    }

    #[test]
    fn a_busy_machine_hides_a_small_regression_and_not_a_large_one() {
        for (ms, other_load, verdict) in
            [(6.0, 0.02, Verdict::Regressed), (6.0, 0.5, Verdict::CannotTell), (9.0, 0.5, Verdict::Regressed)]
        {
            let mut new = saved(ms, 0.01, "a");
            new.json["other_load"] = other_load.into();
            assert_eq!(compare(&saved(4.0, 0.01, "a"), &new, 10.0, None).rows["pose"].verdict, verdict);
        }
    }

    #[test]
    fn what_a_slower_or_faster_machine_explains_is_no_verdict() {
        use Verdict::*;
        let with_reference = |pose, reference: f64| {
            let mut report = saved(pose, 0.01, "a");
            report.json["reference_ms"] = json!({ "p50": reference });
            report.json["runs"] = 9.into();
            report
        };
        let cases = [
            (6.0, 1.5, CannotTell),
            (7.0, 1.5, Regressed),
            (5.0, 1.02, Regressed),
            (3.5, 0.7, CannotTell),
            (4.8, 0.7, Regressed),
        ];
        for (ms, reference, verdict) in cases {
            let comparison = compare(&with_reference(4.0, 1.0), &with_reference(ms, reference), 10.0, None);
            assert_eq!(comparison.rows["pose"].verdict, verdict, "{ms} with {reference}");
        }
    }

    #[test]
    fn single_runs_decide_only_on_a_machine_that_kept_its_speed() {
        let single = |pose, reference_p95: f64| {
            let mut report = saved(pose, 0.01, "a");
            report.json["reference_ms"] = json!({ "p50": 1.0, "p95": reference_p95 });
            report
        };
        for (ms, p95, verdict) in [
            (5.0, 1.02, Verdict::Regressed),
            (5.0, 1.3, Verdict::CannotTell),
            (12.0, 1.3, Verdict::Regressed),
        ] {
            assert_eq!(
                compare(&single(4.0, 1.0), &single(ms, p95), 10.0, None).rows["pose"].verdict,
                verdict
            );
        }
    }

    #[test]
    fn another_machine_is_named() {
        let comparison = compare(&saved(1.0, 0.0, "a"), &saved(1.0, 0.0, "b"), 10.0, None);
        assert_eq!(comparison.differences, [r#"machine.cpu was "a" and is "b""#]);
    }
}
