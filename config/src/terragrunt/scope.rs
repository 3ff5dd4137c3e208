//! Evaluates the expressions of one Terragrunt file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_engine::{
    Error, FileError, FileKind, Halt, Host, Step, StepKind, Value, evaluate, traverse, with_stack,
};
use tflive_syntax::{Attribute, Block, Code, Expr, ExprId, File, Name, Span};

use super::{Binding, Run, functions};
use crate::files::FileSystem;
use crate::finding::{Finding, Place};

#[derive(Clone)]
pub(super) struct Source {
    pub path: Arc<Path>,
    pub file: File,
}

impl Source {
    pub fn place(&self, span: Span) -> Place {
        Place {
            path: self.path.clone(),
            text: self.file.text.clone(),
            range: self.file.range(span).unwrap_or_default(),
        }
    }

    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.file
            .chunks
            .iter()
            .flat_map(|placed| placed.chunk.body.blocks())
            .map(|block| &**block)
            .filter(move |block| block.kind.text == kind)
    }

    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.file.chunks.iter().flat_map(|placed| placed.chunk.body.attributes())
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

pub(super) struct Scope<'a> {
    pub run: &'a Run<'a>,
    pub source: &'a Source,
    /// The folder that Terragrunt's own functions start from.
    pub here: &'a Path,
    /// The label and the folder of each included file. Within one, only its own.
    pub includes: Vec<(Name, PathBuf)>,
    /// `include`, `feature`, `values` and `dependency`, once each is available.
    pub names: BTreeMap<&'static str, Value>,
    /// `None` while one is being evaluated.
    locals: BTreeMap<Name, Option<Value>>,
    /// The attribute being evaluated.
    pub attribute: Option<&'a Attribute>,
}

impl<'a> Scope<'a> {
    pub fn new(run: &'a Run<'a>, source: &'a Source, here: &'a Path) -> Self {
        Self {
            run,
            source,
            here,
            includes: Vec::new(),
            names: BTreeMap::new(),
            locals: BTreeMap::new(),
            attribute: None,
        }
    }

    /// After a mistake, which is reported, it is unknown.
    pub fn value(&mut self, attribute: &'a Attribute) -> Value {
        let outer = self.attribute.replace(attribute);
        let result = with_stack(|| evaluate(&attribute.expression, attribute.expression.root(), self));
        self.attribute = outer;
        result.unwrap_or_else(|halt| {
            for error in if let Halt::Errors(errors) = halt { errors } else { Vec::new() } {
                // What an input is passed to is not known here, so any string may be a secret.
                let is_about_file = error.summary.contains("file") || error.code == Code::InvalidUnit;
                let summary = if is_about_file { error.summary } else { without_strings(&error.summary) };
                let finding = Finding::error(error.code, summary).detail(without_strings(&error.detail));
                self.run.report(finding.at(self.source.place(attribute.map.span(error.place))));
            }
            Value::dynamic()
        })
    }

    /// An object of a block's attributes.
    pub fn object(&mut self, block: &'a Block) -> Value {
        Value::object(Vec::from_iter(
            block.body.attributes().map(|it| (it.name.text.clone(), self.value(it))),
        ))
    }

    fn declared_locals(&self) -> impl Iterator<Item = &'a Attribute> + use<'a> {
        self.source.blocks("locals").flat_map(|block| block.body.attributes())
    }

    pub fn all_locals(&mut self) -> Value {
        let entries = self
            .declared_locals()
            .map(|it| (it.name.text.clone(), self.local(it).unwrap_or(Value::dynamic())));
        Value::object(Vec::from_iter(entries))
    }

    /// `None` if it needs itself.
    fn local(&mut self, attribute: &'a Attribute) -> Option<Value> {
        let name = &attribute.name.text;
        if !self.locals.contains_key(name) {
            self.locals.insert(name.clone(), None);
            let value = self.value(attribute);
            self.bind(
                format!("local.{name}"),
                attribute,
                (attribute.name.span, attribute.expression.root()),
                &value,
            );
            self.locals.insert(name.clone(), Some(value));
        }
        self.locals[name].clone()
    }

