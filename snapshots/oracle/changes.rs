//! Small edits and pure refactors of resources that read each other's results.

use fastrand::Rng;
use serde_json::{Value as Json, json};
use tflive::Options;

use super::terraform;
use crate::conformance::changes::agrees_with_plan;
use crate::conformance::plan::{items, parse};
use crate::support::{Folder, project};

const RESOURCES: usize = 6;

/// A string.
#[derive(Clone)]
enum Text {
    Literal(u32),
    /// An attribute of the first instance of an earlier resource.
    Result(usize, &'static str),
    Joined(Box<[Text; 2]>),
    /// Put in the place of the `@`. No two of these give the same string.
    Wrapped(&'static str, Box<Text>),
}

#[derive(Clone, Copy, PartialEq)]
enum Instances {
    One,
    Counted(usize),
    Keyed(usize),
}

#[derive(Clone)]
struct Resource {
    name: String,
    instances: Instances,
    input: Text,
    trigger: Text,
    lifecycle: Option<Lifecycle>,
    /// Chooses among ways to write the same arguments.
    spelling: u64,
}

#[derive(Clone, Copy)]
enum Lifecycle {
    Ignores(&'static str),
    ReplacedWith(usize),
}

#[derive(Clone)]
struct Configuration {
    resources: Vec<Resource>,
    moves: Vec<[String; 2]>,
}

fn text(random: &mut Rng, earlier: usize, depth: usize) -> Text {
    let inner = |random: &mut Rng| text(random, earlier, depth - 1);
    match random.usize(..if depth == 0 { 3 } else { 6 }) {
        1 | 2 if earlier > 0 => {
            Text::Result(random.usize(..earlier), random.choice(["id", "output", "input"]).unwrap())
        }
        3 | 4 => Text::Joined(Box::new([inner(random), inner(random)])),
        5 => {
            let form = random.choice(["jsonencode({ key = @ })", "base64encode(@)", "sha256(@)"]).unwrap();
            Text::Wrapped(form, Box::new(inner(random)))
        }
        _ => Text::Literal(random.u32(..)),
    }
}

fn lifecycle(random: &mut Rng, earlier: usize) -> Option<Lifecycle> {
    match random.usize(..10) {
        0 => Some(Lifecycle::Ignores("input")),
        1 => Some(Lifecycle::Ignores("triggers_replace")),
        2 if earlier > 0 => Some(Lifecycle::ReplacedWith(random.usize(..earlier))),
        _ => None,
    }
}

impl Resource {
    fn instance(&self, position: usize) -> String {
        match self.instances {
            Instances::One => format!("terraform_data.{}", self.name),
            Instances::Counted(_) => format!("terraform_data.{}[{position}]", self.name),
            Instances::Keyed(_) => format!("terraform_data.{}[\"k{position}\"]", self.name),
        }
    }
}

impl Configuration {
    fn new(random: &mut Rng) -> Self {
        let resource = |position| Resource {
            name: format!("r{position}"),
            instances: random.choice([Instances::One, Instances::Counted(2), Instances::Keyed(2)]).unwrap(),
            input: text(random, position, 2),
            trigger: text(random, position, 0),
            lifecycle: lifecycle(random, position),
            spelling: random.u64(..),
        };
        Self { resources: (0..RESOURCES).map(resource).collect(), moves: Vec::new() }
    }

    fn refactor(&mut self, random: &mut Rng, position: usize) {
        let (old, resource) = (self.resources[position].clone(), &mut self.resources[position]);
        match (random.usize(..4), old.instances) {
            (0, _) => {
                resource.name += "_renamed";
                self.moves.push([&old, resource].map(|it| format!("terraform_data.{}", it.name)));
            }
            (1, Instances::Counted(count)) => {
                resource.instances = Instances::Keyed(count);
                self.moves.extend((0..count).map(|at| [old.instance(at), resource.instance(at)]));
            }
            (1, Instances::One) => resource.instances = Instances::Counted(1),
            _ => resource.spelling = random.u64(..),
        }
    }

    fn edit(&mut self, random: &mut Rng, position: usize) {
        let resource = &mut self.resources[position];
        match (random.usize(..8), &mut resource.instances) {
            (0, _) => resource.name += "_lost",
            (1, Instances::Counted(count) | Instances::Keyed(count)) => *count = random.usize(1..4),
            (2 | 3, _) => resource.trigger = text(random, position, 1),
            (4, _) => {
                (resource.lifecycle, resource.input) =
                    (lifecycle(random, position), text(random, position, 1))
            }
            _ => resource.input = text(random, position, 2),
        }
    }

    /// `helpers` gets the locals and module calls that the expression goes through.
    fn spell(&self, text: &Text, random: &mut Rng, helpers: &mut Vec<String>) -> String {
        let plain = match text {
            Text::Literal(number) if random.bool() => format!("lower(\"V{number}\")"),
            Text::Literal(number) => format!("\"v{number}\""),
            Text::Result(at, name) if random.bool() => {
                format!("({}).{name}", self.resources[*at].instance(0))
            }
            Text::Result(at, name) => format!("{}.{name}", self.resources[*at].instance(0)),
            Text::Joined(parts) => {
                let [left, right] = parts.each_ref().map(|part| self.spell(part, random, helpers));
                match random.usize(..3) {
                    0 => format!("format(\"%s-%s\", {left}, {right})"),
                    1 => format!("join(\"-\", [{left}, {right}])"),
                    _ => format!("\"${{{left}}}-${{{right}}}\""),
                }
            }
            Text::Wrapped(form, inner) => form.replace('@', &self.spell(inner, random, helpers)),
        };
        let name = format!("h{}", helpers.len());
        match random.usize(..10) {
            0 => {
                helpers.push(format!("locals {{\n  {name} = {plain}\n}}\n"));
                format!("local.{name}")
            }
            1 => {
                helpers
                    .push(format!("module \"{name}\" {{\n  source = \"./pass\"\n  value  = {plain}\n}}\n"));
                format!("module.{name}.value")
            }
            2 => format!("[for item in [{plain}] : item][0]"),
            3 => format!("(true ? {plain} : \"other\")"),
            _ => plain,
        }
    }

    fn fixture(&self) -> String {
        let (mut blocks, mut helpers) = (String::new(), Vec::new());
        for resource in &self.resources {
            let mut random = Rng::with_seed(resource.spelling);
            let [input, trigger] =
                [&resource.input, &resource.trigger].map(|it| self.spell(it, &mut random, &mut helpers));
            let instances = match resource.instances {
                Instances::One => String::new(),
                Instances::Counted(count) => format!("count = {count}"),
                Instances::Keyed(count) => {
                    format!("for_each = toset([for n in range({count}) : \"k${{n}}\"])")
                }
            };
            let lifecycle = match resource.lifecycle {
                None => String::new(),
                Some(Lifecycle::Ignores(name)) => format!("ignore_changes = [{name}]"),
                Some(Lifecycle::ReplacedWith(at)) => {
                    format!("replace_triggered_by = [{}]", self.resources[at].instance(0))
                }
            };
            blocks += &format!(
                "resource \"terraform_data\" \"{}\" {{\n  {instances}\n  input = {input}\n  \
                triggers_replace = {trigger}\n  lifecycle {{\n    {lifecycle}\n  }}\n}}\n",
                resource.name
            );
        }
        helpers.extend(
            self.moves.iter().map(|[from, to]| format!("moved {{\n  from = {from}\n  to   = {to}\n}}\n")),
        );
        format!("{blocks}{}{PASSING_MODULE}", helpers.concat())
    }
}

const PASSING_MODULE: &str =
    "# file: pass/main.tf\nvariable \"value\" {}\noutput \"value\" { value = var.value }\n";

fn planned_after_apply(before: &str, after: &str) -> Json {
    let folder = Folder::new(before);
    let run = |arguments: &[&str]| {
        let output = terraform(folder.path(), arguments);
        assert!(output.status.success(), "{before}\n{after}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    run(&["get"]);
    run(&["apply", "-auto-approve"]);
    crate::support::files(after).iter().for_each(|(name, text)| folder.write(name, text));
    run(&["get"]);
    run(&["plan", "-out=plan"]);
    let plan = parse(&run(&["show", "-json", "plan"]));
    let instances = items(&plan["resource_changes"]).map(|it| {
        let actions = &it["change"]["actions"];
        let action = if actions[1].is_null() { actions[0].clone() } else { "replace".into() };
        (
            it["address"].as_str().unwrap(),
            json!({"action": action, "previous_address": it["previous_address"]}),
        )
    });
    instances.collect()
}

#[test]
#[ignore = "needs terraform, and takes minutes"]
fn generated_edits_agree() {
    let (seeds, mut quiet) = (super::seeds(0..300), 0);
    let differences = seeds.clone().filter_map(|seed| {
        let mut random = Rng::with_seed(seed);
        let before = Configuration::new(&mut random);
        let mut after = before.clone();
        for position in 0..RESOURCES {
            match random.usize(..4) {
                0 if !seed.is_multiple_of(3) => after.edit(&mut random, position),
                1 | 2 => after.refactor(&mut random, position),
                _ => {}
            }
        }
        let [before, after] = [before, after].map(|it| it.fixture());
        let planned = planned_after_apply(&before, &after);
        quiet += usize::from(planned.as_object().unwrap().values().all(|it| it["action"] == "no-op"));
        let changes =
            project(&after, Options::new()).changes_from(&project(&before, Options::new()).snapshot());
        Some(format!(
            "{before}# becomes\n{after}seed {seed}: {}",
            agrees_with_plan(&changes.unwrap(), &planned).err()?
        ))
    });
    let differences: Vec<_> = differences.collect();
    println!("Terraform plans nothing for {quiet}");
    super::assert_agreement(seeds.count(), &differences);
}
