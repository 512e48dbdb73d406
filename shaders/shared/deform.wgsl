// Morphing, then skinning. Twin of `Vertex::deform` in src/assets/vertex.rs.

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    @location(2) tangent: vec4f,
    @location(3) uvs: vec4f,
    @location(4) color: vec4f,
    @location(5) palette_indices: vec4u,
    @location(6) more_palette_indices: vec4u,
    @location(7) weights: vec4f,
    @location(8) more_weights: vec4f,
    @location(9) deltas: u32,
    @location(10) material_and_flags: vec2u,
    @location(11) instance: u32,
}

// Twin of `Instance` in src/prepare/instances.rs.
struct Instance {
    position: vec3f,
    tints: u32,
    facing: vec2f,
    palette: u32,
    morphs: u32,
}

// Twin of `Constants` in src/render/pass/asset.rs.
struct Constants {
    tints: array<vec4f, TINT_COLORS * TINTS>,
    mask_texels: u32,
    delta_layer_shift: u32,
    table_layer_shift: u32,
    // The address in `table` of the first palette entry's joint.
    entry_joints: u32,
    shown_joint: u32,
    size: f32,
    rigid_scale: f32,
    padding: f32,
}

@group(0) @binding(1) var instances: texture_2d_array<u32>;
@group(0) @binding(2) var palettes: texture_2d_array<u32>;
@group(2) @binding(0) var<uniform> character: Constants;
@group(2) @binding(1) var deltas: texture_2d_array<u32>;
@group(2) @binding(2) var table: texture_2d_array<u32>;

struct Shape {
    position: vec3f,
    normal: vec3f,
    tangent: vec3f,
}

// A vertex after morphing and skinning. Directions are unit vectors in the world.
struct Deformed {
    // From the eye, in metres.
    offset: vec3f,
    normal: vec3f,
    tangent: vec4f,
    // How far morphs moved it, in the model's units.
    morphed_by: f32,
    // Linear, with the material's factor and the instance's tint in it.
    color: vec4f,
    // Both sets.
    uvs: vec4f,
    material: u32,
}

fn load_instance(index: u32) -> Instance {
    let first = fetch(instances, view.instance_layer_shift, index * 2u);
    let second = fetch(instances, view.instance_layer_shift, index * 2u + 1u);
    return Instance(bitcast<vec3f>(first.xyz), first.w, bitcast<vec2f>(second.xy), second.z, second.w);
}

fn palette_texel(address: u32) -> vec4u {
    return fetch(palettes, view.palette_layer_shift, address);
}

// `countOneBits`, which GL 3.3 lacks.
fn throng_count_bits(mask: u32) -> u32 {
    let pairs = mask - ((mask >> 1u) & 0x55555555u);
    let nibbles = (pairs & 0x33333333u) + ((pairs >> 2u) & 0x33333333u);
    return (((nibbles + (nibbles >> 4u)) & 0x0F0F0F0Fu) * 0x01010101u) >> 24u;
}

// Visits only the deltas that the vertex has and whose weight is not zero. `Vertex::set_deltas` has the layout.
fn morph(vertex: Vertex, morphs: u32) -> Shape {
    var shape = Shape(vertex.position, vertex.normal.xyz, vertex.tangent.xyz);
    var at = select(vertex.deltas, 0u, morphs == NO_MORPHS);
    while at != 0u {
        let header = fetch(deltas, character.delta_layer_shift, at);
        let word = header.x;
        var wanted = header.y & palette_texel(morphs + word / 4u)[word % 4u];
        while wanted != 0u {
            let lower_bits = ~wanted & (wanted - 1u);
            wanted &= wanted - 1u;
            let channel = word * 32u + throng_count_bits(lower_bits);
            let weight = bitcast<f32>(palette_texel(morphs + character.mask_texels + channel / 4u)[channel % 4u]);
            let address = at + 1u + 2u * throng_count_bits(header.y & lower_bits);
            let first = fetch(deltas, character.delta_layer_shift, address);
            let tangent = vec3f((vec3u(first.w) >> vec3u(0u, 10u, 20u)) & vec3u(1023u));
            shape.position += bitcast<vec3f>(first.xyz) * weight;
            shape.tangent += (tangent - 512.0) * (TANGENT_RANGE / 511.0 * weight);
            shape.normal += bitcast<vec3f>(fetch(deltas, character.delta_layer_shift, address + 1u).xyz) * weight;
        }
        at = select(0u, at + 1u + 2u * throng_count_bits(header.y), header.z != 0u);
    }
    return shape;
}

