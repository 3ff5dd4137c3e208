//! Configurations that are full of false cycles and free of true ones.
//!
//! A configuration is a skeleton with slots for strings. The slots are filled in a random order, and each
//! may read any that was filled before it, in any of the ways that the language has.

use std::collections::BTreeMap;

use fastrand::Rng;

const RESOURCES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Repetition {
    Single,
    Count,
    ForEach,
}

/// A way to read slots.
struct Reading {
    /// It can be written only in the slots whose names start so.
    scope: String,
    needs: Vec<String>,
    text: String,
}

struct Generator {
    rng: Rng,
    readings: Vec<Reading>,
}

/// Only with `has_blocks` does it use a provider, which need not exist.
pub fn configuration(seed: u64, has_blocks: bool) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), readings: Vec::new() };
    let mut parts = vec![generator.locals(), generator.calls()];
    parts.extend((0..RESOURCES).map(|number| generator.resource(&format!("r{number}"))));
    parts.extend(has_blocks.then(|| generator.blocks()));
    generator.rng.shuffle(&mut parts);
    let skeleton = format!("{HEAD}\n{}{}", parts.join("\n"), generator.child());
    generator.fill(&skeleton)
}

const HEAD: &str = r#"variable "n" {
  type = number
}

variable "k" {
  type = string
}

