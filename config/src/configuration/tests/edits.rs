//! `update` against a fresh `load`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{Fixture, show};
use crate::configuration::{
    Changes, Configuration, Declaration, FolderId, GraphFacts, Module, ModuleId, Symbol,
};

#[test]
fn an_edit_changes_only_its_block() {
    let text = |note: &str| {
        format!("{note}\nlocals {{ a = 1 }}\n\noutput \"o\" {{ value = [local.a, {}] }}\n", note.len() / 9)
    };
    let mut fixture = Fixture::new(&format!("\n{}", text("")));
    assert_eq!(fixture.edit(&[("main.tf", Some(&text("# short")))]).declarations, []);
    let Changes { declarations, modules, graph_facts, requirements } =
        fixture.edit(&[("main.tf", Some(&text("# a longer one")))]);
    assert_eq!(declarations, [(Configuration::ROOT_FOLDER, Symbol::Output("o".into()))]);
    assert!(modules.is_empty() && graph_facts.is_empty() && requirements.is_empty());
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    /// Fills in `?` with an expression, `@` with a name and `~` with a source.
    fn fill(&mut self, template: &str) -> String {
        let piece = |c| match c {
            '?' => {
                let expression = self.pick(EXPRESSIONS);
                self.fill(expression)
            }
            '@' => self.pick(&["aaa", "aab"]).to_owned(),
            '~' => self
                .pick(&["./m", "./m", "./n", "../n", "../m", "./", "x/y/z", "./${var.aaa}", "${local.aab}"])
                .to_owned(),
            c => c.to_string(),
        };
        template.chars().map(piece).collect()
    }
}

const EXPRESSIONS: &[&str] = &[
    "1",
    "\"m\"",
    "\"./n\"",
    "var.@",
    "var.@",
    "local.@",
    "t.@.id",
    "data.t.@.id",
    "module.@",
    "module.@.@",
    "module.@[0].@",
    "count.index",
    "self.x",
    "[?, ?]",
];

const BLOCKS: &[&str] = &[
    "variable \"@\" {}",
    "variable \"@\" {\n const = true\n default = \"m\"\n}",
    "variable \"@\" {\n const = true\n default = \"n\"\n deprecated = \"@\"\n}",
    "locals {\n @ = ?\n}",
    "locals {\n aaa = ?\n aab = ?\n}",
    "output \"@\" {\n value = ?\n}",
    "resource \"t\" \"@\" {\n x = ?\n}",
    "resource \"t\" \"@\" {\n count = ?\n provider = t.@\n}",
    "resource \"t\" \"@\" {\n locals { @ = ? }\n x = local.@\n}",
    "data \"t\" \"@\" {\n x = ?\n depends_on = [module.@]\n}",
    "module \"@\" {\n source = \"~\"\n}",
    "module \"@\" {\n source = \"~\"\n @ = ?\n}",
    "module \"@\" {\n source = \"~\"\n count = ?\n depends_on = [t.@]\n providers = { t.@ = t.@ }\n}",
    "provider \"t\" {\n x = ?\n}",
    "provider \"t\" {\n alias = \"@\"\n}",
    "terraform {\n required_providers {\n t = { configuration_aliases = [t.@] }\n }\n}",
    "moved {\n from = t.@\n to = t.@\n}",
    "import {\n to = t.@\n id = ?\n}",
    "check \"@\" {\n data \"t\" \"@\" {}\n assert {\n condition = ?\n error_message = ?\n }\n}",
    "locals {\n @ = [?\n}",
    "module \"@\" {\n source = \"~\"\n @ = ? +\n}",
    "# @",
];

const FILES: &[&str] = &[
    "main.tf",
    "main.tf",
    "z.tf",
    "z.tofu",
    "override.tf",
    "m/main.tf",
    "m/main.tf",
    "m/b.tf",
    "n/main.tf",
    "m/n/main.tf",
];

