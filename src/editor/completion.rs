//! What may be typed next in an expression.

use std::collections::BTreeMap;
use std::ops::Range;

use tflive_config::{Declaration, Formula, Nested, Part, PartName, Symbol};
use tflive_engine::{Marks, Type, Value, functions, quote};
use tflive_queries::InstanceView;
use tflive_syntax::{Expr, is_identifier, parse_expression};

use super::Document;
use super::page::Page;
use super::subject::Surroundings;
use super::symbols::matches;
use super::typing::{GroupKind, Typing, is_name_letter};
use crate::Error;

/// The most completions in one answer. Typing more of the name narrows them.
const MAX_COMPLETIONS: usize = 300;
const DETAIL_WIDTH: usize = 60;

/// Something that can be typed at the cursor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Completion {
    /// The name or key.
    pub label: String,
    /// What sort of thing it is.
    pub kind: CompletionKind,
    /// The text to replace, which ends at the cursor.
    pub range: Range<usize>,
    /// The text to put there.
    pub text: String,
    /// Its value, type or signature on one line, where that is known.
    pub detail: Option<String>,
    /// What its author says of it.
    pub description: Option<String>,
}

/// The sorts of [`Completion`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CompletionKind {
    /// A name that starts a reference.
    Name,
    /// What follows a dot, or a key.
    Member,
    /// A built-in function.
    Function,
    /// An argument of the enclosing block.
    Argument,
    /// A type of block or of resource.
    Block,
}

impl Completion {
    pub(super) fn new(label: &str, kind: CompletionKind, range: &Range<usize>) -> Self {
        let (label, text, range) = (label.to_owned(), label.to_owned(), range.clone());
        Self { label, kind, range, text, detail: None, description: None }
    }

    pub(super) fn argument(name: &str, range: &Range<usize>) -> Self {
        Self { text: format!("{name} = "), ..Self::new(name, CompletionKind::Argument, range) }
    }
}

impl Document {
    /// What can be typed at an offset, and has the letters that are already there. The line need not parse.
    /// A long list is cut short, so ask again after each letter.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn completions(&self, offset: usize) -> Result<Vec<Completion>, Error> {
        self.read(|page| {
            let typing = Typing::at(page.file, offset).filter(|typing| !typing.in_comment)?;
            let found = match typing.groups.is_empty() {
                true => page.body_completions(&typing),
                false => page
                    .attribute_completions(&typing)
                    .or_else(|| Some(Completer::new(page, &typing)?.completions()))?,
            };
            Some(narrowed(found, &page.file.text[typing.word()]))
        })
        .map(Option::unwrap_or_default)
    }
}

/// Those that have the letters that are typed.
pub(super) fn narrowed(mut all: Vec<Completion>, typed: &str) -> Vec<Completion> {
    all.retain(|completion| matches(&completion.label, typed));
    all.truncate(MAX_COMPLETIONS);
    all
}

/// Names or keys, each with its value if that is at hand.
type Members = BTreeMap<String, Option<Value>>;

struct Completer<'v, 't> {
    page: Page<'v>,
    typing: &'t Typing<'v>,
    declaration: Option<&'v Declaration>,
    /// The argument that is being typed, where it could be salvaged.
    place: Option<Nested<'v>>,
    at: InstanceView<'v>,
}

impl<'v, 't> Completer<'v, 't> {
    fn new(page: Page<'v>, typing: &'t Typing<'v>) -> Option<Self> {
        let (start, module) = (typing.statement?, page.modules().next()?);
        let declaration = page.declaration_at(start).map(|(declaration, _)| declaration);
        let mut formulas =
            declaration.iter().flat_map(|declaration| &declaration.parts).flat_map(Part::formulas);
        let place = formulas.find(|nested| page.touches(nested.part.site(nested.formula.site).name, start));
        let instance =
            declaration.and_then(|declaration| page.instances(&module, &declaration.symbol).next());
        Some(Self { page, typing, declaration, place, at: instance.unwrap_or(module) })
    }

