//! `connection = EXPR` and `inherit`.

use std::collections::BTreeMap;

use tflive_config::{PartName, Target};
use tflive_engine::{Type, Value, quote};
use tflive_providers::connection_schema;
use tflive_syntax::{Attribute, Block, Name};

use super::{Expander, Time, lines, literal, reads_own_object};
use crate::Refusal;
use crate::source::{Term, Text, Unit, accessor, text};

#[derive(Clone)]
pub(super) struct Argument {
    text: Text,
    /// As far as it is the same for all variables and wherever the module lies.
    value: Value,
    /// It stands in the block with this very text.
    is_as_written: bool,
}

impl Argument {
    /// A null argument is unset, so that another takes its place.
    fn or(self, fallback: Self) -> Self {
        match &self.value {
            own if own.is_never_null() => self,
            own if own.is_null() => Self { is_as_written: false, ..fallback },
            _ => {
                let text = text!["(", self.text.clone(), ") != null ? (", self.text, ") : ", fallback.text];
                Self { text, value: Value::dynamic(), is_as_written: false }
            }
        }
    }
}

pub(super) type Arguments = BTreeMap<Name, Argument>;

fn texts(arguments: Arguments) -> impl Iterator<Item = (Name, Text)> {
    arguments.into_iter().map(|(name, argument)| (name, argument.text))
}

fn connection_block(owner: &Block) -> Option<&Block> {
    owner.body.blocks().find(|block| block.kind.text == "connection").map(|block| &**block)
}

/// The keys that a value has for all variables.
fn fixed_keys(value: &Value) -> Option<Vec<Name>> {
    match (value.entries(), value.ty()) {
        (Some(entries), _) => {
            Some(entries.iter().filter(|(_, it)| !it.is_null()).map(|(key, _)| key.clone()).collect())
        }
        _ if value.is_null() => Some(Vec::new()),
        (None, Type::Object(attributes)) => {
            let keys: Vec<_> = attributes.iter().map(|(key, _)| key.clone()).collect();
            keys.iter().all(|key| connection_schema().field(key).is_some()).then_some(keys)
        }
        _ => None,
    }
}

fn all_keys() -> impl Iterator<Item = &'static Name> {
    connection_schema().fields.iter().map(|(name, _)| name)
}

