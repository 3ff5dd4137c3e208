//! The nodes of one attribute's value, and how they are stored.
//!
//! Invariant: an `Expression` holds no offset, so a moved or reformatted attribute lowers to an equal value.
//!
//! An expression with a large object is kept in pages, which its later versions share. The members of such an object
//! leave room in their pages, so that an edit of one renumbers no other. Some ids then name no node.

use std::ops::{Index, Range};
use std::sync::Arc;

use crate::{Expr, Object, ObjectItem};

/// The ids of one page.
pub(crate) const PAGE_LENGTH: usize = 512;

/// Names a node. Children come before their parents, and the members of a constructor are in source order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExprId(pub(crate) u32);

impl ExprId {
    /// The first node of any expression. It has no children.
    pub const FIRST: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn page(self) -> usize {
        self.index() / PAGE_LENGTH
    }
}

/// A tree of nodes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression(pub(crate) Storage);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Storage {
    Whole(Arc<[Expr]>),
    Paged(Arc<Vec<Arc<Page>>>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Page {
    pub nodes: Vec<Expr>,
    /// It has nothing but literals and constructors.
    is_data: bool,
}

impl Page {
    pub fn new(nodes: Vec<Expr>) -> Arc<Self> {
        use Expr::{Bool, Int, Null, Number, Object, String, Tuple, Unary};
        let is_data = |node: &Expr| {
            matches!(
                node,
                Null | Bool(_) | Int(_) | Number(_) | String(_) | Tuple(_) | Object(_) | Unary { .. }
            )
        };
        Arc::new(Self { is_data: nodes.iter().all(is_data), nodes })
    }
}

impl Expression {
    pub fn root(&self) -> ExprId {
        let end = match &self.0 {
            Storage::Whole(nodes) => nodes.len(),
            Storage::Paged(pages) => (pages.len() - 1) * PAGE_LENGTH + pages[pages.len() - 1].nodes.len(),
        };
        ExprId(end as u32 - 1)
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = (ExprId, &Expr)> {
        self.nodes_in(|_| true)
    }

    /// All that are neither literals nor constructors, and some that are.
    pub fn computed_nodes(&self) -> impl Iterator<Item = (ExprId, &Expr)> {
        self.nodes_in(|page| !page.is_data)
    }

    fn nodes_in(
        &self,
        is_wanted: impl Fn(&Page) -> bool,
    ) -> impl DoubleEndedIterator<Item = (ExprId, &Expr)> {
        let whole = if let Storage::Whole(nodes) = &self.0 { Some((0, &nodes[..])) } else { None };
        let pages = self.pages().iter().enumerate().filter(move |(_, page)| is_wanted(page));
        let pieces =
            whole.into_iter().chain(pages.map(|(number, page)| (number * PAGE_LENGTH, &page.nodes[..])));
        pieces.flat_map(|(first, nodes)| {
            nodes.iter().enumerate().map(move |(index, node)| (ExprId((first + index) as u32), node))
        })
    }

    pub(crate) fn pages(&self) -> &[Arc<Page>] {
        match &self.0 {
            Storage::Whole(_) => &[],
            Storage::Paged(pages) => pages,
        }
    }

    pub fn is_paged(&self) -> bool {
        !self.pages().is_empty()
    }

    /// The pages that hold an item of an object, and perhaps one before them.
    fn pages_of(object: &Object, position: usize) -> Range<usize> {
        let before = position.checked_sub(1).map_or(ExprId::FIRST, |before| object.items[before].value);
        before.page()..object.items[position].value.page() + 1
    }

    /// All items of an object that may name or call something, and some that do not.
    pub fn computed_items<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = ObjectItem> {
        let is_data = |position| {
            self.pages()
                .get(Self::pages_of(object, position))
                .is_some_and(|pages| pages.iter().all(|page| page.is_data))
        };
        (0..object.items.len())
            .filter(move |position| !is_data(*position))
            .map(|position| object.items[position])
    }

    /// For each item of an object, whether it is only data that an earlier version of this expression has at the same ids.
    pub fn unchanged_data(&self, earlier: &Self, object: &Object) -> Vec<bool> {
        let pairs = self.pages().iter().zip(earlier.pages());
        let is_kept: Vec<_> = pairs.map(|(own, other)| own.is_data && Arc::ptr_eq(own, other)).collect();
        let is_unchanged = |position| {
            is_kept.get(Self::pages_of(object, position)).is_some_and(|pages| !pages.contains(&false))
        };
        (0..object.items.len()).map(is_unchanged).collect()
    }

    /// Whether it holds text that did not parse, which is reported with its file.
    pub fn is_broken(&self) -> bool {
        self.computed_nodes().any(|(_, node)| matches!(node, Expr::Invalid))
    }

    /// The nodes above one, innermost first, each with its child on the way.
    pub fn ancestors(&self, id: ExprId) -> impl Iterator<Item = (ExprId, ExprId)> {
        let mut child = id;
        self.nodes().skip_while(move |(other, _)| *other <= id).filter_map(move |(parent, node)| {
            let below = node.children().find(|known| *known == child)?;
            child = parent;
            Some((parent, below))
        })
    }

    /// Looks through parentheses and `"${...}"` wrappers.
    pub fn unwrapped(&self, mut id: ExprId) -> ExprId {
        while let Expr::Parenthesized(inner) | Expr::Interpolation(inner) = self[id] {
            id = inner;
        }
        id
    }
}

impl Index<ExprId> for Expression {
    type Output = Expr;

    #[inline]
    fn index(&self, id: ExprId) -> &Expr {
        match &self.0 {
            Storage::Whole(nodes) => &nodes[id.index()],
            Storage::Paged(pages) => &pages[id.page()].nodes[id.index() % PAGE_LENGTH],
        }
    }
}
