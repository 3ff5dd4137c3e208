//! What recordings of Terraform cannot show: open objects, limits and the words of errors.

use tflive_syntax::{Code, ExprId, Name, parse_expression};

use crate::functions::CallError;
use crate::limits::{Budget, MAX_WORK};
use crate::{Dialect, Error, Halt, Host, Limit, Step, Type, Value, evaluate, function, functions, traverse};

/// Two resources without a schema, `a` and `b`, and some large values.
struct Symbols;

impl Host for Symbols {
    fn reference(&mut self, root: &Name, _: ExprId, steps: &[Step]) -> Result<Value, Halt> {
        let doubled =
            |value, times| (0..times).fold(value, |half: Value, _| Value::tuple([half.clone(), half]));
        let value = match root.as_str() {
            "a" | "b" => Value::open([("name".into(), Value::string(root)), ("unset".into(), Value::null())]),
            "many" => Value::list(Type::Number, (0..20_000usize).map(Value::from)),
            "heavy" => Value::tuple([doubled(Value::string("x".repeat(1 << 20)), 8)]),
            "hollow" => doubled(Value::tuple([]), 10),
            _ => panic!("no symbol is named {root}"),
        };
        Ok(traverse(&value, steps)?)
    }
}

fn run(text: &str) -> Result<Value, Halt> {
    let expression = parse_expression(text).unwrap().expression;
    evaluate(&expression, expression.root(), &mut Symbols)
}

fn value(text: &str) -> Value {
    run(text).unwrap_or_else(|halt| panic!("{text}: {halt:?}"))
}

fn error(text: &str) -> Error {
    match run(text) {
        Err(Halt::Errors(mut errors)) => errors.remove(0),
        other => panic!("{text}: expected an error, got {:?}", other.map(|value| value.noun())),
    }
}

#[test]
fn open_objects_pass_through_functions_that_only_move_them() {
    for text in [
        "values({ x = b, y = a })[1]",
        "lookup({ x = a }, \"x\", null)",
        "lookup(tomap({ x = b }), \"y\", a)",
        "element([b, a], 3)",
        "concat([b], [a])[1]",
        "concat(tolist([b]), tolist([a]))[1]",
        "concat(tolist([{ name = 1 }]), tolist([a]))[1]",
        "flatten([[b], [[a]]])[1]",
        "merge({ x = b }, { x = a }).x",
        "merge(null, {}, a)",
        "coalesce(null, a, b)",
        "coalesce([a], [])[0]",
        "coalescelist([], [a])[0]",
        "one([a])",
        "reverse([a, b])[1]",
        "slice([b, a], 1, 2)[0]",
        "chunklist([b, a], 1)[1][0]",
        "zipmap([\"x\"], [a]).x",
        "setproduct([a, b], [1, 2])[1][0]",
        "nonsensitive(sensitive(a))",
        "ephemeralasnull(a)",
    ] {
        assert_eq!(value(text), value("a"), "{text}");
    }
}

#[test]
fn what_is_written_in_an_open_object_stays_known() {
    for text in [
        "lookup(a, \"name\", \"default\")",
        "merge({ name = 1 }, a).name",
        "merge(b, a).name",
        "merge(b, { extra = \"a\" }).extra",
        "convert(a, object({ name = string, id = string })).name",
        "keys({ a = b })[0]",
    ] {
        assert_eq!(value(text), Value::string("a"), "{text}");
    }
    assert_eq!(value("length([a, b]) == 2 && !issensitive(a) && !contains([a], \"a\")"), true.into());
}

#[test]
fn what_depends_on_the_rest_of_an_open_object_is_unknown() {
    for text in [
        "keys(a)",
        "values(a)",
        "length(a)",
        "tomap(a)",
        "lookup(a, \"id\", \"default\")",
        "lookup(a, \"unset\", \"default\")",
        "lookup(a, \"id\")",
        "merge({ id = 1 }, a).id",
        "length(merge(a, { extra = 1 }))",
        "contains([a], b)",
        "contains([{ x = a }], { x = a })",
        "index([[a], [b]], [b])",
        "distinct([a, b])",
        "length(toset([a, b]))",
        "setunion([a], [b])",
        "setsubtract([a], [b])",
        "setproduct([a, b], toset([1]))",
        "matchkeys([1], [\"x\"], [a.id])",
        "flatten([sensitive(a.ids), [1]])",
    ] {
        assert!(!value(text).is_known(), "{text}");
    }
}

