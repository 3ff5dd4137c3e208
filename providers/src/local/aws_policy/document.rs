//! A policy, with its members in the order and form in which the provider writes them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value as Json;

#[derive(Default, Serialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Document {
    pub version: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    #[serde(rename = "Statement", skip_serializing_if = "Vec::is_empty")]
    pub statements: Vec<Statement>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Statement {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub sid: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub effect: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_action: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_resource: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub principal: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_principal: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<Json>,
}

impl Document {
    /// A later statement takes the place of an earlier one with the same `Sid`.
    pub fn overridden_by(mut self, later: Self) -> Self {
        self.version = self.version.max(later.version);
        if !later.id.is_empty() {
            self.id = later.id;
        }
        for statement in later.statements {
            match self
                .statements
                .iter_mut()
                .find(|earlier| !earlier.sid.is_empty() && earlier.sid == statement.sid)
            {
                Some(earlier) => *earlier = statement,
                None => self.statements.push(statement),
            }
        }
        self
    }
}

/// A policy may give one string with or without brackets, and the provider keeps the difference.
pub(super) struct Strings {
    pub texts: Vec<String>,
    pub is_list: bool,
}

impl Strings {
    pub fn bare_if_single(texts: Vec<String>) -> Self {
        Self { is_list: texts.len() != 1, texts }
    }
}

impl From<Strings> for Json {
    fn from(Strings { mut texts, is_list }: Strings) -> Self {
        if is_list { texts.into() } else { texts.pop().into() }
    }
}

/// Joins the identifiers of each type of principal.
pub(super) fn principals(blocks: Vec<(String, Strings)>) -> Option<Json> {
    if matches!(&blocks[..], [(kind, identifiers)] if kind == "*" && identifiers.texts == ["*"]) {
        return Some("*".into());
    }
    let mut by_type = BTreeMap::<String, Strings>::new();
    for (kind, mut identifiers) in blocks {
        identifiers.texts.sort_by(|a, b| b.cmp(a));
        let joined = match by_type.remove(&kind) {
            Some(earlier) => Strings { texts: [earlier.texts, identifiers.texts].concat(), is_list: true },
            None => identifiers,
        };
        by_type.insert(kind, joined);
    }
    (!by_type.is_empty()).then(|| by_type.into_iter().collect())
}

/// Joins the values of each test and variable.
pub(super) fn conditions(blocks: Vec<(String, String, Vec<String>)>) -> Option<Json> {
    let mut by_test = BTreeMap::<String, BTreeMap<String, Vec<String>>>::new();
    for (test, variable, values) in blocks {
        by_test.entry(test).or_default().entry(variable).or_default().extend(values);
    }
    let object = |variables: BTreeMap<String, Vec<String>>| {
        Json::from_iter(variables.into_iter().map(|(name, values)| (name, Strings::bare_if_single(values))))
    };
    (!by_test.is_empty())
        .then(|| by_test.into_iter().map(|(test, variables)| (test, object(variables))).collect())
}
