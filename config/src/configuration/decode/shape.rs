//! Reads the blocks whose arguments are fixed by the language, and reports what does not fit.

use tflive_engine::{Dialect, Error, Type, Value, convert, evaluate_constant};
use tflive_syntax::{Attribute, Block, BodyKind, Code, Expr, ExprId, Level, Name, Span, Word};

use crate::address::Address;
use crate::configuration::declared_names::wrong_labels;
use crate::configuration::problem::Problem;

/// Takes constants, keywords and addresses out of blocks, and collects the mistakes in them.
pub(in crate::configuration) struct BlockReader {
    pub dialect: Dialect,
    pub problems: Vec<Problem>,
}

impl BlockReader {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, problems: Vec::new() }
    }

    pub fn is_tofu(&self) -> bool {
        self.dialect == Dialect::OpenTofu
    }

    pub fn report(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    pub fn error(&mut self, code: Code, span: Span, summary: impl Into<String>) {
        self.report(Problem::new(code, span, summary));
    }

    pub fn deprecated(&mut self, span: Span, summary: impl Into<String>, advice: &str) {
        self.report(Problem::new(Code::DeprecatedSyntax, span, summary).level(Level::Warning).detail(advice));
    }

    /// Reports every item of a block that its kind of body does not take.
    pub fn only(&mut self, block: &Block, body: BodyKind) {
        for item in &block.body.items {
            let (Word { text: name, span }, is_block) = (item.name(), item.is_block());
            if let Some(member) = body.member(self.dialect, name, is_block) {
                if member.new_in.contains(&self.dialect) {
                    self.report(Problem::next_release(*span, &format!("`{name}`"), self.dialect));
                }
                continue;
            }
            let names = body.members(self.dialect).map(|member| member.name);
            self.report(match body.member(self.dialect, name, !is_block) {
                Some(_) => wrong_form(name, *span, is_block),
                None => unknown_field(&format!("this `{}` block", block.kind.text), name, *span, is_block)
                    .suggest(name, names),
            });
        }
    }

    pub fn required<'b>(&mut self, block: &'b Block, name: &str) -> Option<&'b Attribute> {
        let attribute = block.body.attribute(name);
        if attribute.is_none() {
            let summary = format!("this `{}` block needs the argument `{name}`", block.kind.text);
            self.error(Code::MissingArgument, block.header(), summary);
        }
        attribute
    }

    pub fn has_labels(&mut self, block: &Block, labels: &[&str]) -> bool {
        let problem = wrong_labels(block, labels);
        let fits = problem.is_none();
        self.problems.extend(problem);
        fits
    }

    /// The first nested block of a type that takes no labels and may stand only once.
    pub fn single<'b>(&mut self, parent: &'b Block, kind: &str) -> Option<&'b Block> {
        let mut blocks = parent.body.blocks().filter(|block| block.kind.text == kind);
        let first = blocks.next()?;
        self.has_labels(first, &[]);
        for extra in blocks {
            let what = format!("`{kind}`");
            self.report(Problem::duplicate(Code::DuplicateBlock, extra.header(), first.header(), what));
        }
        Some(first)
    }

    pub fn constant(&mut self, attribute: &Attribute, id: ExprId) -> Option<Value> {
        if let Expr::String(text) = &attribute.expression[id] {
            return Some(Value::String(text.clone()));
        }
        let value = evaluate_constant(&attribute.expression, id);
        value.map_err(|errors| self.problems.extend(errors.iter().map(|it| in_attribute(attribute, it)))).ok()
    }

    fn typed(&mut self, block: &Block, name: &str, ty: &Type) -> Option<Value> {
        let attribute = block.body.attribute(name)?;
        let value = self.constant(attribute, attribute.expression.root())?;
        let value = convert(&value, ty).ok().filter(|value| !value.is_null());
        if value.is_none() {
            self.error(Code::InvalidArgument, attribute.map.whole(), format!("`{name}` must be a {ty}"));
        }
        value
    }

    pub fn flag(&mut self, block: &Block, name: &str) -> Option<bool> {
        self.typed(block, name, &Type::Bool)?.as_bool()
    }

    pub fn text(&mut self, block: &Block, name: &str) -> Option<Name> {
        self.typed(block, name, &Type::String)?.as_name().cloned()
    }

    /// The items of a list that is written out.
    pub fn list<'b>(&mut self, attribute: &'b Attribute) -> &'b [ExprId] {
        if let Expr::Tuple(items) = &attribute.expression[attribute.expression.root()] {
            return items;
        }
        let summary = format!("`{}` must be a list written out in brackets", attribute.name.text);
        self.error(Code::InvalidArgument, attribute.map.whole(), summary);
        &[]
    }

    /// An address or keyword. Whether it is the right kind is for the caller to say.
    pub fn address(&mut self, attribute: &Attribute, id: ExprId) -> Option<Address> {
        let address = Address::read(&attribute.expression, id)?;
        if !attribute.from_json && matches!(attribute.expression[id], Expr::String(_)) {
            let summary = format!("quotes around `{address}` are deprecated");
            self.deprecated(attribute.map.span(id), summary, "");
        }
        Some(address)
    }

    pub fn keyword(
        &mut self,
        attribute: &Attribute,
        id: ExprId,
        words: &[&'static str],
    ) -> Option<&'static str> {
        let address = self.address(attribute, id).filter(|address| address.0.len() == 1);
        let word = address.and_then(|address| words.iter().copied().find(|word| *word == address.root()));
        if word.is_none() {
            let summary = format!("`{}` takes `{}`", attribute.name.text, words.join("` or `"));
            self.error(Code::InvalidArgument, attribute.map.span(id), summary);
        }
        word
    }
}

pub(in crate::configuration) fn unknown_field(
    owner: &str,
    name: &str,
    span: Span,
    is_block: bool,
) -> Problem {
    let name = name.escape_debug();
    match is_block {
        true => Problem::new(Code::UnknownBlock, span, format!("{owner} takes no `{name}` block")),
        false => Problem::new(Code::UnknownArgument, span, format!("{owner} has no argument `{name}`")),
    }
}

/// Places a mistake at its node of an attribute's value.
pub(super) fn in_attribute(attribute: &Attribute, error: &Error) -> Problem {
    error.placed(attribute.map.span(error.place).into(), |_| None)
}

/// An argument that is written as a block, or the other way round.
pub(in crate::configuration) fn wrong_form(name: &str, span: Span, written_as_block: bool) -> Problem {
    match written_as_block {
        true => Problem::new(Code::UnknownBlock, span, format!("`{name}` is an argument, not a block"))
            .detail(format!("Write `{name} = ...`.")),
        false => Problem::new(Code::UnknownArgument, span, format!("`{name}` is a block, not an argument"))
            .detail(format!("Write `{name} {{ ... }}`, with no `=`.")),
    }
}
