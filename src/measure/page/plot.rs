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
    /// From 0 to at least `max`, in steps of 1, 2 or 5 times a power of ten, and of at least `min_step`.
    pub fn linear(max: f64, min_step: f64) -> Self {
        let rough = (max / 6.0).max(min_step);
        let power = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0) * power;
        let steps = (max / step).ceil().max(1.0) as u32;
        Self { ticks: (0..=steps).map(|index| f64::from(index) * step).collect(), is_logarithmic: false }
    }

    /// A scale for `values`. It is logarithmic if they span so much that the small ones would be unreadable.
    pub fn fit(values: impl Iterator<Item = f64>, min_step: f64) -> Self {
        let [min, max] = min_max(values);
        if min > 0.0 && max >= min * 25.0 { Self::logarithmic(min, max) } else { Self::linear(max, min_step) }
    }

    /// A scale for `values` that is logarithmic if this scale is, so that proportional growth plots as a
    /// straight line.
    pub fn fit_same_kind(&self, values: impl Iterator<Item = f64>, min_step: f64) -> Self {
        let [min, max] = min_max(values);
        if min > 0.0 && self.is_logarithmic {
            Self::logarithmic(min, max.max(min * 2.0))
        } else {
            Self::linear(max, min_step)
        }
    }

    fn logarithmic(min: f64, max: f64) -> Self {
        let factors: &[f64] = if max < min * 300.0 { &[1.0, 3.0] } else { &[1.0] };
        let powers = min.log10().floor() as i32..=max.log10().ceil() as i32;
        let ticks: Vec<f64> =
            powers.flat_map(|power| factors.iter().map(move |f| f * 10_f64.powi(power))).collect();
        let first = ticks.iter().rposition(|&tick| tick <= min).unwrap_or(0);
        let last = ticks.iter().position(|&tick| tick >= max).unwrap_or(ticks.len() - 1);
        Self { ticks: ticks[first..=last].into(), is_logarithmic: true }
    }

    pub fn contains(&self, value: f64) -> bool {
        (0.0..=1.0).contains(&self.normalize(value))
    }

    /// Maps `value` to 0 at the first tick, and to 1 at the last.
    fn normalize(&self, value: f64) -> f64 {
        let to_axis = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let low = to_axis(self.ticks[0]);
        let high = to_axis(self.ticks[self.ticks.len() - 1]);
        (to_axis(value) - low) / (high - low)
    }

    fn caption(&self, name: &str) -> String {
        if self.is_logarithmic { format!("{name} (logarithmic)") } else { name.to_owned() }
    }
}

fn min_max(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::MAX, 0.0], |[min, max], value| [min.min(value), max.max(value)])
}

fn tick_label(value: f64) -> String {
    if value >= 1000.0 { format::count(value) } else { ((value * 1e6).round() / 1e6).to_string() }
}

/// A picture with a horizontal axis.
pub struct Plot {
    marks: String,
    x_scale: Scale,
    left: f64,
    /// The height of the area inside the axes.
    height: f64,
}

impl Plot {
    pub fn new(x_scale: Scale, name: &str, left: f64, height: f64) -> Self {
        let mut plot = Self { marks: String::new(), x_scale, left, height };
        for tick in plot.x_scale.ticks.clone() {
            plot.line("grid", &[[plot.x(tick), TOP], [plot.x(tick), TOP + height]]);
            plot.text("middle", [plot.x(tick), TOP + height + 14.0], &tick_label(tick));
        }
        plot.text(
            "middle name",
            [(left + WIDTH - RIGHT) / 2.0, TOP + height + 34.0],
            &plot.x_scale.caption(name),
        );
        plot
    }

