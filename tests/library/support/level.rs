//! Levels made of blocks, and what plain geometry says about them.

use std::fmt::Write;

use crate::*;

/// Each block is the cube from -1 to 1, placed by a matrix.
#[derive(Clone, Default)]
pub struct Level(pub Vec<Affine3A>);

impl Level {
    /// A floor from the origin to `size`, whose top is at a height of 0.
    pub fn floor(size: Vec2) -> Self {
        Self::default().with([0.0, -0.2, 0.0], [size.x, 0.0, size.y])
    }

    pub fn with(mut self, min: [f32; 3], max: [f32; 3]) -> Self {
        let [min, max] = [min, max].map(Vec3::from);
        self.0.push(Affine3A::from_scale_rotation_translation(
            (max - min) / 2.0,
            Quat::IDENTITY,
            min.midpoint(max),
        ));
        self
    }

    /// A wall across the level at `x`, with a door between two values of z.
    pub fn with_wall(self, x: f32, depth: f32, [from, to]: [f32; 2]) -> Self {
        self.with([x, 0.0, 0.0], [x + 0.2, 2.5, from]).with([x, 0.0, to], [x + 0.2, 2.5, depth])
    }

    /// A deck 3 m up over x from 0 to 8, and stairs that lead down from it along x, between two values of z.
    pub fn with_deck(self, depth: f32, [from, to]: [f32; 2]) -> Self {
        (0..16).fold(self.with([0.0, 2.8, 0.0], [8.0, 3.0, depth]), |level, step| {
            let x = 8.0 + 0.3 * step as f32;
            level.with([x, 0.0, from], [x + 0.3, 3.0 - 3.0 / 17.0 * (step + 1) as f32, to])
        })
    }

    /// 30 by 16 m, with a deck and stairs, a wall with a door, a ramp, and pillars and screens at any angle.
    pub fn random(random: &mut Random) -> Self {
        let (stairs, door) = (random.between(1.0, 12.0), random.between(1.0, 13.0));
        let mut level = Self::floor(vec2(30.0, 16.0))
            .with_deck(16.0, [stairs, stairs + random.between(1.2, 3.0)])
            .with_wall(random.between(23.0, 25.0), 16.0, [door, door + random.between(1.0, 2.0)]);
        for index in 0..6 {
            let center = vec3(16.0 + 4.0 * (index % 2) as f32, 0.0, 3.0 + 5.0 * (index / 2) as f32);
            let (half, tilt) = match random.below(3) {
                0 => (vec3(1.3, 1.5, 0.02), 0.0),
                1 => (vec3(random.between(0.1, 0.9), 2.0, random.between(0.1, 0.9)), 0.0),
                _ => (vec3(1.2, 0.1, 0.7), random.between(0.1, 0.5)),
            };
            let rotation = Quat::from_rotation_y(random.between(0.0, 6.3)) * Quat::from_rotation_z(tilt);
            level.0.push(Affine3A::from_scale_rotation_translation(half, rotation, center));
        }
        level
    }

    /// Each block is an object called `block` and its number.
    pub fn obj(&self) -> String {
        const FACES: [[i32; 4]; 6] =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let mut text = String::new();
        for (number, block) in self.0.iter().enumerate() {
            writeln!(text, "o block{number}").unwrap();
            for corner in 0..8 {
                let point = block
                    .transform_point3([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 }).into());
                writeln!(text, "v {} {} {}", point.x, point.y, point.z).unwrap();
            }
            FACES
                .map(|face| face.map(|corner| corner - 8))
                .iter()
                .for_each(|[a, b, c, d]| writeln!(text, "f {a} {b} {c} {d}").unwrap());
        }
        text
    }

    /// The share of a segment before it first enters a block, if it does.
    pub fn hit(&self, from: Vec3, to: Vec3) -> Option<f32> {
        let entries = self.0.iter().filter_map(|block| {
            let [from, to] = [from, to].map(|end| block.inverse().transform_point3(end));
            let way = (to - from).map(|it| if it == 0.0 { 1e-20 } else { it });
            let [low, high] = [-1.0, 1.0].map(|side| (side - from) / way);
            let entry = low.min(high).max_element().max(0.0);
            (entry <= low.max(high).min_element().min(1.0)).then_some(entry)
        });
        entries.reduce(f32::min)
    }

    /// The height of the first top below a point 0.6 m above `position`, within a metre of that.
    pub fn height_under(&self, position: Vec3) -> Option<f32> {
        self.hit(position + Vec3::Y * 0.6, position - Vec3::Y * 0.6)
            .map(|share| position.y + 0.6 - 1.2 * share)
    }

    /// Loads a scene of the actor in this level. `keys` go on in `[world]`.
    #[track_caller]
    pub fn load(&self, keys: &str) -> Engine {
        self.load_with(keys, &exact())
    }

    #[track_caller]
    pub fn load_with(&self, keys: &str, options: &Options) -> Engine {
        self.folder().load_with(&Self::scene(keys), options)
    }

    #[track_caller]
    pub fn load_error(&self, keys: &str) -> String {
        self.folder().load_error(&Self::scene(keys))
    }

    pub fn scene(keys: &str) -> String {
        format!("{ACTOR}[world]\nmodel = 'level.obj'\nwalker.radius = 0.2\n{keys}")
    }

    pub fn folder(&self) -> Folder {
        let folder = Folder::new();
        folder.write("level.obj", self.obj());
        folder
    }
}

/// A place's line, for the ground between two corners on the floor at `height`.
pub fn place(name: &str, [x0, z0]: [f32; 2], [x1, z1]: [f32; 2], height: f32) -> String {
    format!("{name} = {{ min = [{x0}, {}, {z0}], max = [{x1}, {}, {z1}] }}\n", height - 0.5, height + 0.5)
}
