//! Which provider configuration a module's resources use.

use tflive_engine::{Halt, Type, Value, convert};
use tflive_syntax::Code;

use super::{Evaluator, value};
use crate::db::{Db, Kind, Scope};
use tflive_config::{Formula, PartName, ProviderName, Symbol};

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

/// The address of the configuration that a provider's name means in a module, unless that is unknown.
pub(crate) fn resolved_provider(db: &dyn Db, scope: Scope, provider: &ProviderName) -> Option<String> {
    let is_configured = scope.unit(db, &Symbol::Provider(provider.clone())).slot.interface(db).is_some();
    let Some(call) = &scope.key(db).caller else { return Some(provider.to_string()) };
    let interface = call.slot.interface(db).as_ref()?;
    let passed = match (interface.part(&PartName::Providers), &interface.outline.providers) {
        (Some(part), _) => {
            let map = value(db, call.unit().shared().node(db, Kind::Part(part.def))).value()?;
            map.entries()?;
            map.get(&provider.to_string()).and_then(Value::as_str).and_then(parse)
        }
        (None, pairs) => {
            pairs.iter().flatten().find(|(inner, _)| inner == provider).map(|(_, outer)| outer.clone())
        }
    };
    match passed {
        None if is_configured => Some(format!("{}.{provider}", scope.address(db))),
        passed => resolved_provider(db, call.scope, passed.as_ref().unwrap_or(provider)),
    }
}
