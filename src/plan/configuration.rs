//! The `configuration` of a plan: the blocks of each module as they are written, which policy tools link by.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::sync::Arc;

use rayon::prelude::*;
use tflive_config::{
    Configuration, Declaration, Definition, FolderId, ModuleId, PartName, ProviderName, Provisioner, Symbol,
};
use tflive_providers::Schemas;
use tflive_queries::View;

use super::expressions::ExpressionWriter;
use super::json;
use super::masks::Masked;

const DECLARATIONS_PER_TASK: usize = 128;

/// Each folder is written once, however many calls lead to it.
pub(super) struct ConfigurationText {
    config: Arc<Configuration>,
    /// Sorted, each with its fields. Those of a resource and a call lack what depends on the module.
    folders: BTreeMap<FolderId, Vec<(Arc<Declaration>, String)>>,
    /// The entries of `provider_config`, by their keys.
    providers: BTreeMap<String, String>,
}

impl ConfigurationText {
    pub fn of(view: &View) -> Self {
        let (config, schemas) = (&*view.config, &*view.supplied.schemas);
        let written = |folder: FolderId| {
            let mut declarations: Vec<_> =
                config.declarations(folder).filter(|it| section(it).is_some()).collect();
            declarations.par_sort_unstable_by_key(|declaration| &declaration.symbol);
            let texts = declarations.into_par_iter().with_min_len(DECLARATIONS_PER_TASK).map_init(
                || Fields {
                    config,
                    schemas,
                    folder,
                    out: String::new(),
                    writer: ExpressionWriter::default(),
                },
                |fields, declaration| (declaration.clone(), fields.of(declaration)),
            );
            (folder, texts.collect())
        };
        let folders = Vec::from_iter(config.folders()).into_par_iter().map(written).collect();
        Self { config: view.config.clone(), folders, providers: providers(view) }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut providers = String::new();
        json::object(
            &mut providers,
            self.providers.iter().map(|(key, text)| (key.as_str(), text)),
            |out, text| out.push_str(text),
        );
        write!(out, "{{\"provider_config\":{providers},\"root_module\":")?;
        self.module(out, Some(Configuration::ROOT))?;
        out.write_all(b"}")
    }

    fn module(&self, out: &mut impl Write, id: Option<ModuleId>) -> io::Result<()> {
        let found = id.and_then(|id| Some((id, self.folders.get(&self.config.module(id)?.folder()?)?)));
        let Some((id, declarations)) = found else { return out.write_all(b"{}") };
        let (mut label, mut provider) = (String::new(), (None, String::new()));
        out.write_all(b"{")?;
        for (position, group) in declarations.chunk_by(|a, b| section(&a.0) == section(&b.0)).enumerate() {
            let name = section(&group[0].0).unwrap_or_default();
            let [opening, closing] = if name == "resources" { ["[", "]"] } else { ["{", "}"] };
            write!(out, "{}\"{name}\":{opening}", if position > 0 { "," } else { "" })?;
            for (position, (declaration, fields)) in group.iter().enumerate() {
                label.replace_range(.., if position > 0 { "," } else { "" });
                if name != "resources" {
                    json::string(&mut label, declaration.symbol.name());
                    label.push(':');
                }
                label.push('{');
                out.write_all(label.as_bytes())?;
                out.write_all(fields.as_bytes())?;
                match (&declaration.symbol, &declaration.outline.provider) {
                    (Symbol::Module(call), _) => {
                        out.write_all(if fields.is_empty() { b"\"module\":" } else { b",\"module\":" })?;
                        self.module(out, self.config.child(id, call))?;
                    }
                    (_, Some(name)) => {
                        if provider.0.replace(name) != Some(name) {
                            provider.1.replace_range(.., ",\"provider_config_key\":");
                            json::string(&mut provider.1, &provider_key(&self.config, id, name).1);
                        }
                        out.write_all(provider.1.as_bytes())?;
                    }
                    _ => {}
                }
                out.write_all(b"}")?;
            }
            out.write_all(closing.as_bytes())?;
        }
        out.write_all(b"}")
    }
}

fn section(declaration: &Declaration) -> Option<&'static str> {
    match declaration.symbol {
        Symbol::Variable(_) => Some("variables"),
        Symbol::Resource { .. } => Some("resources"),
        Symbol::Module(_) => Some("module_calls"),
        Symbol::Output(_) => Some("outputs"),
        _ => None,
    }
}

