// Where to find how far one mesh reaches in a pose. Twin of `MeshReach` in src/render/pass/occlusion/bounds.rs.
struct MeshReach {
    // Its range of `boxes`.
    first_box: u32,
    end_box: u32,
    // The texels of a pose's morph weights, counted from its morph address.
    first_weights: u32,
    end_weights: u32,
}
