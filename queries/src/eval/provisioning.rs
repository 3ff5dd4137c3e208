//! Connections and provisioners, written as blocks or given as values. They are evaluated, never run.

use tflive_config::address::Key;
use tflive_config::finding::Level;
use tflive_config::{Connection, Formula, Mode, PartName, Provisioner, SiteId, Symbol};
use tflive_engine::{Halt, Step, Value, closest, evaluate_steps};
use tflive_providers::{BlockSchema, Field, Fit, connection_schema, provisioner_schema};
use tflive_syntax::{Code, Name};

use super::Evaluator;
use super::evaluator::all;
use super::expansion::Selection;
use super::reference::{block_named, key_of};
use crate::db::{Kind, Phase};

type Arguments = Vec<(Name, Value)>;

/// The code of a mistake in a value, and what the value stands for.
type Subject = (Code, &'static str);
const CONNECTION: Subject = (Code::InvalidConnection, "a connection");
const PROVISIONER: Subject = (Code::InvalidProvisioner, "a provisioner");

/// The settings of a provisioner, each with its default and its other choice.
const SWITCHES: [(&str, [&str; 2]); 2] =
    [("when", ["create", "destroy"]), ("on_failure", ["fail", "continue"])];

impl Evaluator<'_> {
    /// An object of the arguments that are set, or null for no connection.
    pub(super) fn connection(&mut self, connection: &Connection) -> Result<Value, Halt> {
        self.self_is_created = true;
        match connection {
            Connection::Value(formula) => {
                let given = self.formula(formula)?;
                if given.is_null() || !given.is_known() {
                    return Ok(given);
                }
                let members = self.members(&given, formula.site, CONNECTION)?;
                self.checked(members, formula.site, connection_schema(), CONNECTION).map(Value::object)
            }
            Connection::Block { inherit, arguments, .. } => {
                // A block cannot be left out on a condition, so this is how plain Terraform has no connection.
                if inherit.is_none() && self.scope.phase != Phase::Check && self.are_all_null(arguments) {
                    return Ok(Value::null());
                }
                let own = self.block_arguments(arguments, Some(connection_schema()))?;
                let inherited =
                    inherit.as_ref().map_or(Ok(Value::null()), |source| self.inherited(source))?;
                if !inherited.is_known() {
                    return Ok(Value::open(own));
                }
                let merged = inherited.entries().unwrap_or_default().iter().cloned().chain(own);
                Ok(if matches!(inherited, Value::Open(..)) {
                    Value::open(merged)
                } else {
                    Value::object(merged)
                })
            }
        }
    }

    fn are_all_null(&mut self, arguments: &[(Name, Formula)]) -> bool {
        let known_before = self.notes.problems.len();
        let is_null =
            |(_, formula): &(Name, Formula)| self.formula(formula).is_ok_and(|value| value.is_null());
        let are_null = !arguments.is_empty() && arguments.iter().all(is_null);
        // Whatever is wrong is met again when the arguments are evaluated.
        self.notes.problems.truncate(known_before);
        are_null
    }

    fn inherited(&mut self, source: &Formula) -> Result<Value, Halt> {
        let root = source.expression.root();
        let reference = self.within(source, |this| evaluate_steps(&source.expression, root, this))?;
        let named = reference.and_then(|(root, _, steps)| Some((block_named(&root, &steps).ok()?, steps)));
        let Some(((symbol @ Symbol::Resource { mode: Mode::Managed, .. }, used), steps)) = named else {
            // The static checks report anything but a resource.
            return Err(Halt::Failed);
        };
        let unit = self.instance.scope.unit(self.db, &symbol);
        let interface = self.interface_of(unit)?;
        if self.is_checking() {
            return Ok(Value::dynamic());
        }
        let steps = &steps[used..];
        let summary = match (self.select(unit, interface, steps)?, interface.part(&PartName::Connection)) {
            (_, None) if interface.outline.broken => return Err(Halt::Failed),
            (_, None) => format!("`{symbol}` has no connection to inherit"),
            (Selection::Instance(key, used), Some(part)) if used == steps.len() => {
                (self.site, self.reference) = (source.site, Some(root));
                let inherited = self.read(unit.instance(key).node(self.db, Kind::Part(part.def)));
                self.reference = None;
                return inherited;
            }
            (Selection::Other(found), _) if !found.value.is_known() || steps.iter().any(is_unknown_index) => {
                return Ok(Value::dynamic());
            }
            _ => format!("`inherit` must name one instance of `{symbol}`"),
        };
        self.fail(self.problem(source.site, CONNECTION.0, summary))
    }

    /// A tuple of objects, each with its `type`, its `values` and perhaps its own `connection`.
    pub(super) fn provisioners(&mut self, provisioners: &[Provisioner]) -> Result<Value, Halt> {
        self.self_is_created = true;
        let groups = all(provisioners.iter().map(|provisioner| match provisioner {
            Provisioner::Value(formula) => self.provisioners_from_value(formula),
            Provisioner::Block { kind, arguments, connection, on_destroy, continues_on_failure, .. } => {
                let values = self.block_arguments(arguments, provisioner_schema(kind))?;
                let connection = connection.as_ref().map_or(Ok(Value::null()), |own| self.connection(own))?;
                Ok(Some(vec![provisioner_value(
                    kind,
                    values,
                    connection,
                    [*on_destroy, *continues_on_failure],
                )]))
            }
        }))?;
        Ok(groups
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .map_or_else(Value::dynamic, |all| Value::tuple(all.concat())))
    }

    /// `None` if their number or their types are unknown.
    fn provisioners_from_value(&mut self, formula: &Formula) -> Result<Option<Vec<Value>>, Halt> {
        let given = self.formula(formula)?;
        let objects = match given.items() {
            _ if given.is_null() => Vec::new(),
            Some(items) => items.iter().map(|item| item.clone().with_marks(given.marks())).collect(),
            None => vec![given],
        };
        let made = all(objects.iter().map(|object| self.provisioner_from_value(object, formula.site)))?;
        Ok(made.into_iter().collect())
    }

    fn provisioner_from_value(&mut self, object: &Value, site: SiteId) -> Result<Option<Value>, Halt> {
        if !object.is_known() || object.get("type").is_some_and(|kind| !kind.is_known()) {
            return Ok(None);
        }
        let mut members = self.members(object, site, PROVISIONER)?;
        let kind = object.get("type").and_then(Value::as_str).unwrap_or_default();
        let Some(schema) = provisioner_schema(kind) else {
            let summary = "a provisioner's `type` must be \"file\", \"local-exec\" or \"remote-exec\"";
            return self.fail(self.problem(site, PROVISIONER.0, summary));
        };
        for (name, [first, second]) in SWITCHES {
            let set = object.get(name).filter(|value| value.is_known() && !value.is_null());
            if set.is_some_and(|value| value.as_str() != Some(first) && value.as_str() != Some(second)) {
                let summary = format!("a provisioner's `{name}` must be \"{first}\" or \"{second}\"");
                return self.fail(self.problem(site, PROVISIONER.0, summary));
            }
        }
        members.retain(|(name, _)| !matches!(name.as_str(), "type" | "when" | "on_failure"));
        let values = self.checked(members, site, schema, PROVISIONER)?;
        let flags =
            SWITCHES.map(|(name, [_, other])| object.get(name).and_then(Value::as_str) == Some(other));
        Ok(Some(provisioner_value(kind, values, Value::null(), flags)))
    }

    fn members(&mut self, object: &Value, site: SiteId, (code, what): Subject) -> Result<Arguments, Halt> {
        let Some(entries) = object.entries() else {
            return self.fail(self.problem(site, code, format!("{what} must be an object or a map")));
        };
        Ok(entries
            .iter()
            .map(|(name, value)| (name.clone(), value.clone().with_marks(object.marks())))
            .collect())
    }

    /// Holds the members of a value to the rules of the block that it stands for.
    fn checked(
        &mut self,
        members: Arguments,
        site: SiteId,
        schema: &BlockSchema,
        (code, what): Subject,
    ) -> Result<Arguments, Halt> {
        let mut set = Vec::new();
        for (name, value) in members {
            let (summary, detail) = match schema.field(&name).map(|field| field.convert(&value)) {
                Some(Ok(value)) => {
                    set.extend((!value.is_null()).then_some((name, value)));
                    continue;
                }
                Some(Err(error)) => {
                    (format!("the value does not fit the type of `{name}`"), super::sentence(error))
                }
                None if !value.marks().is_empty() => {
                    (format!("{what} has an argument that does not exist"), String::new())
                }
                None => {
                    let near = closest(&name, schema.fields.iter().map(|(known, _)| known.as_str()));
                    let hint = near.map(|near| format!("Did you mean `{near}`?"));
                    (format!("{what} has no argument `{name}`"), hint.unwrap_or_default())
                }
            };
            return self.fail(self.problem(site, code, summary).detail(detail));
        }
        let mut required =
            schema.fields.iter().filter(|(_, field)| matches!(field, Field::Attribute(it) if it.required));
        match required.find(|(name, _)| set.iter().all(|(known, _)| known != name)) {
            Some((name, _)) => self.fail(self.problem(site, code, format!("{what} needs `{name}`"))),
            None => Ok(set),
        }
    }

    fn block_arguments(
        &mut self,
        arguments: &[(Name, Formula)],
        schema: Option<&BlockSchema>,
    ) -> Result<Arguments, Halt> {
        let known_before = self.notes.problems.len();
        let values =
            all(arguments.iter().map(|(name, formula)| match schema.and_then(|schema| schema.field(name)) {
                Some(field) => Ok((name.clone(), self.configured(name, formula, field, Fit::Exact)?)),
                None => Ok((name.clone(), self.formula(formula)?)),
            }));
        // Terraform plans without evaluating these, so only what its validation finds stops a plan.
        if self.scope.phase == Phase::Plan {
            self.notes.problems[known_before..].iter_mut().for_each(|problem| problem.level = Level::Warning);
        }
        Ok(values?.into_iter().filter(|(_, value)| !value.is_null()).collect())
    }
}

fn is_unknown_index(step: &Step) -> bool {
    key_of(step) == Some(Key::Outline)
}

/// `switched` tells which of the `SWITCHES` differ from their defaults.
fn provisioner_value(kind: &str, values: Arguments, connection: Value, switched: [bool; 2]) -> Value {
    let fields =
        [("connection", connection), ("type", Value::string(kind)), ("values", Value::object(values))];
    let switches = SWITCHES.into_iter().zip(switched).filter(|(_, is_switched)| *is_switched);
    let switches = switches.map(|((name, [_, other]), _)| (name, Value::string(other)));
    Value::object(fields.into_iter().chain(switches).map(|(name, value)| (name.into(), value)))
}
