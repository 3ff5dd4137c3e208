//! Completes the names of a module's variables, and the attributes that their types have.

use tflive_config::{Configuration, FolderId, Symbol};
use tflive_engine::Type;
use tflive_syntax::is_identifier;

use super::completion::Completion;
use super::page::Page;
use super::typing::Typing;

impl Page<'_> {
    /// Inside an object that is written for a module's variable, or as a variable's default.
    pub fn attribute_completions(self, typing: &Typing) -> Option<Vec<Completion>> {
        let ([block], mut path) = (&typing.blocks[..], typing.containers()?) else { return None };
        let folder = match (&block.words[..], path.get(1)?) {
            (["module", call], _) => self.view.config.called_folder(self.folder, call)?,
            (["variable", name], Some("default")) => {
                path[1] = Some(name);
                self.folder
            }
            _ => return None,
        };
        Some(variable_completions(&self.view.config, folder, &path[1..], typing))
            .filter(|found| !found.is_empty())
    }
}

/// `path` is empty, or leads into a variable.
pub(super) fn variable_completions(
    config: &Configuration,
    folder: FolderId,
    path: &[Option<&str>],
    typing: &Typing,
) -> Vec<Completion> {
    let variables = config.declarations(folder).filter(|it| matches!(it.symbol, Symbol::Variable(_)));
    let mut typed = variables
        .map(|it| (it, it.outline.constraint.as_ref().map_or(&Type::Dynamic, |written| written.ty())));
    let Some((name, keys)) = path.split_first() else {
        let completions = typed.map(|(variable, ty)| Completion {
            detail: Some(detail(ty, variable.outline.default.is_none())),
            description: variable.outline.description.as_ref().map(ToString::to_string),
            ..Completion::argument(variable.symbol.name(), &typing.word())
        });
        return completions.collect();
    };
    let found = typed.find(|(variable, _)| Some(variable.symbol.name().as_str()) == *name);
    found.map(|(_, ty)| attribute_completions(ty, keys, typing)).unwrap_or_default()
}

/// Those of the object type that some keys lead to.
pub(super) fn attribute_completions(ty: &Type, keys: &[Option<&str>], typing: &Typing) -> Vec<Completion> {
    match (ty, keys) {
        (Type::Object(attributes), []) => {
            let named = attributes.iter().filter(|(name, _)| is_identifier(name));
            named
                .map(|(name, ty)| Completion {
                    detail: Some(ty.to_string()),
                    ..Completion::argument(name, &typing.word())
                })
                .collect()
        }
        (Type::Object(attributes), [key, rest @ ..]) => {
            let inner = attributes.iter().find(|(name, _)| Some(name.as_str()) == *key);
            inner.map(|(_, ty)| attribute_completions(ty, rest, typing)).unwrap_or_default()
        }
        (Type::List(element) | Type::Set(element), [None, rest @ ..])
        | (Type::Map(element), [Some(_), rest @ ..]) => attribute_completions(element, rest, typing),
        _ => Vec::new(),
    }
}

pub(super) fn detail(ty: &Type, is_required: bool) -> String {
    format!("{ty}, {}", if is_required { "required" } else { "optional" })
}
