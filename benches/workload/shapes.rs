//! The text of each shape of configuration.

use super::File;

const BLOCKS_PER_FILE: usize = 50;
pub const INSTANCES_PER_CALL: usize = 50;
pub const CHAIN_FACTOR: i64 = 31;
pub const CHAIN_MODULUS: i64 = 1_000_003;

pub fn file(name: &str, text: impl Into<String>) -> File {
    File { name: name.to_owned(), text: text.into() }
}

pub fn common() -> File {
    file("common.tf", include_str!("common.tf"))
}

pub fn in_files(stem: &str, blocks: usize, block: fn(usize) -> String) -> impl Iterator<Item = File> {
    (0..blocks).step_by(BLOCKS_PER_FILE).map(move |start| {
        let texts: Vec<_> = (start..blocks.min(start + BLOCKS_PER_FILE)).map(block).collect();
        File { name: format!("{stem}_{:04}.tf", start / BLOCKS_PER_FILE), text: texts.join("\n") }
    })
}

pub fn note(prefix: &str, index: usize) -> String {
    if index == 0 { "leaf-0".to_owned() } else { format!("{prefix}{index}") }
}

pub fn estate(size: usize) -> impl Iterator<Item = File> {
    let calls = in_files("services", size / INSTANCES_PER_CALL, |index| {
        let note = note("note ", index);
        format!(
            r#"module "service_{index}" {{
  source  = "./modules/service"
  name    = "Service_{index}"
  network = {{ cidr = cidrsubnet("10.0.0.0/8", 14, {index}) }}
  note    = "{note}"
  tags    = local.tags
}}
"#
        )
    });
    calls.chain([
        file("modules/service/main.tf", include_str!("service.tf")),
        file("outputs.tf", "output \"first\" {\n  value = module.service_0.first_subnet\n}\n"),
    ])
}

pub fn wide(size: usize) -> impl Iterator<Item = File> {
    let row = |index| {
        format!("    \"user{index}\" = {{ team = \"team{}\", note = \"{}\" }}\n", index % 17, note("", index))
    };
    let rows: String = (0..size).map(row).collect();
    let resource = r#"resource "terraform_data" "user" {
  for_each = local.users
  input = {
    email = "${each.key}@${each.value.team}.example.org"
    note  = each.value.note
    tags  = merge(local.tags, { Team = upper(each.value.team) })
  }
  triggers_replace = md5(each.key)
}
"#;
    [file("users.tf", format!("locals {{\n  users = {{\n{rows}  }}\n}}\n")), file("main.tf", resource)]
        .into_iter()
}

pub fn flat(size: usize) -> impl Iterator<Item = File> {
    in_files("items", size, |index| {
        let note = note("note ", index);
        let parent = match index {
            0 => "null".to_owned(),
            _ => format!("terraform_data.item_{}.input.name", index / 8),
        };
        format!(
            r#"resource "terraform_data" "item_{index}" {{
  input = {{
    name   = "${{var.environment}}-item-{index}"
    note   = "{note}"
    parent = {parent}
    tags   = merge(local.tags, {{ Index = "{index}" }})
  }}
  triggers_replace = [{index}, var.environment]
}}
"#
        )
    })
}

pub fn chain(size: usize) -> impl Iterator<Item = File> {
    let link =
        |index| format!("  n{index} = (local.n{} * {CHAIN_FACTOR} + {index}) % {CHAIN_MODULUS}\n", index - 1);
    let links: String = (1..size).map(link).collect();
    let first = "  n0 = parseint(substr(md5(local.tags.Owner), 0, 4), 16)\n";
    [
        file("outputs.tf", format!("output \"last\" {{\n  value = [local.n{}, \"leaf-0\"]\n}}\n", size - 1)),
        file("chain.tf", format!("locals {{\n{first}{links}}}\n")),
    ]
    .into_iter()
}

pub const INSTANCES_PER_SITE: usize = 10;

pub fn scoped(size: usize) -> impl Iterator<Item = File> {
    in_files("sites", size / INSTANCES_PER_SITE, |index| {
        let note = note("note ", index);
        format!(
            r#"resource "terraform_data" "site_{index}" {{
  count = {INSTANCES_PER_SITE}
  locals {{
    name = "${{nameof(self)}}-${{count.index}}"
    tags = merge(local.tags, {{ Name = local.name }})
  }}
  input = {{
    host = "${{local.name}}.example.org"
    note = "{note}"
    tags = local.tags
    url  = "https://${{self.input.host}}/"
  }}
  triggers_replace = [self.input.url, self.input.note]
}}
"#
        )
    })
}