    pub fn vertical_axis(&mut self, y_scale: &Scale, name: &str) {
        for &tick in &y_scale.ticks {
            self.horizontal_line("grid", self.y(y_scale, tick));
            self.text("end", [self.left - 8.0, self.y(y_scale, tick)], &tick_label(tick));
        }
        let middle = TOP + self.height / 2.0;
        let name = html_text(&y_scale.caption(name));
        self.marks += &format!(
            r#"<text class="middle name" transform="translate(9 {middle}) rotate(-90)">{name}</text>"#
        );
    }

    pub fn x(&self, value: f64) -> f64 {
        self.left + self.x_scale.normalize(value) * (WIDTH - RIGHT - self.left)
    }

    pub fn y(&self, y_scale: &Scale, value: f64) -> f64 {
        TOP + (1.0 - y_scale.normalize(value)) * self.height
    }

    /// Draws `label` to the left of row `index` of `rows`. Returns the y coordinate of the row's middle.
    pub fn row(&mut self, index: usize, rows: usize, label: &str) -> f64 {
        let y = TOP + (index as f64 + 0.5) / rows as f64 * self.height;
        self.text("end", [self.left - 8.0, y], label);
        y
    }

    /// A line across the whole plot.
    pub fn horizontal_line(&mut self, class: &str, y: f64) {
        self.line(class, &[[self.left, y], [WIDTH - RIGHT, y]]);
    }

    pub fn line(&mut self, class: &str, points: &[[f64; 2]]) {
        let points: String = points.iter().map(|[x, y]| format!("{x:.1},{y:.1} ")).collect();
        self.marks += &format!(r#"<polyline class="{class}" points="{}"/>"#, points.trim_end());
    }

    pub fn text(&mut self, class: &str, [x, y]: [f64; 2], text: &str) {
        self.marks += &format!(r#"<text class="{class}" x="{x:.1}" y="{y:.1}">{}</text>"#, html_text(text));
    }

    pub fn dot(&mut self, class: &str, [x, y]: [f64; 2], radius: f64, tooltip: &str) {
        let tooltip =
            if tooltip.is_empty() { String::new() } else { format!("<title>{}</title>", html_text(tooltip)) };
        self.marks +=
            &format!(r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="{radius}">{tooltip}</circle>"#);
    }

    /// A horizontal bar between two values, centred on `y`.
    pub fn bar(&mut self, class: &str, [from, to]: [f64; 2], y: f64, thickness: f64, tooltip: &str) {
        let x = self.x(from);
        let width = self.x(to) - self.x(from);
        let top = y - thickness / 2.0;
        let tooltip = html_text(tooltip);
        self.marks += &format!(
            r#"<rect class="{class}" x="{x:.1}" y="{top:.1}" width="{width:.1}" height="{thickness:.1}"><title>{tooltip}</title></rect>"#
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
        let ticks = |values: &[f64]| Scale::fit(values.iter().copied(), 1e-3).ticks;
        assert_eq!(ticks(&[3.0, 17.0]), [0.0, 5.0, 10.0, 15.0, 20.0]);
        assert_eq!(ticks(&[4.0, 200.0]), [3.0, 10.0, 30.0, 100.0, 300.0]);
        assert_eq!(ticks(&[100.0, 1e6]), [1e2, 1e3, 1e4, 1e5, 1e6]);
        assert_eq!(ticks(&[0.0]), [0.0, 1e-3]);
    }

    #[test]
    fn growth_in_proportion_is_straight() {
        for counts in [[250.0, 500.0, 2000.0], [10.0, 100.0, 1e4]] {
            let x_scale = Scale::fit(counts.into_iter(), 1.0);
            let times = counts.map(|count| count / 1e3);
            let y_scale = x_scale.fit_same_kind(times.into_iter().chain([90.0]), 1e-3);
            let x = counts.map(|count| x_scale.normalize(count));
            let y = times.map(|time| y_scale.normalize(time));
            let slope = |to: usize| (y[to] - y[0]) / (x[to] - x[0]);
            assert!((slope(1) / slope(2) - 1.0).abs() < 1e-9, "{counts:?}");
        }
    }
}
