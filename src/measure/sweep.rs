//! One scene at every combination of some counts, thread numbers and values of its keys.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::str::FromStr;

use image::RgbImage;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::report::VERSION;
use super::{Monitor, Report, Schedule, Session};
use crate::engine::{Baked, Engine, Options, STAGES, bake_keys};
use crate::error::Error;
use crate::format::{self, csv_text};
use crate::render::{Gpu, PASSES};
use crate::scene::Override;

/// `KEY=A,B,C`: a key of the scene and the values to try.
#[derive(Clone, Debug)]
pub struct Axis {
    pub key: String,
    values: Vec<String>,
}

impl FromStr for Axis {
    type Err = String;

    /// A comma inside brackets, braces or quotes belongs to its value.
    fn from_str(text: &str) -> Result<Self, String> {
        let advice = || "expected KEY=A,B,C, such as render.quality=0.5,1,2".to_owned();
        text.parse::<Override>().map_err(|_| advice())?;
        let (key, list) = text.split_once('=').ok_or_else(advice)?;
        let mut depth = 0;
        let mut quote = None;
        let values = list.split(|letter| {
            match (letter, quote) {
                (_, Some(open)) => quote = Some(open).filter(|&open| open != letter),
                ('"' | '\'', _) => quote = Some(letter),
                ('[' | '{', _) => depth += 1,
                (']' | '}', _) => depth -= 1,
                _ => return letter == ',' && depth == 0,
            }
            false
        });
        let values: Vec<String> = values.map(|value| value.trim().to_owned()).collect();
        if values.iter().any(String::is_empty) {
            Err(advice())
        } else {
            Ok(Self { key: key.trim().into(), values })
        }
    }
}

/// A value for each key that varies.
pub type Variant = IndexMap<String, String>;

pub struct Plan {
    pub scene: PathBuf,
    pub options: Options,
    /// If empty, the scene's own count is used.
    pub counts: Vec<u64>,
    /// If empty, one thread for each core is used.
    pub threads: Vec<usize>,
    pub axes: Vec<Axis>,
    pub schedule: Schedule,
    pub hold_area: bool,
    /// The assets of the last load, which the next one takes over as far as it can. No others are kept, so
    /// that a point's memory is its own.
    pub last_baked: Cell<Baked>,
}

#[derive(Serialize)]
pub struct Sweep {
    pub version: u32,
    pub hold_area: bool,
    /// Whether the sweep ended before its last point.
    pub incomplete: bool,
    pub points: Vec<Point>,
}

#[derive(Serialize)]
pub struct Point {
    pub count: u64,
    pub threads: usize,
    pub set: Variant,
    pub report: Report,
}

impl Plan {
    /// The default axes: an eighth, a quarter, half and all of the scene's count, on 1, 2, 4... threads.
    pub fn vary_by_default(&mut self, engine: &Engine) {
        let scene_count: u64 = engine.scene().description.crowds.iter().filter_map(|crowd| crowd.count).sum();
        self.counts = [8, 4, 2, 1].map(|divisor| scene_count.div_ceil(divisor)).into();
        self.counts.dedup();
        let cores = engine.threads();
        self.threads =
            (0..).map(|power| 1 << power).take_while(|&threads| threads < cores).chain([cores]).collect();
    }

    /// Every combination of values, with its place in the results. Those that bake the same follow each other.
    pub fn variants(&self) -> Result<Vec<(usize, Variant)>, Error> {
        let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
        for (place, variant) in self.combinations().into_iter().enumerate() {
            groups
                .entry(bake_keys(&self.scene, &self.options_for(&variant))?)
                .or_default()
                .push((place, variant));
        }
        Ok(groups.into_values().flatten().collect())
    }

    fn combinations(&self) -> Vec<Variant> {
        self.axes.iter().fold(vec![Variant::new()], |variants, Axis { key, values }| {
            let extend = |variant: &Variant, value: &String| {
                variant.clone().into_iter().chain([(key.clone(), value.clone())]).collect()
            };
            variants.iter().flat_map(|variant| values.iter().map(|value| extend(variant, value))).collect()
        })
    }

    /// Loads the scene with no characters spawned yet.
    pub fn load(&self, variant: &Variant, threads: usize) -> Result<Engine, Error> {
        let engine = Engine::load(&self.scene, &self.options_for(variant).count(0).threads(threads))?;
        self.last_baked.set(engine.baked());
        Ok(engine)
    }

    fn options_for(&self, variant: &Variant) -> Options {
        variant
            .iter()
            .fold(self.options.clone(), |options, (key, value)| options.set(format!("{key}={value}")))
    }

    /// Runs the sweep. Returns the points that were measured, and the error if a run failed.
    pub fn run(&self, gpu: Option<&Gpu>, monitor: &dyn Monitor) -> (Sweep, Result<(), Error>) {
        let mut sweep =
            Sweep { version: VERSION, hold_area: self.hold_area, incomplete: true, points: Vec::new() };
        let result = self.fill(&mut sweep, gpu, monitor);
        (sweep, result)
    }

