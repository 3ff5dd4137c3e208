//! Facts that real plans show, but that the probes in `measure/` do not reach.

use tflive_engine::{Type, Value};

use super::{Case, Facts, Outcome, Rewrite};
use crate::{BlockSchema, Field};

pub(crate) fn add_facts(kind: &str, schema: &mut BlockSchema) {
    let mut change = |name: &str, change: &dyn Fn(&mut Facts)| {
        if let Some((_, Field::Attribute(attribute))) = schema.fields.iter_mut().find(|(own, _)| own == name)
        {
            change(&mut attribute.facts);
        }
    };
    match kind {
        "google_service_account" => {
            change("email", &|facts| facts.unset.usually = Some(Outcome::ServiceAccount("")));
            change("member", &|facts| facts.unset.usually = Some(Outcome::ServiceAccount("serviceAccount:")));
        }
        "google_project" => change("folder_id", &|facts| facts.rewrites = vec![Rewrite::LastSegment]),
        "google_sql_user" => change("type", &|facts| {
            let (value, then) = (Some(Value::string("BUILT_IN")), Outcome::Value(Value::Null(Type::String)));
            facts.written.cases.push(Case { path: vec!["type".into()], value, then });
        }),
        _ => {}
    }
}
