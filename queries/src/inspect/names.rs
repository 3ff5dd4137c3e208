//! The names that an expression in some scope may start with.

use tflive_config::{PartName, Symbol};
use tflive_engine::functions;

use crate::db::Db;
use crate::inspect::ad_hoc::NoAnswer;
use crate::view::View;

impl View {
    /// Sorted. A function's name ends in `(`.
    pub fn names_in(&self, scope: &str) -> Result<Vec<String>, NoAnswer> {
        let (db, instance): (&dyn Db, _) = (&self.db, self.enter(scope)?);
        let symbols = self.config.declarations(instance.scope.key(db).folder).map(|found| &found.symbol);
        let mut names: Vec<_> =
            symbols.filter(|symbol| symbol.root_name().is_some()).map(Symbol::to_string).collect();
        names.extend(functions(self.supplied.dialect).map(|function| format!("{}(", function.name)));
        names.extend(["path.cwd", "path.module", "path.root", "terraform.workspace"].map(String::from));
        if matches!(instance.slot.symbol(db), Symbol::Resource { .. }) {
            names.push("self".to_owned());
        }
        for part in instance.slot.interface(db).iter().flat_map(|interface| &interface.parts) {
            match &part.name {
                PartName::Count => names.push("count.index".to_owned()),
                PartName::ForEach => names.extend(["each.key", "each.value"].map(String::from)),
                PartName::Local(name) => names.push(format!("local.{name}")),
                _ => {}
            }
        }
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }
}
