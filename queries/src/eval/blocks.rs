//! Nested blocks, `dynamic` ones with their iterators and scoped locals included.

use tflive_config::{Definition, Dynamic, Formula, NestedBlock};
use tflive_engine::{Halt, Limit, Marks, Operation, Term, Type, Value, convert};
use tflive_providers::{Field, Fit, Nesting};
use tflive_syntax::{Code, Name};

use super::Evaluator;
use super::evaluator::all;

/// The most blocks that the `dynamic` blocks of one argument may make, at all depths together.
pub const MAX_DYNAMIC_BLOCKS: usize = 200_000;
const STEPS_PER_BLOCK: usize = 16;

/// How the attributes that a nested block does not set are filled in.
#[derive(Clone, Copy)]
pub(super) enum Reading<'a> {
    /// With no schema, a block may have attributes that are not written.
    Open,
    /// Only what is written.
    Closed,
    /// By a field of a schema that fits as closely as given.
    Schema(&'a Field, Fit),
}

/// One turn of a `dynamic` block.
pub(super) struct Iteration<'db> {
    pub iterator: &'db Name,
    /// An object of `key` and `value`.
    pub element: Value,
    formulas: &'db [(Name, Formula)],
    locals: Vec<Local>,
    /// The local whose own expression is being evaluated.
    pub defining: Option<usize>,
}

impl<'db> Iteration<'db> {
    pub fn new(dynamic: &'db Dynamic, (key, value): (Value, Value), marks: Marks) -> Self {
        Self {
            iterator: &dynamic.iterator,
            element: Value::object([("key".into(), key), ("value".into(), value)]).with_marks(marks),
            formulas: &dynamic.locals,
            locals: vec![Local::Waiting; dynamic.locals.len()],
            defining: None,
        }
    }
}

#[derive(Clone)]
enum Local {
    Waiting,
    /// Also while it is being evaluated: the static checks report a cycle among these.
    Failed,
    Known(Value),
}

type Labelled = (Option<Name>, Value);

/// The blocks that one written block makes, or an unknown that stands for them.
type Group = Result<Vec<Labelled>, Value>;

fn concatenation(groups: Vec<Group>) -> Value {
    let bodies = |blocks: Vec<Labelled>| Value::tuple(blocks.into_iter().map(|(_, body)| body));
    let mut lists: Vec<_> =
        groups.into_iter().map(|group| group.map_or_else(|unknown| unknown, bodies)).collect();
    lists.retain(|list| list.items() != Some(&[]));
    if lists.len() == 1 { lists.remove(0) } else { Term::new(Operation::Call("concat".into()), lists).into() }
}

impl<'db> Evaluator<'db> {
    pub(super) fn field(
        &mut self,
        name: &Name,
        definition: &'db Definition,
        reading: Reading,
    ) -> Result<Value, Halt> {
        match (definition, reading) {
            (Definition::Formula(formula), Reading::Schema(field, fit)) => {
                self.configured(name, formula, field, fit)
            }
            // Another version of the provider may have blocks where this one has a plain argument.
            (Definition::Blocks(blocks), Reading::Schema(field, fit))
                if fit != Fit::Exact && field.block_schema().is_none() =>
            {
                self.nested_blocks(blocks, Reading::Open)
            }
            (Definition::Formula(formula), _) => self.formula(formula),
            (Definition::Blocks(blocks), _) => {
                let value = self.nested_blocks(blocks, reading)?;
                if matches!(reading, Reading::Schema(..)) {
                    self.unless_rejected(name, &value, blocks[0].site)?;
                }
                Ok(value)
            }
            _ => unreachable!("a field is a formula or nested blocks"),
        }
    }

    pub(super) fn nested_blocks(
        &mut self,
        blocks: &'db [NestedBlock],
        reading: Reading,
    ) -> Result<Value, Halt> {
        let groups = all(blocks.iter().map(|block| match &block.dynamic {
            Some(dynamic) => self.dynamic_blocks(block, dynamic, reading),
            None => Ok(Ok(vec![(block.labels.first().cloned(), self.block_body(block, reading)?)])),
        }))?;
        let made = match groups.iter().all(Result::is_ok) {
            true => Ok(groups.into_iter().flatten().flatten().collect::<Vec<_>>()),
            false => Err(concatenation(groups)),
        };
        Ok(match (made, reading) {
            (Ok(made), Reading::Schema(field, _)) => {
                let (count, gathered) = (made.len(), field.gather(made));
                if let Some(dynamic) = blocks.iter().find_map(|block| block.dynamic.as_ref()) {
                    self.check_block_count(field, dynamic, count, &gathered)?;
                }
                gathered
            }
            (Ok(made), _) => Value::tuple(made.into_iter().map(|(_, body)| body)),
            (Err(unknown), Reading::Schema(field, _)) => Value::unknown(field.ty()).same_as(&unknown),
            (Err(unknown), _) => unknown,
        })
    }