    fn completions(&self) -> Vec<Completion> {
        let (word, text) = (self.typing.word(), &self.page.file.text);
        match &self.typing.groups[..] {
            [.., index, key] if (index.kind, key.kind) == (GroupKind::Brackets, GroupKind::Template) => {
                let base = self.typing.operand(2, index.start - 1).filter(|_| key.start == index.start + 1);
                let members = base.map(|base| self.members_of_value(base)).unwrap_or_default();
                let unquoted = |key: String| key[1..key.len() - 1].to_owned();
                self.offer(members, None, |name| (key.start..word.end, unquoted(quote(name))))
            }
            [.., last] if last.kind == GroupKind::Template => Vec::new(),
            _ if text[..word.start].ends_with('.') => {
                let Some(base) = self.typing.operand(0, word.start - 1) else { return Vec::new() };
                self.offer(self.members(base), Some(base), |name| match is_identifier(name) {
                    true => (word.clone(), name.to_owned()),
                    false => (word.start - 1..word.end, format!("[{}]", quote(name))),
                })
            }
            [.., index] if index.kind == GroupKind::Brackets && index.start == word.start => {
                let members = self.typing.operand(1, index.start - 1).map(|base| self.members_of_value(base));
                let keys = self.offer(members.unwrap_or_default(), None, |name| (word.clone(), quote(name)));
                keys.into_iter().chain(self.names()).collect()
            }
            _ => self.names(),
        }
    }

    /// A member with no value at hand is evaluated, if its `base` is given.
    fn offer(
        &self,
        members: Members,
        base: Option<&str>,
        spell: impl Fn(&str) -> (Range<usize>, String),
    ) -> Vec<Completion> {
        let typed = &self.page.file.text[self.typing.word()];
        let wanted = members.into_iter().filter(|(name, _)| matches(name, typed)).take(MAX_COMPLETIONS);
        let completion = |(name, value): (String, Option<Value>)| {
            let (range, text) = spell(&name);
            let value = value.or_else(|| self.evaluate(&format!("{}.{name}", base?)).into_iter().next());
            let detail = value.map(|value| crate::Value(value).abridged(DETAIL_WIDTH));
            let label = name.replace(char::is_control, " ");
            Completion { text, detail, ..Completion::new(&label, CompletionKind::Member, &range) }
        };
        wanted.map(completion).collect()
    }

    /// The values that some text would have at the cursor, one for each turn of the loops around it.
    fn evaluate(&self, text: &str) -> Vec<Value> {
        let wrap = |inner, header| format!("[for {header} : {inner}]");
        let Ok(parsed) = parse_expression(&self.typing.loops().rev().fold(text.to_owned(), wrap)) else {
            return Vec::new();
        };
        let site = self.place.as_ref().map(|place| place.formula.site).unwrap_or_default();
        let formula = Formula { expression: parsed.expression, site, from_json: false };
        let inward = |id, _| match &formula.expression[id] {
            Expr::For(each) => each.value,
            _ => id,
        };
        let id = self.typing.loops().fold(formula.expression.root(), inward);
        let start = Surroundings::of(&formula.expression, id).start;
        self.at.trace(self.place.as_ref(), &formula, start, id).values.unwrap_or_default()
    }

    fn members_of_value(&self, base: &str) -> Members {
        // After a splat, the members are those of its elements.
        let base = base.replace("[*]", "[0]").replace(".*", "[0]");
        let mut members = Members::new();
        for value in self.evaluate(&base).iter().rev().filter(|value| value.marks() == Marks::NONE) {
            let entries = value.entries().unwrap_or_default().iter();
            members.extend(entries.map(|(name, member)| (name.to_string(), Some(member.clone()))));
            if let (false, Type::Object(attributes)) = (value.is_known(), value.ty()) {
                let unknown = |ty: &Type| Some(Value::unknown(ty.clone()));
                members.extend(attributes.iter().map(|(name, ty)| (name.to_string(), unknown(ty))));
            }
        }
        members
    }

    fn members(&self, base: &str) -> Members {
        let is_bound = self.bound_names().contains(&base.split(['.', '[']).next().unwrap_or(base));
        let declared = if is_bound { Vec::new() } else { self.declared_members(base) };
        let mut members: Members = declared.into_iter().map(|name| (name, None)).collect();
        members.extend(self.members_of_value(base));
        members
    }