output "all" {
  sensitive = true
  value     = [local.m, local.alias, module.first, module.second]
}
"#;

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn reading(&mut self, scope: &str, needs: &str, texts: &[&str]) {
        let needs: Vec<_> = needs.split_whitespace().map(str::to_owned).collect();
        let reading =
            |text: &&str| Reading { scope: scope.to_owned(), needs: needs.clone(), text: (*text).to_owned() };
        self.readings.extend(texts.iter().map(reading));
    }

    /// The ways to read an object of `a` and `b`, whose slots are `slot.a` and `slot.b`. `@` in `form` is the steps.
    fn pair(&mut self, scope: &str, slot: &str, form: &str) {
        let with = |steps: &str| form.replace('@', steps);
        self.reading(scope, &format!("{slot}.a"), &[&with(".a"), &with("[\"a\"]")]);
        self.reading(scope, &format!("{slot}.b"), &[&with(".b")]);
        self.reading(scope, &format!("{slot}.a {slot}.b"), &[&with("[var.k]")]);
        if let Some(object) = form.strip_suffix('@') {
            self.reading(scope, &format!("{slot}.b"), &[&format!("lookup({object}, \"b\", \"none\")")]);
            let whole =
                [format!("join(\"+\", values({object}))"), format!("lookup({object}, var.k, \"none\")")];
            self.reading(scope, &format!("{slot}.a {slot}.b"), &[&whole[0], &whole[1]]);
        }
    }

    fn locals(&mut self) -> String {
        self.reading("", "", &["var.k", "tostring(var.n)", "sensitive(\"secret\")"]);
        self.pair("", "m.pair", "local.m.pair@");
        self.pair("", "m.pair", "local.alias@");
        self.reading("", "m.0", &["local.m.list[0].v"]);
        let splats = ["join(\"\", local.m.list[*].v)", "local.m.list.*.v[1]", "local.m.list[var.n % 2].v"];
        self.reading("", "m.0 m.1", &splats);
        "locals {\n  m = {\n    pair = {\n      a = §m.pair.a§\n      b = §m.pair.b§\n    }\n    \
         list = [{ v = §m.0§ }, { v = §m.1§, w = §m.w§ }]\n  }\n  alias = local.m.pair\n}\n"
            .to_owned()
    }

    /// The meta-argument of a block, whose slots can then read `count` or `each`.
    fn repetition(&mut self, scope: &str) -> (Repetition, &'static str) {
        let (repetition, line) = self.pick(&[
            (Repetition::Single, ""),
            (Repetition::Count, "  count = var.n\n"),
            (Repetition::Count, "  count = local.size\n  locals {\n    size = var.n + 1\n  }\n"),
            (Repetition::ForEach, "  for_each = toset([for index in range(var.n) : \"k.${index}\"])\n"),
            (Repetition::ForEach, "  for_each = { one = var.k, two = \"2\" }\n"),
        ]);
        match repetition {
            Repetition::Single => self.reading(scope, "", &["nameof(self)"]),
            Repetition::Count => self.reading(scope, "", &["tostring(count.index)"]),
            Repetition::ForEach => self.reading(scope, "", &["each.key", "each.value"]),
        }
        (repetition, line)
    }

    fn scoped_locals(&mut self, name: &str) -> String {
        let scope = format!("{name}.");
        self.reading(&scope, &format!("{name}.x"), &["local.x"]);
        self.pair(&scope, &format!("{name}.own"), "local.own@");
        format!(
            "  locals {{\n    x = §{name}.x§\n    own = {{ a = §{name}.own.a§, b = §{name}.own.b§ }}\n  }}\n"
        )
    }

    fn resource(&mut self, name: &str) -> String {
        let (scope, address, input) =
            (format!("{name}."), format!("terraform_data.{name}"), format!("{name}.input"));
        let (repetition, line) = self.repetition(&scope);
        let all = format!("{name}.input.a {name}.input.b {name}.trigger {name}.x {name}.own.a {name}.own.b");
        self.pair(&scope, &input, "self.input@");
        self.reading(&scope, &format!("{name}.trigger"), &["self.triggers_replace"]);
        match repetition {
            Repetition::Single => {
                self.pair("", &input, &format!("{address}.input@"));
                self.reading("", &all, &[&format!("{address}.id")]);
            }
            Repetition::Count => {
                self.pair(&scope, &input, &format!("{address}[count.index].input@"));
                self.pair("", &input, &format!("join(\",\", {address}[*].input@)"));
                self.reading("", &all, &[&format!("join(\",\", {address}[*].id)")]);
            }
            Repetition::ForEach => {
                self.pair(&scope, &input, &format!("{address}[each.key].input@"));
                self.pair("", &input, &format!("try({address}[\"one\"].input@, \"absent\")"));
            }
        }
        format!(
            "resource \"terraform_data\" \"{name}\" {{\n{line}{}  input = {{\n    a = §{input}.a§\n    b = §{input}.b§\n  }}\n  \
             triggers_replace = §{name}.trigger§\n}}\n",
            self.scoped_locals(name)
        )
    }

    fn blocks(&mut self) -> String {
        let (_, line) = self.repetition("g.");
        self.reading("g.", "g.name", &["self.name"]);
        self.reading("g.", "g.fixed", &["self.fixed[0].v"]);
        self.reading("g.", "g.rule.y g.rule.v g.rule.inner.z g.rule.inner.v", &["jsonencode(self.rule)"]);
        self.reading("g.rule.", "", &["rule.value", "tostring(rule.key)"]);
        self.reading("g.rule.", "g.rule.y", &["local.y"]);
        self.reading("g.rule.inner.", "", &["inner.key"]);
        self.reading("g.rule.inner.", "g.rule.inner.z", &["local.z"]);
        format!(
            "resource \"any_group\" \"g\" {{\n{line}{}  name = §g.name§\n  fixed {{\n    v = §g.fixed§\n  }}\n  \
             dynamic \"rule\" {{\n    for_each = [for index in range(var.n) : \"r${{index}}\"]\n    \
             locals {{\n      y = §g.rule.y§\n    }}\n    content {{\n      v = §g.rule.v§\n      \
             dynamic \"inner\" {{\n        for_each = toset([rule.value, var.k])\n        \
             locals {{\n          z = §g.rule.inner.z§\n        }}\n        \
             content {{\n          v = §g.rule.inner.v§\n        }}\n      }}\n    }}\n  }}\n}}\n",
            self.scoped_locals("g")
        )
    }

    fn calls(&mut self) -> String {
        self.pair("", "first.config", "module.first.echo@");
        self.reading("", "first.config.a", &["module.first.input"]);
        self.reading("", "first.config.a first.config.b", &["module.first.id"]);
        let (_, line) = self.repetition("second.");
        let second = self.pick(&["{ a = §second.a§, b = var.k }", "merge({ a = §second.a§ }, { b = 1 })"]);
        format!(
            "module \"first\" {{\n  source = \"./child\"\n{}  config = {{\n    a = §first.config.a§\n    b = §first.config.b§\n  }}\n}}\n\n\
             module \"second\" {{\n  source = \"./child\"\n{line}  config = {second}\n}}\n",
            self.scoped_locals("first")
        )
    }

    fn child(&mut self) -> String {
        let ty =
            self.pick(&["any", "map(string)", "object({ a = string, b = optional(string, \"unset\") })"]);
        format!(
            "# file: child/main.tf\nvariable \"config\" {{\n  type = {ty}\n}}\n\n\
             resource \"terraform_data\" \"inside\" {{\n  input = var.config.a\n}}\n\n\
             resource \"terraform_data\" \"both\" {{\n  input = var.config\n}}\n\n\
             output \"echo\" {{\n  value = {{ a = upper(var.config.a), b = var.config[\"b\"] }}\n}}\n\n\
             output \"input\" {{\n  value = terraform_data.inside.input\n}}\n\n\
             output \"id\" {{\n  value = terraform_data.both.id\n}}\n"
        )
    }

    fn fill(&mut self, skeleton: &str) -> String {
        let mut slots: Vec<_> = skeleton.split('§').skip(1).step_by(2).collect();
        self.rng.shuffle(&mut slots);
        let mut filled = BTreeMap::new();
        for slot in slots {
            let is_usable = |it: &&Reading| {
                slot.starts_with(&it.scope) && it.needs.iter().all(|need| filled.contains_key(&**need))
            };
            let usable: Vec<_> = self.readings.iter().filter(is_usable).map(|it| it.text.clone()).collect();
            let [first, second] = [(); 2].map(|()| &usable[self.rng.usize(..usable.len())]);
            // The hash keeps values short, however often they are joined.
            let text = match self.rng.u8(..10) {
                0..3 => first.clone(),
                3 => format!("\"{slot}\""),
                4 => format!("var.k == \"a\" ? {first} : {second}"),
                5 if !first.contains("each.") && !first.contains("count.") => {
                    format!("[for count, each in [\"x\"] : \"${{each}}${{count}}${{{first}}}\"][0]")
                }
                6 if slot.ends_with(".x") || slot.ends_with(".trigger") => {
                    format!("<<-EOT\n    {slot} ${{{first}}}\n  EOT")
                }
                _ => format!("substr(md5(\"{slot}${{{first}}}${{{second}}}\"), 0, 6)"),
            };
            filled.insert(slot, text);
        }
        let piece = |(position, piece)| if position % 2 == 0 { piece } else { filled[piece].as_str() };
        skeleton.split('§').enumerate().map(piece).collect()
    }
}
