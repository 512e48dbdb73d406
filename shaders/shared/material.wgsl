// A material's numbers and maps. `material_table` in src/render/pass/asset.rs writes the table.

@group(3) @binding(0) var base_color_page: texture_2d<f32>;
@group(3) @binding(1) var base_color_sampler: sampler;
@group(3) @binding(2) var normal_page: texture_2d<f32>;
@group(3) @binding(3) var normal_sampler: sampler;
@group(3) @binding(4) var metal_rough_page: texture_2d<f32>;
@group(3) @binding(5) var metal_rough_sampler: sampler;
@group(3) @binding(6) var occlusion_page: texture_2d<f32>;
@group(3) @binding(7) var occlusion_sampler: sampler;
@group(3) @binding(8) var emissive_page: texture_2d<f32>;
@group(3) @binding(9) var emissive_sampler: sampler;

const BASE_COLOR = 0u;
const NORMAL = 1u;
const METAL_ROUGH = 2u;
const OCCLUSION = 3u;
const EMISSIVE = 4u;

fn material_texel(material: u32, index: u32) -> vec4f {
    return bitcast<vec4f>(fetch(table, character.table_layer_shift, material * MATERIAL_TEXELS + index));
}

fn has_map(kind: u32) -> bool {
    return (MAPS & (1u << kind)) != 0u;
}

// Modes are 0 to repeat, 1 to clamp and 2 to mirror.
fn wrap(uv: vec2f, modes: vec2u) -> vec2f {
    let mirrored = 1.0 - abs(1.0 - 2.0 * fract(uv / 2.0));
    return select(select(fract(uv), saturate(uv), modes == vec2u(1u)), mirrored, modes == vec2u(2u));
}

// With `is_sharp`, it reads the top mip at any distance.
fn read_map(kind: u32, page: texture_2d<f32>, page_sampler: sampler, material: u32, uvs: vec4f, absent: vec4f, is_sharp: bool) -> vec4f {
    let linear = material_texel(material, 2u + kind * 3u);
    let rest = material_texel(material, 3u + kind * 3u);
    let flags = u32(rest.z);
    let uv = mat2x2f(linear.xy, linear.zw) * select(uvs.xy, uvs.zw, (flags & 2u) != 0u) + rest.xy;
    var value: vec4f;
    if (PACKED & (1u << kind)) != 0u {
        // Gradients come from before the wrap, or its jump would pick the smallest mip along a seam.
        let rectangle = material_texel(material, 4u + kind * 3u);
        let along_x = select(dpdx(uv) * rectangle.zw, vec2f(0.0), is_sharp);
        let along_y = select(dpdy(uv) * rectangle.zw, vec2f(0.0), is_sharp);
        let place = rectangle.xy + wrap(uv, (vec2u(flags) >> vec2u(2u, 4u)) & vec2u(3u)) * rectangle.zw;
        let size = vec2f(textureDimensions(page));
        let is_nearest = (flags & 64u) != 0u && max(length(along_x * size), length(along_y * size)) < 1.0;
        value = textureSampleGrad(page, page_sampler, select(place, (floor(place * size) + 0.5) / size, is_nearest), along_x, along_y);
    } else if is_sharp {
        value = textureSampleLevel(page, page_sampler, uv, 0.0);
    } else {
        value = textureSample(page, page_sampler, uv);
    }
    return select(absent, value, (flags & 1u) != 0u);
}

fn base_color(material: u32, uvs: vec4f) -> vec4f {
    if has_map(BASE_COLOR) {
        return read_map(BASE_COLOR, base_color_page, base_color_sampler, material, uvs, vec4f(1.0), false);
    }
    return vec4f(1.0);
}

// The alpha below which a fragment is not solid.
fn cutoff(material: u32) -> f32 {
    return material_texel(material, 1u).w;
}

// Whether this draw must discard a fragment: in a masked material, or in the solid pass of a blended one.
fn is_cut_out(material: u32, alpha: f32) -> bool {
    return STAGE == STAGE_MASK && alpha < cutoff(material);
}
