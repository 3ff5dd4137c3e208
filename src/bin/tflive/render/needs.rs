//! The short list of what to supply to see more.

use std::collections::HashSet;
use std::io::{self, Write};

use tflive::Need;

use super::{BOLD, inert};

/// How many variables or modules are named.
const NAMES_SHOWN: usize = 8;

pub fn print(needs: &[Need]) -> io::Result<()> {
    let (mut variables, mut modules, mut data) = (Vec::new(), Vec::new(), Vec::<(&str, Vec<_>)>::new());
    for need in needs {
        match need {
            Need::Variable { name, .. } => variables.push(name.as_str()),
            Need::Module { address, .. } => modules.push(address.as_str()),
            Need::Data { kind, attribute, type_name, .. } => {
                let typed = attribute.as_deref().map(|name| (name, type_name.as_deref()));
                match data.iter_mut().find(|(known, _)| known == kind) {
                    Some((_, attributes)) => attributes.extend(typed),
                    None => data.push((kind, Vec::from_iter(typed))),
                }
            }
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
                let blocks: String =
                    data.iter().map(|(kind, attributes)| mock_block(kind, attributes)).collect();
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

/// Each attribute is a comment until it is filled in, so that the block as pasted invents no value.
fn mock_block(kind: &str, attributes: &[(&str, Option<&str>)]) -> String {
    let line = |(name, type_name): &(&str, Option<&str>)| {
        let type_name = type_name.filter(|name| name.len() <= 40).map(|name| format!(" <{name}>"));
        format!("    # {name} ={}\n", type_name.unwrap_or_default())
    };
    let lines: String = attributes.iter().map(line).collect();
    format!("\nmock_data \"{kind}\" {{\n  defaults = {{\n{lines}  }}\n}}\n")
}
