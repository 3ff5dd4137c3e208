//! Which provider configuration a module's resources use, and what they read of it.

use tflive_config::{Formula, PartName, ProviderName, Symbol};
use tflive_engine::{Halt, Type, Value, convert};
use tflive_syntax::Code;

use super::{Evaluator, value};
use crate::db::{Db, Interface, Kind, Node, Scope, Unit};

fn parse(text: &str) -> Option<ProviderName> {
    let mut parts = text.split('.').map(|part| tflive_syntax::is_identifier(part).then(|| part.into()));
    let provider = ProviderName {
        name: parts.next()??,
        alias: parts.next().map_or(Some(None), |alias| alias.map(Some))?,
    };
    parts.next().is_none().then_some(provider)
}

impl Evaluator<'_> {
    /// A map from the child's provider names to the caller's.
    pub(super) fn providers(&mut self, formula: &Formula) -> Result<Value, Halt> {
        let map = convert(&self.formula(formula)?, &Type::map(Type::String));
        let summary = match map {
            Ok(map) if !map.is_wholly_known() => return Ok(Value::dynamic()),
            Ok(map) if !map.is_null() && !map.has_marks() => {
                let mut entries = map.entries().unwrap_or_default().iter();
                match entries
                    .find_map(|(inner, outer)| self.mistake(inner, outer.as_str().unwrap_or_default()))
                {
                    Some(summary) => summary,
                    None => return Ok(map),
                }
            }
            _ => "`providers` must be a map of strings that are not sensitive".to_owned(),
        };
        self.fail(self.problem(formula.site, Code::InvalidProviders, summary))
    }

    fn mistake(&mut self, inner: &str, outer: &str) -> Option<String> {
        let provider = match (parse(inner), parse(outer)) {
            (Some(_), Some(provider)) => provider,
            (None, _) => return Some(format!("`{inner}` is not the name of a provider configuration")),
            (_, None) => return Some(format!("`{outer}` is not the name of a provider configuration")),
        };
        // A provider with no alias has an empty configuration if none is written.
        provider.alias.as_ref()?;
        let folder = self.scope.folder;
        let is_declared = self.listing_of(folder).provider_aliases.contains(&provider);
        (!is_declared).then(|| format!("this module has no provider configuration `{outer}`"))
    }
}

impl Evaluator<'_> {
    /// The root module's configuration that this block uses, if it uses one.
    pub(super) fn root_provider(&mut self) -> Result<Option<ProviderName>, Halt> {
        let (db, Some(provider)) = (self.db, &self.interface.outline.provider) else { return Ok(None) };
        match configuration(db, self.instance.scope, provider, self) {
            Err(Halt::Poison) => Err(Halt::Poison),
            found => Ok(found.ok().and_then(|found| in_root(db, found))),
        }
    }

    /// Reads the `Settings` node of this block, if its type has any use for one.
    pub(super) fn provider_settings(&mut self) -> Result<Value, Halt> {
        match reads_settings(self.interface) && !self.is_checking() {
            true => self.read(self.instance.unit().shared().node(self.db, Kind::Settings)),
            false => Ok(Value::dynamic()),
        }
    }

    /// An object of the arguments that the `provider` block has, or unknown if it is not known which block that is.
    pub(super) fn settings(&mut self) -> Result<Value, Halt> {
        let (db, interface) = (self.db, self.interface);
        let (Some(provider), Some(resource_type)) = (&interface.outline.provider, interface.resource_type())
        else {
            return Ok(Value::dynamic());
        };
        let (scope, provider) = match configuration(db, self.instance.scope, provider, self) {
            Err(Halt::Poison) => return Err(Halt::Poison),
            Err(_) => return Ok(Value::dynamic()),
            Ok(found) => found,
        };
        let unit = scope.unit(db, &Symbol::Provider(provider.clone()));
        let Ok(block) = self.interface_of(unit) else {
            // Terraform gives a provider with no alias an empty configuration.
            return Ok(if provider.alias.is_none() { Value::object([]) } else { Value::dynamic() });
        };
        // An empty block in a called module may only stand for a configuration of its caller.
        let is_proxy = block.parts.is_empty() && scope.key(db).caller.is_some();
        if is_proxy || block.outline.broken || block.repetition().is_some() {
            return Ok(Value::dynamic());
        }
        let mut settings = Vec::new();
        for (name, part) in
            block.arguments().filter(|(name, _)| resource_type.settings().contains(&name.as_str()))
        {
            let value = match self.read(unit.shared().node(db, Kind::Part(part.def))) {
                Err(Halt::Poison) => return Err(Halt::Poison),
                // The mistake is reported where it is, and the resource's other values do not depend on it.
                value => value.unwrap_or(Value::dynamic()),
            };
            settings.push((name.clone(), value));
        }
        Ok(Value::object(settings))
    }
}

