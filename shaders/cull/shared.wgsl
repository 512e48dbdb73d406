// What the kernels of GPU culling share: the roster, the lists, and how a character enters them.
//
// Every list is counted first, then given its range of `indices`, and then filled. `lists` holds one for each band
// of impostors and LOD, then a queue of characters for each slab and LOD, then the draw lists.

// Twin of `Rules` in src/prepare/rules.rs.
struct Rules {
    sides: array<vec4f, 4>,
    cascades: array<vec4f, 4>,
    shadow_inward: vec4f,
    eye: vec3f,
    cascade_count: u32,
    forward: vec3f,
    shadow_forward: f32,
    filter_reach: f32,
    error_per_metre: f32,
    hysteresis: f32,
    impostor_factor: f32,
    culls: u32,
    uses_lods: u32,
    floor: f32,
    padding: u32,
}

// Twin of `Plan` in src/render/pass/culling/mod.rs.
struct Plan {
    rules: Rules,
    // Where two of the roster's streams start. The poses start at 0.
    places: u32,
    looks: u32,
    list_count: u32,
    call_count: u32,
    // The lengths of `indices` and of `records`, in entries and in records.
    max_entries: u32,
    max_impostors: u32,
    // A bit for each slab before which occlusion culling runs.
    phase_starts: u32,
    instance_layer_shift: u32,
}

// Twin of `Level` in src/render/pass/culling/lists.rs.
struct Level {
    // For each cascade, the list of mesh 0 at the LOD that casts this one's shadow.
    shadow_lists: vec4u,
    // The list of mesh 0 in its first slab. Each further slab has the next run of lists.
    main_list: u32,
    first_slab: u32,
    last_slab: u32,
    // From a palette to its morphs, in texels.
    morph_offset: u32,
    error: f32,
    padding_0: u32,
    padding_1: vec2u,
}

// Twin of `Kind` in src/render/pass/culling/lists.rs.
struct Kind {
    levels: array<Level, MAX_LODS>,
    // Each slot's field in a look, as a word, a shift and a mask, and then its first mesh.
    slots: array<vec4u, MAX_SLOTS>,
    tints: vec3u,
    slot_count: u32,
    mesh_count: u32,
    first_merged_mesh: u32,
    level_count: u32,
    impostor_lod: u32,
    scale: f32,
    lift: f32,
    center_height: f32,
    radius: f32,
    morph_reach: f32,
    morph_peak: f32,
    size: f32,
    padding: u32,
}

// Twin of `List` in src/render/pass/culling/lists.rs.
struct List {
    // Before occlusion culling.
    count: atomic<u32>,
    start: u32,
    // How many a draw list holds so far. Of a queue, how many of its characters occlusion culling has hidden whole.
    filled: atomic<u32>,
    mesh: MeshReach,
}

// What `classify` found for one character.
struct Decision {
    // A byte each: its LOD, its slab, the views that draw its meshes, and the views that draw its impostor.
    bytes: u32,
    band: u32,
    // Its place in its band of impostors, and in its queue.
    impostor_rank: u32,
    queue_rank: u32,
}

@group(GROUP) @binding(0) var<uniform> plan: Plan;
@group(GROUP) @binding(1) var<storage, read> roster: array<u32>;
@group(GROUP) @binding(2) var<storage, read> kinds: array<Kind>;
// The list of each draw call. Then the first row and the length of each chunk that is needed.
@group(GROUP) @binding(3) var<storage, read> words: array<u32>;
@group(GROUP) @binding(4) var<storage, read_write> decisions: array<Decision>;
@group(GROUP) @binding(5) var<storage, read_write> lists: array<List>;
// Rows of the roster, which are also the indices of their instances.
@group(GROUP) @binding(6) var<storage, read_write> indices: array<u32>;
// Five words for each indirect draw. The second is its instance count, and the last its first instance.
@group(GROUP) @binding(7) var<storage, read_write> arguments: array<u32>;

const NO_MESH = 0xFFFFFFFFu;

fn bytes_of(decision: Decision) -> vec4u {
    return (vec4u(decision.bytes) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u);
}

// src/prepare/roster.rs says what the words are.
fn look_word(row: u32, word: u32) -> u32 {
    return roster[plan.looks + row * RECORD_WORDS + word];
}

fn look_field(row: u32, field: vec3u) -> u32 {
    return (look_word(row, field.x) >> field.y) & field.z;
}

fn kind_of(row: u32) -> u32 {
    return look_field(row, vec3u(FIRST_FIELD_WORD, KIND_SHIFT, KIND_MASK));
}

// The mesh that a character shows in a slot. A merged outfit takes the first slot, and leaves the others empty.
fn mesh_in(row: u32, kind: u32, slot: u32) -> u32 {
    let merged = look_word(row, 4u);
    if merged != 0u {
        return select(NO_MESH, kinds[kind].first_merged_mesh + merged - 1u, slot == 0u);
    }
    let field = kinds[kind].slots[slot];
    let option = look_field(row, field.xyz);
    return select(field.w + option - 1u, NO_MESH, option == 0u);
}

// The list of a character's mesh 0 in one view.
fn first_list(kind: u32, lod: u32, slab: u32, view_index: u32) -> u32 {
    if view_index > 0u {
        return kinds[kind].levels[lod].shadow_lists[view_index - 1u];
    }
    return kinds[kind].levels[lod].main_list + (slab - kinds[kind].levels[lod].first_slab) * kinds[kind].mesh_count;
}

fn queue_of(slab: u32, lod: u32) -> u32 {
    return FIRST_QUEUE + slab * MAX_LODS + lod;
}

// The slab after the last of the phase that `slab` is in.
fn phase_end(slab: u32) -> u32 {
    return firstTrailingBit((plan.phase_starts | (1u << SLABS)) & ~((2u << slab) - 1u));
}

fn put_entry(place: u32, row: u32) {
    if place < plan.max_entries {
        indices[place] = row;
    }
}

fn append(list: u32, row: u32) {
    put_entry(lists[list].start + atomicAdd(&lists[list].filled, 1u), row);
}

// Brings the indirect draws up to date with their lists.
@compute @workgroup_size(THREADS)
fn write_arguments(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x < plan.call_count {
        let list = words[thread.x];
        let start = min(lists[list].start, plan.max_entries);
        arguments[thread.x * 5u + 1u] = min(atomicLoad(&lists[list].filled), plan.max_entries - start);
        arguments[thread.x * 5u + 4u] = start;
    }
}
