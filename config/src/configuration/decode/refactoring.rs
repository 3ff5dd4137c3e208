//! `moved` and `removed` blocks, and the mistakes in them that one folder shows.

use tflive_providers::provisioner_schema;
use tflive_syntax::{Attribute, Block, BodyKind, Code, Expr};

use super::body::blocks_of;
use super::statements::StatementReader;
use crate::address::{Address, Segment};
use crate::configuration::moves::{Move, Removal};
use crate::configuration::problem::{Problem, not_at_destroy_time};
use crate::configuration::{Mode, Symbol};

impl StatementReader<'_> {
    /// The address in an argument, and whether it names a module call.
    fn endpoint(&mut self, block: &Block, name: &str) -> Option<(Address, bool)> {
        let attribute = self.reader.required(block, name)?;
        let address = self.reader.address(attribute, attribute.expression.root()).filter(Address::is_literal);
        let Some((endpoint, address)) = address.and_then(|address| Some((address.endpoint()?, address)))
        else {
            let summary = format!("`{name}` must be the address of a resource or a module call");
            self.reader.error(Code::InvalidAddress, attribute.map.whole(), summary);
            return None;
        };
        Some((address, matches!(endpoint, Symbol::Module(_))))
    }

    pub(super) fn moved(&mut self, block: &Block) {
        self.reader.only(block, BodyKind::Moved);
        let ends = (self.endpoint(block, "from"), self.endpoint(block, "to"));
        let (Some((from, from_call)), Some((to, to_call))) = ends else { return };
        let span = block.header();
        if from_call != to_call {
            return self.reader.error(
                Code::InvalidMove,
                span,
                "`from` and `to` must be both resources or both module calls",
            );
        }
        if from == to {
            return self.reader.error(Code::InvalidMove, span, format!("`{from}` is moved to itself"));
        }
        // With a key on either side one instance moves, and its block may well stay.
        let is_whole = |address: &Address| matches!(address.0.last(), Some(Segment::Name(_)));
        if is_whole(&from) && is_whole(&to) && self.still_declared(&from) {
            self.reader.error(Code::InvalidMove, span, format!("`{from}` is moved away but still declared"));
        }
        for (direction, end, other) in [("from", &from, &to), ("to", &to, &from)] {
            let (first, at) = self.ends.entry((direction, end.clone())).or_insert((other.clone(), span));
            if first != other {
                let problem = Problem::new(
                    Code::InvalidMove,
                    span,
                    format!("two different moves lead {direction} `{end}`"),
                );
                self.reader.problems.push(problem.related(*at, "the other move"));
            }
        }
        self.found.moves.extend(from.path().zip(to.path()).map(|(from, to)| Move { from, to, span }));
    }

    pub(super) fn removed(&mut self, block: &Block) {
        self.reader.only(block, BodyKind::Removed);
        let mut destroys = true;
        if let Some(lifecycle) = self.reader.single(block, "lifecycle") {
            self.reader.only(lifecycle, BodyKind::RemovedLifecycle);
            destroys = self.reader.flag(lifecycle, "destroy").unwrap_or(true);
        }
        for provisioner in blocks_of(block, "provisioner") {
            self.removal_provisioner(provisioner);
        }
        let connections = blocks_of(block, "connection").flat_map(|connection| connection.body.attributes());
        connections.for_each(|attribute| self.at_destroy_time(attribute));
        let Some((from, _)) = self.endpoint(block, "from") else { return };
        let summary = if from.has_keys() {
            "`removed` takes a whole resource or module call, with no instance keys".to_owned()
        } else if matches!(from.endpoint(), Some(Symbol::Resource { mode: Mode::Data, .. })) {
            "a data source needs no `removed` block".to_owned()
        } else if self.still_declared(&from) {
            format!("`{from}` is removed but still declared")
        } else {
            return self.found.removals.extend(from.path().map(|from| Removal {
                from,
                destroys,
                span: block.header(),
            }));
        };
        self.reader.error(Code::InvalidRemoval, block.header(), summary);
    }

    fn removal_provisioner(&mut self, block: &Block) {
        if let Some(when) = self.reader.required(block, "when") {
            self.reader.keyword(when, when.expression.root(), &["destroy"]);
        }
        if let [kind] = &block.labels[..]
            && provisioner_schema(&kind.text).is_none()
        {
            let summary = format!("there is no provisioner `{}`", kind.text.escape_debug());
            self.reader.error(Code::UnknownProvisioner, kind.span, summary);
        }
        let own =
            block.body.attributes().filter(|it| !matches!(it.name.text.as_str(), "when" | "on_failure"));
        let connections = blocks_of(block, "connection").flat_map(|connection| connection.body.attributes());
        own.chain(connections).for_each(|attribute| self.at_destroy_time(attribute));
    }

    fn at_destroy_time(&mut self, attribute: &Attribute) {
        let expression = &attribute.expression;
        for (id, node) in expression.nodes() {
            let Expr::Attribute { base, name } = node else { continue };
            let Expr::Symbol(root) = &expression[*base] else { continue };
            let binds = |(above, _)| matches!(&expression[above], Expr::For(each) if each.symbols().any(|it| it == root));
            let is_available = matches!(root.as_str(), "self" | "count" | "path" | "terraform")
                || root == "each" && name == "key"
                || expression.ancestors(id).any(binds);
            if !is_available {
                self.reader.report(not_at_destroy_time(attribute.map.span(id)));
            }
        }
    }

    fn still_declared(&self, address: &Address) -> bool {
        matches!(address.symbol(), Some((symbol, [])) if (self.is_declared)(&symbol))
    }
}
