//! Compares values by what they mean, so that an unknown is told by its sources and not by its spelling.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tflive_config::address::{InstanceKey, without_last_key};
use tflive_config::{PartName, Symbol};
use tflive_engine::{Entries, LARGE, Operation, Step, StepKind, Term, Value, traverse, with_stack};
use tflive_providers::copied_arguments;
use tflive_syntax::{ExprId, Name};

use super::Certainty;
use super::comparison::{Comparison, Side};
use super::matching::Object;
use super::pairs::aligned;

const MODULUS: u64 = (1 << 61) - 1;
const BASE: u64 = 0x0f1e_2d3c_4b5a_6979;
const POWERS: [u64; 33] = {
    let (mut powers, mut exponent) = ([1; 33], 1);
    while exponent < powers.len() {
        powers[exponent] = reduced(powers[exponent - 1] as u128 * BASE as u128);
        exponent += 1;
    }
    powers
};

/// The remainder of at most the square of the modulus.
const fn reduced(number: u128) -> u64 {
    let folded = (number >> 61) as u64 + (number as u64 & MODULUS);
    if folded >= MODULUS { folded - MODULUS } else { folded }
}

/// A hash of a value. That of joined strings follows from theirs, so it does not matter where a template is split.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub hash: u64,
    /// What the hash of earlier text is multiplied by.
    scale: u64,
    /// It rests on something that Terraform may know, and so may equal a value with another hash.
    pub is_doubtful: bool,
}

/// What one thread has worked out. Terms and collections are found by identity, and so are kept alive here.
#[derive(Default)]
pub(super) struct Meanings {
    settled: FxHashMap<(usize, Lens), (Term, Meaning)>,
    /// Those that needed a verdict before it was reached, as a provisioner's `self.id` does.
    pub provisional: FxHashMap<(usize, Lens), (Term, Meaning)>,
    /// How often that has happened.
    pub guesses: usize,
    /// Of two large maps: the keys at which they are not the same.
    unlike: FxHashMap<(usize, usize, bool), ([Entries; 2], Keys)>,
}

type Keys = Rc<[Name]>;

/// How the objects that terms name are told apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Lens {
    pub side: Side,
    /// An instance that only this side has is told by its arguments, and not by its address.
    pub by_content: bool,
}

impl From<Side> for Lens {
    fn from(side: Side) -> Self {
        Self { side, by_content: false }
    }
}

impl Meaning {
    const EMPTY: Self = Self { hash: 0, scale: 1, is_doubtful: false };

    fn letter(hash: u64) -> Self {
        Self { hash, scale: BASE, is_doubtful: false }
    }

    fn of(label: impl Hash, parts: impl IntoIterator<Item = Self>) -> Self {
        let (mut hasher, mut is_doubtful) = (DefaultHasher::new(), false);
        label.hash(&mut hasher);
        for part in parts {
            hasher.write_u64(part.hash);
            is_doubtful |= part.is_doubtful;
        }
        Self { is_doubtful, ..Self::letter(hasher.finish() >> 4) }
    }

    fn of_text(text: &str) -> Self {
        let piece = |bytes: &[u8]| {
            let terms = bytes
                .iter()
                .rev()
                .zip(POWERS)
                .map(|(byte, power)| u128::from(power) * (u128::from(*byte) + 1));
            Self { hash: reduced(terms.sum()), scale: POWERS[bytes.len()], is_doubtful: false }
        };
        text.as_bytes().chunks(POWERS.len() - 1).map(piece).fold(Self::EMPTY, Self::then)
    }

    fn then(self, next: Self) -> Self {
        let shifted = |own: u64| u128::from(own) * u128::from(next.scale);
        Self {
            hash: reduced(shifted(self.hash) + u128::from(next.hash)),
            scale: reduced(shifted(self.scale)),
            is_doubtful: self.is_doubtful || next.is_doubtful,
        }
    }

    fn doubted(self, is_doubtful: bool) -> Self {
        Self { is_doubtful: self.is_doubtful || is_doubtful, ..self }
    }
}