    /// The static checks count only the blocks that are written out.
    fn check_block_count(
        &mut self,
        field: &Field,
        dynamic: &Dynamic,
        made: usize,
        gathered: &Value,
    ) -> Result<(), Halt> {
        let Field::Blocks(nested) = field else { return Ok(()) };
        let (fewest, most) =
            if nested.nesting == Nesting::Set { gathered.length_range() } else { (made, made) };
        let allowed =
            if matches!(nested.nesting, Nesting::Single | Nesting::Group) { 1 } else { nested.max_items };
        let summary = match nested.min_items {
            _ if !nested.block.is_exact() => return Ok(()),
            _ if allowed > 0 && fewest > allowed => {
                format!("this makes more blocks than the {allowed} allowed")
            }
            needed if most < needed => format!("this makes fewer blocks than the {needed} needed"),
            _ => return Ok(()),
        };
        self.fail(self.problem(dynamic.for_each.site, Code::BlockCount, summary))
    }

    pub(super) fn block_body(&mut self, block: &'db NestedBlock, reading: Reading) -> Result<Value, Halt> {
        let schema = match reading {
            // The static checks report a block where the schema has a plain argument.
            Reading::Schema(field, _) => Some(field.block_schema().ok_or(Halt::Failed)?),
            _ => None,
        };
        let fields = all(block.fields.iter().map(|(name, definition)| {
            let inner = match &schema {
                Some(schema) => match schema.field(name) {
                    Some(field) => Reading::Schema(field, schema.fit),
                    None if schema.is_exact() => return Err(Halt::Failed),
                    None => Reading::Open,
                },
                None => reading,
            };
            Ok((name.clone(), self.field(name, definition, inner)?))
        }))?;
        Ok(match (schema, reading) {
            (Some(schema), _) => schema.configured(fields),
            (None, Reading::Open) => Value::open(fields),
            (None, _) => Value::object(fields),
        })
    }

    fn dynamic_blocks(
        &mut self,
        block: &'db NestedBlock,
        dynamic: &'db Dynamic,
        reading: Reading,
    ) -> Result<Group, Halt> {
        let collection = self.formula(&dynamic.for_each)?;
        let site = dynamic.for_each.site;
        if collection.is_null() || matches!(collection.ty(), Type::Bool | Type::Number | Type::String) {
            let summary = "a `dynamic` block's `for_each` must be a collection, and not null";
            return self.fail(self.problem(site, Code::InvalidForEach, summary));
        }
        let Some(elements) = elements_of(collection.unmarked()) else {
            return self.unknown_blocks(block, dynamic, &collection).map(Err);
        };
        self.dynamic_blocks += elements.len();
        if self.dynamic_blocks > MAX_DYNAMIC_BLOCKS {
            let summary =
                format!("this is past the limit of {MAX_DYNAMIC_BLOCKS} dynamic blocks in one argument");
            return self.fail(self.problem(site, Code::Limit, summary));
        }
        if !self.charge(elements.len() * STEPS_PER_BLOCK) {
            return self.fail(self.problem(site, Code::Limit, Limit::Work.to_string()));
        }
        let marks = collection.marks();
        let made = elements.into_iter().map(|element| self.iterate(block, dynamic, reading, element, marks));
        made.collect::<Result<_, _>>().map(Ok)
    }

