// What posing reads: the rigs, which are uploaded once, and one palette region's requests.

// Twin of `Dispatch` in src/render/pass/posing/mod.rs.
struct Dispatch {
    // The address in `requests` of the first workgroup's header, and of the region's bodies.
    first_header: u32,
    bodies: u32,
    // The address of the region in `palettes`.
    region: u32,
    rig_layer_shift: u32,
    request_layer_shift: u32,
    palette_layer_shift: u32,
    padding: vec2u,
}

// Twin of `RequestHeader` in src/animation/packed_requests.rs, which describes the body.
struct RequestHeader {
    pose_offset: u32,
    body: u32,
    morph_count: u32,
    fields: u32,
}

// Twin of `SkeletonRecord` in src/render/pass/posing/rig_table.rs, which describes the lists.
struct SkeletonRecord {
    joints: u32,
    joint_count: u32,
    palette: u32,
    palette_len: u32,
    levels: u32,
    level_count: u32,
    clips: u32,
    clip_count: u32,
    looks: u32,
    look_count: u32,
    limbs: u32,
    limb_count: u32,
    layers: u32,
    row_cells: u32,
    rotation_count: u32,
    morph_channels: u32,
    first_vector: u32,
    vector_count: u32,
    first_weight: u32,
    // The scale of rigid palette entries, or 0 for a palette of matrices.
    rigid_scale: f32,
}

@group(0) @binding(0) var<uniform> dispatch: Dispatch;
@group(0) @binding(1) var rigs: texture_2d_array<u32>;
@group(0) @binding(2) var requests: texture_2d_array<u32>;

// The same for every thread of a workgroup.
var<private> header: RequestHeader;
var<private> skeleton: SkeletonRecord;

// The column, row and layer of an address in a data texture.
fn texel_place(layer_shift: u32, address: u32) -> vec3u {
    let row = address / ROW_TEXELS;
    return vec3u(address % ROW_TEXELS, row & ((1u << layer_shift) - 1u), row >> layer_shift);
}

fn rig_words(address: u32) -> vec4u {
    let place = texel_place(dispatch.rig_layer_shift, address);
    return textureLoad(rigs, place.xy, place.z, 0);
}

fn rig_numbers(address: u32) -> vec4f {
    return bitcast<vec4f>(rig_words(address));
}

fn rig_matrix(address: u32) -> Affine {
    return Affine(rig_numbers(address), rig_numbers(address + 1u), rig_numbers(address + 2u));
}

fn request_texel(address: u32) -> vec4u {
    let place = texel_place(dispatch.request_layer_shift, address);
    return textureLoad(requests, place.xy, place.z, 0);
}

fn body_word(index: u32) -> u32 {
    let word = header.body + index;
    return request_texel(dispatch.bodies + word / 4u)[word % 4u];
}

fn body_number(index: u32) -> f32 {
    return bitcast<f32>(body_word(index));
}

// `field` is a shift and a number of bits.
fn header_field(field: vec2u) -> u32 {
    return (header.fields >> field.x) & ((1u << field.y) - 1u);
}

fn sample_count() -> u32 {
    return header_field(CLIP_COUNT) + header_field(LAYER_COUNT);
}

// Where in the body goal `bit` starts. The morph overrides start where one goal more than the last would.
fn goal_word(bit: u32) -> u32 {
    return 3u * sample_count() + 4u * countOneBits(header_field(GOALS) & ((1u << bit) - 1u));
}

fn load_request(workgroup: u32) {
    let words = request_texel(dispatch.first_header + workgroup);
    header = RequestHeader(words.x, words.y, words.z, words.w);

    let at = (header_field(KIND) * MAX_LODS + header_field(LOD)) * SKELETON_TEXELS;
    let a = rig_words(at);
    let b = rig_words(at + 1u);
    let c = rig_words(at + 2u);
    let d = rig_words(at + 3u);
    let e = rig_words(at + 4u);
    skeleton = SkeletonRecord(
        a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z, c.w, d.x, d.y, d.z, d.w, e.x, e.y, e.z,
        bitcast<f32>(e.w),
    );
}
