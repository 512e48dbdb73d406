//! What a program tells the crowd pass: the formats of its passes, its shading, and its light.

use glam::Vec3;
use wgpu::{BindGroupLayout, ColorTargetState, DepthStencilState, FrontFace, TextureFormat};

/// How a [`CrowdPass`](super::CrowdPass) fits into a program's own render passes.
///
/// # Your own WGSL
///
/// [`sunlight`](Self::sunlight), [`output`](Self::output) and [`shader`](Self::shader) take WGSL, which is
/// joined with Throng's into one module. Begin the names that you declare with `host` or `Host` or `HOST`:
/// Throng's never do. Bind group 1 is yours: see [`bind_group`](Self::bind_group). These items are there
/// for your code in every release:
///
/// | Item | Is |
/// |---|---|
/// | `view.eye: vec3f` | The main view's position in the world. An *offset* is a world position minus this |
/// | `view.clip_from_offset: mat4x4f` | The main view's matrix |
/// | `view.to_sun`, `view.sun`, `view.ambient_sky`, `view.ambient_ground` | The [`Light`] |
/// | `Vertex` | The input of a vertex shader, to pass on to `deform` |
/// | `deform(vertex: Vertex) -> Deformed` | Morphs, skins and places a vertex |
/// | `Deformed` | `offset: vec3f`, `normal: vec3f` and `tangent: vec4f` in world axes; linear `color: vec4f`; both sets of `uvs: vec4f`; `material: u32` |
/// | `base_color(material: u32, uvs: vec4f) -> vec4f` | The base colour map, which multiplies `color`. For fragment shaders |
/// | `is_cut_out(material: u32, alpha: f32) -> bool` | Whether the fragment must be discarded |
#[derive(Clone, Debug)]
#[must_use]
pub struct PassOptions {
    pub(super) targets: Vec<Option<ColorTargetState>>,
    pub(super) depth: DepthStencilState,
    pub(super) samples: u32,
    /// For a pass whose alpha channel nothing reads.
    pub(crate) alpha_to_coverage: bool,
    pub(super) front_face: FrontFace,
    pub(super) shadows: Option<DepthStencilState>,
    pub(super) shadow_front_face: Option<FrontFace>,
    pub(super) compress_textures: bool,
    pub(super) bind_group: Option<BindGroupLayout>,
    pub(super) sunlight: Option<String>,
    pub(super) output: Option<String>,
    pub(super) shader: Option<String>,
}

impl PassOptions {
    /// For a main pass with one `color` attachment and one sample.
    ///
    /// `depth` gives the format and the convention: `Less` for standard depth, or `Greater` for reversed.
    /// Blended surfaces use it without writing depth. Colours are written in linear light, so `color` should
    /// be an sRGB or a floating-point format, unless [`output`](Self::output) encodes them.
    pub fn new(color: TextureFormat, depth: DepthStencilState) -> Self {
        Self {
            targets: vec![Some(color.into())],
            depth,
            samples: 1,
            alpha_to_coverage: false,
            front_face: FrontFace::Ccw,
            shadows: None,
            shadow_front_face: None,
            compress_textures: false,
            bind_group: None,
            sunlight: None,
            output: None,
            shader: None,
        }
    }

    /// The main pass's samples for each pixel.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Adds the main pass's next colour attachment, as for a G-buffer. Unless your [`shader`](Self::shader)
    /// writes it, give it an empty write mask.
    pub fn extra_target(mut self, target: ColorTargetState) -> Self {
        self.targets.push(Some(target));
        self
    }

    /// The winding of front faces on screen. The default is `Ccw`; matrices that mirror the picture need `Cw`.
    pub fn front_face(self, front_face: FrontFace) -> Self {
        Self { front_face, ..self }
    }

    /// Lets the crowd draw into shadow passes: passes with this depth state, one sample and no colour attachment.
    pub fn shadows(self, depth: DepthStencilState) -> Self {
        Self { shadows: Some(depth), ..self }
    }

    /// The winding of front faces in shadow passes, where it differs from the main pass's.
    pub fn shadow_front_face(self, front_face: FrontFace) -> Self {
        Self { shadow_front_face: Some(front_face), ..self }
    }

    /// Compresses textures to BC7 and BC5, if the device has `TEXTURE_COMPRESSION_BC`.
    pub fn compress_textures(self, compress_textures: bool) -> Self {
        Self { compress_textures, ..self }
    }

    /// The layout of bind group 1, which your WGSL may read in the main pass. Set the group before drawing.
    /// Distant characters are lit per vertex, so make its entries visible to both shader stages.
    pub fn bind_group(self, layout: &BindGroupLayout) -> Self {
        Self { bind_group: Some(layout.clone()), ..self }
    }

    /// Lets the crowd receive your shadows. `wgsl` defines this function, which returns how much of the sun
    /// reaches a point, from 0 to 1:
    ///
    /// ```wgsl
    /// fn host_sunlight(offset: vec3f, normal: vec3f, is_soft: bool) -> f32
    /// ```
    ///
    /// For distant characters it runs in the vertex shader with `is_soft` false, and one sample is enough.
    pub fn sunlight(self, wgsl: impl Into<String>) -> Self {
        Self { sunlight: Some(wgsl.into()), ..self }
    }

    /// Applies your fog, exposure or tone mapping. `wgsl` defines this function, which takes a lit, linear colour
    /// and returns what is written. For distant characters it runs in the vertex shader.
    ///
    /// ```wgsl
    /// fn host_output(color: vec3f, offset: vec3f) -> vec3f
    /// ```
    pub fn output(self, wgsl: impl Into<String>) -> Self {
        Self { output: Some(wgsl.into()), ..self }
    }

    /// Replaces Throng's shading in the main pass. `wgsl` defines the entry points `host_vertex`, which takes
    /// a `Vertex`, and `host_fragment`. Blended surfaces blend the first target by the alpha that it returns.
    pub fn shader(self, wgsl: impl Into<String>) -> Self {
        Self { shader: Some(wgsl.into()), ..self }
    }
}

/// One directional light, and ambient light from above and below. Colours are linear RGB.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// The direction towards the light, in the world.
    pub to_sun: Vec3,
    /// At 1, a white surface that faces the light is white.
    pub sun: Vec3,
    /// The light on a surface that faces up.
    pub ambient_sky: Vec3,
    /// The light on a surface that faces down.
    pub ambient_ground: Vec3,
}

impl Light {
    /// A light of colour `sun`, and the same `ambient` light from every side.
    pub fn new(to_sun: Vec3, sun: Vec3, ambient: Vec3) -> Self {
        Self { to_sun, sun, ambient_sky: ambient, ambient_ground: ambient }
    }
}
