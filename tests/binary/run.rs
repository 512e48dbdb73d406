//! `run` without a window: pictures, films, and machines that lack something.

use std::collections::HashSet;
use std::io::Cursor;

use image::RgbImage;

use crate::support::{DOGS, Folder, Ran};

const SMALL: &str = "dogs.toml --size 96x64";

fn colors(picture: &RgbImage) -> usize {
    picture.pixels().collect::<HashSet<_>>().len()
}

#[test]
fn a_screenshot_shows_the_crowd_in_each_view() {
    let folder = Folder::new();
    let shoot = |flags: &str| {
        folder.run(&format!("{SMALL} --headless --screenshot shot.png {flags}")).printed(&["96x64"]);
        folder.picture("shot.png")
    };
    let flags = ["", "--count 0", "--view weights", "--view joint:Head", "--view normals", "--view skeleton"];
    let pictures = flags.map(shoot);
    assert_eq!(pictures[0].dimensions(), (96, 64));
    assert!(colors(&pictures[0]) > colors(&pictures[1]));
    assert_eq!(pictures.iter().collect::<HashSet<_>>().len(), flags.len());
    folder.refuse(1, "dogs.toml --headless --view joint:Haed", &["Haed", "Head"]);
}

#[test]
fn every_kind_of_film_has_the_same_frames_along_the_camera_path() {
    let folder = Folder::new();
    let path = "[camera]\nposition = [0, 3, 8]\npath = [{ time = 0.3, position = [8, 3, 0] }]";
    folder.write("dogs.toml", format!("{DOGS}{path}"));
    for film in ["frames", "film.png", "film.gif"] {
        folder.run(&format!("run {SMALL} --fps 10 --record {film}")).printed(&["3 frames"]);
    }
    let frames = [1, 2, 3].map(|frame| folder.picture(&format!("frames/{frame:05}.png")));
    assert!(frames[0] != frames[1] && frames[1] != frames[2]);

    let mut apng = png::Decoder::new(Cursor::new(folder.read("film.png"))).read_info().unwrap();
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut gif = options.read_info(Cursor::new(folder.read("film.gif"))).unwrap();
    assert_eq!(apng.info().animation_control.unwrap().num_frames, 3);
    for frame in &frames {
        let mut pixels = vec![0; frame.len()];
        apng.next_frame(&mut pixels).unwrap();
        assert!(pixels == **frame && apng.info().frame_control.unwrap().delay_den == 10);

        let dithered = gif.read_next_frame().unwrap().unwrap();
        let channels = dithered.buffer.chunks(4).flat_map(|pixel| &pixel[..3]).zip(frame.iter());
        let error: usize = channels.map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
        assert!(error < 4 * frame.len() && dithered.delay == 10, "{error}");
    }
    assert!(gif.read_next_frame().unwrap().is_none());

    folder.refuse(1, &format!("{SMALL} --record frames"), &["frames", "already"]);
    folder.refuse(2, &format!("{SMALL} --record film.gif --fps 60"), &["GIF"]);
    folder.refuse(2, &format!("{SMALL} --record film.mp4"), &["FILE.gif"]);
}

#[test]
#[cfg(target_os = "linux")]
fn gl_3_3_draws_the_same_morphs_unless_it_has_compute_shaders_as_an_extension() {
    let folder = Folder::new();
    let on_mesa = |version: &str, extensions: &str| {
        let mut command = folder.command("faces --backend gl --size 96x64 --time 1 --screenshot shot.png");
        command.envs([
            ("__EGL_VENDOR_LIBRARY_FILENAMES", "/usr/share/glvnd/egl_vendor.d/50_mesa.json"),
            ("MESA_GL_VERSION_OVERRIDE", version),
            ("MESA_GLSL_VERSION_OVERRIDE", &format!("{}0", version.replace('.', ""))),
            ("MESA_EXTENSION_OVERRIDE", extensions),
        ]);
        command
    };
    let [new, old] = [("4.5", ""), ("3.3", "-GL_ARB_compute_shader")].map(|(version, extensions)| {
        Ran::expect(0, &mut on_mesa(version, extensions));
        folder.picture("shot.png")
    });
    assert!(new == old);
    Ran::expect(1, &mut on_mesa("3.3", "")).told(&["version 3.3", "Vulkan"]);
}

#[test]
fn a_software_adapter_gets_a_thinner_built_in_scene() {
    let ran = Folder::new().run("crossing --headless --frames 1 --size 32x32 --set render.shadows=false");
    let simulated = ran.stdout.lines().find_map(|line| line.strip_prefix("simulated")).unwrap().trim();
    let is_software = ran.stdout.contains("adapter is software");
    assert_eq!((simulated != "2,000", ran.stderr.contains("--count 2000")), (is_software, is_software));
}

#[test]
fn without_an_adapter_the_simulation_runs_and_the_driver_is_named() {
    let folder = Folder::new();
    folder.without_adapter(0, "dogs.toml --headless").told(&["driver"]).printed(&["Nothing was drawn"]);
    folder.without_adapter(1, "dogs.toml --screenshot shot.png").told(&["driver"]);
    folder.without_adapter(1, "bench dogs.toml").told(&["driver", "--no-render"]);
    assert_eq!(folder.new_files(), [""; 0]);
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_it_draws_a_picture_that_replaces_none() {
    let folder = Folder::new();
    folder.write("throng.png", "mine");
    folder.run(SMALL).told(&["no window", "throng-2.png"]).printed(&["10 frames", "p95"]);
    assert!(colors(&folder.picture("throng-2.png")) > 100);
    folder.without_adapter(0, SMALL).told(&["mesa-vulkan-drivers"]).printed(&["Nothing was drawn"]);
    assert_eq!((folder.text("throng.png"), folder.new_files().len()), ("mine".into(), 2));
}
