// The depth pyramid: for each square of pixels, the farthest depth of any sample in it.
// Depth is reversed, so the farthest is the smallest. A square's side doubles from one level to the next.

// Twin of `PyramidDispatch` in src/render/pass/occlusion/pyramid.rs.
struct PyramidDispatch {
    // Of the picture, in pixels.
    size: vec2u,
    // The pyramid level to write, or the first block or slab to cull.
    first: u32,
    padding: u32,
}

@group(1) @binding(0) var<uniform> dispatch: PyramidDispatch;
// Every level, row by row, finest first.
@group(1) @binding(1) var<storage, read_write> pyramid: array<f32>;

struct PyramidLevel {
    start: u32,
    size: vec2u,
}

fn pyramid_level(index: u32) -> PyramidLevel {
    var level = PyramidLevel(0u, (dispatch.size + TILE - 1u) / TILE);
    for (var finer = 0u; finer < index; finer++) {
        level = PyramidLevel(level.start + level.size.x * level.size.y, (level.size + 1u) / 2u);
    }
    return level;
}

fn pyramid_address(level: PyramidLevel, cell: vec2u) -> u32 {
    return level.start + cell.y * level.size.x + cell.x;
}
