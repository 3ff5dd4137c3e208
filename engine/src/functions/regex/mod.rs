//! `regex`, `regexall` and `replace`.

mod pattern;
mod syntax;

use std::rc::Rc;

use pattern::Matches;
pub(super) use pattern::Pattern;
pub(super) use syntax::Rejection;

use super::STRING;
use crate::functions::{Builtin, Call, CallError, Outcome, Param, Returns};
use crate::{Limit, Type, Value};

const PARAMS: &[Param] = &[Param::string("pattern"), Param::string("string")];

pub(super) const ALL: &[Builtin] = &[
    Builtin::new(
        "regex",
        "The first match of a regular expression, or its capture groups if it has any.",
        PARAMS,
        Returns::WhenUnknown(unknown_match_type),
        first_match,
    ),
    Builtin::new(
        "regexall",
        "Every match of a regular expression, each as `regex` gives it.",
        PARAMS,
        Returns::WhenUnknown(|args| unknown_match_type(args).map(Type::list)),
        all_matches,
    ),
    Builtin::new(
        "replace",
        "Replaces every occurrence of a substring, or of a regular expression between slashes.",
        &[Param::string("string"), Param::string("search"), Param::string("replacement")],
        STRING,
        replace,
    ),
];

fn compile(source: &str, argument: usize) -> Outcome<Rc<Pattern>> {
    Pattern::new(source).map_err(|rejection| match rejection {
        Rejection::Invalid(reason) => {
            CallError::argument(argument, format!("the regular expression is invalid: {reason}"))
        }
        Rejection::TooLarge => Limit::Pattern.into(),
    })
}

/// A pattern whose groups can be the members of a tuple or of an object.
fn compile_for_groups(source: &str) -> Outcome<Rc<Pattern>> {
    let pattern = compile(source, 0)?;
    if pattern.groups.iter().any(Option::is_some) && pattern.groups.contains(&None) {
        return Err(CallError::argument(0, "either all of its capture groups must have names, or none"));
    }
    Ok(pattern)
}

fn unknown_match_type(args: &[Value]) -> Outcome<Type> {
    args[0].as_str().map_or(Ok(Type::Dynamic), |source| Ok(match_type(&*compile_for_groups(source)?)))
}

fn match_type(pattern: &Pattern) -> Type {
    match pattern.groups.first() {
        None => Type::String,
        Some(None) => Type::tuple(pattern.groups.iter().map(|_| Type::String)),
        Some(Some(_)) => {
            Type::object(pattern.groups.iter().flatten().map(|name| (name.clone(), Type::String)))
        }
    }
}

fn match_value(pattern: &Pattern, matches: &Matches) -> Value {
    let group = |index| matches.group(index).map_or(Value::Null(Type::String), Value::string);
    let groups = (1..=pattern.groups.len()).map(group);
    match pattern.groups.first() {
        None => group(0),
        Some(None) => Value::tuple(groups),
        Some(Some(_)) => Value::object(pattern.groups.iter().flatten().cloned().zip(groups)),
    }
}

fn first_match(call: &mut Call) -> Outcome {
    let pattern = compile_for_groups(call.string(0)?)?;
    call.spend(pattern.work(call.string(1)?.len()))?;
    let mut matches = pattern.matches(call.string(1)?);
    matches.advance().ok_or_else(|| CallError::failed("the pattern matches no part of the string"))?;
    Ok(match_value(&pattern, &matches))
}

fn all_matches(call: &mut Call) -> Outcome {
    let pattern = compile_for_groups(call.string(0)?)?;
    call.spend(pattern.work(call.string(1)?.len()))?;
    let mut matches = pattern.matches(call.string(1)?);
    let mut found = Vec::new();
    while matches.advance().is_some() {
        let value = match_value(&pattern, &matches);
        call.spend(value.weight() + matches.extra_work())?;
        found.push(value);
    }
    Ok(Value::list(match_type(&pattern), found))
}

fn replace(call: &mut Call) -> Outcome {
    let (text, search, replacement) = (call.string(0)?, call.string(1)?, call.string(2)?);
    let Some(source) = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        let count = text.matches(search).count();
        if count == 0 {
            return Ok(call.args[0].clone());
        }
        let kept = text.len() - count * search.len();
        Limit::check_string_length(count.saturating_mul(replacement.len()).saturating_add(kept))?;
        return Ok(Value::string(text.replace(search, replacement)));
    };
    let pattern = compile(source, 1)?;
    call.spend(pattern.work(text.len()))?;
    let mut matches = pattern.matches(text);
    let (mut out, mut copied) = (String::new(), 0);
    while let Some(found) = matches.advance() {
        out.push_str(&text[copied..found.start]);
        copied = found.end;
        call.spend(1 + matches.extra_work())?;
        let mut rest = replacement;
        while let Some((literal, after)) = rest.split_once('$') {
            let (inserted, after) = reference(after, &pattern, &matches);
            Limit::check_string_length(out.len() + literal.len() + inserted.len())?;
            call.spend(1)?;
            out.extend([literal, inserted]);
            rest = after;
        }
        Limit::check_string_length(out.len() + rest.len())?;
        out.push_str(rest);
    }
    if copied == 0 && out.is_empty() {
        return Ok(call.args[0].clone());
    }
    out.push_str(&text[copied..]);
    Ok(Value::string(out))
}

/// What a `$` before `after` stands for in a replacement, and the text that follows it.
fn reference<'a>(after: &'a str, pattern: &Pattern, matches: &Matches<'a>) -> (&'a str, &'a str) {
    let braced = after.strip_prefix('{');
    let start = braced.unwrap_or(after);
    let (name, rest) =
        start.split_at(start.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(start.len()));
    let Some(rest) =
        (if braced.is_some() { rest.strip_prefix('}') } else { Some(rest) }).filter(|_| !name.is_empty())
    else {
        return ("$", after.strip_prefix('$').unwrap_or(after));
    };
    let taken = match name.parse() {
        Ok(index) if name == "0" || !name.starts_with('0') => matches.group(index),
        _ => (pattern.groups.iter().zip(1..))
            .filter(|(group, _)| group.as_deref() == Some(name))
            .find_map(|(_, index)| matches.group(index)),
    };
    (taken.unwrap_or(""), rest)
}
