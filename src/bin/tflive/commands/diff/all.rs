//! `tflive diff --all`: one report for every root and environment, with equal changes folded together.

use std::collections::BTreeSet;
use std::io::Write;

use tflive::{Change, Severity, Target, Workspace};

use super::Arguments;
use crate::Failure;
use crate::arguments::Common;
use crate::commands::all;
use crate::render::changes::{Line, group_lines, groups, one_line, print_lines, suggestions, totals};
use crate::render::{self, BOLD, counted, markdown};
use crate::{Outcome, Verdict};

/// What is kept of one target, so that its projects can go.
#[derive(Default)]
struct Compared {
    is_evaluated: bool,
    fails: bool,
    json: Vec<u8>,
    /// The lines of each instance, block or diagnostic.
    groups: Vec<Vec<Line>>,
    totals: Option<String>,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let workspace = Workspace::open(&arguments.dir, common.options()?)?;
    let commit = arguments.base.as_ref().map(|revision| workspace.at_commit(revision)).transpose()?;
    let (base, environment) = (commit.as_ref().unwrap_or(&workspace), common.env.as_deref());
    let mut targets = BTreeSet::from_iter(workspace.targets(environment)?);
    let others = match &arguments.base_env {
        Some(name) => base.targets(Some(name))?,
        None => base.targets(environment).unwrap_or_default(),
    };
    match arguments.base_env {
        Some(_) => targets.retain(|target| others.iter().any(|other| other.path() == target.path())),
        None => targets.extend(others.iter().cloned()),
    }
    let targets = Vec::from_iter(targets);
    if targets.is_empty() {
        return Err(crate::commands::no_configuration(&arguments.dir));
    }
    let results = all::each(&targets, |target| {
        let other = others.iter().find(|other| arguments.base_env.is_some() && other.path() == target.path());
        let is_reached = other.is_some() || workspace.may_differ(base, target);
        compare(
            common,
            arguments,
            (&workspace, target),
            is_reached.then_some((base, other.unwrap_or(target))),
        )
    })?;
    let results: Vec<_> = results.into_iter().collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    if arguments.json {
        let mut out = render::json::stdout()?;
        results.iter().try_for_each(|result| out.write_all(&result.json))?;
        out.flush()?;
    } else {
        print(arguments, &targets, &results)?;
    }
    render::diagnostics::print(common, &workspace.diagnostics())?;
    Ok(Verdict::fail_if(results.iter().any(|result| result.fails)))
}

type Side<'a> = (&'a Workspace, &'a Target);

fn compare(
    common: &Common,
    arguments: &Arguments,
    (workspace, target): Side,
    base: Option<Side>,
) -> Result<Compared, Failure> {
    let found = base.map(|base| workspace.changes(target, base)).transpose()?;
    let diagnostics = found.as_ref().map(|(_, snapshot)| snapshot.diagnostics()).unwrap_or_default();
    let mut compared = Compared { is_evaluated: found.is_some(), ..Compared::default() };
    if arguments.json {
        write!(compared.json, "{{{}\"evaluated\":{},", all::json_fields(Some(target)), found.is_some())?;
        render::changes_json::fields(
            &mut compared.json,
            common,
            found.as_ref().map(|(changes, _)| changes),
            &diagnostics,
        )?;
        writeln!(compared.json, "}}")?;
    }
    let Some((changes, snapshot)) = found else { return Ok(compared) };
    let is_discreet = arguments.markdown && !common.show_sensitive;
    let withheld = |change| Change::variable_or_local(change).filter(|_| is_discreet);
    compared.groups =
        groups(&changes).into_iter().map(|group| group_lines(common, group, withheld)).collect();
    compared.groups.extend(Some(Vec::from_iter(suggestions(&changes))).filter(|lines| !lines.is_empty()));
    let old_errors =
        diagnostics.iter().filter(|it| it.severity() == Severity::Error && !changes.appeared().contains(it));
    let new = changes.appeared().iter().filter(|it| it.severity() <= Severity::Warning);
    for (sign, diagnostic) in new.map(|it| ('+', it)).chain(old_errors.map(|it| (' ', it))) {
        let summary =
            if is_discreet { diagnostic.summary_without_values() } else { diagnostic.summary().to_owned() };
        compared.groups.push(vec![(sign, one_line(&diagnostic.seen_from(workspace.folder()), &summary))]);
    }
    compared.totals = (!changes.values().is_empty() || changes.is_partial()).then(|| totals(&changes));
    compared.fails = snapshot.has_errors() || arguments.stops_at(&changes);
    Ok(compared)
}

fn print(arguments: &Arguments, targets: &[Target], results: &[Compared]) -> std::io::Result<()> {
    let each = || targets.iter().zip(results);
    let groups = all::folded(
        each().flat_map(|(target, result)| result.groups.iter().map(move |lines| (target, lines, lines))),
    );
    let mut sections: Vec<(&Vec<&Target>, Vec<Line>)> = Vec::new();
    for (lines, sharing) in &groups {
        match sections.iter_mut().find(|(known, _)| *known == sharing) {
            Some((_, all)) => all.extend_from_slice(lines),
            None => sections.push((sharing, lines.to_vec())),
        }
    }
    let totals = all::folded(
        each()
            .filter_map(|(target, result)| Some((target, result.totals.as_ref()?, result.totals.as_ref()?))),
    );
    let totals = totals.iter().map(|(text, sharing)| format!("{}: {text}", all::listed(sharing)));
    let (changed, evaluated) = (
        results.iter().filter(|it| it.totals.is_some()).count(),
        results.iter().filter(|it| it.is_evaluated).count(),
    );
    let verdict = format!(
        "{changed} of {} changed; the changed files reach {evaluated}",
        counted(targets.len(), "evaluation")
    );
    let mut out = std::io::BufWriter::new(anstream::stdout().lock());
    if arguments.markdown {
        let sections = sections.into_iter().flat_map(|(sharing, lines)| {
            [('@', format!("{} @@", all::listed(sharing)))].into_iter().chain(lines)
        });
        write!(out, "{}", markdown::of_many(&verdict, totals, sections))?;
    } else {
        for (sharing, lines) in sections {
            writeln!(out, "{BOLD}In {}:{BOLD:#}", all::listed(sharing))?;
            print_lines(&mut out, lines)?;
            writeln!(out)?;
        }
        totals.chain([verdict]).try_for_each(|line| writeln!(out, "{line}"))?;
    }
    out.flush()
}