/// Files that are written whole, each with its possible contents.
const OTHERS: &[(&str, &[&str])] = &[
    (
        ".terraform/modules/modules.json",
        &["{", r#"{"Modules": [{"Key": "@", "Dir": "m"}, {"Key": "@.@", "Dir": "n"}]}"#],
    ),
    ("j.tf.json", &[r#"{"locals": {"@": "${local.@}"}}"#, r#"{"variable": {"@": {}}"#]),
    ("terraform.tfvars", &["@ = \"n\""]),
    (".tflive.hcl", &["workspace = \"other\""]),
];

/// Everything that can be asked, with no ids in it.
fn describe(fixture: &Fixture) -> String {
    let configuration = &fixture.configuration;
    let mut lines = Vec::new();
    for folder in configuration.folders() {
        for declaration in configuration.declarations(folder) {
            let parts: Vec<_> = declaration.parts.iter().map(|part| (&part.name, &part.definition)).collect();
            let place =
                show(&configuration.place(folder, declaration.header).expect("the header has a place"));
            lines.push(format!("{place} {} {:?} {parts:?}\n", declaration.symbol, declaration.outline));
        }
    }
    let graph_cycles = configuration
        .all_graph_facts()
        .map(|(module, symbol, graph_facts)| (fixture.address(module, symbol), graph_facts.graph_cycle));
    lines.extend(graph_cycles.map(|graph_cycle| format!("{graph_cycle:?}\n")));
    lines.sort();
    let state = format!("{:?} {}\n", configuration.watched(), configuration.has_syntax_errors());
    [state, fixture.findings(), fixture.tree(), fixture.graph(), lines.concat()].concat()
}

/// What a reader holds that copies only what `Changes` names.
#[derive(Debug, Default, PartialEq)]
struct Mirror {
    declarations: HashMap<(FolderId, Symbol), Held>,
    modules: HashMap<ModuleId, Module>,
    graph_facts: HashMap<(ModuleId, Symbol), GraphFacts>,
}

#[derive(Debug)]
struct Held(Arc<Declaration>);

impl PartialEq for Held {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Mirror {
    fn of(configuration: &Configuration) -> Self {
        let symbols =
            |folder| configuration.declarations(folder).map(move |each| (folder, each.symbol.clone()));
        let everything = Changes {
            declarations: configuration.folders().flat_map(symbols).collect(),
            modules: configuration.modules().map(|(id, _)| id).collect(),
            graph_facts: configuration
                .all_graph_facts()
                .map(|(module, symbol, _)| (module, symbol.clone()))
                .collect(),
            ..Changes::default()
        };
        let mut mirror = Self::default();
        mirror.follow(configuration, everything);
        mirror
    }

    fn follow(&mut self, configuration: &Configuration, changes: Changes) {
        for key in changes.declarations {
            self.declarations.remove(&key);
            self.declarations
                .extend(configuration.declaration(key.0, &key.1).cloned().map(|new| (key, Held(new))));
        }
        for id in changes.modules {
            self.modules.remove(&id);
            self.modules.extend(configuration.module(id).map(|new| (id, new.clone())));
        }
        for key in changes.graph_facts {
            self.graph_facts.remove(&key);
            self.graph_facts.extend(configuration.graph_facts(key.0, &key.1).cloned().map(|new| (key, new)));
        }
    }
}

fn random_edit(
    random: &mut Random,
    files: &mut BTreeMap<&str, Vec<String>>,
) -> (&'static str, Option<String>) {
    if random.below(10) == 0 {
        let (name, contents) = OTHERS[random.below(OTHERS.len())];
        let contents = random.pick(contents);
        return (name, (random.below(2) == 0).then(|| random.fill(contents)));
    }
    let name = random.pick(FILES);
    let blocks = files.entry(name).or_default();
    let (at, other) = (random.below(blocks.len() + 1), random.below(blocks.len() + 1));
    let template = random.pick(BLOCKS);
    match random.below(12) {
        0 => {
            blocks.clear();
            return (name, None);
        }
        1 if at.max(other) < blocks.len() => blocks.swap(at, other),
        2 | 3 if at < blocks.len() => drop(blocks.remove(at)),
        4 | 5 if at < blocks.len() => {
            blocks[at] = blocks[at].replacen(" = ", " =  ", 1).replacen("\"m\"", "\"n\"", 1)
        }
        6 if at < blocks.len() => blocks[at] = random.fill(template),
        _ => blocks.insert(at, random.fill(template)),
    }
    (name, Some(blocks.join("\n")))
}

fn seeds() -> u64 {
    std::env::var("TFLIVE_SEEDS").map_or(10, |seeds| seeds.parse().expect("a number"))
}

#[test]
fn any_edits_equal_a_fresh_load() {
    for seed in 0..seeds() {
        let (mut random, mut files) = (Random(seed), BTreeMap::new());
        let mut fixture = Fixture::new("\n");
        let mut mirror = Mirror::of(&fixture.configuration);
        for revision in 0..100 {
            let edits: Vec<_> = (0..=random.below(2)).map(|_| random_edit(&mut random, &mut files)).collect();
            let changes =
                fixture.edit(&edits.iter().map(|(name, text)| (*name, text.as_deref())).collect::<Vec<_>>());
            mirror.follow(&fixture.configuration, changes);
            if edits.iter().any(|(name, _)| name.ends_with(".tfvars") || name.ends_with(".hcl")) {
                let changes = fixture.supply_again();
                mirror.follow(&fixture.configuration, changes);
            }
            let fresh = Fixture::of(fixture.files.clone());
            // Another dialect needs a new configuration.
            if fresh.supplied.dialect != fixture.supplied.dialect {
                (mirror, fixture) = (Mirror::of(&fresh.configuration), fresh);
                continue;
            }
            let (updated, fresh) = (describe(&fixture), describe(&fresh));
            let difference = updated.lines().zip(fresh.lines()).find(|(updated, fresh)| updated != fresh);
            assert!(updated == fresh, "seed {seed}, revision {revision}: {difference:#?} after {edits:#?}");
            assert!(
                mirror == Mirror::of(&fixture.configuration),
                "seed {seed}, revision {revision}: a change was not listed"
            );
        }
    }
}

/// Two modules with every kind of edge. Each block has a file of its own, and `!` stands for a reference.
const WIRING: &[(&str, &str)] = &[
    ("local.tf", "locals {\n l = !\n}"),
    ("resource.tf", "resource \"t\" \"r\" {\n x = !\n}"),
    ("after.tf", "resource \"t\" \"a\" {\n depends_on = [module.m.o]\n}"),
    ("data.tf", "data \"t\" \"d\" {\n x = !\n depends_on = [local.l]\n}"),
    ("provider.tf", "provider \"t\" {\n x = !\n}"),
    ("import.tf", "import {\n to = module.m.t.r\n id = !\n}"),
    ("absent.tf", "module \"absent\" {\n source = \"x/y/z\"\n v = !\n}"),
    ("call.tf", "module \"m\" {\n source = \"./m\"\n v = !\n}"),
    ("m/variable.tf", "variable \"v\" {}"),
    ("m/local.tf", "locals {\n l = !\n}"),
    ("m/resource.tf", "resource \"t\" \"r\" {\n x = !\n}"),
    ("m/output.tf", "output \"o\" {\n value = !\n}"),
];

#[test]
fn rewiring_gives_the_graph_of_a_fresh_load() {
    const REFERENCES: &[&str] = &[
        "1",
        "1",
        "var.v",
        "local.l",
        "t.r.id",
        "t.a.id",
        "data.t.d.id",
        "module.m",
        "module.m.o",
        "module.absent",
    ];
    let mut with_cycles = 0;
    for seed in 0..seeds() {
        let (mut random, mut fixture) = (Random(seed), Fixture::new("\n\n-- m/main.tf\n"));
        for revision in 0..500 {
            let (name, block) = WIRING[random.below(WIRING.len())];
            let text = (random.below(4) > 0).then(|| block.replace('!', random.pick(REFERENCES)));
            fixture.edit(&[(name, text.as_deref())]);
            let fresh = Fixture::of(fixture.files.clone());
            assert_eq!(fixture.graph(), fresh.graph(), "seed {seed}, revision {revision}");
            with_cycles += usize::from(!fresh.configuration.graph_cycles().is_empty());
        }
    }
    assert!(with_cycles > 0);
}
