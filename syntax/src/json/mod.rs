//! Parses Terraform's JSON syntax into the same tree as the native syntax.

mod expression;
mod value;

use std::mem;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::value::{Kind, Member, Text, Value};
use crate::language::{BodyKind, Strings};
use crate::parser::Parser;
use crate::token::normalized;
use crate::{
    Attribute, Block, Body, Chunk, ChunkId, Expr, File, Item, Parsed, PlacedChunk, SyntaxError, Word,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JsonKind {
    /// A `.tf.json` file.
    Configuration,
    /// A `.tfvars.json` file, in which every string is literal.
    Variables,
}

/// Parses a JSON file as one chunk. After a JSON error, it holds what came before the error.
pub fn parse_json(text: Arc<str>, kind: JsonKind) -> File {
    let id = ChunkId::fresh();
    let mut parser = Parser::new(&text, id);
    let (root, failure) = value::read(&mut parser);
    let stopped_at = failure.is_some().then_some(parser.at);
    let mut reader = Reader { parser, stopped_at, errors: Vec::new(), duplicates: Vec::new() };
    let body = match (kind, &root.kind) {
        (JsonKind::Configuration, Kind::Object(_) | Kind::Array(_)) => reader.body(root, BodyKind::File),
        (JsonKind::Variables, Kind::Object(_)) => reader.body(root, BodyKind::Literals),
        _ => {
            reader.reject(&root, "the file must hold a JSON object".into());
            Body::default()
        }
    };
    let mut errors: Vec<_> = reader.errors.into_iter().chain(reader.duplicates).chain(failure).collect();
    errors.sort_by_key(|error| error.place.start);
    let chunk = PlacedChunk { range: 0..text.len(), chunk: Arc::new(Chunk { id, body, errors }) };
    File::new(text, vec![chunk], Vec::new())
}

struct Reader<'a> {
    parser: Parser<'a>,
    /// Where the JSON went wrong. Values that end there are cut short.
    stopped_at: Option<usize>,
    errors: Vec<SyntaxError>,
    duplicates: Vec<SyntaxError>,
}

impl<'a> Reader<'a> {
    fn is_cut_short(&self, value: &Value) -> bool {
        self.stopped_at == Some(value.range.end)
    }

    fn reject(&mut self, value: &Value, message: String) {
        if !self.is_cut_short(value) {
            self.errors.push(self.parser.error(message, value.range.clone()));
        }
    }

    fn word(&self, text: &Text) -> Word {
        Word { text: normalized(&text.decoded), span: self.parser.span(text.range.clone()) }
    }

