//! Parses a mask with hcl-edit and lowers its tree. No other module knows hcl-edit.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use hcl_edit::expr::{self as hcl, TraversalOperator as Step};
use hcl_edit::{Decorated, Span as Spanned};
use rustc_hash::FxHashMap;

use crate::parser::{Newlines, Parser, Result};
use crate::{BinaryOperator, Call, Expr, ExprId, For, Name, SyntaxError, UnaryOperator};

/// How many trees a thread keeps, and the length of the longest mask that it keeps one for.
const KEPT_TREES: usize = 512;
const KEPT_MASK_BYTES: usize = 32;

/// Most masks are one of a few, such as `a(a,a)` and `a?a:a`, so each thread parses those once.
fn parse(mask: &[u8]) -> std::result::Result<Rc<hcl::Expression>, hcl_edit::parser::Error> {
    thread_local! {
        static TREES: RefCell<FxHashMap<Box<[u8]>, Rc<hcl::Expression>>> = RefCell::default();
    }
    TREES.with_borrow_mut(|trees| {
        if let Some(tree) = trees.get(mask) {
            return Ok(tree.clone());
        }
        let tree = Rc::new(hcl_edit::parser::parse_expr(&String::from_utf8_lossy(mask))?);
        if mask.len() <= KEPT_MASK_BYTES {
            if trees.len() == KEPT_TREES {
                trees.clear();
            }
            trees.insert(mask.into(), tree.clone());
        }
        Ok(tree)
    })
}

impl Parser<'_> {
    /// Lowers the mask from `start` on.
    #[inline]
    pub fn lower_mask(&mut self, start: usize) -> Result<ExprId> {
        if let [only] = self.mask.origins[start..]
            && let Some(node) = only.node
        {
            return Ok(node);
        }
        self.lower_tree(start)
    }

    fn lower_tree(&mut self, start: usize) -> Result<ExprId> {
        let parsed = parse(&self.mask.text[start..]);
        let mut lowering = Lowering { parser: self, start };
        match parsed {
            Ok(tree) => lowering.expression(&tree),
            Err(error) => Err(lowering.rejected(&error)),
        }
    }
}

struct Lowering<'p, 'a> {
    parser: &'p mut Parser<'a>,
    /// Where in the mask hcl-edit's offsets count from.
    start: usize,
}

impl Lowering<'_, '_> {
    fn in_mask(&self, item: &impl Spanned) -> Range<usize> {
        let span = item.span().expect("hcl-edit gives a span to all that it parses");
        self.start + span.start..self.start + span.end
    }

    fn source(&self, item: &impl Spanned) -> Range<usize> {
        let (origins, span) = (&self.parser.mask.origins, self.in_mask(item));
        origins[span.start].start as usize..origins[span.end - 1].end as usize
    }

    fn name(&self, item: &impl Spanned) -> Name {
        self.parser.name(self.source(item))
    }

    /// The node that `item` ends with, which was lowered while masking.
    fn lowered(&self, item: &impl Spanned) -> ExprId {
        self.parser.mask.origins[self.in_mask(item).end - 1]
            .node
            .expect("operands are masked with their node")
    }

    fn expression(&mut self, tree: &hcl::Expression) -> Result<ExprId> {
        let node = match tree {
            hcl::Expression::Parenthesis(inner) => Expr::Parenthesized(self.expression(inner.inner())?),
            hcl::Expression::Traversal(traversal) => {
                let base = self.expression(&traversal.expr)?;
                return self.steps(base, &traversal.operators);
            }
            hcl::Expression::FuncCall(call) => Expr::Call(Box::new(Call {
                name: self.function_name(self.source(&call.name.name)),
                arguments: self.arguments(&call.args)?,
                expands: call.args.expand_final(),
            })),
            hcl::Expression::UnaryOp(operation) => Expr::Unary {
                operator: match *operation.operator {
                    hcl::UnaryOperator::Neg => UnaryOperator::Negate,
                    hcl::UnaryOperator::Not => UnaryOperator::Not,
                },
                operand: self.expression(&operation.expr)?,
            },
            hcl::Expression::BinaryOp(operation) => Expr::Binary {
                operator: binary_operator(*operation.operator),
                left: self.expression(&operation.lhs_expr)?,
                right: self.expression(&operation.rhs_expr)?,
            },
            hcl::Expression::Conditional(conditional) => Expr::Conditional {
                condition: self.expression(&conditional.cond_expr)?,
                then: self.expression(&conditional.true_expr)?,
                otherwise: self.expression(&conditional.false_expr)?,
            },
            hcl::Expression::ForExpr(each) => Expr::For(Box::new(For {
                key_symbol: each.intro.key_var.as_ref().map(|symbol| self.name(symbol)),
                value_symbol: self.name(&each.intro.value_var),
                collection: self.expression(&each.intro.collection_expr)?,
                key: each.key_expr.as_ref().map(|key| self.expression(key)).transpose()?,
                value: self.expression(&each.value_expr)?,
                groups: each.grouping,
                condition: each.cond.as_ref().map(|test| self.expression(&test.expr)).transpose()?,
            })),
            operand => return Ok(self.lowered(operand)),
        };
        let range = self.source(tree);
        Ok(self.parser.arena.push(node, range))
    }

