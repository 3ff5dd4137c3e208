//! Installs modules with the user's Terraform or OpenTofu. Only an `Installation` runs either.
//!
//! The program runs on a skeleton of the configuration in a temporary folder, since it cannot read the
//! extensions. That folder repeats the real paths, so what it records holds for the real one too.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use tflive_config::files::{FileSystem, relative, rerooted};
use tflive_engine::Dialect;
use tflive_lower::{private_folder, skeleton};
use tflive_queries::View;

use crate::{Error, Project};

/// How [`Project::install`] runs.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Installation {
    program: Option<OsString>,
    upgrade: bool,
}

impl Installation {
    /// Runs `terraform` from `PATH`, or `tofu` if that is missing or the dialect is OpenTofu.
    pub fn new() -> Self {
        Self::default()
    }

    /// The Terraform or OpenTofu to run: a name on `PATH`, or a path.
    pub fn program(self, program: impl Into<OsString>) -> Self {
        Self { program: Some(program.into()), ..self }
    }

    /// Whether installed modules give way to the newest versions that their constraints allow.
    pub fn upgrade(self, upgrade: bool) -> Self {
        Self { upgrade, ..self }
    }

    /// Runs the program in `folder`. Its output goes to `output`, or else to the terminal.
    pub(crate) fn run(
        &self,
        view: &View,
        folder: &Path,
        data_folder: &Path,
        arguments: &[&str],
        output: Option<&fs::File>,
    ) -> io::Result<()> {
        let programs: Vec<OsString> = match (&self.program, view.supplied.dialect) {
            // The program starts in the root module, and the path was given for the current folder.
            (Some(path), _) if Path::new(path).components().count() > 1 => {
                vec![std::path::absolute(path)?.into()]
            }
            (Some(name), _) => vec![name.clone()],
            (None, Dialect::Terraform) => vec!["terraform".into(), "tofu".into()],
            (None, Dialect::OpenTofu) => vec!["tofu".into()],
        };
        for program in &programs {
            let mut command = Command::new(program);
            // Version managers choose a release by the folder that the program starts in.
            command
                .current_dir(&view.root)
                .arg(OsString::from_iter(["-chdir=".as_ref(), folder.as_os_str()]));
            command.args(arguments).env("TF_DATA_DIR", data_folder);
            if let Some(file) = output {
                command.stdout(file.try_clone()?);
            }
            let name = format!("{} {}", program.display(), arguments[0]);
            return match command.status() {
                Ok(status) if status.success() => Ok(()),
                Ok(status) => {
                    Err(io::Error::other(format!("`{name}` failed ({status}), and nothing was changed")))
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => Err(io::Error::other(format!("cannot run `{name}`: {error}"))),
            };
        }
        let names: Vec<_> = programs.iter().map(|program| format!("`{}`", program.display())).collect();
        Err(io::Error::other(format!(
            "cannot find {}. Install it, or name it with --program",
            names.join(" or ")
        )))
    }
}

impl Project {
    /// Downloads the registry and git modules into `.terraform`, also where the configuration uses an extension.
    /// No backend is touched. The program inherits this process's environment and terminal. Open the project
    /// again to see the modules.
    ///
    /// # Errors
    /// If the program is missing or fails. Nothing is changed then.
    pub fn install(&self, installation: &Installation) -> Result<(), Error> {
        self.unless_unit()?;
        self.with_view(|view, _| install(view, installation)).map_err(Error::io)
    }
}

fn install(view: &View, installation: &Installation) -> io::Result<()> {
    let scratch = private_folder(&std::env::temp_dir())?;
    let mirror = Mirror { view, top: scratch.path() };
    mirror.lay_out()?;
    let root = mirror.of(&view.root);
    let modules = view.supplied.data_folder.join("modules");
    let installed = root.join(relative(&view.root, &modules));
    if modules.is_dir() {
        copy_tree(&modules, &installed)?;
    }
    let arguments: &[_] = if installation.upgrade { &["get", "-update"] } else { &["get"] };
    installation.run(
        view,
        &root,
        relative(&view.root, &view.supplied.data_folder).as_ref(),
        arguments,
        None,
    )?;
    if !installed.is_dir() {
        return Ok(());
    }
    let cannot_write = |error| io::Error::other(format!("cannot write {}: {error}", modules.display()));
    replace_tree(&installed, &modules).map_err(cannot_write)
}

/// The temporary folder, which holds the skeleton under the real paths of its files.
struct Mirror<'a> {
    view: &'a View,
    top: &'a Path,
}

impl Mirror<'_> {
    fn of(&self, folder: &Path) -> PathBuf {
        let real = self.view.files.resolve(folder).unwrap_or_else(|| folder.to_owned());
        rerooted(self.top, &real)
    }

    fn lay_out(&self) -> io::Result<()> {
        let config = &self.view.config;
        for folder in config.local_folders() {
            fs::create_dir_all(self.of(config.folder_path(folder)))?;
        }
        for (path, text) in skeleton(self.view) {
            let (folder, name) = (path.parent().unwrap_or(&path), path.file_name().unwrap_or_default());
            fs::write(self.of(folder).join(name), text)?;
        }
        // A module's source may lead through a link.
        for link in config
            .watched()
            .iter()
            .flat_map(|path| path.ancestors())
            .filter(|it| it.is_symlink() && it.is_dir())
        {
            let (Some(folder), Some(name)) = (link.parent().map(|it| self.of(it)), link.file_name()) else {
                continue;
            };
            if !folder.join(name).is_symlink() {
                fs::create_dir_all(&folder)?;
                symlink(relative(&folder, &self.of(link)).as_ref(), &folder.join(name))?;
            }
        }
        Ok(())
    }
}

/// Swaps a copy of `new` in for `old`, which stays whole until the copy is.
fn replace_tree(new: &Path, old: &Path) -> io::Result<()> {
    let parent = old.parent().unwrap_or(old);
    fs::create_dir_all(parent)?;
    let stage = private_folder(parent)?;
    let (copy, spare) = (stage.path().join("new"), stage.path().join("old"));
    copy_tree(new, &copy)?;
    if old.exists() {
        fs::rename(old, &spare)?;
    }
    fs::rename(&copy, old).inspect_err(|_| _ = fs::rename(&spare, old))
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        match entry.file_type()? {
            kind if kind.is_symlink() => symlink(&fs::read_link(from)?, &to)?,
            kind if kind.is_dir() => copy_tree(&from, &to)?,
            _ => drop(fs::copy(from, to)?),
        }
    }
    Ok(())
}

pub(crate) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(target, link);
}
