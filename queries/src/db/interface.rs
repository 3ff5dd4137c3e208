//! What others may know of a declaration without reading its expressions.

use std::cmp::Ordering;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflive_config::{
    Definition, FolderId, GraphCycleId, ModuleId, ModuleSource, Outline, Package, PartName, Prerequisites,
    Symbol,
};
use tflive_providers::{BlockSchema, Field, LazyType, ResourceType};
use tflive_syntax::{Expr, Expression, Name};

use super::{Db, Def, Slot};

/// Editing an expression leaves it equal, so that edit reaches only the readers whose values change.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Interface {
    pub heading: Arc<Heading>,
    pub outline: Arc<Outline>,
    /// Sorted by name.
    pub parts: Box<[PartInterface]>,
    pub has_locals: bool,
    /// Mocks or state supply something for a block of its type, so its instances look their addresses up.
    pub is_supplied: bool,
    pub lazy_type: Option<LazyType>,
    /// What differs between the modules that share the folder. Most declarations have none.
    pub links: Option<Box<FxHashMap<ModuleId, ModuleFacts>>>,
}

/// What the summaries of a declaration have in common in all instances of its module.
#[derive(Debug, PartialEq)]
pub struct Heading {
    pub folder: FolderId,
    pub symbol: Symbol,
    /// What each instance has a value for, sorted.
    pub parts: Box<[PartName]>,
    /// Its `count`, `for_each` or `enabled`.
    pub repeats_by: Option<PartName>,
}

impl Heading {
    pub(crate) fn new(folder: FolderId, symbol: &Symbol, parts: &[PartInterface]) -> Arc<Self> {
        let repeats_by = parts.first().filter(|part| part.repeats()).map(|part| part.name.clone());
        let written = parts[usize::from(repeats_by.is_some())..].iter().map(|part| part.name.clone());
        let lacks_value =
            matches!(symbol, Symbol::Variable(_)) && parts.iter().all(|part| part.name != PartName::Value);
        let parts = lacks_value.then_some(PartName::Value).into_iter().chain(written).collect();
        Arc::new(Self { folder, symbol: symbol.clone(), parts, repeats_by })
    }
}

/// What others may know of one part.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PartInterface {
    pub name: PartName,
    pub def: Def,
    /// A member can be evaluated without the rest.
    pub splits: bool,
    pub is_blocks: bool,
    /// It may differ between instances.
    pub varies: bool,
}

/// What holds for a declaration in one of the modules that use its folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ModuleFacts {
    pub graph_cycle: Option<GraphCycleId>,
    /// Of a data source: the resources that defer it.
    pub waits_for: Prerequisites,
    /// Of a resource: the `import` blocks that name it, each with the number of calls that lead to its module.
    pub imports: Vec<(usize, Symbol)>,
    /// Of a module call.
    pub child: Option<(ModuleId, ModuleSource)>,
    pub package: Package,
}

impl Interface {
    /// For an expression that stands in no declaration.
    pub fn empty(db: &dyn Db, slot: Slot) -> Self {
        let (outline, parts, has_locals, is_supplied, lazy_type, links) = <_>::default();
        let heading = Heading::new(slot.folder(db), slot.symbol(db), &[]);
        Self { heading, outline, parts, has_locals, is_supplied, lazy_type, links }
    }

    pub fn part(&self, name: &PartName) -> Option<&PartInterface> {
        self.parts.binary_search_by(|part| part.name.cmp(name)).ok().map(|index| &self.parts[index])
    }

    pub fn argument(&self, name: &Name) -> Option<&PartInterface> {
        let order = |part: &PartInterface| match &part.name {
            PartName::Argument(own) if own == name => Ordering::Equal,
            PartName::Argument(own) => own.cmp(name),
            other => other.cmp(&PartName::Argument(Name::default())),
        };
        self.parts.binary_search_by(order).ok().map(|index| &self.parts[index])
    }

    pub fn scoped_local(&self, name: &Name) -> Option<&PartInterface> {
        self.has_locals.then(|| self.part(&PartName::Local(name.clone())))?
    }

    pub fn arguments(&self) -> impl Iterator<Item = (&Name, &PartInterface)> {
        self.parts.iter().filter_map(|part| match &part.name {
            PartName::Argument(name) => Some((name, part)),
            _ => None,
        })
    }

    /// Its `count`, `for_each` or `enabled`, which sort before every other part.
    pub fn repetition(&self) -> Option<&PartInterface> {
        self.parts.first().filter(|part| part.repeats())
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.schema()?.field(name)
    }

    pub fn resource_type(&self) -> Option<&dyn ResourceType> {
        Some(&**self.lazy_type.as_ref()?.get()?)
    }

    /// Its type, if the schema lists all that may be written. The check phase uses no other.
    pub fn exact_type(&self) -> Option<&dyn ResourceType> {
        Some(&**self.lazy_type.as_ref()?.exact()?)
    }

    pub fn schema(&self) -> Option<&BlockSchema> {
        Some(self.resource_type()?.schema())
    }

    pub fn exact_schema(&self) -> Option<&BlockSchema> {
        Some(self.exact_type()?.schema())
    }

    /// Whether `ignore_changes` may give an argument the value that the state has.
    pub fn keeps_recorded(&self, argument: &str) -> bool {
        self.is_supplied && self.outline.ignored_in(argument).next().is_some()
    }

    pub fn reads_locally(&self) -> bool {
        self.resource_type().is_some_and(ResourceType::reads_locally)
    }

    pub fn keeps_imported_id(&self) -> bool {
        self.exact_type().is_some_and(ResourceType::keeps_imported_id)
    }

    pub fn link(&self, module: ModuleId) -> Option<&ModuleFacts> {
        self.links.as_ref()?.get(&module)
    }

    pub fn graph_cycle(&self, module: ModuleId) -> Option<&GraphCycleId> {
        self.link(module)?.graph_cycle.as_ref()
    }
}

impl PartInterface {
    pub fn new(name: PartName, def: Def, definition: &Definition, has_locals: bool) -> Self {
        let (splits, varies) = match definition {
            Definition::Formula(formula) => {
                (splits(&formula.expression), varies(&formula.expression, has_locals))
            }
            Definition::Blocks(_) => (true, true),
            _ => (false, true),
        };
        let is_blocks = matches!(definition, Definition::Blocks(_));
        let mut part = Self { name, def, splits, is_blocks, varies };
        // A `providers` map is the same for every instance, as the instances themselves are.
        part.varies &= !part.repeats() && part.name != PartName::Providers;
        part
    }

    pub fn repeats(&self) -> bool {
        matches!(self.name, PartName::Count | PartName::ForEach | PartName::Enabled)
    }
}

fn splits(expression: &Expression) -> bool {
    let mut id = expression.unwrapped(expression.root());
    if matches!(expression[id], Expr::Object(_) | Expr::Tuple(_)) {
        return true;
    }
    while let Expr::Attribute { base, .. } | Expr::Index { base, .. } = expression[id] {
        id = expression.unwrapped(base);
    }
    matches!(expression[id], Expr::Symbol(_))
}

fn varies(expression: &Expression, has_locals: bool) -> bool {
    expression.computed_nodes().any(|(_, node)| match node {
        Expr::Symbol(name) => {
            matches!(name.as_str(), "count" | "each" | "self") || has_locals && name == "local"
        }
        _ => false,
    })
}
