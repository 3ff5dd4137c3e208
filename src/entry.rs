//! The things in a configuration that have values.

use std::sync::Arc;

use tflive_config::address::{self, canonical, leads_to};
use tflive_config::{Mode, PartName, Symbol};
use tflive_queries::{BlockSummary, Cover, InstanceValues, Secrets, View};

use tflive_syntax::Name;

use crate::Value;

/// The members of an instance, each with its name. One that has an error has no value.
pub type Members = Vec<(String, Option<Value>)>;

/// The sorts of [`Entry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EntryKind {
    /// An input variable.
    Variable,
    /// A module-level local.
    Local,
    /// An instance of a managed resource.
    Resource,
    /// An instance of a data source.
    Data,
    /// An instance of an ephemeral resource.
    Ephemeral,
    /// An output.
    Output,
}

/// Which instance of a block with `count` or `for_each` is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstanceKey<'a> {
    /// The value of `count.index`.
    Index(u32),
    /// The value of `each.key`.
    Name(&'a str),
    /// That of a placeholder.
    Unknown,
}

impl<'a> InstanceKey<'a> {
    fn of(key: &'a address::InstanceKey) -> Option<Self> {
        match key {
            address::InstanceKey::None => None,
            address::InstanceKey::Index(index) => Some(Self::Index(*index)),
            address::InstanceKey::Key(name) => Some(Self::Name(name)),
            address::InstanceKey::Placeholder => Some(Self::Unknown),
        }
    }
}

/// A variable, local or output of one module instance, or one instance of a resource or data source.
#[derive(Clone)]
pub struct Entry {
    pub(crate) summary: Arc<BlockSummary>,
    /// What any of these calls secret is hidden. A comparison has those of both its sides.
    secrets: Arc<[Secrets]>,
    index: usize,
    kind: EntryKind,
}

pub(crate) fn kind_of(symbol: &Symbol) -> Option<EntryKind> {
    match symbol {
        Symbol::Variable(_) => Some(EntryKind::Variable),
        Symbol::Local(_) => Some(EntryKind::Local),
        Symbol::Resource { mode: Mode::Managed, .. } => Some(EntryKind::Resource),
        Symbol::Resource { mode: Mode::Data, .. } => Some(EntryKind::Data),
        Symbol::Resource { mode: Mode::Ephemeral, .. } => Some(EntryKind::Ephemeral),
        Symbol::Output(_) => Some(EntryKind::Output),
        _ => None,
    }
}

/// What any of the secrets hide of a part.
pub(crate) fn cover(secrets: &[Secrets], block: &BlockSummary, part: &PartName) -> Cover {
    let distinct = secrets.chunk_by(Secrets::is_shared_with).map(|same| &same[0]);
    let covers = distinct.map(|secrets| secrets.cover(&block.module, &block.symbol, part));
    covers.reduce(|all, cover| all.or(&cover)).unwrap_or_default()
}

/// As [`Entry::members`], with nothing hidden.
pub(crate) fn unhidden_members(
    summary: &BlockSummary,
    instance: &InstanceValues,
) -> Vec<(Name, Option<tflive_engine::Value>)> {
    let parts = |is_wanted: fn(&PartName) -> bool| {
        let wanted = summary.parts(instance).filter(move |(part, _)| is_wanted(part));
        wanted.filter_map(|(part, value)| Some((member_name(part)?, value.cloned())))
    };
    let attributes = summary.attributes(instance).into_iter().map(|(name, value)| {
        let has_failed = summary.part(instance, &PartName::Argument(name.clone())) == Some(None);
        (name, (!has_failed).then_some(value))
    });
    let provisioning = parts(|part| matches!(part, PartName::Connection | PartName::Provisioners));
    parts(|part| matches!(part, PartName::Local(_))).chain(attributes).chain(provisioning).collect()
}

/// The name of a part among those members.
pub(crate) fn member_name(part: &PartName) -> Option<Name> {
    match part {
        PartName::Argument(name) => Some(name.clone()),
        PartName::Local(name) => Some(format!("local.{name}").into()),
        PartName::Connection => Some("connection".into()),
        PartName::Provisioners => Some("provisioner".into()),
        _ => None,
    }
}

/// What to hide of one such member, given what to hide of all attributes.
pub(crate) fn member_cover(
    secrets: &[Secrets],
    summary: &BlockSummary,
    of_attributes: &Cover,
    name: &Name,
) -> Cover {
    let part = match (name.strip_prefix("local."), name.as_str()) {
        (Some(local), _) => PartName::Local(local.into()),
        (_, "connection") => PartName::Connection,
        (_, "provisioner") => PartName::Provisioners,
        _ => return of_attributes.member(name),
    };
    if summary.parts.contains(&part) { cover(secrets, summary, &part) } else { of_attributes.member(name) }
}

impl Entry {
    pub(crate) fn all_of(
        summary: &Arc<BlockSummary>,
        secrets: &Arc<[Secrets]>,
    ) -> impl Iterator<Item = Self> {
        (0..summary.instances.len()).map_while(|index| Self::at(summary, index, secrets))
    }

