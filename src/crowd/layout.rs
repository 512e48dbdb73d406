//! Where each character of a crowd starts.

use std::f32::consts::TAU;

use glam::Vec2;

use crate::random::Random;
use crate::scene::{LayoutSpec, Shape};

/// The largest random offset of a scattered character from its staggered grid position, in spacings per axis.
const JITTER: f32 = 0.3;

#[derive(Clone, Debug)]
pub struct Layout {
    pub center: Vec2,
    /// Half the width and depth of the layout.
    pub half_size: Vec2,
    spacing: f32,
    places: Places,
}

#[derive(Clone, Debug)]
enum Places {
    Rows {
        columns: u32,
        rows: u32,
        scattered: bool,
    },
    /// `ring_starts` holds the index of each ring's first character, followed by the total count.
    Rings {
        ring_starts: Vec<u32>,
        inner: f32,
    },
}

impl Layout {
    pub fn new(spec: &LayoutSpec, spacing: f32, count: u32) -> Self {
        // An empty crowd still needs one place, for the character that a still pose shows.
        let count = count.max(1);
        let (places, half_size) = if spec.shape == Some(Shape::Rings) {
            let mut ring_starts = vec![0];
            while let Some(&first) = ring_starts.last().filter(|&&first| first < count) {
                let capacity = TAU * (ring_starts.len() as f32 + spec.inner / spacing);
                ring_starts.push(first + (capacity as u32).min(count - first));
            }
            let radius = spec.inner + (ring_starts.len() - 1) as f32 * spacing;
            (Places::Rings { ring_starts, inner: spec.inner }, Vec2::splat(radius))
        } else {
            let columns = spec.columns.unwrap_or(f64::from(count).sqrt().ceil() as u32).clamp(1, count);
            let rows = count.div_ceil(columns);
            let scattered = spec.shape == Some(Shape::Scatter) && count > 1;
            let spans = Vec2::new(columns as f32, rows as f32) - if scattered { 0.0 } else { 1.0 };
            (Places::Rows { columns, rows, scattered }, spans * spacing / 2.0)
        };
        let [center, anchor] = [spec.center, spec.anchor].map(|it| it.map_or(Vec2::ZERO, |it| it.0.into()));
        Self { center: center - anchor * half_size, half_size, spacing, places }
    }

    /// The position of character `index`, as x and z.
    pub fn place(&self, index: u32, random: &mut Random) -> Vec2 {
        let offset = match &self.places {
            &Places::Rows { columns, rows, scattered } => {
                // The first row is in front, so a last row that is not full hides at the back.
                let cell = Vec2::new((index % columns) as f32, (rows - 1 - index / columns) as f32);
                let centered = cell - Vec2::new(columns as f32 - 1.0, rows as f32 - 1.0) / 2.0;
                let stagger = Vec2::X * if (index / columns).is_multiple_of(2) { -0.2 } else { 0.2 };
                let jitter = Vec2::new(random.between(-JITTER, JITTER), random.between(-JITTER, JITTER));
                (if scattered { centered + stagger + jitter } else { centered }) * self.spacing
            }
            Places::Rings { ring_starts, inner } => {
                let ring = ring_starts.partition_point(|&first| first <= index);
                let ring_fraction = (index - ring_starts[ring - 1]) as f32
                    / (ring_starts[ring] - ring_starts[ring - 1]) as f32;
                Vec2::from_angle(ring_fraction * TAU) * (inner + ring as f32 * self.spacing)
            }
        };
        self.center + offset
    }

    /// A random point of the ground that it covers.
    pub fn anywhere(&self, random: &mut Random) -> Vec2 {
        let Places::Rings { inner, .. } = self.places else {
            return self.center
                + self.half_size * Vec2::new(random.between(-1.0, 1.0), random.between(-1.0, 1.0));
        };
        let radius = random.between(inner * inner, self.half_size.x.powi(2)).sqrt();
        self.center + Vec2::from_angle(random.unit() * TAU) * radius
    }

    /// Whether a position is on an odd ring, counted in spacings from the centre.
    pub fn is_on_odd_ring(&self, position: Vec2) -> bool {
        let inner = if let Places::Rings { inner, .. } = self.places { inner } else { 0.0 };
        !(((position.distance(self.center) - inner) / self.spacing).round() as u32).is_multiple_of(2)
    }
}
