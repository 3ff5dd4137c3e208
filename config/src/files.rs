//! The one way to the disk. Editor buffers and in-memory files lie over it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

pub use tflive_engine::FileKind;
use tflive_syntax::MAX_TEXT_BYTES;

/// The size of the largest file that is read.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// Why a file cannot be used. It never quotes the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    pub cause: String,
    pub is_limit: bool,
    /// Its text is unknown, which is no mistake.
    pub is_unknown: bool,
}

impl From<String> for Unreadable {
    fn from(cause: String) -> Self {
        Self { cause, is_limit: false, is_unknown: false }
    }
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self {
            cause: error.to_string(),
            is_limit: error.kind() == ErrorKind::FileTooLarge,
            is_unknown: error.kind() == ErrorKind::WouldBlock,
        }
    }
}

fn too_large(limit: usize) -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, format!("it is past the file size limit of {} MiB", limit >> 20))
}

/// A file that is to be parsed as HCL or its JSON form.
pub(crate) fn source_text(bytes: &[u8]) -> Result<&str, Unreadable> {
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(too_large(MAX_TEXT_BYTES).into());
    }
    Ok(str::from_utf8(bytes).map_err(|_| "it is not UTF-8 text, which Terraform requires".to_owned())?)
}

/// Every path given to it is absolute and `normalized`.
pub trait FileSystem: Send + Sync {
    fn kind(&self, path: &Path) -> Option<FileKind>;

    /// A vector, since making a shared slice of it would copy the file.
    fn read(&self, path: &Path) -> io::Result<Arc<Vec<u8>>>;

    fn list(&self, folder: &Path) -> io::Result<BTreeMap<OsString, FileKind>>;

    /// The path with its symbolic links followed, if it exists and the file system has links.
    fn resolve(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// The listing as the engine's file functions take it.
    fn list_names(&self, folder: &Path) -> io::Result<Arc<[(String, FileKind)]>> {
        Ok(self.list(folder)?.into_iter().map(|(name, kind)| (name.to_string_lossy().into(), kind)).collect())
    }
}

/// Removes `.` and `..` without consulting the disk, as Terraform does.
pub fn normalized(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match (component, clean.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(clean.pop()),
            _ => clean.push(component),
        }
    }
    clean
}

/// The way from the folder `base` to `path`, with forward slashes. Both are absolute and normalized.
pub fn relative(base: &Path, path: &Path) -> String {
    let shared = base.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    let parts: Vec<_> = up.chain(down).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// The path with its links followed, as far as it exists.
pub fn real_path(files: &dyn FileSystem, path: &Path) -> PathBuf {
    let through =
        |folder: &Path| Some(files.resolve(folder)?.iter().chain(path.strip_prefix(folder).ok()?).collect());
    path.ancestors().find_map(through).unwrap_or_else(|| path.to_owned())
}

/// The nearest folder at or above a path that has `.git`.
pub fn repository_top<'a>(files: &dyn FileSystem, path: &'a Path) -> Option<&'a Path> {
    path.ancestors().find(|folder| files.kind(&folder.join(".git")).is_some())
}

/// A pattern for relative paths, in which `*` stays within one name and `**` does not.
pub fn glob(pattern: &str) -> Option<globset::GlobMatcher> {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    Some(globset::GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher())
}

/// Where an absolute path lies in a copy of the whole disk under `top`.
pub fn rerooted(top: &Path, path: &Path) -> PathBuf {
    top.join(PathBuf::from_iter(path.components().filter(|part| matches!(part, Component::Normal(_)))))
}

pub struct Disk;

impl FileSystem for Disk {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        dunce::canonicalize(path).ok()
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        std::fs::metadata(path).ok().map(|metadata| kind_of(metadata.file_type()))
    }

    fn read(&self, path: &Path) -> io::Result<Arc<Vec<u8>>> {
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(too_large(MAX_FILE_BYTES as usize));
        }
        Ok(std::fs::read(path)?.into())
    }

    fn list(&self, folder: &Path) -> io::Result<BTreeMap<OsString, FileKind>> {
        let entries = std::fs::read_dir(folder)?.map(|entry| {
            let entry = entry?;
            let kind = match entry.file_type()? {
                link if link.is_symlink() => self.kind(&entry.path()).unwrap_or(FileKind::Other),
                plain => kind_of(plain),
            };
            Ok((entry.file_name(), kind))
        });
        entries.collect()
    }
}

