//! Configurations in, readable text out.

mod edits;
mod findings;
mod graph;
mod modules;
mod schemas;

use std::path::{Path, PathBuf};

use super::{Changes, Configuration, Context, ModuleId, Symbol};
use crate::files::{Overlay, relative};
use crate::finding::{Finding, Place};
use crate::supplied::{Settings, Supplied};

const ROOT: &str = "/project";

struct Fixture {
    files: Overlay,
    settings: Settings,
    supplied: Supplied,
    configuration: Configuration,
}

fn path(name: &str) -> PathBuf {
    Path::new(ROOT).join(name)
}

impl Fixture {
    /// The text starts with `main.tf`, and a line `-- NAME` starts another file.
    fn new(text: &str) -> Self {
        let mut files = Overlay::default();
        for file in format!("main.tf{text}").split("\n-- ") {
            let (name, contents) = file.split_once('\n').unwrap_or((file, ""));
            files.write(path(name), contents.as_bytes().to_vec());
        }
        Self::of(files)
    }

    fn of(files: Overlay) -> Self {
        let schemas = Some(path("schema.json"))
            .filter(|schema| crate::files::FileSystem::kind(&files, schema).is_some());
        let settings = Settings { schemas: schemas.into_iter().collect(), ..Settings::default() };
        let supplied = Supplied::load(Path::new(ROOT), &settings, &files);
        let configuration = Configuration::load(Path::new(ROOT), &Context::new(&files, &supplied));
        Self { files, settings, supplied, configuration }
    }

    /// Writes files, or with no text removes them.
    fn edit(&mut self, edits: &[(&str, Option<&str>)]) -> Changes {
        for (name, text) in edits {
            match text {
                Some(text) => self.files.write(path(name), text.as_bytes().to_vec()),
                None => self.files.forget(&path(name)),
            }
        }
        let paths: Vec<_> = edits.iter().map(|(name, _)| path(name)).collect();
        self.configuration.update(&paths, &Context::new(&self.files, &self.supplied))
    }

    fn supply_again(&mut self) -> Changes {
        self.supplied = Supplied::load(Path::new(ROOT), &self.settings, &self.files);
        self.configuration.resolve_again(&Context::new(&self.files, &self.supplied))
    }

    fn address(&self, module: ModuleId, symbol: &Symbol) -> String {
        format!("{}{symbol}", self.configuration.prefix(module))
    }

    fn findings(&self) -> String {
        let mut findings = self.configuration.findings();
        let position =
            |finding: &Finding| finding.place.as_ref().map(|place| (place.path.clone(), place.range.start));
        findings.sort_by_key(|finding| (position(finding), finding.summary.clone()));
        let mut text = String::new();
        for Finding { level, code, summary, detail, place, related } in findings {
            text += &format!(
                "{}\n    {level:?} {code}: {summary}\n",
                place.as_ref().map(show).unwrap_or_default()
            );
            if !detail.is_empty() && level != crate::finding::Level::Extension {
                text += &format!("    {detail}\n");
            }
            text.extend(related.iter().map(|(place, label)| format!("    {label}: {}\n", show(place))));
        }
        text
    }

    fn tree(&self) -> String {
        let line = |(id, module): (ModuleId, &super::Module)| match &module.source {
            super::ModuleSource::Folder { path, downloaded, .. } => {
                format!(
                    "{} {path}{}\n",
                    self.configuration.prefix(id),
                    if *downloaded { " (downloaded)" } else { "" }
                )
            }
            other => format!("{} {other:?}\n", self.configuration.prefix(id)),
        };
        self.configuration.modules().skip(1).map(line).collect()
    }

    fn graph(&self) -> String {
        let list = |members: &[(ModuleId, Symbol)]| {
            let mut addresses: Vec<_> =
                members.iter().map(|(module, symbol)| self.address(*module, symbol)).collect();
            addresses.sort();
            addresses.join(", ")
        };
        let mut text = String::new();
        for graph_cycle in self.configuration.graph_cycles() {
            text += &format!(
                "knot of {}{}\n",
                list(&graph_cycle.members),
                if graph_cycle.own_address { " alone" } else { "" }
            );
            for (module, symbol, place) in &graph_cycle.path {
                let place = place.as_ref().map(|place| format!(" at {}", show(place))).unwrap_or_default();
                text += &format!("    {}{place}\n", self.address(*module, symbol));
            }
        }
        let waiting = self
            .configuration
            .all_graph_facts()
            .filter(|(.., graph_facts)| !graph_facts.waits_for.is_empty());
        let mut lines: Vec<_> = waiting
            .map(|(module, symbol, graph_facts)| {
                let address = |(calls, symbol): &(Vec<_>, Symbol)| {
                    format!(
                        "{}{symbol}",
                        String::from_iter(calls.iter().map(|call| format!("module.{call}.")))
                    )
                };
                let names = std::collections::BTreeSet::from_iter(graph_facts.waits_for.iter().map(address));
                format!("{} waits for {}\n", self.address(module, symbol), Vec::from_iter(names).join(", "))
            })
            .collect();
        lines.sort();
        text + &lines.concat()
    }
}

fn show(place: &Place) -> String {
    let line = place.text[..place.range.start].matches('\n').count() + 1;
    let text = place.text[place.range.clone()].lines().next().unwrap_or_default();
    format!("{}:{line} {text}", relative(Path::new(ROOT), &place.path)).trim_end().to_owned()
}

fn findings(text: &str) -> String {
    Fixture::new(text).findings()
}
