//! Compares the plan JSON of a snapshot with a recorded one.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json, json};
use tflive::{Filter, Snapshot};

pub type Verdict = Result<(), String>;

/// Numbers become `{"$number": TEXT}`, since `serde_json` would round large ones. Terraform's plan shortens
/// some fractions, so those are rounded on purpose.
pub fn parse(text: &str) -> Json {
    let (mut exact, mut rest) = (String::new(), text);
    while let Some(start) =
        rest.find(|letter: char| letter == '"' || letter == '-' || letter.is_ascii_digit())
    {
        exact.push_str(&rest[..start]);
        rest = &rest[start..];
        let mut tokens = serde_json::Deserializer::from_str(rest).into_iter::<&serde_json::value::RawValue>();
        let token = tokens.next().unwrap().unwrap().get();
        exact.push_str(&match token {
            _ if token.starts_with('"') => token.to_owned(),
            _ if token.contains(['.', 'e', 'E']) => {
                json!({"$number": token.parse::<f64>().unwrap().to_string()}).to_string()
            }
            _ => json!({"$number": token}).to_string(),
        });
        rest = &rest[token.len()..];
    }
    serde_json::from_str(&(exact + rest)).unwrap()
}

/// The reverse of `parse`, on one line.
pub fn print(json: &Json) -> String {
    let text = json.to_string();
    let mut pieces = text.split("{\"$number\":\"");
    pieces.next().unwrap().to_owned() + &pieces.map(|piece| piece.replacen("\"}", "", 1)).collect::<String>()
}

pub fn number(json: &Json) -> Option<u64> {
    json["$number"].as_str()?.parse().ok()
}

/// `after`, with `{"$unknown": true}` wherever `after_unknown` says so.
pub fn value_of(change: &Json) -> Json {
    fn merged(after: &Json, unknown: &Json) -> Json {
        match (after, unknown) {
            (_, Json::Bool(true)) => json!({"$unknown": true}),
            (Json::Object(members), Json::Object(masks)) => members
                .keys()
                .chain(masks.keys())
                .map(|key| (key.clone(), merged(&after[key], &unknown[key])))
                .collect(),
            (Json::Array(items), _) => {
                items.iter().enumerate().map(|(at, item)| merged(item, &unknown[at])).collect()
            }
            _ => after.clone(),
        }
    }
    merged(&change["after"], &change["after_unknown"])
}

/// The paths that a sensitivity mask marks.
pub fn marked(mask: &Json) -> BTreeSet<String> {
    let under = |key: String, inner| marked(inner).into_iter().map(move |path| format!("/{key}{path}"));
    match mask {
        Json::Bool(true) => BTreeSet::from([String::new()]),
        Json::Object(members) => members.iter().flat_map(|(key, inner)| under(key.clone(), inner)).collect(),
        Json::Array(items) => {
            items.iter().enumerate().flat_map(|(at, inner)| under(at.to_string(), inner)).collect()
        }
        _ => BTreeSet::new(),
    }
}

pub fn same<T: PartialEq + serde::Serialize>(what: &str, expected: T, found: T) -> Verdict {
    if expected == found {
        Ok(())
    } else {
        Err(format!("{what}: expected {}, found {}", json!(expected), json!(found)))
    }
}

pub fn members(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flat_map(Map::iter)
}

pub fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

pub struct Plan(pub Json);

impl Plan {
    pub fn of(snapshot: &Snapshot, filter: &Filter) -> Self {
        let mut text = Vec::new();
        snapshot.write_plan_json(filter, &mut text).unwrap();
        Self(parse(str::from_utf8(&text).unwrap()))
    }

    pub fn errors(&self) -> impl Iterator<Item = &Json> {
        items(&self.0["diagnostics"]).filter(|diagnostic| diagnostic["severity"] == "error")
    }

    pub fn resource(&self, address: &str) -> &Json {
        items(&self.0["resource_changes"]).find(|change| change["address"] == address).unwrap_or(&Json::Null)
    }

    pub fn has_no_errors(&self) -> Verdict {
        self.errors().next().map_or(Ok(()), |error| {
            Err(format!("unexpected error: {}: {}", error["summary"], error["detail"]))
        })
    }

    /// An empty `file`, `lines` or `mentions` asks for nothing.
    pub fn has_error(&self, file: &str, lines: &[u64], mentions: &[&str]) -> Verdict {
        let fits = |error: &Json| {
            let (range, text) = (&error["range"], format!("{} {}", error["summary"], error["detail"]));
            let covers = |line: &u64| {
                (number(&range["start"]["line"])..=number(&range["end"]["line"])).contains(&Some(*line))
            };
            (file.is_empty() || range["filename"] == file)
                && (lines.is_empty() || lines.iter().any(covers))
                && mentions.iter().all(|word| text.contains(word))
        };
        if self.errors().any(fits) {
            Ok(())
        } else {
            Err(format!("expected an error at {file}:{lines:?} naming {mentions:?}"))
        }
    }

    pub fn has_resources(&self, expected: &Json) -> Verdict {
        let managed = items(&self.0["resource_changes"]).filter(|change| change["mode"] == "managed");
        let found = managed.filter_map(|change| change["address"].as_str());
        let expected: BTreeSet<_> = members(expected).map(|(address, _)| address.as_str()).collect();
        same("resources", expected, found.collect())
    }

    pub fn has_output(&self, name: &str, expected: &Json) -> Verdict {
        let found = &self.0["output_changes"][name];
        same(name, value_of(expected), value_of(found))?;
        same("sensitivity", expected["after_sensitive"] == true, found["after_sensitive"] == true)?;
        if expected["type"].is_null() || expected["after"].is_null() {
            return Ok(());
        }
        same("type", &expected["type"], &self.0["planned_values"]["outputs"][name]["type"])
    }

    /// `recorded` holds either `errors`, or `resources` and `outputs`.
    pub fn matches(&self, recorded: &Json, compares_lines: bool) -> Verdict {
        if let Json::Array(errors) = &recorded["errors"] {
            return errors.iter().try_for_each(|error| {
                let line = number(&error["line"]).filter(|_| compares_lines);
                self.has_error(error["file"].as_str().unwrap_or_default(), line.as_slice(), &[])
            });
        }
        self.has_no_errors()?;
        self.has_resources(&recorded["resources"])?;
        for (address, expected) in members(&recorded["resources"]) {
            let found = &self.resource(address)["change"];
            same(address, value_of(expected), value_of(found))?;
            let secrets = |change: &Json| {
                marked(&change["after_sensitive"])
                    .into_iter()
                    .filter(|path| !path.starts_with("/output"))
                    .collect::<Vec<_>>()
            };
            same(address, secrets(expected), secrets(found))?;
        }
        members(&recorded["outputs"]).try_for_each(|(name, expected)| self.has_output(name, expected))
    }
}
