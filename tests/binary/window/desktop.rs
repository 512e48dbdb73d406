//! An X server with no window manager, and Throng's window on it.

use std::fs::File;
use std::process::Command;

use image::{Rgb, RgbImage};

use crate::support::{Folder, Running, wait_for};

const ADVICE: &str = "the window's tests need an X server and its libraries; on Debian and Ubuntu: \
    apt-get install xvfb xdotool libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0 \
    libegl1 libegl-mesa0 libgl1-mesa-dri libvulkan1 mesa-vulkan-drivers";

pub struct Desktop {
    _server: Running,
    display: String,
    /// Where Throng runs.
    pub folder: Folder,
}

impl Desktop {
    pub fn start() -> Self {
        for (program, flag) in [("Xvfb", "-help"), ("xdotool", "version")] {
            Command::new(program)
                .arg(flag)
                .output()
                .unwrap_or_else(|cause| panic!("{program}: {cause}; {ADVICE}"));
        }
        let (folder, mut command) = (Folder::new(), Command::new("Xvfb"));
        let [number, log] = ["display", "server.log"].map(|name| File::create(folder.path(name)).unwrap());
        command.args("-displayfd 1 -screen 0 640x480x24 -nolisten tcp -noreset -fbdir".split(' '));
        let mut server = Running::start(command.arg(folder.path("")).stdout(number).stderr(log));
        // It finds a free display, and prints the number when it is ready.
        let display = wait_for(|| {
            assert!(!server.has_ended(), "Xvfb: {}\n{ADVICE}", folder.text("server.log"));
            folder.text("display").strip_suffix('\n').map(|number| format!(":{number}"))
        });
        Self { _server: server, display, folder }
    }

    /// Returns when the window has drawn a frame and has the keyboard.
    pub fn open(&self, arguments: &str) -> Window<'_> {
        let mut command = self.folder.command(arguments);
        command.env("DISPLAY", &self.display).env("WINIT_X11_SCALE_FACTOR", "1");
        let process = Running::start(command.stderr(File::create(self.folder.path("stderr")).unwrap()));
        let mut window = Window { desktop: self, id: String::new(), process };
        window.id = window.until(|_| self.xdotool("search --onlyvisible --name [)].-.Throng$"));
        window.xdotool(&format!("windowfocus --sync {}", window.id));
        window
    }

    /// The top left of the screen, which is where a window opens.
    pub fn screen(&self, (width, height): (u32, u32)) -> RgbImage {
        // An XWD file: a header of big-endian words, a colour table, and rows of BGRX.
        let file = self.folder.read("Xvfb_screen0");
        let word = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]);
        let (start, row_bytes) = (word(0) + 12 * word(19), word(12));
        RgbImage::from_fn(width, height, |x, y| {
            let pixel = &file[(start + y * row_bytes + 4 * x) as usize..];
            Rgb([pixel[2], pixel[1], pixel[0]])
        })
    }

    fn xdotool(&self, script: &str) -> Option<String> {
        let output = Command::new("xdotool").args(script.split(' ')).env("DISPLAY", &self.display).output();
        let output = Some(output.unwrap()).filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

pub struct Window<'a> {
    pub desktop: &'a Desktop,
    pub id: String,
    process: Running,
}

impl Window<'_> {
    #[track_caller]
    pub fn xdotool(&self, script: &str) -> String {
        self.desktop.xdotool(script).unwrap_or_else(|| panic!("xdotool {script} failed\n{}", self.stderr()))
    }

    pub fn stderr(&self) -> String {
        self.desktop.folder.text("stderr")
    }

    /// Waits until the title has `part`, and returns all of it.
    #[track_caller]
    pub fn title_with(&mut self, part: &str) -> String {
        self.until(|window| {
            Some(window.xdotool(&format!("getwindowname {}", window.id))).filter(|title| title.contains(part))
        })
    }

    #[track_caller]
    pub fn ends_cleanly(mut self) {
        wait_for(|| self.process.has_ended().then_some(()));
        let stderr = self.stderr();
        assert!(!stderr.contains("error") && !stderr.contains("panicked"), "{stderr}");
        self.process.finish(0);
    }

    /// Asks until there is an answer, and fails at once if Throng ends first.
    #[track_caller]
    pub fn until<T>(&mut self, mut answer: impl FnMut(&Self) -> Option<T>) -> T {
        wait_for(|| {
            assert!(!self.process.has_ended(), "it has ended: {}\n{ADVICE}", self.stderr());
            answer(self)
        })
    }
}
