//! The data sources of aws that describe its regions, partitions and names.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use tflive_engine::Value;

use super::{Request, strings, text};
use crate::facts::{effective_default_tags, setting};
use crate::{ReadError, Reading, built_in};

/// The key of the regions among the built-in data of aws.
pub(crate) const REGIONS_KEY: &str = "regions";
const USUAL_SUFFIX: &str = "amazonaws.com";

/// The regions whose names start alike, such as those of `us-gov`. They are in one partition.
#[derive(Deserialize)]
struct Area {
    partition: String,
    dns_suffix: String,
    /// The name that people know each by.
    regions: BTreeMap<String, String>,
    /// The services whose principal ends in `dns_suffix`.
    own_principals: Vec<String>,
}

static AREAS: LazyLock<BTreeMap<String, Area>> = LazyLock::new(|| {
    let json = built_in::archive("aws").and_then(|archive| archive.get(REGIONS_KEY));
    json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
});

/// The area of a name such as `us-gov-west-1`, whether or not that region is listed.
fn area_of(region: &str) -> Option<&'static Area> {
    let [number, direction, stem] = region.rsplitn(3, '-').collect::<Vec<_>>()[..] else { return None };
    AREAS.get(stem).filter(|_| number.parse::<u32>().is_ok() && !direction.is_empty())
}

impl Request<'_> {
    /// The region of the `provider` block, with what is made from it hidden if it is secret.
    fn in_own_region(&self, read: impl FnOnce(&str) -> Reading) -> Reading {
        let Some(region) = setting(self.settings, &["region"]).map(|region| region.concealed()) else {
            return Ok(None);
        };
        let result = region.as_str().filter(|name| !name.is_empty()).map_or(Ok(None), read)?;
        Ok(result.map(|result| result.map_members(|member| member.clone().with_marks(region.marks()))))
    }
}

pub(super) fn partition(request: &mut Request) -> Reading {
    request.in_own_region(|region| {
        Ok(area_of(region).map(|Area { partition, dns_suffix, .. }| {
            let reversed = dns_suffix.rsplit('.').collect::<Vec<_>>().join(".");
            strings([
                ("dns_suffix", dns_suffix),
                ("id", partition),
                ("partition", partition),
                ("reverse_dns_prefix", &reversed),
            ])
        }))
    })
}

pub(super) fn region(request: &mut Request) -> Reading {
    let arguments = &request.arguments;
    let endpoint = text(arguments, "endpoint");
    let in_endpoint = endpoint.map(|endpoint| endpoint.split('.').nth(1).unwrap_or(endpoint));
    let mut names = [text(arguments, "region"), text(arguments, "name"), in_endpoint].into_iter().flatten();
    let describe = |name: &str| {
        let Some((area, description)) = area_of(name).and_then(|area| Some((area, area.regions.get(name)?)))
        else {
            let error = ReadError::new("the region is none that the built-in version of aws knows");
            return Err(ReadError { is_doubtful: true, ..error });
        };
        let own_endpoint = format!("ec2.{name}.{}", area.dns_suffix);
        Ok(endpoint.is_none_or(|endpoint| endpoint == own_endpoint).then(|| {
            let names = [("id", name), ("name", name), ("region", name)];
            strings([("description", description), ("endpoint", &own_endpoint), names[0], names[1], names[2]])
        }))
    };
    match names.next() {
        Some(name) if names.all(|other| other == name) => describe(name),
        Some(_) => Ok(None),
        None => request.in_own_region(describe),
    }
}

pub(super) fn service_principal(request: &mut Request) -> Reading {
    let Some(service) = text(&request.arguments, "service_name") else { return Ok(None) };
    let describe = |region: &str| {
        Ok(area_of(region).filter(|area| area.regions.contains_key(region)).map(|area| {
            let is_own = area.own_principals.iter().any(|own| own == service);
            let suffix = if is_own { &area.dns_suffix } else { USUAL_SUFFIX };
            let (id, name) = (format!("{service}.{region}.{suffix}"), format!("{service}.{suffix}"));
            strings([("id", &id), ("name", &name), ("region", region), ("suffix", suffix)])
        }))
    };
    text(&request.arguments, "region").map_or_else(|| request.in_own_region(describe), describe)
}

pub(super) fn default_tags(request: &mut Request) -> Reading {
    let id = partition(request)?.and_then(|partition| partition.get("id").cloned());
    let attributes = [("id", id), ("tags", effective_default_tags(request.settings))];
    Ok(Some(Value::object(attributes.into_iter().filter_map(|(name, value)| Some((name.into(), value?))))))
}

/// The partition, service, region, account and resource.
fn arn_parts(arn: &str) -> Option<[&str; 5]> {
    arn.strip_prefix("arn:")?.splitn(5, ':').collect::<Vec<_>>().try_into().ok()
}

pub(super) fn arn_objection(name: &str, value: &Value) -> Option<&'static str> {
    let is_wrong = name == "arn" && arn_parts(value.as_str()?).is_none();
    is_wrong.then_some("must have the form `arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE`")
}

pub(super) fn arn(request: &mut Request) -> Reading {
    Ok(text(&request.arguments, "arn").and_then(|arn| {
        let [partition, service, region, account, resource] = arn_parts(arn)?;
        Some(strings([
            ("account", account),
            ("id", arn),
            ("partition", partition),
            ("region", region),
            ("resource", resource),
            ("service", service),
        ]))
    }))
}
