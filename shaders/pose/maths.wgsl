// Quaternions and affine matrices. Twins of those in src/animation/lanes.rs, with the same degenerate cases.

// The columns are the rows of an affine matrix, as in a palette, so a point multiplies it from the left.
alias Affine = mat3x4f;

const IDENTITY = Affine(1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0);

// The matrix that applies `b`, then `a`.
fn compose(a: Affine, b: Affine) -> Affine {
    return Affine(
        b * a[0].xyz + vec4f(0.0, 0.0, 0.0, a[0].w),
        b * a[1].xyz + vec4f(0.0, 0.0, 0.0, a[1].w),
        b * a[2].xyz + vec4f(0.0, 0.0, 0.0, a[2].w),
    );
}

fn translation_of(matrix: Affine) -> vec3f {
    return vec3f(matrix[0].w, matrix[1].w, matrix[2].w);
}

// Gives zero where the matrix is singular.
fn inverse_transform_vector(matrix: Affine, v: vec3f) -> vec3f {
    let x = matrix[0].xyz;
    let y = matrix[1].xyz;
    let z = matrix[2].xyz;
    let volume = dot(x, cross(y, z));
    return (cross(y, z) * v.x + cross(z, x) * v.y + cross(x, y) * v.z) * select(volume, 1.0 / volume, abs(volume) > 1e-30);
}

fn inverse_transform_point(matrix: Affine, point: vec3f) -> vec3f {
    return inverse_transform_vector(matrix, point - translation_of(matrix));
}

// `q` may have any length.
fn to_affine(q: vec4f, translation: vec3f, scale: vec3f) -> Affine {
    let twice = q.xyz * (2.0 / dot(q, q));
    let squares = q.xyz * twice;
    let by_w = q.w * twice;
    let xy = q.x * twice.y;
    let xz = q.x * twice.z;
    let yz = q.y * twice.z;
    return Affine(
        vec4f(vec3f(1.0 - squares.y - squares.z, xy - by_w.z, xz + by_w.y) * scale, translation.x),
        vec4f(vec3f(xy + by_w.z, 1.0 - squares.x - squares.z, yz - by_w.x) * scale, translation.y),
        vec4f(vec3f(xz - by_w.y, yz + by_w.x, 1.0 - squares.x - squares.y) * scale, translation.z),
    );
}

// The rotation of a matrix without scale, in the form that a rigid palette entry has.
fn to_rodrigues(m: Affine) -> vec3f {
    // Each candidate is the quaternion times four times one of its own components. The largest is the most precise.
    let squares = 1.0 + vec4f(1.0, -1.0, -1.0, 1.0) * m[0].x + vec4f(-1.0, 1.0, -1.0, 1.0) * m[1].y + vec4f(-1.0, -1.0, 1.0, 1.0) * m[2].z;
    let sums = vec3f(m[2].y + m[1].z, m[0].z + m[2].x, m[1].x + m[0].y);
    let differences = vec3f(m[2].y - m[1].z, m[0].z - m[2].x, m[1].x - m[0].y);
    let x_or_y = select(vec4f(sums.z, squares.y, sums.x, differences.y), vec4f(squares.x, sums.z, sums.y, differences.x), squares.x > squares.y);
    let z_or_w = select(vec4f(differences, squares.w), vec4f(sums.y, sums.x, squares.z, differences.z), squares.z > squares.w);
    let q = select(z_or_w, x_or_y, max(squares.x, squares.y) > max(squares.z, squares.w));
    return q.xyz / (q.w + select(length(q), -length(q), q.w < 0.0));
}

fn normalize_or_zero(v: vec3f) -> vec3f {
    return v / max(length(v), 1e-18);
}

// The component of `v` that is perpendicular to the unit vector `axis`.
fn reject_from(v: vec3f, axis: vec3f) -> vec3f {
    return v - axis * dot(v, axis);
}

fn quaternion_product(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(b.xyz * a.w + a.xyz * b.w + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

// `q` must have unit length.
fn rotate_vector(q: vec4f, v: vec3f) -> vec3f {
    let twice = 2.0 * cross(q.xyz, v);
    return v + twice * q.w + cross(q.xyz, twice);
}

// The shortest rotation between two unit vectors. Opposite vectors give the identity.
fn arc(start: vec3f, end: vec3f) -> vec4f {
    return normalize(vec4f(cross(start, end), max(dot(start, end) + 1.0, 1e-9)));
}
