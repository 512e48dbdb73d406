// The vertex of the draws that read no texture. Twin of `LeanVertex` in src/render/pass/lean_vertex.rs.

struct LeanVertex {
    @location(0) position: vec3f,
    @location(1) palette_indices: vec4u,
    @location(2) weights_and_metallic: vec4f,
    @location(3) normal_and_roughness: vec4f,
    @location(4) color_and_flags: vec4u,
    @location(5) deltas: u32,
    @location(11) instance: u32,
}

fn expand_lean_vertex(lean: LeanVertex) -> Vertex {
    let weights = lean.weights_and_metallic.xyz;
    let root = vec3f(lean.color_and_flags.rgb) / 255.0;
    let flags = lean.color_and_flags.w;
    var vertex: Vertex;
    vertex.position = lean.position;
    vertex.normal = vec4f(lean.normal_and_roughness.xyz, f32(flags % LEAN_UNLIT / LEAN_DUAL_STEP) / 7.0);
    vertex.color = vec4f(root * root, 1.0);
    vertex.palette_indices = lean.palette_indices;
    vertex.weights = vec4f(1.0 - weights.x - weights.y - weights.z, weights);
    vertex.deltas = lean.deltas;
    vertex.material_and_flags.y = flags % LEAN_DUAL_STEP + flags / LEAN_UNLIT * UNLIT;
    vertex.instance = lean.instance;
    return vertex;
}
