//! `tflive graph`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use tflive::{Block, Cycle, EntryKind};

use crate::arguments::Common;
use crate::render::{self, inert};
use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Draw only what this address depends on, and what depends on it
    #[arg(long, value_name = "ADDRESS")]
    only: Option<String>,
    /// The language to write it in
    #[arg(long, default_value = "dot")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Dot,
    Mermaid,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let snapshot = super::snapshot(common, &arguments.dir)?;
    render::diagnostics::print_errors(common, &snapshot.diagnostics())?;
    let blocks = match &arguments.only {
        Some(address) => snapshot.graph_around(address)?,
        None => snapshot.graph()?,
    };
    let mut out = BufWriter::new(io::stdout().lock());
    match arguments.format {
        Format::Dot => dot(&mut out, &blocks)?,
        Format::Mermaid => mermaid(&mut out, &blocks)?,
    }
    out.flush()?;
    Ok(Verdict::fail_if(snapshot.has_errors()))
}

enum Line<'a> {
    /// With the position of the module's first block, and its depth.
    Enter(&'a str, usize, usize),
    Block(usize, &'a Block),
    Leave,
}

/// The blocks within their modules, each line with its indentation.
fn nested(blocks: &[Block]) -> Vec<(String, Line<'_>)> {
    let (mut lines, mut open): (_, &[String]) = (Vec::new(), &[]);
    let indent = |depth: usize| "  ".repeat(depth + 1);
    for position in 0..=blocks.len() {
        let module = blocks.get(position).map_or(&[][..], Block::module);
        let shared = open.iter().zip(module).take_while(|(a, b)| a == b).count();
        lines.extend((shared..open.len()).rev().map(|depth| (indent(depth), Line::Leave)));
        let enter = |depth: usize| (indent(depth), Line::Enter(&module[depth], position, depth));
        lines.extend((shared..module.len()).map(enter));
        lines.extend(blocks.get(position).map(|block| (indent(module.len()), Line::Block(position, block))));
        open = module;
    }
    lines
}

/// From each block to one that it needs, with the cycle that holds both.
fn edges(blocks: &[Block]) -> impl Iterator<Item = (usize, usize, Option<Cycle>)> {
    blocks.iter().enumerate().flat_map(move |(from, block)| {
        let cycle_with = move |to: usize| block.cycle().filter(|_| block.cycle() == blocks[to].cycle());
        block.dependencies().iter().map(move |&to| (from, to, cycle_with(to)))
    })
}

/// The word and the colour for a cycle.
fn mark(cycle: Cycle) -> (&'static str, &'static str) {
    if cycle.is_real() { ("cycle", "#d1242f") } else { ("false cycle", "#bf6a00") }
}

fn fill(block: &Block) -> &'static str {
    match block.kind() {
        Some(EntryKind::Variable) => "#ddf4ff",
        Some(EntryKind::Local) => "#ffffff",
        Some(EntryKind::Output) => "#dafbe1",
        Some(EntryKind::Resource) => "#fff8c5",
        Some(_) => "#fbefff",
        None => "#eaeef2",
    }
}

fn dot(out: &mut impl Write, blocks: &[Block]) -> io::Result<()> {
    let quoted = |text: &str| {
        format!("\"{}\"", inert(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
    };
    writeln!(out, "digraph {{\n  rankdir = RL\n  fontname = \"sans-serif\"")?;
    writeln!(out, "  node [shape = box, style = \"filled,rounded\", fontname = \"sans-serif\"]")?;
    writeln!(out, "  edge [fontname = \"sans-serif\", fontsize = 10]")?;
    for (indent, line) in nested(blocks) {
        match line {
            Line::Enter(call, position, depth) => {
                let label = quoted(&format!("module.{call}"));
                writeln!(out, "{indent}subgraph cluster_{position}_{depth} {{\n{indent}  label = {label}")?;
            }
            Line::Block(_, block) => {
                let border =
                    block.cycle().map(|cycle| format!(", color = \"{}\", penwidth = 2", mark(cycle).1));
                let (id, label, border) =
                    (quoted(block.address()), quoted(block.name()), border.unwrap_or_default());
                writeln!(out, "{indent}{id} [label = {label}, fillcolor = \"{}\"{border}]", fill(block))?;
            }
            Line::Leave => writeln!(out, "{indent}}}")?,
        }
    }
    for (from, to, cycle) in edges(blocks) {
        let style = cycle.map(mark).map(|(word, colour)| {
            format!(" [label = \"{word}\", color = \"{colour}\", fontcolor = \"{colour}\", penwidth = 2]")
        });
        let [from, to] = [from, to].map(|position| quoted(blocks[position].address()));
        writeln!(out, "  {from} -> {to}{}", style.unwrap_or_default())?;
    }
    writeln!(out, "}}")
}

fn mermaid(out: &mut impl Write, blocks: &[Block]) -> io::Result<()> {
    // Mermaid reads HTML and Markdown in a label.
    let quoted = |text: &str| {
        let escaped = |letter: char| match letter.is_alphanumeric() || " ._-()".contains(letter) {
            true => letter.to_string(),
            false => format!("#{};", u32::from(letter)),
        };
        format!("\"{}\"", text.chars().map(escaped).collect::<String>())
    };
    writeln!(out, "flowchart RL")?;
    for (indent, line) in nested(blocks) {
        match line {
            Line::Enter(call, position, depth) => {
                let label = quoted(&format!("module.{call}"));
                writeln!(out, "{indent}subgraph m{position}_{depth} [{label}]")?;
            }
            Line::Block(position, block) => writeln!(out, "{indent}n{position}[{}]", quoted(block.name()))?,
            Line::Leave => writeln!(out, "{indent}end")?,
        }
    }
    for (nth, (from, to, cycle)) in edges(blocks).enumerate() {
        match cycle.map(mark) {
            Some((word, colour)) => {
                writeln!(out, "  n{from} ==>|{word}| n{to}\n  linkStyle {nth} stroke:{colour}")?
            }
            None => writeln!(out, "  n{from} --> n{to}")?,
        }
    }
    for (position, cycle) in blocks.iter().enumerate().filter_map(|(at, block)| Some((at, block.cycle()?))) {
        writeln!(out, "  style n{position} stroke:{},stroke-width:2px", mark(cycle).1)?;
    }
    Ok(())
}
