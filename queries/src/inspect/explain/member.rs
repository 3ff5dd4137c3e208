//! Finds the member of a variables, JSON or YAML file that a value was taken from.
//!
//! Such a file is read as a whole, so no record says which member was used. One is named only if its text is in
//! the value, the expressions on the way name its key, and no other member fits as well.

use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tflive_config::address::{InstanceKey, Key};
use tflive_config::files::FileSystem;
use tflive_config::finding::Place;
use tflive_engine::{Scalar, Type, Value, convert, evaluate_constant, scalars};
use tflive_syntax::{Attribute, Expr, ExprId, File, Item, Name, parse_native};

use super::{Explainer, Input, Origin, Step, text};
use crate::db::{Kind, Node};

/// What the steps from the value asked about to a file say of the member that they use.
#[derive(Default)]
struct Clues {
    names: FxHashSet<Name>,
    instance_keys: FxHashSet<Name>,
}

impl Explainer<'_> {
    /// `way` leads from a step that reads `source` back to the first step.
    pub(super) fn member_used(&self, source: (Input, &Step), way: &[(Option<Input>, &Step)]) -> Option<Step> {
        let is_scalar = |value: &&Value| value.is_known() && value.ty().is_primitive() && !value.is_null();
        let used = way
            .iter()
            .filter_map(|(_, step)| step.value.as_ref())
            .find(is_scalar)
            .filter(|it| !it.has_marks())?;
        let used = convert(used, &Type::String).ok()?;
        let (file, candidates) = self.scalars_of(source)?;
        let mut clues = Clues::default();
        for (input, step) in way {
            match input {
                Some(Input::Node(node)) => self.add_clues(*node, &mut clues),
                Some(Input::File(_)) => {}
                None => clues.names.extend(step.address.split(['.', '[', ']', '"']).map(Name::new)),
            }
        }
        let best = clues.best(&candidates, used.as_str()?)?;
        let mut address = source.1.address.clone() + if source.1.origin == Origin::File { ": " } else { "" };
        for key in &best.path {
            _ = write!(
                address,
                "{}",
                key.as_name().cloned().map_or(Key::Index(key.as_i64().unwrap_or(0) as u32), Key::Name)
            );
        }
        let origin = if source.1.origin == Origin::File { Origin::Literal } else { Origin::VariableFile };
        let is_bare = !file.text[best.range.clone()].starts_with(['"', '\'']);
        let text = Value::string(&best.text);
        let typed =
            [Type::Number, Type::Bool].iter().find_map(|ty| convert(&text, ty).ok().filter(|_| is_bare));
        let (value, place) = (Some(typed.unwrap_or(text)), Some(Place { range: best.range.clone(), ..file }));
        Some(Step { address, value, place, origin, inputs: Vec::new() })
    }

    fn scalars_of(&self, (input, step): (Input, &Step)) -> Option<(Place, Vec<Scalar>)> {
        let is_document = |path: &std::path::Path| {
            path.extension().is_some_and(|it| it == "json" || it == "yaml" || it == "yml")
        };
        let node = match input {
            Input::File(path) => {
                let bytes = self.view.files.read(path).ok().filter(|_| is_document(path))?;
                let text: Arc<str> = str::from_utf8(&bytes).ok()?.into();
                return Some((Place { path: path.into(), text: text.clone(), range: 0..0 }, scalars(&text)));
            }
            Input::Node(node) => node,
        };
        let place = step.place.clone().filter(|_| step.origin == Origin::VariableFile)?;
        step.value.as_ref().filter(|value| value.marks().is_empty() && !value.ty().is_primitive())?;
        let (name, mut found) = (node.key(self.db).instance.slot.symbol(self.db).name(), Vec::new());
        if is_document(&place.path) {
            found = scalars(&place.text);
            found.retain_mut(|scalar| {
                !scalar.path.is_empty() && scalar.path.remove(0).as_name() == Some(name)
            });
        } else {
            let file = parse_native(place.text.clone(), None);
            for item in file.items() {
                if let Item::Attribute(attribute) = item
                    && attribute.name.text == *name
                {
                    gather(&file, attribute, attribute.expression.root(), &[], &mut found);
                }
            }
        }
        Some((place, found))
    }

    fn add_clues(&self, node: Node, clues: &mut Clues) {
        let (db, key) = (self.db, node.key(self.db));
        for instance in
            std::iter::successors(Some(&key.instance), |inner| inner.scope.key(db).caller.as_ref())
        {
            if let InstanceKey::Key(name) = &instance.key {
                clues.instance_keys.insert(name.clone());
            }
        }
        clues.names.extend(key.path().iter().filter_map(|key| key.to_value().as_name().cloned()));
        let call =
            key.instance.scope.key(db).caller.as_ref().and_then(|call| call.slot.interface(db).as_ref());
        let def = match key.kind {
            Kind::Part(def) | Kind::Written(def) => Some(def),
            Kind::Variable => {
                call.and_then(|call| Some(call.argument(key.instance.slot.symbol(db).name())?.def))
            }
            _ => None,
        };
        if let Some(text) = def.and_then(|def| text::at(def.definition(db), key.path())) {
            clues.names.extend(text.names());
        }
    }
}

impl Clues {
    fn best<'a>(&self, candidates: &'a [Scalar], used: &str) -> Option<&'a Scalar> {
        let is_named = |key: &Value| {
            key.as_name().is_some_and(|name| self.names.contains(name) || self.instance_keys.contains(name))
        };
        // A list of objects is often keyed by one of their members.
        let keyed = candidates.iter().filter(|it| self.instance_keys.contains(it.text.as_str()));
        let keyed: FxHashSet<_> = keyed.filter_map(|it| Some(it.path.split_last()?.1)).collect();
        let fitting = candidates.iter().filter(|it| {
            !it.text.is_empty()
                && used.contains(&it.text)
                && it.path.iter().rfind(|key| key.as_name().is_some()).is_none_or(is_named)
        });
        let mut scored: Vec<_> = fitting
            .map(|it| {
                let in_instance = (0..it.path.len()).any(|length| keyed.contains(&it.path[..length]));
                (
                    (
                        it.path.iter().filter(|key| is_named(key)).count() + usize::from(in_instance),
                        it.text == used,
                    ),
                    it,
                )
            })
            .collect();
        scored.sort_by_key(|(score, _)| *score);
        let (score, best) = scored.pop()?;
        scored.last().is_none_or(|(next, _)| *next < score).then_some(best)
    }
}

fn gather(file: &File, attribute: &Attribute, id: ExprId, path: &[Value], found: &mut Vec<Scalar>) {
    let expression = &attribute.expression;
    let mut descend = |key: Value, inner| gather(file, attribute, inner, &[path, &[key]].concat(), found);
    let text = |id| convert(&evaluate_constant(expression, id).ok()?, &Type::String).ok();
    match &expression[id] {
        Expr::Tuple(items) => items.iter().enumerate().for_each(|(at, item)| descend(at.into(), *item)),
        Expr::Object(object) => {
            object.items.iter().for_each(|item| descend(text(item.key).unwrap_or(Value::null()), item.value))
        }
        _ => found.extend(text(id).and_then(|text| {
            Some(Scalar {
                path: path.to_vec(),
                text: text.as_str()?.to_owned(),
                range: file.range(attribute.map.span(id))?,
            })
        })),
    }
}
