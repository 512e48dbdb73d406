// Drops the instances of a mesh that the depth pyramid hides, and keeps the others in their order.
// One workgroup takes one block of a draw list.

// Twin of `Block` in src/render/pass/occlusion/mod.rs.
struct Block {
    // Its range of `instance_indices`. Its survivors go to the start of the same range of `survivors`.
    first: u32,
    count: u32,
    // Its mesh's range of `boxes`.
    first_box: u32,
    end_box: u32,
    // Its range of `block_calls`.
    first_call: u32,
    end_call: u32,
    // The texels of a pose's morph weights, counted from its morph address.
    first_weights: u32,
    end_weights: u32,
    lod: u32,
}

// Twin of `EntryBox` in src/render/pass/occlusion/bounds.rs.
struct EntryBox {
    center: vec3f,
    entry: u32,
    half_size: vec3f,
    morph_reach: f32,
}

@group(2) @binding(0) var<storage, read> blocks: array<Block>;
@group(2) @binding(1) var<storage, read> boxes: array<EntryBox>;
// For each draw call of a block, its place in `arguments`.
@group(2) @binding(2) var<storage, read> block_calls: array<u32>;
@group(2) @binding(3) var<storage, read> instance_indices: array<u32>;
@group(2) @binding(4) var<storage, read_write> survivors: array<u32>;
// Five words for each indirect draw. The second is its instance count.
@group(2) @binding(5) var<storage, read_write> arguments: array<u32>;
// For each LOD the characters tested, then those with a mesh that survived, then two flags for each instance.
@group(2) @binding(6) var<storage, read_write> tally: array<atomic<u32>>;

// A rectangle is tested at the finest level at which it spans at most this many cells.
const MAX_CELLS = 6u;

struct Bounds {
    center: vec3f,
    half_size: vec3f,
}

fn largest_morph_weight(block: Block, instance: Instance) -> f32 {
    var largest = vec4f(0.0);
    for (var texel = block.first_weights; texel < block.end_weights; texel++) {
        largest = max(largest, abs(bitcast<vec4f>(palette_texel(instance.morphs + texel))));
    }
    return max(max(largest.x, largest.y), max(largest.z, largest.w));
}

// A skinned vertex is a weighted mean of its position under each of its palette entries. So the box around
// all entries' boxes, each moved by its entry, holds the mesh in any pose.
fn posed_bounds(block: Block, instance: Instance) -> Bounds {
    let morph_weight = largest_morph_weight(block, instance);
    var low = vec3f(3e38);
    var high = vec3f(-3e38);
    for (var index = block.first_box; index < block.end_box; index++) {
        let bound = boxes[index];
        let rows = palette_matrix(instance.palette, bound.entry, 1.0);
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

// Counts a character once, however many meshes it has.
fn count_character(index: u32, lod: u32, survives: bool) {
    let shift = index % 16u * 2u;
    let flags = select(1u, 3u, survives);
    let new_flags = flags & ~(atomicOr(&tally[2u * MAX_LODS + index / 16u], flags << shift) >> shift);
    if (new_flags & 1u) != 0u {
        atomicAdd(&tally[lod], 1u);
    }
    if (new_flags & 2u) != 0u {
        atomicAdd(&tally[MAX_LODS + lod], 1u);
    }
}

// A bit for each entry of the block: whether it survives.
var<workgroup> survives_bits: array<atomic<u32>, BLOCK_LEN / 32u>;
// For each word of those bits, the survivors in the words before it.
var<workgroup> survivors_before: array<u32, BLOCK_LEN / 32u>;

@compute @workgroup_size(THREADS)
fn cull(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let block = blocks[dispatch.first + group.x];
    for (var entry = thread; entry < block.count; entry += THREADS) {
        let index = instance_indices[block.first + entry];
        let instance = load_instance(index);
        let survives = !is_hidden(instance, posed_bounds(block, instance));
        count_character(index, block.lod, survives);
        if survives {
            atomicOr(&survives_bits[entry / 32u], 1u << (entry % 32u));
        }
    }
    workgroupBarrier();

    if thread == 0u {
        var total = 0u;
        for (var word = 0u; word * 32u < block.count; word++) {
            survivors_before[word] = total;
            total += countOneBits(atomicLoad(&survives_bits[word]));
        }
        for (var call = block.first_call; call < block.end_call; call++) {
            arguments[block_calls[call] * 5u + 1u] = total;
        }
    }
    workgroupBarrier();

    for (var entry = thread; entry < block.count; entry += THREADS) {
        let bits = atomicLoad(&survives_bits[entry / 32u]);
        let bit = 1u << (entry % 32u);
        if (bits & bit) != 0u {
            let place = survivors_before[entry / 32u] + countOneBits(bits & (bit - 1u));
            survivors[block.first + place] = instance_indices[block.first + entry];
        }
    }
}
