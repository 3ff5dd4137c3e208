//! What a block may have only in the root module, or only in a called one, and the provider of an import.

use tflive_syntax::{Code, Dialect, Level};

use super::Checker;
use crate::configuration::Configuration;
use crate::configuration::problem::Problem;

impl Checker<'_> {
    pub(super) fn placement(&mut self) {
        let (declaration, is_root) = (self.declaration, self.folder == Configuration::ROOT_FOLDER);
        let Some(meta) = &declaration.meta else { return };
        if let Some(span) = meta.deprecated.filter(|_| is_root) {
            let problem =
                Problem::new(Code::DeprecatedOutput, span, "a root module's output cannot be deprecated");
            self.report(
                problem
                    .detail("Terraform accepts this only where the module is called.")
                    .level(Level::Strict),
            );
        }
        let Some(target) = &declaration.outline.target else { return };
        match self.dialect {
            _ if is_root => {}
            Dialect::Terraform => {
                let problem =
                    Problem::next_release(declaration.header, "`import` in a called module", self.dialect);
                self.report(problem.detail("Earlier releases ignore it.").level(Level::Warning));
            }
            Dialect::OpenTofu => {
                self.report(Problem::new(
                    Code::InvalidImport,
                    declaration.header,
                    "only the root module can import",
                ));
            }
        }
        let Some(span) = meta.provider else { return };
        let is_the_same = match &target.0[..] {
            [(resource, _)] => self.folders[self.folder].names.find(resource).is_none_or(|(_, resource)| {
                resource.meta.as_ref().is_some_and(|meta| meta.provider.is_some())
                    && resource.outline.provider == declaration.outline.provider
            }),
            _ => false,
        };
        if !is_the_same {
            let problem =
                Problem::new(Code::InvalidImport, span, "an import cannot choose the provider of its target");
            self.report(
                problem.detail("Set `provider` on the resource, or `providers` on the call of its module."),
            );
        }
    }
}
