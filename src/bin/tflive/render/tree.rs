//! An explanation as a tree that fits on a few screens, however large it is.

use std::io::{self, Write};

use tflive::{Explanation, Step};

use super::values::{highlighted, without_echo};
use super::{BOLD, ERROR, FAINT, counted, inert};
use crate::arguments::Common;

const INPUTS_SHOWN: usize = 12;
const DEPTH_SHOWN: usize = 16;
/// Once this many steps are printed, no further one is opened.
const STEPS_OPENED: usize = 200;
/// Of the sources behind a step that is not opened, and of the causes.
const SOURCES_SHOWN: usize = 5;
const VALUE_WIDTH: usize = 60;

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Not,
    /// It was counted among those left out.
    Skipped,
    Open,
    Done,
}

struct Tree<'a, W> {
    out: &'a mut W,
    common: &'a Common,
    steps: &'a [Step],
    visits: Vec<Visit>,
    printed: usize,
}

pub fn print(out: &mut impl Write, common: &Common, explanation: &Explanation) -> io::Result<()> {
    let steps = explanation.steps();
    Tree { out, common, steps, visits: vec![Visit::Not; steps.len()], printed: 0 }.branch(0, "", "", 0)?;
    let causes = explanation.causes();
    if !causes.is_empty() {
        let verdict = match steps[0].value() {
            None => "It fails",
            Some(value) if value.is_known() => "Part of it is unknown",
            Some(_) => "It is unknown",
        };
        writeln!(out, "\n{BOLD}{verdict} because:{BOLD:#}")?;
    }
    for advice in causes.iter().take(SOURCES_SHOWN).filter_map(|cause| steps[*cause].advice()) {
        writeln!(out, "- {}", inert(&advice))?;
    }
    if let rest @ 1.. = causes.len().saturating_sub(SOURCES_SHOWN) {
        writeln!(out, "- ... and {rest} more, which --json shows.")?;
    }
    Ok(())
}

impl<W: Write> Tree<'_, W> {
    /// `lead` stands before the step's own line, and `indent` before those of its inputs.
    fn branch(&mut self, position: usize, lead: &str, indent: &str, depth: usize) -> io::Result<()> {
        let inputs = self.steps[position].inputs();
        let remark = match self.visits[position] {
            Visit::Open => Some("the cycle closes here"),
            Visit::Done if !inputs.is_empty() => Some("see above"),
            _ => None,
        };
        self.line(position, lead, remark)?;
        if remark.is_some() || inputs.is_empty() {
            return Ok(());
        }
        self.visits[position] = Visit::Open;
        if depth == DEPTH_SHOWN || self.printed > STEPS_OPENED {
            self.sources(position, indent)?;
        } else {
            let shown = self.chosen(inputs);
            let rest = inputs.len() - shown.len();
            for (nth, input) in shown.iter().enumerate() {
                let (lead, inner) = guides(indent, nth + 1 == shown.len() && rest == 0);
                self.branch(*input, &lead, &inner, depth + 1)?;
            }
            if rest > 0 {
                writeln!(self.out, "{FAINT}{indent}└─ … {rest} more{FAINT:#}")?;
            }
        }
        self.visits[position] = Visit::Done;
        Ok(())
    }

    /// Those that are not known come first when there is no room for all, since they are what needs explaining.
    fn chosen(&self, inputs: &[usize]) -> Vec<usize> {
        let mut chosen = inputs.to_vec();
        if chosen.len() > INPUTS_SHOWN {
            chosen
                .sort_by_key(|input| self.steps[*input].value().is_some_and(tflive::Value::is_wholly_known));
            chosen.truncate(INPUTS_SHOWN);
        }
        chosen
    }

    /// Counts the steps behind one, and shows the sources among them.
    fn sources(&mut self, position: usize, indent: &str) -> io::Result<()> {
        let (mut reached, mut next) = (vec![position], 0);
        while let Some(&at) = reached.get(next) {
            for &input in self.steps[at].inputs() {
                if self.visits[input] == Visit::Not {
                    self.visits[input] = Visit::Skipped;
                    reached.push(input);
                }
            }
            next += 1;
        }
        let sources = reached.iter().filter(|at| self.steps[**at].inputs().is_empty());
        let sources: Vec<_> = sources.take(SOURCES_SHOWN).collect();
        let mut indent = indent.to_owned();
        let skipped = match reached.len() - 1 - sources.len() {
            0 if sources.is_empty() => Some("…".to_owned()),
            0 => None,
            count => Some(format!("… {}", counted(count, "more step"))),
        };
        if let Some(skipped) = skipped {
            writeln!(self.out, "{FAINT}{indent}└─ {skipped}{FAINT:#}")?;
            indent += "   ";
        }
        for (nth, source) in sources.iter().enumerate() {
            self.line(**source, &guides(&indent, nth + 1 == sources.len()).0, None)?;
        }
        Ok(())
    }

    fn line(&mut self, position: usize, lead: &str, remark: Option<&str>) -> io::Result<()> {
        let step = &self.steps[position];
        let value = match step.value() {
            Some(value) => {
                format!(
                    " = {}",
                    highlighted(without_echo(
                        step.address(),
                        &self.common.shown(value.clone()).abridged(VALUE_WIDTH)
                    ))
                )
            }
            None if step.origin() == "file" => String::new(),
            None => format!(" = {ERROR}(failed){ERROR:#}"),
        };
        let place = step.location().map(|at| format!("{}:{}", at.filename(), at.start().line));
        let notes: Vec<_> = place.into_iter().chain(remark.map(str::to_owned).or(step.note())).collect();
        let notes = if notes.is_empty() { String::new() } else { format!("  # {}", notes.join(", ")) };
        let [address, notes] = [step.address(), &notes].map(|text| inert(text).replace('\n', "\\n"));
        self.printed += 1;
        writeln!(self.out, "{FAINT}{lead}{FAINT:#}{BOLD}{address}{BOLD:#}{value}{FAINT}{notes}{FAINT:#}")
    }
}

fn guides(indent: &str, is_last: bool) -> (String, String) {
    let (lead, inner) = if is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
    (format!("{indent}{lead}"), format!("{indent}{inner}"))
}
