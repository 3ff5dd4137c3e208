use crate::built_in::{PROVIDER_KEY, archive};
use crate::facts::Rewrite;
use crate::{Fit, Mode, ProviderSource, Schemas, built_in_providers};

#[test]
fn all_built_in_data_decodes() {
    for (name, _) in built_in_providers() {
        let archive = archive(name).unwrap();
        let modes = [Mode::Managed, Mode::Data, Mode::Ephemeral];
        let keys =
            modes.iter().flat_map(|mode| archive.kinds(*mode).map(|kind| format!("{}{kind}", mode.prefix())));
        let keys: Vec<_> = keys.collect();
        assert!(!keys.is_empty(), "{name}");
        for key in keys.iter().map(String::as_str).chain([PROVIDER_KEY]) {
            assert!(archive.schema(key, Fit::SameMajor).is_some(), "{name}: {key}");
        }
    }
}

#[test]
fn what_forces_replacement_is_known() {
    let replaces =
        |kind, name| Schemas::default().resource(Mode::Managed, kind)?.field(name)?.facts().replaces;
    assert_eq!(replaces("aws_iam_role", "name"), Some(true));
    assert_eq!(replaces("aws_iam_role", "description"), Some(false));
    assert_eq!(replaces("aws_iam_role", "arn"), None);
    assert_eq!(replaces("google_storage_bucket", "location"), Some(true));
    assert_eq!(replaces("azurerm_resource_group", "tags"), Some(false));
    assert_eq!(replaces("null_resource", "triggers"), Some(true));
}

#[test]
fn an_address_may_leave_out_its_host_and_namespace() {
    for address in
        ["aws", "HashiCorp/AWS", "registry.terraform.io/hashicorp/aws", "registry.opentofu.org/hashicorp/aws"]
    {
        assert_eq!(ProviderSource::parse(address).qualified("host"), "host/hashicorp/aws");
    }
    assert_eq!(
        ProviderSource::parse("example.com/hashicorp/aws").qualified("host"),
        "example.com/hashicorp/aws"
    );
    assert_eq!(ProviderSource::parse("terraform").qualified("host"), "terraform.io/builtin/terraform");
}

#[test]
fn a_rewrite_is_exact_or_unknown() {
    let policy = r#"{ "Version": "2012-10-17", "Statement": ["<", 1.5] }"#;
    for (rewrite, text, expected) in [
        (Rewrite::Json, policy, Some(r#"{"Statement":["\u003c",1.5],"Version":"2012-10-17"}"#)),
        (Rewrite::PlainJson, policy, Some(r#"{"Statement":["<",1.5],"Version":"2012-10-17"}"#)),
        (Rewrite::Policy, policy, Some(r#"{"Version":"2012-10-17","Statement":["\u003c",1.5]}"#)),
        (Rewrite::Json, "[9007199254740993]", None),
        (Rewrite::Json, "a: b", None),
        (Rewrite::Protocol, "6", Some("tcp")),
        (Rewrite::Protocol, "58", None),
        (Rewrite::Sha1, "ZWNobw==", None),
        (Rewrite::Upper, "straße", None),
        (Rewrite::TrimDot, ".", Some(".")),
        (Rewrite::UnlessSlash, "a/b", None),
        (Rewrite::UnlessSlash, "a", Some("a")),
    ] {
        assert_eq!(rewrite.apply(text).as_deref(), expected, "{rewrite:?} of {text}");
    }
}
