//! What a frame is prepared for: a main view, and the shadow views that go with it.
//!
//! Everything here is in *offset space*: the world, moved so that the eye is at the origin. That keeps
//! precision far from the world's own origin.

use glam::{DMat4, Mat4, Vec3, Vec4};

use super::Camera;
use super::cascades::{Cascade, CascadeSettings, fit_cascades};
use crate::error::{Error, ErrorKind};

pub const MAX_SHADOW_VIEWS: usize = 4;
/// The main view is view 0, and the shadow views follow.
pub const MAX_VIEWS: usize = 1 + MAX_SHADOW_VIEWS;

/// A program's own camera and shadow maps, as matrices. [`Engine::set_view`](crate::Engine::set_view) takes it.
///
/// Projections may be perspective or orthographic, with depth in either direction and with or without a far
/// plane. The world is in metres.
#[derive(Clone, Debug)]
pub struct View {
    /// In the world.
    pub(crate) eye: Vec3,
    pub(crate) clip_from_offset: Mat4,
    pub(super) frustum: Frustum,
    pub(super) pixel_size: PixelSize,
    /// The shadow views that Throng fitted to a [`Camera`].
    pub(crate) cascades: Vec<Cascade>,
    /// The direction of the cascades' light.
    pub(super) to_sun: Vec3,
    /// The height of the lowest surface that their shadows fall on.
    pub(super) floor: f32,
    /// The shadow views that a program gave. They are numbered after the cascades.
    pub(super) shadow_maps: Vec<ShadowMap>,
}

/// Planes with outward unit normals: a point `p` lies `plane.dot(p.extend(1.0))` metres outside a plane.
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    /// Right, left, top and bottom.
    pub sides: [Vec4; 4],
    /// The two ends, in either order. An end at infinity is all zeros, so nothing is outside it.
    pub ends: [Vec4; 2],
}

