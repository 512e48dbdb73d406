//! The real window, on an X server of its own, driven by `xdotool` as a user would drive it.
//!
//! The window's title tells its state, and the server's frame buffer what it shows.
#![cfg(target_os = "linux")]

mod desktop;

use desktop::{Desktop, Window};
use image::RgbImage;

use crate::support::assert_has;

/// One character in the middle of the picture, who has two outfits.
const STAGE: &str = "crowds = [{ count = 1, play = 'Wave' }]
camera = { position = [0, 1, 3], look_at = [0, 1, 0] }
render = { msaa = 1, shadows = false }
[characters.citizen]
model = 'citizen.glb'
slots = { body = 'citizen.glb#Body', top = 'citizen.glb#Top_Shirt', legs = ['citizen.glb#Legs_Jeans', 'none'] }
";

fn open<'a>(desktop: &'a Desktop, flags: &str) -> Window<'a> {
    desktop.folder.write("stage.toml", STAGE);
    desktop.folder.add_cast("citizen.glb", "citizen.glb");
    desktop.open(&format!("stage.toml --size 400x300 --threads 1 --no-shortcuts {flags}"))
}

/// Saves a picture by its key, and waits until the window shows just that.
#[track_caller]
fn saved_and_shown(window: &mut Window) -> RgbImage {
    let path = window.desktop.folder.path("throng-1.png");
    window.xdotool("key p");
    let saved = window.until(|_| image::open(&path).ok()).into_rgb8();
    std::fs::remove_file(path).unwrap();
    window.until(|window| shows(window, &saved).then_some(()));
    saved
}

/// Drivers may round the conversion to sRGB either way.
fn shows(window: &Window, picture: &RgbImage) -> bool {
    let shown = window.desktop.screen(picture.dimensions());
    shown.iter().zip(picture.iter()).all(|(shown, drawn)| shown.abs_diff(*drawn) <= 1)
}

fn keys_mouse_resize_and_close(flags: &str) {
    let desktop = Desktop::start();
    let mut window = open(&desktop, flags);
    window.title_with("stage (1 character) - Throng");
    window.xdotool("key space h");
    let (paused, first) = (window.title_with("paused"), saved_and_shown(&mut window));
    assert_eq!(first.dimensions(), (400, 300));

    for gesture in [
        "mousemove 200 150 mousedown 1 mousemove 260 170 mouseup 1",
        "mousemove 200 150 mousedown 3 mousemove 260 170 mouseup 3",
        "click 4",
    ] {
        window.xdotool(gesture);
        assert!(saved_and_shown(&mut window) != first, "`{gesture}` moves the camera");
        window.xdotool("key r");
        assert!(saved_and_shown(&mut window) == first, "R brings it back");
    }

    window.xdotool("key f keydown s");
    window.title_with("flying");
    window.until(|window| (!shows(window, &first)).then_some(()));
    window.xdotool("keyup s key f r");
    assert!(saved_and_shown(&mut window) == first, "it has stopped flying");
    window.xdotool("key h");
    window.until(|window| (!shows(window, &first)).then_some(()));
    window.xdotool("key h c");
    assert!(saved_and_shown(&mut window) != first, "C changes clothes");
    window.xdotool("key c");
    assert!(saved_and_shown(&mut window) == first, "and nothing else");

    window.xdotool("key n n n n n n v");
    let seconds = |title: &str| -> f32 { title.split(' ').find_map(|word| word.parse().ok()).unwrap() };
    let stepped = window.title_with("lod view");
    assert!((seconds(&stepped) - seconds(&paused) - 0.1).abs() < 0.011, "from {paused} to {stepped}");

    window.xdotool(&format!("windowsize {} 560 420", window.id));
    assert_eq!(saved_and_shown(&mut window).dimensions(), (560, 420));
    window.xdotool("mousemove 280 210 click 1");
    window.title_with("following 0");

    window.xdotool("key Escape Escape");
    window.ends_cleanly();
}

#[test]
fn keys_mouse_resize_and_close_on_the_best_adapter() {
    keys_mouse_resize_and_close("");
}

#[test]
fn keys_mouse_resize_and_close_on_gl() {
    keys_mouse_resize_and_close("--backend gl");
}

#[test]
fn saving_the_scene_reloads_it_and_a_broken_edit_leaves_it_running() {
    let desktop = Desktop::start();
    let mut window = open(&desktop, "");
    desktop.folder.write("stage.toml", STAGE.replace("Wave", "Wafe"));
    window.title_with("stage (1 character, error)");
    window.xdotool("key v");
    window.title_with("stage (1 character, lod view, error)");
    assert_has(&window.stderr(), &["stage.toml:1", "Wafe"]);

    desktop.folder.write("stage.toml", STAGE.replace("count = 1", "count = 2"));
    window.title_with("stage (2 characters, lod view)");
}

#[test]
fn a_window_that_is_destroyed_from_outside_ends_the_run_cleanly() {
    for flags in ["", "--backend gl"] {
        let desktop = Desktop::start();
        let window = open(&desktop, flags);
        window.xdotool(&format!("windowclose {}", window.id));
        window.ends_cleanly();
    }
}
