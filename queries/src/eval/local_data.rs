//! What providers do on this machine while Terraform plans: they read some data sources, and write archives.

use std::path::Path;

use tflive_config::{PartName, Symbol};
use tflive_engine::{Halt, Value, absolute_path};
use tflive_syntax::{Code, Name};

use super::resource::written_node;
use super::{Evaluator, NodeProblem, Spot};
use crate::db::Scope;

/// Only a file with such a name is taken for one that a data source writes. Asking about every file would make
/// a cycle of the common archive that is named after a hash of its sources.
const ARCHIVE_EXTENSIONS: [&str; 5] = ["zip", "jar", "war", "gz", "tgz"];

impl Evaluator<'_> {
    /// The result of a data source that needs no network, if it can be computed.
    pub(super) fn read_locally(&mut self) -> Result<Option<Value>, Halt> {
        let Some(resource_type) = self.interface.resource_type() else { return Ok(None) };
        let (arguments, settings) = (Value::object(self.arguments_as_written()?), self.provider_settings()?);
        let error = match resource_type.read(&arguments, &settings, self) {
            Ok(result) => return Ok(result),
            Err(error) if error.is_doubtful && !self.db.environment().strict => return Ok(None),
            Err(error) => error,
        };
        let slot = self.instance.slot;
        let spot = error
            .argument
            .map_or(Spot::Header(slot), |name| Spot::part(slot, PartName::Argument(name.into())));
        self.fail(NodeProblem::new(Code::FailedRead, spot, error.summary))
    }

    /// Whether a data source of this module instance, or of one that calls it, writes the file.
    pub(super) fn is_written_while_planning(&mut self, path: &Path) -> bool {
        if !ARCHIVE_EXTENSIONS.iter().any(|known| path.extension().is_some_and(|own| own == *known)) {
            return false;
        }
        let db = self.db;
        let outward = |scope: &Scope| Some(scope.key(db).caller.as_ref()?.scope);
        for scope in std::iter::successors(Some(self.instance.scope), outward) {
            for writer in &self.listing_of(scope.key(db).folder).file_writers {
                match self.writes(scope, writer, path) {
                    Ok(true) => return true,
                    Err(Halt::Poison) => {
                        self.is_poisoned = true;
                        return true;
                    }
                    _ => {}
                }
            }
        }
        false
    }

    fn writes(&mut self, scope: Scope, writer: &Symbol, path: &Path) -> Result<bool, Halt> {
        let unit = scope.unit(self.db, writer);
        // The check phase knows no instances, so it cannot rule any file out.
        if unit == self.instance.unit() || self.is_checking() {
            return Ok(unit != self.instance.unit());
        }
        let interface = self.interface_of(unit)?;
        let Symbol::Resource { kind, .. } = writer else { return Ok(false) };
        let name = Name::new(tflive_providers::written_file(kind).unwrap_or_default());
        let Some(part) = interface.argument(&name) else { return Ok(false) };
        for key in self.instance_keys(unit)? {
            let written =
                self.read(written_node(&unit.instance(key), interface, &name, part).member(self.db, &[]))?;
            if written.as_str().is_some_and(|written| absolute_path(self, written) == path) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
