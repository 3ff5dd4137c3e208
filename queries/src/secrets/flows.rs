//! Reads from an expression, without evaluating it, where the values that it names end up in its own.

use tflive_config::{Configuration, Declaration, FolderId, Mode, Nested, PartName, SiteId, Symbol};
use tflive_syntax::{Call, Expr, ExprId, Expression, Name};

use super::cover::Step;
use super::names::is_secret_name;

/// A loop's symbol that stands for more flows than this counts as computed from them, so nested loops stay cheap.
const MAX_BOUND_FLOWS: usize = 256;

/// Something in a module that has a value. All instances of a block count as one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Holder {
    pub symbol: Symbol,
    pub piece: Piece,
}

/// Which of a declaration's values a [`Holder`] is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Piece {
    /// What a reference to one instance gives: a resource's attributes, or a module's outputs.
    Value,
    Part(PartName),
    /// A formula that is no member of its part's value, such as the `for_each` of a `dynamic` block.
    Formula(PartName, SiteId),
    /// Stands for the members named like secrets that its expressions encode as text.
    Encoded,
}

impl Holder {
    pub fn value(symbol: Symbol) -> Self {
        Self { symbol, piece: Piece::Value }
    }

    /// The holder of a part, and the path to the part within it.
    pub fn of_part(symbol: &Symbol, part: &PartName) -> (Self, Vec<Step>) {
        let (piece, path) = match (symbol, part) {
            (_, PartName::Value) => (Piece::Value, None),
            (Symbol::Resource { .. } | Symbol::Provider(_), PartName::Argument(name)) => {
                (Piece::Value, Some(Step::named(name)))
            }
            _ => (Piece::Part(part.clone()), None),
        };
        (Self { symbol: symbol.clone(), piece }, Vec::from_iter(path))
    }

    /// The same for one formula of a part.
    pub fn of_formula(symbol: &Symbol, nested: &Nested) -> (Self, Vec<Step>) {
        if !nested.is_member {
            let piece = Piece::Formula(nested.part.name.clone(), nested.formula.site);
            return (Self { symbol: symbol.clone(), piece }, Vec::new());
        }
        let (holder, mut path) = Self::of_part(symbol, &nested.part.name);
        path.extend(nested.fields.iter().flat_map(|field| [Step::Element, Step::named(field)]));
        (holder, path)
    }
}

/// Says that what a holder has at `path` ends up at `to` in an expression's value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Flow {
    pub from: Holder,
    pub path: Vec<Step>,
    pub to: Vec<Step>,
    /// It arrives as it is. If not, the value at `to` is computed from it.
    pub is_whole: bool,
}

type Flows = Vec<Flow>;

/// The flows into one member of a value.
fn step(mut flows: Flows, step: &Step) -> Flows {
    flows.retain_mut(|flow| match flow.to.first() {
        None => {
            flow.path.extend(flow.is_whole.then(|| step.clone()));
            true
        }
        Some(Step::Name(_)) if *step == Step::Element => true,
        Some(_) => flow.to.remove(0).meets(step),
    });
    flows
}

/// The flows into a collection that has the value as a member.
fn nest(mut flows: Flows, step: &Step) -> Flows {
    flows.iter_mut().for_each(|flow| flow.to.insert(0, step.clone()));
    flows
}

/// The flows into a list of the innermost elements of a value.
pub(crate) fn flatten(mut flows: Flows) -> Flows {
    for flow in &mut flows {
        let levels = flow.to.iter().take_while(|step| matches!(step, Step::Element | Step::Index(_))).count();
        flow.to.drain(..levels);
        flow.path.extend((flow.is_whole && flow.to.is_empty()).then_some(Step::Element));
    }
    nest(flows, &Step::Element)
}

/// The flows into something that is computed from the value.
fn computed(flows: Flows) -> Flows {
    let mut flows: Flows =
        flows.into_iter().map(|flow| Flow { to: Vec::new(), is_whole: false, ..flow }).collect();
    flows.sort_unstable();
    flows.dedup();
    flows
}

/// Where an expression stands, which decides what its names mean.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub config: &'a Configuration,
    pub folder: FolderId,
    pub declaration: Option<&'a Declaration>,
    pub nested: Option<&'a Nested<'a>>,
}

/// Finds the flows of one expression.
pub(crate) struct Tracer<'a> {
    setting: Setting<'a>,
    expression: &'a Expression,
    /// The symbols of the loops around the current node.
    bound: Vec<(&'a Name, Flows)>,
    splat_item: Flows,
    is_encoding: bool,
    /// What the expression itself treats as secret, as `sensitive()` does.
    pub concealed: Flows,
    /// What it looks at without passing it on, as a condition.
    pub inspected: Flows,
    /// A node to watch, and its flows once they are found.
    pub observed: Option<(ExprId, Flows)>,
}

impl<'a> Tracer<'a> {
    pub fn new(setting: Setting<'a>, expression: &'a Expression) -> Self {
        let (bound, splat_item, is_encoding, concealed, inspected, observed) = <_>::default();
        Self { setting, expression, bound, splat_item, is_encoding, concealed, inspected, observed }
    }

