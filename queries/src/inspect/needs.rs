//! What a user could supply to see more, the most useful first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tflive_config::address::{InstanceKey, Key, without_keys};
use tflive_config::{Configuration, Mode, ModuleSource, Symbol};
use tflive_engine::Type;
use tflive_syntax::Name;

use crate::View;
use crate::db::{Db, Kind, Node};
use crate::eval::UnknownCause;
use crate::report::causes;

/// Something that would make more values known if it were supplied.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Variable(Name),
    /// The address of a module call, without instance keys.
    Module(String),
    /// A type of data source, and an attribute of it unless the whole is used.
    Data {
        kind: Name,
        attribute: Option<Name>,
    },
}

impl View {
    /// Those that keep the instances of the most blocks unknown come first, and then the data that most blocks read.
    pub fn needs(&self) -> Vec<Need> {
        let db: &dyn Db = &self.db;
        let mut usefulness: BTreeMap<_, (usize, usize)> =
            self.missing().map(|need| (need, (0, usize::MAX))).collect();
        for summary in self.results.iter() {
            for need in
                summary.unread().iter().filter_map(|node| need_behind(db, *node, &UnknownCause::UnreadData))
            {
                usefulness.entry(need).or_default().1 += 1;
            }
        }
        for summary in self
            .results
            .iter()
            .filter(|it| it.instances.first().is_some_and(|it| it.key == InstanceKey::Placeholder))
        {
            for (node, cause) in causes(db, summary.unit.shared().node(db, Kind::Expansion)) {
                if let Some((blocks, _)) =
                    need_behind(db, node, cause).and_then(|need| usefulness.get_mut(&need))
                {
                    *blocks += 1;
                }
            }
        }
        let mut needs: Vec<_> = usefulness.into_iter().collect();
        needs.sort_by_key(|(_, usefulness)| Reverse(*usefulness));
        needs.into_iter().map(|(need, _)| need).collect()
    }

    /// The variables that are not set, and the modules that are not installed.
    fn missing(&self) -> impl Iterator<Item = Need> {
        let root = self.sources().folder_of(Configuration::ROOT).into_iter();
        let variables = root.flat_map(|folder| self.config.declarations(folder)).filter_map(|declaration| {
            let Symbol::Variable(name) = &declaration.symbol else { return None };
            let is_set =
                declaration.outline.default.is_some() || self.supplied.variables.origin(name).is_some();
            (!is_set && !declaration.outline.broken).then(|| Need::Variable(name.clone()))
        });
        let modules = self.config.modules().filter(|(_, module)| module.source == ModuleSource::NotInstalled);
        variables.chain(
            modules.map(|(id, _)| Need::Module(self.config.prefix(id).trim_end_matches('.').to_owned())),
        )
    }

    /// The type of a data source's attribute, if a schema gives it.
    pub fn data_attribute_type(&self, kind: &str, attribute: &str) -> Option<Type> {
        Some(self.supplied.schemas.resource(Mode::Data, kind)?.field(attribute)?.ty())
    }
}

fn need_behind(db: &dyn Db, node: Node, cause: &UnknownCause) -> Option<Need> {
    let key = node.key(db);
    match (cause, key.instance.slot.symbol(db), key.path()) {
        (UnknownCause::UnsetVariable, symbol, _) => Some(Need::Variable(symbol.name().clone())),
        (UnknownCause::ModuleNotInstalled, ..) => Some(Need::Module(without_keys(&key.instance.address(db)))),
        (UnknownCause::UnreadData, Symbol::Resource { kind, .. }, [Key::Name(name)]) => {
            Some(Need::Data { kind: kind.clone(), attribute: Some(name.clone()) })
        }
        (UnknownCause::UnreadData, Symbol::Resource { kind, .. }, _) => {
            Some(Need::Data { kind: kind.clone(), attribute: None })
        }
        _ => None,
    }
}
