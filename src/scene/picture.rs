//! `[camera]`, `[render]` and `[shortcuts]`: how a scene is shown.

use serde::{Deserialize, Serialize};

use super::forms::{Color, Numbers, Toggle, whole};

/// Declares a table whose every key has a default.
macro_rules! settings {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $key:ident: $type:ty = $default:expr,)* }) => {
        #[derive(Clone, Debug, Deserialize)]
        #[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        $(#[$meta])*
        pub struct $name {
            $($(#[$doc])* pub $key: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

settings!(CameraSpec {
    position: Option<Numbers<3>> = None,
    /// Default: the middle of the crowd.
    look_at: Option<Numbers<3>> = None,
    /// The vertical field of view.
    fov: f32 = 45.0,
    /// Places that the camera glides through, after `position` at time 0.
    path: Vec<Waypoint> = Vec::new(),
});

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Waypoint {
    /// Seconds from the start of the scene.
    pub time: f32,
    pub position: Numbers<3>,
    /// Default: that of the previous waypoint.
    pub look_at: Option<Numbers<3>>,
}

settings!(RenderSpec {
    /// Samples a pixel: 1, 2, 4 or 8.
    #[serde(deserialize_with = "whole")]
    msaa: u32 = 4,
    /// The error that shortcuts may cause, in pixels.
    quality: f32 = 0.55,
    /// Milliseconds a frame. While frames take longer, `quality` is coarsened.
    budget_ms: Option<f32> = None,
    /// Pack each character's textures so that its parts share one binding.
    atlas: bool = true,
    /// Draw a crowd of few outfits with one merged mesh each.
    merge: bool = true,
    /// BC7 and BC5 textures, where the adapter has them.
    compress_textures: bool = false,
    exposure: f32 = 1.0,
    tone_mapping: bool = true,
    sun: Toggle<SunSpec> = Toggle::default(),
    shadows: Toggle<ShadowSpec> = Toggle::default(),
    ambient: Toggle<AmbientSpec> = Toggle::default(),
    sky: Toggle<SkySpec> = Toggle::default(),
    haze: Toggle<HazeSpec> = Toggle::default(),
    ground: Toggle<GroundSpec> = Toggle::default(),
});

settings!(
    #[derive(Copy)]
    SunSpec {
        /// The sun's direction, in degrees from +Z towards +X.
        azimuth: f32 = 48.0,
        /// Degrees above the horizon.
        elevation: f32 = 40.0,
        color: Color = Color(0xfff0dc),
        /// At 1, a white surface that faces the sun appears white.
        intensity: f32 = 1.0,
    }
);

settings!(#[derive(Copy)] ShadowSpec {
    /// 1 to 4.
    #[serde(deserialize_with = "whole")]
    cascades: u32 = 4,
    /// Texels along a cascade's side.
    #[serde(deserialize_with = "whole")]
    resolution: u32 = 2048,
    /// How far from the camera shadows reach. Default: to where a character is eight pixels tall.
    distance: Option<f32> = None,
});

settings!(
    #[derive(Copy)]
    AmbientSpec {
        /// The light from above.
        sky: Color = Color(0xc4d8ff),
        /// The light from below.
        ground: Color = Color(0xc2b09c),
        intensity: f32 = 0.55,
    }
);

settings!(
    #[derive(Copy)]
    SkySpec {
        zenith: Color = Color(0x4b8ee0),
        /// Also the colour of the haze.
        horizon: Color = Color(0xdbe8f4),
        /// The fraction of the sky that clouds cover, 0 to 1.
        clouds: f32 = 0.4,
    }
);

settings!(#[derive(Copy)] HazeSpec {
    /// The distance at which haze hides half of what is behind it. Default: from the size of the view.
    distance: Option<f32> = None,
});

settings!(#[derive(Copy)] GroundSpec {
    color: Color = Color(0xbdb2a3),
    /// The side of a paving stone. Default: about half a character's height.
    tile: Option<f32> = None,
});

settings!(
    #[derive(Copy, PartialEq, Eq, Serialize)]
    Shortcuts {
        /// Skip characters that neither the camera nor a shadow shows.
        cull: bool = true,
        /// Fewer triangles, influences, joints and morphs with distance.
        lod: bool = true,
        /// Pose distant characters every second or fourth frame.
        throttle: bool = true,
        /// Let the farthest characters share palettes that are baked once for each clip.
        share: bool = true,
        /// Skip parts that nearer characters hide. It needs `cull`, and changes no pixel.
        occlusion: bool = true,
    }
);

impl Shortcuts {
    pub const NONE: Self = Self { cull: false, lod: false, throttle: false, share: false, occlusion: false };

    /// Occlusion culling also drops what is out of view, so it is off wherever `cull` is.
    pub fn culls_occluded(self) -> bool {
        self.cull && self.occlusion
    }
}
