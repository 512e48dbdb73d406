// Where to find how far one mesh reaches in a pose. Twin of `MeshReach` in src/render/pass/occlusion/bounds.rs.
struct MeshReach {
    // Its range of `boxes`.
    first_box: u32,
    end_box: u32,
    morph_channels: u32,
    // As `palette_matrix` takes it.
    rigid_scale: f32,
}