/// In an open object, a null says no more than leaving the attribute out does.
pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let members = value.entries().unwrap_or_default().iter();
    members
        .filter(|(_, member)| !(value.is_open() && member.is_null()))
        .map(|(name, member)| (&**name, member))
}

/// Those of an unmarked map, or of an object that is no instance of a block.
pub(super) fn plain_entries(value: &Value) -> Option<&Entries> {
    match value {
        Value::Map(entries) | Value::Object(entries) if value.term().is_none() => Some(entries),
        _ => None,
    }
}

impl Comparison<'_> {
    /// Whether a plan would show no difference. Unless `is_typed`, a list is the same as a tuple, and so on.
    pub fn is_same(&self, old: &Value, new: &Value, is_typed: bool) -> bool {
        let (plain_old, plain_new) = (old.unmarked(), new.unmarked());
        let is_set = |value: &Value| matches!(value, Value::Set(_)) && value.has_unknown();
        match (plain_old, plain_new, old.items().zip(new.items())) {
            _ if old.marks() != new.marks() => false,
            _ if old.is_wholly_known() && old == new => true,
            _ if old.term().is_some() || new.term().is_some() || is_set(plain_old) || is_set(plain_new) => {
                self.meaning(old, Side::Old.into()).hash == self.meaning(new, Side::New.into()).hash
            }
            (Value::Null(_), Value::Null(_), _) | (Value::Unknown(_), Value::Unknown(_), _) => true,
            _ if is_typed
                && !old.is_open()
                && std::mem::discriminant(plain_old) != std::mem::discriminant(plain_new) =>
            {
                false
            }
            (Value::Number(old), Value::Number(new), _) => old.equals(new),
            (.., Some((old, new))) => {
                old.len() == new.len()
                    && old.iter().zip(new).all(|(old, new)| self.is_same(old, new, is_typed))
            }
            _ if let Some(keys) = self.unlike_keys(old, new, is_typed) => keys.is_empty(),
            _ if old.entries().is_some() && new.entries().is_some() => {
                aligned(entries(old), entries(new)).all(|(_, old, new)| self.are_same(old, new, is_typed))
            }
            _ => plain_old == plain_new,
        }
    }

    pub fn are_same(&self, old: Option<&Value>, new: Option<&Value>, is_typed: bool) -> bool {
        old.zip(new).map_or(old == new, |(old, new)| self.is_same(old, new, is_typed))
    }

    /// The keys at which two large maps or objects are not the same. What many such pairs share is compared once.
    pub fn unlike_keys(&self, old: &Value, new: &Value, is_typed: bool) -> Option<Vec<Name>> {
        let (before, after) = plain_entries(old).filter(|it| it.len() >= LARGE).zip(plain_entries(new))?;
        let [(old_base, old_own), (new_base, new_own)] = [before, after].map(Entries::layers);
        let of_bases = self.unlike_in_bases(
            [old_base, new_base],
            old.is_wholly_known() && new.is_wholly_known(),
            is_typed,
        );
        let own = old_own.iter().chain(new_own).map(|(key, _)| key);
        let is_unlike = |key: &&Name| !self.are_same(before.get(key), after.get(key), is_typed);
        let mut keys: Vec<_> = of_bases.iter().chain(own).filter(is_unlike).cloned().collect();
        keys.sort_unstable();
        keys.dedup();
        Some(keys)
    }

    fn unlike_in_bases(&self, [old, new]: [&Entries; 2], is_known: bool, is_typed: bool) -> Keys {
        let (key, guesses) = ((old.allocation(), new.allocation(), is_typed), self.meanings.borrow().guesses);
        if is_known && key.0 == key.1 {
            return Rc::default();
        }
        if let Some((_, keys)) = self.meanings.borrow().unlike.get(&key) {
            return keys.clone();
        }
        let [before, after] = [old, new].map(|it| it.iter().map(|(key, member)| (key, member)));
        let unlike = aligned(before, after).filter(|(_, old, new)| !self.are_same(*old, *new, is_typed));
        let keys: Rc<[_]> = unlike.map(|(key, ..)| key.clone()).collect();
        let known = &mut *self.meanings.borrow_mut();
        if known.guesses == guesses {
            known.unlike.insert(key, ([old.clone(), new.clone()], keys.clone()));
        }
        keys
    }

    /// Marks and types play no part in it.
    pub fn meaning(&self, value: &Value, lens: Lens) -> Meaning {
        let block = value.term().map(|term| self.meaning_of_term(term, lens));
        match value.unmarked() {
            Value::Unknown(_) => block.unwrap_or_else(|| Meaning::of("unknown", []).doubted(true)),
            Value::String(text) => Meaning::of_text(text),
            Value::Number(number) => Meaning::of(("number", number.to_string()), []),
            Value::List(items) | Value::Tuple(items) | Value::Set(items) => {
                let mut members: Vec<_> = items.iter().map(|item| self.meaning(item, lens)).collect();
                // The unknown members of a set are in the order in which they were written.
                if matches!(value.unmarked(), Value::Set(_)) && value.has_unknown() {
                    members.sort_unstable_by_key(|member| member.hash);
                }
                Meaning::of("items", members)
            }
            _ if value.entries().is_some() => {
                let members =
                    entries(value).map(|(name, member)| Meaning::of(name, [self.meaning(member, lens)]));
                Meaning::of("entries", members.chain(block))
            }
            other => Meaning::of(other.as_bool(), []),
        }
    }

    fn meaning_of_term(&self, term: &Term, lens: Lens) -> Meaning {
        let (key, mut known) = ((term.identity(), lens), self.meanings.borrow_mut());
        if let Some((_, meaning)) = known.settled.get(&key) {
            return *meaning;
        }
        if let Some(&(_, meaning)) = known.provisional.get(&key) {
            known.guesses += 1;
            return meaning;
        }
        let guesses = known.guesses;
        drop(known);
        let meaning = with_stack(|| self.work_out(term, lens));
        let known = &mut *self.meanings.borrow_mut();
        let kept = if known.guesses == guesses { &mut known.settled } else { &mut known.provisional };
        kept.insert(key, (term.clone(), meaning));
        meaning
    }

    fn work_out(&self, term: &Term, lens: Lens) -> Meaning {
        let operands = term.operands();
        let all = |values: &'_ [Value]| Vec::from_iter(values.iter().map(|value| self.meaning(value, lens)));
        // A splat of a block reads one attribute of each instance.
        let every = Value::null();
        let (start, keys) = match (term.operation(), operands) {
            (Operation::Splat, [from @ Value::Unknown(_), each @ ..]) if let Some(from) = from.term() => {
                let (start, before) = from.path();
                (start, before.into_iter().chain([&every]).chain(each).collect())
            }
            _ => term.path(),
        };
        match (start.operation(), term.operation()) {
            (Operation::Object(address), _)
                if let Some(copied) = self.copied_argument(address, &keys, lens) =>
            {
                self.meaning(&copied, Side::Old.into())
            }
            (Operation::Object(address), _) => {
                let keys_meaning = keys.iter().map(|key| self.meaning(key, lens));
                Meaning::of(
                    "result",
                    [self.meaning_of_object(address, &keys, lens)].into_iter().chain(keys_meaning),
                )
            }
            (_, Operation::Template) => all(operands).into_iter().fold(Meaning::EMPTY, Meaning::then),
            (_, Operation::Same | Operation::Annotated | Operation::Revealed) => {
                self.meaning(&operands[0], lens)
            }
            (_, Operation::Earlier) => self.meaning(&operands[0], Lens { side: Side::Old, ..lens }),
            (_, Operation::Alias) => self.meaning(&operands[1], lens),
            (_, symbol @ Operation::Symbol { .. }) => Meaning::of(symbol, []),
            (_, each @ Operation::For { .. }) => Meaning::of(each, all(&operands[..4])),
            (_, input @ Operation::Input(_)) => Meaning::of(input, []).doubted(true),
            (_, operation) => Meaning::of(operation, all(operands)),
        }
    }

    /// What a result such as the `output` of `terraform_data` has been set to, unless it is about to change.
    fn copied_argument(&self, address: &str, keys: &[&Value], lens: Lens) -> Option<Value> {
        let (result, rest) = keys.split_first().filter(|_| !lens.by_content)?;
        let kind = without_last_key(address).rsplit('.').nth(1)?;
        let (argument, result) =
            copied_arguments(kind).iter().find(|(_, copy)| result.as_str() == Some(copy))?;
        let old = match self.find(lens.side, address) {
            Some(position)
                if lens.side == Side::New
                    && self.verdict(position)?.outdates(Some(result), false).is_some() =>
            {
                return None;
            }
            Some(position) => self.matches[position].old?,
            None => *self.directory(Side::Old).copying.get(address)?,
        };
        let written = old.summary.part(old.instance(), &PartName::Argument(Name::new(argument)))??;
        let steps = rest.iter().map(|key| Step { at: ExprId::FIRST, kind: StepKind::Index((*key).clone()) });
        traverse(written, &Vec::from_iter(steps)).ok().filter(|_| !old.is_placeholder())
    }

    /// `keys` lead to what is read of it.
    fn meaning_of_object(&self, address: &str, keys: &[&Value], lens: Lens) -> Meaning {
        let Some(position) = self.find(lens.side, address).filter(|at| {
            let symbol = &self.matches[*at].latest().summary.symbol;
            symbol.is_managed() || matches!(symbol, Symbol::Module(_))
        }) else {
            let is_read = address.split('.').any(|name| matches!(name, "data" | "ephemeral"));
            return match is_read.then(|| self.directory(lens.side).reads.get(address)).flatten() {
                Some(read) => self.content(*read, lens).doubted(true),
                None => Meaning::of(address, []).doubted(is_call(address)),
            };
        };
        let found = &self.matches[position];
        let own = [found.old, found.new][lens.side as usize].expect("it was found by this side");
        let is_managed = own.summary.symbol.is_managed();
        if lens.by_content && is_managed && (found.old.is_none() || found.new.is_none()) {
            return self.content(own, lens);
        }
        let is_block = own.instance().key != InstanceKey::None && address == without_last_key(address);
        let latest = found.address();
        let meaning = Meaning::of(if is_block { without_last_key(&latest) } else { &latest }, []);
        let attribute = keys.get(usize::from(is_block)).and_then(|key| key.as_str());
        let verdict = (lens.side == Side::New && is_managed && !lens.by_content)
            .then(|| self.verdict(position))
            .flatten();
        match verdict.and_then(|verdict| verdict.outdates(attribute, is_block)) {
            Some(certainty) => Meaning::of("anew", [meaning]).doubted(certainty == Certainty::Possible),
            None => meaning.doubted(!is_managed),
        }
    }

    /// Tells an object by its type, its provider and its arguments.
    pub fn content(&self, object: Object, lens: Lens) -> Meaning {
        let key = (object.address(), lens);
        if let Some(known) = self.contents.borrow().get(&key) {
            return *known;
        }
        // An argument that leads back to its own object finds this.
        self.contents.borrow_mut().insert(key.clone(), Meaning::EMPTY);
        let summary = object.summary;
        let arguments = summary.parts(object.instance()).filter_map(|(part, value)| match (part, value) {
            (PartName::Argument(name), Some(value)) if !value.is_null() => {
                Some(Meaning::of(name, [self.meaning(value, lens)]))
            }
            _ => None,
        });
        let instances = summary
            .repetition
            .iter()
            .filter(|count| !count.is_known())
            .map(|count| self.meaning(count, lens));
        let kind =
            if let Symbol::Resource { mode, kind, .. } = &summary.symbol { Some((mode, kind)) } else { None };
        let meaning = Meaning::of((kind, self.provider(lens.side, summary)), arguments.chain(instances));
        self.contents.borrow_mut().insert(key, meaning);
        meaning
    }
}

fn is_call(address: &str) -> bool {
    without_last_key(address).rsplit('.').nth(1) == Some("module")
}
