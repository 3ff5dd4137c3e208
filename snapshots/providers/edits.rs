//! Edits to all that decides what a provider plans give the values of a fresh evaluation.

use fastrand::Rng;
use serde_json::json;
use tflive::{Edit, Options, Project};

use super::{lock_file, schema_file, strings};
use crate::edits::everything;

const REQUIRED: &str = "terraform {\n required_providers {\n aws = { § }\n }\n}\n";

/// Each file, its text with `§` for a hole, and what may fill the hole.
const FILES: &[(&str, &str, &[&str])] = &[
    (
        "provider.tf",
        "provider \"aws\" {\n§\n}\n",
        &[
            "region = local.region",
            "default_tags { tags = local.tags }",
            "region = data.aws_region.own.region",
            "region = upper([])",
            "(",
        ],
    ),
    ("alias.tf", "provider \"aws\" {\n alias = \"far\"\n region = \"§\"\n}\n", &["cn-north-1", "us-east-1"]),
    ("versions.tf", REQUIRED, &["version = \"~> 5.0\"", "version = \">= 5.0\"", "source = \"acme/aws\""]),
    ("child/versions.tf", REQUIRED, &["version = \"< 6\"", "source = \"hashicorp/aws\""]),
    (
        "locals.tf",
        "locals {\n region = \"§\"\n tags = { at = local.region }\n}\n",
        &["eu-west-1", "moon-base-1", "${aws_lb.a.name}", "${aws_lb.a.region}"],
    ),
    (
        "lb.tf",
        "resource \"aws_lb\" \"a\" {\n name = \"us-west-2\"\n enable_http2 = null\n§\n}\n",
        &[
            "",
            "load_balancer_type = \"network\"",
            "load_balancer_type = upper([])",
            "tags = local.tags",
            "provider = aws.far",
            "later = 1",
        ],
    ),
    (
        "call.tf",
        "module \"child\" {\n source = \"./child\"\n§\n}\n",
        &["", "providers = { aws = aws.far }", "providers = merge({ aws = \"aws.far\" })", "count = 2"],
    ),
    ("child/own.tf", "provider \"aws\" {\n§\n}\n", &["", "region = \"ca-west-1\""]),
    (
        "archive.tf",
        "data \"archive_file\" \"a\" {\n output_path = \"§.zip\"\n}\n",
        &["code", "other", "${filemd5(\"code.zip\")}"],
    ),
    ("code.zip", "§", &["a", "b"]),
    ("note.txt", "§", &["a", "b"]),
    (".tflive.hcl", "§ = true\n", &["mock_providers", "strict"]),
    (".terraform.lock.hcl", "§", &[]),
    ("/cache/tflive/schemas/registry.terraform.io/hashicorp/aws/6.1.0.json", "§", &[]),
];

const FIXED: [(&str, &str); 2] = [
    (
        "main.tf",
        r#"
data "aws_region" "own" {}
data "local_file" "note" { filename = "note.txt" }
data "aws_iam_policy_document" "a" {
  statement { resources = [data.aws_region.own.endpoint, data.local_file.note.content] }
}
output "policy" { value = data.aws_iam_policy_document.a.json }
output "lb" { value = [aws_lb.a.idle_timeout, aws_lb.a.tags_all, aws_lb.a.enable_http2] }
output "whole" { value = aws_lb.a }
"#,
    ),
    (
        "child/main.tf",
        r#"
data "aws_partition" "own" {}
resource "aws_sqs_queue" "a" {}
output "place" { value = [data.aws_partition.own.id, aws_sqs_queue.a.region] }
output "hash" { value = try(filemd5("code.zip"), "absent") }
"#,
    ),
];

#[test]
fn edits_equal_a_fresh_evaluation() {
    let locks = ["5.100.0", "6.1.0"].map(|version| lock_file("hashicorp/aws", version));
    let cached =
        schema_file([("hashicorp/aws", json!({"resource_schemas": {"aws_lb": strings(&["name"])}}))]);
    let options = Options::new().environment([("XDG_CACHE_HOME", "/cache")]).threads(2);
    let open = |files: &[(&str, Option<String>)]| {
        let present = files.iter().filter_map(|(name, text)| Some((*name, text.as_deref()?)));
        Project::in_memory(present.chain(FIXED), options.clone()).unwrap()
    };
    let mut files: Vec<_> = FILES.iter().map(|(name, ..)| (*name, None)).collect();
    let (mut rng, mut project, mut with_regions) = (Rng::with_seed(0), open(&files), 0);
    for revision in 0..400 {
        let index = rng.usize(..FILES.len());
        let (name, text, fillings) = FILES[index];
        let fillings = match name {
            ".terraform.lock.hcl" => &[&*locks[0], &locks[1]][..],
            _ if fillings.is_empty() => &[&*cached, &cached[..30]],
            _ => fillings,
        };
        // The files that switch the facts off are there less often.
        let is_present =
            rng.usize(..4) < if name.contains("versions") || name.starts_with('.') { 1 } else { 3 };
        files[index].1 = is_present.then(|| text.replace('§', fillings[rng.usize(..fillings.len())]));
        let edit =
            files[index].1.clone().map_or(Edit::new().delete(name), |text| Edit::new().write(name, text));
        project.apply(edit).unwrap();
        let edited = everything(&project.snapshot());
        assert_eq!(edited, everything(&open(&files).snapshot()), "revision {revision}: {files:#?}");
        with_regions += usize::from(edited.contains("aws_sqs_queue.a.region = \""));
    }
    assert!((20..380).contains(&with_regions), "a region must be both known and unknown: {with_regions}");
}
