// In place of linear_skinning.wgsl, for a LOD that has dual quaternions. Twin of `blend_joints` in src/model/skinning.rs.

fn skin(vertex: Vertex, palette: u32) -> mat3x4f {
    var linear = mat3x4f();
    var real = vec4f(0.0);
    var dual = vec4f(0.0);
    var stretch = mat3x3f();
    var strongest = vec4f(0.0);
    for (var index = 0u; index < INFLUENCES; index++) {
        let weight = select(vertex.weights, vertex.more_weights, index >= 4u)[index % 4u];
        if weight <= 0.0 {
            break;
        }
        let entry = select(vertex.palette_indices, vertex.more_palette_indices, index >= 4u)[index % 4u];
        let rows = palette_matrix(palette, character.rigid_scale, entry, 1.0);
        let matrix = transpose(mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz));
        let translation = vec3f(rows[0].w, rows[1].w, rows[2].w);
        let axes = orthonormal_axes(matrix);
        var rotation = quaternion_of_axes(axes);
        strongest = select(strongest, rotation, index == 0u);
        rotation *= select(weight, -weight, dot(strongest, rotation) < 0.0);
        linear += rows * weight;
        real += rotation;
        dual += vec4f(rotation.w * translation + cross(translation, rotation.xyz), -dot(translation, rotation.xyz));
        stretch += transpose(axes) * matrix * weight;
    }
    dual /= length(real);
    real = normalize(real);
    let translation = real.w * dual.xyz - dual.w * real.xyz + cross(real.xyz, dual.xyz);
    let columns = mat4x3f(rotated_by(real, stretch[0]), rotated_by(real, stretch[1]), rotated_by(real, stretch[2]), translation);
    let dual_share = vertex.normal.w;
    return linear * (1.0 - dual_share) + transpose(columns) * dual_share;
}

fn rotated_by(rotation: vec4f, v: vec3f) -> vec3f {
    return v + 2.0 * cross(rotation.xyz, cross(rotation.xyz, v) + rotation.w * v);
}

// By Gram-Schmidt. The identity if a scale of zero has left no axes.
fn orthonormal_axes(matrix: mat3x3f) -> mat3x3f {
    let x = unit(matrix[0]);
    let z = cross(x, matrix[1]);
    if all(matrix[0] == vec3f(0.0)) || all(z == vec3f(0.0)) {
        return mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    }
    return mat3x3f(x, cross(unit(z), x), unit(z));
}

// Each candidate is the quaternion times one of its own components. The longest is the most precise.
fn quaternion_of_axes(m: mat3x3f) -> vec4f {
    let sums = vec3f(m[1].z + m[2].y, m[2].x + m[0].z, m[0].y + m[1].x);
    let differences = vec3f(m[1].z - m[2].y, m[2].x - m[0].z, m[0].y - m[1].x);
    let trace = m[0].x + m[1].y + m[2].z;
    let squares = 1.0 + vec4f(2.0 * vec3f(m[0].x, m[1].y, m[2].z) - trace, trace);
    let by_x_or_y = select(vec4f(sums.z, squares.y, sums.x, differences.y), vec4f(squares.x, sums.z, sums.y, differences.x), squares.x > squares.y);
    let by_z_or_w = select(vec4f(differences, squares.w), vec4f(sums.y, sums.x, squares.z, differences.z), squares.z > squares.w);
    return normalize(select(by_z_or_w, by_x_or_y, squares.x + squares.y > 2.0));
}
