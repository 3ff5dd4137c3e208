//! From a place in a file to what is declared there, for editors.

use std::path::Path;

use tflive_syntax::{Chunk, File, Name, Span};

use super::claims::Claims;
use super::{
    ConditionKind, Configuration, Connection, Definition, Dynamic, FolderId, Formula, ModuleId, Part,
    Provisioner, Symbol,
};

impl Configuration {
    /// A configuration file of a folder in use.
    pub fn file(&self, path: &Path) -> Option<(FolderId, &File)> {
        let folder = *self.folders.ids.get(path.parent()?)?;
        Some((folder, self.folders.loaded.get(&folder)?.sources.file(path)?))
    }

    /// The chains of calls that lead to a folder.
    pub fn modules_in(&self, folder: FolderId) -> impl Iterator<Item = ModuleId> {
        // The root comes first, and nothing may call it.
        let candidates = if folder == Self::ROOT_FOLDER { 1 } else { usize::MAX };
        let modules = self.modules().take(candidates);
        modules.filter(move |(_, module)| module.folder() == Some(folder)).map(|(id, _)| id)
    }

    /// The folder that a module call in another leads to.
    pub fn called_folder(&self, from: FolderId, call: &str) -> Option<FolderId> {
        self.module(self.child(self.modules_in(from).next()?, call)?)?.folder()
    }
}

/// The names that a chunk declares or overrides, each with its header and all its text.
pub fn declared_in(chunk: &Chunk) -> impl Iterator<Item = (Symbol, Span, Span)> + use<> {
    Claims::of(chunk, false, false).names.into_iter().map(|(symbol, origin)| {
        let header = origin.header();
        let whole = origin.local().map(|local| Span { end: local.map.whole().end, ..header });
        (symbol, header, whole.unwrap_or(origin.block.span))
    })
}

/// A formula, with what lies around it in its part.
#[derive(Clone)]
pub struct Nested<'a> {
    pub part: &'a Part,
    pub formula: &'a Formula,
    /// The fields that lead to it from the part.
    pub fields: Vec<&'a Name>,
    /// The `dynamic` blocks whose iterators it sees, outermost first.
    pub dynamics: Vec<&'a Dynamic>,
    /// Its position among the locals of the last of those, if it is one.
    pub defines: Option<usize>,
    /// Its value is its part's, or a member of that. A condition or a `dynamic` block's `for_each` is neither.
    pub is_member: bool,
    /// `self` has Terraform's meaning there.
    pub after_creation: bool,
}

impl Part {
    pub fn formulas(&self) -> Vec<Nested<'_>> {
        let mut gatherer =
            Gatherer { part: self, fields: Vec::new(), dynamics: Vec::new(), found: Vec::new() };
        gatherer.definition(&self.definition);
        gatherer.found
    }
}

/// The members of a provisioner's value.
static VALUES: Name = Name::new_static("values");
static CONNECTION: Name = Name::new_static("connection");

struct Gatherer<'a> {
    part: &'a Part,
    fields: Vec<&'a Name>,
    dynamics: Vec<&'a Dynamic>,
    found: Vec<Nested<'a>>,
}

impl<'a> Gatherer<'a> {
    fn add(&mut self, formula: &'a Formula) -> &mut Nested<'a> {
        let (part, fields, dynamics) = (self.part, self.fields.clone(), self.dynamics.clone());
        let (defines, is_member, after_creation) = (None, true, false);
        self.found.push_mut(Nested { part, formula, fields, dynamics, defines, is_member, after_creation })
    }

    /// Adds a formula whose value is no member of the part's.
    fn add_aside(&mut self, formula: &'a Formula) -> &mut Nested<'a> {
        let nested = self.add(formula);
        nested.is_member = false;
        nested
    }

    fn definition(&mut self, definition: &'a Definition) {
        match definition {
            Definition::Formula(formula) => _ = self.add(formula),
            Definition::Blocks(blocks) => {
                for block in blocks {
                    let depth = self.dynamics.len();
                    block.dynamic.iter().for_each(|dynamic| self.enter(dynamic));
                    for (name, field) in &block.fields {
                        self.fields.push(name);
                        self.definition(field);
                        self.fields.pop();
                    }
                    self.dynamics.truncate(depth);
                }
            }
            Definition::Conditions(conditions) => {
                for rule in conditions {
                    for formula in [&rule.condition, &rule.message] {
                        self.add_aside(formula).after_creation = rule.kind == ConditionKind::Postcondition;
                    }
                }
            }
            Definition::Connection(connection) => self.connection(connection),
            Definition::Provisioners(provisioners) => {
                for provisioner in provisioners {
                    match provisioner {
                        Provisioner::Value(formula) => self.add(formula).after_creation = true,
                        Provisioner::Block { arguments, connection, .. } => {
                            self.fields = vec![&VALUES];
                            self.provisioning(arguments);
                            self.fields = vec![&CONNECTION];
                            connection.iter().for_each(|connection| self.connection(connection));
                            self.fields.clear();
                        }
                    }
                }
            }
        }
    }

    fn enter(&mut self, dynamic: &'a Dynamic) {
        self.add_aside(&dynamic.for_each);
        self.dynamics.push(dynamic);
        dynamic.labels.iter().for_each(|labels| _ = self.add_aside(labels));
        for (position, (_, formula)) in dynamic.locals.iter().enumerate() {
            self.add_aside(formula).defines = Some(position);
        }
    }

    fn connection(&mut self, connection: &'a Connection) {
        match connection {
            Connection::Value(formula) => self.add(formula).after_creation = true,
            Connection::Block { inherit, arguments, .. } => {
                inherit.iter().for_each(|formula| self.add_aside(formula).after_creation = true);
                self.provisioning(arguments);
            }
        }
    }

    fn provisioning(&mut self, arguments: &'a [(Name, Formula)]) {
        for (name, formula) in arguments {
            let nested = self.add(formula);
            nested.after_creation = true;
            nested.fields.push(name);
        }
    }
}
