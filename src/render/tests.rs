//! The shaders, checked without a GPU.

use std::mem::offset_of;

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use super::character::Constants;
use super::globals::Globals;
use super::shaders::{Shader, Stage, Variant};
use crate::frame::Instance;

fn compile(shader: Shader, variant: Variant) -> (naga::Module, ModuleInfo) {
    let source = shader.source(variant);
    let module = naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module);
    let info = info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    (module, info)
}

#[test]
fn every_shader_translates_to_hlsl_and_msl() {
    let least = Variant { influences: 1, painted: true, ..Variant::default() };
    let most = |stage, view| Variant {
        stage,
        view,
        influences: 8,
        morphs: true,
        tinted: true,
        maps: 0b11111,
        packed: 0b00111,
        shadows: true,
        ..Variant::default()
    };
    let variants = [least, most(Stage::Mask, 0), most(Stage::Blend, 1), most(Stage::Overlay, 5)];
    for shader in [Shader::Skin, Shader::Shadow, Shader::Backdrop, Shader::Capture] {
        for variant in variants {
            let (module, info) = compile(shader, variant);
            let (mut text, options, pipeline) = (String::new(), hlsl::Options::default(), Default::default());
            let written =
                hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).unwrap();
            assert!(written.entry_point_names.iter().all(Result::is_ok), "{shader:?} as HLSL");

            let options = msl::Options { lang_version: (2, 1), ..Default::default() };
            let (_, written) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
            assert!(written.entry_point_names.iter().all(Result::is_ok), "{shader:?} as MSL");
        }
    }
}

#[test]
fn structs_lie_in_memory_as_their_twins_do() {
    let (module, _) = compile(Shader::Skin, Variant::default());
    macro_rules! assert_twins {
        ($name:ident: $($field:ident)*) => {
            let twin = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(stringify!($name)));
            let naga::TypeInner::Struct { members, span } = &twin.unwrap().1.inner else { panic!("no struct") };
            let theirs: Vec<_> = members.iter().map(|it| (it.name.as_deref().unwrap(), it.offset as usize)).collect();
            assert_eq!(theirs, [$((stringify!($field), offset_of!($name, $field))),*]);
            assert_eq!(*span as usize, size_of::<$name>());
        };
    }
    assert_twins!(Instance: position tints facing palette morphs);
    assert_twins!(Constants: tints mask_texels delta_layer_shift table_layer_shift slot_joints shown_joint size padding);
    assert_twins!(Globals: clip_from_offset light_from_offset cascade_scales cascade_offsets cascade_ends eye exposure
        forward shadow_end right haze_per_metre up horizon_line to_sun clouds sun tone_mapping ambient_sky tile
        ambient_ground shadow_texel zenith instance_layer_shift horizon palette_layer_shift ground padding eye_in_tiles);
}
