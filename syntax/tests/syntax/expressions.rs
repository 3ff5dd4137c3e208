use tflive_syntax::{Expr, is_identifier, is_incomplete, parse_expression};

use crate::print::{standalone, table, value};

#[test]
fn operators_follow_precedence() {
    table(
        value,
        &[
            ("a || b && c == d < e + f * g", "(Or a (And b (Equal c (Less d (Add e (Multiply f g))))))"),
            ("a - b - c / d % e", "(Subtract (Subtract a b) (Modulo (Divide c d) e))"),
            ("a != b >= c <= d > e", "(NotEqual a (Greater (LessOrEqual (GreaterOrEqual b c) d) e))"),
            ("a ? b ? 1 : 2 : c ? 3 : 4", "(if a (if b 1 2) (if c 3 4))"),
            ("-a.b", "(Negate a.b)"),
            ("a - -1", "(Subtract a (Negate 1))"),
            ("!!a[0]", "(Not (Not a[0]))"),
            ("a-b", "a-b"),
            ("1-2", "(Subtract 1 2)"),
        ],
    );
}

#[test]
fn numbers_keep_their_digits() {
    table(
        value,
        &[
            ("9223372036854775807", "9223372036854775807"),
            ("18446744073709551617", "#18446744073709551617"),
            ("0.10000000000000000001", "#0.10000000000000000001"),
            ("1e-400", "#1e-400"),
            ("1e400", "#1e400"),
            ("-0", "(Negate 0)"),
            ("1.e2", "#1.e2"),
            ("007", "7"),
            ("a.00", "a[0]"),
            ("f(1...)", "f(1...)"),
            ("1.2.3", "this is not a valid number"),
            ("1e2e3", "this is not a valid number"),
        ],
    );
}

#[test]
fn names_and_calls() {
    table(
        value,
        &[
            ("provider::aws::arn_parse(a, b,)", "provider::aws::arn_parse(a b)"),
            ("provider :: aws /* : */ :: f ()", "provider::aws::f()"),
            ("a.true.for.null", "a.true.for.null"),
            ("[for for in in : if if if]", "(for for in if if)"),
            ("[format(a), for_each]", "[format(a) for_each]"),
            ("größe.e\u{301}", "größe.\u{e9}"),
            ("{for k, v in m : k => v... if c}", "(for k,v m k v c grouped)"),
        ],
    );
}

#[test]
fn splats_take_the_right_steps() {
    table(
        value,
        &[
            ("x.*.b.0", "(splat x @.b[0])"),
            ("x[*].b[0]", "(splat x @.b[0])"),
            ("x.*.b[0].c", "(splat x @.b)[0].c"),
            ("x[*].b[*].c", "(splat x (splat @.b @.c))"),
            ("x.*.b[*].c", "(splat (splat x @.b) @.c)"),
            ("x[*].b.*.c[0]", "(splat x (splat @.b @.c)[0])"),
            ("x[ * ]", "(splat x @)"),
            ("x.0.a", "x[0].a"),
        ],
    );
}

#[test]
fn line_breaks_count_only_outside_brackets_and_in_objects() {
    table(
        value,
        &[
            ("{for x in l : x => c\n? 1 : 2}", "(for x l x (if c 1 2))"),
            ("[for x in a\n.b : x]", "(for x a.b x)"),
            ("(!\na)", "((Not a))"),
            ("(-\n1)", "((Negate 1))"),
            ("[for\r\nx in a : x]", "(for x a x)"),
            ("{\nx = f(1)\n-1 = 2\n}", "{'x' f(1) (Negate 1) 2}"),
            ("{\nx = f(1) > 0 ? v : v\n(k) = 2\n}", "{'x' (if (Greater f(1) 0) v v) (k) 2}"),
            ("[1, # a\rb\n2 /* c\n */]", "[1 2]"),
            ("a.\nb", "expected an attribute name after `.`, found nothing more"),
            ("f(1)\n+ 2", "expected an argument or a block, found `+`"),
            ("[1]\n[0]", "expected an argument or a block, found `[`"),
            ("({a =\n1})", "expected an expression, found the end of the line"),
        ],
    );
}

#[test]
fn object_keys() {
    table(
        value,
        &[
            ("{a=1, a=2}", "{'a' 1 'a' 2}"),
            ("{(k)=1, (k)=2}", "{(k) 1 (k) 2}"),
            ("{true=1, null: 2, 3=4, a.b=5}", "{'true' 1 'null' 2 3 4 a.b 5}"),
            ("{c ? a : b : 1}", "{(if c a b) 1}"),
            ("{a=1, for=2}", "{'a' 1 'for' 2}"),
            ("{for=1}", "expected a name after `for`, found `=`"),
        ],
    );
}

