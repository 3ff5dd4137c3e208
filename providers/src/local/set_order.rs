//! The order in which the old SDK hands the members of a set to a provider.

use tflive_engine::Value;

use super::checksum;

/// The SDK spells each member out, takes the checksum of that, and sorts the checksums as text.
pub(super) fn in_sdk_order(members: &[Value]) -> Vec<&Value> {
    let mut members: Vec<_> = members.iter().collect();
    members.sort_by_cached_key(|member| checksum(&spelled(member)));
    members
}

fn spelled(value: &Value) -> String {
    let member = |member: &Value| match member.entries() {
        Some(_) => format!("<{}>;", spelled(member)),
        None => spelled(member),
    };
    match value {
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| format!("{name}:{}", spelled(field))).collect()
        }
        Value::List(items) => format!("({});", items.iter().map(member).collect::<String>()),
        Value::Set(items) => {
            format!("{{{}}};", in_sdk_order(items).into_iter().map(member).collect::<String>())
        }
        Value::Null(tflive_engine::Type::Set(_)) => "{};".into(),
        other => format!("{};", other.as_str().unwrap_or_default()),
    }
}