    /// Records the value of the node `id`, which has a name at `name`.
    pub fn bind(&self, address: String, attribute: &Attribute, (name, id): (Span, ExprId), value: &Value) {
        let (expression, mut reads, mut pending) = (&attribute.expression, Vec::new(), vec![id]);
        while let Some(next) = pending.pop() {
            let (mut base, mut path) = (next, String::new());
            while let Expr::Attribute { base: inner, name } = &expression[base] {
                (base, path) = (*inner, format!(".{name}{path}"));
            }
            match &expression[base] {
                Expr::Symbol(root) => {
                    reads.push((format!("{root}{path}"), self.source.place(attribute.map.span(next))))
                }
                other => pending.extend(other.children()),
            }
        }
        reads.reverse();
        let (name, end) = (self.source.place(name), self.source.place(attribute.map.span(id)).range.end);
        self.run.bindings.borrow_mut().push(Binding {
            address,
            name,
            end,
            value: value.clone(),
            reads,
            unit: None,
        });
    }
}

fn without_strings(text: &str) -> String {
    let pieces =
        text.split('"').enumerate().map(|(position, piece)| if position % 2 == 0 { piece } else { "…" });
    Vec::from_iter(pieces).join("\"")
}

impl Host for Scope<'_> {
    fn reference(&mut self, root: &Name, at: ExprId, steps: &[Step]) -> Result<Value, Halt> {
        let refuse = |code, summary: String| Err(Error::new(code, at, summary).into());
        let name = steps.first().and_then(|step| match &step.kind {
            StepKind::Attribute(name) | StepKind::Index(Value::String(name)) => Some(name),
            _ => None,
        });
        match (root.as_str(), name, self.names.get(root.as_str())) {
            ("local", Some(name), _) => {
                match self.declared_locals().find(|it| it.name.text == *name).map(|it| self.local(it)) {
                    Some(Some(value)) => Ok(traverse(&value, &steps[1..])?),
                    Some(None) => refuse(Code::Cycle, format!("`local.{name}` needs its own value")),
                    None => refuse(Code::UndeclaredLocal, format!("this file has no local named `{name}`")),
                }
            }
            ("local", None, _) => Ok(traverse(&self.all_locals(), steps)?),
            (.., Some(value)) => Ok(traverse(value, steps)?),
            ("dependency", ..) => refuse(
                Code::MisplacedReference,
                "dependencies are not read yet when this is evaluated".to_owned(),
            ),
            _ => refuse(Code::UndeclaredSymbol, format!("`{root}` means nothing here")),
        }
    }

    fn has_function(&self, name: &str) -> bool {
        functions::exists(name)
    }

    fn call_function(
        &mut self,
        name: &str,
        at: ExprId,
        arguments: &[Value],
        is_caught: bool,
    ) -> Result<Value, Halt> {
        self.call(name, at, arguments, is_caught)
            .map_err(|cause| Error::new(Code::InvalidUnit, at, format!("`{name}` failed: {cause}")).into())
    }

    fn wants_terms(&self) -> bool {
        true
    }

    fn working_folder(&self) -> &Path {
        self.source.folder()
    }

    fn home_folder(&self) -> Option<&Path> {
        self.run.variable("HOME").map(Path::new)
    }

    fn read_file(&mut self, path: &Path) -> Result<Arc<Vec<u8>>, FileError> {
        Ok(self.run.files_at(path).read(path)?)
    }

    fn file_kind(&mut self, path: &Path) -> Option<FileKind> {
        self.run.kind(path)
    }

    fn list_folder(&mut self, path: &Path) -> Result<Arc<[(String, FileKind)]>, FileError> {
        Ok(self.run.files_at(path).list_names(path)?)
    }
}
