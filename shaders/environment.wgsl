// What Throng's own picture has around the crowd: cascaded shadows, haze and tone mapping.
// It plugs into the crowd pass as any program's WGSL does, and the backdrop uses it too.

// Twin of `Environment` in src/render/picture/environment.rs.
struct Environment {
    light_from_offset: mat4x4f,
    // From light space to a cascade's texture coordinates and depth. A scale's `w` is its texel in metres.
    cascade_scales: array<vec4f, 4>,
    cascade_offsets: array<vec4f, 4>,
    // The view depth at which each cascade hands over to the next.
    cascade_ends: vec4f,
    // The ray through a point (x, y) of the picture is `forward + right * x + up * y`.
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
    zenith: vec3f,
    shadow_texel: f32,
    horizon: vec3f,
    exposure: f32,
    ground: vec3f,
    eye_height: f32,
    // Where the eye is over the ground's repeating pattern, in tiles.
    eye_in_tiles: vec4f,
}

@group(ENVIRONMENT_GROUP) @binding(0) var<uniform> environment: Environment;
@group(ENVIRONMENT_GROUP) @binding(1) var shadow_maps: texture_depth_2d_array;
@group(ENVIRONMENT_GROUP) @binding(2) var shadow_sampler: sampler_comparison;

// The share of the sun that reaches a point.
fn host_sunlight(offset: vec3f, normal: vec3f, is_soft: bool) -> f32 {
    if !SHADOWS {
        return 1.0;
    }
    let depth = dot(offset, environment.forward);
    let past = vec3f(depth) > environment.cascade_ends.xyz;
    let scale = select(select(select(environment.cascade_scales[0], environment.cascade_scales[1], past.x), environment.cascade_scales[2], past.y), environment.cascade_scales[3], past.z);
    let shift = select(select(select(environment.cascade_offsets[0], environment.cascade_offsets[1], past.x), environment.cascade_offsets[2], past.y), environment.cascade_offsets[3], past.z);
    let cascade = i32(past.x) + i32(past.y) + i32(past.z);

    // The normal offset: the point moves off the surface by about a texel, so that the surface does not shadow itself.
    let lifted = offset + (normal * 1.4 + environment.to_sun * 0.6) * scale.w;
    let place = (environment.light_from_offset * vec4f(lifted, 0.0)).xyz * scale.xyz + shift.xyz;
    var lit: f32;
    if is_soft {
        let step = vec2f(0.6, -0.6) * environment.shadow_texel;
        lit = textureSampleCompareLevel(shadow_maps, shadow_sampler, place.xy + step.xx, cascade, place.z);
        lit += textureSampleCompareLevel(shadow_maps, shadow_sampler, place.xy + step.xy, cascade, place.z);
        lit += textureSampleCompareLevel(shadow_maps, shadow_sampler, place.xy + step.yx, cascade, place.z);
        lit += textureSampleCompareLevel(shadow_maps, shadow_sampler, place.xy + step.yy, cascade, place.z);
        lit /= 4.0;
    } else {
        lit = textureSampleCompareLevel(shadow_maps, shadow_sampler, place.xy, cascade, place.z);
    }
    return mix(lit, 1.0, saturate((depth / environment.shadow_end - 0.8) * 5.0));
}

// Leaves colours as they are up to a knee, then rolls the brightest channel off towards white.
fn tone_map(linear: vec3f) -> vec3f {
    const KNEE = 0.7;
    let exposed = linear * environment.exposure;
    let peak = max(max(exposed.r, max(exposed.g, exposed.b)), KNEE);
    let rolled = KNEE + (1.0 - KNEE) * (peak - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let mapped = mix(vec3f(rolled), exposed * (rolled / peak), 1.0 / (1.0 + 0.2 * (peak - rolled)));
    return mix(exposed, mapped, environment.tone_mapping);
}

// Haze, then tone mapping.
fn through_haze(color: vec3f, offset: vec3f) -> vec3f {
    let depth = length(offset) * environment.haze_per_metre;
    return tone_map(mix(environment.horizon, color, 1.0 / (1.0 + depth * depth)));
}
