// The characters' depth in a shadow view.

@vertex
fn solid_vertex(vertex: Vertex) -> @builtin(position) vec4f {
    return view.clip_from_offset * vec4f(deform(vertex).offset, 1.0);
}

@vertex
fn lean_solid_vertex(lean: LeanVertex) -> @builtin(position) vec4f {
    return view.clip_from_offset * vec4f(deform(expand_lean_vertex(lean)).offset, 1.0);
}

struct Cutout {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) alpha: f32,
    @location(2) @interpolate(flat, either) material: u32,
}

@vertex
fn cutout_vertex(vertex: Vertex) -> Cutout {
    let clip = view.clip_from_offset * vec4f(deform(vertex).offset, 1.0);
    return Cutout(clip, vertex.uvs, vertex.color.a, vertex.material_and_flags.x);
}

@fragment
fn cutout_fragment(in: Cutout) {
    // A blended surface casts a shadow where it is at least half opaque.
    if in.alpha * base_color(in.material, in.uvs).a < select(cutoff(in.material), 0.5, STAGE == STAGE_BLEND) {
        discard;
    }
}
