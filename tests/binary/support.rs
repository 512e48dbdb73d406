//! A folder to run the binary in, and what a run left on its outputs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// Two small crowds, one of which moves. Every [`Folder`] has it as `dogs.toml`.
pub const DOGS: &str = r#"version = 1
render = { msaa = 1, shadows = { cascades = 1, resolution = 256 } }

[characters.dog]
model = "dog.glb"

[[crowds]]
count = 6
play = "Idle"
layout = { shape = "grid", spacing = 1.5, center = [0, -4] }

[[crowds]]
count = 3
play = "Walk"
layout = { shape = "grid", spacing = 1.5 }
move = { kind = "travel", by = [20, 0], speed = 1.2 }
"#;

/// A file of this package.
pub fn own_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A temporary working folder that starts with `dogs.toml` and `dog.glb`.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("dogs.toml", DOGS);
        folder.add_cast("dog.glb", "dog.glb");
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Copies one of the built-in models here.
    pub fn add_cast(&self, model: &str, name: &str) {
        self.write(name, fs::read(own_file("scenes/cast").join(model)).unwrap());
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn picture(&self, name: &str) -> image::RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }

    /// The names that it did not start with, hidden ones too, in order.
    pub fn new_files(&self) -> Vec<String> {
        let names = fs::read_dir(self.0.path()).unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<String> = names.map(|name| name.into_string().unwrap()).collect();
        names.retain(|name| !["dogs.toml", "dog.glb"].contains(&name.as_str()));
        names.sort();
        names
    }

    /// The binary with `arguments`, split at spaces, with no display and its outputs captured.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        // Mesa prints an error where this is unset, as it is in containers.
        command.env("XDG_RUNTIME_DIR", self.path(""));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The same, started by a shell that has run `first`.
    #[cfg(unix)]
    pub fn command_after(&self, first: &str, arguments: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{first}; exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_throng")]);
        command.current_dir(self.0.path()).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// A run that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Ran {
        Ran::expect(0, &mut self.command(arguments))
    }

    /// A run that must end with `status` and an error that has each of `words`.
    #[track_caller]
    pub fn refuse(&self, status: i32, arguments: &str, words: &[&str]) -> Ran {
        Ran::expect(status, &mut self.command(arguments)).told(&["error"]).told(words)
    }

    /// A run on a machine that seems to have no graphics driver.
    #[track_caller]
    pub fn without_adapter(&self, status: i32, arguments: &str) -> Ran {
        let absent_backend = if cfg!(target_vendor = "apple") { "dx12" } else { "metal" };
        Ran::expect(status, self.command(arguments).env("WGPU_BACKEND", absent_backend))
    }
}

pub struct Ran {
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn expect(status: i32, command: &mut Command) -> Self {
        Self::new(status, command.output().unwrap())
    }

    #[track_caller]
    fn new(status: i32, output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{stderr}");
        assert!(!stderr.contains("panicked"), "{stderr}");
        Self { stdout, stderr }
    }

    /// All of stdout.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn printed(self, words: &[&str]) -> Self {
        assert_has(&self.stdout, words);
        self
    }

    #[track_caller]
    pub fn told(self, words: &[&str]) -> Self {
        assert_has(&self.stderr, words);
        self
    }
}

/// A process that does not outlive a failed test.
pub struct Running(Option<Child>);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(Some(command.spawn().unwrap()))
    }

    #[cfg(target_os = "linux")]
    pub fn has_ended(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_some()
    }

    /// Presses Ctrl-C.
    #[cfg(unix)]
    pub fn interrupt(&self) {
        self.signal("INT");
    }

    /// Sends the signals of these names, and returns the one that the process died of.
    #[cfg(unix)]
    pub fn kill(mut self, names: &[&str]) -> Option<i32> {
        names.iter().for_each(|name| self.signal(name));
        std::os::unix::process::ExitStatusExt::signal(&self.0.take().unwrap().wait().unwrap())
    }

    #[cfg(unix)]
    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.0.as_ref().unwrap().id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    #[track_caller]
    #[cfg(unix)]
    pub fn finish(mut self, status: i32) -> Ran {
        Ran::new(status, self.0.take().unwrap().wait_with_output().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// Asks until there is an answer. The deadline only turns a hang into a failure.
#[track_caller]
pub fn wait_for<T>(mut answer: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = answer() {
            return answer;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no `{word}` in:\n{text}");
    }
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}
