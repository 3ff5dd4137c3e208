//! Written values, as trees of members.

use tflive_config::PartName;
use tflive_syntax::{Block, Item, Name, Span};

use crate::source::{Dynamic, Term, Unit};

/// What one step of a reference may pick.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Name(Name),
    /// A key that depends on a variable or an instance, with the names that it can be if those are known.
    Computed(Option<Vec<Name>>),
    Splat,
}

impl Key {
    pub fn may_be(&self, name: &str) -> bool {
        match self {
            Self::Name(own) => own == name,
            Self::Computed(Some(names)) => names.iter().any(|own| own == name),
            Self::Computed(None) | Self::Splat => true,
        }
    }
}

/// A name for what a path leads to.
pub fn labelled(label: &str, path: &[Key]) -> String {
    path.iter().fold(label.to_owned(), |label, key| match key {
        Key::Name(name) => format!("{label}_{name}"),
        Key::Computed(_) => label + "_any",
        Key::Splat => label + "_each",
    })
}

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Term(Term<'a>),
    /// The arguments of a resource or of a nested block.
    Body(&'a Block),
    /// The nested blocks of one type: the block that they are in, and the first of them.
    Blocks(&'a Block, &'a Block),
}

/// A piece of a block's text that can be moved into a local.
#[derive(Clone)]
pub struct Site<'u, 'a> {
    pub unit: &'u Unit<'a>,
    pub node: Node<'a>,
    /// What to name a local that holds it.
    pub label: String,
}

fn type_of(block: &Block) -> &Name {
    Dynamic::of(block).map_or(&block.kind.text, |_| &block.labels[0].text)
}

impl<'u, 'a> Site<'u, 'a> {
    pub fn new(unit: &'u Unit<'a>, node: Node<'a>) -> Self {
        Self { unit, node, label: unit.symbol().name().to_string() }
    }

    pub fn inner(&self, key: &str, node: Node<'a>) -> Self {
        Self { unit: self.unit, node, label: format!("{}_{key}", self.label) }
    }

    /// A span that tells it from other sites, and which instances and iterations it belongs to.
    pub fn span(&self) -> Span {
        match self.node {
            Node::Term(term) => term.span(),
            Node::Body(block) => block.header(),
            Node::Blocks(_, first) => Span { end: first.kind.span.start + 1, ..first.kind.span },
        }
    }

    /// The blocks of a `Node::Blocks`.
    pub fn blocks(&self) -> Vec<&'a Block> {
        let Node::Blocks(parent, first) = self.node else { return Vec::new() };
        parent.body.blocks().map(|block| &**block).filter(|block| type_of(block) == type_of(first)).collect()
    }

    /// The arguments and types of nested block of a `Node::Body`.
    pub fn fields(&self) -> Vec<(&'a Name, Self)> {
        let Node::Body(block) = self.node else { return Vec::new() };
        let mut fields: Vec<(&Name, Self)> = Vec::new();
        for item in &block.body.items {
            let (name, node) = match item {
                Item::Attribute(attribute) => (&attribute.name.text, Node::Term(attribute.into())),
                Item::Block(inner) => (type_of(inner), Node::Blocks(block, inner)),
            };
            let is_meta = block.span == self.unit.block.span
                && self.unit.declaration.part(&PartName::Argument(name.clone())).is_none();
            if !is_meta && fields.iter().all(|(known, _)| *known != name) {
                fields.push((name, self.inner(name, node)));
            }
        }
        fields
    }

    /// The member that a key picks, whatever the variables are.
    pub fn member(&self, key: &Key) -> Option<Self> {
        let Key::Name(key) = key else { return None };
        match self.node {
            Node::Term(term) => Some(self.inner(key, Node::Term(term.member(key)?))),
            Node::Body(_) => self.fields().into_iter().find(|(name, _)| *name == key).map(|(_, field)| field),
            Node::Blocks(..) => {
                let blocks =
                    Some(self.blocks()).filter(|all| all.iter().all(|block| Dynamic::of(block).is_none()))?;
                Some(self.inner(key, Node::Body(blocks.get(key.parse::<usize>().ok()?)?)))
            }
        }
    }
}
