//! What belongs to Terraform itself: its own provider, connections and provisioners.

use std::sync::{Arc, LazyLock};

use tflive_engine::{Type, Value};

use crate::{
    AttributeSchema, BlockSchema, Dependencies, Field, Instance, Mode, NestedSchema, Nesting, ResourceType,
    UnknownTypes,
};

/// Whether an attribute is required, optional and computed.
type Presence = [bool; 3];
const REQUIRED: Presence = [true, false, false];
const OPTIONAL: Presence = [false, true, false];
const COMPUTED: Presence = [false, false, true];

/// Each group is some names, separated by spaces, that share a type and a presence.
fn block(groups: &[(Presence, Type, &str)]) -> BlockSchema {
    let fields = groups.iter().flat_map(|&([required, optional, computed], ref ty, names)| {
        let attribute =
            move || AttributeSchema { ty: ty.clone(), required, optional, computed, ..<_>::default() };
        names.split_whitespace().map(move |name| (name.into(), Field::Attribute(attribute())))
    });
    BlockSchema::new(fields.collect(), None)
}

fn data() -> BlockSchema {
    let mut schema = block(&[
        (OPTIONAL, Type::Dynamic, "input triggers_replace"),
        (COMPUTED, Type::Dynamic, "output"),
        (COMPUTED, Type::String, "id"),
    ]);
    for (name, field) in &mut schema.fields {
        if let Field::Attribute(attribute) = field {
            attribute.facts.replaces = Some(name == "triggers_replace");
        }
    }
    schema
}

/// `terraform_data` as of Terraform 1.16.
pub(crate) fn data_with_store() -> Arc<BlockSchema> {
    let mut store = block(&[
        (OPTIONAL, Type::Dynamic, "input version"),
        (OPTIONAL, Type::Bool, "replace sensitive"),
        (COMPUTED, Type::Dynamic, "output sensitive_output"),
    ]);
    for (name, field) in &mut store.fields {
        if let Field::Attribute(attribute) = field {
            (attribute.write_only, attribute.sensitive) = (name == "input", name == "sensitive_output");
        }
    }
    let mut fields = data().fields;
    fields.push(("store".into(), Field::Blocks(NestedSchema::new(Nesting::Single, Arc::new(store)))));
    Arc::new(BlockSchema::new(fields, None))
}

/// The one type of each mode that the built-in provider has.
pub(crate) fn resource(mode: Mode) -> Option<(&'static str, &'static Arc<BlockSchema>)> {
    static DATA: LazyLock<Arc<BlockSchema>> = LazyLock::new(|| Arc::new(data()));
    static REMOTE_STATE: LazyLock<Arc<BlockSchema>> = LazyLock::new(|| {
        Arc::new(block(&[
            (REQUIRED, Type::String, "backend"),
            (OPTIONAL, Type::String, "workspace"),
            (OPTIONAL, Type::Dynamic, "config defaults"),
            (COMPUTED, Type::Dynamic, "outputs"),
        ]))
    });
    match mode {
        Mode::Managed => Some(("terraform_data", &DATA)),
        Mode::Data => Some(("terraform_remote_state", &REMOTE_STATE)),
        Mode::Ephemeral => None,
    }
}

/// `terraform_data`, whose `output` is its `input` once it has been applied.
#[derive(Debug)]
pub(crate) struct TerraformData(pub Arc<BlockSchema>);

impl ResourceType for TerraformData {
    fn schema(&self) -> &Arc<BlockSchema> {
        &self.0
    }

    fn dependencies(&self, name: &str, is_set: bool) -> Option<&Dependencies> {
        static INPUT: LazyLock<Dependencies> =
            LazyLock::new(|| Dependencies { arguments: vec!["input".into()], settings: false });
        (name == "output" && !is_set).then(|| &*INPUT)
    }

    fn plan(&self, name: &str, field: &Field, configured: Option<&Value>, instance: &Instance) -> Value {
        let (supplied, old_input) = (instance.given.get(name), instance.given.get("input"));
        let input = (name == "output").then(|| (instance.argument)("input")).flatten();
        match (name, input.as_ref()) {
            _ if configured.is_some() => field.planned(configured, supplied),
            ("id", _) if supplied.is_none() => Value::unknown(Type::String).not_null(),
            ("output", Some(input)) if !input.is_null() => {
                let is_current = old_input.is_none_or(|old| old.deeply_unmarked() == input.deeply_unmarked());
                supplied.filter(|_| is_current).cloned().unwrap_or_else(|| match instance.types {
                    UnknownTypes::Exact => Value::unknown(input.ty()),
                    UnknownTypes::Unneeded => Value::dynamic(),
                })
            }
            ("output", input) => Value::Null(input.map_or(Type::Dynamic, Value::ty)),
            _ => field.planned(None, supplied),
        }
    }

    fn keeps_imported_id(&self) -> bool {
        true
    }
}

/// The arguments of a `connection` block, for SSH and WinRM together.
pub fn connection_schema() -> &'static BlockSchema {
    static CONNECTION: LazyLock<BlockSchema> = LazyLock::new(|| {
        block(&[
            (REQUIRED, Type::String, "host"),
            (OPTIONAL, Type::String, "type user password timeout script_path target_platform"),
            (OPTIONAL, Type::String, "private_key certificate host_key agent_identity cacert"),
            (OPTIONAL, Type::String, "proxy_scheme proxy_host proxy_user_name proxy_user_password"),
            (OPTIONAL, Type::String, "bastion_host bastion_host_key bastion_user bastion_password"),
            (OPTIONAL, Type::String, "bastion_private_key bastion_certificate"),
            (OPTIONAL, Type::Number, "port proxy_port bastion_port"),
            (OPTIONAL, Type::Bool, "agent https insecure use_ntlm"),
        ])
    });
    &CONNECTION
}

pub fn provisioner_schema(kind: &str) -> Option<&'static BlockSchema> {
    static FILE: LazyLock<BlockSchema> = LazyLock::new(|| {
        block(&[(REQUIRED, Type::String, "destination"), (OPTIONAL, Type::String, "source content")])
    });
    static LOCAL_EXEC: LazyLock<BlockSchema> = LazyLock::new(|| {
        block(&[
            (REQUIRED, Type::String, "command"),
            (OPTIONAL, Type::String, "working_dir"),
            (OPTIONAL, Type::list(Type::String), "interpreter"),
            (OPTIONAL, Type::map(Type::String), "environment"),
            (OPTIONAL, Type::Bool, "quiet"),
        ])
    });
    static REMOTE_EXEC: LazyLock<BlockSchema> = LazyLock::new(|| {
        block(&[(OPTIONAL, Type::list(Type::String), "inline scripts"), (OPTIONAL, Type::String, "script")])
    });
    match kind {
        "file" => Some(&FILE),
        "local-exec" => Some(&LOCAL_EXEC),
        "remote-exec" => Some(&REMOTE_EXEC),
        _ => None,
    }
}
