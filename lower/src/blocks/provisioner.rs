//! `provisioner = EXPR`, and the locals in destroy-time provisioners.

use tflive_config::{Definition, PartName, Provisioner};
use tflive_engine::{Value, quote};
use tflive_syntax::{Block, Expr, Name};

use super::{Expander, Time, lines};
use crate::Refusal;
use crate::source::{Term, Text, Unit, text};

const KEYWORDS: [&str; 2] = ["when", "on_failure"];

impl<'u, 'a> Expander<'u, 'a, '_> {
    /// Gives `Destroy` if any of them runs then.
    pub(super) fn provisioners(&mut self, unit: &'u Unit<'a>) -> Result<Time, Refusal> {
        let definition = unit.declaration.part(&PartName::Provisioners).map(|part| &*part.definition);
        let Some(Definition::Provisioners(all)) = definition else { return Ok(Time::Create) };
        let mut times = Vec::new();
        let has_value = all.iter().any(|provisioner| matches!(provisioner, Provisioner::Value(_)));
        if let Some(term) = unit.argument("provisioner").filter(|_| has_value) {
            let value = self.constants.value(unit, term);
            let objects: Vec<(Vec<Name>, &Value)> = match value.items() {
                Some(items) => {
                    items.iter().enumerate().map(|(at, item)| (vec![at.to_string().into()], item)).collect()
                }
                None if value.is_null() => Vec::new(),
                None => vec![(Vec::new(), &value)],
            };
            let mut blocks = Vec::new();
            for (path, object) in objects {
                let is_set = matches!(value.unmarked(), Value::Set(_));
                let (block, time) = self.provisioner_of(unit, term, &path, object, is_set)?;
                blocks.push(block);
                times.push(time);
            }
            self.edits.open_up(unit, unit.block);
            self.replace_attribute(unit, term.attribute, blocks);
        }
        for block in unit.all_nested("provisioner") {
            times.push(self.provisioner_block(unit, block)?);
        }
        Ok(if times.contains(&Time::Destroy) { Time::Destroy } else { Time::Create })
    }

    fn provisioner_of(
        &mut self,
        unit: &'u Unit<'a>,
        term: Term<'a>,
        path: &[Name],
        object: &Value,
        is_in_set: bool,
    ) -> Result<(Text, Time), Refusal> {
        let word = |name: &str| object.get(name).and_then(Value::as_str);
        let is_fixed = KEYWORDS.iter().all(|name| object.get(name).is_none_or(Value::is_known));
        let Some(kind) = word("type").filter(|_| is_fixed && !is_in_set) else {
            let detail = "Their number, order, `type`, `when` and `on_failure` must not depend on an input \
                          variable, an instance or a resource, since Terraform needs each block written out.";
            return Err(self.refuse(unit, term.span(), "cannot lower provisioners that may vary", detail));
        };
        let time = if word("when") == Some("destroy") { Time::Destroy } else { Time::Create };
        let mut arguments: Vec<_> =
            KEYWORDS.iter().filter_map(|name| Some((Name::new(name), word(name)?.into()))).collect();
        for (name, value) in object.entries().unwrap_or_default() {
            if name != "type" && !KEYWORDS.contains(&name.as_str()) && !value.is_null() {
                let path = [path, std::slice::from_ref(name)].concat();
                arguments.push((name.clone(), self.member(unit, term, &path, time)?));
            }
        }
        Ok((text!["provisioner ", quote(kind), " {\n", lines(arguments), "}"], time))
    }

    fn provisioner_block(&mut self, unit: &'u Unit<'a>, block: &'a Block) -> Result<Time, Refusal> {
        let when = block.body.attribute("when").map(|when| Term::from(when).expr());
        let is_destroy = matches!(when, Some(Expr::Symbol(word) | Expr::String(word)) if word == "destroy");
        let time = if is_destroy { Time::Destroy } else { Time::Create };
        for argument in block.body.attributes().filter(|argument| argument.name.text != "connection") {
            if let Some(text) = self.without_locals(unit, argument.into(), time)? {
                self.edits.replace_value(argument.map.whole(), text);
            }
        }
        self.connection(unit, block, time)?;
        Ok(time)
    }

    /// New text for an argument that is written in a block, if it needs any.
    pub(super) fn without_locals(
        &mut self,
        unit: &'u Unit<'a>,
        term: Term<'a>,
        time: Time,
    ) -> Result<Option<Text>, Refusal> {
        let is_affected =
            time == Time::Destroy && unit.uses_in(term.span()).any(|used| !super::inline::is_available(used));
        is_affected.then(|| self.at_destroy_time(unit, term, &[])).transpose()
    }
}
