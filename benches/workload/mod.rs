//! Configurations of a given shape and size, and the right answers for them.
//!
//! Each holds two strings for edits to replace: `leaf-0` reaches a few values whatever the size, and
//! `global-0` reaches nearly all of them.

mod modules;
mod shapes;

use std::fmt::{self, Display};
use std::fs;

use tempfile::TempDir;
use tflive::Snapshot;

use self::shapes::{CHAIN_FACTOR, CHAIN_MODULUS, INSTANCES_PER_CALL, INSTANCES_PER_SITE};

pub const SIZES: [usize; 3] = [1_000, 10_000, 100_000];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Calls of a typed module, 50 instances to a call.
    Estate,
    /// Resource blocks written out, 50 to a file.
    Flat,
    /// One resource, with `for_each` over one large map.
    Wide,
    /// Locals, each built on the one before.
    Chain,
    /// Resources with scoped locals and `self`, which only tflive can evaluate.
    Scoped,
    /// Instances of a module, each given the same typed map with an entry for every instance.
    Fanout,
    /// Module calls with data sources, each waiting for the one before.
    Ordered,
    /// Small YAML files, each an instance of a module that decodes one shared catalogue.
    Factory,
}

impl Shape {
    pub const ALL: [Self; 8] = [
        Self::Estate,
        Self::Flat,
        Self::Wide,
        Self::Chain,
        Self::Scoped,
        Self::Fanout,
        Self::Ordered,
        Self::Factory,
    ];

    pub fn sizes(self) -> &'static [usize] {
        match self {
            Self::Fanout | Self::Ordered | Self::Factory => &[200, 2_000],
            _ => &SIZES,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Estate => "estate",
            Self::Flat => "flat",
            Self::Wide => "wide",
            Self::Chain => "chain",
            Self::Scoped => "scoped",
            Self::Fanout => "fanout",
            Self::Ordered => "ordered",
            Self::Factory => "factory",
        }
    }
}

pub struct File {
    pub name: String,
    pub text: String,
}

impl File {
    /// The text with its `leaf-0` or `global-0` changed to another number.
    pub fn edition(&self, stem: &str, number: usize) -> String {
        self.text.replacen(&format!("\"{stem}-0\""), &format!("\"{stem}-{number}\""), 1)
    }
}

#[derive(Clone, Copy)]
pub struct Workload {
    pub shape: Shape,
    /// Instances, or locals in a chain.
    pub size: usize,
}

impl Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.shape.name(), self.size)
    }
}

impl Workload {
    pub fn all() -> impl Iterator<Item = Self> {
        Shape::ALL.into_iter().flat_map(|shape| shape.sizes().iter().map(move |&size| Self { shape, size }))
    }

    pub fn files(self) -> impl Iterator<Item = File> {
        let own: Box<dyn Iterator<Item = File>> = match self.shape {
            Shape::Estate => Box::new(shapes::estate(self.size)),
            Shape::Flat => Box::new(shapes::flat(self.size)),
            Shape::Wide => Box::new(shapes::wide(self.size)),
            Shape::Chain => Box::new(shapes::chain(self.size)),
            Shape::Scoped => Box::new(shapes::scoped(self.size)),
            Shape::Fanout => Box::new(modules::fanout(self.size)),
            Shape::Ordered => Box::new(modules::ordered(self.size)),
            Shape::Factory => Box::new(modules::factory(self.size)),
        };
        own.chain([shapes::common()])
    }

    pub fn leaf_file(self) -> File {
        self.files().find(|file| file.text.contains("\"leaf-0\"")).expect("every shape has a leaf")
    }

    pub fn global_file(self) -> File {
        shapes::common()
    }

    pub fn on_disk(self) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        for file in self.files() {
            let path = folder.path().join(file.name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, file.text).unwrap();
        }
        folder
    }

    pub fn instances(self) -> usize {
        match self.shape {
            Shape::Chain => 0,
            Shape::Factory => 2 * self.size,
            _ => self.size,
        }
    }

    /// Panics unless the snapshot has the values for `leaf-{number}`.
    pub fn check_leaf(self, snapshot: &Snapshot, number: usize) {
        let (address, prefix) = match self.shape {
            Shape::Estate => ("module.service_0.terraform_data.readme.input", "service-0: "),
            Shape::Flat => ("terraform_data.item_0.input.note", ""),
            Shape::Wide => ("terraform_data.user[\"user0\"].input.note", ""),
            Shape::Chain => ("output.last[1]", ""),
            Shape::Fanout => ("module.site[\"site0\"].terraform_data.site.input.note", ""),
            Shape::Ordered => ("module.step_0.terraform_data.step.input.note", ""),
            Shape::Factory => ("module.team[\"team0.yaml\"].terraform_data.agent[\"api0\"].input.note", ""),
            Shape::Scoped => ("terraform_data.site_0[9].triggers_replace[1]", ""),
        };
        assert_eq!(text_at(snapshot, address), format!("{prefix}leaf-{number}"));
        assert!(!snapshot.has_errors());
    }

    /// Panics unless the snapshot has every instance, and the values for `global-{number}`.
    pub fn check_global(self, snapshot: &Snapshot, number: usize) {
        assert!(!snapshot.has_errors());
        assert_eq!(snapshot.instance_count(), self.instances());
        let owner = format!("global-{number}");
        let last = match self.shape {
            Shape::Estate => {
                format!("module.service_{}.terraform_data.subnet[29]", self.size / INSTANCES_PER_CALL - 1)
            }
            Shape::Flat => format!("terraform_data.item_{}", self.size - 1),
            Shape::Wide => format!("terraform_data.user[\"user{}\"]", self.size - 1),
            Shape::Scoped => format!("terraform_data.site_{}[9]", self.size / INSTANCES_PER_SITE - 1),
            Shape::Fanout => format!("module.site[\"site{}\"].terraform_data.site", self.size - 1),
            Shape::Ordered => format!("module.step_{}.terraform_data.step", self.size - 1),
            Shape::Factory => "module.team[\"team199.yaml\"].terraform_data.agent[\"api8\"]".to_owned(),
            Shape::Chain => return self.check_chain(snapshot, &owner),
        };
        assert_eq!(text_at(snapshot, &format!("{last}.input.tags.Owner")), owner);
    }

    fn check_chain(self, snapshot: &Snapshot, owner: &str) {
        let hash = snapshot.evaluate("", &format!("md5(\"{owner}\")")).unwrap();
        let first = i64::from_str_radix(&hash.as_str().unwrap()[..4], 16).unwrap();
        let last =
            (1..self.size as i64).fold(first, |link, index| (link * CHAIN_FACTOR + index) % CHAIN_MODULUS);
        assert_eq!(snapshot.value_at("output.last[0]").unwrap().as_i64(), Some(last));
    }
}

fn text_at(snapshot: &Snapshot, address: &str) -> String {
    snapshot.value_at(address).unwrap().as_str().expect("it is a known string").to_owned()
}
