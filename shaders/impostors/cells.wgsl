// The grid that impostors are drawn into. A cell keeps the largest value written to it, which is the nearest surface's.
// 0 is an empty cell. A shadow view's value is its depth, and the main view's is its depth and then its colour.

// Twin of `Grid` in src/render/pass/impostors/mod.rs.
struct Grid {
    size: vec2u,
    tiles: vec2u,
    view: u32,
    record_count: u32,
    table_layer_shift: u32,
    // The main view's `clip.z`, which is the same at every depth.
    near: f32,
    // The main view's depths are stored as logarithms, in steps down from the farthest.
    log2_farthest: f32,
    steps_per_log2: f32,
    padding: vec2f,
}

const COLOR_BITS = 16u;

// The square root of a colour, in five, six and five bits.
const COLOR_SHIFTS = vec3u(0u, 5u, 11u);
const COLOR_STEPS = vec3u(31u, 63u, 31u);

// The cells of a pixel round at different thresholds, from 0 to 1, which gives their mean two more bits.
fn pack_color(linear: vec3f, threshold: f32) -> u32 {
    let fields = vec3u(sqrt(saturate(linear)) * vec3f(COLOR_STEPS) + threshold) << COLOR_SHIFTS;
    return fields.r | fields.g | fields.b;
}

fn unpack_color(cell: u32) -> vec3f {
    let root = vec3f((vec3u(cell) >> COLOR_SHIFTS) & COLOR_STEPS) / vec3f(COLOR_STEPS);
    return root * root;
}

fn pack_depth(metres: f32) -> u32 {
    return u32(clamp((grid.log2_farthest - log2(metres)) * grid.steps_per_log2, 1.0, f32(DEPTH_STEPS))) << COLOR_BITS;
}

fn unpack_depth(cell: u32) -> f32 {
    return exp2(grid.log2_farthest - (f32(cell >> COLOR_BITS) + 0.5) / grid.steps_per_log2);
}
