//! Random configurations over a few names, so that references often hit, sometimes miss, and form cycles.

use fastrand::Rng;

pub const ROOT_FILES: [&str; 5] = ["main.tf", "more.tf", "more.tfx", "renamed.tf", "main_override.tf"];
pub const MODULE_FILES: [&str; 5] =
    ["one/main.tf", "one/main.tfx", "one/more.tf", "two/main.tf", "two/inner/main.tf"];

/// Every module declares these, so there is one block for each and a choice of texts for it.
pub const DECLARATIONS: usize = 14;

/// The same with the blocks that only the edit property writes, which need not be valid together.
pub const EDITED_DECLARATIONS: usize = DECLARATIONS + STATEMENTS.len();

pub struct Generator(pub Rng);

impl Generator {
    fn pick<'a>(&mut self, forms: &[&'a str]) -> &'a str {
        forms[self.0.usize(..forms.len())]
    }

    /// Fills the holes of one form: `§` is a string, `¶` a map with the keys `a` and `b`, and `¤` one of those keys.
    pub fn fill(&mut self, forms: &[&str], depth: usize) -> String {
        let form = self.pick(forms);
        let hole = |letter| match letter {
            '§' => self.string(depth),
            '¶' => self.map(depth),
            '¤' => self.pick(&["a", "b"]).to_owned(),
            letter => letter.to_string(),
        };
        form.chars().map(hole).collect()
    }

    fn string(&mut self, depth: usize) -> String {
        match self.0.usize(..100) {
            0 => self.fill(
                &["local.nope", "upper([])", "count.index", "self.input.¤", "local.m.c", "each.value"],
                0,
            ),
            roll if depth == 0 || roll < 45 => self.fill(&["\"a\"", "\"b\"", "\"c\"", "\"a\"", "var.s"], 0),
            roll if roll < 80 => self.fill(STRING_REFERENCES, depth - 1),
            _ => self.fill(STRING_OPERATIONS, depth - 1),
        }
    }

    fn map(&mut self, depth: usize) -> String {
        match self.0.usize(..10) {
            0..3 if depth > 0 => self.fill(MAPS, depth - 1),
            _ => self.fill(&["{ a = §, b = § }"], depth),
        }
    }

    /// `source` lists the folders that this module may call.
    pub fn valid_declaration(&mut self, which: usize, sources: &[&str], depth: usize) -> String {
        self.fill(BLOCKS.get(which).unwrap_or_else(|| &STATEMENTS[which - DECLARATIONS]), depth)
            .replace("SOURCE", self.pick(sources))
    }

    /// Now and then it has a syntax error, or another layout.
    pub fn declaration(&mut self, which: usize, sources: &[&str]) -> String {
        let text = self.valid_declaration(which, sources, 2);
        match self.0.usize(..60) {
            0 => text.replacen(" = ", " = (", 1),
            1 => text.replacen("}\n", "\n", 1),
            2 => format!("# A comment.\n{}", text.replace(" = ", "  =  ")),
            _ => text,
        }
    }
}

const STRING_REFERENCES: &[&str] = &[
    "local.s",
    "local.t",
    "local.m.¤",
    "local.n.¤",
    "local.n[var.s]",
    "lookup(local.m, \"¤\", \"none\")",
    "var.m.¤",
    "terraform_data.one.input.¤",
    "terraform_data.one.id",
    "try(terraform_data.counted[1].input, \"none\")",
    "join(\"\", terraform_data.counted[*].input)",
    "try(terraform_data.keyed[\"¤\"].input.¤, \"none\")",
    "data.cloud_zone.here.name",
    "cloud_net.main.label",
    "cloud_net.main.rule[0].port",
    "try(module.single.s, \"none\")",
    "try(module.single.m.¤, \"none\")",
    "try(module.many[\"¤\"].m.¤, \"none\")",
    "try(join(\"\", values(module.many)[*].s), \"none\")",
];

const STRING_OPERATIONS: &[&str] = &[
    "\"${§}-${§}\"",
    "substr(§, 0, 1)",
    "(§ == \"a\" ? § : §)",
    "try(§, \"caught\")",
    "join(\"\", values(¶))",
    "try(templatefile(\"text.tftpl\", { x = § }), \"absent\")",
    "join(\"\", fileset(\".\", \"*.tftpl\"))",
    "terraform.workspace",
];

const MAPS: &[&str] = &[
    "local.m",
    "local.n",
    "var.m",
    "terraform_data.one.input",
    "merge(¶, { ¤ = § })",
    "{ a = \"a\", b = \"b\", (§) = § }",
    "{ for key, value in ¶ : key => upper(value) }",
];

