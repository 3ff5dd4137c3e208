use std::sync::Arc;

use tflive_engine::Dialect;

use super::*;
use crate::supplied::{Color, Preferences};

/// Version 1 of the stored format, which every later release must still read.
const EVERY_SETTING: &str = r#"
version        = 1
variables      = { a = 1 }
var_files      = ["dev.tfvars"]
workspace      = "dev"
mocks          = ["mocks"]
state          = "../state.json"
schemas        = "schema.json"
dialect        = "opentofu"
strict         = true
threads        = 3
color          = "never"
show_sensitive = true
"#;

#[test]
fn every_setting_is_read() {
    let supplied = load(&[(".tflive.hcl", EVERY_SETTING)], &Settings::default());
    assert_eq!(findings(&supplied), [""; 0]);
    assert_eq!((supplied.dialect, supplied.strict, &*supplied.workspace), (Dialect::OpenTofu, true, "dev"));
    let preferences =
        Preferences { threads: 3.try_into().ok(), color: Some(Color::Never), show_sensitive: Some(true) };
    assert_eq!(Preferences::read(&path(""), &files(&[(".tflive.hcl", EVERY_SETTING)])), preferences);
    let missing: Vec<_> = supplied.errors().into_iter().map(|error| error.path).collect();
    assert_eq!(missing, [path("dev.tfvars"), path("schema.json"), path("mocks"), "/state.json".into()]);
}

#[test]
fn given_settings_win_over_stored_ones() {
    let settings = Settings { dialect: Some(Dialect::Terraform), strict: Some(false), ..Settings::default() };
    let supplied = load(&[(".tflive.hcl", EVERY_SETTING)], &settings);
    assert_eq!((supplied.dialect, supplied.strict), (Dialect::Terraform, false));
}

#[test]
fn the_workspace_has_four_sources() {
    let texts = [("data/environment", "selected\r\n"), (".tflive.hcl", "workspace = \"stored\"")];
    let mut settings = environment(&[("TF_DATA_DIR", "data")]);
    assert_eq!(load(&[], &settings).workspace, "default");
    assert_eq!(load(&texts[..1], &settings).workspace, "selected");
    assert_eq!(load(&texts, &settings).workspace, "stored");
    settings.environment.insert("TF_WORKSPACE".into(), "exported".into());
    assert_eq!(load(&texts, &settings).workspace, "exported");
    settings.workspace = Some("flag".into());
    assert_eq!(load(&texts, &settings).workspace, "flag");
}

#[test]
fn an_unknown_setting_is_a_warning_and_a_wrong_value_an_error() {
    let text = "worksapce = f(x)\nfuture {\n}\ndialect = \"hcl\"\nstrict = true\n";
    let supplied = load(&[(".tflive.hcl", text)], &Settings::default());
    let expected = [
        "Warning unknown-setting worksapce",
        "Warning unknown-setting future",
        "Error invalid-setting \"hcl\"",
    ];
    assert_eq!(findings(&supplied), expected);
    assert_eq!(supplied.findings()[0].detail, "Did you mean `workspace`?");
    assert!(supplied.strict);
}

#[test]
fn a_later_version_is_not_guessed_at() {
    let supplied = load(&[(".tflive.hcl", "strict = true\nversion = 2")], &Settings::default());
    assert_eq!((findings(&supplied), supplied.strict), (vec!["Error invalid-setting 2".to_owned()], false));
}

#[test]
fn an_update_loads_only_what_it_touches() {
    let mut files = files(&[(".tflive.hcl", "mocks = \"mocks\""), ("mocks/a.tfmock.hcl", "")]);
    let mut settings = Settings::default();
    let mut supplied = Supplied::load(ROOT.as_ref(), &settings, &files);
    let mut reloaded = |settings: &Settings, name: &str, text: &str, reported: &str| {
        let old = supplied.clone();
        files.write(path(name), text.as_bytes().to_vec());
        supplied.update(ROOT.as_ref(), settings, &[path(reported)], &files);
        let fresh = Supplied::load(ROOT.as_ref(), settings, &files);
        assert!(supplied.variables == fresh.variables && supplied.results == fresh.results, "{name}");
        assert_eq!((supplied.errors(), supplied.findings()), (fresh.errors(), fresh.findings()));
        let kept = [
            ("variables", Arc::ptr_eq(&old.variables, &supplied.variables)),
            ("schemas", Arc::ptr_eq(&old.schemas, &supplied.schemas)),
            ("results", Arc::ptr_eq(&old.results, &supplied.results)),
        ];
        kept.into_iter().filter(|(_, kept)| !kept).map(|(part, _)| part).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(reloaded(&settings, "main.tf", "", "main.tf"), "");
    assert_eq!(reloaded(&settings, "new.auto.tfvars", "a = 1", "new.auto.tfvars"), "variables");
    assert_eq!(
        reloaded(&settings, "mocks/b.tfmock.hcl", "mock_data \"t\" {}", "mocks/b.tfmock.hcl"),
        "results"
    );
    assert_eq!(reloaded(&settings, "mocks/b.tfmock.hcl", "mistake {}", "mocks"), "results");
    assert_eq!(
        reloaded(&settings, ".tflive.hcl", "mocks = \"mocks\"\nschemas = \"s\"", ".tflive.hcl"),
        "schemas"
    );
    assert_eq!(reloaded(&settings, "s", r#"{"format_version": "1.0"}"#, "s"), "schemas");
    settings.environment.insert("TF_VAR_b".into(), "2".into());
    assert_eq!(reloaded(&settings, "main.tf", "", "main.tf"), "variables");
}
