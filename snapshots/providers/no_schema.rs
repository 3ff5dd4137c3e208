//! A provider that nothing describes: what no conversion could change is known, and the rest is not.

use tflive::{Filter, Options};

use super::{assert_values, valid};

#[test]
fn what_depends_on_a_type_is_unknown() {
    let fixture = r#"
resource "acme_pool" "main" {
  name    = "admin"
  port    = 22
  spelled = "22"
  subnets = ["c", "a", "c"]
  tags    = { team = "edge", on = true }
  rule { host = "a" }
}
locals { whole = acme_pool.main }
"#;
    assert_values(
        &valid(fixture, Options::new()),
        &[
            ("acme_pool.main.port == \"22\"", "(unknown)"),
            ("acme_pool.main.spelled == 22", "(unknown)"),
            ("local.whole.port == \"22\"", "(unknown)"),
            ("length(acme_pool.main.subnets)", "(unknown)"),
            ("tolist(acme_pool.main.subnets)[0]", "(unknown)"),
            ("acme_pool.main.subnets[*]", "(unknown)"),
            ("acme_pool.main.tags.on", "(unknown)"),
            ("\"fw-${acme_pool.main.name}\"", "\"fw-admin\""),
            ("local.whole.name", "\"admin\""),
            ("acme_pool.main.tags.team", "\"edge\""),
            ("keys(acme_pool.main.tags)", r#"["on","team"]"#),
            // An index is an error for a set, so where it is valid the order is the written one.
            ("acme_pool.main.subnets[1]", "\"a\""),
            ("acme_pool.main.rule[0].host", "\"a\""),
        ],
    );
}

#[test]
fn the_keys_of_what_may_be_a_set_make_no_instances() {
    let fixture = r#"
resource "acme_group" "ops" { users = ["zoe", "amir"] }
resource "terraform_data" "key" { for_each = { for key, user in acme_group.ops.users : key => user } }
"#;
    let snapshot = valid(fixture, Options::new().strict(true));
    assert_eq!(snapshot.instance_count(), 1);
    assert!(snapshot.entries(&Filter::only(["terraform_data.key"]))[0].is_placeholder());
}
