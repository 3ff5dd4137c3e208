//! Lowering, as the library offers it.

use std::fs::File;
use std::path::Path;

use tflive_lower::{self as lower, GeneratedFiles, Inventory, Output};

use crate::{Diagnostic, Error, ErrorKind, Project};

/// The plain `.tf` files that belong beside a project's `.tfx` files. They are not yet written.
///
/// ```
/// use tflive::{Options, Project};
///
/// let text = "resource \"terraform_data\" \"web\" {\n  input = nameof(self)\n}\n";
/// let generated = Project::in_memory([("main.tfx", text)], Options::new())?.lower_in_place().unwrap();
/// let (name, plain) = generated.files().next().unwrap();
/// assert!(name == "main.tf" && plain.ends_with(&text.replace("nameof(self)", "\"web\"")));
/// # Ok::<(), tflive::Error>(())
/// ```
pub struct Generated {
    files: GeneratedFiles,
    force: bool,
}

/// A configuration in plain Terraform, with every file that it needs in another folder. It is not yet written.
///
/// ```
/// use tflive::{Options, Project};
///
/// let text = "resource \"terraform_data\" \"web\" {\n  input = nameof(self)\n}\n";
/// let lowered = Project::in_memory([("main.tf", text)], Options::new())?.lower().unwrap();
/// assert_eq!(lowered.read("main.tf")?, text.replace("nameof(self)", "\"web\"").as_bytes());
/// # Ok::<(), tflive::Error>(())
/// ```
pub struct Lowered {
    inventory: Inventory,
    warnings: Vec<Diagnostic>,
    force: bool,
}

/// The sole right to lower or install a root module, until it is dropped. Take it before reading the
/// module, so that a run that read older files cannot write after one that read newer ones.
#[derive(Debug)]
pub struct Turn {
    _lock: File,
}

impl Turn {
    /// Waits until no one else has the turn for this folder, in any process.
    ///
    /// # Errors
    /// If the folder cannot be opened or locked.
    pub fn wait_for(root: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self { _lock: lower::lock(root.as_ref()).map_err(Error::io)? })
    }
}

impl Project {
    /// Rewrites each `.tfx` file of the root module and its local modules as plain Terraform, with the same
    /// addresses and the same plan for every value of the variables.
    ///
    /// # Errors
    /// The configuration's own errors, or else the place that cannot be lowered, with the reason.
    pub fn lower_in_place(&self) -> Result<Generated, Vec<Diagnostic>> {
        self.unless_unit().map_err(|error| {
            Diagnostic::all(
                &self.snapshot(),
                &[tflive_config::finding::Finding::error(
                    tflive_syntax::Code::CannotLower,
                    error.to_string(),
                )],
            )
        })?;
        let files = self.with_view(lower::lower_in_place);
        let files = files.map_err(|errors| Diagnostic::all(&self.snapshot(), &errors))?;
        Ok(Generated { files, force: false })
    }

    /// The same for another folder. Extensions may then stand in `.tf` files too.
    ///
    /// # Errors
    /// The configuration's own errors, or else the place that cannot be lowered, with the reason.
    pub fn lower(&self) -> Result<Lowered, Vec<Diagnostic>> {
        self.unless_unit().map_err(|error| {
            Diagnostic::all(
                &self.snapshot(),
                &[tflive_config::finding::Finding::error(
                    tflive_syntax::Code::CannotLower,
                    error.to_string(),
                )],
            )
        })?;
        let diagnostics = |findings: Vec<_>| Diagnostic::all(&self.snapshot(), &findings);
        let (inventory, warnings) = self.with_view(lower::lower_to_folder).map_err(diagnostics)?;
        Ok(Lowered { inventory, warnings: diagnostics(warnings), force: false })
    }
}

impl Generated {
    /// Each file's path from the root module, with forward slashes, and its text.
    pub fn files(&self) -> impl Iterator<Item = (String, &str)> {
        self.files.texts.iter().map(|(path, text)| (self.files.name(path), text.as_str()))
    }

    /// Whether [`write`](Self::write) also replaces files that were edited or written by hand.
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// The files that are missing, differ, or have lost their source.
    pub fn differences(&self) -> Vec<String> {
        self.files.stale().map(|path| self.files.name(path)).collect()
    }

    /// Mends those differences on the disk, and gives them.
    ///
    /// # Errors
    /// If a file was edited or written by hand, or cannot be written. Nothing is changed then.
    pub fn write(&self) -> Result<Vec<String>, Error> {
        let changed = self.files.write(self.force).map_err(Error::io)?;
        Ok(changed.into_iter().map(|path| self.files.name(path)).collect())
    }
}

impl Lowered {
    /// What the user should know of the result. The configuration's own warnings are not among these.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The files' paths within the output, with forward slashes, sorted.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.inventory.files.keys().map(String::as_str)
    }

    /// The contents of one of the [`files`](Self::files).
    ///
    /// # Errors
    /// If it is not among them, or is a copy of a file that cannot be read.
    pub fn read(&self, file: &str) -> Result<Vec<u8>, Error> {
        let content = (self.inventory.files.get(file))
            .ok_or_else(|| Error::new(ErrorKind::InvalidRequest, format!("the output has no file {file}")))?;
        let bytes = self
            .inventory
            .contents(content)
            .map_err(|error| Error::io(format!("cannot read {}: {error}", content.source.display())))?;
        Ok(bytes.to_vec())
    }

    /// The absolute paths of the folders and files that the output is made from.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.inventory.sources()
    }

    /// Whether [`write`](Self::write) also replaces files that were edited, or that it did not write.
    /// State is kept even so.
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// The files of a folder that are missing, differ or are left over, sorted.
    ///
    /// # Errors
    /// If the folder holds an input, or has other contents and was not written by [`write`](Self::write).
    pub fn differences(&self, folder: impl AsRef<Path>) -> Result<Vec<String>, Error> {
        Output::differences(folder.as_ref(), &self.inventory).map_err(Error::io)
    }

    /// Brings a folder up to date, and gives the files that it added, changed or removed. It changes and
    /// removes only what an earlier call wrote, so state and `.terraform` stay. Calls at once take turns.
    ///
    /// # Errors
    /// As [`differences`](Self::differences), or if a file to replace or remove was edited, or cannot be
    /// written. The folder is then as it was before.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<Vec<String>, Error> {
        Output::write(folder.as_ref(), &self.inventory, self.force).map_err(Error::io)
    }
}
