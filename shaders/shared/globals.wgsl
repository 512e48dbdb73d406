// What every pass knows about its view and the light. Positions are offsets from the camera.

// Twin of `Globals` in src/render/globals.rs.
struct Globals {
    clip_from_offset: mat4x4f,
    light_from_offset: mat4x4f,
    // From light space to a cascade's texture coordinates and depth. A scale's `w` is its texel in metres.
    cascade_scales: array<vec4f, 4>,
    cascade_offsets: array<vec4f, 4>,
    cascade_ends: vec4f,
    eye: vec3f,
    exposure: f32,
    // With `right` and `up`, the ray through a point of the picture.
    forward: vec3f,
    shadow_end: f32,
    right: vec3f,
    haze_per_metre: f32,
    up: vec3f,
    // The height of the horizon in the picture, from -1 to 1.
    horizon_line: f32,
    to_sun: vec3f,
    clouds: f32,
    sun: vec3f,
    tone_mapping: f32,
    ambient_sky: vec3f,
    tile: f32,
    ambient_ground: vec3f,
    shadow_texel: f32,
    zenith: vec3f,
    instance_layer_shift: u32,
    horizon: vec3f,
    palette_layer_shift: u32,
    ground: vec3f,
    padding: f32,
    // Where the eye is over the ground's repeating pattern, in tiles.
    eye_in_tiles: vec4f,
}

@group(0) @binding(0) var<uniform> globals: Globals;

// A data texture is one long array of texels, in rows and then in layers of `1 << layer_shift` rows.
fn fetch(data: texture_2d_array<u32>, layer_shift: u32, address: u32) -> vec4u {
    let row = address / ROW_TEXELS;
    return textureLoad(data, vec2u(address % ROW_TEXELS, row & ((1u << layer_shift) - 1u)), row >> layer_shift, 0);
}