const BLOCKS: [&[&str]; DECLARATIONS] = [
    &[
        "variable \"s\" {\n  default = \"¤\"\n}\n",
        "variable \"s\" {\n  type = string\n  default = \"¤\"\n  validation {\n    condition = var.s != \"c\"\n    error_message = \"No.\"\n  }\n}\n",
        "variable \"s\" {\n  type = string\n}\n",
    ],
    &[
        "variable \"m\" {\n  default = { a = \"¤\", b = \"b\" }\n}\n",
        "variable \"m\" {\n  type = map(string)\n  default = { a = 1, b = 2 }\n}\n",
        "variable \"m\" {\n  type = object({ a = string, b = optional(string, \"¤\") })\n  default = { a = 1 }\n}\n",
        "variable \"m\" {\n  sensitive = true\n  default = { a = \"a\", b = \"b\" }\n}\n",
    ],
    &["locals {\n  s = §\n}\n"],
    &["locals {\n  t = §\n  n = ¶\n}\n"],
    &["locals {\n  m = ¶\n}\n"],
    &[
        "resource \"terraform_data\" \"one\" {\n  input = ¶\n}\n",
        "resource \"terraform_data\" \"one\" {\n  input = ¶\n  lifecycle {\n    ignore_changes = [input]\n  }\n}\n",
        "resource \"terraform_data\" \"one\" {\n  input = { a = §, b = self.input.a }\n  triggers_replace = §\n}\n",
        "resource \"terraform_data\" \"one\" {\n  input = ¶\n  depends_on = [terraform_data.counted]\n  connection = { host = § }\n}\n",
    ],
    &[
        "resource \"terraform_data\" \"counted\" {\n  count = length(§) % 3\n  input = \"${§}${count.index}\"\n}\n",
        "resource \"terraform_data\" \"counted\" {\n  locals {\n    n = length(§) % 3\n    s = \"${local.s}${count.index}\"\n  }\n  count = local.n\n  input = local.s\n}\n",
        "resource \"terraform_data\" \"counted\" {\n  count = 3\n  input = count.index == 0 ? § : terraform_data.counted[count.index - 1].input\n}\n",
    ],
    &[
        "resource \"terraform_data\" \"keyed\" {\n  for_each = ¶\n  input = { a = each.value, b = § }\n}\n",
        "resource \"terraform_data\" \"keyed\" {\n  for_each = toset([§, §])\n  locals {\n    own = { a = each.key, b = local.own.a }\n  }\n  input = local.own\n}\n",
        "resource \"terraform_data\" \"keyed\" {\n  for_each = toset([§])\n  input = ¶\n  connection {\n    inherit = terraform_data.one\n  }\n}\n",
    ],
    &[
        "data \"cloud_zone\" \"here\" {\n  hint = §\n}\n",
        "data \"cloud_zone\" \"here\" {\n  depends_on = [terraform_data.counted]\n}\n",
    ],
    &[
        "resource \"cloud_net\" \"main\" {\n  label = §\n  rule {\n    port = §\n  }\n}\n",
        "resource \"cloud_net\" \"main\" {\n  dynamic \"rule\" {\n    for_each = ¶\n    locals {\n      port = \"${rule.key}${§}\"\n    }\n    content {\n      port = local.port\n    }\n  }\n}\n",
    ],
    &[
        "module \"single\" {\n  source = \"SOURCE\"\n  s = §\n  m = ¶\n}\n",
        "module \"single\" {\n  source = \"SOURCE\"\n  s = §\n  depends_on = [terraform_data.one]\n}\n",
    ],
    &[
        "module \"many\" {\n  source = \"SOURCE\"\n  for_each = toset([§, §])\n  s = each.key\n  m = ¶\n}\n",
        "module \"many\" {\n  source = \"SOURCE\"\n  count = length(§) % 2\n  s = §\n}\n",
    ],
    &["output \"s\" {\n  value = §\n}\n", "output \"s\" {\n  type = string\n  value = §\n}\n"],
    &["output \"m\" {\n  value = ¶\n}\n", "output \"m\" {\n  type = map(string)\n  value = ¶\n}\n"],
];

const STATEMENTS: [&[&str]; 5] = [
    &[
        "import {\n  to = terraform_data.one\n  id = §\n}\n",
        "import {\n  to = terraform_data.keyed[\"¤\"]\n  id = \"¤\"\n}\n",
        "import {\n  to = module.single.terraform_data.keyed[§]\n  id = §\n}\n",
        "import {\n  for_each = ¶\n  to = terraform_data.keyed[each.key]\n  id = each.value\n}\n",
        "\n",
    ],
    &[
        "moved {\n  from = terraform_data.old_¤\n  to = terraform_data.one\n}\n",
        "moved {\n  from = module.single\n  to = module.many[\"¤\"]\n}\n",
        "removed {\n  from = cloud_net.main\n}\n",
        "removed {\n  from = module.single.cloud_net.main\n}\n",
        "moved {\n  from = terraform_data.keyed[\"¤\"]\n  to = terraform_data.counted[0]\n}\n",
    ],
    &[
        "provider \"cloud\" {\n  alias = \"¤\"\n  region = §\n}\n",
        "terraform {\n  required_providers {\n    cloud = { source = \"example/cloud\", configuration_aliases = [cloud.¤] }\n  }\n}\n",
        "provider \"cloud\" {\n  region = §\n}\n",
    ],
    &[
        "resource \"cloud_vm\" \"a\" {\n  provider = cloud.¤\n  connection {\n    host = §\n    password = §\n  }\n  provisioner \"local-exec\" {\n    command = \"${self.id}${§}\"\n  }\n}\n",
        "resource \"cloud_vm\" \"a\" {\n  provisioner = [{ type = \"local-exec\", command = § }]\n}\n",
        "resource \"cloud_vm\" \"a\" {\n  name = §\n  lifecycle {\n    precondition {\n      condition = local.s != §\n      error_message = §\n    }\n    postcondition {\n      condition = self.name != \"c\"\n      error_message = \"No.\"\n    }\n  }\n}\n",
    ],
    &[
        "check \"a\" {\n  assert {\n    condition = local.t == §\n    error_message = §\n  }\n}\n",
        "module \"passed\" {\n  source = \"SOURCE\"\n  s = §\n  providers = merge({ cloud = \"cloud.${§}\" })\n}\n",
        "module \"passed\" {\n  source = \"SOURCE\"\n  s = §\n  providers = { cloud.¤ = cloud }\n}\n",
    ],
];