    fn arguments(&mut self, arguments: &hcl::FuncArgs) -> Result<Box<[ExprId]>> {
        let mut nodes = Vec::with_capacity(arguments.len());
        for argument in arguments {
            nodes.push(self.expression(argument)?);
        }
        Ok(nodes.into())
    }

    /// Drops the blanks and comments that may surround a `::`.
    fn function_name(&self, range: Range<usize>) -> Name {
        let written = &self.parser.text[range];
        if written.bytes().all(|byte| byte != b':') {
            return written.into();
        }
        let mut parser = Parser::new(written, self.parser.chunk);
        let mut parts = Vec::new();
        while let Ok(part) = parser.identifier(Newlines::Ignored, "a name") {
            parts.push(&written[part]);
            parser.eat(Newlines::Ignored, "::");
        }
        parts.join("::").into()
    }

    fn steps(&mut self, mut base: ExprId, mut steps: &[Decorated<Step>]) -> Result<ExprId> {
        while let [step, rest @ ..] = steps {
            steps = rest;
            let source = self.source(step);
            let mut end = source.end;
            let node = match step.value() {
                Step::GetAttr(_) => Expr::Attribute { base, name: self.parser.name(source) },
                Step::Index(key) => Expr::Index { base, key: self.expression(key)? },
                Step::LegacyIndex(_) => Expr::Index { base, key: self.lowered(step) },
                Step::AttrSplat(_) | Step::FullSplat(_) => {
                    let inner;
                    (inner, steps) = rest.split_at(self.splat_length(step, rest)?);
                    let item = self.parser.arena.push(Expr::SplatItem, source);
                    let start = self.start;
                    let each = self.parser.nested(|parser| Lowering { parser, start }.steps(item, inner))?;
                    end = self.parser.arena.range(each).end;
                    Expr::Splat { base, each }
                }
            };
            let start = self.parser.arena.range(base).start;
            base = self.parser.arena.push(node, start..end);
        }
        Ok(base)
    }

    /// How many steps apply to each element: all after `[*]`, but only the dotted ones after `.*`.
    fn splat_length(&self, splat: &Step, rest: &[Decorated<Step>]) -> Result<usize> {
        if matches!(splat, Step::FullSplat(_)) {
            return Ok(rest.len());
        }
        let dotted =
            |step: &&Decorated<Step>| matches!(step.value(), Step::GetAttr(_) | Step::LegacyIndex(_));
        let length = rest.iter().take_while(dotted).count();
        match rest.get(length) {
            Some(step) if matches!(step.value(), Step::AttrSplat(_)) => {
                Err(self.parser.error("one `.*` cannot follow another; write `[*]`", self.source(step)))
            }
            _ => Ok(length),
        }
    }

    fn rejected(&self, error: &hcl_edit::parser::Error) -> SyntaxError {
        let mask = &self.parser.mask;
        let mut offset = (self.start + error.location().offset()).min(mask.text.len() - 1);
        offset += usize::from(mask.text[offset] == b' ');
        let origin = mask.origins[offset];
        let range = origin.start as usize..origin.end as usize;
        if ["nesting depth", "binary operation"].iter().any(|limit| error.message().contains(limit)) {
            return self.parser.too_nested(range);
        }
        // Masking has checked all else, so hcl-edit stopped at a separator or a closing bracket.
        let message = match mask.text[offset] {
            b',' => "only the arguments of a function can be separated by `,` here",
            b'.' => "`...` can only follow a function's last argument, or the value in `{ for }`",
            b')' | b']' if matches!(mask.text[..offset], [.., b'(' | b'[']) => {
                "expected an expression in these brackets"
            }
            _ => "expected the form `[for x in xs : value]` or `{ for x in xs : key => value }`",
        };
        self.parser.error(message, range)
    }
}

fn binary_operator(operator: hcl::BinaryOperator) -> BinaryOperator {
    match operator {
        hcl::BinaryOperator::Plus => BinaryOperator::Add,
        hcl::BinaryOperator::Minus => BinaryOperator::Subtract,
        hcl::BinaryOperator::Mul => BinaryOperator::Multiply,
        hcl::BinaryOperator::Div => BinaryOperator::Divide,
        hcl::BinaryOperator::Mod => BinaryOperator::Modulo,
        hcl::BinaryOperator::Eq => BinaryOperator::Equal,
        hcl::BinaryOperator::NotEq => BinaryOperator::NotEqual,
        hcl::BinaryOperator::Less => BinaryOperator::Less,
        hcl::BinaryOperator::LessEq => BinaryOperator::LessOrEqual,
        hcl::BinaryOperator::Greater => BinaryOperator::Greater,
        hcl::BinaryOperator::GreaterEq => BinaryOperator::GreaterOrEqual,
        hcl::BinaryOperator::And => BinaryOperator::And,
        hcl::BinaryOperator::Or => BinaryOperator::Or,
    }
}
