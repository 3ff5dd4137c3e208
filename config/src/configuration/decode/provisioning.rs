//! A resource's connection and provisioners, as blocks or from values.

use tflive_syntax::{Attribute, Block, BodyKind, Code, Expr, Item, Name};

use super::Decoder;
use super::body::Sites;
use super::shape::unknown_field;
use crate::address::Address;
use crate::configuration::problem::Problem;
use crate::configuration::{Connection, Definition, Formula, Part, PartName, Provisioner};

impl Decoder<'_> {
    pub(super) fn provisioning(&mut self, resource: &Block, is_meta: impl Fn(&Item) -> bool) {
        let mut sites = Sites::default();
        if let Some(connection) = self.connection(resource, &is_meta, &mut sites) {
            self.part(PartName::Connection, Definition::Connection(connection), sites);
        }
        let mut sites = Sites::default();
        let mut provisioners = Vec::new();
        for item in &resource.body.items {
            match item {
                Item::Attribute(value) if value.name.text == "provisioner" && is_meta(item) => {
                    let what = "`provisioner` from a value";
                    self.reader.report(Problem::extension(Code::ProvisionerFromValue, value.name.span, what));
                    provisioners.push(Provisioner::Value(sites.formula(value)));
                }
                Item::Block(block) if block.kind.text == "provisioner" => {
                    provisioners.extend(self.provisioner(block, &mut sites));
                }
                _ => {}
            }
        }
        if !provisioners.is_empty() {
            self.part(PartName::Provisioners, Definition::Provisioners(provisioners), sites);
        }
    }

    /// Whether its provisioners name this resource as a whole, by a computed key, or by two different keys.
    pub(super) fn provisions_peers(&self, kind: &str, name: &str) -> bool {
        let is_provisioning =
            |part: &&Part| matches!(part.name, PartName::Connection | PartName::Provisioners);
        let mut keys = Vec::new();
        for nested in self.parts.iter().filter(is_provisioning).flat_map(Part::formulas) {
            let expression = &nested.formula.expression;
            for (id, node) in expression.nodes() {
                let Expr::Attribute { base, name: label } = node else { continue };
                if label == name && matches!(&expression[*base], Expr::Symbol(root) if root == kind) {
                    keys.push(expression.ancestors(id).next().and_then(|(above, _)| {
                        match expression[above] {
                            Expr::Index { key, .. }
                                if matches!(expression[key], Expr::Int(_) | Expr::String(_)) =>
                            {
                                Some(&expression[key])
                            }
                            _ => None,
                        }
                    }));
                }
            }
        }
        self.parts.iter().any(|part| part.name == PartName::Provisioners)
            && keys.iter().any(|key| key.is_none() || *key != keys[0])
    }

    fn connection(
        &mut self,
        parent: &Block,
        is_meta: impl Fn(&Item) -> bool,
        sites: &mut Sites,
    ) -> Option<Connection> {
        let value = parent.body.items.iter().find_map(|item| match item {
            Item::Attribute(value) if value.name.text == "connection" && is_meta(item) => Some(value),
            _ => None,
        });
        let block = self.reader.single(parent, "connection");
        if let Some(value) = value {
            let span = value.name.span;
            let what = "`connection` from a value";
            self.reader.report(Problem::extension(Code::ConnectionFromValue, span, what));
            let twice = |block: &Block| {
                Problem::duplicate(Code::DuplicateBlock, block.header(), span, "`connection`")
            };
            self.reader.problems.extend(block.map(twice));
            return Some(Connection::Value(sites.formula(value)));
        }
        let block = block?;
        let site = sites.block(block);
        let inherit = block.body.attribute("inherit").map(|inherit| {
            let what = "`inherit` in a connection";
            self.reader.report(Problem::extension(Code::InheritedConnection, inherit.name.span, what));
            let target = inherit.expression.unwrapped(inherit.expression.root());
            let address = Address::read(&inherit.expression, target)
                .filter(|_| !matches!(inherit.expression[target], Expr::String(_)));
            let named = address.as_ref().and_then(Address::symbol);
            if !named.is_some_and(|(symbol, rest)| symbol.is_managed() && rest.is_empty()) {
                let summary = "`inherit` takes the address of a resource instance";
                self.fail(Problem::new(Code::InvalidAddress, inherit.map.whole(), summary));
            }
            sites.formula(inherit)
        });
        let items = block.body.items.iter().filter(|item| item.is_block() || item.name().text != "inherit");
        Some(Connection::Block { site, inherit, arguments: self.flat_arguments(block, items, sites) })
    }

    fn provisioner(&mut self, block: &Block, sites: &mut Sites) -> Option<Provisioner> {
        self.reader.has_labels(block, &["type"]).then_some(())?;
        let mut chooses = |name, words: [&'static str; 2]| {
            let choice = |word: &Attribute| self.reader.keyword(word, word.expression.root(), &words);
            block.body.attribute(name).and_then(choice) == Some(words[1])
        };
        let on_destroy = chooses("when", ["create", "destroy"]);
        let continues_on_failure = chooses("on_failure", ["fail", "continue"]);
        let dialect = self.reader.dialect;
        let items = self.own_items(block, |item| BodyKind::Provisioner.takes(dialect, item));
        Some(Provisioner::Block {
            site: sites.block(block),
            kind: block.labels[0].text.clone(),
            on_destroy,
            continues_on_failure,
            arguments: self.flat_arguments(block, items.into_iter(), sites),
            connection: self.connection(block, |_| true, sites),
        })
    }

    /// The arguments of a block that takes no nested blocks, sorted by name.
    fn flat_arguments<'b>(
        &mut self,
        parent: &Block,
        items: impl Iterator<Item = &'b Item>,
        sites: &mut Sites,
    ) -> Vec<(Name, Formula)> {
        let mut arguments = Vec::new();
        for item in items {
            match item {
                Item::Attribute(argument) => {
                    arguments.push((argument.name.text.clone(), sites.formula(argument)))
                }
                Item::Block(block) => {
                    let owner = format!("a `{}` block", parent.kind.text);
                    self.reader.report(unknown_field(&owner, &block.kind.text, block.kind.span, true));
                }
            }
        }
        arguments.sort_by(|a, b| a.0.cmp(&b.0));
        arguments
    }
}
