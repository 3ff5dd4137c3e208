//! What has no plain equivalent is refused at the user's own line.

use insta::assert_snapshot;
use tflive::Options;

use super::lower;
use crate::support::project;

const VARIABLE: &str = "variable \"k\" {\n  default = \"a\"\n}\n";

const ECHO: &str = "variable \"in\" {}\noutput \"out\" {\n  value = var.in.a\n}\n";

const INSTALLED: &str = r#"# file: .terraform/modules/modules.json
{"Modules": [{"Key": "m", "Source": "registry.terraform.io/acme/echo/null", "Version": "1.0.0", "Dir": ".terraform/modules/m"}]}
# file: .terraform/modules/m/main.tf
"#;

#[test]
fn each_gives_its_place_and_reason() {
    let resource = |body: &str| format!("resource \"terraform_data\" \"a\" {{\n{body}\n}}\n{VARIABLE}");
    let destroying = |local: &str| {
        resource(&format!(
            "locals {{\nname = {local}\n}}\nprovisioner \"local-exec\" {{\nwhen = destroy\ncommand = local.name\n}}"
        ))
    };
    let fixtures = [
        ("an error", resource("input = local.missing")),
        (
            "another instance",
            resource("count = 2\nlocals {\nfirst = \"a\"\n}\ninput = count.index == 0 ? local.first : terraform_data.a[count.index - 1].input"),
        ),
        (
            "members that may name each other",
            format!("locals {{\nm = {{\na = 1\nb = local.m[var.k]\nc = local.m[var.k]\n}}\n}}\n{VARIABLE}"),
        ),
        (
            "providers that vary",
            format!("module \"m\" {{\nsource = \"./m\"\nproviders = {{ a = \"${{var.k}}\" }}\n}}\n{VARIABLE}# file: m/main.tf\n"),
        ),
        ("provisioners that vary", resource("provisioner = [for c in [var.k] : { type = \"local-exec\", command = c } if c != \"\"]")),
        ("a time that varies", resource("provisioner = { type = \"local-exec\", command = \"x\", when = var.k == \"a\" ? null : \"destroy\" }")),
        ("a variable at destroy time", destroying("\"rm ${var.k}\"")),
        ("a fresh value at destroy time", destroying("uuid()")),
        (
            "a module's computed instance key",
            format!(
                "module \"m\" {{\nsource = \"./m\"\nfor_each = {{ a = 1 }}\nin = {{ a = 1, b = module.m[var.k].out }}\n}}\n{VARIABLE}# file: m/main.tf\n{ECHO}"
            ),
        ),
        (
            "a cycle through a downloaded module",
            format!("module \"m\" {{\nsource = \"acme/echo/null\"\nin = {{ a = 1, b = module.m.out }}\n}}\n{INSTALLED}{ECHO}"),
        ),
        (
            "an extension in a downloaded module",
            format!("module \"m\" {{\nsource = \"acme/echo/null\"\n}}\n{INSTALLED}{}", resource("input = nameof(self)")),
        ),
        (
            "JSON",
            "# file: a.tf.json\n{\"resource\": {\"terraform_data\": {\"a\": {\"input\": 1, \"triggers_replace\": \"${self.input}\"}}}}".to_owned(),
        ),
        (
            "an override",
            resource("input = 1\ntriggers_replace = self.input") + "# file: override.tf\nresource \"terraform_data\" \"a\" {\ninput = 2\n}\n",
        ),
    ];
    let refusal = |(name, fixture): &(&str, String)| match lower(&project(fixture, Options::new())) {
        Err(why) => format!("# {name}\n{why}"),
        Ok(_) => panic!("{name} is not refused"),
    };
    assert_snapshot!(fixtures.iter().map(refusal).collect::<String>());
}