    /// Takes one turn with an iterator that stands for any member.
    fn unknown_blocks(
        &mut self,
        block: &'db NestedBlock,
        dynamic: &'db Dynamic,
        collection: &Value,
    ) -> Result<Value, Halt> {
        if self.is_checking() {
            return Ok(Value::dynamic());
        }
        // The levels of `for` expressions count up from zero.
        let level = u32::MAX - self.iterations.len() as u32;
        let symbol =
            |part: &str| Value::symbol(&format!("{}.{part}", dynamic.iterator).into(), level, part == "key");
        let element = (symbol("key"), symbol("value"));
        let body =
            self.aside(|this| Ok(this.iterate(block, dynamic, Reading::Closed, element, Marks::NONE)?.1))?;
        let iterator = Value::symbol(&dynamic.iterator, level, false);
        let operands = [collection.clone(), Value::Bool(true), Value::null(), body, Value::null(), iterator];
        Ok(Term::new(Operation::For { groups: false }, operands).into())
    }

    fn iterate(
        &mut self,
        block: &'db NestedBlock,
        dynamic: &'db Dynamic,
        reading: Reading,
        element: (Value, Value),
        marks: Marks,
    ) -> Result<Labelled, Halt> {
        self.iterations.push(Iteration::new(dynamic, element, marks));
        let level = self.iterations.len() - 1;
        let made = all((0..dynamic.locals.len()).map(|index| self.force(level, index)))
            .and_then(|_| Ok((self.label(dynamic)?, self.block_body(block, reading)?.with_marks(marks))));
        self.iterations.pop();
        made
    }

    fn label(&mut self, dynamic: &Dynamic) -> Result<Option<Name>, Halt> {
        let Some(formula) = &dynamic.labels else { return Ok(None) };
        let labels = convert(&self.formula(formula)?, &Type::list(Type::String));
        match labels.as_ref().ok().filter(|labels| labels.is_wholly_known() && !labels.has_marks()) {
            Some(labels) => Ok(labels.items().and_then(|items| items.first()?.as_str()).map(Name::new)),
            None if self.is_checking() => Ok(None),
            None => {
                let summary = "`labels` must be a list of known strings that are not sensitive";
                self.fail(self.problem(formula.site, Code::InvalidArgumentValue, summary))
            }
        }
    }

    /// The innermost local of that name among the enclosing `dynamic` blocks.
    pub(super) fn iteration_local(&mut self, name: &Name) -> Result<Option<Value>, Halt> {
        let mut own = None;
        for level in (0..self.iterations.len()).rev() {
            let iteration = &self.iterations[level];
            match iteration.formulas.iter().position(|(known, _)| known == name) {
                Some(index) if iteration.defining == Some(index) => own = Some((level, index)),
                Some(index) => return self.force(level, index).map(Some),
                None => {}
            }
        }
        match own {
            Some((level, index)) if !self.has_outer_local(name) => self.force(level, index).map(Some),
            _ => Ok(None),
        }
    }

    fn has_outer_local(&mut self, name: &Name) -> bool {
        let unit = self.unit_beside(self.db.local_slot(self.scope.folder, name));
        self.interface_of(unit).is_ok() || self.interface.scoped_local(name).is_some()
    }

    pub(super) fn force(&mut self, level: usize, index: usize) -> Result<Value, Halt> {
        let iteration = &mut self.iterations[level];
        match &iteration.locals[index] {
            Local::Known(value) => return Ok(value.clone()),
            Local::Failed => return Err(Halt::Failed),
            Local::Waiting => iteration.locals[index] = Local::Failed,
        }
        let formula = &iteration.formulas[index].1;
        let outer = iteration.defining.replace(index);
        // All locals of a turn are evaluated before its content, so no deeper turn is under way.
        let value =
            stacker::maybe_grow(super::STACK_PER_NODE, super::STACK_SEGMENT, || self.formula(formula));
        let iteration = &mut self.iterations[level];
        iteration.defining = outer;
        iteration.locals[index] = value.clone().map_or(Local::Failed, Local::Known);
        value
    }
}

/// Keys and values, or `None` if they cannot be listed.
pub(super) fn elements_of(collection: &Value) -> Option<Vec<(Value, Value)>> {
    let items = collection.items().unwrap_or_default().iter().cloned();
    let entries = collection.entries().unwrap_or_default().iter().cloned();
    match collection {
        Value::Set(..) => Some(items.map(|item| (item.clone(), item)).collect()),
        Value::List(..) | Value::Tuple(..) => {
            Some(items.enumerate().map(|(at, item)| (at.into(), item)).collect())
        }
        Value::Map(..) | Value::Object(..) => {
            Some(entries.map(|(key, item)| (Value::String(key), item)).collect())
        }
        _ => None,
    }
}