pub(crate) fn reads_settings(interface: &Interface) -> bool {
    interface.resource_type().is_some_and(|resource_type| !resource_type.settings().is_empty())
}

/// The address of the configuration that a provider's name means in a module, unless that is unknown.
pub(crate) fn resolved_provider(db: &dyn Db, scope: Scope, provider: &ProviderName) -> Option<String> {
    let (scope, provider) = configuration(db, scope, provider, &mut { db }).ok()?;
    let is_root = scope.key(db).caller.is_none();
    Some(if is_root { provider.to_string() } else { format!("{}.{provider}", scope.address(db)) })
}

/// The same by its name, if it is one of the root module's. Only those can be mocked.
pub(crate) fn root_provider(db: &dyn Db, scope: Scope, provider: &ProviderName) -> Option<ProviderName> {
    in_root(db, configuration(db, scope, provider, &mut { db }).ok()?)
}

fn in_root(db: &dyn Db, (scope, provider): (Scope, ProviderName)) -> Option<ProviderName> {
    scope.key(db).caller.is_none().then_some(provider)
}

/// Reads on behalf of a node, or from outside any.
trait Reader<'db> {
    fn interface(&mut self, unit: Unit) -> Result<&'db Interface, Halt>;
    fn node(&mut self, node: Node) -> Result<Value, Halt>;
}

impl<'db> Reader<'db> for Evaluator<'db> {
    fn interface(&mut self, unit: Unit) -> Result<&'db Interface, Halt> {
        self.interface_of(unit)
    }

    fn node(&mut self, node: Node) -> Result<Value, Halt> {
        self.read(node)
    }
}

impl<'db> Reader<'db> for &'db dyn Db {
    fn interface(&mut self, unit: Unit) -> Result<&'db Interface, Halt> {
        unit.slot.interface(*self).as_ref().ok_or(Halt::Failed)
    }

    fn node(&mut self, node: Node) -> Result<Value, Halt> {
        value(*self, node).value().cloned().ok_or(Halt::Failed)
    }
}

/// The module instance that has that configuration, and its name there. It fails if that is unknown.
fn configuration<'db>(
    db: &'db dyn Db,
    scope: Scope,
    provider: &ProviderName,
    reader: &mut impl Reader<'db>,
) -> Result<(Scope, ProviderName), Halt> {
    let Some(call) = &scope.key(db).caller else { return Ok((scope, provider.clone())) };
    let is_configured = reader.interface(scope.unit(db, &Symbol::Provider(provider.clone()))).is_ok();
    let interface = reader.interface(call.unit())?;
    let passed = match (interface.part(&PartName::Providers), &interface.outline.providers) {
        (Some(part), _) => {
            let map = reader.node(call.unit().shared().node(db, Kind::Part(part.def)))?;
            map.entries().ok_or(Halt::Failed)?;
            map.get(&provider.to_string()).and_then(Value::as_str).and_then(parse)
        }
        (None, pairs) => {
            pairs.iter().flatten().find(|(inner, _)| inner == provider).map(|(_, outer)| outer.clone())
        }
    };
    match passed {
        None if is_configured => Ok((scope, provider.clone())),
        passed => configuration(db, call.scope, passed.as_ref().unwrap_or(provider), reader),
    }
}
