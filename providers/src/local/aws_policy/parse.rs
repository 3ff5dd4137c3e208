//! Reads a source or override document as loosely as the provider does.

use serde_json::Value as Json;

use super::Stop;
use super::document::{self, Document, Statement, Strings};

pub(super) fn document(text: &str) -> Result<Document, Stop> {
    let json: Json = serde_json::from_str(text).map_err(|_| Stop::Unknown)?;
    let statements = match member(&json, "Statement")? {
        None => &[][..],
        Some(Json::Array(statements)) => statements,
        Some(_) => return Err(Stop::error("`Statement` must be a list in a document that is merged")),
    };
    Ok(Document {
        version: string(&json, "Version")?,
        id: string(&json, "Id")?,
        statements: statements.iter().map(statement).collect::<Result<_, _>>()?,
    })
}

/// Keys are matched without regard to case, and null is absent.
fn member<'a>(object: &'a Json, key: &str) -> Result<Option<&'a Json>, Stop> {
    let members = object.as_object().ok_or(Stop::Unknown)?;
    let mut matching = members.iter().filter(|(name, _)| name.eq_ignore_ascii_case(key));
    let found = matching.next().map(|(_, value)| value).filter(|value| !value.is_null());
    if matching.next().is_some() { Err(Stop::Unknown) } else { Ok(found) }
}

fn string(object: &Json, key: &str) -> Result<String, Stop> {
    Ok(member(object, key)?.map_or(Some(""), Json::as_str).ok_or(Stop::Unknown)?.to_owned())
}

fn strings(json: &Json) -> Result<Strings, Stop> {
    let items = json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
    let texts = items.iter().map(|item| item.as_str().map(str::to_owned)).collect::<Option<_>>();
    Ok(Strings { texts: texts.ok_or(Stop::Unknown)?, is_list: json.is_array() })
}

fn statement(json: &Json) -> Result<Statement, Stop> {
    let listed = |key| Ok(member(json, key)?.map(strings).transpose()?.map(Json::from));
    Ok(Statement {
        sid: string(json, "Sid")?,
        effect: string(json, "Effect")?,
        action: listed("Action")?,
        not_action: listed("NotAction")?,
        resource: listed("Resource")?,
        not_resource: listed("NotResource")?,
        principal: member(json, "Principal")?.map_or(Ok(None), principals)?,
        not_principal: member(json, "NotPrincipal")?.map_or(Ok(None), principals)?,
        condition: member(json, "Condition")?.map_or(Ok(None), conditions)?,
    })
}

fn principals(json: &Json) -> Result<Option<Json>, Stop> {
    if json.is_string() {
        return Ok(Some("*".into()));
    }
    let types = json.as_object().ok_or(Stop::Unknown)?.iter();
    let blocks = types.map(|(kind, identifiers)| Ok((kind.clone(), strings(identifiers)?)));
    Ok(document::principals(blocks.collect::<Result<_, _>>()?))
}

fn conditions(json: &Json) -> Result<Option<Json>, Stop> {
    let mut blocks = Vec::new();
    for (test, variables) in json.as_object().ok_or(Stop::Unknown)? {
        for (variable, values) in variables.as_object().ok_or(Stop::Unknown)? {
            let values = match values {
                // The provider drops these without a word.
                Json::Number(_) | Json::Null => continue,
                Json::Bool(flag) => vec![flag.to_string()],
                other => strings(other)?.texts,
            };
            blocks.push((test.clone(), variable.clone(), values));
        }
    }
    Ok(document::conditions(blocks))
}
