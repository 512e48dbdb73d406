// Whether the depth pyramid hides one mesh of one instance. The shader that uses this declares `boxes`.

// Twin of `EntryBox` in src/render/pass/occlusion/bounds.rs.
struct EntryBox {
    center: vec3f,
    entry: u32,
    half_size: vec3f,
    morph_reach: f32,
}

// A rectangle is tested at the finest level at which it spans at most this many cells.
const MAX_CELLS = 6u;

struct Bounds {
    center: vec3f,
    half_size: vec3f,
}

fn largest_morph_weight(mesh: MeshReach, instance: Instance) -> f32 {
    var largest = vec4f(0.0);
    let weights = instance.morphs + (mesh.morph_channels + 127u) / 128u;
    for (var texel = 0u; texel * 4u < mesh.morph_channels; texel++) {
        largest = max(largest, abs(bitcast<vec4f>(palette_texel(weights + texel))));
    }
    return max(max(largest.x, largest.y), max(largest.z, largest.w));
}

// A skinned vertex is a weighted mean of its position under each of its palette entries. So the box around
// all entries' boxes, each moved by its entry, holds the mesh in any pose.
fn posed_bounds(mesh: MeshReach, instance: Instance) -> Bounds {
    let morph_weight = largest_morph_weight(mesh, instance);
    var low = vec3f(3e38);
    var high = vec3f(-3e38);
    for (var index = mesh.first_box; index < mesh.end_box; index++) {
        let bound = boxes[index];
        let rows = palette_matrix(instance.palette, mesh.rigid_scale, bound.entry, 1.0);
        let center = vec4f(bound.center, 1.0) * rows;
        let half_size = (bound.half_size + bound.morph_reach * morph_weight) * mat3x3f(abs(rows[0].xyz), abs(rows[1].xyz), abs(rows[2].xyz));
        low = min(low, center - half_size);
        high = max(high, center + half_size);
    }
    return Bounds((low + high) / 2.0, (high - low) / 2.0);
}

// Every comparison is written so that a NaN keeps the mesh.
fn is_hidden(instance: Instance, bounds: Bounds) -> bool {
    let offset = (instance.position - view.eye) + world_from_model(instance.facing, bounds.center);
    let center = view.clip_from_offset * vec4f(offset, 1.0);
    let along_x = view.clip_from_offset * vec4f(world_from_model(instance.facing, vec3f(bounds.half_size.x, 0.0, 0.0)), 0.0);
    let along_y = view.clip_from_offset * vec4f(world_from_model(instance.facing, vec3f(0.0, bounds.half_size.y, 0.0)), 0.0);
    let along_z = view.clip_from_offset * vec4f(world_from_model(instance.facing, vec3f(0.0, 0.0, bounds.half_size.z)), 0.0);
    if !(center.w > abs(along_x.w) + abs(along_y.w) + abs(along_z.w)) {
        return false;
    }
    var low = vec3f(3e38);
    var high = vec3f(-3e38);
    for (var corner = 0u; corner < 8u; corner++) {
        let signs = vec3f((vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) * 2.0 - 1.0;
        let clip = center + along_x * signs.x + along_y * signs.y + along_z * signs.z;
        low = min(low, clip.xyz / clip.w);
        high = max(high, clip.xyz / clip.w);
    }

    // The margins cover rounding: here, in the rasteriser, and in GL's remapping of depth.
    let nearest = high.z * 1.001 + 3e-7;
    let size = vec2f(dispatch.size);
    let top_left = (vec2f(low.x, -high.y) * 0.5 + 0.5) * size - 0.25;
    let bottom_right = (vec2f(high.x, -low.y) * 0.5 + 0.5) * size + 0.25;
    if any(bottom_right < vec2f(0.0)) || any(top_left > size) {
        return true;
    }
    var first = vec2u(clamp(top_left, vec2f(0.0), size - 1.0)) / TILE;
    var last = vec2u(clamp(bottom_right, vec2f(0.0), size - 1.0)) / TILE;
    var level_index = 0u;
    while any(last >= first + MAX_CELLS) {
        first /= 2u;
        last /= 2u;
        level_index++;
    }
    let level = pyramid_level(level_index);
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            if !(pyramid[pyramid_address(level, vec2u(x, y))] > nearest) {
                return false;
            }
        }
    }
    return true;
}
