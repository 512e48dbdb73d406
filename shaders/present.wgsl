// Copies the picture to the window, pixel for pixel.

@group(0) @binding(0) var picture: texture_2d<f32>;

// One triangle that covers the window.
@vertex
fn vertex_main(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(select(-1.0, 3.0, corner == 1u), select(-1.0, 3.0, corner == 2u), 0.0, 1.0);
}

fn light_at(pixel: vec4f) -> vec3f {
    return textureLoad(picture, vec2u(pixel.xy), 0).rgb;
}

// For a surface that encodes sRGB itself.
@fragment
fn fragment_linear(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(light_at(pixel), 1.0);
}

// For one that stores what it is given.
@fragment
fn fragment_encoded(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let light = light_at(pixel);
    let curve = 1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055;
    return vec4f(select(curve, light * 12.92, light <= vec3f(0.0031308)), 1.0);
}
