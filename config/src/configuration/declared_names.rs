//! Which names a chunk declares, told from its block headers.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;
use tflive_engine::{Type, convert, evaluate_constant};
use tflive_syntax::{Attribute, Block, BodyKind, Chunk, Code, Item, Name, Span, Word, is_identifier};

use super::problem::{HiddenNames, Problem};
use super::{Mode, ProviderName, Symbol};
use crate::address::{Address, action};

/// One place where a name is declared or overridden.
#[derive(Clone)]
pub(super) struct Occurrence {
    pub block: Arc<Block>,
    /// Of a local: its position in the block.
    pub item: Option<u32>,
    pub in_check: bool,
    pub overrides: bool,
}

impl Occurrence {
    pub fn local(&self) -> Option<&Attribute> {
        match &self.block.body.items[self.item? as usize] {
            Item::Attribute(attribute) => Some(attribute),
            Item::Block(_) => None,
        }
    }

    pub fn header(&self) -> Span {
        self.local().map_or_else(|| self.block.header(), |local| local.name.span)
    }
}

/// All that one chunk of a file adds to its module.
#[derive(Default)]
pub(super) struct DeclaredNames {
    pub names: SmallVec<[(Symbol, Occurrence); 1]>,
    /// `terraform`, `moved` and `removed` blocks, which declare nothing.
    pub statements: Vec<Occurrence>,
    pub flaws: Flaws,
}

/// What is wrong with a chunk, apart from the bodies of its declarations.
#[derive(Clone, Default)]
pub(super) struct Flaws {
    pub problems: Vec<Problem>,
    pub has_syntax_errors: bool,
    pub hidden: Option<HiddenNames>,
}

impl DeclaredNames {
    pub fn of(chunk: &Chunk, overrides: bool, is_json: bool) -> Self {
        let mut declared = Self::default();
        for block in chunk.body.blocks() {
            declared.block(Occurrence { block: block.clone(), item: None, in_check: false, overrides });
        }
        if chunk.errors.is_empty() {
            for attribute in chunk.body.attributes() {
                let name = &attribute.name;
                declared.flaws.problems.push(if is_json {
                    unknown_block(name)
                } else {
                    stray_argument(name)
                });
            }
            return declared;
        }
        // The syntax errors are the one report of this chunk.
        let errors = chunk.errors.iter().map(|error| Problem::new(error.code, error.place, &error.summary));
        let is_understood =
            !is_json && chunk.body.blocks().next().is_some() && declared.flaws.problems.is_empty();
        let holds_locals = chunk.body.blocks().any(|block| block.kind.text == "locals");
        let hidden = if is_understood {
            holds_locals.then_some(HiddenNames::Locals)
        } else {
            Some(HiddenNames::Anything)
        };
        declared.flaws = Flaws { problems: errors.collect(), has_syntax_errors: true, hidden };
        declared
    }

    fn block(&mut self, occurrence: Occurrence) {
        let block = occurrence.block.clone();
        if !self.has_valid_header(&block) {
            return;
        }
        let kind = block.kind.text.as_str();
        if occurrence.overrides && matches!(kind, "check" | "import" | "moved" | "removed") {
            let summary = format!("an override file cannot hold `{kind}` blocks");
            return self.flaws.problems.push(Problem::new(Code::InvalidOverride, block.header(), summary));
        }
        let label = |index: usize| block.labels[index].text.clone();
        let resource = |mode| Symbol::Resource { mode, kind: label(0), name: label(1) };
        let symbol = match kind {
            "resource" => resource(Mode::Managed),
            "data" => resource(Mode::Data),
            "ephemeral" => resource(Mode::Ephemeral),
            "variable" => Symbol::Variable(label(0)),
            "output" => Symbol::Output(label(0)),
            "module" => Symbol::Module(label(0)),
            "provider" => Symbol::Provider(ProviderName { name: label(0), alias: alias(&block) }),
            "action" => action(&label(0), &label(1)),
            "import" => Symbol::Unnamed(block.kind.text.clone(), import_name(&block)),
            "check" => {
                for data in block.body.blocks().filter(|nested| nested.kind.text == "data") {
                    self.block(Occurrence { block: data.clone(), in_check: true, ..occurrence.clone() });
                }
                Symbol::Check(label(0))
            }
            "locals" => return self.locals(&occurrence),
            _ => return self.statements.push(occurrence),
        };
        self.names.push((symbol, occurrence));
    }

