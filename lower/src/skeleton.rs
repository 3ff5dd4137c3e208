//! A configuration cut down to what Terraform needs for installing its modules and providers.
//!
//! Unlike lowering this cannot be refused, so it also works while a module is missing or a value is wrong.

use std::path::PathBuf;

use tflive_config::{Configuration, Symbol, plain_file};
use tflive_engine::{Dialect, Style, render};
use tflive_queries::View;
use tflive_syntax::{Block, File, Item, Span};

use super::blocks::provider_map;
use super::in_place::orphans;
use super::source::{Constants, Units};

/// The text of each file, by the path at which Terraform would find it. Lines keep their numbers.
pub fn skeleton(view: &View) -> Vec<(PathBuf, String)> {
    let units = Units::of(&view.config);
    let mut constants = Constants::new(view, &units);
    let maps = units.all.iter().filter_map(|unit| {
        let (term, pairs) = provider_map(&mut constants, unit)?;
        let pairs = pairs.unwrap_or_default().into_iter().map(|(inner, outer)| format!("{inner} = {outer}"));
        Some((term.span(), format!("{{ {} }}", Vec::from_iter(pairs).join(", "))))
    });
    let maps: Vec<_> = maps.collect();
    let orphans = orphans(view);
    let files = view.config.local_files().filter(|(path, _)| !orphans.contains(path)).map(|(path, file)| {
        let is_json = path.extension().is_some_and(|extension| extension == "json");
        let text = if is_json { file.text.to_string() } else { without_extensions(file, &maps) };
        (plain_file(path), text)
    });
    files.chain([(view.root.join("terraform.tfvars"), assignments(view))]).collect()
}

fn without_extensions(file: &File, provider_maps: &[(Span, String)]) -> String {
    let blocks = file.chunks.iter().flat_map(|placed| placed.chunk.body.blocks());
    let dropped =
        blocks.flat_map(|block| block.body.items.iter().filter_map(|item| dropped_span(block, item)));
    let replacements =
        dropped.map(|span| (span, "")).chain(provider_maps.iter().map(|(span, map)| (*span, map.as_str())));
    let mut replacements: Vec<_> =
        replacements.filter_map(|(span, new)| Some((file.range(span)?, new))).collect();
    replacements.sort_by_key(|(range, _)| range.start);
    let (mut text, mut copied) = (String::new(), 0);
    for (range, new) in replacements {
        text.extend([&file.text[copied..range.start], new]);
        text.extend(file.text[range.clone()].matches('\n'));
        copied = range.end;
    }
    text + &file.text[copied..]
}

fn dropped_span(block: &Block, item: &Item) -> Option<Span> {
    let name = &item.name().text;
    let is_dropped = match block.kind.text.as_str() {
        "resource" | "data" | "ephemeral" => !matches!(name.as_str(), "provider" | "count" | "for_each"),
        "module" => item.is_block(),
        // The state is no part of this.
        "terraform" => matches!(name.as_str(), "backend" | "cloud" | "encryption"),
        _ => false,
    };
    is_dropped.then(|| match item {
        Item::Attribute(attribute) => attribute.span(),
        Item::Block(inner) => inner.span,
    })
}

/// The root variables that a module's source may use.
fn assignments(view: &View) -> String {
    let lines = view.config.declarations(Configuration::ROOT_FOLDER).filter_map(|declaration| {
        let (Symbol::Variable(name), outline) = (&declaration.symbol, &declaration.outline) else {
            return None;
        };
        let may_be_used =
            outline.constant || view.supplied.dialect == Dialect::OpenTofu && !outline.sensitive;
        let value =
            view.supplied.variables.value(name, outline.constraint.as_ref()).filter(|_| may_be_used)?.ok()?;
        Some(format!("{name} = {}\n", render(&value, Style::default())))
    });
    lines.collect()
}
