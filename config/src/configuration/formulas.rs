//! The one walk over the formulas of a part, through its nested blocks, conditions and provisioners.

use tflive_syntax::{Expr, Expression, Name};

use super::{Connection, Definition, Dynamic, Formula, Part, PartName, Provisioner, Region};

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
    pub region: Region,
    /// It is in the `content` of a `dynamic` block that may well have no iterations.
    pub dormant: bool,
}

impl Part {
    pub fn formulas(&self) -> Vec<Nested<'_>> {
        let mut found = Vec::new();
        self.visit_formulas(&mut |nested| found.push(nested.clone()));
        found
    }

    pub fn visit_formulas<'a>(&'a self, visit: &mut dyn FnMut(&Nested<'a>)) {
        let mut walk = Walk { part: self, fields: Vec::new(), dynamics: Vec::new(), dormant: false, visit };
        walk.definition(&self.definition);
    }
}

/// The members of a provisioner's value.
static VALUES: Name = Name::new_static("values");
static CONNECTION: Name = Name::new_static("connection");

struct Walk<'a, 'v> {
    part: &'a Part,
    fields: Vec<&'a Name>,
    dynamics: Vec<&'a Dynamic>,
    dormant: bool,
    visit: &'v mut dyn FnMut(&Nested<'a>),
}

impl<'a> Walk<'a, '_> {
    fn member(&mut self, formula: &'a Formula, region: Region) {
        self.formula(formula, region, true, None);
    }

    /// A formula whose value is no member of the part's.
    fn aside(&mut self, formula: &'a Formula, region: Region) {
        self.formula(formula, region, false, None);
    }

    fn formula(&mut self, formula: &'a Formula, region: Region, is_member: bool, defines: Option<usize>) {
        let (fields, dynamics) = (std::mem::take(&mut self.fields), std::mem::take(&mut self.dynamics));
        let (part, dormant) = (self.part, self.dormant);
        let nested = Nested { part, formula, fields, dynamics, defines, is_member, region, dormant };
        (self.visit)(&nested);
        (self.fields, self.dynamics) = (nested.fields, nested.dynamics);
    }

    fn definition(&mut self, definition: &'a Definition) {
        match definition {
            Definition::Formula(formula) => {
                use PartName::{Count, Enabled, ForEach, Providers};
                let is_shared = matches!(self.part.name, Count | ForEach | Enabled | Providers);
                self.member(formula, if is_shared { Region::Expansion } else { Region::Body });
            }
            Definition::Blocks(blocks) => {
                for block in blocks {
                    let (depth, dormant) = (self.dynamics.len(), self.dormant);
                    block.dynamic.iter().for_each(|dynamic| self.enter(dynamic));
                    for (name, field) in &block.fields {
                        self.fields.push(name);
                        self.definition(field);
                        self.fields.pop();
                    }
                    self.dynamics.truncate(depth);
                    self.dormant = dormant;
                }
            }
            Definition::Conditions(conditions) => {
                for rule in conditions {
                    self.aside(&rule.condition, Region::Condition { kind: rule.kind, is_message: false });
                    self.aside(&rule.message, Region::Condition { kind: rule.kind, is_message: true });
                }
            }
            Definition::Connection(connection) => self.connection(connection, false),
            Definition::Provisioners(provisioners) => provisioners.iter().for_each(|it| self.provisioner(it)),
        }
    }

    fn enter(&mut self, dynamic: &'a Dynamic) {
        // Terraform resolves these at every depth before it expands anything.
        let dormant = std::mem::replace(&mut self.dormant, false);
        self.aside(&dynamic.for_each, Region::Body);
        self.dynamics.push(dynamic);
        for (position, (_, formula)) in dynamic.locals.iter().enumerate() {
            self.formula(formula, Region::Body, false, Some(position));
        }
        dynamic.labels.iter().for_each(|labels| self.aside(labels, Region::Body));
        self.dormant = dormant || !has_items(&dynamic.for_each.expression);
    }

    fn provisioner(&mut self, provisioner: &'a Provisioner) {
        match provisioner {
            Provisioner::Value(formula) => self.member(formula, Region::ProvisioningValue),
            &Provisioner::Block { on_destroy, ref arguments, ref connection, .. } => {
                self.fields = vec![&VALUES];
                self.arguments(arguments, Region::Provisioner { on_destroy });
                self.fields = vec![&CONNECTION];
                connection.iter().for_each(|connection| self.connection(connection, on_destroy));
                self.fields.clear();
            }
        }
    }

    fn connection(&mut self, connection: &'a Connection, on_destroy: bool) {
        match connection {
            Connection::Value(formula) => self.member(formula, Region::ProvisioningValue),
            Connection::Block { inherit, arguments, .. } => {
                inherit.iter().for_each(|formula| self.aside(formula, Region::Inherit));
                self.arguments(arguments, Region::Connection { on_destroy });
            }
        }
    }

    fn arguments(&mut self, arguments: &'a [(Name, Formula)], region: Region) {
        for (name, formula) in arguments {
            self.fields.push(name);
            self.member(formula, region);
            self.fields.pop();
        }
    }
}

/// Whether it is a tuple or object that is written out and not empty.
fn has_items(expression: &Expression) -> bool {
    match &expression[expression.unwrapped(expression.root())] {
        Expr::Tuple(items) => !items.is_empty(),
        Expr::Object(object) => !object.items.is_empty(),
        _ => false,
    }
}
