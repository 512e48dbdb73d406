// The characters in the main view. The host supplies `host_sunlight` and `host_output`.

struct Fragment {
    @builtin(position) @invariant clip: vec4f,
    @location(0) offset: vec3f,
    // With MSAA a pixel's centre may lie far outside a small triangle, and extrapolating there gives wild values.
    @location(1) @interpolate(perspective, centroid) normal: vec3f,
    @location(2) @interpolate(perspective, centroid) color: vec4f,
    @location(3) @interpolate(perspective, centroid) uvs: vec4f,
    @location(4) tangent: vec4f,
    @location(5) @interpolate(flat, either) material_and_flags: vec2u,
}

@vertex
fn vertex_main(vertex: Vertex) -> Fragment {
    let deformed = deform(vertex);
    var out: Fragment;
    out.clip = view.clip_from_offset * vec4f(deformed.offset, 1.0);
    out.offset = deformed.offset;
    out.normal = deformed.normal;
    out.color = deformed.color;
    out.uvs = vertex.uvs;
    out.material_and_flags = vertex.material_and_flags;
    if has_map(NORMAL) {
        out.tangent = deformed.tangent;
    }
    if VIEW != VIEW_SHADED {
        out.color = vec4f(view_color(vertex, deformed), vertex.color.a);
    }
    if STAGE == STAGE_OVERLAY {
        // Into a thin slice at the near plane: over everything, and still in order among themselves.
        out.clip.z = mix(out.clip.w, out.clip.z, 0.5);
    }
    return out;
}

@fragment
fn fragment_main(in: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let material = in.material_and_flags.x;
    let side = select(-1.0, 1.0, is_front);
    let normal = normalize(in.normal);
    let base = in.color * base_color(material, in.uvs);

    var color: vec3f;
    if VIEW == VIEW_NORMALS {
        color = srgb_to_linear(mapped_normal(in, normal) * side * 0.5 + 0.5);
    } else if VIEW != VIEW_SHADED {
        color = in.color.rgb * (0.45 + 0.55 * abs(dot(normal, normalize(in.offset))));
    } else {
        let lit = shade(in, base.rgb, normal * side, mapped_normal(in, normal) * side);
        color = host_output(select(lit, base.rgb, in.material_and_flags.y >= UNLIT), in.offset);
    }

    if STAGE == STAGE_BLEND {
        return vec4f(color, base.a);
    }
    var coverage = f32(!is_cut_out(material, base.a));
    if MASK_TAPS > 0u {
        coverage = mask_coverage(in);
    }
    if STAGE == STAGE_MASK && coverage == 0.0 {
        discard;
    }
    return vec4f(color, coverage);
}

// The share of a pixel that a masked material covers. In a mip, strands that are finer than a pixel either vanish or
// close up. So the mask is read from the top mip, at the places of a rotated grid as MSAA has them.
fn mask_coverage(in: Fragment) -> f32 {
    let material = in.material_and_flags.x;
    let gradients = mat2x4f(dpdx(in.uvs), dpdy(in.uvs));
    var place = vec2f(0.125, 0.375) * f32(MASK_TAPS > 1u);
    var covered = 0.0;
    for (var tap = 0u; tap < MASK_TAPS; tap++) {
        let uvs = in.uvs + gradients * place;
        let alpha = read_map(BASE_COLOR, base_color_page, base_color_sampler, material, uvs, vec4f(1.0), true).a;
        covered += f32(!is_cut_out(material, in.color.a * alpha));
        place = vec2f(place.y, -place.x);
    }
    return covered / f32(max(MASK_TAPS, 1u));
}

// The triangles of a distant LOD are so small that there are more fragments than vertices.
// Such a LOD has its textures painted into its vertex colours, and is lit per vertex.
struct Painted {
    @builtin(position) @invariant clip: vec4f,
    @location(0) @interpolate(perspective, centroid) color: vec3f,
}

@vertex
fn painted_vertex(lean: LeanVertex) -> Painted {
    let vertex = expand_lean_vertex(lean);
    let deformed = deform(vertex);
    let base = deformed.color.rgb;
    let metallic_roughness = vec2f(lean.weights_and_metallic.w, lean.normal_and_roughness.w);
    let to_eye = -normalize(deformed.offset);
    // A normal that points well away is that of a sheet seen from behind. Around an outline, normals point away a little.
    let normal = deformed.normal * select(1.0, -1.0, LEAN_DOUBLE_SIDED && dot(deformed.normal, to_eye) < -0.4);
    let lit = shade_surface(base, metallic_roughness, 1.0, normal, to_eye, host_sunlight(deformed.offset, normal, false));
    let color = host_output(select(lit, base, vertex.material_and_flags.y >= UNLIT), deformed.offset);
    return Painted(view.clip_from_offset * vec4f(deformed.offset, 1.0), color);
}

@fragment
fn painted_fragment(in: Painted) -> @location(0) vec4f {
    return vec4f(in.color, 1.0);
}

fn mapped_normal(in: Fragment, normal: vec3f) -> vec3f {
    if !has_map(NORMAL) {
        return normal;
    }
    let material = in.material_and_flags.x;
    // Two channels, since BC5 keeps no third.
    let slope = read_map(NORMAL, normal_page, normal_sampler, material, in.uvs, vec4f(0.5), false).xy * 2.0 - 1.0;
    let height = sqrt(max(1.0 - dot(slope, slope), 1e-4));
    let tangent = unit(in.tangent.xyz - normal * dot(normal, in.tangent.xyz));
    let bitangent = cross(normal, tangent) * sign(in.tangent.w);
    return normalize((tangent * slope.x + bitangent * slope.y) * material_texel(material, 0u).z + normal * height);
}

fn shade(in: Fragment, base: vec3f, surface_normal: vec3f, normal: vec3f) -> vec3f {
    let material = in.material_and_flags.x;
    var factors = material_texel(material, 0u);
    var emissive = material_texel(material, 1u).rgb;
    var occlusion = 1.0;
    if has_map(METAL_ROUGH) {
        let map = read_map(METAL_ROUGH, metal_rough_page, metal_rough_sampler, material, in.uvs, vec4f(1.0), false);
        factors *= vec4f(map.bg, 1.0, 1.0);
    }
    if has_map(OCCLUSION) {
        occlusion = mix(1.0, read_map(OCCLUSION, occlusion_page, occlusion_sampler, material, in.uvs, vec4f(1.0), false).r, factors.w);
    }
    if has_map(EMISSIVE) {
        emissive *= read_map(EMISSIVE, emissive_page, emissive_sampler, material, in.uvs, vec4f(1.0), false).rgb;
    }
    let sunlight = host_sunlight(in.offset, surface_normal, true);
    return shade_surface(base, factors.xy, occlusion, normal, -normalize(in.offset), sunlight) + emissive;
}

fn srgb_to_linear(encoded: vec3f) -> vec3f {
    return select(pow((encoded + 0.055) / 1.055, vec3f(2.4)), encoded / 12.92, encoded <= vec3f(0.04045));
}
