//! How many threads share the work on one impostor.
//!
//! A thread waits for memory at every cell, and a large impostor has thousands. On a GPU, one thread for each leaves most
//! of the chip idle until the largest is done. Records come from near to far, so the first get the largest teams.

/// The teams of some consecutive records. Each team takes blocks of `cells` in so many `pieces` at once.
pub struct Tier {
    pub records: u32,
    /// Powers of two.
    pub cells: [u32; 2],
    pub pieces: u32,
}

/// A record after the last tier gets one thread.
#[derive(Clone, Copy)]
pub struct Teams(pub &'static [Tier]);

impl Teams {
    pub const FOR_GPU: Self = Self(&[
        Tier { records: 1 << 14, cells: [4, 4], pieces: 4 },
        Tier { records: 1 << 17, cells: [2, 2], pieces: 8 },
    ]);
    /// A software adapter has no idle threads, and each thread of a team repeats the placing of its pieces.
    pub const NONE: Self = Self(&[]);

    pub(super) fn threads(self, mut records: u32) -> u32 {
        let mut threads = 0;
        for tier in self.0 {
            let count = records.min(tier.records);
            threads += count * tier.cells[0] * tier.cells[1] * tier.pieces;
            records -= count;
        }
        threads + records
    }

    pub(super) fn wgsl(self) -> String {
        let tier = |Tier { records, cells: [x, y], pieces }: &Tier| {
            format!("Tier({records}, vec2u({x}, {y}), {pieces}), ")
        };
        let tiers: String = self.0.iter().map(tier).collect();
        // The last element is there because an array may not be empty.
        format!("const TIER_COUNT = {}u;\nconst TIERS = array({tiers}Tier());\n", self.0.len())
    }
}
