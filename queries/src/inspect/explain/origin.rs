//! Where one node's value comes from, and where that is written.

use tflive_config::address::Key;
use tflive_config::files::relative;
use tflive_config::finding::{Level, Place};
use tflive_config::supplied::{self, GivenBy, ResultKey};
use tflive_config::{PartName, Symbol};

use super::{Explainer, text};
use crate::db::{Def, Kind, NodeKey, Slot};
use crate::eval::{Evaluated, Spot, Stop, UnknownCause, root_provider, value};

/// Where the value of one step of `why` comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is made from its inputs.
    Expression,
    Literal,
    Default,
    VariableFile,
    Flag,
    Environment,
    Mock,
    /// With the file's name.
    State(String),
    /// The outputs of another root.
    Link(supplied::Link),
    /// The step is a file or folder that a function read.
    File,
    Unknown(UnknownCause),
    /// A mistake of its own, with the summary.
    Error(String),
    /// It has no value because of a mistake that is reported elsewhere.
    Failed,
    /// It is in a cycle, or needs a value that is.
    Cycle,
}

impl Explainer<'_> {
    pub(super) fn origin(&self, key: &NodeKey, evaluated: &Evaluated) -> (Origin, Option<Place>) {
        let (origin, place) = match key.kind {
            Kind::Part(def) | Kind::Written(def) => self.written(key.instance.slot, def, key.path()),
            Kind::Variable => self.assigned(key),
            Kind::EachValue => (Origin::Expression, self.place_of(key.instance.slot, PartName::ForEach)),
            _ => (self.given(key, evaluated)).unwrap_or_else(|| {
                (Origin::Expression, self.reporter().place(&Spot::Header(key.instance.slot)))
            }),
        };
        // A member leaves its problems to the whole.
        let problems = match evaluated.outcome {
            Err(Stop::Failed) if key.part(self.db).is_some() => {
                value(self.db, key.member(self.db, &[])).problems()
            }
            _ => evaluated.problems(),
        };
        let own_error = problems.iter().find(|problem| problem.level == Level::Error);
        let has_failed_input = || evaluated.nodes_read().any(|read| value(self.db, read).outcome.is_err());
        match (&evaluated.outcome, own_error, evaluated.unknown_causes().first()) {
            (Err(Stop::Poison), ..) => (Origin::Cycle, place),
            (Err(_), Some(error), _) if key.path().is_empty() || !has_failed_input() => {
                let summary = self.view.discreet(&key.instance, error).summary;
                (Origin::Error(summary), self.reporter().place(&error.place).or(place))
            }
            (Err(_), ..) => (Origin::Failed, place),
            (Ok(found), _, Some(cause)) if !found.value.is_wholly_known() => {
                (Origin::Unknown(cause.clone()), place)
            }
            _ => (origin, place),
        }
    }

    fn place_of(&self, slot: Slot, part: PartName) -> Option<Place> {
        self.reporter().place(&Spot::part(slot, part))
    }

    fn written(&self, slot: Slot, def: Def, path: &[Key]) -> (Origin, Option<Place>) {
        let part = def.name(self.db).clone();
        let Some(text) = text::at(def.definition(self.db), path) else {
            return (Origin::Expression, self.place_of(slot, part));
        };
        let (site, expr) = text.site();
        let origin = if text.has_names() { Origin::Expression } else { Origin::Literal };
        (origin, self.reporter().place(&Spot::Site { slot, part, site, expr }))
    }

    fn assigned(&self, key: &NodeKey) -> (Origin, Option<Place>) {
        let (db, slot) = (self.db, key.instance.slot);
        let (name, header) = (slot.symbol(db).name(), || self.reporter().place(&Spot::Header(slot)));
        let default = || (Origin::Default, self.place_of(slot, PartName::Value).or_else(header));
        let outline = slot.interface(db).as_ref().map(|interface| &interface.outline);
        let replaces_null = outline.is_some_and(|outline| outline.not_nullable && outline.default.is_some());
        let Some(call) = &key.instance.scope.key(db).caller else {
            return match self.view.supplied.variables.origin(name) {
                _ if replaces_null && matches!(slot.assigned(db), Some(Ok(given)) if given.is_null()) => {
                    default()
                }
                Some(supplied::AssignedBy::File(place)) => (Origin::VariableFile, Some(place)),
                Some(supplied::AssignedBy::Flag) => (Origin::Flag, header()),
                Some(supplied::AssignedBy::Environment) => (Origin::Environment, header()),
                None => default(),
            };
        };
        let is_null = |read| value(db, read).value().is_some_and(|given| given.is_null());
        match call.slot.interface(db).as_ref().and_then(|interface| interface.argument(name)) {
            Some(_) if replaces_null && value(db, key.member(db, &[])).nodes_read().any(is_null) => default(),
            Some(argument) => self.written(call.slot, argument.def, key.path()),
            None => default(),
        }
    }

    /// The mock or state that gives an attribute, an instance, or the outputs of a module.
    fn given(&self, key: &NodeKey, evaluated: &Evaluated) -> Option<(Origin, Option<Place>)> {
        let (db, results) = (self.db, &self.db.tables().results);
        let (slot, address) = (key.instance.slot, key.instance.address(db));
        let is_given = |read: crate::db::Node| {
            read.key(db).kind == Kind::Given && value(db, read).value().is_some_and(|given| given.is_known())
        };
        let result = match slot.symbol(db) {
            Symbol::Resource { mode, kind, .. } if evaluated.nodes_read().any(is_given) => {
                let name = slot.interface(db).as_ref()?.outline.provider.as_ref()?;
                ResultKey::Instance(root_provider(db, key.instance.scope, name), *mode, kind.clone(), address)
            }
            Symbol::Module(_) if key.kind == Kind::Object => ResultKey::Module(address),
            _ => return None,
        };
        let giver =
            &results.origin(&result, if let [Key::Name(name)] = key.path() { Some(name) } else { None })?;
        Some(match giver {
            GivenBy::Mock(place) => (Origin::Mock, Some(place.clone())),
            GivenBy::Link(link) => (Origin::Link(link.clone()), self.reporter().place(&Spot::Header(slot))),
            GivenBy::State(path) => {
                (Origin::State(relative(&self.view.root, path)), self.reporter().place(&Spot::Header(slot)))
            }
        })
    }
}
