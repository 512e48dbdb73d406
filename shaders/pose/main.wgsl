// Poses one character in each workgroup. Twin of `pose_groups` in src/animation/poser.rs.
//
// The threads share out the cells of the row, then the joints of each level of the hierarchy, then the
// palette entries. The scratch holds the row, and after it a matrix for each joint.

@group(0) @binding(3) var palettes: texture_storage_2d_array<rgba32uint, write>;
@group(0) @binding(4) var<storage, read_write> active_morphs: atomic<u32>;

fn load_matrix(joint: u32) -> Affine {
    let cell = skeleton.row_cells + 3u * joint;
    return Affine(load_cell(cell), load_cell(cell + 1u), load_cell(cell + 2u));
}

fn store_matrix(joint: u32, matrix: Affine) {
    let cell = skeleton.row_cells + 3u * joint;
    store_cell(cell, matrix[0]);
    store_cell(cell + 1u, matrix[1]);
    store_cell(cell + 2u, matrix[2]);
}

// The joint's parent, and the cells of its rotation, translation and scale. Each may be `NONE`.
fn joint_words(joint: u32) -> vec4u {
    return rig_words(skeleton.joints + 4u * joint);
}

// The joint's `parent_from_joint`, from the row.
fn local_matrix(joint: u32) -> Affine {
    let cells = joint_words(joint);
    let unkeyed = rig_matrix(skeleton.joints + 4u * joint + 1u);
    if cells.y == NONE {
        return unkeyed;
    }
    var translation = translation_of(unkeyed);
    if cells.z != NONE {
        translation = load_cell(cells.z).xyz;
    }
    var scale = vec3f(1.0);
    if cells.w != NONE {
        scale = load_cell(cells.w).xyz;
    }
    return to_affine(load_cell(cells.y), translation, scale);
}

fn store_pose_texel(offset: u32, texel: vec4u) {
    let place = texel_place(dispatch.palette_layer_shift, dispatch.region + header.pose_offset + offset);
    textureStore(palettes, place.xy, place.z, texel);
}

fn weight_cell_count() -> u32 {
    return (skeleton.morph_channels + 3u) / 4u;
}

fn mix_row(thread: u32) {
    for (var cell = thread; cell < skeleton.rotation_count; cell += THREADS) {
        store_cell(cell, mix_rotation(cell));
    }
    for (var index = thread; index < skeleton.vector_count; index += THREADS) {
        store_cell(skeleton.first_vector + index, mix_linear(skeleton.first_vector + index));
    }
    for (var index = thread; index < weight_cell_count(); index += THREADS) {
        store_cell(skeleton.first_weight + index, mix_weights(index));
    }
}

fn model_from_mesh(entry: u32) -> Affine {
    let address = skeleton.palette + 4u * entry;
    return compose(load_matrix(rig_words(address).x), rig_matrix(address + 1u));
}

// The rotation and the translation of a rigid entry, or zeros after the last entry.
fn rigid_entry(entry: u32) -> mat2x3f {
    if entry >= skeleton.palette_len {
        return mat2x3f();
    }
    let matrix = model_from_mesh(entry);
    return mat2x3f(to_rodrigues(matrix * (1.0 / skeleton.rigid_scale)), translation_of(matrix));
}

fn palette_texel_count() -> u32 {
    return select(3u * skeleton.palette_len, (3u * skeleton.palette_len + 1u) / 2u, skeleton.rigid_scale != 0.0);
}

// Three texels hold one matrix, or two rigid entries. src/animation/palette.rs has the layouts.
fn write_palette(thread: u32) {
    for (var index = thread; 3u * index < palette_texel_count(); index += THREADS) {
        var texels: mat3x4f;
        if skeleton.rigid_scale == 0.0 {
            texels = model_from_mesh(index);
        } else {
            let even = rigid_entry(2u * index);
            let odd = rigid_entry(2u * index + 1u);
            texels = mat3x4f(vec4f(even[0], even[1].x), vec4f(even[1].yz, odd[0].xy), vec4f(odd[0].z, odd[1]));
        }
        store_pose_texel(3u * index, bitcast<vec4u>(texels[0]));
        store_pose_texel(3u * index + 1u, bitcast<vec4u>(texels[1]));
        if 3u * index + 2u < palette_texel_count() {
            store_pose_texel(3u * index + 2u, bitcast<vec4u>(texels[2]));
        }
    }
}

// A bit for each of the 32 morph channels from `32 * word` on whose weight is not 0.
fn morph_mask(word: u32) -> u32 {
    var mask = 0u;
    for (var index = 8u * word; index < min(8u * word + 8u, weight_cell_count()); index++) {
        let bits = select(vec4u(), vec4u(1u, 2u, 4u, 8u), load_cell(skeleton.first_weight + index) != vec4f());
        mask |= (bits.x | bits.y | bits.z | bits.w) << (4u * (index % 8u));
    }
    return mask;
}

fn write_morphs(thread: u32) {
    let first_mask = palette_texel_count();
    let mask_count = (skeleton.morph_channels + 127u) / 128u;
    for (var index = thread; index < mask_count; index += THREADS) {
        let word = 4u * index;
        let mask = vec4u(morph_mask(word), morph_mask(word + 1u), morph_mask(word + 2u), morph_mask(word + 3u));
        store_pose_texel(first_mask + index, mask);
        let counts = countOneBits(mask);
        atomicAdd(&active_morphs, counts.x + counts.y + counts.z + counts.w);
    }
    for (var index = thread; index < weight_cell_count(); index += THREADS) {
        store_pose_texel(first_mask + mask_count + index, bitcast<vec4u>(load_cell(skeleton.first_weight + index)));
    }
}

@compute @workgroup_size(THREADS)
fn pose(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
    load_request(workgroup.x);
    claim_scratch(workgroup.x);
    if thread < sample_count() {
        samples[thread] = locate_sample(thread);
    }
    workgroupBarrier();

    mix_row(thread);
    scratch_barrier();

    for (var joint = thread; joint < skeleton.joint_count; joint += THREADS) {
        store_matrix(joint, local_matrix(joint));
    }
    scratch_barrier();

    if thread == 0u {
        apply_constraints();
    }
    scratch_barrier();

    // Turns each `parent_from_joint` into `model_from_joint`. A level's parents are all in the level before.
    for (var level = 0u; level < skeleton.level_count; level++) {
        let links = rig_words(skeleton.levels + level);
        for (var index = thread; index < links.y; index += THREADS) {
            let link = rig_words(links.x + index);
            store_matrix(link.x, compose(load_matrix(link.y), load_matrix(link.x)));
        }
        scratch_barrier();
    }

    write_palette(thread);
    write_morphs(thread);
}
