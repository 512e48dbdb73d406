// The sky and the ground: two rectangles that meet at the horizon, behind everything else.

struct Ray {
    @builtin(position) clip: vec4f,
    @location(0) direction: vec3f,
}

// The first four vertices are above the horizon, and the next four below it.
@vertex
fn vertex_main(@builtin(vertex_index) index: u32) -> Ray {
    let corner = index % 4u;
    let edge = select(1.0, -1.0, index >= 4u);
    let place = vec2f(f32(corner % 2u) * 2.0 - 1.0, select(environment.horizon_line, edge, corner >= 2u));
    return Ray(vec4f(place, 0.0, 1.0), environment.forward + environment.right * place.x + environment.up * place.y);
}

// From 0 to 1, and the same every `GROUND_PERIOD` cells.
fn hash(cell: vec2f) -> f32 {
    let wrapped = bitcast<vec2u>(vec2i(cell)) % vec2u(GROUND_PERIOD);
    var bits = (wrapped.x * 0x9E3779B1u) ^ (wrapped.y * 0x85EBCA77u);
    bits = (bits ^ (bits >> 15u)) * 0x2C1B3C6Du;
    return f32((bits ^ (bits >> 13u)) & 0xFFFFu) / 65535.0;
}

fn noise(place: vec2f) -> f32 {
    let cell = floor(place);
    let t = smoothstep(vec2f(0.0), vec2f(1.0), place - cell);
    let near = mix(hash(cell), hash(cell + vec2f(1.0, 0.0)), t.x);
    return mix(near, mix(hash(cell + vec2f(0.0, 1.0)), hash(cell + 1.0), t.x), t.y);
}

@fragment
fn sky(in: Ray) -> @location(0) vec4f {
    let direction = normalize(in.direction);
    let height = max(direction.y, 0.0);
    var color = mix(environment.horizon, environment.zenith, 1.0 - exp2(-7.0 * height));

    let place = direction.xz / (height + 0.12) * 1.4 + 40.0;
    let density = noise(place) * 0.55 + noise(place * 2.3) * 0.27 + noise(place * 5.1) * 0.12 + noise(place * 11.0) * 0.06;
    let above_edge = density - (0.95 - environment.clouds * 0.95);
    let cloud = mix(vec3f(1.25), environment.horizon, saturate(above_edge * 3.0));
    color = mix(color, cloud, smoothstep(0.0, 0.14, above_edge) * smoothstep(0.01, 0.12, height));

    let from_sun = 1.0 - dot(direction, environment.to_sun);
    color += environment.sun * (0.0006 / (from_sun + 0.0002)) * saturate(height * 20.0);
    return vec4f(tone_map(color), 1.0);
}

// The share of a pixel, `footprint` wide, that lines of `width` at every whole number cover.
fn lines(place: vec2f, footprint: vec2f, width: f32) -> f32 {
    let start = place + (width - footprint) / 2.0;
    let end = start + footprint;
    let covered = (floor(end) - floor(start)) * width + min(fract(end), vec2f(width)) - min(fract(start), vec2f(width));
    let shares = saturate(covered / footprint);
    return shares.x + shares.y - shares.x * shares.y;
}

@fragment
fn ground(in: Ray) -> @location(0) vec4f {
    let offset = in.direction * (environment.eye_height / max(-in.direction.y, 1e-6));
    let place = environment.eye_in_tiles.xy + offset.xz / environment.tile;
    let footprint = max(fwidth(place), vec2f(1e-3));
    // Detail that is finer than a pixel fades to its mean.
    let detail = saturate(1.5 - 1.5 * max(footprint.x, footprint.y));

    let stone = (hash(floor(place)) - 0.5) * detail;
    var albedo = environment.ground * (1.0 + stone * vec3f(0.16, 0.15, 0.13));
    albedo *= mix(vec3f(1.0), vec3f(0.80, 0.74, 0.72), lines((place - 0.5) / 8.0, footprint / 8.0, 1.0 / 8.0));
    albedo *= 1.0 - 0.35 * lines(place, footprint, 0.025);

    let sun = environment.sun * environment.to_sun.y * host_sunlight(offset, vec3f(0.0), true);
    return vec4f(through_haze(albedo * (sun + environment.ambient_sky), offset), 1.0);
}
