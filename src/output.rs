//! Atomic output files, which appear whole or not at all.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::TempPath;

/// The temporary files that may still exist.
static TEMPORARY_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Why a file could not be written.
#[derive(Debug)]
pub struct OutputError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl fmt::Display for OutputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot write {}: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for OutputError {}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), OutputError> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(bytes).map_err(|cause| OutputError { path: path.to_owned(), cause })?;
    file.commit()
}

/// Removes every half-written file, and exits the process at once.
pub fn abandon(status: i32) -> ! {
    discard_unfinished(|| std::process::exit(status))
}

/// Removes every half-written file, then calls `end`, which should end the process. No new file can be
/// started until `end` returns.
pub fn discard_unfinished<T>(end: impl FnOnce() -> T) -> T {
    let temporary_files = TEMPORARY_FILES.lock().unwrap_or_else(PoisonError::into_inner);
    temporary_files.iter().for_each(|path| _ = fs::remove_file(path));
    end()
}

/// A buffered temporary file that [`commit`](Self::commit) renames to its path. If it is dropped before the
/// commit, it is removed, and an older file at the path is untouched. A device or a pipe is written to
/// directly.
pub struct AtomicFile {
    path: PathBuf,
    file: BufWriter<File>,
    /// The temporary path, and the final path with links resolved. `None` for a device or a pipe.
    rename: Option<(TempPath, PathBuf)>,
    /// The first write error. It fails the commit too, in case the caller ignored it.
    first_error: Option<io::Error>,
}

impl AtomicFile {
    pub fn create(path: &Path) -> Result<Self, OutputError> {
        let (file, rename) = open(path).map_err(|cause| OutputError { path: path.to_owned(), cause })?;
        Ok(Self { path: path.to_owned(), file: BufWriter::new(file), rename, first_error: None })
    }

    pub fn commit(self) -> Result<(), OutputError> {
        let Self { path, file, rename, first_error } = self;
        let finish = || {
            first_error.map_or(Ok(()), Err)?;
            let file = file.into_inner()?;
            let Some((temporary, target)) = rename else { return Ok(()) };
            file.sync_all()?;
            drop(file);
            Ok(temporary.persist(target)?)
        };
        finish().map_err(|cause| OutputError { path, cause })
    }

    fn record_error<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        if let Some(error) = result.as_ref().err().filter(|e| e.kind() != io::ErrorKind::Interrupted) {
            self.first_error.get_or_insert_with(|| io::Error::new(error.kind(), error.to_string()));
        }
        result
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.file.write(bytes);
        self.record_error(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.file.flush();
        self.record_error(result)
    }
}

fn open(path: &Path) -> io::Result<(File, Option<(TempPath, PathBuf)>)> {
    let existing = fs::metadata(path).ok();
    // `/dev/stdout` resolves to a regular file when the output is redirected. That file must not be replaced.
    let is_stream =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|name| path.starts_with(name));
    if is_stream || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return Ok((File::options().append(true).open(path)?, None));
    }
    let permissions = existing.map(|metadata| metadata.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().filter(|folder| folder.is_dir());
    let folder =
        folder.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "its folder does not exist"))?;
    let mut temporary_files = TEMPORARY_FILES.lock().unwrap_or_else(PoisonError::into_inner);
    temporary_files.retain(|path| path.exists());
    // `tempfile`'s own way of creating the file would make it readable only by its owner.
    let temporary =
        tempfile::Builder::new().prefix(".throng-").make_in(folder, |path| File::create_new(path))?;
    let (file, temporary) = temporary.into_parts();
    temporary_files.push(temporary.to_path_buf());
    permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    Ok((file, Some((temporary, target))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_file_stays_until_the_commit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.txt");
        write_atomically(&path, b"old").unwrap();
        for (commits, expected) in [(false, "old"), (true, "new")] {
            let mut file = AtomicFile::create(&path).unwrap();
            file.write_all(b"new").and_then(|()| file.flush()).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), "old");
            if commits {
                file.commit().unwrap()
            } else {
                drop(file)
            }
            assert_eq!(fs::read_to_string(&path).unwrap(), expected);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }

    #[test]
    fn a_new_file_has_ordinary_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let [ours, plain] = ["ours", "plain"].map(|name| folder.path().join(name));
        write_atomically(&ours, b"").unwrap();
        fs::write(&plain, b"").unwrap();
        assert_eq!(fs::metadata(ours).unwrap().permissions(), fs::metadata(plain).unwrap().permissions());
    }

    #[test]
    fn errors_name_the_path_and_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        let error = write_atomically(&folder.path().join("gone/out.txt"), b"").unwrap_err().to_string();
        assert!(error.ends_with("out.txt: its folder does not exist"), "{error}");
        assert!(write_atomically(folder.path(), b"").is_err());
        assert!(folder.path().is_dir());
    }

    #[cfg(unix)]
    #[test]
    fn a_link_is_written_through_and_its_file_keeps_its_mode() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        fs::write(&file, b"old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();
        write_atomically(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_full_device_fails_the_commit_and_is_not_replaced() {
        let path = Path::new("/dev/full");
        let mut file = AtomicFile::create(path).unwrap();
        assert!(file.rename.is_none());
        assert!(file.write_all(&[0; 100_000]).is_err());
        assert_eq!(file.commit().unwrap_err().cause.kind(), io::ErrorKind::StorageFull);
    }
}
