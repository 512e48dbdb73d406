// Decides what each view draws of each character, and lays out the lists. Twin of src/prepare/culler.rs.

// For each entity, its member's id above the three bits of its last LOD.
@group(1) @binding(0) var<storage, read_write> history: array<u32>;
@group(1) @binding(1) var<storage, read_write> records: array<u32>;
// For each slab that starts a phase, the workgroups that take its queues. Then the number of impostors.
@group(1) @binding(2) var<storage, read_write> dispatches: array<u32>;
@group(1) @binding(3) var instances: texture_storage_2d_array<rgba32uint, write>;

const NO_ROW = 0xFFFFFFFFu;

// The dispatch has a row of threads for each chunk that is needed.
fn row_of(thread: vec3u) -> u32 {
    let chunk = plan.call_count + 2u * thread.y;
    return select(NO_ROW, words[chunk] + thread.x, thread.x < words[chunk + 1u]);
}

fn position_of(row: u32) -> vec3f {
    let place = plan.places + row * 4u;
    return bitcast<vec3f>(vec3u(roster[place], roster[place + 1u], roster[place + 2u]));
}

// Twin of `Visibility::views`. `offset` is from the eye to the sphere's centre, which is at `height`.
fn views_of(offset: vec3f, height: f32, radius: f32) -> u32 {
    let outside = vec4f(offset, 1.0) * mat4x4f(plan.rules.sides[0], plan.rules.sides[1], plan.rules.sides[2], plan.rules.sides[3]);
    let depth = dot(offset, plan.rules.forward);
    var views = u32(all(outside <= vec4f(radius)) && -depth <= radius);

    let fall = abs(height - plan.rules.floor) + radius;
    let enters_frustum = all(outside - fall * plan.rules.shadow_inward <= vec4f(radius + plan.rules.filter_reach));
    let nearest = depth - radius + fall * min(plan.rules.shadow_forward, 0.0);
    let farthest = depth + radius + fall * max(plan.rules.shadow_forward, 0.0);
    for (var cascade = 0u; cascade < plan.rules.cascade_count; cascade++) {
        let served = plan.rules.cascades[cascade];
        views |= u32(enters_frustum && farthest > served.x && nearest < served.y) << (cascade + 1u);
    }
    return select((2u << plan.rules.cascade_count) - 1u, views, plan.rules.culls != 0u);
}

// Twin of `LodSelector::ranges` and `Culler::select`.
fn settle_lod(row: u32, kind: u32, allowed_error: f32) -> u32 {
    var finest = 0u;
    var coarsest = 0u;
    for (var lod = 1u; lod < kinds[kind].level_count * plan.rules.uses_lods; lod++) {
        let error = kinds[kind].levels[lod].error;
        finest = select(finest, lod, allowed_error * plan.rules.hysteresis >= error);
        coarsest = select(coarsest, lod, allowed_error >= error);
    }
    // If two entities share a place, neither has hysteresis.
    let entity = look_word(row, 0u) % arrayLength(&history);
    let member = look_word(row, 1u) << 3u;
    let remembered = history[entity];
    let last = select(0u, remembered & 7u, (remembered & ~7u) == member);
    // A palette serves the LOD that it was made for, and coarser ones.
    let lod = max(clamp(last, finest, coarsest), (roster[row] >> 1u) & 7u);
    history[entity] = member | lod;
    return lod;
}

// Twin of `LodSelector::views_for_impostors`.
fn views_for_impostors(impostor_error: f32, allowed_error: f32, scale: f32) -> u32 {
    var views = u32(allowed_error >= impostor_error * plan.rules.impostor_factor);
    for (var cascade = 0u; cascade < plan.rules.cascade_count; cascade++) {
        views |= u32(scale * impostor_error <= plan.rules.cascades[cascade].z) << (cascade + 1u);
    }
    return views;
}

// Those that only a shadow view draws as impostors come after each band's LODs.
fn impostor_list(band: u32, lod: u32, views: u32) -> u32 {
    return band * (MAX_LODS + 1u) + select(MAX_LODS, lod, (views & 1u) != 0u);
}

@compute @workgroup_size(THREADS)
fn classify(@builtin(global_invocation_id) thread: vec3u) {
    let row = row_of(thread);
    if row == NO_ROW {
        return;
    }
    let kind = kind_of(row);
    let scale = abs(bitcast<f32>(look_word(row, 2u))) * kinds[kind].scale;
    let center = position_of(row) + vec3f(0.0, scale * (kinds[kind].center_height + kinds[kind].lift), 0.0);
    let offset = center - plan.rules.eye;
    let morph_weight = max(bitcast<f32>(look_word(row, 3u)), kinds[kind].morph_peak);
    let views = views_of(offset, center.y, (kinds[kind].radius + kinds[kind].morph_reach * morph_weight) * scale);

    let distance = max(length(offset) / scale - kinds[kind].radius, 0.0);
    let allowed_error = distance * plan.rules.error_per_metre;
    let lod = settle_lod(row, kind, allowed_error);
    let slab = clamp(u32(2.0 * log2(max(distance / kinds[kind].size, 1.0))), kinds[kind].levels[lod].first_slab, kinds[kind].levels[lod].last_slab);

    var decision: Decision;
    var as_impostor = 0u;
    let impostor_lod = kinds[kind].impostor_lod;
    if plan.rules.impostor_factor > 0.0 && impostor_lod < MAX_LODS {
        let impostor_error = kinds[kind].levels[impostor_lod].error;
        as_impostor = views & views_for_impostors(impostor_error, allowed_error, scale) & ~u32(lod < impostor_lod);
        decision.band = min(u32(16.0 * log2(max(allowed_error / impostor_error, 1.0))), BANDS - 1u);
    }
    let as_meshes = views & ~as_impostor;
    if as_impostor != 0u {
        decision.impostor_rank = atomicAdd(&lists[impostor_list(decision.band, lod, as_impostor)].count, 1u);
    }
    if (as_meshes & 1u) != 0u {
        decision.queue_rank = atomicAdd(&lists[queue_of(slab, lod)].count, 1u);
    }
    for (var rest = as_meshes; rest != 0u; rest &= rest - 1u) {
        let first = first_list(kind, lod, slab, firstTrailingBit(rest));
        for (var slot = 0u; slot < kinds[kind].slot_count; slot++) {
            let mesh = mesh_in(row, kind, slot);
            if mesh != NO_MESH {
                atomicAdd(&lists[first + mesh].count, 1u);
            }
        }
    }
    decision.bytes = lod | (slab << 8u) | (as_meshes << 16u) | (as_impostor << 24u);
    decisions[row] = decision;
}

