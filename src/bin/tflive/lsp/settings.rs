//! The settings that an editor sends.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value as Json;
use tflive::{Dialect, Options};

const NAMES: [&str; 9] =
    ["dialect", "environment", "mocks", "schemas", "state", "strict", "varFiles", "variables", "workspace"];

#[derive(Clone, Default, PartialEq)]
pub struct Settings {
    pub options: Options,
    /// The one to show of each root that has it.
    pub environment: Option<String>,
}

/// `None` if they say nothing of tflive. They may stand alone or in a section named `tflive`.
pub fn read(mut settings: Json, base: &Settings) -> Result<Option<Settings>, String> {
    let own = settings.get_mut("tflive").map(Json::take).unwrap_or(settings);
    let Some(section) = own.as_object().filter(|all| all.keys().any(|name| NAMES.contains(&name.as_str())))
    else {
        return Ok(None);
    };
    let Settings { mut options, mut environment } = base.clone();
    for (name, value) in section.iter().filter(|(_, value)| !value.is_null() && **value != "") {
        // What serde would say may quote a secret.
        let mistake = |expected| format!("the setting `{name}` must be {expected}");
        match name.as_str() {
            "environment" => environment = Some(value.as_str().ok_or_else(|| mistake("a name"))?.to_owned()),
            _ => options = with(options, name, value).map_err(mistake)?,
        }
    }
    Ok(Some(Settings { options, environment }))
}

fn with(options: Options, name: &str, value: &Json) -> Result<Options, &'static str> {
    let paths = || Vec::<PathBuf>::deserialize(value).map(Vec::into_iter).map_err(|_| "a list of paths");
    Ok(match name {
        // As `TF_VAR_*`, because they go to every root module, whether or not it declares them.
        "variables" => {
            let variables = BTreeMap::<String, Json>::deserialize(value).map_err(|_| "an object")?;
            options.environment(variables.iter().map(|(name, value)| {
                (format!("TF_VAR_{name}"), value.as_str().map_or_else(|| value.to_string(), str::to_owned))
            }))
        }
        "varFiles" => paths()?.fold(options, Options::var_file),
        "mocks" => paths()?.fold(options, Options::mocks),
        "schemas" => paths()?.fold(options, Options::schema),
        "state" => options.state(value.as_str().ok_or("a path")?),
        "workspace" => options.workspace(value.as_str().ok_or("a name")?),
        "strict" => options.strict(value.as_bool().ok_or("`true` or `false`")?),
        "dialect" => options.dialect(match value.as_str() {
            Some("terraform") => Dialect::Terraform,
            Some("opentofu") => Dialect::OpenTofu,
            _ => return Err("`terraform` or `opentofu`"),
        }),
        _ => options,
    })
}