/// The configuration that a provider's name means in a module, and its key in `provider_config`.
fn provider_key<'a>(
    config: &'a Configuration,
    module: ModuleId,
    name: &'a ProviderName,
) -> ((ModuleId, &'a ProviderName), String) {
    let (module, name) = config.provider_configuration(module, name).unwrap_or((module, name));
    let key = config
        .prefix(module)
        .strip_suffix('.')
        .map_or_else(|| name.to_string(), |module| format!("{module}:{name}"));
    ((module, name), key)
}

fn providers(view: &View) -> BTreeMap<String, String> {
    let (config, schemas, mut entries) = (&*view.config, &*view.supplied.schemas, BTreeMap::new());
    let named_in = |folder| {
        let names = config.declarations(folder).filter_map(|declaration| match &declaration.symbol {
            Symbol::Provider(name) => Some(name),
            _ => declaration.outline.provider.as_ref(),
        });
        (folder, names.collect::<BTreeSet<_>>())
    };
    let named: BTreeMap<_, _> = config.folders().map(named_in).collect();
    for (id, folder) in config.modules().filter_map(|(id, module)| Some((id, module.folder()?))) {
        for used in named.get(&folder).into_iter().flatten() {
            let ((module, name), key) = provider_key(config, id, used);
            entries.entry(key).or_insert_with(|| {
                let home = config.module(module).and_then(|it| it.folder()).unwrap_or(folder);
                let mut fields = Fields {
                    config,
                    schemas,
                    folder: home,
                    out: String::new(),
                    writer: ExpressionWriter::default(),
                };
                fields.text("name", Some(&name.name));
                fields.text("full_name", Some(&view.qualified_provider(folder, &used.name)));
                fields.text("alias", name.alias.as_deref());
                fields.text(
                    "version_constraint",
                    config.provider_versions(home, &name.name).map(|it| it.as_str()),
                );
                fields.text("module_address", config.prefix(module).strip_suffix('.'));
                config
                    .declaration(home, &Symbol::Provider(name.clone()))
                    .into_iter()
                    .for_each(|block| fields.arguments(block));
                format!("{{{}}}", fields.out)
            });
        }
    }
    entries
}

/// Writes the members of one block's object.
struct Fields<'a> {
    config: &'a Configuration,
    schemas: &'a Schemas,
    folder: FolderId,
    out: String,
    writer: ExpressionWriter,
}

impl Fields<'_> {
    fn of(&mut self, declaration: &Declaration) -> String {
        let outline = &declaration.outline;
        self.out.clear();
        match &declaration.symbol {
            Symbol::Variable(_) => {
                if let Some(default) = &outline.default {
                    self.label("default").push_str(&Masked::of(default).after);
                }
            }
            Symbol::Resource { mode, kind, name } => {
                let out = self.label("address");
                out.push('"');
                [mode.prefix(), kind, ".", name].into_iter().for_each(|text| json::escaped(out, text));
                out.push('"');
                self.text("mode", Some(mode.name()));
                self.text("type", Some(kind));
                self.text("name", Some(name));
                let version = self
                    .config
                    .resource_type(self.folder, declaration, self.schemas)
                    .map_or(0, |it| it.version);
                self.label("schema_version").push_str(itoa::Buffer::new().format(version));
                self.provisioners(declaration);
            }
            _ => {
                let meta = declaration.meta.iter();
                for (name, written) in
                    meta.flat_map(|meta| [("source", &meta.source), ("version_constraint", &meta.version)])
                {
                    self.text(
                        name,
                        written.as_ref().and_then(|it| it.expression[it.expression.root()].as_str()),
                    );
                }
                self.formula("expression", declaration, &PartName::Value);
            }
        }
        self.arguments(declaration);
        self.formula("count_expression", declaration, &PartName::Count);
        self.formula("for_each_expression", declaration, &PartName::ForEach);
        if !outline.depends_on.is_empty() {
            json::array(self.label("depends_on"), &outline.depends_on, |out, symbol| {
                json::string(out, &symbol.to_string())
            });
        }
        self.text("description", outline.description.as_deref().filter(|text| !text.is_empty()));
        if outline.sensitive {
            self.label("sensitive").push_str("true");
        }
        self.out.clone()
    }

    fn label(&mut self, name: &str) -> &mut String {
        self.out.extend([if self.out.is_empty() { "\"" } else { ",\"" }, name, "\":"]);
        &mut self.out
    }

    fn text(&mut self, name: &str, text: Option<&str>) {
        text.into_iter().for_each(|text| json::string(self.label(name), text));
    }

    fn formula(&mut self, name: &str, declaration: &Declaration, part: &PartName) {
        if let Some(Definition::Formula(formula)) = declaration.part(part).map(|part| &*part.definition) {
            let start = self.out.len();
            self.label(name);
            self.writer.expression(&mut self.out, &formula.expression);
            // Terraform leaves out a `count` or `for_each` of which it can say nothing.
            if *part != PartName::Value && self.out.ends_with("\":{}") {
                self.out.truncate(start);
            }
        }
    }

    fn arguments(&mut self, declaration: &Declaration) {
        if declaration.arguments().next().is_none() {
            return;
        }
        // Only nested blocks need the schema.
        let Self { config, schemas, folder, .. } = *self;
        let lazy = LazyCell::new(|| config.resource_type(folder, declaration, schemas));
        let schema = || Some(&**lazy.as_ref()?.get()?.schema());
        self.label("expressions");
        self.writer.fields(
            &mut self.out,
            declaration.arguments().map(|(name, part)| (name, &*part.definition)),
            &schema,
        );
    }

    fn provisioners(&mut self, declaration: &Declaration) {
        let Some(Definition::Provisioners(all)) =
            declaration.part(&PartName::Provisioners).map(|part| &*part.definition)
        else {
            return;
        };
        let blocks = all.iter().filter_map(|provisioner| match provisioner {
            Provisioner::Block { kind, arguments, .. } => Some((kind, arguments)),
            Provisioner::Value(_) => None,
        });
        self.label("provisioners");
        json::array(&mut self.out, blocks, |out, (kind, arguments)| {
            out.push_str("{\"type\":");
            json::string(out, kind);
            out.push_str(",\"expressions\":");
            let arguments = arguments.iter().map(|(name, formula)| (name.as_str(), &formula.expression));
            json::object(out, arguments, |out, expression| self.writer.expression(out, expression));
            out.push('}');
        });
    }
}
