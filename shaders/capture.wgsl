// Deformed vertices as pixels, one each, so that they can be read back.

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat, either) offset: vec3f,
    @location(1) @interpolate(flat, either) normal: vec3f,
}

struct Pixels {
    @location(0) offset: vec4u,
    @location(1) normal: vec4u,
}

@vertex
fn vertex_main(vertex: Vertex, @builtin(vertex_index) index: u32) -> Point {
    let deformed = deform(vertex);
    let place = (vec2f(vec2u(index % CAPTURE_SIDE, index / CAPTURE_SIDE)) + 0.5) / f32(CAPTURE_SIDE);
    return Point(vec4f(place.x * 2.0 - 1.0, 1.0 - place.y * 2.0, 0.5, 1.0), deformed.offset, deformed.normal);
}

@fragment
fn fragment_main(in: Point) -> Pixels {
    return Pixels(bitcast<vec4u>(vec4f(in.offset, 0.0)), bitcast<vec4u>(vec4f(in.normal, 0.0)));
}
