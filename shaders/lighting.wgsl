// The light that a surface sends to the eye. `sunlight` is the share of the sun that reaches it.

// glTF's metallic-roughness model: Lambert, and GGX with Schlick's Fresnel.
fn shade_surface(base: vec3f, metallic_roughness: vec2f, occlusion: f32, normal: vec3f, to_eye: vec3f, sunlight: f32) -> vec3f {
    let metallic = saturate(metallic_roughness.x);
    let roughness = clamp(metallic_roughness.y, 0.06, 1.0);
    let diffuse = base * (1.0 - metallic) * 0.96;
    let head_on = mix(vec3f(0.04), base, metallic);

    let halfway = normalize(to_eye + view.to_sun);
    let facing_eye = max(dot(normal, to_eye), 1e-3);
    let facing_sun = saturate(dot(normal, view.to_sun));
    let facing_halfway = saturate(dot(normal, halfway));
    let alpha = roughness * roughness;
    let spread = alpha / (facing_halfway * facing_halfway * (alpha * alpha - 1.0) + 1.0);
    let visibility = 0.5 / mix(2.0 * facing_sun * facing_eye, facing_sun + facing_eye, alpha);
    let fresnel = mix(head_on, vec3f(1.0), fifth_power(1.0 - saturate(dot(to_eye, halfway))));
    let sun = view.sun * facing_sun * sunlight;

    // A smooth surface mirrors a sharp horizon, and a rough one the mean of sky and ground.
    let mirrored = reflect(-to_eye, normal);
    let surroundings = ambient(vec3f(0.0, clamp(mirrored.y / max(roughness, 0.1), -1.0, 1.0), 0.0));
    let grazing = max(vec3f(1.0 - roughness), head_on);
    let reflectance = mix(head_on, grazing, fifth_power(1.0 - facing_eye)) * (1.0 - 0.4 * alpha);
    let indirect = diffuse * ambient(normal) + reflectance * surroundings * (1.0 + 0.4 * metallic);
    return (diffuse + fresnel * (spread * spread * visibility)) * sun + indirect * occlusion;
}

fn fifth_power(x: f32) -> f32 {
    return x * x * x * x * x;
}

fn ambient(direction: vec3f) -> vec3f {
    return mix(view.ambient_ground, view.ambient_sky, direction.y * 0.5 + 0.5);
}
