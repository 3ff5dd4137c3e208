//! The schemas that belong to Terraform itself.

use std::sync::{Arc, LazyLock};

use tflive_engine::Type;

use super::{AttributeSchema, BlockSchema, Field};
use crate::config::Mode;

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Required,
    Optional,
    Computed,
}

use Presence::{Computed, Optional, Required};

/// Each group is some names, separated by spaces, that share a type and a presence.
fn block(groups: &[(Presence, Type, &str)]) -> BlockSchema {
    let fields = groups.iter().flat_map(|(presence, ty, names)| {
        names.split_whitespace().map(move |name| {
            let (required, optional, computed) =
                (*presence == Required, *presence == Optional, *presence == Computed);
            let attribute =
                AttributeSchema { required, optional, computed, ..AttributeSchema::optional(ty.clone()) };
            (name.into(), Field::Attribute(attribute))
        })
    });
    BlockSchema::new(fields.collect(), None)
}

/// The one type of each mode that the built-in provider has.
pub(super) fn resource(mode: Mode) -> Option<(&'static str, &'static Arc<BlockSchema>)> {
    static DATA: LazyLock<Arc<BlockSchema>> = LazyLock::new(|| {
        Arc::new(block(&[
            (Optional, Type::Dynamic, "input triggers_replace"),
            (Computed, Type::Dynamic, "output"),
            (Computed, Type::String, "id"),
        ]))
    });
    static REMOTE_STATE: LazyLock<Arc<BlockSchema>> = LazyLock::new(|| {
        Arc::new(block(&[
            (Required, Type::String, "backend"),
            (Optional, Type::String, "workspace"),
            (Optional, Type::Dynamic, "config defaults"),
            (Computed, Type::Dynamic, "outputs"),
        ]))
    });
    match mode {
        Mode::Managed => Some(("terraform_data", &DATA)),
        Mode::Data => Some(("terraform_remote_state", &REMOTE_STATE)),
        Mode::Ephemeral => None,
    }
}

/// The arguments of a `connection` block, for SSH and WinRM together.
pub fn connection_schema() -> &'static BlockSchema {
    static CONNECTION: LazyLock<BlockSchema> = LazyLock::new(|| {
        block(&[
            (Required, Type::String, "host"),
            (Optional, Type::String, "type user password timeout script_path target_platform"),
            (Optional, Type::String, "private_key certificate host_key agent_identity cacert"),
            (Optional, Type::String, "proxy_scheme proxy_host proxy_user_name proxy_user_password"),
            (Optional, Type::String, "bastion_host bastion_host_key bastion_user bastion_password"),
            (Optional, Type::String, "bastion_private_key bastion_certificate"),
            (Optional, Type::Number, "port proxy_port bastion_port"),
            (Optional, Type::Bool, "agent https insecure use_ntlm"),
        ])
    });
    &CONNECTION
}

pub fn provisioner_schema(kind: &str) -> Option<&'static BlockSchema> {
    static FILE: LazyLock<BlockSchema> = LazyLock::new(|| {
        block(&[(Required, Type::String, "destination"), (Optional, Type::String, "source content")])
    });
    static LOCAL_EXEC: LazyLock<BlockSchema> = LazyLock::new(|| {
        block(&[
            (Required, Type::String, "command"),
            (Optional, Type::String, "working_dir"),
            (Optional, Type::list(Type::String), "interpreter"),
            (Optional, Type::map(Type::String), "environment"),
            (Optional, Type::Bool, "quiet"),
        ])
    });
    static REMOTE_EXEC: LazyLock<BlockSchema> = LazyLock::new(|| {
        block(&[(Optional, Type::list(Type::String), "inline scripts"), (Optional, Type::String, "script")])
    });
    match kind {
        "file" => Some(&FILE),
        "local-exec" => Some(&LOCAL_EXEC),
        "remote-exec" => Some(&REMOTE_EXEC),
        _ => None,
    }
}