#[test]
fn a_type_error_that_a_schema_could_cure_gives_unknown() {
    for text in [
        "lookup([a], \"name\", null)",
        "keys([a])",
        "values([a])",
        "tomap([a])",
        "merge({ x = 1 }, [a])",
        "setproduct([a, { name = \"c\" }], [1])",
        "setproduct([a.ids, [1]], [1])",
        "setunion([a.tags], [{ x = 1 }])",
    ] {
        assert!(!value(text).is_known(), "{text}");
    }
    for text in ["keys([a, b])", "sum([a])", "concat([a], 1)", "one([a, b])"] {
        assert_eq!(error(text).code, Code::InvalidArgument, "{text}");
    }
}

#[test]
fn a_key_that_an_open_object_may_override_stays_sensitive() {
    assert!(value("merge({ password = sensitive(1) }, a).password").has_marks());
}

#[test]
fn runaway_results_end_at_a_limit_that_try_does_not_catch() {
    for (text, limit) in [
        ("setproduct(many, many)", Limit::Weight),
        ("setproduct(many, many, many, many, many)", Limit::Weight),
        ("setproduct(heavy, [1, 2])", Limit::Weight),
        ("concat(heavy, heavy)", Limit::Weight),
        ("parseint(join(\"\", many), 10)", Limit::Exponent),
    ] {
        let error = error(&format!("try({text}, null)"));
        assert_eq!((error.code, error.summary), (Code::Limit, limit.to_string()), "{text}");
    }
}

#[test]
fn work_deep_inside_an_argument_counts() {
    for name in ["flatten", "distinct", "setunion"] {
        let mut budget = Budget::default();
        budget.spend(MAX_WORK - 100, &mut Symbols).unwrap();
        let builtin = function(name, Dialect::Terraform).unwrap();
        let result =
            builtin.call(&mut [value("hollow")], &mut Symbols, &mut budget, crate::eval::evaluate_template);
        assert_eq!(result.err(), Some(CallError::Limit(Limit::Work)), "{name}");
    }
}

#[test]
fn large_collections_stay_within_the_limits() {
    for text in [
        "length(distinct(concat(many, many))) == 20000",
        "length(setsubtract(many, slice(many, 1, 20000))) == 1",
        "length(setintersection(many, reverse(many))) == 20000",
        "length(matchkeys(many, many, many)) == 20000",
        "length(setproduct(many, many, many, many, [])) == 0",
        "alltrue([for list in [many] : alltrue([for i in list : element(list, i) < length(list)])])",
    ] {
        assert_eq!(value(text), true.into(), "{text}");
    }
}

#[test]
fn errors_name_a_missing_key_unless_it_may_be_sensitive() {
    assert_eq!(
        error("lookup({ region = 1 }, \"regoin\")").summary,
        "invalid `key` for `lookup`: there is no key \"regoin\" (did you mean \"region\"?), and no default"
    );
    for text in [
        "lookup({}, sensitive(\"hush\"))",
        "lookup(sensitive({ hush = 1 }), \"hosh\")",
        "parseint(sensitive(\"hush\"), 10)",
        "transpose(sensitive({ hush = null }))",
        "convert([sensitive({ hush = [] })], list(map(string)))",
    ] {
        assert!(!error(text).summary.contains("hush"), "{text}");
    }
}

#[test]
fn removed_functions_give_advice_but_are_not_offered() {
    assert!(error("list(1)").summary.contains("tolist"));
    assert!(error("map(\"a\", 1)").summary.contains("tomap"));
    assert!(functions(Dialect::Terraform).all(|builtin| !matches!(builtin.name, "list" | "map")));
}
