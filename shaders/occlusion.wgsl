// Drops the instances of a mesh that the depth pyramid hides, and keeps the others in their order.
// One workgroup takes one block of a draw list.

// Twin of `Block` in src/render/pass/occlusion/mod.rs.
struct Block {
    // Its range of `instance_indices`. Its survivors go to the start of the same range of `survivors`.
    first: u32,
    count: u32,
    mesh: MeshReach,
    // Its range of `block_calls`.
    first_call: u32,
    end_call: u32,
    lod: u32,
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
        let survives = !is_hidden(instance, posed_bounds(block.mesh, instance));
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
