//! Axes and marks as inline SVG. Colours come from the page's style sheet, by class.

use crate::format::{self, html_text};

pub const WIDTH: f64 = 560.0;
const TOP: f64 = 10.0;
const RIGHT: f64 = 22.0;
/// Room for the horizontal axis's numbers and name.
const BOTTOM: f64 = 44.0;
/// How many colours the style sheet has.
pub const COLORS: usize = 8;

/// A range of values with round numbers at its ends.
pub struct Scale {
    ticks: Vec<f64>,
    is_logarithmic: bool,
}

impl Scale {
    /// From 0 to at least `most`, in steps of 1, 2 or 5 times a power of ten, and of at least `finest`.
    pub fn linear(most: f64, finest: f64) -> Self {
        let rough = (most / 6.0).max(finest);
        let power = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0) * power;
        let steps = (most / step).ceil().max(1.0) as u32;
        Self { ticks: (0..=steps).map(|index| f64::from(index) * step).collect(), is_logarithmic: false }
    }

    /// Logarithmic where the values span so much that the small ones would be lost.
    pub fn around(values: impl Iterator<Item = f64>, finest: f64) -> Self {
        let [least, most] = extremes(values);
        if least > 0.0 && most >= least * 25.0 {
            Self::logarithmic(least, most)
        } else {
            Self::linear(most, finest)
        }
    }

    /// Of the same kind as this one, so that growth in proportion is a straight line between the two.
    pub fn alike(&self, values: impl Iterator<Item = f64>, finest: f64) -> Self {
        let [least, most] = extremes(values);
        if least > 0.0 && self.is_logarithmic {
            Self::logarithmic(least, most.max(least * 2.0))
        } else {
            Self::linear(most, finest)
        }
    }

    fn logarithmic(least: f64, most: f64) -> Self {
        let factors: &[f64] = if most < least * 300.0 { &[1.0, 3.0] } else { &[1.0] };
        let powers = least.log10().floor() as i32..=most.log10().ceil() as i32;
        let ticks: Vec<f64> =
            powers.flat_map(|power| factors.iter().map(move |f| f * 10_f64.powi(power))).collect();
        let first = ticks.iter().rposition(|&tick| tick <= least).unwrap_or(0);
        let last = ticks.iter().position(|&tick| tick >= most).unwrap_or(ticks.len() - 1);
        Self { ticks: ticks[first..=last].into(), is_logarithmic: true }
    }

    pub fn holds(&self, value: f64) -> bool {
        (0.0..=1.0).contains(&self.share(value))
    }

    /// 0 at the first tick, and 1 at the last.
    fn share(&self, value: f64) -> f64 {
        let place = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let (low, high) = (place(self.ticks[0]), place(self.ticks[self.ticks.len() - 1]));
        (place(value) - low) / (high - low)
    }

    fn caption(&self, name: &str) -> String {
        if self.is_logarithmic { format!("{name} (logarithmic)") } else { name.to_owned() }
    }
}

fn extremes(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::MAX, 0.0], |[least, most], value| [least.min(value), most.max(value)])
}

fn tick_label(value: f64) -> String {
    if value >= 1000.0 { format::count(value) } else { ((value * 1e6).round() / 1e6).to_string() }
}

/// A picture with a horizontal axis.
pub struct Plot {
    marks: String,
    across: Scale,
    left: f64,
    /// Of the area inside the axes.
    height: f64,
}

impl Plot {
    pub fn new(across: Scale, name: &str, left: f64, height: f64) -> Self {
        let mut plot = Self { marks: String::new(), across, left, height };
        for tick in plot.across.ticks.clone() {
            plot.line("grid", &[[plot.x(tick), TOP], [plot.x(tick), TOP + height]]);
            plot.text("middle", [plot.x(tick), TOP + height + 14.0], &tick_label(tick));
        }
        plot.text(
            "middle name",
            [(left + WIDTH - RIGHT) / 2.0, TOP + height + 34.0],
            &plot.across.caption(name),
        );
        plot
    }