#[test]
fn a_constant_key_finds_its_last_item() {
    let tree = parse_expression(r#"{b = 1, (k) = 2, "a" = 3, b = 4, "${k}" = 5}"#).unwrap().expression;
    let Expr::Object(object) = &tree[tree.root()] else { panic!("not an object") };
    let find = |key| object.constant_item(&tree, key).map(|item| tree[item.value].clone());
    assert_eq!([find("a"), find("b"), find("k")], [Some(Expr::Int(3)), Some(Expr::Int(4)), None]);
    assert_eq!((&*object.constant, &*object.computed), (&[2, 3][..], &[1, 4][..]));
}

#[test]
fn mistakes_are_named() {
    table(
        value,
        &[
            ("a.0.1", "indexes in a row need brackets, as in `[0][1]`"),
            ("a.*.*.b", "one `.*` cannot follow another; write `[*]`"),
            ("a & b", "expected a new line after the argument, found `&`"),
            ("a ? b", "expected `:` and the conditional's other result, found nothing more"),
            ("'secret'", "expected an expression, found a single quote (strings take double quotes)"),
            ("[1 \"secret\"]", "expected `,` or `]`, found a string"),
            ("{a = 1 secret = 2}", "expected `,`, a new line or `}`, found a name"),
            ("\u{a0}1", "expected an expression, found the character U+00A0"),
            ("f(1", "this `(` is never closed"),
            ("1 /* a", "this comment is never closed"),
            ("()", "expected an expression in these brackets"),
            ("a[]", "expected an expression in these brackets"),
            ("(1, 2)", "only the arguments of a function can be separated by `,` here"),
            ("(a...)", "`...` can only follow a function's last argument, or the value in `{ for }`"),
            (
                "[for a in b : a => a]",
                "expected the form `[for x in xs : value]` or `{ for x in xs : key => value }`",
            ),
            (
                "{for a in b : a}",
                "expected the form `[for x in xs : value]` or `{ for x in xs : key => value }`",
            ),
        ],
    );
}

#[test]
fn an_expression_alone_may_span_lines() {
    table(
        |text| standalone(text, parse_expression(text)),
        &[
            ("\u{feff}\n1 +\r\n 2 # sum\n", "(Add 1 2)"),
            ("<<E\na\nE", "'a⏎'"),
            ("1 two", "syntax at `two`"),
            ("", "syntax at ``"),
        ],
    );
}

#[test]
fn every_node_has_its_place() {
    let text = r#"!f( a . b )[0].c[*].d - "é${x}" ? [1] : {for k in m : k => (2)}"#;
    let parsed = parse_expression(text).unwrap();
    let spans = parsed.expression.nodes().map(|(id, _)| parsed.map.span(id));
    let places: Vec<_> = spans.map(|span| &text[span.start as usize..span.end as usize]).collect();
    assert_eq!(
        places.join("¦"),
        r#"a¦a . b¦0¦x¦é¦"é${x}"¦1¦[1]¦m¦k¦2¦f( a . b )¦f( a . b )[0]¦f( a . b )[0].c¦[*]¦[*].d¦"#.to_owned()
            + r#"f( a . b )[0].c[*].d¦!f( a . b )[0].c[*].d¦!f( a . b )[0].c[*].d - "é${x}"¦(2)¦"#
            + "{for k in m : k => (2)}¦"
            + text
    );
}

#[test]
fn layout_does_not_change_the_tree() {
    let tree = |text| parse_expression(text).unwrap().expression;
    assert_eq!(tree("f(a.b,{c=1})+2"), tree("f(\n  a .b, # why\n  { \"c\" : 1, },\n) + 2"));
    assert_ne!(tree("0.1"), tree("0.10000000000000000001"));
}

#[test]
fn identifiers() {
    assert_eq!(["a", "_", "a-1", "größe"].map(is_identifier), [true; 4]);
    assert_eq!(["", "1a", "-a", "a.b", "a b", "\u{301}a"].map(is_identifier), [false; 6]);
}

#[test]
fn input_is_incomplete_while_more_lines_could_close_it() {
    assert_eq!(["[1,\n", "f({", "<<E", "<<E\na\n", "\"${\n", "/* a", "1\n("].map(is_incomplete), [true; 7]);
    assert_eq!(
        ["", "[1]\n", "<<E\na\nE", "\"(\"", "1 # (", "(]", "\"a\n", "}"].map(is_incomplete),
        [false; 8]
    );
}
