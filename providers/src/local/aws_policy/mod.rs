//! `aws_iam_policy_document`: statements, between the documents that they extend and those that override them.

mod document;
mod parse;

use std::collections::HashSet;

use serde_json::Value as Json;
use tflive_engine::Value;

use self::document::{Document, Statement, Strings};
use super::set_order::in_sdk_order;
use super::{Request, checksum, items, strings, text};
use crate::{ReadError, Reading, go_json};

const OLD_VERSION: &str = "2008-10-17";
const NEW_VERSION: &str = "2012-10-17";

/// Why there is no document.
enum Stop {
    /// The input is so unusual that what the provider makes of it has not been measured.
    Unknown,
    Error(ReadError),
}

impl Stop {
    fn error(summary: &str) -> Self {
        Self::Error(ReadError::new(summary))
    }
}

pub(super) fn objection(name: &str, value: &Value) -> Option<&'static str> {
    let is_none_of = |choices: [&str; 2]| value.as_str().is_some_and(|text| !choices.contains(&text));
    let items = value.items().unwrap_or_default();
    let is_malformed =
        |text: &str| !text.is_empty() && serde_json::from_str::<serde::de::IgnoredAny>(text).is_err();
    match name {
        "effect" if is_none_of(["Allow", "Deny"]) => Some("must be `Allow` or `Deny`"),
        "version" if is_none_of([OLD_VERSION, NEW_VERSION]) => Some("must be `2008-10-17` or `2012-10-17`"),
        // Terraform cannot point into a set of blocks, so it blames the blocks.
        "identifiers" | "values" => None,
        "condition" | "principals" | "not_principals" => {
            let mut members = items
                .iter()
                .flat_map(|block| ["identifiers", "values"].map(|name| super::items(block, name)))
                .flatten();
            members.any(Value::is_null).then_some("cannot hold a list with a null")
        }
        _ if items.iter().any(Value::is_null) => Some("cannot hold a null"),
        "source_policy_documents" | "override_policy_documents" => {
            items.iter().filter_map(Value::as_str).any(is_malformed).then_some("must hold only JSON")
        }
        _ => None,
    }
}

pub(super) fn read(request: &mut Request) -> Reading {
    match merged(&request.arguments) {
        Ok(document) => {
            let (json, minified) = (go_json::indented(&document), go_json::compact(&document));
            Ok(Some(strings([("id", &checksum(&json)), ("json", &json), ("minified_json", &minified)])))
        }
        Err(Stop::Unknown) => Ok(None),
        Err(Stop::Error(error)) => Err(error),
    }
}

fn merged(arguments: &Value) -> Result<Document, Stop> {
    // Only versions before 4 merge these.
    if ["source_json", "override_json"].iter().any(|name| text(arguments, name).is_some()) {
        return Err(Stop::Unknown);
    }
    let documents = |name| {
        let texts = items(arguments, name).iter().filter_map(Value::as_str).filter(|text| !text.is_empty());
        texts.map(parse::document).collect::<Result<Vec<_>, _>>()
    };
    let sources = documents("source_policy_documents")?;
    if repeats_a_sid(sources.iter().flat_map(|source| &source.statements)) {
        return Err(Stop::error("two statements of `source_policy_documents` have the same `Sid`"));
    }
    let version = text(arguments, "version").unwrap_or(NEW_VERSION);
    let statements = items(arguments, "statement").iter().map(|block| statement(block, version));
    let own = Document {
        version: version.to_owned(),
        id: text(arguments, "policy_id").unwrap_or_default().to_owned(),
        statements: statements.collect::<Result<_, _>>()?,
    };
    if repeats_a_sid(&own.statements) {
        return Err(Stop::error("two statements have the same `sid`"));
    }
    let all = sources.into_iter().chain([own]).chain(documents("override_policy_documents")?);
    Ok(all.fold(Document::default(), Document::overridden_by))
}

fn repeats_a_sid<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> bool {
    let mut seen = HashSet::new();
    !statements.into_iter().all(|statement| statement.sid.is_empty() || seen.insert(&statement.sid))
}

fn statement(block: &Value, version: &str) -> Result<Statement, Stop> {
    let listed = |name, has_variables: bool| -> Result<Option<Json>, Stop> {
        let texts = descending(block, name)?;
        let texts = if has_variables { with_variables(texts, version)? } else { texts };
        Ok((!texts.is_empty()).then(|| Strings::bare_if_single(texts).into()))
    };
    let principals = |name| {
        let blocks = in_sdk_order(items(block, name)).into_iter().map(|principal| {
            let identifiers = with_variables(descending(principal, "identifiers")?, version)?;
            Ok((
                text(principal, "type").ok_or(Stop::Unknown)?.to_owned(),
                Strings::bare_if_single(identifiers),
            ))
        });
        Ok(document::principals(blocks.collect::<Result<_, _>>()?))
    };
    let conditions = in_sdk_order(items(block, "condition")).into_iter().map(|condition| {
        let key = |name| text(condition, name).map(str::to_owned).ok_or(Stop::Unknown);
        let values =
            items(condition, "values").iter().map(|value| value.as_str().unwrap_or_default().to_owned());
        Ok((key("test")?, key("variable")?, with_variables(values.collect(), version)?))
    });
    Ok(Statement {
        sid: text(block, "sid").unwrap_or_default().to_owned(),
        effect: text(block, "effect").unwrap_or("Allow").to_owned(),
        action: listed("actions", false)?,
        not_action: listed("not_actions", false)?,
        resource: listed("resources", true)?,
        not_resource: listed("not_resources", true)?,
        principal: principals("principals")?,
        not_principal: principals("not_principals")?,
        condition: document::conditions(conditions.collect::<Result<_, _>>()?),
    })
}

/// The strings of a set, in reverse byte order.
fn descending(block: &Value, name: &str) -> Result<Vec<String>, Stop> {
    let texts = items(block, name).iter().rev().map(|item| item.as_str().map(str::to_owned));
    texts.collect::<Option<_>>().ok_or(Stop::Unknown)
}

/// `&{name}` stands for the policy variable `${name}`, which Terraform would interpolate.
fn with_variables(texts: Vec<String>, version: &str) -> Result<Vec<String>, Stop> {
    if version == OLD_VERSION && texts.iter().any(|text| text.contains("&{")) {
        return Err(Stop::error("a policy of version `2008-10-17` cannot use `&{...}` variables"));
    }
    Ok(texts.iter().map(|text| text.replace("&{", "${")).collect())
}
