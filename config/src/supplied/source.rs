//! A parsed file of variables, mocks or settings.

use std::path::Path;
use std::sync::Arc;

use tflive_engine::{Error, Value, closest, evaluate_constant};
use tflive_syntax::{Attribute, Code, Expr, Expression, File, JsonKind, Span, parse_json, parse_native};

use super::reader::{InputReader, has_suffix};
use crate::finding::{Finding, Place};

pub struct InputFile {
    pub path: Arc<Path>,
    /// The text that was parsed is a translation, so no place within the file is known.
    pub(crate) is_translated: bool,
    pub file: File,
}

impl InputFile {
    /// Reports the syntax errors.
    pub(crate) fn parse(path: &Path, text: Arc<str>, reader: &mut InputReader) -> Self {
        let file = match has_suffix(path, &[".json"]) {
            true => parse_json(text, JsonKind::Variables),
            false => parse_native(text, None),
        };
        let source = Self { path: path.into(), file, is_translated: false };
        for error in source.file.errors() {
            reader.report(Finding::error(error.code, error.summary.clone()).at(source.place(error.place)));
        }
        source
    }

    pub fn place(&self, span: Span) -> Place {
        if self.is_translated {
            return Place::start_of(&self.path);
        }
        let range = self.file.range(span).unwrap_or_default();
        Place { path: self.path.clone(), text: self.file.text.clone(), range }
    }

    /// The value of an attribute that may use no references or functions. Reports why there is none.
    pub(crate) fn constant(&self, attribute: &Attribute, reader: &mut InputReader) -> Option<Value> {
        let Attribute { expression, name, map, .. } = attribute;
        if expression.is_broken() {
            return None;
        }
        let report = |errors: Vec<Error>| {
            for error in &errors {
                let place = self.place(map.span(error.place));
                reader.report(invalid_value(&name.text, expression, error).at(place));
            }
        };
        evaluate_constant(expression, expression.root()).map_err(report).ok()
    }
}

/// Leaves out the engine's words: they may quote a key, or a secret that was written without quotes.
pub(super) fn invalid_value(name: &str, expression: &Expression, error: &Error) -> Finding {
    let detail = match expression[error.place] {
        _ if error.code == Code::Limit => return Finding::error(error.code, error.summary.clone()),
        Expr::Symbol(_) => "References are not allowed here. If this is meant as text, put it in quotes.",
        Expr::Call(_) => "This function cannot be called here.",
        _ => "An operand, key or index here has the wrong type or value.",
    };
    Finding::error(error.code, format!("the value given for `{name}` cannot be evaluated")).detail(detail)
}

/// "Did you mean", or nothing.
pub(crate) fn suggestion(name: &str, candidates: &[&str]) -> String {
    let near = closest(name, candidates.iter().copied());
    near.map(|near| format!("Did you mean `{near}`?")).unwrap_or_default()
}