    pub(crate) fn at(summary: &Arc<BlockSummary>, index: usize, secrets: &Arc<[Secrets]>) -> Option<Self> {
        Some(Self {
            kind: kind_of(&summary.symbol)?,
            summary: summary.clone(),
            secrets: secrets.clone(),
            index,
        })
    }

    pub(crate) fn planned_in(summary: &Arc<BlockSummary>) -> usize {
        let is_planned = kind_of(&summary.symbol) == Some(EntryKind::Resource)
            && summary.instances.first().is_some_and(|first| !summary.is_placeholder(first));
        if is_planned { summary.instances.len() } else { 0 }
    }

    pub(crate) fn instance(&self) -> &InstanceValues {
        &self.summary.instances[self.index]
    }

    pub(crate) fn part(&self, name: &PartName) -> Option<Option<&tflive_engine::Value>> {
        self.summary.part(self.instance(), name)
    }

    fn cover(&self, part: &PartName) -> Cover {
        cover(&self.secrets, &self.summary, part)
    }

    /// What sort of thing it is.
    pub fn kind(&self) -> EntryKind {
        self.kind
    }

    /// Its full address, such as `module.net["blue"].aws_subnet.private[2]` or `output.vpc_id`.
    pub fn address(&self) -> String {
        self.summary.address(self.instance())
    }

    /// The type of a resource or data source, such as `aws_subnet`.
    pub fn resource_type(&self) -> Option<&str> {
        if let Symbol::Resource { kind, .. } = &self.summary.symbol { Some(kind) } else { None }
    }

    /// The name that it is declared with, such as `private`.
    pub fn name(&self) -> &str {
        self.summary.symbol.name()
    }

    /// Its key, if its block has `count` or `for_each`.
    pub fn key(&self) -> Option<InstanceKey<'_>> {
        InstanceKey::of(&self.instance().key)
    }

    /// The calls that lead to its module instance from the root, each with its name and key.
    pub fn module_path(&self) -> impl ExactSizeIterator<Item = (&str, Option<InstanceKey<'_>>)> {
        self.summary.module.calls().iter().map(|(call, key)| (call.as_str(), InstanceKey::of(key)))
    }

    /// Whether it stands for the instances of an unknown `count` or `for_each`, its own or its module's.
    pub fn is_placeholder(&self) -> bool {
        self.summary.is_placeholder(self.instance())
    }

    /// Its value, or `None` after an error. That of an instance is an object of its attributes, where
    /// one that has an error is unknown.
    pub fn value(&self) -> Option<Value> {
        match self.kind {
            EntryKind::Variable | EntryKind::Local | EntryKind::Output => {
                self.part(&PartName::Value)?.cloned()
            }
            _ => Some(self.summary.object(self.instance())),
        }
        .map(|value| Value(self.cover(&PartName::Value).hide(&value)))
    }

    /// The members of an instance by their address within it: `local.NAME` for its scoped locals, then its
    /// attributes, then `connection` and `provisioner` if it has them. `None` is the value after an error.
    pub fn members(&self) -> Members {
        let cover = self.cover(&PartName::Value);
        let shown = |(name, value): (Name, Option<_>)| {
            let value = value
                .map(|value| Value(member_cover(&self.secrets, &self.summary, &cover, &name).hide(&value)));
            (name.to_string(), value)
        };
        unhidden_members(&self.summary, self.instance()).into_iter().map(shown).collect()
    }

    pub(crate) fn written_members(&self, view: &View) -> Members {
        let is_attribute = |name: &str| {
            self.summary.resource_type.as_ref().is_some_and(|it| it.schema().field(name).is_some())
        };
        let members = self.members().into_iter().filter_map(|(name, value)| match value {
            Some(value) if is_attribute(&name) => {
                let part =
                    view.written_part(&self.summary, self.instance(), &name.as_str().into(), &value.0)?;
                Some((name, Some(Value(part))))
            }
            other => Some((name, other)),
        });
        members.collect()
    }
}

/// Chooses entries by address.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    addresses: Vec<String>,
}

impl Filter {
    /// Takes everything.
    pub fn all() -> Self {
        Self::default()
    }

    /// Takes what lies at or under one of the addresses, and the entries that they lead into.
    /// With no addresses, it takes everything.
    pub fn only(addresses: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { addresses: addresses.into_iter().map(|address| canonical(&address.into())).collect() }
    }

    /// Whether an entry lies at or under one of the addresses, and so is wanted whole.
    pub fn covers(&self, entry: &Entry) -> bool {
        self.addresses.is_empty() || self.addresses.iter().any(|wanted| leads_to(wanted, &entry.address()))
    }

    pub(crate) fn takes_all(&self) -> bool {
        self.addresses.is_empty()
    }

    pub(crate) fn takes(&self, address: impl FnOnce() -> String) -> bool {
        self.addresses.is_empty() || {
            let own = address();
            self.addresses.iter().any(|wanted| leads_to(wanted, &own) || leads_to(&own, wanted))
        }
    }
}