impl<'u, 'a> Expander<'u, 'a, '_> {
    /// Lowers the connection of a resource or of a provisioner.
    pub(super) fn connection(
        &mut self,
        unit: &'u Unit<'a>,
        owner: &'a Block,
        time: Time,
    ) -> Result<(), Refusal> {
        let mut arguments = self.arguments(unit, owner, time)?;
        let Some(block) = connection_block(owner) else {
            let Some(attribute) = owner.body.attribute("connection") else { return Ok(()) };
            self.guard_keys(unit, attribute.into());
            // Terraform lays a provisioner's connection over the resource's, nulls included.
            if owner.span != unit.block.span {
                for (key, outer) in self.arguments(unit, unit.block, time)? {
                    let own = arguments.remove(&key);
                    arguments.extend(own.map(|own| (key, own.or(outer))));
                }
            }
            let block =
                (!arguments.is_empty()).then(|| text!["connection {\n", lines(texts(arguments)), "}"]);
            self.edits.open_up(unit, owner);
            self.replace_attribute(unit, attribute, block.into_iter().collect());
            return Ok(());
        };
        for written in block.body.attributes() {
            if let Some(argument) = arguments.remove(&written.name.text).filter(|it| !it.is_as_written) {
                self.edits.replace_value(written.map.whole(), argument.text);
            }
        }
        if let Some(inherit) = block.body.attribute("inherit") {
            let inherited: Vec<_> =
                texts(arguments).map(|(name, text)| text![name.as_str(), " = ", text]).collect();
            if inherited.is_empty() && block.body.items.len() == 1 {
                self.edits.remove(unit, block.span);
            } else {
                self.edits.open_up(unit, block);
                self.replace_attribute(unit, inherit, inherited);
            }
        }
        Ok(())
    }

    fn arguments(&mut self, unit: &'u Unit<'a>, owner: &'a Block, time: Time) -> Result<Arguments, Refusal> {
        match (connection_block(owner), owner.body.attribute("connection")) {
            (Some(block), _) => self.arguments_of_block(unit, block, time),
            (None, Some(value)) => self.arguments_of_value(unit, value.into(), time),
            (None, None) => Ok(Arguments::new()),
        }
    }

    fn arguments_of_value(
        &mut self,
        unit: &'u Unit<'a>,
        term: Term<'a>,
        time: Time,
    ) -> Result<Arguments, Refusal> {
        let (whole, literals) = (self.constants.value(unit, term), self.literals.value(unit, term));
        let mut arguments = Arguments::new();
        for key in fixed_keys(&whole).unwrap_or_else(|| all_keys().cloned().collect()) {
            let text = self.member(unit, term, std::slice::from_ref(&key), time)?;
            // Unlike `lookup`, this allows a null connection, and other members that are unknown.
            let text = if whole.is_known() { text } else { text!["try(", text, ", null)"] };
            let value = literals.get(&key).cloned().unwrap_or_else(Value::dynamic);
            arguments.insert(key, Argument { text, value, is_as_written: false });
        }
        Ok(arguments)
    }

    fn guard_keys(&mut self, unit: &'u Unit<'a>, term: Term<'a>) {
        if fixed_keys(&self.constants.value(unit, term)).is_some() {
            return;
        }
        // Only a postcondition can read `self`. It is checked in the plan all the same once the keys are known.
        let kind = if reads_own_object(unit, term) { "postcondition" } else { "precondition" };
        let value = self.shared(unit, term);
        let keys: Vec<_> = all_keys().map(|key| quote(key)).collect();
        let rows: String = keys.chunks(6).map(|row| row.join(", ") + ",\n").collect();
        self.guards.push(text![
            format!("{kind} {{\ncondition = "),
            value.clone(),
            " == null ? true : length(setsubtract(keys(",
            value,
            format!("), [\n{rows}])) == 0\n"),
            "error_message = \"The connection has a key that is not an argument of a connection block.\"\n}",
        ]);
    }

    fn arguments_of_block(
        &mut self,
        unit: &'u Unit<'a>,
        block: &'a Block,
        time: Time,
    ) -> Result<Arguments, Refusal> {
        let mut arguments = Arguments::new();
        for written in block.body.attributes().filter(|written| written.name.text != "inherit") {
            let new = self.without_locals(unit, written.into(), time)?;
            let (is_as_written, value) = (new.is_none(), self.literals.value(unit, written.into()));
            let text = new.unwrap_or_else(|| unit.value_text(written.into()));
            arguments.insert(written.name.text.clone(), Argument { text, value, is_as_written });
        }
        let Some(inherit) = block.body.attribute("inherit") else { return Ok(arguments) };
        let Some((used, source)) =
            unit.alias(inherit.into()).and_then(|used| Some((used, self.units.named(unit, used)?)))
        else {
            return Ok(arguments);
        };
        let all = self.inherited(unit, source, inherit)?;
        for (key, Argument { value, .. }) in &all {
            if arguments.get(key).is_some_and(|own| own.value.is_never_null()) {
                continue;
            }
            let text = match time {
                Time::Destroy => literal(value).ok_or_else(|| self.unavailable(unit, inherit.span()))?,
                Time::Create => {
                    let holder = (used.reference.span, self.exported(source, &all).into());
                    Text::spliced(used.whole.span(), vec![holder]).then(accessor(key))
                }
            };
            let inherited = Argument { text, value: value.clone(), is_as_written: false };
            let own = arguments.remove(key);
            arguments.insert(key.clone(), own.map_or(inherited.clone(), |own| own.or(inherited)));
        }
        Ok(arguments)
    }

    fn inherited(
        &mut self,
        heir: &Unit,
        source: &'u Unit<'a>,
        inherit: &Attribute,
    ) -> Result<Arguments, Refusal> {
        if let Some(known) = self.connections.get(&source.block.span) {
            let detail = "Terraform would see a resource that depends on itself.";
            let summary =
                "cannot lower a connection that is inherited from another instance of its own block";
            return known.clone().ok_or_else(|| self.refuse(heir, inherit.span(), summary, detail));
        }
        self.connections.insert(source.block.span, None);
        let arguments = self.arguments(source, source.block, Time::Create)?;
        self.connections.insert(source.block.span, Some(arguments.clone()));
        Ok(arguments)
    }

    /// A local with the connection of each of a resource's instances, in which `self` is still that instance.
    fn exported(&mut self, source: &Unit, arguments: &Arguments) -> String {
        let mut object = text!["{\n", lines(texts(arguments.clone())), "}"];
        let written = connection_block(source.block).map(|block| block.span);
        let written =
            written.or_else(|| Some(source.argument("connection")?.span())).unwrap_or(source.block.span);
        if source.uses_in(written).any(|used| used.reference.target == Target::Own) {
            let key = match source.repetition() {
                Some((PartName::Count, _)) => "[count.index]",
                Some((PartName::ForEach, _)) => "[each.key]",
                _ => "",
            };
            object = text![format!("[for self in [{}{key}] : ", source.symbol()), object, "][0]"];
        }
        self.hold(source, source.block.span, "connection", object)
    }
}
