//! The shaders, checked without a GPU.

use std::mem::offset_of;

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::animation::RequestHeader;
use crate::prepare::Instance;
use crate::prepare::impostors::RecordLayout;
use crate::prepare::rules::Rules;
use crate::render::PassOptions;
use crate::render::pass::asset::Constants;
use crate::render::pass::culling::lists::{Kind, Level, List};
use crate::render::pass::culling::{self, Plan};
use crate::render::pass::frame_data::ViewUniforms;
use crate::render::pass::impostors::{self, Grid};
use crate::render::pass::occlusion::bounds::{EntryBox, MeshReach};
use crate::render::pass::occlusion::pyramid::{self, PyramidDispatch};
use crate::render::pass::occlusion::{self, Block};
use crate::render::pass::posing::rig_table::SkeletonRecord;
use crate::render::pass::posing::shader::Scratch;
use crate::render::pass::posing::{self, Dispatch};
use crate::render::pass::shaders::{Palettes, Stage, Variant};
use crate::render::picture::backdrop;
use crate::render::picture::environment::{self, Environment};

/// Without a host's WGSL, and with that of Throng's own picture.
fn pass_options() -> [PassOptions; 2] {
    let depth = wgpu::DepthStencilState::stencil(wgpu::TextureFormat::Stencil8, Default::default());
    let plain = PassOptions::new(wgpu::TextureFormat::Rgba16Float, depth);
    [plain.clone(), plain.sunlight(environment::wgsl(1, true)).output(environment::OUTPUT_WGSL)]
}

fn compile(source: &str) -> (naga::Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module);
    let info = info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    (module, info)
}

#[test]
fn every_shader_translates_to_hlsl_and_msl() {
    let simplest = Variant { influences: 1, palettes: Palettes::Rigid, painted: true, ..Variant::default() };
    let fullest = |stage, debug_view| Variant {
        stage,
        debug_view,
        influences: 8,
        dual_quaternions: stage == Stage::Mask,
        mask_taps: 4 * u8::from(stage == Stage::Mask),
        morphs: true,
        tinted: true,
        maps: 0b11111,
        packed: 0b00111,
        ..Variant::default()
    };
    let mut sources = vec![backdrop::wgsl(false), backdrop::wgsl(true), crate::render::CrowdPass::wgsl()];
    sources.extend([occlusion::wgsl(Palettes::Either), pyramid::wgsl(1), pyramid::wgsl(4)]);
    for variant in [simplest, fullest(Stage::Mask, 0), fullest(Stage::Blend, 1), fullest(Stage::Overlay, 5)] {
        sources.extend(pass_options().map(|options| variant.main_source(&options)));
        sources.extend([variant.shadow_source(), variant.capture_source()]);
    }
    sources.extend(
        [true, false].map(|is_in_workgroup| posing::shader::source(Scratch { cells: 99, is_in_workgroup })),
    );
    let layout = RecordLayout::new(&[]);
    sources.extend([
        culling::decide_wgsl(&layout),
        culling::unhidden_wgsl(&layout),
        impostors::resolve_wgsl(),
    ]);
    sources.extend([false, true].map(|is_shadow| {
        impostors::raster_wgsl(
            &pass_options()[1],
            &layout,
            Palettes::Either,
            impostors::teams::Teams::FOR_GPU,
            is_shadow,
        )
    }));
    for source in sources {
        let (module, info) = compile(&source);
        let mut text = String::new();
        let written = hlsl::Writer::new(&mut text, &Default::default(), &Default::default())
            .write(&module, &info, None)
            .unwrap();
        assert!(written.entry_point_names.iter().all(Result::is_ok), "as HLSL:\n{source}");

        let options = msl::Options { lang_version: (2, 1), ..Default::default() };
        let (_, written) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(written.entry_point_names.iter().all(Result::is_ok), "as MSL:\n{source}");
    }
}

#[test]
fn structs_lie_in_memory_as_their_twins_do() {
    let sources = [
        Variant::default().main_source(&pass_options()[1]),
        posing::shader::source(Scratch { cells: 1, is_in_workgroup: true }),
        occlusion::wgsl(Palettes::Either),
        impostors::resolve_wgsl(),
        culling::decide_wgsl(&RecordLayout::new(&[])),
    ];
    let modules = sources.map(|source| compile(&source).0);
    macro_rules! assert_twins {
        ($name:ident: $($field:ident)*) => {
            let twin = modules.iter().flat_map(|module| module.types.iter()).find(|(_, ty)| ty.name.as_deref() == Some(stringify!($name)));
            let naga::TypeInner::Struct { members, span } = &twin.unwrap().1.inner else { panic!("no struct") };
            let theirs: Vec<_> = members.iter().map(|it| (it.name.as_deref().unwrap(), it.offset as usize)).collect();
            assert_eq!(theirs, [$((stringify!($field), offset_of!($name, $field))),*]);
            assert_eq!(*span as usize, size_of::<$name>());
        };
    }
    assert_twins!(Instance: position tints facing palette morphs);
    assert_twins!(Block: first count mesh first_call end_call lod);
    assert_twins!(MeshReach: first_box end_box morph_channels rigid_scale);
    assert_twins!(Rules: sides cascades shadow_inward eye cascade_count forward shadow_forward filter_reach
        error_per_metre hysteresis impostor_factor culls uses_lods floor padding);
    assert_twins!(Plan: rules places looks list_count call_count max_entries max_impostors phase_starts instance_layer_shift);
    assert_twins!(Level: shadow_lists main_list first_slab last_slab morph_offset error padding_0 padding_1);
    assert_twins!(Kind: levels slots tints slot_count mesh_count first_merged_mesh level_count impostor_lod scale lift
        center_height radius morph_reach morph_peak size padding);
    assert_twins!(List: count start filled mesh);
    assert_twins!(Grid: size tiles view record_count table_layer_shift near log2_farthest steps_per_log2 padding);
    assert_twins!(EntryBox: center entry half_size morph_reach);
    assert_twins!(PyramidDispatch: size first padding);
    assert_twins!(RequestHeader: pose_offset body morph_count fields);
    assert_twins!(Dispatch: first_header bodies region rig_layer_shift request_layer_shift palette_layer_shift padding);
    assert_twins!(SkeletonRecord: joints joint_count palette palette_len levels level_count clips clip_count looks
        look_count limbs limb_count layers row_cells rotation_count morph_channels first_vector vector_count
        first_weight rigid_scale);
    assert_twins!(Constants: tints mask_texels delta_layer_shift table_layer_shift entry_joints shown_joint size
        rigid_scale padding);
    assert_twins!(ViewUniforms: clip_from_offset eye instance_layer_shift to_sun palette_layer_shift sun padding_0
        ambient_sky padding_1 ambient_ground padding_2);
    assert_twins!(Environment: light_from_offset cascade_scales cascade_offsets cascade_ends forward shadow_end right
        haze_per_metre up horizon_line to_sun clouds sun tone_mapping ambient_sky tile zenith shadow_texel horizon
        exposure ground eye_height eye_in_tiles);
}
