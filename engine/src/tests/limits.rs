//! Runaway expressions end in an error that names the limit.

use super::*;
use crate::eval::evaluate_template;
use crate::limits::{Budget, MAX_DEPTH, MAX_STRING_BYTES, MAX_WORK};
use crate::{JsonError, from_json};

/// Applies `step` to `x` again and again, as a chain of locals would.
fn repeated(step: &str, mut x: Value, times: usize) -> Result<Value, Limit> {
    let step = parse(step);
    for _ in 0..times {
        x = evaluate_template(&step, &[("x".into(), x)], &mut Fixture::default(), &mut Budget::default())?
            .unwrap();
    }
    Ok(x)
}

#[test]
fn a_value_cannot_keep_doubling() {
    for step in ["[x, x]", "{ a = x, b = x }", "[for i in [1, 2] : x]"] {
        assert!(repeated(step, Value::null(), 20).is_ok(), "{step}");
        assert_eq!(repeated(step, Value::null(), 60).err(), Some(Limit::Weight), "{step}");
    }
}

#[test]
fn a_string_cannot_keep_doubling() {
    let quarter = Value::String("a".repeat(MAX_STRING_BYTES / 4).into());
    assert!(repeated(r#""${x}${x}""#, quarter.clone(), 1).is_ok());
    assert_eq!(repeated(r#""${x}${x}${x}${x}a""#, quarter, 1).err(), Some(Limit::StringLength));
}

#[test]
fn a_type_cannot_grow_behind_a_null() {
    assert_eq!(repeated("true ? null : [x, x]", Value::null(), 60).err(), Some(Limit::TypeSize));
    assert_eq!(repeated("true ? null : [x]", Value::null(), 1000).err(), Some(Limit::Depth));
}

#[test]
fn the_deepest_value_is_safe_to_work_with() {
    let deepest = |leaf| repeated("[x]", leaf, MAX_DEPTH).unwrap();
    let (number, text) = (deepest(1i64.into()), deepest(Value::string("1")));
    assert_eq!(crate::convert(&number, &text.ty()).as_ref(), Ok(&text));
    assert_eq!(crate::unify([&number.ty(), &text.ty()]), Some(text.ty()));
    assert_eq!(number.equality(&deepest(1i64.into())), Some(true));
    assert_eq!(render(&number, Style::default()).lines().count(), 2 * MAX_DEPTH + 1);
    assert_eq!(repeated("[x]", number, 1).err(), Some(Limit::Depth));
    let json = "[".repeat(100_000) + &"]".repeat(100_000);
    assert_eq!(from_json(&json).err(), Some(JsonError::Limit(Limit::Depth)));
    let mut steps = 0;
    let padded = format!("{}{}{}", "[".repeat(100), " ".repeat(3200), "]".repeat(100));
    crate::json::from_json_within(&padded, &mut |more| {
        steps += more;
        Ok(())
    })
    .unwrap();
    assert!(steps >= 100 * 100, "each level counts for its text, but all took {steps} steps");
}

#[test]
fn a_number_cannot_keep_growing_or_shrinking() {
    assert_eq!(repeated("x * x", 10i64.into(), 60).err(), Some(Limit::Exponent));
    assert_eq!(repeated("x * x / 10", 1i64.into(), 60).err(), Some(Limit::Exponent));
    for source in ["1e999999999", "1e-999999999", r#""1e999999999" + 1"#, r#"jsondecode("1e99999")"#] {
        assert!(errors(source)[0].summary.contains("exponent limit"), "{source}");
    }
    assert_shows(&[("1e1000 > 1e-1000", "true")]);
}

#[test]
fn loops_that_build_nothing_still_end() {
    let source = parse("[for a in range(1000) : 0 if can([for b in range(1000) : b if false])]");
    let (mut host, mut budget) = (Fixture::default(), Budget::default());
    budget.work = MAX_WORK - 100_000;
    assert_eq!(evaluate_template(&source, &[], &mut host, &mut budget).err(), Some(Limit::Work));
    assert!(host.ticks > 10);
}
