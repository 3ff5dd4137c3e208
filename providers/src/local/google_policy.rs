//! `google_iam_policy`.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tflive_engine::Value;

use super::set_order::in_sdk_order;
use super::{Request, checksum, items, strings, text};
use crate::{Reading, go_json};

pub(super) fn read(request: &mut Request) -> Reading {
    Ok(policy(&request.arguments).map(|policy| {
        let json = go_json::compact(&policy);
        strings([("id", &checksum(&json)), ("policy_data", &json)])
    }))
}

fn policy(arguments: &Value) -> Option<Json> {
    // Bindings are joined and sorted by role, and then by the expression, title and description of their condition.
    let mut joined = BTreeMap::<_, Vec<&str>>::new();
    for binding in items(arguments, "binding") {
        let condition = items(binding, "condition").first();
        let condition =
            condition.map(|block| ["expression", "title", "description"].map(|name| text(block, name)));
        joined.entry((text(binding, "role")?, condition)).or_default().extend(texts(binding, "members")?);
    }
    let bindings = joined.into_iter().map(|((role, condition), mut members)| {
        members.sort_unstable();
        let condition = condition.map(|[expression, title, description]| {
            object([
                ("description", description.into()),
                ("expression", expression.into()),
                ("title", title.into()),
            ])
        });
        object([("condition", condition.into()), ("members", members.into()), ("role", role.into())])
    });
    let audits = in_sdk_order(items(arguments, "audit_config")).into_iter().map(|audit| {
        let logs = in_sdk_order(items(audit, "audit_log_configs")).into_iter().map(|log| {
            let exempted = texts(log, "exempted_members")?;
            Some(object([("exemptedMembers", exempted.into()), ("logType", text(log, "log_type").into())]))
        });
        Some(object([
            ("auditLogConfigs", logs.collect::<Option<_>>()?),
            ("service", text(audit, "service").into()),
        ]))
    });
    Some(object([("auditConfigs", audits.collect::<Option<_>>()?), ("bindings", bindings.collect())]))
}

fn texts<'a>(block: &'a Value, name: &str) -> Option<Vec<&'a str>> {
    in_sdk_order(items(block, name))
        .into_iter()
        .map(|item| item.as_str().filter(|text| !text.is_empty()))
        .collect()
}

/// Leaves out what is null or an empty list.
fn object<const N: usize>(members: [(&str, Json); N]) -> Json {
    members
        .into_iter()
        .filter(|(_, json)| !json.is_null() && !json.as_array().is_some_and(Vec::is_empty))
        .collect()
}
