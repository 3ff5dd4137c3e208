//! The short list of what to supply to see more.

use std::collections::HashSet;
use std::io::{self, Write};

use tflive::Need;

use super::{BOLD, inert};

/// How many variables or modules are named.
const NAMES_SHOWN: usize = 8;

pub fn print(needs: &[Need]) -> io::Result<()> {
    let (mut variables, mut modules) = (Vec::new(), Vec::new());
    for need in needs {
        match need {
            Need::Variable { name, .. } => variables.push(name.as_str()),
            Need::Module { address, .. } => modules.push(address.as_str()),
            _ => {}
        }
    }
    let mut sorts = HashSet::new();
    let firsts = needs.iter().filter(|need| sorts.insert(std::mem::discriminant(*need)));
    let pieces: Vec<_> = firsts
        .map(|need| match need {
            Need::Variable { .. } => {
                format!("- Set these variables with --var or --var-file: {}.\n", listed(&variables))
            }
            Need::Module { .. } => format!("- Run `tflive init` to install {}.\n", listed(&modules)),
            _ => {
                let blocks = Need::mocks(needs);
                format!("- Pass --state, or fill in this file and pass it as --mocks:\n{blocks}\n")
            }
        })
        .collect();
    let advice = pieces.concat();
    if advice.is_empty() {
        return Ok(());
    }
    writeln!(anstream::stderr(), "{BOLD}To see more:{BOLD:#}\n{}", inert(advice.trim_end()))
}

fn listed(names: &[&str]) -> String {
    match names.split_at_checked(NAMES_SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
