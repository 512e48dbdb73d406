//! The memory that textures take, as the system counts it.

use crate::support::{Folder, Ran, number};

const SIDE: u32 = 4096;
const IMAGES: u8 = 4;

/// Has `eight.toml`, with eight kinds of a model with [`IMAGES`] textures of `side`.
fn textured_folder(side: u32) -> Folder {
    let folder = Folder::new();
    let mut obj = "mtllib big.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n".to_owned();
    let mut mtl = String::new();
    for index in 0..IMAGES {
        obj += &format!("usemtl m{index}\nf 1/1 2/2 3/3\n");
        mtl += &format!("newmtl m{index}\nmap_Kd {index}.png\n");
        let pixels = vec![index; 3 * (side * side) as usize];
        image::save_buffer(folder.path(&format!("{index}.png")), &pixels, side, side, image::ColorType::Rgb8)
            .unwrap();
    }
    folder.write("big.obj", obj);
    folder.write("big.mtl", mtl);
    let kind = |index| format!("characters.k{index} = {{ model = 'big.obj', scale = {} }}\n", index + 1);
    folder.write(
        "eight.toml",
        (0..8).map(kind).collect::<String>() + "crowds = [{ character = 'k0', count = 1 }]",
    );
    folder
}

#[test]
fn without_drawing_large_textures_are_held_one_at_a_time_and_are_no_warning() {
    let peaks = [4, SIDE].map(|side| {
        let folder = textured_folder(side);
        folder.run("bench eight.toml --no-render --frames 1 --threads 2 --json run.json");
        let report = folder.json("run.json");
        assert_eq!(report["warnings"].as_array().unwrap().len(), 0);
        number(&report["peak_rss_bytes"])
    });
    let bytes_per_pixel = (peaks[1] - peaks[0]) / f64::from(u32::from(IMAGES) * SIDE * SIDE);
    assert!(bytes_per_pixel < 2.0, "{bytes_per_pixel}");
}

#[test]
fn a_texture_too_large_for_memory_is_refused_before_it_is_decoded() {
    let folder = textured_folder(4);
    // An 18-byte header of a run-length encoded TGA, 16,384 pixels a side.
    folder.write("0.png", [0, 0, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 64, 0, 64, 32, 8]);
    Ran::expect(
        1,
        &mut folder.command_after("ulimit -v 1000000", "bench eight.toml --no-render --threads 1"),
    )
    .told(&["big.obj", "decoding texture \"0.png\" needs about 2147 MB", "MB of memory are free"]);
}