    fn locals(&mut self, occurrence: &Occurrence) {
        for (index, item) in occurrence.block.body.items.iter().enumerate() {
            match item {
                Item::Attribute(local) if !is_identifier(&local.name.text) => {
                    self.flaws.problems.push(invalid_name(&local.name.text, local.name.span));
                }
                Item::Attribute(local) => {
                    let occurrence = Occurrence { item: Some(index as u32), ..occurrence.clone() };
                    self.names.push((Symbol::Local(local.name.text.clone()), occurrence));
                }
                Item::Block(block) => {
                    self.flaws.problems.push(block_in_locals(block));
                    self.flaws.hidden.get_or_insert(HiddenNames::Locals);
                }
            }
        }
    }

    fn has_valid_header(&mut self, block: &Block) -> bool {
        let problem = match BodyKind::File.block(&block.kind.text) {
            None => Some(unknown_block(&block.kind)),
            Some((labels, _)) => wrong_labels(block, labels).or_else(|| {
                let label = block.labels.iter().find(|label| !is_identifier(&label.text))?;
                Some(invalid_name(&label.text, label.span))
            }),
        };
        let is_valid = problem.is_none();
        self.flaws.problems.extend(problem);
        is_valid
    }
}

fn unknown_block(Word { text, span }: &Word) -> Problem {
    let summary = format!("`{}` is not a type of top-level block", text.escape_debug());
    let kinds = BodyKind::File.all_members().iter().map(|member| member.name);
    Problem::new(Code::UnknownBlock, *span, summary).suggest(text, kinds)
}

fn stray_argument(name: &Word) -> Problem {
    Problem::new(Code::UnknownArgument, name.span, "an argument cannot stand outside a block")
        .detail("Values for variables belong in a `.tfvars` file.")
}

pub(super) fn wrong_labels(block: &Block, labels: &[&str]) -> Option<Problem> {
    (block.labels.len() != labels.len()).then(|| {
        let wanted = match labels {
            [] => "no labels".to_owned(),
            [label] => format!("one label, its {label}"),
            _ => format!("two labels, its {}", labels.join(" and its ")),
        };
        let summary = format!("every `{}` block takes {wanted}", block.kind.text);
        Problem::new(Code::WrongLabels, block.header(), summary)
    })
}

pub(super) fn invalid_name(name: &str, span: Span) -> Problem {
    Problem::new(Code::InvalidName, span, format!("`{}` is not a valid name", name.escape_debug()))
        .detail("A name has letters, digits, `_` and `-`, and does not begin with a digit or `-`.")
}

pub(super) fn block_in_locals(block: &Block) -> Problem {
    Problem::new(Code::UnknownBlock, block.kind.span, "`locals` cannot hold blocks")
        .detail(format!("To define an object, write `{} = {{ ... }}`.", block.kind.text))
}

fn alias(provider: &Block) -> Option<Name> {
    let expression = &provider.body.attribute("alias")?.expression;
    let value = evaluate_constant(expression, expression.root()).ok();
    let text = value.and_then(|value| Some(Name::new(convert(&value, &Type::String).ok()?.as_str()?)));
    // An alias that cannot be read must not be taken for the default configuration.
    Some(text.filter(|alias| is_identifier(alias)).unwrap_or(Name::new_static("?")))
}

/// The target, when that is enough to tell the block from any other that is valid beside it.
fn import_name(block: &Block) -> Name {
    let target =
        block.body.attribute("to").and_then(|to| Address::read(&to.expression, to.expression.root()));
    let mut name = target.as_ref().map(Address::to_string).unwrap_or_default();
    if block.body.attribute("for_each").is_some() || !target.is_some_and(|target| target.is_literal()) {
        let mut hasher = DefaultHasher::new();
        block.body.attributes().for_each(|attribute| attribute.expression.hash(&mut hasher));
        name += &format!("#{:x}", hasher.finish());
    }
    name.into()
}