    fn fill(&self, sweep: &mut Sweep, gpu: Option<&Gpu>, monitor: &dyn Monitor) -> Result<(), Error> {
        let counts: Vec<_> =
            self.counts.iter().copied().map(Some).chain(self.counts.is_empty().then_some(None)).collect();
        let threads = if self.threads.is_empty() { &[0][..] } else { &self.threads };
        let variants = self.variants()?;
        let total = variants.len() * threads.len() * counts.len();
        let mut places = Vec::new();
        for ((place, variant), &threads) in
            variants.iter().flat_map(|variant| threads.iter().map(move |n| (variant, n)))
        {
            let mut engine = self.load(variant, threads)?;
            for &count in &counts {
                let mut session = Session::restart(&mut engine, gpu, count, self.hold_area)?;
                let task = format!("point {} of {total}", sweep.points.len() + 1);
                session.play(&task, self.schedule, monitor, |_, _| Ok(ControlFlow::Continue(())))?;
                let report = session.report();
                let count = report.settings.count;
                let threads = report.threads;
                let interrupted = report.interrupted;
                if report.frames > 0 {
                    let index = places.partition_point(|&earlier| earlier <= place);
                    places.insert(index, place);
                    sweep.points.insert(index, Point { count, threads, set: variant.clone(), report });
                }
                if interrupted {
                    return Ok(());
                }
            }
        }
        sweep.incomplete = false;
        Ok(())
    }

    /// Draws the largest of `sweep`'s crowds that `gpu` can draw quickly. Returns the picture and its point.
    pub fn screenshot<'s>(
        &self,
        sweep: &'s Sweep,
        gpu: &Gpu,
    ) -> Result<Option<(RgbImage, &'s Point)>, Error> {
        const MAX_SOFTWARE_TRIANGLES: f64 = 1e7;
        let triangles =
            |point: &Point| point.report.counts.triangles.get() + point.report.counts.shadow_triangles.get();
        let quick = sweep
            .points
            .iter()
            .filter(|point| !gpu.is_software() || triangles(point) < MAX_SOFTWARE_TRIANGLES);
        let smallest = || sweep.points.iter().min_by_key(|point| point.count);
        let Some(point) = quick.rev().max_by_key(|point| point.count).or_else(smallest) else {
            return Ok(None);
        };
        let mut engine = self.load(&point.set, 0)?;
        let mut session = Session::restart(&mut engine, Some(gpu), Some(point.count), self.hold_area)?;
        let schedule = Schedule {
            skipped: self.schedule.skipped.saturating_add(self.schedule.warm_up),
            warm_up: 0,
            frames: 1,
            ..self.schedule
        };
        session.play("", schedule, &NoMonitor, |_, _| Ok(ControlFlow::Continue(())))?;
        Ok(session.picture()?.map(|picture| (picture, point)))
    }
}

/// A monitor that never interrupts, so that an interrupted sweep still gets its screenshot.
struct NoMonitor;

impl Monitor for NoMonitor {
    fn begin(&self, _: &str, _: u64) {}

    fn advance(&self) {}

    fn is_interrupted(&self) -> bool {
        false
    }
}

impl Sweep {
    /// The keys that vary.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.points.first().into_iter().flat_map(|point| point.set.keys())
    }

    /// The caveats that apply to any of the points.
    pub fn caveats(&self) -> IndexSet<&'static str> {
        let of_points = self.points.iter().flat_map(|point| point.report.caveats());
        let memory = "A point's memory includes what the allocator and the driver kept from those before.";
        let cut_short = self.incomplete.then_some("The sweep ended before its last point.");
        of_points.chain((self.points.len() > 1).then_some(memory)).chain(cut_short).collect()
    }

    /// A header and a row for each point, for people. Stages are medians.
    pub fn table(&self) -> Vec<Vec<String>> {
        let reports = || self.points.iter().map(|point| &point.report);
        let stages: Vec<_> = reports().take(1).flat_map(Report::stages).map(|row| row.0).collect();
        let unfilled = reports().any(Report::is_unfilled);
        let coarsened = reports().any(Report::is_coarsened);
        let rows = self.points.iter().map(|Point { count, threads, set, report }| {
            let frame = report.ms["frame"];
            let counts = &report.counts;
            let times = [("frame ms", frame.p50), ("p95", frame.p95)].into_iter();
            let times = times.chain(report.settings.render.then_some(("latency", report.latency_ms.p50)));
            let times = times.chain(stages.iter().map(|&stage| (stage, report.ms[stage].p50)));
            let means = [("posed", counts.posed), ("drawn", counts.drawn), ("triangles", counts.triangles)];
            let means = unfilled.then_some(("alive", counts.simulated)).into_iter().chain(means);
            let mut row: Vec<_> = set.iter().map(|(key, value)| (key.as_str(), value.clone())).collect();
            row.extend([("count", format::count(*count as f64)), ("threads", threads.to_string())]);
            row.extend(times.map(|(name, ms)| (name, format!("{ms:.3}"))));
            row.extend(means.map(|(name, mean)| (name, format::count(mean.get()))));
            row.extend(coarsened.then(|| ("quality", format!("{:.2}", counts.quality_pixels.get()))));
            row.extend(report.settings.render.then(|| ("limit", report.bottleneck.to_string())));
            row.push(("memory", format::bytes(report.peak_rss_bytes as f64)));
            row
        });
        let header = rows.clone().take(1).map(|row| row.iter().map(|cell| cell.0.to_owned()).collect());
        header.chain(rows.map(|row| row.into_iter().map(|cell| cell.1).collect())).collect()
    }

    pub fn csv(&self) -> String {
        let rows: Vec<_> = self.points.iter().map(Point::fields).collect();
        let header =
            rows.iter().take(1).map(|row| row.iter().map(|(name, _)| csv_text(name)).collect::<Vec<_>>());
        let values = rows.iter().map(|row| row.iter().map(|(_, value)| csv_text(value)).collect());
        header.chain(values).map(|fields| fields.join(",") + "\n").collect()
    }
}

