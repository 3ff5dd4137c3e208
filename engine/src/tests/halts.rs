//! What the host is asked, and what its answers do.

use tflive_syntax::{Code, Expr};

use super::*;
use crate::{evaluate_constant, evaluate_steps};

const CATCHERS: [&str; 5] = ["try(@, 1)", "can(@)", "true ? 1 : @", "unknown ? 1 : @", "false && @"];

#[test]
fn a_mistake_can_be_caught() {
    for form in CATCHERS {
        assert!(run(&form.replace('@', "map.z")).is_ok(), "{form}");
    }
}

#[test]
fn a_failure_is_never_caught() {
    for form in CATCHERS {
        assert_eq!(run(&form.replace('@', "failed")), Err(Halt::Failed), "{form}");
    }
}

#[test]
fn a_failure_causes_no_error_but_hides_none() {
    assert_eq!(run(r#"[for x in failed.a : x][0] + length("${failed}")"#), Err(Halt::Failed));
    assert_eq!(codes("[failed, map.z]"), [Code::UnsupportedAttribute]);
}

#[test]
fn poison_stops_everything_at_once() {
    for form in CATCHERS {
        let mut host = Fixture::default();
        assert_eq!(host.run(&format!("[map.z, {}, secret]", form.replace('@', "cycle"))), Err(Halt::Poison));
        assert_eq!(host.reads.last().unwrap(), "cycle", "{form}");
    }
}

#[test]
fn a_limit_is_never_caught() {
    for form in CATCHERS {
        assert_eq!(codes(&form.replace('@', "beyond")), [Code::Limit], "{form}");
        assert_eq!(codes(&form.replace('@', "1e999999999 > 0")), [Code::Limit], "{form}");
    }
}

#[test]
fn independent_mistakes_are_each_reported_once() {
    assert_eq!(codes(r#"[1 + "a", map.a.b[5]]"#), [Code::TypeMismatch, Code::InvalidIndex]);
    assert_eq!(codes("[for x in range(100) : x.a]"), [Code::UnsupportedAttribute]);
    assert_eq!(codes("upper(map.z)[0].b + 1"), [Code::UnsupportedAttribute]);
}

#[test]
fn a_reference_carries_its_whole_chain() {
    let mut host = Fixture::default();
    host.run(r#"[("${map.a}")["b"][0 + 1], map[*].a.b[0], [for map in [{ z = 1 }] : map.z]]"#).unwrap();
    assert_eq!(host.reads, [r#"map.a["b"][1]"#, "map[*.a.b[0]]"]);
}

#[test]
fn steps_are_evaluated_without_reading_the_root() {
    let mut host = Fixture::default();
    let chain = parse("cycle.a[map.a.b[1]]");
    let (root, _, steps) = evaluate_steps(&chain, chain.root(), &mut host).unwrap().unwrap();
    assert_eq!(format!("{root}{}", spell(&steps)), "cycle.a[2]");
    let other = parse("[1][0]");
    assert_eq!(evaluate_steps(&other, other.root(), &mut host), Ok(None));
}

#[test]
fn lookup_reads_one_member_when_the_host_wants_it() {
    let mut host = Fixture { by_member: true, ..Fixture::default() };
    let found = host.run(r#"[lookup(map.a, "b", 0), lookup(map, "z", 3), lookup(map, untyped, 0)]"#).unwrap();
    assert_eq!(line(&found), "[[1, 2], 3, (unknown)]");
    assert_eq!(host.reads, [r#"map.a["b"]"#, r#"map["z"]"#, "untyped", "map"]);
    for source in [r#"lookup(map["z"], "b", 0)"#, r#"lookup(map.a.b[0], "b", 0)"#] {
        assert!(matches!(host.run(source), Err(Halt::Errors(_))), "{source}");
    }
}

#[test]
fn a_provider_function_is_deferred() {
    let mut host = Fixture::default();
    let result = host.run("provider::aws::arn_parse([secret]).account").unwrap();
    assert!(!result.is_known() && result.has_marks());
    assert_eq!(host.deferred, ["provider::aws::arn_parse"]);
    assert_eq!(codes("provider::terraform::other(1)"), [Code::UndeclaredFunction]);
}

#[test]
fn nameof_asks_the_host_and_reads_nothing() {
    let mut host = Fixture { block_name: Some("site".into()), ..Fixture::default() };
    assert_eq!(host.run("nameof(self)"), Ok(Value::string("site")));
    assert!(host.run("nameof(map)").is_err() && host.run("[for self in [1] : nameof(self)]").is_err());
    assert!(host.reads.is_empty());
    assert_eq!(codes("nameof(self)"), [Code::FunctionFailed]);
}

#[test]
fn a_constant_has_no_references_or_calls() {
    let constant = |source| {
        let expression = parse(source);
        evaluate_constant(&expression, expression.root())
            .map(|value| line(&value))
            .map_err(|errors| errors[0].code)
    };
    assert_eq!(constant("[for x in [1] : x + 1]"), Ok("[2]".into()));
    assert_eq!(constant("var.a"), Err(Code::NotConstant));
    assert_eq!(constant("abs(1)"), Err(Code::NotConstant));
}

fn observations(source: &str, is_wanted: fn(&Expr) -> bool) -> Vec<String> {
    let expression = parse(source);
    let observed = expression.nodes().find(|(_, node)| is_wanted(node)).map(|(id, _)| id);
    let mut host = Fixture { observed, ..Fixture::default() };
    assert_eq!(evaluate(&expression, expression.root(), &mut host), run(source));
    host.observations
}

#[test]
fn any_node_can_be_observed() {
    let binary = |node: &Expr| matches!(node, Expr::Binary { .. });
    assert_eq!(observations("[for x in [1, 2] : x + 1 + 10]", binary), ["2", "3"]);
    assert_eq!(observations("[for x in sensitive([1]) : x + 1]", binary), ["(sensitive value)"]);
    assert_eq!(observations("map.a.b[0]", |node| matches!(node, Expr::Attribute { .. })), ["{ b = [1, 2] }"]);
    assert_eq!(observations("[1, 2][0]", |node| matches!(node, Expr::Tuple(_))), ["[1, 2]"]);
}