    pub fn flows(&mut self, id: ExprId) -> Flows {
        // Secrets are judged on the caller's thread, whose stack may be small.
        let flows = stacker::maybe_grow(64 << 10, 4 << 20, || {
            self.reference(id).unwrap_or_else(|| self.operation(id))
        });
        if let Some((_, seen)) = self.observed.as_mut().filter(|(observed, _)| *observed == id) {
            seen.clone_from(&flows);
        }
        flows
    }

    fn joined(&mut self, ids: impl IntoIterator<Item = ExprId>) -> Flows {
        ids.into_iter().flat_map(|id| self.flows(id)).collect()
    }

    fn inspect(&mut self, ids: impl IntoIterator<Item = ExprId>) -> Flows {
        let flows = self.joined(ids);
        self.inspected.extend(flows);
        Flows::new()
    }

    fn operation(&mut self, id: ExprId) -> Flows {
        let expression = self.expression;
        match &expression[id] {
            Expr::Parenthesized(inner) | Expr::Interpolation(inner) => self.flows(*inner),
            Expr::Attribute { base, name } => step(self.flows(*base), &Step::named(name)),
            // A member of an unknown is shown with its key.
            Expr::Index { base, key } => {
                [step(self.flows(*base), &Step::keyed(expression, *key)), computed(self.flows(*key))].concat()
            }
            Expr::Splat { base, each } => {
                self.splat_item = step(self.flows(*base), &Step::Element);
                nest(self.flows(*each), &Step::Element)
            }
            Expr::SplatItem => std::mem::take(&mut self.splat_item),
            Expr::Tuple(items) => items
                .iter()
                .zip(0..)
                .flat_map(|(item, index)| nest(self.flows(*item), &Step::Index(index)))
                .collect(),
            Expr::Object(object) if self.is_encoding => {
                object.items.iter().flat_map(|item| self.item(item.key, item.value)).collect()
            }
            Expr::Object(object) => {
                expression.computed_items(object).flat_map(|item| self.item(item.key, item.value)).collect()
            }
            Expr::Conditional { condition, then, otherwise } => {
                self.inspect([*condition]);
                self.joined([*then, *otherwise])
            }
            Expr::For(each) => {
                let (depth, element) = (self.bound.len(), step(self.flows(each.collection), &Step::Any));
                let element = if element.len() > MAX_BOUND_FLOWS { computed(element) } else { element };
                self.bound.extend(each.key_symbol.iter().map(|symbol| (symbol, Flows::new())));
                self.bound.push((&each.value_symbol, element));
                self.inspect(each.condition);
                let mut flows = self.flows(each.value);
                if each.groups || each.key.is_none() {
                    flows = nest(flows, &Step::Element);
                }
                if let Some(key) = each.key {
                    flows = [nest(flows, &Step::Any), computed(self.flows(key))].concat();
                }
                self.bound.truncate(depth);
                flows
            }
            Expr::Call(call) => self.call(call),
            node => computed(self.joined(node.children())),
        }
    }

    fn item(&mut self, key: ExprId, value: ExprId) -> Flows {
        let (expression, mut flows) = (self.expression, self.flows(value));
        // In an encoded document, a list of `secrets` nearly always holds only their addresses.
        let is_secret = |name: &str| is_secret_name(name) && !name.to_ascii_lowercase().ends_with("secrets");
        if self.is_encoding
            && expression[key].as_str().is_some_and(is_secret)
            && !matches!(expression[value], Expr::Bool(_) | Expr::Null)
        {
            self.concealed.extend_from_slice(&flows);
            flows.extend(self.own(Piece::Encoded));
        }
        [nest(flows, &Step::keyed(expression, key)), computed(self.flows(key))].concat()
    }

    fn call(&mut self, call: &Call) -> Flows {
        let arguments = call.arguments.iter().copied();
        let mut passed = || {
            let mut flows = self.joined(arguments.clone().take(call.arguments.len().saturating_sub(1)));
            let last = self.joined(call.arguments.last().copied());
            flows.extend(if call.expands { step(last, &Step::Element) } else { last });
            flows
        };
        match (call.name.trim_start_matches("core::"), &*call.arguments) {
            ("sensitive", _) => {
                let flows = passed();
                self.concealed.extend_from_slice(&flows);
                flows
            }
            // The last four give the same secret in another spelling.
            (
                "try" | "coalesce" | "coalescelist" | "merge" | "tomap" | "tostring" | "tonumber"
                | "ephemeralasnull" | "trimspace" | "chomp" | "base64encode" | "base64decode",
                _,
            ) => passed(),
            (
                "concat" | "compact" | "distinct" | "reverse" | "slice" | "sort" | "tolist" | "toset"
                | "setunion",
                _,
            ) => nest(step(passed(), &Step::Element), &Step::Element),
            ("values", _) => nest(step(passed(), &Step::Any), &Step::Element),
            ("flatten", _) => flatten(passed()),
            ("one", _) => step(passed(), &Step::Element),
            ("convert", [value, _]) => self.flows(*value),
            ("zipmap", [keys, values]) => {
                [computed(self.flows(*keys)), nest(step(self.flows(*values), &Step::Element), &Step::Any)]
                    .concat()
            }
            (name @ ("lookup" | "element"), [collection, key, default @ ..]) => {
                self.inspect([*key]);
                let key = if name == "lookup" { Step::keyed(self.expression, *key) } else { Step::Element };
                [step(self.flows(*collection), &key), self.joined(default.iter().copied())].concat()
            }
            ("nonsensitive" | "issensitive" | "can" | "keys" | "length" | "contains", _) => {
                self.inspect(arguments)
            }
            (name, _) => {
                let encodes = matches!(name, "jsonencode" | "yamlencode" | "templatefile" | "templatestring");
                let was_encoding = self.is_encoding;
                self.is_encoding |= encodes;
                let flows = computed(self.joined(arguments));
                self.is_encoding = was_encoding;
                flows
            }
        }
    }