    /// The names that can follow `base` whatever the values are, which an error elsewhere cannot take away.
    fn declared_members(&self, base: &str) -> Vec<String> {
        let (view, folder) = (self.page.view, self.page.folder);
        let fixed = |names: &str| names.split(' ').map(str::to_owned).collect();
        match (base, self.declaration) {
            ("count", Some(block)) if block.part(&PartName::Count).is_some() => return fixed("index"),
            ("each", Some(block)) if block.part(&PartName::ForEach).is_some() => return fixed("key value"),
            ("path", _) => return fixed("cwd module root"),
            ("terraform", _) => return fixed("applying workspace"),
            ("self", Some(block)) if matches!(block.symbol, Symbol::Resource { .. }) => {
                let is_typed =
                    |part: &Part| self.place.as_ref().is_some_and(|place| place.part.name == part.name);
                let others = block.arguments().filter(|(_, part)| !is_typed(part));
                return others.map(|(name, _)| name.to_string()).collect();
            }
            _ => {}
        }
        let mut names: Vec<_> = self.scoped_locals().filter(|_| base == "local").map(str::to_owned).collect();
        // What follows the instance key of a block is the same for all its instances.
        let (address, key) =
            base.split_at(base.find('[').filter(|_| base.ends_with(']')).unwrap_or(base.len()));
        for declaration in view.config.declarations(folder).filter(|it| it.symbol.root_name().is_some()) {
            let own = declaration.symbol.to_string();
            if let Some(rest) = own.strip_prefix(base).and_then(|rest| rest.strip_prefix('.')) {
                names.extend(rest.split('.').next().map(str::to_owned));
            } else if own == address && declaration.is_repeated() != key.is_empty() && !key.contains("].") {
                names.extend(self.attributes_of(declaration));
            }
        }
        names
    }

    fn attributes_of(&self, block: &Declaration) -> Vec<String> {
        let view = self.page.view;
        match &block.symbol {
            Symbol::Module(call) => {
                let child = view.config.called_folder(self.page.folder, call).into_iter();
                let symbols =
                    child.flat_map(|child| view.config.declarations(child)).map(|known| &known.symbol);
                let outputs = symbols.filter(|symbol| matches!(symbol, Symbol::Output(_)));
                outputs.map(|output| output.name().to_string()).collect()
            }
            Symbol::Resource { mode, kind, .. } => match view.supplied.schemas.resource(*mode, kind) {
                Some(schema) => schema.fields.iter().map(|(name, _)| name.to_string()).collect(),
                None => block.arguments().map(|(name, _)| name.to_string()).collect(),
            },
            _ => Vec::new(),
        }
    }

    fn scoped_locals(&self) -> impl Iterator<Item = &str> {
        let of_block = self.declaration.iter().flat_map(|block| block.scoped_locals()).map(|(name, _)| name);
        let of_turns =
            self.place.iter().flat_map(|place| &place.dynamics).flat_map(|dynamic| &dynamic.locals);
        of_block.chain(of_turns.map(|(name, _)| name)).map(|name| name.as_str())
    }

    /// The symbols of the enclosing loops, and the iterators of the enclosing `dynamic` blocks.
    fn bound_names(&self) -> Vec<&str> {
        let symbols = self.typing.loops().flat_map(|header| {
            let words = header.split(|letter| !is_name_letter(letter)).filter(|word| !word.is_empty());
            words.take_while(|word| *word != "in")
        });
        let dynamics = self.place.iter().flat_map(|place| &place.dynamics);
        symbols.chain(dynamics.map(|dynamic| dynamic.iterator.as_str())).collect()
    }

    fn names(&self) -> Vec<Completion> {
        let (view, word) = (self.page.view, self.typing.word());
        let mut names = self.bound_names();
        names.extend(["path", "terraform"]);
        names.extend(self.scoped_locals().next().map(|_| "local"));
        if let Some(block) = self.declaration {
            names.extend(block.part(&PartName::Count).map(|_| "count"));
            names.extend(block.part(&PartName::ForEach).map(|_| "each"));
            names.extend(matches!(block.symbol, Symbol::Resource { .. }).then_some("self"));
        }
        names.extend(view.config.declarations(self.page.folder).filter_map(|known| known.symbol.root_name()));
        names.sort_unstable();
        names.dedup();
        let mut builtins: Vec<_> = functions(view.supplied.dialect).collect();
        builtins.sort_by_key(|builtin| builtin.name);
        let calls = builtins.into_iter().map(|builtin| Completion {
            detail: Some(builtin.to_string()),
            description: Some(builtin.doc.to_owned()),
            ..Completion::new(builtin.name, CompletionKind::Function, &word)
        });
        let names = names.into_iter().map(|name| Completion::new(name, CompletionKind::Name, &word));
        names.chain(calls).collect()
    }
}