// The columns are the rows of `model_from_mesh`, so a point multiplies it from the left. `rigid_scale` is 0 for a
// palette of matrices. Twin of `PaletteFormat::matrix` in src/animation/palette.rs, which has the layouts.
fn palette_matrix(palette: u32, rigid_scale: f32, entry: u32, weight: f32) -> mat3x4f {
    // The constant says whether this shader meets matrices, and whether it meets rigid entries.
    let is_rigid = PALETTE_FORMATS.y && (!PALETTE_FORMATS.x || rigid_scale != 0.0);
    let at = palette + select(entry * 3u, entry * 3u / 2u, is_rigid);
    let first = bitcast<vec4f>(palette_texel(at));
    let second = bitcast<vec4f>(palette_texel(at + 1u));
    if PALETTE_FORMATS.x && !is_rigid {
        return mat3x4f(first * weight, second * weight, bitcast<vec4f>(palette_texel(at + 2u)) * weight);
    }
    let is_odd = (entry & 1u) != 0u;
    let rodrigues = select(first.xyz, vec3f(first.zw, second.x), is_odd);
    let translation = select(vec3f(first.w, second.xy), second.yzw, is_odd) * weight;
    let squared = dot(rodrigues, rodrigues);
    let scale = rigid_scale * weight;
    let along = rodrigues * (8.0 * scale / ((1.0 + squared) * (1.0 + squared)));
    let around = along * (0.5 - 0.5 * squared);
    let diagonal = scale - dot(along, rodrigues);
    return mat3x4f(
        vec4f(along * rodrigues.x + vec3f(diagonal, -around.z, around.y), translation.x),
        vec4f(along * rodrigues.y + vec3f(around.z, diagonal, -around.x), translation.y),
        vec4f(along * rodrigues.z + vec3f(-around.y, around.x, diagonal), translation.z),
    );
}

fn world_from_model(facing: vec2f, v: vec3f) -> vec3f {
    return vec3f(facing.y * v.x + facing.x * v.z, length(facing) * v.y, facing.y * v.z - facing.x * v.x);
}

// Normalises a vector of any length without overflow. Returns +Y if a scale of zero has left no direction.
fn unit(v: vec3f) -> vec3f {
    let longest = max(abs(v.x), max(abs(v.y), abs(v.z)));
    return normalize(select(vec3f(0.0, 1.0, 0.0), v / longest, longest > 1e-36));
}

fn tinted(vertex: Vertex, tints: u32) -> vec4f {
    let tint = vertex.material_and_flags.y % UNLIT;
    if TINTED && tint != 0u {
        return vertex.color * character.tints[(tint - 1u) * TINT_COLORS + ((tints >> (4u * (tint - 1u))) & 15u)];
    }
    return vertex.color;
}

fn deform(vertex: Vertex) -> Deformed {
    let instance = load_instance(vertex.instance);
    var shape = Shape(vertex.position, vertex.normal.xyz, vertex.tangent.xyz);
    if MORPHS {
        shape = morph(vertex, instance.morphs);
    }
    let rows = skin(vertex, instance.palette);
    // Cofactors keep a normal square to the surface under any scale.
    let cofactors = mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    let mirror = select(1.0, -1.0, dot(rows[0].xyz, cofactors[0]) < 0.0);

    var out: Deformed;
    out.offset = (instance.position - view.eye) + world_from_model(instance.facing, vec4f(shape.position, 1.0) * rows);
    out.normal = unit(world_from_model(instance.facing, shape.normal * cofactors * mirror));
    out.tangent = vec4f(unit(world_from_model(instance.facing, vec4f(shape.tangent, 0.0) * rows)), vertex.tangent.w * mirror);
    out.morphed_by = length(vec4f(shape.position - vertex.position, 0.0) * rows);
    out.color = tinted(vertex, instance.tints);
    out.uvs = vertex.uvs;
    out.material = vertex.material_and_flags.x;
    return out;
}