fn kind_of(file_type: std::fs::FileType) -> FileKind {
    match file_type {
        _ if file_type.is_file() => FileKind::File,
        _ if file_type.is_dir() => FileKind::Folder,
        _ => FileKind::Other,
    }
}

struct EmptyFolder(PathBuf);

impl FileSystem for EmptyFolder {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        (path == self.0).then_some(FileKind::Folder)
    }

    fn read(&self, _: &Path) -> io::Result<Arc<Vec<u8>>> {
        Err(ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> io::Result<BTreeMap<OsString, FileKind>> {
        self.kind(folder).map(|_| BTreeMap::new()).ok_or(ErrorKind::NotFound.into())
    }
}

/// Files held in memory, over another file system or over nothing.
#[derive(Clone, Default)]
pub struct Overlay {
    below: Option<Arc<dyn FileSystem>>,
    /// `None` hides the file below.
    files: im::OrdMap<PathBuf, Option<Arc<Vec<u8>>>>,
}

impl Overlay {
    pub fn over(below: Arc<dyn FileSystem>) -> Self {
        Self { below: Some(below), files: im::OrdMap::new() }
    }

    /// Nothing lies below but one empty folder.
    pub fn only(folder: PathBuf) -> Self {
        Self::over(Arc::new(EmptyFolder(folder)))
    }

    pub fn write(&mut self, path: PathBuf, contents: impl Into<Arc<Vec<u8>>>) {
        self.files.insert(path, Some(contents.into()));
    }

    pub fn hide(&mut self, path: PathBuf) {
        self.files.insert(path, None);
    }

    /// Lets the file below show again.
    pub fn forget(&mut self, path: &Path) {
        self.files.remove(path);
    }

    /// The overlaid files inside a folder, relative to it, and whether each is present.
    fn inside<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a Path, bool)> {
        let after = self.files.range::<_, Path>((Bound::Excluded(folder), Bound::Unbounded));
        after.map_while(move |(path, file)| Some((path.strip_prefix(folder).ok()?, file.is_some())))
    }
}

impl FileSystem for Overlay {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.below.as_ref()?.resolve(path)
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        match self.files.get(path) {
            Some(Some(_)) => Some(FileKind::File),
            _ if self.inside(path).any(|(_, present)| present) => Some(FileKind::Folder),
            Some(None) => None,
            None => self.below.as_ref()?.kind(path),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Arc<Vec<u8>>> {
        match (self.files.get(path), &self.below) {
            (Some(Some(contents)), _) => Ok(contents.clone()),
            // A buffer is kept under its real path, however it is reached.
            (None, Some(below)) => {
                match (!self.files.is_empty()).then(|| self.files.get(&below.resolve(path)?)).flatten() {
                    Some(linked) => linked.clone().ok_or(ErrorKind::NotFound.into()),
                    None => below.read(path),
                }
            }
            _ => Err(ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<BTreeMap<OsString, FileKind>> {
        let below = self.below.as_ref().map_or(Err(ErrorKind::NotFound.into()), |below| below.list(folder));
        let overlaid = self.inside(folder).any(|(_, present)| present);
        let mut entries = if overlaid { below.unwrap_or_default() } else { below? };
        for (path, present) in self.inside(folder) {
            let mut parts = path.iter();
            let Some(name) = parts.next() else { continue };
            match (present, parts.next()) {
                (true, None) => entries.insert(name.to_owned(), FileKind::File),
                (true, Some(_)) => entries.insert(name.to_owned(), FileKind::Folder),
                (false, None) => entries.remove(name),
                (false, Some(_)) => None,
            };
        }
        Ok(entries)
    }
}