/// How much of the world one pixel covers.
#[derive(Clone, Copy, Debug)]
pub enum PixelSize {
    /// A metre covers this many pixels at a distance of one metre.
    Perspective {
        focal_pixels: f32,
    },
    Orthographic {
        metres: f32,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct ShadowMap {
    pub clip_from_offset: Mat4,
    pub frustum: Frustum,
    /// The side of a texel in metres. 0 for a perspective light, whose texels have no one size.
    pub texel: f32,
}

impl View {
    /// A main view that is drawn at `size` pixels, as width and height. The size decides levels of detail.
    ///
    /// Fails if a matrix has no inverse, or if a side is 0.
    pub fn new(view_from_world: Mat4, clip_from_view: Mat4, size: [u32; 2]) -> Result<Self, Error> {
        check_matrix("view_from_world", view_from_world)?;
        check_matrix("clip_from_view", clip_from_view)?;
        check_size(size)?;
        let view_from_world = view_from_world.as_dmat4();
        let eye = view_from_world.inverse().w_axis.truncate().as_vec3();
        let clip_from_offset = from_offset(clip_from_view.as_dmat4() * view_from_world, eye);
        Ok(Self {
            eye,
            clip_from_offset,
            frustum: Frustum::of(clip_from_offset),
            pixel_size: PixelSize::of(clip_from_offset, size),
            cascades: Vec::new(),
            to_sun: Vec3::Y,
            floor: 0.0,
            shadow_maps: Vec::new(),
        })
    }

    /// Adds a shadow view: a light's map of `size` texels. Shadow views are numbered from 0 as they are added.
    ///
    /// The frame then also holds the characters that only this light sees, whatever their depth. Under an
    /// orthographic light, casters use the coarsest LOD that stays within 1.4 texels of the full mesh.
    ///
    /// Fails if the matrix has no inverse, if a side is 0, or past four shadow views.
    pub fn with_shadow(mut self, clip_from_world: Mat4, size: [u32; 2]) -> Result<Self, Error> {
        check_matrix("clip_from_world", clip_from_world)?;
        check_size(size)?;
        if self.shadow_views().count() == MAX_SHADOW_VIEWS {
            let cause = format!("a view has at most {MAX_SHADOW_VIEWS} shadow views");
            return Err(Error::new(ErrorKind::LimitExceeded, cause));
        }
        let clip_from_offset = from_offset(clip_from_world.as_dmat4(), self.eye);
        let texel = match PixelSize::of(clip_from_offset, size) {
            PixelSize::Orthographic { metres } => metres,
            PixelSize::Perspective { .. } => 0.0,
        };
        // No ends, since a shadow pass may clamp depth to keep the casters in front of its near plane.
        let frustum = Frustum { ends: [Vec4::ZERO; 2], ..Frustum::of(clip_from_offset) };
        self.shadow_maps.push(ShadowMap { clip_from_offset, frustum, texel });
        Ok(self)
    }

    /// Throng's own camera, with cascades fitted to it.
    pub(crate) fn of_camera(camera: &Camera, size: [u32; 2], shadows: Option<&CascadeSettings>) -> Self {
        let axes = camera.axes();
        let slopes = camera.slopes(size);
        let forward = -axes.z_axis;
        let edges = [
            (axes.x_axis, slopes.x),
            (-axes.x_axis, slopes.x),
            (axes.y_axis, slopes.y),
            (-axes.y_axis, slopes.y),
        ];
        let sides = edges.map(|(across, slope)| (across - forward * slope).normalize().extend(0.0));
        Self {
            eye: camera.position,
            clip_from_offset: camera.clip_from_offset(size),
            frustum: Frustum { sides, ends: [(-forward).extend(0.0), Vec4::ZERO] },
            pixel_size: PixelSize::Perspective { focal_pixels: camera.focal_pixels(size) },
            cascades: shadows.map(|shadows| fit_cascades(camera, size, shadows)).unwrap_or_default(),
            to_sun: shadows.map_or(Vec3::Y, |shadows| shadows.to_sun),
            floor: shadows.map_or(0.0, |shadows| shadows.floor),
            shadow_maps: Vec::new(),
        }
    }

    /// For each shadow view, its `clip_from_offset` and the side of its texels in metres.
    pub(crate) fn shadow_views(&self) -> impl Iterator<Item = (Mat4, f32)> {
        let cascades = self.cascades.iter().map(|cascade| (cascade.clip_from_offset, cascade.texel));
        cascades.chain(self.shadow_maps.iter().map(|map| (map.clip_from_offset, map.texel)))
    }

    /// A bit for each view that may see something of a box in the world. Depth plays no part.
    pub(crate) fn views_of_box(&self, [min, max]: [Vec3; 2]) -> u32 {
        let (center, half) = (min.midpoint(max) - self.eye, (max - min) / 2.0);
        let frusta =
            [self.frustum].into_iter().chain(self.shadow_views().map(|(matrix, _)| Frustum::of(matrix)));
        let is_within = |plane: &Vec4| plane.dot(center.extend(1.0)) <= plane.truncate().abs().dot(half);
        frusta.enumerate().map(|(view, frustum)| u32::from(frustum.sides.iter().all(is_within)) << view).sum()
    }
}

impl Frustum {
    /// Gribb and Hartmann, "Fast Extraction of Viewing Frustum Planes from the World-View-Projection Matrix" (2001).
    fn of(clip_from_offset: Mat4) -> Self {
        let w = clip_from_offset.row(3);
        let plane = |row: Vec4| Some((row - w) / (row - w).truncate().length()).filter(|it| it.is_finite());
        let planes = |axis: usize| {
            [1.0, -1.0].map(|sign| plane(clip_from_offset.row(axis) * sign).unwrap_or_default())
        };
        let [[right, left], [top, bottom]] = [planes(0), planes(1)];
        // Depth from -w to w holds every convention's range.
        Self { sides: [right, left, top, bottom], ends: planes(2) }
    }
}

impl PixelSize {
    /// The smaller of a pixel's width and height.
    fn of(clip_from_offset: Mat4, size: [u32; 2]) -> Self {
        let along_view = clip_from_offset.row(3).truncate();
        let forward = along_view.normalize_or_zero();
        let pixels_per_metre = [0, 1].map(|axis| {
            // An off-centre projection shears along the view, which does not change a pixel's size.
            let across = clip_from_offset.row(axis).truncate().reject_from_normalized(forward);
            across.length() * size[axis] as f32 / 2.0
        });
        let pixels_per_metre = pixels_per_metre[0].max(pixels_per_metre[1]);
        if forward == Vec3::ZERO {
            Self::Orthographic { metres: clip_from_offset.w_axis.w.abs() / pixels_per_metre }
        } else {
            Self::Perspective { focal_pixels: pixels_per_metre / along_view.length() }
        }
    }
}

/// In double precision, since the eye's translation cancels most of the matrix's own.
fn from_offset(clip_from_world: DMat4, eye: Vec3) -> Mat4 {
    (clip_from_world * DMat4::from_translation(eye.as_dvec3())).as_mat4()
}

fn check_matrix(name: &str, matrix: Mat4) -> Result<(), Error> {
    if matrix.as_dmat4().inverse().as_mat4().is_finite() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::InvalidArgument, format!("`{name}` has no inverse: {matrix}")))
}

fn check_size(size: [u32; 2]) -> Result<(), Error> {
    if size.contains(&0) {
        return Err(Error::new(ErrorKind::InvalidArgument, "a view needs at least one pixel"));
    }
    Ok(())
}