    pub fn vertical_axis(&mut self, up: &Scale, name: &str) {
        for &tick in &up.ticks {
            self.rule("grid", self.y(up, tick));
            self.text("end", [self.left - 8.0, self.y(up, tick)], &tick_label(tick));
        }
        let (middle, name) = (TOP + self.height / 2.0, html_text(&up.caption(name)));
        self.marks += &format!(
            r#"<text class="middle name" transform="translate(9 {middle}) rotate(-90)">{name}</text>"#
        );
    }

    pub fn x(&self, value: f64) -> f64 {
        self.left + self.across.share(value) * (WIDTH - RIGHT - self.left)
    }

    pub fn y(&self, up: &Scale, value: f64) -> f64 {
        TOP + (1.0 - up.share(value)) * self.height
    }

    /// The middle of row `index` of `rows`, which gets `label` at its left.
    pub fn row(&mut self, index: usize, rows: usize, label: &str) -> f64 {
        let y = TOP + (index as f64 + 0.5) / rows as f64 * self.height;
        self.text("end", [self.left - 8.0, y], label);
        y
    }

    /// A line across the whole plot.
    pub fn rule(&mut self, class: &str, y: f64) {
        self.line(class, &[[self.left, y], [WIDTH - RIGHT, y]]);
    }

    pub fn line(&mut self, class: &str, points: &[[f64; 2]]) {
        let points: String = points.iter().map(|[x, y]| format!("{x:.1},{y:.1} ")).collect();
        self.marks += &format!(r#"<polyline class="{class}" points="{}"/>"#, points.trim_end());
    }

    pub fn text(&mut self, class: &str, [x, y]: [f64; 2], text: &str) {
        self.marks += &format!(r#"<text class="{class}" x="{x:.1}" y="{y:.1}">{}</text>"#, html_text(text));
    }

    pub fn dot(&mut self, class: &str, [x, y]: [f64; 2], radius: f64, hint: &str) {
        let hint =
            if hint.is_empty() { String::new() } else { format!("<title>{}</title>", html_text(hint)) };
        self.marks +=
            &format!(r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="{radius}">{hint}</circle>"#);
    }

    /// From one value to another, centred on `y`.
    pub fn bar(&mut self, class: &str, [from, to]: [f64; 2], y: f64, thickness: f64, hint: &str) {
        let (x, width, top, hint) =
            (self.x(from), self.x(to) - self.x(from), y - thickness / 2.0, html_text(hint));
        self.marks += &format!(
            r#"<rect class="{class}" x="{x:.1}" y="{top:.1}" width="{width:.1}" height="{thickness:.1}"><title>{hint}</title></rect>"#
        );
    }

    pub fn svg(self) -> String {
        format!(
            r#"<svg viewBox="0 0 {WIDTH} {}" role="img">{}</svg>"#,
            TOP + self.height + BOTTOM,
            self.marks
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scales_hold_their_values_between_round_ticks() {
        let ticks = |values: &[f64]| Scale::around(values.iter().copied(), 1e-3).ticks;
        assert_eq!(ticks(&[3.0, 17.0]), [0.0, 5.0, 10.0, 15.0, 20.0]);
        assert_eq!(ticks(&[4.0, 200.0]), [3.0, 10.0, 30.0, 100.0, 300.0]);
        assert_eq!(ticks(&[100.0, 1e6]), [1e2, 1e3, 1e4, 1e5, 1e6]);
        assert_eq!(ticks(&[0.0]), [0.0, 1e-3]);
    }

    #[test]
    fn growth_in_proportion_is_straight() {
        for counts in [[250.0, 500.0, 2000.0], [10.0, 100.0, 1e4]] {
            let (across, times) = (Scale::around(counts.into_iter(), 1.0), counts.map(|count| count / 1e3));
            let up = across.alike(times.into_iter().chain([90.0]), 1e-3);
            let (x, y) = (counts.map(|count| across.share(count)), times.map(|time| up.share(time)));
            let slope = |to: usize| (y[to] - y[0]) / (x[to] - x[0]);
            assert!((slope(1) / slope(2) - 1.0).abs() < 1e-9, "{counts:?}");
        }
    }
}