    /// The members of an object, or of all objects in an array.
    fn members(&mut self, value: Value<'a>) -> Vec<Member<'a>> {
        if let Kind::Object(members) = value.kind {
            return members;
        }
        let mut all = Vec::new();
        for object in into_items(value) {
            match object.kind {
                Kind::Object(members) => all.extend(members),
                _ => self.reject(&object, "expected a JSON object that holds blocks or arguments".into()),
            }
        }
        all
    }

    fn body(&mut self, value: Value<'a>, place: BodyKind) -> Body {
        let mut members = self.members(value);
        members.retain(|member| member.key.decoded != "//");
        if place.is_open() {
            gather_repeated_blocks(&mut members, place);
        }
        let mut body = Body::default();
        for Member { key, value } in members {
            let name = self.word(&key);
            // `connection`, `provisioner` and `providers` may be given by an expression.
            let is_computed = matches!(value.kind, Kind::String(_))
                && matches!(name.text.as_str(), "connection" | "provisioner" | "providers");
            match place.block(&name.text) {
                _ if is_computed && !matches!(place, BodyKind::File | BodyKind::Literals) => {
                    body.items.push(self.attribute(name, value, Strings::Template));
                }
                Some((labels, inner)) => self.blocks(&name, &[], labels.len(), value, inner, &mut body),
                None if place.is_open() && holds_dynamic(&value) => {
                    self.blocks(&name, &[], 0, value, BodyKind::Open, &mut body);
                }
                None => {
                    let strings = place.strings(&name.text);
                    body.items.push(self.attribute(name, value, strings));
                }
            }
        }
        body.drop_duplicates(&mut self.duplicates);
        body
    }

    fn attribute(&mut self, name: Word, value: Value, strings: Strings) -> Item {
        let range = value.range.clone();
        let is_partial = self.is_cut_short(&value) && matches!(value.kind, Kind::Array(_) | Kind::Object(_));
        let value = if is_partial { Value { range: range.clone(), ..Value::invalid(0) } } else { value };
        let lowered = expression::lower(&mut self.parser, value, strings).and_then(|_| self.parser.finish());
        let Parsed { expression, map } = lowered.unwrap_or_else(|error| {
            self.errors.push(error);
            self.parser.arena.invalid(self.parser.chunk, range)
        });
        Item::Attribute(Attribute { name, expression, map, from_json: true })
    }

    /// Adds the blocks in `value`, whose first `missing` levels of keys are labels.
    fn blocks(
        &mut self,
        kind: &Word,
        labels: &[Word],
        missing: usize,
        value: Value<'a>,
        place: BodyKind,
        into: &mut Body,
    ) {
        if missing > 0 {
            if matches!(&value.kind, Kind::Object(members) if members.is_empty())
                || matches!(&value.kind, Kind::Array(items) if items.is_empty())
            {
                let message = format!("expected a key to serve as a label of the `{}` block", kind.text);
                self.reject(&value, message);
            }
            for Member { key, value } in self.members(value) {
                let labels = [labels, &[self.word(&key)]].concat();
                self.blocks(kind, &labels, missing - 1, value, place, into);
            }
            return;
        }
        let (bodies, shared_start) = match value.kind {
            Kind::Scalar(Expr::Null) => return,
            Kind::Array(items) => (items, None),
            _ => (vec![value], Some(labels.last().unwrap_or(kind).span.start as usize)),
        };
        for value in bodies {
            if !matches!(value.kind, Kind::Object(_)) {
                let name = kind.text.escape_debug();
                self.reject(&value, format!("expected a JSON object as the body of the `{name}` block"));
                continue;
            }
            let span = self.parser.span(shared_start.unwrap_or(value.range.start)..value.range.end);
            let (errors, is_cut_short) = (self.errors.len(), self.is_cut_short(&value));
            let body = self.body(value, place);
            let broken = is_cut_short || self.errors.len() > errors;
            let block = Block { kind: kind.clone(), labels: labels.to_vec(), body, span, broken };
            into.items.push(Item::Block(Arc::new(block)));
        }
    }
}

/// The objects in `value`, if it has the shape of one or more blocks.
fn as_blocks<'v, 'a>(value: &'v Value<'a>) -> impl Iterator<Item = &'v [Member<'a>]> {
    let items = if let Kind::Array(items) = &value.kind { items } else { std::slice::from_ref(value) };
    items
        .iter()
        .map_while(|item| if let Kind::Object(members) = &item.kind { Some(&members[..]) } else { None })
}

/// Whether there is a `dynamic` block somewhere inside, which makes `value` a block too.
fn holds_dynamic(value: &Value) -> bool {
    let is_dynamic_body = |members: &[Member]| {
        ["for_each", "content"].iter().all(|key| members.iter().any(|member| member.key.decoded == *key))
    };
    as_blocks(value).flatten().any(|Member { key, value }| {
        let mut bodies = as_blocks(value).flatten().flat_map(|label| as_blocks(&label.value));
        (key.decoded == "dynamic" && bodies.any(is_dynamic_body)) || holds_dynamic(value)
    })
}

/// Only a block's type may be repeated as a key, so repeated objects become one array of blocks.
fn gather_repeated_blocks(members: &mut Vec<Member>, place: BodyKind) {
    let mut first_positions = FxHashMap::default();
    for mut member in mem::take(members) {
        if place.block(&member.key.decoded).is_some() || as_blocks(&member.value).next().is_none() {
            members.push(member);
            continue;
        }
        let items = match &mut member.value.kind {
            Kind::Array(items) => items,
            _ => std::slice::from_mut(&mut member.value),
        };
        for item in items {
            if let Kind::Object(inner) = &mut item.kind {
                gather_repeated_blocks(inner, BodyKind::Open);
            }
        }
        let position = *first_positions.entry(member.key.decoded.clone()).or_insert(members.len());
        let Some(first) = members.get_mut(position) else {
            members.push(member);
            continue;
        };
        let range = first.value.range.start..member.value.range.end;
        let mut items = into_items(mem::replace(&mut first.value, Value::invalid(0)));
        items.extend(into_items(member.value));
        first.value = Value { kind: Kind::Array(items), range };
    }
}

fn into_items(value: Value) -> Vec<Value> {
    match value.kind {
        Kind::Array(items) => items,
        _ => vec![value],
    }
}
