//! The requests that change files: renaming and code actions.

use std::collections::BTreeMap;

use gen_lsp_types::{Position, Range, TextEdit, Uri};
use lsp_server::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tflive::editor::{CodeAction, CodeActionKind, Replacement, WorkspaceSnapshot, real_path};

use super::failure::{Answer, Failure};
use super::sight::Sight;

/// What the client sends back with an action whose proof was put off.
#[derive(Deserialize, Serialize)]
pub struct Offer {
    pub uri: Uri,
    range: Range,
    title: String,
}

impl Sight {
    pub fn prepare_rename(&self, position: Position) -> Answer {
        let offset = self.text.offset(position);
        let name = match (self.shown(), &self.input) {
            (Some(document), _) => document.name_at(offset)?,
            (_, Some(input)) => input.declaration(offset)?.map(|(name, ..)| name),
            _ => None,
        };
        Ok(json!(name.map(|name| self.text.range(&name))))
    }

    pub fn rename(&self, search: &WorkspaceSnapshot, position: Position, new_name: &str) -> Answer {
        let nothing = || Failure::new(ErrorCode::RequestFailed, "there is nothing to rename here");
        let (document, offset) = self.anchor(self.text.offset(position))?.ok_or_else(nothing)?;
        let _progress = self.client.progress("Checking the rename");
        Ok(self.workspace_edit(&search.rename(&document, offset, new_name)?))
    }

    /// A refactoring is proved when it is chosen, if the client allows. Otherwise only a proved one is listed.
    pub fn actions(&self, search: &WorkspaceSnapshot, range: Range, only: &[String]) -> Answer {
        let (can_wait, mut listed) =
            (self.client.lists("/textDocument/codeAction/resolveSupport/properties", "edit"), Vec::new());
        for action in self.actions_in(range)? {
            let kind = match action.kind {
                CodeActionKind::Extract => "refactor.extract",
                CodeActionKind::Inline => "refactor.inline",
                _ => "quickfix",
            };
            if !only.is_empty() && !only.iter().any(|wanted| kind.starts_with(wanted)) {
                continue;
            } else if can_wait && action.kind != CodeActionKind::Fix {
                let offer = Offer { uri: self.uri.clone(), range, title: action.title.clone() };
                listed.push(json!({ "title": action.title, "kind": kind, "data": offer }));
            } else if let Ok(edit) = self.proved(search, &action) {
                listed.push(json!({ "title": action.title, "kind": kind, "edit": edit }));
            }
        }
        Ok(listed.into())
    }

    pub fn resolve(&self, search: &WorkspaceSnapshot, offer: &Offer, mut listed: Json) -> Answer {
        let action = self.actions_in(offer.range)?.into_iter().find(|action| action.title == offer.title);
        let action =
            action.ok_or_else(|| Failure::new(ErrorCode::ContentModified, "the file has changed since"))?;
        let _progress = self.client.progress("Checking the refactoring");
        listed["edit"] = self.proved(search, &action)?;
        Ok(listed)
    }

    fn actions_in(&self, range: Range) -> Result<Vec<CodeAction>, Failure> {
        Ok(match (self.shown(), &self.input) {
            (Some(document), _) => document.actions(self.text.offsets(range))?,
            (_, Some(input)) => input.actions(self.text.offsets(range)),
            _ => Vec::new(),
        })
    }

    fn proved(&self, search: &WorkspaceSnapshot, action: &CodeAction) -> Answer {
        self.shown().map_or(Ok(()), |document| search.prove(document, action))?;
        Ok(self.workspace_edit(&action.replacements))
    }

    /// Only an edit that creates a file needs the newer form.
    fn workspace_edit(&self, replacements: &[Replacement]) -> Json {
        let (mut changes, mut created) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for Replacement { location, text, .. } in replacements {
            let (real, at) = (real_path(location.path()), self.files.location(location));
            if !real.exists() && self.files.buffer(&real).is_none() {
                created
                    .push(json!({ "kind": "create", "uri": at.uri, "options": { "ignoreIfExists": true } }));
            }
            changes.entry(at.uri).or_default().push(TextEdit { range: at.range, new_text: text.clone() });
        }
        changes.values_mut().for_each(|edits| edits.sort_by_key(|edit| edit.range));
        if created.is_empty() {
            return json!({ "changes": changes });
        }
        let edited = changes
            .into_iter()
            .map(|(uri, edits)| json!({ "textDocument": { "uri": uri, "version": null }, "edits": edits }));
        json!({ "documentChanges": Vec::from_iter(created.into_iter().chain(edited)) })
    }
}
