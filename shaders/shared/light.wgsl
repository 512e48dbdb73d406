// From a lit point to a pixel: shadow, ambient light, haze and tone mapping.

@group(1) @binding(0) var shadow_maps: texture_depth_2d_array;
@group(1) @binding(1) var shadow_sampler: sampler_comparison;

// The share of the sun that reaches a point.
fn sunlight(offset: vec3f, normal: vec3f, is_soft: bool) -> f32 {
    if !SHADOWS {
        return 1.0;
    }
    let depth = dot(offset, globals.forward);
    let past = vec3f(depth) > globals.cascade_ends.xyz;
    let scale = select(select(select(globals.cascade_scales[0], globals.cascade_scales[1], past.x), globals.cascade_scales[2], past.y), globals.cascade_scales[3], past.z);
    let shift = select(select(select(globals.cascade_offsets[0], globals.cascade_offsets[1], past.x), globals.cascade_offsets[2], past.y), globals.cascade_offsets[3], past.z);
    let cascade = i32(past.x) + i32(past.y) + i32(past.z);

    // Moved off the surface by about a texel, so that the surface does not shadow itself.
    let lifted = offset + (normal * 1.4 + globals.to_sun * 0.6) * scale.w;
    let place = (globals.light_from_offset * vec4f(lifted, 0.0)).xyz * scale.xyz + shift.xyz;
    var lit: f32;
    if is_soft {
        let step = vec2f(0.6, -0.6) * globals.shadow_texel;
        lit = textureSampleCompareLevel(shadow_maps, shadow_sampler, place.xy + step.xx, cascade, place.z);
        lit += textureSampleCompareLevel(shadow_maps, shadow_sampler, place.xy + step.xy, cascade, place.z);
        lit += textureSampleCompareLevel(shadow_maps, shadow_sampler, place.xy + step.yx, cascade, place.z);
        lit += textureSampleCompareLevel(shadow_maps, shadow_sampler, place.xy + step.yy, cascade, place.z);
        lit /= 4.0;
    } else {
        lit = textureSampleCompareLevel(shadow_maps, shadow_sampler, place.xy, cascade, place.z);
    }
    return mix(lit, 1.0, saturate((depth / globals.shadow_end - 0.8) * 5.0));
}

fn ambient(direction: vec3f) -> vec3f {
    return mix(globals.ambient_ground, globals.ambient_sky, direction.y * 0.5 + 0.5);
}

// Leaves colours as they are up to a knee, then rolls the brightest channel off towards white.
fn tone_map(linear: vec3f) -> vec3f {
    const KNEE = 0.7;
    let exposed = linear * globals.exposure;
    let peak = max(max(exposed.r, max(exposed.g, exposed.b)), KNEE);
    let rolled = KNEE + (1.0 - KNEE) * (peak - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let mapped = mix(vec3f(rolled), exposed * (rolled / peak), 1.0 / (1.0 + 0.2 * (peak - rolled)));
    return mix(exposed, mapped, globals.tone_mapping);
}

fn through_haze(color: vec3f, offset: vec3f) -> vec3f {
    let depth = length(offset) * globals.haze_per_metre;
    return tone_map(mix(globals.horizon, color, 1.0 / (1.0 + depth * depth)));
}
