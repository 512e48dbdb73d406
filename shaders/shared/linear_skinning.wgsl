// Linear blend skinning. Twin of `blend_joints` in src/model/skinning.rs, for a dual share of 0.

fn skin(vertex: Vertex, palette: u32) -> mat3x4f {
    let scale = character.rigid_scale;
    var sum = palette_matrix(palette, scale, vertex.palette_indices.x, vertex.weights.x);
    if INFLUENCES > 1u && vertex.weights.y > 0.0 {
        sum += palette_matrix(palette, scale, vertex.palette_indices.y, vertex.weights.y);
    }
    if INFLUENCES > 2u && vertex.weights.z > 0.0 {
        sum += palette_matrix(palette, scale, vertex.palette_indices.z, vertex.weights.z);
        sum += palette_matrix(palette, scale, vertex.palette_indices.w, vertex.weights.w);
    }
    if INFLUENCES > 4u && vertex.more_weights.x > 0.0 {
        for (var index = 0; index < 4; index++) {
            sum += palette_matrix(palette, scale, vertex.more_palette_indices[index], vertex.more_weights[index]);
        }
    }
    return sum;
}