var<workgroup> sums: array<u32, THREADS>;

// Gives the lists from `first` to `end` consecutive ranges, and returns their total length.
fn lay_out_range(thread: u32, first: u32, end: u32) -> u32 {
    let share = (end - first + THREADS - 1u) / THREADS;
    let own = min(first + vec2u(thread, thread + 1u) * share, vec2u(end));
    var sum = 0u;
    for (var list = own.x; list < own.y; list++) {
        sum += atomicLoad(&lists[list].count);
    }
    sums[thread] = sum;
    workgroupBarrier();
    var start = 0u;
    var total = 0u;
    for (var other = 0u; other < THREADS; other++) {
        start += select(0u, sums[other], other < thread);
        total += sums[other];
    }
    workgroupBarrier();
    for (var list = own.x; list < own.y; list++) {
        lists[list].start = start;
        start += atomicLoad(&lists[list].count);
    }
    return total;
}

// One workgroup.
@compute @workgroup_size(THREADS)
fn lay_out(@builtin(local_invocation_index) thread: u32) {
    let impostors = lay_out_range(thread, 0u, FIRST_QUEUE);
    lay_out_range(thread, FIRST_QUEUE, plan.list_count);
    if thread < SLABS {
        var queued = 0u;
        for (var queue = queue_of(thread, 0u); queue < queue_of(phase_end(thread), 0u); queue++) {
            queued += atomicLoad(&lists[queue].count);
        }
        dispatches[thread * 3u] = (queued + THREADS - 1u) / THREADS;
        dispatches[thread * 3u + 1u] = 1u;
        dispatches[thread * 3u + 2u] = 1u;
    } else if thread == SLABS {
        dispatches[SLABS * 3u] = min(impostors, plan.max_impostors);
    }
}

fn store_instance_texel(address: u32, texel: vec4u) {
    let row = address / ROW_TEXELS;
    let shift = plan.instance_layer_shift;
    textureStore(instances, vec2u(address % ROW_TEXELS, row & ((1u << shift) - 1u)), row >> shift, texel);
}

// Writes each character's instance and impostor, and fills the lists that do not wait for occlusion culling.
@compute @workgroup_size(THREADS)
fn emit(@builtin(global_invocation_id) thread: vec3u) {
    let row = row_of(thread);
    if row == NO_ROW {
        return;
    }
    let decision = decisions[row];
    let bytes = bytes_of(decision);
    let lod = bytes.x;
    let slab = bytes.y;
    var as_meshes = bytes.z;
    let as_impostor = bytes.w;

    let kind = kind_of(row);
    let scale = bitcast<f32>(look_word(row, 2u)) * kinds[kind].scale;
    let position = bitcast<vec3u>(position_of(row) + vec3f(0.0, kinds[kind].lift * scale, 0.0));
    let heading = roster[plan.places + row * 4u + 3u];
    let x = bitcast<f32>(heading & ~1u);
    let facing = bitcast<vec2u>(normalize(vec2f(x, (1.0 - abs(x)) * select(1.0, -1.0, (heading & 1u) != 0u))) * scale);
    let palette = roster[row] >> POSE_FLAG_BITS;

    let impostor = lists[impostor_list(decision.band, lod, as_impostor)].start + decision.impostor_rank;
    if as_impostor != 0u && impostor < plan.max_impostors {
        let record = impostor * RECORD_WORDS;
        let halves = (facing + 0x8000u) >> vec2u(16u);
        records[record] = position.x;
        records[record + 1u] = position.y;
        records[record + 2u] = position.z;
        records[record + 3u] = halves.x | (halves.y << 16u);
        records[record + 4u] = palette;
        for (var word = FIRST_FIELD_WORD; word < RECORD_WORDS; word++) {
            records[record + word] = look_word(row, word) | select(0u, as_impostor, word == FIRST_FIELD_WORD);
        }
    }
    if as_meshes == 0u {
        return;
    }

    let morph_offset = kinds[kind].levels[lod].morph_offset * (roster[row] & 1u);
    store_instance_texel(row * 2u, vec4u(position, look_field(row, kinds[kind].tints)));
    store_instance_texel(row * 2u + 1u, vec4u(facing, palette, select(palette + morph_offset, NO_MORPHS, morph_offset == 0u)));
    if (as_meshes & 1u) != 0u && (plan.phase_starts & ((2u << slab) - 1u)) != 0u {
        put_entry(lists[queue_of(slab, lod)].start + decision.queue_rank, row);
        as_meshes -= 1u;
    }
    for (var rest = as_meshes; rest != 0u; rest &= rest - 1u) {
        let first = first_list(kind, lod, slab, firstTrailingBit(rest));
        for (var slot = 0u; slot < kinds[kind].slot_count; slot++) {
            let mesh = mesh_in(row, kind, slot);
            if mesh != NO_MESH {
                append(first + mesh, row);
            }
        }
    }
}
