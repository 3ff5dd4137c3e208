//! Tells one state from another by where its backend keeps it.

use std::path::Path;

use tflive_engine::{Type, Value, convert};

use crate::files::normalized;

/// Equal for a root and for a data source that reads its state.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateName(Vec<String>);

impl StateName {
    /// `None` if a setting that matters is missing or unknown. A relative path starts from `root`.
    pub fn of(backend: &str, settings: &Value, workspace: &str, root: &Path) -> Option<Self> {
        let text = |holder: &Value, name: &str, default: Option<&str>| match holder
            .get(name)
            .filter(|it| !it.is_null())
        {
            Some(value) => Some(convert(value, &Type::String).ok()?.as_str()?.to_owned()),
            None => default.filter(|_| holder.is_known()).map(str::to_owned),
        };
        let (required, optional) =
            (|name| text(settings, name, None), |name, default| text(settings, name, Some(default)));
        let (is_default, own) = (workspace == "default", workspace.to_owned());
        let parts = match backend {
            "local" => {
                let path = match is_default {
                    true => optional("path", "terraform.tfstate")?,
                    false => format!(
                        "{}/{workspace}/terraform.tfstate",
                        optional("workspace_dir", "terraform.tfstate.d")?
                    ),
                };
                vec![normalized(&root.join(path)).to_string_lossy().into_owned()]
            }
            "s3" if is_default => vec![required("bucket")?, required("key")?],
            "s3" => vec![
                required("bucket")?,
                format!("{}/{workspace}/{}", optional("workspace_key_prefix", "env:")?, required("key")?),
            ],
            "gcs" => vec![required("bucket")?, optional("prefix", "")?.trim_matches('/').to_owned(), own],
            "azurerm" => {
                let suffix = if is_default { String::new() } else { format!("env:{workspace}") };
                vec![
                    required("storage_account_name")?,
                    required("container_name")?,
                    required("key")? + &suffix,
                ]
            }
            "consul" => vec![optional("address", "")?, required("path")?, own],
            "http" => vec![required("address")?],
            "kubernetes" => vec![optional("namespace", "default")?, required("secret_suffix")?, own],
            "pg" => vec![required("conn_str")?, optional("schema_name", "terraform_remote_state")?, own],
            "oss" | "cos" => {
                vec![required("bucket")?, optional("prefix", "")?, optional("key", "terraform.tfstate")?, own]
            }
            "cloud" | "remote" => {
                let choice = settings
                    .get("workspaces")
                    .map_or(Value::null(), |it| it.items().and_then(<[_]>::first).unwrap_or(it).clone());
                let name = match text(&choice, "name", Some(""))? {
                    name if name.is_empty() => {
                        text(&choice, "prefix", Some(""))? + Some(workspace).filter(|_| !is_default)?
                    }
                    name => name,
                };
                return Some(Self::hosted(&required("organization")?, &name));
            }
            _ => return None,
        };
        Some(Self([backend.to_owned()].into_iter().chain(parts).collect()))
    }

    /// That of a workspace of HCP Terraform or Terraform Enterprise.
    pub fn hosted(organization: &str, workspace: &str) -> Self {
        Self(["cloud", organization, workspace].map(str::to_owned).into())
    }
}
