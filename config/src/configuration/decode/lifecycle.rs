//! The `lifecycle` block of a resource or data source.

use tflive_engine::evaluate_constant;
use tflive_syntax::{Attribute, Block, BodyKind, Code, Expr, ExprId, Name};

use super::Decoder;
use super::body::blocks_of;
use crate::address::{Address, Key, Segment};
use crate::configuration::problem::Problem;
use crate::configuration::{ConditionKind, Lifecycle, Mention, MentionKind, Mode, PartName, Symbol, Trigger};

const EVENTS: &[&str] =
    &["before_create", "after_create", "before_update", "after_update", "before_destroy", "after_destroy"];

impl Decoder<'_> {
    pub(super) fn lifecycle(&mut self, mode: Mode, block: &Block) {
        if self.reader.is_tofu() {
            self.enabled(block);
        }
        if mode == Mode::Managed {
            let list = |name| block.body.attribute(name);
            let triggers = blocks_of(block, "action_trigger").enumerate();
            let lifecycle = Lifecycle {
                create_before_destroy: self.reader.flag(block, "create_before_destroy") == Some(true),
                prevent_destroy: self.prevent_destroy(block),
                is_kept: self.reader.flag(block, "destroy") == Some(false),
                ignored: list("ignore_changes").map(|it| self.ignore_changes(it)).unwrap_or_default(),
                triggers: list("replace_triggered_by").map(|it| self.triggers(it)).unwrap_or_default(),
                actions: triggers
                    .flat_map(|(position, trigger)| self.action_trigger(position, trigger))
                    .collect(),
            };
            self.outline.lifecycle = (lifecycle != Lifecycle::default()).then(|| Box::new(lifecycle));
        }
        let body = if mode == Mode::Managed { BodyKind::ResourceLifecycle } else { BodyKind::DataLifecycle };
        self.reader.only(block, body);
        let kinds =
            [("precondition", ConditionKind::Precondition), ("postcondition", ConditionKind::Postcondition)];
        self.conditions(block, &kinds);
    }

    /// In OpenTofu it may be an expression, which becomes a part.
    fn prevent_destroy(&mut self, block: &Block) -> bool {
        match block.body.attribute("prevent_destroy") {
            Some(flag)
                if self.reader.is_tofu()
                    && evaluate_constant(&flag.expression, flag.expression.root()).is_err() =>
            {
                let what = "an expression in `prevent_destroy`";
                self.reader.report(Problem::next_release(flag.map.whole(), what, self.reader.dialect));
                self.formula_part(PartName::Meta(Name::new_static("lifecycle.prevent_destroy")), flag);
                false
            }
            _ => self.reader.flag(block, "prevent_destroy") == Some(true),
        }
    }

    fn ignore_changes(&mut self, attribute: &Attribute) -> Vec<Vec<Key>> {
        let root = attribute.expression.root();
        if Address::read(&attribute.expression, root).is_some_and(|word| word.to_string() == "all") {
            return vec![Vec::new()];
        }
        let mut paths = Vec::new();
        for &item in self.reader.list(attribute) {
            let span = attribute.map.span(item);
            match self.reader.address(attribute, item).filter(Address::is_literal) {
                Some(path) => {
                    self.meta().ignored.push((Name::new(path.root()), span));
                    paths.push(path.0.iter().filter_map(Segment::as_key).collect());
                }
                None => self.reader.report(
                    Problem::new(Code::InvalidAddress, span, "`ignore_changes` takes the names of arguments")
                        .detail("To ignore every change, write `ignore_changes = all`."),
                ),
            }
        }
        paths
    }

    fn triggers(&mut self, attribute: &Attribute) -> Vec<Trigger> {
        let summary = "`replace_triggered_by` takes managed resources and their attributes";
        let trigger = |address: Address| {
            let (resource, rest) = address.symbol()?;
            let key = Address(address.0[..address.0.len() - rest.len()].to_vec()).path()?.key().clone();
            Some(Trigger { resource, key, attribute: rest.iter().map_while(Segment::as_key).collect() })
        };
        let addresses = self.mentions(attribute, MentionKind::Trigger, Symbol::is_managed, summary);
        addresses.into_iter().filter_map(trigger).collect()
    }

    fn action_trigger(&mut self, position: usize, block: &Block) -> Vec<String> {
        self.reader.only(block, BodyKind::ActionTrigger);
        let (mut events, mut actions) = (Vec::new(), Vec::new());
        if let Some(list) = self.filled_list(block, "events") {
            for &item in self.reader.list(list) {
                let (Some(event), span) = (self.reader.keyword(list, item, EVENTS), list.map.span(item))
                else {
                    continue;
                };
                if events.contains(&event) {
                    self.reader.error(Code::InvalidArgument, span, format!("`{event}` is listed twice"));
                } else if event.ends_with("destroy") {
                    self.reader.report(Problem::next_release(
                        span,
                        &format!("`{event}`"),
                        self.reader.dialect,
                    ));
                }
                events.push(event);
            }
        }
        if let Some(list) = self.filled_list(block, "actions") {
            let summary = "`actions` takes the addresses of actions";
            actions = self.mentions(list, MentionKind::Action, Symbol::is_action, summary);
        }
        if let Some(word) = block.body.attribute("on_failure") {
            self.reader.keyword(word, word.expression.root(), &["halt", "taint", "continue"]);
        }
        if let Some(condition) = block.body.attribute("condition") {
            let name = format!("lifecycle.action_trigger[{position}].condition");
            self.formula_part(PartName::Meta(name.into()), condition);
        }
        events
            .iter()
            .flat_map(|event| actions.iter().map(move |action| format!("{event}: {action}")))
            .collect()
    }

    fn filled_list<'b>(&mut self, block: &'b Block, name: &str) -> Option<&'b Attribute> {
        let list = self.reader.required(block, name)?;
        if matches!(&list.expression[list.expression.root()], Expr::Tuple(items) if items.is_empty()) {
            self.reader.error(Code::InvalidArgument, list.map.whole(), format!("`{name}` cannot be empty"));
        }
        Some(list)
    }

    /// A list of addresses of one kind, whose keys may be those of this block's own instance.
    fn mentions(
        &mut self,
        attribute: &Attribute,
        kind: MentionKind,
        is_wanted: fn(&Symbol) -> bool,
        complaint: &str,
    ) -> Vec<Address> {
        let is_own_key = |key: ExprId| {
            let name = Address::read(&attribute.expression, attribute.expression.unwrapped(key));
            name.is_some_and(|name| matches!(name.to_string().as_str(), "count.index" | "each.key"))
        };
        let mut addresses = Vec::new();
        for &item in self.reader.list(attribute) {
            let span = attribute.map.span(item);
            let address = self.keyed_address(attribute, attribute.expression.unwrapped(item));
            match address.and_then(|address| Some((address.symbol()?.0, address))) {
                Some((symbol, address)) if is_wanted(&symbol) => {
                    if kind == MentionKind::Trigger && !address.computed_keys().all(is_own_key) {
                        let summary = "a key here is a literal, `count.index` or `each.key`";
                        self.reader.error(Code::InvalidAddress, span, summary);
                    }
                    self.meta().mentions.push(Mention { kind, symbol, output: None, span });
                    addresses.push(address);
                }
                _ => self.reader.error(Code::InvalidAddress, span, complaint),
            }
        }
        addresses
    }
}
