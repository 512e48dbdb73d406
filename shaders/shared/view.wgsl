// The view that the crowd is drawn in, and its light. Positions are offsets from the main view's eye.

// Twin of `ViewUniforms` in src/render/pass/frame_data.rs.
struct ViewUniforms {
    // Of the main view or of one shadow view.
    clip_from_offset: mat4x4f,
    // In the world.
    eye: vec3f,
    instance_layer_shift: u32,
    to_sun: vec3f,
    palette_layer_shift: u32,
    sun: vec3f,
    padding_0: f32,
    ambient_sky: vec3f,
    padding_1: f32,
    ambient_ground: vec3f,
    padding_2: f32,
}

@group(0) @binding(0) var<uniform> view: ViewUniforms;

// A data texture is one long array of texels, in rows and then in layers of `1 << layer_shift` rows.
fn fetch(data: texture_2d_array<u32>, layer_shift: u32, address: u32) -> vec4u {
    let row = address / ROW_TEXELS;
    return textureLoad(data, vec2u(address % ROW_TEXELS, row & ((1u << layer_shift) - 1u)), row >> layer_shift, 0);
}
