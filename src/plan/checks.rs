//! The `checks` of a plan: the status of each block that has conditions, and of each of its instances.

use std::collections::BTreeMap;

use serde::Serialize;
use tflive_config::address::InstanceKey;
use tflive_config::{PartName, Symbol};
use tflive_queries::{BlockSummary, InstanceValues, View};

#[derive(Serialize)]
pub(super) struct Check {
    address: Address,
    status: Status,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    instances: Vec<Instance>,
}

#[derive(Serialize)]
struct Instance {
    address: Address,
    status: Status,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<BTreeMap<&'static str, String>>,
}

type Address = BTreeMap<&'static str, serde_json::Value>;

/// The greatest among its parts is that of the whole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Pass,
    Unknown,
    Fail,
    Error,
}

pub(super) fn all(view: &View) -> Vec<Check> {
    let (config, mut checks) = (&view.config, BTreeMap::new());
    let has_conditions =
        |folder| config.declarations(folder).filter(|it| it.part(&PartName::Conditions).is_some());
    let by_folder: BTreeMap<_, Vec<_>> =
        config.folders().map(|folder| (folder, has_conditions(folder).collect())).collect();
    for (id, folder) in
        config.modules().filter_map(|(id, module)| Some((id, by_folder.get(&module.folder()?)?)))
    {
        for declaration in folder {
            let prefix = config.prefix(id);
            let check = Check {
                address: address(&prefix, &declaration.symbol),
                status: Status::Pass,
                instances: Vec::new(),
            };
            checks.insert(format!("{prefix}{}", declaration.symbol), check);
        }
    }
    for summary in view.results.sorted(|summary| summary.parts.last() == Some(&PartName::Conditions)) {
        let prefix: String =
            summary.module.calls().iter().map(|(call, _)| format!("module.{call}.")).collect();
        let Some(check) = checks.get_mut(&format!("{prefix}{}", summary.symbol)) else { continue };
        for values in summary.instances.iter() {
            let instance = (!summary.is_placeholder(values)).then(|| instance(view, summary, values));
            check.status = check.status.max(instance.as_ref().map_or(Status::Unknown, |it| it.status));
            check.instances.extend(instance);
        }
    }
    checks.into_values().collect()
}

fn address(prefix: &str, symbol: &Symbol) -> Address {
    let mut fields = vec![("name", symbol.name().to_string()), ("to_display", format!("{prefix}{symbol}"))];
    let kind = match symbol {
        Symbol::Resource { mode, kind, .. } => {
            fields.extend([("mode", mode.name().to_owned()), ("type", kind.to_string())]);
            "resource"
        }
        Symbol::Output(_) => "output_value",
        Symbol::Check(_) => "check",
        _ => "var",
    };
    fields.push(("kind", kind.to_owned()));
    fields.extend(prefix.strip_suffix('.').map(|module| ("module", module.to_owned())));
    fields.into_iter().map(|(name, text)| (name, text.into())).collect()
}

fn instance(view: &View, summary: &BlockSummary, values: &InstanceValues) -> Instance {
    let mut address = Address::from([("to_display", summary.address(values).into())]);
    address.extend((!summary.module.is_root()).then(|| ("module", summary.module.to_string().into())));
    address.extend(match &values.key {
        InstanceKey::Index(index) => Some(("instance_key", (*index).into())),
        InstanceKey::Key(key) => Some(("instance_key", key.as_str().into())),
        _ => None,
    });
    let results = summary.part(values, &PartName::Conditions).flatten().and_then(|results| results.items());
    let statuses = results.into_iter().flatten().map(|holds| match holds.as_bool() {
        Some(true) => Status::Pass,
        Some(false) => Status::Fail,
        None => Status::Unknown,
    });
    let status = statuses.max().unwrap_or(Status::Error);
    let messages =
        if status == Status::Fail { view.failed_conditions(summary, &values.key) } else { Vec::new() };
    Instance {
        address,
        status,
        problems: messages.into_iter().map(|text| [("message", text)].into()).collect(),
    }
}
