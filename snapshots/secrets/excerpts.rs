//! A diagnostic shows no line of source that spells out a secret.

use insta::assert_snapshot;
use tflive::Options;

use super::{SCHEMA, SECRET};
use crate::support::{Folder, project};

#[test]
fn excerpts_leave_out_the_lines_that_hold_secrets_and_no_others() {
    let declarations = "# file: variables.tf\nvariable \"hidden\" {\n  type = number\n  default = 1\n  sensitive = true\n}\n\
        variable \"open\" {\n  type = number\n  default = 1\n}\n\
        # file: child/main.tf\nvariable \"token\" {\n  type = number\n  default = 1\n  ephemeral = true\n}\n\
        variable \"size\" {\n  type = number\n  default = 1\n}\n# file: a.tfmock.hcl\n";
    let cases = [
        "variable \"a\" {\n type = number\n default = \"@\"\n sensitive = true\n}",
        "variable \"a\" {\n defualt = \"@\"\n ephemeral = true\n}",
        "variable \"a\" {\n default = \"@\n sensitive = true\n}",
        "variable \"a\" {\n default \"@\"\n sensitive = true\n}",
        "variable \"a\" {\n sensitive = true\n default = 1\n default = \"@\"\n}",
        "variable \"a\" {\n sensitive = true\n}\n default = \"@\"\n}",
        "variable \"a\" {\n type = number\n default = \"~\"\n}",
        "# file: override.tf\nvariable \"hidden\" { default = \"@\" }",
        "locals { a = [sensitive(\"@\"), var.none] }",
        "locals {\n a = sensitive(\"@\"\n}",
        "locals {\n a = [\n sensitive(\"x\"),\n \"~\" + 1,\n ]\n}",
        "locals {\n a = local.c\n b = sensitive(\"@\")\n c = local.a\n}",
        "output \"a\" {\n value = \"@\" + 1\n sensitive = true\n}",
        "module \"m\" {\n source = \"./child\"\n token = \"@\"\n}",
        "module \"m\" {\n source = \"./child\"\n tokn = \"@\"\n}",
        "module \"m\" {\n source = \"./child\"\n token = 1\n size = \"~\"\n}",
        "provider \"p\" { token = [\"@\", var.none] }",
        "resource \"p_db\" \"a\" {\n password = [\"@\"]\n once = [\"@\"]\n user { pin = \"@\" }\n}",
        "resource \"p_db\" \"a\" {\n password = \"@\n}",
        "resource \"p_db\" \"a\" {\n password = \"x\"\n size = \"~\"\n}",
        "resource \"p_db\" \"a\" {\n password = var.none[\"~\"]\n}",
        "resource \"q_app\" \"a\" {\n password = \"@\" + 1\n}",
        "resource \"q_app\" \"a\" {\n api_token = \"@\n}",
        "resource \"q_app\" \"a\" {\n secret_id = \"~\" + 1\n}",
        "resource \"q_app\" \"a\" {\n connection {\n host = \"a\"\n certificate = \"@\" + 1\n }\n}",
        "locals { a = \"@\" + 1 }\nresource \"q_app\" \"a\" { password = local.a }",
        "locals { a = {\n pin = \"x\"\n size = \"~\" + 1\n} }\nresource \"q_app\" \"a\" { password = local.a.pin }",
        "variable \"a\" {\n type = number\n default = \"@\"\n}\nresource \"q_app\" \"a\" { password = var.a }",
        "resource \"q_app\" \"a\" { password = var.open }\n# file: terraform.tfvars\nopen = \"@\"",
        "# file: a.tf.json\n{\"resource\": {\"p_db\": {\"a\": {\"user\": [{\"pin\": \"@\"}]}}}}",
        "# file: a.tf.json\n{\"variable\": {\"a\": {\"default\": \"@\" \"sensitive\": true}}}",
        "# file: terraform.tfvars\nhidden = \"@\"",
        "# file: terraform.tfvars\nhidden = @",
        "# file: terraform.tfvars\nhidden: \"@\"",
        "# file: terraform.tfvars\nundeclared = \"@\"",
        "# file: terraform.tfvars\nopen = \"x\" hidden = \"@\"",
        "# file: terraform.tfvars\nhidden = 1\nopen = \"~\"",
        "# file: terraform.tfvars.json\n{\"open\": \"x\", \"hidden\": \"@\"}",
        "# file: .tflive.hcl\nvariables = { open = \"x\", hidden = \"@\" }",
        "# file: .tflive.hcl\nvariables = { hidden = \"@ }",
        "# file: .tflive.hcl\nvariables = { hidden = 1 }\nthreads = \"~\"",
        "# file: a.tfmock.hcl\nmock_data \"p_vault\" {\n defaults = { text = \"@\" + 1 }\n}",
        "# file: a.tfmock.hcl\nmock_data \"q_any\" {\n defaults = { text = \"@\" + 1 }\n}",
        "# file: a.tfmock.hcl\nmock_data \"p_zone\" {\n defaults = { name = \"~\" + 1 }\n}",
    ];
    for case in cases {
        let text = case.replace('@', SECRET).replace('~', "ordinary");
        let folder = Folder::new(&format!("{SCHEMA}{declarations}# file: main.tf\n{text}\n"));
        let check = |more: &[&str]| {
            folder.run(&[&["check", "--schema=schema.json", "--mocks=a.tfmock.hcl"], more].concat())
        };
        let printed = check(&[]);
        assert!(printed.contains("--> ") && !printed.contains(SECRET), "{case}\n{printed}");
        assert_eq!(printed.contains("ordinary"), case.contains('~'), "{case}\n{printed}");
    }
}

#[test]
fn a_hidden_excerpt_keeps_its_place_and_can_be_asked_for() {
    let folder = Folder::new("locals { a = sensitive(\"hunter2\") + 1 }\n");
    assert_snapshot!([folder.run(&["check"]), folder.run(&["check", "--show-sensitive"])].join("\n"));
}

#[test]
fn a_location_that_is_out_of_date_counts_as_secret() {
    let mut project = project("locals { a = var.none }", Options::new());
    let [asked, unasked] = [(); 2].map(|()| project.snapshot().diagnostics()[0].location().unwrap().clone());
    assert!(!asked.may_show_secret());
    project.apply(tflive::Edit::new().write("main.tf", "")).unwrap();
    assert!(!asked.may_show_secret() && unasked.may_show_secret());
}
