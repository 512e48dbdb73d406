// Draws the cells of one view into its render pass: one rectangle for each tile that holds impostors.

@group(0) @binding(0) var<uniform> grid: Grid;
// One buffer, as a shadow view and as the main view lay it out. It is only read. But unless it is bound as
// writable, Mesa's GL lets the next view overwrite it before this draw has run.
@group(0) @binding(1) var<storage, read_write> cells: array<u32>;
@group(0) @binding(1) var<storage, read_write> pixels: array<vec4u>;

@vertex
fn tile_vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) tile: u32, @location(0) is_used: u32) -> @builtin(position) vec4f {
    // The rectangle of an unused tile has no area.
    let place = vec2u(tile % grid.tiles.x, tile / grid.tiles.x) + vec2u(corner % 2u, corner / 2u) * is_used;
    let share = vec2f(min(place * TILE_CELLS, grid.size)) / vec2f(grid.size);
    return vec4f(share.x * 2.0 - 1.0, 1.0 - share.y * 2.0, 0.0, 1.0);
}

struct Resolved {
    // Multiplied by the share of the pixel that impostors cover, which is its alpha.
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn resolve_main(@builtin(position) pixel: vec4f) -> Resolved {
    let four = pixels[u32(pixel.y) * (grid.size.x / 2u) + u32(pixel.x)];
    let nearest = max(max(four.x, four.y), max(four.z, four.w));
    if nearest == 0u {
        discard;
    }
    let color = unpack_color(four.x) + unpack_color(four.y) + unpack_color(four.z) + unpack_color(four.w);
    let covered = dot(vec4f(four != vec4u(0u)), vec4f(1.0));
    return Resolved(vec4f(color, covered) / 4.0, grid.near / unpack_depth(nearest));
}

@fragment
fn resolve_shadow(@builtin(position) texel: vec4f) -> @builtin(frag_depth) f32 {
    return bitcast<f32>(cells[u32(texel.y) * grid.size.x + u32(texel.x)]);
}
