//! The short list of what to supply to see more.

use std::collections::BTreeMap;
use std::io::{self, Write};

use tflive::Need;

use super::{BOLD, inert};

/// How many variables or modules are named.
const NAMES_SHOWN: usize = 8;

pub fn print(needs: &[Need]) -> io::Result<()> {
    let (mut variables, mut modules, mut data) = (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for need in needs {
        match need {
            Need::Variable { name, .. } => variables.push(name.as_str()),
            Need::Module { address, .. } => modules.push(address.as_str()),
            Need::Data { kind, attribute, type_name, .. } => {
                let typed = attribute.as_deref().map(|name| (name, type_name.as_deref()));
                data.entry(kind).or_default().extend(typed);
            }
            _ => {}
        }
    }
    let mut advice = String::new();
    if !variables.is_empty() {
        advice += &format!("- Set these variables with --var or --var-file: {}.\n", listed(&variables));
    }
    if !modules.is_empty() {
        advice += &format!("- Run `terraform get` to install {}.\n", listed(&modules));
    }
    if !data.is_empty() {
        advice += "- Pass --state, or fill in this file and pass it as --mocks:\n";
        advice.extend(data.iter().map(|(kind, attributes)| mock_block(kind, attributes)));
    }
    if advice.is_empty() {
        return Ok(());
    }
    writeln!(anstream::stderr(), "{BOLD}To see more:{BOLD:#}\n{}", inert(&advice))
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
