// Builds the depth pyramid. `DepthTexture` is the type of the depth buffer, with or without MSAA.

@group(0) @binding(0) var depth: DepthTexture;

fn farthest_in_tile(cell: vec2u) -> f32 {
    let first = cell * TILE;
    let end = min(first + TILE, dispatch.size);
    var farthest = 1.0;
    // Nothing is farther than a sample that nothing has covered, and much of a picture is such.
    for (var y = first.y; y < end.y && farthest > 0.0; y++) {
        for (var x = first.x; x < end.x && farthest > 0.0; x++) {
            for (var index = 0; index < SAMPLES; index++) {
                farthest = min(farthest, textureLoad(depth, vec2u(x, y), index).x);
            }
        }
    }
    return farthest;
}

@compute @workgroup_size(8, 8)
fn from_depth(@builtin(global_invocation_id) cell: vec3u) {
    let level = pyramid_level(0u);
    if all(cell.xy < level.size) {
        pyramid[pyramid_address(level, cell.xy)] = farthest_in_tile(cell.xy);
    }
}

@compute @workgroup_size(8, 8)
fn from_finer_level(@builtin(global_invocation_id) cell: vec3u) {
    let finer = pyramid_level(dispatch.first - 1u);
    let level = pyramid_level(dispatch.first);
    if all(cell.xy < level.size) {
        var farthest = 1.0;
        for (var corner = 0u; corner < 4u; corner++) {
            let inside = min(cell.xy * 2u + vec2u(corner % 2u, corner / 2u), finer.size - 1u);
            farthest = min(farthest, pyramid[pyramid_address(finer, inside)]);
        }
        pyramid[pyramid_address(level, cell.xy)] = farthest;
    }
}