impl Point {
    /// The point's CSV row, as `(column, value)` pairs.
    fn fields(&self) -> Vec<(String, String)> {
        let Report { counts, ms, gpu_ms, .. } = &self.report;
        let numbers = [
            ("count", self.count as f64),
            ("threads", self.threads as f64),
            ("frames", self.report.frames as f64),
            ("simulated", counts.simulated.get()),
            ("posed", counts.posed.get()),
            ("drawn", counts.drawn.get()),
            ("draw_calls", counts.draw_calls.get()),
            ("triangles", counts.triangles.get()),
            ("vertices_skinned", counts.vertices_skinned.get()),
            ("upload_bytes", counts.upload_bytes.get()),
            ("gpu_bytes", self.report.gpu_bytes as f64),
            ("peak_rss_bytes", self.report.peak_rss_bytes as f64),
        ];
        let mut fields = vec![("scene".into(), self.report.scene.name.clone())];
        fields.extend(self.set.clone());
        fields.extend(numbers.map(|(name, number)| (name.into(), number.to_string())));
        for row in ["frame", "cpu"].into_iter().chain(STAGES) {
            let times = [("p50", ms[row].p50), ("p95", ms[row].p95)];
            fields.extend(times.map(|(name, time)| (format!("{row}_{name}_ms"), time.to_string())));
        }
        let pass_field = |pass: &str| {
            let time = gpu_ms.as_ref().map(|passes| passes[pass].p50.to_string());
            (format!("gpu_{pass}_p50_ms"), time.unwrap_or_default())
        };
        // Scripts may count columns, so later ones go behind those of the first release.
        const FIRST_PASSES: [&str; 2] = ["shadows", "main"];
        fields.extend(FIRST_PASSES.map(pass_field));
        fields.push(("adapter".into(), self.report.machine.adapter.clone().unwrap_or_default()));
        fields.push(("quality_pixels".into(), counts.quality_pixels.get().to_string()));
        fields.push(("latency_p50_ms".into(), self.report.latency_ms.p50.to_string()));
        fields.push(("bottleneck".into(), self.report.bottleneck.to_string().to_lowercase()));
        fields.extend(PASSES.into_iter().filter(|pass| !FIRST_PASSES.contains(pass)).map(pass_field));
        fields
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use super::*;

    /// The points of a sweep over `axes` on one and on two threads, and the bakes that they took.
    fn sweep_dog(axes: &[&str]) -> (Vec<Point>, usize) {
        let plan = Plan {
            scene: concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/cast/dog.glb").into(),
            options: Options::default(),
            counts: vec![2],
            threads: vec![1, 2],
            axes: axes.iter().map(|axis| axis.parse().unwrap()).collect(),
            schedule: Schedule { warm_up: 0, ..Schedule::bench(0.0, 1) },
            hold_area: false,
            last_baked: Cell::default(),
        };
        let (sweep, result) = plan.run(None, &NoMonitor);
        result.unwrap();
        (sweep.points, plan.options.cache.bakes.load(Ordering::Relaxed))
    }

    #[test]
    fn a_sweep_bakes_once_for_each_setting_that_baking_reads_and_keeps_its_order() {
        let (points, bakes) = sweep_dog(&["camera.fov=30,40,50,60,70"]);
        assert_eq!((points.len(), bakes), (10, 1));

        let (points, bakes) = sweep_dog(&["camera.fov=30,40", "render.atlas=true,false"]);
        let order = points.iter().map(|point| format!("{} {} {}", point.set[0], point.set[1], point.threads));
        assert_eq!(
            Vec::from_iter(order).join(", "),
            "30 true 1, 30 true 2, 30 false 1, 30 false 2, 40 true 1, 40 true 2, 40 false 1, 40 false 2"
        );
        assert_eq!(bakes, 2);
    }

    #[test]
    fn only_outer_commas_separate_values() {
        let axis: Axis = r#"a.b = 1, [2, 3], { x = 1, y = "]," },'4,5'"#.parse().unwrap();
        assert_eq!(axis.key, "a.b");
        assert_eq!(axis.values, ["1", "[2, 3]", r#"{ x = 1, y = "]," }"#, "'4,5'"]);
        assert!(["a", "=1", "a=", "a=1,,2"].iter().all(|text| text.parse::<Axis>().is_err()));
    }
}