    /// The flows of a node that names something, with no step after the name.
    fn reference(&self, mut id: ExprId) -> Option<Flows> {
        let mut names = smallvec::SmallVec::<[&str; 3]>::new();
        while let (Expr::Attribute { base, name }, ..2) = (&self.expression[id], names.len()) {
            names.insert(0, name);
            id = *base;
        }
        let Expr::Symbol(root) = &self.expression[id] else { return None };
        if let Some((_, flows)) = self.bound.iter().rfind(|(symbol, _)| *symbol == root) {
            return names.is_empty().then(|| flows.clone());
        }
        let dynamics = self.setting.nested.map_or(&[][..], |nested| &nested.dynamics);
        if let Some(dynamic) = dynamics.iter().rfind(|dynamic| dynamic.iterator == *root) {
            return (names[..] == ["value"])
                .then(|| step(self.own_formula(dynamic.for_each.site), &Step::Any));
        }
        let resource =
            |mode, kind: &str, name: &str| Symbol::Resource { mode, kind: kind.into(), name: name.into() };
        let symbol = match (root.as_str(), &names[..]) {
            ("self", []) => return Some(self.own(Piece::Value)),
            ("each", ["value"]) => return Some(step(self.own(Piece::Part(PartName::ForEach)), &Step::Any)),
            ("local", [name]) => return Some(self.local(Name::new(name))),
            ("var", [name]) => Symbol::Variable(Name::new(name)),
            ("module", [name]) => Symbol::Module(Name::new(name)),
            ("data", [kind, name]) => resource(Mode::Data, kind, name),
            ("ephemeral", [kind, name]) => resource(Mode::Ephemeral, kind, name),
            ("resource", [kind, name]) => resource(Mode::Managed, kind, name),
            ("self" | "each" | "count" | "path" | "terraform" | "data" | "ephemeral" | "resource", _) => {
                return None;
            }
            (kind, [name]) => resource(Mode::Managed, kind, name),
            _ => return None,
        };
        let to = Vec::from_iter(instance_step(self.setting.config, self.setting.folder, &symbol));
        Some(vec![Flow { to, ..Flow::of(Holder::value(symbol)) }])
    }

    fn local(&self, name: Name) -> Flows {
        let Setting { declaration, nested, .. } = self.setting;
        let dynamics = nested.into_iter().flat_map(|nested| nested.dynamics.iter().rev());
        // A scoped local does not see itself.
        let is_other = |site| nested.is_none_or(|nested| nested.formula.site != site);
        let mut locals = dynamics.flat_map(|dynamic| &dynamic.locals);
        if let Some((_, formula)) = locals.find(|(own, formula)| *own == name && is_other(formula.site)) {
            return self.own_formula(formula.site);
        }
        let part = PartName::Local(name.clone());
        match declaration.and_then(|declaration| declaration.part(&part)) {
            Some(_) if nested.is_none_or(|nested| nested.part.name != part) => self.own(Piece::Part(part)),
            _ => vec![Flow::of(Holder::value(Symbol::Local(name)))],
        }
    }

    fn own(&self, piece: Piece) -> Flows {
        let symbol = self.setting.declaration.map(|declaration| declaration.symbol.clone());
        Vec::from_iter(symbol.map(|symbol| Flow::of(Holder { symbol, piece })))
    }

    fn own_formula(&self, site: SiteId) -> Flows {
        let piece = self.setting.nested.map(|nested| Piece::Formula(nested.part.name.clone(), site));
        piece.map(|piece| self.own(piece)).unwrap_or_default()
    }
}

impl Flow {
    pub fn of(from: Holder) -> Self {
        Self { from, path: Vec::new(), to: Vec::new(), is_whole: true }
    }
}

/// The step from a block with `count` or `for_each` to one of its instances.
pub(crate) fn instance_step(config: &Configuration, folder: FolderId, symbol: &Symbol) -> Option<Step> {
    match config.declaration(folder, symbol)?.parts.first()?.name {
        PartName::Count => Some(Step::Element),
        PartName::ForEach => Some(Step::Any),
        _ => None,
    }
}
